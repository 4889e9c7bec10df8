"""Least-squares curves through points. Each raises ValueError where the points do not define one."""

import math

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Parabola


def fit_circle(points: np.ndarray) -> Ellipse:
    """The algebraic least-squares circle through three or more points."""
    if len(points) < 3:
        raise ValueError("a circle needs three points")
    mean = points.mean(axis=0)
    centred = points - mean
    design = np.column_stack([2 * centred, np.ones(len(points))])
    (x, y, offset), _, rank, _ = np.linalg.lstsq(design, (centred**2).sum(axis=1), rcond=1e-9)
    if rank < 3:
        raise ValueError("the points lie on a line")
    return Ellipse.circle(float(mean[0] + x), float(mean[1] + y), math.sqrt(offset + x * x + y * y))


def fit_ellipse(points: np.ndarray) -> Ellipse:
    """The least-squares ellipse through five or more points, by the fit that USIT uses."""
    if len(points) < 5:
        raise ValueError("an ellipse needs five points")
    if np.linalg.matrix_rank(points - points.mean(axis=0), tol=1e-6) < 2:
        raise ValueError("the points lie on a line")
    (x, y), (width, height), degrees = cv2.fitEllipse(points.astype(np.float32))
    if not (min(width, height) > 0 and math.isfinite(x + y + width + height)):
        raise ValueError("no ellipse fits the points")
    return Ellipse(x, y, width / 2, height / 2, math.radians(degrees))


def fit_parabola(points: np.ndarray) -> Parabola:
    """The least-squares parabola y(x) through three or more points."""
    if len(np.unique(points[:, 0])) < 3:
        raise ValueError("a lid needs three points with different x")
    middle = float(points[:, 0].mean())
    a, b, c = np.linalg.lstsq(np.vander(points[:, 0] - middle, 3), points[:, 1])[0]
    return Parabola(float(a), float(b), float(c)).moved(middle, 0)
