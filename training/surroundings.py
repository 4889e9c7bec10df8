"""The light and shade about an eye: the face's relief, brows and make-up, and what the cornea mirrors."""

from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.geometry.boundaries import TAU, rotation
from iris_studio.synthetic.painting import bump
from iris_studio.synthetic.patterns import smooth_noise
from iris_studio.synthetic.scene import Lighting, Scene
from training.draws import Random, either_sign, log_uniform, tint
from training.scenes import Camera


class _Grid(NamedTuple):
    """Each pixel's place, in limbic radii: from the iris's centre, and on the open side of each lid."""

    x: np.ndarray
    y: np.ndarray
    below_upper: np.ndarray
    above_lower: np.ndarray


def varied_lighting(scene: Scene, camera: Camera, random: Random) -> tuple[Lighting, np.ndarray]:
    """The lighting, and the boolean image of the reflections in it that hide the iris."""
    limbus, channels = scene.limbus, len(scene.tones.skin)
    columns = np.arange(scene.size[1], dtype=np.float32)
    rows = np.arange(scene.size[0], dtype=np.float32)[:, None]
    places = (
        columns - limbus.x,
        rows - limbus.y,
        rows - scene.upper_lid.height(columns),
        scene.lower_lid.height(columns) - rows,
    )
    grid = _Grid(*(place / np.float32(limbus.radius) for place in places))
    if not scene.upper_lashes.count or (camera is Camera.IRIS_SENSOR and random.random() < 0.3):
        return Lighting(), np.zeros(scene.size, bool)

    light = _face_light(scene, grid, random, harsh=camera is Camera.PHOTOGRAPH)
    skin = light * _skin_shade(scene, grid, random)
    if channels == 3:
        # Skin reddens in its shadows and blotches, and two lamps seldom have one colour.
        skin = np.array([skin ** random.uniform(0.75, 1), skin, skin ** random.uniform(0.95, 1.15)])
        skin[1:] *= 1 + random.uniform(0, 0.07) * smooth_noise(random, (5, 5), scene.size)
        cast = 1 + (tint(random, 3, 0.05)[:, None, None] - 1) * np.tanh(grid.x / 2)
        skin, light = skin * cast, light * cast
    mirrored, hiding = _mirrored(scene, camera, grid, random)
    return Lighting(skin, light * _eyeball_shade(scene, camera, grid, random), mirrored), hiding


def _face_light(scene: Scene, grid: _Grid, random: Random, *, harsh: bool) -> np.ndarray:
    """Light from one side, the hollow of the socket, and the shadow of the nose or the brow."""
    uniform, depth = random.uniform, random.uniform(0.3, 1) if harsh else random.uniform(0, 0.7)
    wander = smooth_noise(random, (4, 4), scene.size)
    light = 1.1 + depth * uniform(-0.4, 0.4) * np.tanh(grid.x / uniform(1, 4)) + 0.05 * depth * wander
    socket = np.hypot((grid.x - uniform(-1.5, 1.5)) / uniform(1, 1.8), grid.y + uniform(-0.2, 1)) + 0.2 * wander
    light *= 1 - depth * uniform(0, 0.55) * bump(socket**2, uniform(2, 7))
    if random.random() < 0.4:
        towards = random.choice([0, np.pi, -np.pi / 2]) + random.normal(0, 0.4)
        across = grid.x * float(np.cos(towards)) + grid.y * float(np.sin(towards)) + 0.2 * wander - uniform(0, 3.5)
        light *= 1 - depth * uniform(0.15, 0.4) * (1 + np.tanh(across / log_uniform(random, 0.08, 1)))
    return np.maximum(light, 0.05)


def _skin_shade(scene: Scene, grid: _Grid, random: Random) -> np.ndarray:
    uniform, (x, y, below_upper, above_lower) = random.uniform, grid
    ragged = smooth_noise(random, (20, 20), scene.size)
    to_upper = np.hypot(below_upper, 1.5 * np.minimum(above_lower + 0.2, 0))
    shade = 1 - uniform(0, 0.5) * bump(to_upper, uniform(0.2, 0.9))
    if random.random() < 0.5:
        # The lashes run together into one dark band, thickest at the outer corner.
        width = uniform(0.08, 0.25) * (1 + uniform(-0.6, 0.6) * np.tanh(x))
        shade *= 1 - uniform(0.4, 0.95) * bump(np.square((to_upper + uniform(0, 0.02) * ragged) / width), 1)
    if random.random() < 0.2:
        liner = (above_lower + uniform(0.05, 0.25) + 0.02 * ragged) / uniform(0.05, 0.16)
        shade *= 1 - uniform(0.3, 0.9) * bump(np.square(liner), 1) * (below_upper > -0.1)
    if random.random() < 0.3:
        # A fold hoods the lid: it is lit, and ends in an edge.
        hood = np.clip((-below_upper - uniform(0.03, 0.35) - uniform(-0.1, 0.1) * x) * uniform(8, 30), 0, 1)
        shade += hood * (uniform(0.85, 1.2) - shade)
    shade *= 1 + uniform(-0.3, 0.25) * bump(above_lower + uniform(0.3, 1.2), uniform(0.15, 0.5))
    if random.random() < 0.7:
        arch = (y + scene.brow + 0.3 - 0.07 * x**2 + 0.04 * ragged) / uniform(0.3, 0.85)
        brow = bump(np.square(arch), 1) * bump(np.square((x - uniform(-1, 1)) / uniform(2, 4)), 1)
        shade *= 1 - uniform(0.2, 0.92) * brow
    return np.maximum(shade, 0.02)


