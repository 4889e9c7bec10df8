"""Scores of all pairs, streamed in blocks. The N × N matrix never exists."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.recognition.bit_code import BitCode
from iris_studio.recognition.kernels import sliced
from iris_studio.recognition.matcher import Matcher

OUT = -1
"""The eye of an image that stays out of the pairs: failed, excluded or of unknown identity."""
CLOSEST = 5000
"""How many of the closest imposter pairs are kept, at most."""
FEWEST_SLICED = 300
_SLICED_ROWS = 64


@dataclass(frozen=True, slots=True)
class Side:
    """The images that take part in the pairs, in ascending order."""

    images: np.ndarray
    """int32 indices into the project."""
    eyes: np.ndarray
    """int32, equal for images of one eye."""
    templates: np.ndarray
    """One row per image."""

    @classmethod
    def of(cls, templates: Sequence[np.ndarray | None], eyes: Sequence[int] | np.ndarray) -> Side:
        """Keep the images that have a template and an eye."""
        kept = {index: row for index, row in enumerate(templates) if row is not None and eyes[index] != OUT}
        images = np.array(list(kept), np.int32)
        rows = np.array(list(kept.values())) if kept else np.empty((0, 0), np.uint64)
        return cls(images, np.asarray(eyes, np.int32)[images], rows)

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: slice | np.ndarray) -> Side:
        return Side(self.images[rows], self.eyes[rows], self.templates[rows])


@dataclass(slots=True)
class Tally:
    """What is kept of a set of pairs. Lists of pairs are int32 rows of (image, image, score)."""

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

    def add(self, other: Tally) -> None:
        self.genuine += other.genuine
        self.imposter += other.imposter
        self.add_pairs(other.genuine_pairs, other.closest)

    def add_pairs(self, genuine: np.ndarray, closest: np.ndarray) -> None:
        """List pairs that the histograms already count, and keep the closest imposters within bounds."""
        self.genuine_pairs = np.concatenate([self.genuine_pairs, genuine])
        self.cutoff = min(self.cutoff, _cutoff(self.imposter))
        self.closest = np.concatenate([pairs[pairs[:, 2] < self.cutoff] for pairs in (self.closest, closest)])


def row_blocks(matcher: Matcher, side: Side) -> list[range]:
    """Blocks of rows that each take a fraction of a second, so that a cancel is felt at once."""
    rows = 1 if matcher.feature.slow else max(2, min(16, 100_000 // max(len(side), 1)))
    if _sliceable(matcher, len(side)):
        rows = _SLICED_ROWS
    return [range(start, min(start + rows, len(side))) for start in range(0, len(side), rows)]


def alternating(blocks: list[range]) -> list[range]:
    """Short and long rows by turns, so that progress is even."""
    return [blocks[step // 2 if step % 2 else -1 - step // 2] for step in range(len(blocks))]


def block_scores(
    matcher: Matcher, side: Side, rows: range, other: Side | None = None
) -> Iterator[tuple[int, Side, np.ndarray]]:
    """Yield (row, its partners, their scores). Partners are the later rows of `side`, or else all of `other`."""
    if other is None:
        partners = side[rows.start + 1 :]
        block = _compare_block(matcher, side.templates[rows.start : rows.stop], partners.templates, len(side))
        yield from ((row, partners[skip:], block[skip, skip:]) for skip, row in enumerate(rows[: len(partners)]))
    elif len(other):
        block = _compare_block(matcher, side.templates[rows.start : rows.stop], other.templates, len(side))
        yield from ((row, other, scores) for row, scores in zip(rows, block, strict=True))


def _sliceable(matcher: Matcher, images: int) -> bool:
    """True for a plain bit code, in a set that is large enough to repay turning it on its side."""
    kind = type(matcher.feature)
    plain = issubclass(kind, BitCode) and (kind.compare, kind.least) == (BitCode.compare, BitCode.least)
    return plain and images >= FEWEST_SLICED


def _compare_block(matcher: Matcher, probes: np.ndarray, gallery: np.ndarray, images: int) -> np.ndarray:
    if not len(gallery):
        return np.empty((len(probes), 0), np.uint16)
    if not _sliceable(matcher, images):
        return np.array([matcher.compare(probe, gallery) for probe in probes])
    if matcher.masks:
        return sliced.least_masked_differences(probes, gallery, matcher.shifts, matcher.feature.levels)
    return sliced.least_differences(probes, gallery, matcher.shifts)


def tally_block(matcher: Matcher, side: Side, rows: range, other: Side | None = None) -> Tally:
    tally = Tally.empty(matcher.feature.levels)
    scored = [
        (int(side.images[row]), int(side.eyes[row]), partners.images, partners.eyes, scores)
        for row, partners, scores in block_scores(matcher, side, rows, other)
    ]
    for row in scored:
        count_row(*row, tally.genuine, tally.imposter, 1)
    if scored:
        cutoff = _cutoff(tally.imposter)
        genuine, closest = zip(*(list_row(*row, cutoff) for row in scored), strict=True)
        tally.add_pairs(np.concatenate(genuine), np.concatenate(closest))
    return tally


def tally_pairs(matcher: Matcher, side: Side, other: Side | None = None, progress: Progress = silent) -> Tally:
    """Each unordered pair of `side` once; with `other`, each ordered pair. No image meets itself."""
    total = Tally.empty(matcher.feature.levels)
    blocks = alternating(row_blocks(matcher, side))
    for part in map_threads(lambda rows: tally_block(matcher, side, rows, other), blocks, progress):
        total.add(part)
    return total


def stream_pairs(matcher: Matcher, side: Side, progress: Progress = silent) -> Iterator[np.ndarray]:
    """Every unordered pair, as blocks of int32 rows of (image, image, score)."""

    def listed(rows: range) -> np.ndarray:
        parts = [
            np.column_stack([np.full(len(scores), side.images[row]), partners.images, scores])
            for row, partners, scores in block_scores(matcher, side, rows)
        ]
        return np.concatenate(parts) if parts else np.empty((0, 3), np.int32)

    return map_threads(listed, row_blocks(matcher, side), progress)


def _cutoff(imposter: np.ndarray) -> int:
    return int(np.searchsorted(np.cumsum(imposter), CLOSEST, side="right"))


@kernel
def count_row(
    image: int,
    eye: int,
    images: np.ndarray,
    eyes: np.ndarray,
    scores: np.ndarray,
    genuine: np.ndarray,
    imposter: np.ndarray,
    step: int,
) -> None:
    """Add one image's scores to the histograms, or with a step of −1 take them out."""
    for index in range(len(scores)):
        if images[index] != image and eyes[index] != OUT:
            if eyes[index] == eye:
                genuine[scores[index]] += step
            else:
                imposter[scores[index]] += step


@kernel
def list_row(
    image: int, eye: int, images: np.ndarray, eyes: np.ndarray, scores: np.ndarray, cutoff: int
) -> tuple[np.ndarray, np.ndarray]:
    """One image's genuine pairs, and its imposter pairs under the cutoff."""
    pairs = np.empty((len(scores), 3), np.int32)
    front, back = 0, len(scores)
    for index in range(len(scores)):
        if images[index] == image or eyes[index] == OUT:
            continue
        if eyes[index] == eye:
            at = front
            front += 1
        elif scores[index] < cutoff:
            back -= 1
            at = back
        else:
            continue
        pairs[at, 0], pairs[at, 1], pairs[at, 2] = image, images[index], scores[index]
    return pairs[:front].copy(), pairs[back:].copy()
