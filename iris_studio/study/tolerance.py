"""How far two captures' boundaries may disagree before the EER suffers."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from iris_studio.study.plan import System
from iris_studio.study.results import Point, StudyResults

COLLARETTE_AREA = 0.8**2
"""The paper puts the collarette at 0.8 of the limbic radius."""


class Tolerated(NamedTuple):
    error: float
    """Of the radius, as a fraction. Negative for a boundary that is too small."""
    beyond: bool
    """True if even the largest error that was tried is tolerated."""


def tolerated_error(
    scale: float, mixed: dict[float, float], consistent: dict[float, float], rise: float, slack: float = 0
) -> Tolerated | None:
    """The radius error at which the EER first exceeds the worse consistent one by `rise` (relative) and by `slack`.

    `mixed` holds the EERs of `scale` against other scales, all to one side of it. `consistent` holds those with one
    scale on both sides. Between the scales that were tried, the EER is taken to rise with the square of the gap.
    """
    if not mixed or scale not in consistent:
        return None
    known = np.array(sorted(consistent.items())).T

    def excess(other: float, eer: float) -> float:
        base = max(consistent[scale], float(np.interp(other, *known)))
        return eer - base - max(rise * base, slack)

    last, below = scale, excess(scale, consistent[scale])
    for other in sorted(mixed, key=lambda other: abs(other - scale)):
        if (above := excess(other, mixed[other])) > 0:
            gap = math.sqrt(np.interp(0, (below, above), ((last - scale) ** 2, (other - scale) ** 2)))
            return Tolerated(math.sqrt(1 + math.copysign(gap, other - scale) / scale) - 1, False)
        last, below = other, above
    return Tolerated(math.sqrt(last / scale) - 1, True)


class Tolerance(NamedTuple):
    system: System
    boundary: str
    scale: float
    smaller: Tolerated | None
    larger: Tolerated | None
    stale: bool


def tolerances(results: StudyResults) -> list[Tolerance]:
    """At the boundaries as they are, and with the limbus drawn in to about the collarette."""
    scales = results.plan.scales
    collarette = min(scales, key=lambda scale: abs(scale - COLLARETTE_AREA))
    places = [("limbus", 1.0), ("limbus", collarette), ("pupil", 1.0)]
    if abs(collarette - COLLARETTE_AREA) > 0.1:
        del places[1]
    curves = {name: results.curves(f"{name}_gaps") + results.curves(f"{name}_matrix") for name in ("limbus", "pupil")}
    found = []
    for system in results.plan.two_sided_systems:
        for boundary, scale in places:
            points = [point for curve in curves[boundary] if curve.system == system for point in curve.points]
            smaller, larger = _around(points, boundary, scale, results.plan.tolerance)
            if smaller or larger:
                found.append(Tolerance(system, boundary, scale, smaller, larger, any(point.stale for point in points)))
    return found


def _around(points: list[Point], boundary: str, scale: float, rise: float) -> list[Tolerated | None]:
    consistent, mixed, slack = {}, {}, 0.0
    for point in points:
        first, second = getattr(point.distortion, boundary), getattr(point.other, boundary)
        if point.eer is not None and first == second:
            consistent[first] = point.eer
            # One genuine pair more or less says nothing, even where the EER is 0.
            slack = 1 / point.genuine if first == scale else slack
        elif point.eer is not None and scale in (first, second):
            mixed[second if first == scale else first] = point.eer
    sides = ({other: eer for other, eer in mixed.items() if (other > scale) == larger} for larger in (False, True))
    return [tolerated_error(scale, side, consistent, rise, slack) for side in sides]
