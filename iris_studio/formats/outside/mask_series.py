"""Masks that come as one folder or suffix per class: which files belong together, and what each series is for."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from iris_studio.formats.claims import Unrelated
from iris_studio.formats.file_names import Match, folded
from iris_studio.formats.folders import Skipped
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.label_roles import OUTLINE_WORDS, LabelRoles, usual_role, words_of
from iris_studio.formats.outside.mask_images import ring_of
from iris_studio.formats.outside.mask_levels import Levels, read_levels
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile

NOISE_ON_IRIS = "noise_on_iris"
"""Names the part of an iris region that its mask leaves out as noise."""
_SAMPLE_PIXELS = 200_000_000
_GLANCE = 6
_NOT_MASKS = {
    "an unwrapped texture or its mask": {"imno", "mano", "texture", "texturemask"},
    "an iris code or its mask": {"code", "codemask"},
    "a map of objects, not of classes": {"segmentationobject", "segmentationinstance"},
}
_USED = ("region", "limbus", "pupil", "noise", NOISE_ON_IRIS)


@dataclass(frozen=True, slots=True)
class MaskFile:
    file: SourceFile
    match: Match
    image: ImageInfo
    orientation: int
    """The image's EXIF orientation."""

    def levels(self) -> Levels:
        data = self.file.read()
        if hashlib.sha256(data).hexdigest() == self.image.digest:
            raise Unrelated("it is the eye image itself")
        return read_levels(data, (self.image.height, self.image.width), self.orientation)

    def name_parts(self) -> list[str]:
        """What its path holds beyond the image's, the nearest to the name first."""
        own = folded(self.image.name).split("/")[:-1]
        folders = [part for part in folded(self.file.name).split("/")[-2::-1] if part not in own]
        return [part for part in ("_".join(words_of(self.match.affix)), *folders) if part]


@dataclass(eq=False)
class Series:
    """The files of one folder or suffix."""

    label: str
    role: str
    """One of `_USED`."""
    files: list[MaskFile]

    def sample(self, count: int) -> list[tuple[MaskFile, Levels]]:
        found = []
        # An odd step samples both kinds where masks and photographs alternate.
        for each in self.files[:: len(self.files) // count | 1]:
            with suppress(Unreadable):
                found.append((each, each.levels()))
            if sum(levels.values.size for _, levels in found) > _SAMPLE_PIXELS:
                break
        return found

    @cached_property
    def glance(self) -> list[Levels]:
        return [levels for _, levels in self.sample(_GLANCE)]

    @cached_property
    def ring(self) -> tuple[float, float] | None:
        """The usual inner and outer radius, as shares of the width, if the masks are rings."""
        rings = ((ring_of(levels, value), levels.values.shape[1]) for levels in self.glance for value in levels.classes)
        radii = [(ring.pupil.radius / width, ring.limbus.radius / width) for ring, width in rings if ring]
        return tuple(np.median(radii, axis=0).tolist()) if 3 * len(radii) > len(self.glance) else None

    def holds_outlines(self) -> bool:
        return 2 * sum(is_outline(levels.foreground() > 127) for levels in self.glance) > len(self.glance)


def is_outline(pixels: np.ndarray) -> bool:
    """Whether a boolean mask draws a convex shape's edge, and does not fill it."""
    points = cv2.findNonZero(pixels.view(np.uint8))
    return points is not None and len(points) < 0.6 * cv2.contourArea(cv2.convexHull(points))


def sort_into_series(masks: Sequence[MaskFile], roles: LabelRoles, skipped: list[Skipped]) -> list[Series]:
    """Group the files by the parts of their names that tell one image's masks apart, and keep those of use."""
    names = [mask.name_parts() for mask in masks]
    by_image = defaultdict(list)
    for mask, parts in zip(masks, names, strict=True):
        by_image[mask.match.image].append(set(parts))
    telling = {part for group in by_image.values() for part in set.union(*group) - set.intersection(*group)}
    groups = defaultdict(list)
    for mask, parts in zip(masks, names, strict=True):
        parts = [part for part in parts if part in telling] if telling else parts[:1]
        label = "/".join(parts[::-1]) if telling else ""
        chosen = next(filter(None, map(roles.chosen, [label, *parts])), None)
        role = {"limbus": "region"}.get(chosen, chosen) if chosen else _role_by_name(parts)
        if role in _USED:
            groups[label, role].append(mask)
        else:
            kind = role if role in _NOT_MASKS else "not a mask of the iris"
            skipped.append(Skipped(mask.file.name, f"by its name it is {kind}"))
    series = [Series(label, role, files) for (label, role), files in groups.items()]
    for each in series:
        if (each.role == "limbus" or (len(series) == 1 and each.role != "region")) and each.ring:
            each.role = "region"
    for role in ("region", "limbus", "pupil"):
        rivals = [each for each in series if each.role == role]
        kept = _likeliest(rivals, roles) if len(rivals) > 1 else rivals
        covered = {mask.match.image for each in kept for mask in each.files}
        for each in rivals:
            if each not in kept and any(mask.match.image in covered for mask in each.files):
                series.remove(each)
                reason = f"the {role} is taken from “{kept[0].label or kept[0].files[0].file.name}”"
                skipped += [Skipped(mask.file.name, reason) for mask in each.files]
            if each.label and kept != [each] and role == "region" and not roles.of(each.label) and each.glance:
                roles.unknown[each.label] += len(each.files)
    return series


def _role_by_name(parts: list[str]) -> str:
    for part in parts:
        words = {*words_of(part)}
        if part == NOISE_ON_IRIS:
            return part
        if kind := next((kind for kind, names in _NOT_MASKS.items() if names & words), None):
            return kind
        named = {usual_role(part)} - {None} or {usual_role(word) for word in words}
        if words & {"no", "without", "minus"}:
            break
        if "limbus" in named:
            is_boundary = any({*words_of(each)} & {*OUTLINE_WORDS, "outer", "limbus"} for each in parts)
            return "limbus" if is_boundary else "region"
        if role := next((role for role in ("pupil", "noise", "sclera", "ignore") if role in named), None):
            return role
    return "region"


def _likeliest(rivals: list[Series], roles: LabelRoles) -> list[Series]:
    """Of series with one role, those that the user chose; or else those whose shapes, or else names, suit it."""
    if rivals[0].role != "region":
        return [each for each in rivals if not each.holds_outlines()] or rivals
    # A ring that has room for another is the sclera.
    smallest = min((each.ring[1] for each in rivals if each.ring), default=0)
    return (
        [each for each in rivals if any(map(roles.chosen, [each.label, *each.label.split("/")]))]
        or [each for each in rivals if each.ring and each.ring[0] < 0.9 * smallest]
        or [each for each in rivals if "iris" in each.label]
        or rivals
    )
