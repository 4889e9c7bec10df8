"""Runs a method at the scale that its constants were chosen for, whatever the sensor."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Boundary, Contour, Ellipse, Point
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.classic.steps.evidence import objection
from iris_studio.segmenters.registry import SizeLimits

FULL_SIZE, HALF_SIZE = 210, 105
"""The diameter of a middling iris in the working image. The originals were made for about 210 pixels."""
_MOST_PIXELS = 3_000_000


class NotFound(Exception):
    """A step found nothing to go on with. The message is the failure's reason."""


class Radii(NamedTuple):
    low: float
    high: float

    def above(self, low: float) -> "Radii":
        return Radii(max(self.low, low), self.high)

    def steps(self) -> np.ndarray:
        """The whole radii that cover the range."""
        if self.low > self.high:
            raise NotFound("no iris was found within the size limits")
        return np.arange(max(math.floor(self.low), 2), max(math.ceil(self.high), 2) + 1, dtype=np.float64)


@dataclass(frozen=True, slots=True)
class WorkingImage:
    """The working image, with the limits and the click in its pixels."""

    grey: np.ndarray
    pupil: Radii
    iris: Radii
    hint: Point | None

    @property
    def shape(self) -> tuple[int, int]:
        return self.grey.shape[0], self.grey.shape[1]


class Found(NamedTuple):
    pupil: Boundary
    limbus: Boundary
    region: np.ndarray | None = None
    """Boolean, of the working image's size."""


def run_at_scale(
    find: Callable[[WorkingImage], Found], diameter: float, image: np.ndarray, limits: SizeLimits, hint: Point | None
) -> Segmentation | Failure:
    """Resize so that a middling iris has `diameter`, call `find`, check its result and bring it back."""
    scale = diameter / math.sqrt(limits.smallest_iris * limits.largest_iris)
    grey, corner = _around(to_grey(image), hint, limits.largest_iris)
    if grey.size * scale**2 > _MOST_PIXELS:
        return Failure("the image is too large to search for so small an iris; click in the pupil")
    if min(grey.shape) < max(limits.smallest_pupil, 16 / scale):
        return Failure("the image is too small for an iris within the size limits")
    offset = corner + 0.5 / scale - 0.5
    x, y = (np.subtract(hint or (0, 0), offset) * scale).tolist()
    scene = WorkingImage(
        resized(grey, scale),
        Radii(limits.smallest_pupil * scale / 2, limits.largest_pupil * scale / 2),
        Radii(limits.smallest_iris * scale / 2, limits.largest_iris * scale / 2),
        hint and (x, y),
    )
    try:
        pupil, limbus, region = find(scene)
    except NotFound as error:
        return Failure(str(error))
    if reason := Segmentation(pupil, limbus).fault() or objection(scene.grey, pupil, limbus):
        return Failure(reason)
    mask = None
    if region is not None:
        back = np.column_stack([np.eye(2) / scale, offset])
        mask = Mask.of(cv2.warpAffine(region.view(np.uint8) * 255, back, image.shape[1::-1]) > 127)
    return Segmentation(_placed(pupil, scale, offset), _placed(limbus, scale, offset), region=mask)


def resized(grey: np.ndarray, scale: float) -> np.ndarray:
    """A point p moves to (p + ½)·scale − ½."""
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def window(shape: tuple[int, ...], centre: Point | None, reach: float) -> tuple[slice, slice]:
    """The rows and columns within `reach` of a point, never none. Without a point, the whole image."""
    if centre is None:
        return slice(0, shape[0]), slice(0, shape[1])
    rows, columns = (
        slice(min(max(round(middle - reach), 0), size - 1), min(max(round(middle + reach), 0) + 1, size))
        for middle, size in ((centre[1], shape[0]), (centre[0], shape[1]))
    )
    return rows, columns


def _around(grey: np.ndarray, hint: Point | None, largest_iris: float) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = window(grey.shape, hint, 0.75 * largest_iris)
    return grey[rows, columns], np.array([columns.start, rows.start])


def _placed(boundary: Boundary, scale: float, offset: np.ndarray) -> Boundary:
    if isinstance(boundary, Contour):
        return Contour(boundary.points / scale + offset, boundary.angles)
    x, y = (np.divide(boundary.centre, scale) + offset).tolist()
    return Ellipse(x, y, float(boundary.a / scale), float(boundary.b / scale), boundary.tilt)
