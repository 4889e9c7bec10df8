"""Paints a scene, layer on layer. Colour pictures are (3, height, width) float32 until they are developed."""

import math

import cv2
import numpy as np

from iris_studio.geometry.boundaries import TAU, Ellipse
from iris_studio.synthetic.hair import hair_cover
from iris_studio.synthetic.patterns import COLUMNS, ROWS, skin_grain, smooth_noise, vessels
from iris_studio.synthetic.scene import Glint, Lighting, Scene, Tone

_WIDEST_EYE = 3.2
_EVEN = Lighting()


def paint(
    scene: Scene, pattern: np.ndarray, random: np.random.Generator, lighting: Lighting = _EVEN
) -> tuple[np.ndarray, np.ndarray]:
    """The uint8 picture, grey or RGB, and the boolean image of its lashes and reflections."""
    height, width = scene.size
    radius = scene.limbus.radius
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    # Both are in limbic radii, and positive on the open side of their lid.
    below_upper = (y - scene.upper_lid.height(x)) / np.float32(radius)
    above_lower = (scene.lower_lid.height(x) - y) / np.float32(radius)
    corners = _corners(scene)
    grain = _sheet(skin_grain(), scene, random)

    eye = _sclera(scene, x, corners, grain, random)
    _add_iris(eye, scene, pattern, random)
    eye *= 1 - scene.lid_shadow * bump(np.maximum(below_upper, 0), scene.shadow_reach)
    light = random.uniform(-0.3, 0.4) * scene.lid_shadow * bump(above_lower, random.uniform(0.05, 0.3))
    eye *= 1 - light + scene.mottle * smooth_noise(random, (6, 7), scene.size)
    eye *= lighting.on_eyeball
    eye += lighting.mirrored
    picture = _skin(scene, below_upper, above_lower, grain, random)
    picture *= lighting.on_skin
    opening = np.minimum(below_upper, above_lower)
    cover = np.minimum(below_upper * min(radius, 45), above_lower / scene.meniscus + 0.25)
    picture += (eye - picture) * np.clip(0.5 + cover, 0, 1)
    groove = bump(below_upper / random.uniform(0.015, 0.045) + 0.6, 1)
    picture *= 1 - scene.lid_line * groove * (above_lower > -0.05)
    # The tear film is a lens, and shows a dark image of the iris above it.
    film = bump(np.square(above_lower / scene.meniscus + 0.3), 0.25) * (below_upper > 0)
    picture *= 1 - scene.meniscus_shade * film * (0.35 + 0.65 * bump(np.square((x - scene.limbus.x) / radius), 0.7))

    shine = _reflections(scene, corners, random) * (opening > -0.03 - 0.6 * scene.meniscus)
    picture += shine
    hair = hair_cover(scene, corners, random)
    picture += (tone_planes(scene.tones.hair) - picture) * hair
    return _develop(picture, scene, random), (hair > 0.3) | (shine > 0.2)


def tone_planes(tone: Tone) -> np.ndarray:
    """A tone as a (channels, 1, 1) array."""
    return np.array(tone, np.float32)[:, None, None]


def bump(distance: np.ndarray, width: float) -> np.ndarray:
    """A bell that is 1 at distance 0, and cheaper than a Gaussian."""
    return np.square(1 / (1 + np.square(distance * np.float32(0.7 / width))))


def _corners(scene: Scene) -> tuple[float, float]:
    """The x at which the lids meet."""
    upper, lower, limbus = scene.upper_lid, scene.lower_lid, scene.limbus
    a, b, c = upper.a - lower.a, upper.b - lower.b, upper.c - lower.c
    half = math.sqrt(max(b * b - 4 * a * c, 0)) / (2 * a)
    reach = _WIDEST_EYE * limbus.radius
    left, right = max(-b / (2 * a) - half, limbus.x - reach), min(-b / (2 * a) + half, limbus.x + reach)
    return min(left, limbus.x - limbus.radius), max(right, limbus.x + limbus.radius)


