"""Whether an image bears out a pair of boundaries. Left alone, each method finds some in any image."""

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Boundary
from iris_studio.geometry.distortions import between
from iris_studio.segmenters.classic.steps.edges import without_bright_holes
from iris_studio.segmenters.classic.steps.polar import flanks, polar

_RAYS = 64
_PUPIL_STEP, _LIMBUS_STEP = 6, 3
"""The least rise across each boundary, in grey levels."""
_SHARPNESS = 0.65
"""The share of the pupil's step that must be made at its rim, on half of the rays. Lashes may hide the rest."""
_CLUTTER = 0.38
"""The most that the pupil and its surround may vary, as a share of the step."""


def objection(grey: np.ndarray, pupil: Boundary, limbus: Boundary) -> str | None:
    """Why these are not the boundaries of an iris, or None. A boundary that is merely inexact passes."""
    grey = cv2.blur(without_bright_holes(grey), (3, 3))
    across = _across(grey, pupil, np.linspace(0.3, 1.5, 25))
    # Reflections brighten parts of the pupil, and lashes cover its top.
    darkest, inside = np.quantile(across[:12], [0.03, 0.22])
    low, outside, high = np.quantile(across[-6:, flanks(_RAYS, 20, 90)], [0.25, 0.5, 0.75])
    step, spread = outside - inside, inside - darkest + (high - low) / 2
    at_rim = np.median((across[14:22] - across[8:16]).max(axis=0))
    if step < _PUPIL_STEP or at_rim < _SHARPNESS * step or spread > _CLUTTER * step:
        return "no pupil was found"
    ring = _across(grey, between(pupil, limbus, 0.6), np.linspace(0.8, 1.2, 8))[:, flanks(_RAYS, 10, 40)]
    if np.quantile(ring, 0.15) < inside + 0.15 * step:
        return "no iris was found round the pupil"
    # A limbus that was put on the collarette is an error for the user to see, so a rise further out counts too.
    profile = _across(grey, limbus, np.linspace(0.85, 1.6, 16))[:, flanks(_RAYS, 10, 40)].mean(axis=1)
    return "no limbus was found" if (profile[4:] - profile[:-4]).max() < _LIMBUS_STEP else None


def _across(grey: np.ndarray, rim: Boundary, multiples: np.ndarray) -> np.ndarray:
    return polar(grey, rim.centre, rim.sample(_RAYS) - rim.centre, multiples).astype(np.float32)
