"""Zero crossings between the cosine transforms of slanted patches (Monro, Rakshit and Zhang)."""

import numpy as np

from iris_studio.base.kernels import fast_kernel, kernel
from iris_studio.recognition.feature import Feature, paint
from iris_studio.recognition.kernels.hamming import has_bits, pack, unpack
from iris_studio.recognition.kernels.intrinsics import popcount
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture

TURNS = (0, 4, 8, 12, -4, -8, -12)
"""The code holds one copy for each of these rotations, in columns."""
COEFFICIENTS, PATCH_ROWS, ROW_BITS = 3, 12, 85
PATCH_WIDTH, PATCH_HEIGHT = 12, 8

_BITS, _WORDS = PATCH_ROWS * ROW_BITS, 16
_LEFT, _EXTENDED = 12, 564
_ROWS = np.arange(4 * PATCH_ROWS + 4)[:, None]
_SLANTED = (_ROWS + 3) * COLUMNS + ((np.arange(_EXTENDED + PATCH_WIDTH) - 2 * _ROWS) % _EXTENDED - _LEFT) % COLUMNS
# Every patch of every copy starts at an even column, so one transform at those columns serves all copies.
_STARTS = (6 * np.arange(3, ROW_BITS + 5) - np.array(TURNS)[:, None]) % _EXTENDED // 2
_X, _Y = np.arange(PATCH_WIDTH), np.arange(PATCH_HEIGHT)
_ACROSS = 0.5 - 0.5 * np.cos(2 * np.pi * (_X + 2) / 15)
_COSINES = np.cos(np.pi * np.arange(COEFFICIENTS)[:, None] * (_Y + 0.5) / PATCH_HEIGHT)
_DOWN = (0.5 - 0.5 * np.cos(2 * np.pi * (_Y + 3) / 13)) * _COSINES


class CosinePatches(Feature):
    title = "Cosine transform of patches"
    levels = 10_000

    def encode(self, texture: Texture) -> np.ndarray:
        patches = _transform(texture.pixels.take(_SLANTED), _ACROSS, _DOWN)
        rising = np.diff(patches[..., _STARTS].transpose(2, 0, 1, 3)) > 1e-6
        bits = np.zeros((len(TURNS), COEFFICIENTS, 64 * _WORDS), bool)
        bits[..., :_BITS] = (rising[..., 1:] != rising[..., :-1]).reshape(len(TURNS), COEFFICIENTS, _BITS)
        return pack(bits)

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return _scores(probe, gallery, self.levels)

    def picture(
        self, template: np.ndarray, *, masks: bool, other: np.ndarray | None = None, shift: int = 0
    ) -> np.ndarray:
        """Against `other`, the two copies that meet best."""
        valid = np.ones((COEFFICIENTS * PATCH_ROWS, ROW_BITS), bool)
        if other is None:
            return paint(_copy(template, 0), valid)
        _, own, others = _closest_copies(template, other)
        return paint(_copy(template, own), valid, (_copy(other, others), valid))


def _copy(template: np.ndarray, index: int) -> np.ndarray:
    return unpack(template).reshape(len(TURNS), COEFFICIENTS, -1)[index, :, :_BITS].reshape(-1, ROW_BITS)


@fast_kernel
def _transform(slanted: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """(coefficient, patch row, start column / 2)."""
    patches = np.zeros((COEFFICIENTS, PATCH_ROWS, _EXTENDED // 2))
    collapsed = np.zeros((len(slanted), _EXTENDED // 2))
    for y in range(len(slanted)):
        for start in range(_EXTENDED // 2):
            for x in range(PATCH_WIDTH):
                collapsed[y, start] += across[x] * slanted[y, 2 * start + x]
    for coefficient in range(COEFFICIENTS):
        for row in range(PATCH_ROWS):
            for y in range(PATCH_HEIGHT):
                for start in range(_EXTENDED // 2):
                    patches[coefficient, row, start] += down[coefficient, y] * collapsed[4 * row + y, start]
    return patches


@kernel
def _closest_copies(first: np.ndarray, second: np.ndarray) -> tuple[int, int, int]:
    """The least product of the coefficients' differing bits, and the two copies that give it."""
    best = _BITS**COEFFICIENTS, 0, 0
    for own in range(len(TURNS)):
        for other in range(len(TURNS)):
            product = np.int64(1)
            for coefficient in range(COEFFICIENTS):
                a = first[(own * COEFFICIENTS + coefficient) * _WORDS :]
                b = second[(other * COEFFICIENTS + coefficient) * _WORDS :]
                differing = np.uint64(0)
                for word in range(_WORDS):
                    differing += popcount(a[word] ^ b[word])
                product *= np.int64(differing)
            if product < best[0]:
                best = int(product), own, other
    return best


@kernel
def _scores(probe: np.ndarray, gallery: np.ndarray, levels: int) -> np.ndarray:
    scores = np.full(len(gallery), levels, np.uint16)
    for index in range(len(gallery)):
        if has_bits(probe) and has_bits(gallery[index]):
            scores[index] = int(_closest_copies(probe, gallery[index])[0] ** (1 / 3) / _BITS * levels + 0.5)
    return scores
