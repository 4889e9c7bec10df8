"""From what was drawn in an annotation tool to the parts of a segmentation."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from iris_studio.formats.annotations import CORNER, Annotation, Drawing, derived_note, structure_of
from iris_studio.formats.claims import BOUNDARIES, LIDS, Claim, Parts
from iris_studio.formats.curves import (
    contour,
    distance_from,
    ellipse_through,
    lid_through,
    parse_curve,
    spline,
    spline_points,
)
from iris_studio.formats.folders import Skipped
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.label_roles import LabelRoles
from iris_studio.formats.pictures import check_size, resized
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.boundaries import TAU, Boundary, Contour, Ellipse, Lid, Parabola, Spline
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import Shape, fill
from iris_studio.geometry.segmentation import CROSSED, Segmentation

_AREAS = ("ellipse", "polygon", "pieces", "box", "mask")
_STROKES = ("line", "points")
_UNTOUCHED = 0.02
"""The tools round to two decimals. A shape that is farther from its exact curve was edited there."""
_OPEN_SHARE = 0.15
"""An outline that holds this much of the iris is the eye opening. A sclera that is drawn around the iris holds less."""

_ByRole = dict[str, list[Annotation]]


def claim_of(drawing: Drawing, roles: LabelRoles) -> Claim | Skipped:
    labels = [label for label, _ in drawing.records]
    roles.unknown.update(label for label in labels if not roles.of(label))
    if not {"pupil", "limbus", "region", "failure"} & set(map(roles.of, labels)):
        found = ", ".join(sorted({repr(label[:30])[1:-1] for label in labels})[:6])
        return Skipped(
            drawing.source, "it holds no shape labelled pupil, iris or limbus" + f", only {found}" * bool(found)
        )
    return Claim(drawing.path, drawing.source, partial(_parts, drawing, roles))


def _parts(drawing: Drawing, roles: LabelRoles, image: ImageInfo) -> Parts:
    shape = image.height, image.width
    by_role: _ByRole = defaultdict(list)
    with structure_of(drawing.tool):
        drawn_on = round(float(drawing.height or image.height)), round(float(drawing.width or image.width))
        check_size(*drawn_on[::-1])
        if min(drawn_on) < 1 or (drawn_on != shape and drawn_on == shape[::-1]):
            sizes = f"{drawn_on[1]} × {drawn_on[0]} pixels, and the upright image has {image.width} × {image.height}"
            raise Unreadable(f"it was drawn on {sizes}")
        alone = len(drawing.records) == 1
        for label, record in drawing.records:
            if (role := roles.of(label)) and role != "ignore":
                annotation = _on_image(drawing.decode(label, record, drawn_on), drawn_on, shape)
                repeats = annotation.kind == "mask" and annotation.note == derived_note(annotation.value) and not alone
                if (annotation.kind != "tag" or role == "failure") and not repeats:
                    by_role[role].append(annotation)
        parts = _iris(by_role, shape)
        parts |= _lids(by_role, parts, shape)
    return parts | ({"resized_from": drawn_on} if drawn_on != shape else {})


def _on_image(annotation: Annotation, drawn_on: Shape, shape: Shape) -> Annotation:
    """The annotation in the image's own size, and in our coordinates."""
    value, scale = annotation.value, np.divide(shape, drawn_on)[::-1]
    if annotation.kind == "mask":
        value = resized(value.view(np.uint8) * np.uint8(255), shape)
    elif annotation.kind == "ellipse":
        if drawn_on != shape:
            value = Ellipse.from_matrix(tuple((scale * value.centre).tolist()), np.diag(scale) @ value.matrix)
        value = value.moved(-CORNER, -CORNER)
    elif annotation.kind == "pieces":
        value = [points * scale - CORNER for points in value]
    elif value is not None:
        value = value * scale - CORNER
    return replace(annotation, value=value)


