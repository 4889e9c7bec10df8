"""One layer's iris regions against another's, over a whole project."""

from dataclasses import dataclass

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.evaluation.accuracy import Agreement, agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project

_LARGE_PIXELS = 500_000
_UNSCORED = (np.nan,) * len(Agreement._fields)


@dataclass(frozen=True)
class Accuracy:
    """Images that are excluded, or for which the ground truth has no region, are not scored."""

    table: np.ndarray
    """One row per image of the project, in the order of Agreement's fields; NaN where it is not scored."""
    failures: np.ndarray
    """Which scored images the layer failed on. They count with F = 0."""
    excluded: int

    @property
    def images(self) -> np.ndarray:
        """The indices of the scored images."""
        return np.flatnonzero(~np.isnan(self.table[:, 0]))

    @property
    def failed(self) -> int:
        return int(self.failures.sum())

    @property
    def mean(self) -> Agreement:
        return Agreement(*self.table[self.images].mean(axis=0).tolist())

    @property
    def deviation(self) -> Agreement:
        return Agreement(*self.table[self.images].std(axis=0).tolist())

    def column(self, measure: str) -> np.ndarray:
        """`precision`, `recall`, `f`, `e1` or `e2` for every image."""
        return self.table[:, Agreement._fields.index(measure)]


def accuracy(project: Project, layer: str, truth: str, *, progress: Progress = silent) -> Accuracy:
    """Precision, recall, F, E1 and E2 of each image."""
    project.layer(layer), project.layer(truth)
    result = measured(project.contents, layer, truth, progress)
    if not len(result.images):
        raise StudioError(f"{project.path.name}: the layer “{truth}” has no iris region to score against.")
    return result


def measured(contents: Contents, layer: str, truth: str, progress: Progress = silent) -> Accuracy:
    count = len(contents.images)
    blank = Accuracy(np.full((count, len(_UNSCORED)), np.nan), np.zeros(count, bool), 0)
    return remeasured(blank, contents, layer, truth, list(range(count)), progress)


def remeasured(
    old: Accuracy, contents: Contents, layer: str, truth: str, images: list[int], progress: Progress = silent
) -> Accuracy:
    """`old`, with these images scored again."""
    excluded = set(contents.excluded())

    def measure(image: int) -> tuple[tuple[float, ...], bool]:
        shape = contents.images[image].height, contents.images[image].width
        wanted = None if image in excluded else iris_region(contents.entry(truth, image), shape)
        if wanted is None or not wanted.any():
            return _UNSCORED, False
        found = iris_region(contents.entry(layer, image), shape)
        return agreement(found, wanted), found is None

    table, failures = old.table.copy(), old.failures.copy()
    # A small image is a run of calls so short that threads lose more in handing over than they gain.
    threads = None if contents.images[0].width * contents.images[0].height > _LARGE_PIXELS else 1
    for image, result in zip(images, map_threads(measure, images, progress, chunk=16, threads=threads), strict=True):
        table[image], failures[image] = result
    return Accuracy(table, failures, len(excluded))
