"""One layer's iris regions against another's, over a whole project."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.templates import checked_contents
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.evaluation.accuracy import Agreement, agreement
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project

_LARGE_PIXELS = 500_000
_UNSCORED = (np.nan,) * len(Agreement._fields)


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

    @property
    def excluded(self) -> int:
        return len(self.contents.exclusions)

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
        return len(self.table) - self.excluded - len(self.images)

    @property
    def coverage(self) -> Coverage:
        return Coverage(len(self.table), self.failed, self.excluded, self.uncovered)

    @property
    def mean(self) -> Agreement:
        return Agreement(*self.table[self.images].mean(axis=0).tolist())

    @property
    def deviation(self) -> Agreement:
        return Agreement(*self.table[self.images].std(axis=0).tolist())

    def column(self, measure: str) -> np.ndarray:
        """`precision`, `recall`, `f`, `e1` or `e2` for every image."""
        return self.table[:, Agreement._fields.index(measure)]


def shared_entries(contents: Contents, layer: str, truth: str) -> np.ndarray:
    """The images whose entry one of two layers took from the other. Their agreement there proves nothing."""
    copies = [] if layer == truth else contents.copies(layer, truth) + contents.copies(truth, layer)
    return np.unique(np.array(copies, int))


def accuracy(project: Project, layer: str, truth: str, *, progress: Progress = silent) -> Accuracy:
    """Precision, recall, F, E1 and E2 of each image that both layers cover.

    Parameters
    ----------
    layer
        The layer to score. An image that it failed on has F = 0.
    truth
        The layer to score it against.
    """
    project.layer(layer), project.layer(truth)
    result = measured(checked_contents(project), layer, truth, progress)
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
) -> Accuracy:
    """The accuracy in one state of a project.

    Parameters
    ----------
    distortion, scope
        A what-if on the layer, and the images that it applies to; None for all.
    images
        Only these are scored; by default all.
    """
    count = len(contents.images)
    blank = Accuracy(np.full((count, len(_UNSCORED)), np.nan), np.zeros(count, bool), contents, layer, truth)
    chosen = list(range(count) if images is None else images)
    return remeasured(blank, contents, layer, truth, chosen, progress, distortion=distortion, scope=scope)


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
) -> Accuracy:
    """`old`, with these images scored again as `measured` does."""

    def measure(image: int) -> tuple[tuple[float, ...], bool]:
        shape = contents.images[image].height, contents.images[image].width
        entry = contents.entry(layer, image)
        wanted = (
            None if image in contents.exclusions or entry is None else iris_region(contents.entry(truth, image), shape)
        )
        if wanted is None or not wanted.any():
            return _UNSCORED, False
        if isinstance(entry, Segmentation) and (scope is None or image in scope):
            entry = distortion.apply(entry)
        found = iris_region(entry, shape)
        return agreement(found, wanted), found is None

    table, failures = old.table.copy(), old.failures.copy()
    # A small image is a run of calls so short that threads lose more in handing over than they gain.
    threads = None if contents.images[0].width * contents.images[0].height > _LARGE_PIXELS else 1
    for image, result in zip(images, map_threads(measure, images, progress, chunk=16, threads=threads), strict=True):
        table[image], failures[image] = result
    return Accuracy(table, failures, contents, layer, truth)
