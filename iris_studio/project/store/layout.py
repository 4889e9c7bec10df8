"""A project's contents as columns, and back. docs/project-file.md describes them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from iris_studio.formats.identity_types import Attribute, Identity, IdentityRule
from iris_studio.formats.images import MAX_IMAGES, MAX_PIXELS, ImageInfo
from iris_studio.project.changes import Location, Record
from iris_studio.project.contents import Contents, ScoreSet
from iris_studio.project.layers import NO_VERDICT, Layer, Role, Verdict
from iris_studio.project.provenance import Provenance
from iris_studio.project.store.columns import EntryTable, PackedEntries, deflated_columns, pack, packed_columns
from iris_studio.project.store.damage import Columns, from_json, numbers, require, texts, to_json, under, within
from iris_studio.project.store.hdf5 import MAX_TABLE_BYTES, Stored

_NO_PROVENANCE = -1


@dataclass(frozen=True)
class _About:
    """The fields of a layer that are stored as JSON."""

    name: str
    role: Role
    description: str
    verdicts: dict[int, Verdict]
    outdated: dict[int, ImageInfo]
    base: str | None
    editable: bool
    author: str
    scores_seen: bool
    settings: dict[str, Any]
    id: str


@dataclass(frozen=True)
class _HistoryLine:
    time: str
    author: str
    text: str
    layer: str
    images: list[int]
    scores_visible: bool
    layer_id: str = ""
    stamp: int = 0
    verdicts: dict[int, Verdict | None] = field(default_factory=dict)
    exclusions: dict[int, bool] = field(default_factory=dict)
    identities: dict[int, Identity | None] = field(default_factory=dict)
    replaced: dict[int, bool] = field(default_factory=dict)
    """For each entry that was set, whether there was one before. Those follow one another in `versions`."""


def to_stored(contents: Contents, packed: dict[str, Columns]) -> Stored:
    """`packed` holds `layer_columns` of each layer, by name."""
    columns = within("images", _image_columns(contents)) | within("marks", _mark_columns(contents))
    for number, layer in enumerate(contents.layers.values()):
        # These two are for other programs, and are not read back.
        kind = "edits" if layer.editable else "algorithm" if layer.role == Role.RESULT else layer.role
        about = _about(layer) | {"kind": kind, "provenance": contents.provenance(layer.name)}
        columns |= within(f"layers/{number}", packed[layer.name] | {"about": to_json(about)})
    columns |= _history_columns(contents.history)
    columns |= {
        name: to_json(getattr(contents, name)) for name in ("settings", "results", "attributes", "identity_rule")
    }
    columns["stamps"] = np.array(contents.stamps, np.uint64)
    if contents.scores:
        columns["score_sets"] = to_json(list(contents.scores.values()))
    if contents.embedded:
        columns["embedded/offsets"] = np.cumsum([0, *(location.size for location in contents.locations)])
    return Stored(columns, contents.id, contents.sequence)


def from_stored(stored: Stored) -> Contents:
    """Raises `Damaged` for columns that make no sense."""
    columns = stored.columns
    images, locations, identities = read_images(under(columns, "images"))
    layers = [layer_from(group, images) for group in layer_groups(columns)]
    attributes = from_json(columns, "attributes", dict[str, list[Attribute]])
    require(all(len(values) == len(images) for values in attributes.values()), "uneven attributes")
    return Contents(
        images=images,
        locations=locations,
        identities=identities,
        layers=by_name(layers),
        attributes=attributes,
        scores=_score_sets(columns),
        identity_rule=from_json(columns, "identity_rule", IdentityRule),
        exclusions=read_exclusions(columns, len(images)),
        history=read_history(columns, len(images)),
        settings=from_json(columns, "settings", dict[str, Any]),
        results=from_json(columns, "results", dict[str, Any]),
        embedded="embedded/offsets" in columns,
        id=stored.id,
        sequence=stored.sequence,
        stamps=tuple(numbers(columns, "stamps", (None,)).tolist()),
    )


def layer_columns(layer: Layer, *, deflated: bool = False) -> Columns:
    columns = (deflated_columns if deflated else packed_columns)(layer.entries)
    provenances = map(layer.provenances.get, np.asarray(columns["image"]).tolist())
    return columns | _provenance_columns(provenances) | {"about": to_json(_about(layer))}


def layer_from(columns: Columns, images: Sequence[ImageInfo]) -> Layer:
    about = vars(from_json(columns, "about", _About))
    require_images([*about["verdicts"], *about["outdated"]], len(images))
    table = EntryTable(columns, len(images))
    table.require_sizes(images, about["outdated"])
    provenances = zip(table.images, _provenances(columns, table), strict=True)
    return Layer(
        entries=PackedEntries(table),
        provenances={image: record for image, record in provenances if record},
        **about,
    )


def layer_groups(columns: Columns) -> list[Columns]:
    count = len({path.split("/")[1] for path in columns if path.startswith("layers/")})
    return [under(columns, f"layers/{number}") for number in range(count)]


def by_name(layers: list[Layer]) -> dict[str, Layer]:
    named = {layer.name: layer for layer in layers}
    require(len(named) == len(layers), "two layers of one name")
    for layer in layers:
        seen = {layer.name}
        while layer.base is not None:
            require(layer.base in named and layer.base not in seen, "a layer whose base is missing")
            seen.add(layer.base)
            layer = named[layer.base]
    return named


def read_images(columns: Columns) -> tuple[list[ImageInfo], list[Location], list[Identity | None]]:
    count = len(names := texts(columns, "name"))
    require(0 < count <= MAX_IMAGES, f"no images, or more than {MAX_IMAGES:,}")
    width, height, size, modified = (
        numbers(columns, name, (count,)) for name in ("width", "height", "size", "modified")
    )
    pixels = width.astype(float) * height
    require(((width > 0) & (pixels > 0) & (pixels <= MAX_PIXELS)).all(), "image sizes out of range")
    digests, paths, subjects, eyes = (texts(columns, name, count) for name in ("sha256", "path", "subject", "eye"))
    whites = numbers(columns, "white", (count,), "f").tolist()
    identity = cache(lambda subject, eye: Identity(subject, eye) if subject else None)
    return (
        list(map(ImageInfo, names, width.tolist(), height.tolist(), digests, whites)),
        list(map(Location, paths, size.tolist(), modified.tolist())),
        list(map(identity, subjects, eyes)),
    )


def read_exclusions(columns: Columns, count: int) -> frozenset[int]:
    images = numbers(columns, "marks/image", (None,))
    require_images(images.tolist(), count)
    return frozenset(images[numbers(columns, "marks/excluded", images.shape) != 0].tolist())


def read_history(columns: Columns, count: int) -> tuple[Record, ...]:
    lines = from_json(columns, "history", list[_HistoryLine])
    require_images(
        [
            image
            for line in lines
            for image in (*line.images, *line.replaced, *line.verdicts, *line.exclusions, *line.identities)
        ],
        count,
    )
    table = EntryTable(under(columns, "versions"), count)
    require(table.images == [image for line in lines for image, had in line.replaced.items() if had], "stray versions")
    versions = zip(table.images, table.rows, _provenances(under(columns, "versions"), table), strict=True)
    history = []
    for line in lines:
        own = list(islice(versions, sum(line.replaced.values())))
        rows = dict.fromkeys(line.replaced) | {image: row for image, row, _ in own}
        provenances = {image: record for image, _, record in own if record}
        history.append(
            Record(**vars(line) | {"replaced": PackedEntries(table, rows)}, replaced_provenances=provenances)
        )
    return tuple(history)


def version_columns(history: Sequence[Record]) -> Columns:
    versions = [(image, entry, record) for record in history for image, entry in record.replaced.items() if entry]
    columns = pack((image, entry) for image, entry, _ in versions)
    records = (record.replaced_provenances.get(image) for image, _, record in versions)
    provenances = [None if image < 0 else next(records) for image in np.asarray(columns["image"]).tolist()]
    return within("versions", columns | _provenance_columns(provenances))


def require_images(images: Iterable[int], count: int) -> None:
    require(all(0 <= image < count for image in images), "an unknown image")


def _score_sets(columns: Columns) -> dict[str, ScoreSet]:
    sets = from_json(columns, "score_sets", list[ScoreSet]) if "score_sets" in columns else []
    sound = (re.fullmatch("[0-9a-f]{64}", each.digest) and 0 < each.size <= MAX_TABLE_BYTES for each in sets)
    require(all(sound) and len({each.name for each in sets}) == len(sets), "no sound “score_sets”")
    return {each.name: each for each in sets}


def _about(layer: Layer) -> dict[str, Any]:
    return {part.name: getattr(layer, part.name) for part in fields(_About)}


def _image_columns(contents: Contents) -> Columns:
    images, locations, identities = contents.images, contents.locations, contents.identities
    return {
        "name": [image.name for image in images],
        "width": np.array([image.width for image in images], np.int32),
        "height": np.array([image.height for image in images], np.int32),
        "sha256": [image.digest for image in images],
        "white": np.array([image.white for image in images], np.float64),
        "path": ["" if contents.embedded else location.path for location in locations],
        "size": np.array([location.size for location in locations], np.int64),
        "modified": np.array([location.modified for location in locations], np.int64),
        "subject": [known.subject if known else "" for known in identities],
        "eye": [known.eye if known else "" for known in identities],
    }


def _mark_columns(contents: Contents) -> Columns:
    """The exclusions and, for other programs, each image's verdict in the last layer that has one."""
    verdicts = {image: verdict for layer in contents.layers.values() for image, verdict in layer.verdicts.items()}
    marked = {image: verdicts.get(image, NO_VERDICT) for image in sorted({*verdicts, *contents.exclusions})}
    return {
        "image": np.array(list(marked), np.int32),
        "status": [verdict.status for verdict in marked.values()],
        "excluded": np.array([image in contents.exclusions for image in marked], np.uint8),
        "note": [verdict.note for verdict in marked.values()],
    }


def _history_columns(history: Sequence[Record]) -> Columns:
    lines = [
        {part.name: getattr(record, part.name) for part in fields(_HistoryLine)}
        | {"replaced": {image: entry is not None for image, entry in record.replaced.items()}}
        for record in history
    ]
    return version_columns(history) | {"history": to_json(lines)}


def _provenance_columns(by_row: Iterable[Provenance | None]) -> Columns:
    places: dict[Provenance, int] = {}
    indices = [places.setdefault(record, len(places)) if record else _NO_PROVENANCE for record in by_row]
    return {"provenance": np.array(indices, np.int32), "provenances": to_json(list(places))}


def _provenances(columns: Columns, table: EntryTable) -> list[Provenance | None]:
    """For each of the table's `rows`."""
    records = [*from_json(columns, "provenances", list[Provenance]), None]
    indices = numbers(columns, "provenance", (table.row_count,), "i")[table.rows]
    require(((indices >= _NO_PROVENANCE) & (indices < len(records) - 1)).all(), "an unknown provenance")
    return [records[index] for index in indices.tolist()]