def _sheet(texture: np.ndarray, scene: Scene, random: np.random.Generator) -> np.ndarray:
    """A random part of a texture, at the eye's scale."""
    step = max(min(random.uniform(80, 130) / scene.limbus.radius, 2.0), 0.2)
    placing = np.array([[step, 0, random.uniform(0, 200)], [0, step, random.uniform(0, 200)]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(texture, placing, scene.size[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


def _sclera(
    scene: Scene, x: np.ndarray, corners: tuple[float, float], grain: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    across = (2 * x - corners[0] - corners[1]) / (corners[1] - corners[0])
    flesh = tone_planes(scene.tones.flesh)
    caruncle = np.clip((across * int(random.choice([-1, 1])) - 0.74) * 12, 0, 1)
    blood = _sheet(vessels(), scene, random) * (0.2 + np.abs(across)) + caruncle * (0.9 + 0.25 * grain)
    left, right = (scene.corner_shade * random.uniform(0.15, 1, 2)).tolist()
    outwards = (x - scene.limbus.x) / scene.limbus.radius
    roundness = 1 - (1 - bump(outwards, 1.6)) * np.where(outwards < 0, np.float32(left), np.float32(right))
    return tone_planes(scene.tones.sclera) * roundness * (1 - (1 - flesh) * blood)


def _add_iris(eye: np.ndarray, scene: Scene, pattern: np.ndarray, random: np.random.Generator) -> None:
    pupil, limbus, tones = scene.pupil, scene.limbus, scene.tones
    rows, columns = _box(limbus.centre, max(limbus.a, limbus.b) * (1 + 3.5 * scene.limbus_softness), scene.size)
    if rows.start >= rows.stop or columns.start >= columns.stop:
        return
    y, x = (axis.astype(np.float32) for axis in np.ogrid[rows, columns])
    from_pupil = (np.hypot(*_unit(pupil, x, y)) - 1) * pupil.radius
    from_limbus = (np.hypot(*_unit(limbus, x, y)) - 1) * limbus.radius
    depth = np.clip(from_pupil / np.maximum(from_pupil - from_limbus, 1e-3), 0, 1)
    angle = np.arctan2(y - pupil.y - depth * (limbus.y - pupil.y), x - pupil.x - depth * (limbus.x - pupil.x))

    turn = angle - scene.rotation
    phases = random.uniform(0, TAU, 3).tolist()
    turn += scene.strain * (np.sin(2 * angle + 5 * depth + phases[0]) + np.sin(5 * angle - 7 * depth + phases[1]))
    row = depth + 5 * scene.strain * depth * (1 - depth) * np.sin(3 * angle + phases[2])
    if limbus.radius < 70:
        pattern = cv2.blur(pattern, (round(140 / limbus.radius) | 1, 3))
    relief = cv2.remap(
        pattern, turn * (COLUMNS / TAU), row * (ROWS - 1.001), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    iris = tone_planes(tones.iris) + (tone_planes(tones.inner_iris) - tone_planes(tones.iris)) * bump(
        depth + 0.8 * relief, 0.4
    )
    iris *= np.maximum(1 + scene.relief * relief, 0.15) * (1 - scene.limbal_ring * bump(1 - depth, scene.limbal_width))
    iris *= 1 + 2 * scene.mottle * depth * np.sin(angle + phases[1])
    iris += (tone_planes(tones.pupil) - iris) * np.clip(0.5 - from_pupil, 0, 1)
    softness = scene.limbus_softness * (1 + random.uniform(0, 0.4) * np.sin(angle + phases[0]))
    cover = 0.5 - 0.5 * np.tanh(from_limbus / (softness * limbus.radius))
    eye[:, rows, columns] += (iris - eye[:, rows, columns]) * cover


def _unit(ellipse: Ellipse, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in which the ellipse is the unit circle."""
    (xx, xy), (_, yy) = np.linalg.inv(ellipse.matrix).tolist()
    dx, dy = x - ellipse.x, y - ellipse.y
    return xx * dx + xy * dy, xy * dx + yy * dy


def _box(centre: tuple[float, float], reach: float, size: tuple[int, int]) -> tuple[slice, slice]:
    rows, columns = (
        slice(min(max(int(middle - reach), 0), limit), min(max(int(middle + reach) + 2, 0), limit))
        for middle, limit in zip(centre[::-1], size, strict=True)
    )
    return rows, columns


def _skin(
    scene: Scene, below_upper: np.ndarray, above_lower: np.ndarray, grain: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    wander = smooth_noise(random, (3, 5), scene.size)
    fold = below_upper + scene.crease * (1 + 0.07 * wander)
    shade = 1 + scene.grain * grain + 0.02 * wander
    fade = bump(np.minimum(below_upper + above_lower, 0), scene.crease_overhang)
    shade -= scene.crease_depth * (0.6 * bump(fold, 0.03) + 0.5 * bump(fold - 0.05, 0.16)) * fade
    shade -= 0.4 * scene.crease_depth * bump(above_lower + random.uniform(0.4, 0.9) + 0.05 * wander, 0.09) * fade
    roots = scene.upper_lashes.setback + 0.03
    shade *= 1 - scene.liner * bump(below_upper + roots, 0.09) * (above_lower > -0.15)
    shade *= 1 - scene.margin_shade * np.clip((below_upper + roots) * random.uniform(6, 30) + 1, 0, 1) * (
        above_lower > 0
    )
    shade += scene.wetness * np.maximum(grain - 1.3, 0) * 0.35

    # The lower lid shows its smooth, wet margin; the upper one's faces down and is in shade.
    setback = scene.lower_lashes.setback
    margin = bump(above_lower + setback / 2, setback / 2) * (below_upper > 0)
    shade += margin * (random.uniform(0.95, 1.2) - scene.margin_shade * random.uniform(0, 1) - shade)
    flesh = tone_planes(scene.tones.flesh)
    return tone_planes(scene.tones.skin) * shade * (1 + (flesh / flesh.max() - 1) * 0.6 * margin)


def _reflections(scene: Scene, corners: tuple[float, float], random: np.random.Generator) -> np.ndarray:
    limbus = scene.limbus
    glints = list(scene.glints)
    for lid, drop, most in ((scene.lower_lid, 0.4 * scene.meniscus, 9), (scene.upper_lid, 0.0, 3)):
        middle = limbus.x + random.normal(0, 0.2) * limbus.radius
        for x in random.normal(middle, 0.16 * limbus.radius, random.binomial(most, scene.wetness)).clip(*corners):
            y = lid.height(x) + (drop + random.uniform(-0.012, 0.012)) * limbus.radius
            glints.append(Glint((float(x), float(y)), random.uniform(0.005, 0.013), random.uniform(1, 2.5)))
    shine = np.zeros(scene.size, np.float32)
    for glint in glints:
        size = glint.radius * limbus.radius
        rows, columns = _box(glint.centre, 4 * size * max(glint.stretch, 1), scene.size)
        across = (np.arange(columns.start, columns.stop) - glint.centre[0]) / glint.stretch
        distance = np.hypot(across, np.arange(rows.start, rows.stop)[:, None] - glint.centre[1])
        halo = 0.3 * np.exp(-np.square(distance / (1.7 * size)))
        shine[rows, columns] += np.clip(size + 0.5 - distance, 0, 1) * 1.1 + halo
    return shine


def _develop(picture: np.ndarray, scene: Scene, random: np.random.Generator) -> np.ndarray:
    """What the lamp, the lens and the sensor make of the picture."""
    picture *= 255 + 255 * scene.uneven_light * smooth_noise(random, (3, 3), scene.size)
    speckle = (random.random(scene.size, np.float32) - 0.5) * (255 * math.sqrt(12) * scene.noise)
    planes = [cv2.GaussianBlur(plane, (0, 0), scene.blur) + speckle for plane in picture]
    return cv2.convertScaleAbs(np.maximum(cv2.merge(planes), 0))
