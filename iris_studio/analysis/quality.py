"""The quality of a project's images, under one layer's boundaries."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from iris_studio import __version__
from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.rows import cached_rows
from iris_studio.analysis.templates import checked_contents, report_unreadable
from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key
from iris_studio.base.parallel import Progress, silent
from iris_studio.evaluation.quality import Quality, image_quality
from iris_studio.geometry.segmentation import usable
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.project.store.columns import entry_bytes
from iris_studio.project.store.image_store import ImageStore

_VERSION = 1


@dataclass(frozen=True)
class LayerQuality:
    """An image is measured if it is not excluded, the layer covers it, and its file can be read."""

    table: np.ndarray
    """One row per image of the project, in the order of Quality's fields; NaN where there is no value."""
    coverage: Coverage
    unreadable: dict[int, str]
    """The cause, by image."""

    @property
    def images(self) -> np.ndarray:
        """The indices of the measured images."""
        return np.flatnonzero(~np.isnan(self.table).all(axis=1))

    @property
    def mean(self) -> Quality:
        """Each over the images that have a value."""
        return Quality(*np.ma.masked_invalid(self.table).mean(axis=0).filled(np.nan).tolist())

    def column(self, measure: str) -> np.ndarray:
        """One of Quality's fields, for every image."""
        if measure not in Quality._fields:
            raise StudioError(f"There is no quality measure “{measure}”. They are: {', '.join(Quality._fields)}.")
        return self.table[:, Quality._fields.index(measure)]


def quality(project: Project, layer: str, *, pairing: Pairing = ALL_PAIRS, progress: Progress = silent) -> LayerQuality:
    """The ten measures after ISO/IEC 29794-6 of each image that a layer covers.

    Parameters
    ----------
    layer
        Its boundaries say where the iris is. An image that it failed on has only sharpness and grey-scale use.
    pairing
        Only its images are measured, such as those of `Pairing(where={"session": 1})`.
    """
    project.layer(layer)
    contents = checked_contents(project)
    images = np.flatnonzero(pairing.chosen(contents)).tolist()
    result = measure_quality(project.store, contents, layer, progress, images=images)
    report_unreadable(project, result.unreadable, len(result.unreadable) + len(result.images))
    if not len(result.images):
        raise StudioError(f"{project.path.name}: there is nothing to measure. “{layer}” is {result.coverage}.")
    return result


def measure_quality(
    store: ImageStore,
    contents: Contents,
    layer: str,
    progress: Progress = silent,
    *,
    images: Iterable[int] | None = None,
) -> LayerQuality:
    """The quality in one state of a project: of `images`, or else of all. Results are cached, image by image."""
    count = len(contents.images)
    chosen = range(count) if images is None else list(images)
    asked = [image for image in chosen if image not in contents.exclusions]
    entries = {image: usable(entry) for image in asked if (entry := contents.entry(layer, image))}
    keys = np.zeros(count, np.uint64)
    for image, entry in entries.items():
        keys[image] = int(key(contents.images[image].digest, contents.images[image].white, entry_bytes(entry))[:16], 16)
    unreadable: dict[int, str] = {}
    table = cached_rows(
        key(__name__, __version__, _VERSION, contents.id, contents.root(layer)),
        keys,
        len(Quality._fields),
        lambda image: image_quality(store.pixels(contents, image), entries[image]),
        progress,
        unreadable=unreadable,
    )
    failed = sum(entry is None and image not in unreadable for image, entry in entries.items())
    excluded, uncovered = len(chosen) - len(asked), len(asked) - len(entries)
    coverage = Coverage(count, failed, excluded, uncovered, len(unreadable), unselected=count - len(chosen))
    return LayerQuality(table, coverage, unreadable)
