"""The local extrema of a quadratic spline wavelet transform (Ma, Tan, Wang and Zhang)."""

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.bit_code import BitCode
from iris_studio.recognition.features.bands import BANDS, bands
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture

FAINT = 0.1
"""A maximum and a minimum whose height times distance is less than this may be a mere wiggle."""


def _ahead(columns: int) -> np.ndarray:
    """The frequency response of s[x] → s[x + columns]."""
    return np.exp(2j * np.pi * columns * np.fft.rfftfreq(COLUMNS))


def _low(hole: int) -> np.ndarray:
    return np.sqrt(2) * (_ahead(2 * hole) + 3 * _ahead(hole) + 3 + _ahead(-hole)) / 8


def _high(hole: int) -> np.ndarray:
    return (_ahead(hole) - 1) / np.sqrt(2)


_FILTERS = _low(1) * _low(2) * np.array([_low(4) * _high(8), _high(4)])


class QuadraticSpline(BitCode):
    title = "Quadratic spline wavelet"
    levels = 2 * BANDS * COLUMNS
    default_masks = False

    def bits(self, texture: Texture) -> tuple[np.ndarray, np.ndarray | None]:
        signals, valid = bands(texture)
        details = np.fft.irfft(np.fft.rfft(signals)[:, None] * _FILTERS).reshape(-1, COLUMNS)
        # Rounding keeps flat stretches flat, where the transform's own error would make extrema.
        return _falling(details.round(9)), None if valid is None else np.repeat(valid, 2, axis=0)


@kernel
def _extrema(signal: np.ndarray) -> list[int]:
    """The columns where a circular signal turns. Maxima and minima alternate."""
    turns = []
    slope = 0.0
    for x in range(-COLUMNS, COLUMNS):
        step = signal[(x + 1) % COLUMNS] - signal[x]
        if x >= 0 and step * slope < 0:
            turns.append(x)
        if step != 0:
            slope = step
    return turns


@kernel
def _falling(signals: np.ndarray) -> np.ndarray:
    """True from each maximum up to the next minimum, once the wiggles are gone."""
    code = np.zeros(signals.shape, np.bool_)
    for row in range(len(signals)):
        signal = signals[row]
        turns = _extrema(signal)
        at = 0
        while at < len(turns) - 1 and len(turns) > 2:
            before, first, second, after = turns[at - 1], turns[at], turns[at + 1], turns[(at + 2) % len(turns)]
            drop = signal[first] - signal[second]
            on_a_slope = drop * (signal[second] - signal[before]) > 0 and drop * (signal[after] - signal[first]) > 0
            if on_a_slope and abs(drop) * (second - first) < FAINT:
                turns.pop(at)
                turns.pop(at)
            else:
                at += 1
        for at in range(len(turns)):
            start, end = turns[at - 1], turns[at]
            if signal[start] > signal[end]:
                for x in range(start - COLUMNS if start > end else start, end):
                    code[row, x] = True
    return code
