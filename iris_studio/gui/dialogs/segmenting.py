"""Choosing a method to segment all images with."""

from dataclasses import astuple

import numpy as np
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from iris_studio.base.wording import counted
from iris_studio.gui.dialogs.form import Form
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, described, framed, having, label, row
from iris_studio.project.layers import Layer
from iris_studio.project.project import Project
from iris_studio.project.segmenting import suggest_limits
from iris_studio.segmenters import registry
from iris_studio.segmenters.registry import LARGEST_DIAMETER, SizeLimits


def _left(project: Project, layer: Layer) -> int:
    """The number of images that another run would take up."""
    crashed = sum(record.crashed for record in layer.provenances.values())
    return int(np.count_nonzero(~project.contents.covered(layer.name))) + crashed


class SegmentDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject) -> None:
        super().__init__(parent, "Segment all images", "Segment", self._segment, width=520)
        viewer = self._viewer = opened.viewer
        self._run, self._resuming, self._suggested = opened.batches.segment, False, False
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
        self.finished.connect(lambda: viewer.tasks.drop("limits"))
        self._describe()
        self.open()

    def _describe(self) -> None:
        project, method = self._viewer.project, self.method.currentData()
        runs = (layer for layer in project.layers.values() if layer.settings.get("method") == method)
        todo = {layer.name: _left(project, layer) for layer in runs}
        begun = [name for name, count in todo.items() if count]
        self._resuming = bool(begun)
        self.name.setText(begun[0] if begun else project.free_name(method))
        left = f" Goes on with the {counted(todo[begun[0]], 'image')} still to do." if begun else ""
        self._about.setText(f"{registry.describe(method)}.{left}")
        wanted = registry.takes_limits(method) and not begun
        for field in self._rows:
            self.fields.setRowVisible(field, wanted)
        if wanted and not self._suggested:
            self._suggested = True
            self._viewer.tasks.run(
                "limits", "Finding the sizes", lambda _: suggest_limits(project), self._suggest, failed=self.complain
            )

    def _suggest(self, limits: SizeLimits) -> None:
        for box, size in zip(self.limits, astuple(limits), strict=True):
            box.setValue(box.value() or round(size))

    def _segment(self) -> None:
        method, name, sizes = self.method.currentData(), self.name.text().strip(), [box.value() for box in self.limits]
        if not self._resuming:
            self._viewer.project.check_new_name(name)
        self._run(method, name, SizeLimits(*sizes) if self._rows[0].isVisible() and any(sizes) else None)
