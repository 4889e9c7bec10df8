"""Pictures with no eye in them."""

import string

import cv2
import numpy as np

from iris_studio.synthetic.patterns import smooth_noise
from training.draws import Random, log_uniform


def clutter(size: tuple[int, int], random: Random, *, colour: bool) -> np.ndarray:
    """Clouds, noise, heaps of shapes or text, as a uint8 grey or RGB picture."""
    grey = _grey_clutter(size, random)
    if not colour:
        return grey
    palette = np.linspace(0, 255, 5)[:, None] * random.uniform(0.5, 1.2, (5, 3)) + random.normal(0, 20, (5, 3))
    return cv2.convertScaleAbs(cv2.resize(palette.clip(0), (3, 256)))[grey]


def _grey_clutter(size: tuple[int, int], random: Random) -> np.ndarray:
    picture = np.full(size, random.uniform(40, 230), np.float32)
    for _ in range(random.integers(0, 4)):
        cells = (int(log_uniform(random, 2, 120)), int(log_uniform(random, 2, 120)))
        picture += log_uniform(random, 3, 50) * smooth_noise(random, cells, size)
    canvas = cv2.convertScaleAbs(picture)
    kinds, side = random.choice(5, random.integers(1, 4)), max(size)
    for _ in range(int(log_uniform(random, 0.7, 150))):
        kind, tone = random.choice(kinds), float(random.choice([random.uniform(0, 255), random.uniform(0, 50)]))
        at, extent = random.uniform(0, side, 2), side * log_uniform(random, 0.03, 0.5)
        x, y = (int(value) for value in at)
        if kind == 0:
            axes = (extent, extent * min(random.uniform(0.3, 1.5), 1))
            cv2.ellipse(canvas, (tuple(at), axes, random.uniform(0, 180)), tone, -1, cv2.LINE_AA)
        elif kind == 1:
            cv2.fillPoly(canvas, [(at + random.normal(0, extent / 2, (4, 2))).astype(np.int32)], tone, cv2.LINE_AA)
        elif kind == 2:
            end = (at + random.normal(0, extent, 2)).astype(int).tolist()
            cv2.line(canvas, (x, y), end, tone, int(log_uniform(random, 1, 8)), cv2.LINE_AA)
        elif kind == 3:
            words = "".join(random.choice(list(string.ascii_letters + string.digits + "oO0@ "), 8))
            cv2.putText(
                canvas, words, (x - side // 3, y), 0, extent / 30, tone, int(log_uniform(random, 1, 6)), cv2.LINE_AA
            )
        else:
            cv2.circle(canvas, (x, y), int(extent / 2), tone, int(log_uniform(random, 1, 8)), cv2.LINE_AA)
    if random.random() < 0.6:
        canvas = _with_a_decoy(canvas, random)
    textured = canvas + random.uniform(0, 10) * smooth_noise(random, (60, 60), size) * (random.random() < 0.6)
    return cv2.convertScaleAbs(cv2.GaussianBlur(textured, (0, 0), log_uniform(random, 0.4, 3)))


def _with_a_decoy(canvas: np.ndarray, random: Random) -> np.ndarray:
    """Puts in the middle what most resembles an iris: a dark spot, a smooth hollow or a round sign."""
    side, kind, ink = len(canvas), random.random(), random.uniform(0, 70)
    if kind < 0.4:
        radius = int(side * log_uniform(random, 0.04, 0.35))
        return cv2.circle(canvas, (side // 2, side // 2), radius, ink, -1, cv2.LINE_AA)
    if kind < 0.65:
        outwards = np.hypot(*(np.indices(canvas.shape) - side / 2)) / (side * log_uniform(random, 0.2, 1.2))
        return cv2.convertScaleAbs(ink + (canvas - ink) * np.minimum(outwards, 1) ** log_uniform(random, 0.7, 2))
    sign, stroke = str(random.choice(list("@@©©®OQ0eG"))), int(log_uniform(random, 1, 9))
    scale = random.uniform(0.45, 0.8) * side / cv2.getTextSize(sign, 0, 1, stroke)[0][0]
    (width, height), _ = cv2.getTextSize(sign, 0, scale, stroke)
    return cv2.putText(canvas, sign, ((side - width) // 2, int(side / 2 + 0.35 * height)), 0, scale, ink, stroke)
