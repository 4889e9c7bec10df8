"""What is kept of a block of scores. Nothing here knows where the scores came from, or what makes a pair genuine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iris_studio.base.kernels import fast_kernel, kernel
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER, NO_PAIR

CLOSEST = 5000
"""How many of the closest imposter pairs are kept, at most."""


class Block(NamedTuple):
    """Some images' scores against some others."""

    first: np.ndarray
    """(rows,) int32 image numbers."""
    second: np.ndarray
    """(columns,) int32 image numbers."""
    kinds: np.ndarray
    """(rows, columns) from `Protocol.kinds`."""
    scores: np.ndarray
    """(rows, columns) uint16; or (ranges, rows, columns), where several ranges of shifts were asked for."""
    distances: np.ndarray | None = None
    """(rows, columns) floats: an outside matcher's scores before they became levels."""


@dataclass(slots=True)
class Tally:
    """What is kept of a set of matched pairs. Lists of pairs are int32 rows of (image, image, score)."""

    genuine: np.ndarray
    """The number of genuine pairs at each score."""
    imposter: np.ndarray
    genuine_pairs: np.ndarray
    closest: np.ndarray
    """Every imposter pair that scores under `cutoff`."""
    cutoff: int
    moments: np.ndarray | None = None
    """For outside scores, a row for each kind: the number, mean and summed squared deviation of the distances."""

    @classmethod
    def empty(cls, levels: int) -> Tally:
        genuine, imposter = np.zeros((2, levels + 1), np.int64)
        return cls(genuine, imposter, np.empty((0, 3), np.int32), np.empty((0, 3), np.int32), levels + 1)

    @classmethod
    def of(cls, block: Block, levels: int) -> Tally:
        """The tally of one block, whose worst possible score is `levels`."""
        tally = cls.empty(levels)
        count_scores(block.kinds, block.scores, tally.genuine, tally.imposter, 1)
        tally.add_pairs(*notable_pairs(block, _cutoff(tally.imposter)))
        if block.distances is not None:
            tally.moments = np.array([_moments(block.kinds, block.distances, kind) for kind in (GENUINE, IMPOSTER)])
        return tally

    def add(self, other: Tally) -> None:
        self.genuine += other.genuine
        self.imposter += other.imposter
        self.add_pairs(other.genuine_pairs, other.closest)
        if other.moments is not None:
            self.moments = other.moments if self.moments is None else _pooled(self.moments, other.moments)

    def add_pairs(self, genuine: np.ndarray, closest: np.ndarray) -> None:
        """List pairs that the histograms already count, and keep the closest imposters within bounds."""
        self.genuine_pairs = np.concatenate([self.genuine_pairs, genuine])
        self.cutoff = min(self.cutoff, _cutoff(self.imposter))
        self.closest = np.concatenate([pairs[pairs[:, 2] < self.cutoff] for pairs in (self.closest, closest)])


def listed_pairs(block: Block, chosen: np.ndarray | None = None) -> np.ndarray:
    """Rows of (image, image, score) for the cells that a (rows, columns) bool array marks, or else for all pairs."""
    cells = np.flatnonzero(block.kinds != NO_PAIR if chosen is None else chosen)
    rows, columns = np.divmod(cells, max(len(block.second), 1))
    return np.column_stack([block.first[rows], block.second[columns], block.scores.take(cells)])


def notable_pairs(block: Block, cutoff: int) -> tuple[np.ndarray, np.ndarray]:
    """The block's genuine pairs, and its imposter pairs that score under `cutoff`."""
    close = (block.kinds == IMPOSTER) & (block.scores < cutoff)
    genuine, imposter = listed_pairs(block, block.kinds == GENUINE), listed_pairs(block, close)
    return lower_first(genuine), lower_first(imposter)


def lower_first(pairs: np.ndarray) -> np.ndarray:
    """Rows of (image, image, score), changed in place so that each has its lower number first."""
    pairs[:, 0], pairs[:, 1] = np.minimum(pairs[:, 0], pairs[:, 1]), np.maximum(pairs[:, 0], pairs[:, 1])
    return pairs


@kernel
def count_scores(kinds: np.ndarray, scores: np.ndarray, genuine: np.ndarray, imposter: np.ndarray, step: int) -> None:
    """Add (rows, columns) scores to the histograms, or with a step of −1 take them out. No bounds are checked."""
    for row in range(scores.shape[0]):
        for column in range(scores.shape[1]):
            if kinds[row, column] == IMPOSTER:
                imposter[scores[row, column]] += step
            elif kinds[row, column] == GENUINE:
                genuine[scores[row, column]] += step


@fast_kernel
def _moments(kinds: np.ndarray, distances: np.ndarray, kind: int) -> tuple[float, float, float]:
    count, total, squares = 0.0, 0.0, 0.0
    cells, values = kinds.ravel(), distances.ravel()
    for index in range(len(cells)):
        count += cells[index] == kind
        total += np.float64(values[index]) if cells[index] == kind else 0.0
    mean = total / max(count, 1.0)
    for index in range(len(cells)):
        deviation = np.float64(values[index]) - mean if cells[index] == kind else 0.0
        squares += deviation * deviation
    return count, mean, squares


def _pooled(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The moments of two sets as one (Chan, Golub and LeVeque)."""
    count, step = first[:, 0] + second[:, 0], second[:, 1] - first[:, 1]
    share = second[:, 0] / np.maximum(count, 1)
    squares = first[:, 2] + second[:, 2] + step**2 * first[:, 0] * share
    return np.column_stack([count, first[:, 1] + step * share, squares])


def _cutoff(imposter: np.ndarray) -> int:
    return int(np.searchsorted(np.cumsum(imposter), CLOSEST, side="right"))
