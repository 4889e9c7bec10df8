"""The eye that can be edited: turns mouse and key events into previews and edits."""

from enum import StrEnum

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Ellipse, Point
from iris_studio.geometry.editing import LIDS, RIMS, Action, Grip, Part, dragged, grown
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.geometry.snapping import snap_boundary, snap_point
from iris_studio.gui.editor.eye_view import EyeView, curve_points
from iris_studio.gui.editor.handles import HINTS, grip_at, handles, paint_handle
from iris_studio.gui.editor.sketch import Sketch
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.pictures import shading_image
from iris_studio.recognition.rubber_sheet import sample_points

_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_GROWTH = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1, Qt.Key.Key_Underscore: -1}
_SNAP_REACH, _DRAG_STARTS = 12, 2
"""In screen pixels."""


class Tool(StrEnum):
    ADJUST = "adjust"
    RESHAPE = "reshape"
    PUPIL = "pupil"
    LIMBUS = "limbus"
    UPPER_LID = "upper_lid"
    LOWER_LID = "lower_lid"
    ORIGIN = "origin"
    FIND = "find"


_DRAWING = (Tool.PUPIL, Tool.LIMBUS, Tool.UPPER_LID, Tool.LOWER_LID)
_ADVICE = {
    Tool.RESHAPE: "Drag the pupil or the limbus to reshape it there.",
    Tool.ORIGIN: "Click or drag in the pupil: the unwrapping rays start there. Delete resets it.",
    Tool.FIND: "Click in the pupil, and the segmenter finds the iris around it.",
}


