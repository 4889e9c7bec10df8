"""Another project's work brought into this one, with nothing of either lost.

Where the two differ, their histories say who made the change. If both did, both values are kept.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key
from iris_studio.base.wording import counted
from iris_studio.formats.identity_types import Attribute
from iris_studio.formats.images import MAX_IMAGES
from iris_studio.project.changes import BY_IMAGE, Record
from iris_studio.project.checks import authors_name
from iris_studio.project.contents import Contents, ScoreSet
from iris_studio.project.image_files import check_images, seen_from
from iris_studio.project.layers import FLAGGED, NO_VERDICT, Layer, Verdict
from iris_studio.project.project import Project
from iris_studio.project.renumbering import renumbered_history, renumbered_layer

Value = TypeVar("Value")


@dataclass(frozen=True)
class Merged:
    contents: Contents
    notes: list[str] = field(default_factory=list)
    """What came, and where the two sides disagreed."""


def merge(project: Project, path: str | os.PathLike[str]) -> list[str]:
    """Bring in another project's images, layers, verdicts, exclusions, identities, attributes, scores and history.

    Returns sentences that say what came, and what the two disagree on. The other project is left as it is.
    """
    project.require_writer()
    check_images(project)
    notes: list[str] = []
    with Project.open(path, write=False) as theirs:

        def rebuild(ours: Contents) -> Contents:
            found = merged(ours, seen_from(project.path, theirs))
            notes.extend(found.notes)
            return found.contents

        if not twins(project.contents, theirs.contents):
            raise StudioError(f"{path} has none of this project's images. To put two sets together, use `add`.")
        project.restructure(rebuild, images=theirs.store)
    return notes or ["It holds nothing that this project lacks."]


def twins(ours: Contents, theirs: Contents) -> dict[int, int]:
    """For each of our images that they have too, its number there.

    Copies of one project go by name. Otherwise an image is the same when its bytes are, and the name settles a tie.
    """
    named = {image.name: number for number, image in enumerate(theirs.images)}
    if ours.id == theirs.id:
        return {number: named[image.name] for number, image in enumerate(ours.images) if image.name in named}
    alike = defaultdict(list)
    for number, image in enumerate(theirs.images):
        alike[image.digest].append(number)
    found = {}
    for number, image in enumerate(ours.images):
        if same := alike.get(image.digest):
            found[number] = named[image.name] if named.get(image.name) in same else same[0]
    return found


def merged(ours: Contents, theirs: Contents) -> Merged:
    """`theirs` has its paths as ours are seen. Images that only they have go at the end."""
    return _Merge(ours, theirs).result()


def merged_history(ours: Iterable[Record], theirs: Iterable[Record]) -> tuple[Record, ...]:
    """Each edit once, in the order of time. Both have the same image numbers."""
    history = list(ours)
    places = {(record.key(), record.layer_id): place for place, record in enumerate(history)}
    for record in theirs:
        if (place := places.get((record.key(), record.layer_id))) is None:
            history.append(record)
        elif not {*record.images} <= {*(own := history[place]).images}:
            parts = {name: {**getattr(record, name), **getattr(own, name)} for name in BY_IMAGE}
            history[place] = replace(own, images=sorted({*own.images, *record.images}), **parts)  # type: ignore[arg-type]
    return tuple(sorted(history, key=lambda record: record.time))


def joined(ours: Verdict, theirs: Verdict) -> Verdict:
    """Two reviewers' verdicts as one. A doubt prevails."""
    statuses = {ours.status, theirs.status} - {""}
    notes = [ours.note] if theirs.note in ours.note else [theirs.note] if ours.note in theirs.note else None
    return Verdict(FLAGGED if len(statuses) > 1 else "".join(statuses), " | ".join(notes or [ours.note, theirs.note]))


