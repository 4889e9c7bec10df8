"""Weighted, robust fits of ellipses and lids to points on their edges."""

import math

import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Parabola

_ROUNDS = 4
_FLATTEST = 0.7


def robust_ellipse(
    points: np.ndarray, weights: np.ndarray, like: Ellipse, *, tolerance: float, stiffness: float
) -> Ellipse | None:
    """The ellipse through (n, 2) points, or None if they make none.

    Points further off than `tolerance` radii count for little. `stiffness` draws the shape towards that of `like`,
    which settles what a short arc leaves open.
    """
    # In the frame where `like` is the unit circle: x² + y² = p·(x² − y²) + q·2xy + 2u·x + 2v·y + w.
    x, y = ((points - like.centre) @ np.linalg.inv(like.matrix)).T
    design = np.column_stack([x * x - y * y, 2 * x * y, 2 * x, 2 * y, np.ones(len(x))])
    p, q, u, v, w = _reweighted(design, x * x + y * y, weights, 2 * tolerance, np.array([stiffness] * 2 + [0] * 3))
    if not math.hypot(p, q) < _FLATTEST:
        return None
    form = np.array([[1 - p, -q], [-q, 1 + p]])
    centre = np.linalg.solve(form, (u, v))
    level = w + centre @ (u, v)
    if not level > 0:
        return None
    shape = np.linalg.cholesky(np.linalg.inv(form) * level)
    return Ellipse.from_matrix(tuple((like.matrix @ centre + like.centre).tolist()), like.matrix @ shape)


def robust_lid(points: np.ndarray, weights: np.ndarray, limbus: Ellipse, usual_bend: float) -> Parabola:
    """The parabola through (n, 2) points. Where they are few, it bends by `usual_bend` radii over one radius."""
    x, y = ((points - limbus.centre) / limbus.radius).T
    a, b, c = _reweighted(np.vander(x, 3), y - usual_bend * x * x, weights, 0.04, np.array([0.002, 0.001, 0]))
    return Parabola((a + usual_bend) / limbus.radius, b, c * limbus.radius).moved(*limbus.centre)


def misses(ellipse: Ellipse, points: np.ndarray) -> np.ndarray:
    """How far outside the ellipse each point lies, in radii."""
    return np.hypot(*((points - ellipse.centre) @ np.linalg.inv(ellipse.matrix)).T) - 1


def _reweighted(
    design: np.ndarray, values: np.ndarray, weights: np.ndarray, tolerance: float, ridge: np.ndarray
) -> list[float]:
    """Ridge regression with Cauchy weights, whose width narrows to `tolerance`."""
    trust = weights
    for remaining in reversed(range(_ROUNDS)):
        weighted = design.T * (trust / (trust.sum() + 1e-12))
        solution = np.linalg.solve(weighted @ design + np.diag(ridge + 1e-9), weighted @ values)
        trust = weights / (1 + np.square((design @ solution - values) / (tolerance * max(remaining, 1))))
    return solution.tolist()
