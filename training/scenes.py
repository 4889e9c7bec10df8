"""Generated eyes far more varied than any one sensor's, so that real ones fall somewhere among them."""

from dataclasses import replace
from enum import Enum, auto
from functools import cache

import numpy as np

from iris_studio.geometry.boundaries import TAU, Ellipse, Parabola, directions, rotation
from iris_studio.synthetic.patterns import iris_pattern, smooth_noise
from iris_studio.synthetic.scene import Glint, Lashes, Scene, lid_through
from training.draws import Random, either_sign, log_uniform
from training.tones import infrared_tones, visible_tones


class Camera(Enum):
    IRIS_SENSOR = auto()
    EYE_TRACKER = auto()
    PHOTOGRAPH = auto()
    SLIT_LAMP = auto()

    @property
    def colour(self) -> bool:
        return self in (Camera.PHOTOGRAPH, Camera.SLIT_LAMP)


def varied_pattern(random: Random) -> np.ndarray:
    """Adds rings that could pass for a boundary, and sometimes a smooth outer zone."""
    pattern = _stock_pattern(int(random.integers(400)))
    depth = np.linspace(0, 1, len(pattern), dtype=np.float32)[:, None]
    if random.random() < 0.6:
        pattern = pattern * (1 - random.uniform(0.3, 0.9) / (1 + np.exp((random.uniform(0.3, 0.7) - depth) * 12)))
    rings = smooth_noise(random, (int(random.integers(3, 12)), 1), (len(pattern), 1))
    return (pattern + random.uniform(0, 0.05) * rings).astype(np.float32)


def varied_scene(random: Random, camera: Camera, side: int, radius: float, *, shut: bool = False) -> Scene:
    """An iris of `radius` pixels in the middle of a square picture."""
    uniform = random.uniform
    tracker, colour = camera is Camera.EYE_TRACKER, camera.colour
    looks_aside = random.random() < {Camera.IRIS_SENSOR: 0.08, Camera.SLIT_LAMP: 0}.get(camera, 0.35)
    gaze = either_sign(random) * uniform(0.4, 1.4) if looks_aside else random.normal(0, 0.25)
    pupil, limbus = _boundaries(random, camera, side, radius, gaze if looks_aside else 0)
    upper_lid, lower_lid = _lids(random, camera, pupil, limbus, gaze, shut)
    dim = tracker and random.random() < 0.75
    rim_shade = uniform(-0.06, 0.25 if random.random() < 0.7 else 0.45) + colour * uniform(-0.1, 0.3)
    scene = Scene(
        (side, side),
        pupil,
        limbus,
        upper_lid,
        lower_lid,
        visible_tones(random, well_lit=camera is Camera.SLIT_LAMP) if colour else infrared_tones(random, dim=dim),
        *_lashes(random, camera, radius),
        _glints(random, camera, pupil, radius),
        rotation=uniform(0, TAU),
        strain=uniform(0, 0.03),
        relief=log_uniform(random, 0.15, 1.2) if tracker else log_uniform(random, 0.35, 2.6),
        limbus_softness=log_uniform(random, 0.02, 0.08 if colour else 0.11)
        if random.random() < 0.88
        else uniform(0.005, 0.03),
        limbal_ring=uniform(-0.35, 0) if random.random() < 0.04 else rim_shade,
        limbal_width=log_uniform(random, 0.12, 0.7),
        corner_shade=uniform(0, 0.7),
        lid_shadow=uniform(0, 0.85) * uniform(0.2, 1),
        shadow_reach=log_uniform(random, 0.08, 0.6),
        lid_line=uniform(0, 0.95) * uniform(0, 1) ** (3 if tracker else 1.5),
        liner=uniform(0, 1) * uniform(0, 1) ** (0.6 if colour else 1.5),
        margin_shade=uniform(0, 0.45),
        meniscus=log_uniform(random, 0.02, 0.12),
        meniscus_shade=uniform(0, 1) ** 2.5 * (0.5 if colour else 1),
        mottle=uniform(0, 0.06),
        crease=uniform(0.2, 1.0),
        crease_depth=uniform(0, 0.8) * uniform(0, 1),
        crease_overhang=log_uniform(random, 0.2, 1.5),
        brow=uniform(1.6, 3.6),
        grain=log_uniform(random, 0.01, 0.08),
        wetness=uniform(0, 1),
        uneven_light=uniform(0, 0.13),
        blur=max(log_uniform(random, 0.5, 1.3 if random.random() < (0.75, 0.2)[tracker] else 4) * radius / 100, 0.35),
        noise=log_uniform(random, 0.002, 0.015),
    )
    return _diagram(scene, random) if not (shut or tracker or colour) and random.random() < 0.05 else scene


