"""The comparator of `studio`: find the rotation from the spectra, then let a close pair's sectors slip a little.

A code is 5 × 512 uint16 words: four planes and their mask, one word per texture column, one bit per ring. A template
is its spectrum, whether it is blank, and then the code. Every fourth column is compared, so the columns are grouped by
their remainder, and the start of each group is repeated after its end. A sector of one plane, at any rotation, is
then one vector.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.kernels import kernel
from iris_studio.recognition.kernels.hamming import FEWEST_VALID
from iris_studio.recognition.kernels.intrinsics import (
    count_bits,
    larger,
    largest,
    load,
    load_wide,
    prefetch,
    repeat,
    shift_down,
    shift_up,
    total,
    zeros,
)
from iris_studio.recognition.kernels.spectra import (
    FREQUENCIES,
    LANES,
    ONE,
    RINGS,
    WORDS,
    correlate,
    cross_spectra,
    prepared,
    spectrum_of,
    waves,
)
from iris_studio.recognition.rubber_sheet import COLUMNS

PLANES, STEP = 4, 4
LEVELS = 4096
SLIP = 2
"""How far a sector may slip around the iris, in columns. Outwards and inwards it is one ring."""
SLIP_COST = 4
"""In bits, so that a sector does not slip for a chance gain."""
CHANCE_GAIN = 0.01
"""What slipping adds to the correlation of different eyes. Left in, it would put a notch in the distributions."""
TURN_COST, ELASTIC_TURN_COST, COSTLY_TURN = 0.003, 0.0013, 24
"""What each of the first 24 columns takes from the two correlations. Most heads are nearly upright, so a large turn
needs more evidence."""
CLOSE, VERY_CLOSE = 0.075, 0.11
"""Between these correlations of the spectra, the elastic comparison takes over."""
ENOUGH = 0.25
"""With a smaller share of the bits valid, a distance is drawn towards 0.5, as Daugman's is."""

_BLANK, _CODE = WORDS, WORDS + 16
"""Where these stand in a template."""
_SAMPLES, _SECTOR = COLUMNS // STEP, 16
_STRIDE = _SAMPLES + _SECTOR
_LENGTH = _CODE + STEP * (PLANES + 1) * _STRIDE
_BITS = PLANES * RINGS * _SAMPLES
_CACHE_LINE = 32
_TILE = 16
"""So many of the gallery's templates stay in the processor's cache while all probes meet them."""
_COLUMN_OF = (np.arange(STEP)[:, None, None] + STEP * np.arange(_STRIDE)) % COLUMNS
_WORD_OF = (np.arange(PLANES + 1)[:, None] * COLUMNS + _COLUMN_OF).ravel()


def to_template(code: np.ndarray) -> np.ndarray:
    share, template = np.bitwise_count(code[PLANES]).sum() / (RINGS * COLUMNS), np.zeros(_LENGTH, np.uint16)
    template[:WORDS] = spectrum_of(code[:2], code[PLANES], min(share / ENOUGH, 1.0) ** 0.25)
    template[_BLANK] = share < FEWEST_VALID
    template[_CODE:] = code.take(_WORD_OF)
    return template


def to_code(template: np.ndarray) -> np.ndarray:
    return template[_CODE:].reshape(STEP, -1, _STRIDE)[..., :_SAMPLES].transpose(1, 2, 0).reshape(-1, COLUMNS)


@kernel
def _sector(templates: np.ndarray, row: int, column: int) -> Any:
    """The four planes and the mask from one column on."""
    at = row * _LENGTH + _CODE + (column & (STEP - 1)) * (PLANES + 1) * _STRIDE + (column & (COLUMNS - 1)) // STEP
    return (
        load(templates, at),
        load(templates, at + _STRIDE),
        load(templates, at + 2 * _STRIDE),
        load(templates, at + 3 * _STRIDE),
        load(templates, at + 4 * _STRIDE),
    )


@kernel
def _cost(a: Any, b: Any) -> Any:
    """Differing bits, byte by byte. Where a mask hides them, two of the four planes differ, as by chance."""
    valid = a[4] & b[4]
    first_half = count_bits((a[0] ^ b[0]) | ~valid) + count_bits((a[1] ^ b[1]) | ~valid)
    return first_half + count_bits((a[2] ^ b[2]) & valid) + count_bits((a[3] ^ b[3]) & valid)


@kernel
def _elastic_correlation(fixed: np.ndarray, row: int, turned: np.ndarray, other: int, shift: int) -> float:
    """1 less twice the share of differing bits, with each sector at its best. −∞ with too few valid in common."""
    cost, common = 0, zeros()
    for column in range(0, COLUMNS, STEP * _SECTOR):
        a = _sector(fixed, row, column)
        outer = shift_up(a[0]), shift_up(a[1]), shift_up(a[2]), shift_up(a[3]), shift_up(a[4])
        inner = shift_down(a[0]), shift_down(a[1]), shift_down(a[2]), shift_down(a[3]), shift_down(a[4])
        common = common + count_bits(a[4] & _sector(turned, other, column - shift)[4])
        best = _BITS
        for slip in (-SLIP, 0, SLIP):
            b = _sector(turned, other, column - shift - slip)
            least = min(total(_cost(a, b)), total(_cost(outer, b)), total(_cost(inner, b)))
            best = min(best, least + (SLIP_COST if slip else 0))
        cost += best
    share = PLANES * total(common) / _BITS
    if share < FEWEST_VALID:
        return -np.inf
    turn_cost = ELASTIC_TURN_COST * min(abs(shift), COSTLY_TURN)
    correlation = (1 - 2 * cost / _BITS) / np.sqrt(share * max(share, ENOUGH)) - turn_cost
    return (correlation - CHANCE_GAIN) / (1 - CHANCE_GAIN)


