"""What the outliner's output means."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

PUPIL, LIMBUS, UPPER_LID, LOWER_LID = range(4)
CURVES, IS_IRIS, NOISE, REGION = slice(0, 4), 4, slice(5, 9), slice(9, 13)
"""The output's channels. The four of the noise and of the region are the quarters of a cell."""
CHANNELS = 13
MIDDLE = slice(8, 24)
"""The rows and columns whose cells vote on whether this is an iris."""
STEEPNESS = 2.0
"""Logits per cell of depth inside a curve."""


class Maps(NamedTuple):
    """Logits over one close-up."""

    curves: np.ndarray
    """(4, 32, 32): positive inside the pupil, inside the limbus, and on the open side of each lid."""
    is_iris: float
    noise: np.ndarray
    """(64, 64): lashes and reflections."""
    region: np.ndarray
    """(64, 64): the visible iris, whatever its shape."""

    @classmethod
    def of(cls, output: np.ndarray) -> Maps:
        """From the outliner's (13, 32, 32) output."""
        is_iris = float(output[IS_IRIS, MIDDLE, MIDDLE].mean())
        return cls(output[CURVES], is_iris, _interleaved(output[NOISE]), _interleaved(output[REGION]))

    def mirrored(self) -> Maps:
        return Maps(self.curves[..., ::-1], self.is_iris, self.noise[:, ::-1], self.region[:, ::-1])

    def averaged_with(self, other: Maps) -> Maps:
        return Maps(*((mine + theirs) / 2 for mine, theirs in zip(self, other, strict=True)))  # type: ignore[operator]

    @property
    def between_lids(self) -> np.ndarray:
        return np.minimum(self.curves[UPPER_LID], self.curves[LOWER_LID])


def _interleaved(quarters: np.ndarray) -> np.ndarray:
    _, rows, columns = quarters.shape
    return quarters.reshape(2, 2, rows, columns).transpose(2, 0, 3, 1).reshape(2 * rows, 2 * columns)