def _eyeball_shade(scene: Scene, camera: Camera, grid: _Grid, random: Random) -> np.ndarray:
    """Edges that can pass for a limbus: a dusky band of sclera, a contact lens's rim, and shadows in the corners."""
    (xx, xy), (_, yy) = (np.linalg.inv(scene.limbus.matrix) * scene.limbus.radius).tolist()
    beyond = np.hypot(xx * grid.x + xy * grid.y, xy * grid.x + yy * grid.y) - 1
    shade = np.ones(beyond.shape, np.float32)
    if not camera.colour and random.random() < (0.85 if camera is Camera.EYE_TRACKER else 0.2):
        # The sclera is translucent where it meets the cornea, so it brightens only some way out.
        contrast = max(1 - scene.tones.iris[0] / scene.tones.sclera[0], 0)
        dusk = np.clip(0.5 + beyond / (2 * scene.limbus_softness), 0, 1) * bump(beyond, random.uniform(0.08, 0.25))
        shade -= contrast * random.uniform(0.3, 0.85) * dusk
    if random.random() < 0.06:
        shade *= 1 + random.normal(0, 0.1) * bump(beyond - random.uniform(0.1, 0.25), random.uniform(0.01, 0.03))
    for side in (-1, 1):
        if random.random() < 0.35:
            outwards = side * grid.x + random.uniform(-0.1, 0.35) * grid.y**2 - random.uniform(1.05, 1.9)
            shade *= 1 - random.uniform(0.1, 0.42) * (1 + np.tanh(outwards / log_uniform(random, 0.08, 0.5)))
    return shade


def _mirrored(scene: Scene, camera: Camera, grid: _Grid, random: Random) -> tuple[np.ndarray, np.ndarray]:
    uniform, pupil, channels = random.uniform, scene.pupil, len(scene.tones.skin)
    mirrored = np.zeros((channels, *scene.size), np.float32)
    on_cornea = np.clip((uniform(1, 1.25) - np.hypot(grid.x, grid.y)) * 8, 0, 1)

    def add(shape: np.ndarray, strength: float, warmth: float = 0) -> None:
        colour = tint(random, channels, 0.12) * (np.exp([warmth, 0, -warmth]) if channels == 3 else 1)
        mirrored[...] += (strength * colour).astype(np.float32)[:, None, None] * shape

    if camera is Camera.SLIT_LAMP or random.random() < 0.06:
        # A strong flash, often a ring, and the haze that it raises in the lens behind the pupil.
        dx, dy = random.normal(0, 0.06, 2).tolist()
        from_flash, size = (
            np.hypot(grid.x - dx, grid.y - dy),
            log_uniform(random, 0.04, 0.12 if camera is Camera.SLIT_LAMP else 0.35),
        )
        add(
            bump(np.square((from_flash - size) / uniform(0.012, 0.035)), 1), uniform(0.5, 1.5) * (random.random() < 0.7)
        )
        in_pupil = np.zeros(scene.size, np.float32)
        cv2.ellipse(in_pupil, (pupil.centre, (2 * pupil.a, 2 * pupil.b), np.degrees(pupil.tilt)), 1, -1)
        add(bump(from_flash, uniform(0.1, 0.4)) * (0.25 + 0.75 * in_pupil), uniform(0, 0.6))
    if camera is Camera.PHOTOGRAPH or random.random() < 0.12:
        for _ in range(random.poisson(1.2)):
            add(_window(scene, grid, random) * on_cornea, log_uniform(random, 0.05, 1), warmth=uniform(-0.3, 0.1))
    if camera is Camera.PHOTOGRAPH and random.random() < 0.15:
        # Out of doors the cornea mirrors the sky, down to a ragged horizon.
        horizon = uniform(-0.4, 0.4) + uniform(0.03, 0.2) * smooth_noise(random, (3, 16), scene.size)
        sky = np.clip((horizon - grid.y) * 20, 0, 1) * np.clip((grid.below_upper - uniform(0.05, 0.3)) * 6, 0, 1)
        add(sky * on_cornea, log_uniform(random, 0.05, 0.45), warmth=-0.25)
    hiding = mirrored.mean(axis=0) > max(0.4 * np.mean(scene.tones.iris), 0.08)
    if random.random() < (0.6 if camera.colour else 0.3):
        # The room or the nose, mirrored faintly.
        patches = np.clip(smooth_noise(random, (9, 9), scene.size) * uniform(0.5, 3) + uniform(-1, 0.7), 0, 1)
        add(patches * on_cornea, log_uniform(random, 0.01, 0.09))
    return mirrored, hiding


def _window(scene: Scene, grid: _Grid, random: Random) -> np.ndarray:
    """A bent pane with bars, a view through it, and the shadows of lashes across its top."""
    uniform = random.uniform
    x, y = (rotation(uniform(0, TAU)) @ (uniform(0, 0.95), 0)).tolist()
    width, height = log_uniform(random, 0.04, 0.35), log_uniform(random, 0.06, 0.4)
    across = grid.x - x + 0.6 * x * (grid.y - y) ** 2 + uniform(-0.3, 0.3) * (grid.y - y)
    down = grid.y - y + 0.6 * y * (grid.x - x) ** 2 + uniform(-0.3, 0.3) * (grid.x - x)
    pane = np.clip(np.minimum(width - np.abs(across), height - np.abs(down)) * log_uniform(random, 10, 60) + 0.5, 0, 1)
    if random.random() < 0.5:
        pane *= np.clip(np.minimum(np.abs(across - uniform(0, 0.1) * either_sign(random)), np.abs(down)) * 30, 0.2, 1)
    if random.random() < 0.4:
        pane *= np.clip(1 + down / height + smooth_noise(random, (4, 60), scene.size), 0, 1)
    return pane * np.clip(0.8 + uniform(0, 0.5) * smooth_noise(random, (24, 24), scene.size), 0, 1.3)
