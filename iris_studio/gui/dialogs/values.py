"""Exact values for the current image's boundaries, with a live preview."""

import math

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from iris_studio.geometry.boundaries import Boundary, Ellipse, Parabola
from iris_studio.geometry.editing import LIDS, RIMS, Part, lid_points
from iris_studio.geometry.fitting import fit_parabola
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.gui.dialogs.form import Form
from iris_studio.gui.state.edits import Edits
from iris_studio.gui.state.viewer import Viewer
from iris_studio.gui.widgets.builders import described, grid_layout, having, label

_RIM_FIELDS = ("x", "y", "Radius a", "Radius b", "Tilt, °")
_LID_FIELDS = ("Left y", "Middle y", "Right y")


class ValuesDialog(Form):
    def __init__(self, parent: QWidget, viewer: Viewer, edits: Edits) -> None:
        super().__init__(parent, "Exact values, in pixels", "Apply", self._apply)
        self._viewer, self._edits = viewer, edits
        info = viewer.project.images[viewer.image]
        x, y, side = info.width // 2, info.height // 2, min(info.width, info.height)
        self._start = start = viewer.inspection.segmentation or Segmentation(
            Ellipse.circle(x, y, side // 8), Ellipse.circle(x, y, side // 3)
        )
        self.boxes: dict[Part, list[QDoubleSpinBox]] = {}
        self._grid = grid_layout(8, 5)
        self.body.addLayout(self._grid)
        self._add_heading(_RIM_FIELDS)
        for part in RIMS:
            self._add_row(part, _RIM_FIELDS, _values(getattr(start, part)), label(part.capitalize()))
            for box in self.boxes[part][3:]:
                box.setEnabled(isinstance(getattr(start, part), Ellipse))
        self.origin = having(QCheckBox("Origin"), checked=start.origin is not None)
        self.origin.toggled.connect(self._preview)
        self._add_row(Part.ORIGIN, _RIM_FIELDS[:2], list(start.origin or start.pupil.centre), self.origin)
        if lids := [part for part in LIDS if isinstance(getattr(start, part), Parabola | Ellipse)]:
            self._add_heading(_LID_FIELDS)
        for part in lids:
            self._add_row(part, _LID_FIELDS, lid_points(start, part)[:, 1].tolist(), label(part.words.capitalize()))
        self._untouched = {part: [box.value() for box in boxes] for part, boxes in self.boxes.items()}
        self.rejected.connect(lambda: viewer.preview(None))
        viewer.begin()
        self._preview()
        self.open()
        # Off the middle of the window, where the eye is.
        self.move(parent.window().geometry().bottomRight() - self.rect().bottomRight() - QPoint(24, 64))

    def _add_heading(self, titles: tuple[str, ...]) -> None:
        line = self._grid.rowCount()
        for place, title in enumerate(titles, 1):
            self._grid.addWidget(label(title, "muted"), line, place)

    def _add_row(self, part: Part, titles: tuple[str, ...], values: list[float], heading: QWidget) -> None:
        line, self.boxes[part] = self._grid.rowCount(), []
        self._grid.addWidget(heading, line, 0)
        for place, (title, value) in enumerate(zip(titles, values, strict=True), 1):
            box = described(
                having(QDoubleSpinBox(), decimals=2, minimum=-99_999, maximum=99_999, value=value),
                f"{part.words} {title}",
            )
            box.valueChanged.connect(self._preview)
            self.boxes[part].append(box)
            self._grid.addWidget(box, line, place)

    def _result(self) -> Segmentation:
        """Values that were not touched keep all their decimals."""
        start = self._start
        changes: dict[str, object] = {}
        for part, boxes in self.boxes.items():
            typed = [box.value() for box in boxes]
            if part in RIMS and typed != self._untouched[part]:
                rim = getattr(start, part)
                values = zip(typed, self._untouched[part], _values(rim), strict=True)
                changes[part] = _with_values(rim, *(exact if new == shown else new for new, shown, exact in values))
            elif part in LIDS and typed != self._untouched[part]:
                points = lid_points(start, part)
                points[:, 1] = typed
                changes[part] = fit_parabola(points)
        x, y = typed = [box.value() for box in self.boxes[Part.ORIGIN]]
        origin = start.origin if start.origin and typed == self._untouched[Part.ORIGIN] else (x, y)
        return start.edited(**changes, origin=origin if self.origin.isChecked() else None)

    def _preview(self) -> None:
        for box in self.boxes[Part.ORIGIN]:
            box.setEnabled(self.origin.isChecked())
        fault = (result := self._result()).fault()
        self.complain(f"This cannot be unwrapped: {fault}." if fault else "")
        self.ok.setEnabled(fault is None)
        self._viewer.preview(usable(result))

    def _apply(self) -> None:
        self._edits.finish("Type exact values")


def _values(rim: Boundary) -> list[float]:
    return [
        *rim.centre,
        *((rim.a, rim.b, math.degrees(rim.tilt)) if isinstance(rim, Ellipse) else (rim.radius, rim.radius, 0)),
    ]


def _with_values(rim: Boundary, x: float, y: float, a: float, b: float, degrees: float) -> Boundary:
    if isinstance(rim, Ellipse):
        return Ellipse(x, y, a, b, math.radians(degrees))
    return rim.scaled(max(a, 0) / max(rim.radius, 1e-9)).moved(x - rim.centre[0], y - rim.centre[1])
