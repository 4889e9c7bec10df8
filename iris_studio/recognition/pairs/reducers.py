"""What is kept of a block of scores. Nothing here knows where the scores came from, or what makes a pair genuine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iris_studio.base.kernels import kernel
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
        return tally

    def add(self, other: Tally) -> None:
        self.genuine += other.genuine
        self.imposter += other.imposter
        self.add_pairs(other.genuine_pairs, other.closest)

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
    return listed_pairs(block, block.kinds == GENUINE), listed_pairs(block, close)


@kernel
def count_scores(kinds: np.ndarray, scores: np.ndarray, genuine: np.ndarray, imposter: np.ndarray, step: int) -> None:
    """Add (rows, columns) scores to the histograms, or with a step of −1 take them out. No bounds are checked."""
    for row in range(scores.shape[0]):
        for column in range(scores.shape[1]):
            if kinds[row, column] == IMPOSTER:
                imposter[scores[row, column]] += step
            elif kinds[row, column] == GENUINE:
                genuine[scores[row, column]] += step


def _cutoff(imposter: np.ndarray) -> int:
    return int(np.searchsorted(np.cumsum(imposter), CLOSEST, side="right"))
