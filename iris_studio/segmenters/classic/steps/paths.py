"""Edge-keeping smoothing of a polar image, and the best closed path through it."""

import cv2
import numpy as np

from iris_studio.base.kernels import kernel

_SWEEPS = 100


def smoothed(unwrapped: np.ndarray) -> np.ndarray:
    """float32. Neighbours a and b mix with the weight min(a, b) / max(1, |a − b|), so strong edges stay sharp."""
    padded = cv2.copyMakeBorder(unwrapped, 0, 0, 1, 1, cv2.BORDER_WRAP)
    pixels = cv2.copyMakeBorder(padded, 1, 1, 0, 0, cv2.BORDER_REPLICATE).astype(np.float32)
    _diffuse(pixels, _SWEEPS)
    return pixels[1:-1, 1:-1]


@kernel
def _mix(a: np.float32, b: np.float32) -> np.float32:
    return min(a, b) / max(np.float32(1), abs(a - b))


@kernel
def _diffuse(pixels: np.ndarray, sweeps: int) -> None:
    """Update the black and the white squares of a checkerboard in turn, leaving the one-pixel border as it is."""
    height, width = pixels.shape
    mixed = np.empty(width, np.float32)
    for sweep in range(sweeps):
        for y in range(1, height - 1):
            # Whole rows vectorise, which is quicker than computing only the half that is kept.
            for x in range(width - 2):
                here = pixels[y, x + 1]
                left, right, up, down = pixels[y, x], pixels[y, x + 2], pixels[y - 1, x + 1], pixels[y + 1, x + 1]
                a, b, c, d = _mix(here, left), _mix(here, right), _mix(here, up), _mix(here, down)
                mixed[x] = (here + a * left + b * right + c * up + d * down) / (np.float32(1) + a + b + c + d)
            for x in range((y + sweep) % 2, width - 2, 2):
                pixels[y, x + 1] = mixed[x]


@kernel
def best_path(gains: np.ndarray) -> np.ndarray:
    """The row in each column of the path with the largest sum that moves by one row at most, also across the seam."""
    height, width = gains.shape
    totals = np.zeros((width + 1, height), np.float32)
    for x in range(width):
        for y in range(height):
            totals[x + 1, y] = gains[y, x] + max(
                totals[x, max(y - 1, 0)], totals[x, y], totals[x, min(y + 1, height - 1)]
            )
    end = 0
    for y in range(height):
        if totals[width, y] > totals[width, end]:
            end = y
    path = np.empty(width, np.int64)
    path[width - 1] = end
    for x in range(width - 2, -1, -1):
        # Only rows from which the path can still close.
        low, high = max(path[x + 1] - 1, end - x - 1, 0), min(path[x + 1] + 1, end + x + 1, height - 1)
        path[x] = min(max(path[x + 1], low), high)
        for y in range(low, high + 1):
            if totals[x + 1, y] > totals[x + 1, path[x]]:
                path[x] = y
    return path
