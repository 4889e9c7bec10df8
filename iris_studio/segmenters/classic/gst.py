"""GST (Alonso-Fernandez and Bigun): two circles by the generalised structure tensor, on a half-size image.

Gradients are squared as complex numbers, which doubles their angle. Against a ring filter of the same doubled
angle, edges along a circle add up and edges across it cancel.
"""

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Point
from iris_studio.geometry.raster import fill
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.classic.steps.circles import Window, best_circle, ring_means
from iris_studio.segmenters.classic.steps.edges import gradients, without_bright_holes
from iris_studio.segmenters.classic.steps.polar import bearings, flanks
from iris_studio.segmenters.classic.steps.scene import (
    HALF_SIZE,
    Found,
    Radii,
    WorkingImage,
    resized,
    run_at_scale,
    window,
)
from iris_studio.segmenters.registry import SizeLimits

Tensor = list[np.ndarray]
"""The real and the imaginary part of z² / |z|, where z is the gradient."""


def segment(image: np.ndarray, *, limits: SizeLimits, hint: Point | None = None) -> Segmentation | Failure:
    return run_at_scale(_find, HALF_SIZE, image, limits, hint)


def _find(scene: WorkingImage) -> Found:
    without_lashes = cv2.morphologyEx(without_bright_holes(scene.grey), cv2.MORPH_CLOSE, np.ones((1, 5), np.uint8))
    tensor = _tensor(cv2.medianBlur(without_lashes, 5))
    rough = _rough_pupil(scene, tensor)
    radii = Radii(rough.radius - 3, rough.radius + 3)
    pupil = _most_symmetric(tensor, radii, window(scene.shape, rough.centre, 3), np.ones(128))
    # The pupil's edge is the strongest by far, and would pull on the limbus.
    beyond = ~fill(pupil.scaled(1 + 5 / pupil.radius), scene.shape)
    tensor, radii = [part * beyond for part in tensor], scene.iris.above(1.3 * pupil.radius)
    return Found(pupil, _most_symmetric(tensor, radii, window(scene.shape, pupil.centre, 8), flanks(192, 35, 55)))


def _tensor(grey: np.ndarray) -> Tensor:
    gx, gy = gradients(grey, sigma=1)
    length = cv2.magnitude(gx, gy) + 1e-6
    # Blurring the tensor gives the ring filter its Gaussian profile.
    return [cv2.GaussianBlur(part / length, (0, 0), 1) for part in (gx * gx - gy * gy, 2 * gx * gy)]


def _rough_pupil(scene: WorkingImage, tensor: Tensor) -> Ellipse:
    """The search over the whole image, at half the resolution."""
    small = [resized(part, 0.5) for part in tensor]
    centres = window(small[0].shape, scene.hint and (scene.hint[0] / 2, scene.hint[1] / 2), scene.pupil.high / 2)
    circle = _most_symmetric(small, Radii(scene.pupil.low / 2, scene.pupil.high / 2), centres, np.ones(48))
    return Ellipse.circle(2 * circle.x + 0.5, 2 * circle.y + 0.5, 2 * circle.radius)


def _most_symmetric(tensor: Tensor, radii: Radii, centres: Window, arcs: np.ndarray) -> Ellipse:
    """The circle with the largest real part of I₂₀ over the given arcs."""
    doubled = 2 * np.radians(bearings(len(arcs)))
    scores = ring_means(tensor, [arcs * np.cos(doubled), arcs * np.sin(doubled)], radii.steps(), centres)
    return best_circle(scores, radii.steps(), centres)
