"""Intervals for error rates, by resampling subjects.

A resample gives each subject a weight: how often it was drawn. A pair of two subjects then counts the product of their
weights, and a pair within one subject counts that subject's weight. Pairs are counted on a short grid of thresholds,
one subject at a time, so memory does not grow with their number.

Resamples show only the errors that a database happens to hold. Errors gather in few subjects, so a small database often
lacks its worst ones, and percentiles of the resamples cover far too seldom. The intervals leave room for one such
subject. benchmarks/study.py measures their coverage, width and power.
"""

import math
from collections.abc import Sequence

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.evaluation.rates import equal_error_rate, error_curves
from iris_studio.recognition.pairs.protocol import GENUINE, NO_PAIR

FEWEST_SUBJECTS = 5
GRID = 128
FAILED_BIN = GRID - 1
"""For the pairs with a failed image, which no threshold accepts."""
_TAIL = 0.025
# The share of the unseen subject's genuine pairs that are rejected. A smaller one gives more power, but with a quarter
# a difference is covered only 80 times in 100 where a few subjects are bad for just one of the systems.
_UNSEEN_REJECTS = 1 / 2
# Resamples can agree by chance, so their variance has a floor. An EER's is half a false reject rate's, because its
# threshold gives way.
_TRIALS_PER_GENUINE_PAIR = 2

Interval = tuple[float, float]
"""(low, high), as fractions."""


def subject_weights(subjects: int, resamples: int, seed: int) -> np.ndarray:
    """How often each resample draws each subject.

    Parameters
    ----------
    subjects, resamples
        How many there are of each.
    seed
        Systems that are to be compared need the same weights.

    Returns
    -------
    (subjects, resamples) int32 array
    """
    drawn = np.random.default_rng(seed).multinomial(subjects, np.full(subjects, 1 / subjects), resamples)
    return np.ascontiguousarray(drawn.T, np.int32)


