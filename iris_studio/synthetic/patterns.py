"""Textures: an iris's own pattern, and the noise that skin and sclera are made of."""

from functools import cache

import cv2
import numpy as np

from iris_studio.geometry.boundaries import TAU

ROWS, COLUMNS = 80, 640
_SUBPIXEL_BITS = 4


def smooth_noise(random: np.random.Generator, cells: tuple[int, int], shape: tuple[int, int]) -> np.ndarray:
    """Float32 noise of about unit deviation, with `cells` (rows, columns) independent values across `shape`."""
    return cv2.resize(random.standard_normal(cells, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def draw_curves(canvas: np.ndarray, curves: np.ndarray, value: float, thickness: int = 1) -> None:
    """Draw (count, points, 2) open curves on a uint8 canvas, anti-aliased and to a fraction of a pixel."""
    fixed = np.rint(curves * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    cv2.polylines(canvas, list(fixed), False, value, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def iris_pattern(random: np.random.Generator, *, ruff: float = 0.2) -> np.ndarray:
    """An unwrapped iris, (80, 640) float32: relative brightness about 0, with row 0 on the pupil.

    `ruff` is the darkness of the frill about the pupil.
    """
    radius, angle = np.mgrid[0:ROWS, 0:COLUMNS].astype(np.float32)
    depth = radius / (ROWS - 1)

    def around(rows: int, columns: int) -> np.ndarray:
        """Noise that closes on itself after one turn."""
        cells = np.tile(random.standard_normal((rows, columns), np.float32), 2)
        wide = cv2.resize(cells, (2 * COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)
        return wide[:, COLUMNS // 2 : COLUMNS // 2 + COLUMNS]

    collarette = random.uniform(0.22, 0.42) + 0.03 * around(1, 14) + 0.022 * around(1, 48)
    beyond = depth - collarette
    inner = 0.5 - 0.5 * np.tanh(beyond * 25)
    fibres = 0.6 * around(5, 250) + 0.5 * around(4, 110) + 0.35 * around(22, 200)
    fibres = cv2.remap(fibres, angle + 1.8 * around(7, 36), radius, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    pattern = fibres * random.uniform(0.04, 0.075) * (1.15 - 0.75 * depth + 0.5 * inner)
    pattern += (0.036 * around(9, 44) + 0.025 * around(5, 20)) * (1.2 - 0.6 * depth)
    pattern += random.uniform(0.04, 0.13) * np.exp(-np.square(beyond / 0.06)) * (1 + 0.5 * around(3, 50))
    pattern -= random.uniform(-0.03, 0.16) * inner

    openings = around(9, 72) + 0.3 * around(20, 170) - np.square((beyond - 0.06) / random.uniform(0.18, 0.45))
    openings -= random.uniform(0.7, 1.4)
    crypts = np.clip(openings * 3.5, 0, 1)
    rims = np.exp(-np.square((openings + 0.2) * 4))
    pattern += 0.05 * rims - crypts * (random.uniform(0.16, 0.3) - 0.07 * fibres)

    for place in random.uniform(0.62, 0.9, random.integers(1, 5)):
        furrow = np.exp(-np.square((depth - place - 0.015 * around(1, 9)) / 0.014))
        pattern -= 0.07 * furrow * np.clip(around(1, 8) + 0.4, 0, 1.3)
    pattern -= 0.22 * np.clip(around(10, 60) - 2.3, 0, 1)  # freckles
    pattern -= ruff * np.exp(-np.square(depth / 0.03)) * (1 + 0.3 * around(1, 130))
    return pattern.astype(np.float32)


@cache
def skin_grain() -> np.ndarray:
    """A sheet of pores and fine lines, of about unit deviation."""
    random, shape = np.random.default_rng(1), (512, 512)
    lines = np.abs(smooth_noise(random, (70, 26), shape)) + np.abs(smooth_noise(random, (50, 44), shape))
    grain = 0.55 * smooth_noise(random, (200, 170), shape) + 0.35 * smooth_noise(random, (24, 20), shape)
    return grain + 1.2 * (np.minimum(lines, 1) - 0.85)


@cache
def vessels() -> np.ndarray:
    """A sheet of the sclera's blood vessels, from 0 to 1."""
    random, canvas = np.random.default_rng(2), np.zeros((512, 512), np.uint8)
    for strength in (70, 130, 230):
        heading = random.normal(0, 0.6, (30, 1)) + random.normal(0, 0.35, (30, 28)).cumsum(axis=1) % TAU
        steps = 4 * np.stack([np.cos(heading), np.sin(heading)], axis=-1)
        draw_curves(canvas, random.uniform(0, 512, (30, 1, 2)) + steps.cumsum(axis=1), strength)
    return cv2.GaussianBlur(canvas.astype(np.float32) / 255, (0, 0), 0.9)
