"""CAHT (Rathgeb, Uhl and Wild): two circles by Hough votes, each on an image whose contrast is adjusted for it."""

import math

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Point, directions
from iris_studio.geometry.raster import fill
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.classic.steps.circles import Window, best_circle, ring_means
from iris_studio.segmenters.classic.steps.edges import gradients, level_of_rank, pieces, without_bright_holes
from iris_studio.segmenters.classic.steps.scene import (
    HALF_SIZE,
    Found,
    NotFound,
    Radii,
    WorkingImage,
    resized,
    run_at_scale,
    window,
)
from iris_studio.segmenters.registry import SizeLimits

_WEAKEST_EDGE = 14
"""In grey levels per two pixels."""
_CAP = 128
"""Brighter pixels, such as skin and sclera, are made flat for the limbus's edges."""
_LID_CONTRAST = 50
"""The standard deviation that the iris is brought to, so that dim images show their lids too."""
_DRIFT = 6
"""The sigma of the limbus's centre about the pupil's."""


def segment(image: np.ndarray, *, limits: SizeLimits, hint: Point | None = None) -> Segmentation | Failure:
    return run_at_scale(_find, HALF_SIZE, image, limits, hint)


def _find(scene: WorkingImage) -> Found:
    pupil = _pupil(scene)
    painted = _without_pupil(scene.grey, pupil)
    limbus = _limbus(scene, painted, pupil)
    ring = fill(limbus, scene.shape) > fill(pupil, scene.shape)
    return Found(pupil, limbus, ring & _between_lids(scene.grey, painted, limbus))


def _pupil(scene: WorkingImage) -> Ellipse:
    dark = _stretched(without_bright_holes(scene.grey), math.pi * scene.pupil.low**2, 0.04 * scene.grey.size)
    # A saturating gain leaves only the near-black areas dark.
    dark = 255 - cv2.convertScaleAbs(255 - cv2.convertScaleAbs(dark, alpha=9), alpha=9)
    edges = pieces(
        _edges(dark, 1, 1),
        lambda width, height, area: (area >= 4) & (np.maximum(width, height) <= 3 * np.minimum(width, height)),
    )
    if not edges.any():
        raise NotFound("no pupil was found")
    # An edge votes only for centres on its dark side, or a ring of reflections would pass for the pupil.
    gx, gy = gradients(dark, sigma=1.5)
    votes = [_spread(edges * part / (cv2.magnitude(gx, gy) + 1e-6)) for part in (gx, gy)]
    small = [resized(part, 0.5) for part in votes]
    radii = Radii(scene.pupil.low / 2, scene.pupil.high / 2).steps()
    centres = window(small[0].shape, scene.hint and (scene.hint[0] / 2, scene.hint[1] / 2), scene.pupil.high / 2)
    rough = best_circle(_hough(small, directions(64).T, radii, centres), radii, centres)
    radii = Radii(2 * rough.radius - 3, 2 * rough.radius + 3).steps()
    centres = window(scene.shape, (2 * rough.x + 0.5, 2 * rough.y + 0.5), 3)
    return best_circle(_hough(votes, directions(128).T, radii, centres), radii, centres)


def _limbus(scene: WorkingImage, painted: np.ndarray, pupil: Ellipse) -> Ellipse:
    around = painted[window(scene.shape, pupil.centre, 1.15 * scene.iris.high)]
    adjusted = _stretched(painted, math.pi * (1.5 * pupil.radius) ** 2, 0.01 * around.size, around)
    edges = pieces(
        _edges(np.minimum(adjusted, _CAP), 1, 0),
        lambda width, height, area: (height >= 4) & (width <= 2 * height),
    )
    edges &= gradients(adjusted, sigma=1.5)[0] * (np.arange(scene.shape[1]) - pupil.x) > 0
    if not edges.any():
        raise NotFound("no limbus was found")
    # Lashes hang over the top of the iris, so edges count less the higher they are.
    rise = np.maximum(pupil.y - np.arange(scene.shape[0]), 0) / pupil.radius
    votes = _spread(edges) * np.maximum(1 - 60 / 255 * rise**2, 0)[:, None]
    radii = scene.iris.above(1.3 * pupil.radius).steps()
    centres = window(scene.shape, pupil.centre, 8)
    y, x = np.ogrid[centres]
    nearness = np.exp(-((x - pupil.x) ** 2 + (y - pupil.y) ** 2) / (2 * _DRIFT**2))
    return best_circle(_hough([votes], np.ones((1, 256)), radii, centres) * nearness, radii, centres)


def _between_lids(grey: np.ndarray, painted: np.ndarray, limbus: Ellipse) -> np.ndarray:
    """In each quadrant, what lies before a column's first long level edge and before the mean row of those edges."""
    rows, columns = window(painted.shape, limbus.centre, limbus.radius)
    square = painted[rows, columns] * np.float32(_LID_CONTRAST / max(grey[rows, columns].std(), 1))
    edges = pieces(_edges(square, 0, 1), lambda width, height, _: (width >= 13) & (height <= width))
    clear = np.ones(painted.shape, bool)
    row, column = round(limbus.y) - rows.start, round(limbus.x) - columns.start
    for outwards in (slice(row, None), slice(row, None, -1)):
        for side in (slice(column), slice(column, None)):
            quadrant = edges[outwards, side]
            hit = quadrant.any(axis=0)
            if hit.any():
                first = np.where(hit, quadrant.argmax(axis=0), len(quadrant))
                reach = np.minimum(first, first[hit].mean())
                clear[rows, columns][outwards, side] &= np.arange(len(quadrant))[:, None] < reach
    return clear


def _without_pupil(grey: np.ndarray, pupil: Ellipse) -> np.ndarray:
    """Paint the pupil in the grey of the ring around it, fading back to the image across that ring."""
    y, x = np.ogrid[: grey.shape[0], : grey.shape[1]]
    share = (2 * (np.hypot(x - pupil.x, y - pupil.y) / pupil.radius - 1)).clip(0, 1)
    ring = grey[(share > 0) & (share < 1)]
    return (share * grey + (1 - share) * (ring.mean() if ring.size else 0)).astype(np.uint8)


def _stretched(grey: np.ndarray, darkest: float, brightest: float, sample: np.ndarray | None = None) -> np.ndarray:
    """Send that many of the sample's darkest pixels to 0, and of its brightest to 255."""
    sample = grey if sample is None else sample
    low, high = level_of_rank(sample, darkest), level_of_rank(sample, sample.size - brightest)
    return cv2.LUT(grey, ((np.arange(256) - low) * (255 / max(high - low, 1))).clip(0, 255).astype(np.uint8))


def _edges(grey: np.ndarray, along_x: int, along_y: int) -> np.ndarray:
    """Thinned edges of the chosen gradient components. With equal thresholds, Canny has no hysteresis."""
    gx, gy = gradients(grey, sigma=1.5)
    dx, dy = (4 * along_x * gx).astype(np.int16), (4 * along_y * gy).astype(np.int16)
    return cv2.Canny(dx, dy, 16 * _WEAKEST_EDGE, 16 * _WEAKEST_EDGE, L2gradient=True) > 0


def _spread(edges: np.ndarray) -> np.ndarray:
    """Smoothing the edges smooths their votes."""
    return cv2.GaussianBlur(edges.astype(np.float32), (0, 0), 1)


def _hough(votes: list[np.ndarray], weights: np.ndarray, radii: np.ndarray, centres: Window) -> np.ndarray:
    """The votes for each circle, times the share of it that they cover."""
    return ring_means(votes, list(weights), radii, centres) * np.sqrt(radii, dtype=np.float32)[:, None, None]
