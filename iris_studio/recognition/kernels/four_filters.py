"""The encoder of `studio`, but for its Fourier transforms: from a texture to rings, and from filtered rings to bits."""

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.kernels import fast_kernel, kernel
from iris_studio.recognition.kernels.elastic import PLANES
from iris_studio.recognition.kernels.spectra import RINGS
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS

FIRST_ROW, LAST_ROW = 3.5, 48
"""The first and last ring. Further out, an iris has little pattern and many lashes."""
RING_WIDTH = 1.3
"""The deviation of a ring's Gaussian weights, in rows."""
DARKEST, BRIGHTEST = 2.5, 3.5
"""Pixels more deviations than this from the iris's median grey are lashes or reflections."""
LEAST_COVER = 0.7
"""A bit is valid if this much of its ring's weight falls on clear pixels."""

WIDTH = COLUMNS // 2
"""Neighbouring columns are summed first, since no filter needs them apart."""
_CELL = 4
"""The shading is worked out in square cells of this size."""


def _gaussian(away: np.ndarray) -> np.ndarray:
    """Rows of weights that sum to 1, from distances in deviations."""
    weights = np.exp(-(away**2) / 2) * (np.abs(away) < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _across() -> np.ndarray:
    """The weights of the rows for each ring, and then for an edge across each ring."""
    away = (np.arange(ROWS) - np.linspace(FIRST_ROW, LAST_ROW, RINGS)[:, None]) / RING_WIDTH
    ring = _gaussian(away)
    return np.concatenate([ring, ring * (away - (ring * away).sum(axis=1, keepdims=True))], dtype=np.float32)


def _blurs() -> tuple[np.ndarray, np.ndarray]:
    """Outwards from cells to rows, and around from cell to cell."""
    rows, around = (np.arange(ROWS) + 0.5) / _CELL - 0.5, np.arange(count := WIDTH // _CELL)
    apart = (around - around[:, None] + count // 2) % count - count // 2
    return _gaussian((np.arange(ROWS // _CELL) - rows[:, None]) / 1.5), _gaussian(apart / 3)


_WEIGHTS = _across(), *_blurs()


def ring_signals(pixels: np.ndarray, usable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The texture less its shading, and 0 where it is hidden, along the rings and their edges; and the rings' cover.

    They are (2 × rings, width) and (rings, width).
    """
    if not (pixels.shape == usable.shape == (ROWS, COLUMNS) and pixels.dtype == np.uint8):
        raise StudioError(f"A texture and its mask must be {ROWS} × {COLUMNS}, and the texture uint8.")
    return _ring_signals(pixels, usable.astype(bool, copy=False), np.zeros(511, np.int64), *_WEIGHTS)


def take_signs(filtered: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """The code of (planes × rings, columns) filter responses."""
    code = np.zeros((PLANES + 1, COLUMNS), np.uint16)
    _take_signs(filtered, cover, code)
    return code


@fast_kernel
def _product(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A matrix product that skips zero weights. Numba's own would load SciPy."""
    result = np.empty((len(weights), rows.shape[1]), np.float32)
    for made in range(len(weights)):
        for column in range(rows.shape[1]):
            result[made, column] = 0
        for row in range(len(rows)):
            weight = weights[made, row]
            if weight:
                for column in range(rows.shape[1]):
                    result[made, column] += weight * rows[row, column]
    return result


@kernel
def _clear_range(pixels: np.ndarray, usable: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Between which sums of two pixels the iris lies. A blank texture has none."""
    count = below = 0
    for row in range(0, ROWS, 2):
        for column in range(0, COLUMNS, 4):
            shown = usable[row, column] & usable[row, column + 1]
            counts[np.intp(pixels[row, column]) + pixels[row, column + 1]] += shown
            count += shown
    low = median = high = 0
    for grey in range(len(counts)):
        if counts[grey] == count:
            return 0.0, 0.0
        below += counts[grey]
        low, median, high = (
            low + (below <= count // 4),
            median + (below <= count // 2),
            high + (below <= 3 * count // 4),
        )
    deviation = (high - low) / 1.35 + 2
    return median - DARKEST * deviation, median + BRIGHTEST * deviation


@fast_kernel
def _blurred(plane: np.ndarray, outwards: np.ndarray, around: np.ndarray) -> np.ndarray:
    """(rows, cells around) means of a (rows, width) plane."""
    cells = np.empty((ROWS // _CELL, WIDTH // _CELL), np.float32)
    for row in range(ROWS // _CELL):
        for cell in range(WIDTH // _CELL):
            inside = np.float32(0)
            for pixel in range(_CELL**2):
                inside += plane[_CELL * row + pixel // _CELL, _CELL * cell + pixel % _CELL]
            cells[row, cell] = inside
    return _product(outwards, _product(cells, around))


@fast_kernel
def _ring_signals(
    pixels: np.ndarray,
    usable: np.ndarray,
    counts: np.ndarray,
    across: np.ndarray,
    outwards: np.ndarray,
    around: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    darkest, brightest = _clear_range(pixels, usable, counts)
    lowest, highest = np.float32(darkest), np.float32(brightest)
    grey, clear = np.empty((ROWS, WIDTH), np.float32), np.empty((ROWS, WIDTH), np.float32)
    for row in range(ROWS):
        for column in range(WIDTH):
            both = np.float32(pixels[row, 2 * column]) + np.float32(pixels[row, 2 * column + 1])
            shown = usable[row, 2 * column] & usable[row, 2 * column + 1] & (both > lowest) & (both < highest)
            grey[row, column], clear[row, column] = both * np.float32(shown), shown
    sums, weights = _blurred(grey, outwards, around), _blurred(clear, outwards, around)
    shading = np.empty(WIDTH // _CELL + 2, np.float32)
    for row in range(ROWS):
        for cell in range(WIDTH // _CELL):
            shading[cell + 1] = sums[row, cell] / (weights[row, cell] + np.float32(0.016))
        shading[0], shading[-1] = shading[-2], shading[1]
        for cell in range(WIDTH // _CELL):
            for step in range(_CELL):
                neighbour, part = cell + 2 * (step >= _CELL // 2), np.float32(abs(step + 0.5 - _CELL / 2) / _CELL)
                here = shading[cell + 1] + part * (shading[neighbour] - shading[cell + 1])
                grey[row, _CELL * cell + step] -= here * clear[row, _CELL * cell + step]
    return _product(across, grey), _product(across[:RINGS], clear)


@kernel
def _take_signs(filtered: np.ndarray, cover: np.ndarray, code: np.ndarray) -> None:
    for ring in range(RINGS):
        bit, none = np.uint16(1 << ring), np.uint16(0)
        for plane in range(PLANES):
            for column in range(COLUMNS):
                code[plane, column] |= bit if filtered[plane * RINGS + ring, column] > 0 else none
        for column in range(WIDTH):
            valid = bit if cover[ring, column] > LEAST_COVER else none
            code[PLANES, 2 * column] |= valid
            code[PLANES, 2 * column + 1] |= valid
