"""One layer's iris regions against another's, over a whole project."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.rows import threads_for
from iris_studio.analysis.templates import checked_contents
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.evaluation.accuracy import Agreement, agreement
from iris_studio.evaluation.distances import Distances, circle_errors, hausdorff_95
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project

_UNSCORED = (np.nan,) * len(Agreement._fields)
_UNMEASURED = (np.nan,) * len(Distances._fields)


@dataclass(frozen=True)
class Accuracy:
    """An image is scored if it is not excluded, the layer covers it, and the ground truth has a region for it."""

    table: np.ndarray
    """One row per image of the project, in the order of Agreement's fields; NaN where it is not scored."""
    failures: np.ndarray
    """Which scored images the layer failed on. They count with F = 0."""
    contents: Contents = field(repr=False)
    layer: str
    truth: str
    distortion: Distortion = UNDISTORTED
    scope: frozenset[int] | None = None
    unselected: frozenset[int] = frozenset()
    """The images that a protocol does not speak of."""
    known_distances: np.ndarray = field(kw_only=True, repr=False)
    """The rows of `distances` that have been asked for so far; the others are NaN."""

    @property
    def excluded(self) -> int:
        return len(self.contents.exclusions - self.unselected)

    @cached_property
    def copies(self) -> list[int]:
        """The scored images among `shared_entries`."""
        return np.intersect1d(self.images, shared_entries(self.contents, self.layer, self.truth)).tolist()

    @property
    def images(self) -> np.ndarray:
        """The indices of the scored images."""
        return np.flatnonzero(~np.isnan(self.table[:, 0]))

    @property
    def failed(self) -> int:
        return int(self.failures.sum())

    @property
    def uncovered(self) -> int:
        """The images that one of the two layers lacks."""
        return len(self.table) - len(self.unselected) - self.excluded - len(self.images)

    @property
    def coverage(self) -> Coverage:
        return Coverage(len(self.table), self.failed, self.excluded, self.uncovered, unselected=len(self.unselected))

    def within(self, chosen: np.ndarray) -> Accuracy:
        """With only the images that an (images,) bool array marks."""
        table, known = (np.where(chosen[:, None], each, np.nan) for each in (self.table, self.known_distances))
        unselected = self.unselected | frozenset(np.flatnonzero(~chosen).tolist())
        return replace(self, table=table, failures=self.failures & chosen, known_distances=known, unselected=unselected)

    @property
    def mean(self) -> Agreement:
        return Agreement(*self.table[self.images].mean(axis=0).tolist())

    @property
    def deviation(self) -> Agreement:
        return Agreement(*self.table[self.images].std(axis=0).tolist())

    def column(self, measure: str) -> np.ndarray:
        """A field of `Agreement` or of `Distances`, for every image."""
        if measure in Distances._fields:
            return self.distances()[:, Distances._fields.index(measure)]
        if measure not in Agreement._fields:
            known = ", ".join(Agreement._fields + Distances._fields)
            raise StudioError(f"There is no measure of accuracy “{measure}”. They are: {known}.")
        return self.table[:, Agreement._fields.index(measure)]

    @property
    def without_distances(self) -> list[int]:
        """The scored images that `distances` has yet to work on."""
        return np.flatnonzero(np.isnan(self.known_distances[:, 0]) > np.isnan(self.table[:, 0])).tolist()

    def distances(self, progress: Progress = silent) -> np.ndarray:
        """(images, 5) in pixels, in the order of Distances' fields. They are worked out on first use.

        Where the layer failed, they are the image's diagonal. Centres and radii are NaN where the ground truth is a
        mask that no boundaries fit.
        """
        if images := self.without_distances:
            found = remeasured(
                self,
                self.contents,
                self.layer,
                self.truth,
                images,
                progress,
                distortion=self.distortion,
                scope=self.scope,
                distances=True,
            )
            self.known_distances[images] = found.known_distances[images]
        return self.known_distances

    @property
    def mean_distances(self) -> Distances:
        """With each failure at the image's diagonal."""
        return self._summary(np.ma.mean)

    @property
    def median_distances(self) -> Distances:
        """Failures are among them, but a few hardly move it."""
        return self._summary(np.ma.median)

    def _summary(self, statistic: Callable[..., np.ma.MaskedArray]) -> Distances:
        return Distances(*statistic(np.ma.masked_invalid(self.distances()), axis=0).filled(np.nan).tolist())


