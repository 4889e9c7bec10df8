"""Two codes' correlation at every rotation at once, from their spectra along the rings.

A spectrum has 16 rings and 48 frequencies, each a complex number in two signed bytes. Multiplying two spectra and
summing over the rings leaves 48 numbers, from which each rotation costs one more short sum. It is all in integers, so a
correlation is the same on every processor, and whichever code comes first.
"""

from functools import cache

import cv2
import numpy as np

from iris_studio.base.kernels import fast_kernel, kernel
from iris_studio.recognition.kernels.intrinsics import dot_pairs, load, load_wide, narrow, repeat, store, widen
from iris_studio.recognition.rubber_sheet import COLUMNS

RINGS, FREQUENCIES = 16, 48
"""The frequencies are 1 to 48 cycles around the iris. Higher ones hardly outlast a second capture."""
WORDS = RINGS * FREQUENCIES
"""A spectrum's length in uint16."""
LANES = 16
WHITENING = 0.7
"""0 would leave the frequencies as they are, and 1 make them all equally strong."""

_HALF = FREQUENCIES // 2
_LENGTH = 512
_WAVE_HEIGHT = 1 << 14
ONE = _LENGTH**2 // 16 * _WAVE_HEIGHT
"""The correlation of a spectrum with itself."""
SHIFTS = COLUMNS // 2 + LANES
"""Room for every shift to one side, in whole vectors."""


