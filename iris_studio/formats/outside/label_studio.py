"""Label Studio's JSON and JSON-MIN: a list of tasks, with coordinates in per cent of the image."""

import math
from collections import defaultdict
from typing import Any
from urllib.parse import unquote

import numpy as np

from iris_studio.formats.annotations import Annotation, Drawing, Drawings, box, parse_json, structure_of
from iris_studio.formats.curves import checked, ellipse, points_of
from iris_studio.formats.images import SUFFIXES, suffix
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.geometry.raster import Shape

_TOOL = "Label Studio"
Record = dict[str, Any]


def read(file: SourceFile) -> Drawings:
    document = parse_json(file.text())
    with structure_of(_TOOL):
        for task in document if isinstance(document, list) else [document]:
            path = _image_of(task)
            for regions in _annotations_of(task):
                records = [(str(label), each) for each in regions for label in _labels_of(each)]
                size = [records[0][1].get(f"original_{side}") for side in ("width", "height")] if records else []
                yield Drawing(path, f"{file.name}, {path}", _TOOL, records, _annotation, *size)


def _image_of(task: Record) -> str:
    """The field with the image has any name, and holds an address."""
    for value in (*task.get("data", task).values(), task.get("file_upload")):
        address, _, query = unquote(str(value)).partition("?")
        if suffix(path := query.removeprefix("d=") if query.startswith("d=") else address) in SUFFIXES:
            return path
    return f"task {task.get('id')}"


def _annotations_of(task: Record) -> list[list[Record]]:
    """The regions that each annotator drew, or else those that a model predicted."""
    if "data" not in task:
        lists = (value for value in task.values() if isinstance(value, list))
        return [[each for value in lists for each in value if isinstance(each, dict)]]
    done = [each for each in task.get("annotations") or task.get("completions") or [] if not each.get("was_cancelled")]
    found = []
    for annotation in done or [each for each in task.get("predictions", []) if isinstance(each, dict)]:
        # A region and its label may be two results with one id.
        regions: dict[object, Record] = defaultdict(dict)
        for index, result in enumerate(annotation["result"]):
            regions[result.get("id", index)] |= result | result.get("value", {})
        found.append([*regions.values()])
    return found


def _labels_of(region: Record) -> list[object]:
    return [label for key, labels in region.items() if key.endswith("labels") for label in labels]


def _annotation(label: str, region: Record, shape: Shape) -> Annotation:
    unit = np.array(shape[::-1]) / 100
    if "rle" in region:
        return Annotation(label, "mask", _brushed(region["rle"], shape), group=label)
    if "points" in region:
        return Annotation(label, "polygon", points_of(region["points"]) * unit)
    if "vertices" in region:
        points = points_of([[each["x"], each["y"]] for each in region["vertices"]]) * unit
        return Annotation(label, "polygon" if region.get("closed") else "line", points)
    if "x" not in region:
        return Annotation(label, "tag")
    x, y = checked([region["x"], region["y"]]) * unit
    degrees = float(region.get("rotation") or 0)
    if "radiusX" in region:
        a, b = checked([region["radiusX"], region["radiusY"]]) * unit
        return Annotation(label, "ellipse", ellipse(x, y, a, b, math.radians(degrees)))
    if "height" in region:
        width, height = checked([region["width"], region["height"]]) * unit
        return Annotation(label, "box", box(x, y, width, height, degrees, pivot=0))
    return Annotation(label, "points", np.array([[x, y]]))


def _brushed(packed: list[int], shape: Shape) -> np.ndarray:
    """A brush's RGBA bytes. After a header of sizes, each run is a flag, a length, and one value or that many."""
    bits = (np.unpackbits(np.array(packed, np.uint8)) + ord("0")).tobytes()
    at = 0

    def take(count: int) -> int:
        nonlocal at
        at += count
        return int(bits[at - count : at], 2)

    size, word, length_bits = take(32), take(5) + 1, [take(4) + 1 for _ in range(4)]
    if size != 4 * shape[0] * shape[1]:
        raise Unreadable("a brush mask does not have the size of its image")
    values, done = np.zeros(size, np.uint8), 0
    while done < size:
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        values[done : done + length] = take(word) if repeats else [take(word) for _ in range(length)]
        done += length
    return values[3::4].reshape(shape) > 127
