"""Labelled shapes, as the annotation tools all have them, and what their readers and writers share.

These tools put the corner of the first pixel at (0, 0). An `Annotation` is in their coordinates.
"""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count, takewhile
from typing import Any

import numpy as np

from iris_studio.formats.claims import BOUNDARIES, LIDS, Quotation
from iris_studio.formats.curves import checked, curve_text, spline_points
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.boundaries import Ellipse, Spline, lid_line, rotation
from iris_studio.geometry.raster import Shape, iris_region
from iris_studio.geometry.segmentation import Entry, Failure

NOTE = "iris_studio"
"""The attribute that holds a shape's exact curve, or the reason for a failure."""
WRITTEN_LABELS = (*BOUNDARIES, *LIDS, "origin", "region", "noise", "failure")
VISIBLE_IRIS = "visible_iris"
"""The label of the region less the noise, which is written for training."""
CORNER = 0.5
_LONGEST_ATTRIBUTE = 4096


@dataclass(frozen=True, eq=False)
class Annotation:
    label: str
    kind: str
    """`ellipse`, `polygon`, `pieces`, `box`, `line`, `points`, `mask` or `tag`. Any other kind cannot be used."""
    value: Any = None
    """An Ellipse, (n, 2) points, a list of such polygons, or a boolean array of the drawing's size."""
    note: str = ""
    group: object = None
    """What the pieces of one object share."""


@dataclass(frozen=True, slots=True)
class Drawing:
    """What an annotation tool holds for one image. Only the records whose label has a role are ever decoded."""

    path: str
    """The image, as the file names it."""
    source: str
    tool: str
    records: Sequence[tuple[str, Any]]
    """Each with its label."""
    decode: Callable[[str, Any, Shape], Annotation]
    """Takes a label, its record and the (height, width) that was drawn on."""
    width: Any = None
    height: Any = None


Drawings = Iterator[Drawing | Quotation]
"""What the reader of an annotation tool's file yields."""


@contextmanager
def structure_of(tool: str) -> Iterator[None]:
    """Turn the errors of walking a document that has another structure into one message."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        detail = f": it lacks {error}" if isinstance(error, KeyError) else ""
        raise Unreadable(f"it does not have the structure of {tool}{detail}") from error


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not valid JSON ({error})") from error


def split_note(note: str) -> dict[str, str]:
    """A note as attributes, each short enough for CVAT, which imports COCO too."""
    pieces = re.findall(rf"\S.{{0,{_LONGEST_ATTRIBUTE - 1}}}(?<=\S)(?!\S)|\S{{{_LONGEST_ATTRIBUTE}}}", note, re.DOTALL)
    return dict(zip(_note_names(), pieces, strict=False))


def joined_note(attributes: Mapping[Any, Any]) -> str:
    return " ".join(str(attributes[name]) for name in takewhile(attributes.get, _note_names()))


def _note_names() -> Iterator[str]:
    return chain([NOTE], (f"{NOTE}_{number}" for number in count(2)))


def box(left: float, top: float, width: float, height: float, degrees: float = 0, pivot: float = 0.5) -> np.ndarray:
    """The corners of a rectangle, turned clockwise about the point that lies `pivot` of the way along its diagonal."""
    corner, size, angle = checked([left, top]), checked([width, height]), float(checked(degrees))
    offsets = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - pivot) * size
    return offsets @ rotation(np.radians(angle)).T + corner + pivot * size


def run_lengths(pixels: np.ndarray) -> list[int]:
    """The lengths of the runs in a flat boolean array, the first of them False."""
    return np.diff(np.flatnonzero(np.diff(pixels, prepend=False)), prepend=0, append=len(pixels)).tolist()


def from_runs(runs: Sequence[int], size: int) -> np.ndarray:
    if min(runs) < 0 or sum(runs) != size:
        raise Unreadable("the runs of a mask do not add up to its size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def placed(patch: np.ndarray, left: int, top: int, shape: Shape) -> np.ndarray:
    """A cropped mask at its place in the image."""
    pixels = np.zeros(shape, bool)
    patch = patch[max(-top, 0) :, max(-left, 0) :]
    window = pixels[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]
    return pixels


def cropped(pixels: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The marked part of a mask, with its left and top."""
    rows, columns = (np.flatnonzero(pixels.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], columns[0], rows[0]


def derived_note(pixels: np.ndarray) -> str:
    """The note of a mask that only repeats the other shapes. It no longer fits once the mask has been edited."""
    return f"derived {zlib.crc32(np.packbits(pixels).tobytes()):08x}"


def annotations_of(entry: Entry, image: ImageInfo) -> list[Annotation]:
    """An entry as shapes, labelled with their roles."""
    found = []
    if isinstance(entry, Failure):
        found.append(Annotation("failure", "tag", note=entry.reason))
    else:
        for role in BOUNDARIES + LIDS:
            curve = getattr(entry, role)
            if curve is None:
                continue
            if isinstance(curve, Spline):
                kind, value = "line", spline_points(curve) + CORNER
            elif role in LIDS:
                kind, value = "line", lid_line(curve, entry.limbus, 17, upper=role == "upper_lid") + CORNER
            elif isinstance(curve, Ellipse):
                kind, value = "ellipse", curve.moved(CORNER, CORNER)
            else:
                kind, value = "polygon", curve.points + CORNER
            found.append(Annotation(role, kind, value, curve_text(curve)))
        if entry.origin:
            found.append(Annotation("origin", "points", np.array([entry.origin]) + CORNER))
        if entry.noise:
            found.append(Annotation("noise", "mask", entry.noise.pixels()))
    if entry.region and (region := iris_region(entry, (image.height, image.width))) is not None:
        found.append(Annotation("region", "mask", region))
    return found
