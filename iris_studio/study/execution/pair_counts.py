"""One pass over all pairs with every system at once, for McNemar's counts and the resampled error counts."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from iris_studio.evaluation.bootstrap import GRID, resampled_counts
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, alternating

_BLOCK_PAIRS = 50_000
_adding = threading.Lock()


@dataclass(frozen=True)
class View:
    """One system on one set of images."""

    system: int
    kept: np.ndarray
    """For each place in the census, whether its image is in the set."""
    bins: np.ndarray
    threshold: int


@dataclass(frozen=True)
class Counts:
    resampled: np.ndarray
    """(views, 2, resamples, GRID)."""
    only_right: np.ndarray
    """(contrasts, 2): the pairs that only the first view decides rightly, and those that only the second does."""

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.resampled + other.resampled, self.only_right + other.only_right)


@dataclass(frozen=True)
class Census:
    """Images stand in the order of their subjects, and each side's `images` are places in that order."""

    matchers: list[Matcher]
    sides: list[Side]
    subjects: np.ndarray
    eyes: np.ndarray
    weights: np.ndarray
    views: list[View]
    contrasts: list[tuple[int, int]]
    """Pairs of views of one set of images."""

    def blocks(self) -> list[range]:
        """Runs of places, each within one subject."""
        count = len(self.subjects)
        rows = 1 if any(matcher.feature.slow for matcher in self.matchers) else max(4, _BLOCK_PAIRS // count)
        edges = [*np.flatnonzero(np.diff(self.subjects, prepend=-1)).tolist(), count]
        blocks = [range(at, min(at + rows, end)) for start, end in pairwise(edges) for at in range(start, end, rows)]
        return alternating(blocks)

    def nothing(self) -> Counts:
        resampled = np.zeros((len(self.views), 2, len(self.weights), GRID))
        return Counts(resampled, np.zeros((len(self.contrasts), 2), np.int64))

    def count(self, rows: range, into: Counts) -> None:
        """Add the pairs of these places with all later ones. Threads share one total, because it is large."""
        scores = [self._scores(matcher, side, rows) for matcher, side in zip(self.matchers, self.sides, strict=True)]
        later = np.arange(len(self.eyes)) > np.array(rows)[:, None]
        same_eye = self.eyes == self.eyes[rows, None]
        subjects = np.broadcast_to(self.subjects, later.shape)
        right = []
        for index, view in enumerate(self.views):
            pairs = later & view.kept & view.kept[rows, None]
            found, genuine = scores[view.system][pairs], same_eye[pairs]
            resampled = resampled_counts(
                self.weights, int(self.subjects[rows.start]), subjects[pairs], genuine, view.bins[found]
            )
            with _adding:
                into.resampled[index] += resampled
            right.append((found <= view.threshold) == genuine)
        for index, (first, second) in enumerate(self.contrasts):
            one, other = right[first], right[second]
            only_right = np.count_nonzero(one > other), np.count_nonzero(one < other)
            with _adding:
                into.only_right[index] += only_right

    def count_share(self, share: int, shares: int) -> Counts:
        total = self.nothing()
        for rows in self.blocks()[share::shares]:
            self.count(rows, total)
        return total

    def _scores(self, matcher: Matcher, side: Side, rows: range) -> np.ndarray:
        scores = np.zeros((len(rows), len(self.eyes)), np.uint16)
        for row in range(*np.searchsorted(side.images, [rows.start, rows.stop])):
            if len(partners := side[row + 1 :]):
                found = matcher.compare(side.templates[row], partners.templates)
                scores[side.images[row] - rows.start, partners.images] = found
        return scores
