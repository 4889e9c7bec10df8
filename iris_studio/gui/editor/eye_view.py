"""An eye under its boundaries, with zoom and pan."""

from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from iris_studio.geometry.boundaries import Boundary, Ellipse, Point, Spline, lid_height
from iris_studio.geometry.editing import LIDS, RIMS, Part
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import CENTRED
from iris_studio.gui.widgets.hairlines import draw_as_hairlines
from iris_studio.gui.widgets.pictures import polygon, qimage
from iris_studio.project.project import Project

_ZOOM_RANGE = 0.25, 40
_SMOOTH_BELOW = 7
"""Magnified further, pixels are drawn as squares, so that their centres can be aimed at."""


@dataclass(frozen=True)
class Overlay:
    segmentation: Segmentation
    colour: str
    dash: tuple[float, ...] = ()
    width: float = 1.5


def style_of(project: Project, layer: str | None) -> tuple[str, tuple[float, ...]]:
    """A layer's colour and dash. Edits keep their base's colour, so that the first does not change the image's look."""
    names = [*project.layers, None]
    root = project.contents.root(layer)
    return theme.layer_style(names.index(root))[0], theme.layer_style(names.index(layer))[1]


def curve_points(segmentation: Segmentation, part: Part) -> np.ndarray:
    """A boundary as a closed line, or a lid across the iris. Empty if there is no such lid."""
    curve = getattr(segmentation, part)
    if part in RIMS:
        points = curve.sample(72) if isinstance(curve, Ellipse) else curve.outline()
        return np.concatenate([points, points[:1]])
    if curve is None:
        return np.empty((0, 2))
    if isinstance(curve, Spline):
        return _across_the_iris(curve, segmentation.limbus)
    x = segmentation.limbus.centre[0] + segmentation.limbus.radius * np.linspace(-1.2, 1.2, 25)
    points = np.column_stack([x, lid_height(curve, x, upper=part == Part.UPPER_LID)])
    return points[np.isfinite(points[:, 1])]


def _across_the_iris(lid: Spline, limbus: Boundary) -> np.ndarray:
    """The spline, with as much of its straight ends as runs over the iris."""
    edge, ends = lid.extended(3 * limbus.radius), []
    for end, far in (edge[[1, 0]], edge[[-2, -1]]):
        ray = np.linspace(end, far, 32)
        over = np.flatnonzero(np.hypot(*(ray - limbus.centre).T) < 1.2 * limbus.radius)
        ends.append(ray[over.max(initial=0)])
    return np.vstack([ends[0], lid.line, ends[1]])


