"""The eye that can be edited: hands mouse and key events to the chosen tool."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Ellipse, Point
from iris_studio.geometry.editing import RIMS, Action, Grip, Part
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.geometry.snapping import snap_boundary
from iris_studio.gui.editor.eye_view import curve_points
from iris_studio.gui.editor.handles import paint_handle
from iris_studio.gui.editor.tool import Surface, Tool
from iris_studio.gui.editor.tools import TOOLS
from iris_studio.gui.editor.tools.drawing import Draw
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.sketches import Sketch
from iris_studio.gui.widgets import preferences, theme
from iris_studio.gui.widgets.builders import CENTRED
from iris_studio.gui.widgets.pictures import shading_image
from iris_studio.recognition.rubber_sheet import sample_points

_RESTING = next(iter(TOOLS))
_INVITATION = "Drag a ring, and everything follows"


class Canvas(Surface):
    state_changed = Signal()
    tool_changed = Signal()

    def __init__(self, opened: OpenProject) -> None:
        super().__init__(opened)
        self.shading = False
        self.tool = self._made(_RESTING)
        self._held = False
        """Whether the tool took the press of the left button, which is still down."""
        self.inviting = not preferences.recall("has dragged", False)
        """Until someone's first drag, the image says that it can be dragged."""
        self._spot: tuple[int, int] | None = None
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

    def use(self, name: str) -> None:
        """Choosing another tool keeps a finished drawing, so that P, clicks, L, clicks, Enter draws an iris."""
        # Keeping may start a layer, and that must find no tool with work left to keep.
        old, self.tool = self.tool, self._made(_RESTING)
        try:
            old.conclude()
        finally:
            self._start(name)
        if name != _RESTING:
            self.setFocus()

    def conclude(self) -> None:
        """Keep a drawing: as an edit if it is whole, else as a sketch. Drop a drag."""
        if self._held or self.tool.name != _RESTING:
            self.use(_RESTING)

    def abandon(self) -> None:
        """Drop a drag, or the points of the part that is being drawn."""
        self.tool.cancel()
        self._start(_RESTING)

    def undo(self) -> None:
        """Take back the last point of a drawing, or else the last edit."""
        if self.tool.take_back():
            self._changed()
        else:
            self._start(_RESTING)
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
        else:
            self.tool.key(event)
        self._changed()

    def paint_under(self, painter: QPainter) -> None:
        seen = self.viewer.inspection
        if self.shading and seen.truth is not None:
            painter.drawImage(self.image_rect(), shading_image(seen.region, seen.truth))

    def paint_over(self, painter: QPainter) -> None:
        if sketch := self.sketch:
            self._paint_sketch(painter, sketch)
        self.tool.paint(painter)
        if self.inviting and self.tool.name == _RESTING and self.stored and not self.viewer.dragging:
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

    def _start(self, name: str) -> None:
        if TOOLS[name].needs_boundaries and self.stored is None:
            self.viewer.said.emit("Draw the pupil and the limbus first.")
            name = Part.LIMBUS if Part.PUPIL in self.sketch.curves() else Part.PUPIL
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
        for part, curve in sketch.curves().items():
            if previewed and getattr(previewed, part) == curve:
                continue
            if part in RIMS and isinstance(curve, Ellipse):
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
