"""Arrays as Qt images."""

from collections.abc import Sequence

import cv2
import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from PySide6.QtGui import QColor, QImage, QPolygonF

from iris_studio.base.pixels import to_grey
from iris_studio.gui.widgets import theme

_FORMATS = {1: QImage.Format.Format_Grayscale8, 3: QImage.Format.Format_RGB888}
# Masked texture keeps its pattern under a blue veil, which reads as "left out" and not as "dark".
_VEIL = (np.arange(256)[:, None] * [1 / 3, 2 / 5, 2 / 5] + [20, 40, 95]).astype(np.uint8)
_TEXTURE_COLOURS = [QColor(grey, grey, grey).rgb() for grey in range(0, 256, 2)]
_TEXTURE_COLOURS += [QColor(*veiled).rgb() for veiled in _VEIL[::2].tolist()]
_CODE_COLOURS = [QColor(colour).rgb() for colour in ("#1a1e25", "#dfe4ea", "#35557f", theme.EXTRA, "#6b7480")]


def qimage(pixels: np.ndarray, colours: Sequence[int] | None = None) -> QImage:
    """Grey or RGB pixels, or indices into `colours`. The image owns its data."""
    pixels = np.ascontiguousarray(pixels, np.uint8)
    height, width = pixels.shape[:2]
    format = QImage.Format.Format_Indexed8 if colours else _FORMATS[pixels.size // (height * width)]
    image = QImage(pixels.data, width, height, pixels.strides[0], format).copy()
    if colours:
        image.setColorTable(list(colours))
    return image


def texture_image(pixels: np.ndarray, usable: np.ndarray | None) -> QImage:
    """A grey or RGB texture, veiled where it is not usable."""
    if usable is None:
        return qimage(pixels)
    if pixels.ndim == 2:
        return qimage((pixels >> 1) | (~usable).view(np.uint8) * 128, _TEXTURE_COLOURS)
    return qimage(cv2.copyTo(pixels, usable.view(np.uint8), _VEIL.take(to_grey(pixels), axis=0)))


def code_image(picture: np.ndarray) -> QImage:
    """A feature's `picture`."""
    return qimage(picture, _CODE_COLOURS)


def shading_image(found: np.ndarray | None, truth: np.ndarray) -> QImage:
    """True positives, false positives and false negatives as a see-through overlay."""
    tints = [(theme.HIT, 0), (theme.MISSED, 0.5), (theme.EXTRA, 0.5), (theme.HIT, 0.13)]
    classes = truth.view(np.uint8) if found is None else truth.view(np.uint8) + 2 * found.view(np.uint8)
    return qimage(classes, [theme.translucent(*tint).rgba() for tint in tints])


def polygon(points: np.ndarray) -> QPolygonF:
    return arrayToQPolygonF(points[:, 0], points[:, 1]) if len(points) else QPolygonF()
