"""What a project holds, and what a change does to it."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from iris_studio.formats.identity_types import Attribute, Identity, IdentityRule
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry
from iris_studio.project.changes import Change, Location, Record
from iris_studio.project.layers import ACCEPTED, NO_VERDICT, Layer, Role, Verdict
from iris_studio.project.provenance import Provenance, summary


@dataclass(frozen=True, slots=True)
class ScoreSet:
    """Another matcher's scores. The numbers themselves stay on disk until they are needed."""

    name: str
    kind: str
    higher_is_alike: bool
    description: str
    author: str
    date: str
    digest: str
    """The SHA-256 of their bytes, by which the file holds them."""
    size: int

    def key(self) -> object:
        return self.digest, self.higher_is_alike


@dataclass(frozen=True)
class Contents:
    """Never changed in place, so a save or a computation on another thread can hold on to one."""

    images: list[ImageInfo] = field(default_factory=list)
    locations: list[Location] = field(default_factory=list)
    identities: list[Identity | None] = field(default_factory=list)
    layers: dict[str, Layer] = field(default_factory=dict)
    attributes: dict[str, list[Attribute]] = field(default_factory=dict)
    """By name, a value for each image."""
    scores: dict[str, ScoreSet] = field(default_factory=dict)
    identity_rule: IdentityRule = field(default_factory=IdentityRule)
    exclusions: frozenset[int] = frozenset()
    history: tuple[Record, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    embedded: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    sequence: int = 0
    """The number of the last change that these contents hold."""
    stamps: tuple[int, ...] = ()
    """Those of the changes up to `sequence`, as far back as they are known."""

    def lineage(self, name: str | None) -> list[Layer]:
        """A layer, its base, and so on."""
        return [] if name is None else [self.layers[name], *self.lineage(self.layers[name].base)]

    def root(self, name: str | None) -> str | None:
        """The layer that this one's edits began on, or itself."""
        return None if name is None else self.lineage(name)[-1].name

    def holder(self, name: str | None, image: int) -> Layer | None:
        """The layer, or the nearest of its bases, that has an entry for the image."""
        while name is not None:
            if (layer := self.layers[name]).holds(image):
                return layer
            name = layer.base
        return None

    def entry(self, name: str | None, image: int) -> Entry | None:
        """What a layer says about an image. None if the image is uncovered."""
        layer = self.holder(name, image)
        return layer.entries[image] if layer else None

    def covered(self, name: str | None) -> np.ndarray:
        """For each image, whether the layer has an entry for it, be that a failure. No entry is unpacked."""
        covered = np.zeros(len(self.images), bool)
        for layer in self.lineage(name):
            covered[list(set(layer.entries).difference(layer.outdated))] = True
        return covered

    def provenance_of(self, name: str | None, image: int) -> Provenance | None:
        layer = self.holder(name, image)
        return layer.provenance_of(image) if layer else None

    def provenance(self, name: str) -> str:
        """Where a layer's entries came from, in words, for exports and reports."""
        truths = [layer.name for layer in self.layers.values() if layer.role == Role.GROUND_TRUTH]
        return summary((record for _, record in self._provenances(name)), truths, scores_seen=self.scores_seen(name))

    def scores_seen(self, name: str) -> bool:
        return any(layer.scores_seen for layer in self.lineage(name))

    def copies(self, name: str, of: str) -> list[int]:
        """The images whose entries in one layer were taken from another, and perhaps corrected since.

        Agreement between the two layers on these images proves nothing. A layer's base counts as copied.
        """
        bases = {layer.name for layer in self.lineage(name)[1:]}
        return sorted(
            image
            for image, record in self._provenances(name)
            if (source := self.holder(of, image))
            if {of, source.name}.intersection(record.copied_from) or (source.name in bases and name != of)
        )

    def verdict(self, name: str | None, image: int) -> Verdict:
        """The layer's verdict on the image, or else that of the layer that it continues."""
        return next((layer.verdicts[image] for layer in self.lineage(name) if image in layer.verdicts), NO_VERDICT)

    def verdicts(self, name: str | None) -> dict[int, Verdict]:
        """`verdict` of every image that has one."""
        found = {image: verdict for layer in self.lineage(name)[::-1] for image, verdict in layer.verdicts.items()}
        return {image: verdict for image, verdict in found.items() if verdict != NO_VERDICT}

    def outdated(self) -> list[int]:
        """The images that have changed since some layer's entry for them was made."""
        return sorted({image for layer in self.layers.values() for image in layer.outdated})

    def excluded(self) -> list[int]:
        return sorted(self.exclusions)

    def included(self) -> np.ndarray:
        """For each image, whether it is not excluded."""
        included = np.ones(len(self.images), bool)
        included[list(self.exclusions)] = False
        return included

    def stamp(self, sequence: int) -> int:
        """The stamp of one of the changes that these contents hold, or 0 if it had none."""
        back = self.sequence - sequence + 1
        return self.stamps[-back] if 0 < back <= len(self.stamps) else 0

    def after(self, change: Change) -> Contents:
        layers, history = _merged(self.layers, change.layers), self.history
        for name in {*change.roles, *change.locks} & layers.keys():
            role, locked = change.roles.get(name, layers[name].role), change.locks.get(name, not layers[name].editable)
            layers = layers | {name: replace(layers[name], role=role, editable=not locked)}
        if change.renamed:
            layers = {layer.name: layer for layer in (each.renamed(change.renamed) for each in layers.values())}
            names = {layer.id: layer.name for layer in layers.values()}
            history = tuple(replace(record, layer=names.get(record.layer_id, record.layer)) for record in history)
        if change.files:
            layers = {name: self._with_new_files(layer, change) for name, layer in layers.items()}
        before = None if change.layer is None else layers.get(change.layer) or self._started(change)
        if before:
            layers = layers | {before.name: _edited(before, change)}
        if change.is_edit:
            history += (_record(change, before),)
        flips = {image for image, excluded in change.exclusions.items() if excluded != (image in self.exclusions)}
        return replace(
            self,
            images=_put(self.images, {image: info for image, (info, _) in change.files.items()}),
            locations=_put(self.locations, {image: location for image, (_, location) in change.files.items()}),
            identities=_put(self.identities, change.identities),
            identity_rule=change.identity_rule or self.identity_rule,
            attributes=_merged(self.attributes, change.attributes),
            layers=layers,
            exclusions=self.exclusions ^ flips if flips else self.exclusions,
            history=history,
            settings=_merged(self.settings, change.settings),
            results=_merged(self.results, change.results),
            sequence=self.sequence + 1,
            stamps=(*self.stamps, change.stamp),
        )

    def inverse(self, change: Change) -> Change:
        """The change that takes an edit back."""
        layer = self.layers.get(change.layer or "") or Layer("")
        held = [image for image in change.entries if layer.holds(image)]
        return Change(
            change.text,
            change.layer,
            entries=dict.fromkeys(change.entries) | {image: layer.entries[image] for image in held},
            provenances={image: layer.provenance_of(image) for image in held},
            verdicts={image: layer.verdicts.get(image) for image in change.verdicts},
            exclusions={image: image in self.exclusions for image in change.exclusions},
            identities={image: self.identities[image] for image in change.identities},
            identity_rule=change.identity_rule and self.identity_rule,
            attributes={name: self.attributes.get(name) for name in change.attributes},
            layers={name: self.layers.get(name) for name in change.layers},
            roles={name: self.layers[name].role for name in change.roles},
            locks={name: not self.layers[name].editable for name in change.locks},
            renamed={new: old for old, new in change.renamed.items()},
        )

    def _provenances(self, name: str) -> Iterator[tuple[int, Provenance]]:
        seen: set[int] = set()
        for layer in self.lineage(name):
            own, unrecorded = set(layer.entries).difference(layer.outdated, seen), layer.provenance_of(-1)
            yield from ((image, layer.provenances.get(image, unrecorded)) for image in own)
            seen |= own

    def _started(self, change: Change) -> Layer:
        role = self.layers[change.base].role if change.base else Role.RESULT
        name, number = str(change.layer), f"{self.sequence:x}-{change.stamp:x}"
        return Layer(name, role, base=change.base, editable=True, author=change.author, id=number)

    def _with_new_files(self, layer: Layer, change: Change) -> Layer:
        """Entries are set aside while their image is another, and count again if it comes back."""
        outdated, verdicts = dict(layer.outdated), dict(layer.verdicts)
        for image, (info, _) in change.files.items():
            if info.digest == self.images[image].digest:
                continue
            if image in layer.entries and outdated.setdefault(image, self.images[image]).digest == info.digest:
                del outdated[image]
            elif verdicts.get(image, NO_VERDICT).status == ACCEPTED:
                verdicts[image] = replace(verdicts[image], status="")
        same = (outdated, verdicts) == (layer.outdated, layer.verdicts)
        return layer if same else replace(layer, outdated=outdated, verdicts=verdicts)


def _edited(layer: Layer, change: Change) -> Layer:
    cleared = dict.fromkeys(change.entries)
    return replace(
        layer,
        entries=_merged(layer.entries, change.entries),
        provenances=_merged(layer.provenances, cleared | dict(change.provenances)),
        outdated=_merged(layer.outdated, cleared),
        verdicts=_merged(layer.verdicts, change.verdicts),
        author=layer.author or (change.author if change.entries else ""),
        scores_seen=layer.scores_seen or (change.scores_visible and bool(change.entries)),
    )


def _record(change: Change, before: Layer | None) -> Record:
    layer = before or Layer("")
    return Record(
        change.time,
        change.author,
        change.text,
        layer.name,
        change.images,
        change.scores_visible,
        before.id if before else "",
        change.stamp,
        {image: layer.entries.get(image) for image in change.entries},
        {image: layer.provenance_of(image) for image in change.entries if image in layer.entries},
        change.verdicts,
        change.exclusions,
        change.identities,
    )


def _merged(old: Any, new: Mapping[Any, Any]) -> Any:
    """The old mapping itself if nothing changes, since callers remember what they have seen by identity."""
    if not any(value is not None or name in old for name, value in new.items()):
        return old
    merged = {**old, **new}
    for name, value in new.items():
        if value is None:
            del merged[name]
    return merged


def _put(old: list[Any], new: Mapping[int, Any]) -> list[Any]:
    return [new.get(image, value) for image, value in enumerate(old)] if new else old
