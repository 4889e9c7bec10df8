"""What a change may do, and what a layer may be called."""

from collections.abc import Collection
from dataclasses import replace

from iris_studio.base.errors import StudioError
from iris_studio.project.changes import Change, given
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Layer
from iris_studio.project.store.columns import EntryTable, PackedEntries, packed_columns
from iris_studio.project.store.damage import Damaged

LONGEST_NAME = 200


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
    for name in {*change.roles, *change.locks, *change.renamed} - contents.layers.keys():
        raise StudioError(f"The project has no layer “{name}”.")
    for name in change.renamed.values():
        check_name(contents, name)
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