def _boundaries(random: Random, camera: Camera, side: int, radius: float, gaze: float) -> tuple[Ellipse, Ellipse]:
    uniform, normal = random.uniform, random.normal
    x, y = side / 2 + uniform(-1, 1), side / 2 + uniform(-1, 1)
    if gaze:
        squash, tilt = (
            abs(gaze) * uniform(0, 0.22) * random.random() ** 0.3,
            normal(np.pi / 2, 0.6 if camera is Camera.EYE_TRACKER else 0.2),
        )
    elif random.random() < (0.6 if camera is Camera.EYE_TRACKER else 0.05):
        squash, tilt = uniform(0.03, 0.27), normal(0, 0.8)
    else:
        squash, tilt = abs(normal(0, 0.025)), normal(0, 0.8)
    limbus = Ellipse(x, y, radius * (1 + squash), radius * (1 - squash), tilt)
    ratio = uniform(0.25, 0.58) if camera is Camera.IRIS_SENSOR else uniform(0.2, 0.45)
    if random.random() < (0.3 if camera is Camera.IRIS_SENSOR else 0.15):
        ratio = uniform(0.14, 0.76)
    oval, room = abs(normal(0, 0.02 if camera.colour else 0.035)), 0.4 * (0.85 - ratio)
    dx, dy = (normal(0, 0.035 + 0.2 * squash, 2).clip(-room, room) * radius).tolist()
    own = Ellipse(0, 0, 1 + oval, 1 - oval, uniform(0, np.pi))
    return Ellipse.from_matrix((x + dx, y + dy), ratio * own.matrix @ limbus.matrix), limbus


def _lids(
    random: Random, camera: Camera, pupil: Ellipse, limbus: Ellipse, gaze: float, shut: bool
) -> tuple[Parabola, Parabola]:
    """`gaze` is how far the iris lies from the middle of the opening, in radii."""
    uniform, normal, radius = random.uniform, random.normal, limbus.radius
    top = uniform(-0.4 * pupil.radius / radius, 0.6) if random.random() < 0.2 else uniform(0.5, 1.15)
    bottom = uniform(0.4, 0.8) if random.random() < 0.2 and top > 0.2 else uniform(0.72, 1.2)
    upper_share = uniform(0.35, 0.8)
    if camera is Camera.EYE_TRACKER:
        # It looks up from below, so that the lower lid is flat or even arched.
        top, bottom, upper_share = uniform(0.4, 1.05), uniform(0.3, 1.05), uniform(0.6, 1.25)
    elif camera is Camera.SLIT_LAMP:
        top, bottom = uniform(0.85, 1.5), uniform(0.9, 1.5)
    half_width = max(uniform(1.7, 2.7), abs(gaze) + 0.85)
    bend = min(max(top + bottom, 1.1) / (half_width**2 - gaze**2), 0.7)
    slant, apart = normal(0, 0.08), normal(0, 0.07, 2)
    if shut:
        top, bend, upper_share, apart = uniform(0, 0.1) - bottom, 0.03, uniform(-7, 1), np.zeros(2)
    upper, lower = bend * upper_share, -bend * (1 - upper_share)
    return (
        lid_through(limbus.x, limbus.y - top * radius, slant + float(apart[0]) + 2 * upper * gaze, upper / radius),
        lid_through(limbus.x, limbus.y + bottom * radius, slant + float(apart[1]) + 2 * lower * gaze, lower / radius),
    )


