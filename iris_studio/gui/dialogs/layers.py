"""Short questions about layers and who edits them."""

from functools import partial

from PySide6.QtWidgets import QWidget

from iris_studio.gui.dialogs.form import ask_text
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import confirm
from iris_studio.project.housekeeping import removals_folder


def ask_new_layer(parent: QWidget, opened: OpenProject) -> None:
    ask_text(parent, "New empty layer", "Name", opened.project.free_name("drawn"), "Create", opened.edits.start_layer)


def ask_removal(parent: QWidget, opened: OpenProject) -> None:
    name = opened.viewer.layer or ""
    confirm(
        parent,
        "Remove this layer?",
        f"“{name}” will leave the project. A copy stays in {removals_folder(opened.project)}.",
        {"Remove": partial(opened.edits.remove_layer, name)},
    )


def ask_author(parent: QWidget, opened: OpenProject) -> None:
    about = "Each edit is signed with it. Edits to someone else's layer start a layer of your own."
    ask_text(parent, "Annotator's name", "Name", opened.project.author, "Keep", opened.set_author, about)
