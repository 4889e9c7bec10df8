"""LabelMe: a JSON file per image."""

import base64
import json
import math
import posixpath
from typing import Any

import numpy as np

from iris_studio.formats.annotations import (
    NOTE,
    Annotation,
    Drawing,
    Drawings,
    annotations_of,
    box,
    cropped,
    parse_json,
    placed,
    structure_of,
)
from iris_studio.formats.claims import Quotation
from iris_studio.formats.curves import ellipse, points_of
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.pictures import read_samples
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.writing import encode_picture
from iris_studio.geometry.raster import Shape
from iris_studio.geometry.segmentation import Entry

_KINDS = {"linestrip": "line", "point": "points", "rectangle": "box", "oriented_rectangle": "box", "rotation": "box"}


def read(file: SourceFile) -> Drawings:
    document = parse_json(file.text())
    with structure_of("LabelMe"):
        records = [(str(record["label"]), record) for record in document["shapes"]]
        if failure := document.get(NOTE, {}).get("failure"):
            records.append(("failure", {"shape_type": "tag", "points": [], "description": failure}))
        named = str(document.get("imagePath") or "").replace("\\", "/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), named)) if named else file.path
        yield Drawing(
            path, file.name, "LabelMe", records, _annotation, document.get("imageWidth"), document.get("imageHeight")
        )
        yield Quotation(str(document.get(NOTE, {}).get("provenance", "")))


def write(entry: Entry, image: ImageInfo, provenance: str) -> bytes:
    found = annotations_of(entry, image)
    document = {
        "version": "5.7.0",
        "flags": {},
        "shapes": [_record(shape) for shape in found if shape.kind != "tag"],
        "imagePath": posixpath.basename(image.name),
        "imageData": None,
        "imageHeight": image.height,
        "imageWidth": image.width,
        NOTE: {"provenance": provenance} | {shape.label: shape.note for shape in found if shape.kind == "tag"},
    }
    return json.dumps(document).encode()


def _annotation(label: str, record: dict[str, Any], shape: Shape) -> Annotation:
    kind = str(record.get("shape_type") or "polygon").strip().lower()
    points = points_of(record["points"])
    value: object = points
    if kind == "circle":
        radius = math.dist(points[0], points[1])
        kind, value = "ellipse", ellipse(points[0, 0], points[0, 1], radius, radius)
    elif kind == "mask":
        patch = np.atleast_3d(read_samples(base64.b64decode(record["mask"]))).max(axis=2) > 0
        value = placed(patch, int(points[0, 0]), int(points[0, 1]), shape)
    elif kind == "rectangle" and len(points) == 2:
        value = box(*points[0], *(points[1] - points[0]))
    return Annotation(
        label, _KINDS.get(kind, kind), value, str(record.get("description") or ""), record.get("group_id")
    )


def _record(shape: Annotation) -> dict[str, Any]:
    value, mask = shape.value, None
    if shape.kind == "mask":
        patch, left, top = cropped(value)
        kind, points = "mask", [[left, top], [left + patch.shape[1] - 1, top + patch.shape[0] - 1]]
        mask = base64.b64encode(encode_picture(patch)).decode()
    elif shape.kind == "ellipse" and value.a == value.b:
        kind, points = "circle", [[value.x, value.y], [value.x + value.a, value.y]]
    elif shape.kind == "ellipse":
        kind, points = "polygon", value.outline().tolist()
    else:
        kind, points = {"line": "linestrip", "points": "point"}.get(shape.kind, shape.kind), value.tolist()
    fixed: dict[str, Any] = {"group_id": None, "flags": {}, "mask": mask}
    return {
        "label": shape.label,
        "shape_type": kind,
        "points": np.asarray(points, float).tolist(),
        "description": shape.note,
        **fixed,
    }
