"""Moving a picture along with a segmentation's curves."""

from collections.abc import Iterator

import cv2
import numpy as np

from iris_studio.geometry.boundaries import TAU, Boundary, Lid, Spline, lid_height, lid_line
from iris_studio.geometry.segmentation import Segmentation

_CELLS = 28
"""The flow is worked out at the centres of this many cells each way, and interpolated."""
_RIM_POINTS = 128


def moved_with_curves(picture: np.ndarray, before: Segmentation, after: Segmentation) -> np.ndarray:
    """Each uint8 pixel goes by a blend of the curves' own moves, by inverse square distance. What enters is 0."""
    columns, rows = ((np.arange(_CELLS) + 0.5) * size / _CELLS - 0.5 for size in picture.shape[::-1])
    weighted, weights = 0j, 0.0
    for move, distance in _ways_back(columns + 1j * rows[:, None], before, after):
        weight = 1 / (distance * distance + 1)
        weighted, weights = weighted + weight * move, weights + weight
    flow = np.asarray(weighted / weights, np.complex64)[..., None].view(np.float32)
    return cv2.remap(picture, cv2.resize(flow, picture.shape[::-1]), None, cv2.INTER_NEAREST | cv2.WARP_RELATIVE_MAP)


def _ways_back(
    points: np.ndarray, before: Segmentation, after: Segmentation
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each curve, how it leads back near each point of a grid, and how far off it is. Places are x + iy."""
    for old, new in ((before.pupil, after.pupil), (before.limbus, after.limbus)):
        nearest = np.rint(np.angle(points - complex(*new.centre)) * (_RIM_POINTS / TAU)).astype(int)
        rim = _complex(new.sample(_RIM_POINTS))
        yield (_complex(old.sample(_RIM_POINTS)) - rim)[nearest], np.abs(points - rim[nearest])
    for was, now, upper in ((before.upper_lid, after.upper_lid, True), (before.lower_lid, after.lower_lid, False)):
        if was and now and Spline in (type(was), type(now)):
            places, back = _spline_moves(was, now, after.limbus, upper=upper)
            gaps = np.abs(points[..., None] - places)
            yield back[gaps.argmin(axis=-1)], gaps.min(axis=-1)
        elif was and now:
            old_y, new_y = (lid_height(lid, points[0].real, upper=upper).clip(-1e6, 1e6) for lid in (was, now))
            yield 1j * (old_y - new_y), points.imag - new_y


def _spline_moves(was: Lid, now: Lid, limbus: Boundary, *, upper: bool) -> tuple[np.ndarray, np.ndarray]:
    """Points along the new lid, and each one's way back: to its own old place, or else to the nearest."""
    if isinstance(was, Spline) and isinstance(now, Spline) and len(was.points) == len(now.points):
        return _complex(now.line), _complex(was.line - now.line)
    old, new = (_complex(lid_line(lid, limbus, 256, upper=upper)) for lid in (was, now))
    return new, old[np.abs(new[:, None] - old).argmin(axis=1)] - new


def _complex(points: np.ndarray) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]
