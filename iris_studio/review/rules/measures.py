"""What one segmentation looks like on its image, with no ground truth: its shape, and the edges under it."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio import __version__
from iris_studio.analysis.rows import cached_rows
from iris_studio.analysis.templates import content_key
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
_RINGS = np.linspace(0.25, 0.9, 6)[:, None, None]
_FOREIGN = 0.8
"""In standard deviations of the image."""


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
    grey = to_grey(image)
    pupil, limbus = segmentation.pupil, segmentation.limbus
    inner, outer = pupil.sample(_RAYS), limbus.sample(_RAYS)
    diameters = np.hypot(*(outer[: _RAYS // 2] - outer[_RAYS // 2 :]).T)
    contrast = _contrast(grey)
    return Measures(
        *limbus.centre,
        limbus.radius,
        *pupil.centre,
        pupil.radius,
        diameters.max() / max(diameters.min(), 1e-9),
        *_filling(grey, segmentation, inner + _RINGS * (outer - inner), contrast),
        _pupil_edge(grey, segmentation, inner) / contrast,
        *_limbus_edges(grey, segmentation, outer, contrast),
        math.nan if segmentation.confidence is None else segmentation.confidence,
    )


def measure_layer(store: ImageStore, contents: Contents, layer: str, progress: Progress = silent) -> np.recarray:
    """The `Measures` of every image, as columns; NaN where there are no boundaries or no pixels."""
    entries = [contents.entry(layer, image) for image in range(len(contents.images))]
    made_from = zip(contents.images, entries, strict=True)
    keys = np.array(
        [content_key(info, entry) if isinstance(entry, Segmentation) else 0 for info, entry in made_from], np.uint64
    )

    def row(image: int) -> tuple[float, ...]:
        return measure(store.pixels(contents, image), entry) if (entry := usable(entries[image])) else _MISSING

    name = key(__name__, __version__, _VERSION, contents.id, contents.root(layer))
    table = cached_rows(name, keys, len(Measures._fields), row, progress)
    return np.rec.fromarrays(table.T, dtype=[(name, float) for name in Measures._fields])


def _filling(grey: np.ndarray, segmentation: Segmentation, points: np.ndarray, contrast: float) -> tuple[float, float]:
    """`coverage` and `foreign`, from points on rings between the boundaries."""
    shape, (x, y) = (grey.shape[0], grey.shape[1]), np.moveaxis(points, 2, 0).astype(np.float32)
    kept = usable_samples(replace(segmentation, noise=None), shape, x, y)
    levels = _samples(grey, points)
    iris = np.sort(levels[:, _SIDES], axis=1)[:, len(_RIGHT), None]
    foreign = kept & (np.abs(levels - iris) > _FOREIGN * contrast)
    return float(kept.mean()), float(foreign.sum()) / max(int(kept.sum()), 1)


def _pupil_edge(grey: np.ndarray, segmentation: Segmentation, rim: np.ndarray) -> float:
    """The rise that two thirds of the outline reach, which leaves room for a lid and reflections."""
    pupil = segmentation.pupil
    scales = 1 + _ACROSS * (segmentation.limbus.radius / pupil.radius)
    samples = _samples(grey, (rim - pupil.centre)[:, None] * scales[:, None] + pupil.centre)
    return float(np.sort(samples @ np.sign(_ACROSS))[_RAYS // 3]) / _BAND


def _limbus_edges(
    grey: np.ndarray, segmentation: Segmentation, rim: np.ndarray, contrast: float
) -> tuple[float, float, float]:
    """`limbus_edge`, `best_edge` and `best_scale`."""
    pupil, limbus = segmentation.pupil, segmentation.limbus
    running = _samples(grey, (rim[_SIDES, None] - limbus.centre) * _SCALES[:, None] + limbus.centre).cumsum(axis=1)
    # Column k compares the band that starts at sample k + 1 with the band after it.
    rises = running[:, 2 * _BAND :] - 2 * running[:, _BAND:-_BAND] + running[:, : -2 * _BAND]
    right, left = np.sort(rises.reshape(2, len(_RIGHT), -1), axis=1)[:, len(_RIGHT) // 2]
    edges, own = (right + left) / (2 * _BAND * contrast), _OWN - _BAND - 1
    clear = _SCALES[1 : len(edges) + 1] * limbus.radius > pupil.radius + math.dist(pupil.centre, limbus.centre)
    clear[own:] = True
    best = int(np.where(clear, edges, -np.inf).argmax())
    return edges[own - 1 : own + 2].max(), edges[best], _GROWTH ** (best - own)


def _contrast(grey: np.ndarray) -> float:
    return max(float(cv2.meanStdDev(grey[:: max(len(grey) // 64, 1)])[1][0, 0]), 1)


def _samples(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Beyond the frame the last pixel is repeated, so that the frame is no edge."""
    return cv2.remap(grey, points.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) * 1.0
