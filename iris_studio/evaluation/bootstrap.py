"""Intervals for EERs, by resampling subjects.

A resample gives each subject a weight: how often it was drawn. A pair of two subjects then counts the product of their
weights, and a pair within one subject counts that subject's weight. Pairs are counted on a short grid of thresholds,
one subject at a time, so memory does not grow with their number.
"""

import numpy as np

from iris_studio.evaluation.rates import error_curves

CONFIDENCE = 0.95
FEWEST_SUBJECTS = 5
GRID = 64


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


def interval(samples: np.ndarray, subjects: int) -> tuple[float, float] | None:
    """The 95% interval. None where resampling tells nothing: with too few subjects, or no errors at all."""
    samples = samples[~np.isnan(samples)]
    if subjects < FEWEST_SUBJECTS or not samples.any():
        return None
    low, high = np.quantile(samples, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
