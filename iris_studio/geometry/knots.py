"""Free curves by the points that they pass through: making them, and moving, adding and removing those knots."""

from functools import lru_cache

import numpy as np

from iris_studio.geometry.boundaries import TAU, Boundary, Contour, Point, Spline
from iris_studio.geometry.splines import STEPS, offsets_from, smooth_line

FEWEST_ON_A_CONTOUR, FEWEST_ON_A_LID = 3, 2
_SAME_PLACE = 0.5
"""In pixels. Knots that are closer give the line no direction."""
_UPRIGHT = 0.6
"""How far, in limbic radii, a level lid may pass the pupil's centre before it is taken for one that is upside down."""


def contour_through(knots: np.ndarray) -> Contour:
    """The smooth outline through (n, 2) points that go once round it, clockwise on screen."""
    if len(knots) < FEWEST_ON_A_CONTOUR or np.linalg.matrix_rank(knots - knots.mean(axis=0), tol=1e-6) < 2:
        raise ValueError("an outline needs three points that are not on a line")
    points = smooth_line(knots, closed=True)
    x, y = (points - Contour.evenly(points).centre).T
    bearings = np.unwrap(np.arctan2(y, x))
    if not TAU / 2 < bearings[-1] - bearings[0] < 1.5 * TAU:
        raise ValueError("the points do not go once round")
    # Where the outline doubles back, its angle waits, so that the points keep their order.
    angles = np.minimum(np.maximum.accumulate(bearings), bearings[0] + TAU - 1e-9)
    return Contour.through(points, angles)


def clicked_contour(clicks: np.ndarray) -> Contour:
    """The smooth outline through (n, 2) points in any order."""
    x, y = (clicks - clicks.mean(axis=0)).T
    return contour_through(_apart(clicks[np.argsort(np.arctan2(y, x))]))


def clicked_lid(clicks: np.ndarray, pupil: Boundary, limbus: Boundary, *, upper: bool) -> Spline:
    """The lid through (n, 2) points in any order, at any tilt. It hides the side that is away from the pupil."""
    along = np.linalg.svd(clicks - clicks.mean(axis=0), full_matrices=False)[2][0]
    knots = _apart(clicks[np.argsort(clicks @ along)])
    if len(knots) < FEWEST_ON_A_LID:
        raise ValueError("a lid needs two different points")
    line = Spline.through(knots).line
    nearest = int(offsets_from(line, pupil.centre).argmin())
    down = np.array([-along[1], along[0]])
    clearance = down @ (pupil.centre - line[nearest]) / limbus.radius * (1 if upper else -1)
    return Spline.through(knots if clearance + _UPRIGHT * along[0] > 0 else knots[::-1])


@lru_cache(maxsize=8)
def knots_of(curve: object) -> np.ndarray | None:
    """The (n, 2) points that a free curve was made through, or None for any other curve.

    A contour stores only its outline, so that every format carries it. Its knots are those of its points that give
    the same outline again.
    """
    if isinstance(curve, Spline):
        return np.array(curve.points)
    if isinstance(curve, Contour) and len(curve.points) % STEPS == 0:
        for first in range(STEPS):
            points = np.roll(curve.points, -first, axis=0)
            if np.allclose(smooth_line(points[::STEPS], closed=True), points, rtol=0, atol=1e-6):
                return points[::STEPS]
    return None


def with_knot(knots: np.ndarray, point: Point, *, closed: bool) -> np.ndarray:
    """The knots with one more, in the stretch that is nearest to it, or beyond the end of an open line."""
    line = smooth_line(knots, closed=closed)
    line = np.vstack([line, line[:1]]) if closed else line
    piece = int(offsets_from(line, point).argmin())
    place = piece // STEPS + 1
    if not closed and piece == 0 and (point - line[0]) @ (line[1] - line[0]) < 0:
        place = 0
    elif not closed and piece == len(line) - 2 and (point - line[-1]) @ (line[-1] - line[-2]) > 0:
        place = len(knots)
    return _apart(np.insert(knots, place, point, axis=0))


def _apart(points: np.ndarray) -> np.ndarray:
    return points[np.append(True, np.hypot(*np.diff(points, axis=0).T) >= _SAME_PLACE)]
