"""The adaptive Hough transform: the point that most edge normals pass through, found on ever finer grids."""

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.geometry.boundaries import Point
from iris_studio.segmenters.classic.steps.scene import NotFound, WorkingImage

_GRID = 51
_CELL = 5
"""Gradients must agree within squares of this side."""


def eye_centre(
    scene: WorkingImage, gx: np.ndarray, gy: np.ndarray, reflections: np.ndarray, *, weighted: bool
) -> Point:
    """`weighted` favours the middle of each search window."""
    lines = _normals(gx * ~reflections, gy * ~reflections)
    height, width = scene.shape
    x, y = scene.hint or ((width - 1) / 2, (height - 1) / 2)
    side = 1.5 * scene.pupil.high if scene.hint else float(max(height, width))
    bell = cv2.getGaussianKernel(_GRID, _GRID / 3, cv2.CV_32F)
    while side > 0.5 * _GRID / 8:
        cell = side / _GRID
        votes = cv2.GaussianBlur(_draw_lines(lines, x - side / 2, y - side / 2, cell, scene.iris.high), (0, 0), 1)
        _, best, _, (column, row) = cv2.minMaxLoc(votes * bell * bell.T if weighted else votes)
        if best == 0:
            break
        x, y, side = x + (column - _GRID // 2) * cell, y + (row - _GRID // 2) * cell, side / 2
    if not (0 <= x < width and 0 <= y < height):
        raise NotFound("no centre of an eye was found")
    return x, y


def _normals(gx: np.ndarray, gy: np.ndarray) -> np.ndarray:
    """Rows of x, y, unit gradient and strength, for the strongest fifth of the pixels where neighbours agree."""
    strength = cv2.magnitude(gx, gy)
    strong = strength > np.quantile(strength[::2, ::2], 0.8)
    sum_x, sum_y, total = (cv2.blur(field * strong, (_CELL, _CELL)) for field in (gx, gy, strength))
    y, x = np.nonzero(strong & (sum_x**2 + sum_y**2 > 0.5 * total**2))
    if not len(x):
        raise NotFound("the image has no edges")
    lengths = strength[y, x]
    return np.column_stack([x, y, gx[y, x] / lengths, gy[y, x] / lengths, lengths])


@kernel
def _draw_lines(lines: np.ndarray, left: float, top: float, cell: float, reach: float) -> np.ndarray:
    """Each line runs from its pixel towards the dark side, for at most `reach`."""
    votes = np.zeros((_GRID, _GRID), np.float32)
    half = _GRID / 2
    for line in range(len(lines)):
        x, y = (lines[line, 0] - left) / cell, (lines[line, 1] - top) / cell
        dx, dy = -lines[line, 2], -lines[line, 3]
        if abs((half - x) * dy - (half - y) * dx) > 1.42 * half:
            continue
        nearest = (half - x) * dx + (half - y) * dy
        for step in range(int(max(0, nearest - 1.42 * half)), int(min(reach / cell, nearest + 1.42 * half))):
            column, row = x + step * dx, y + step * dy
            if 0 <= column < _GRID and 0 <= row < _GRID:
                votes[int(row), int(column)] += lines[line, 4]
    return votes
