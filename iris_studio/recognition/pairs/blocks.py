"""The one loop over all pairs. It streams their scores in blocks, so the N × N matrix never exists."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.protocol import OUT, Protocol
from iris_studio.recognition.pairs.reducers import Block, Tally, listed_pairs

Kept = TypeVar("Kept")

Share = tuple[int, int]
"""(i, n): the i-th of n like shares of the pairs, worked out on one thread, as a cluster's worker does."""

_ROWS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class Side:
    """Those of a protocol's images that have a template. Its other images have failed."""

    protocol: Protocol
    images: np.ndarray
    """(rows,) int32 image numbers, ascending."""
    templates: np.ndarray
    """(rows, length)."""

    @classmethod
    def of(cls, templates: Sequence[np.ndarray | None], eyes: Sequence[int] | np.ndarray) -> Side:
        """From each image's template, or None where it failed, and its eye as `Protocol.eyes` has it."""
        kept = {image: row for image, row in enumerate(templates) if row is not None and eyes[image] != OUT}
        rows = np.array(list(kept.values())) if kept else np.empty((0, 0), np.uint64)
        return cls(Protocol(np.asarray(eyes, np.int32)), np.array(list(kept), np.int32), rows)

    @property
    def eyes(self) -> np.ndarray:
        """Each row's eye."""
        return self.protocol.eyes[self.images]

    @property
    def failures(self) -> np.ndarray:
        """(images,) bool: which of the protocol's images have no template."""
        failures = self.protocol.paired
        failures[self.images] = False
        return failures

    def within(self, chosen: np.ndarray) -> Side:
        """With only the images, failed or not, that an (images,) bool array marks."""
        rows = chosen[self.images]
        return Side(self.protocol.within(chosen), self.images[rows], self.templates[rows])

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: slice | np.ndarray) -> Side:
        """Some of the rows, under the same protocol."""
        return Side(self.protocol, self.images[rows], self.templates[rows])


def row_blocks(matchers: Sequence[Matcher], count: int) -> list[slice]:
    """`count` rows in blocks that each take a fraction of a second, so that a cancel is felt at once.

    Blocks with few and with many later rows come by turns, so that progress is even.
    """
    if any(matcher.feature.slow for matcher in matchers):
        rows = 1
    elif any(matcher.compares_at_once(count) for matcher in matchers):
        rows = _ROWS_AT_ONCE
    else:
        rows = max(2, min(16, 100_000 // max(count, 1)))
    blocks = [slice(start, min(start + rows, count)) for start in range(0, count, rows)]
    return [blocks[step // 2 if step % 2 else -1 - step // 2] for step in range(len(blocks))]


def score_block(
    matcher: Matcher, side: Side, rows: slice, other: Side | None = None, ranges: np.ndarray | None = None
) -> Block:
    """Some rows of `side` against its later rows, or else against all of `other`. See `map_blocks`."""
    probes, partners = side[rows], side[rows.start + 1 :] if other is None else other
    kinds = side.protocol.kinds(probes.images[:, None], partners.images, ordered=other is not None)
    scores = matcher.compare_block(probes.templates, partners.templates, ranges, among=len(side))
    return Block(probes.images, partners.images, kinds, scores)


def map_rows(
    work: Callable[[slice], Kept], blocks: list[slice], progress: Progress = silent, share: Share | None = None
) -> Iterator[Kept]:
    """`work` on each of `row_blocks`, on all cores; or on one share of them."""
    return map_threads(work, blocks, progress) if share is None else map(work, blocks[share[0] :: share[1]])


def map_blocks(
    reducer: Callable[[Block], Kept],
    matcher: Matcher,
    side: Side,
    other: Side | None = None,
    progress: Progress = silent,
    *,
    ranges: np.ndarray | None = None,
    share: Share | None = None,
) -> Iterator[Kept]:
    """Score every pair that has both its templates, and yield what `reducer` keeps of each block.

    Parameters
    ----------
    reducer
        Called from several threads.
    side, other
        Without `other`, each unordered pair of `side` comes once. With it, each ordered pair does, under `side`'s
        protocol. No image meets itself.
    ranges : (ranges,) ndarray, optional
        Strictly ascending ranges of shifts, in place of the matcher's own.
    """
    blocks = row_blocks([matcher], len(side))
    return map_rows(lambda rows: reducer(score_block(matcher, side, rows, other, ranges)), blocks, progress, share)


def tally_pairs(
    matcher: Matcher, side: Side, other: Side | None = None, progress: Progress = silent, share: Share | None = None
) -> Tally:
    """The tally of the pairs of `map_blocks`."""
    levels = matcher.feature.levels
    total = Tally.empty(levels)
    for part in map_blocks(partial(Tally.of, levels=levels), matcher, side, other, progress, share=share):
        total.add(part)
    return total


def stream_pairs(matcher: Matcher, side: Side, progress: Progress = silent) -> Iterator[np.ndarray]:
    """Every unordered matched pair, in order, as blocks of int32 rows of (image, image, score)."""
    blocks = sorted(row_blocks([matcher], len(side)), key=lambda rows: rows.start)
    return map_rows(lambda rows: listed_pairs(score_block(matcher, side, rows)), blocks, progress)
