"""Error rates from histograms of integer scores. A pair is accepted when its score is at most the threshold."""

from dataclasses import dataclass

import numpy as np

STRICT_FAR = 1e-4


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


def error_curves(genuine: np.ndarray, imposter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """FAR and FRR at the thresholds −1, 0, 1, …; the first accepts nothing. Both kinds of pair must exist."""
    far, accepted = np.zeros((2, len(genuine) + 1))
    far[1:], accepted[1:] = np.cumsum(imposter), np.cumsum(genuine)
    return far / far[-1], (accepted[-1] - accepted) / accepted[-1]


def rates(genuine: np.ndarray, imposter: np.ndarray) -> Rates:
    """Equal scores cross a threshold together, and the EER is interpolated at the crossing."""
    genuine_count, imposter_count = int(genuine.sum()), int(imposter.sum())
    if not (genuine_count and imposter_count):
        return Rates(genuine_count, imposter_count)
    far, frr = error_curves(genuine, imposter)
    gap = far - frr
    after = int(np.searchsorted(gap, 0))
    before = after - 1
    eer = far[before] + (far[after] - far[before]) * gap[before] / (gap[before] - gap[after])
    closest = before if -gap[before] < gap[after] else after
    # Where several thresholds give the same errors, as with fully separated scores, take the middle one.
    equal = np.searchsorted(gap, gap[closest], "left") + np.searchsorted(gap, gap[closest], "right") - 1
    strict = int(np.searchsorted(far, STRICT_FAR, side="right")) - 1
    return Rates(
        genuine_count,
        imposter_count,
        eer=float(eer),
        auc=1 - float(((frr[1:] + frr[:-1]) * imposter).sum()) / (2 * imposter_count),
        frr_at_strict_far=float(frr[strict]) if imposter_count * STRICT_FAR >= 1 else None,
        threshold=int(equal) // 2 - 1,
    )


def errors_at(genuine: np.ndarray, imposter: np.ndarray, threshold: int) -> tuple[int, int]:
    """The numbers of false rejects and false accepts."""
    return int(genuine[threshold + 1 :].sum()), int(imposter[: threshold + 1].sum())


def rank_histograms(genuine: np.ndarray, imposter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Histograms of any distances by rank, which leaves every rate as it is."""
    values, ranks = np.unique(np.concatenate([genuine, imposter]), return_inverse=True)
    first, second = (np.bincount(part, minlength=len(values)) for part in np.split(ranks, [len(genuine)]))
    return first, second


def percent(rate: float | None) -> str:
    """To three decimals, since one edit barely moves a rate over millions of pairs."""
    return "unavailable" if rate is None else f"{rate:.3%}"
