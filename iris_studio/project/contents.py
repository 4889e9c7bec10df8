"""What a project holds, and the one kind of change that the journal records."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from iris_studio.formats.identities import Attribute, Identity, IdentityRule
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry

ACCEPTED, FLAGGED = "accepted", "flagged"
SCORES_SEEN = "edited with scores in view"


class Kind(StrEnum):
    ALGORITHM = "algorithm"
    GROUND_TRUTH = "ground truth"
    EDITS = "edits"


@dataclass(frozen=True)
class Layer:
    """One named source of segmentations. A layer of edits holds only what differs from its base."""

    name: str
    kind: Kind
    provenance: str
    entries: Mapping[int, Entry] = field(default_factory=dict, repr=False)
    base: str | None = None
    scores_seen: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    """For a computed layer, what is needed to go on with it."""


class Location(NamedTuple):
    """Where an image's file is, and how it looked when it was hashed."""

    path: str
    """Relative to the project's folder."""
    size: int
    modified: int
    """Nanoseconds since 1970."""


@dataclass(frozen=True, slots=True)
class Mark:
    """A reviewer's verdict on an image."""

    status: str = ""
    """Empty, or one of ACCEPTED and FLAGGED."""
    excluded: bool = False
    note: str = ""


UNMARKED = Mark()


@dataclass(frozen=True, slots=True)
class Record:
    """One line of the edit history."""

    time: str
    author: str
    text: str
    layer: str
    images: list[int]
    scores_visible: bool


@dataclass(frozen=True)
class Change:
    """One finished edit, applied whole or not at all. Images are indices, and None removes a value."""

    text: str = ""
    layer: str | None = None
    """The layer of edits that `entries` go to. If it does not exist, it is started on `base`."""
    base: str | None = None
    entries: Mapping[int, Entry | None] = field(default_factory=dict)
    identities: Mapping[int, Identity | None] = field(default_factory=dict)
    marks: Mapping[int, Mark] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    results: Mapping[str, Any] = field(default_factory=dict)
    scores_visible: bool = False
    author: str = ""
    time: str = ""

    @property
    def images(self) -> list[int]:
        return sorted({*self.entries, *self.identities, *self.marks})


@dataclass(frozen=True)
class Contents:
    """Never changed in place, so a save or a computation on another thread can hold on to one."""

    images: list[ImageInfo] = field(default_factory=list)
    locations: list[Location] = field(default_factory=list)
    identities: list[Identity | None] = field(default_factory=list)
    layers: dict[str, Layer] = field(default_factory=dict)
    attributes: dict[str, list[Attribute]] = field(default_factory=dict)
    """By name, a value for each image."""
    identity_rule: IdentityRule = field(default_factory=IdentityRule)
    marks: dict[int, Mark] = field(default_factory=dict)
    history: tuple[Record, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    embedded: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    sequence: int = 0
    """The number of the last change that these contents hold."""

    def lineage(self, name: str | None) -> list[Layer]:
        """A layer, its base, and so on."""
        return [] if name is None else [self.layers[name], *self.lineage(self.layers[name].base)]

    def root(self, name: str | None) -> str | None:
        """The layer that this one's edits began on, or itself."""
        return None if name is None else self.lineage(name)[-1].name

    def entry(self, name: str | None, image: int) -> Entry | None:
        while name is not None:
            layer = self.layers[name]
            if image in layer.entries:
                return layer.entries[image]
            name = layer.base
        return None

    def excluded(self) -> list[int]:
        return [image for image, mark in self.marks.items() if mark.excluded]

    def included(self) -> np.ndarray:
        """For each image, whether it is not excluded."""
        included = np.ones(len(self.images), bool)
        included[self.excluded()] = False
        return included

    def after(self, change: Change) -> Contents:
        layers, identities, history = self.layers, self.identities, self.history
        if change.layer is not None:
            origin = f"edits to {change.base}" if change.base else "drawn by hand"
            layer = layers.get(change.layer) or Layer(change.layer, Kind.EDITS, origin, base=change.base)
            seen = layer.scores_seen or change.scores_visible
            layers = layers | {
                layer.name: replace(layer, entries=_merged(layer.entries, change.entries), scores_seen=seen)
            }
        if change.identities:
            identities = [change.identities.get(image, known) for image, known in enumerate(identities)]
        if change.images:
            history += (
                Record(
                    change.time, change.author, change.text, change.layer or "", change.images, change.scores_visible
                ),
            )
        return replace(
            self,
            layers=layers,
            identities=identities,
            history=history,
            marks=_merged(self.marks, change.marks, UNMARKED),
            settings=_merged(self.settings, change.settings),
            results=_merged(self.results, change.results),
            sequence=self.sequence + 1,
        )

    def inverse(self, change: Change) -> Change:
        """The change that takes `change` back."""
        own = self.layers[change.layer].entries if change.layer in self.layers else {}
        return Change(
            change.text,
            change.layer,
            entries={image: own.get(image) for image in change.entries},
            identities={image: self.identities[image] for image in change.identities},
            marks={image: self.marks.get(image, UNMARKED) for image in change.marks},
        )


def _merged(old: Mapping[Any, Any], new: Mapping[Any, Any], absent: Any = None) -> dict[Any, Any]:
    merged = {**old, **new}
    for key, value in new.items():
        if value == absent:
            del merged[key]
    return merged
