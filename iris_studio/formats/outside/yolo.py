"""YOLO segmentation: a file per image, and a line per object with its class and its outline from 0 to 1."""

import re
from collections.abc import Mapping

from iris_studio.formats.annotations import Annotation, Drawing, Drawings, box
from iris_studio.formats.curves import points_of
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.tables import read_numbers
from iris_studio.geometry.raster import Shape

_LINE = re.compile(r"\s*\d+(?:[.,]0+)?(?:\s+(?:-?[01](?:[.,]\d+)?|\d(?:[.,]\d+)?[eE][-+]\d+)){4,}\s*")


def is_labels(text: str) -> bool:
    """Whether the first line of numbers is an object's."""
    first = next((line for line in text.splitlines() if line.lstrip()[:1].isdigit()), "")
    return bool(_LINE.fullmatch(first))


def read(file: SourceFile, names: Mapping[int, str]) -> Drawings:
    rows = read_numbers(file.text())
    if any(len(row) < 5 or row[0] % 1 or max(map(abs, row[1:])) > 2 for row in rows):
        raise Unreadable("each line needs a class number, and then coordinates from 0 to 1")
    records = [(names.get(int(row[0]), str(int(row[0]))), row[1:]) for row in rows]
    yield Drawing(file.path, file.name, "YOLO", records, _annotation)


def _annotation(label: str, values: list[float], shape: Shape) -> Annotation:
    # An odd number at the end is a prediction's confidence.
    points = points_of(values[: len(values) // 2 * 2]) * shape[::-1]
    if len(points) == 2:
        return Annotation(label, "box", box(*(points[0] - points[1] / 2), *points[1]))
    return Annotation(label, "polygon", points)