def grid_bins(genuine: np.ndarray, imposter: np.ndarray) -> np.ndarray:
    """Group the scores into bins that are narrow about the EER's threshold, and elsewhere even in the log of the FAR.

    Parameters
    ----------
    genuine, imposter : (scores,) arrays
        The number of pairs at each score, with any failed pairs as one more, the last. Both kinds must exist.

    Returns
    -------
    (scores,) array
        Each score's bin, ascending and below FAILED_BIN.
    """
    far, frr = error_curves(genuine, imposter)
    gap = far - frr
    level = max(float(np.maximum(far, frr).min()), 1 / genuine.sum())
    spread = np.sqrt(level / genuine.sum())
    offsets = spread * np.sinh(np.linspace(-1, 1, GRID // 4 - 1) * np.arcsinh(min(6 * level, 1) / spread))
    after = np.searchsorted(gap, offsets)
    strict = np.searchsorted(far, np.r_[0, np.geomspace(1 / imposter.sum(), 1, GRID // 2 - 1)], "right") - 2
    # Both ends of each step, because between them the curve is straight.
    return np.searchsorted(np.unique(np.r_[after - 2, after - 1, strict]), np.arange(len(genuine)))


@kernel
def resampled_counts(
    weights: np.ndarray, first: np.ndarray, second: np.ndarray, kinds: np.ndarray, scores: np.ndarray, bins: np.ndarray
) -> np.ndarray:
    """Count a block of pairs under every resample. It is quickest if a subject's rows are neighbours.

    Parameters
    ----------
    weights : (subjects, resamples) array
        From `subject_weights`.
    first, second : (rows,) and (columns,) arrays
        The subject of each row's and each column's image. No bounds are checked.
    kinds, scores : (rows, columns) arrays
        From `Protocol.kinds`, and each cell's score.
    bins : (scores,) array
        Each score's bin, from `grid_bins`, or FAILED_BIN.

    Returns
    -------
    (2, GRID, resamples) int64 array
        Weighted genuine and imposter counts. Those of several blocks add up.
    """
    subjects, resamples = weights.shape
    total = np.zeros((2, GRID, resamples), np.int64)
    # One subject's pairs, by partner. Its genuine pairs come after the last partner's.
    counts = np.zeros((subjects + 1) * GRID, np.int32)
    used, filled = np.empty(len(counts), np.int64), 0
    sums, touched = np.zeros((2, GRID, resamples), np.int32), np.zeros((2, GRID), np.bool_)
    once = np.ones(resamples, np.int32)
    for row, subject in enumerate(first):
        for column, partner in enumerate(second):
            if kinds[row, column] != NO_PAIR:
                cell = (subjects if kinds[row, column] == GENUINE else partner) * GRID + bins[scores[row, column]]
                if not counts[cell]:
                    used[filled] = cell
                    filled += 1
                counts[cell] += 1
        if row + 1 < len(first) and first[row + 1] == subject:
            continue
        for cell in used[:filled]:
            partner, place = divmod(cell, GRID)
            kind, count = int(partner != subjects), counts[cell]
            into, drawn = sums[kind, place], weights[partner] if kind and partner != subject else once
            for resample in range(resamples):
                into[resample] += count * drawn[resample]
            counts[cell], touched[kind, place] = 0, True
        for kind, place in np.argwhere(touched):
            whole, own, drawn = total[kind, place], sums[kind, place], weights[subject]
            for resample in range(resamples):
                whole[resample] += own[resample] * drawn[resample]
                own[resample] = 0
        filled, touched[:] = 0, False
    return total


def resampled_eers(counts: np.ndarray) -> np.ndarray:
    """Each resample's EER.

    Parameters
    ----------
    counts : (2, GRID, resamples) array
        The sum of `resampled_counts` over all pairs.

    Returns
    -------
    (resamples,) array
        Fractions; NaN where a resample lacks a kind of pair.
    """
    return equal_error_rate(*_curves(counts))


def resampled_frrs(counts: np.ndarray, far: float) -> np.ndarray:
    """Each resample's FRR at a FAR, interpolated between the grid's thresholds. Otherwise as `resampled_eers`."""
    fars, frrs = _curves(counts)
    around = np.minimum((fars <= far).sum(axis=1, keepdims=True) + np.array([-1, 0]), GRID - 1)
    (low, high), (before, after) = (np.take_along_axis(curve, around, 1).T for curve in (fars, frrs))
    with np.errstate(invalid="ignore", divide="ignore"):
        return before + (after - before) * np.where(high == low, 0, (far - low) / (high - low))


def rate_interval(
    rate: float, samples: np.ndarray, subjects: int, genuine: int, *, equal_error: bool = True
) -> Interval | None:
    """The 95% interval of an EER, or of an FRR at a FAR.

    Its ends are quantiles of beta distributions that vary as the resamples do. The upper one counts one more subject,
    with half of its genuine pairs rejected, as Fay and Feuer's interval for a weighted rate counts one more event.

    Parameters
    ----------
    rate
        Of all pairs, as a fraction.
    samples : (resamples,) array
        From `resampled_eers` or `resampled_frrs`.
    subjects
        The number of subjects that have a genuine pair.
    genuine
        The number of genuine pairs.
    equal_error
        Whether the rate is an EER.

    Returns
    -------
    (low, high) or None
        Fractions. None with fewer than FEWEST_SUBJECTS, or fewer than two resamples that have the rate.
    """
    samples = samples[~np.isnan(samples)]
    if subjects < FEWEST_SUBJECTS or len(samples) < 2:
        return None
    below, above = _error_margins(rate, samples, subjects, genuine, equal_error)
    return rate - below, rate + above


def difference_interval(
    rates: Sequence[float], samples: Sequence[np.ndarray], subjects: int, genuine: int, *, equal_error: bool = True
) -> Interval | None:
    """The 95% interval of the second system's rate less the first's, on the same pairs.

    Zou and Donner's method of variance estimates recovery (MOVER) combines the two `rate_interval`s, with the
    correlation of the resamples.

    Parameters
    ----------
    rates
        Both systems' rates, as fractions.
    samples : two (resamples,) arrays
        Both systems' resampled rates, under the same weights.
    subjects, genuine, equal_error
        As for `rate_interval`.

    Returns
    -------
    (low, high) or None
        Fractions. None where `rate_interval` gives none.
    """
    paired = np.array(samples)
    paired = paired[:, ~np.isnan(paired).any(axis=0)]
    if subjects < FEWEST_SUBJECTS or paired.shape[1] < 2:
        return None
    margins = [_error_margins(*system, subjects, genuine, equal_error) for system in zip(rates, paired, strict=True)]
    return _recovered(rates, paired, margins)


def mean_change_interval(changes: np.ndarray, subjects: np.ndarray, weights: np.ndarray) -> Interval | None:
    """The 95% interval of the mean change in a measure of each image, such as F.

    A few images often make all of the change, and resamples cannot show a kind that is missing. So the gains and the
    losses each get an interval with room for one more image that changes wholly, and these are combined as in
    `difference_interval`.

    Parameters
    ----------
    changes : (images,) array
        From −1 to 1.
    subjects : (images,) array
        Each image's row of `weights`. Every row has an image.
    weights : (subjects, resamples) array
        From `subject_weights`.

    Returns
    -------
    (low, high) or None
        None with fewer than FEWEST_SUBJECTS.
    """
    if len(weights) < FEWEST_SUBJECTS:
        return None
    parts = np.maximum([-changes, changes], 0)
    samples = np.array([np.bincount(subjects, part) for part in parts]) @ weights / (np.bincount(subjects) @ weights)
    means, unseen = parts.mean(axis=1).tolist(), 1 / (len(changes) + 1)
    margins = [_margins(mean, own.var(), len(weights), unseen) for mean, own in zip(means, samples, strict=True)]
    return _recovered(means, samples, margins)


def excludes_zero(interval: Sequence[float] | None) -> bool:
    """Whether an interval shows a difference."""
    return bool(interval and interval[0] * interval[1] > 0)


def _curves(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """FAR and FRR, each (resamples, GRID). The first threshold accepts nothing, and none accepts a failed pair."""
    accepted = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    with np.errstate(invalid="ignore"):
        hits, far = accepted[:, :-1] / accepted[:, -1:]
    return far.T, 1 - hits.T


def _recovered(values: Sequence[float], samples: np.ndarray, margins: Sequence[tuple[float, float]]) -> Interval:
    """The interval of the second value less the first, from each one's margins and (2, resamples) samples."""
    (first_below, first_above), (second_below, second_above) = margins
    # Rounding errors are no variation.
    correlation = np.corrcoef(samples)[0, 1] if np.ptp(samples, axis=1).round(12).all() else 0

    def combined(one: float, other: float) -> float:
        return math.sqrt((one - other) ** 2 + 2 * (1 - correlation) * one * other)

    difference = values[1] - values[0]
    return difference - combined(second_below, first_above), difference + combined(second_above, first_below)


def _error_margins(
    rate: float, samples: np.ndarray, subjects: int, genuine: int, equal_error: bool
) -> tuple[float, float]:
    trials = genuine * (_TRIALS_PER_GENUINE_PAIR if equal_error else 1)
    # At least one whole pair. Its weight varies as in Clopper and Pearson's interval for no errors.
    unseen = max(_UNSEEN_REJECTS / (subjects + 1), 1 / (genuine + 1))
    return _margins(rate, max(float(samples.var()), rate * (1 - rate) / trials), subjects, unseen)


def _margins(rate: float, variance: float, subjects: int, unseen: float) -> tuple[float, float]:
    """How far the interval reaches below and above the rate, with room for an unseen event of this weight."""
    from scipy.special import ndtri, stdtrit

    if rate > 1 / 2:
        # Here it is the right decisions that may be too few to show.
        return _margins(1 - rate, variance, subjects, unseen)[::-1]
    # Few subjects give an uncertain variance, so Student's quantile stands in for the normal one.
    variance *= (stdtrit(subjects - 1, _TAIL) / ndtri(_TAIL)) ** 2
    rise = unseen * (1 - rate)
    low = _beta_quantile(rate, variance, _TAIL) if rate and variance else rate
    high = _beta_quantile(rate + rise, variance + rise**2 * (1 - unseen) / (1 + unseen), 1 - _TAIL)
    return rate - low, high - rate


def _beta_quantile(mean: float, variance: float, level: float) -> float:
    """Where no beta distribution varies that much, the nearer of 0 and 1."""
    from scipy.special import betaincinv

    trials = mean * (1 - mean) / variance - 1
    return float(betaincinv(mean * trials, (1 - mean) * trials, level) if trials > 0 else round(level))
