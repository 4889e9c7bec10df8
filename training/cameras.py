"""What comes between an eye and its picture: hair, spectacles, optics and the camera's processing."""

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse, directions, rotation
from iris_studio.synthetic.hair import arcs
from iris_studio.synthetic.patterns import draw_curves, smooth_noise
from iris_studio.synthetic.scene import Scene
from training.draws import Random, either_sign, log_uniform, tint
from training.scenes import Camera


def photographed(image: np.ndarray, scene: Scene, camera: Camera, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """The uint8 picture, grey or RGB like `image`, and the boolean image of the hair and glare that were added."""
    picture, limbus = np.atleast_3d(image).transpose(2, 0, 1).astype(np.float32, order="C") / 255, scene.limbus
    radius, hidden = limbus.radius, np.zeros(scene.size, bool)
    if camera is not Camera.SLIT_LAMP:
        if random.random() < (0.2 if camera is Camera.PHOTOGRAPH else 0.05):
            hidden |= _add_hair(picture, scene, random)
        if random.random() < 0.15:
            hidden |= _add_spectacles(picture, limbus, random)
        if random.random() < 0.3:
            _add_background(picture, limbus, random)
    if random.random() < 0.3:
        x, y = (np.linspace(-1, 1, side, dtype=np.float32) + random.normal(0, 0.3) for side in scene.size[::-1])
        picture *= 1 / (1 + (log_uniform(random, 0.1, 0.9) * (x**2 + y[:, None] ** 2)) ** random.uniform(1, 3))
    if random.random() < (0.6 if camera is Camera.SLIT_LAMP else 0.02):
        # The instrument's own round field stop.
        x, y = (
            np.arange(side) - middle - random.normal(0, 0.08) * radius
            for side, middle in zip(scene.size[::-1], limbus.centre, strict=True)
        )
        picture *= np.clip(
            (random.uniform(1.12, 1.7) * radius - np.hypot(x, y[:, None])) * log_uniform(random, 0.2, 1), 0, 1
        )
    picture = cv2.merge(list(picture))
    if random.random() < 0.08:
        picture = cv2.blur(picture, tuple(int(side) | 1 for side in random.uniform(0, 0.1 * radius, 2)))
    if camera is not Camera.EYE_TRACKER and random.random() < 0.35:
        soft = cv2.GaussianBlur(picture, (0, 0), radius * log_uniform(random, 0.012, 0.05))
        picture += random.uniform(0.3, 1 if camera.colour else 2) * (picture - soft)
    image = cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)
    if not camera.colour and random.random() < 0.08:
        image = cv2.createCLAHE(random.uniform(1, 3), (4, 4)).apply(image)
    return image, hidden


def exposed(image: np.ndarray, random: Random) -> np.ndarray:
    """Another tone curve and white balance, and sometimes heavy noise or a poor JPEG. Quick enough for every use."""
    if image.ndim == 3 and random.random() < 0.1:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    elif image.ndim == 2 and random.random() < 0.04:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)  # infrared, through a colour sensor
    black = random.uniform(0, 0.15 if image.ndim == 2 else 0.05) * (random.random() < 0.3)
    gains = log_uniform(random, 0.8, 1.35) * tint(random, 3 if image.ndim == 3 else 1, 0.1)
    curve = np.clip((np.arange(256)[:, None] / 255 - black) * gains, 0, 1) ** log_uniform(random, 0.6, 1.6)
    if random.random() < 0.2:
        gain = log_uniform(random, 0.15, 0.7)
        curve = curve * gain + random.uniform(0, 1 - gain) * random.random()
    image = cv2.LUT(image, np.rint(curve * 255).astype(np.uint8)[None])
    if random.random() < 0.25:
        coarse = random.uniform(1, 2.5)
        grains = random.random((int(len(image) / coarse),) * 2 + image.shape[2:], np.float32) - 0.5
        strength = log_uniform(random, 0.05, 0.7) * float(image[::4, ::4].std())
        image = cv2.add(image, strength * cv2.resize(grains, image.shape[1::-1]), dtype=cv2.CV_8U)
    if random.random() < 0.12:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(log_uniform(random, 15, 80))]
        image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_UNCHANGED)
    return image


