"""The default feature: the signs of four filters, along the rings and across them, compared elastically."""

import cv2
import numpy as np

from iris_studio.recognition.feature import Feature, paint
from iris_studio.recognition.features.lg import log_gabor
from iris_studio.recognition.kernels import elastic
from iris_studio.recognition.kernels.elastic import PLANES, RINGS
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS, Texture

FIRST_ROW, LAST_ROW = 3.5, 48
"""The first and last ring. Further out, an iris has little pattern and many lashes."""
RING_WIDTH = 1.3
"""The deviation of a ring's Gaussian weights, in rows."""
DARKEST, BRIGHTEST = 2.5, 3.5
"""Pixels more deviations than this from the iris's median grey are lashes or reflections."""
LEAST_COVER = 0.7
"""A bit is valid if this much of its ring's weight falls on clear pixels."""

_WIDTH = COLUMNS // 2


def _filters() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each ring's weights, then per plane the factors of a separable filter: by row, and by angular frequency."""
    away = (np.arange(ROWS) - np.linspace(FIRST_ROW, LAST_ROW, RINGS)[:, None]) / RING_WIDTH
    ring = np.exp(-(away**2) / 2)
    ring /= ring.sum(axis=1, keepdims=True)
    edge = ring * (away - (ring * away).sum(axis=1, keepdims=True))
    # The short wavelength tells sharp irises apart; the long ones outlast blur.
    fine, coarse, middle = (log_gabor(wavelength, 0.42)[: _WIDTH // 2 + 1] for wavelength in (16, 40, 30))
    smooth = np.exp(-2 * (2 * np.pi * np.arange(len(fine)) / COLUMNS) ** 2)
    smooth[0] = 0  # Whole rings grow lighter outwards in most irises alike.
    across, along = np.concatenate([ring, ring, edge, edge]), np.array([fine, 1j * coarse, middle, smooth])
    return ring.astype(np.float32), across.astype(np.float32), along[:, None].astype(np.complex64)


_RING, _ACROSS, _ALONG = _filters()
_RING_BITS = (1 << np.arange(RINGS, dtype=np.uint16))[:, None]


class FourFilters(Feature):
    title = "Studio: four filters, elastic matching"
    levels = elastic.LEVELS
    version = 5
    default_shifts = 24
    default_masks = True

    def encode(self, texture: Texture) -> np.ndarray:
        detail, clear = _detail(texture)
        spectra = np.fft.rfft(_ACROSS @ detail).reshape(PLANES, RINGS, -1)
        bits = np.empty((PLANES + 1, RINGS, COLUMNS), bool)
        bits[:PLANES] = np.fft.irfft(spectra * _ALONG, COLUMNS) > 0
        bits[PLANES] = (_RING @ clear > LEAST_COVER).repeat(2, axis=1)
        return elastic.to_template((bits * _RING_BITS).sum(axis=1, dtype=np.uint16))

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return self.compare_ranges(probe, gallery, np.array([shifts]), masks=masks)[0]

    def compare_ranges(self, probe: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, *, masks: bool) -> np.ndarray:
        return elastic.search(probe, np.ascontiguousarray(gallery), ranges)

    def profile(self, probe: np.ndarray, other: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        """Slipping would blur the best shift, so this is the rigid curve, lowered until it touches the score."""
        rigid = elastic.rigid_profile(probe, other, shifts)
        score = int(self.compare(probe, other[None], shifts=shifts, masks=masks)[0])
        return np.minimum(rigid - rigid.min() + score, self.levels).astype(np.uint16)

    def turned(self, template: np.ndarray, columns: int) -> np.ndarray:
        return elastic.to_template(np.roll(elastic.to_code(template), columns, axis=1))

    def picture(
        self, template: np.ndarray, *, masks: bool, other: np.ndarray | None = None, shift: int = 0
    ) -> np.ndarray:
        return paint(*_planes(template), against=None if other is None else _planes(other, -shift))

    def exported(self, template: np.ndarray, *, masks: bool) -> tuple[np.ndarray, np.ndarray | None]:
        code, valid = _planes(template)
        return np.packbits(code), np.packbits(valid)


def _detail(texture: Texture) -> tuple[np.ndarray, np.ndarray]:
    """At half the width: the texture less its shading, with 0 where it is hidden; and 1 where it is not."""
    grey = cv2.resize(texture.pixels.astype(np.float32), (_WIDTH, ROWS), interpolation=cv2.INTER_AREA)
    usable = np.ones(grey.shape, bool) if texture.usable is None else texture.usable[:, ::2] & texture.usable[:, 1::2]
    sample = np.sort(grey[::2, ::2][usable[::2, ::2]])
    if not len(sample) or sample[0] == sample[-1]:
        return np.zeros_like(grey), np.zeros_like(grey)
    low, median, high = sample[len(sample) * np.arange(1, 4) // 4]
    deviation = (high - low) / 1.35 + 1
    clear = (usable & (grey > median - DARKEST * deviation) & (grey < median + BRIGHTEST * deviation)).astype(
        np.float32
    )
    shading = _blur(grey * clear) / (_blur(clear) + 1e-3)
    return (grey - cv2.resize(shading, (_WIDTH, ROWS))) * clear, clear


def _blur(plane: np.ndarray) -> np.ndarray:
    small = cv2.resize(plane, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    wrapped = cv2.copyMakeBorder(small, 0, 0, 9, 9, cv2.BORDER_WRAP)
    return cv2.GaussianBlur(wrapped, (0, 0), 3, sigmaY=1.5)[:, 9:-9]


def _planes(template: np.ndarray, shift: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The code and its mask as (planes × rings, 512) bits."""
    bits = (np.roll(elastic.to_code(template), shift, axis=1)[:, None] & _RING_BITS) > 0
    return bits[:PLANES].reshape(-1, COLUMNS), np.tile(bits[PLANES], (PLANES, 1))
