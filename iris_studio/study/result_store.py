"""Where each result lives in the project, and whether its inputs have changed since."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from iris_studio import __version__
from iris_studio.project.contents import Contents, Layer
from iris_studio.project.store.columns import entry_bytes
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import StudyPlan, System
from iris_studio.study.points import Trial

Source = TypeVar("Source")

PREFIX = "study 1: "
"""Its number goes up when the layout of the stored values changes."""
_REMEMBERED_DIGESTS = 64
_digests: dict[int, tuple[object, str]] = {}
_digests_lock = threading.Lock()


class Slot(NamedTuple):
    """A result's place. A result from other inputs has the same key, so a new one replaces it."""

    key: str
    inputs: str
    layers: tuple[str, ...]

    def holding(self, value: dict[str, Any]) -> dict[str, Any]:
        """What to store under the key, as it will read back from the file."""
        return json.loads(json.dumps(value | {"inputs": self.inputs, "layers": self.layers}))


class Ledger:
    """One plan's results, in one state of a project."""

    def __init__(self, contents: Contents, plan: StudyPlan) -> None:
        self.contents, self.plan = contents, plan
        images = _once(contents.images, lambda images: _digest([(image.name, image.digest) for image in images]))
        identities = _once(contents.identities, lambda known: _digest([one and one.label for one in known]))
        shared = __version__, images, identities, sorted(contents.excluded())
        self._inputs = {
            name: _digest(shared, [_once(part, _layer_digest) for part in contents.lineage(name) if part.entries])
            for name in {*plan.layers, plan.truth}
            if name in contents.layers
        }

    def trial(self, trial: Trial) -> Slot:
        sides = f"{trial.first} against {trial.second}" if trial.two_sided else str(trial.first)
        return self._slot(f"rates ({trial.matcher}; {sides})", (trial.layer,), [trial.matcher])

    def accuracy(self, layer: str) -> Slot:
        return self._slot("accuracy", (layer, self.plan.truth or ""), [])

    def significance(self, *systems: System) -> Slot:
        """One system's interval, or the tests between two."""
        matchers = [self.plan.matcher(system.feature) for system in systems]
        layers = tuple(system.layer for system in systems)
        name = f"significance ({'; '.join(map(str, matchers))})"
        return self._slot(name, layers, matchers, self.plan.resamples, self.plan.seed)

    def get(self, slot: Slot) -> dict[str, Any] | None:
        """The stored value, with `stale` set if its inputs have changed."""
        value = self.contents.results.get(slot.key)
        return value | {"stale": value.get("inputs") != slot.inputs} if isinstance(value, dict) else None

    def lacks(self, slot: Slot, unreadable: int = 0) -> bool:
        """True also for a result that had to do without more images than are `unreadable` now."""
        value = self.get(slot)
        return value is None or value["stale"] or value.get("unreadable", 0) > unreadable

    def orphans(self) -> list[str]:
        """The keys of results whose layers are gone."""
        return [
            key
            for key, value in self.contents.results.items()
            if key.startswith(PREFIX) and isinstance(value, dict)
            if not set(value.get("layers", ())) <= self.contents.layers.keys()
        ]

    def _slot(self, name: str, layers: tuple[str, ...], matchers: list[Matcher], *settings: object) -> Slot:
        versions = [matcher.feature.version for matcher in matchers]
        inputs = _digest([self._inputs.get(layer) for layer in layers], versions, settings)
        return Slot(f"{PREFIX}{name} of {list(layers)}", inputs, layers)


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def _layer_digest(layer: Layer) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for image in sorted(layer.entries):
        digest.update(image.to_bytes(4) + entry_bytes(layer.entries[image]))
    return digest.hexdigest()


def _once(source: Source, digest: Callable[[Source], str]) -> str:
    """Contents never change in place, so the window can ask after every point and every edit at little cost."""
    with _digests_lock:
        known = _digests.pop(id(source), None) or (source, digest(source))
        _digests[id(source)] = known
        if len(_digests) > _REMEMBERED_DIGESTS:
            del _digests[next(iter(_digests))]
        return known[1]
