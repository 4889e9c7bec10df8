"""A check on the network that needs no learning: a pupil has an edge, and is darker than the iris about it."""

import cv2
import numpy as np

from iris_studio.geometry.boundaries import directions
from iris_studio.segmenters.auto.outline import LOWER_LID, UPPER_LID, Outline

_ANGLES = 48
_IN_PUPIL = np.array([0.45, 0.65, 0.85])[:, None, None]
_IN_IRIS = np.array([0.2, 0.5, 0.8])[:, None, None]
_ACROSS_EDGE = np.array([-0.06, 0.06])[:, None, None]
_FEWEST_SAMPLES = 6


def has_dark_pupil(grey: np.ndarray, outline: Outline) -> bool:
    """False for a smooth dark hollow, and where an outer band is as dark as the middle, as in the signs © and @."""
    centre, inner, outer = outline.pupil.centre, outline.pupil.sample(_ANGLES), outline.limbus.sample(_ANGLES)
    in_pupil, in_iris = centre + _IN_PUPIL * (inner - centre), inner + _IN_IRIS * (outer - inner)
    beside_edge = inner + _ACROSS_EDGE * outline.limbus.radius * directions(_ANGLES)
    levels, seen = _rings(grey, outline, np.concatenate([in_pupil, in_iris, beside_edge]))
    pupil, steps = levels[:3][seen[:3]], (levels[7] - levels[6])[seen[6] & seen[7]]
    bands = [levels[band][seen[band]] for band in (3, 4, 5)]
    if min(map(len, [pupil, steps, *bands])) < _FEWEST_SAMPLES:
        return False
    # Reflections brighten part of a pupil and lashes darken part of an iris, so each is judged by its other part.
    dark = _ranked(pupil, 0.25)
    rises = [_ranked(band, 0.67) - dark for band in bands]
    most = max(rises)
    return most > 0.03 * dark + 1 and min(rises) > 0.08 * most and _ranked(steps, 0.67) > 0.25 * most


def _rings(grey: np.ndarray, outline: Outline, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The grey levels at (rings, angles, 2) points, and which of the points are on the image and between the lids."""
    x, y = points.astype(np.float32).transpose(2, 0, 1)
    lids = outline.crop.sample(np.minimum(outline.maps[UPPER_LID], outline.maps[LOWER_LID]), points.reshape(-1, 2))
    on_image = (x >= 0) & (x <= grey.shape[1] - 1) & (y >= 0) & (y <= grey.shape[0] - 1)
    return cv2.remap(grey, x, y, cv2.INTER_LINEAR).astype(int), on_image & (lids.reshape(x.shape) > 0)


def _ranked(values: np.ndarray, share: float) -> int:
    return int(np.sort(values)[int(share * len(values))])
