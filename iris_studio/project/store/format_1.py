"""Projects and journals of format 1, brought up to date.

That format kept provenance as prose, and marks by image. This is the one place that reads such prose, and it claims no
more than the words prove.
"""

import base64
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.coverage import MISSING, takes_missing_as_failed
from iris_studio.project.editing import by_copying, by_distortion, by_hand, signed
from iris_studio.project.layers import NO_VERDICT, Layer, Role, Verdict
from iris_studio.project.provenance import Provenance, Way
from iris_studio.project.store import layout
from iris_studio.project.store.columns import EntryTable, PackedEntries
from iris_studio.project.store.damage import Columns, Damaged, from_json, numbers, parsed, require, texts, under
from iris_studio.project.store.hdf5 import Stored

_SEGMENTERS_VERSION = "1.0"
_BY_HAND = re.compile(r"Type exact values|[A-Z][a-z_]+ the (pupil|limbus|centre|origin|unwrapping|upper|lower)\b.*")
_FOR_MARKS = "drawn"


@dataclass(frozen=True)
class _About:
    name: str
    kind: str
    provenance: str
    base: str | None
    scores_seen: bool
    settings: dict[str, Any]


@dataclass(frozen=True)
class _Line:
    text: str
    layer: str | None
    base: str | None
    settings: dict[str, Any]
    results: dict[str, Any]
    scores_visible: bool
    author: str
    time: str
    entries: dict[str, tuple[str, list[int], str]]
    removed: list[int]
    identities: list[tuple[int, tuple[str, str] | None]]
    marks: list[tuple[int, tuple[str, bool, str]]]


def from_stored(stored: Stored) -> Contents:
    columns = stored.columns | layout.version_columns([])
    count = len(texts(columns, "images/name"))
    images, locations, identities = layout.read_images(under(columns, "images") | {"white": np.zeros(count)})
    contents = Contents(
        images,
        locations,
        identities,
        exclusions=layout.read_exclusions(columns, count),
        history=layout.read_history(columns, count),
        settings=from_json(columns, "settings", dict[str, Any]),
        results=from_json(columns, "results", dict[str, Any]),
        embedded="embedded/offsets" in columns,
        id=stored.id,
        sequence=stored.sequence,
    )
    layers = [_layer(contents, group, number) for number, group in enumerate(layout.layer_groups(columns))]
    contents = replace(contents, layers=layout.by_name(layers))
    ids = {layer.name: layer.id for layer in layers}
    history = tuple(replace(record, layer_id=ids.get(record.layer, "")) for record in contents.history)
    contents = _with_edits_traced(replace(contents, history=history))
    marked = numbers(columns, "marks/image", (None,)).tolist()
    verdicts = map(Verdict, *(texts(columns, f"marks/{name}", len(marked)) for name in ("status", "note")))
    return replace(
        contents, layers=contents.layers | _with_verdicts(contents, dict(zip(marked, verdicts, strict=True)))
    )


def change_from(text: bytes, contents: Contents) -> Change:
    """One line of a journal."""
    line = parsed(text, _Line, "line")
    try:
        arrays = {
            name: np.frombuffer(base64.b64decode(data), kind).reshape(shape)
            for name, (kind, shape, data) in line.entries.items()
        }
        failures = [cell.decode(errors="surrogateescape") for cell in arrays["failure"].tolist()] if arrays else []
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise Damaged("bad entries") from error
    entries = _entries({**arrays, "failure": failures}, contents) if arrays else {}
    require(line.base is None or line.base in contents.layers, "an unknown layer")
    change = Change(
        **{name: getattr(line, name) for name in ("text", "layer", "base", "settings", "results")},
        **{name: getattr(line, name) for name in ("scores_visible", "author", "time")},
        entries={**entries, **dict.fromkeys(line.removed)},
        identities={image: known and Identity(*known) for image, known in line.identities},
        exclusions={image: excluded for image, (_, excluded, _) in line.marks},
        layers=_with_verdicts(contents, {image: Verdict(status, note) for image, (status, _, note) in line.marks}),
    )
    edited = line.layer if line.layer in contents.layers else line.base
    traced = {image: record for image in entries if (record := _traced(contents, edited, image, line.text))}
    return signed(contents, replace(change, provenances=traced))


def _entries(columns: Columns, contents: Contents) -> PackedEntries:
    table = EntryTable(columns, len(contents.images))
    table.require_sizes(contents.images, {})
    return PackedEntries(table)


