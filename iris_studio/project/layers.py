"""A layer: one named source of segmentations."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any

from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry
from iris_studio.project.provenance import Provenance, Way

ACCEPTED, FLAGGED = "accepted", "flagged"


class Role(StrEnum):
    RESULT = "result"
    GROUND_TRUTH = "ground truth"


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a reviewer makes of one layer's entry for an image."""

    status: str = ""
    """Empty, ACCEPTED or FLAGGED."""
    note: str = ""


NO_VERDICT = Verdict()


@dataclass(frozen=True)
class Layer:
    """A layer with a base holds only what differs from it. All mappings are by image number."""

    name: str
    role: Role = Role.RESULT
    description: str = ""
    """Stands in for the provenance of entries that have none, after their count."""
    entries: Mapping[int, Entry] = field(default_factory=dict, repr=False)
    provenances: Mapping[int, Provenance] = field(default_factory=dict, repr=False)
    verdicts: Mapping[int, Verdict] = field(default_factory=dict, repr=False)
    outdated: Mapping[int, ImageInfo] = field(default_factory=dict, repr=False)
    """The images that entries were made on, where the file has changed since. Those entries do not count."""
    base: str | None = None
    editable: bool = False
    author: str = ""
    """Who made it. Only they edit it; anyone else's edits start a layer of their own."""
    scores_seen: bool = False
    """Whether any edit was made with scores in view, even one that was undone."""
    settings: dict[str, Any] = field(default_factory=dict)
    """For a computed layer, what is needed to go on with it."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)

    def holds(self, image: int) -> bool:
        """Whether it has an entry of its own for the image as that is now."""
        return image in self.entries and image not in self.outdated

    def provenance_of(self, image: int) -> Provenance:
        return self.provenances.get(image) or Provenance(Way.UNRECORDED, self.description)

    def renamed(self, names: Mapping[str, str]) -> Layer:
        """The layer, with these layers under their new names wherever it speaks of them."""

        @cache
        def updated(record: Provenance) -> Provenance:
            return replace(record, copied_from=tuple(names.get(name, name) for name in record.copied_from))

        return replace(
            self,
            name=names.get(self.name, self.name),
            base=self.base and names.get(self.base, self.base),
            provenances={image: updated(record) for image, record in self.provenances.items()},
        )
