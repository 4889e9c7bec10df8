"""Choosing the layers to fuse, or to adjudicate between."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from iris_studio.gui.dialogs.form import Form
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, column, described, framed, label, literal

_WAYS = {None: "Pixels where there are masks, else curves", "curves": "Curves", "pixels": "Pixels"}


class _LayersForm(Form):
    def __init__(
        self, parent: QWidget, opened: OpenProject, title: str, name: str, submit: Callable[[list[str], str], object]
    ) -> None:
        super().__init__(parent, title, title.split()[0], lambda: submit(self.chosen(), self.name.text().strip()))
        project = opened.project
        self.boxes = {
            layer: described(QCheckBox(literal(layer)), layer, project.provenance(layer)) for layer in project.layers
        }
        self.name = described(QLineEdit(project.free_name(name)), "New layer")
        self.fields.addRow("Layers", framed(column(*self.boxes.values(), spacing=3)))
        self.fields.addRow("New layer", self.name)

    def chosen(self) -> list[str]:
        return [layer for layer, box in self.boxes.items() if box.isChecked()]


def ask_consensus(parent: QWidget, opened: OpenProject) -> None:
    by = chooser("Fuse by", _WAYS)
    form = _LayersForm(
        parent,
        opened,
        "Fuse layers",
        "consensus",
        lambda layers, name: opened.layers.fuse(layers, name, by.currentData()),
    )
    form.fields.addRow("Fuse by", by)
    about = "Each boundary goes to the median of the layers' own, and each pixel to their majority."
    form.body.addWidget(label(about, "muted", wrap=True))
    form.open()


def ask_adjudication(parent: QWidget, opened: OpenProject, begun: Callable[[], object] = list) -> None:
    def start(layers: list[str], name: str) -> None:
        opened.layers.adjudicate(layers, name)
        begun()

    form = _LayersForm(parent, opened, "Adjudicate between layers", "adjudicated", start)
    about = "The new ground truth starts empty. Take the images that agree in one step, and choose for the rest."
    form.body.addWidget(label(about, "muted", wrap=True))
    form.open()