def _layer(contents: Contents, columns: Columns, number: int) -> Layer:
    about, entries = from_json(columns, "about", _About), _entries(columns, contents)
    edits = about.kind == "edits"
    layer = Layer(
        about.name,
        Role.GROUND_TRUTH if about.kind == "ground truth" else Role.RESULT,
        "of unrecorded origin" if edits else about.provenance,
        entries,
        base=about.base,
        editable=edits,
        scores_seen=about.scores_seen,
        settings=about.settings,
        id=f"{contents.id}-{number}",
    )
    if method := about.settings.get("method"):
        made = Provenance(Way.SEGMENTER, str(method), _SEGMENTERS_VERSION)
        rows = zip(np.asarray(columns["image"]).tolist(), texts(columns, "failure"), strict=True)
        crashes = [image for image, reason in rows if reason.startswith(f"{method} failed (")]
        provenances = dict.fromkeys(entries, made) | dict.fromkeys(crashes, replace(made, crashed=True))
        return replace(layer, provenances=provenances)
    lacking = [image for image in range(len(contents.images)) if image not in entries]
    lacking = [image for image in lacking if image not in contents.exclusions]
    if not edits and lacking and takes_missing_as_failed(len(lacking), len(contents.images)):
        return replace(layer, entries={**entries, **dict.fromkeys(lacking, Failure(MISSING))})
    return layer


def _with_edits_traced(contents: Contents) -> Contents:
    """Go through the history, which has the texts of the edits but not their boundaries."""
    final = contents.layers
    traced = {name: replace(layer, entries={}) if layer.editable else layer for name, layer in final.items()}
    own: dict[str, tuple[dict, dict]] = {name: ({}, {}) for name, layer in final.items() if layer.editable}
    for name, (entries, provenances) in own.items():
        traced[name] = replace(traced[name], entries=entries, provenances=provenances)
    so_far, authors = replace(contents, layers=traced), {}
    for record in (record for record in contents.history if record.layer in own):
        entries, provenances = own[record.layer]
        authors[record.layer] = record.author
        for image in (image for image in record.images if image in final[record.layer].entries):
            if record.text == "Revert":
                entries.pop(image, None)
                continue
            before = so_far.provenance_of(record.layer, image)
            # What an undo or a program did is not known, but a copy of the ground truth must not be forgotten.
            unknown = Provenance(Way.UNRECORDED, from_truth=bool(before and before.from_truth))
            found = _traced(so_far, record.layer, image, record.text) or unknown
            seen = found.scores_seen or record.scores_visible
            provenances[image] = replace(found, author=record.author, date=record.time[:10], scores_seen=seen)
            entries[image] = final[record.layer].entries[image]
    layers = dict(final)
    for name, (_, provenances) in own.items():
        kept = {image: _checked(contents, name, image, found) for image, found in provenances.items()}
        layers[name] = replace(final[name], provenances=kept, author=authors.get(name, ""))
    return replace(contents, layers=layers)


def _checked(contents: Contents, name: str, image: int, found: Provenance) -> Provenance:
    """Where the history is silent, an entry that equals a ground truth's is a copy of it."""
    for truth in contents.layers.values() if found.way == Way.UNRECORDED and not found.copied_from else ():
        if truth.role == Role.GROUND_TRUTH and truth.entries.get(image) == contents.entry(name, image):
            return found.copied(truth.name, truth=True)
    return found


def _traced(contents: Contents, layer: str | None, image: int, text: str) -> Provenance | None:
    if (source := text.removeprefix("Take the boundaries of ")) != text:
        gone = Provenance(Way.UNRECORDED, copied_from=(source,))
        return by_copying(contents, source, image) if source in contents.layers else gone
    if (method := text.removeprefix("Segment with ")) != text:
        return Provenance(Way.SEGMENTER, method, _SEGMENTERS_VERSION)
    if text.startswith("Apply "):
        return by_distortion(contents, layer, image)
    return by_hand(contents, layer, image) if _BY_HAND.fullmatch(text) else None


def _with_verdicts(contents: Contents, verdicts: dict[int, Verdict]) -> dict[str, Layer]:
    """The layers that change. A mark showed in every layer, so it goes to each that continues no other."""
    roots = [layer for layer in contents.layers.values() if layer.base is None]
    if not roots and any(verdict != NO_VERDICT for verdict in verdicts.values()):
        roots = [Layer(_FOR_MARKS, editable=True, id=f"{contents.id}-{_FOR_MARKS}")]
    merged = ((layer, {**layer.verdicts, **verdicts}) for layer in roots if verdicts)
    return {
        layer.name: replace(layer, verdicts={image: one for image, one in own.items() if one != NO_VERDICT})
        for layer, own in merged
    }
