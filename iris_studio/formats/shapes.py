"""Labelled shapes, as LabelMe, CVAT and COCO all have them, to and from a segmentation.

These tools put the corner of the first pixel at (0, 0). A `Shape` is in their coordinates.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from iris_studio.formats.claims import BOUNDARIES, LIDS, Parts
from iris_studio.formats.curves import (
    contour,
    curve_text,
    distance_from,
    ellipse_through,
    lid_points,
    lid_through,
    parse_curve,
)
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.tables import heading
from iris_studio.geometry.boundaries import TAU, Boundary, Contour, Ellipse, Lid, Parabola
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill, iris_region
from iris_studio.geometry.segmentation import Entry, Failure

NOTE = "iris_studio"
"""The attribute that holds a shape's exact curve, or the reason for a failure."""
LABELS = {
    "pupil": r"pupil|inner|irisinner|inneriris|pupillary",
    "limbus": r"limbus|limbic|iris|outer|irisouter|outeriris",
    "upper_lid": r"(?:upper|top)(?:eye)?(?:lid)?|(?:eye)?lid(?:upper|top)",
    "lower_lid": r"(?:lower|bottom)(?:eye)?(?:lid)?|(?:eye)?lid(?:lower|bottom)",
    "origin": r"origin",
    "region": r"(?:iris)?(?:region|mask)|visibleiris",
    "noise": r"noise|(?:eye)?lash(?:es)?|(?:specular)?reflections?|specular|glints?|occlusions?",
    "failure": r"failure",
}
_CORNER = 0.5
_UNTOUCHED = 0.02
"""The tools round to two decimals. A shape that is farther from its exact curve was edited there."""


@dataclass(frozen=True, eq=False)
class Shape:
    label: str
    kind: str
    """`ellipse`, `polygon`, `line`, `points`, `mask` or `tag`. Any other kind holds no boundary."""
    value: Any = None
    """An Ellipse, (n, 2) points, or an image-size boolean array."""
    note: str = ""


def role_of(label: str) -> str | None:
    name = re.sub(r"(?:boundary|circle|ellipse|contour|edge)$", "", heading(label))
    return next((role for role, pattern in LABELS.items() if re.fullmatch(pattern, name)), None)


def no_iris(labels: Sequence[str]) -> Unreadable:
    found = ", ".join(sorted({label[:30] for label in labels})[:6])
    return Unreadable("it holds no shape labelled pupil, iris or limbus" + (f", only {found}" if found else ""))


