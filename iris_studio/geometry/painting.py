"""What brushes and polygons do to a segmentation's masks. A pixel is under a brush when its centre is."""

import math
from dataclasses import replace
from enum import StrEnum

import numpy as np

from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import Shape, Window, iris_region, ring_less_lids
from iris_studio.geometry.segmentation import Segmentation


class Coat(StrEnum):
    """The masks that can be painted. The values are Segmentation's field names."""

    NOISE = "noise"
    REGION = "region"


def coat_of(segmentation: Segmentation, coat: Coat, shape: Shape) -> np.ndarray:
    """A new boolean image of the noise or the iris region, be it a mask or only curves."""
    noise = segmentation.noise
    pixels = iris_region(segmentation, shape) if coat == Coat.REGION else noise.pixels() if noise else None
    return np.zeros(shape, bool) if pixels is None else pixels


def coated(start: Segmentation, coat: Coat, pixels: np.ndarray) -> Segmentation:
    """`start` with this boolean image as its noise or its region. A mask that says nothing is left out."""
    shape = pixels.shape[0], pixels.shape[1]
    if np.array_equal(pixels, coat_of(start, coat, shape)):
        return start
    if coat == Coat.NOISE:
        return replace(start, noise=Mask.of(pixels) if pixels.any() else None, confidence=None)
    plain = np.array_equal(pixels, ring_less_lids(start, shape))
    return replace(start, region=None if plain else Mask.of(pixels), anchor=None, confidence=None)


def swept(start: Point, end: Point, diameter: float, shape: Shape) -> tuple[Window, np.ndarray]:
    """The pixels that a round brush passes over between two points: a window, and a boolean image of its size.

    The smallest brush, 1 pixel wide, takes just the pixel that it is in.
    """
    if diameter <= 1:
        start, end = ((round(x), round(y)) for x, y in (start, end))
    radius = diameter / 2
    columns, rows = (
        slice(
            *(min(max(edge, 0), size) for edge in (math.ceil(min(a, b) - radius), math.floor(max(a, b) + radius) + 1))
        )
        for a, b, size in zip(start, end, shape[::-1], strict=True)
    )
    x, y = np.arange(columns.start, columns.stop) - start[0], np.arange(rows.start, rows.stop)[:, None] - start[1]
    dx, dy = end[0] - start[0], end[1] - start[1]
    along = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-12)).clip(0, 1)
    return (rows, columns), (x - along * dx) ** 2 + (y - along * dy) ** 2 <= radius**2