def shared_entries(contents: Contents, layer: str, truth: str) -> np.ndarray:
    """The images whose entry one of two layers took from the other. Their agreement there proves nothing."""
    copies = [] if layer == truth else contents.copies(layer, truth) + contents.copies(truth, layer)
    return np.unique(np.array(copies, int))


def accuracy(
    project: Project,
    layer: str,
    truth: str,
    *,
    pairing: Pairing = ALL_PAIRS,
    distances: bool = False,
    progress: Progress = silent,
) -> Accuracy:
    """Precision, recall, F, E1, E2, IoU and the distances in pixels, of each image that both layers cover.

    Parameters
    ----------
    layer
        The layer to score. An image that it failed on has F = 0.
    truth
        The layer to score it against.
    pairing
        Only its images are scored, such as those of `Pairing(where={"session": 1})`.
    distances
        Work the distances out in the same pass, which is quicker than on their first use.
    """
    project.layer(layer), project.layer(truth)
    contents = checked_contents(project)
    chosen = pairing.chosen(contents)
    images = np.flatnonzero(chosen).tolist()
    result = measured(contents, layer, truth, progress, images=images, distances=distances).within(chosen)
    require_scored(project, result, layer, truth)
    return result


def require_scored(project: Project, result: Accuracy, layer: str, truth: str) -> None:
    """Raise StudioError if no image was scored."""
    if not len(result.images):
        raise StudioError(
            f"{project.path.name}: the layer “{truth}” has no iris region to score against, "
            f"among the images that “{layer}” covers."
        )


def measured(
    contents: Contents,
    layer: str,
    truth: str,
    progress: Progress = silent,
    *,
    distortion: Distortion = UNDISTORTED,
    scope: frozenset[int] | None = None,
    images: Iterable[int] | None = None,
    distances: bool = False,
) -> Accuracy:
    """The accuracy in one state of a project.

    Parameters
    ----------
    distortion, scope
        A what-if on the layer, and the images that it applies to; None for all.
    images
        Only these are scored; by default all.
    distances
        As in `accuracy`.
    """
    count = len(contents.images)
    table, gaps = np.tile(_UNSCORED, (count, 1)), np.tile(_UNMEASURED, (count, 1))
    blank = Accuracy(table, np.zeros(count, bool), contents, layer, truth, known_distances=gaps)
    chosen = list(range(count) if images is None else images)
    return remeasured(
        blank, contents, layer, truth, chosen, progress, distortion=distortion, scope=scope, distances=distances
    )


def remeasured(
    old: Accuracy,
    contents: Contents,
    layer: str,
    truth: str,
    images: list[int],
    progress: Progress = silent,
    *,
    distortion: Distortion = UNDISTORTED,
    scope: frozenset[int] | None = None,
    distances: bool = False,
) -> Accuracy:
    """`old`, with these images scored again as `measured` does."""

    def measure(image: int) -> tuple[tuple[float, ...], bool, tuple[float, ...]]:
        shape = contents.images[image].height, contents.images[image].width
        entry, reference = contents.entry(layer, image), contents.entry(truth, image)
        wanted = None if image in contents.exclusions or entry is None else iris_region(reference, shape)
        if wanted is None or not wanted.any():
            return _UNSCORED, False, _UNMEASURED
        if isinstance(entry, Segmentation) and (scope is None or image in scope):
            entry = distortion.apply(entry)
        found = iris_region(entry, shape)
        gaps = (
            (hausdorff_95(found, wanted, shape), *circle_errors(entry, reference, shape)) if distances else _UNMEASURED
        )
        return agreement(found, wanted), found is None, gaps

    table, failures, known = old.table.copy(), old.failures.copy(), old.known_distances.copy()
    if results := list(map_threads(measure, images, progress, chunk=16, threads=threads_for(contents))):
        table[images], failures[images], known[images] = zip(*results, strict=True)
    return Accuracy(table, failures, contents, layer, truth, distortion, scope, old.unselected, known_distances=known)
