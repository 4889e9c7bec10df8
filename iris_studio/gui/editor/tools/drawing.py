"""Tools that draw a boundary or a lid through clicked points."""

from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.editing import LIDS, RIMS, Part
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.geometry.snapping import snap_point
from iris_studio.gui.editor.tool import Tool
from iris_studio.gui.state.sketches import FEWEST_POINTS, Sketch

_SNAP_REACH = 12
"""In screen pixels."""
_RIM_TIP = "Three points give a circle, five or more an ellipse."
_FREE_TIP = "A smooth outline through the points that you click, for a shape that is no ellipse."
_LID_TIP = "Click three or more points, at any tilt. The lid passes through them all."


class Draw(Tool):
    """The points go to the image's sketch, where they stay until they have made an edit or are cancelled."""

    part: ClassVar[Part]
    free: ClassVar[bool] = False
    blind_safe = True

    @property
    def advice(self) -> str:
        count = len(self._sketch.of(self.part))
        if count < FEWEST_POINTS:
            shapes = " or more" if self.part in LIDS or self.free else " for a circle, five or more for an ellipse"
            return f"On the {self.part.words}, click three points{shapes}. Esc cancels."
        if not self._gives_curve():
            return "These points give no curve. Backspace removes the last one."
        shape = "lid" if self.part in LIDS else "outline" if self.free else "ellipse" if count >= 5 else "circle"
        return f"Enter or a right click keeps this {shape}. More points refine it."

    def start(self) -> None:
        if points := self._sketch.of(self.part):
            self._set_points(points)

    def press(self, point: Point, modifiers: Qt.KeyboardModifier) -> bool:
        surface = self.surface
        if surface.snapping and surface.pixels is not None and not modifiers & Qt.KeyboardModifier.ShiftModifier:
            point = snap_point(to_grey(surface.pixels), point, max(_SNAP_REACH / surface.scale, 3))
        self._set_points((*self._sketch.of(self.part), point))
        return True

    def key(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Backspace:
            self.take_back()

    def confirm(self) -> bool:
        if self._gives_curve():
            self.done = True
            if not self._keep():
                # Alone, or crossing the old one, this boundary waits in the sketch for the other.
                other = Part.LIMBUS if self.part == Part.PUPIL else Part.PUPIL
                self.successor = other.value
                if self._result()[0]:
                    self.viewer.said.emit(f"This crosses the {other}. Draw the {other} too, or press Esc twice.")
        return True

    def take_back(self) -> bool:
        if points := self._sketch.of(self.part):
            self._set_points(points[:-1])
        return bool(points)

    def conclude(self) -> None:
        self._keep()

    def cancel(self) -> None:
        self._set_points(())

    @property
    def _sketch(self) -> Sketch:
        return self.surface.sketches.get(self.viewer.layer, self.viewer.image)

    @property
    def _painted(self) -> bool:
        origin = self.viewer.project.contents.provenance_of(self.viewer.layer, self.viewer.image)
        return bool(origin and origin.painted)

    def _gives_curve(self) -> bool:
        return self.part in self._sketch.curves(self.surface.stored)

    def _result(self) -> tuple[Segmentation | None, list[Part]]:
        return self._sketch.result(self.surface.stored, self.part, painted=self._painted)

    def _set_points(self, points: tuple[Point, ...]) -> None:
        self.viewer.untouched = False
        self.surface.sketches.put(
            self.viewer.layer, self.viewer.image, self._sketch.with_points(self.part, points, free=self.free)
        )
        self._preview()

    def _preview(self) -> None:
        result = usable(self._result()[0])
        if result and not self.viewer.dragging:
            self.viewer.begin()
        self.viewer.preview(result)

    def _keep(self) -> bool:
        """Make the drawing an edit, if it gives boundaries that can be unwrapped."""
        viewer, sketch = self.viewer, self._sketch
        result, used = self._result()
        if usable(result) is None:
            return False
        viewer.preview(result)
        self.surface.selected = self.part
        self.edits.finish(
            f"Draw the {' and the '.join(part.words for part in used)}",
            anew=len(used) == len(RIMS) and not self._painted,
        )
        rest = Sketch(
            {part: points for part, points in sketch.points.items() if part not in used}, sketch.free - {*used}
        )
        self.surface.sketches.put(viewer.layer, viewer.image, rest)
        return True


class DrawPupil(Draw):
    name, title, short, keys, tip, part = "pupil", "Draw the pupil", "Pupil", "P", _RIM_TIP, Part.PUPIL
    options = ("tool pupil", "tool free pupil")


class OutlinePupil(DrawPupil):
    name, title, short, keys, tip = (
        "free pupil",
        "Outline the pupil point by point",
        "Free outline",
        "Shift+P",
        _FREE_TIP,
    )
    free, on_rail = True, False


class DrawLimbus(Draw):
    name, title, short, keys, tip, part = "limbus", "Draw the limbus", "Limbus", "L", _RIM_TIP, Part.LIMBUS
    options = ("tool limbus", "tool free limbus")


class OutlineLimbus(DrawLimbus):
    name, title, short, keys, tip = (
        "free limbus",
        "Outline the limbus point by point",
        "Free outline",
        "Shift+L",
        _FREE_TIP,
    )
    free, on_rail = True, False


class DrawUpperLid(Draw):
    name, title, short, keys, tip, part = "upper_lid", "Draw the upper lid", "Upper lid", "U", _LID_TIP, Part.UPPER_LID
    needs_boundaries = True


class DrawLowerLid(Draw):
    name, title, short, keys, tip, part = "lower_lid", "Draw the lower lid", "Lower lid", "D", _LID_TIP, Part.LOWER_LID
    needs_boundaries = True
