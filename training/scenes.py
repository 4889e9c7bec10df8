"""Generated eyes far more varied than any one sensor's, so that real ones fall somewhere among them."""

from dataclasses import replace
from functools import cache

import numpy as np

from iris_studio.geometry.boundaries import TAU, Ellipse, directions, rotation
from iris_studio.synthetic.eyes import colour_tones
from iris_studio.synthetic.patterns import iris_pattern, smooth_noise
from iris_studio.synthetic.scene import Glint, Lashes, Scene, Tones, lid_through

Random = np.random.Generator


def spread(random: Random, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(low * (high / low) ** random.random())


def varied_pattern(random: Random) -> np.ndarray:
    """Adds rings that could pass for a boundary, and sometimes a smooth outer zone."""
    pattern = _stock_pattern(int(random.integers(400)))
    depth = np.linspace(0, 1, len(pattern), dtype=np.float32)[:, None]
    if random.random() < 0.6:
        pattern = pattern * (1 - random.uniform(0.3, 0.9) / (1 + np.exp((random.uniform(0.3, 0.7) - depth) * 12)))
    rings = smooth_noise(random, (int(random.integers(3, 12)), 1), (len(pattern), 1))
    return (pattern + random.uniform(0, 0.05) * rings).astype(np.float32)


def varied_scene(random: Random, size: tuple[int, int], radius: float, *, shut: bool = False) -> Scene:
    """An eye in the middle of the picture."""
    uniform, normal = random.uniform, random.normal
    x, y = size[1] / 2 + uniform(-1, 1), size[0] / 2 + uniform(-1, 1)
    squash = uniform(0.05, 0.2) if random.random() < 0.1 else abs(normal(0, 0.03))
    limbus = Ellipse(x, y, radius * (1 + squash), radius * (1 - squash), uniform(0, np.pi))
    ratio = uniform(0.14, 0.76) if random.random() < 0.3 else uniform(0.25, 0.58)
    oval = abs(normal(0, 0.035))
    offset = normal(0, 0.04 + 0.2 * squash, 2).clip(-0.4 * (0.85 - ratio), 0.4 * (0.85 - ratio)) * radius
    own = Ellipse(0, 0, 1 + oval, 1 - oval, uniform(0, np.pi))
    pupil = Ellipse.from_matrix((x + float(offset[0]), y + float(offset[1])), ratio * own.matrix @ limbus.matrix)

    top = uniform(-0.4 * ratio, 0.6) if random.random() < 0.18 else uniform(0.55, 1.2)
    bottom = uniform(0.45, 0.8) if random.random() < 0.15 and top > 0.2 else uniform(0.72, 1.2)
    if shut:
        bottom = uniform(0.2, 0.8)
        top = uniform(0, 0.1) - bottom
    slant = normal(0, 0.3 if random.random() < 0.1 else 0.1)
    lower_bend = uniform(0.05, 0.27)
    upper_bend = uniform(0.01 - lower_bend, 0.05) if shut else uniform(0.08, 0.36)
    hanging = random.random() < 0.55
    coarse = max(1.0, (50 / radius) ** 0.5)
    colour = random.random() < 0.1
    scene = Scene(
        size,
        pupil,
        limbus,
        lid_through(x, y - top * radius, slant + normal(0, 0.12 * (not shut)), upper_bend / radius),
        lid_through(x, y + bottom * radius, slant + normal(0, 0.1 * (not shut)), -lower_bend / radius),
        colour_tones(random) if colour else _tones(random),
        Lashes(
            int(spread(random, 50, 330)),
            uniform(0.2, 0.8) if random.random() < 0.8 else uniform(0.8, 1.15),
            uniform(0.2, 1.0) if hanging else uniform(-1, 0.3),
            uniform(-0.03, 0.07) if random.random() < 0.35 else uniform(0.04, 0.22),
            spread(random, 0.009, 0.026 if random.random() < 0.8 else 0.055) * coarse,
            normal(0, 0.4),
            uniform(0.5, 1),
            uniform(0.03, 0.25),
        ),
        Lashes(
            int(spread(random, 12, 110)),
            uniform(0.15, 0.6),
            uniform(-1, 0) if random.random() < 0.9 else uniform(0, 0.6),
            uniform(0.07, 0.3),
            spread(random, 0.007, 0.022) * coarse,
            normal(0, 0.4),
            uniform(0.4, 1),
            uniform(0.05, 0.4),
        ),
        _glints(random, pupil, radius),
        rotation=uniform(0, TAU),
        strain=uniform(0, 0.03),
        relief=spread(random, 0.35, 2.4),
        limbus_softness=spread(random, 0.025, 0.11) if random.random() < 0.85 else uniform(0.005, 0.03),
        limbal_ring=uniform(-0.06, 0.25 if random.random() < 0.7 else 0.45) + 0.2 * colour,
        limbal_width=spread(random, 0.12, 0.7),
        corner_shade=uniform(0, 0.7),
        lid_shadow=uniform(0, 0.75) * uniform(0.2, 1),
        shadow_reach=spread(random, 0.08, 0.6),
        lid_line=uniform(0, 0.95) * uniform(0, 1) ** 1.5,
        liner=uniform(0, 1) * uniform(0, 1) ** 1.5,
        margin_shade=uniform(0, 0.45),
        meniscus=spread(random, 0.02, 0.12),
        meniscus_shade=uniform(0, 1) ** 2.5,
        mottle=uniform(0, 0.06),
        crease=uniform(0.2, 0.8),
        crease_depth=uniform(0, 0.6) * uniform(0, 1),
        brow=uniform(1.6, 3.2),
        grain=spread(random, 0.01, 0.08),
        wetness=uniform(0, 1),
        uneven_light=uniform(0, 0.13),
        blur=max(spread(random, 0.5, 1.3 if random.random() < 0.8 else 4) * radius / 100, 0.35),
        noise=spread(random, 0.002, 0.015),
    )
    return _diagram(scene, random) if not shut and random.random() < 0.05 else scene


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
        limbus_softness=spread(random, 0.005, 0.04),
        **dict.fromkeys(("limbal_ring", "lid_shadow", "lid_line", "liner", "margin_shade", "crease_depth"), 0.0),
        **dict.fromkeys(("mottle", "grain", "wetness", "uneven_light", "meniscus_shade", "corner_shade"), 0.0),
    )


