"""Hamming distances between bit codes, minimised over rotations.

A code is rows of 512 bits, one bit per texture column, in uint64 words with the first column in the lowest bit.
A masked template is the code followed by a mask of the same layout, where 1 is valid.
"""

from typing import Any

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.kernels.intrinsics import popcount

ROW_WORDS = 8
FEWEST_VALID = 0.05
# Shifts that share one pass over a gallery code: enough to hide its loads, few enough to stay in registers.
_GROUP = 5


def pack(bits: np.ndarray) -> np.ndarray:
    """Boolean (rows, 512) to words."""
    return np.packbits(bits, bitorder="little").view(np.uint64)


def unpack(words: np.ndarray, width: int = 64 * ROW_WORDS) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), bitorder="little").view(bool).reshape(-1, width)


@kernel
def has_bits(code: np.ndarray) -> bool:
    """False for the code of a blank texture, which must match nothing."""
    for word in code:  # noqa: SIM110 (Numba has no generators)
        if word:
            return True
    return False


@kernel
def rotations(template: np.ndarray, first: int, last: int) -> np.ndarray:
    """The template turned right by first … last columns, with the last repeated to fill a whole group."""
    turned = np.empty(((last - first) // _GROUP * _GROUP + _GROUP, len(template)), np.uint64)
    for index in range(len(turned)):
        shift = min(first + index, last) % (64 * ROW_WORDS)
        whole, bits = shift // 64, np.uint64(shift % 64)
        for row in range(0, len(template), ROW_WORDS):
            for word in range(ROW_WORDS):
                high = template[row + (word - whole) % ROW_WORDS]
                low = template[row + (word - whole - 1) % ROW_WORDS]
                turned[index, row + word] = (high << bits) | ((low >> np.uint64(1)) >> (np.uint64(63) - bits))
    return turned


def whole_groups(turned: np.ndarray) -> np.ndarray:
    """Any rotations, with the last repeated to fill a whole group."""
    return turned.take(np.arange(len(turned) + -len(turned) % _GROUP), axis=0, mode="clip")


@kernel
def _group(turned: np.ndarray, first: int) -> Any:
    return turned[first], turned[first + 1], turned[first + 2], turned[first + 3], turned[first + 4]


@kernel
def least_differences(turned: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """For each gallery code, the fewest bits by which it differs from any row of `turned`."""
    scores = np.full(len(gallery), 64 * gallery.shape[1], np.uint16)
    for index in range(len(gallery)):
        code = gallery[index]
        if not (has_bits(code) and has_bits(turned[0])):
            continue
        best = np.uint64(65535)
        for group in range(0, len(turned), _GROUP):
            t0, t1, t2, t3, t4 = _group(turned, group)
            d0 = d1 = d2 = d3 = d4 = np.uint64(0)
            for at in range(len(code)):
                word = code[at]
                d0 += popcount(word ^ t0[at])
                d1 += popcount(word ^ t1[at])
                d2 += popcount(word ^ t2[at])
                d3 += popcount(word ^ t3[at])
                d4 += popcount(word ^ t4[at])
            best = min(best, d0, d1, d2, d3, d4)
        scores[index] = best
    return scores


@kernel
def _counts(code: Any, mask: Any, other_code: Any, other_mask: Any) -> Any:
    """Valid bits in the high half and differing ones in the low half, so that one sum holds both."""
    valid = mask & other_mask
    return (popcount(valid) << np.uint64(32)) + popcount((code ^ other_code) & valid)


@kernel
def _fraction(counts: Any, fewest: float) -> float:
    valid = counts >> np.uint64(32)
    return (counts & np.uint64(0xFFFFFFFF)) / valid if valid >= fewest else 1.0


@kernel
def least_masked_differences(turned: np.ndarray, gallery: np.ndarray, levels: int) -> np.ndarray:
    """As `least_differences`, but as a fraction of the bits valid in both, scaled to `levels`."""
    scores = np.empty(len(gallery), np.uint16)
    words = gallery.shape[1] // 2
    fewest = FEWEST_VALID * 64 * words
    for index in range(len(gallery)):
        code, mask = gallery[index, :words], gallery[index, words:]
        best = 1.0
        for group in range(0, len(turned), _GROUP):
            t0, t1, t2, t3, t4 = _group(turned, group)
            m0, m1, m2, m3, m4 = t0[words:], t1[words:], t2[words:], t3[words:], t4[words:]
            c0 = c1 = c2 = c3 = c4 = np.uint64(0)
            for at in range(len(code)):
                c0 += _counts(code[at], mask[at], t0[at], m0[at])
                c1 += _counts(code[at], mask[at], t1[at], m1[at])
                c2 += _counts(code[at], mask[at], t2[at], m2[at])
                c3 += _counts(code[at], mask[at], t3[at], m3[at])
                c4 += _counts(code[at], mask[at], t4[at], m4[at])
            for counts in (c0, c1, c2, c3, c4):
                best = min(best, _fraction(counts, fewest))
        scores[index] = int(best * levels + 0.5)
    return scores
