"""The main window: the welcome page or one open project, with the menus and the status bar."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QCoreApplication, QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.base.resources import resource
from iris_studio.gui.app.opening import Opener, recent_projects
from iris_studio.gui.app.status import Activity, Status
from iris_studio.gui.dialogs.help import show_about, show_first_steps, show_shortcuts
from iris_studio.gui.pages.welcome import Welcome
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.widgets import preferences, theme
from iris_studio.gui.widgets.builders import column, framed, tell
from iris_studio.gui.widgets.commands import Command, Commands, Menus

if TYPE_CHECKING:
    from iris_studio.gui.app.project_pages import ProjectPages
    from iris_studio.gui.state.open_project import OpenProject
    from iris_studio.project.project import Project

_THEMES = {"system": "Follow the system's theme", "light": "Light", "dark": "Dark"}
_LARGEST_AT_FIRST = 1600, 950


class MainWindow(QMainWindow):
    """It appears before NumPy, Numba or pyqtgraph is imported; those come with the first project."""

    def __init__(self) -> None:
        super().__init__()
        theme.apply(theme.wanted())
        self._theme = preferences.recall("theme", "system")
        self.tasks, self.commands = Tasks(), Commands(self)
        self.opener = Opener(
            self, self.tasks, self.show_project, lambda: self.opened.project.path if self.opened else None
        )
        self.opened: OpenProject | None = None
        self.pages: ProjectPages | None = None
        self.content = QWidget()
        self.status = Status(self._activities, lambda: self.pages.hint if self.pages else "")
        self._stack = column(self.content, self.status, spacing=2)
        self._stack.setContentsMargins(8, 4, 8, 2)
        self.setCentralWidget(framed(self._stack))
        self.setWindowIcon(QIcon(str(resource("icons/iris-studio.svg"))))
        self.setAcceptDrops(True)
        self.tasks.changed.connect(self._show_title)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        if not self.restoreGeometry(QByteArray.fromHex(preferences.recall("layout/window", "").encode())):
            self._take_first_size()
        self._rebuild()

    def show_project(self, project: Project, page: str = "", *, segment: bool = False) -> None:
        """With `segment`, the default method starts on it."""
        from iris_studio.gui.state.open_project import OpenProject

        self._close_project()
        self.opened = OpenProject(project, self.tasks, self._restart)
        self.opened.viewer.said.connect(self.status.say)
        self._rebuild(page)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self.repaint()
        self.opened.viewer.painted.set()
        if segment:
            self.opened.batches.segment("auto", "auto", None)

    def close_project(self) -> None:
        self._close_project()
        self._rebuild()

    def closeEvent(self, event: QCloseEvent) -> None:
        preferences.remember("layout/window", bytes(self.saveGeometry().toHex().data()).decode())
        self.hide()
        self._close_project()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if [url.isLocalFile() for url in event.mimeData().urls()] == [True]:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        # Later, so that the program the drag came from is not kept waiting.
        QTimer.singleShot(0, self, lambda: self._take_drop(path))

    def _take_first_size(self) -> None:
        room, (width, height) = self.screen().availableSize(), _LARGEST_AT_FIRST
        self.resize(min(room.width() * 19 // 20, width), min(room.height() * 9 // 10, height))
        if room.width() < width or room.height() < height:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _rebuild(self, page: str = "") -> None:
        """Make the menus and the content anew, for another project or theme."""
        page = page or (self.pages.page if self.pages else "")
        self._drop_pages()
        content: QWidget
        if opened := self.opened:
            from iris_studio.gui.app.menus import project_menus
            from iris_studio.gui.app.project_pages import ProjectPages

            content = self.pages = ProjectPages(opened, self.commands, page)
            self.pages.setParent(self.centralWidget())
            self.commands.install(self._menus(project_menus(self.pages, self._add_images)), lambda: opened.viewer.blind)
            self.pages.build()
            self.pages.canvas.state_changed.connect(self.status.refresh)
        else:
            self.commands.install(self._menus({}))
            content = Welcome(self.commands, recent_projects(), self.opener.open)
        self._show_title()
        self._stack.replaceWidget(self.content, content)
        self._stack.setStretch(0, 1)
        self.content.hide()
        self.content.deleteLater()
        self.content = content
        content.show()
        content.setFocus()

    def _show_title(self) -> None:
        """A save can move the project to another file, if its own holds someone else's work by then."""
        project = self.opened.project if self.opened else None
        name = "" if project is None else f"{project.path.name}{' (read-only)' * bool(project.read_only)} – "
        self.setWindowTitle(f"{name}Iris Studio")

    def _menus(self, inner: Menus) -> Menus:
        """The window's own commands, around those of a project."""
        opener, own = self.opener, partial(Command, blind_safe=True)

        def theme_command(name: str, title: str) -> Command:
            choose = partial(self._choose_theme, name)
            return own(f"theme {name}", title, choose, checked=lambda: self._theme == name, group="theme")

        def recent() -> dict[str, Callable[[], object]]:
            return {str(path): partial(opener.open, path) for path in recent_projects()}

        return {
            **dict.fromkeys(("&File", *inner), ()),
            **inner,
            "&File": [
                own("new", "New project from a folder…", opener.choose_folder, "Ctrl+N"),
                own("open", "Open project…", opener.choose_project, "Ctrl+O"),
                own("recent", "Open recent", choices=recent),
                own("demo", "Open the demo", opener.open_demo),
                own("lecture", "Consistency demo", partial(opener.open_demo, "teach"), listed=False),
                None,
                *inner.get("&File", ()),
                own("close", "Close project", self.close_project, "Ctrl+W", when=lambda: self.opened),
                own("quit", "Quit", self.close, "Ctrl+Q"),
            ],
            "&View": [
                *inner.get("&View", ()),
                own("full screen", "Full screen", self._toggle_full_screen, "F11", checked=self.isFullScreen),
                *(theme_command(name, title) for name, title in _THEMES.items()),
            ],
            "&Help": [
                own("first steps", "First steps, and what the figures mean", partial(show_first_steps, self)),
                own("shortcuts", "Shortcuts", lambda: show_shortcuts(self, self.commands.menus), "F1 ?"),
                own("about", "About Iris Studio", partial(show_about, self)),
            ],
        }

    def _add_images(self, folder: Path | None = None) -> None:
        from iris_studio.gui.dialogs.images import ask_to_add

        assert self.opened
        ask_to_add(self, self.opened, folder, self._restart)

    def _restart(self, change: Callable[[], str]) -> OpenProject:
        """Stop all work on the open project, change it, and show it afresh with the change's message."""
        page = self.pages.page if self.pages else ""
        project = self._stop_project()
        assert project is not None
        try:
            message = change()
        finally:
            self.show_project(project, page)
        self.status.say(message)
        assert self.opened
        return self.opened

    def _take_drop(self, path: Path) -> None:
        if self.opened:
            from iris_studio.gui.dialogs.dropping import ask_about_drop

            ask_about_drop(self, self.opened, path, self.opener.open, self._add_images)
        else:
            self.opener.open(path)

    def _drop_pages(self) -> None:
        pages, self.pages = self.pages, None
        if pages:
            pages.retire()

    def _stop_project(self) -> Project | None:
        self._drop_pages()
        self.tasks.close()
        opened, self.opened = self.opened, None
        if opened:
            opened.stop()
        return opened.project if opened else None

    def _close_project(self) -> None:
        if (project := self._stop_project()) is not None:
            # Its images and codes are large, and sit in cycles that might otherwise wait long.
            QTimer.singleShot(1000, self, gc.collect)
            parent, told = self if self.isVisible() else None, len(project.notices)
            try:
                project.close()
            except StudioError as error:
                tell(parent, "Not saved", f"{error} Your edits are safe in the journal beside it.")
            if project.notices[told:]:
                tell(parent, "Saved", "\n\n".join(project.notices[told:]))

    def _activities(self) -> list[Activity]:
        running = [Activity(task.title, task.fraction, task.stop.set) for task in self.tasks.titled()]
        if self.opened and (live := self.opened.viewer.live).busy:
            running.insert(0, Activity("Matching all pairs", live.progress, self.opened.viewer.cancel_matching))
        return running

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _choose_theme(self, name: str) -> None:
        self._theme = name
        preferences.remember("theme", name)
        self._follow_theme()

    def _follow_theme(self) -> None:
        if theme.wanted() is not theme.current:
            theme.apply(theme.wanted())
            self._rebuild()
