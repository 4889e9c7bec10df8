"""One pass over all pairs with every system at once, for McNemar's counts and the resampled error counts."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from itertools import pairwise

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

    def scores(self, images: slice, count: int) -> np.ndarray:
        """(images, count) against all images. Only the cells of later images mean anything."""
        scores = np.full((images.stop - images.start, count), self.matcher.feature.levels + 1, np.int32)
        block = score_block(
            self.matcher, self.side, slice(*np.searchsorted(self.side.images, [images.start, images.stop]))
        )
        for image, row in zip(block.first, block.scores, strict=True):
            scores[image - images.start, block.second] = row
        return scores


@dataclass(frozen=True)
class PairedCounts:
    resampled: np.ndarray
    """(contenders, 2, resamples, GRID)."""
    only_right: np.ndarray
    """(contrasts, 2): the pairs that only the first decides rightly, and those that only the second does."""

    def __add__(self, other: PairedCounts) -> PairedCounts:
        return PairedCounts(self.resampled + other.resampled, self.only_right + other.only_right)


@dataclass(frozen=True)
class PairedSystems:
    """Systems under one protocol, whose images are numbered in the order of their subjects."""

    contenders: list[Contender]
    subjects: np.ndarray
    """(images,) ascending columns of `weights`."""
    weights: np.ndarray
    """(resamples, subjects)."""
    contrasts: list[tuple[int, int]]
    """Pairs of indices into `contenders`."""

    def blocks(self) -> list[slice]:
        return row_blocks([each.matcher for each in self.contenders], len(self.subjects))

    def nothing(self) -> PairedCounts:
        resampled = np.zeros((len(self.contenders), 2, len(self.weights), GRID))
        return PairedCounts(resampled, np.zeros((len(self.contrasts), 2), np.int64))

    def count(self, progress: Progress = silent, share: Share | None = None) -> PairedCounts:
        """The counts of all pairs, or of one share of them."""
        total = self.nothing()
        list(map_rows(lambda rows: self._add(rows, total), self.blocks(), progress, share))
        return total

    def _add(self, rows: slice, total: PairedCounts) -> None:
        """Add the pairs of these images with all later ones. Threads share one total, because it is large."""
        images = np.arange(len(self.subjects))
        kinds = self.contenders[0].side.protocol.kinds(images[rows, None], images)
        paired = kinds != NO_PAIR
        genuine, partners = kinds[paired] == GENUINE, np.broadcast_to(self.subjects, paired.shape)[paired]
        # The pairs are listed row by row, so each subject's are one run.
        subjects, first_rows = np.unique(self.subjects[rows], return_index=True)
        edges = np.r_[0, paired.sum(axis=1).cumsum()][[*first_rows, len(paired)]]
        runs = [slice(*ends) for ends in pairwise(edges)]
        right = []
        for contender, resampled in zip(self.contenders, total.resampled, strict=True):
            scores = contender.scores(rows, len(images))[paired]
            right.append((scores <= contender.threshold) == genuine)
            for subject, run in zip(subjects.tolist(), runs, strict=True):
                counts = resampled_counts(
                    self.weights, subject, partners[run], genuine[run], contender.bins[scores[run]]
                )
                with _adding:
                    resampled += counts
        for (first, second), only_right in zip(self.contrasts, total.only_right, strict=True):
            alone = np.count_nonzero(right[first] > right[second]), np.count_nonzero(right[first] < right[second])
            with _adding:
                only_right += alone
