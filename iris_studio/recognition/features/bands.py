"""The ten one-dimensional signals that `lg` and `qsw` filter."""

import numpy as np

from iris_studio.recognition.rubber_sheet import COLUMNS, Texture

BANDS, BAND_ROWS = 10, 5


def bands(texture: Texture) -> tuple[np.ndarray, np.ndarray | None]:
    """The (10, 512) band means in −0.5 … 0.5 and, with a mask, which of them had a usable pixel."""
    if texture.usable is None:
        return _sums(texture.pixels) * (1 / (255 * BAND_ROWS)) - 0.5, None
    counts = _sums(texture.usable)
    means = np.where(counts > 0, _sums(texture.pixels * texture.usable) / np.maximum(counts, 1), 128)
    return means / 255 - 0.5, counts > 0


def _sums(rows: np.ndarray) -> np.ndarray:
    return rows[: BANDS * BAND_ROWS].reshape(BANDS, BAND_ROWS, COLUMNS).sum(axis=1, dtype=np.uint16)
