"""Segmentations as pixels. A pixel is inside a curve when its centre is."""

import math
from functools import lru_cache

import cv2
import numpy as np

from iris_studio.geometry.boundaries import (
    Boundary,
    Contour,
    Ellipse,
    Spline,
    crossed_edges,
    edge_x,
    lid_height,
)
from iris_studio.geometry.flow import moved_with_curves
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation

Shape = tuple[int, int]
"""(height, width)"""
Window = tuple[slice, slice]
"""Rows and columns of an image."""
BACKGROUND, IRIS, PUPIL, NOISE = range(4)
"""The values of a class map."""


def fill(boundary: Boundary, shape: Shape) -> np.ndarray:
    """The boolean image of a boundary's inside."""
    return _fill_ellipse(boundary, shape) if isinstance(boundary, Ellipse) else _fill_contour(boundary, shape)


def between_lids(segmentation: Segmentation, shape: Shape) -> np.ndarray:
    """The boolean image of what the lids leave open."""
    height, width = shape
    x, rows = np.arange(width, dtype=np.float64), np.arange(height, dtype=np.int16)[:, None]
    pixels = np.ones(shape, bool)
    for lid, upper in ((segmentation.upper_lid, True), (segmentation.lower_lid, False)):
        if isinstance(lid, Spline):
            pixels &= _beside_spline(lid, upper, shape)
        elif lid and upper:
            pixels &= rows >= _whole(np.ceil(lid_height(lid, x, upper=True)), height)
        elif lid:
            pixels &= rows <= _whole(np.floor(lid_height(lid, x, upper=False)), height)
    return pixels


def ring_less_lids(segmentation: Segmentation, shape: Shape) -> np.ndarray:
    """The iris region that the curves alone describe."""
    ring = fill(segmentation.limbus, shape) > fill(segmentation.pupil, shape)
    return ring & between_lids(segmentation, shape) if segmentation.upper_lid or segmentation.lower_lid else ring


def iris_region(entry: Entry | None, shape: Shape) -> np.ndarray | None:
    """The boolean image that accuracy scores, or None where the layer failed."""
    if entry is None:
        return None
    if isinstance(entry, Failure):
        return entry.region.pixels() if entry.region else None
    if entry.region is None:
        return None if entry.fault() else ring_less_lids(entry, shape)
    if entry.anchor is None:
        return entry.region.pixels()
    return None if entry.fault() else _carried(entry.region, entry.anchor, entry).copy()


def class_map(segmentation: Segmentation, shape: Shape) -> np.ndarray:
    """A usable segmentation's classes, as uint8: the iris region, its noise, and the pupil between the lids."""
    region, opening = iris_region(segmentation, shape), between_lids(segmentation, shape)
    assert region is not None
    pupil = fill(segmentation.pupil, shape) & opening
    if segmentation.region:
        # A mask's hole is not quite the curve that was fitted to it. The slivers between the two are pupil too.
        count, gaps = cv2.connectedComponents((opening & ~region & ~pupil).view(np.uint8), connectivity=4)
        near = fill(segmentation.pupil.scaled(1.2 + 1 / segmentation.pupil.radius), shape)
        slivers = np.bincount(gaps[~near], minlength=count) == 0
        pupil |= slivers[gaps] & (gaps > 0)
    classes = np.where(region, IRIS, np.where(pupil, PUPIL, BACKGROUND)).astype(np.uint8)
    if segmentation.noise:
        classes[region & segmentation.noise.pixels()] = NOISE
    return classes


def bounds(pixels: np.ndarray, margin: int = 0) -> Window:
    """The window that holds a boolean image's marked pixels, and a margin around them."""
    left, top, width, height = cv2.boundingRect(pixels.view(np.uint8))
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)


@lru_cache(maxsize=2)
def _beside_spline(lid: Spline, upper: bool, shape: Shape) -> np.ndarray:
    """What the lid leaves open. One drag asks for the same in each frame."""
    return ~_fill_contour(lid.cover(upper=upper), shape)


@lru_cache(maxsize=1)
def _corrections(region: Mask, curves: Segmentation) -> np.ndarray:
    """1 where the mask adds to its curves and −1 where it takes from them. One drag asks for the same in each frame."""
    return region.pixels().view(np.int8) - ring_less_lids(curves, (region.height, region.width)).view(np.int8)


@lru_cache(maxsize=1)
def _carried(region: Mask, before: Segmentation, after: Segmentation) -> np.ndarray:
    """Move an imported mask with its curves.

    The new curves give the bulk of the region. Whatever the mask added to the old curves, or took from them,
    travels with the curves that it lies nearest to.
    """
    moved = moved_with_curves(_corrections(region, before).view(np.uint8), before, after).view(np.int8)
    return ring_less_lids(after, (region.height, region.width)).view(np.int8) + moved > 0


def _fill_ellipse(ellipse: Ellipse, shape: Shape) -> np.ndarray:
    height, width = shape
    cos, sin = math.cos(ellipse.tilt), math.sin(ellipse.tilt)
    extent = ellipse.b**2 + (ellipse.a**2 - ellipse.b**2) * sin * sin
    if not extent > 0:
        return np.zeros(shape, bool)
    reach = math.sqrt(extent) + 1e-9
    rows = slice(*(int(min(max(row, 0), height)) for row in (math.ceil(ellipse.y - reach), ellipse.y + reach + 1)))
    lines = np.arange(rows.start, rows.stop)
    dy = lines - ellipse.y
    middle = ellipse.x + dy * ((ellipse.a**2 - ellipse.b**2) * cos * sin / extent)
    # The margin keeps pixel centres that lie exactly on the curve, as they do on whole-numbered circles.
    half = np.sqrt(np.abs(extent - dy * dy)) * (ellipse.a * ellipse.b / extent) + 1e-9
    ends = np.empty((len(lines), 2))
    ends[:, 0], ends[:, 1] = np.ceil(middle - half), np.floor(middle + half) + 1
    return _runs((np.minimum(np.maximum(ends, 0), width).astype(np.intp) + width * lines[:, None]).ravel(), shape)


def _runs(toggles: np.ndarray, shape: Shape) -> np.ndarray:
    """The image that starts out, and goes in or out at each of these ascending places in the order of its pixels."""
    lengths = np.append(toggles, shape[0] * shape[1])
    lengths[1:] -= toggles
    return np.repeat(np.arange(len(lengths)) & 1 == 1, lengths).reshape(shape)


def _whole(places: np.ndarray, size: int) -> np.ndarray:
    """Rows or columns as the small integers that compare fastest. No image is too large for them."""
    return np.minimum(np.maximum(places, -1), size).astype(np.int16)


def _fill_contour(contour: Contour, shape: Shape) -> np.ndarray:
    height, width = shape
    start, end = contour.points, np.roll(contour.points, -1, axis=0)
    row, edge = crossed_edges(start, np.arange(height, dtype=float))
    crossings = np.ceil(edge_x(start[edge], end[edge], row)).clip(0, width).astype(np.intp)
    # Each row is crossed an even number of times, so in the order of the pixels the runs are out and in by turns.
    return _runs(np.sort(row * width + crossings), shape)
