"""Generated eyes with exact ground truth. The same arguments always give the same capture."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.synthetic.painting import paint
from iris_studio.synthetic.patterns import iris_pattern
from iris_studio.synthetic.scene import Glint, Lashes, Scene, Tone, Tones, lid_through

_PATTERN, _ANATOMY, _CAPTURE = range(3)
_HARD_SHARE = 0.08
"""The share of captures that are blurred, half shut and turned further."""

IRIS_COLOURS = (
    ((0.36, 0.21, 0.11), (0.31, 0.16, 0.08)),
    ((0.25, 0.15, 0.09), (0.22, 0.12, 0.07)),
    ((0.42, 0.36, 0.20), (0.45, 0.27, 0.11)),
    ((0.36, 0.44, 0.34), (0.47, 0.38, 0.19)),
    ((0.35, 0.47, 0.58), (0.46, 0.50, 0.52)),
    ((0.44, 0.49, 0.52), (0.48, 0.43, 0.33)),
)
"""Outer and inner zone: brown, dark brown, hazel, green, blue and grey."""


@dataclass(frozen=True, slots=True)
class Capture:
    image: np.ndarray
    """uint8: (height, width) in near infrared, (height, width, 3) RGB in colour."""
    truth: Segmentation
    rotation: float
    """How far the iris is turned, in radians, clockwise on screen."""


def generate_capture(
    seed: int,
    eye: int,
    capture: int,
    *,
    size: tuple[int, int] = (280, 320),
    colour: bool = False,
    diameter: float | None = None,
    rotation: float | None = None,
) -> Capture:
    """One picture of one eye. `size` is (height, width).

    `diameter` is that of an average iris in pixels, by default 70% of the shorter side.
    `rotation` takes the place of the capture's random one.
    """
    if min(seed, eye, capture) < 0:
        raise StudioError("The seed and the numbers of the eye and the capture must not be negative.")
    radius = float(0.7 * min(size) if diameter is None else diameter) / 2
    if not (min(size) >= 16 and radius >= 4):
        raise StudioError("A generated picture must be at least 16 pixels each way, and its iris 8 pixels across.")
    random = np.random.default_rng([_CAPTURE, seed, eye, capture])
    scene = _scene(np.random.default_rng([_ANATOMY, seed, eye]), random, size, radius, colour, rotation)
    image, clutter = paint(scene, _pattern(seed, eye), random)
    curves = (scene.pupil, scene.limbus, scene.upper_lid, scene.lower_lid)
    noise = Mask.of(clutter & ring_less_lids(Segmentation(*curves), size))
    return Capture(image, Segmentation(*curves, noise=noise), scene.rotation)


def colour_tones(random: np.random.Generator) -> Tones:
    """The colours of one person's eye in visible light."""
    outer, inner = IRIS_COLOURS[random.integers(len(IRIS_COLOURS))]
    tan = random.uniform(0, 1) ** 1.5
    skin = tuple(((1 - tan) * np.array([0.89, 0.71, 0.61]) + tan * np.array([0.48, 0.31, 0.22])).tolist())
    return Tones(skin, (0.90, 0.87, 0.85), outer, inner, (0.03, 0.03, 0.04), (0.07, 0.05, 0.04), (0.92, 0.60, 0.58))


@lru_cache(maxsize=64)
def _pattern(seed: int, eye: int) -> np.ndarray:
    return iris_pattern(np.random.default_rng([_PATTERN, seed, eye]))


def _infrared_tones(random: np.random.Generator) -> Tones:
    def between(low: float, high: float) -> Tone:
        return (random.uniform(low, high),)

    iris = between(0.42, 0.58)
    return Tones(between(0.72, 0.85), between(0.74, 0.86), iris, iris, between(0.05, 0.12), (0.12,), (0.84,))


def _scene(
    person: np.random.Generator,
    moment: np.random.Generator,
    size: tuple[int, int],
    radius: float,
    colour: bool,
    rotation: float | None,
) -> Scene:
    """`person` draws what all captures of the eye share, and `moment` what changes between them."""
    hardship = moment.uniform(0.4, 1) * (moment.random() < _HARD_SHARE)
    turn = moment.normal(0, 0.022 + 0.05 * hardship)
    turn = turn if rotation is None else float(rotation)
    radius *= person.uniform(0.94, 1.06) * moment.uniform(0.98, 1.02)
    x, y = ((side - 1) / 2 + radius * moment.uniform(-0.12, 0.12) for side in size[::-1])
    oval = person.uniform(0, 0.025)
    limbus = Ellipse(x, y, radius * (1 + oval), radius * (1 - oval), person.normal(0, 0.2) + turn)
    opening, oval = radius * (person.uniform(0.32, 0.45) + moment.uniform(-0.06, 0.06)), person.uniform(0, 0.035)
    dx, dy = (radius * person.normal(0, 0.022, 2)).tolist()
    pupil = Ellipse(x + dx, y + dy, opening * (1 + oval), opening * (1 - oval), person.uniform(0, np.pi) + turn)

    top = max(person.uniform(0.72, 1.0) + moment.normal(0, 0.05) - 0.25 * hardship, opening / radius + 0.08)
    bottom = person.uniform(0.86, 1.05) + moment.normal(0, 0.03)
    slant = person.normal(0, 0.05) + float(np.clip(turn, -0.3, 0.3))
    lamp = np.add(pupil.centre, radius * moment.normal(0, 0.025, 2))
    lamp_x, lamp_y = (lamp + radius * np.array((0.2, -0.24) if colour else (0.07, 0.1))).tolist()
    return Scene(
        size,
        pupil,
        limbus,
        lid_through(x, y - top * radius, slant, person.uniform(0.2, 0.29) / radius),
        lid_through(x, y + bottom * radius, slant, -person.uniform(0.14, 0.21) / radius),
        upper_lashes=Lashes(
            int(person.integers(90, 170)),
            person.uniform(0.45, 0.7),
            person.uniform(-0.8, 0.55) + 0.3 * hardship,
            person.uniform(0.03, 0.08),
            sweep=person.normal(0, 0.2),
        ),
        lower_lashes=Lashes(int(person.integers(30, 60)), 0.28, -0.8, person.uniform(0.1, 0.16), 0.01),
        glints=(Glint((lamp_x, lamp_y), 0.07 if colour else 0.05),),
        rotation=turn,
        strain=moment.uniform(0.022, 0.034) + 0.04 * hardship,
        relief=1.9 if colour else 1.2,
        limbus_softness=0.025 if colour else 0.04,
        limbal_ring=person.uniform(0.08, 0.2) + 0.3 * colour,
        crease=person.uniform(0.3, 0.55),
        blur=max((moment.uniform(0.5, 0.9) + 1.6 * hardship) * radius / 100, 0.4),
        noise=moment.uniform(0.006, 0.012),
        tones=colour_tones(person) if colour else _infrared_tones(person),
    )
