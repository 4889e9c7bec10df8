"""A folder of masks, as claims about their images."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.claims import Claim, Parts
from iris_studio.formats.curves import ellipse_through
from iris_studio.formats.file_names import Match, match_names
from iris_studio.formats.folders import Skipped
from iris_studio.formats.images import ImageInfo, decode_image
from iris_studio.formats.label_roles import LabelRoles
from iris_studio.formats.outside.mask_images import Convention, find_convention
from iris_studio.formats.outside.mask_series import NOISE_ON_IRIS, MaskFile, Series, is_outline, sort_into_series
from iris_studio.formats.pictures import orientation_of, resized
from iris_studio.formats.sources import SourceFile
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill

_SAMPLE = 32

ImageData = Callable[[int], bytes]
"""The bytes of an image's file, by its index. Raises StudioError where they cannot be had."""


@dataclass(frozen=True)
class MaskReader:
    """Reads the masks of one import, and adds what it has to say to `skipped` and `notes`."""

    images: Sequence[ImageInfo]
    image_data: ImageData | None
    value: int | None
    class_names: Mapping[int, str]
    roles: LabelRoles
    skipped: list[Skipped]
    notes: list[str]

    def read(self, files: Sequence[SourceFile]) -> list[tuple[Claim, Match]]:
        masks = []
        for file, match in zip(files, match_names([f.path for f in files], [i.name for i in self.images]), strict=True):
            if isinstance(match, str):
                self.skipped.append(Skipped(file.name, match))
            else:
                masks.append(MaskFile(file, match, self.images[match.image], self._orientation(match.image)))
        series = sort_into_series(masks, self.roles, self.skipped)
        conventions = {each: self._convention(each) for each in series if each.role == "region"}
        turn = sum(self._gain_of_turning(each, convention) for each, convention in conventions.items()) > 0
        if turn:
            self.notes.append("The images are turned by EXIF and the masks were not, so they were turned to match.")
        return [
            (
                Claim(mask.file.path, mask.file.name, partial(_parts, mask, each.role, conventions.get(each), turn)),
                mask.match,
            )
            for each in series
            for mask in each.files
        ]

    def _orientation(self, image: int) -> int:
        try:
            return orientation_of(self.image_data(image)) if self.image_data else 1
        except StudioError:
            return 1

    def _convention(self, series: Series) -> Convention:
        sample = [levels for _, levels in series.sample(_SAMPLE)]
        seen = {each for levels in sample for each in levels.classes}
        named = [each for each in seen if self.roles.of(self.class_names.get(each, "")) in ("limbus", "region")]
        is_named = self.value is None and len(named) == 1 and len(seen) > 2 and seen <= {*self.class_names}
        convention = find_convention(sample, named[0] if is_named else self.value)
        noise = next((value for value, name in self.class_names.items() if name == NOISE_ON_IRIS), None)
        convention = replace(convention, noise=noise)
        if convention.always:
            self.notes.append(f"The iris is where the masks have the value {convention.value}.")
        elif convention.inverted:
            self.notes.append("The masks mark the iris with their lower value, as black on white does.")
        return convention

    def _gain_of_turning(self, series: Series, convention: Convention) -> float:
        """How much better the masks lie on the eyes' edges, if they are turned as EXIF turns their images."""
        gain = 0.0
        for mask, levels in replace(series, files=[f for f in series.files if f.orientation != 1]).sample(_SAMPLE):
            with suppress(StudioError):
                assert self.image_data
                image = decode_image(self.image_data(mask.match.image), mask.image.name, mask.image.white)
                shape = mask.image.height, mask.image.width
                gain += _contrast_along(convention.iris(levels.upright(mask.orientation), shape), image)
                gain -= _contrast_along(convention.iris(levels, shape), image)
        return gain


def _contrast_along(pixels: np.ndarray, image: np.ndarray) -> float:
    """The image's mean contrast along a mask's edge."""
    square = np.ones((3, 3), np.uint8)
    contrast = cv2.morphologyEx(cv2.medianBlur(image, 5), cv2.MORPH_GRADIENT, square)
    return float(cv2.mean(contrast, cv2.morphologyEx(pixels.view(np.uint8), cv2.MORPH_GRADIENT, square))[0])


def _parts(mask: MaskFile, role: str, convention: Convention | None, turn: bool, image: ImageInfo) -> Parts:
    levels, shape = mask.levels().upright(mask.orientation if turn else 1), (image.height, image.width)
    parts: Parts = {"resized_from": levels.values.shape} if levels.values.shape != shape else {}
    if convention:
        if convention.noise is not None and convention.noise in levels.classes:
            parts["noise"] = parts[NOISE_ON_IRIS] = Mask.of(resized(levels.share(convention.noise), shape))
        return parts | {role: Mask.of(convention.iris(levels, shape))}
    if len(levels.classes) == 1:
        return {}
    if role not in ("limbus", "pupil"):
        return parts | {role: Mask.of(~resized(levels.share(levels.classes[0]), shape))}
    pixels = resized(levels.foreground(), shape)
    if role == "limbus":
        return parts | {role: _ellipse_of(pixels)}
    return parts | {"pupil_mask": Mask.of(fill(_ellipse_of(pixels), shape) if is_outline(pixels) else pixels)}


def _ellipse_of(pixels: np.ndarray) -> Ellipse:
    """The ellipse that a mask draws or fills. The image's border is no part of it."""
    if not is_outline(pixels):
        pixels = cv2.morphologyEx(pixels.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return ellipse_through(np.argwhere(pixels)[:, ::-1].astype(np.float64))
