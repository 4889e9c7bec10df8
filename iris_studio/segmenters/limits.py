"""The sizes that the paper's segmenters search."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from numbers import Real

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.geometry.segmentation import Segmentation

SMALLEST_DIAMETER, LARGEST_DIAMETER = 2, 32_000
WIDEST_IRIS_RANGE = 8
"""The largest iris over the smallest. The search grows with the cube of this."""


@dataclass(frozen=True, slots=True)
class SizeLimits:
    """Diameters in pixels."""

    smallest_pupil: float
    largest_pupil: float
    smallest_iris: float
    largest_iris: float

    def __post_init__(self) -> None:
        if not all(
            isinstance(size, Real) and SMALLEST_DIAMETER <= float(size) <= LARGEST_DIAMETER for size in astuple(self)
        ):
            raise StudioError(f"Size limits are diameters from {SMALLEST_DIAMETER} to {LARGEST_DIAMETER:,} pixels.")
        for name, smallest, largest in (
            ("pupil", self.smallest_pupil, self.largest_pupil),
            ("iris", self.smallest_iris, self.largest_iris),
        ):
            if smallest >= largest:
                raise StudioError(f"The smallest {name} ({smallest:g}) must be less than the largest ({largest:g}).")
        if self.smallest_pupil >= self.smallest_iris or self.largest_pupil >= self.largest_iris:
            raise StudioError("Each limit of the pupil must be less than the same limit of the iris.")
        if self.largest_iris > WIDEST_IRIS_RANGE * self.smallest_iris:
            raise StudioError(f"The largest iris may be at most {WIDEST_IRIS_RANGE} times the smallest.")

    def __str__(self) -> str:
        return "pupil {:g}–{:g} px, iris {:g}–{:g} px".format(*astuple(self))


def limits_around(eyes: Sequence[Segmentation]) -> SizeLimits:
    """Limits that hold these eyes, less the odd one, with room for those that a sample misses."""
    diameters = [(2 * eye.pupil.radius, 2 * eye.limbus.radius) for eye in eyes]
    low_pupil, low_iris = np.quantile(diameters, 0.05, axis=0, method="nearest")
    high_pupil, high_iris = np.quantile(diameters, 0.95, axis=0, method="nearest")
    largest_iris = min(1.2 * high_iris, LARGEST_DIAMETER)
    smallest_iris = max(0.82 * low_iris, (largest_iris + 1) / WIDEST_IRIS_RANGE + 1)
    return _whole(min(0.65 * low_pupil, 0.5 * smallest_iris), min(1.45 * high_pupil, 0.8 * largest_iris),
                  smallest_iris, largest_iris)  # fmt: skip


def limits_of_frame(side: int) -> SizeLimits:
    """Wide limits for images whose shorter side is all that is known."""
    side = min(max(side, 40), LARGEST_DIAMETER)
    return _whole(0.08 * side, 0.6 * side, 0.3 * side, side)


def _whole(*diameters: float) -> SizeLimits:
    return SizeLimits(*(max(math.ceil(size), SMALLEST_DIAMETER + rank) for rank, size in enumerate(diameters)))
