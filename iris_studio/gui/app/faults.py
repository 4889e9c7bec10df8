"""Unexpected errors: a log file, and one plain dialog."""

import gc
import logging
import signal
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from iris_studio import __version__
from iris_studio.base.errors import StudioError
from iris_studio.base.folders import user_folder
from iris_studio.base.memory import share_one_heap
from iris_studio.gui.widgets.builders import tell

_log = logging.getLogger("iris_studio")


def log_path() -> Path:
    return user_folder("log") / "iris-studio.log"


def install(application: QApplication) -> None:
    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: application.closeAllWindows())
    # By default a thread waits 5 ms for the interpreter, which is a third of a frame.
    sys.setswitchinterval(0.0002)
    share_one_heap()
    # A collection on a worker thread would destroy Qt objects there, which crashes. So only this thread collects.
    gc.disable()
    timer = QTimer(application)
    timer.timeout.connect(_collect)
    timer.start(500)


def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    parent = QApplication.activeWindow()
    if isinstance(error, StudioError):
        tell(parent, "That did not work", str(error))
        return
    try:
        if not _log.handlers:
            handler = RotatingFileHandler(log_path(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
            _log.addHandler(handler)
        _log.error("Iris Studio %s", __version__, exc_info=(kind, error, trace))
        details = f"The details are in {log_path()}"
    except OSError:
        sys.__excepthook__(kind, error, trace)
        details = "The log file cannot be written, so the details went to the terminal."
    # An error in painting comes again with every frame; one dialog is enough.
    if not isinstance(QApplication.activeModalWidget(), QMessageBox):
        tell(
            parent,
            "Something unexpected went wrong",
            f"Your finished edits are safe.\n\n{kind.__name__}: {error}\n\n{details}",
        )


def _collect() -> None:
    if not QApplication.mouseButtons().value:
        due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(2 if due[2] else 1 if due[1] else 0)
