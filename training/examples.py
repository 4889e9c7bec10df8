"""Generated pictures, and the samples that the two networks are shown of them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.geometry.segmentation import Segmentation
from iris_studio.segmenters.auto.crops import CLOSE_UP, CLOSE_UP_REACH, STRIDE, input_planes
from iris_studio.segmenters.learning.samples import FINE_CELLS, Placement, outliner_targets, wrong_guess
from iris_studio.synthetic.painting import paint
from training.cameras import exposed, photographed
from training.clutter import clutter
from training.draws import Random, log_uniform
from training.scenes import Camera, varied_pattern, varied_scene
from training.surroundings import varied_lighting

OVERVIEW = 64
"""The side of the finder's samples."""
_CAMERA_SHARES = {Camera.IRIS_SENSOR: 0.43, Camera.EYE_TRACKER: 0.17, Camera.PHOTOGRAPH: 0.36, Camera.SLIT_LAMP: 0.04}


class Picture(NamedTuple):
    image: np.ndarray
    noise: np.ndarray
    truth: Segmentation
    has_iris: bool


def outliner_picture(random: Random) -> Picture:
    if random.random() < 0.12:
        return _picture(random, 208, random.uniform(19, 32), empty_share=0)
    radius = log_uniform(random, 36, 85)
    return _picture(random, int(3.3 * radius), radius, empty_share=0.07)


def finder_picture(random: Random) -> Picture:
    if random.random() < 0.3:
        radius = random.uniform(30, 42)
        return _picture(random, int(4.4 * radius), radius, empty_share=0.12)
    return _picture(random, 192, random.uniform(16, 26), empty_share=0.12)


def outliner_sample(picture: Picture, random: Random) -> tuple[np.ndarray, ...]:
    """The input planes, and then the fields of Targets. Some samples are of a wrong guess, and so of no iris."""
    limbus, pupil, tilt = picture.truth.limbus, picture.truth.pupil, _head_tilt(random)
    wide = len(picture.image) > 6 * limbus.radius
    wrong = random.random() < (0.55 if wide else 0.03)
    if not wrong:
        placement = Placement.close_up(limbus, 0.15 if random.random() < 0.2 else 0.045, tilt, random)
    elif not wide:
        # The pupil or the collarette taken for the limbus.
        reach = CLOSE_UP_REACH * limbus.radius * random.uniform(0.25, 0.64)
        placement = Placement.turned(np.array(pupil.centre), reach, tilt, random)
    else:
        placement = wrong_guess(limbus, tilt, random)
    planes, on_image = _framed(picture, placement, CLOSE_UP, random)
    noise, is_iris = placement.cut(picture.noise, FINE_CELLS), picture.has_iris and not wrong
    return planes, *outliner_targets(placement, picture.truth, noise, None, on_image, is_iris=is_iris)


def finder_sample(picture: Picture, random: Random) -> tuple[np.ndarray, ...]:
    """The input planes, and maps of: nearness to an iris's centre, the way there in radii, the log radius in cells."""
    limbus, side = picture.truth.limbus, len(picture.image)
    reach = limbus.radius * log_uniform(random, 1.05, min(5.8, 0.65 * side / limbus.radius))
    centre = limbus.centre + random.uniform(-1, 1, 2) * min(reach - 0.7 * limbus.radius, 0.3 * side)
    placement = Placement.turned(centre, reach, _head_tilt(random), random)
    planes, _ = _framed(picture, placement, OVERVIEW, random)
    cell = 2 * reach * STRIDE / OVERVIEW
    ways = np.reshape(limbus.centre, (2, 1, 1)) - placement.points(OVERVIEW // STRIDE)
    dx, dy = np.tensordot(placement.axes.T / reach, ways / limbus.radius, 1)
    nearness = np.exp(-(dx**2 + dy**2) / (2 * max(0.25, 0.7 * cell / limbus.radius) ** 2)) * picture.has_iris
    return planes, np.array([nearness, dx, dy, np.full(dx.shape, math.log(limbus.radius / cell))], np.float32)


def _head_tilt(random: Random) -> float:
    return random.uniform(-1.25, 1.25) if random.random() < 0.14 else random.normal(0, 0.1)


def _picture(random: Random, side: int, radius: float, empty_share: float) -> Picture:
    has_iris = random.random() > empty_share
    camera = list(_CAMERA_SHARES)[random.choice(len(_CAMERA_SHARES), p=list(_CAMERA_SHARES.values()))]
    scene = varied_scene(random, camera, side, radius, shut=not has_iris)
    truth = Segmentation(scene.pupil, scene.limbus, scene.upper_lid, scene.lower_lid)
    if not has_iris and random.random() < 0.7:
        return Picture(clutter(scene.size, random, colour=camera.colour), np.zeros(scene.size, np.uint8), truth, False)
    lighting, reflections = varied_lighting(scene, camera, random)
    image, lashes_and_glints = paint(scene, varied_pattern(random), random, lighting)
    image, hair_and_glare = photographed(image, scene, camera, random)
    return Picture(image, (reflections | lashes_and_glints | hair_and_glare) * np.uint8(255), truth, has_iris)


def _framed(picture: Picture, placement: Placement, side: int, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """The input planes once a frame has cropped the sample, and which of its pixels the frame holds."""
    pixels = exposed(placement.cut(picture.image, side, cv2.BORDER_REFLECT), random)
    limbus, scale = picture.truth.limbus, side / 2 / placement.reach
    middle = placement.axes.T @ (limbus.centre - placement.centre) * scale / placement.reach + side / 2
    reaches = limbus.radius * scale * np.where(random.random(4) < 0.15, random.uniform(0.7, 1.6, 4), 99)
    if side == OVERVIEW:
        reaches *= np.where(random.random(4) < 0.5, 1, 2.2)
    left, top = np.clip(middle - reaches[:2], 0, 0.45 * side).astype(int).tolist()
    right, bottom = np.clip(middle + reaches[2:], 0.55 * side, side).astype(int).tolist()
    on_image = np.zeros((side, side), bool)
    on_image[top:bottom, left:right] = True
    # Some databases pad their pictures out to a standard size.
    padded = random.random() < 0.25
    border = cv2.BORDER_CONSTANT if padded and random.random() < 0.67 else cv2.BORDER_REPLICATE
    margins, fill = (top, side - bottom, left, side - right), (max(random.uniform(-120, 255), 0),) * 3
    pixels = cv2.copyMakeBorder(pixels[top:bottom, left:right], *margins, border, value=fill)
    return input_planes(pixels, on_image | padded), on_image
