"""Boundaries in a table, a row per image: our own CSV, users' variations of it, and USIT's logs."""

import base64
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from iris_studio.base.errors import StudioError
from iris_studio.formats.claims import BOUNDARIES, LIDS, Claim, Findings, Parts
from iris_studio.formats.curves import checked, curve_text, ellipse, parse_curve
from iris_studio.formats.folders import Skipped
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.outside.scores import looks_like_scores
from iris_studio.formats.reading import Unreadable, number
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.tables import Row, image_heading, read_table, table_lines
from iris_studio.formats.writing import ExportSource
from iris_studio.geometry.boundaries import Boundary, Contour, Lid, Parabola
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Failure, Segmentation

_CURVES = {
    "pupil": "pupil|inner",
    "limbus": "limbus|limbic|iris|outer",
    "upper_lid": "upper(?:eye)?(?:lid)?",
    "lower_lid": "lower(?:eye)?(?:lid)?",
    "origin": "origin",
}
_FIELDS = {
    "x": "c?x|xc|cent(?:re|er)x",
    "y": "c?y|yc|cent(?:re|er)y",
    "r": "r|radius",
    "a": "a|rx|semimajor",
    "b": "b|ry|semiminor",
    "c": "c",
    "width": "width",
    "height": "height",
    "degrees": "(?:angle|tilt|rotation)(?:deg|degrees)?",
    "radians": "(?:angle|tilt|rotation)(?:rad|radians)",
    "contour": "contour",
}
_COLUMNS = [
    "image",
    *(f"{name}_{field}" for name in BOUNDARIES for field in ("x", "y", "a", "b", "angle_rad")),
    *(f"{name}_{field}" for name in LIDS for field in "abcxyr"),
    *("origin_x", "origin_y", "confidence", "failure", "pupil_contour", "limbus_contour", "layer", "provenance"),
    *("region_mask", "noise_mask", "region_curves"),
]
_NO_LID = "none"


def recognise(file: SourceFile) -> str | None:
    """`usit` or `csv`, if the file has the header of either. Raises Unreadable for a table of something else."""
    headers, text = [], file.text()

    def is_header(headings: list[str]) -> bool:
        headers.append(headings)
        return _is_header(headings)

    if read_table(text, is_header) is None:
        if looks_like_scores(text[: 1 << 16]):
            raise Unreadable("it holds comparison scores or bare numbers, not named boundaries")
        return None
    return "usit" if {"filename", "innerx", "outerx"} <= {*headers[-1]} else "csv"


def read(file: SourceFile, images: Sequence[ImageInfo], columns: Mapping[str, str] | None = None) -> Findings:
    found = read_table(file.text(), _is_header)
    if found is None:
        raise Unreadable("it has no header with columns such as image, pupil_x, pupil_y, pupil_r and limbus_x")
    rows = list(found)
    _refuse_thousands(rows)
    for row in rows:
        source = f"{file.name}, line {row.line}"
        try:
            yield Claim(row.cells[str(image_heading(row.cells))], source, _with_masks(_parts(row), row))
        except Unreadable as error:
            yield Skipped(source, str(error))
    yield from {f"Provenance: {text}" for row in rows[:1] if (text := row.cells.get("provenance"))}


def write(source: ExportSource) -> Iterator[bytes]:
    yield from table_lines([_COLUMNS])
    for image, entry in source.covered():
        cells: dict[str, object] = {"image": image.name, "layer": source.layer, "provenance": source.provenance}
        cells["region_mask"] = _mask_text(entry.region)
        if isinstance(entry, Failure):
            cells["failure"] = entry.reason
        else:
            cells["origin_x"], cells["origin_y"] = entry.origin or (None, None)
            cells["confidence"] = entry.confidence
            cells["noise_mask"] = _mask_text(entry.noise)
            if entry.region:
                curves = (getattr(entry.anchor or entry, name) for name in BOUNDARIES + LIDS)
                cells["region_curves"] = "/".join(curve_text(curve) if curve else _NO_LID for curve in curves)
            for name in BOUNDARIES + LIDS:
                cells |= {f"{name}_{field}": value for field, value in _cells(name, getattr(entry, name)).items()}
        yield from table_lines([[cells.get(column) for column in _COLUMNS]])


def _mask_text(mask: Mask | None) -> str | None:
    return f"{mask.width}x{mask.height}:{base64.b32encode(mask.packed).decode()}" if mask else None


def _with_masks(parts: Parts, row: Row) -> Parts | Callable[[ImageInfo], Parts]:
    """Our own exports carry masks, and the curves that a region goes with, so that edited numbers take it along."""
    texts = {name: text for name in ("region", "noise") if (text := row.cells.get(f"{name}mask"))}
    if not texts:
        return parts
    if "region" in texts and "failure" not in parts and (listed := row.cells.get("regioncurves")):
        curves = [None if text.lower() == _NO_LID else parse_curve(text) for text in listed.split("/")]
        kinds = (Boundary, Boundary, Lid | None, Lid | None)
        if len(curves) != len(kinds) or not all(map(isinstance, curves, kinds)):
            raise Unreadable("region_curves must be a pupil, a limbus and two lids")
        if curves != [parts.get(name) for name in BOUNDARIES + LIDS]:
            parts["anchor"] = Segmentation(*curves)  # type: ignore[arg-type]
    return lambda image: parts | {name: _mask(name, text, image) for name, text in texts.items()}


