"""Error rates from histograms of integer scores. A pair is accepted when its score is at most the threshold.

A pair with a failed image has no score. It counts among the pairs, and is rejected at every threshold.
"""

from dataclasses import dataclass

import numpy as np

STRICT_FAR = 1e-4
FARS = (1e-2, 1e-3, 1e-4, 1e-5)
"""Those at which the FRR is reported."""

PairCounts = tuple[int, int]
"""A number of genuine pairs, and one of imposter pairs."""


@dataclass(frozen=True, slots=True)
class Rates:
    """Fractions. A rate that the pairs cannot support is None."""

    genuine: int
    imposter: int
    eer: float | None = None
    auc: float | None = None
    frr_at_strict_far: float | None = None
    """The lowest FRR among thresholds with a FAR of at most 0.01%."""
    threshold: int | None = None
    """The score at which FAR and FRR are closest."""


def error_curves(
    genuine: np.ndarray, imposter: np.ndarray, failed: PairCounts = (0, 0)
) -> tuple[np.ndarray, np.ndarray]:
    """FAR and FRR at every threshold. Both kinds of pair must exist.

    Parameters
    ----------
    genuine, imposter : (scores,) ndarray
        The number of matched pairs at each score.
    failed
        The further pairs, which have a failed image.

    Returns
    -------
    far, frr : (scores + 1,) ndarray
        At the thresholds −1, 0, 1, …; the first accepts nothing.
    """
    wrongly, rightly = np.zeros((2, len(genuine) + 1))
    wrongly[1:], rightly[1:] = np.cumsum(imposter), np.cumsum(genuine)
    genuine_count = rightly[-1] + failed[0]
    return wrongly / (wrongly[-1] + failed[1]), (genuine_count - rightly) / genuine_count


def equal_error_rate(far: np.ndarray, frr: np.ndarray) -> np.ndarray:
    """Where the curves cross, interpolated. Where failures keep the FRR above the FAR throughout, the lowest FRR.

    Parameters
    ----------
    far, frr : (..., thresholds) ndarray
        By ascending threshold, of which the first accepts nothing. Leading axes may hold resamples.

    Returns
    -------
    (...) ndarray
        NaN where a curve is NaN.
    """
    gap = far - frr
    around = (gap >= 0).argmax(axis=-1)[..., None] + np.array([-1, 0])
    (low, high), (under, over) = (np.moveaxis(np.take_along_axis(curve, around, -1), -1, 0) for curve in (far, gap))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(gap[..., -1] < 0, frr[..., -1], low + (high - low) * under / (under - over))


def frr_at_far(far: np.ndarray, frr: np.ndarray, target: float) -> np.ndarray:
    """The lowest FRR among the thresholds with a FAR of at most `target`. Shapes are as for `equal_error_rate`."""
    last = np.count_nonzero(far <= target, axis=-1, keepdims=True) - 1
    return np.where(last >= 0, np.take_along_axis(frr, last, -1), np.nan)[..., 0]


def supports(imposter_pairs: int, far: float) -> bool:
    """Whether one false accept among so many pairs stays within a FAR. Otherwise no FRR is given at it."""
    return imposter_pairs > 0 and 1 / imposter_pairs <= far


def frr_at(genuine: np.ndarray, imposter: np.ndarray, far: float, failed: PairCounts = (0, 0)) -> float | None:
    """`frr_at_far` of histograms as `error_curves` takes them. None if the pairs cannot support it."""
    if not (genuine.sum() + failed[0] and supports(int(imposter.sum()) + failed[1], far)):
        return None
    return float(frr_at_far(*error_curves(genuine, imposter, failed), far))


def far_name(far: float) -> str:
    """As in JSON keys: `1e-3`."""
    return np.format_float_scientific(far, trim="-", exp_digits=1)


def far_title(far: float) -> str:
    return f"FRR at FAR {np.format_float_positional(round(100 * far, 12), trim='-')}%"


def d_prime(moments: np.ndarray) -> float | None:
    """Daugman's decidability, |μ₁ − μ₂| / √((σ₁² + σ₂²) / 2). None if a kind of pair is lacking, or nothing varies.

    Parameters
    ----------
    moments : (2, 3) ndarray
        For the genuine and the imposter scores: their number, their mean and the sum of their squared deviations.
    """
    counts, means, squares = moments.T
    # Rounding errors are no variation.
    if not counts.all() or not (spread := np.sqrt(np.mean(squares / counts))) > 1e-13 * np.abs(means).max():
        return None
    return float(abs(means[0] - means[1]) / spread)


def histogram_moments(*histograms: np.ndarray) -> np.ndarray:
    """A row for each histogram of evenly spaced scores, as `d_prime` takes them."""
    rows = []
    for histogram in histograms:
        counts, scores = histogram.astype(float), np.arange(len(histogram), dtype=float)
        mean = (counts * scores).sum() / max(count := counts.sum(), 1)
        rows.append((count, mean, (counts * (scores - mean) ** 2).sum()))
    return np.array(rows)


def rates(genuine: np.ndarray, imposter: np.ndarray, failed: PairCounts = (0, 0)) -> Rates:
    """The rates of two histograms, as `error_curves` takes them. Equal scores cross a threshold together."""
    genuine_count, imposter_count = int(genuine.sum()) + failed[0], int(imposter.sum()) + failed[1]
    if not (genuine_count and imposter_count):
        return Rates(genuine_count, imposter_count)
    far, frr = error_curves(genuine, imposter, failed)
    gap = far - frr
    after = min(int(np.searchsorted(gap, 0)), len(gap) - 1)
    closest = after - 1 if -gap[after - 1] < gap[after] else after
    # Where several thresholds give the same errors, as with fully separated scores, take the middle one.
    equal = np.searchsorted(gap, gap[closest], "left") + np.searchsorted(gap, gap[closest], "right") - 1
    # Failed pairs rank after all others, and tie with each other.
    misranked = ((frr[1:] + frr[:-1]) * imposter).sum() + frr[-1] * failed[1]
    return Rates(
        genuine_count,
        imposter_count,
        eer=float(equal_error_rate(far, frr)),
        auc=1 - float(misranked) / (2 * imposter_count),
        frr_at_strict_far=float(frr_at_far(far, frr, STRICT_FAR)) if supports(imposter_count, STRICT_FAR) else None,
        threshold=int(equal) // 2 - 1,
    )


def errors_at(genuine: np.ndarray, imposter: np.ndarray, threshold: int, failed: PairCounts = (0, 0)) -> PairCounts:
    """The numbers of false rejects and false accepts, from histograms as `error_curves` takes them."""
    return int(genuine[threshold + 1 :].sum()) + failed[0], int(imposter[: threshold + 1].sum())


def quantile(histogram: np.ndarray, share: float) -> float:
    """The lowest score that this share of a histogram's pairs do not exceed."""
    return float(np.searchsorted(np.cumsum(histogram), share * histogram.sum()))


def rank_histograms(genuine: np.ndarray, imposter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Histograms by rank of two flat arrays of distances, which leaves every rate as it is."""
    values, counts = np.unique(np.concatenate([genuine, imposter]), return_counts=True)
    first = np.bincount(np.searchsorted(values, np.sort(genuine)), minlength=len(values))
    return first, counts - first


def percent(rate: float | None) -> str:
    """To three decimals, since one edit barely moves a rate over millions of pairs."""
    return "unavailable" if rate is None else f"{rate:.3%}"


def interval_text(interval: tuple[float, float] | None) -> str:
    return "" if interval is None else f"{100 * interval[0]:.2f} to {interval[1]:.2%}"
