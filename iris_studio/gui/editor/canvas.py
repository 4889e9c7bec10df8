"""The eye that can be edited: hands mouse and key events to the chosen tool."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Boundary, Point
from iris_studio.geometry.editing import RIMS, Action, Grip, Part
from iris_studio.geometry.painting import Coat
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.geometry.snapping import snap_boundary
from iris_studio.gui.editor.eye_view import Overlay, curve_points
from iris_studio.gui.editor.handles import paint_handle
from iris_studio.gui.editor.mask_view import Look, paint_masks
from iris_studio.gui.editor.tool import BRUSH_SIZES, NO_BOUNDARIES, Surface, Tool
from iris_studio.gui.editor.tools import TOOLS
from iris_studio.gui.editor.tools.dragging import GROWTH
from iris_studio.gui.editor.tools.drawing import Draw
from iris_studio.gui.editor.tools.painting import Brush
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.sketches import Sketch
from iris_studio.gui.widgets import preferences, theme
from iris_studio.gui.widgets.builders import CENTRED
from iris_studio.gui.widgets.pictures import shading_image
from iris_studio.recognition.rubber_sheet import sample_points

_RESTING = next(iter(TOOLS))
_NOTCH = 120
"""One step of a mouse wheel, in Qt's eighths of a degree."""
_INVITATION = "Drag a ring, and everything follows"


