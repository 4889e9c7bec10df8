"""Moves the outlined pupil onto the image's own edge, to a fraction of a pixel."""

import cv2
import numpy as np

from iris_studio.base.networks import sigmoid
from iris_studio.geometry.boundaries import Ellipse, directions
from iris_studio.segmenters.auto.curves import robust_ellipse
from iris_studio.segmenters.auto.outline import Outline

_RAYS = 120
_REACH = 0.07
"""How far the search goes to each side, in limbic radii."""
_STEPS = np.linspace(-1, 1, 29)


def refined_pupil(grey: np.ndarray, outline: Outline) -> tuple[Ellipse, float]:
    """The pupil, and the share of its rim that shows a clean edge. Without enough of that, the outline's own stays."""
    pupil, reach = outline.pupil, _REACH * outline.limbus.radius
    rim, rays = pupil.sample(_RAYS), directions(_RAYS)
    x, y = (rim[:, None] + rays[:, None] * (reach * _STEPS[:, None])).astype(np.float32).transpose(2, 0, 1)
    samples = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    profiles = cv2.GaussianBlur(samples, (7, 3), 1.3, sigmaY=0.7)
    inside, outside = profiles[:, :6].mean(axis=1), profiles[:, -6:].mean(axis=1)
    dark, contrast = np.median(inside), np.median(outside - inside)
    if contrast < 4:
        return pupil, 0.0

    rises = np.diff(profiles, axis=1)
    peaks = (rises * (1 - 0.5 * _STEPS[1:] ** 2))[:, 1:-1].argmax(axis=1) + 1
    before, rise, after = (rises[np.arange(_RAYS), peaks + step] for step in (-1, 0, 1))
    between = np.clip(0.5 * (after - before) / np.maximum(2 * rise - before - after, 1e-3), -0.5, 0.5)
    offsets = reach * (_STEPS[peaks] + (0.5 + between) * (_STEPS[1] - _STEPS[0]))

    # A reflection or a lash on the edge shows as a ray that is too bright on one side, or hardly rises.
    plain = (profiles[:, :10].max(axis=1) < dark + 0.6 * contrast) & (profiles.max(axis=1) < dark + 2 * contrast)
    lids = outline.crop.sample(outline.maps.between_lids, rim)
    weights = plain * np.clip(rise / max(np.median(rise), 1e-3), 0, 1) ** 2 * sigmoid(2 * lids - 2)
    if weights.mean() < 0.2:
        return pupil, 0.0
    # The outline's own rim, lightly weighted, holds the stretches where no ray can be trusted.
    shifted = rim + rays * np.average(offsets, weights=weights)
    points, weights = np.concatenate([rim + rays * offsets[:, None], shifted]), np.append(weights, np.full(_RAYS, 0.05))
    return robust_ellipse(points, weights, pupil, tolerance=0.2 * reach / pupil.radius, stiffness=0) or pupil, float(
        weights[:_RAYS].mean()
    )
