import math
from functools import cache

import cv2
import numpy as np
import pytest

from iris_studio.base.parallel import map_threads
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.registry import SizeLimits, segment_image
from iris_studio.synthetic.eyes import generate_capture

pytestmark = pytest.mark.parametrize("method", ["caht", "wahet", "ifpp", "osiris", "gst"])
capture = cache(generate_capture)


def limits(diameter=196):
    return SizeLimits(*(share * diameter for share in (0.2, 0.7, 0.76, 1.28)))


def assert_close(found, truth):
    assert isinstance(found, Segmentation), found
    for ours, true, share in ((found.pupil, truth.pupil, 0.03), (found.limbus, truth.limbus, 0.1)):
        assert math.dist(ours.centre, true.centre) < share * truth.limbus.radius
        assert abs(ours.radius - true.radius) < share * truth.limbus.radius


def test_generated_eyes(method):
    scores = []
    for eye in range(6):
        shot = capture(1, eye, 0)
        found = segment_image(shot.image, method, limits=limits())
        assert_close(found, shot.truth)
        scores.append(agreement(iris_region(found, (280, 320)), iris_region(shot.truth, (280, 320))).f)
    assert np.mean(scores) > 0.91


@pytest.mark.parametrize(("size", "diameter"), [((140, 160), 98), ((480, 640), 200), ((720, 960), 500)])
def test_other_sizes(method, size, diameter):
    shot = capture(1, 2, 0, size=size, diameter=diameter)
    found = segment_image(shot.image, method, limits=limits(diameter))
    assert_close(found, shot.truth)
    assert agreement(iris_region(found, size), iris_region(shot.truth, size)).f > 0.9


def test_a_click_chooses_between_two_eyes(method):
    shots = [capture(1, eye, 0) for eye in (0, 1)]
    image = np.hstack([shot.image for shot in shots])
    for shot, left in zip(shots, (0, 320), strict=True):
        truth = Segmentation(shot.truth.pupil.moved(left, 0), shot.truth.limbus.moved(left, 0))
        hint = np.add(truth.pupil.centre, 0.5 * truth.pupil.radius)
        found = segment_image(image, method, limits=limits(), hint=hint)
        assert_close(found, truth)
        region = np.pad(iris_region(shot.truth, (280, 320)), ((0, 0), (left, 320 - left)))
        assert agreement(iris_region(found, image.shape), region).f > 0.88


def test_limits_default_to_those_of_the_image(method):
    shot = capture(1, 0, 0)
    assert_close(segment_image(np.dstack([shot.image] * 3), method), shot.truth)


def no_eyes():
    random = np.random.default_rng(0)
    grain = random.normal(size=(280, 320))
    yield from (np.full((280, 320), level, np.uint8) for level in (0, 128, 255))
    for sigma in (0.3, 2, 6, 15, 40):
        yield cv2.normalize(cv2.GaussianBlur(grain, (0, 0), sigma), None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    yield np.tile(np.linspace(0, 255, 320).astype(np.uint8), (280, 1))
    yield np.kron(np.indices((7, 8)).sum(axis=0) % 2 * 255, np.ones((40, 40))).astype(np.uint8)
    yield cv2.circle((170 + 4 * grain).astype(np.uint8), (160, 140), 40, 10, -1)
    yield from (random.integers(0, 256, shape, np.uint8) for shape in ((1, 1), (3, 900), (45, 45)))


@pytest.mark.parametrize("hint", [None, (0, 0)])
def test_no_iris_is_a_failure_and_not_a_crash(method, hint):
    for number, image in enumerate(no_eyes()):
        found = segment_image(image, method, limits=limits(), hint=hint)
        assert isinstance(found, Failure), number
        assert not found.reason.startswith(f"{method} failed"), (number, found.reason)


@pytest.mark.parametrize(
    "sizes", [(2, 3, 4, 5), (2, 30, 40, 320), (150, 151, 152, 153), (2, 799, 100, 800), (5, 9, 900, 999)]
)
def test_unsuitable_limits_do_not_crash(method, sizes):
    found = segment_image(capture(1, 0, 0).image, method, limits=SizeLimits(*sizes))
    assert isinstance(found, Segmentation) or not found.reason.startswith(f"{method} failed"), found


def test_threads_give_the_same_results(method):
    def run(eye):
        return segment_image(capture(1, eye, 0).image, method, limits=limits())

    # OpenCV's last bits depend on where its arrays happen to lie in memory.
    for threaded, alone in zip(map_threads(run, [0, 1, 2] * 2, threads=3), [*map(run, range(3))] * 2, strict=True):
        assert np.allclose(threaded.rims(64), alone.rims(64), rtol=0, atol=1e-3)