def _mask(name: str, text: str, image: ImageInfo) -> Mask:
    size, _, packed = text.partition(":")
    if size.lower() != f"{image.width}x{image.height}":
        raise Unreadable(f"its {name}_mask is not one that Iris Studio wrote for an image of this size")
    try:
        return Mask.of(Mask(image.height, image.width, base64.b32decode(packed, casefold=True)).pixels())
    except (ValueError, StudioError) as error:
        raise Unreadable(f"its {name}_mask is damaged or cut short") from error


def _cells(name: str, curve: Boundary | Lid | None) -> dict[str, object]:
    if isinstance(curve, Contour):
        return {"contour": curve_text(curve)}
    if isinstance(curve, Parabola):
        return {"a": curve.a, "b": curve.b, "c": curve.c}
    if curve is None:
        return {}
    size = {"r": curve.radius} if name in LIDS else {"a": curve.a, "b": curve.b, "angle_rad": curve.tilt}
    return {"x": curve.x, "y": curve.y, **size}


@cache
def _meaning(heading: str) -> tuple[str, str] | None:
    """The curve and the field that a column holds."""
    for curve, names in _CURVES.items():
        if re.search(names, heading):
            for field, spellings in _FIELDS.items():
                if re.fullmatch(f"(?:{names})(?:{spellings})|(?:{spellings})(?:{names})", heading):
                    return curve, field
    return None


def _is_header(headings: list[str]) -> bool:
    if not image_heading(headings):
        return False
    meanings = [meaning for meaning in map(_meaning, dict.fromkeys(headings)) if meaning]
    if len(set(meanings)) < len(meanings):
        raise Unreadable("two of its columns mean the same")
    return all({(name, "x"), (name, "contour")} & {*meanings} for name in BOUNDARIES)


def _refuse_thousands(rows: list[Row]) -> None:
    """`1,234` is a decimal only in a table whose other numbers show that the comma is its decimal mark."""
    doubtful, marks = {}, set()
    for row in rows:
        for heading, cell in row.cells.items():
            if _meaning(heading) and (parted := re.fullmatch(r"-?(\d+)([.,])(\d+)", cell)):
                if len(parted[3]) == 3 and 0 < int(parted[1][:9]) < 33:
                    doubtful[parted[2]] = f"line {row.line}: “{cell}”"
                else:
                    marks.add(parted[2])
    for mark, where in doubtful.items():
        if mark not in (marks or {"."}):
            raise Unreadable(f"{where} may be a decimal or thousands; save the table without thousands separators")


def _parts(row: Row) -> Parts:
    if row.fault:
        raise Unreadable(row.fault)
    fields: dict[str, dict[str, str]] = {}
    for heading, cell in row.cells.items():
        if (meaning := _meaning(heading)) and cell.lower() not in ("", "nan", "-nan", "na", "n/a", "null", "none"):
            fields.setdefault(meaning[0], {})[meaning[1]] = cell
    if missing := [name for name in BOUNDARIES if name not in fields]:
        return {"failure": row.cells.get("failure") or f"the table gives no {' or '.join(missing)}"}
    parts: Parts = {name: _curve(name, cells, row) for name, cells in fields.items()}
    pupil, limbus = parts["pupil"], parts["limbus"]
    # CAHT's header says inner first, but it writes the limbus first, and (0, 0, 0) where it found none.
    if "innerr" in row.cells and (pupil.radius > limbus.radius or pupil.radius == 0):
        parts["pupil"], parts["limbus"] = limbus, pupil
    if row.cells.get("confidence") and 0 <= (confidence := number(row.cells["confidence"])) <= 1:
        parts["confidence"] = confidence
    return parts


def _curve(name: str, cells: dict[str, str], row: Row) -> object:
    if name in BOUNDARIES and "contour" in cells:
        curve = parse_curve(cells["contour"])
        if isinstance(curve, Contour):
            return curve
    value = {field: number(cell) for field, cell in cells.items()}
    checked(list(value.values()))
    try:
        if name == "origin":
            return value["x"], value["y"]
        if name in LIDS and "r" not in value:
            return Parabola(value["a"], value["b"], value["c"])
        if name in LIDS or not {"a", "b", "width", "height"} & {*value}:
            return ellipse(value["x"], value["y"], value["r"], value["r"])
        a, b = (value["a"], value["b"]) if "a" in value else (value["width"] / 2, value["height"] / 2)
        if (
            a != b
            and any((each, "degrees") in map(_meaning, row.cells) for each in BOUNDARIES)
            and "radians" not in value
        ):
            return ellipse(value["x"], value["y"], a, b, math.radians(value["degrees"]))
        return ellipse(value["x"], value["y"], a, b, value.get("radians", math.radians(value.get("degrees", 0))))
    except KeyError as error:
        lacking = {"r": "radius", "degrees": "angle"}.get(error.args[0], error.args[0])
        raise Unreadable(f"the {name.replace('_', ' ')} lacks its {lacking}") from error
