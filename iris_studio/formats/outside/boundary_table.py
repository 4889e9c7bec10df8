"""Boundaries in a table, a row per image: our own CSV, users' variations of it, and USIT's logs."""

import base64
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.claims import BOUNDARIES, LIDS, Claim, Parts, Quotation, ReaderOutput
from iris_studio.formats.columns import Columns, StatedColumns, match_rows
from iris_studio.formats.curves import checked, curve_text, ellipse, parse_curve
from iris_studio.formats.file_names import Match
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.outside.boundary_columns import (
    CURVES,
    boundary_columns,
    choose_curves,
    choose_units,
    curve_fields,
    is_usit_log,
    names_boundaries,
)
from iris_studio.formats.outside.score_columns import looks_like_scores
from iris_studio.formats.reading import Unreadable, is_number, number
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.tables import Row, refuse_thousands, table_lines
from iris_studio.formats.writing import ExportSource
from iris_studio.geometry.boundaries import Boundary, Contour, Ellipse, Lid, Parabola, Spline
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import SMALLEST_RADIUS, Failure, Segmentation

_COLUMNS = [
    "image",
    *(f"{name}_{field}" for name in BOUNDARIES for field in ("x", "y", "a", "b", "angle_rad")),
    *(f"{name}_{field}" for name in LIDS for field in "abcxyr"),
    *("origin_x", "origin_y", "confidence", "failure", "pupil_contour", "limbus_contour", "layer", "provenance"),
    *("region_mask", "noise_mask", "region_curves"),
    *(f"{name}_spline" for name in LIDS),
]
_NO_LID = "none"
_LARGEST_COORDINATE = 33_000
_OUTSIDE = "the circles lie outside the image"


def recognise(file: SourceFile) -> str | None:
    """`usit` or `csv`, if the file is a table of boundaries. Raises Unreadable for scores, and for what is no table."""
    columns = boundary_columns(file.name, file.read())
    if names_boundaries(columns):
        return "usit" if is_usit_log(columns) else "csv"
    if looks_like_scores(columns):
        raise Unreadable("it holds comparison scores or bare numbers, not named boundaries")
    numeric = sum(map(columns.is_numeric, range(len(columns.table.headings))))
    return "csv" if 6 <= numeric < len(columns.table.headings) else None


def read(file: SourceFile, images: Sequence[ImageInfo], columns: StatedColumns | None = None) -> ReaderOutput:
    """A claim for each row. Raises AmbiguousColumns, or Unreadable if half of the rows cannot be meant."""
    found = boundary_columns(file.name, file.read(), columns)
    choose_curves(found)
    rows = found.table.rows()
    paths, matches = match_rows(found, rows, [image.name for image in images])
    curves = [column for role, column in found.chosen.items() if role.startswith(tuple(CURVES))]
    refuse_thousands((row.cells[column] for row in rows for column in curves), _LARGEST_COORDINATE)
    shown = [images[match.image] if isinstance(match, Match) else None for match in matches]
    fractions = choose_units(found, rows, [image for image in shown if image])
    usit, exported = is_usit_log(found), "region_curves" in found.chosen
    claims = []
    faults: Counter[str | None] = Counter()
    for row, path, image in zip(rows, paths, shown, strict=True):
        source, cells = f"{file.name}, line {row.line}", {role: row.cells[at] for role, at in found.chosen.items()}
        try:
            parts = _parts(found, row, cells, image, fractions) if image else {}
            # CAHT's header says inner first, but it writes the limbus first, and (0, 0, 0) where it found none.
            if (
                usit
                and "pupil_r" in cells
                and "pupil" in parts
                and not 0 < parts["pupil"].radius <= parts["limbus"].radius
            ):
                parts["pupil"], parts["limbus"] = parts["limbus"], parts["pupil"]
            if image and not exported and all(name in parts and parts[name].radius > 0 for name in BOUNDARIES):
                faults[fault := _fault(parts, image)] += 1
                parts = {"failure": _OUTSIDE} if fault == _OUTSIDE and not usit else parts
            claims.append(Claim(path, source, _with_masks(parts, cells)))
        except Unreadable as error:
            claims.append(Claim.unusable(path, source, str(error)))
    wrong = Counter({fault: count for fault, count in faults.items() if fault})
    if wrong and 2 * wrong.total() >= faults.total():
        fault, count = wrong.most_common(1)[0]
        advice = "Check that it is in pixels of these images, and give the columns' roles with --columns if need be"
        raise Unreadable(f"in {count:,} of {faults.total():,} rows, {fault}. {found.summary()} {advice}")
    yield from claims
    yield from [] if exported or usit else [found.summary()]
    yield from ["Coordinates from 0 to 1 were scaled to each image's size."] * fractions
    yield from (f"In {count:,} of {faults.total():,} rows, {fault}." for fault, count in wrong.items())
    if "provenance" in found.chosen and (text := rows[0].cells[found.chosen["provenance"]]):
        yield Quotation(text)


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


