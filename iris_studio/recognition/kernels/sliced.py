"""The scores of `hamming`, for many probes at once, in a fraction of the time.

The gallery is turned on its side, so that one vector holds one bit of 256 codes. A probe's overlap with all 256 is
then a sum of vectors, one for each of its set bits. An iris code is long runs of equal bits, so one more shift only
adds the vectors where a run now ends, and takes away those where one began: a tenth of the work of counting anew.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.kernels.hamming import FEWEST_VALID, ROW_WORDS
from iris_studio.recognition.kernels.intrinsics import load, popcount, store

TILE = 256
"""Codes in one vector."""
_WORDS, _COLUMNS = TILE // 64, 64 * ROW_WORDS
_DIGITS = 16
"""Binary digits of a count, and also the number of vectors that are added in one step."""
_PLACES = np.arange(TILE).reshape(_DIGITS, _DIGITS).T.ravel()
"""Where each code's count lies once its digits have been gathered."""


def least_differences(probes: np.ndarray, gallery: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """(ranges, probes, gallery) of the fewest differing bits, within each of the ascending ranges of shifts."""
    tiles = [
        np.array([counts[:, span].max(axis=1) for span in _spans(ranges)])[..., _PLACES]
        for counts in _overlaps(probes, gallery, int(ranges[-1]))
    ]
    own, theirs = (np.bitwise_count(codes).sum(axis=1, dtype=np.uint16) for codes in (probes, gallery))
    scores = own[:, None] + theirs - 2 * np.dstack(tiles)[..., : len(gallery)]
    scores[:, own == 0] = scores[..., theirs == 0] = 64 * gallery.shape[1]
    return scores


def least_masked_differences(probes: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, levels: int) -> np.ndarray:
    """As `least_differences`, but as a share of the bits valid in both, scaled to `levels`."""
    (code, mask), (codes, masks), shifts = np.hsplit(probes, 2), np.hsplit(gallery, 2), int(ranges[-1])
    differing = _overlaps(np.hstack([mask & code, mask & ~code]), np.hstack([masks & ~codes, masks & codes]), shifts)
    # Most bits are valid, so it is quicker to count those that the probe hides.
    hidden = _overlaps(~mask, masks, shifts)
    valid = np.pad(np.bitwise_count(masks).sum(axis=1, dtype=np.int32), (0, -len(gallery) % TILE)).reshape(-1, TILE)
    fewest = FEWEST_VALID * 64 * masks.shape[1]
    tiles = [
        np.array([_least_shares(*tile, span.start, span.stop, fewest, levels) for span in _spans(ranges)])[..., _PLACES]
        for tile in zip(differing, hidden, np.ascontiguousarray(valid[:, _PLACES]), strict=True)
    ]
    return np.dstack(tiles)[..., : len(gallery)]


def _spans(ranges: np.ndarray) -> list[slice]:
    """Where each range lies among the shifts of the widest."""
    widest = int(ranges[-1])
    return [slice(widest - shifts, widest + shifts + 1) for shifts in ranges.tolist()]


def _overlaps(probes: np.ndarray, gallery: np.ndarray, shifts: int) -> Iterator[np.ndarray]:
    """For each tile of the gallery, (probes, shifts, 256) of the bits that are set in both, in the order of _PLACES."""
    places, ends = _bit_lists(np.ascontiguousarray(probes), shifts)
    # Each row wraps round at both ends, and one more, of zeros, serves to fill up the lists.
    size = (gallery.shape[1] // ROW_WORDS + 1) * (_COLUMNS + 2 * shifts) * _WORDS
    room = np.zeros(size + 8, np.uint64)
    planes = room[-room.ctypes.data % 64 // 8 :][:size]
    for start in range(0, len(gallery), TILE):
        _slice(np.ascontiguousarray(gallery[start : start + TILE]), shifts, planes)
        yield _count(planes, places, ends, 2 * shifts + 1)


@kernel
def _transpose(rows: np.ndarray) -> None:
    """Swap rows with bits, within each group of as many bits as there are rows."""
    step = len(rows) // 2
    while step:
        by = np.uint64(step)
        low = ~np.uint64(0) // ((np.uint64(1) << by) + np.uint64(1))
        for index in range(len(rows)):
            if not index & step:
                first, second = rows[index], rows[index + step]
                for at in range(len(first)):
                    swapped = ((first[at] >> by) ^ second[at]) & low
                    first[at] ^= swapped << by
                    second[at] ^= swapped
        step //= 2


@kernel
def _slice(codes: np.ndarray, shifts: int, planes: np.ndarray) -> None:
    words, width = codes.shape[1], _COLUMNS + 2 * shifts
    turned = np.zeros((64, words * _WORDS), np.uint64)
    for index in range(len(codes)):
        for word in range(words):
            turned[index % 64, word * _WORDS + index // 64] = codes[index, word]
    _transpose(turned)
    flat = turned.ravel()
    for row in range(words // ROW_WORDS):
        for place in range(width):
            column = (place - shifts) % _COLUMNS
            source = (column % 64 * words + row * ROW_WORDS + column // 64) * _WORDS
            store(planes, (row * width + place) * _WORDS, load(flat, source))


@kernel
def _bit_lists(probes: np.ndarray, shifts: int) -> tuple[np.ndarray, np.ndarray]:
    """Three lists of planes for each probe, end to end: its set bits, and those that one shift sets and clears."""
    words, width = probes.shape[1], _COLUMNS + 2 * shifts
    places = np.empty(len(probes) * (128 * words + 3 * _DIGITS), np.uint32)
    ends = np.zeros(3 * len(probes) + 1, np.int64)
    count, one = 0, np.uint64(1)
    for part in range(3 * len(probes)):
        probe, kind = probes[part // 3], part % 3
        for at in range(words):
            word, following = probe[at], probe[at - at % ROW_WORDS + (at + 1) % ROW_WORDS]
            before = probe[at - at % ROW_WORDS + (at - 1) % ROW_WORDS]
            if kind == 1:
                word &= ~((word >> one) | (following << np.uint64(63)))
            elif kind == 2:
                word &= ~((word << one) | (before >> np.uint64(63)))
            start = at // ROW_WORDS * width + at % ROW_WORDS * 64
            while word:
                places[count] = (start + np.int64(popcount(~word & (word - one)))) * _WORDS
                word &= word - one
                count += 1
        while count % _DIGITS:
            places[count] = words // ROW_WORDS * width * _WORDS
            count += 1
        ends[part + 1] = count
    return places, ends


@kernel
def _add_two(digit: Any, first: Any, second: Any) -> Any:
    """A full adder: the new digit, and the carry."""
    either = first ^ second
    return digit ^ either, (first & second) | (digit & either)


@kernel
def _add_four(planes: np.ndarray, places: np.ndarray, at: int, offset: int, ones: Any, twos: Any) -> Any:
    ones, first = _add_two(ones, load(planes, places[at] + offset), load(planes, places[at + 1] + offset))
    ones, second = _add_two(ones, load(planes, places[at + 2] + offset), load(planes, places[at + 3] + offset))
    twos, carry = _add_two(twos, first, second)
    return ones, twos, carry


@kernel
def _add(counter: np.ndarray, planes: np.ndarray, places: np.ndarray, shift: int) -> None:
    """Add the listed planes, moved by `shift`, to 256 counts that are held digit by digit (Harley and Seal)."""
    ones, twos, fours, eights = load(counter, 0), load(counter, 4), load(counter, 8), load(counter, 12)
    offset = shift * _WORDS
    for step in range(len(places) // _DIGITS):
        listed = places[step * _DIGITS :]
        ones, twos, first = _add_four(planes, listed, 0, offset, ones, twos)
        ones, twos, second = _add_four(planes, listed, 4, offset, ones, twos)
        fours, early = _add_two(fours, first, second)
        ones, twos, first = _add_four(planes, listed, 8, offset, ones, twos)
        ones, twos, second = _add_four(planes, listed, 12, offset, ones, twos)
        fours, late = _add_two(fours, first, second)
        eights, carry = _add_two(eights, early, late)
        for digit in range(4, _DIGITS):
            old = load(counter, digit * _WORDS)
            store(counter, digit * _WORDS, old ^ carry)
            carry = old & carry
    store(counter, 0, ones)
    store(counter, 4, twos)
    store(counter, 8, fours)
    store(counter, 12, eights)


@kernel
def _count(planes: np.ndarray, places: np.ndarray, ends: np.ndarray, span: int) -> np.ndarray:
    counts = np.empty((len(ends) // 3, span, TILE), np.uint16)
    counter, digits = np.empty(_DIGITS * _WORDS, np.uint64), np.empty((_DIGITS, span * _WORDS), np.uint64)
    flat = digits.ravel()
    for probe in range(len(counts)):
        start, first, second, end = ends[3 * probe], ends[3 * probe + 1], ends[3 * probe + 2], ends[3 * probe + 3]
        counter[:] = 0
        _add(counter, planes, places[start:first], 0)
        for shift in range(span):
            if shift:
                _add(counter, planes, places[first:second], shift)
                # x − y is the complement of (the complement of x) + y.
                for at in range(len(counter)):
                    counter[at] = ~counter[at]
                _add(counter, planes, places[second:end], shift - 1)
                for at in range(len(counter)):
                    counter[at] = ~counter[at]
            for digit in range(_DIGITS):
                store(flat, (digit * span + shift) * _WORDS, load(counter, digit * _WORDS))
        _transpose(digits)
        for shift in range(span):
            for digit in range(_DIGITS):
                store(
                    counts, (probe * span + shift) * TILE + digit * _DIGITS, load(flat, (digit * span + shift) * _WORDS)
                )
    return counts


@kernel
def _least_shares(
    differing: np.ndarray, hidden: np.ndarray, valid: np.ndarray, first: int, end: int, fewest: float, levels: int
) -> np.ndarray:
    scores, best = np.empty((len(differing), TILE), np.uint16), np.empty(TILE)
    for probe in range(len(differing)):
        best[:] = 1
        for shift in range(first, end):
            for code in range(TILE):
                common = float(np.int32(valid[code] - hidden[probe, shift, code]))
                share = differing[probe, shift, code] / common
                best[code] = share if common >= fewest and share < best[code] else best[code]
        for code in range(TILE):
            scores[probe, code] = int(best[code] * levels + 0.5)
    return scores
