"""Outliers by z-score, per image and per group of images (Hofbauer et al., 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LIMIT = 3
"""A value is an outlier beyond this many standard deviations."""


@dataclass(frozen=True)
class Outliers:
    """Images are given as indices. Lists of outliers have the farthest first. With no values, the means are NaN."""

    z: np.ndarray
    """One per image; NaN where it is not scored."""
    mean: float
    deviation: float
    low: list[int]
    high: list[int]
    groups: list[str]
    """The groups that have a scored image, in order of first appearance."""
    group_mean: np.ndarray
    group_worst: np.ndarray
    """Each group's image with the lowest value."""
    group_best: np.ndarray
    group_centre: float
    """The mean of the groups' means."""
    group_deviation: float
    outlying_groups: list[str]
    low_in_group: list[int]
    """Those of `group_worst` that lie under the band of the groups' means."""
    high_in_group: list[int]


def find_outliers(values: np.ndarray, groups: Sequence[str | None]) -> Outliers:
    """`values` has NaN for images that are not scored, and `groups` None for those in no group."""
    values = np.asarray(values, np.float64)
    scored = np.flatnonzero(~np.isnan(values))
    mean, deviation = _band(values[scored])
    z = _z(values, mean, deviation)

    members: dict[str, list[int]] = {}
    for image in scored.tolist():
        if (label := groups[image]) is not None:
            members.setdefault(label, []).append(image)
    labels = list(members)
    means = np.array([values[images].mean() for images in members.values()])
    worst = np.array([images[values[images].argmin()] for images in members.values()], np.intp)
    best = np.array([images[values[images].argmax()] for images in members.values()], np.intp)
    centre, spread = _band(means)
    return Outliers(
        z=z,
        mean=mean,
        deviation=deviation,
        low=_beyond(-z).tolist(),
        high=_beyond(z).tolist(),
        groups=labels,
        group_mean=means,
        group_worst=worst,
        group_best=best,
        group_centre=centre,
        group_deviation=spread,
        outlying_groups=[labels[group] for group in _beyond(np.abs(_z(means, centre, spread)))],
        low_in_group=worst[_beyond(-_z(values[worst], centre, spread))].tolist(),
        high_in_group=best[_beyond(_z(values[best], centre, spread))].tolist(),
    )


def _band(values: np.ndarray) -> tuple[float, float]:
    if not len(values):
        return np.nan, np.nan
    # Rounding gives equal values a tiny deviation, against which anything would stand out.
    return float(values.mean()), 0.0 if np.allclose(values, values[0], rtol=1e-12, atol=0) else float(values.std())


def _z(values: np.ndarray, mean: float, deviation: float) -> np.ndarray:
    return (values - mean) / deviation if deviation else values * 0


def _beyond(z: np.ndarray) -> np.ndarray:
    found = np.flatnonzero(z > LIMIT)
    return found[np.argsort(-z[found], kind="stable")]
