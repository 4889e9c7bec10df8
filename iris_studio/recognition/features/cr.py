"""The heights of the lightest and darkest paths through stripes of the texture (Rathgeb and Uhl)."""

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.bit_code import BitCode
from iris_studio.recognition.enhancement import equalise
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture

STRIPES, STRIPE_ROWS = 21, 3


class IntensityPaths(BitCode):
    title = "Light and dark paths"
    levels = 4 * STRIPES * COLUMNS

    def bits(self, texture: Texture) -> tuple[np.ndarray, None]:
        pixels = equalise(cv2.GaussianBlur(texture.pixels, (3, 3), 0), 64, 32)
        heights = np.concatenate([_lightest_paths(pixels), _lightest_paths(~pixels)])
        _smooth(heights)
        return np.concatenate([heights == 2, heights >= 1]).reshape(-1, COLUMNS), None


@kernel
def _lightest_paths(pixels: np.ndarray) -> np.ndarray:
    """Each stripe's path, end to end. It moves to a neighbouring row only where that is lighter than both others."""
    heights = np.ones(STRIPES * COLUMNS, np.uint8)
    for stripe in range(STRIPES):
        rows = pixels[STRIPE_ROWS * stripe :]
        height = 1
        for x in range(1, COLUMNS):
            top, middle, bottom = rows[0, x], rows[1, x], rows[2, x]
            from_middle = 1 + int(bottom > max(top, middle)) - int(top > max(middle, bottom))
            from_top, from_bottom = int(middle > top), 2 - int(middle > bottom)
            # A table in an integer: branches on the height would be guessed wrong half of the time.
            height = ((from_top | from_middle << 2 | from_bottom << 4) >> (2 * height)) & 3
            heights[stripe * COLUMNS + x] = height
    return heights


@kernel
def _smooth(heights: np.ndarray) -> None:
    """Flatten excursions of one column, then of three."""
    for at in range(1, len(heights) - 1):
        if heights[at - 1] == heights[at + 1]:
            heights[at] = heights[at - 1]
    for at in range(2, len(heights) - 2):
        if heights[at - 2] == heights[at + 2]:
            heights[at - 1] = heights[at] = heights[at + 1] = heights[at - 2]
