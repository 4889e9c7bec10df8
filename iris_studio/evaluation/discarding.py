"""Error against discard: whether leaving out the images that a measure calls worst removes the false rejects."""

from typing import NamedTuple

import numpy as np


class DiscardCurve(NamedTuple):
    """Arrays of equal length, with a place for each step. The first discards nothing; none discards every pair."""

    limit: np.ndarray
    """The value up to which images are discarded, from the worst end. NaN before any image with a value has gone."""
    images: np.ndarray
    """The share of the images that is discarded."""
    pairs: np.ndarray
    """The share of the genuine pairs that has gone with them."""
    frr: np.ndarray
    """Among the remaining genuine pairs, at a threshold that stays as it was."""

    def ideal(self, shares: np.ndarray) -> np.ndarray:
        """The FRR without these shares of the pairs, each under 1, if the false rejects were the first to go."""
        return np.maximum(self.frr[0] - shares, 0) / (1 - shares)


def discard_curve(
    values: np.ndarray, pairs: np.ndarray, rejected: np.ndarray, *, worst: str = "lowest"
) -> DiscardCurve:
    """Discard images from the worst on, each with its pairs. Those with no value go first, and equal ones together.

    Parameters
    ----------
    values : (images,) ndarray
        NaN where an image has none. Images in no genuine pair play no part.
    pairs : (pairs, 2) int ndarray
        The genuine pairs' images.
    rejected : (pairs,) bool ndarray
        Which of them are false rejects.
    worst
        `lowest` or `highest`.
    """
    sign = {"lowest": 1.0, "highest": -1.0}[worst]
    merit, paired = np.where(np.isnan(values), -np.inf, sign * values), np.unique(pairs)
    limits, images = np.unique(merit[paired], return_counts=True)
    steps = np.searchsorted(limits, merit[pairs].min(axis=1))
    images, gone, mended = (
        np.concatenate([[0], counts.cumsum()])
        for counts in (images, *(np.bincount(part, minlength=len(limits)) for part in (steps, steps[rejected])))
    )
    kept = gone < len(pairs)
    return DiscardCurve(
        np.concatenate([[np.nan], np.where(np.isinf(limits), np.nan, sign * limits)])[kept],
        images[kept] / len(paired),
        gone[kept] / len(pairs),
        (rejected.sum() - mended[kept]) / (len(pairs) - gone[kept]),
    )
