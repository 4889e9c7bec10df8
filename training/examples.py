"""Inputs and targets for the two networks."""

from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse
from iris_studio.segmenters.auto.crops import CLOSE_UP, CLOSE_UP_REACH, Crop, iris_grey
from iris_studio.synthetic.painting import paint
from iris_studio.synthetic.scene import Scene
from training.cameras import clutter, exposed, photographed
from training.scenes import Random, spread, varied_pattern, varied_scene

OVERVIEW = 64


class Picture(NamedTuple):
    grey: np.ndarray
    noise: np.ndarray
    scene: Scene
    has_iris: bool


def close_picture(random: Random) -> Picture:
    radius = random.uniform(42, 100)
    return _picture(random, int(3.2 * radius), radius, empty_share=0.1)


def wide_picture(random: Random) -> Picture:
    if random.random() < 0.4:
        radius = random.uniform(40, 60)
        return _picture(random, int(4 * radius), radius, empty_share=0.15)
    return _picture(random, 224, random.uniform(20, 32), empty_share=0.2)


def outliner_example(picture: Picture, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """Targets: depth in cells inside the pupil, the limbus and each lid; noise; is an iris; is on the image."""
    scene = picture.scene
    radius, error = scene.limbus.radius, 0.15 if random.random() < 0.25 else 0.04
    centre = scene.limbus.centre + random.normal(0, error, 2).clip(-0.4, 0.4) * radius
    crop = Crop.about(tuple(centre), CLOSE_UP_REACH * radius * np.exp(random.normal(0, error)), CLOSE_UP)
    planes, framed = _framed(picture, crop, random)
    points = crop.cell_centres()
    x, y = points[..., 0], points[..., 1]
    depths = [_depth(scene.pupil, points), _depth(scene.limbus, points)]
    depths += [y - scene.upper_lid.height(x), scene.lower_lid.height(x) - y]
    noise = cv2.resize(crop.cut(picture.noise), x.shape, interpolation=cv2.INTER_AREA)
    targets = [*(np.array(depths) / crop.cell), noise, np.full(x.shape, picture.has_iris), framed]
    return planes, np.array(targets, np.float32)


def finder_example(picture: Picture, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """Targets: nearness to an iris's centre, the way there in radii, and the logarithm of the radius in cells."""
    limbus, side = picture.scene.limbus, len(picture.grey)
    reach = limbus.radius * spread(random, 1.1, min(5.6, 0.75 * side / limbus.radius))
    centre = limbus.centre + random.uniform(-1, 1, 2) * min(reach - 0.7 * limbus.radius, 0.4 * side)
    crop = Crop.about(tuple(centre), reach, OVERVIEW)
    planes, _ = _framed(picture, crop, random)
    dx, dy = np.moveaxis(limbus.centre - crop.cell_centres(), -1, 0) / limbus.radius
    width = max(0.25, 0.7 * crop.cell / limbus.radius)
    nearness = np.exp(-(dx**2 + dy**2) / (2 * width**2)) * picture.has_iris
    return planes, np.array([nearness, dx, dy, np.full(dx.shape, np.log(limbus.radius / crop.cell))], np.float32)


def _picture(random: Random, side: int, radius: float, empty_share: float) -> Picture:
    has_iris = random.random() > empty_share
    scene = varied_scene(random, (side, side), radius, shut=not has_iris)
    if not has_iris and random.random() < 0.7:
        return Picture(clutter(scene.size, random), np.zeros(scene.size, np.uint8), scene, False)
    image, noise = paint(scene, varied_pattern(random), random)
    return Picture(photographed(iris_grey(image), scene.limbus, random), noise.view(np.uint8), scene, has_iris)


def _framed(picture: Picture, crop: Crop, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """The crop of the picture once a frame has cropped it, and which cells the frame holds."""
    grey, limbus = exposed(picture.grey, random), picture.scene.limbus
    reaches = limbus.radius * np.where(random.random(4) < 0.15, random.uniform(0.7, 1.6, 4), 99)
    left, top = np.maximum(limbus.centre - reaches[:2], 0).astype(int).tolist()
    right, bottom = np.minimum(limbus.centre + reaches[2:], len(grey)).astype(int).tolist()
    x, y = np.moveaxis(crop.cell_centres(), -1, 0)
    framed = (x >= left) & (x < right) & (y >= top) & (y < bottom)
    grey = grey[top:bottom, left:right]
    if random.random() < 0.25:
        # Some databases pad their pictures out to a standard size.
        pad, border = crop.width, int(random.choice([cv2.BORDER_CONSTANT, cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE]))
        grey = cv2.copyMakeBorder(grey, pad, pad, pad, pad, border, value=max(random.uniform(-80, 255), 0))
        left, top = left - pad, top - pad
    shifted = Crop(crop.left - left, crop.top - top, crop.width, crop.height, crop.columns, crop.rows)
    return shifted.planes(grey), framed


def _depth(ellipse: Ellipse, points: np.ndarray) -> np.ndarray:
    return (1 - np.linalg.norm((points - ellipse.centre) @ np.linalg.inv(ellipse.matrix), axis=-1)) * ellipse.radius
