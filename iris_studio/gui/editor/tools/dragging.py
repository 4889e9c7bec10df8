"""Tools that drag and nudge the boundaries that are there."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QPainter

from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.editing import LIDS, RIMS, Action, Grip, Part, dragged, grown, with_point, without_point
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.gui.editor.eye_view import curve_points
from iris_studio.gui.editor.handles import HINTS, grip_at, handles, paint_handle
from iris_studio.gui.editor.tool import Surface, Tool

_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
GROWTH = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1, Qt.Key.Key_Underscore: -1}
_REMOVAL = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
_DRAG_STARTS = 2
"""In screen pixels."""


class Adjust(Tool):
    name, title, short, keys = "adjust", "Adjust", "Adjust", "V"
    tip = "Drag a line to scale it, the inside to move it, a handle to stretch or turn."
    blind_safe = True

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface)
        self.cursor = Qt.CursorShape.ArrowCursor
        self._hover: Grip | None = None
        self._pointer: Point | None = None
        self._drag: tuple[Segmentation, Grip, Point] | None = None

    @property
    def advice(self) -> str:
        selected = self.surface.selected
        if self._hover:
            return HINTS[self._hover.action].format(self._hover.part.words)
        if self.surface.stored is None:
            return ""
        return f"{self.tip} Arrow keys move the {selected.words}" + ("; + and − scale it." if selected in RIMS else ".")

    def press(self, point: Point, modifiers: Qt.KeyboardModifier) -> bool:
        if (start := self.surface.stored) and (grip := self._grip_at(point, modifiers)):
            self._drag, self.surface.selected = (start, grip, point), grip.part
        return self._drag is not None

    def double_click(self, point: Point) -> bool:
        start, grip = self.surface.stored, self._grip_at(point, Qt.KeyboardModifier.NoModifier)
        if start is None or grip is None:
            return False
        if grip.action == Action.PULL:
            self._remove_point(start, grip)
        elif grip.part in LIDS or grip.action in (Action.SCALE, Action.RESHAPE):
            self.surface.selected = grip.part
            if result := with_point(start, grip.part, point):
                self.edits.put(self.viewer.image, result, f"Add a point to the {grip.part.words}")
        else:
            return False
        self.hover(point, Qt.KeyboardModifier.NoModifier)
        return True

    def drag(self, point: Point) -> None:
        assert self._drag
        start, grip, grabbed = self._drag
        self._pointer = point
        if not self.viewer.dragging:
            # A click that only selects must not move anything.
            if math.dist(point, grabbed) * self.surface.scale < _DRAG_STARTS:
                return
            self.viewer.begin()
        self.viewer.preview(dragged(start, grip, grabbed, point))

    def release(self) -> None:
        assert self._drag
        grip, self._drag = self._drag[1], None
        self.edits.finish(str(grip))

    def hover(self, point: Point | None, modifiers: Qt.KeyboardModifier) -> None:
        self._pointer = point
        self._hover, shapes = point and self._grip_at(point, modifiers), Qt.CursorShape
        if self._hover is None:
            self.cursor = shapes.ArrowCursor
        else:
            self.cursor = shapes.SizeAllCursor if self._hover.action == Action.MOVE else shapes.PointingHandCursor

    def key(self, event: QKeyEvent) -> None:
        key, start, part, image = Qt.Key(event.key()), self.surface.stored, self.surface.selected, self.viewer.image
        if start is None or self._drag or not (part == Part.CENTRE or getattr(start, part)):
            return
        step = 0.2 if event.modifiers() & Qt.KeyboardModifier.AltModifier else 1.0
        if key in _ARROWS:
            step *= 5 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            moved = dragged(start, Grip(part, Action.MOVE), (0, 0), (_ARROWS[key][0] * step, _ARROWS[key][1] * step))
            self.edits.put(image, moved, f"Nudge the {part.words}", merge=True)
        elif key in GROWTH and part in RIMS:
            self.edits.put(image, grown(start, part, GROWTH[key] * step), f"Nudge the {part.words}", merge=True)
        elif key in _REMOVAL and (grip := self._grip_under_pointer()) and grip.action == Action.PULL:
            self._remove_point(start, grip)
        elif key in _REMOVAL and part in (*LIDS, Part.ORIGIN):
            self.surface.selected = Part.LIMBUS
            self.edits.put(image, start.edited(**{part: None}), f"Remove the {part.words}")

    def paint(self, painter: QPainter) -> None:
        surface, shown = self.surface, self.viewer.inspection.segmentation
        active = self._drag[1] if self._drag else self._hover
        if shown is None:
            return
        if active and not self._drag and active.part in (*RIMS, *LIDS):
            surface.stroke(painter, curve_points(shown, active.part), "white", 2)
        for grip, place in handles(shown, surface.selected, surface.scale).items():
            paint_handle(painter, grip, surface.to_screen(place), surface.colour, lit=grip == active)

    def _grip_under_pointer(self) -> Grip | None:
        """Looked up afresh, since an edit or another image may have come since the pointer last moved."""
        return self._pointer and self._grip_at(self._pointer, Qt.KeyboardModifier.NoModifier)

    def _remove_point(self, start: Segmentation, grip: Grip) -> None:
        self._hover = None
        if result := without_point(start, grip):
            self.edits.put(self.viewer.image, result, f"Remove a point of the {grip.part.words}")
        else:
            self.viewer.said.emit(f"The {grip.part.words} needs this point.")

    def _reshapes(self, modifiers: Qt.KeyboardModifier) -> bool:
        return bool(modifiers & Qt.KeyboardModifier.ShiftModifier)

    def _grip_at(self, point: Point, modifiers: Qt.KeyboardModifier) -> Grip | None:
        surface, start = self.surface, self.surface.stored
        if start is None:
            return None
        return grip_at(start, surface.selected, point, surface.scale, reshape=self._reshapes(modifiers))


class Reshape(Adjust):
    name, title, short, keys = "reshape", "Reshape", "Reshape", "R"
    tip = "Drag the pupil or the limbus to pull it in or out at that place."

    def _reshapes(self, modifiers: Qt.KeyboardModifier) -> bool:
        return True


class ShiftOrigin(Adjust):
    name, title, short, keys = "origin", "Shift the unwrapping origin", "Origin", "O"
    tip = "Click or drag in the pupil: the unwrapping rays start there. Delete resets it."
    needs_boundaries = True

    @property
    def advice(self) -> str:
        return self.tip

    def start(self) -> None:
        self.cursor, self.surface.selected = Qt.CursorShape.CrossCursor, Part.ORIGIN

    def press(self, point: Point, modifiers: Qt.KeyboardModifier) -> bool:
        if (start := self.surface.stored) and (moved := usable(start.edited(origin=point))):
            self._drag = moved, Grip(Part.ORIGIN, Action.MOVE), point
            self.viewer.begin()
            self.viewer.preview(moved)
        return self._drag is not None

    def release(self) -> None:
        self.done = True
        super().release()

    def hover(self, point: Point | None, modifiers: Qt.KeyboardModifier) -> None:
        """Nothing can be grabbed."""

    def double_click(self, point: Point) -> bool:
        return False
