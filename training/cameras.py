"""What spectacles, optics and cameras' processing do to a picture, and pictures with no eye in them."""

import string

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse
from iris_studio.synthetic.patterns import smooth_noise
from training.scenes import Random, spread


def photographed(grey: np.ndarray, limbus: Ellipse, random: Random) -> np.ndarray:
    picture, radius = grey.astype(np.float32) / 255, limbus.radius
    if random.random() < 0.12:
        _add_spectacles(picture, limbus, random)
    if random.random() < 0.25:
        # The nose or a window, mirrored faintly at one side of the cornea.
        patch = np.zeros_like(picture)
        centre = limbus.centre + radius * np.array(
            [random.choice([-1, 1]) * random.uniform(0.5, 1.1), random.normal(0, 0.2)]
        )
        cv2.ellipse(patch, (tuple(centre), tuple(radius * random.uniform(0.15, 0.6, 2)), 0), 1, -1)
        patch *= 1 + 0.4 * smooth_noise(random, (24, 24), grey.shape)
        picture += random.uniform(0.03, 0.2) * cv2.GaussianBlur(patch, (0, 0), radius * random.uniform(0.01, 0.04))
    if random.random() < 0.3:
        x, y = (np.linspace(-1, 1, side, dtype=np.float32) + random.normal(0, 0.3) for side in grey.shape[::-1])
        picture *= 1 / (1 + (spread(random, 0.1, 0.9) * (x**2 + y[:, None] ** 2)) ** random.uniform(1, 3))
    if random.random() < 0.08:
        picture = cv2.blur(picture, tuple(int(side) | 1 for side in random.uniform(0, 0.1 * radius, 2)))
    if random.random() < 0.35:
        soft = cv2.GaussianBlur(picture, (0, 0), radius * spread(random, 0.012, 0.05))
        picture += random.uniform(0.3, 2) * (picture - soft)
    grey = cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)
    if random.random() < 0.08:
        grey = cv2.createCLAHE(random.uniform(1, 3), (4, 4)).apply(grey)
    return grey


def exposed(grey: np.ndarray, random: Random) -> np.ndarray:
    """Another tone curve, and sometimes heavy noise or a poor JPEG. Quick enough to draw anew at every use."""
    black = random.uniform(0, 0.15) * (random.random() < 0.3)
    curve = np.clip((np.arange(256) / 255 - black) * spread(random, 0.85, 1.35), 0, 1) ** spread(random, 0.6, 1.6)
    flaw = random.random()
    if flaw < 0.15:
        gain = spread(random, 0.15, 0.7)
        curve = curve * gain + random.uniform(0, 1 - gain)
    grey = cv2.LUT(grey, np.rint(curve * 255).astype(np.uint8))
    if random.random() < 0.1:
        speckle = random.standard_normal(grey.shape, np.float32) * (random.uniform(0.02, 0.3) * grey.std())
        grey = cv2.convertScaleAbs(grey + speckle)
    if flaw > 0.88:
        grey = cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(spread(random, 8, 60))])[1], 0)
    return grey


def clutter(size: tuple[int, int], random: Random) -> np.ndarray:
    """Clouds, noise, heaps of shapes or text: stand-ins for every picture that is not of an eye."""
    picture = np.full(size, random.uniform(40, 230), np.float32)
    for _ in range(random.integers(0, 4)):
        cells = (int(spread(random, 2, 120)), int(spread(random, 2, 120)))
        picture += spread(random, 3, 50) * smooth_noise(random, cells, size)
    canvas = cv2.convertScaleAbs(picture)
    kinds, side = random.choice(5, random.integers(1, 4)), max(size)
    for _ in range(int(spread(random, 0.7, 150))):
        kind, tone = random.choice(kinds), float(random.choice([random.uniform(0, 255), random.uniform(0, 50)]))
        at, extent = random.uniform(0, side, 2), side * spread(random, 0.03, 0.5)
        x, y = (int(value) for value in at)
        if kind == 0:
            axes = (extent, extent * min(random.uniform(0.3, 1.5), 1))
            cv2.ellipse(canvas, (tuple(at), axes, random.uniform(0, 180)), tone, -1, cv2.LINE_AA)
        elif kind == 1:
            cv2.fillPoly(canvas, [(at + random.normal(0, extent / 2, (4, 2))).astype(np.int32)], tone, cv2.LINE_AA)
        elif kind == 2:
            end = (at + random.normal(0, extent, 2)).astype(int).tolist()
            cv2.line(canvas, (x, y), end, tone, int(spread(random, 1, 8)), cv2.LINE_AA)
        elif kind == 3:
            words = "".join(random.choice(list(string.ascii_letters + string.digits + "oO0@ "), 8))
            cv2.putText(canvas, words, (x - side // 3, y), 0, extent / 30, tone, int(spread(random, 1, 6)), cv2.LINE_AA)
        else:
            cv2.circle(canvas, (x, y), int(extent / 2), tone, int(spread(random, 1, 8)), cv2.LINE_AA)
    if random.random() < 0.4:
        # One dark spot in the middle is what most resembles a pupil.
        spot = int(side * spread(random, 0.04, 0.35))
        cv2.circle(canvas, (size[1] // 2, size[0] // 2), spot, random.uniform(0, 70), -1, cv2.LINE_AA)
    textured = canvas + random.uniform(0, 10) * smooth_noise(random, (60, 60), size) * (random.random() < 0.6)
    return cv2.convertScaleAbs(cv2.GaussianBlur(textured, (0, 0), spread(random, 0.4, 3)))


def _add_spectacles(picture: np.ndarray, limbus: Ellipse, random: Random) -> None:
    radius = limbus.radius
    centre = tuple(limbus.centre + random.normal(0, 0.5, 2) * radius)
    rim = (centre, (radius * random.uniform(6, 9), radius * random.uniform(3.4, 5.5)), random.normal(0, 6))
    cv2.ellipse(picture, rim, random.uniform(0, 1) ** 3, max(int(radius * random.uniform(0.08, 0.5)), 1))
    glare = np.zeros_like(picture)
    for _ in range(random.integers(1, 5)):
        centre = tuple(limbus.centre + random.normal(0, 1.1, 2) * radius)
        extent = radius * spread(random, 0.12, 0.8)
        patch = (centre, (extent, extent * random.uniform(0.5, 1)), random.uniform(0, 180))
        cv2.ellipse(glare, patch, spread(random, 0.15, 2), -1)
    picture += cv2.GaussianBlur(glare, (0, 0), radius * random.uniform(0.01, 0.06))
