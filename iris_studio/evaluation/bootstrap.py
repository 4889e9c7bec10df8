"""Intervals for EERs, by resampling subjects.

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

from iris_studio.evaluation.rates import equal_error_rate, error_curves

FEWEST_SUBJECTS = 5
GRID = 64
FAILED_BIN = GRID - 1
"""For the pairs with a failed image, which no threshold accepts."""
_TAIL = 0.025
# The share of the unseen subject's genuine pairs that are rejected. A smaller one gives more power, but with a quarter
# a difference is covered only 80 times in 100 where a few subjects are bad for just one of the systems.
_UNSEEN_REJECTS = 1 / 2
# Resamples can agree by chance, so their variance has a floor. It is half a false reject rate's, because an EER's
# threshold gives way.
_TRIALS_PER_GENUINE_PAIR = 2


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
    (resamples, subjects) array
        Whole numbers, as floats: their sums are exact in any order.
    """
    return np.random.default_rng(seed).multinomial(subjects, np.full(subjects, 1 / subjects), resamples).astype(float)


def grid_bins(genuine: np.ndarray, imposter: np.ndarray) -> np.ndarray:
    """Group the scores into bins that are narrow about the EER's threshold, and wider away from it.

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
    offsets = spread * np.sinh(np.linspace(-1, 1, GRID // 2 - 1) * np.arcsinh(min(6 * level, 1) / spread))
    after = np.searchsorted(gap, offsets)
    # Both ends of each step, because between them the curve is straight.
    return np.searchsorted(np.unique(np.r_[after - 2, after - 1]), np.arange(len(genuine)))


def resampled_counts(
    weights: np.ndarray, subject: int, partners: np.ndarray, genuine: np.ndarray, bins: np.ndarray
) -> np.ndarray:
    """Count some pairs of one subject under every resample.

    Parameters
    ----------
    weights : (resamples, subjects) array
        From `subject_weights`.
    subject
        The subject of each pair's first image, as a column of `weights`.
    partners : (pairs,) array
        The subject of each pair's other image. None comes before `subject`.
    genuine : (pairs,) bool array
        Whether both images show one eye.
    bins : (pairs,) array
        The bin of each pair's score, from `grid_bins`, or FAILED_BIN.

    Returns
    -------
    (2, resamples, GRID) array
        Weighted genuine and imposter counts. Those of several calls add up.
    """
    later = weights.shape[1] - subject
    rows = np.where(genuine, later, partners - subject)
    counts = np.bincount(rows * GRID + bins, minlength=(later + 1) * GRID).reshape(-1, GRID).astype(float)
    result = np.empty((2, len(weights), GRID))
    result[0] = counts[later]
    np.matmul(weights[:, subject + 1 :], counts[1:later], out=result[1])
    result[1] += counts[0]
    result *= weights[:, subject, None]
    return result


def resampled_eers(counts: np.ndarray) -> np.ndarray:
    """Each resample's EER.

    Parameters
    ----------
    counts : (2, resamples, GRID) array
        The sum of `resampled_counts` over all pairs.

    Returns
    -------
    (resamples,) array
        Fractions; NaN where a resample lacks a kind of pair.
    """
    accepted = np.pad(counts.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    with np.errstate(invalid="ignore"):
        hits, far = accepted[:, :, :-1] / accepted[:, :, -1:]
    return equal_error_rate(far, 1 - hits)


def eer_interval(eer: float, samples: np.ndarray, subjects: int, genuine: int) -> tuple[float, float] | None:
    """The 95% interval of an EER.

    Its ends are quantiles of beta distributions that vary as the resamples do. The upper one counts one more subject,
    with half of its genuine pairs rejected, as Fay and Feuer's interval for a weighted rate counts one more event.

    Parameters
    ----------
    eer
        Of all pairs, as a fraction.
    samples : (resamples,) array
        From `resampled_eers`.
    subjects
        The number of subjects that have a genuine pair.
    genuine
        The number of genuine pairs.

    Returns
    -------
    (low, high) or None
        Fractions. None with fewer than FEWEST_SUBJECTS, or fewer than two resamples that have an EER.
    """
    samples = samples[~np.isnan(samples)]
    if subjects < FEWEST_SUBJECTS or len(samples) < 2:
        return None
    below, above = _margins(eer, samples, subjects, genuine)
    return eer - below, eer + above


def eer_difference_interval(
    eers: Sequence[float], samples: Sequence[np.ndarray], subjects: int, genuine: int
) -> tuple[float, float] | None:
    """The 95% interval of the second system's EER less the first's, on the same pairs.

    Zou and Donner's method of variance estimates recovery (MOVER) combines the two `eer_interval`s, with the
    correlation of the resamples.

    Parameters
    ----------
    eers
        Both systems' EERs, as fractions.
    samples : two (resamples,) arrays
        Both systems' `resampled_eers`, under the same weights.
    subjects, genuine
        As for `eer_interval`.

    Returns
    -------
    (low, high) or None
        Fractions. None where `eer_interval` gives none.
    """
    paired = np.array(samples)
    paired = paired[:, ~np.isnan(paired).any(axis=0)]
    if subjects < FEWEST_SUBJECTS or paired.shape[1] < 2:
        return None
    (first_below, first_above), (second_below, second_above) = (
        _margins(eer, own, subjects, genuine) for eer, own in zip(eers, paired, strict=True)
    )
    # Rounding errors are no variation.
    correlation = np.corrcoef(paired)[0, 1] if np.ptp(paired, axis=1).round(12).all() else 0

    def combined(one: float, other: float) -> float:
        return math.sqrt((one - other) ** 2 + 2 * (1 - correlation) * one * other)

    difference = eers[1] - eers[0]
    return difference - combined(second_below, first_above), difference + combined(second_above, first_below)


def _margins(eer: float, samples: np.ndarray, subjects: int, genuine: int) -> tuple[float, float]:
    """How far the interval reaches below and above the EER."""
    from scipy.special import ndtri, stdtrit

    if eer > 1 / 2:
        # Here it is the right decisions that may be too few to show.
        return _margins(1 - eer, samples, subjects, genuine)[::-1]
    variance = max(float(samples.var()), eer * (1 - eer) / (_TRIALS_PER_GENUINE_PAIR * genuine))
    # Few subjects give an uncertain variance, so Student's quantile stands in for the normal one.
    variance *= (stdtrit(subjects - 1, _TAIL) / ndtri(_TAIL)) ** 2
    # At least one whole pair. Its weight varies as in Clopper and Pearson's interval for no errors.
    weight = max(_UNSEEN_REJECTS / (subjects + 1), 1 / (genuine + 1))
    rise = weight * (1 - eer)
    low = _beta_quantile(eer, variance, _TAIL) if eer else 0
    high = _beta_quantile(eer + rise, variance + rise**2 * (1 - weight) / (1 + weight), 1 - _TAIL)
    return eer - low, high - eer


def _beta_quantile(mean: float, variance: float, level: float) -> float:
    """Where no beta distribution varies that much, the nearer of 0 and 1."""
    from scipy.special import betaincinv

    trials = mean * (1 - mean) / variance - 1
    return float(betaincinv(mean * trials, (1 - mean) * trials, level) if trials > 0 else round(level))
