"""A study as far as it is stored. Nothing here matches a pair."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from iris_studio.geometry.distortions import Distortion
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.comparisons import questions
from iris_studio.study.plan import StudyPlan, System
from iris_studio.study.points import Track, Trial, tracks, trials
from iris_studio.study.result_store import Ledger, Slot

if TYPE_CHECKING:
    from iris_studio.study.tables import Table

Value = dict[str, Any]
"""A stored result, with the key `stale`."""


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    eer: float | None
    """A fraction; None where no genuine or no imposter pairs are left."""
    failed: int
    distortion: Distortion
    stale: bool
    other: Distortion
    """The second side's distortion. In a one-sided sweep it is the same."""
    genuine: int
    imposter: int


@dataclass(frozen=True, slots=True)
class Curve:
    label: str
    layer: str
    matcher: Matcher
    points: list[Point]
    level: float | None = None
    """The gap between the sides' scales or, in a matrix, the second side's scale."""

    @property
    def system(self) -> System:
        return System(self.layer, self.matcher.name)


class StudyResults:
    """One plan's results in one state of a project. Ask `stored_results` again for a later state."""

    def __init__(self, project: Project, plan: StudyPlan) -> None:
        self.plan, self.path, self.store = plan, project.path, project.store
        self.contents = project.contents
        self.provenance = {
            layer: project.provenance(layer) for layer in (*plan.layers, plan.truth) if layer in self.contents.layers
        }
        self.scores_seen = {layer for layer in self.provenance if project.scores_seen(layer)}
        self.excluded = len(self.contents.excluded())
        self._ledger = Ledger(self.contents, plan)
        self._matchers = {feature: plan.matcher(feature) for feature in plan.features}

    @property
    def stale(self) -> bool:
        """True if any stored result's inputs have changed since it was measured."""
        return any(value and value["stale"] for value in self._values)

    @property
    def missing(self) -> int:
        """How many of the plan's results have never been measured."""
        return sum(value is None for value in self._values)

    def accuracy(self, layer: str) -> Value | None:
        wanted = self.plan.truth and "accuracy" in self.plan.experiments
        return self._ledger.get(self._ledger.accuracy(layer)) if wanted else None

    def rates(self, system: System) -> Value | None:
        """The fields of `Rates`, and `failed`."""
        return self._ledger.get(self._ledger.trial(Trial(system.layer, self._matchers[system.feature])))

    def significance(self, *systems: System) -> Value | None:
        """One system's `interval`, or the tests between two."""
        wanted = "significance" in self.plan.experiments
        return self._ledger.get(self._ledger.significance(*systems)) if wanted else None

    def curves(self, experiment: str) -> list[Curve]:
        """Every curve of the experiment, with the points that are finished."""
        return [self._curve(experiment, track) for track in tracks(self.plan, experiment)]

    def tables(self) -> list[Table]:
        """The tables that have a row so far."""
        from iris_studio.study.tables import tables

        return tables(self)

    def _curve(self, experiment: str, track: Track) -> Curve:
        layer, matcher = track.system.layer, self._matchers[track.system.feature]
        points = [
            Point(x, value["eer"], value["failed"], first, value["stale"], second, value["genuine"], value["imposter"])
            for x, first, second in track.stops
            if (value := self._ledger.get(self._ledger.trial(Trial.of(layer, matcher, first, second))))
        ]
        label = str(track.system)
        if track.level is not None:
            label += f", {track.level:g} apart" if experiment.endswith("gaps") else f", against {track.level:g}"
        return Curve(label, layer, matcher, points, track.level)

    @cached_property
    def _values(self) -> list[Value | None]:
        return [self._ledger.get(slot) for slot in self._slots()]

    def _slots(self) -> Iterator[Slot]:
        if self.plan.truth and "accuracy" in self.plan.experiments:
            yield from map(self._ledger.accuracy, self.plan.layers)
        yield from (self._ledger.significance(*question) for question in questions(self.plan))
        yield from map(self._ledger.trial, trials(self.plan))


def stored_results(project: Project, plan: StudyPlan) -> StudyResults:
    return StudyResults(project, plan)
