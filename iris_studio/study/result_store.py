"""Where each result lives in the project, and whether its inputs have changed since."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from iris_studio import __version__
from iris_studio.base.keys import key
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Layer
from iris_studio.project.store.columns import entry_bytes
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import StudyPlan, System
from iris_studio.study.points import Trial

Source = TypeVar("Source")

PREFIX = "study 2: "
"""Its number goes up when the stored values change their layout or their meaning."""
_FORMER_PREFIX = "study 1: "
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

    def holding(self, value: dict[str, Any]) -> dict[str, Any]:
        """The change to a project's results that stores a value, as it will read back from the file."""
        stored = json.loads(json.dumps(value | {"inputs": self.inputs, "layers": self.layers}))
        return {self.former_place: None, self.place: stored}


class ResultStore:
    """One plan's results, in one state of a project."""

    def __init__(self, contents: Contents, plan: StudyPlan) -> None:
        self.contents, self.plan = contents, plan
        layers = [name for name in plan.layers if name in contents.layers]
        self.common = np.all([contents.included(), *map(contents.covered, layers)], axis=0)
        """(images,) bool: those that all of the plan's layers cover, less the excluded. Every result is on these."""
        images = _once(contents.images, key)
        identities = _once(contents.identities, lambda known: key([one and (one.subject, one.eye) for one in known]))
        self._shared = key(__version__, images, identities, contents.identity_rule.guessed, self.common)
        self._inputs = cache(self._key_of)

    def trial(self, trial: Trial) -> Slot:
        return self._slot("rates", (trial.layer,), (trial.matcher,), (trial.first, trial.second))

    def accuracy(self, layer: str) -> Slot:
        return self._slot("accuracy", (layer, self.plan.truth or ""))

    def significance(self, *systems: System) -> Slot:
        """One system's interval, or the tests between two."""
        matchers = tuple(self.plan.matcher(system.feature) for system in systems)
        layers = tuple(system.layer for system in systems)
        return self._slot("significance", layers, matchers, settings=(self.plan.resamples, self.plan.seed))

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
        """The places of results whose layers are gone."""
        return [
            place
            for place, value in self.contents.results.items()
            if place.startswith((PREFIX, _FORMER_PREFIX)) and isinstance(value, dict)
            if not set(value.get("layers", ())) <= self.contents.layers.keys()
        ]

    def _slot(
        self,
        kind: str,
        layers: tuple[str, ...],
        matchers: tuple[Matcher, ...] = (),
        sides: tuple[Distortion, ...] = (),
        settings: tuple[int, ...] = (),
    ) -> Slot:
        return Slot(*_places(kind, layers, matchers, sides), self._inputs(layers, matchers, settings), layers)

    def _key_of(self, layers: tuple[str, ...], matchers: tuple[Matcher, ...], settings: tuple[int, ...]) -> str:
        lineages = [self.contents.lineage(name if name in self.contents.layers else None) for name in layers]
        entries = [[_once(part, _entries_key) for part in lineage if part.entries] for lineage in lineages]
        return key(self._shared, entries, matchers, settings)


@lru_cache(maxsize=4096)
def _places(
    kind: str, layers: tuple[str, ...], matchers: tuple[Matcher, ...], sides: tuple[Distortion, ...]
) -> tuple[str, str]:
    settings = [(matcher.name, matcher.shifts, matcher.masks, matcher.enhance) for matcher in matchers]
    words = [*map(str, matchers), " against ".join(map(str, dict.fromkeys(sides)))]
    former = f"{kind} ({'; '.join(filter(None, words))})" if matchers else kind
    return f"{PREFIX}{kind} {key(layers, settings, sides)}", f"{_FORMER_PREFIX}{former} of {list(layers)}"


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
