"""What one segmentation looks like on its image, with no ground truth: its shape, and the edges under it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import cv2
import numpy as np

from iris_studio import __version__
from iris_studio.analysis.rows import cached_rows
from iris_studio.analysis.templates import content_key
from iris_studio.base.kernels import kernel
from iris_studio.base.keys import key
from iris_studio.base.parallel import Progress, silent
from iris_studio.base.pixels import to_grey
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.project.contents import Contents
from iris_studio.project.store.image_store import ImageStore
from iris_studio.recognition.rubber_sheet import usable_samples

_VERSION = 2
_RAYS = 64
_RIGHT = np.arange(-3, 8)
_SIDES = np.concatenate([_RIGHT % _RAYS, _RAYS // 2 - _RIGHT])
"""The rays on which lids seldom hide the limbus: from 17° above the horizontal to 39° below, right then left."""
_BAND = 4
"""Samples on each side of an edge."""
_OWN = 28
_GROWTH = 1.025
_SCALES = _GROWTH ** (np.arange(80) - _OWN + 0.5)
"""From half to three and a half times the limbus, which lies just before sample `_OWN`."""
_ACROSS = 0.015 * (np.arange(-_BAND, _BAND) + 0.5)
"""Across the pupil's edge, in limbic radii."""
_RINGS = np.linspace(0.25, 0.9, 6)
_RIM_ROWS = len(_RINGS) + len(_ACROSS)
_FOREIGN = 0.8
"""In standard deviations of the image."""

Circles = tuple[float, float, float, float, float, float]
"""The x, y and radius of the limbus, and then those of the pupil."""


class Measures(NamedTuple):
    """Lengths are pixels. An edge is the rise in brightness outwards, in standard deviations of the image."""

    limbus_x: float
    limbus_y: float
    limbus: float
    pupil_x: float
    pupil_y: float
    pupil: float
    ovality: float
    """The limbus's longest diameter over its shortest."""
    coverage: float
    """The share of the ring that is on the image and in the iris region."""
    foreign: float
    """The share of the iris region that is far brighter or darker than the iris at its sides."""
    pupil_edge: float
    limbus_edge: float
    """At the sides, where lids seldom hide it."""
    best_edge: float
    """The strongest edge of the limbus's shape at any size."""
    best_scale: float
    confidence: float


_MISSING = (math.nan,) * len(Measures._fields)