def _with_masks(parts: Parts, cells: dict[str, str]) -> Parts | Callable[[ImageInfo], Parts]:
    """Our own exports carry masks, and the curves that a region goes with, so that edited numbers take it along."""
    texts = {name: text for name in ("region", "noise") if (text := cells.get(f"{name}_mask"))}
    if not texts:
        return parts
    if "region" in texts and "failure" not in parts and (listed := cells.get("region_curves")):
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
    if isinstance(curve, Spline):
        return {"spline": curve_text(curve)}
    if isinstance(curve, Parabola):
        return {"a": curve.a, "b": curve.b, "c": curve.c}
    if curve is None:
        return {}
    size = {"r": curve.radius} if name in LIDS else {"a": curve.a, "b": curve.b, "angle_rad": curve.tilt}
    return {"x": curve.x, "y": curve.y, **size}


def _parts(columns: Columns, row: Row, cells: dict[str, str], image: ImageInfo, fractions: bool) -> Parts:
    if row.fault:
        raise Unreadable(row.fault)
    for side, size in (("width", image.width), ("height", image.height)):
        if (stated := cells.get(f"image_{side}")) and not fractions and is_number(stated) and number(stated) != size:
            raise Unreadable(f"its image_{side} is {stated}, and {image.name} has a {side} of {size}")
    fields = curve_fields(columns, row)
    if missing := [name for name in BOUNDARIES if name not in fields]:
        return {"failure": cells.get("failure") or f"the table gives no {' or '.join(missing)}"}
    parts: Parts = {name: _curve(name, own, columns, image, fractions) for name, own in fields.items()}
    if (stated := cells.get("confidence")) and is_number(stated) and 0 <= (confidence := number(stated)) <= 1:
        parts["confidence"] = confidence
    return parts


def _curve(name: str, cells: dict[str, str], columns: Columns, image: ImageInfo, fractions: bool) -> object:
    for field, kind in (("contour", Contour), ("spline", Spline)):
        if field in cells and isinstance(curve := parse_curve(cells[field]), kind):
            return curve
    value = {}
    for role, cell in cells.items():
        field, _, side = role.partition("_of_")
        if fractions and not side and not field.startswith("angle") and name not in LIDS:
            side = "height" if field in ("y", "height") else "width"
        value[field] = number(cell.rstrip("°")) * (getattr(image, side) if side else 1)
    checked(list(value.values()))
    try:
        if name == "origin":
            return value["x"], value["y"]
        if name in LIDS and "r" not in value:
            return Parabola(value["a"], value["b"], value["c"])
        if not {"a", "b", "width", "height"} & {*value} or name in LIDS:
            radius = value["diameter"] / 2 if "r" not in value and "diameter" in value else value["r"]
            return ellipse(value["x"], value["y"], radius, radius)
        a, b = (value["a"], value["b"]) if "a" in value else (value["width"] / 2, value["height"] / 2)
        tilt = value.get("angle_rad", math.radians(value.get("angle_deg", value.get("angle", 0))))
        if (
            a != b
            and not cells.keys() & {"angle", "angle_deg"}
            and {f"{name}_angle", f"{name}_angle_deg"} & {*columns.chosen}
        ):
            raise KeyError("angle")
        return ellipse(value["x"], value["y"], a, b, tilt)
    except KeyError as error:
        lacking = {"r": "radius"}.get(error.args[0], error.args[0])
        raise Unreadable(f"the {name.replace('_', ' ')} lacks its {lacking}") from error


def _fault(parts: Parts, image: ImageInfo) -> str | None:
    """Why a row's curves cannot be what was meant for this image."""
    pupil, limbus = parts["pupil"], parts["limbus"]
    if limbus.radius < 4 * SMALLEST_RADIUS:
        return "the iris is a speck, so the radii are not in pixels"
    if not (0 <= pupil.centre[0] <= image.width and 0 <= pupil.centre[1] <= image.height):
        return _OUTSIDE
    x, y = limbus.centre
    if min(x, y, image.width - x, image.height - y) < limbus.radius / 1.5:
        rim = limbus.sample(24)
        if ((rim < 0) | (rim > (image.width, image.height))).any(axis=1).mean() > 0.6:
            return _OUTSIDE
    if pupil.radius >= limbus.radius:
        return "the pupil is larger than its iris"
    if math.dist(pupil.centre, limbus.centre) + pupil.radius > limbus.radius:
        return "the pupil crosses the limbus, as it would if x and y were not centres"
    for name, sign in zip(LIDS, (1, -1), strict=True):
        if isinstance(lid := parts.get(name), Parabola):
            inwards = sign * (lid.height(np.array([limbus.centre[0]]))[0] - limbus.centre[1])
            if not -2 * image.height < inwards < limbus.radius:
                return "the lids are not in pixels, for they miss the image or hide the whole iris"
        elif isinstance(lid, Ellipse) and lid.radius < pupil.radius:
            return "the lids are not in pixels, for they are smaller than the pupil"
    return None
