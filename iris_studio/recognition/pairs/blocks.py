"""The one loop over all pairs. It streams their scores in blocks, so the N × N matrix never exists."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.outside import OutsideScores
from iris_studio.recognition.pairs.protocol import NO_PAIR, Protocol
from iris_studio.recognition.pairs.ranks import Ranking
from iris_studio.recognition.pairs.reducers import Block, Tally, listed_pairs

Kept = TypeVar("Kept")

Share = tuple[int, int]
"""(i, n): the i-th of n like shares of the pairs, worked out on one thread, as a cluster's worker does."""

_ROWS_AT_ONCE = 64
_OUTSIDE_CELLS = 5_000_000
"""A matrix product needs many rows to reach its speed."""
_SPARSE = 1 / 4
"""Where a list has under this share of a block's cells, only those are compared."""


@dataclass(frozen=True, slots=True)
class Side:
    """Those of a protocol's images that have a template. Its other images have failed."""

    protocol: Protocol
    images: np.ndarray
    """(rows,) int32 image numbers, ascending."""
    templates: np.ndarray
    """(rows, length)."""

    @classmethod
    def of(cls, templates: Sequence[np.ndarray | None], protocol: Protocol | Sequence[int] | np.ndarray) -> Side:
        """From each image's template, or None where it failed. `Protocol.eyes` alone stand for all their pairs."""
        protocol = protocol if isinstance(protocol, Protocol) else Protocol(np.asarray(protocol, np.int32))
        paired = protocol.paired
        kept = {image: row for image, row in enumerate(templates) if row is not None and paired[image]}
        rows = np.array(list(kept.values())) if kept else np.empty((0, 0), np.uint64)
        return cls(protocol, np.array(list(kept), np.int32), rows)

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


def row_blocks(matchers: Sequence[Matcher], count: int, among: int = 0) -> list[slice]:
    """`count` rows in blocks that each take a fraction of a second, so that a cancel is felt at once.

    Blocks with few and with many later rows come by turns, so that progress is even. `among` is the number of
    their partners, if that is higher.
    """
    among = max(among, count, 1)
    if any(matcher.feature.slow for matcher in matchers):
        rows = 1
    elif all(matcher.outside for matcher in matchers):
        rows = max(_ROWS_AT_ONCE, min(_OUTSIDE_CELLS // among, count // 16))
    elif any(matcher.compares_at_once(among) for matcher in matchers):
        rows = _ROWS_AT_ONCE
    else:
        rows = max(2, min(16, 100_000 // among))
    blocks = [slice(start, min(start + rows, count)) for start in range(0, count, rows)]
    return [blocks[step // 2 if step % 2 else -1 - step // 2] for step in range(len(blocks))]


def score_block(
    matcher: Matcher, side: Side, rows: slice, other: Side | None = None, ranges: np.ndarray | None = None
) -> Block:
    """Some rows of `side` against its later rows, or else against all of `other`. See `map_blocks`."""
    probes, partners = side[rows], side[rows.start + 1 :] if other is None else other
    kinds = side.protocol.kinds(probes.images[:, None], partners.images, ordered=other is not None)
    if isinstance(feature := matcher.feature, OutsideScores) and kinds.size:
        distances = feature.distances(probes.templates, partners.templates)
        if feature.has_gaps:
            kinds[np.isnan(distances)] = NO_PAIR
        return Block(probes.images, partners.images, kinds, feature.scale.levels_of(distances), distances)
    if side.protocol.listed and np.count_nonzero(kinds) < _SPARSE * kinds.size:
        scores = np.zeros(kinds.shape if ranges is None else (len(ranges), *kinds.shape), np.uint16)
        for row, columns in enumerate(map(np.flatnonzero, kinds)):
            found = matcher.compare_block(probes.templates[row, None], partners.templates[columns], ranges)
            scores[..., row, columns] = found[..., 0, :]
    else:
        scores = matcher.compare_block(probes.templates, partners.templates, ranges, among=_size(side, other))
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
        Without `other`, each unordered pair of `side` comes once; if there is a gallery, with its probe first. With
        `other`, each ordered pair does, under `side`'s protocol. No image meets itself.
    ranges : (ranges,) ndarray, optional
        Strictly ascending ranges of shifts, in place of the matcher's own.
    """
    if other is None and (gallery := side.protocol.gallery) is not None:
        side, other = side[~gallery[side.images]], side[gallery[side.images]]
    blocks = row_blocks([matcher], len(side), _size(side, other))
    return map_rows(lambda rows: reducer(score_block(matcher, side, rows, other, ranges)), blocks, progress, share)


def tally_pairs(
    matcher: Matcher,
    side: Side,
    other: Side | None = None,
    progress: Progress = silent,
    share: Share | None = None,
    *,
    ranking: Ranking | None = None,
) -> Tally:
    """The tally of the pairs of `map_blocks`. The same pass fills in a `ranking`, if the protocol has a gallery."""
    levels = matcher.feature.levels

    def reduced(block: Block) -> Tally:
        if ranking:
            ranking.put_probes(block)
        return Tally.of(block, levels)

    total = Tally.empty(levels)
    for part in map_blocks(reduced, matcher, side, other, progress, share=share):
        total.add(part)
    return total


def tally_and_rank(matcher: Matcher, side: Side, progress: Progress = silent) -> tuple[Tally, Ranking | None]:
    """`tally_pairs`, with the probes' ranks if the protocol has a gallery."""
    ranking = None if side.protocol.gallery is None else Ranking(side.protocol)
    return tally_pairs(matcher, side, progress=progress, ranking=ranking), ranking


def stream_pairs(matcher: Matcher, side: Side, progress: Progress = silent) -> Iterator[np.ndarray]:
    """Every unordered matched pair, in order, as blocks of int32 rows of (image, image, score)."""
    blocks = sorted(row_blocks([matcher], len(side)), key=lambda rows: rows.start)
    return map_rows(lambda rows: listed_pairs(score_block(matcher, side, rows)), blocks, progress)


def _size(side: Side, other: Side | None) -> int:
    return max(len(side), len(other or ()))