class Canvas(EyeView):
    state_changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__("The eye and its boundaries")
        self.bench, self.edits = studio.bench, studio.edits
        self.tool, self.selected, self.method = Tool.ADJUST, Part.LIMBUS, "auto"
        self.snapping, self.shading = True, False
        self.colour = theme.STAGE_TEXT
        self._sketch: Sketch | None = None
        self._hover: Grip | None = None
        self._drag: tuple[Segmentation, Grip, Point] | None = None
        self._spot: tuple[int, int] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.bench.pointed.connect(self._show_spot)

    @property
    def advice(self) -> str:
        if self._sketch:
            return self._sketch.advice()
        if self._hover:
            return HINTS[self._hover.action].format(self._hover.part.words)
        if self.tool in _ADVICE or self._stored() is None:
            return _ADVICE.get(self.tool, "")
        return f"Arrow keys move the {self.selected.words}" + ("; + and − scale it." if self.selected in RIMS else ".")

    def use(self, tool: Tool) -> None:
        """Choosing another tool keeps a finished sketch, so that P, clicks, L, clicks, Enter draws an iris."""
        if self._sketch and self._sketch.curve():
            self._keep_sketch()
        waiting = self._sketch.waiting if self._sketch else {}
        self._start(tool)
        if self._sketch:
            self._sketch.waiting = waiting

    def abandon(self) -> None:
        """Drop any drag or sketch."""
        self._start(Tool.ADJUST)

    def conclude(self) -> None:
        """Keep a sketch that is complete, and drop anything else."""
        self.use(Tool.ADJUST)

    def take_back_point(self) -> bool:
        """Remove the sketch's last point, if there is one."""
        if not (self._sketch and self._sketch.points):
            return False
        self._sketch.points.pop()
        self._show_sketch()
        return True

    def select_next(self) -> None:
        stored = self._stored()
        parts = [part for part in Part if part == Part.CENTRE or (stored and getattr(stored, part))]
        self.selected = parts[(parts.index(self.selected) + 1) % len(parts) if self.selected in parts else 0]
        self._changed()

    def snap(self) -> None:
        start, part = usable(self._stored()), self.selected if self.selected in RIMS else Part.LIMBUS
        if start is None or self.pixels is None:
            return
        if snapped := usable(start.edited(**{part: snap_boundary(to_grey(self.pixels), start, part)})):
            self.edits.put({self.bench.image: snapped}, f"Snap the {part} to the edge")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, start = self.to_image(event.position()), self._stored()
        if self._drag or self.pixels is None:
            return
        if event.button() == Qt.MouseButton.RightButton and self._sketch:
            self._keep_sketch()
        elif event.button() != Qt.MouseButton.LeftButton or self.bench.project.read_only:
            super().mousePressEvent(event)
        elif self._sketch:
            free = event.modifiers() & Qt.KeyboardModifier.ShiftModifier or not self.snapping
            self._sketch.points.append(
                point if free else snap_point(to_grey(self.pixels), point, max(_SNAP_REACH / self.scale, 3))
            )
            self._show_sketch()
        elif self.tool == Tool.FIND:
            self._start(Tool.ADJUST)
            self.edits.run_method(self.method, point)
        elif self.tool == Tool.ORIGIN and start and (moved := usable(start.edited(origin=point))):
            self._grab(moved, Grip(Part.ORIGIN, Action.MOVE), point)
            self.bench.begin()
            self.bench.preview(moved)
        elif start and (grip := self._grip_at(event)):
            self._grab(start, grip, point)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.to_image(event.position())
        if self._drag:
            start, grip, grabbed = self._drag
            if not self.bench.dragging:
                # A click that only selects must not move anything.
                if np.hypot(point[0] - grabbed[0], point[1] - grabbed[1]) * self.scale < _DRAG_STARTS:
                    return
                self.bench.begin()
            self.bench.preview(dragged(start, grip, grabbed, point))
        elif event.buttons():
            super().mouseMoveEvent(event)
        else:
            self._hover = self._grip_at(event)
            self.bench.pointed.emit(self._texture_spot(point))
            self._changed()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._drag and event.button() == Qt.MouseButton.LeftButton:
            grip, self._drag = self._drag[1], None
            self.edits.finish(str(grip))
            self._start(Tool.RESHAPE if self.tool == Tool.RESHAPE else Tool.ADJUST)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.bench.pointed.emit(None)
        self._changed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, start = Qt.Key(event.key()), None if self.bench.project.read_only else self._stored()
        if key == Qt.Key.Key_Escape:
            self.abandon()
        elif self._sketch and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._keep_sketch()
        elif self._sketch and key == Qt.Key.Key_Backspace:
            self.take_back_point()
        elif (
            start
            and not (self._drag or self._sketch)
            and (self.selected == Part.CENTRE or getattr(start, self.selected))
        ):
            self._nudge(start, key, event.modifiers())

    def paint_under(self, painter: QPainter) -> None:
        view = self.bench.view
        if self.shading and view.truth is not None:
            painter.drawImage(self.image_rect(), shading_image(view.region, view.truth))

    def paint_over(self, painter: QPainter) -> None:
        view, active = self.bench.view, self._drag[1] if self._drag else self._hover
        if self._sketch:
            self._paint_sketch(painter, self._sketch)
        elif view.segmentation and not self.bench.project.read_only:
            if active and not self._drag and active.part in (*RIMS, *LIDS):
                self.stroke(painter, curve_points(view.segmentation, active.part), "white", 2)
            for grip, place in handles(view.segmentation, self.selected, self.scale).items():
                paint_handle(painter, grip, self.to_screen(place), self.colour, lit=grip == active)
        if self._spot and view.sample and not self.underMouse():
            column, row = self._spot
            ray = np.stack(sample_points(view.sample.segmentation), axis=-1)[:, column]
            self.stroke(painter, ray[[0, -1]], "white", 1, (3, 3))
            painter.setPen(QPen(QColor(theme.EXTRA), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(*self.to_screen(ray[row]).tolist()), 6, 6)

    def _stored(self) -> Segmentation | None:
        entry = self.bench.project.contents.entry(self.bench.layer, self.bench.image)
        return entry if isinstance(entry, Segmentation) else None

    def _start(self, tool: Tool) -> None:
        if Tool(tool) in (Tool.UPPER_LID, Tool.LOWER_LID, Tool.ORIGIN) and self._stored() is None:
            self.bench.said.emit("Draw the pupil and the limbus first.")
            tool = Tool.PUPIL
        self.tool, self._drag, self._hover = tool, None, None
        self._sketch = Sketch(Part(tool.value)) if tool in _DRAWING else None
        if self.bench.dragging:
            self.bench.preview(None)
        self._changed()

    def _grab(self, start: Segmentation, grip: Grip, point: Point) -> None:
        self._drag, self.selected = (start, grip, point), grip.part
        self.bench.pointed.emit(None)
        self._changed()

    def _grip_at(self, event: QMouseEvent) -> Grip | None:
        start = self._stored()
        if start is None or self.tool not in (Tool.ADJUST, Tool.RESHAPE) or self.bench.project.read_only:
            return None
        reshape = self.tool == Tool.RESHAPE or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        return grip_at(start, self.selected, self.to_image(event.position()), self.scale, reshape=reshape)

    def _nudge(self, start: Segmentation, key: Qt.Key, modifiers: Qt.KeyboardModifier) -> None:
        part, image = self.selected, self.bench.image
        step = 0.2 if modifiers & Qt.KeyboardModifier.AltModifier else 1.0
        if key in _ARROWS:
            step *= 5 if modifiers & Qt.KeyboardModifier.ShiftModifier else 1
            moved = dragged(start, Grip(part, Action.MOVE), (0, 0), (_ARROWS[key][0] * step, _ARROWS[key][1] * step))
            self.edits.put({image: moved}, f"Nudge the {part.words}", merge=True)
        elif key in _GROWTH and part in RIMS:
            self.edits.put({image: grown(start, part, _GROWTH[key] * step)}, f"Nudge the {part.words}", merge=True)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and part in (*LIDS, Part.ORIGIN):
            self.selected = Part.LIMBUS
            self.edits.put({image: start.edited(**{part: None})}, f"Remove the {part.words}")
            self._changed()

    def _show_sketch(self) -> None:
        assert self._sketch
        result = usable(self._sketch.result(self._stored()))
        if result and not self.bench.dragging:
            self.bench.begin()
        self.bench.preview(result)
        self._changed()

    def _keep_sketch(self) -> None:
        assert self._sketch
        sketch, curve, result = self._sketch, self._sketch.curve(), self._sketch.result(self._stored())
        if curve is None:
            return
        if usable(result):
            self.selected = sketch.part
            self.edits.finish(f"Draw the {sketch.part.words}")
            self._start(Tool.ADJUST)
        else:
            # Alone, or crossing the old one, this boundary waits for the other to be drawn too.
            other = Part.LIMBUS if sketch.part == Part.PUPIL else Part.PUPIL
            if result is not None:
                self.bench.said.emit(f"This crosses the {other}. Draw the {other} too, or press Esc.")
            self.tool, self._sketch = Tool(other.value), Sketch(other, waiting={str(sketch.part): curve})
            self._changed()

    def _paint_sketch(self, painter: QPainter, sketch: Sketch) -> None:
        for curve in (*sketch.waiting.values(), None if self.bench.dragging else sketch.curve()):
            if isinstance(curve, Ellipse):
                self.stroke(painter, curve_points(Segmentation(curve, curve), Part.PUPIL), "white", 1.5)
        for point in sketch.points:
            paint_handle(painter, Grip(sketch.part, Action.BEND), self.to_screen(point), "white", lit=False)

    def _texture_spot(self, point: Point) -> tuple[int, int] | None:
        sample, probe = self.bench.view.sample, np.array([point])
        if (
            sample is None
            or sample.segmentation.pupil.contains(probe)[0]
            or not sample.segmentation.limbus.contains(probe)[0]
        ):
            return None
        x, y = sample_points(sample.segmentation)
        row, column = divmod(int(((x - point[0]) ** 2 + (y - point[1]) ** 2).argmin()), x.shape[1])
        return column, row

    def _show_spot(self, spot: tuple[int, int] | None) -> None:
        self._spot = spot
        self.update()

    def _changed(self) -> None:
        shapes = Qt.CursorShape
        if self._hover:
            self.setCursor(shapes.SizeAllCursor if self._hover.action == Action.MOVE else shapes.PointingHandCursor)
        else:
            self.setCursor(shapes.ArrowCursor if self.tool in (Tool.ADJUST, Tool.RESHAPE) else shapes.CrossCursor)
        self.update()
        self.state_changed.emit()
