"""The paper's tests and rankings. The tests take pairs to be independent, which they are not: see `bootstrap`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FEWEST_RANKS = 3


class Significance(NamedTuple):
    """A test's statistic, and its p-value."""

    statistic: float
    p: float


def mcnemar(only_first: int, only_second: int) -> Significance:
    """McNemar's test between two systems: χ² with Edwards' correction.

    Parameters
    ----------
    only_first, only_second
        The numbers of pairs that just that system decides rightly.
    """
    statistic = max(abs(only_first - only_second) - 1, 0) ** 2 / max(only_first + only_second, 1)
    return Significance(statistic, math.erfc(math.sqrt(statistic / 2)))


def kolmogorov_smirnov(first: np.ndarray, second: np.ndarray) -> Significance | None:
    """The two-sample test, with its asymptotic p. None if a sample is empty.

    Parameters
    ----------
    first, second : (levels + 1,) arrays
        The number of pairs at each score. Each spans the distances from 0 to 1, and their lengths may differ.
    """
    from scipy.special import kolmogorov

    m, n = int(first.sum()), int(second.sum())
    if not (m and n):
        return None
    # Whole numbers on a common scale, so that equal distances of two features stay equal.
    steps = np.arange(len(first)) * (len(second) - 1), np.arange(len(second)) * (len(first) - 1)
    everywhere = np.concatenate(steps)
    one, other = (
        np.cumsum(counts)[np.searchsorted(own, everywhere, "right") - 1]
        for counts, own in zip((first, second), steps, strict=True)
    )
    statistic = float(np.abs(one / m - other / n).max())
    return Significance(statistic, float(kolmogorov(statistic * math.sqrt(m * n / (m + n)))))


def rank_agreement(
    quality: Sequence[float | None], measure: Sequence[float | None], *, lower_is_better: bool
) -> float | None:
    """Spearman's correlation, positive where the measure ranks as the quality does.

    Parameters
    ----------
    quality, measure
        One value for each entry; a higher quality is better. An entry with a None is left out.
    lower_is_better
        Of the measure.

    Returns
    -------
    float or None
        None with fewer than FEWEST_RANKS entries, or if either side's values are all equal.
    """
    from scipy.stats import spearmanr

    known = np.array([pair for pair in zip(quality, measure, strict=True) if None not in pair], float)
    if len(known) < FEWEST_RANKS or not np.ptp(known, axis=0).all():
        return None
    correlation = float(spearmanr(*known.T).statistic)
    return -correlation if lower_is_better else correlation


def order_breaks(
    quality: Sequence[float | None], measure: Sequence[float | None], *, lower_is_better: bool
) -> list[bool]:
    """For each entry, whether one of lower quality has the better measure.

    Parameters
    ----------
    quality, measure, lower_is_better
        As for `rank_agreement`. An entry with a None breaks no order.
    """
    ranked, cost = np.array(quality, float), np.array(measure, float) * (1 if lower_is_better else -1)
    return ((ranked < ranked[:, None]) & (cost < cost[:, None])).any(axis=1).tolist()
