"""Opening and creating projects from the window. Heavy modules load on the task's thread."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from iris_studio import __version__
from iris_studio.base.folders import user_folder
from iris_studio.base.parallel import Progress
from iris_studio.gui.dialogs.form import PROJECT_FILTER, ask_folder
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.widgets import preferences

if TYPE_CHECKING:
    from iris_studio.gui.dialogs.images import NewProject
    from iris_studio.project.catalogue import Scan
    from iris_studio.project.project import Project

_RECENT = 10


def recent_projects() -> list[Path]:
    return [path for path in map(Path, preferences.recall("recent", [])) if path.is_file()]


class Opener:
    def __init__(
        self, window: QWidget, tasks: Tasks, show: Callable[..., object], current: Callable[[], Path | None]
    ) -> None:
        """`show` gets a project, a page's name, and whether to `segment`. `current` is the open project's path."""
        self._window, self._tasks, self._show, self._current = window, tasks, show, current

    def open(self, path: Path, page: str = "") -> None:
        """Open a project, or offer to make one from a folder."""

        def load(_: Progress) -> Project:
            from iris_studio.project.project import Project

            return Project.open(path)

        def scan(progress: Progress) -> Scan:
            from iris_studio.project.catalogue import scan

            return scan(path, progress)

        if path.is_dir():
            self._tasks.run("scan", "Reading the images", scan, self._ask_new)
        elif self._current() != path.resolve():
            self._load(f"Opening {path.name}", load, page)

    def open_demo(self, page: str = "") -> None:
        """The demo is made once, and keeps its edits like any project."""
        path = user_folder("data") / f"demo-{__version__}.h5"

        def create(progress: Progress) -> Project:
            from iris_studio.project.demo import create_demo

            return create_demo(path, progress=progress)

        if path.exists():
            self.open(path, page)
        else:
            self._load("Generating and segmenting the demo's eyes", create, page)

    def choose_folder(self) -> None:
        if folder := ask_folder(self._window, "A folder of eye images"):
            self.open(folder)

    def choose_project(self) -> None:
        start = next((str(path.parent) for path in recent_projects()), "")
        if path := QFileDialog.getOpenFileName(self._window, "Open a project", start, PROJECT_FILTER)[0]:
            self.open(Path(path))

    def _ask_new(self, found: Scan) -> None:
        from iris_studio.gui.dialogs.images import ask_new_project
        from iris_studio.project.catalogue import create_from_scan

        def create(wanted: NewProject) -> None:
            work = partial(create_from_scan, wanted.path, found, wanted.named, embed=wanted.embed)
            self._load("Creating the project", lambda _: work(), segment=wanted.segment)

        ask_new_project(self._window, found, create)

    def _load(self, title: str, load: Callable[[Progress], Project], page: str = "", *, segment: bool = False) -> None:
        def work(progress: Progress) -> Project:
            # The window stays alive while NumPy, OpenCV and h5py are imported.
            import_module("iris_studio.analysis.live")
            return load(progress)

        def show(project: Project) -> None:
            others = [str(path) for path in recent_projects() if path != project.path]
            preferences.remember("recent", [str(project.path), *others][:_RECENT])
            self._show(project, page, segment=segment)

        if not self._tasks.running("open"):
            self._tasks.run("open", title, work, show)
