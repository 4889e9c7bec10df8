"""Where each result lives in the project, and whether its inputs have changed since."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from iris_studio import __version__
from iris_studio.analysis.attributes import attribute_texts
from iris_studio.analysis.outside_scores import outside_coverage, outside_protocol
from iris_studio.base.keys import key
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Layer
from iris_studio.project.project import Project
from iris_studio.project.store.columns import entry_bytes
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import StudyPlan, System
from iris_studio.study.points import Trial

Source = TypeVar("Source")

PREFIX = "study 2: "
"""Its number goes up when the stored values change their layout or their meaning."""
_FORMER_PREFIX = "study 1: "
_CONTENT = 2
"""It goes up when the stored values gain fields. Older ones still show, as out of date."""
_REMEMBERED_KEYS = 64
_keys: dict[int, tuple[object, str]] = {}
_keys_lock = threading.Lock()


class Slot(NamedTuple):
    """A result's place. A result from other inputs has the same place, so a new one replaces it."""

    place: str
    former_place: str
    """Where version 1.0 kept it. What is found there left failed images out, so it is always out of date."""
    inputs: str
    layers: tuple[str, ...]
    scores: tuple[str, ...]

    def holding(self, value: dict[str, Any]) -> dict[str, Any]:
        """The change to a project's results that stores a value, as it will read back from the file."""
        stored = json.loads(json.dumps(value | {"inputs": self.inputs, "layers": self.layers, "outside": self.scores}))
        return {self.former_place: None, self.place: stored}


