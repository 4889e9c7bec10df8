"""How far one segmentation's boundaries lie from another's, in pixels.

What a layer failed to give is as far off as the image's diagonal, and nothing is farther. So giving up never pays.
"""

import math
from typing import NamedTuple

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.geometry.raster import Shape
from iris_studio.geometry.segmentation import Entry, usable

DISTANCE_TITLES = {
    "hausdorff_95": "95% Hausdorff distance",
    "pupil_centre": "Pupil centre error",
    "pupil_radius": "Pupil radius error",
    "limbus_centre": "Limbus centre error",
    "limbus_radius": "Limbus radius error",
}


class Distances(NamedTuple):
    """In pixels, and never negative."""

    hausdorff_95: float
    pupil_centre: float
    pupil_radius: float
    limbus_centre: float
    limbus_radius: float


def hausdorff_95(first: np.ndarray | None, second: np.ndarray | None, shape: Shape) -> float:
    """The distance between the edges of two regions.

    An edge pixel is in the region, beside or above or below one that is not; beyond the frame none is. Each edge pixel
    has a distance to the other edge. The result is the larger of the two edges' 95th percentiles.

    Parameters
    ----------
    first, second : (height, width) bool ndarray or None
        If either is None or empty, the result is the image's diagonal.
    shape
        The image's (height, width).
    """
    if first is None or second is None or not (first.any() and second.any()):
        return math.hypot(*shape)
    return _hausdorff_95(np.ascontiguousarray(first), np.ascontiguousarray(second))


def circle_errors(found: Entry | None, truth: Entry | None, shape: Shape) -> tuple[float, ...]:
    """The errors of the pupil's centre and radius, then the limbus's. NaN if the truth has no usable boundaries."""
    ours, theirs, diagonal = usable(found), usable(truth), math.hypot(*shape)
    if theirs is None or ours is None:
        return (math.nan if theirs is None else diagonal,) * 4
    return tuple(
        min(error, diagonal)
        for one, other in ((ours.pupil, theirs.pupil), (ours.limbus, theirs.limbus))
        for error in (math.dist(one.centre, other.centre), abs(one.radius - other.radius))
    )


@kernel
def _hausdorff_95(first: np.ndarray, second: np.ndarray) -> float:
    one, other = _edge(first), _edge(second)
    return max(_percentile_95(_squared_gaps(*one, *other)), _percentile_95(_squared_gaps(*other, *one)))


@kernel
def _edge(region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of the edge's pixels, row after row, and where each row starts among them."""
    height, width = region.shape
    pixels, marks = region.view(np.uint8), np.zeros(width + 8 - width % 8, np.uint8)
    words, outside = marks.view(np.uint64), np.zeros(width, np.uint8)
    columns, starts, count = np.empty(region.size, np.int32), np.zeros(height + 1, np.int64), 0
    for row in range(height):
        here = pixels[row]
        above, below = pixels[row - 1] if row else outside, pixels[row + 1] if row + 1 < height else outside
        for x in range(width - 2):
            marks[x + 1] = here[x + 1] & ~(here[x] & here[x + 2] & above[x + 1] & below[x + 1])
        marks[0], marks[width - 1] = here[0], here[width - 1]
        for word in range(len(words)):
            if words[word]:
                for x in range(8 * word, 8 * word + 8):
                    if marks[x]:
                        columns[count] = x
                        count += 1
        starts[row + 1] = count
    return columns[:count], starts


@kernel
def _squared_gaps(
    columns: np.ndarray, starts: np.ndarray, targets: np.ndarray, target_starts: np.ndarray
) -> np.ndarray:
    """From each pixel of one edge to the nearest of another, searching ever farther rows while they can be nearer."""
    height, gaps = len(starts) - 1, np.empty(len(columns), np.int64)
    for row in range(height):
        for index in range(starts[row], starts[row + 1]):
            x, best, rise = columns[index], 1 << 62, 0
            while rise < height and rise * rise < best:
                for other in (row - rise, row + rise):
                    if 0 <= other < height and target_starts[other] < target_starts[other + 1]:
                        low, high = target_starts[other], target_starts[other + 1] - 1
                        while high - low > 1:
                            middle = (low + high) >> 1
                            low, high = (middle, high) if targets[middle] < x else (low, middle)
                        best = min(best, min(abs(targets[low] - x), abs(targets[high] - x)) ** 2 + rise * rise)
                rise += 1
            gaps[index] = best
    return gaps


@kernel
def _percentile_95(squares: np.ndarray) -> float:
    """Of their roots, interpolated as `numpy.percentile` does. Bisection compiles far faster than a sort."""
    place = 0.95 * (len(squares) - 1)
    under, over = math.sqrt(_ranked(squares, int(place))), math.sqrt(_ranked(squares, math.ceil(place)))
    return under + (over - under) * (place - int(place))


@kernel
def _ranked(values: np.ndarray, rank: int) -> int:
    low, high = 0, values.max()
    while low < high:
        middle, count = (low + high) >> 1, 0
        for index in range(len(values)):
            count += values[index] <= middle
        low, high = (low, middle) if count > rank else (middle + 1, high)
    return low
