"""WAHET (Uhl and Wild): a centre by weighted adaptive Hough, one boundary in the polar image about it, and the
other in the ellipsopolar image of the first."""

import math

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Point, directions
from iris_studio.geometry.fitting import fit_ellipse
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.classic.steps.centre import eye_centre
from iris_studio.segmenters.classic.steps.edges import disc, gradients, grown, inpainted, pieces
from iris_studio.segmenters.classic.steps.polar import (
    COLUMNS,
    along,
    bearings,
    edge_response,
    harmonics,
    odd_gabor,
    polar,
)
from iris_studio.segmenters.classic.steps.scene import HALF_SIZE, Found, NotFound, WorkingImage, run_at_scale
from iris_studio.segmenters.registry import SizeLimits

_GABOR = odd_gabor(2.5, 5)
_GAP = 6
"""Rows between the first boundary and the search for the second."""
_WIDE, _NARROW = 5, 2


def segment(image: np.ndarray, *, limits: SizeLimits, hint: Point | None = None) -> Segmentation | Failure:
    return run_at_scale(_find, HALF_SIZE, image, limits, hint)


def _find(scene: WorkingImage) -> Found:
    bright = cv2.subtract(scene.grey, cv2.blur(scene.grey, (11, 11))) > 60
    reflections = grown(pieces(bright, lambda _, __, area: (area >= 2) & (area <= 250)), disc(5))
    grey = inpainted(scene.grey, reflections)
    gx, gy = gradients(grey, size=5)
    centre = eye_centre(scene, gx, gy, reflections, weighted=True)

    rays, rows = directions(COLUMNS), np.arange(math.ceil(1.2 * scene.iris.high))
    response = edge_response(polar(grey, centre, rays, rows), _GABOR)
    response[polar(reflections.view(np.uint8), centre, rays, rows) > 0] = 0
    possible = (rows >= scene.pupil.low) & (rows <= scene.iris.high)
    first = _trace(response, int(np.where(possible, response.sum(axis=1), -np.inf).argmax()), centre, rays)
    return _with_second(scene, grey, cv2.magnitude(gx, gy), first)


def _with_second(scene: WorkingImage, grey: np.ndarray, strength: np.ndarray, first: Ellipse) -> Found:
    """The first boundary may be either one, so look inside and outside it and keep the better find."""
    own = round(first.radius)
    rows = np.arange(math.ceil(1.2 * scene.iris.high))
    if not 2 <= own < len(rows) - 1:
        raise NotFound("no iris was found within the size limits")
    rays = (first.sample(COLUMNS) - first.centre) / own
    unwrapped = polar(grey, first.centre, rays, rows)
    equalised = np.vstack([cv2.equalizeHist(unwrapped[:own]), cv2.equalizeHist(unwrapped[own:])])
    response = edge_response(equalised, _GABOR)
    response[max(own - _GAP, 0) : own + _GAP] = 0
    inside = (rows >= scene.pupil.low) & (rows <= min(scene.pupil.high, own - _GAP)) & (own >= 0.9 * scene.iris.low)
    outside = (rows >= max(scene.iris.low, own + _GAP)) & (rows <= scene.iris.high) & (own <= 1.1 * scene.pupil.high)
    candidates = []
    for possible, scores, mean, sigma in (
        (inside, response.sum(axis=1), 0.66, 0.4),
        (outside, _best_of_lower_flanks(response), 2.5, 1),
    ):
        if possible.any():
            prior = np.exp(-(((rows / own - mean) / sigma) ** 2) / 2)
            second = _trace(response, int(np.where(possible, scores * prior, -np.inf).argmax()), first.centre, rays)
            edge = polar(strength, second.centre, second.sample(COLUMNS) - second.centre, np.ones(1)).sum()
            candidates.append((edge * np.interp(second.radius, rows, prior), second))
    if not candidates:
        raise NotFound("no iris was found within the size limits")
    _, second = max(candidates, key=lambda candidate: candidate[0])
    return Found(second, first) if second.radius < first.radius else Found(first, second)


def _best_of_lower_flanks(response: np.ndarray) -> np.ndarray:
    """For each row, the best 45° on the right flank plus the best on the left, where lids seldom reach."""
    turned = np.roll(response, COLUMNS // 4, axis=1)
    windows, middles = cv2.blur(turned, (COLUMNS // 8 + 1, 1)), bearings(COLUMNS) - 90
    right, left = (windows[:, (middles >= start) & (middles <= start + 45)].max(axis=1) for start in (0, 135))
    return right + left


def _trace(response: np.ndarray, start: int, centre: Point, rays: np.ndarray) -> Ellipse:
    """Pull a straight row onto the edge twice, smoothing it each time, and fit an ellipse."""
    rows = np.full(COLUMNS, float(start))
    for reach, highest in ((_WIDE, 1), (_NARROW, 3)):
        near = (np.rint(rows).astype(np.intp) + np.arange(-reach, reach + 1)[:, None]).clip(0, len(response) - 1)
        best = along(near, np.take_along_axis(response, near, axis=0).argmax(axis=0))
        rows = harmonics(np.where(along(response, rows) > 0, best, rows), highest)
    try:
        return fit_ellipse(centre + rows[:, None] * rays)
    except ValueError as error:
        raise NotFound("no boundary was found") from error