class ResultStore:
    """One plan's results, in one state of a project."""

    def __init__(self, project: Project, contents: Contents, plan: StudyPlan) -> None:
        self.contents, self.plan = contents, plan
        layers = [name for name in plan.layers if name in contents.layers]
        scores = [name for name in plan.scores if name in contents.scores]
        covered = [*map(contents.covered, layers), *(outside_coverage(project, contents, name)[0] for name in scores)]
        self.chosen = plan.pairing.chosen(contents)
        self.common = np.all([contents.included(), self.chosen, *covered], axis=0)
        """(images,) bool: the chosen ones that all of the plan's systems cover, less the excluded."""
        self._asked = plan.pairing.protocol(contents)
        self.protocol = self._asked.within(self.common)
        """The pairs that every system is measured on. Outside scores that are a list confine them to it."""
        for name in scores:
            self.protocol = outside_protocol(project, contents, name, self.protocol)
        images = _once(contents.images, key)
        identities = _once(contents.identities, lambda known: key([one and (one.subject, one.eye) for one in known]))
        guessed = contents.identity_rule.guessed
        self._shared = key(__version__, _CONTENT, images, identities, guessed, self.common, self.protocol)
        self._pairing = key(plan.pairing) if plan.pairing else ""
        self._inputs = cache(self._key_of)

    def trial(self, trial: Trial) -> Slot:
        return self._slot("rates", (trial.layer,), (trial.matcher,), (trial.first, trial.second))

    def rates(self, system: System) -> Slot:
        """Without distortion."""
        if system.outside:
            return self._slot("rates", (), scores=(system.feature,))
        return self.trial(Trial(system.layer, self.plan.matcher(system.feature)))

    def groups(self, system: System) -> Slot:
        plan = self.plan
        values = key(attribute_texts(self.contents, str(plan.by)))
        return self._systems_slot(f"groups by {plan.by}", [system], plan.resamples, plan.seed, values)

    def diagnosis(self, system: System) -> Slot:
        """It is on all the images that the system covers, and tries the boundaries of all the project's layers."""
        layers, plan = self.contents.layers, self.plan
        roles = [(name, str(layer.role)) for name, layer in layers.items()]
        more = key(
            self._inputs(tuple(layers), (), (), ()), roles, self._asked, plan.truth, plan.reference * system.outside
        )
        return self._systems_slot("diagnosis", [system], more)

    def accuracy(self, layer: str) -> Slot:
        return self._slot("accuracy", (layer, self.plan.truth or ""))

    def significance(self, *systems: System) -> Slot:
        """One system's interval, or the tests between two."""
        return self._systems_slot("significance", systems, self.plan.resamples, self.plan.seed)

    def identities(self) -> Slot:
        """The test of guessed identities. It is stored only if they fail it."""
        return self._slot("identities", self.plan.layers)

    @property
    def doubt(self) -> str | None:
        """What stands in place of the error rates, if the scores contradict the present identities."""
        value = self.get(self.identities())
        return value["doubt"] if value and not value["stale"] else None

    def get(self, slot: Slot) -> dict[str, Any] | None:
        """The stored value, with `stale` set if its inputs have changed."""
        value = self.contents.results.get(slot.place) or self.contents.results.get(slot.former_place)
        return value | {"stale": value.get("inputs") != slot.inputs} if isinstance(value, dict) else None

    def lacks(self, slot: Slot, unreadable: Sequence[int] = ()) -> bool:
        """True also for a result that had to do without other images than are `unreadable` now."""
        value = self.get(slot)
        return value is None or value["stale"] or value.get("unreadable", []) != list(unreadable)

    def orphans(self) -> list[str]:
        """The places of results whose layers or outside scores are gone."""
        return [
            place
            for place, value in self.contents.results.items()
            if place.startswith((PREFIX, _FORMER_PREFIX)) and isinstance(value, dict)
            if set(value.get("layers", ())) - self.contents.layers.keys()
            or set(value.get("outside", ())) - self.contents.scores.keys()
        ]

    def _systems_slot(self, kind: str, systems: Sequence[System], *settings: int | str) -> Slot:
        own = [system for system in systems if not system.outside]
        layers, matchers = tuple(one.layer for one in own), tuple(self.plan.matcher(one.feature) for one in own)
        # An empty name holds a layer's place, since the order of two systems matters.
        scores = tuple(one.feature * one.outside for one in systems) if len(own) < len(systems) else ()
        return self._slot(kind, layers, matchers, settings=settings, scores=scores)

    def _slot(
        self,
        kind: str,
        layers: tuple[str, ...],
        matchers: tuple[Matcher, ...] = (),
        sides: tuple[Distortion, ...] = (),
        settings: tuple[int | str, ...] = (),
        scores: tuple[str, ...] = (),
    ) -> Slot:
        places = _places(kind, layers, matchers, sides, scores, self._pairing)
        return Slot(*places, self._inputs(layers, matchers, scores, settings), layers, tuple(filter(None, scores)))

    def _key_of(
        self,
        layers: tuple[str, ...],
        matchers: tuple[Matcher, ...],
        scores: tuple[str, ...],
        settings: tuple[int | str, ...],
    ) -> str:
        contents = self.contents
        lineages = [contents.lineage(name if name in contents.layers else None) for name in layers]
        entries = [[_once(part, _entries_key) for part in lineage if part.entries] for lineage in lineages]
        outside = [contents.scores[name] for name in scores if name in contents.scores]
        return key(self._shared, entries, matchers, outside, settings)


@lru_cache(maxsize=4096)
def _places(
    kind: str,
    layers: tuple[str, ...],
    matchers: tuple[Matcher, ...],
    sides: tuple[Distortion, ...],
    scores: tuple[str, ...],
    pairing: str,
) -> tuple[str, str]:
    """Each protocol has places of its own, so that studying one loses nothing of another."""
    settings = [(matcher.name, matcher.shifts, matcher.masks, matcher.enhance) for matcher in matchers]
    place = f"{PREFIX}{kind} {key(layers, settings, sides, *filter(None, (scores, pairing)))}"
    words = [*map(str, matchers), " against ".join(map(str, dict.fromkeys(sides)))]
    former = f"{kind} ({'; '.join(filter(None, words))})" if matchers else kind
    return place, place if scores or pairing else f"{_FORMER_PREFIX}{former} of {list(layers)}"


def _entries_key(layer: Layer) -> str:
    return key(
        [(image, key(entry_bytes(layer.entries[image]))) for image in sorted(layer.entries) if layer.holds(image)]
    )


def _once(source: Source, make_key: Callable[[Source], str]) -> str:
    """Contents never change in place, so the window can ask after every point and every edit at little cost."""
    with _keys_lock:
        known = _keys.pop(id(source), None) or (source, make_key(source))
        _keys[id(source)] = known
        if len(_keys) > _REMEMBERED_KEYS:
            del _keys[next(iter(_keys))]
        return known[1]
