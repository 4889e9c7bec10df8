"""Pulls a clicked point, or a whole boundary, onto the nearest edge of the image."""

from itertools import product

import cv2
import numpy as np

from iris_studio.geometry.boundaries import TAU, Ellipse, Point, directions, lid_covers
from iris_studio.geometry.editing import Part
from iris_studio.geometry.fitting import fit_ellipse
from iris_studio.geometry.segmentation import Segmentation

_STEPS = 24
"""Samples to each side of the point or boundary."""
_ANGLES = 128
_COSTS = np.array([0.001, 0.001, 0.001, 0.4, 0.4])


def snap_point(grey: np.ndarray, point: Point, reach: float) -> Point:
    """The strongest straight piece of edge within `reach` pixels, with a liking for near ones."""
    normals = directions(24)
    offsets, along = np.linspace(-reach, reach, 2 * _STEPS + 1), np.linspace(-reach, reach, 9)
    tangents = normals @ np.array([[0, 1], [-1, 0]])
    grid = normals[:, None, None] * offsets[:, None] + tangents[:, None, None] * along[:, None, None] + point
    profiles = _sampled(grey, grid.reshape(-1, len(offsets), 2)).reshape(len(normals), len(along), -1)
    strength = _rise(np.median(profiles, axis=1)) * np.exp(-0.5 * (offsets / reach) ** 2)
    normal, step = np.unravel_index(strength.argmax(), strength.shape)
    x, y = point + normals[normal] * offsets[step] * (strength.max() > 0.05)
    return float(x), float(y)


def snap_boundary(grey: np.ndarray, segmentation: Segmentation, part: Part) -> Ellipse:
    """The ellipse near P or L along which the image brightens most outwards. Arcs under the lids have no say."""
    rim = getattr(segmentation, part)
    points, rays = rim.sample(_ANGLES), directions(_ANGLES)
    step = 0.18 * rim.radius / _STEPS
    profiles = _sampled(grey, points[:, None] + rays[:, None] * (np.arange(-_STEPS, _STEPS + 1) * step)[:, None])
    rise = _rise(profiles)
    # Each ray has about one vote, so that a reflection or a lid cannot outweigh a long, faint edge.
    peaks = np.abs(rise).max(axis=1, keepdims=True)
    votes = np.maximum(rise, 0) ** 2 / (peaks + np.median(peaks) + 1e-3) ** 2
    for lid, upper in ((segmentation.upper_lid, True), (segmentation.lower_lid, False)):
        if lid:
            votes[lid_covers(lid, points, upper=upper)] = 0
        elif part == Part.LIMBUS:
            votes[rays[:, 1] * (-1 if upper else 1) > 0.75] = 0
    angles = np.arange(_ANGLES) * (TAU / _ANGLES)
    shapes = np.array([np.ones(_ANGLES), np.cos(angles), np.sin(angles), np.cos(2 * angles), np.sin(2 * angles)])
    coarse, fine, slight = range(-_STEPS, _STEPS + 1, 2), (-1, -0.5, 0, 0.5, 1), (-2, -1, 0, 1, 2)
    best = np.zeros(len(shapes))
    for choices in ((coarse, coarse[4:-4], coarse[4:-4], (0,), (0,)), (slight,) * 5, (fine,) * 5):
        trials = best + np.array(list(product(*choices)))
        columns = np.rint(trials @ shapes).astype(int).clip(-_STEPS, _STEPS) + _STEPS
        # Moves cost a little and changes of shape more, so that a blank image or a short arc bends nothing.
        best = trials[(votes[np.arange(_ANGLES), columns].sum(axis=1) - np.abs(trials) @ _COSTS).argmax()]
    return fit_ellipse(points + rays * (best @ shapes * step)[:, None])


def _sampled(grey: np.ndarray, grid: np.ndarray) -> np.ndarray:
    x, y = (np.ascontiguousarray(grid[..., axis], np.float32) for axis in (0, 1))
    return cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)


def _rise(profiles: np.ndarray) -> np.ndarray:
    return np.gradient(cv2.GaussianBlur(profiles, (15, 1), 2.5), axis=1)
