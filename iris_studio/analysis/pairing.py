"""A protocol as people describe it: a subset, a gallery against probes, or a list of pairs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from iris_studio.analysis.attributes import attribute_text, having
from iris_studio.analysis.labels import eye_numbers
from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.formats.outside.pair_lists import PairList, read_pair_list
from iris_studio.project.contents import Contents
from iris_studio.recognition.pairs.protocol import Protocol

Conditions = tuple[tuple[str, tuple[str, ...]], ...]
"""Attributes, each with the values that it may have. An image must meet all of them."""


@dataclass(frozen=True, init=False)
class Pairing:
    """Which images are compared. With no argument, each is compared with every other.

    Parameters
    ----------
    where : mapping, optional
        Only the images with these attributes, such as `{"sensor": "LG4000", "session": [1, 2]}`.
    gallery, probe : mapping, optional
        The same, for the two sides of every pair. They come together, and no image may be on both sides.
    pairs : path or iterable of (name, name), optional
        Only these pairs, each once whichever way round. A table is read at once.
    """

    where: Conditions
    gallery: Conditions
    probe: Conditions
    pairs: PairList | None

    def __init__(
        self,
        where: Mapping[str, Any] | Conditions | None = None,
        gallery: Mapping[str, Any] | Conditions | None = None,
        probe: Mapping[str, Any] | Conditions | None = None,
        pairs: str | os.PathLike[str] | Iterable[tuple[str, str]] | PairList | None = None,
    ) -> None:
        if bool(gallery) != bool(probe):
            raise StudioError("A gallery needs probes, and probes need a gallery. Give both.")
        if gallery and pairs is not None:
            raise StudioError("Give either a gallery with probes or a list of pairs, not both.")
        if isinstance(pairs, str | os.PathLike):
            pairs = read_pair_list(Path(pairs))
        elif not isinstance(pairs, PairList | None):
            pairs = PairList.of(pairs)
        vars(self).update(where=_conditions(where), gallery=_conditions(gallery), probe=_conditions(probe), pairs=pairs)

    def __bool__(self) -> bool:
        return bool(self.where or self.gallery or self.pairs)

    def __str__(self) -> str:
        sides = (
            f"gallery {conditions_text(self.gallery)} against probes {conditions_text(self.probe)}"
            if self.gallery
            else "all pairs"
        )
        pairs = f"the pairs of {self.pairs.source}" if self.pairs else sides
        return f"{pairs} where {conditions_text(self.where)}" if self.where else pairs

    def key(self) -> object:
        return self.where, self.gallery, self.probe, self.pairs

    def narrowed(self, attribute: str, value: object) -> Pairing:
        """The same among the images that have this value."""
        return replace(self, where=(*self.where, *_conditions({attribute: value})))

    def chosen(self, contents: Contents) -> np.ndarray:
        """(images,) bool: those that it speaks of, be they excluded or not."""
        return self.resolved(contents, np.zeros(len(contents.images), np.int32)).paired

    def protocol(self, contents: Contents) -> Protocol:
        """Its pairs, among the images that are of known identity and not excluded."""
        protocol = self.resolved(contents, eye_numbers(contents))
        if self.pairs:
            self.pairs.require_labels_fit([image.name for image in contents.images], protocol)
        return protocol.within(contents.included())

    def resolved(self, contents: Contents, eyes: np.ndarray) -> Protocol:
        """Its pairs, if the images have these eyes. Raises StudioError if it does not fit the project."""
        chosen, gallery, listed = _meeting(contents, self.where), None, None
        if self.gallery:
            gallery, probes = (chosen & _meeting(contents, side) for side in (self.gallery, self.probe))
            if both := np.flatnonzero(gallery & probes).tolist():
                raise StudioError(
                    f"The gallery and the probes ({conditions_text(self.probe)}) share "
                    f"{counted(len(both), 'image')}, such as {contents.images[both[0]].name}. Give each image one side."
                )
            chosen = gallery | probes
        if self.pairs:
            listed = self.pairs.among([image.name for image in contents.images])
            chosen &= listed.images
        return Protocol(eyes, gallery, listed).within(chosen)


def _conditions(given: Mapping[str, Any] | Conditions | None) -> Conditions:
    def texts(values: Any) -> tuple[str, ...]:
        several = isinstance(values, Iterable) and not isinstance(values, str)
        return tuple(dict.fromkeys(str(attribute_text(value)) for value in (values if several else [values])))

    if not isinstance(given, Mapping | tuple | list | None):
        raise StudioError(f"Attributes are given as a mapping, such as {{'session': 1}}, and not as {given!r}.")
    return tuple(
        (name, texts(values)) for name, values in (given.items() if isinstance(given, Mapping) else given or ())
    )


def _meeting(contents: Contents, conditions: Conditions) -> np.ndarray:
    chosen = np.ones(len(contents.images), bool)
    for name, values in conditions:
        chosen &= having(contents, name, values)
    return chosen


def conditions_text(conditions: Conditions) -> str:
    return " and ".join(f"{name}={' or '.join(values)}" for name, values in conditions)


ALL_PAIRS = Pairing()
