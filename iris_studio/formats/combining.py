"""One image's entry, from all that the files claim about it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from iris_studio.formats.claims import Claim, Parts, Unrelated, assemble
from iris_studio.formats.file_names import Match, closest
from iris_studio.formats.folders import Skipped, and_more, printable
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import Shape
from iris_studio.geometry.segmentation import Entry, Failure, usable

Matched = list[tuple[Claim, Match]]
_CLEAR_STRETCH = math.log(1.15)


@dataclass(slots=True)
class Combined:
    image: ImageInfo
    entry: Entry | None = None
    source: str = ""
    left_out: list[Skipped] = field(default_factory=list)
    described: bool = False
    """Whether any file tried to describe the image."""
    resized_from: Shape | None = None


def combine(matched: Matched, image: ImageInfo) -> Combined:
    result = Combined(image)
    offers: dict[str, list[tuple[str, object, Match]]] = defaultdict(list)
    for claim, match in matched:
        try:
            given = dict(claim.parts(image) if callable(claim.parts) else claim.parts)
        except Unreadable as error:
            result.left_out.append(Skipped(claim.source, str(error)))
            result.described |= not isinstance(error, Unrelated)
            continue
        result.resized_from = given.pop("resized_from", result.resized_from)
        for role, value in given.items():
            offers[role].append((claim.source, value, match))
            result.described = True
    parts: Parts = {}
    used: dict[str, None] = {}
    offered = dict.fromkeys(source for group in offers.values() for source, _, _ in group)
    rivals = [group[0][0] for role in ("failure", "pupil") if (group := offers.get(role))]
    rivals = rivals if len(set(rivals)) > 1 else []
    for role, group in offers.items():
        (best,) = closest([(index, match) for index, (_, _, match) in enumerate(group)]).values()
        source, parts[role], _ = group[best[0]]
        used[source] = None
        for other, value, _ in (group[index] for index in best[1:]):
            if role == "noise" and isinstance(value, Mask):  # Lashes and reflections may have a file each.
                parts[role], used[other] = Mask.of(parts[role].pixels() | value.pixels()), None
            elif value != parts[role]:
                rivals = rivals or [source, other]
    try:
        if rivals:
            raise Unreadable(f"{rivals[0]} and {rivals[1]} both describe {image.name}, and differ")
        entry = assemble(parts) if parts else None
    except Unreadable as error:
        result.left_out += [Skipped(source, str(error)) for source in offered]
        return result
    result.entry = Failure(printable(entry.reason), entry.region) if isinstance(entry, Failure) else entry
    result.source = printable(" + ".join(used))
    result.left_out += [
        Skipped(each, f"{image.name} is taken from {next(iter(used))}") for each in offered if each not in used
    ]
    return result


def check_places(results: Sequence[Combined]) -> None:
    """Refuse a set that is in other units than its images' pixels. A tool's few wild results are kept as they are."""
    eyes = [(entry, each.image) for each in results if (entry := usable(each.entry))]
    outside = [
        image.name
        for entry, image in eyes
        if not (0 <= entry.pupil.centre[0] < image.width and 0 <= entry.pupil.centre[1] < image.height)
    ]
    if 2 * len(outside) > len(eyes):
        raise Unreadable(f"the pupil lies off the image in {and_more(outside)}; it may be meant for larger images")


def check_stretching(results: Sequence[Combined]) -> None:
    """Refuse what was made on padded or cropped copies. Its pupils are round there, and stretching flattens them."""
    shares = []
    for each in results:
        if each.resized_from and (entry := usable(each.entry)):
            height, width = each.resized_from
            stretch = math.log(each.image.width * height / (each.image.height * width))
            if abs(stretch) > _CLEAR_STRETCH:
                across, down = np.ptp(entry.pupil.outline(), axis=0)
                shares.append(math.log(across / down) / stretch)
    if shares and abs(median(shares) - 1) < 0.25:
        raise Unreadable(
            "it was made on copies of the images that were padded or cropped to another shape, so its places in the "
            "originals are unknown. Export it without resizing, or make the project from the copies"
        )