def _iris(by_role: _ByRole, shape: Shape) -> Parts:
    parts: Parts = {role: Mask.of(_area(by_role[role], shape)) for role in ("region", "noise") if role in by_role}
    if "failure" in by_role:
        parts["failure"] = by_role["failure"][0].note or "marked as failed"
    if "origin" in by_role:
        parts["origin"] = tuple(_one(by_role["origin"]).value[0].tolist())
    for role in filter(by_role.__contains__, BOUNDARIES):
        # A box or a centre point may come with the outline.
        group = [each for each in by_role[role] if each.kind not in ("box", "points")] or by_role[role]
        pieces = len(group) > 1 and group[0].group is not None and all(each.group == group[0].group for each in group)
        if (pieces and group[0].kind in _AREAS) or _is_area(_one(group)):
            parts.setdefault("pupil_mask" if role == "pupil" else "region", Mask.of(_area(group, shape)))
        else:
            parts[role] = _boundary(_one(group))
    if isinstance(parts.get("limbus"), Contour) and "pupil" in parts and "region" not in parts:
        limbus, pupil = by_role["limbus"][0], parts["pupil"]
        if Segmentation(pupil, parts["limbus"]).fault() == CROSSED and not _exact(limbus):
            # These outline what can be seen, and a lid cuts through both.
            parts["region"] = Mask.of(fill(parts.pop("limbus"), shape) & ~fill(parts.pop("pupil"), shape))
    if "limbus" in parts and not {"pupil", "pupil_mask", "region", "failure"} & {*parts}:
        raise Unreadable("it has a limbus but no shape labelled pupil")
    return parts


def _lids(by_role: _ByRole, iris: Parts, shape: Shape) -> Parts:
    """The lids that are drawn as curves, and the `opening` that those drawn as areas leave."""
    found = [(role, each) for role in (*LIDS, "lid", "opening", "sclera") for each in by_role.get(role, [])]
    if not found:
        return {}
    curves: _ByRole = defaultdict(list)
    areas: _ByRole = defaultdict(list)
    for role, each in found:
        if role in ("opening", "sclera"):
            areas[role] += [each] * (each.kind in _AREAS and each.kind != "box")
        elif each.kind in _STROKES or (role in LIDS and each.kind == "ellipse") or _traces_a_lid(each):
            curves[role].append(each)
        else:
            areas[role].append(each)
    parts: Parts = {}
    if areas or "lid" in curves:
        disc = fill(iris["limbus"], shape) if "limbus" in iris else _area(by_role["limbus"] + by_role["region"], shape)
        if not disc.any():
            return {}
        row, column = np.argwhere(disc).mean(axis=0).round().astype(int)
        for each in curves.pop("lid", []):
            curves["upper_lid" if each.value[:, 1].mean() < row else "lower_lid"].append(each)
        opening = np.ones(shape, bool)
        for role, group in areas.items():
            area = _area(group, shape)
            if role in LIDS or (role == "lid" and not area[row, column]):
                opening &= ~area
            elif (area & disc).sum() > _OPEN_SHARE * disc.sum():
                opening &= area
        if (disc & ~opening).any():
            parts["opening"] = Mask.of(opening)
    return parts | {role: _lid(_one(group)) for role, group in curves.items()}


def _one(group: list[Annotation]) -> Annotation:
    """The one shape of a label. LabelMe stores each point as a shape of its own."""
    if len(group) == 1:
        return group[0]
    if all(each.kind in _STROKES for each in group):
        return Annotation(group[0].label, "points", np.vstack([each.value for each in group]))
    raise Unreadable(f"it has {len(group)} shapes labelled {group[0].label}, which are not grouped as one object")


