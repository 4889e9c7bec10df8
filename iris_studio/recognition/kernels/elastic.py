"""The comparator of `studio`: find the rotation, then let each of eight sectors slip a little, around and outwards.

A code is 5 × 512 uint16 words: four planes and their mask, one word per texture column, one bit per ring. Every fourth
column is compared, so a template groups the columns by their remainder, and repeats the start of each group after its
end. A sector of one plane, at any rotation, is then one vector.
"""

from typing import Any

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.kernels.hamming import FEWEST_VALID
from iris_studio.recognition.kernels.intrinsics import (
    add_capped,
    count_bits,
    load,
    prefetch,
    shift_down,
    shift_up,
    total,
    zeros,
)
from iris_studio.recognition.rubber_sheet import COLUMNS

PLANES, RINGS, STEP = 4, 16, 4
LEVELS = 4096
SLIP = 2
"""How far a sector may slip around the iris, in columns. Outwards and inwards it is one ring."""
SLIP_COST = 4
"""In bits, so that a sector does not slip for a chance gain."""
TURN_COST, COSTLY_TURN = 4, 24
"""In bits a column, up to that many columns: most heads are nearly upright, so a large turn needs more evidence."""
ENOUGH = 0.4
"""With a smaller share of the bits valid in common, a distance is drawn towards 0.5, as Daugman's is."""

_SAMPLES, _SECTOR = COLUMNS // STEP, 16
_STRIDE = _SAMPLES + _SECTOR
_CACHE_LINE = 32
_BITS = PLANES * RINGS * _SAMPLES
_COLUMN_OF = (np.arange(STEP)[:, None, None] + STEP * np.arange(_STRIDE)) % COLUMNS
_WORD_OF = (np.arange(PLANES + 1)[:, None] * COLUMNS + _COLUMN_OF).ravel()


def to_template(code: np.ndarray) -> np.ndarray:
    return code.take(_WORD_OF)


def to_code(template: np.ndarray) -> np.ndarray:
    return template.reshape(STEP, -1, _STRIDE)[..., :_SAMPLES].transpose(1, 2, 0).reshape(-1, COLUMNS)


@kernel
def _sector(template: np.ndarray, column: int) -> Any:
    """The four planes and the mask from one column on."""
    at = (column & (STEP - 1)) * (PLANES + 1) * _STRIDE + (column & (COLUMNS - 1)) // STEP
    return (
        load(template, at),
        load(template, at + _STRIDE),
        load(template, at + 2 * _STRIDE),
        load(template, at + 3 * _STRIDE),
        load(template, at + 4 * _STRIDE),
    )


@kernel
def _cost(a: Any, b: Any) -> Any:
    """Differing bits, byte by byte. Where a mask hides them, two of the four planes differ, as by chance."""
    valid = a[4] & b[4]
    first_half = count_bits((a[0] ^ b[0]) | ~valid) + count_bits((a[1] ^ b[1]) | ~valid)
    return first_half + count_bits((a[2] ^ b[2]) & valid) + count_bits((a[3] ^ b[3]) & valid)


@kernel
def _turn_cost(shift: int) -> int:
    return TURN_COST * min(abs(shift), COSTLY_TURN)


@kernel
def _rigid_cost(fixed: np.ndarray, turned: np.ndarray, shift: int) -> int:
    cost = zeros()
    for column in range(0, COLUMNS, STEP * _SECTOR):
        cost = add_capped(cost, _cost(_sector(fixed, column), _sector(turned, column - shift)))
    return total(cost) + _turn_cost(shift)


@kernel
def _elastic_cost(fixed: np.ndarray, turned: np.ndarray, shift: int) -> int:
    cost = _turn_cost(shift)
    for column in range(0, COLUMNS, STEP * _SECTOR):
        a = _sector(fixed, column)
        outer = shift_up(a[0]), shift_up(a[1]), shift_up(a[2]), shift_up(a[3]), shift_up(a[4])
        inner = shift_down(a[0]), shift_down(a[1]), shift_down(a[2]), shift_down(a[3]), shift_down(a[4])
        best = _BITS
        for slip in (-SLIP, 0, SLIP):
            b = _sector(turned, column - shift - slip)
            least = min(total(_cost(a, b)), total(_cost(outer, b)), total(_cost(inner, b)))
            best = min(best, least + (SLIP_COST if slip else 0))
        cost += best
    return cost


