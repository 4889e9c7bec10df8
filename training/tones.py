"""The tones of skin, eye and hair, in near infrared and in visible light."""

import numpy as np

from iris_studio.synthetic.eyes import IRIS_COLOURS
from iris_studio.synthetic.scene import Tones
from training.draws import Random, log_uniform, tint


def infrared_tones(random: Random, *, dim: bool) -> Tones:
    """With `dim`, the lamp lights the skin well and the eyeball poorly, as an eye tracker's does."""
    if dim:
        iris = random.uniform(0.1, 0.35)
        sclera = iris * (1 + log_uniform(random, 0.15, 1.2))
        skin = min(sclera * random.uniform(0.95, 2), 0.9)
    else:
        iris = random.uniform(0.2, 0.8)
        sclera = min(iris * (1 + log_uniform(random, 0.05, 1.3)), 1.05)
        skin = min(max(sclera * random.uniform(0.7, 1.45), iris * random.uniform(0.85, 1.3)), 1.1)
    inner = iris * random.uniform(0.7, 1.3)
    faint = random.random() < (0.6 if dim else 0.12)
    pupil = min(inner, iris) * (random.uniform(0.4, 0.92) if faint else random.uniform(0, 0.4))
    if random.random() < 0.03:
        pupil = max(inner, iris) * random.uniform(1.3, 2.5)  # a lamp on the camera's axis lights the retina
    hair = iris * random.uniform(0.4, 1.3) if dim else iris * random.uniform(0, 0.65)
    return Tones((skin,), (sclera,), (iris,), (inner,), (pupil,), (hair,), (random.uniform(0.7, 0.98),))


def visible_tones(random: Random, *, well_lit: bool) -> Tones:
    """Most of the world's irises are dark brown, and then the pupil hardly shows unless they are `well_lit`."""
    uniform = random.uniform
    if not well_lit and random.random() < 0.55:
        redness = uniform(0.1, 1)
        outer = log_uniform(random, 0.05, 0.3) * np.array([1, 1 - 0.45 * redness, 1 - 0.75 * redness])
        inner = outer * uniform(0.75, 1.25) * tint(random, 3, 0.1)
    else:
        first, second = (np.array(IRIS_COLOURS[index]) for index in random.integers(len(IRIS_COLOURS), size=2))
        level = uniform(0.9, 1.6) if well_lit else uniform(0.45, 1.3)
        outer, inner = (first + uniform(0, 0.4) * (second - first)) * level * tint(random, 3, 0.12)
    pupil = min(min(outer.mean(), inner.mean()) * uniform(0.15, 1), uniform(0.02, 0.14)) * tint(random, 3, 0.12)
    if random.random() < 0.02:
        pupil = uniform(0.3, 0.9) * np.array([1, uniform(0.1, 0.5), uniform(0.1, 0.3)])  # red-eye
    tan = uniform(0, 1) ** 1.7
    skin = ((1 - tan) * np.array([0.9, 0.7, 0.6]) + tan * np.array([0.33, 0.2, 0.14])) * tint(random, 3, 0.07)
    sclera = np.array([1, uniform(0.93, 1), 0.94]) * tint(random, 3, 0.06) * max(uniform(0.5, 0.98), 1.5 * outer.mean())
    hair = np.array([1, 0.78, 0.6]) * (log_uniform(random, 0.02, 0.15) if random.random() < 0.85 else uniform(0.2, 0.6))
    flesh = np.array([uniform(0.8, 0.97), 0.6, 0.58]) ** uniform(0.5, 1.4)
    return Tones(*(tuple(tone.tolist()) for tone in (skin, sclera, outer, inner, pupil, hair, flesh)))
