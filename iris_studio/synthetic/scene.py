"""Everything that decides what one generated picture shows. Lengths are in limbic radii unless they say pixels."""

import math
from dataclasses import dataclass

import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Parabola, Point

Tone = tuple[float, ...]
"""Brightness from 0 to 1: one value for near infrared, or red, green and blue."""


@dataclass(frozen=True, slots=True)
class Tones:
    skin: Tone
    sclera: Tone
    iris: Tone
    inner_iris: Tone
    pupil: Tone
    hair: Tone
    flesh: Tone
    """Multiplies the lid margins, the corners of the eye and its vessels."""


@dataclass(frozen=True, slots=True)
class Lashes:
    count: int
    length: float
    droop: float
    """1 hangs over the eye, 0 points at the camera and -1 curls away from the eye."""
    setback: float
    """The width of the lid's margin, between its edge and the roots."""
    width: float = 0.014
    sweep: float = 0.0
    """The sideways lean that all share."""
    opacity: float = 0.85
    curl: float = 0.1
    """How much single lashes bow to one side."""


@dataclass(frozen=True, slots=True)
class Glint:
    centre: Point
    """In pixels."""
    radius: float
    stretch: float = 1.0
    """Width over height."""


@dataclass(frozen=True, slots=True)
class Scene:
    size: tuple[int, int]
    """(height, width) in pixels."""
    pupil: Ellipse
    limbus: Ellipse
    upper_lid: Parabola
    lower_lid: Parabola
    tones: Tones
    upper_lashes: Lashes
    lower_lashes: Lashes
    glints: tuple[Glint, ...]
    rotation: float = 0.0
    """Radians, clockwise on screen."""
    strain: float = 0.0
    """How unevenly the iris has stretched since its pattern was laid down, in radians."""
    relief: float = 1.0
    """The contrast of the iris's pattern."""
    limbus_softness: float = 0.04
    limbal_ring: float = 0.12
    """How much darker the iris is at its rim."""
    limbal_width: float = 0.22
    """How far in that darkening reaches, as a share of the ring."""
    corner_shade: float = 0.25
    """How much the sclera may darken as it curves away."""
    lid_shadow: float = 0.25
    shadow_reach: float = 0.2
    lid_line: float = 0.25
    """The darkness of the groove where a lid meets the eye."""
    liner: float = 0.25
    """The darkness of the skin about the upper lashes' roots."""
    margin_shade: float = 0.12
    """How much darker the upper lid's margin is than the skin."""
    meniscus: float = 0.03
    """The height of the tear film on the lower lid, across which the eye fades into it."""
    meniscus_shade: float = 0.12
    mottle: float = 0.015
    """The depth of the broad patches of light and shade on the eyeball."""
    crease: float = 0.45
    """The distance from the upper lid's edge to its fold."""
    crease_depth: float = 0.2
    crease_overhang: float = math.inf
    """How far the folds run on, once the lids have met."""
    brow: float = 2.2
    """The distance from the iris's centre up to the eyebrow."""
    grain: float = 0.025
    wetness: float = 0.5
    """From 0 to 1: how much the tear film and the skin sparkle."""
    uneven_light: float = 0.04
    blur: float = 0.7
    """The Gaussian's deviation in pixels."""
    noise: float = 0.008


@dataclass(frozen=True, slots=True)
class Lighting:
    """Light and shade from the surroundings. Each is a number, or a float32 array that broadcasts to the picture."""

    on_skin: np.ndarray | float = 1.0
    on_eyeball: np.ndarray | float = 1.0
    mirrored: np.ndarray | float = 0.0
    """What the cornea mirrors. It adds to the eyeball, where the other two multiply."""


def lid_through(x: float, y: float, slope: float, bend: float) -> Parabola:
    """The lid that passes (x, y) with this slope, and whose x² coefficient is `bend`."""
    return Parabola(bend, slope, 0.0).moved(x, y)