@cache
def _stock_pattern(number: int) -> np.ndarray:
    return iris_pattern(np.random.default_rng([9, number]), ruff=0.45)


def _tones(random: Random) -> Tones:
    iris = random.uniform(0.2, 0.72)
    sclera = min(iris * (1 + spread(random, 0.06, 1.3)), 1.05)
    skin = min(max(sclera * random.uniform(0.7, 1.45), iris * random.uniform(0.85, 1.3)), 1.1)
    inner = iris * random.uniform(0.7, 1.3)
    pupil = min(inner, iris) * (random.uniform(0.4, 0.8) if random.random() < 0.15 else random.uniform(0, 0.4))
    hair = iris * random.uniform(0, 0.65)
    return Tones((skin,), (sclera,), (iris,), (inner,), (pupil,), (hair,), (random.uniform(0.7, 0.98),))


def _glints(random: Random, pupil: Ellipse, radius: float) -> tuple[Glint, ...]:
    """Rings, pairs and single lamps, and stray reflections."""
    middle = pupil.centre + random.normal(0, 0.08 if random.random() < 0.65 else 0.3, 2) * radius
    kind = random.random()
    if kind < 0.35:
        lamps = directions(int(random.integers(4, 13))) @ rotation(random.uniform(0, TAU)) * random.uniform(0.1, 0.26)
        size = random.uniform(0.018, 0.042)
    elif kind < 0.6:
        lamps, size = (
            directions(2) @ rotation(random.normal(0, 0.4)) * random.uniform(0.05, 0.3),
            spread(random, 0.02, 0.08),
        )
    else:
        lamps, size = np.zeros((int(kind < 0.93), 2)), spread(random, 0.025, 0.14)
    glints = [Glint(tuple(middle + lamp * radius), size, spread(random, 0.8, 1.3)) for lamp in lamps]
    for _ in range(random.poisson(1.5)):
        glints.append(Glint(tuple(middle + random.normal(0, 0.6, 2) * radius), spread(random, 0.004, 0.04)))
    return tuple(glints)
