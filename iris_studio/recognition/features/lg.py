"""One-dimensional log-Gabor phase (Masek)."""

import numpy as np

from iris_studio.recognition.bit_code import BitCode
from iris_studio.recognition.features.bands import BANDS, bands
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture

WAVELENGTH, BANDWIDTH = 36, 0.5
WEAKEST_RESPONSE = 1e-4


def log_gabor(wavelength: float, bandwidth: float) -> np.ndarray:
    """The filter's gain at 0 … 256 cycles around the iris. `wavelength` is in columns."""
    frequencies = np.arange(1, COLUMNS // 2 + 1) / COLUMNS
    return np.r_[0, np.exp(-(np.log(wavelength * frequencies) ** 2) / (2 * np.log(bandwidth) ** 2))]


_FILTER = log_gabor(WAVELENGTH, BANDWIDTH)


class LogGabor(BitCode):
    title = "Log-Gabor phase"
    levels = 2 * BANDS * COLUMNS
    default_masks = False

    def bits(self, texture: Texture) -> tuple[np.ndarray, np.ndarray | None]:
        signals, valid = bands(texture)
        response = np.fft.ifft(np.fft.rfft(signals) * _FILTER, COLUMNS)
        code = np.concatenate([response.real > 0, response.imag > 0], axis=1).reshape(-1, COLUMNS)
        if valid is None:
            return code, None
        return code, np.repeat(valid & (np.abs(response) >= WEAKEST_RESPONSE), 2, axis=0)
