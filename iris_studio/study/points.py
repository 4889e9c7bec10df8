"""The points of a study's curves. Curves that cross share the point, so it is measured once."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import NamedTuple

from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import SWEEPS, TWO_SIDED, StudyPlan, System, tidy

AXES = {
    "limbus": "Limbus area (factor)",
    "pupil": "Pupil area (factor)",
    "centre": "Centre shift (limbic radii)",
}


@dataclass(frozen=True, slots=True)
class Trial:
    """One matching of all pairs. With equal distortions, each unordered pair counts once."""

    layer: str
    matcher: Matcher
    first: Distortion = UNDISTORTED
    second: Distortion = UNDISTORTED

    @classmethod
    def of(cls, layer: str, matcher: Matcher, *sides: Distortion) -> Trial:
        """Scores are symmetric, so the order of the sides makes no difference."""
        return cls(layer, matcher, *sorted(sides, key=astuple))

    @property
    def two_sided(self) -> bool:
        return self.first != self.second

    @property
    def plain(self) -> bool:
        return not (self.first or self.second)


class Track(NamedTuple):
    """A curve that is still to be filled in."""

    system: System
    level: float | None
    """The gap between the sides or, in a matrix, the second side's scale."""
    stops: list[tuple[float, Distortion, Distortion]]


def varied(experiment: str) -> str:
    """`limbus`, `pupil` or `centre`."""
    return experiment.partition("_")[0]


def distortion_of(what: str, value: float) -> Distortion:
    return Distortion(**{"shift_x" if what == "centre" else what: value})


def a_gap_apart(scales: tuple[float, ...], gap: float) -> list[tuple[float, float]]:
    """Each scale with the one that is `gap` nearer to 1. A scale that is too near 1 for that is left out."""
    return [(x, tidy(x + gap if x < 1 else x - gap)) for x in scales if tidy(abs(x - 1)) >= gap]


def tracks(plan: StudyPlan, experiment: str) -> list[Track]:
    if experiment not in plan.experiments or experiment not in SWEEPS + TWO_SIDED:
        return []
    what = varied(experiment)
    lines: dict[float | None, list[tuple[float, float]]]
    if experiment in SWEEPS:
        lines = {None: [(x, x) for x in (plan.centres if what == "centre" else plan.scales)]}
    elif experiment.endswith("gaps"):
        lines = {gap: a_gap_apart(plan.scales, gap) for gap in (0.0, *plan.gaps)}
    else:
        lines = {other: [(x, other) for x in plan.scales] for other in plan.scales}
    stops = {
        level: [(x, distortion_of(what, x), distortion_of(what, y)) for x, y in line] for level, line in lines.items()
    }
    systems = plan.layer_systems if experiment in SWEEPS else plan.two_sided_systems
    return [Track(system, level, stops[level]) for system in systems for level in stops if stops[level]]


def trials(plan: StudyPlan) -> list[Trial]:
    """All that the plan needs, the undistorted first. Trials that share their textures are neighbours."""
    matchers = {feature: plan.matcher(feature) for feature in plan.features}
    wanted = [Trial(one.layer, matchers[one.feature]) for one in plan.rated_systems if not one.outside]
    for experiment in SWEEPS + tuple(sorted(TWO_SIDED)):
        found = [
            Trial.of(track.system.layer, matchers[track.system.feature], first, second)
            for track in tracks(plan, experiment)
            for _, first, second in track.stops
        ]
        wanted += sorted(
            found, key=lambda trial: (plan.layers.index(trial.layer), astuple(trial.first), astuple(trial.second))
        )
    return sorted(dict.fromkeys(wanted), key=lambda trial: not trial.plain)
