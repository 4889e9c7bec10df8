"""The pixels of an iris that look like hairs or reflections, to the edge of each."""

import cv2
import numpy as np

from iris_studio.geometry.raster import bounds

_THIN = 0.12
"""The widest line that counts as a hair, in limbic radii."""


def clutter(grey: np.ndarray, region: np.ndarray, radius: float) -> np.ndarray:
    """Dark lines and bright spots. A deep crypt is among them, so a person or a network must say where to look.

    Parameters
    ----------
    grey : (height, width) uint8 ndarray
    region : (height, width) bool ndarray
        The iris. Every threshold is in units of its own variation, so that exposure does not matter.
    radius
        The limbus's, in pixels.

    Returns
    -------
    (height, width) bool ndarray, False outside `region`.
    """
    found = np.zeros(region.shape, bool)
    if not region.any():
        return found
    side = max(round(_THIN * radius) | 1, 3)
    window = bounds(region, margin=side)
    pixels, inside = cv2.GaussianBlur(grey[window].astype(np.float32), (0, 0), radius / 160), region[window]
    low, middle, high = np.quantile(pixels[inside], (0.25, 0.5, 0.75)).tolist()
    spread, square = max(high - low, 0.04 * middle, 1), np.ones((side, side), np.uint8)
    darker, brighter = (cv2.morphologyEx(pixels, kind, square) for kind in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT))
    relief = float(np.median(darker[inside] + brighter[inside])) + 1

    def to_half_height(depth: np.ndarray, least: float) -> np.ndarray:
        peak = cv2.dilate(depth, np.ones((side // 2 | 1,) * 2, np.uint8))
        return (peak > least) & (depth > 0.4 * peak)

    hairs = to_half_height(darker, 1.5 * relief) & (pixels < middle + 0.5 * spread)
    spots = to_half_height(brighter, 4 * relief)
    # The blur must not widen these.
    black, white = (each(pixels, grey[window]) for each in (np.maximum, np.minimum))
    found[window] = inside & (hairs | spots | (black < middle - 2 * spread) | (white > middle + 3.5 * spread))
    return found
