"""Each image's part in the scores and the errors of a set of pairs."""

import numpy as np

from iris_studio.base.parallel import Progress, silent
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.pairs.blocks import map_blocks
from iris_studio.recognition.pairs.protocol import IMPOSTER
from iris_studio.recognition.pairs.reducers import Block, listed_pairs


def mean_genuine_distance(gallery: Gallery) -> np.ndarray:
    """(images,) over each image's matched genuine pairs; NaN where it has none. A similarity counts as its negative."""
    pairs, count = gallery.tally().genuine_pairs, len(gallery.encoded)
    met, total = _per_image(pairs, count), _per_image(pairs, count, gallery.matcher.scale.distances[pairs[:, 2]])
    return np.divide(total, met, out=np.full(count, np.nan), where=met > 0)


def genuine_outcomes(gallery: Gallery, threshold: int) -> tuple[np.ndarray, np.ndarray]:
    """All genuine pairs as (pairs, 2) images, those with a failed image too; and (pairs,) whether each is rejected."""
    pairs = gallery.genuine_scores()
    return pairs[:, :2], pairs[:, 2] > threshold


def false_rejects(gallery: Gallery, threshold: int) -> np.ndarray:
    """(images,): a pair counts for both of its images. NaN for an image that is in no pair."""
    pairs, rejected = genuine_outcomes(gallery, threshold)
    return np.where(gallery.protocol.paired, _per_image(pairs[rejected], len(gallery.encoded)), np.nan)


def false_accepts(gallery: Gallery, threshold: int, progress: Progress = silent) -> np.ndarray:
    """Like `false_rejects`. Where they are more than the tally lists, all pairs are matched again."""
    tally, count = gallery.tally(), len(gallery.encoded)

    def counted(block: Block) -> np.ndarray:
        return _per_image(listed_pairs(block, (block.kinds == IMPOSTER) & (block.scores <= threshold)), count)

    if threshold < tally.cutoff:
        counts = _per_image(tally.closest[tally.closest[:, 2] <= threshold], count)
    else:
        counts = sum(map_blocks(counted, gallery.matcher, gallery.side(), None, progress), np.zeros(count))
    return np.where(gallery.protocol.paired, counts, np.nan)


def _per_image(pairs: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(pairs[:, 0], weights, count) + np.bincount(pairs[:, 1], weights, count)