@kernel
def _distance(fixed: np.ndarray, turned: np.ndarray, shift: int, cost: int) -> int:
    """A cost as a share of the bits valid in common, in levels."""
    common = zeros()
    for column in range(0, COLUMNS, STEP * _SECTOR):
        common = common + count_bits(_sector(fixed, column)[4] & _sector(turned, column - shift)[4])
    share = PLANES * total(common) / _BITS
    if share < FEWEST_VALID:
        return LEVELS
    distance = 0.5 + (cost / _BITS - 0.5) / np.sqrt(share * max(share, ENOUGH))
    return int(min(max(distance, 0.0), 1.0) * LEVELS + 0.5)


@kernel
def _precedes(first: np.ndarray, second: np.ndarray) -> bool:
    """An order of templates. The earlier one of a pair stays fixed, which makes scores exactly symmetric."""
    for at in range(len(first)):
        if first[at] != second[at]:
            return first[at] < second[at]
    return False


@kernel
def _best_of(
    fixed: np.ndarray, turned: np.ndarray, shift: int, cost: int, centre: int, step: int, limit: int
) -> tuple[int, int]:
    """The best shift and its cost, of the one so far and those within the limit a step from the centre."""
    for rival in (centre - step, centre + step):
        if abs(rival) <= limit:
            rival_cost = _rigid_cost(fixed, turned, rival)
            if rival_cost < cost:
                shift, cost = rival, rival_cost
    return shift, cost


@kernel
def _fetch_next(template: np.ndarray, part: int) -> None:
    """Ask for a sixth of the gallery's next template. In small parts, the wait for memory hides behind the search."""
    size = len(template) // 6
    for at in range(part * size, min((part + 1) * size, len(template)), _CACHE_LINE):
        prefetch(template, len(template) + at)


@kernel
def search(probe: np.ndarray, gallery: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """The scores for each of the ascending shift ranges, as (ranges, gallery)."""
    scores = np.empty((len(ranges), len(gallery)), np.uint16)
    for index in range(len(gallery)):
        other = gallery[index]
        fixed, turned = (probe, other) if _precedes(probe, other) else (other, probe)
        coarse, cost, reach = 0, _rigid_cost(fixed, turned, 0), STEP
        scored, score = COLUMNS, 0
        for row, limit in enumerate(ranges):
            while reach <= limit:
                coarse, cost = _best_of(fixed, turned, coarse, cost, 0, reach, limit)
                _fetch_next(other, reach // STEP - 1)
                reach += STEP
            fine, fine_cost = coarse, cost
            if limit % STEP > STEP // 2:
                # The ends of this range are too far from the last coarse step to be noticed from there.
                fine, fine_cost = _best_of(fixed, turned, fine, fine_cost, 0, limit, limit)
            for step in (2, 1):
                fine, fine_cost = _best_of(fixed, turned, fine, fine_cost, fine, step, limit)
            if fine != scored:
                scored, score = fine, _distance(fixed, turned, fine, _elastic_cost(fixed, turned, fine))
            scores[row, index] = score
    return scores


@kernel
def rigid_profile(probe: np.ndarray, other: np.ndarray, shifts: int) -> np.ndarray:
    """The distance at each shift of the probe, with no slipping."""
    scores = np.empty(2 * shifts + 1, np.int64)
    fixed, turned, sign = (probe, other, -1) if _precedes(probe, other) else (other, probe, 1)
    for shift in range(-shifts, shifts + 1):
        scores[shift + shifts] = _distance(fixed, turned, sign * shift, _rigid_cost(fixed, turned, sign * shift))
    return scores
