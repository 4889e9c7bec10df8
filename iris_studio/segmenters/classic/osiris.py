"""OSIRIS 4.1 (Sutra, Garcia-Salicetti and Dorizzi): free contours as best paths through the polar image.

Coarse contours, with few points where lids are likely, are the boundaries. Fine ones follow the lids and make the mask.
"""

import math

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Contour, Ellipse, Point, directions
from iris_studio.geometry.fitting import fit_circle
from iris_studio.geometry.raster import fill
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.classic.steps.circles import best_circle, ring_means
from iris_studio.segmenters.classic.steps.edges import disc, gradients, grown, without_bright_holes
from iris_studio.segmenters.classic.steps.paths import best_path, smoothed
from iris_studio.segmenters.classic.steps.polar import polar
from iris_studio.segmenters.classic.steps.scene import (
    FULL_SIZE,
    Found,
    Radii,
    WorkingImage,
    resized,
    run_at_scale,
    window,
)
from iris_studio.segmenters.registry import SizeLimits

_NOISE_DEVIATIONS = 2.35


def segment(image: np.ndarray, *, limits: SizeLimits, hint: Point | None = None) -> Segmentation | Failure:
    return run_at_scale(_find, FULL_SIZE, image, limits, hint)


def _find(scene: WorkingImage) -> Found:
    circle = _rough_pupil(scene)
    grey = scene.grey.copy()
    around = window(scene.shape, circle.centre, 0.75 * scene.iris.high)
    grey[around] = without_bright_holes(np.ascontiguousarray(grey[around]))

    fine_pupil = _contour(grey, circle.centre, _angles(circle.radius, 2), _band(circle, 20, 20))
    circle = fit_circle(fine_pupil.points)
    pupil = _contour(grey, circle.centre, _angles(circle.radius, 4, (225, 315, 8)), _band(circle, 20, 20))
    circle = fit_circle(pupil.points)

    band = Radii(max(circle.radius / 0.75, scene.iris.low), scene.iris.high)
    limbus = _contour(grey, circle.centre, _angles(band.low, 6, (0, 45, 2), (135, 180, 2)), band)
    iris = fit_circle(limbus.points)

    hole = fill(fine_pupil, scene.shape)
    allowed = grown(fill(limbus, scene.shape), disc(21)) > grown(hole, np.ones((21, 21), np.uint8))
    fine_limbus = _contour(grey, circle.centre, _angles(iris.radius, 2), _band(iris, 50, 20), allowed)
    ring = fill(fine_limbus, scene.shape) > hole
    return Found(pupil, limbus, ring > _noise(scene.grey, ring, circle))


def _rough_pupil(scene: WorkingImage) -> Ellipse:
    """The dark disc whose rim has the most gradients that point outwards, on a small image."""
    scale = min(max(5.5 / scene.pupil.low, 0.15), 0.3)
    small = without_bright_holes(resized(scene.grey, scale))
    gx, gy = gradients(small)
    length = np.hypot(gx, gy) + 1e-6
    radii = Radii(scene.pupil.low * scale, scene.pupil.high * scale).steps()
    hint = scene.hint and (scene.hint[0] * scale, scene.hint[1] * scale)
    centres = window(small.shape, hint, scene.pupil.high * scale)
    outwards = ring_means([gx / length, gy / length], list(directions(48).T), radii, centres)
    every = np.arange(1, radii[-1] + 1)
    rings = ring_means([1 - small / np.float32(255)], [np.ones(24)], every - 0.5, centres)
    darkness = (rings * every[:, None, None]).cumsum(axis=0) / every.cumsum()[:, None, None]
    circle = best_circle(outwards + darkness[-len(radii) :], radii, centres)
    return Ellipse.circle((circle.x + 0.5) / scale - 0.5, (circle.y + 0.5) / scale - 0.5, circle.radius / scale)


def _band(circle: Ellipse, inwards: float, outwards: float) -> Radii:
    return Radii(circle.radius - inwards, circle.radius + outwards)


def _angles(radius: float, step: float, *sectors: tuple[float, float, float]) -> np.ndarray:
    """Angles `step` pixels of arc apart. A sector (from, to, step), in degrees, has a step of its own."""
    degrees = np.arange(361)
    steps = np.full(361, float(step))
    for start, end, own in sectors:
        steps[start:end] = own
    counts = np.concatenate([[0], np.cumsum(math.radians(max(radius, 12)) / steps[:-1])])
    return np.radians(np.interp(np.linspace(0, counts[-1], round(counts[-1]), endpoint=False), counts, degrees))


def _contour(
    grey: np.ndarray, centre: Point, angles: np.ndarray, band: Radii, allowed: np.ndarray | None = None
) -> Contour:
    """The closed path along the strongest dark-to-bright edge within the band."""
    rays, radii = np.column_stack([np.cos(angles), np.sin(angles)]), band.steps()
    edges = cv2.Sobel(smoothed(polar(grey, centre, rays, radii)), cv2.CV_32F, 0, 1).clip(0)
    if allowed is not None:
        edges *= polar(allowed.view(np.uint8), centre, rays, radii)
    return Contour(centre + radii[best_path(edges), None] * rays, angles)


def _noise(grey: np.ndarray, ring: np.ndarray, pupil: Ellipse) -> np.ndarray:
    """Pixels unlike the iris beside and below the pupil, where they are joined to the ring's outline."""
    core = cv2.erode(ring.view(np.uint8), disc(11))
    rows = slice(max(round(pupil.y), 0), max(round(pupil.y + pupil.radius), 0))
    sample = grey[rows][core[rows] > 0]
    if not sample.size:
        return np.zeros_like(ring)
    unlike = cv2.LUT(grey, (np.abs(np.arange(256) - sample.mean()) > _NOISE_DEVIATIONS * sample.std()).view(np.uint8))
    count, labels = cv2.connectedComponents(unlike & ring)
    joined = np.zeros(count, bool)
    joined[labels[grown(~ring, disc(3)) & ring]] = True
    joined[0] = False
    return joined.take(labels)
