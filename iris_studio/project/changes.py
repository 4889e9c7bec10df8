"""The one kind of change that the journal records, and the line of history that it leaves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from iris_studio.formats.identity_types import Attribute, Identity, IdentityRule
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry
from iris_studio.project.layers import Layer, Role, Verdict
from iris_studio.project.provenance import Provenance

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Location:
    """Where an image's file is, and how it looked when it was hashed."""

    path: str
    """Relative to the project's folder."""
    size: int
    modified: int
    """Nanoseconds since 1970."""


@dataclass(frozen=True)
class Change:
    """One finished edit, applied whole or not at all. Mappings are by image number, and None removes a value."""

    text: str = ""
    layer: str | None = None
    """Where entries and verdicts go. If it does not exist, it is started on `base`."""
    base: str | None = None
    entries: Mapping[int, Entry | None] = field(default_factory=dict)
    provenances: Mapping[int, Provenance] = field(default_factory=dict)
    """Of the entries. `Project.apply` works out those that are not given."""
    verdicts: Mapping[int, Verdict | None] = field(default_factory=dict)
    exclusions: Mapping[int, bool] = field(default_factory=dict)
    identities: Mapping[int, Identity | None] = field(default_factory=dict)
    identity_rule: IdentityRule | None = None
    attributes: Mapping[str, list[Attribute] | None] = field(default_factory=dict)
    """By name, a value for each image."""
    files: Mapping[int, tuple[ImageInfo, Location]] = field(default_factory=dict)
    layers: Mapping[str, Layer | None] = field(default_factory=dict)
    """Whole layers by name, put in or taken out before all else."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    locks: Mapping[str, bool] = field(default_factory=dict)
    """By layer, like `roles`: True ends editing, and False allows it."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """New names of layers, by their old ones."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    results: Mapping[str, Any] = field(default_factory=dict)
    computed: bool = False
    """True for a segmenter's results, which go into a layer that is not editable, and leave no history."""
    scores_visible: bool = False
    author: str = ""
    time: str = ""
    stamp: int = 0
    """A random number that tells this change from one made at the same point in another copy of the project."""

    @property
    def is_edit(self) -> bool:
        """Whether it goes into the history, and listeners hear of it."""
        return bool(self.images or self.identity_rule or self.attributes)

    @property
    def images(self) -> list[int]:
        """The images that it edits."""
        if self.computed:
            return []
        return sorted({*self.entries, *self.verdicts, *self.exclusions, *self.identities})


def given(values: Mapping[Key, Value | None]) -> dict[Key, Value]:
    """The values that a change sets, without those that it removes."""
    return {image: value for image, value in values.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Record:
    """One line of the edit history."""

    time: str
    author: str
    text: str
    layer: str
    images: list[int]
    scores_visible: bool
    layer_id: str = ""
    """A layer's name may pass to another; this does not."""
    stamp: int = 0
    replaced: Mapping[int, Entry | None] = field(default_factory=dict, repr=False)
    """For each entry that the edit set, the layer's own from before."""
    replaced_provenances: Mapping[int, Provenance] = field(default_factory=dict, repr=False)
    verdicts: Mapping[int, Verdict | None] = field(default_factory=dict, repr=False)
    """These three are as the edit set them, so that a value that was overruled can still be read."""
    exclusions: Mapping[int, bool] = field(default_factory=dict, repr=False)
    identities: Mapping[int, Identity | None] = field(default_factory=dict, repr=False)

    def key(self) -> tuple[object, ...]:
        """Equal for one edit in two copies of a project."""
        return self.stamp, self.time, self.author, self.text


BY_IMAGE = ("replaced", "replaced_provenances", "verdicts", "exclusions", "identities")
"""The fields of a record that are mappings by image number."""
