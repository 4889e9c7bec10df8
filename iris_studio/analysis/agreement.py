"""How well layers agree with each other, where none of them is the truth. No score and no identity plays a part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from iris_studio.analysis.accuracy import shared_entries
from iris_studio.analysis.rows import RowMemory, threads_for
from iris_studio.base.parallel import Progress, map_threads, part_of, silent
from iris_studio.evaluation.accuracy import agreement
from iris_studio.evaluation.distances import hausdorff_95
from iris_studio.geometry.raster import Shape, iris_region
from iris_studio.project.contents import Contents

_Comparison = Callable[[np.ndarray | None, np.ndarray | None, Shape], float]


class PairAgreement(NamedTuple):
    """Two layers, on the images that both cover. With no such image, the figures are NaN."""

    first: str
    second: str
    images: int
    failed: int
    """Those on which either has no region. They have F = 0, and the image's diagonal as their distance."""
    copied: int
    """Those whose entry one layer took from the other."""
    f: float
    iou: float
    hausdorff_95: float
    """The mean, in pixels."""
    median_hausdorff_95: float


class LayerAgreement:
    """Pairs of layers in one state of a project. Arrays are NaN where an image is excluded, or a layer lacks it."""

    def __init__(
        self,
        contents: Contents,
        layers: Sequence[str],
        *,
        against: str | None = None,
        earlier: LayerAgreement | None = None,
    ) -> None:
        """Nothing is computed yet.

        Parameters
        ----------
        layers
            Each two of these are a pair.
        against
            If given, each of `layers` is paired with this one instead.
        earlier
            Its work is reused for the images that have not changed since.
        """
        self.contents = contents
        self.pairs = list(combinations(layers, 2)) if against is None else [(against, name) for name in layers]
        self._memory: RowMemory = earlier._memory if earlier else RowMemory()

    def f(self, progress: Progress = silent) -> np.ndarray:
        """(images, pairs)."""
        return self._compared(_f, progress)

    def hausdorff_95(self, progress: Progress = silent) -> np.ndarray:
        """(images, pairs), in pixels."""
        return self._compared(hausdorff_95, progress)

    def disagreement(self, progress: Progress = silent) -> np.ndarray:
        """(images,): 1 − the lowest F of any pair."""
        return 1 - np.fmin.reduce(self.f(progress), axis=1, initial=np.nan)

    def summary(self, progress: Progress = silent) -> list[PairAgreement]:
        """Each pair's means."""
        overlaps, gaps = self.f(part_of(progress, 0, 0.4)), self.hausdorff_95(part_of(progress, 0.4, 1))
        diagonals = np.array([np.hypot(image.height, image.width) for image in self.contents.images])
        found = []
        for (first, second), all_f, all_gaps in zip(self.pairs, overlaps.T, gaps.T, strict=True):
            images = np.flatnonzero(~np.isnan(all_f))
            f, gap = all_f[images], all_gaps[images]
            failed = int(np.isclose(gap, diagonals[images]).sum())
            copied = len(np.intersect1d(images, shared_entries(self.contents, first, second)))
            figures = (f.mean(), (f / (2 - f)).mean(), gap.mean(), np.median(gap)) if len(images) else (np.nan,) * 4
            found.append(PairAgreement(first, second, len(images), failed, copied, *map(float, figures)))
        return found

    def _compared(self, compare: _Comparison, progress: Progress) -> np.ndarray:
        # Layers go by their places, since the first edit gives one another name.
        contents, names = self.contents, list(dict.fromkeys(name for pair in self.pairs for name in pair))
        pairs = tuple((names.index(first), names.index(second)) for first, second in self.pairs)
        inputs = [
            [] if image in contents.exclusions else [contents.entry(name, image) for name in names]
            for image in range(len(contents.images))
        ]

        def row(image: int) -> list[float]:
            shape = contents.images[image].height, contents.images[image].width
            regions = {place: iris_region(entry, shape) for place, entry in enumerate(inputs[image]) if entry}
            return [
                compare(regions[first], regions[second], shape) if first in regions and second in regions else np.nan
                for first, second in pairs
            ]

        def rows(images: list[int]) -> np.ndarray:
            return np.array(list(map_threads(row, images, progress, chunk=16, threads=threads_for(contents))))

        return self._memory.rows((compare, pairs), list(zip(contents.images, inputs, strict=True)), rows)


def disagreement(contents: Contents, layers: Sequence[str], progress: Progress = silent) -> np.ndarray:
    """For each image, 1 − the lowest F between any two of the layers that cover it.

    Returns
    -------
    (images,) ndarray
        0 where all are alike and 1 where one has failed. NaN where fewer than two cover the image, or it is excluded.
    """
    return LayerAgreement(contents, layers).disagreement(progress)


def other_layers(contents: Contents, layer: str, truth: str | None = None) -> list[str]:
    """The layers that can give a second opinion: neither the ground truth in use, nor kin of it or of this layer."""
    taken = {contents.root(name) for name in (layer, truth) if name}
    bases = {each.base for each in contents.layers.values()}
    return [name for name in contents.layers if name not in bases and contents.root(name) not in taken]


def _f(first: np.ndarray | None, second: np.ndarray | None, shape: Shape) -> float:
    return 0.0 if second is None else agreement(first, second).f
