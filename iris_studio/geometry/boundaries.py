"""Closed boundaries and lids.

Coordinates are floats: x right, y down, pixel centres at whole numbers. Angles are radians from 3 o'clock,
clockwise on screen. Arrays of points have the shape (n, 2).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from iris_studio.geometry.splines import evenly_along, smooth_line

TAU = 2 * math.pi
Point = tuple[float, float]
_FAR = 1e6
"""Beyond any image, in pixels."""
_STEEPEST_END = math.radians(80)


@cache
def directions(count: int) -> np.ndarray:
    """Unit vectors at `count` equal angles."""
    angles = np.arange(count) * (TAU / count)
    unit = np.column_stack([np.cos(angles), np.sin(angles)])
    unit.flags.writeable = False
    return unit


def rotation(angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


@dataclass(frozen=True, slots=True)
class Ellipse:
    """Semi-axis `a` lies along `tilt`, and `b` across it. A circle has a == b."""

    x: float
    y: float
    a: float
    b: float
    tilt: float = 0.0

    @classmethod
    def circle(cls, x: float, y: float, radius: float) -> Ellipse:
        return cls(x, y, radius, radius)

    @classmethod
    def from_matrix(cls, centre: Point, matrix: np.ndarray) -> Ellipse:
        """The image of the unit circle under a 2 × 2 matrix."""
        axes, (a, b), _ = np.linalg.svd(matrix)
        if math.isclose(a, b):
            return cls.circle(*centre, float(a))
        return cls(*centre, float(a), float(b), math.atan2(axes[1, 0], axes[0, 0]) % math.pi)

    @property
    def centre(self) -> Point:
        return self.x, self.y

    @property
    def radius(self) -> float:
        return (self.a + self.b) / 2

    @property
    def matrix(self) -> np.ndarray:
        """The symmetric matrix that takes the direction of an angle to that angle's boundary point."""
        return self._stretch(self.a, self.b)

    def _stretch(self, along: float, across: float) -> np.ndarray:
        mean, half = (along + across) / 2, (along - across) / 2
        cos, sin = half * math.cos(2 * self.tilt), half * math.sin(2 * self.tilt)
        return np.array([[mean + cos, sin], [sin, mean - cos]])

    def sample(self, count: int) -> np.ndarray:
        """Boundary points at `count` equal angles, as the rubber sheet uses them."""
        return directions(count) @ self.matrix + (self.x, self.y)

    def outline(self) -> np.ndarray:
        return self.sample(128)

    def moved(self, dx: float, dy: float) -> Ellipse:
        return Ellipse(self.x + dx, self.y + dy, self.a, self.b, self.tilt)

    def scaled(self, factor: float) -> Ellipse:
        """Multiply the radii, about the boundary's own centre."""
        return Ellipse(self.x, self.y, self.a * factor, self.b * factor, self.tilt)

    def transformed(self, matrix: np.ndarray) -> Ellipse:
        """Stretch or turn about the boundary's own centre."""
        return Ellipse.from_matrix(self.centre, matrix @ self.matrix)

    def contains(self, points: np.ndarray) -> np.ndarray:
        unit = (points - (self.x, self.y)) @ self._stretch(1 / self.a, 1 / self.b)
        return unit[:, 0] ** 2 + unit[:, 1] ** 2 <= 1

    def reach(self, origin: Point, rays: np.ndarray) -> np.ndarray:
        """Distances from an inside point to the boundary, along unit vectors."""
        inverse = self._stretch(1 / self.a, 1 / self.b)
        start, steps = np.subtract(origin, self.centre) @ inverse, rays @ inverse
        square, half = (steps**2).sum(axis=1), steps @ start
        return (np.sqrt(np.maximum(half**2 - square * (start @ start - 1), 0)) - half) / square