class _Merge:
    def __init__(self, ours: Contents, theirs: Contents) -> None:
        self._theirs = theirs
        self._notes: list[str] = []
        self._origins = twins(ours, theirs)
        self._ours = self._with_their_images(ours)
        self._their_history = renumbered_history(theirs.history, self._origins)
        self._their_layers = [self._as_seen_here(layer) for layer in theirs.layers.values()]
        self._ids: dict[str, str] = {}
        """For each of their layers, the id of the one here that takes its entries."""

    def result(self) -> Merged:
        layers = self._layers()
        names = {layer.id: layer.name for layer in layers.values()}
        their_history = (
            replace(record, layer_id=own, layer=names[own]) if (own := self._ids.get(record.layer_id)) else record
            for record in self._their_history
        )
        history = merged_history(self._ours.history, their_history)
        if new := len(history) - len(self._ours.history):
            self._notes.append(f"{counted(new, 'edit')} joined the history.")
        contents = replace(
            self._ours,
            layers=layers,
            history=history,
            exclusions=self._exclusions(),
            identities=self._identities(),
            attributes=self._attributes(),
            scores=self._scores(),
            settings=self._theirs.settings | self._ours.settings,
            results=self._theirs.results | self._ours.results,
        )
        return Merged(contents, self._notes)

    def _with_their_images(self, ours: Contents) -> Contents:
        theirs, taken = self._theirs, {image.name for image in ours.images}
        lacking = sorted(set(range(len(theirs.images))) - set(self._origins.values()))
        new = [image for image in lacking if theirs.images[image].name not in taken]
        new = [] if theirs.embedded and not ours.embedded else new
        if len(ours.images) + len(new) > MAX_IMAGES:
            raise StudioError(f"Together the two would pass the limit of {MAX_IMAGES:,} images.")
        if left := len(lacking) - len(new):
            self._notes.append(f"Left out: {counted(left, 'image')} with a name that is taken, or no file to link to.")
        if new:
            self._notes.append(f"Added {counted(len(new), 'image')}.")
        self._origins |= dict(enumerate(new, len(ours.images)))
        return replace(
            ours,
            images=ours.images + [theirs.images[image] for image in new],
            locations=ours.locations + [theirs.locations[image] for image in new],
            identities=ours.identities + [None] * len(new),
            attributes={name: values + [None] * len(new) for name, values in ours.attributes.items()},
        )

    def _as_seen_here(self, layer: Layer) -> Layer:
        """With our numbers, and with entries set aside where their image's file is not ours."""
        layer = renumbered_layer(layer, self._origins)
        made_on = {
            image: layer.outdated.get(image) or self._theirs.images[self._origins[image]] for image in layer.entries
        }
        outdated = {image: info for image, info in made_on.items() if info.digest != self._ours.images[image].digest}
        return replace(layer, outdated=outdated)

    def _settler(
        self, part: str, nothing: Value, both: Callable[[int, Value, Value], Value], ids: tuple[str, str] | None = None
    ) -> Callable[[int, Value, Value], Value]:
        """Chooses between our value and theirs for an image, by who has set that `part` since the two parted.

        `both` decides where both have. `ids` names our layer and theirs, for a part that belongs to a layer.
        """
        own, other = (
            {record.key(): record for record in history if ids is None or record.layer_id == ids[side]}
            for side, history in enumerate((self._ours.history, self._their_history))
        )
        by_us = {image for edit in own.keys() - other.keys() for image in getattr(own[edit], part)}
        by_them = {image for edit in other.keys() - own.keys() for image in getattr(other[edit], part)}

        def settle(image: int, ours: Value, theirs: Value) -> Value:
            if ours != theirs and (image in by_us) != (image in by_them):
                return ours if image in by_us else theirs
            if ours == theirs or nothing in (ours, theirs):
                return theirs if ours == nothing else ours
            return both(image, ours, theirs)

        return settle

    def _exclusions(self) -> frozenset[int]:
        settle, ours = self._settler("exclusions", False, lambda *_: True), self._ours.exclusions
        found = ours.difference(self._origins) | {
            image
            for image, old in self._origins.items()
            if settle(image, image in ours, old in self._theirs.exclusions)
        }
        if found != ours:
            self._notes.append(f"{counted(len(found - ours), 'image')} excluded, {len(ours - found):,} included again.")
        return found

    def _identities(self) -> list:
        def keep_ours(image: int, ours: Value, theirs: Value) -> Value:
            labels = (getattr(identity, "label", "") for identity in (ours, theirs))
            self._notes.append("{} stays the eye {}; they have {}.".format(self._ours.images[image].name, *labels))
            return ours

        settle, identities = self._settler("identities", None, keep_ours), list(self._ours.identities)
        for image, old in self._origins.items():
            identities[image] = settle(image, identities[image], self._theirs.identities[old])  # type: ignore[arg-type]
        return identities

    def _attributes(self) -> dict[str, list[Attribute]]:
        attributes, images = dict(self._ours.attributes), range(len(self._ours.images))
        for name, values in self._theirs.attributes.items():
            theirs = [values[self._origins[image]] if image in self._origins else None for image in images]
            pairs = list(zip(attributes.get(name, theirs), theirs, strict=True))
            if any(None not in pair and pair[0] != pair[1] for pair in pairs):
                attributes[f"{name} (theirs)"] = theirs
                self._notes.append(f"The attribute “{name}” differs, so their values are “{name} (theirs)”.")
            else:
                attributes[name] = [other if own is None else own for own, other in pairs]
        return attributes

    def _scores(self) -> dict[str, ScoreSet]:
        scores = dict(self._ours.scores)
        for theirs in self._theirs.scores.values():
            if theirs.key() not in [each.key() for each in scores.values()]:
                name = authors_name(scores, theirs.name, theirs.author)
                scores[name] = replace(theirs, name=name)
                self._notes.append(f"Added the scores “{name}”.")
        return scores

    def _layers(self) -> dict[str, Layer]:
        layers, names, added = dict(self._ours.layers), {}, []
        for theirs in self._their_layers:
            own_id, here = self._id_here(theirs), None
            while here is None:
                if ours := next((layer for layer in layers.values() if layer.id == own_id), None):
                    # What cannot join our layer goes beside it, where a later merge finds it again.
                    here, own_id = self._together(ours, theirs), key(own_id)
                else:
                    here = replace(theirs, name=authors_name(layers, theirs.name, theirs.author), id=own_id)
                    added.append((theirs, here))
                    why = "" if own_id == theirs.id else ", as both sides changed the same images"
                    self._notes.append(f"Added the layer “{here.name}”{why}.")
            layers[here.name], names[theirs.name], self._ids[theirs.id] = here, here.name, here.id
        return layers | {here.name: replace(theirs.renamed(names), id=here.id) for theirs, here in added}

    def _id_here(self, theirs: Layer) -> str:
        """Its own id, unless we have imported or computed the very same layer."""
        ours = self._ours.layers.get(theirs.name)
        if ours is None or ours.id == theirs.id or any(layer.editable or layer.base for layer in (ours, theirs)):
            return theirs.id
        return ours.id if dict(ours.entries) == theirs.entries else theirs.id

    def _together(self, ours: Layer, theirs: Layer) -> Layer | None:
        """One layer with the changes of both, or None if they have changed one entry in different ways."""
        clashes: list[int] = []
        ids = ours.id, theirs.id
        entry: Any = self._settler("replaced", None, lambda image, *_: clashes.append(image), ids)
        taken = [
            image
            for image in {*ours.entries, *theirs.entries} & self._origins.keys()
            if entry(image, ours.entries.get(image), theirs.entries.get(image)) != ours.entries.get(image)
        ]
        if clashes or (taken and ours.editable and len({ours.author, theirs.author} - {""}) > 1):
            return None
        verdict = self._settler("verdicts", NO_VERDICT, lambda _, *both: joined(*both), ids)
        verdicts = {
            image: verdict(image, ours.verdicts.get(image, NO_VERDICT), theirs.verdicts.get(image, NO_VERDICT))
            for image in {*ours.verdicts, *theirs.verdicts} & self._origins.keys()
        }
        if taken:
            self._notes.append(f"“{ours.name}” took their changes to {counted(len(taken), 'image')}.")
        parts = {}
        for name in ("entries", "provenances", "outdated") if taken else ():
            own, other = dict(getattr(ours, name)), getattr(theirs, name)
            for image in taken:
                own.pop(image, None)
            parts[name] = own | {image: other[image] for image in taken if image in other}
        seen = ours.scores_seen or theirs.scores_seen
        return replace(ours, **parts, verdicts={**ours.verdicts, **verdicts}, scores_seen=seen)  # type: ignore[arg-type]
