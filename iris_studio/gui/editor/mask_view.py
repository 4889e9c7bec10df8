"""An entry's iris region and noise, pixel by pixel, over the eye."""

from enum import StrEnum
from functools import lru_cache

import numpy as np
from pyqtgraph.functions import arrayToQPath
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from iris_studio.geometry.raster import Shape, bounds, iris_region
from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.pictures import qimage

NOISE_COLOUR = "#ff2e88"
"""No layer has it."""


class Look(StrEnum):
    HIDDEN = "hidden"
    FILL = "fill"
    OUTLINE = "outline"


def paint_masks(painter: QPainter, entry: Entry, shape: Shape, colour: str, look: Look) -> None:
    """The painter's units are the image's pixels, counted from its corner."""
    if look == Look.FILL:
        painter.drawImage(*_fill(entry, shape, colour))
    elif look == Look.OUTLINE:
        for path, each in zip(_outlines(entry, shape), (colour, NOISE_COLOUR), strict=True):
            painter.strokePath(path, QPen(QColor(each), 0, c=Qt.PenCapStyle.SquareCap))


def _masks(entry: Entry, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    region, noise = iris_region(entry, shape), entry.noise if isinstance(entry, Segmentation) else None
    return np.zeros(shape, bool) if region is None else region, noise.pixels() if noise else np.zeros(shape, bool)


@lru_cache(maxsize=1)
def _fill(entry: Entry, shape: Shape, colour: str) -> tuple[QPointF, QImage]:
    region, noise = _masks(entry, shape)
    rows, columns = window = bounds(region | noise, margin=1)
    # Noise beside the iris counts for nothing, and is fainter.
    tints = [(colour, 0), (colour, 0.17), (NOISE_COLOUR, 0.2), (NOISE_COLOUR, 0.55)]
    classes = region[window].view(np.uint8) + 2 * noise[window].view(np.uint8)
    picture = qimage(classes, [theme.translucent(*tint).rgba() for tint in tints])
    return QPointF(columns.start, rows.start), picture.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


@lru_cache(maxsize=16)
def _outlines(entry: Entry, shape: Shape) -> list[QPainterPath]:
    return [_edges(pixels) for pixels in _masks(entry, shape)]


def _edges(pixels: np.ndarray) -> QPainterPath:
    """The sides that marked pixels share with unmarked ones."""
    rows, columns = window = bounds(pixels, margin=1)
    sides = []
    for axis, along in ((0, (0, 1)), (1, (1, 0))):
        starts = np.argwhere(np.diff(pixels[window], axis=axis, prepend=False, append=False))
        sides.append(np.stack([starts, starts + along], axis=1).reshape(-1, 2))
    y, x = (np.vstack(sides) + np.array([rows.start, columns.start], np.float64)).T
    return arrayToQPath(x, y, connect="pairs", finiteCheck=False)
