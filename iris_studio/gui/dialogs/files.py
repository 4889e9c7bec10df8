"""Questions that end in a file's or a folder's name."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from iris_studio.gui.dialogs.form import PROJECT_FILTER, Form, ask_folder
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser
from iris_studio.gui.widgets.saving import ask_to_save


def ask_copy(parent: QWidget, opened: OpenProject) -> None:
    start = opened.folder / f"{opened.project.path.stem} copy{opened.project.path.suffix}"
    options = QFileDialog.Option.DontConfirmOverwrite
    if path := QFileDialog.getSaveFileName(parent, "Save a copy", str(start), PROJECT_FILTER, options=options)[0]:
        opened.batches.save_copy(Path(path))


def ask_relink(parent: QWidget, opened: OpenProject) -> None:
    if folder := ask_folder(parent, "The folder that the images are in now", opened.folder):
        opened.batches.relink(folder)


def ask_view(window: QWidget, opened: OpenProject) -> None:
    views: dict[str, QWidget] = {"The whole window": window}
    for widget in window.findChildren(QWidget):
        if widget.isVisible() and widget.property("picture"):
            views[widget.accessibleName()] = widget
    which = chooser("View", {name: name for name in views})
    form = Form(window, "Save a view", "Save…", lambda: ask_to_save(views[which.currentData()], opened.folder))
    form.fields.addRow("View", which)
    form.open()