@kernel
def _blended(rigid: float, elastic: float) -> float:
    closeness = min((rigid - CLOSE) / (VERY_CLOSE - CLOSE), 1.0)
    return rigid + closeness**2 * (3 - 2 * closeness) * (elastic - rigid)


@kernel
def _search(
    probes: np.ndarray, spectra: np.ndarray, gallery: np.ndarray, table: np.ndarray, costs: np.ndarray, out: np.ndarray
) -> None:
    """`spectra` are the probes', prepared. Nothing is sliced, lest threads fight over a reference count."""
    shifts = costs.shape[1]
    crosses = np.empty((_TILE, FREQUENCIES), np.int32)
    even, odd = np.empty((_TILE, shifts), np.int32), np.empty((_TILE, shifts), np.int32)
    for start in range(0, len(gallery), _TILE):
        stop = min(start + _TILE, len(gallery))
        for probe in range(len(probes)):
            cross_spectra(spectra, probe, gallery, start, stop, crosses)
            correlate(crosses, stop - start, table, even, odd)
            for row in range(stop - start):
                other, scored, score = start + row, 2 * ONE, LEVELS
                if probe == len(probes) - 1:
                    for at in range(0, _CODE, _CACHE_LINE):
                        prefetch(gallery, (other + _TILE) * _LENGTH + at)
                for limit in range(len(costs)):
                    highest = repeat(np.int32(-2 * ONE))
                    for shift in range(0, shifts, LANES):
                        peaks = load_wide(even, row * shifts + shift) + abs(load_wide(odd, row * shifts + shift))
                        highest = larger(highest, peaks - load_wide(costs, limit * shifts + shift))
                    best = largest(highest)
                    if best != scored and not (probes[probe, _BLANK] or gallery[other, _BLANK]):
                        scored, correlation = best, best / ONE
                        if correlation > CLOSE:
                            turn = 0
                            while (
                                turn < shifts - 1 and even[row, turn] + abs(odd[row, turn]) - costs[limit, turn] != best
                            ):
                                turn += 1
                            # Each code slips against the other, which makes scores symmetric and less noisy.
                            sine = odd[row, turn]
                            there = _elastic_correlation(probes, probe, gallery, other, -turn if sine > 0 else turn)
                            back = _elastic_correlation(gallery, other, probes, probe, -turn if sine < 0 else turn)
                            correlation = _blended(correlation, (there + back) / 2)
                        score = int(min(max(0.5 - correlation / 2, 0.0), 1.0) * LEVELS + 0.5)
                    out[limit, probe, other] = score


@lru_cache(maxsize=64)
def _turn_costs(*ranges: int) -> np.ndarray:
    """(ranges, shifts from 0, in whole vectors). Beyond a range, the cost is more than any correlation."""
    if not 0 <= min(ranges) <= max(ranges) <= COLUMNS // 2:
        raise StudioError(f"Shifts must be from 0 to {COLUMNS // 2} columns.")
    turns = np.arange((max(ranges) // LANES + 1) * LANES, dtype=np.int32)
    costs = round(TURN_COST * ONE) * np.minimum(turns, COSTLY_TURN)
    return np.where(turns <= np.array(ranges)[:, None], costs, 3 * ONE)


def _checked(templates: np.ndarray) -> np.ndarray:
    """The kernels check no bounds."""
    if templates.shape[1:] != (_LENGTH,) or templates.dtype != np.uint16:
        raise StudioError("These templates were not made with the feature “studio”.")
    return np.ascontiguousarray(templates)


def search(probes: np.ndarray, gallery: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """The scores for each range of shifts, as (ranges, probes, gallery)."""
    scores = np.empty((len(ranges), len(probes), len(gallery)), np.uint16)
    if not scores.size:
        return scores
    probes, gallery = _checked(probes), _checked(gallery)
    _search(probes, prepared(probes[:, :WORDS]), gallery, waves(), _turn_costs(*ranges.tolist()), scores)
    return scores


def rigid_profile(probe: np.ndarray, other: np.ndarray, shifts: int) -> np.ndarray:
    """The distance of the spectra alone, in levels, at each shift of the probe."""
    crosses, costs = np.empty((2, FREQUENCIES), np.int32), _turn_costs(shifts)[0]
    even, odd = np.empty((2, 2, len(costs)), np.int32)
    cross_spectra(prepared(_checked(probe[None])[:, :WORDS]), 0, _checked(other[None]), 0, 1, crosses)
    correlate(crosses, 1, waves(), even, odd)
    correlations = np.r_[(even[0] - odd[0] - costs)[shifts:0:-1], (even[0] + odd[0] - costs)[: shifts + 1]] / ONE
    return np.rint(LEVELS * (0.5 - correlations / 2)).astype(np.int64)
