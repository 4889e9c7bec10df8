"""What a score's whole-number level stands for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from iris_studio.base.kernels import kernel

_MOST_PINNED, _EVEN_STEPS, _QUANTILES = 26_000, 8192, 2048
"""Twice the first, and the other two, fit in 16 bits."""
_CELLS = 1 << 16
_OFF_AXIS = 1e-3
_LONGEST_TAIL = 1 / 2


@dataclass(frozen=True, eq=False)
class Scale:
    """A distance is lower for pairs that are more alike. A value is what people see: a distance, or a similarity."""

    distances: np.ndarray
    """(levels + 1,) ascending: the highest distance of each level. That of a similarity is its negative."""
    span: tuple[float, float] = (0.0, 1.0)
    """The lowest and the highest value that an axis should show."""
    higher_is_alike: bool = False
    is_even: bool = False

    @staticmethod
    @cache
    def even(levels: int) -> Scale:
        """Distances from 0 to 1 in equal steps."""
        return Scale(np.arange(levels + 1) / levels, is_even=True)

    @classmethod
    def fitted(
        cls,
        genuine: np.ndarray,
        sample: np.ndarray,
        ends: tuple[float, float],
        *,
        higher_is_alike: bool,
        tolerance: float = 0.0,
    ) -> Scale:
        """Levels for any real distances, on which every error rate is what it is on the distances themselves.

        Rates depend only on how many imposters lie between one genuine distance and the next, so each genuine distance
        gets a level to itself. If there are too many for that, under 0.004% of them lie between two that do.

        Parameters
        ----------
        genuine, sample : flat ndarray
            The distances of all genuine pairs, and of some pairs of any kind. NaN is passed over.
        ends
            No distance lies outside these.
        tolerance
            How far rounding may move a distance when it is worked out again.
        """
        genuine, sample = (np.sort(each[~np.isnan(each)]).astype(float) for each in (genuine, sample))
        pinned = np.unique(genuine)
        pinned = pinned if len(pinned) <= _MOST_PINNED else _spread(genuine, _MOST_PINNED)
        edges = np.nextafter(pinned - tolerance, -np.inf), pinned + tolerance
        # The other levels serve the plots, and the values that are shown. None may part a pinned level.
        others = np.r_[np.linspace(*ends, _EVEN_STEPS), _spread(sample, _QUANTILES)]
        others = others[np.searchsorted(edges[0], others) == np.searchsorted(edges[1], others)]
        low, high = _span([each for each in (genuine, sample) if len(each)] or [np.array(ends)])
        return cls(np.unique(np.r_[*edges, others]), (-high, -low) if higher_is_alike else (low, high), higher_is_alike)

    @property
    def title(self) -> str:
        return "Similarity" if self.higher_is_alike else "Distance"

    @cached_property
    def values(self) -> np.ndarray:
        """(levels + 1,) the value of each level."""
        return self.as_values(self.distances)

    def as_values(self, distances: np.ndarray) -> np.ndarray:
        return 0 - distances if self.higher_is_alike else distances

    def text(self, level: float | np.number, digits: int = 3) -> str:
        """A level's value. One past the last stands for a comparison that failed."""
        if level >= len(self.distances):
            return "no score"
        return self.value_text(float(self.values[max(round(float(level)), 0)]), digits)

    def value_text(self, value: float, digits: int = 3) -> str:
        """With as many decimals as show a span of 1 to `digits` places."""
        decimals = max(digits - round(float(np.log10(self.span[1] - self.span[0]))), 0)
        return f"{value:z.{decimals}f}" if decimals < 9 and abs(value) < 1e9 else f"{value:.{digits + 1}g}"

    def binned(self, histogram: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
        """A (levels + 1,) histogram in equal bins over the span, of which the outer two hold all that lies beyond.

        Returns the (bins + 1,) edges, as ascending values, and the (bins,) counts.
        """
        low, high = self.span
        places = ((self.values - low) * (bins / (high - low))).clip(0, bins - 1).astype(int)
        return np.linspace(low, high, bins + 1), np.bincount(places, histogram, bins)

    def levels_of(self, distances: np.ndarray) -> np.ndarray:
        """The uint16 level of each distance; one past the last for NaN."""
        levels = np.empty(distances.shape, np.uint16)
        _find_levels(distances.ravel(), *self._cells, levels.reshape(-1))
        return levels

    @cached_property
    def _cells(self) -> tuple[np.ndarray, float, float, np.ndarray]:
        """An even grid over the span, with the first level of each cell, which spares most of a binary search."""
        low, high = sorted(self.as_values(np.array(self.span)).tolist())
        per_unit = _CELLS / (high - low)
        cells = np.nan_to_num((self.distances - low) * per_unit).clip(0, _CELLS).astype(int)
        firsts = np.searchsorted(cells, np.arange(_CELLS + 2)).clip(max=len(cells) - 1)
        return np.r_[self.distances[:-1], np.inf], low, per_unit, firsts.astype(np.uint16)


def _spread(ascending: np.ndarray, count: int) -> np.ndarray:
    """The distinct ones of up to `count` values, at even ranks from the first to the last."""
    return np.unique(ascending[np.linspace(0, len(ascending) - 1, min(count, len(ascending))).round().astype(int)])


def _span(parts: list[np.ndarray]) -> tuple[float, float]:
    """From the lowest to the highest of some ascending arrays, but for tails so long that they would hide the rest."""

    def outermost(share: float) -> tuple[float, float]:
        ends = np.array([np.quantile(part, [share, 1 - share]) for part in parts])
        return float(ends.min()), float(ends.max())

    (low, high), (inner_low, inner_high), (first, third) = outermost(0), outermost(_OFF_AXIS), outermost(1 / 4)
    if first < third:
        inner_low, inner_high = (
            max(inner_low, first - 5 * (third - first)),
            min(inner_high, third + 5 * (third - first)),
        )
    reach = _LONGEST_TAIL * (inner_high - inner_low) or np.inf
    low, high = max(low, inner_low - reach), min(high, inner_high + reach)
    margin = 0.04 * (high - low) or max(abs(low), 1) / 2
    return low - margin, high + margin


@kernel
def _find_levels(
    distances: np.ndarray, edges: np.ndarray, low: float, per_unit: float, firsts: np.ndarray, levels: np.ndarray
) -> None:
    """The last of `edges` is infinite. Unsigned indices spare the test for negative ones."""
    for index in range(len(distances)):
        distance = np.float64(distances[index])
        if np.isnan(distance):
            levels[index] = len(edges)
            continue
        place = (distance - low) * per_unit
        cell = np.uint64(np.int32(min(place, _CELLS) if place > 0 else 0.0))
        # Nearly all cells hold at most one edge, and that step needs no branch.
        level = np.uint64(firsts[cell])
        level += np.uint64(edges[level] < distance)
        if edges[level] < distance:
            level += np.uint64(np.searchsorted(edges[level : firsts[cell + np.uint64(1)]], distance))
        levels[index] = level