@dataclass(frozen=True, eq=False)
class Contour:
    """A free outline. Each point carries the angle at which it is unwrapped; angles ascend within [0, 2π)."""

    points: np.ndarray
    angles: np.ndarray

    @classmethod
    def through(cls, points: np.ndarray, angles: np.ndarray | None = None) -> Contour:
        """Make a contour from points in any order. Without `angles`, they are taken about the outline's centre."""
        points = np.asarray(points, dtype=np.float64)
        if angles is None:
            around = cls.through(points, _bearings(points - points.mean(axis=0)))
            angles = _bearings(points - around.centre)
        wrapped = np.asarray(angles, dtype=np.float64) % TAU
        order = np.argsort(wrapped, kind="stable")
        return cls(points[order], wrapped[order])

    @classmethod
    def evenly(cls, points: np.ndarray) -> Contour:
        """Make a contour from points at equal angles, the first at 3 o'clock."""
        return cls(np.asarray(points, dtype=np.float64), np.arange(len(points)) * (TAU / len(points)))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Contour)
            and np.array_equal(self.points, other.points)
            and np.array_equal(self.angles, other.angles)
        )

    def __hash__(self) -> int:
        return hash(self.points.tobytes())

    @cached_property
    def centre(self) -> Point:
        """The centroid of the enclosed area, which uneven spacing of the points does not bias."""
        mean = self.points.mean(axis=0)
        here = self.points - mean
        following = _following(here)
        areas = _cross(here, following)
        x, y = mean + (areas @ (here + following) / (3 * areas.sum()) if areas.sum() else 0)
        return float(x), float(y)

    @cached_property
    def radius(self) -> float:
        return float(np.hypot(*(self.sample(128) - self.centre).T).mean())

    def sample(self, count: int) -> np.ndarray:
        """Boundary points at `count` equal angles, as the rubber sheet uses them."""
        angles = np.concatenate([self.angles[-1:] - TAU, self.angles, self.angles[:1] + TAU])
        closed = np.concatenate([self.points[-1:], self.points, self.points[:1]])
        wanted = np.arange(count) * (TAU / count)
        return np.column_stack([np.interp(wanted, angles, closed[:, 0]), np.interp(wanted, angles, closed[:, 1])])

    def outline(self) -> np.ndarray:
        return self.points

    def moved(self, dx: float, dy: float) -> Contour:
        return Contour(self.points + np.array([dx, dy]), self.angles)

    def scaled(self, factor: float) -> Contour:
        """Multiply the radii, about the boundary's own centre."""
        return Contour(self.points + (self.points - self.centre) * (factor - 1), self.angles)

    def transformed(self, matrix: np.ndarray) -> Contour:
        """Stretch or turn about the boundary's own centre."""
        rays = np.column_stack([np.cos(self.angles), np.sin(self.angles)])
        return Contour.through((self.points - self.centre) @ matrix.T + self.centre, _bearings(rays @ matrix.T))

    def contains(self, points: np.ndarray) -> np.ndarray:
        start, end = self.points, _following(self.points)
        point, edge = crossed_edges(start, points[:, 1])
        crossings = edge_x(start[edge], end[edge], points[point, 1])
        return np.bincount(point[crossings <= points[point, 0]], minlength=len(points)) % 2 == 1

    def reach(self, origin: Point, rays: np.ndarray) -> np.ndarray:
        """Distances from an inside point to the boundary, along unit vectors."""
        start = self.points - origin
        order = np.argsort(_bearings(start))
        start = start[order]
        following = np.searchsorted(_bearings(start), _bearings(rays)) % len(start)
        first, second = start[following - 1], start[following]
        across = _cross(rays, second - first)
        return np.divide(_cross(first, second), across, out=np.hypot(*first.T), where=np.abs(across) > 1e-12)


@dataclass(frozen=True, slots=True)
class Parabola:
    """The lid y = a·x² + b·x + c."""

    a: float
    b: float
    c: float

    def height(self, x: np.ndarray) -> np.ndarray:
        return (self.a * x + self.b) * x + self.c

    def moved(self, dx: float, dy: float) -> Parabola:
        return Parabola(self.a, self.b - 2 * self.a * dx, self.a * dx * dx - self.b * dx + self.c + dy)


