"""The provenance that an edit gives its entries."""

from dataclasses import replace
from functools import cache

from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.project.changes import Change, given
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Role
from iris_studio.project.provenance import Provenance, Way


def by_hand(contents: Contents, layer: str | None, image: int) -> Provenance:
    """The provenance of an entry after a person has drawn it, or changed what the layer had."""
    before = contents.provenance_of(layer, image)
    if before is None or not isinstance(contents.entry(layer, image), Segmentation):
        return Provenance(Way.DRAWN)
    before = _continued(contents, layer, image, before)
    return replace(before, corrected=before.way != Way.DRAWN or bool(before.copied_from))


def by_distortion(contents: Contents, layer: str | None, image: int) -> Provenance:
    """The provenance of an entry after a what-if has been applied to it."""
    before = contents.provenance_of(layer, image) or Provenance(Way.UNRECORDED)
    return replace(_continued(contents, layer, image, before), altered=True)


def by_copying(contents: Contents, layer: str, image: int) -> Provenance:
    """The provenance of a copy of this layer's entry."""
    holder = contents.holder(layer, image) or contents.layers[layer]
    record = holder.provenance_of(image).copied(holder.name, truth=holder.role == Role.GROUND_TRUTH)
    return replace(record.copied(layer, truth=contents.layers[layer].role == Role.GROUND_TRUTH), author="", date="")


def signed(contents: Contents, change: Change) -> Change:
    """The change with a full provenance for each of its entries. One that has a date is being put back as it was."""

    @cache
    def sign(record: Provenance) -> Provenance:
        seen = record.scores_seen or change.scores_visible
        return record if record.date else replace(record, author=change.author, date=change.time[:10], scores_seen=seen)

    provenances = {
        image: sign(change.provenances.get(image) or _found_out(contents, change, image, entry))
        for image, entry in given(change.entries).items()
    }
    return replace(change, provenances=provenances)


def _continued(contents: Contents, layer: str | None, image: int, before: Provenance) -> Provenance:
    """Work on an imported ground truth's entry begins as a copy of it."""
    holder = contents.holder(layer, image)
    if holder and holder.role == Role.GROUND_TRUTH and not holder.editable:
        before = before.copied(holder.name, truth=True)
    return replace(before, author="", date="")


def _found_out(contents: Contents, change: Change, image: int, entry: Entry) -> Provenance:
    """Boundaries that equal another layer's came from there, even if the caller does not say so."""
    if not isinstance(entry, Segmentation):
        return Provenance(Way.PROGRAM)
    for layer in sorted(contents.layers.values(), key=lambda layer: layer.role != Role.GROUND_TRUTH):
        other = layer.entries[image] if layer.holds(image) else None
        if isinstance(other, Segmentation) and (other.pupil == entry.pupil or other.limbus == entry.limbus):
            own = replace(layer.provenance_of(image), author="", date="")
            record = own if layer.name == change.layer else by_copying(contents, layer.name, image)
            return record if other == entry else replace(record, altered=True)
    return Provenance(Way.PROGRAM)
