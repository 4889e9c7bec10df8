"""What dragging, nudging and drawing do to a segmentation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto

import numpy as np

from iris_studio.geometry.boundaries import (
    TAU,
    Boundary,
    Contour,
    Ellipse,
    Lid,
    Point,
    Spline,
    lid_height,
    lid_line,
    rotation,
)
from iris_studio.geometry.fitting import fit_circle, fit_ellipse, fit_parabola
from iris_studio.geometry.knots import FEWEST_ON_A_LID, clicked_lid, contour_through, knots_of, with_knot
from iris_studio.geometry.segmentation import Segmentation, usable

SMALLEST_PUPIL = 2.0
_CLEARANCE = 1.02
_RESHAPE_SPREAD = math.radians(16)
_LEVEL = math.tan(math.radians(20))
"""The steepest slope at which an upright parabola still has the shape of a lid."""
_MOST_CORNERS = 32


class Part(StrEnum):
    """But for CENTRE, which moves both boundaries, the values are Segmentation's field names."""

    PUPIL = "pupil"
    LIMBUS = "limbus"
    CENTRE = "centre"
    UPPER_LID = "upper_lid"
    LOWER_LID = "lower_lid"
    ORIGIN = "origin"

    @property
    def words(self) -> str:
        return self.replace("_", " ")


RIMS = (Part.PUPIL, Part.LIMBUS)
LIDS = (Part.UPPER_LID, Part.LOWER_LID)


class Action(Enum):
    MOVE = auto()
    SCALE = auto()
    STRETCH = auto()
    TURN = auto()
    RESHAPE = auto()
    BEND = auto()
    PULL = auto()
    """One knot of a free curve."""


@dataclass(frozen=True, slots=True)
class Grip:
    part: Part
    action: Action
    index: int = 0
    """Which of a boundary's four sides, of a lid's three points, or of a free curve's knots."""

    def __str__(self) -> str:
        verb = "Move a point of" if self.action == Action.PULL else self.action.name.capitalize()
        return f"{verb} the {self.part.words}"


def dragged(start: Segmentation, grip: Grip, grabbed: Point, cursor: Point) -> Segmentation:
    """The result of a drag, stopped short of crossed boundaries."""
    dx, dy = cursor[0] - grabbed[0], cursor[1] - grabbed[1]
    return (
        _short_of_crossing(start, lambda way: _pulled(start, grip, grabbed, way * dx, way * dy)) if dx or dy else start
    )


def grown(start: Segmentation, part: Part, pixels: float) -> Segmentation:
    """A boundary with a mean radius that many pixels larger, stopped short of crossing."""
    rim = getattr(start, part)
    return _short_of_crossing(
        start, lambda way: start.edited(**{part: rim.scaled(1 + way * pixels / max(rim.radius, 1))})
    )


def drawn_boundary(points: np.ndarray) -> Ellipse:
    """A circle through three or four points; an ellipse through five or more."""
    return fit_ellipse(points) if len(points) >= 5 else fit_circle(points)


def drawn_lid(points: np.ndarray, eye: Segmentation, part: Part) -> Lid:
    """A parabola through three points on a level eye; else a spline. Either passes through every point."""
    spline = clicked_lid(points, eye.pupil, eye.limbus, upper=part == Part.UPPER_LID)
    dx, dy = np.subtract(spline.points[-1], spline.points[0])
    return fit_parabola(points) if len(points) == len(spline.points) == 3 and abs(dy) < _LEVEL * dx else spline


def with_point(start: Segmentation, part: Part, point: Point) -> Segmentation | None:
    """A boundary or a lid as a free curve with one more knot. None if that cannot be unwrapped."""
    knots = knots_of(getattr(start, part))
    knots = _stand_in_knots(start, part) if knots is None else knots
    return usable(_through(start, part, with_knot(knots, point, closed=part in RIMS)))


def without_point(start: Segmentation, grip: Grip) -> Segmentation | None:
    """A free curve less one knot. None if too few would be left, or if that cannot be unwrapped."""
    knots = np.array(knots_of(getattr(start, grip.part)))
    return usable(_through(start, grip.part, np.delete(knots, grip.index, axis=0)))


def side_of(rim: Boundary, index: int) -> tuple[np.ndarray, float]:
    """The direction of one of a boundary's four sides, and its distance from the centre."""
    angle = (rim.tilt if isinstance(rim, Ellipse) else 0) + index * TAU / 4
    direction = np.array([math.cos(angle), math.sin(angle)])
    return direction, float(rim.reach(rim.centre, direction[None])[0])


def lid_points(segmentation: Segmentation, part: Part) -> np.ndarray:
    """The three points by which a parabola or a circular lid is bent."""
    lid, limbus = getattr(segmentation, part), segmentation.limbus
    middle, reach = limbus.centre[0], 0.8 * limbus.radius
    if isinstance(lid, Ellipse):
        reach = min(reach, 0.8 * lid.radius)
        middle = min(max(middle, lid.x - 0.95 * lid.radius + reach), lid.x + 0.95 * lid.radius - reach)
    x = middle + np.array([-reach, 0, reach])
    return np.column_stack([x, lid_height(lid, x, upper=part == Part.UPPER_LID)])


