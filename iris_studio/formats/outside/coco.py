"""COCO: one JSON file of polygons and run-length masks."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from iris_studio.formats import shapes
from iris_studio.formats.claims import Claim, Findings, Parts
from iris_studio.formats.curves import points_of
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.shapes import NOTE, Shape
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.writing import ExportSource
from iris_studio.geometry.segmentation import Failure

Record = dict[str, Any]


def read(file: SourceFile) -> Findings:
    document = shapes.parse_json(file.text())
    with shapes.structure_of("COCO"):
        labels = {category["id"]: str(category["name"]) for category in document["categories"]}
        known = {key for key, label in labels.items() if shapes.role_of(label)}
        by_image = defaultdict(list)
        for record in document["annotations"]:
            if record["category_id"] in known:
                by_image[record["image_id"]].append((labels[record["category_id"]], record))
        images = document["images"]
        if len({image["id"] for image in images}) < len(images):
            raise Unreadable("two of its images have the same id")
        images = [image for image in images if image["id"] in by_image or image.get(NOTE, {}).get("failure")]
        if not images:
            raise shapes.no_iris([labels.get(record["category_id"], "") for record in document["annotations"]])
        for image in images:
            name = str(image["file_name"])
            yield Claim(name, f"{file.name}, {name}", partial(_parts, image, by_image[image["id"]]))
        if provenance := document.get(NOTE, {}).get("provenance"):
            yield f"Provenance: {provenance}"


def write(source: ExportSource) -> Iterator[bytes]:
    categories = {role: key for key, role in enumerate(shapes.LABELS, 1) if role not in ("origin", "failure")}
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
        for shape in shapes.to_shapes(entry, image):
            if shape.label in categories:
                count += 1
                record = {"id": count, "image_id": key, "category_id": categories[shape.label], **_record(shape)}
                yield (b",\n" if count > 1 else b"\n") + json.dumps(record).encode()
    yield b'\n], "images": ' + json.dumps(images).encode() + b"}\n"


def _parts(record: Record, annotations: list[tuple[str, Record]], image: ImageInfo) -> Parts:
    with shapes.structure_of("COCO"):
        shapes.check_drawn_on(image, record.get("width"), record.get("height"))
        parts = shapes.to_parts([_shape(label, annotation, image) for label, annotation in annotations], image)
        extra = record.get(NOTE, {})
        if extra.get("failure"):
            parts["failure"] = str(extra["failure"])
        if extra.get("origin"):
            parts["origin"] = tuple(points_of(extra["origin"])[0].tolist())
        return parts


def _shape(label: str, record: Record, image: ImageInfo) -> Shape:
    outline = record.get("segmentation")
    if not outline:
        return Shape(label, "box")
    if isinstance(outline, dict):
        height, width = outline["size"]
        shapes.check_drawn_on(image, width, height)
        runs = _decoded(outline["counts"]) if isinstance(outline["counts"], str) else outline["counts"]
        return Shape(label, "mask", shapes.from_runs(runs, image.width * image.height).reshape(image.width, -1).T)
    polygons = [points_of(polygon) for polygon in (outline if isinstance(outline[0], list) else [outline])]
    if len(polygons) > 1:
        return Shape(label, "mask", shapes.area_of(polygons, image))
    return Shape(label, "polygon", polygons[0], str((record.get("attributes") or {}).get(NOTE, "")))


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


def _record(shape: Shape) -> Record:
    if shape.kind == "mask":
        patch, left, top = shapes.cropped(shape.value)
        runs = {"size": shape.value.shape, "counts": shapes.run_lengths(shape.value.T.ravel())}
        return {"segmentation": runs, "area": int(patch.sum()), "bbox": [left, top, *patch.shape[::-1]], "iscrowd": 1}
    points = (shape.value.outline() if shape.kind == "ellipse" else shape.value).round(3)
    x, y = points.T
    return {
        "segmentation": [points.ravel().tolist()],
        "area": round(float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2, 2),
        "bbox": [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).round(3).tolist()],
        "iscrowd": 0,
        "attributes": {NOTE: shape.note},
    }
