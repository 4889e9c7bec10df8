"""Iris image quality after ISO/IEC 29794-6. docs/measures.md has the definitions, and where they depart from it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Boundary
from iris_studio.geometry.raster import between_lids
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.recognition.rubber_sheet import usable_samples

_RAYS, _RINGS = 128, 32
_ACROSS = ((np.arange(_RINGS) + 0.5) / _RINGS)[:, None, None]
"""From the pupil at 0 to the limbus at 1."""
_SIDES = np.flatnonzero(np.abs(np.sin(np.arange(_RAYS) * math.tau / _RAYS) - 0.2) < 0.4)
"""The rays that lids seldom reach: from 11° above the horizontal to 37° below, on both sides."""
_FOREIGN = 4 * 1.4826
"""Four standard deviations, in median absolute deviations."""
_LEAST_DEVIATION = 3
"""In grey levels, so that an iris without texture does not set the limit at nothing."""
_PATCH = np.ones((5, 5), np.uint8)
"""On a textured iris, so many samples of one grey level have been painted over or burnt out."""
_PUPIL = 0.8 * np.sqrt((np.arange(8) + 0.5) / 8)
"""Scales of the pupil that sample equal areas."""
_SCLERA = np.linspace(1.1, 1.2, 5)
_EDGE_SEARCH = np.linspace(0.75, 1.25, 51)
_NEIGHBOURS = (np.arange(_RAYS)[:, None] + np.arange(-4, 5)) % _RAYS
_HARMONICS = slice(2, 17)
"""The first only says that the pupil is off its given centre."""
_FOCUS_QUARTER = [[0, 1, 1, 2, 2], [1, 2, 4, 5, 5], [1, 4, 5, 3, 0], [2, 5, 3, -12, -24], [2, 5, 0, -24, -40]]
_FOCUS_FILTER = np.pad(_FOCUS_QUARTER, (0, 4), "reflect").astype(np.int32)
"""The standard's Laplacian of Gaussian."""
_HALF_SHARP = 1_800_000


class Quality(NamedTuple):
    """From 0 to 100, but for `grey_scale_use` in bits and `iris_radius` in pixels. NaN where there is no value."""

    usable_area: float = math.nan
    iris_sclera_contrast: float = math.nan
    iris_pupil_contrast: float = math.nan
    pupil_circularity: float = math.nan
    grey_scale_use: float = math.nan
    iris_radius: float = math.nan
    dilation: float = math.nan
    concentricity: float = math.nan
    margin: float = math.nan
    sharpness: float = math.nan


QUALITY_TITLES = {
    "usable_area": "Usable area",
    "iris_sclera_contrast": "Iris–sclera contrast",
    "iris_pupil_contrast": "Iris–pupil contrast",
    "pupil_circularity": "Pupil circularity",
    "grey_scale_use": "Grey-scale use",
    "iris_radius": "Iris radius",
    "dilation": "Dilation",
    "concentricity": "Concentricity",
    "margin": "Margin",
    "sharpness": "Sharpness",
}


