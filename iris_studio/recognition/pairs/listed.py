"""A given set of pairs."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from iris_studio.base.keys import key


class ListedPairs:
    """Unordered pairs of `count` images, from a (pairs, 2) array. Repeats, and an image with itself, are dropped."""

    def __init__(self, pairs: np.ndarray, count: int) -> None:
        first, second = pairs[pairs[:, 0] != pairs[:, 1]].T
        cells = np.sort(np.minimum(first, second).astype(np.int64) * count + np.maximum(first, second))
        cells = cells[np.diff(cells, prepend=-1) > 0]
        self.pairs = np.array(np.divmod(cells, count), np.int32).T
        """(pairs, 2) in order, each with its lower number first."""
        self.images = np.bincount(self.pairs.ravel("K"), minlength=count) > 0
        """(images,) bool: whether each is in a pair."""
        self._key = key(cells, count)

    def key(self) -> str:
        return self._key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ListedPairs) and other._key == self._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __and__(self, other: ListedPairs) -> ListedPairs:
        return ListedPairs(self.pairs[other.has(*self.pairs.T)], len(self.images))

    def has(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether each two images are listed, either way round. The numbers broadcast against each other."""
        if not (both := np.broadcast(first, second)).size:
            return np.zeros(both.shape, bool)
        if np.ndim(second) == 1 and np.shape(first)[1:] == (1,):
            return self._matrix[first[:, 0]].toarray()[:, second]
        rows, columns = (each.ravel() for each in np.broadcast_arrays(first, second))
        return self._matrix[rows, columns].reshape(both.shape)

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import csr_array

        upper = csr_array((np.ones(len(self.pairs), bool), tuple(self.pairs.T)), shape=(len(self.images),) * 2)
        return upper + upper.T
