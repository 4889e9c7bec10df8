"""IFPP (Uhl and Wild): two Fourier contours about one centre, which pulling and pushing refines."""

import math

import numpy as np

from iris_studio.geometry.boundaries import TAU, Contour, Point, directions
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.classic.steps.centre import eye_centre
from iris_studio.segmenters.classic.steps.edges import disc, gradients, grown, inpainted, level_of_rank, pieces
from iris_studio.segmenters.classic.steps.polar import COLUMNS, along, edge_response, harmonics, odd_gabor, polar
from iris_studio.segmenters.classic.steps.scene import HALF_SIZE, Found, NotFound, Radii, WorkingImage, run_at_scale
from iris_studio.segmenters.registry import SizeLimits

_ROUND_GABOR = odd_gabor(2.5, 3)
_PASSES = ((math.inf, 0), (8, 1), (4, 1), (2, 3))
"""How many rows a peak may lie from the contour so far, and the highest harmonic kept."""
_LONG_GABORS = [odd_gabor(1, 10, tilt=math.radians(degrees)) for degrees in (-11.25, 0, 11.25)]


def segment(image: np.ndarray, *, limits: SizeLimits, hint: Point | None = None) -> Segmentation | Failure:
    return run_at_scale(_find, HALF_SIZE, image, limits, hint)


def _find(scene: WorkingImage) -> Found:
    bright = grown(scene.grey >= level_of_rank(scene.grey, 0.85 * scene.grey.size), disc(5))
    reflections = pieces(bright, lambda _, __, area: area <= 500)
    grey = inpainted(scene.grey, reflections)
    centre = eye_centre(scene, *gradients(grey, sigma=0.5, size=5), reflections, weighted=False)
    rays, rows = directions(COLUMNS), np.arange(math.ceil(1.1 * scene.iris.high))

    unwrapped = polar(grey, centre, rays, rows)
    contours = _three_contours(scene, np.max([edge_response(unwrapped, gabor) for gabor in _LONG_GABORS], axis=0))
    roundness = 1 - _shares(contours.var(axis=1))
    rating = roundness + 4 * _edge_shares(edge_response(unwrapped, _ROUND_GABOR), contours)
    centre = _pull_and_push(centre, contours[rating.argmax()])

    response = edge_response(polar(grey, centre, rays, rows), _ROUND_GABOR)
    contours = _three_contours(scene, response)
    best = contours[(_shares(contours.mean(axis=1)) + 4 * _edge_shares(response, contours)).argmax()]
    inner, outer = _with_shifted_copy(scene, response, best)
    pupil, limbus = (Contour.evenly((centre + radii[:, None] * rays)[::4]) for radii in (inner, outer))
    return Found(pupil, limbus)


def _three_contours(scene: WorkingImage, response: np.ndarray) -> np.ndarray:
    """(3, columns) radii, innermost first: each column's three peaks, clustered by radius and smoothed."""
    peaks = np.zeros_like(response)
    middle = response[1:-1]
    peaks[1:-1] = middle * ((middle > response[:-2]) & (middle >= response[2:]) & (middle > 0))
    peaks[: int(scene.pupil.low)] = 0
    strongest, rows = peaks.argmax(axis=0), np.arange(len(peaks))[:, None]
    radii = np.array([strongest, *((peaks * side).argmax(axis=0) for side in (rows < strongest, rows > strongest))])
    strengths = np.take_along_axis(peaks, radii, axis=0) * (radii > 0)
    if not strengths.any():
        raise NotFound("the image has no edges")
    means = _three_means(radii[strengths > 0], strengths[strengths > 0])
    clusters = np.abs(radii[..., None] - means).argmin(axis=2)
    members = [strengths * (clusters == cluster) for cluster in range(3)]
    return np.array([_contour_of(radii, own, mean) for own, mean in zip(members, means, strict=True) if own.any()])


def _contour_of(radii: np.ndarray, strengths: np.ndarray, mean: float) -> np.ndarray:
    """One cluster's contour. Each column gives the peak that is strong and near; strays are then left out."""
    columns, contour = np.arange(COLUMNS), np.full(COLUMNS, mean)
    for farthest, highest in _PASSES:
        distances = np.abs(radii - contour)
        merit = strengths * (distances <= farthest) / (1 + distances / 4)
        found = merit.any(axis=0)
        if found.any():
            chosen = along(radii, merit.argmax(axis=0))
            contour = harmonics(np.interp(columns, columns[found], chosen[found], period=COLUMNS), highest)
    return contour


def _three_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """k-means in one dimension, from a fixed start so that results repeat."""
    means = np.quantile(values, [0.15, 0.5, 0.85])
    for _ in range(8):
        clusters = np.searchsorted((means[1:] + means[:-1]) / 2, values)
        totals = np.bincount(clusters, weights, 3)
        np.divide(np.bincount(clusters, weights * values, 3), totals, out=means, where=totals > 0)
    return means


def _shares(values: np.ndarray) -> np.ndarray:
    return values / max(values.max(), 1e-9)


def _edge_shares(response: np.ndarray, contours: np.ndarray) -> np.ndarray:
    return _shares(np.array([along(response, contour).sum() for contour in contours]))


def _pull_and_push(centre: Point, radii: np.ndarray) -> Point:
    """Move the centre to the mean of the contour, as seen at equal angles from it, until it rests."""
    rays = directions(COLUMNS)
    contour = Contour(centre + radii[:, None] * rays, np.arange(COLUMNS) * (TAU / COLUMNS))
    for _ in range(20):
        dx, dy = (contour.reach(centre, rays) @ rays / COLUMNS).tolist()
        centre = (centre[0] + dx, centre[1] + dy)
        if math.hypot(dx, dy) <= 0.05:
            break
    return centre


def _with_shifted_copy(scene: WorkingImage, response: np.ndarray, contour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The other boundary is the contour itself, moved along the radius to where the response is largest."""
    radius = float(contour.mean())
    radii: list[float] = []
    if radius <= scene.pupil.high:
        radii += scene.iris.above(min(1.3 * radius, scene.iris.high)).steps().tolist()
    if radius >= scene.iris.low or not radii:
        radii += Radii(scene.pupil.low, min(scene.pupil.high, radius / 1.3)).steps().tolist()
    copies = contour + np.array(radii)[:, None] - radius
    rows = np.rint(copies).astype(np.intp).clip(0, len(response) - 1)
    copy = copies[np.take_along_axis(response, rows, axis=0).sum(axis=1).argmax()]
    return (contour, copy) if copy[0] > contour[0] else (copy, contour)
