"""Whether an image bears out a pair of boundaries. Left alone, each method finds some in any image."""

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Boundary
from iris_studio.segmenters.steps.edges import without_bright_holes
from iris_studio.segmenters.steps.polar import flanks, polar

_RAYS = 64
_PUPIL_STEP, _LIMBUS_STEP = 6, 2
"""The least rise across each boundary, in grey levels."""
_SHARPNESS = 0.6
"""The share of the pupil's step that must be made at its rim, on 70% of the rays."""
_CLUTTER = 0.38
"""The most that the pupil and its surround may vary, as a share of the step."""


def objection(grey: np.ndarray, pupil: Boundary, limbus: Boundary) -> str | None:
    """Why these are not the boundaries of an iris, or None. A boundary that is merely inexact passes."""
    grey = cv2.blur(without_bright_holes(grey), (3, 3))
    across = _across(grey, pupil, np.linspace(0.3, 1.5, 25))
    inside, outside = across[:10], across[-6:]
    step = np.median(outside) - np.median(inside)
    at_rim = np.quantile((across[14:22] - across[8:16]).max(axis=0), 0.3)
    spread = sum(np.median(np.abs(part - np.median(part))) for part in (inside, outside))
    if step < _PUPIL_STEP or at_rim < _SHARPNESS * step or spread > _CLUTTER * step:
        return "no pupil was found"
    across = _across(grey, limbus, np.linspace(0.75, 1.25, 10))[:, flanks(_RAYS, 10, 40)]
    return "no limbus was found" if across[5:].mean() - across[:5].mean() < _LIMBUS_STEP else None


def _across(grey: np.ndarray, rim: Boundary, multiples: np.ndarray) -> np.ndarray:
    return polar(grey, rim.centre, rim.sample(_RAYS) - rim.centre, multiples).astype(np.float32)
