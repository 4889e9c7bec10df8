"""Rows of numbers, one for each image, that are worked out again only where their inputs have changed."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from iris_studio.analysis.stored_scores import load_arrays
from iris_studio.analysis.templates import UNREADABLE
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.project.contents import Contents
from iris_studio.project.store import cache

_WORTH_CACHING = 10
_LARGE_PIXELS = 500_000


def threads_for(contents: Contents) -> int | None:
    """A small image is a run of calls so short that threads lose more in handing over than they gain."""
    return None if any(image.width * image.height > _LARGE_PIXELS for image in contents.images[:1]) else 1


def cached_rows(
    name: str,
    keys: np.ndarray,
    width: int,
    row: Callable[[int], Sequence[float]],
    progress: Progress = silent,
    *,
    unreadable: dict[int, str] | None = None,
) -> np.ndarray:
    """(images, width) of `row(image)`, from the cache on disk where it can be.

    Parameters
    ----------
    name
        The key of the whole table.
    keys : (images,) uint64 ndarray
        Of each row's inputs. A row whose key is 0 is not wanted, and is NaN.
    row
        Where it raises StudioError, the row is NaN and is tried again next time.
    unreadable
        Takes the messages of those errors, by image.
    """
    table, made_from = np.full((len(keys), width), np.nan), np.zeros_like(keys)
    if known := load_arrays(name, {"keys": (np.uint64, keys.shape), "table": (np.float64, table.shape)}):
        table, made_from = known["table"], known["keys"]
    stale, causes = np.flatnonzero((keys != made_from) & (keys != 0)).tolist(), {}

    def attempt(image: int) -> Sequence[float]:
        try:
            return row(image)
        except StudioError as error:
            causes[image] = str(error)
            return [np.nan] * width

    for image, values in zip(stale, map_threads(attempt, stale, progress, chunk=64), strict=True):
        table[image], made_from[image] = values, UNREADABLE if image in causes else keys[image]
    if len(stale) > _WORTH_CACHING:
        cache.store(name, {"keys": made_from, "table": table})
    if unreadable is not None:
        unreadable.update(sorted(causes.items()))
    return np.where(keys[:, None] == 0, np.nan, table)


class RowMemory:
    """The latest rows of each kind, with their inputs. Threads may share it."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[Sequence[object], np.ndarray]] = {}

    def rows(self, kind: Hashable, inputs: Sequence[object], compute: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        """A row for each image, read-only. `compute` gives those of the images whose `inputs` are not as last time."""
        before, table = self._known.get(kind, ((), np.empty(0)))
        if len(before) != len(inputs):
            table = compute(list(range(len(inputs))))
        elif stale := [image for image, now in enumerate(inputs) if now != before[image]]:
            table = table.copy()
            table[stale] = compute(stale)
        table.flags.writeable = False
        self._known[kind] = inputs, table
        return table
