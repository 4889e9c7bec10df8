"""Tools that paint the noise or the iris region. Each stroke or polygon is one edit."""

import math
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Contour, Point
from iris_studio.geometry.clutter import clutter
from iris_studio.geometry.editing import Action, Grip, Part
from iris_studio.geometry.painting import Coat, coat_of, coated, swept
from iris_studio.geometry.raster import Shape, fill
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.gui.editor.handles import HANDLE_REACH, paint_handle
from iris_studio.gui.editor.tool import NO_BOUNDARIES, Surface, Tool
from iris_studio.gui.widgets import theme

_COATS = tuple(f"paint {coat}" for coat in Coat)
_SIZE_TIP = "[ and ] or Shift and the wheel set the size."


class Paint(Tool):
    needs_boundaries = blind_safe = lasting = True
    erases: ClassVar[bool] = False

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface)
        self._pointer: Point | None = None

    def start(self) -> None:
        self.surface.show_masks()

    def hover(self, point: Point | None, modifiers: Qt.KeyboardModifier) -> None:
        self._pointer = point

    @property
    def _shape(self) -> Shape:
        info = self.viewer.project.images[self.viewer.image]
        return info.height, info.width

    def _eye(self) -> Segmentation | None:
        if (eye := usable(self.surface.stored)) is None:
            self.viewer.said.emit(NO_BOUNDARIES)
        return eye

    def _keep(self, coat: Coat, *, marking: bool) -> None:
        self.edits.finish(f"{'Paint' if marking else 'Erase'} the {coat}", painted=True)


class Brush(Paint):
    name, title, short, keys = "brush", "Brush", "Brush", "K"
    tip = f"Drag to paint, or Shift-drag to erase. {_SIZE_TIP}"
    options = _COATS
    first_size = 0.08

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface)
        self._stroke: _Stroke | None = None

    def press(self, point: Point, modifiers: Qt.KeyboardModifier) -> bool:
        if eye := self._eye():
            coat = self.surface.coat
            marking = self._marks(coat) != bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
            self._stroke, self._pointer = _Stroke(eye, coat, self._shape, self._takes(eye), marking=marking), point
            self.drag(point)
        return eye is not None

    def drag(self, point: Point) -> None:
        assert self._stroke and self._pointer
        result, self._pointer = self._stroke.extended(self._pointer, point, self.surface.brush_size(self)), point
        self.surface.update()
        if result:
            if not self.viewer.dragging:
                self.viewer.begin()
            self.viewer.preview(result)

    def release(self) -> None:
        assert self._stroke
        stroke, self._stroke = self._stroke, None
        self._keep(stroke.coat, marking=stroke.marking)

    def paint(self, painter: QPainter) -> None:
        if self._pointer:
            centre = QPointF(*self.surface.to_screen(self._pointer).tolist())
            radius = self.surface.brush_size(self) * self.surface.scale / 2
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (QPen(theme.translucent(theme.STAGE, 0.6), 3), QPen(QColor("white"), 1)):
                painter.setPen(pen)
                painter.drawEllipse(centre, radius, radius)

    def _marks(self, coat: Coat) -> bool:
        return not self.erases

    def _takes(self, eye: Segmentation) -> np.ndarray | None:
        """The only pixels that it changes, as a boolean image. None for all."""
        return None


class Eraser(Brush):
    name, title, short, keys, erases = "eraser", "Eraser", "Eraser", "Z", True
    tip = f"Drag to erase, or Shift-drag to paint. {_SIZE_TIP}"
    first_size = 0.2


class SmartBrush(Brush):
    name, title, short, keys = "smart", "Smart brush", "Smart", "Shift+K"
    tip = f"Drag over lashes and reflections: it takes only the dark hairs and bright spots. {_SIZE_TIP}"
    first_size = 0.3

    def _marks(self, coat: Coat) -> bool:
        return coat == Coat.NOISE

    def _takes(self, eye: Segmentation) -> np.ndarray | None:
        assert self.surface.pixels is not None
        iris = coat_of(eye, Coat.REGION, self._shape) | coat_of(eye.curves(), Coat.REGION, self._shape)
        return clutter(to_grey(self.surface.pixels), iris, eye.limbus.radius)


class _Stroke:
    def __init__(self, eye: Segmentation, coat: Coat, shape: Shape, only: np.ndarray | None, *, marking: bool) -> None:
        self.coat, self.marking = coat, marking
        self._eye, self._shape, self._only, self._pixels = eye, shape, only, coat_of(eye, coat, shape)

    def extended(self, start: Point, end: Point, diameter: float) -> Segmentation | None:
        """The eye after this piece of the stroke, or None if that changes no pixel."""
        window, under = swept(start, end, diameter, self._shape)
        under &= self._pixels[window] != self.marking
        if self._only is not None:
            under &= self._only[window]
        self._pixels[window][under] = self.marking
        return coated(self._eye, self.coat, self._pixels) if under.any() else None


class Polygon(Paint):
    name, title, short, keys = "polygon", "Paint a polygon", "Polygon", "Y"
    tip = "Click its corners. Enter, a right click or a click on the first corner closes it."
    options = (*_COATS, "tool polygon", "tool cut")

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface)
        self._corners: list[Point] = []

    def press(self, point: Point, modifiers: Qt.KeyboardModifier) -> bool:
        if len(self._corners) > 2 and math.dist(point, self._corners[0]) * self.surface.scale <= HANDLE_REACH:
            self.confirm()
        elif self._eye():
            self._corners.append(point)
            self._preview()
        return True

    def double_click(self, point: Point) -> bool:
        return len(self._corners) > 2 and self.confirm()

    def key(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Backspace:
            self.take_back()

    def confirm(self) -> bool:
        whole = len(self._corners) > 2
        if whole:
            self._preview()
            self._corners = []
            self._keep(self.surface.coat, marking=not self.erases)
        return whole

    def conclude(self) -> None:
        self.confirm()

    def take_back(self) -> bool:
        if not self._corners:
            return False
        self._corners.pop()
        self._preview()
        return True

    def paint(self, painter: QPainter) -> None:
        if self._corners:
            surface, corners = self.surface, self._corners
            surface.stroke(painter, np.array(corners), "white", 1.5)
            surface.stroke(
                painter, np.array([corners[-1], self._pointer or corners[-1], corners[0]]), "white", 1, (4, 3)
            )
            for corner in corners:
                paint_handle(painter, Grip(Part.LIMBUS, Action.PULL), surface.to_screen(corner), "white", lit=False)

    def _preview(self) -> None:
        eye, coat = usable(self.surface.stored), self.surface.coat
        if eye is None or len(self._corners) < 3:
            self.viewer.preview(None)
            return
        pixels = coat_of(eye, coat, self._shape)
        pixels[fill(Contour.evenly(np.array(self._corners)), self._shape)] = not self.erases
        if not self.viewer.dragging:
            self.viewer.begin()
        self.viewer.preview(coated(eye, coat, pixels))


class CutPolygon(Polygon):
    name, title, short, keys = "cut", "Erase a polygon", "Cut out", "Shift+Y"
    erases, on_rail = True, False
