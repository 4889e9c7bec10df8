"""Short questions about layers and images, and about who edits them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from iris_studio.base.wording import counted
from iris_studio.gui.dialogs.form import Form, PathField, ask_text
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import confirm, label
from iris_studio.project import housekeeping
from iris_studio.project.merging import merge
from iris_studio.project.project import Project


def ask_new_layer(parent: QWidget, opened: OpenProject) -> None:
    ask_text(parent, "New empty layer", "Name", opened.project.free_name("drawn"), "Create", opened.layers.start)


def ask_new_name(parent: QWidget, opened: OpenProject) -> None:
    ask_text(parent, "Rename this layer", "Name", opened.viewer.layer or "", "Rename", opened.layers.rename)


def ask_copy(parent: QWidget, opened: OpenProject) -> None:
    name, about = f"{opened.viewer.layer} copy", "The copy is yours to edit, and starts with no verdicts."
    ask_text(parent, "Copy this layer", "Name", opened.project.free_name(name), "Copy", opened.layers.copy, about)


def ask_merge(parent: QWidget, opened: OpenProject) -> None:
    project, other = opened.project, PathField("Their project", None, "file")

    def run() -> None:
        path = other.path
        Project.open(path, write=False).close()  # So that the dialog can say what is wrong with it.
        _later(parent, partial(opened.restart, partial(merged, path)))

    def merged(path: Path) -> str:
        project.notices += merge(project, path)
        return f"Merged {path.name}."

    form = Form(parent, "Merge a colleague's project", "Merge", run, width=540)
    form.fields.addRow("Their project", other)
    about = "Brings in their layers, verdicts, exclusions and history. Where you both changed one thing, both are kept."
    form.body.addWidget(label(about, "muted", wrap=True))
    form.open()


def ask_which_images(parent: QWidget, opened: OpenProject) -> None:
    def chosen(text: str) -> None:
        images = housekeeping.images_named(opened.project, text)
        _later(parent, lambda: ask_image_removal(parent, opened, images))

    name, about = opened.project.images[opened.viewer.image].name, "An image, a folder, or a pattern such as */L/*."
    ask_text(parent, "Remove images", "Images", name, "Next", chosen, about)


def ask_image_removal(parent: QWidget, opened: OpenProject, images: Sequence[int]) -> None:
    project, what = opened.project, counted(len(images), "image")

    def remove() -> None:
        afresh = opened.restart(lambda: f"Removed {counted(housekeeping.remove_images(project, images), 'image')}.")
        afresh.edits.undo_before_start = partial(restore, afresh)

    confirm(
        parent,
        f"Remove {what}?",
        f"{what}, such as {project.images[images[0]].name}, will leave the project with all their boundaries. "
        f"No file is deleted. {_way_back(opened)}",
        {"Remove": partial(_later, parent, remove)},
    )


def restore(opened: OpenProject) -> None:
    _later(opened.viewer, lambda: opened.restart(lambda: f"Restored {housekeeping.restore_removed(opened.project)}."))


def ask_removal(parent: QWidget, opened: OpenProject) -> None:
    name = opened.viewer.layer or ""
    confirm(
        parent,
        "Remove this layer?",
        f"“{name}” will leave the project. {_way_back(opened)}",
        {"Remove": partial(opened.layers.remove, name)},
    )


def ask_author(parent: QWidget, opened: OpenProject) -> None:
    about = "Each edit is signed with it. Edits to someone else's layer start a layer of your own."
    ask_text(parent, "Annotator's name", "Name", opened.project.author, "Keep", opened.set_author, about)


def _way_back(opened: OpenProject) -> str:
    return f"You can undo that, also another day, until you delete {housekeeping.removals_folder(opened.project).name}."


def _later(owner: QObject, work: Callable[[], object]) -> None:
    """Showing the project afresh deletes the widgets whose event is still being handled."""
    QTimer.singleShot(0, owner, work)
