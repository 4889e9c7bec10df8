"""Where irises may be: the finder network's guesses, over a pyramid of crops of the whole image."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.base.networks import sigmoid
from iris_studio.geometry.boundaries import Ellipse, Point
from iris_studio.segmenters.auto.crops import Crop
from iris_studio.segmenters.auto.shipped import shipped_network

SMALLEST_DIAMETER = 40
"""Pixels. The pyramid stops once it would show an iris of this size."""

_LONG_SIDES = (56, 112, 224, 448)
_SEEN_DIAMETER = 13
"""The smallest iris that the finder knows, in pixels of its crop."""
_BLOCK = 16
_LEAST_SCORE, _STRONG = 0.15, 0.5
_PER_CROP = 3


class Guess(NamedTuple):
    score: float
    limbus: Ellipse


def guesses(image: np.ndarray, hint: Point | None) -> Iterator[Ellipse]:
    """Circles in a uint8 grey or RGB image that may be a limbus; with a hint, only those about that (x, y).

    Strong guesses come as soon as their scale is searched, from coarse to fine, and a few weak ones at the end.
    """
    height, width = image.shape[:2]
    weak: list[Guess] = []
    for long_side in _LONG_SIDES:
        step = max(height, width) / long_side
        columns, rows = (_BLOCK * math.ceil(side / step / _BLOCK) for side in (width, height))
        across, down = round(columns * step), round(rows * step)
        found = _peaks(image, Crop((width - across) // 2, (height - down) // 2, across, down, columns, rows), hint)
        yield from (guess.limbus for guess in found if guess.score >= _STRONG)
        weak += [guess for guess in found if guess.score < _STRONG]
        if step * _SEEN_DIAMETER <= SMALLEST_DIAMETER:
            break
    yield from (guess.limbus for guess in sorted(weak, key=lambda guess: -guess.score)[:_PER_CROP])


def _peaks(image: np.ndarray, crop: Crop, hint: Point | None) -> list[Guess]:
    logits, dx, dy, size = shipped_network("finder")(crop.planes(image))
    scores, radii = sigmoid(logits), crop.cell * np.exp(size.clip(-1, 3))
    centres = crop.cell_centres() + np.dstack([dx, dy]) * radii[..., None]
    if hint is not None:
        scores *= np.linalg.norm(centres - hint, axis=-1) < 0.8 * radii
    peaks = (scores == cv2.dilate(scores, np.ones((3, 3), np.uint8))) & (
        scores > (_LEAST_SCORE if hint is None else _LEAST_SCORE / 5)
    )
    found = sorted(np.dstack([scores, centres, radii])[peaks].tolist(), reverse=True)
    return [Guess(score, Ellipse.circle(x, y, radius)) for score, x, y, radius in found[:_PER_CROP]]
