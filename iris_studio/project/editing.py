"""The rules of an edit: what may be changed, and what provenance the new entries get."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

from iris_studio.base.errors import StudioError
from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.project.changes import Change, given
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Layer, Role
from iris_studio.project.provenance import Provenance, Way
from iris_studio.project.store.columns import EntryTable, PackedEntries, packed_columns
from iris_studio.project.store.damage import Damaged

LONGEST_NAME = 200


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


def packed(contents: Contents, layer: Layer) -> Layer:
    """The layer with its entries packed, as they will be stored. Refuses what the reader would take for damage."""
    try:
        table = EntryTable(packed_columns(layer.entries), len(contents.images))
        table.require_sizes(contents.images, layer.outdated)
    except Damaged as error:
        raise StudioError(f"These boundaries cannot be stored: they have {error}.") from error
    return replace(layer, entries=PackedEntries(table))


def free_name(taken: Collection[str], wanted: str) -> str:
    """The wanted name of a layer or, if that is taken, the same with a number."""
    candidates = (wanted, *(f"{wanted} {number}" for number in range(2, len(taken) + 3)))
    return next(name for name in candidates if name not in taken)


def authors_name(taken: Collection[str], wanted: str, author: str) -> str:
    """The wanted name of a layer or, if that is taken, the same with its author's."""
    author = "".join(filter(str.isprintable, author))[: LONGEST_NAME // 4]
    return free_name(taken, f"{wanted[: LONGEST_NAME // 2]} by {author}" if wanted in taken and author else wanted)


def check_name(contents: Contents, name: str) -> None:
    """Raise StudioError unless a new layer can have this name."""
    if not name.strip() or not name.isprintable() or len(name) > LONGEST_NAME:
        raise StudioError(f"A layer's name needs 1 to {LONGEST_NAME} printable characters.")
    if name in contents.layers:
        raise StudioError(f"The project already has a layer “{name}”. Choose another name.")


def check_change(contents: Contents, change: Change) -> None:
    """Raise StudioError for a change that is not allowed, or that the project's reader would take for damage."""
    layers = {name: layer for name, layer in {**contents.layers, **change.layers}.items() if layer}
    if orphan := next((layer for layer in layers.values() if layer.base and layer.base not in layers), None):
        raise StudioError(f"The layer “{orphan.name}” holds edits to “{orphan.base}”. Remove it first.")
    for old, new in change.renamed.items():
        if old not in layers:
            raise StudioError(f"The project has no layer “{old}”.")
        check_name(contents, new)
    if target := layers.get(change.layer or ""):
        if change.computed and target.editable:
            raise StudioError(f"“{target.name}” holds edits, which no segmenter may overwrite.")
        if change.entries and not change.computed:
            _check_editable(target, change.author)
    elif change.layer is not None or change.entries or change.verdicts:
        check_name(contents, change.layer or "")
        if change.base is not None and change.base not in layers:
            raise StudioError(f"The project has no layer “{change.base}”.")
    for name, values in change.attributes.items():
        if values is not None and len(values) != len(contents.images):
            raise StudioError(f"The attribute “{name}” needs one value for each of {len(contents.images):,} images.")
    if change.entries:
        packed(contents, Layer("", entries=given(change.entries)))
    for layer in filter(None, change.layers.values()):
        packed(contents, layer)


def _check_editable(layer: Layer, author: str) -> None:
    if not layer.editable:
        raise StudioError(f"“{layer.name}” was imported, computed or locked, and is never changed.")
    if layer.author not in ("", author):
        raise StudioError(f"“{layer.name}” holds the edits of {layer.author}, and you are {author}.")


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
