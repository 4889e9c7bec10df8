"""The paper's tests and rankings. The tests take pairs to be independent, which they are not: see `bootstrap`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FEWEST_RANKS = 3


class Outcome(NamedTuple):
    statistic: float
    p: float


def mcnemar(only_first: int, only_second: int) -> Outcome:
    """χ² with Edwards' correction, from the numbers of pairs that just one of two systems decides rightly."""
    statistic = max(abs(only_first - only_second) - 1, 0) ** 2 / max(only_first + only_second, 1)
    return Outcome(statistic, math.erfc(math.sqrt(statistic / 2)))


def kolmogorov_smirnov(first: np.ndarray, second: np.ndarray) -> Outcome | None:
    """The two-sample test, with its asymptotic p, on histograms that each span the distances from 0 to 1."""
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
    return Outcome(statistic, float(kolmogorov(statistic * math.sqrt(m * n / (m + n)))))


def rank_agreement(
    quality: Sequence[float | None], measure: Sequence[float | None], *, lower_is_better: bool
) -> float | None:
    """Spearman's correlation, positive where the measure ranks as the quality does. None if it says nothing."""
    known = np.array([pair for pair in zip(quality, measure, strict=True) if None not in pair], float)
    if len(known) < FEWEST_RANKS or not np.ptp(known, axis=0).all():
        return None
    correlation = float(np.corrcoef(_ranks(known[:, 0]), _ranks(known[:, 1]))[0, 1])
    return -correlation if lower_is_better else correlation


def order_breaks(
    quality: Sequence[float | None], measure: Sequence[float | None], *, lower_is_better: bool
) -> list[bool]:
    """For each entry, whether one of lower quality has the better measure."""
    ranked, cost = np.array(quality, float), np.array(measure, float) * (1 if lower_is_better else -1)
    return ((ranked < ranked[:, None]) & (cost < cost[:, None])).any(axis=1).tolist()


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
