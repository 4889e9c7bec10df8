"""A folder of mask images: what each file is for, by its name, and the convention that they share."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from iris_studio.formats.claims import Claim, Parts
from iris_studio.formats.file_names import Match, match_names
from iris_studio.formats.folders import Skipped
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.outside.mask_images import Convention, Levels, find_convention, read_levels, resized
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.geometry.masks import Mask

_SAMPLE, _SAMPLE_PIXELS = 32, 200_000_000
_NOT_MASKS = {
    "an unwrapped texture or its mask": {"imno", "mano", "texture", "texturemask"},
    "an iris code or its mask": {"code", "codemask"},
}
_ROLES = {"noise": "noise", "pupil": "pupil_mask"}


def read_masks(
    files: Sequence[SourceFile],
    images: Sequence[ImageInfo],
    value: int | None,
    skipped: list[Skipped],
    notes: list[str],
) -> list[tuple[Claim, Match]]:
    matched = []
    for file, match in zip(files, match_names([file.path for file in files], [i.name for i in images]), strict=True):
        if isinstance(match, str):
            skipped.append(Skipped(file.name, match))
            continue
        words = {*re.findall(r"[a-z]+", match.affix), *file.name.lower().split("/")[:-1][: -match.depth or None]}
        if kind := next((kind for kind, names in _NOT_MASKS.items() if words & names), None):
            skipped.append(Skipped(file.name, f"by its name it is {kind}, not a mask of the eye image"))
        else:
            role = next(
                (role for word, role in _ROLES.items() if word in words and not words & {"iris", "no"}), "region"
            )
            matched.append((file, match, role))
    regions = [(file, images[match.image]) for file, match, role in matched if role == "region"]
    sample = []
    # An odd step samples both kinds where masks and photographs alternate.
    for file, image in regions[:: len(regions) // _SAMPLE | 1]:
        with suppress(Unreadable):
            sample.append((_levels(file, image), image))
        if sum(levels.values.size for levels, _ in sample) > _SAMPLE_PIXELS:
            break
    convention = find_convention([levels for levels, _ in sample], value)
    if convention.always:
        notes.append(f"The iris is where the masks have the value {convention.value}.")
    elif convention.inverted:
        notes.append("The masks mark the iris with their lower value, as black on white does.")
    if any(levels.values.shape != (image.height, image.width) for levels, image in sample):
        notes.append("Masks of another size were stretched to the size of their image.")
    return [
        (Claim(file.path, file.name, partial(_parts, file, role, convention)), match) for file, match, role in matched
    ]


def _levels(file: SourceFile, image: ImageInfo) -> Levels:
    data = file.read()
    if hashlib.sha256(data).hexdigest() == image.digest:
        raise Unreadable("it is the eye image itself")
    return read_levels(data, (image.height, image.width))


def _parts(file: SourceFile, role: str, convention: Convention, image: ImageInfo) -> Parts:
    levels, shape = _levels(file, image), (image.height, image.width)
    if role == "region":
        return {role: Mask.of(convention.iris(levels, shape))}
    if len(levels.classes) != 2:
        return {}
    marked = levels.classes[0] if role != "noise" and levels.background() == levels.classes[1] else levels.classes[1]
    return {role: Mask.of(resized(levels.share(marked), shape))}
