"""LabelMe: a JSON file per image."""

import base64
import json
import math
import posixpath
from typing import Any

import numpy as np

from iris_studio.formats import shapes
from iris_studio.formats.claims import Claim, Findings, Parts
from iris_studio.formats.curves import ellipse, points_of
from iris_studio.formats.images import ImageInfo, open_picture
from iris_studio.formats.shapes import NOTE, Shape
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.tables import heading
from iris_studio.formats.writing import encode_picture
from iris_studio.geometry.segmentation import Entry

_KINDS = {"linestrip": "line", "point": "points"}


def read(file: SourceFile) -> Findings:
    document = shapes.parse_json(file.text())
    with shapes.structure_of("LabelMe"):
        labels = [str(record["label"]) for record in document["shapes"]]
        failure = document.get(NOTE, {}).get("failure")
        if not failure and not any(map(shapes.role_of, labels)):
            raise shapes.no_iris(labels)
        named = str(document.get("imagePath") or "").replace("\\", "/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), named)) if named else file.path
        if provenance := document.get(NOTE, {}).get("provenance"):
            yield f"Provenance: {provenance}"

    def parts(image: ImageInfo) -> Parts:
        # Read again, because each file may hold its whole image and all of them would not fit in memory.
        document = shapes.parse_json(file.text())
        with shapes.structure_of("LabelMe"):
            shapes.check_drawn_on(image, document.get("imageWidth"), document.get("imageHeight"))
            found = [_shape(record, image) for record in document["shapes"] if shapes.role_of(str(record["label"]))]
            return shapes.to_parts(found + [Shape("failure", "tag", note=str(failure))] * bool(failure), image)

    yield Claim(path, file.name, parts)


def write(entry: Entry, image: ImageInfo, provenance: str) -> bytes:
    found = shapes.to_shapes(entry, image)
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


def _shape(record: dict[str, Any], image: ImageInfo) -> Shape:
    label, kind, points = (
        str(record["label"]),
        heading(record.get("shape_type") or "polygon"),
        points_of(record["points"]),
    )
    note = str(record.get("description") or "")
    if kind == "circle":
        radius = math.dist(points[0], points[1])
        return Shape(label, "ellipse", ellipse(points[0, 0], points[0, 1], radius, radius), note)
    if kind == "mask":
        patch = np.asarray(open_picture(base64.b64decode(record["mask"])).convert("L")) > 0
        return Shape(label, kind, shapes.placed(patch, int(points[0, 0]), int(points[0, 1]), image))
    return Shape(label, _KINDS.get(kind, kind), points, note)


def _record(shape: Shape) -> dict[str, Any]:
    value, mask = shape.value, None
    if shape.kind == "mask":
        patch, left, top = shapes.cropped(value)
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
