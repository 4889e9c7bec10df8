"""Marks the lashes and reflections on an iris."""

import cv2
import numpy as np

from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.segmenters.auto.network import chance
from iris_studio.segmenters.auto.outline import NOISE, Outline

T = dict(a=0.02, b=3.0, c=0.6, g=4.0, k=0.09, d=1)


def noise_mask(grey: np.ndarray, outline: Outline, curves: Segmentation) -> Mask:
    """The network knows where lashes hang, but not each hair; the pixels know each thin dark line, but not its cause."""
    view, radius = outline.view, curves.limbus.radius
    rows = slice(max(view.top, 0), view.top + view.height)
    columns = slice(max(view.left, 0), view.left + view.width)
    noise = ring_less_lids(curves, (grey.shape[0], grey.shape[1]))
    pixels, ring = cv2.GaussianBlur(grey[rows, columns], (0, 0), radius / 130), noise[rows, columns]
    if not ring.any():
        return Mask.of(noise)
    suspicion = cv2.resize(chance(outline.maps[NOISE]), (view.width, view.height))
    suspicion = suspicion[rows.start - view.top :, columns.start - view.left :][: ring.shape[0], : ring.shape[1]]

    side = round(T["k"] * radius) | 1
    square = np.ones((side, side), np.uint8)
    darker, brighter = (cv2.morphologyEx(pixels, kind, square) for kind in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT))
    low, middle, high = np.quantile(pixels[::3, ::3][ring[::3, ::3]], (0.25, 0.5, 0.75))
    relief = darker[ring].mean() + 0.5
    lashes = (suspicion > T["c"]) | ((darker > T["b"] * relief) & (suspicion > T["a"]))
    glare = (pixels > middle + T["g"] * (high - low)) | ((brighter > 8 * relief) & (suspicion > T["a"]))
    marked = (lashes | glare).view(np.uint8)
    ring &= (cv2.dilate(marked, None) if T["d"] else marked).view(bool)
    return Mask.of(noise)