def _add_hair(picture: np.ndarray, scene: Scene, random: Random) -> np.ndarray:
    """A lock of hair that falls past the eye, and strays from it."""
    radius, lean = scene.limbus.radius, random.normal(0, 0.7)
    count, aside = int(log_uniform(random, 8, 500)), either_sign(random) * random.uniform(0.3, 3.5)
    # Only a thin lock may cross the iris.
    aside += np.sign(aside) * min(count / 150, 1.3)
    across = aside + random.normal(0, random.uniform(0.2, 0.6), count)
    turn = rotation(lean) * radius
    roots = np.column_stack([across, np.full(count, -6.0)]) @ turn + scene.limbus.centre
    tips = np.column_stack([random.normal(0, 0.3, count), random.uniform(4, 12, count)])
    bows = tips / 2 + np.column_stack([random.normal(random.normal(0, 0.5), 0.2, count), np.zeros(count)])
    strands, covered = arcs(roots, bows @ turn, tips @ turn), np.zeros(scene.size, bool)
    tone = np.array(scene.tones.hair, np.float32)[:, None, None]
    for part, gloss in ((strands, random.uniform(0.6, 2)), (strands[::5], random.uniform(1.5, 4))):
        canvas = np.zeros(scene.size, np.uint8)
        draw_curves(canvas, part, random.uniform(130, 255), 1 + (part is strands and count > 80))
        cover = cv2.GaussianBlur(canvas / np.float32(255), (0, 0), scene.blur + 0.2)
        picture += (np.minimum(tone * gloss, 0.8) - picture) * cover
        covered |= cover > 0.3
    return covered


def _add_spectacles(picture: np.ndarray, limbus: Ellipse, random: Random) -> np.ndarray:
    radius, size, channels = limbus.radius, picture.shape[1:], len(picture)
    half_axes = radius * np.array([random.uniform(2.8, 4.8), random.uniform(1.7, 3.2)])
    rounded = np.sign(directions(48)) * np.abs(directions(48)) ** random.uniform(0.45, 1)
    rim = (rounded + random.uniform(-0.35, 0.35, 2)) * half_axes @ rotation(random.normal(0, 0.1)) + limbus.centre
    lens, frame = np.zeros((2, *size), np.uint8)
    cv2.fillPoly(lens, [rim.astype(np.int32)], 1)
    haze = random.uniform(0, 0.12) * tint(random, channels, 0.3)[:, None, None]
    picture += lens * (haze - random.uniform(0, 0.35) * picture)
    draw_curves(frame, np.vstack([rim, rim[:1]])[None], 255, max(int(radius * log_uniform(random, 0.06, 0.6)), 1))
    colour = random.random() ** 3 * tint(random, channels, 0.3)[:, None, None]
    picture += (colour - picture) * cv2.GaussianBlur(
        frame / np.float32(255), (0, 0), radius * random.uniform(0.01, 0.06)
    )
    glare = np.zeros(size, np.float32)
    for _ in range(random.integers(0, 5)):
        centre = tuple(limbus.centre + random.normal(0, 1.1, 2) * radius)
        extent = radius * log_uniform(random, 0.12, 0.9)
        patch = (centre, (extent, extent * random.uniform(0.4, 1)), random.uniform(0, 180))
        cv2.ellipse(glare, patch, log_uniform(random, 0.1, 2), -1)
    glare = cv2.GaussianBlur(glare, (0, 0), radius * random.uniform(0.01, 0.06))
    picture += glare * (random.uniform(0.4, 1, (3, 1, 1)).astype(np.float32) if channels == 3 else 1)
    return (glare > 0.2) | (frame > 127)


def _add_background(picture: np.ndarray, limbus: Ellipse, random: Random) -> None:
    """The face ends at one side; and moles or nostrils lie on it."""
    size, radius = picture.shape[1:], limbus.radius
    x, y = np.arange(size[1], dtype=np.float32) - limbus.x, np.arange(size[0], dtype=np.float32)[:, None] - limbus.y
    beyond = (either_sign(random) * x + random.normal(0, 0.2) * y) / radius - random.uniform(2.3, 4.5)
    room = random.random() ** 2 * tint(random, len(picture), 0.3)[:, None, None]
    room = room * (1 + 0.25 * smooth_noise(random, (6, 6), size))
    picture += (room - picture) * np.clip(beyond * log_uniform(random, 2, 20), 0, 1)
    dx, dy = (rotation(random.uniform(0, 7)) @ (random.uniform(2.6, 4.5) * radius, 0)).tolist()
    spot = np.hypot(x - dx, (y - dy) * random.uniform(1, 1.8)) / (radius * log_uniform(random, 0.1, 1))
    picture *= 1 - random.uniform(0.3, 0.9) * np.clip((1 - spot) * random.uniform(1.5, 5), 0, 1)
