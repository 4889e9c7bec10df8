"""A file or a folder that is dropped on an open project."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from iris_studio.gui.dialogs.importing import ImportDialog
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import confirm
from iris_studio.project.layering import PROJECT_SUFFIXES

Use = Callable[[Path], object]


def ask_about_drop(parent: QWidget, opened: OpenProject, path: Path, open_path: Use, add_images: Use) -> None:
    """A dropped file is a layer. A folder or a project could be meant in two ways, so ask."""
    uses: dict[str, Use] = {"Import as a layer": partial(ImportDialog, parent, opened)}
    if path.is_dir():
        uses |= {"Add its images": add_images, "New project": open_path}
    elif path.suffix.lower() in PROJECT_SUFFIXES:
        uses |= {"Open it": open_path}
    if len(uses) == 1:
        ImportDialog(parent, opened, path)
    else:
        question = f"What should be done with {path.name}?"
        confirm(parent, "Dropped", question, {verb: partial(use, path) for verb, use in uses.items()})
