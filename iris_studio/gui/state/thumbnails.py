"""Small pictures of the eyes, made off the window's thread."""

from collections import OrderedDict, deque
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap

from iris_studio.base.errors import StudioError
from iris_studio.geometry.boundaries import Boundary
from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.pictures import polygon, qimage
from iris_studio.project.project import Project

_SIDE, _KEPT = 144, 600
# Only the newest requests are served, so that a fast scroll leaves no backlog.
_WAITING = 80


class Thumbnails(QObject):
    arrived = Signal(int)
    _made = Signal(int, object)

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._kept: OrderedDict[int, QImage | None] = OrderedDict()
        self._wanted: deque[int] = deque(maxlen=_WAITING)
        self._drawn = lru_cache(200)(self._draw)
        self._worker = ThreadPoolExecutor(1, "thumbnails")
        self._made.connect(self._keep, Qt.ConnectionType.QueuedConnection)

    def paint(self, painter: QPainter, box: QRectF, image: int, entry: Entry | None, colour: str) -> None:
        """Draw an image with its boundaries, or a blank until its thumbnail has arrived."""
        if image not in self._kept and image not in self._wanted:
            self._wanted.append(image)
            self._worker.submit(self._make)
        if self._kept.get(image) is None:
            painter.fillRect(box, QColor(theme.STAGE))
        else:
            rims = (entry.pupil, entry.limbus) if isinstance(entry, Segmentation) else ()
            size = round(box.width()), round(box.height()), painter.device().devicePixelRatioF()
            painter.drawPixmap(box.topLeft(), self._drawn(image, rims, colour, *size))

    def _draw(
        self, image: int, rims: tuple[Boundary, ...], colour: str, width: int, height: int, ratio: float
    ) -> QPixmap:
        info, picture = self._project.images[image], self._kept[image]
        assert picture is not None
        scale = max(width / info.width, height / info.height)
        target = QRectF(0, 0, info.width * scale, info.height * scale)
        target.moveCenter(QPointF(width / 2, height / 2))
        result = QPixmap(round(width * ratio), round(height * ratio))
        result.setDevicePixelRatio(ratio)
        result.fill(QColor(theme.STAGE))
        with QPainter(result) as painter:
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            painter.drawImage(target, picture)
            painter.setPen(QPen(QColor(colour), 1))
            for rim in rims:
                painter.drawPolygon(polygon((rim.sample(24) + 0.5) * scale + np.array([target.left(), target.top()])))
        return result

    def forget(self) -> None:
        self._kept.clear()
        self._drawn.cache_clear()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _make(self) -> None:
        if self._wanted:
            image = self._wanted.pop()
            try:
                pixels = self._project.pixels(image)
                scale = _SIDE / max(pixels.shape[:2])
                size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
                self._made.emit(image, qimage(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)))
            except StudioError:
                self._made.emit(image, None)

    def _keep(self, image: int, picture: QImage | None) -> None:
        self._kept[image] = picture
        if len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        self.arrived.emit(image)