def _pulled(start: Segmentation, grip: Grip, grabbed: Point, dx: float, dy: float) -> Segmentation | None:
    part = grip.part
    if grip.action == Action.PULL:
        knots = np.array(knots_of(getattr(start, part)))
        knots[grip.index] += dx, dy
        return _through(start, part, knots)
    if grip.action == Action.MOVE:
        return _moved(start, part, dx, dy)
    if grip.action == Action.BEND:
        points = lid_points(start, part)
        points[grip.index, 1] += dy
        return start.edited(**{part: fit_parabola(points)})
    rim = getattr(start, part)
    before = complex(grabbed[0] - rim.centre[0], grabbed[1] - rim.centre[1]) or 1
    change = (before + complex(dx, dy)) / before
    if grip.action == Action.SCALE:
        rim = rim.scaled(abs(change))
    elif grip.action == Action.TURN:
        angle = math.atan2(change.imag, change.real)
        rim = (
            replace(rim, tilt=(rim.tilt + angle) % TAU)
            if isinstance(rim, Ellipse)
            else rim.transformed(rotation(angle))
        )
    elif grip.action == Action.STRETCH:
        rim = _stretched(rim, grip.index, dx, dy)
    else:
        rim = _reshaped(rim, before, (change.real - 1) * abs(before))
    return start.edited(**{part: rim})


def _through(start: Segmentation, part: Part, knots: np.ndarray) -> Segmentation | None:
    """`start` with a free curve through the knots, or None if they give none."""
    if part in LIDS:
        return start.edited(**{part: Spline.through(knots)}) if len(knots) >= FEWEST_ON_A_LID else None
    try:
        return start.edited(**{part: contour_through(knots)})
    except ValueError:
        return None


def _stand_in_knots(start: Segmentation, part: Part) -> np.ndarray:
    """Knots that give about the same curve as one that has none."""
    curve = getattr(start, part)
    if part in LIDS:
        return lid_line(curve, start.limbus, 5, upper=part == Part.UPPER_LID)
    if isinstance(curve, Ellipse):
        return curve.sample(8)
    return curve.points if len(curve.points) <= _MOST_CORNERS else curve.sample(_MOST_CORNERS // 2)


def _moved(start: Segmentation, part: Part, dx: float, dy: float) -> Segmentation:
    x, y = start.origin or start.pupil.centre
    if part == Part.ORIGIN:
        return start.edited(origin=(x + dx, y + dy))
    changes = {name: getattr(start, name).moved(dx, dy) for name in (RIMS if part == Part.CENTRE else (part,))}
    carried = start.origin and Part.PUPIL in changes
    return start.edited(**changes, origin=(x + dx, y + dy) if carried else start.origin)


def _stretched(rim: Boundary, index: int, dx: float, dy: float) -> Boundary:
    """Pull one side, and leave the opposite side where it is."""
    direction, reach = side_of(rim, index)
    half = max(float(direction @ (dx, dy)) / 2, 0.5 - reach)
    if isinstance(rim, Ellipse):
        rim = replace(rim, b=rim.b + half) if index % 2 else replace(rim, a=rim.a + half)
    else:
        rim = rim.transformed(np.eye(2) + np.outer(direction, direction) * (half / reach))
    return rim.moved(*(half * direction).tolist())


def _reshaped(rim: Boundary, towards: complex, distance: float) -> Contour:
    """Pull the outline in or out near one direction, and less and less to either side of it."""
    contour = rim if isinstance(rim, Contour) and len(rim.points) >= 64 else Contour.evenly(rim.sample(128))
    offsets = (contour.points - contour.centre) @ np.array([1, 1j])
    pull = distance * np.exp(-0.5 * (np.angle(offsets / towards) / _RESHAPE_SPREAD) ** 2)
    radii = np.maximum(np.abs(offsets), 1e-9)
    moved = offsets * (np.maximum(radii + pull, SMALLEST_PUPIL) / radii)
    return Contour(np.column_stack([moved.real, moved.imag]) + contour.centre, contour.angles)


def _short_of_crossing(start: Segmentation, after: Callable[[float], Segmentation | None]) -> Segmentation:
    """`after(1)`, or as far towards it as leaves a ring."""
    wanted = after(1)
    if wanted and (_roomy(wanted) or start.fault() or (not _roomy(start) and wanted.fault() is None)):
        return wanted
    best, good, bad = start, 0.0, 1.0
    for _ in range(10):
        middle = (good + bad) / 2
        if (trial := after(middle)) and _roomy(trial):
            best, good = trial, middle
        else:
            bad = middle
    return best


def _roomy(segmentation: Segmentation) -> bool:
    pupil = segmentation.pupil
    widened = Segmentation(pupil.scaled(_CLEARANCE), segmentation.limbus)
    return pupil.radius >= SMALLEST_PUPIL and widened.fault() is None and segmentation.fault() is None
