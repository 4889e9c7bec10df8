"""One open project, as the window's widgets see it."""

from collections.abc import Callable
from pathlib import Path

from iris_studio.base.folders import user_folder
from iris_studio.gui.state.assessment import Assessment
from iris_studio.gui.state.batches import Batches
from iris_studio.gui.state.edits import Edits
from iris_studio.gui.state.layer_actions import LayerActions
from iris_studio.gui.state.sketches import Sketches
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.state.thumbnails import Thumbnails
from iris_studio.gui.state.viewer import Viewer
from iris_studio.gui.widgets import preferences
from iris_studio.project.project import Project
from iris_studio.project.store.image_store import MEMORY_BYTES

Restart = Callable[[Callable[[], str]], "OpenProject"]
"""Stops all work on the project, makes a change that returns a message, and shows the project afresh."""
_RECENT_IMAGES = 500


class OpenProject:
    """The models of one open project. They outlive the widgets, which are built anew for another theme."""

    def __init__(self, project: Project, tasks: Tasks, restart: Restart) -> None:
        self.restart = restart
        project.author = preferences.recall("author") or project.author
        if project.read_only:
            project.notices.insert(
                0, f"This view is read-only, because {project.read_only}. File ▸ Save a copy makes one to edit."
            )
        project.store.memory_bytes = _image_memory(project)
        self.project, self.viewer = project, Viewer(project, tasks)
        self.edits, self.sketches = Edits(self.viewer), Sketches(project)
        self.assessment, self.thumbnails = Assessment(self.viewer), Thumbnails(project)
        self.batches = Batches(self.viewer, self.assessment, self.thumbnails)
        self.layers = LayerActions(self.viewer, self.edits)
        self.batches.check_images()

    @property
    def folder(self) -> Path:
        """Where files are proposed: beside the project, unless that lies where nobody would look, as the demo does."""
        beside = self.project.path.parent
        return Path.home() if beside == user_folder("data").resolve() else beside

    def set_author(self, name: str) -> None:
        """Who signs the edits from now on, here and in later projects."""
        preferences.remember("author", name)
        self.project.author = name or self.project.author

    def stop(self) -> None:
        """End all work on the project, which stays open."""
        for model in (self.edits, self.batches, self.assessment, self.thumbnails, self.viewer):
            model.close()
        self.project.listeners.clear()


def _image_memory(project: Project) -> int:
    """Bytes. If not all images fit, a pass over them pushes each out before its next use, so few are worth keeping."""
    total = sum(image.width * image.height for image in project.images)
    return MEMORY_BYTES if total <= MEMORY_BYTES else min(MEMORY_BYTES, _RECENT_IMAGES * total // len(project))
