"""Several segmentations of one image as one: the median of their curves, and the vote of their pixels."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from iris_studio.geometry.boundaries import (
    Boundary,
    Contour,
    Ellipse,
    Lid,
    Spline,
    directions,
    lid_height,
    lid_line,
    rotation,
)
from iris_studio.geometry.fitting import fit_ellipse, fit_parabola
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import Shape, between_lids, iris_region
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation, usable

_RAYS = 128


def fuse_curves(entries: Sequence[Segmentation], lidless: Sequence[bool]) -> Segmentation:
    """Each boundary at the median of their distances along every ray, and each lid at the median of their heights.

    Parameters
    ----------
    entries
        Usable segmentations. A mask counts only for the lids that it shows, where an entry has none of its own.
    lidless
        For each, whether its source never marks lids, so that it has no say in them.
    """
    pupil, limbus = (_median_boundary([getattr(entry, rim) for entry in entries]) for rim in ("pupil", "limbus"))
    voters = [_with_lids(entry) for entry, silent in zip(entries, lidless, strict=True) if not silent]
    upper, lower = (_median_lid(voters, limbus, upper=upper) for upper in (True, False))
    fused = Segmentation(pupil, limbus, upper, lower)
    # Sources that are far apart can have medians that cross. The most central of them then speaks for all.
    return usable(fused) or min(entries, key=lambda entry: _gap(entry.limbus, limbus)).curves()


def fuse_pixels(entries: Sequence[Entry], lidless: Sequence[bool], shape: Shape) -> Entry:
    """The region that most of them mark, under the curves of `fuse_curves`. A tie goes to the middle.

    Parameters
    ----------
    entries
        Each has an iris region, be it only a mask that no curves fit.
    lidless
        As in `fuse_curves`. Such a source's ring is taken less the others' lids.
    shape
        The image's (height, width).
    """
    curved = [(found, silent) for entry, silent in zip(entries, lidless, strict=True) if (found := usable(entry))]
    curves = fuse_curves(*zip(*curved, strict=True)) if curved else None
    regions = [np.asarray(iris_region(entry, shape)) for entry in entries]
    if curves and any(lidless):
        opening = between_lids(curves, shape)
        regions = [region & opening if silent else region for region, silent in zip(regions, lidless, strict=True)]
    region = _vote(regions)
    if not region.any():
        return Failure("the layers agree on no pixel")
    return replace(curves, region=Mask.of(region)) if curves else fit_mask(region)


def fuse_noise(masks: Sequence[Mask | None], shape: Shape) -> Mask | None:
    """What at least half of them mark. None stands for a source that found no noise."""
    marks = _counted([mask.pixels() for mask in masks if mask], shape)
    noise = marks >= max(math.ceil(len(masks) / 2), 1)
    return Mask.of(noise) if noise.any() else None


def _with_lids(entry: Segmentation) -> Segmentation:
    if entry.upper_lid or entry.lower_lid or not entry.region:
        return entry
    fitted = usable(fit_mask(entry.region.pixels()))
    return replace(entry, upper_lid=fitted.upper_lid, lower_lid=fitted.lower_lid) if fitted else entry


def _median_boundary(rims: list[Boundary]) -> Boundary:
    if all(rim == rims[0] for rim in rims):
        return rims[0]
    x, y = _median([rim.centre for rim in rims]).tolist()
    # One that does not even hold the common centre is about something else.
    around = [rim for rim in rims if rim.contains(np.array([[x, y]]))[0]]
    if not around:
        return min(rims, key=lambda rim: sum(_gap(rim, other) for other in rims))
    rays = directions(_RAYS)
    points = _median([rim.reach((x, y), rays) for rim in around])[:, None] * rays + (x, y)
    free = sum(not isinstance(rim, Ellipse) for rim in around)
    return Contour.through(points) if 2 * free > len(around) else fit_ellipse(points)


def _median_lid(entries: list[Segmentation], limbus: Boundary, *, upper: bool) -> Lid | None:
    lids = [lid for entry in entries if (lid := entry.upper_lid if upper else entry.lower_lid)]
    if not lids or 2 * len(lids) < len(entries):
        return None
    if all(lid == lids[0] for lid in lids):
        return lids[0]
    if any(isinstance(lid, Spline) for lid in lids):
        return _median_spline(lids, limbus, upper=upper)
    (x, y), radius = limbus.centre, limbus.radius
    across = x + np.linspace(-0.8, 0.8, 17) * radius
    heights = np.clip([lid_height(lid, across, upper=upper) for lid in lids], y - 2 * radius, y + 2 * radius)
    return fit_parabola(np.column_stack([across, _median(heights)]))


def _median_spline(lids: list[Lid], limbus: Boundary, *, upper: bool) -> Spline:
    """Heights are taken with the eye turned upright, as far as the clicked lids tell its tilt."""
    dx, dy = np.sum([np.subtract(lid.points[-1], lid.points[0]) for lid in lids if isinstance(lid, Spline)], axis=0)
    turn = rotation(np.arctan2(dy, dx))
    lines = [
        lid.extended(4 * limbus.radius) if isinstance(lid, Spline) else lid_line(lid, limbus, 33, upper=upper)
        for lid in lids
    ]
    level = [(line - limbus.centre) @ turn for line in lines]
    across = np.linspace(-1, 1, 13) * limbus.radius
    heights = _median([np.interp(across, *line[np.argsort(line[:, 0])].T) for line in level])
    return Spline.through(np.column_stack([across, heights]) @ turn.T + limbus.centre)


def _vote(regions: list[np.ndarray]) -> np.ndarray:
    votes, half = _counted(regions, regions[0].shape), len(regions) // 2
    if len(regions) % 2:
        return votes > half

    def distance_to(pixels: np.ndarray) -> np.ndarray:
        return cv2.distanceTransform((~pixels).view(np.uint8), cv2.DIST_L2, 3)

    return distance_to(votes > half) < distance_to(votes < half)


def _counted(regions: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """How many of the regions hold each pixel."""
    return sum((region.view(np.uint8) for region in regions), np.zeros(shape, np.min_scalar_type(len(regions))))


def _median(rows: ArrayLike) -> np.ndarray:
    """Of each column. For a few rows, NumPy's own takes ten times as long."""
    ranked = np.sort(rows, axis=0)
    return (ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2


def _gap(one: Boundary, other: Boundary) -> float:
    return float(np.hypot(*(one.sample(16) - other.sample(16)).T).mean())
