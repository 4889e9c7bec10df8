"""From a stretch of the distributions to the pairs in it."""

from dataclasses import dataclass

import numpy as np

from iris_studio.base.parallel import Progress, silent
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.outside import OutsideScores
from iris_studio.recognition.pairs.blocks import Side, map_blocks
from iris_studio.recognition.pairs.protocol import IMPOSTER
from iris_studio.recognition.pairs.reducers import Block, Tally, listed_pairs, lower_first

MOST_LISTED = 2000


@dataclass(frozen=True, slots=True)
class FoundPairs:
    """Matched pairs as rows of (image, image, score), the worst first, beside the number that there are in all."""

    genuine: np.ndarray
    genuine_count: int
    imposter: np.ndarray
    imposter_count: int


def find_pairs(
    matcher: Matcher, side: Side, tally: Tally, genuine: range, imposter: range, progress: Progress = silent
) -> FoundPairs:
    """Up to MOST_LISTED pairs of each kind with scores in these ranges: the highest genuine, the lowest imposter."""
    same = _within(tally.genuine_pairs, genuine)
    counts = np.cumsum(tally.imposter[imposter.start : imposter.stop])
    total = int(counts[-1]) if len(counts) else 0
    needed = range(imposter.start, min(imposter.start + int(np.searchsorted(counts, MOST_LISTED)) + 1, imposter.stop))
    if not total or needed.stop <= tally.cutoff:
        others = _lowest(_within(tally.closest, needed))
    else:

        def wanted(block: Block) -> np.ndarray:
            inside = (block.scores >= needed.start) & (block.scores < needed.stop)
            return lower_first(listed_pairs(block, inside & (block.kinds == IMPOSTER)))

        others = tally.closest[:0]
        for pairs in map_blocks(wanted, matcher, side, None, progress):
            others = _lowest(np.concatenate([others, pairs]))
    return FoundPairs(same[np.argsort(-same[:, 2], kind="stable")[:MOST_LISTED]], len(same), others, total)


def pair_values(matcher: Matcher, templates: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The values of rows of (image, image, score). An outside matcher's are those that it gave, and not their levels'.

    `templates` has a row for each image, as a gallery's has.
    """
    if isinstance(feature := matcher.feature, OutsideScores):
        return matcher.scale.as_values(feature.listed_distances(templates, pairs[:, :2]))
    return matcher.scale.values[pairs[:, 2]]


def _within(pairs: np.ndarray, scores: range) -> np.ndarray:
    return pairs[(pairs[:, 2] >= scores.start) & (pairs[:, 2] < scores.stop)]


def _lowest(pairs: np.ndarray) -> np.ndarray:
    return pairs[np.argsort(pairs[:, 2], kind="stable")[:MOST_LISTED]]