def image_quality(image: np.ndarray, entry: Entry | None) -> Quality:
    """The ten measures of one image.

    Parameters
    ----------
    image : (height, width) or (height, width, 3) uint8 ndarray
        Grey or RGB.
    entry
        Its segmentation. Without usable boundaries, only sharpness and grey-scale use have a value.
    """
    grey = to_grey(image)
    whole = Quality(grey_scale_use=_entropy(grey), sharpness=_sharpness(grey))
    if (found := usable(entry)) is None:
        return whole
    pupil, limbus = found.pupil, found.limbus
    inner, outer = pupil.sample(_RAYS), limbus.sample(_RAYS)
    points = (inner + _ACROSS * (outer - inner)).astype(np.float32)
    levels = _sampled(grey, points)
    clear = _clear(levels, usable_samples(found, (grey.shape[0], grey.shape[1]), *np.moveaxis(points, 2, 0).copy()))
    areas = _areas(inner, outer)
    pupil_level, near_pupil, near_limbus, sclera = _typical_levels(grey, found, levels, clear)
    return whole._replace(
        usable_area=100 * float(areas[clear].sum() / areas.sum()),
        iris_sclera_contrast=_sclera_contrast(pupil_level, near_limbus, sclera),
        iris_pupil_contrast=_pupil_contrast(pupil_level, near_pupil),
        pupil_circularity=_circularity(grey, pupil, pupil_level, near_pupil, clear[_RINGS // 4]),
        iris_radius=limbus.radius,
        dilation=100 * pupil.radius / limbus.radius,
        concentricity=100 * max(1 - math.dist(pupil.centre, limbus.centre) / limbus.radius, 0),
        margin=_margin(outer, limbus.radius, grey.shape),
    )


def _sampled(pixels: np.ndarray, points: np.ndarray, how: int = cv2.INTER_NEAREST) -> np.ndarray:
    """0 beyond the frame."""
    return cv2.remap(pixels, points.astype(np.float32, copy=False), None, how)


def _rings(boundary: Boundary, scales: np.ndarray) -> np.ndarray:
    """(scales, rays, 2) points on scaled copies of a boundary."""
    return (boundary.sample(_RAYS) - boundary.centre) * scales[:, None, None] + boundary.centre


def _median(values: np.ndarray) -> float:
    return float(np.sort(values, kind="stable")[len(values) // 2]) if len(values) else math.nan


def _areas(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """(rings, rays): in proportion to the area that each sample stands for."""
    outwards = outer - inner
    along = (np.roll(rim, -1, axis=0) - np.roll(rim, 1, axis=0) for rim in (inner, outer))
    first, last = (outwards[:, 0] * step[:, 1] - outwards[:, 1] * step[:, 0] for step in along)
    return np.abs(first + _ACROSS[:, 0] * (last - first))


def _clear(levels: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Those of the shown samples that look like the iris at its sides, as most layers mark no lashes or reflections."""
    sides, known = levels[:, _SIDES], shown[:, _SIDES]
    if not known.any():
        return shown
    blank = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _PATCH) == 0
    if blank[:, _SIDES].mean() < 0.5:
        shown = shown > cv2.dilate(blank.view(np.uint8), _PATCH).view(bool)
    counts = known.sum(axis=1)
    medians = np.sort(np.where(known, sides, 255), axis=1, kind="stable")[np.arange(_RINGS), counts // 2]
    expected = np.where(counts > 0, medians, int(_median(sides[known]))).astype(np.int16)
    deviations = np.abs(levels - expected[:, None])
    return shown & (deviations <= _FOREIGN * max(_median(deviations[:, _SIDES][known]), _LEAST_DEVIATION))


def _typical_levels(
    grey: np.ndarray, found: Segmentation, levels: np.ndarray, clear: np.ndarray
) -> tuple[float, float, float, float]:
    """The median grey of the pupil, of the iris's inner and outer half, and of the sclera."""
    opening = between_lids(found, (grey.shape[0], grey.shape[1])).view(np.uint8)

    def beyond_iris(points: np.ndarray, rays: np.ndarray | bool) -> float:
        return _median(_sampled(grey, points)[_sampled(opening, points).view(bool) & rays])

    # A tenth of each boundary's radius is kept clear of it, but no more than leaves a narrow iris some rings.
    width = found.limbus.radius - found.pupil.radius
    first, last = (
        round(_RINGS * 0.1 * rim.radius / max(width, 0.25 * rim.radius)) for rim in (found.pupil, found.limbus)
    )
    inside, outside = slice(first, _RINGS // 2), slice(_RINGS // 2, _RINGS - last)
    return (
        beyond_iris(_rings(found.pupil, _PUPIL), True),
        _median(levels[inside][clear[inside]]),
        _median(levels[outside][clear[outside]]),
        beyond_iris(_rings(found.limbus, _SCLERA), clear[outside][-1]),
    )


def _sclera_contrast(pupil: float, iris: float, sclera: float) -> float:
    if math.isnan(pupil + iris + sclera):
        return math.nan
    return 100 * (sclera - iris) / (sclera + iris - 2 * pupil) if pupil < iris < sclera else 0.0


def _pupil_contrast(pupil: float, iris: float) -> float:
    weber = 0.0 if iris < pupil else (iris - pupil) / (20 + pupil)
    return 100 * weber / (0.75 + weber)


def _circularity(grey: np.ndarray, pupil: Boundary, dark: float, light: float, clear: np.ndarray) -> float:
    """Of the image's own edge, since a layer of circles would always score 100. Hidden rays keep the layer's radius."""
    if not dark < light:
        return math.nan
    levels = _sampled(grey, _rings(pupil, _EDGE_SEARCH), cv2.INTER_LINEAR).clip(dark, light)
    # The step from dark to light that fits each ray best, which a reflection in the pupil hardly moves.
    scales = np.where(clear, _EDGE_SEARCH[((dark + light) / 2 - levels).cumsum(axis=0).argmax(axis=0)], 1)
    radii = np.sort(scales[_NEIGHBOURS])[:, _NEIGHBOURS.shape[1] // 2] * np.hypot(
        *(pupil.sample(_RAYS) - pupil.centre).T
    )
    amplitudes = np.abs(np.fft.rfft(100 * radii / radii.sum())[_HARMONICS])
    return max(100 - 2 * float(amplitudes @ amplitudes), 0)


def _margin(limbus: np.ndarray, radius: float, shape: tuple[int, ...]) -> float:
    room = np.minimum(limbus.min(axis=0) + 0.5, np.array(shape[::-1]) - 0.5 - limbus.max(axis=0))
    return 100 * float((room / radius / (0.6, 0.2)).min().clip(0, 1))


def _entropy(grey: np.ndarray) -> float:
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).astype(np.float64)
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ np.log2(1 / shares))


def _sharpness(grey: np.ndarray) -> float:
    # One kind of array, so that the kernel is compiled once.
    pixels = np.ascontiguousarray(grey).view()
    pixels.flags.writeable = False
    power = _focus_power(pixels, _FOCUS_FILTER)
    return 100 * power**2 / (power**2 + _HALF_SHARP**2)


@kernel
def _focus_power(grey: np.ndarray, weights: np.ndarray) -> float:
    """The mean squared response of a 9 × 9 filter at every fourth row and column."""
    total, count = 0.0, 0
    for top in range(0, grey.shape[0] - 8, 4):
        for left in range(0, grey.shape[1] - 8, 4):
            response = 0
            for row in range(9):
                for column in range(9):
                    response += weights[row, column] * grey[top + row, left + column]
            total += response * response
            count += 1
    return total / max(count, 1)