def _lashes(random: Random, camera: Camera, radius: float) -> tuple[Lashes, Lashes]:
    uniform, coarse = random.uniform, max(1.0, (50 / radius) ** 0.5)
    hanging = random.random() < {Camera.IRIS_SENSOR: 0.6, Camera.PHOTOGRAPH: 0.3}.get(camera, 0.15)
    clumped = random.random() < (0.5 if camera is Camera.EYE_TRACKER else 0.2)
    upper = Lashes(
        int(log_uniform(random, 60, 420)),
        uniform(0.2, 0.8) if random.random() < 0.8 else uniform(0.8, 1.15),
        uniform(0.2, 1.0) if hanging else uniform(-1.2, 0.3),
        uniform(-0.03, 0.07) if random.random() < 0.4 else uniform(0.04, 0.22),
        log_uniform(random, 0.009, 0.06 if clumped else 0.026) * coarse,
        random.normal(0, 0.4),
        uniform(0.5, 1) ** (0.4 if camera.colour else 1),
        uniform(0.03, 0.25),
    )
    lower = Lashes(
        int(log_uniform(random, 12, 110)),
        uniform(0.15, 0.6),
        uniform(-1, 0) if random.random() < 0.9 else uniform(0, 0.6),
        uniform(0.07, 0.3),
        log_uniform(random, 0.007, 0.022) * coarse,
        random.normal(0, 0.4),
        uniform(0, 0.5) if camera is Camera.EYE_TRACKER else uniform(0.3, 1),
        uniform(0.05, 0.4),
    )
    return upper, lower


def _diagram(scene: Scene, random: Random) -> Scene:
    """A test chart's or an artificial eye's plain look: no lashes, and often no lids."""
    away = scene.limbus.radius * 20 * (random.random() < 0.6)
    return replace(
        scene,
        upper_lid=scene.upper_lid.moved(0, -away),
        lower_lid=scene.lower_lid.moved(0, away),
        upper_lashes=replace(scene.upper_lashes, count=0),
        lower_lashes=replace(scene.lower_lashes, count=0),
        relief=random.uniform(0, 3),
        limbus_softness=log_uniform(random, 0.005, 0.04),
        **dict.fromkeys(("limbal_ring", "lid_shadow", "lid_line", "liner", "margin_shade", "crease_depth"), 0.0),
        **dict.fromkeys(("mottle", "grain", "wetness", "uneven_light", "meniscus_shade", "corner_shade"), 0.0),
    )


@cache
def _stock_pattern(number: int) -> np.ndarray:
    return iris_pattern(np.random.default_rng([9, number]), ruff=0.45)


def _glints(random: Random, camera: Camera, pupil: Ellipse, radius: float) -> tuple[Glint, ...]:
    """Rings, pairs and single lamps, and stray reflections."""
    middle = pupil.centre + random.normal(0, 0.08 if random.random() < 0.65 else 0.3, 2) * radius
    # Rings of lamps belong mostly to iris sensors.
    kind = random.random() ** (1 if camera is Camera.IRIS_SENSOR else 0.35)
    if camera is Camera.EYE_TRACKER:
        middle += random.normal((0, 0.3), 0.2) * radius
    if kind < 0.35:
        lamps = directions(int(random.integers(4, 13))) @ rotation(random.uniform(0, TAU)) * random.uniform(0.1, 0.26)
        size = random.uniform(0.018, 0.042)
    elif kind < 0.6:
        lamps, size = (
            directions(2) @ rotation(random.normal(0, 0.4)) * random.uniform(0.05, 0.3),
            log_uniform(random, 0.02, 0.08),
        )
    else:
        lamps, size = np.zeros((int(kind < 0.93), 2)), log_uniform(random, 0.025, 0.14)
    if camera is Camera.EYE_TRACKER and len(lamps) < 3:
        size = max(size, random.uniform(0.02, 0.12))
    glints = [Glint(tuple(middle + lamp * radius), size, log_uniform(random, 0.8, 1.3)) for lamp in lamps]
    for _ in range(random.poisson(1.5)):
        glints.append(Glint(tuple(middle + random.normal(0, 0.6, 2) * radius), log_uniform(random, 0.004, 0.04)))
    return tuple(glints)