class Canvas(Surface):
    state_changed = Signal()

    def __init__(self, opened: OpenProject) -> None:
        super().__init__(opened)
        self.shading = False
        self.close_up = False
        """Whether each image opens zoomed to its iris."""
        self._framed = False
        self.other_masks: list[tuple[Entry, str]] = []
        """The entries of the other layers in view that have masks, with their colours."""
        self.tool = self._made(_RESTING)
        self._held = False
        """Whether the tool took the press of the left button, which is still down."""
        self.inviting = not preferences.recall("has dragged", False)
        """Until someone's first drag, the image says that it can be dragged."""
        self._spot: tuple[int, int] | None = None
        self._wheel_turn = 0
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewer.pointed.connect(self._show_spot)
        self.viewer.leaving.connect(self.conclude)

    @property
    def sketch(self) -> Sketch:
        return self.sketches.get(self.viewer.layer, self.viewer.image)

    @property
    def drawing(self) -> bool:
        return isinstance(self.tool, Draw)

    def show_eye(self, pixels: np.ndarray | None, still: list[Overlay], moving: list[Overlay]) -> None:
        self._framed &= pixels is self.pixels
        super().show_eye(pixels, still, moving)
        if self.close_up and not (self._framed or self.drawing):
            self._frame_iris()

    def toggle_close_up(self) -> None:
        self.close_up, self._framed = not self.close_up, False
        self.fit()
        if self.close_up:
            self._frame_iris()

    def use(self, name: str) -> None:
        """Choosing another tool keeps a finished drawing, so that P, clicks, L, clicks, Enter draws an iris."""
        self._change_to(name)
        if name != _RESTING:
            self.setFocus()

    def conclude(self) -> None:
        """Keep a drawing: as an edit if it is whole, else as a sketch. Drop a drag."""
        if self._held or self.tool.name != _RESTING:
            self._change_to(self._idle_tool())

    def abandon(self) -> None:
        """Drop a drag, or the points of the part that is being drawn."""
        self.tool.cancel()
        self._start(_RESTING)

    def undo(self) -> None:
        """Take back the last point of a drawing, or else the last edit."""
        if self.tool.take_back():
            self._changed()
        else:
            self._start(self._idle_tool())
            self.edits.undo()

    def select_next(self) -> None:
        stored = self.stored
        parts = [part for part in Part if part == Part.CENTRE or (stored and getattr(stored, part))]
        self.selected = parts[(parts.index(self.selected) + 1) % len(parts) if self.selected in parts else 0]
        self._changed()

    def snap(self) -> None:
        start, part = usable(self.stored), self.selected if self.selected in RIMS else Part.LIMBUS
        if start is None or self.pixels is None:
            return
        if snapped := usable(start.edited(**{part: snap_boundary(to_grey(self.pixels), start, part)})):
            self.edits.put(self.viewer.image, snapped, f"Snap the {part} to the edge")

    def set_coat(self, coat: Coat) -> None:
        """Choose the mask that is painted."""
        self.coat = coat
        if self.tool.lasting:
            self.tool_changed.emit()
        else:
            self.use(Brush.name)

    def set_brush_size(self, size: int) -> None:
        self._brush_sizes[self.tool.name] = size
        self.update()
        self.tool_changed.emit()

    def resize_brush(self, steps: int) -> None:
        if self.tool.first_size:
            step = BRUSH_SIZES.index(self.brush_size(self.tool)) + steps
            self.set_brush_size(BRUSH_SIZES[min(max(step, 0), len(BRUSH_SIZES) - 1)])

    def next_look(self) -> None:
        looks = list(Look)
        self.show_masks(looks[(looks.index(self.look) + 1) % len(looks)])

    def toggle_snapping(self) -> None:
        self.snapping = not self.snapping

    def toggle_shading(self) -> None:
        self.shading = not self.shading
        self.update()
        if self.shading:
            meaning = "Orange: marked, but not iris. Blue: iris, but missed. Green: right."
            self.viewer.said.emit(meaning if self.viewer.truth else "Shading needs a layer under “against”.")

    def run_method(self, method: str = "") -> None:
        """Segment the current image, with the method that was used last unless one is named."""
        self.method = method or self.method
        self.edits.run_method(self.method)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._held or self.pixels is None:
            return
        if event.button() == Qt.MouseButton.LeftButton:
            taken = self._held = self.tool.press(self.to_image(event.position()), event.modifiers())
        else:
            taken = event.button() == Qt.MouseButton.RightButton and self.tool.confirm()
        if taken:
            self.viewer.pointed.emit(None)
            self._changed()
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton and not self._held and self.pixels is not None
        if left and self.tool.double_click(self.to_image(event.position())):
            self._changed()
        else:
            self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.tool.first_size and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            # A touchpad turns in small steps, and some systems turn the wheel sideways under Shift.
            self._wheel_turn += event.angleDelta().y() or event.angleDelta().x()
            notches = int(self._wheel_turn / _NOTCH)
            self._wheel_turn -= notches * _NOTCH
            self.resize_brush(notches)
        else:
            super().wheelEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.to_image(event.position())
        if self._held:
            self.tool.drag(point)
        elif event.buttons():
            super().mouseMoveEvent(event)
        else:
            self.tool.hover(point, event.modifiers())
            self.viewer.pointed.emit(self._texture_spot(point))
            self._changed()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._held and event.button() == Qt.MouseButton.LeftButton:
            self._held = False
            if self.inviting and self.viewer.dragging:
                self.inviting = False
                preferences.remember("has dragged", True)
            self.tool.release()
            self._changed()

    def leaveEvent(self, event: QEvent) -> None:
        self.tool.hover(None, Qt.KeyboardModifier.NoModifier)
        self.viewer.pointed.emit(None)
        self._changed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            if self.tool.name == _RESTING and not self._held and self.sketch:
                self.sketches.put(self.viewer.layer, self.viewer.image, Sketch())
            self.abandon()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.tool.confirm()
        elif self.tool.first_size and event.key() in GROWTH:
            self.resize_brush(GROWTH[Qt.Key(event.key())])
        else:
            self.tool.key(event)
        self._changed()

    def paint_under(self, painter: QPainter) -> None:
        seen = self.viewer.inspection
        if self.shading and seen.truth is not None:
            painter.drawImage(self.image_rect(), shading_image(seen.region, seen.truth))
        if self.look != Look.HIDDEN and self.pixels is not None:
            own = [(seen.shown, self.colour)] if seen.shown else []
            painter.save()
            painter.translate(self.image_rect().topLeft())
            painter.scale(self.scale, self.scale)
            # Fills would hide each other, so only outlines show the other layers.
            for entry, colour in [*self.other_masks * (self.look == Look.OUTLINE), *own]:
                paint_masks(painter, entry, (self.pixels.shape[0], self.pixels.shape[1]), colour, self.look)
            painter.restore()

    def paint_over(self, painter: QPainter) -> None:
        if sketch := self.sketch:
            self._paint_sketch(painter, sketch)
        self.tool.paint(painter)
        inviting = self.inviting and self.viewer.scores is None  # Outside scores follow no drag.
        if inviting and self.tool.name == _RESTING and self.stored and not self.viewer.dragging:
            self._paint_invitation(painter)
        sample = self.viewer.inspection.sample
        if self._spot and sample and not self.underMouse():
            column, row = self._spot
            ray = np.stack(sample_points(sample.segmentation), axis=-1)[:, column]
            self.stroke(painter, ray[[0, -1]], "white", 1, (3, 3))
            painter.setPen(QPen(QColor(theme.EXTRA), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(*self.to_screen(ray[row]).tolist()), 6, 6)

    def _made(self, name: str) -> Tool:
        """A project that cannot be changed gets the tool that does nothing."""
        return Tool(self) if self.viewer.project.read_only else TOOLS[name](self)

    def _frame_iris(self) -> None:
        if eye := usable(self.stored):
            self._framed = True
            self.frame(eye.limbus.centre, 1.25 * eye.limbus.radius)

    def _idle_tool(self) -> str:
        return self.tool.name if self.tool.lasting and self.stored else _RESTING

    def _change_to(self, name: str) -> None:
        # Keeping may start a layer, and that must find no tool with work left to keep.
        old, self.tool = self.tool, self._made(_RESTING)
        try:
            # Between an ellipse and a free outline, the same drawing goes on.
            if not (isinstance(old, Draw) and f"tool {name}" in old.options and name != old.name):
                old.conclude()
        finally:
            self._start(name)

    def _start(self, name: str) -> None:
        if TOOLS[name].needs_boundaries and self.stored is None:
            self.viewer.said.emit(NO_BOUNDARIES)
            name = Part.LIMBUS if Part.PUPIL in self.sketch.curves(None) else Part.PUPIL
        if self.viewer.dragging:
            self.viewer.preview(None)
        self.tool, self._held = self._made(name), False
        self.tool.start()
        self._changed()
        self.tool_changed.emit()

    def _paint_invitation(self, painter: QPainter) -> None:
        metrics = painter.fontMetrics()
        box = QRectF(0, 0, metrics.horizontalAdvance(_INVITATION) + 28, metrics.height() + 14)
        box.moveCenter(QPointF(self.width() / 2, self.height() - box.height() / 2 - 12))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current.accent))
        painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
        painter.setPen(QColor(theme.current.on_accent))
        painter.drawText(box, CENTRED, _INVITATION)

    def _paint_sketch(self, painter: QPainter, sketch: Sketch) -> None:
        previewed = self.viewer.inspection.segmentation
        for part, curve in sketch.curves(self.stored).items():
            if previewed and getattr(previewed, part) == curve:
                continue
            if part in RIMS and isinstance(curve, Boundary):
                self.stroke(painter, curve_points(Segmentation(curve, curve), part), "white", 1.5)
            elif previewed:
                self.stroke(painter, curve_points(previewed.edited(**{part: curve}), part), "white", 1.5)
        for part, points in sketch.points.items():
            for point in points:
                paint_handle(painter, Grip(part, Action.BEND), self.to_screen(point), "white", lit=False)

    def _texture_spot(self, point: Point) -> tuple[int, int] | None:
        sample, probe = self.viewer.inspection.sample, np.array([point])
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
        if self.tool.done:
            self._start(self.tool.successor or _RESTING)
        else:
            self.setCursor(self.tool.cursor)
            self.update()
            self.state_changed.emit()