def _is_area(annotation: Annotation) -> bool:
    """Whether a shape marks an area that no boundary describes: a mask, or an outline that doubles back."""
    if annotation.kind != "polygon" or _exact(annotation):
        return annotation.kind in ("mask", "pieces")
    offsets = annotation.value - contour(annotation.value).centre
    turns = (np.diff(np.arctan2(offsets[:, 1], offsets[:, 0]), append=np.arctan2(*offsets[0, ::-1])) + TAU / 2) % TAU
    return bool(np.abs(turns - TAU / 2).sum() > 1.05 * TAU)


def _traces_a_lid(annotation: Annotation) -> bool:
    """Whether a polygon runs once along a lid's edge, and is closed only because its tool closes every outline."""
    if annotation.kind != "polygon":
        return False
    if isinstance(_noted(annotation), Spline):
        return True
    points = annotation.value
    steps = np.diff(points[:, 0], append=points[0, 0])
    with suppress(Unreadable):
        once = min((steps > 0).sum(), (steps < 0).sum()) == 1
        return bool(once and distance_from(lid_through(points), points) < 0.06 * np.ptp(points[:, 0]))
    return False


def _area(group: Sequence[Annotation], shape: Shape) -> np.ndarray:
    pixels = np.zeros(shape, bool)
    for each in group:
        if each.kind == "mask":
            pixels |= each.value
        elif each.kind == "ellipse":
            pixels |= fill(each.value, shape)
        elif each.kind in _AREAS:
            for points in each.value if each.kind == "pieces" else [each.value]:
                pixels |= fill(Contour.evenly(points), shape)
        elif each.kind in _STROKES:  # A lash or a glint.
            points = each.value.round().clip(-1e6, 1e6).astype(np.int32)
            strokes = [points] if each.kind == "line" else list(np.stack([points, points], axis=1))
            cv2.polylines(pixels.view(np.uint8), strokes, False, 1, thickness=2)
        else:
            raise Unreadable(f"the {each.kind} labelled {each.label} encloses no area")
    return pixels


def _noted(annotation: Annotation) -> Boundary | Lid | None:
    """The curve that our export wrote the shape from."""
    with suppress(Unreadable):
        return parse_curve(annotation.note)
    return None


def _exact(annotation: Annotation) -> Boundary | None:
    """The boundary in the shape's note, unless the shape has been edited since."""
    if isinstance(curve := _noted(annotation), Boundary):
        points = annotation.value.outline() if annotation.kind == "ellipse" else annotation.value
        if curve.outline().shape == points.shape and np.abs(curve.outline() - points).max() < _UNTOUCHED:
            return curve
    return None


def _boundary(annotation: Annotation) -> Boundary:
    kind, value = annotation.kind, annotation.value
    if kind not in ("ellipse", "polygon", *_STROKES):
        raise Unreadable(f"the shape labelled {annotation.label} is a {kind}, which holds no curve")
    if exact := _exact(annotation):
        return exact
    if kind == "ellipse":
        return value
    is_arc = kind == "line" and np.hypot(*(value[0] - value[-1])) > np.ptp(value, axis=0).max() / 2
    return ellipse_through(value) if kind == "points" or is_arc else contour(value)


def _lid(annotation: Annotation) -> Lid:
    value, curve = annotation.value, _noted(annotation)
    points = value.outline() if annotation.kind == "ellipse" else value
    if isinstance(curve, Spline) and annotation.kind != "ellipse":
        # The order of a spline's points says which side it hides, and tools may turn it round.
        backwards = (points[-1:] - points[:1]) @ np.subtract(curve.points[-1], curve.points[0]) < 0
        edited = spline(points[::-1] if backwards.any() else points)
        written = spline_points(curve)
        return curve if written.shape == points.shape and np.abs(written - edited.points).max() < _UNTOUCHED else edited
    if isinstance(curve, Parabola | Ellipse) and distance_from(curve, points) < _UNTOUCHED:
        return curve
    if annotation.kind != "ellipse":
        return lid_through(value)
    if not np.isclose(value.a, value.b, rtol=0.01):
        raise Unreadable("a lid can be a line, an area or a circle, but not an ellipse")
    return value
