"""Weighted, robust fits of ellipses and lids to points on their edges."""

import math

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.geometry.boundaries import Ellipse, Parabola

_WIDENINGS = (math.inf, 3.0, 2.0, 1.0)
_FLATTEST = 0.7


def robust_ellipse(
    points: np.ndarray, weights: np.ndarray, like: Ellipse, *, tolerance: float, stiffness: float
) -> Ellipse | None:
    """The ellipse through (n, 2) points, or None if they make none.

    Points further off than `tolerance` radii count for little. `stiffness` draws the shape towards that of `like`,
    which settles what a short arc leaves open.
    """
    # In the frame where `like` is the unit circle: x² + y² = p·(x² − y²) + q·2xy + 2u·x + 2v·y + w.
    x, y = _unit(like, points)
    terms = np.array([x * x - y * y, 2 * x * y, 2 * x, 2 * y, np.ones(len(x)), x * x + y * y])
    p, q, u, v, w = _regress(terms, weights, 2 * tolerance, np.array([stiffness, stiffness, 0, 0, 0], float))
    if not math.hypot(p, q) < _FLATTEST:
        return None
    determinant = 1 - p * p - q * q
    centre = ((1 + p) * u + q * v) / determinant, (q * u + (1 - p) * v) / determinant
    level = w + centre[0] * u + centre[1] * v
    if not level > 0:
        return None
    a, b = (math.sqrt(level / (1 + sign * math.hypot(p, q))) for sign in (-1, 1))
    frame, shape = like.matrix, Ellipse(0, 0, a, b, math.atan2(q, p) / 2).matrix
    return Ellipse.from_matrix(tuple((frame @ centre + like.centre).tolist()), frame @ shape)


def robust_lid(points: np.ndarray, weights: np.ndarray, limbus: Ellipse, prior_bend: float) -> Parabola:
    """The parabola through (n, 2) points. Where they are few, it bends by `prior_bend` radii over one radius."""
    x, y = ((points - limbus.centre) / limbus.radius).T
    a, b, c = _regress(
        np.array([x * x, x, np.ones(len(x)), y - prior_bend * x * x]), weights, 0.04, np.array([0.002, 0.001, 0])
    )
    return Parabola((a + prior_bend) / limbus.radius, b, c * limbus.radius).moved(*limbus.centre)


def misses(ellipse: Ellipse, points: np.ndarray) -> np.ndarray:
    """How far outside the ellipse each point lies, in radii."""
    return np.hypot(*_unit(ellipse, points)) - 1


def _unit(ellipse: Ellipse, points: np.ndarray) -> np.ndarray:
    """The x and the y of points, in the frame where the ellipse is the unit circle."""
    return Ellipse(0, 0, 1 / ellipse.a, 1 / ellipse.b, ellipse.tilt).matrix @ (points - ellipse.centre).T


def _regress(terms: np.ndarray, weights: np.ndarray, tolerance: float, ridge: np.ndarray) -> list[float]:
    """Explain the last row of `terms` by the others, with Cauchy weights whose width narrows to `tolerance`."""
    solution, weights = np.zeros((len(ridge), 1)), weights.astype(np.float64)
    for widening in _WIDENINGS:
        system = _normal_equations(terms, weights, solution, widening * tolerance, ridge)
        solution[:] = cv2.solve(system[:, :-1], system[:, -1:])[1]
    return solution.ravel().tolist()


@kernel
def _normal_equations(
    terms: np.ndarray, weights: np.ndarray, solution: np.ndarray, width: float, ridge: np.ndarray
) -> np.ndarray:
    unknowns = len(ridge)
    system, total = np.zeros((unknowns, unknowns + 1)), 0.0
    for point in range(len(weights)):
        miss = terms[unknowns, point]
        for i in range(unknowns):
            miss -= terms[i, point] * solution[i, 0]
        trust = weights[point] / (1 + (miss / width) * (miss / width))
        total += trust
        for i in range(unknowns):
            for j in range(unknowns + 1):
                system[i, j] += trust * terms[i, point] * terms[j, point]
    for i in range(unknowns):
        system[i, i] += ridge[i] * total + 1e-9
    return system