def measure(image: np.ndarray, segmentation: Segmentation) -> Measures:
    """The measures of a segmentation on its uint8 image, grey or RGB."""
    grey, circles = to_grey(image), circles_of(segmentation)
    points, ovality = _points(segmentation.pupil.sample(_RAYS), segmentation.limbus.sample(_RAYS), circles)
    # Beyond the frame the last pixel is repeated, so that the frame is no edge.
    levels = cv2.remap(grey, points[0], points[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    whole = replace(segmentation, noise=None) if segmentation.noise else segmentation
    kept = usable_samples(whole, (grey.shape[0], grey.shape[1]), *points[:, : len(_RINGS)])
    contrast = max(float(cv2.meanStdDev(grey[:: max(len(grey) // 64, 1)])[1][0, 0]), 1)
    confidence = math.nan if segmentation.confidence is None else segmentation.confidence
    return Measures(*circles, ovality, *_looks(levels, kept, circles, contrast), confidence)


def circles_of(segmentation: Segmentation) -> Circles:
    """The first six of the `Measures`, which need no image."""
    pupil, limbus = segmentation.pupil, segmentation.limbus
    return cast(Circles, tuple(map(float, (*limbus.centre, limbus.radius, *pupil.centre, pupil.radius))))


class LayerMeasures:
    """The `Measures` of a layer's images in one state of a project. They are cached, image by image."""

    def __init__(self, store: ImageStore, contents: Contents, layer: str) -> None:
        self.layer, self._store, self._contents = layer, store, contents
        self.wanted = np.ones(len(contents.images), bool)
        """The images that `table` is to have."""
        self.beside: list[LayerMeasures] = []
        """Other layers, which are measured on the pixels that this one reads."""
        self._entries = [contents.entry(layer, image) for image in range(len(contents.images))]
        self._met: dict[int, Sequence[float]] = {}

    def read(self, image: int) -> np.ndarray:
        """An image's pixels for other work. It is measured on the way, and so need not be decoded again."""
        pixels = self._store.pixels(self._contents, image)
        for each in (self, *self.beside):
            if each.wanted[image]:
                each._met[image] = measure(pixels, entry) if (entry := usable(each._entries[image])) else _MISSING
        return pixels

    @cached_property
    def circles(self) -> np.recarray:
        """The columns of `circles_of`; NaN where there are no boundaries."""
        rows = [circles_of(entry) if isinstance(entry, Segmentation) else _MISSING[:6] for entry in self._entries]
        return _columns(np.array(rows))

    def table(self, progress: Progress = silent) -> np.recarray:
        """The `Measures` as columns; NaN where an image is not wanted, or has no boundaries or no pixels."""
        contents, keys = self._contents, np.zeros(len(self._entries), np.uint64)
        for image in np.flatnonzero(self.wanted).tolist():
            if isinstance(entry := self._entries[image], Segmentation):
                keys[image] = content_key(contents.images[image], entry)

        def row(image: int) -> Sequence[float]:
            if image not in self._met:
                self.read(image)
            return self._met.pop(image)

        name = key(__name__, __version__, _VERSION, contents.id, contents.root(self.layer))
        return _columns(cached_rows(name, keys, len(Measures._fields), row, progress))


def _columns(table: np.ndarray) -> np.recarray:
    return np.rec.fromarrays(table.T, dtype=[(name, float) for name in Measures._fields[: table.shape[1]]])


@kernel
def _points(inner: np.ndarray, outer: np.ndarray, circles: Circles) -> tuple[np.ndarray, float]:
    """The x and y of all samples, as (2, rows, rays); and `ovality`.

    The rows are the rings between the boundaries, those across the pupil's edge, and then the limbus's sides at each
    of its scales, one after another.
    """
    points = np.zeros((2, _RIM_ROWS + -(-len(_SCALES) * len(_SIDES) // _RAYS), _RAYS), np.float32)
    for axis in range(2):
        limbus, pupil = circles[axis], circles[3 + axis]
        for ray in range(_RAYS):
            start = inner[ray, axis]
            for row in range(len(_RINGS)):
                points[axis, row, ray] = start + _RINGS[row] * (outer[ray, axis] - start)
            for row in range(len(_ACROSS)):
                scale = 1 + _ACROSS[row] * (circles[2] / circles[5])
                points[axis, len(_RINGS) + row, ray] = (start - pupil) * scale + pupil
        for place in range(len(_SCALES) * len(_SIDES)):
            outwards = outer[_SIDES[place // len(_SCALES)], axis] - limbus
            points[axis, _RIM_ROWS + place // _RAYS, place % _RAYS] = outwards * _SCALES[place % len(_SCALES)] + limbus
    longest, shortest = 0.0, math.inf
    for ray in range(_RAYS // 2):
        opposite = ray + _RAYS // 2
        diameter = math.hypot(outer[ray, 0] - outer[opposite, 0], outer[ray, 1] - outer[opposite, 1])
        longest, shortest = max(longest, diameter), min(shortest, diameter)
    return points, longest / max(shortest, 1e-9)


@kernel
def _looks(
    levels: np.ndarray, kept: np.ndarray, circles: Circles, contrast: float
) -> tuple[float, float, float, float, float, float]:
    """From `coverage` to `best_scale`, given the grey levels at `_points`."""
    coverage, foreign = _filling(levels[: len(_RINGS)], kept, contrast)
    own, best, scale = _limbus_edges(levels[_RIM_ROWS:].ravel(), circles, contrast)
    return coverage, foreign, _pupil_edge(levels[len(_RINGS) : _RIM_ROWS]) / contrast, own, best, scale


@kernel
def _filling(rings: np.ndarray, kept: np.ndarray, contrast: float) -> tuple[float, float]:
    """`coverage` and `foreign`."""
    count, foreign, sides = 0, 0, np.empty(len(_SIDES), np.int32)
    for row in range(len(rings)):
        for side in range(len(_SIDES)):
            sides[side] = rings[row, _SIDES[side]]
        iris = _ranked(sides, len(_RIGHT))
        for ray in range(_RAYS):
            count += kept[row, ray]
            foreign += kept[row, ray] and abs(float(rings[row, ray]) - iris) > _FOREIGN * contrast
    return count / kept.size, foreign / max(count, 1)


@kernel
def _pupil_edge(across: np.ndarray) -> float:
    """The rise that two thirds of the outline reach, which leaves room for a lid and reflections."""
    rises = np.zeros(_RAYS, np.int32)
    for row in range(_BAND):
        for ray in range(_RAYS):
            rises[ray] += np.int32(across[_BAND + row, ray]) - np.int32(across[row, ray])
    return _ranked(rises, _RAYS // 3) / _BAND


@kernel
def _limbus_edges(levels: np.ndarray, circles: Circles, contrast: float) -> tuple[float, float, float]:
    """`limbus_edge`, `best_edge` and `best_scale`."""
    own, pupil_reach = _OWN - _BAND - 1, circles[5] + math.hypot(circles[3] - circles[0], circles[4] - circles[1])
    rises, at_own, strongest, best = np.empty(len(_SIDES), np.int32), -math.inf, -math.inf, 0
    # Step k compares the band that starts at sample k + 1 with the band after it.
    for step in range(len(_SCALES) - 2 * _BAND):
        for side in range(len(_SIDES)):
            start, rise = side * len(_SCALES) + step + 1, np.int32(0)
            for place in range(start, start + _BAND):
                rise += np.int32(levels[place + _BAND]) - np.int32(levels[place])
            rises[side] = rise
        both = _ranked(rises[: len(_RIGHT)], len(_RIGHT) // 2) + _ranked(rises[len(_RIGHT) :], len(_RIGHT) // 2)
        edge = both / (2 * _BAND * contrast)
        if abs(step - own) <= 1:
            at_own = max(at_own, edge)
        if edge > strongest and (step >= own or _SCALES[step + 1] * circles[2] > pupil_reach):
            strongest, best = edge, step
    return at_own, strongest, _GROWTH ** float(best - own)


@kernel
def _ranked(values: np.ndarray, rank: int) -> int:
    """The value that sorting would put at this place. For so few, counting is quicker, also to compile."""
    found = -(1 << 30)
    for one in range(len(values)):
        below = 0
        for other in range(len(values)):
            below += values[other] < values[one]
        found = max(found, values[one] if below <= rank else found)
    return found
