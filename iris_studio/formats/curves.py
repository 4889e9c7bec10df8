"""Curves from the numbers in a file, checked, and back again."""

from collections.abc import Sequence

import numpy as np

from iris_studio.formats.reading import Unreadable, number
from iris_studio.geometry.boundaries import Boundary, Contour, Ellipse, Lid, Parabola, Spline
from iris_studio.geometry.fitting import fit_circle, fit_ellipse, fit_parabola
from iris_studio.geometry.splines import STEPS

MAX_POINTS = 10_000
_FARTHEST = 1e9
_EXACT = 1e-3
"""Points this close to a circle were written from one."""


def checked(values: object) -> np.ndarray:
    """Numbers that no arithmetic on pixels overflows with."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise Unreadable("its coordinates are not a list of numbers") from error
    if not (np.abs(array) < _FARTHEST).all():
        raise Unreadable("a coordinate is missing or out of range")
    return array


def points_of(values: object, columns: int = 2) -> np.ndarray:
    array = checked(values)
    if array.size % columns or (array.ndim != 1 and array.shape[1:] != (columns,)):
        raise Unreadable(f"each point needs {columns} numbers")
    if array.size > columns * MAX_POINTS:
        raise Unreadable(f"an outline has more than {MAX_POINTS:,} points")
    return array.reshape(-1, columns)


def ellipse(x: float, y: float, a: float, b: float, tilt: float = 0.0) -> Ellipse:
    return Ellipse(*checked([x, y, a, b, tilt]).tolist())


def contour(points: np.ndarray, angles: np.ndarray | None = None) -> Contour:
    if len(points) < 3 or np.linalg.matrix_rank(points - points.mean(axis=0), tol=1e-6) < 2:
        raise Unreadable("an outline needs three points that are not on a line")
    return Contour.through(points, angles)


def spline(points: np.ndarray) -> Spline:
    if len(points) < 2 or np.array_equal(points[0], points[-1]):
        raise Unreadable("a spline needs two ends that are apart")
    return Spline.through(points)


def spline_points(lid: Spline) -> np.ndarray:
    """The line that stands for a spline in an annotation tool: its own points, and two more between each pair."""
    return lid.line[:: STEPS // 3]


def ellipse_through(points: np.ndarray) -> Ellipse:
    """The least-squares ellipse, or the circle where there are only three or four points."""
    try:
        fitted = fit_circle(points) if len(points) in (3, 4) else fit_ellipse(points)
    except ValueError as error:
        raise Unreadable(str(error)) from error
    checked([fitted.x, fitted.y, fitted.a, fitted.b])
    return Ellipse.circle(*fitted.centre, fitted.radius) if abs(fitted.a - fitted.b) < _EXACT else fitted


def lid_through(points: np.ndarray) -> Parabola | Ellipse:
    """The least-squares parabola, unless the points lie exactly on a circle and on no parabola. Two give a line."""
    if len(points) == 2:
        points = np.vstack([points, points.mean(axis=0)])
    try:
        parabola = fit_parabola(points)
        circle = fit_circle(points) if distance_from(parabola, points) > _EXACT and len(points) > 8 else None
    except ValueError as error:
        raise Unreadable(str(error)) from error
    checked([parabola.a, parabola.b, parabola.c])
    return circle if circle and distance_from(circle, points) < _EXACT else parabola


def distance_from(lid: Parabola | Ellipse, points: np.ndarray) -> float:
    """How far the farthest point is from a lid."""
    if isinstance(lid, Parabola):
        return float(np.abs(lid.height(points[:, 0]) - points[:, 1]).max())
    return float(np.abs(np.hypot(*(points - lid.centre).T) - lid.radius).max())


def curve_text(curve: Boundary | Lid) -> str:
    """A curve in full precision, for formats that have no shape of its kind."""
    values: Sequence[float]
    if isinstance(curve, Contour):
        values = np.column_stack([curve.points, curve.angles]).ravel().tolist()
    elif isinstance(curve, Spline):
        values = np.ravel(curve.points).tolist()
    elif isinstance(curve, Ellipse):
        values = (curve.x, curve.y, curve.a, curve.b, curve.tilt)
    else:
        values = (curve.a, curve.b, curve.c)
    return " ".join([type(curve).__name__.lower(), *(repr(float(value)) for value in values)])


def parse_curve(text: str) -> Boundary | Lid:
    kind, *words = text.lower().split() or [""]
    values = checked([number(word) for word in words])
    if kind == "contour":
        triples = points_of(values, 3)
        return contour(triples[:, :2], triples[:, 2])
    if kind == "spline":
        return spline(points_of(values))
    if (kind, len(values)) == ("ellipse", 5):
        return Ellipse(*values.tolist())
    if (kind, len(values)) == ("parabola", 3):
        return Parabola(*values.tolist())
    raise Unreadable(f"“{text[:40]}” is not a curve")
