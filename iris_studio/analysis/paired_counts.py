"""One pass over all pairs with every system at once, for McNemar's counts and the resampled error counts."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace

import numpy as np

from iris_studio.base.parallel import Progress, silent
from iris_studio.evaluation.bootstrap import GRID, resampled_counts
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Share, Side, map_rows, row_blocks, score_block
from iris_studio.recognition.pairs.protocol import GENUINE, NO_PAIR

_adding = threading.Lock()


@dataclass(frozen=True)
class Contender:
    """One of the systems. Its failed pairs are given the score after its feature's worst."""

    matcher: Matcher
    side: Side
    bins: np.ndarray
    """Each score's bin on the resamples' grid."""
    threshold: int
    twin: int | None = None
    """An earlier contender whose scores are this one's too, but for those of the `changed` images."""
    changed: np.ndarray | None = None
    """(images,) bool."""

    def scores(self, images: np.ndarray, rows: int, earlier: list[np.ndarray]) -> np.ndarray:
        """(rows, images): the first of these ascending images against all. Only cells of later images mean anything.

        `images` goes on to the protocol's last, and `earlier` has the same cells of the contenders before this one.
        """
        failed, side = self.matcher.feature.levels + 1, self.side
        start, stop = np.searchsorted(side.images, [images[0], images[rows - 1] + 1])
        if self.twin is None or self.changed is None:
            scores = np.full((rows, len(images)), failed, np.int32)
            blocks = [score_block(self.matcher, side, slice(start, stop))]
        else:
            scores, stale = earlier[self.twin].copy(), self.changed[images]
            scores[stale[:rows]] = scores[:, stale] = failed
            own, later = side[start:stop], side[start:]
            pairings = (own[self.changed[own.images]], later), (own, later[self.changed[later.images]])
            blocks = [score_block(self.matcher, probes, slice(0, rows), other) for probes, other in pairings]
        for block in blocks:
            _put(scores, np.searchsorted(images, block.first), np.searchsorted(images, block.second), block.scores)
        return scores


@dataclass(frozen=True)
class PairedCounts:
    resampled: np.ndarray
    """(contenders, 2, GRID, resamples)."""
    only_right: np.ndarray
    """(contrasts, 2): the pairs that only the first decides rightly, and those that only the second does."""

    def __add__(self, other: PairedCounts) -> PairedCounts:
        return PairedCounts(self.resampled + other.resampled, self.only_right + other.only_right)


@dataclass(frozen=True)
class PairedSystems:
    """Systems under one protocol."""

    contenders: list[Contender]
    images: np.ndarray
    """The protocol's images, ascending."""
    subjects: np.ndarray
    """The row of `weights` for each of them."""
    weights: np.ndarray
    """(subjects, resamples)."""
    contrasts: list[tuple[int, int]]
    """Pairs of indices into `contenders`."""

    def among(self, subjects: np.ndarray) -> PairedSystems:
        """With only the pairs among the subjects that a bool array marks."""
        kept = subjects[self.subjects]
        chosen = np.zeros(len(self.contenders[0].side.protocol.eyes), bool)
        chosen[self.images[kept]] = True
        contenders = [replace(each, side=each.side.within(chosen)) for each in self.contenders]
        return replace(self, contenders=contenders, images=self.images[kept], subjects=self.subjects[kept])

    def blocks(self) -> list[slice]:
        return row_blocks([each.matcher for each in self.contenders], len(self.images))

    def nothing(self) -> PairedCounts:
        resampled = np.zeros((len(self.contenders), 2, GRID, self.weights.shape[1]), np.int64)
        return PairedCounts(resampled, np.zeros((len(self.contrasts), 2), np.int64))

    def count(self, progress: Progress = silent, share: Share | None = None) -> PairedCounts:
        """The counts of all pairs, or of one share of them."""
        total = self.nothing()
        list(map_rows(lambda rows: self._add(rows, total), self.blocks(), progress, share))
        return total

    def _add(self, rows: slice, total: PairedCounts) -> None:
        """Add the pairs of these images with all later ones. Threads share one total, because it is large."""
        later, subjects, partners = self.images[rows.start :], self.subjects[rows], self.subjects[rows.start :]
        kinds = self.contenders[0].side.protocol.kinds(self.images[rows, None], later)
        genuine, paired = kinds == GENUINE, kinds != NO_PAIR
        if not paired.any():
            return
        scores: list[np.ndarray] = []
        for contender, resampled in zip(self.contenders, total.resampled, strict=True):
            scores.append(contender.scores(later, len(kinds), scores))
            counts = resampled_counts(self.weights, subjects, partners, kinds, scores[-1], contender.bins)
            with _adding:
                resampled += counts
        right = {
            index: paired & ((scores[index] <= self.contenders[index].threshold) == genuine)
            for index in {index for pair in self.contrasts for index in pair}
        }
        alone = [[np.count_nonzero(right[a] > right[b]) for a, b in (pair, pair[::-1])] for pair in self.contrasts]
        with _adding:
            total.only_right[:] += np.array(alone, np.int64).reshape(-1, 2)


def _put(scores: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    """Write a block into ascending rows and columns. Without failed images, the columns are one quick slice."""
    if len(columns) and columns[-1] - columns[0] == len(columns) - 1:
        scores[rows, columns[0] : columns[-1] + 1] = values
    else:
        scores[rows[:, None], columns] = values