@contextmanager
def structure_of(kind: str) -> Iterator[None]:
    """Turn the errors of walking a document that has another structure into one message."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        detail = f": it lacks {error}" if isinstance(error, KeyError) else ""
        raise Unreadable(f"it does not have the structure of {kind}{detail}") from error


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not valid JSON ({error})") from error


def check_drawn_on(image: ImageInfo, width: Any, height: Any) -> None:
    if width and height and (float(width), float(height)) != (image.width, image.height):
        raise Unreadable(f"it was drawn on {width} × {height} pixels, and the image has {image.width} × {image.height}")


def run_lengths(pixels: np.ndarray) -> list[int]:
    """The lengths of the runs in a flat boolean array, the first of them False."""
    return np.diff(np.flatnonzero(np.diff(pixels, prepend=False)), prepend=0, append=len(pixels)).tolist()


def from_runs(runs: Sequence[int], size: int) -> np.ndarray:
    if min(runs) < 0 or sum(runs) != size:
        raise Unreadable("the runs of a mask do not add up to its size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def placed(patch: np.ndarray, left: int, top: int, image: ImageInfo) -> np.ndarray:
    """A cropped mask at its place in the image."""
    pixels = np.zeros((image.height, image.width), bool)
    patch = patch[max(-top, 0) :, max(-left, 0) :]
    window = pixels[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]
    return pixels


def cropped(pixels: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The marked part of a mask, with its left and top."""
    rows, columns = (np.flatnonzero(pixels.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], columns[0], rows[0]


def to_parts(shapes: Sequence[Shape], image: ImageInfo) -> Parts:
    by_role: dict[str, list[Shape]] = {}
    for shape in shapes:
        by_role.setdefault(str(role_of(shape.label)), []).append(shape)
    parts: Parts = {}
    for role, group in by_role.items():
        shape = group[0]
        if role == "failure":
            parts[role] = shape.note or "marked as failed"
        elif role in ("region", "noise"):
            parts[role] = _area(group, image)
        elif role in BOUNDARIES and _is_area(group):
            parts.setdefault("pupil_mask" if role == "pupil" else "region", _area(group, image))
        elif len(group) > 1:
            raise Unreadable(f"it has {len(group)} shapes labelled {shape.label}, and an image can have one")
        elif role == "origin":
            parts[role] = tuple((shape.value[0] - _CORNER).tolist())
        else:
            parts[role] = _curve(shape, role)
    if "limbus" in parts and not {"pupil", "pupil_mask", "region"} & {*parts}:
        raise Unreadable("it has a limbus but no shape labelled pupil")
    return parts


def to_shapes(entry: Entry, image: ImageInfo) -> list[Shape]:
    shapes = []
    if isinstance(entry, Failure):
        shapes.append(Shape("failure", "tag", note=entry.reason))
    else:
        for role in BOUNDARIES + LIDS:
            curve = getattr(entry, role)
            if curve is None:
                continue
            if role in LIDS:
                kind, value = "line", lid_points(curve, entry.limbus, 17, upper=role == "upper_lid") + _CORNER
            elif isinstance(curve, Ellipse):
                kind, value = "ellipse", curve.moved(_CORNER, _CORNER)
            else:
                kind, value = "polygon", curve.points + _CORNER
            shapes.append(Shape(role, kind, value, curve_text(curve)))
        if entry.origin:
            shapes.append(Shape("origin", "points", np.array([entry.origin]) + _CORNER))
        if entry.noise:
            shapes.append(Shape("noise", "mask", entry.noise.pixels()))
    if entry.region and (region := iris_region(entry, (image.height, image.width))) is not None:
        shapes.append(Shape("region", "mask", region))
    return shapes


def _is_area(group: list[Shape]) -> bool:
    """Whether a shape marks an area that no boundary describes: a mask, or an outline that doubles back."""
    if len(group) > 1 or group[0].kind != "polygon" or _exact(group[0]):
        return len(group) == 1 and group[0].kind == "mask"
    offsets = group[0].value - contour(group[0].value).centre
    turns = (np.diff(np.arctan2(offsets[:, 1], offsets[:, 0]), append=np.arctan2(*offsets[0, ::-1])) + TAU / 2) % TAU
    return bool(np.abs(turns - TAU / 2).sum() > 1.05 * TAU)


def area_of(polygons: Sequence[np.ndarray], image: ImageInfo) -> np.ndarray:
    """The pixels inside any of the pieces of one object."""
    return _area([Shape("", "polygon", points) for points in polygons], image).pixels()


def _area(group: list[Shape], image: ImageInfo) -> Mask:
    pixels = np.zeros((image.height, image.width), bool)
    for shape in group:
        if shape.kind == "mask":
            pixels |= shape.value
        elif shape.kind == "ellipse":
            pixels |= fill(shape.value.moved(-_CORNER, -_CORNER), (image.height, image.width))
        elif shape.kind == "polygon":
            pixels |= fill(Contour.evenly(shape.value - _CORNER), (image.height, image.width))
        elif role_of(shape.label) != "noise":
            raise Unreadable(f"the {shape.kind} labelled {shape.label} encloses no area")
    return Mask.of(pixels)


def _exact(shape: Shape) -> Boundary | Lid | None:
    """The curve in the shape's note, unless the shape has been edited since."""
    with suppress(Unreadable):
        curve = parse_curve(shape.note)
        points = (shape.value.outline() if shape.kind == "ellipse" else shape.value) - _CORNER
        if role_of(shape.label) in LIDS:
            return curve if not isinstance(curve, Contour) and distance_from(curve, points) < _UNTOUCHED else None
        if not isinstance(curve, Parabola) and curve.outline().shape == points.shape:
            return curve if np.abs(curve.outline() - points).max() < _UNTOUCHED else None
    return None


def _curve(shape: Shape, role: str) -> Boundary | Lid:
    if shape.kind not in ("ellipse", "polygon", "line", "points"):
        raise Unreadable(f"the shape labelled {shape.label} is a {shape.kind}, which holds no curve")
    if exact := _exact(shape):
        return exact
    if shape.kind == "ellipse":
        if role in LIDS and not np.isclose(shape.value.a, shape.value.b, rtol=0.01):
            raise Unreadable("a lid can be a line or a circle, but not an ellipse")
        return shape.value.moved(-_CORNER, -_CORNER)
    points = shape.value - _CORNER
    if role in LIDS:
        if shape.kind == "polygon" and not shape.note:
            raise Unreadable("a lid can be a line or a circle, but not a polygon")
        return lid_through(points)
    return ellipse_through(points) if shape.kind == "points" else contour(points)
