"""A study as far as it is stored. Nothing here matches a pair."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from iris_studio.analysis.accuracy import shared_entries
from iris_studio.analysis.templates import checked_contents
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import StudyPlan, System
from iris_studio.study.points import Track, Trial, tracks, trials
from iris_studio.study.result_store import ResultStore, Slot

Value = dict[str, Any]
"""A stored result, with the key `stale`."""


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    eer: float | None
    """A fraction; failed pairs count as rejected. None without genuine or without imposter pairs."""
    failed: int
    distortion: Distortion
    stale: bool
    other: Distortion
    """The second side's distortion. In a one-sided sweep it is the same."""
    genuine: int
    imposter: int
    matched_eer: float | None
    """Over the matched pairs alone."""
    images: int | None
    """How many it is on, failed ones included. None in a result of version 1.0."""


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
    """One plan's results in one state of a project. Unlike `stored_results`, it looks at no image file."""

    def __init__(self, project: Project, plan: StudyPlan) -> None:
        self.plan, self.path, self.store = plan, project.path, project.store
        self.contents = project.contents
        layers = (*plan.layers, plan.truth) if plan.layers else ()
        self.provenance = {layer: project.provenance(layer) for layer in layers if layer in self.contents.layers}
        self.scores_seen = {layer for layer in self.provenance if project.scores_seen(layer)}
        self._stored = ResultStore(project, self.contents, plan)
        self.unselected = int((~self._stored.chosen).sum())
        """How many images the protocol does not speak of."""
        self.excluded = int((self._stored.chosen & ~self.contents.included()).sum())
        self.common = int(self._stored.common.sum())
        """How many of the rest all the systems cover."""
        self.listed = self._stored.protocol.listed is not None
        """Whether a list of pairs, the protocol's or that of outside scores, says what is compared."""
        self.doubt = self._stored.doubt
        """Why there are no error rates, if the scores contradict guessed identities."""
        self.copied = cache(self._count_copies)
        """For a layer, on how many of those it took its entry from the ground truth, or gave it."""
        self._matchers = {feature: plan.matcher(feature) for feature in plan.features}

    @property
    def protocol(self) -> str:
        """Which pairs are compared, in words."""
        confined = self.listed and not self.plan.pairing.pairs
        return str(self.plan.pairing) + ", as far as the outside scores list them" * confined

    @property
    def stale(self) -> bool:
        """True if any stored result's inputs have changed since it was measured."""
        return any(value and value["stale"] for value in self._values)

    @property
    def missing(self) -> int:
        """How many of the plan's results have never been measured."""
        return sum(value is None for value in self._values)

    def accuracy(self, layer: str) -> Value | None:
        """The means, deviations and outliers, with `images`, `failed` and `copied`."""
        wanted = self.plan.truth and "accuracy" in self.plan.experiments
        value = self._stored.get(self._stored.accuracy(layer)) if wanted else None
        return value and value | {"copied": self.copied(layer)}

    def rates(self, system: System) -> Value | None:
        """The fields of `Rates`, with `matched`, `failed` and `images`, and those of `system_figures`."""
        return self._rates(self._stored.rates(system))

    def groups(self, system: System) -> Value | None:
        """Under `groups`, the figures for each value of the plan's attribute."""
        return self._stored.get(self._stored.groups(system)) if self.plan.by and not self.doubt else None

    def diagnosis(self, system: System) -> Value | None:
        """The causes of the `false_rejects` and the `false_accepts`."""
        wanted = system in self.plan.diagnosed_systems and not self.doubt
        return self._stored.get(self._stored.diagnosis(system)) if wanted else None

    def significance(self, *systems: System) -> Value | None:
        """One system's `interval`, or the tests between two."""
        wanted = "significance" in self.plan.experiments and not self.doubt
        return self._stored.get(self._stored.significance(*systems)) if wanted else None

    def curves(self, experiment: str) -> list[Curve]:
        """Every curve of the experiment, with the points that are finished."""
        return [self._curve(experiment, track) for track in tracks(self.plan, experiment)]

    def _count_copies(self, layer: str) -> int:
        if not {layer, self.plan.truth} <= self.contents.layers.keys():
            return 0
        return int(self._stored.common[shared_entries(self.contents, layer, str(self.plan.truth))].sum())

    def _rates(self, slot: Slot) -> Value | None:
        value = None if self.doubt else self._stored.get(slot)
        # Version 1.0 stored the rates over the matched pairs alone.
        return value and {"matched": {"eer": value["eer"]}, "images": None} | value

    def _curve(self, experiment: str, track: Track) -> Curve:
        layer, matcher = track.system.layer, self._matchers[track.system.feature]
        points = [
            Point(
                x=x,
                distortion=first,
                other=second,
                matched_eer=value["matched"]["eer"],
                **{name: value[name] for name in ("eer", "failed", "stale", "genuine", "imposter", "images")},
            )
            for x, first, second in track.stops
            if (value := self._rates(self._stored.trial(Trial.of(layer, matcher, first, second))))
        ]
        label = str(track.system)
        if track.level is not None:
            label += f", {track.level:g} apart" if experiment.endswith("gaps") else f", against {track.level:g}"
        return Curve(label, layer, matcher, points, track.level)

    @cached_property
    def _values(self) -> list[Value | None]:
        return [self._stored.get(slot) for slot in self._slots()]

    def _slots(self) -> Iterator[Slot]:
        if self.plan.truth and "accuracy" in self.plan.experiments:
            yield from map(self._stored.accuracy, self.plan.layers)
        if self.doubt:
            return
        yield from (self._stored.significance(*question) for question in self.plan.questions)
        yield from map(self._stored.trial, trials(self.plan))
        yield from (self._stored.rates(system) for system in self.plan.rated_systems if system.outside)
        yield from map(self._stored.groups, self.plan.grouped_systems)
        yield from map(self._stored.diagnosis, self.plan.diagnosed_systems)


def stored_results(project: Project, plan: StudyPlan) -> StudyResults:
    """What the project holds of a plan's results. Those whose image files have changed are out of date."""
    checked_contents(project)
    return StudyResults(project, plan)
