"""Intervals for EERs, by resampling subjects.

A resample gives each subject a weight: how often it was drawn. A pair of two subjects then counts the product of their
weights, and a pair within one subject counts that subject's weight. Pairs are counted on a short grid of thresholds,
one subject at a time, so memory does not grow with their number.
"""

import numpy as np

from iris_studio.evaluation.rates import error_curves

FEWEST_SUBJECTS = 5
GRID = 64
_TAIL = 0.025
# Resamples of a few errors vary too little, so the trials are capped. An EER varies somewhat less than a false reject
# rate does, because its threshold gives way; benchmarks/study.py measures the coverage that this factor gives.
_TRIALS_PER_GENUINE_PAIR = 2


def subject_weights(subjects: int, resamples: int, seed: int) -> np.ndarray:
    """(resamples, subjects) whole numbers, as floats: their sums are exact in any order."""
    return np.random.default_rng(seed).multinomial(subjects, np.full(subjects, 1 / subjects), resamples).astype(float)


def grid_bins(genuine: np.ndarray, imposter: np.ndarray) -> np.ndarray:
    """For each score, one of GRID bins: narrow about the EER's threshold, and wider away from it."""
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
    """(2, resamples, GRID) weighted genuine and imposter counts of some pairs of one subject. They add up.

    For each pair, `partners` is the other image's subject, none before `subject`, and `bins` is its score's bin.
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
    """Each resample's EER from its summed counts; NaN where it lacks a kind of pair."""
    accepted = np.pad(counts.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    with np.errstate(invalid="ignore"):
        hits, far = accepted / accepted[:, :, -1:]
        gap = far - (1 - hits)
        rows, after = np.arange(len(gap)), (gap >= 0).argmax(axis=1)
        low, high = (rows, after - 1), (rows, after)
        return far[low] + (far[high] - far[low]) * gap[low] / (gap[low] - gap[high])


def eer_interval(eer: float, samples: np.ndarray, subjects: int, genuine: int) -> tuple[float, float] | None:
    """The 95% interval of an EER from its resamples. None with too few subjects.

    Percentiles of the resamples cover far too seldom where errors are few. So this is the Clopper–Pearson interval
    for as many independent trials as would vary alike, as Korn and Graubard do for proportions in surveys.
    """
    from scipy.special import betaincinv, ndtri

    samples = samples[~np.isnan(samples)]
    if subjects < FEWEST_SUBJECTS or len(samples) < 2:
        return None
    variance, spread = float(samples.var()), eer * (1 - eer)
    trials = min(spread / variance, _TRIALS_PER_GENUINE_PAIR * genuine) if variance and spread else genuine
    trials *= (ndtri(_TAIL) / _critical_value(subjects)) ** 2
    errors = eer * trials
    low = betaincinv(errors, trials - errors + 1, _TAIL) if eer > 0 else 0
    high = betaincinv(errors + 1, trials - errors, 1 - _TAIL) if eer < 1 else 1
    return float(low), float(high)


def difference_interval(samples: np.ndarray, subjects: int) -> tuple[float, float] | None:
    """The 95% interval from paired resamples' differences: percentiles, taken a little wider for few subjects.

    None where resampling tells nothing: with too few subjects, or no difference in any resample.
    """
    from scipy.special import ndtr

    # Rounding errors must not lift an end off 0.
    samples = samples[~np.isnan(samples)].round(12)
    if subjects < FEWEST_SUBJECTS or not samples.any():
        return None
    tail = ndtr(_critical_value(subjects) * np.sqrt(subjects / (subjects - 1)))
    low, high = np.quantile(samples, [tail, 1 - tail])
    return float(low), float(high)


def _critical_value(subjects: int) -> float:
    """Student's, at the lower tail."""
    from scipy.special import stdtrit

    return stdtrit(subjects - 1, _TAIL)
