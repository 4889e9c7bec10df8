"""Gradients, connected pieces and reflections."""

from collections.abc import Callable

import cv2
import numpy as np

from iris_studio.base.kernels import kernel


def gradients(grey: np.ndarray, *, sigma: float = 0, size: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """float32 Sobel responses along x and y, after a Gaussian blur if `sigma` is given."""
    pixels: np.ndarray = grey.astype(np.float32)
    if sigma:
        pixels = cv2.GaussianBlur(pixels, (0, 0), sigma)
    return cv2.Sobel(pixels, cv2.CV_32F, 1, 0, ksize=size), cv2.Sobel(pixels, cv2.CV_32F, 0, 1, ksize=size)


def pieces(marked: np.ndarray, keep: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """The 8-connected pieces of a boolean image for which `keep(width, height, area)` holds."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    kept = keep(*stats[:, 2:].T)
    kept[0] = False
    return kept.take(np.asarray(labels, np.int32))


def disc(diameter: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def grown(marked: np.ndarray, element: np.ndarray) -> np.ndarray:
    return cv2.dilate(marked.view(np.uint8), element).view(bool)


def inpainted(grey: np.ndarray, reflections: np.ndarray) -> np.ndarray:
    return cv2.inpaint(grey, reflections.view(np.uint8), 2, cv2.INPAINT_NS)


def level_of_rank(grey: np.ndarray, rank: float) -> int:
    """The grey level of the pixel that has `rank` darker ones."""
    return min(int(np.searchsorted(np.bincount(grey.ravel()).cumsum(), rank)), 255)


@kernel
def without_bright_holes(grey: np.ndarray) -> np.ndarray:
    """Grey reconstruction from the border: a bright spot sinks to the level of its darkest way out."""
    height, width = grey.shape
    filled = grey.copy()
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            filled[y, x] = 0
    # Two passes each way reach all but spiral paths, which an eye does not have.
    for _ in range(2):
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                filled[y, x] = min(grey[y, x], max(filled[y, x], filled[y - 1, x], filled[y, x - 1]))
        for y in range(height - 2, 0, -1):
            for x in range(width - 2, 0, -1):
                filled[y, x] = min(grey[y, x], max(filled[y, x], filled[y + 1, x], filled[y, x + 1]))
    return filled