@dataclass(frozen=True)
class Spline:
    """A smooth lid through two or more points, at any tilt. Beyond the first and the last it runs straight on.

    The points go from left to right on the eye turned upright, which says what side of them the lid hides.
    """

    points: tuple[Point, ...]

    @classmethod
    def through(cls, points: np.ndarray) -> Spline:
        """Make a spline from (n, 2) points, in their order."""
        return cls(tuple((x, y) for x, y in np.asarray(points, dtype=np.float64).tolist()))

    @cached_property
    def line(self) -> np.ndarray:
        """The curve from the first point to the last."""
        return smooth_line(np.array(self.points, dtype=np.float64), closed=False)

    def extended(self, length: float) -> np.ndarray:
        """`line`, and that many pixels more at each end. The two ends always lead apart."""
        line, turn = self.line, self._turn
        slants = _bearings(np.array([line[1] - line[0], line[-1] - line[-2]]) @ turn).clip(
            -_STEEPEST_END, _STEEPEST_END
        )
        first, last = length * np.column_stack([np.cos(slants), np.sin(slants)]) @ turn.T
        return np.vstack([line[0] - first, line, line[-1] + last])

    def cover(self, *, upper: bool) -> Contour:
        """The outline of all that the lid hides."""
        edge = self.extended(_FAR)
        return Contour.evenly(np.vstack([edge, edge[[-1, 0]] + self._turn[:, 1] * (-3 * _FAR if upper else 3 * _FAR)]))

    def height(self, x: np.ndarray) -> np.ndarray:
        """The y at each x. It describes the lid only where that does not run upright or double back."""
        edge = self.extended(_FAR)
        return np.interp(x, *edge[np.argsort(edge[:, 0])].T)

    def moved(self, dx: float, dy: float) -> Spline:
        return Spline(tuple((x + dx, y + dy) for x, y in self.points))

    @property
    def _turn(self) -> np.ndarray:
        (x, y), (end_x, end_y) = self.points[0], self.points[-1]
        return rotation(math.atan2(end_y - y, end_x - x))


Boundary = Ellipse | Contour
Lid = Parabola | Spline | Ellipse
"""A parabola, a spline, or a circle that the iris lies inside."""


def lid_height(lid: Lid, x: np.ndarray, *, upper: bool) -> np.ndarray:
    """The lid's y at each x. Beside a circular lid the eye is shut, which an infinite y expresses."""
    if not isinstance(lid, Ellipse):
        return lid.height(x)
    square = lid.radius**2 - (x - lid.x) ** 2
    rise = np.where(square >= 0, np.sqrt(np.abs(square)), -np.inf)
    return lid.y - rise if upper else lid.y + rise


def lid_covers(lid: Lid, points: np.ndarray, *, upper: bool) -> np.ndarray:
    """Whether the lid hides each of the points."""
    if isinstance(lid, Spline):
        return lid.cover(upper=upper).contains(points)
    return (points[:, 1] < lid_height(lid, points[:, 0], upper=upper)) == upper


def lid_line(lid: Lid, limbus: Boundary, count: int, *, upper: bool) -> np.ndarray:
    """`count` points along a lid: across the width of the limbus, or from a spline's first point to its last."""
    if isinstance(lid, Spline):
        return evenly_along(lid.line, count)
    middle, reach = limbus.centre[0], max(limbus.radius, 1)
    if isinstance(lid, Ellipse) and abs(middle - lid.x) + reach >= lid.radius:
        middle, reach = lid.x, min(reach, 0.9 * lid.radius)
    x = np.linspace(middle - reach, middle + reach, count)
    return np.column_stack([x, lid_height(lid, x, upper=upper)])


def crossed_edges(corners: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where horizontal lines cross a closed outline: the place in `heights`, and the corner that the edge starts at."""
    above = np.append(corners[:, 1], corners[0, 1]) <= heights[:, None]
    return np.divmod(np.flatnonzero(above[:, :-1] != above[:, 1:]), len(corners))


def edge_x(start: np.ndarray, end: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Where each edge meets its own height `y`."""
    return start[:, 0] + (y - start[:, 1]) * (end[:, 0] - start[:, 0]) / (end[:, 1] - start[:, 1])


def _following(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points[1:], points[:1]])


def _bearings(vectors: np.ndarray) -> np.ndarray:
    return np.arctan2(vectors[:, 1], vectors[:, 0])


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
