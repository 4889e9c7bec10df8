"""Circle search: sums round a ring, for every centre and radius. Hough votes and ring filters are both such sums."""

from collections.abc import Sequence

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.geometry.boundaries import Ellipse, directions

Window = tuple[slice, slice]


def ring_means(
    fields: Sequence[np.ndarray], weights: Sequence[np.ndarray], radii: np.ndarray, centres: Window
) -> np.ndarray:
    """(radii, rows, columns): the mean round each circle of Σ weight(angle) · field, with 0 outside the image.

    Each field has one array of weights, at equal angles from 3 o'clock.
    """
    rows, columns = centres
    count, margin = len(weights[0]), int(radii[-1]) + 1
    padded = np.pad(np.array(fields, np.float32), ((0, 0), (margin, margin), (margin, margin)))
    corner = np.array([columns.start, rows.start]) + margin
    corners = np.rint(radii[:, None, None] * directions(count)).astype(np.int64) + corner
    means = np.zeros((len(radii), rows.stop - rows.start, columns.stop - columns.start), np.float32)
    _add_shifted(padded, np.array(weights, np.float32) / count, corners, means)
    return means


def best_circle(scores: np.ndarray, radii: np.ndarray, centres: Window) -> Ellipse:
    """The circle at the peak of the scores, to a fraction of a pixel. The radii are one pixel apart."""
    ring, row, column = (int(index) for index in np.unravel_index(scores.argmax(), scores.shape))
    return Ellipse.circle(
        centres[1].start + _summit(scores[ring, row], column),
        centres[0].start + _summit(scores[ring, :, column], row),
        float(radii[0]) + _summit(scores[:, row, column], ring),
    )


def _summit(values: np.ndarray, peak: int) -> float:
    if not 0 < peak < len(values) - 1:
        return peak
    before, top, after = values[peak - 1 : peak + 2].tolist()
    bend = 2 * top - before - after
    return peak + (after - before) / (2 * bend) if bend > 0 else peak


@kernel
def _add_shifted(fields: np.ndarray, weights: np.ndarray, corners: np.ndarray, sums: np.ndarray) -> None:
    rings, height, width = sums.shape
    # Unsigned indices spare the check for negative ones, which would stop the inner loop from vectorising.
    for ring in range(rings):
        for row in range(height):
            for field in range(len(fields)):
                for angle in range(weights.shape[1]):
                    weight = weights[field, angle]
                    if weight != 0:
                        x, y = np.uint64(corners[ring, angle, 0]), corners[ring, angle, 1] + row
                        for column in range(np.uint64(width)):
                            sums[ring, row, column] += weight * fields[field, y, x + column]
