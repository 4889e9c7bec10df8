"""Tools that draw a boundary or a lid through clicked points."""

from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.editing import LIDS, RIMS, Part
from iris_studio.geometry.segmentation import usable
from iris_studio.geometry.snapping import snap_point
from iris_studio.gui.editor.tool import Tool
from iris_studio.gui.state.sketches import FEWEST_POINTS, Sketch

_SNAP_REACH = 12
"""In screen pixels."""
_RIM_TIP = "Three points give a circle, five or more an ellipse."
_LID_TIP = "Click three or more points."


class Draw(Tool):
    """The points go to the image's sketch, where they stay until they have made an edit or are cancelled."""

    part: ClassVar[Part]
    blind_safe = True

    @property
    def advice(self) -> str:
        count = len(self._sketch.of(self.part))
        if count < FEWEST_POINTS:
            shapes = "" if self.part in LIDS else " for a circle, five or more for an ellipse"
            return f"Click three points on the {self.part.words}{shapes}. Esc cancels."
        if self.part not in self._sketch.curves():
            return "These points give no curve. Backspace removes the last one."
        shape = "lid" if self.part in LIDS else "ellipse" if count >= 5 else "circle"
        return f"Enter or a right click keeps this {shape}. More points refine it."

    def start(self) -> None:
        if self._sketch.of(self.part):
            self._preview()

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
        if self.part in self._sketch.curves():
            self.done = True
            if not self._keep():
                # Alone, or crossing the old one, this boundary waits in the sketch for the other.
                other = Part.LIMBUS if self.part == Part.PUPIL else Part.PUPIL
                self.successor = other.value
                if self._sketch.result(self.surface.stored, self.part)[0]:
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

    def _set_points(self, points: tuple[Point, ...]) -> None:
        self.viewer.untouched = False
        self.surface.sketches.put(self.viewer.layer, self.viewer.image, self._sketch.with_points(self.part, points))
        self._preview()

    def _preview(self) -> None:
        result = usable(self._sketch.result(self.surface.stored, self.part)[0])
        if result and not self.viewer.dragging:
            self.viewer.begin()
        self.viewer.preview(result)

    def _keep(self) -> bool:
        """Make the drawing an edit, if it gives boundaries that can be unwrapped."""
        viewer, sketch = self.viewer, self._sketch
        result, used = sketch.result(self.surface.stored, self.part)
        if usable(result) is None:
            return False
        viewer.preview(result)
        self.surface.selected = self.part
        self.edits.finish(f"Draw the {' and the '.join(part.words for part in used)}", anew=len(used) == len(RIMS))
        rest = Sketch({part: points for part, points in sketch.points.items() if part not in used})
        self.surface.sketches.put(viewer.layer, viewer.image, rest)
        return True


class DrawPupil(Draw):
    name, title, short, keys, tip, part = "pupil", "Draw the pupil", "Pupil", "P", _RIM_TIP, Part.PUPIL


class DrawLimbus(Draw):
    name, title, short, keys, tip, part = "limbus", "Draw the limbus", "Limbus", "L", _RIM_TIP, Part.LIMBUS


class DrawUpperLid(Draw):
    name, title, short, keys, tip, part = "upper_lid", "Draw the upper lid", "Upper lid", "U", _LID_TIP, Part.UPPER_LID
    needs_boundaries = True


class DrawLowerLid(Draw):
    name, title, short, keys, tip, part = "lower_lid", "Draw the lower lid", "Lower lid", "D", _LID_TIP, Part.LOWER_LID
    needs_boundaries = True
