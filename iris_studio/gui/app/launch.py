"""Starts the window, or says what this machine lacks for one."""

import os
import sys
from pathlib import Path

from iris_studio.base.errors import StudioError

_LIBRARIES = """Install Qt's system libraries, then start Iris Studio again:
  Debian, Ubuntu:  sudo apt install libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 \\
                     libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1
  Fedora:          sudo dnf install mesa-libEGL mesa-libGL fontconfig libxkbcommon-x11 xcb-util-cursor \\
                     xcb-util-keysyms xcb-util-wm
The commands (iris-studio --help) work without them."""
_DISPLAY = """Run Iris Studio from a desktop, or connect with `ssh -X`.
The commands (iris-studio --help) need no display."""


def launch(path: Path | None) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise StudioError(f"There is no display for the window. {_DISPLAY}")
    try:
        from PySide6.QtCore import QEvent, QTimer, QtMsgType, qInstallMessageHandler
        from PySide6.QtGui import QFileOpenEvent
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise StudioError(f"Qt cannot be loaded ({error}).\n{_LIBRARIES}") from error
    heard: list[str] = []

    def listen(kind: QtMsgType, context: object, message: str) -> None:
        # Qt aborts when this returns from a fatal message, so leave first.
        heard.append(message)
        if kind == QtMsgType.QtFatalMsg:
            if any("could not connect to display" in line or "wl_display" in line for line in heard):
                advice = f"The display does not answer. {_DISPLAY}"
            else:
                advice = f"Qt cannot open a window ({heard[0].strip()}).\n{_LIBRARIES}"
            print(f"Error: {advice}", file=sys.stderr, flush=True)
            os._exit(1)

    class Application(QApplication):
        def event(self, event: QEvent) -> bool:
            # macOS hands over a double-clicked file this way, and not as an argument.
            if isinstance(event, QFileOpenEvent):
                window.opener.open(Path(event.file()))
            return super().event(event)

    qInstallMessageHandler(listen)
    application = Application(["iris-studio"])
    qInstallMessageHandler(None)

    from iris_studio.gui.app import faults
    from iris_studio.gui.app.window import MainWindow

    application.setApplicationName("Iris Studio")
    application.setDesktopFileName("iris-studio")
    faults.install(application)
    window = MainWindow()
    window.show()
    if path is not None:
        QTimer.singleShot(0, lambda: window.opener.open(path))
    return application.exec()
