"""The DET curve: FRR against FAR, both as normal deviates."""

from statistics import NormalDist

import numpy as np

from iris_studio.evaluation.rates import FARS

_DEVIATES = np.linspace(-6, 6, 241)
_RATES = np.array([NormalDist().cdf(deviate) for deviate in _DEVIATES])
_FINEST = 0.015
"""In deviates: about the width of a printed line."""
_TICKS = (1, 0.1, 10, 0.01, 0.001, 50, 90, 99, 5, 2, 20, 0.5, 0.2, 0.05, 0.02, 30, 70)
"""In per cent, the roundest first."""


def deviate(rate: np.ndarray | float) -> np.ndarray:
    """Where a fraction lies on a DET's axis. 0 and 1 lie at −6 and 6, beyond any rate that pairs can show."""
    return np.asarray(np.interp(rate, _RATES, _DEVIATES))


def det_points(far: np.ndarray, frr: np.ndarray) -> np.ndarray:
    """(2, points): those of `error_curves` that can be told apart on a DET, with both ends of every step."""
    cells = np.floor(deviate(np.array([far, frr])) / _FINEST)
    moves = np.flatnonzero(np.diff(cells).any(axis=0))
    kept = np.unique(np.r_[0, moves, moves + 1, len(far) - 1])
    points = np.array([far[kept], frr[kept]])
    points = points[:, np.r_[True, np.diff(points).any(axis=0)]]
    # A point between two others on a level or an upright stretch adds nothing.
    return np.delete(points, 1 + np.flatnonzero((points[:, :-2] == points[:, 2:]).any(axis=0)), axis=1)


def det_ticks(low: float, high: float, most: int) -> dict[float, str]:
    """At most so many ticks between two deviates, each with its rate in per cent."""
    ticks: dict[float, str] = {}
    for tick in _TICKS:
        place = float(deviate(tick / 100))
        if low <= place <= high and all(abs(place - other) >= (high - low) / most for other in ticks):
            ticks[place] = np.format_float_positional(tick, trim="-")
    return dict(sorted(ticks.items()))


def det_frame(curves: list[np.ndarray], genuine: int, imposter: int) -> tuple[tuple[float, float], tuple[float, float]]:
    """The ranges of x and of y, as deviates, that show these `det_points` from a strict FAR to past their EERs."""
    eers = [float(np.maximum(*curve).min()) for curve in curves]
    least_far, right = min(max(1 / imposter, 0.8 * min(FARS)), 0.01), max(0.5, 1.2 * max(eers))
    highest = max(float(frr[far <= least_far].min()) for far, frr in curves)
    lowest = max(min(float(frr[far <= right].min()) for far, frr in curves), min(eers) / 5, min(0.7 / genuine, 0.01))
    bottom = min(float(deviate(lowest)) - 0.1, 1.5)
    top = float(np.clip(deviate(highest) + 0.15, bottom + 1, 2.6))
    return (float(deviate(least_far)), float(deviate(min(right, 0.99)))), (bottom, top)
