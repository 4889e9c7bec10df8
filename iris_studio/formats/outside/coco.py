"""COCO: one JSON file of polygons and run-length masks."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from iris_studio.formats.annotations import (
    CORNER,
    NOTE,
    VISIBLE_IRIS,
    WRITTEN_LABELS,
    Annotation,
    Drawing,
    Drawings,
    annotations_of,
    box,
    cropped,
    derived_note,
    from_runs,
    joined_note,
    parse_json,
    run_lengths,
    split_note,
    structure_of,
)
from iris_studio.formats.claims import Quotation
from iris_studio.formats.curves import points_of
from iris_studio.formats.pictures import check_size
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.writing import ExportSource
from iris_studio.geometry.raster import Shape, iris_region
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation

Record = dict[str, Any]


def read(file: SourceFile) -> Drawings:
    document = parse_json(file.text())
    with structure_of("COCO"):
        if isinstance(document, list):
            raise Unreadable("it holds COCO results, which name no images; add them as “annotations” to the set's file")
        labels = {category["id"]: str(category["name"]) for category in document["categories"]}
        by_image = defaultdict(list)
        for record in document["annotations"]:
            by_image[record["image_id"]].append((labels.get(record["category_id"], str(record["category_id"])), record))
        images = document["images"]
        if len({image["id"] for image in images}) < len(images):
            raise Unreadable("two of its images have the same id")
        for image in images:
            name = str(image["file_name"])
            records = by_image[image["id"]] + [
                (key, {NOTE: value}) for key, value in image.get(NOTE, {}).items() if value
            ]
            yield Drawing(
                name, f"{file.name}, {name}", "COCO", records, _annotation, image.get("width"), image.get("height")
            )
        yield Quotation(str(document.get(NOTE, {}).get("provenance", "")))


def write(source: ExportSource) -> Iterator[bytes]:
    labels = enumerate((*WRITTEN_LABELS, VISIBLE_IRIS), 1)
    categories = {role: key for key, role in labels if role not in ("origin", "failure")}
    head = {
        "info": {"description": source.layer},
        NOTE: {"provenance": source.provenance},
        "licenses": [],
        "categories": [{"id": key, "name": role, "supercategory": "eye"} for role, key in categories.items()],
    }
    yield json.dumps(head).encode()[:-1] + b', "annotations": ['
    images, count = [], 0
    for key, (image, entry) in enumerate(source.covered(), 1):
        extra = {"failure": entry.reason} if isinstance(entry, Failure) else {"origin": entry.origin}
        images.append({"id": key, "file_name": image.name, "width": image.width, "height": image.height, NOTE: extra})
        for shape in annotations_of(entry, image) + _visible_iris(entry, (image.height, image.width)):
            if shape.label in categories:
                count += 1
                record = {"id": count, "image_id": key, "category_id": categories[shape.label], **_record(shape)}
                yield (b",\n" if count > 1 else b"\n") + json.dumps(record).encode()
    yield b'\n], "images": ' + json.dumps(images).encode() + b"}\n"


def _visible_iris(entry: Entry, shape: Shape) -> list[Annotation]:
    region = iris_region(entry, shape)
    if region is not None and isinstance(entry, Segmentation) and entry.noise:
        region = region > entry.noise.pixels()
    return (
        [Annotation(VISIBLE_IRIS, "mask", region, derived_note(region))] if region is not None and region.any() else []
    )


def _annotation(label: str, record: Record, shape: Shape) -> Annotation:
    if label == "failure":
        return Annotation(label, "tag", note=str(record.get(NOTE, "")))
    if NOTE in record:
        return Annotation(label, "points", points_of(record[NOTE]) + CORNER)
    outline, group = record.get("segmentation"), record.get("group_id") or None
    note = joined_note(record.get("attributes") or {})
    if not outline:
        return Annotation(label, "box", box(*record["bbox"]))
    if isinstance(outline, dict):
        height, width = outline["size"]
        check_size(width, height)
        if (width, height) == shape != (height, width):
            raise Unreadable("a run-length mask has its width and height the wrong way round")
        runs = _decoded(outline["counts"]) if isinstance(outline["counts"], str) else outline["counts"]
        return Annotation(label, "mask", from_runs(runs, width * height).reshape(width, height).T, note, group)
    polygons = [points_of(polygon) for polygon in (outline if isinstance(outline[0], list) else [outline])]
    if len(polygons) > 1:
        return Annotation(label, "pieces", polygons, group=group)
    return Annotation(label, "polygon", polygons[0], note, group)


def _decoded(text: str) -> list[int]:
    """COCO's packed runs: signed groups of five bits, from the fourth run on as the change from two runs back."""
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 31) << shift
        shift += 5
        if shift > 40:
            raise Unreadable("a run-length mask is damaged")
        if not bits & 32:
            value -= (bits & 16) << (shift - 4)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _record(shape: Annotation) -> Record:
    if shape.kind == "mask":
        patch, left, top = cropped(shape.value)
        runs = {"size": shape.value.shape, "counts": run_lengths(shape.value.T.ravel())}
        record = {"segmentation": runs, "area": int(patch.sum()), "bbox": [left, top, *patch.shape[::-1]]}
        # Training code skips crowds, and annotation tools take only crowds as masks.
        return record | (
            {"iscrowd": 0, "attributes": split_note(shape.note)} if shape.label == VISIBLE_IRIS else {"iscrowd": 1}
        )
    points = (shape.value.outline() if shape.kind == "ellipse" else shape.value).round(3)
    x, y = points.T
    return {
        "segmentation": [points.ravel().tolist()],
        "area": round(float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2, 2),
        "bbox": [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).round(3).tolist()],
        "iscrowd": 0,
        "attributes": split_note(shape.note),
    }
