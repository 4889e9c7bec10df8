"""Lashes and eyebrows, as the share of each pixel that they cover."""

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Parabola
from iris_studio.synthetic.patterns import draw_curves
from iris_studio.synthetic.scene import Lashes, Scene

_ALONG = np.linspace(0, 1, 7)[:, None]
_THINNEST_LINE = 1.4
"""The width in pixels of OpenCV's thinnest anti-aliased line. Finer hairs are drawn fainter."""


def hair_cover(scene: Scene, corners: tuple[float, float], random: np.random.Generator) -> np.ndarray:
    """A float32 image from 0 to 1. `corners` are the x at which the lids meet."""
    canvas = np.zeros(scene.size, np.uint8)
    radius = scene.limbus.radius
    for lid, lashes, inward in ((scene.upper_lid, scene.upper_lashes, 1), (scene.lower_lid, scene.lower_lashes, -1)):
        _draw(canvas, _lashes(lid, lashes, inward, corners, radius, random), lashes.width * radius, lashes.opacity)
    if scene.limbus.y - (scene.brow - 0.5) * radius > 0:
        _draw(canvas, _eyebrow(scene, random), 0.018 * radius, scene.upper_lashes.opacity)
    return cv2.GaussianBlur(canvas.astype(np.float32) * np.float32(1 / 255), (3, 3), 0.55)


def _lashes(
    lid: Parabola, lashes: Lashes, inward: int, corners: tuple[float, float], radius: float, random: np.random.Generator
) -> np.ndarray:
    count = lashes.count
    # Lashes stick together in tufts, whose members share a direction and lean towards one tip.
    tufts = max(count // 3, 1)
    tuft = random.integers(0, tufts, count)
    place = ((np.arange(tufts) + random.uniform(0, 1, tufts)) / tufts * 1.8 - 0.9)[tuft]
    aside = random.normal(0, 0.05, count)
    x = (corners[0] + corners[1] + place * (corners[1] - corners[0])) / 2 + aside * radius
    y = lid.height(x) - inward * radius * (lashes.setback + random.uniform(0, 0.07, count))
    length = lashes.length * radius * (1 - 0.4 * place**2) * random.uniform(0.45, 1.15, count)
    lean = lashes.sweep + 0.75 * place + random.normal(0, 0.16, tufts)[tuft] + random.normal(0, 0.07, count)
    droop = lashes.droop + random.normal(0, 0.16, tufts)[tuft] + random.normal(0, 0.1, count)
    roots = np.column_stack([x, y])
    sag = 0.3 + 0.3 * droop if inward > 0 else 0.15 + 0.3 * droop
    bows = np.column_stack([0.25 * lean + random.normal(0, lashes.curl, count), inward * sag]) * length[:, None]
    tips = np.column_stack([lean * length - 0.7 * aside * radius, inward * droop * length])
    return arcs(roots, bows, tips)


def _eyebrow(scene: Scene, random: np.random.Generator) -> np.ndarray:
    count, radius, side = int(random.integers(150, 600)), scene.limbus.radius, random.choice([-1, 1])
    across = random.uniform(-3, 3, count)
    height = scene.brow + 0.3 - 0.07 * across**2 + random.normal(0, 0.2, count)
    roots = np.column_stack([across, -height]) * radius + scene.limbus.centre
    tips = np.column_stack([side * random.uniform(0.2, 0.6, count), random.normal(0.08 * side * across, 0.13)]) * radius
    return arcs(roots, tips / 2 - (0, 0.07 * radius), tips)


def arcs(roots: np.ndarray, bows: np.ndarray, tips: np.ndarray) -> np.ndarray:
    """(n, 7, 2) points of quadratic Bézier curves. The control point and the end, (n, 2) each, start from the root."""
    return roots[:, None] + 2 * _ALONG * (1 - _ALONG) * bows[:, None] + _ALONG**2 * tips[:, None]


def _draw(canvas: np.ndarray, hairs: np.ndarray, width: float, opacity: float) -> None:
    """Hairs taper: the tips are thin and faint, and every other hair is a fine one."""
    for curves, share in ((hairs[:, 4:], 0.55), (hairs[::2, :5], 0.75), (hairs[1::2, :5], 1.1)):
        pixels = width * share
        if len(curves):
            draw_curves(canvas, curves, 255 * opacity * min(pixels / _THINNEST_LINE, 1), max(round(pixels - 0.7), 1))
