"""Rising and falling cumulative sums of grey cells (Ko, Gil, Yoo and Chung)."""

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.feature import DIFFERENT, NEUTRAL, ONE, ZERO, Feature
from iris_studio.recognition.kernels.hamming import FEWEST_VALID, pack, unpack
from iris_studio.recognition.kernels.intrinsics import popcount
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture

CELL_WIDTH, CELL_HEIGHT = 10, 3
GRID_COLUMNS, GRID_ROWS, GROUP = 48, 20, 4
_LABELS = 2 * GRID_ROWS * GRID_COLUMNS


class CumulativeSums(Feature):
    title = "Cumulative sums of cells"
    levels = _LABELS

    def encode(self, texture: Texture) -> np.ndarray:
        """UP bits, then DOWN bits; in each, the groups along the rows, then those down the columns."""
        rows = texture.pixels[: GRID_ROWS * CELL_HEIGHT, : GRID_COLUMNS * CELL_WIDTH].reshape(
            GRID_ROWS, CELL_HEIGHT, -1
        )
        cells = rows.sum(axis=1, dtype=np.int32).reshape(GRID_ROWS, GRID_COLUMNS, CELL_WIDTH).sum(axis=2)
        columns = cells.reshape(-1, GROUP, GRID_COLUMNS).swapaxes(1, 2)
        return pack(_label(np.concatenate([cells.reshape(-1, GROUP), columns.reshape(-1, GROUP)])))

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return _conflicts(probe, gallery)

    def picture(
        self, template: np.ndarray, *, masks: bool, other: np.ndarray | None = None, shift: int = 0
    ) -> np.ndarray:
        """The grid of cells twice, grouped along the rows and down the columns. ONE is up, and ZERO down."""
        up, down = unpack(template, _LABELS)
        labels = np.where(up, ONE, np.where(down, ZERO, NEUTRAL)).astype(np.uint8)
        if other is not None:
            other_up, other_down = unpack(other, _LABELS)
            labels[up & other_down | down & other_up] = DIFFERENT
        along, across = labels.reshape(2, GRID_ROWS, GRID_COLUMNS)
        grids = np.concatenate([along, across.reshape(-1, GRID_COLUMNS, GROUP).swapaxes(1, 2).reshape(along.shape)])
        unused = COLUMNS - GRID_COLUMNS * CELL_WIDTH
        return np.pad(grids.repeat(CELL_WIDTH, axis=1), ((0, 0), (0, unused)), constant_values=NEUTRAL)


@kernel
def _label(groups: np.ndarray) -> np.ndarray:
    """(UP and DOWN, group, cell). The cells between a running sum's extremes are labelled, if it runs one way."""
    labels = np.zeros((2, len(groups), GROUP), np.bool_)
    sums = np.empty(GROUP, np.int64)
    for index in range(len(groups)):
        group = groups[index]
        whole = group[0] + group[1] + group[2] + group[3]
        running = lowest = highest = 0
        for cell in range(GROUP):
            running += GROUP * group[cell] - whole
            sums[cell] = running
            lowest = cell if running < sums[lowest] else lowest
            highest = cell if running >= sums[highest] else highest
        first, last, down = min(lowest, highest), max(lowest, highest), highest < lowest
        labelled = last - first >= 2 and sums[lowest] != sums[highest]
        for cell in range(first, last):
            labelled &= sums[cell + 1] <= sums[cell] if down else sums[cell + 1] >= sums[cell]
        for cell in range(first, last + 1):
            labels[int(down), index, cell] = labelled
    return labels


@kernel
def _conflicts(probe: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The share of opposed labels among those that both have. A bare count would favour a blank iris."""
    scores = np.empty(len(gallery), np.uint16)
    half = _LABELS // 64
    for index in range(len(gallery)):
        code = gallery[index]
        opposed = alike = np.uint64(0)
        for word in range(half):
            up, down, other_up, other_down = probe[word], probe[half + word], code[word], code[half + word]
            opposed += popcount(up & other_down | down & other_up)
            alike += popcount(up & other_up | down & other_down)
        common = opposed + alike
        scores[index] = int(opposed / common * _LABELS + 0.5) if common >= FEWEST_VALID * _LABELS else _LABELS
    return scores