class EyeView(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("picture", True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 140)
        self.pixels: np.ndarray | None = None
        self.message = ""
        self._still: list[Overlay] = []
        self._moving: list[Overlay] = []
        self._levels: np.ndarray | None = None
        self._zoom, self._focus = 1.0, np.zeros(2)
        self._backdrop: QPixmap | None = None
        self._panned_from: QPointF | None = None

    def show_eye(self, pixels: np.ndarray | None, still: list[Overlay], moving: list[Overlay]) -> None:
        """The image and the `still` outlines are painted once; only the `moving` ones are painted in each frame."""
        if pixels is not self.pixels or still != self._still:
            self._backdrop = None
        changed = pixels is not self.pixels
        self.pixels, self._still, self._moving = pixels, still, moving
        if changed:
            self.fit()
        self.update()

    def set_levels(self, levels: np.ndarray | None) -> None:
        """A look-up table for the display alone."""
        self._levels = levels
        self._moved()

    def fit(self) -> None:
        if self.pixels is not None:
            self._zoom, self._focus = 1.0, (np.array(self.pixels.shape[1::-1]) - 1) / 2
        self._moved()

    def frame(self, centre: Point, radius: float) -> None:
        """Zoom so that this circle just fits."""
        zoom = self._zoom * min(self.width(), self.height()) / (2 * radius * self.scale)
        self._zoom, self._focus = float(np.clip(zoom, *_ZOOM_RANGE)), np.array(centre)
        self._moved()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        about = about or QPointF(self.width() / 2, self.height() / 2)
        fixed = self.to_image(about)
        self._zoom = float(np.clip(self._zoom * factor, *_ZOOM_RANGE))
        self._focus = self._focus + fixed - np.array(self.to_image(about))
        self._moved()

    @property
    def scale(self) -> float:
        """Screen pixels per image pixel."""
        height, width = (1, 1) if self.pixels is None else self.pixels.shape[:2]
        return self._zoom * max(min(self.width() / width, self.height() / height), 1e-3)

    def to_screen(self, points: np.ndarray | Point) -> np.ndarray:
        return (points - self._focus) * self.scale + (self.width() / 2, self.height() / 2)

    def to_image(self, position: QPointF) -> Point:
        x, y = (
            np.array([position.x() - self.width() / 2, position.y() - self.height() / 2]) / self.scale + self._focus
        ).tolist()
        return x, y

    def image_rect(self) -> QRectF:
        """Pixel centres are at whole numbers, so the picture starts half a pixel before 0."""
        assert self.pixels is not None
        height, width = self.pixels.shape[:2]
        left, top = self.to_screen((-0.5, -0.5)).tolist()
        return QRectF(left, top, width * self.scale, height * self.scale)

    def paint_under(self, painter: QPainter) -> None:
        """Between the image and the moving outlines."""

    def paint_over(self, painter: QPainter) -> None:
        """On top of everything."""

    def stroke(
        self, painter: QPainter, points: np.ndarray, colour: str, width: float, dash: tuple[float, ...] = ()
    ) -> None:
        if len(points) < 2:
            return
        # Qt walks a dashed line along its whole length, however far off the screen it goes.
        line = polygon(self.to_screen(points).clip(-20_000, 20_000))
        # A dark edge keeps the line readable on a white sclera.
        opacity, edge = (0.2, 0.8) if dash else (0.4, 1.6)
        draw_as_hairlines(painter, line, theme.STAGE, opacity, width + edge)
        draw_as_hairlines(painter, line, colour, 1, width, dash)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._backdrop is None or self._backdrop.devicePixelRatio() != self.devicePixelRatioF():
            self._backdrop = self._painted_backdrop()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            if self.pixels is None:
                painter.setPen(QColor(theme.STAGE_TEXT))
                painter.drawText(self.rect().adjusted(30, 0, -30, 0), CENTRED | Qt.TextFlag.TextWordWrap, self.message)
                return
            self.paint_under(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_outlines(painter, self._moving)
            self.paint_over(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._backdrop = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0015 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._panned_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panned_from is not None:
            self._focus = self._focus + self.to_image(self._panned_from) - np.array(self.to_image(event.position()))
            self._panned_from = event.position()
            self._moved()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._panned_from = None

    def _moved(self) -> None:
        self._backdrop = None
        self.update()

    def _painted_backdrop(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        backdrop = QPixmap(self.size() * ratio)
        backdrop.setDevicePixelRatio(ratio)
        backdrop.fill(QColor(theme.STAGE))
        if self.pixels is not None:
            pixels = self.pixels
            if (shrink := self.scale * ratio) < 0.5 and min(pixels.shape[:2]) * shrink >= 1:
                pixels = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            with QPainter(backdrop) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.scale < _SMOOTH_BELOW)
                picture = qimage(pixels if self._levels is None else cv2.LUT(pixels, self._levels))
                # Qt scales this format twice as fast as grey.
                painter.drawImage(self.image_rect(), picture.convertToFormat(QImage.Format.Format_RGB32))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_outlines(painter, self._still)
        return backdrop

    def _paint_outlines(self, painter: QPainter, outlines: list[Overlay]) -> None:
        for outline in outlines:
            for part in (*RIMS, *LIDS):
                width = outline.width * (0.75 if part in LIDS else 1)
                self.stroke(painter, curve_points(outline.segmentation, part), outline.colour, width, outline.dash)
