"""One image's genuine score over a plane of distortions."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.base.pixels import to_grey
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import Shape, iris_region, ring_less_lids
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.recognition.matcher import Matcher

Plane = Literal["scale", "centre"]

_LABELS = {
    "scale": ("Limbus radius ×", "Pupil radius ×"),
    "centre": ("Centre shift x, in limbic radii", "Centre shift y, in limbic radii"),
}
_SMALLEST_LIMBUS = 0.6
_REACH = 1.4, 3.5
"""The least and the most by which the scale plane widens the limbus. Between them, the image's size decides."""
_PUPIL_REACH = _CENTRE_REACH = 0.3


@dataclass(frozen=True)
class Landscape:
    plane: Plane
    x: np.ndarray
    """Evenly spaced, and like `y` it holds the undistorted value. Scales are factors of the radius."""
    y: np.ndarray
    distances: np.ndarray
    """(len(y), len(x)): the mean distance from the mates, from 0 to 1. NaN where the boundaries cross."""

    @property
    def x_label(self) -> str:
        return _LABELS[self.plane][0]

    @property
    def y_label(self) -> str:
        return _LABELS[self.plane][1]

    @property
    def best(self) -> tuple[int, int]:
        """The column and row of the lowest distance."""
        row, column = divmod(int(np.nanargmin(self.distances)), len(self.x))
        return column, row

    def distortion(self, column: int, row: int) -> Distortion:
        x, y = float(self.x[column]), float(self.y[row])
        return Distortion(limbus=x * x, pupil=y * y) if self.plane == "scale" else Distortion(shift_x=x, shift_y=y)


def score_landscape(
    image: np.ndarray,
    segmentation: Segmentation,
    mates: np.ndarray,
    matcher: Matcher,
    plane: Plane,
    progress: Progress = silent,
) -> Landscape:
    """`mates` has the template of one other capture of the eye in each row."""
    if not len(mates):
        raise StudioError("A score landscape needs another capture of this eye.")
    grey = to_grey(image)
    x, y = _axes(plane, min(grey.shape) / 2 / segmentation.limbus.radius, coarse=matcher.feature.slow)
    landscape = Landscape(plane, x, y, np.empty((len(y), len(x))))
    start = _with_still_mask(segmentation, (grey.shape[0], grey.shape[1]))

    def distance(cell: tuple[int, int]) -> float:
        if (tried := usable(landscape.distortion(cell[1], cell[0]).apply(start))) is None:
            return math.nan
        return float(matcher.compare(matcher.template(grey, tried), mates).mean()) / matcher.feature.levels

    cells = list(product(range(len(y)), range(len(x))))
    found = list(map_threads(distance, cells, progress, chunk=1 if matcher.feature.slow else 16))
    landscape.distances[:] = np.reshape(found, landscape.distances.shape)
    return landscape


def _with_still_mask(segmentation: Segmentation, shape: Shape) -> Segmentation:
    """Turn what a region mask hides into noise, which stays put: carrying the mask to each cell is slow."""
    if segmentation.region is None or (region := iris_region(segmentation, shape)) is None:
        return segmentation
    hidden = ring_less_lids(segmentation, shape) > region
    noise = hidden | segmentation.noise.pixels() if segmentation.noise else hidden
    return replace(segmentation, region=None, anchor=None, noise=Mask.of(noise))


def _axes(plane: Plane, to_frame: float, *, coarse: bool) -> tuple[np.ndarray, np.ndarray]:
    if plane == "centre":
        shifts = _through(0, -_CENTRE_REACH, _CENTRE_REACH, 6 if coarse else 20)
        return shifts, shifts
    limbus = _through(1, _SMALLEST_LIMBUS, float(np.clip(to_frame, *_REACH)), 12 if coarse else 36)
    return limbus, _through(1, 1 - _PUPIL_REACH, 1 + _PUPIL_REACH, 4 if coarse else 12)


def _through(anchor: float, low: float, high: float, steps: int) -> np.ndarray:
    step = (high - low) / steps
    return (anchor + step * (np.arange(steps + 1) - round((anchor - low) / step))).round(9)
