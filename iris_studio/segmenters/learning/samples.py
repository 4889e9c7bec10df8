"""What the outliner is trained on: close-ups of a labelled image, and the maps that it should draw for them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.geometry.boundaries import TAU, Boundary, Ellipse, Lid, rotation
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.segmenters.auto.crops import CLOSE_UP, CLOSE_UP_REACH, STRIDE, shrunk

CELLS = CLOSE_UP // STRIDE
FINE_CELLS = 2 * CELLS
"""The side of the noise and region maps."""
_FAR = 20.0
"""Cells. No depth is greater, and that is the depth under a lid that is out of sight."""


class Targets(NamedTuple):
    """All float32. A batch has the same fields, as tensors with one more axis."""

    depths: np.ndarray
    """(4, 32, 32): cells inside the pupil, the limbus, the upper lid and the lower lid."""
    noise: np.ndarray
    """(64, 64), from 0 to 1."""
    region: np.ndarray
    """(64, 64), from 0 to 1."""
    on_image: np.ndarray
    """(32, 32), 0 or 1."""
    is_iris: np.ndarray
    """A scalar, 0 or 1. Where it is 0 the other targets do not count."""


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a square sample lies on its image: the point p of the square from −1 to 1 shows `centre + axes @ p`."""

    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def turned(cls, centre: np.ndarray, reach: float, tilt: float, random: np.random.Generator) -> Placement:
        """Reaches `reach` pixels each way. It is turned by `tilt` radians, and mirrored half of the time."""
        return cls(centre, reach * rotation(tilt) * (1 if random.random() < 0.5 else -1, 1))

    @classmethod
    def close_up(cls, limbus: Boundary, error: float, tilt: float, random: np.random.Generator) -> Placement:
        """About a guess at the limbus whose centre and radius are out by some `error` radii."""
        dx, dy, growth = random.normal(0, error, 3).clip(-0.4, 0.4)
        centre = limbus.centre + np.array([dx, dy]) * limbus.radius
        return cls.turned(centre, CLOSE_UP_REACH * limbus.radius * math.exp(growth), tilt, random)

    @property
    def reach(self) -> float:
        return math.hypot(*self.axes[0])

    def points(self, side: int) -> np.ndarray:
        """The image's x and y at each pixel of a `side` × `side` sample, as float32 (2, side, side)."""
        steps = (np.arange(side, dtype=np.float32) + 0.5) * (2 / side) - 1
        across, down, centre = (part.astype(np.float32)[:, None, None] for part in (*self.axes.T, self.centre))
        return centre + across * steps + down * steps[:, None]

    def cut(self, image: np.ndarray, side: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """The `side` × `side` sample of an image or a mask."""
        fine = side * max(math.ceil(2 * self.reach / side - 0.35), 1)
        matrix = np.column_stack([self.axes * (2 / fine), self.centre + self.axes.sum(axis=1) * (1 / fine - 1)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return shrunk(cv2.warpAffine(image, matrix, (fine, fine), flags=flags, borderMode=border), side, side)


def wrong_guess(limbus: Boundary, tilt: float, random: np.random.Generator) -> Placement:
    """A close-up that takes the iris for a pupil, or something beside the eye for an iris."""
    if random.random() < 0.5:
        offset, size = random.normal(0, 0.3, 2), random.uniform(2, 3.8)
    else:
        offset, size = rotation(random.uniform(0, TAU))[0] * random.uniform(1.6, 3.5), random.uniform(0.5, 1.4)
    return Placement.turned(limbus.centre + offset * limbus.radius, CLOSE_UP_REACH * size * limbus.radius, tilt, random)


def outliner_targets(
    placement: Placement,
    curves: Segmentation,
    noise: np.ndarray,
    region: np.ndarray | None,
    on_image: np.ndarray,
    *,
    is_iris: bool,
) -> Targets:
    """The targets for one close-up.

    Parameters
    ----------
    curves
        The true boundaries and lids, in the image's coordinates.
    noise, region
        uint8 (64, 64) masks of the close-up, from 0 to 255. Without a region, it is the ring less the lids.
    on_image
        Boolean (128, 128): which pixels of the close-up lie on the image.
    is_iris
        False if the close-up is of a wrong guess.
    """
    x, y = placement.points(CELLS)
    pixels = [_inside(curves.pupil, x, y), _inside(curves.limbus, x, y)]
    pixels += [_open_side(curves.upper_lid, x, y, inward=1), _open_side(curves.lower_lid, x, y, inward=-1)]
    depths = (np.array(pixels, np.float32) * (CELLS / 2 / placement.reach)).clip(-_FAR, _FAR)
    if region is None:
        in_ring = cv2.resize(np.minimum(-depths[0], depths[1:].min(axis=0)), None, fx=2, fy=2)
        cover = np.clip(0.5 + 2 * in_ring, 0, 1)
    else:
        cover = region / np.float32(255)
    held = on_image[2::STRIDE, 2::STRIDE].astype(np.float32)
    return Targets(depths, noise / np.float32(255), cover, held, np.array(is_iris, np.float32))


def _inside(boundary: Boundary, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pixels from the boundary, along rays from its centre."""
    dx, dy = x - boundary.centre[0] + 1e-3, y - boundary.centre[1]
    distances = np.hypot(dx, dy)
    rays = np.column_stack([(dx / distances).ravel(), (dy / distances).ravel()])
    return boundary.reach(boundary.centre, rays).reshape(x.shape) - distances


def _open_side(lid: Lid | None, x: np.ndarray, y: np.ndarray, inward: int) -> np.ndarray:
    if lid is None:
        return np.full(x.shape, np.inf)
    if isinstance(lid, Ellipse):
        return lid.radius - np.hypot(x - lid.x, np.minimum(inward * (y - lid.y), 0))
    return inward * (y - lid.height(x)) / np.hypot(1, lid.height(x + 0.5) - lid.height(x - 0.5))
