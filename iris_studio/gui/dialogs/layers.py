"""Questions about whole layers: segmenting and exporting."""

import re
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from iris_studio.formats.exporting import export_formats, export_suffix
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.state.bench import Bench
from iris_studio.gui.widgets.builders import chooser, described, framed, having, label, row
from iris_studio.project.segmenting import suggest_limits
from iris_studio.segmenters import registry
from iris_studio.segmenters.limits import LARGEST_DIAMETER, SizeLimits


class SegmentDialog(Form):
    def __init__(self, parent: QWidget, bench: Bench, submit: Callable[[str, str, SizeLimits | None], object]) -> None:
        """`submit` gets the method, the layer's name and the size limits."""
        super().__init__(parent, "Segment all images", "Segment", self._segment, width=520)
        self._bench, self._run, self._resuming, self._suggested = bench, submit, False, False
        self.method = chooser("Method", {name: name for name in registry.method_names()}, lambda _: self._describe())
        self.name, self._about = described(QLineEdit(), "Layer name"), label("", "muted", wrap=True)
        titles = ("Smallest pupil", "Largest pupil", "Smallest iris", "Largest iris")
        self.limits = [
            described(having(QSpinBox(), maximum=LARGEST_DIAMETER, suffix=" px", specialValueText="…"), title)
            for title in titles
        ]
        self._rows = [framed(row(low, label("to"), high, None)) for low, high in (self.limits[:2], self.limits[2:])]
        for title, field in zip(
            ("Method", "", "Layer name", "Pupil diameter", "Iris diameter"),
            (self.method, self._about, self.name, *self._rows),
            strict=True,
        ):
            self.fields.addRow(title, field)
        self.finished.connect(lambda: bench.tasks.drop("limits"))
        self._describe()
        self.open()

    def _describe(self) -> None:
        project, method = self._bench.project, self.method.currentData()
        begun = [
            layer
            for layer in project.layers.values()
            if layer.settings.get("method") == method and len(layer.entries) < len(project)
        ]
        self._resuming = bool(begun)
        self.name.setText(begun[0].name if begun else project.free_name(method))
        left = f" Goes on with the {len(project) - len(begun[0].entries):,} images that are left." if begun else ""
        self._about.setText(f"{registry.describe(method)}.{left}")
        wanted = registry.takes_limits(method) and not begun
        for field in self._rows:
            self.fields.setRowVisible(field, wanted)
        if wanted and not self._suggested:
            self._suggested = True
            self._bench.tasks.run(
                "limits", "Finding the sizes", lambda _: suggest_limits(project), self._suggest, failed=self.complain
            )

    def _suggest(self, limits: SizeLimits) -> None:
        for box, size in zip(self.limits, astuple(limits), strict=True):
            box.setValue(box.value() or round(size))

    def _segment(self) -> None:
        method, name, sizes = self.method.currentData(), self.name.text().strip(), [box.value() for box in self.limits]
        if not self._resuming:
            self._bench.project.check_new_name(name)
        self._run(method, name, SizeLimits(*sizes) if self._rows[0].isVisible() and any(sizes) else None)


class ExportDialog(Form):
    def __init__(self, parent: QWidget, bench: Bench, submit: Callable[[str, str, Path], object]) -> None:
        """`submit` gets the layer, the format and the destination."""
        super().__init__(
            parent,
            "Export a layer",
            "Export",
            lambda: submit(self.layer.currentData(), self.format.currentData(), self.dest.path),
            width=580,
        )
        self._bench = bench
        self.layer = chooser("Layer", {name: name for name in bench.project.layers}, lambda _: self._suggest())
        self.layer.setCurrentText(bench.layer or "")
        self.format = chooser("Format", export_formats(), lambda _: self._suggest())
        self.dest, self._about = PathField("Destination", None, "new file", "folder"), label("", "muted", wrap=True)
        for title, field in (("Layer", self.layer), ("Format", self.format), ("To", self.dest), ("", self._about)):
            self.fields.addRow(title, field)
        self._suggest()
        self.open()

    def _suggest(self) -> None:
        project, layer, format = self._bench.project, self.layer.currentData(), self.format.currentData()
        suffix = export_suffix(format)
        self.dest.set_path(
            project.path.with_name(re.sub(r"\W+", "-", f"{project.path.stem} {layer} {format}") + (suffix or ""))
        )
        self.dest.buttons[0].setVisible(bool(suffix))
        self.dest.buttons[1].setVisible(not suffix)
        settings = f" Made with {self._bench.matcher}." if format in ("textures", "codes", "pyeer", "bob") else ""
        self._about.setText(f"Labelled as: {project.provenance(layer)}.{settings}")