def _aligned(count: int) -> np.ndarray:
    """An int16 array that starts with a cache line. A wide vector that straddles two takes twice as long to load."""
    room = np.empty(count + 32, np.int16)
    return room[-room.ctypes.data % 64 // 2 :][:count]


@cache
def waves() -> np.ndarray:
    """Cosines and sines, flat: (vectors of shifts, pairs of frequencies, cosine or sine, lanes, the pair)."""
    shifts, frequencies = np.arange(SHIFTS).reshape(-1, 1, LANES, 1), np.arange(1, FREQUENCIES + 1).reshape(-1, 1, 2)
    angles, table = 2 * np.pi / COLUMNS * np.arange(COLUMNS), _aligned(2 * SHIFTS * FREQUENCIES)
    heights = np.rint(_WAVE_HEIGHT * np.array([np.cos(angles), np.sin(angles)]))
    table[:] = np.stack(heights[:, shifts * frequencies % COLUMNS], axis=2).ravel()
    return table


def prepared(spectra: np.ndarray) -> np.ndarray:
    """(spectra, 4 × words) from (spectra, words): each in int16, and then the same times −i."""
    parts, both = spectra.view(np.int8), _aligned(4 * spectra.size).reshape(len(spectra), 2, -1)
    both[:, 0], both[:, 1, ::2], both[:, 1, 1::2] = parts, parts[:, 1::2], -parts[:, ::2]
    return both.reshape(len(spectra), -1)


def spectrum_of(code: np.ndarray, valid: np.ndarray, strength: float) -> np.ndarray:
    """The (words,) spectrum of two planes whose filters are a quarter of a wave apart, as a log-Gabor's two parts are.

    `code` is (2, columns) and `valid` (columns,), with a bit for each ring. The spectrum's length is `strength`.
    """
    signs, spectrum = np.empty((2 * RINGS, COLUMNS), np.float32), np.empty(2 * WORDS, np.int8)
    _signs(code, valid, signs)
    _quantise(cv2.dft(signs, signs, cv2.DFT_ROWS), strength, spectrum)
    return spectrum.view(np.uint16)


@kernel
def _signs(code: np.ndarray, valid: np.ndarray, signs: np.ndarray) -> None:
    for row in range(2 * RINGS):
        bit = np.uint16(1 << row % RINGS)
        for column in range(COLUMNS):
            sign = np.float32(1) if code[row // RINGS, column] & bit else np.float32(-1)
            signs[row, column] = sign if valid[column] & bit else np.float32(0)


@fast_kernel
def _quantise(packed: np.ndarray, strength: float, spectrum: np.ndarray) -> None:
    """OpenCV packs a row's transform as its mean, and then a real and an imaginary part for each frequency."""
    squared_length = 0.0
    for at in range(1, 2 * FREQUENCIES, 2):
        power = 1.0
        for ring in range(RINGS):
            # Turning the second plane back by its quarter of a wave lets the two add up.
            packed[ring, at] += packed[RINGS + ring, at + 1]
            packed[ring, at + 1] -= packed[RINGS + ring, at]
            power += packed[ring, at] * packed[ring, at] + packed[ring, at + 1] * packed[ring, at + 1]
        gain = power ** (-WHITENING / 2)
        squared_length += power * gain * gain
        packed[RINGS, at] = packed[RINGS, at + 1] = gain
    # The 1% makes up for rounding, so that a code's distance from itself is 0.
    scale = np.float32(1.01 * strength * _LENGTH / squared_length**0.5)
    for ring in range(RINGS):
        for at in range(2 * FREQUENCIES):
            part = np.rint(packed[ring, at + 1] * packed[RINGS, at + 1] * scale)
            spectrum[ring * 2 * FREQUENCIES + at] = min(max(part, -127.0), 127.0)


@kernel
def cross_spectra(probes: np.ndarray, probe: int, gallery: np.ndarray, start: int, stop: int, out: np.ndarray) -> None:
    """Sum a `prepared` probe times the conjugate of each of some gallery rows over the rings.

    Each row of `out` is (frequencies,) int32 that hold int16: the real parts, and then the imaginary ones.
    Two rows go at once, so that the probe is loaded half as often. An odd last one goes twice, into a spare row.
    """
    for row in range(0, stop - start, 2):
        first, second = (start + row) * gallery.shape[1], min(start + row + 1, stop - 1) * gallery.shape[1]
        for band in range(0, FREQUENCIES, LANES):
            real = imaginary = next_real = next_imaginary = repeat(np.int32(0))
            for at in range(band, band + WORDS, FREQUENCIES):
                own = load_wide(probes, 4 * WORDS * probe + 2 * at)
                turned = load_wide(probes, 4 * WORDS * probe + 2 * (WORDS + at))
                one, two = widen(load(gallery, first + at)), widen(load(gallery, second + at))
                real, imaginary = real + dot_pairs(own, one), imaginary + dot_pairs(turned, one)
                next_real, next_imaginary = next_real + dot_pairs(own, two), next_imaginary + dot_pairs(turned, two)
            at = row * FREQUENCIES + band // 2
            store(out, at, narrow(real))
            store(out, at + _HALF, narrow(imaginary))
            store(out, at + 2 * _HALF, narrow(next_real))
            store(out, at + 3 * _HALF, narrow(next_imaginary))


@kernel
def correlate(crosses: np.ndarray, rows: int, table: np.ndarray, even: np.ndarray, odd: np.ndarray) -> None:
    """From `cross_spectra` and `waves`, fill in the two parts of the correlations, each (rows, shifts from 0).

    With the probe turned right a correlation is their sum, and with it turned left their difference.
    """
    shifts = even.shape[1]
    for shift in range(0, shifts, LANES):
        for row in range(0, rows, 2):
            cosines = sines = next_cosines = next_sines = repeat(np.int32(0))
            for pair in range(_HALF):
                at = 2 * FREQUENCIES * shift + 4 * LANES * pair
                cosine, sine = load_wide(table, at), load_wide(table, at + 2 * LANES)
                cosines = cosines + dot_pairs(cosine, repeat(crosses[row, pair]))
                sines = sines + dot_pairs(sine, repeat(crosses[row, _HALF + pair]))
                next_cosines = next_cosines + dot_pairs(cosine, repeat(crosses[row + 1, pair]))
                next_sines = next_sines + dot_pairs(sine, repeat(crosses[row + 1, _HALF + pair]))
            store(even, row * shifts + shift, cosines)
            store(odd, row * shifts + shift, sines)
            store(even, (row + 1) * shifts + shift, next_cosines)
            store(odd, (row + 1) * shifts + shift, next_sines)
