"""Choosing an ONNX file to segment all images with, and settling how it is run."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, described, having, label, row
from iris_studio.project.segmenting import default_name, open_model
from iris_studio.segmenters.registry import Model

_FIND = "Find out"


class ModelDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject, path: Path | None = None) -> None:
        from iris_studio.segmenters.models.own_network import SCALINGS

        super().__init__(parent, "Segment with a model file", "Segment", self._segment, width=560)
        self._opened = opened
        self._model: Model | None = None
        self.file, self.name = PathField("Model", path, "file"), described(QLineEdit(), "Layer name")
        self._about = label("A model from Learn, or an ONNX network that gives a mask or classes.", "muted", wrap=True)
        self.sides = [self._number(title, 0, 4096) for title in ("Input width", "Input height")]
        self.iris_class = self._number("Iris class", -1, 255)
        self.scaling = chooser(
            "Scaling", {None: _FIND} | {name: name for name in SCALINGS}, lambda _: self._try_model()
        )
        self.order = chooser("Colours", {None: _FIND, False: "RGB", True: "BGR"}, lambda _: self._try_model())
        self.fields.addRow("Model", self.file)
        self.fields.addRow("", self._about)
        self.fields.addRow("Layer name", self.name)
        self.fields.addRow("Input size", row(self.sides[0], label("×"), self.sides[1], None))
        self.fields.addRow("Input values", row(self.scaling, self.order, None))
        self.fields.addRow("Iris class", row(self.iris_class, None))
        self.file.chosen.connect(self._try_model)
        self.finished.connect(lambda: opened.viewer.tasks.drop("model"))
        self.open()
        self._try_model()

    def _number(self, title: str, unknown: int, most: int) -> QSpinBox:
        box = having(
            QSpinBox(), minimum=unknown, maximum=most, value=unknown, specialValueText=_FIND, keyboardTracking=False
        )
        box.valueChanged.connect(self._try_model)
        return described(box, title)

    def _try_model(self) -> None:
        from iris_studio.segmenters.models.probing import ModelOptions

        self._model = None
        self.ok.setEnabled(False)
        self.complain("")
        if not self.file.filled:
            return
        (width, height), iris = (box.value() for box in self.sides), self.iris_class.value()
        given = (width, height) if width and height else None, self.scaling.currentData()
        more = None if iris < 0 else iris, self.order.currentData()
        project, path = self._opened.project, self.file.path
        self._opened.viewer.tasks.run(
            "model",
            "Trying the model",
            lambda _: open_model(project, path, ModelOptions(*given, *more)),
            self._take,
            failed=self.complain,
        )

    def _take(self, model: Model) -> None:
        project, self._model = self._opened.project, model
        begun = (name for name, layer in project.layers.items() if layer.settings.get("model") == model.results_key)
        self.name.setText(next(begun, None) or project.free_name(default_name(model)))
        self._about.setText(f"Runs as: {model.description}.")
        self.ok.setEnabled(True)

    def _segment(self) -> None:
        project, name = self._opened.project, self.name.text().strip()
        if self._model is None:
            raise StudioError("Choose a model first.")
        if name not in project.layers or project.layers[name].settings.get("model") != self._model.results_key:
            project.check_new_name(name)
        self._opened.batches.segment(self._model, name, None)
