"""How far each capture is rotated, and what the range of the shift search costs. All of it uses identities."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, map_blocks
from iris_studio.recognition.pairs.protocol import IMPOSTER, members_of
from iris_studio.recognition.pairs.reducers import Block, count_scores

WIDE_SEARCH = 64
"""Columns to each side, or 45°."""
_PARTNERS = 5
_SAMPLED_PAIRS = 400
_SAMPLED_IMAGES = 48


def estimate_rotations(matcher: Matcher, side: Side, progress: Progress = silent) -> np.ndarray:
    """Each row's clockwise rotation in columns, about its eye's median.

    NaN where a capture matches no other of its eye better than imposters do, or the feature cannot shift.
    """
    rotations = np.full(len(side), np.nan)
    if matcher.feature.default_shifts is None or not (eyes := _eyes(side)):
        return rotations
    wide = replace(matcher, shifts=max(matcher.shifts, WIDE_SEARCH))
    threshold = _match_threshold(wide, side)
    found = map_threads(lambda rows: _eye_rotations(wide, side.templates[rows], threshold), eyes, progress, chunk=4)
    for rows, columns in zip(eyes, found, strict=True):
        rotations[rows] = columns
    return rotations


def share_at_limit(matcher: Matcher, side: Side) -> float:
    """The share of genuine pairs whose best shift is at an end of the range, from at most 400 of them.

    0 where nothing is searched.
    """
    if not matcher.shifts or not (pairs := _genuine_sample(_eyes(side))):
        return 0.0
    shifts = np.array([matcher.best_shift(side.templates[first], side.templates[second]) for first, second in pairs])
    return float(np.mean(np.abs(shifts) == matcher.shifts))


def shift_range_histograms(
    matcher: Matcher,
    side: Side,
    ranges: Sequence[int],
    rotations: np.ndarray | None = None,
    progress: Progress = silent,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The genuine and imposter histograms of the matched pairs, for each range of shifts.

    Parameters
    ----------
    ranges
        Columns to each side, in any order.
    rotations : (rows,) ndarray, optional
        From `estimate_rotations`. Those that are known are undone first.
    """
    # Matcher.of refuses a range that is out of bounds, and a feature that has none.
    ascending = np.unique(
        [Matcher.of(matcher.feature if matcher.given else matcher.name, shifts=shifts).shifts for shifts in ranges]
    )
    if not len(ascending):
        return []
    if rotations is not None:
        side = _aligned(matcher, side, rotations)
    shape = len(ascending), 2, matcher.feature.levels + 1

    def count(block: Block) -> np.ndarray:
        counts = np.zeros(shape, np.int64)
        for scores, (genuine, imposter) in zip(block.scores, counts, strict=True):
            count_scores(block.kinds, scores, genuine, imposter, 1)
        return counts

    total = sum(map_blocks(count, matcher, side, None, progress, ranges=ascending), np.zeros(shape, np.int64))
    return [(genuine, imposter) for genuine, imposter in total[np.searchsorted(ascending, ranges)]]


def _aligned(matcher: Matcher, side: Side, rotations: np.ndarray) -> Side:
    # Halves all round the same way, so that the difference between two captures is kept.
    turns = -np.floor(np.nan_to_num(rotations) + 0.5).astype(int)
    turned = [matcher.feature.turned(row, int(turn)) for row, turn in zip(side.templates, turns, strict=True)]
    if any(template is None for template in turned):
        raise StudioError(f"The feature “{matcher.name}” cannot turn its templates, so they cannot be aligned.")
    return replace(side, templates=np.array(turned))


def _eyes(side: Side) -> list[np.ndarray]:
    """The rows of each eye that has more than one."""
    return [np.array(rows) for _, rows in sorted(members_of(side.eyes.tolist()).items()) if len(rows) > 1]


def _genuine_sample(eyes: list[np.ndarray]) -> list[tuple[int, int]]:
    pairs = np.array([len(rows) * (len(rows) - 1) // 2 for rows in eyes])
    if pairs.sum() <= _SAMPLED_PAIRS:
        return [pair for rows in eyes for pair in combinations(rows, 2)]
    random = np.random.default_rng(0)
    chosen = random.choice(len(eyes), _SAMPLED_PAIRS, p=pairs / pairs.sum())
    return [tuple(random.choice(eyes[eye], 2, replace=False)) for eye in chosen]


def _match_threshold(matcher: Matcher, side: Side) -> float:
    """A score that different eyes seldom get under. Order statistics, as a few may be one eye under two names."""
    sample = side[np.random.default_rng(0).permutation(len(side))[:_SAMPLED_IMAGES]]
    imposters = side.protocol.kinds(sample.images[:, None], sample.images) == IMPOSTER
    scores = matcher.compare_block(sample.templates, sample.templates)[imposters]
    scores = scores[scores < matcher.feature.levels]
    if not len(scores):
        return matcher.feature.levels
    low, middle = np.quantile(scores, [0.16, 0.5])
    return float(middle - 3.5 * (middle - low))


def _eye_rotations(matcher: Matcher, templates: np.ndarray, threshold: float) -> np.ndarray:
    """Start from the capture with most matches, and add the others, surest first, by the vote of their partners."""
    rotations = np.full(len(templates), np.nan)
    matches = [
        np.delete(matcher.compare(probe, templates) < threshold, row).sum() for row, probe in enumerate(templates)
    ]
    if not any(matches):
        return rotations
    newest = int(np.argmax(matches))
    nearest = np.full(len(templates), np.inf)
    while True:
        scores = matcher.compare(templates[newest], templates)
        partners = np.flatnonzero((scores < threshold) & ~np.isnan(rotations))
        partners = partners[np.argsort(scores[partners], kind="stable")]
        votes = [rotations[row] + matcher.best_shift(templates[row], templates[newest]) for row in partners[:_PARTNERS]]
        rotations[newest] = np.median(votes) if votes else 0
        nearest = np.where(np.isnan(rotations), np.minimum(nearest, scores), np.inf)
        newest = int(nearest.argmin())
        if nearest[newest] >= threshold:
            return rotations - np.nanmedian(rotations)
