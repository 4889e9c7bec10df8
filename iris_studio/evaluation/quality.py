"""Iris image quality after ISO/IEC 29794-6. docs/measures.md has the definitions, and where they depart from it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.base.pixels import to_grey
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.raster import between_lids
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.recognition.rubber_sheet import usable_samples

_RAYS, _RINGS = 128, 32
_ACROSS = (np.arange(_RINGS) + 0.5) / _RINGS
"""From the pupil at 0 to the limbus at 1."""
_SIDES = np.abs(np.sin(np.arange(_RAYS) * math.tau / _RAYS) - 0.2) < 0.4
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
_NEIGHBOURS = 4
"""Rays to each side, in the median that smooths the pupil's edge."""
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
    points, areas = _ring_samples(inner, outer)
    levels = _sampled(grey, points)
    clear = _clear(levels, usable_samples(found, (grey.shape[0], grey.shape[1]), *points))
    pupil_level, near_pupil, near_limbus, sclera = _typical_levels(grey, found, inner, outer, levels, clear)
    return whole._replace(
        usable_area=100 * float(areas[clear].sum() / areas.sum()),
        iris_sclera_contrast=_sclera_contrast(pupil_level, near_limbus, sclera),
        iris_pupil_contrast=_pupil_contrast(pupil_level, near_pupil),
        pupil_circularity=_circularity(grey, inner, pupil.centre, pupil_level, near_pupil, clear[_RINGS // 4]),
        iris_radius=limbus.radius,
        dilation=100 * pupil.radius / limbus.radius,
        concentricity=100 * max(1 - math.dist(pupil.centre, limbus.centre) / limbus.radius, 0),
        margin=_margin(outer, limbus.radius, grey.shape),
    )


def _sampled(pixels: np.ndarray, points: np.ndarray, how: int = cv2.INTER_NEAREST) -> np.ndarray:
    """At (2, rows, rays) of x and y; 0 beyond the frame."""
    return cv2.remap(pixels, points[0], points[1], how)


@kernel
def _ring_samples(inner: np.ndarray, outer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(2, rings, rays) points between two rims; and (rings, rays), in proportion to the area that each stands for."""
    points, areas = np.empty((2, _RINGS, _RAYS), np.float32), np.empty((_RINGS, _RAYS))
    for ray in range(_RAYS):
        dx, dy, following = outer[ray, 0] - inner[ray, 0], outer[ray, 1] - inner[ray, 1], (ray + 1) % _RAYS
        first = dx * (inner[following, 1] - inner[ray - 1, 1]) - dy * (inner[following, 0] - inner[ray - 1, 0])
        last = dx * (outer[following, 1] - outer[ray - 1, 1]) - dy * (outer[following, 0] - outer[ray - 1, 0])
        for ring in range(_RINGS):
            points[0, ring, ray] = inner[ray, 0] + _ACROSS[ring] * dx
            points[1, ring, ray] = inner[ray, 1] + _ACROSS[ring] * dy
            areas[ring, ray] = abs(first + _ACROSS[ring] * (last - first))
    return points, areas


def _rings(rim: np.ndarray, centre: Point, scales: np.ndarray) -> np.ndarray:
    """(2, scales, rays) points on scaled copies of a rim."""
    middle = np.array(centre, float)[:, None, None]
    points = np.ascontiguousarray(rim.T)[:, None] - middle
    return (points * scales[:, None] + middle).astype(np.float32)


@kernel
def _median(levels: np.ndarray, kept: np.ndarray) -> float:
    """Of those (rows, rays) uint8 levels that are kept; the higher of two middle ones, and NaN of none."""
    counts, total = np.zeros(256, np.int32), 0
    for row in range(len(levels)):
        for ray in range(_RAYS):
            counts[levels[row, ray]] += kept[row, ray]
            total += kept[row, ray]
    below = 0
    for level in range(256):
        below += counts[level]
        if below > total // 2:
            return float(level)
    return math.nan


def _clear(levels: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Those of the shown samples that look like the iris at its sides, as most layers mark no lashes or reflections."""
    known = shown & _SIDES
    if not known.any():
        return shown
    blank = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _PATCH) == 0
    if 2 * np.count_nonzero(blank & _SIDES) < _RINGS * np.count_nonzero(_SIDES):
        shown = shown > cv2.dilate(blank.view(np.uint8), _PATCH).view(bool)
    deviations = _deviations(levels, known)
    return shown & (deviations <= int(min(_FOREIGN * max(_median(deviations, known), _LEAST_DEVIATION), 255)))


@kernel
def _deviations(levels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """From the median of each ring's known levels, or where it has none from that of all rings'."""
    deviations, overall = np.empty(levels.shape, np.uint8), _median(levels, known)
    for ring in range(_RINGS):
        own = _median(levels[ring : ring + 1], known[ring : ring + 1])
        for ray in range(_RAYS):
            deviations[ring, ray] = abs(levels[ring, ray] - (overall if math.isnan(own) else own))
    return deviations


def _typical_levels(
    grey: np.ndarray, found: Segmentation, inner: np.ndarray, outer: np.ndarray, levels: np.ndarray, clear: np.ndarray
) -> tuple[float, float, float, float]:
    """The median grey of the pupil, of the iris's inner and outer half, and of the sclera."""
    opening = between_lids(found, (grey.shape[0], grey.shape[1])).view(np.uint8)

    def beyond_iris(points: np.ndarray, rays: np.ndarray | bool) -> float:
        return _median(_sampled(grey, points), _sampled(opening, points).view(bool) & rays)

    # A tenth of each boundary's radius is kept clear of it, but no more than leaves a narrow iris some rings.
    width = found.limbus.radius - found.pupil.radius
    first, last = (
        round(_RINGS * 0.1 * rim.radius / max(width, 0.25 * rim.radius)) for rim in (found.pupil, found.limbus)
    )
    inside, outside = slice(first, _RINGS // 2), slice(_RINGS // 2, _RINGS - last)
    return (
        beyond_iris(_rings(inner, found.pupil.centre, _PUPIL), True),
        _median(levels[inside], clear[inside]),
        _median(levels[outside], clear[outside]),
        beyond_iris(_rings(outer, found.limbus.centre, _SCLERA), clear[outside][-1]),
    )


def _sclera_contrast(pupil: float, iris: float, sclera: float) -> float:
    if math.isnan(pupil + iris + sclera):
        return math.nan
    return 100 * (sclera - iris) / (sclera + iris - 2 * pupil) if pupil < iris < sclera else 0.0


def _pupil_contrast(pupil: float, iris: float) -> float:
    weber = 0.0 if iris < pupil else (iris - pupil) / (20 + pupil)
    return 100 * weber / (0.75 + weber)


def _circularity(
    grey: np.ndarray, rim: np.ndarray, centre: Point, dark: float, light: float, clear: np.ndarray
) -> float:
    """Of the image's own edge, since a layer of circles would always score 100. Hidden rays keep the layer's radius."""
    if not dark < light:
        return math.nan
    levels = _sampled(grey, _rings(rim, centre, _EDGE_SEARCH), cv2.INTER_LINEAR)
    radii = _edge_scales(levels, dark, light, clear) * np.hypot(*(rim - centre).T)
    amplitudes = np.abs(np.fft.rfft(100 * radii / radii.sum())[_HARMONICS])
    return max(100 - 2 * float(amplitudes @ amplitudes), 0)


@kernel
def _edge_scales(levels: np.ndarray, dark: float, light: float, clear: np.ndarray) -> np.ndarray:
    """On each ray, the step from dark to light that fits best, which a reflection in the pupil hardly moves."""
    steps, scales = np.ones(_RAYS), np.zeros(_RAYS)
    for ray in range(_RAYS):
        fit, best = 0.0, -math.inf
        for row in range(len(_EDGE_SEARCH) if clear[ray] else 0):
            fit += (dark + light) / 2 - min(max(float(levels[row, ray]), dark), light)
            if fit > best:
                best, steps[ray] = fit, _EDGE_SEARCH[row]
    for ray in range(_RAYS):
        for one in range(ray - _NEIGHBOURS, ray + _NEIGHBOURS + 1):
            below = 0
            for other in range(ray - _NEIGHBOURS, ray + _NEIGHBOURS + 1):
                below += steps[other % _RAYS] < steps[one % _RAYS]
            scales[ray] = max(scales[ray], steps[one % _RAYS] * (below <= _NEIGHBOURS))
    return scales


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
    """The mean squared response of a 9 × 9 filter, whose left and right are alike, at every fourth row and column."""
    total, count, columns = 0.0, 0, np.empty((5, grey.shape[1]), np.int32)
    for top in range(0, grey.shape[0] - 8, 4):
        columns[:] = 0
        for column in range(5):
            for row in range(9):
                sums, pixels, weight = columns[column], grey[top + row], weights[row, column]
                for x in range(len(pixels)):
                    sums[x] += weight * pixels[x]
        for left in range(0, grey.shape[1] - 8, 4):
            response = 0
            for column in range(9):
                response += columns[min(column, 8 - column), left + column]
            total += response * response
            count += 1
    return total / max(count, 1)
