"""Marks the lashes and reflections on an iris."""

import cv2
import numpy as np

from iris_studio.base.networks import sigmoid
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.segmenters.auto.crops import Crop

_POSSIBLE, _PROBABLE = 0.006, 0.35
"""The outliner's probability of noise at which the pixels get a say, and at which they have none."""
_LINE, _SPOT = 2.5, 8
"""How many times the iris's mean relief a dark line or a bright spot must stand out."""
_THIN = 0.14
"""The widest line that counts as a hair or a tuft, in limbic radii."""


def noise_mask(grey: np.ndarray, crop: Crop, logits: np.ndarray, curves: Segmentation) -> Mask:
    """The noise within `curves` on a (height, width) image, given the outliner's noise map over `crop`.

    The network knows where lashes hang but not each hair; the pixels show each dark line but not its cause.
    """
    radius = curves.limbus.radius
    rows, columns = crop.window(grey.shape)
    noise = np.zeros(grey.shape, bool)
    ring = ring_less_lids(curves, (grey.shape[0], grey.shape[1]))[rows, columns]
    pixels = cv2.GaussianBlur(grey[rows, columns], (0, 0), radius / 130)
    iris = pixels[::3, ::3][ring[::3, ::3]]
    if not iris.size:
        return Mask.of(noise)
    suspicion = crop.enlarged(sigmoid(logits), grey.shape)

    square = np.ones((round(_THIN * radius) | 1,) * 2, np.uint8)
    darker, brighter = (cv2.morphologyEx(pixels, kind, square) for kind in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT))
    # Every threshold is in units of this iris's own variation, so that exposure does not matter.
    low, middle, high = np.quantile(iris, (0.25, 0.5, 0.75)).tolist()
    spread, relief = max(high - low, 0.04 * middle), float(darker[ring].mean()) + 0.5
    odd = (darker > int(_LINE * relief)) | (brighter > int(_SPOT * relief)) | (pixels < int(middle - 2.5 * spread))
    marked = (odd & (suspicion > _POSSIBLE)) | (suspicion > _PROBABLE) | (pixels > int(middle + 4 * spread))
    noise[rows, columns] = ring & cv2.dilate(marked.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    return Mask.of(noise)
