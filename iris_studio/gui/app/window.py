"""The main window: the welcome page or one open project, with the menus and the status bar."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QCoreApplication, QEvent, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.base.resources import resource
from iris_studio.gui.app.files import Files, recent_projects
from iris_studio.gui.app.status import Activity, Status
from iris_studio.gui.dialogs.help import show_about, show_shortcuts
from iris_studio.gui.pages.welcome import Welcome
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.widgets import preferences, theme
from iris_studio.gui.widgets.actions import Actions
from iris_studio.gui.widgets.builders import column, framed, tell

if TYPE_CHECKING:
    from iris_studio.gui.app.workspace import Workspace
    from iris_studio.gui.state.studio import Studio
    from iris_studio.project.project import Project

_THEMES = ("system", "light", "dark")


class MainWindow(QMainWindow):
    """It appears before NumPy, Numba or pyqtgraph is imported; those come with the first project."""

    def __init__(self) -> None:
        super().__init__()
        theme.apply(theme.wanted())
        self.tasks, self.commands = Tasks(), Actions(self)
        self.files = Files(self)
        self.studio: Studio | None = None
        self.workspace: Workspace | None = None
        self.page = QWidget()
        self.status = Status(self._activities, lambda: self.workspace.hint if self.workspace else "")
        self._stack = column(self.page, self.status, spacing=2)
        self._stack.setContentsMargins(8, 4, 8, 2)
        self.setCentralWidget(framed(self._stack))
        self.setWindowIcon(QIcon(str(resource("icons/iris-studio.svg"))))
        self.setAcceptDrops(True)
        self.commands[f"theme {preferences.recall('theme', 'system')}"].setChecked(True)
        self.commands.menus["recent"].aboutToShow.connect(self._list_recent)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        if not self.restoreGeometry(QByteArray.fromHex(preferences.recall("layout/window", "").encode())):
            room = self.screen().availableSize()
            self.resize(min(room.width(), 1600), min(room.height() - 30, 950))
        self.rebuild()

    def show_project(self, project: Project, page: str = "workbench") -> None:
        from iris_studio.gui.state.studio import Studio

        self._close_studio()
        self.studio = Studio.of(project, self.tasks)
        self.studio.bench.said.connect(self.status.say)
        self.commands[f"page {page}"].setChecked(True)
        self.rebuild()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self.repaint()
        self.studio.bench.painted.set()

    def restart(self, change: Callable[[], object]) -> None:
        """Stop all work on the open project, change it, and show it afresh."""
        project = self._stop_studio()
        assert project is not None
        try:
            change()
        finally:
            self.show_project(project)

    def close_project(self) -> None:
        self._close_studio()
        self.rebuild()

    def rebuild(self) -> None:
        """Make the page anew, for another project or theme."""
        self._drop_workspace()
        handlers = self.files.handlers() | {f"theme {name}": partial(self._choose_theme, name) for name in _THEMES}
        handlers |= {"quit": self.close, "shortcuts": partial(show_shortcuts, self), "about": partial(show_about, self)}
        page: QWidget
        if self.studio:
            from iris_studio.gui.app.workspace import Workspace

            page = self.workspace = Workspace(self, self.studio, handlers | {"close": self.close_project})
            project = self.studio.bench.project
            self.setWindowTitle(f"{project.path.name}{' (read-only)' * bool(project.read_only)} – Iris Studio")
        else:
            page = Welcome(self.commands, recent_projects(), self.files.open)
            self.commands.handle(handlers | {"page lesson": partial(self.files.open_demo, "lesson")})
            self.setWindowTitle("Iris Studio")
        self._stack.replaceWidget(self.page, page)
        self._stack.setStretch(0, 1)
        self.page.hide()
        self.page.deleteLater()
        self.page = page
        page.show()
        page.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        preferences.remember("layout/window", bytes(self.saveGeometry().toHex().data()).decode())
        self.hide()
        self._close_studio()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if [url.isLocalFile() for url in event.mimeData().urls()] == [True]:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        # Later, so that the program the drag came from is not kept waiting.
        QTimer.singleShot(0, self, lambda: (self.workspace.jobs.take_drop if self.workspace else self.files.open)(path))

    def _drop_workspace(self) -> None:
        if self.workspace:
            self.workspace.retire()
            self.workspace = None
        for name in ("segment one", "take from"):
            self.commands.menus[name].setEnabled(False)

    def _stop_studio(self) -> Project | None:
        self._drop_workspace()
        self.tasks.close()
        studio, self.studio = self.studio, None
        if studio:
            studio.stop()
        return studio.bench.project if studio else None

    def _close_studio(self) -> None:
        if (project := self._stop_studio()) is not None:
            # Its images and codes are large, and sit in cycles that might otherwise wait long.
            QTimer.singleShot(1000, self, gc.collect)
            try:
                project.close()
            except StudioError as error:
                tell(
                    self if self.isVisible() else None,
                    "Not saved",
                    f"{error} Your edits are safe in the journal beside it.",
                )

    def _activities(self) -> list[Activity]:
        running = [Activity(task.title, task.fraction, task.stop.set) for task in self.tasks.titled()]
        if self.studio and (live := self.studio.bench.live).busy:
            running.insert(0, Activity("Matching all pairs", live.progress, live.cancel))
        return running

    def _list_recent(self) -> None:
        menu = self.commands.menus["recent"]
        menu.clear()
        for path in recent_projects():
            menu.addAction(str(path).replace("&", "&&"), partial(self.files.open, path))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _choose_theme(self, name: str) -> None:
        preferences.remember("theme", name)
        self._follow_theme()

    def _follow_theme(self) -> None:
        if theme.wanted() is not theme.current:
            theme.apply(theme.wanted())
            self.rebuild()
