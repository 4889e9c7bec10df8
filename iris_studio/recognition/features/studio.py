"""The default feature: the signs of four filters, along the rings and across them."""

import cv2
import numpy as np

from iris_studio.recognition.feature import Feature, paint
from iris_studio.recognition.features.lg import log_gabor
from iris_studio.recognition.kernels import elastic
from iris_studio.recognition.kernels.elastic import PLANES
from iris_studio.recognition.kernels.four_filters import WIDTH, ring_signals, take_signs
from iris_studio.recognition.kernels.spectra import RINGS
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS, Texture


def _filters() -> np.ndarray:
    """The gains at 1 to 127 cycles around the iris: two filters for the rings, and two for the edges across them."""
    cycles = np.arange(1, WIDTH // 2)
    # The short wavelength tells sharp irises apart; the long ones outlast blur.
    fine, coarse, middle = (log_gabor(wavelength, 0.42)[cycles] for wavelength in (16, 40, 30))
    smooth = np.exp(-2 * (2 * np.pi * cycles / COLUMNS) ** 2)
    return np.array([[fine, 1j * coarse], [middle, smooth]], np.complex64)[:, :, None]


_FILTERS = _filters()
_RING_BITS = (1 << np.arange(RINGS, dtype=np.uint16))[:, None]
_ALL_USABLE = np.ones((ROWS, COLUMNS), bool)


class FourFilters(Feature):
    title = "Studio: four filters, elastic matching"
    levels = elastic.LEVELS
    version = 7
    default_shifts = 45
    default_masks = True

    @property
    def many_at_once(self) -> bool:
        return True

    def encode(self, texture: Texture) -> np.ndarray:
        signals, cover = ring_signals(texture.pixels, _ALL_USABLE if texture.usable is None else texture.usable)
        # In OpenCV's packed transforms, the first and the last number are real, and stand for no wave that is used.
        spectra = cv2.dft(signals, flags=cv2.DFT_ROWS).reshape(2, 1, RINGS, WIDTH)[..., 1:-1].view(np.complex64)
        filtered = np.zeros((PLANES * RINGS, COLUMNS), np.float32)
        np.multiply(spectra, _FILTERS, out=filtered.reshape(2, 2, RINGS, -1)[..., 1 : WIDTH - 1].view(np.complex64))
        cv2.dft(filtered, filtered, cv2.DFT_ROWS | cv2.DFT_INVERSE)
        return elastic.to_template(take_signs(filtered, cover))

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return self.compare_ranges(probe, gallery, np.array([shifts]), masks=masks)[0]

    def compare_ranges(self, probe: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, *, masks: bool) -> np.ndarray:
        return self.compare_many(probe[None], gallery, ranges, masks=masks)[:, 0]

    def compare_many(self, probes: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, *, masks: bool) -> np.ndarray:
        return elastic.search(probes, gallery, ranges)

    def profile(self, probe: np.ndarray, other: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        """Slipping would blur the best shift, so this is the spectra's curve, moved until it touches the score."""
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


def _planes(template: np.ndarray, shift: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The code and its mask as (planes × rings, 512) bits."""
    bits = (np.roll(elastic.to_code(template), shift, axis=1)[:, None] & _RING_BITS) > 0
    return bits[:PLANES].reshape(-1, COLUMNS), np.tile(bits[PLANES], (PLANES, 1))
