import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_sample_image

from iris_studio.base.parallel import map_threads
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.auto import noise_within, segment
from iris_studio.synthetic.eyes import generate_capture


def f_measure(found, made):
    shape = made.image.shape[:2]
    return agreement(iris_region(found, shape), iris_region(made.truth, shape)).f


@pytest.mark.parametrize("colour", [False, True])
def test_outlines_generated_eyes(colour):
    for eye in range(10):
        made = generate_capture(3, eye, 0, colour=colour)
        found = segment(made.image)
        assert f_measure(found, made) > 0.95
        assert math.dist(found.pupil.centre, made.truth.pupil.centre) < 0.7
        assert found.fault() is None
        assert 0 < found.confidence <= 1


@pytest.mark.parametrize(
    ("size", "diameter"), [((480, 640), 80), ((480, 640), 220), ((100, 100), 84), ((640, 680), 600), ((960, 1280), 90)]
)
def test_finds_the_scale_itself(size, diameter):
    made = generate_capture(4, 0, 0, size=size, diameter=diameter)
    assert f_measure(segment(made.image), made) > 0.94


@pytest.mark.parametrize(("gain", "offset"), [(0.2, 0), (0.25, 150)])
def test_exposure_hardly_matters(gain, offset):
    made = generate_capture(4, 1, 0)
    assert f_measure(segment(cv2.convertScaleAbs(made.image, alpha=gain, beta=offset)), made) > 0.95


@pytest.mark.parametrize("degrees", [-60, 30, 60])
@pytest.mark.parametrize("colour", [False, True])
def test_a_tilted_head(degrees, colour):
    made, turn = (
        generate_capture(4, 1, 0, size=(360, 360), diameter=180, colour=colour),
        cv2.getRotationMatrix2D((180, 180), degrees, 1),
    )
    image, region = (
        cv2.warpAffine(each, turn, (360, 360)) for each in (made.image, iris_region(made.truth, (360, 360)) * 1.0)
    )
    assert agreement(iris_region(segment(image), (360, 360)), region > 0.5).f > 0.94


@pytest.mark.parametrize("eye", range(3))
def test_a_small_dark_iris_is_not_taken_for_a_pupil(eye):
    made = generate_capture(4, eye, 0, size=(300, 400), diameter=80, colour=True)
    image, ring = made.image.copy(), iris_region(made.truth, (300, 400))
    image[ring] = image[ring] * (16 / image[ring].mean())
    assert segment(image).limbus.radius == pytest.approx(made.truth.limbus.radius, rel=0.05)


def test_plain_discs_are_an_eye_without_lids():
    image = np.full((240, 320), 210, np.uint8)
    cv2.circle(image, (170, 115), 85, 120, -1)
    cv2.circle(image, (172, 116), 30, 15, -1)
    found = segment(image)
    assert found.pupil.centre == pytest.approx((172, 116), abs=0.5)
    assert found.limbus.radius == pytest.approx(85, abs=2)
    assert iris_region(found, image.shape).sum() == pytest.approx((image == 120).sum(), rel=0.06)


def test_a_hint_chooses_between_two_eyes():
    left, right = (generate_capture(4, eye, 0) for eye in (2, 3))
    both = np.hstack([left.image, right.image])
    for pupil in (left.truth.pupil, right.truth.pupil.moved(320, 0)):
        assert math.dist(segment(both, hint=(pupil.x + 15, pupil.y - 10)).pupil.centre, pupil.centre) < 1


@pytest.mark.parametrize("hint", [(5.0, 5.0), (-40.0, 900.0), (math.nan, 0.0)])
def test_a_hint_far_from_any_iris_fails(hint):
    assert "at that point" in segment(generate_capture(4, 2, 0).image, hint=hint).reason


def test_a_reflection_and_lashes_are_noise_and_clean_iris_is_not():
    made = generate_capture(4, 4, 0)
    limbus, image = made.truth.limbus, made.image.copy()
    spot = round(limbus.x + 0.65 * limbus.radius), round(limbus.y + 0.2 * limbus.radius)
    cv2.circle(image, spot, 6, 255, -1)
    noise = segment(image).noise.pixels()
    assert noise[spot[::-1]]
    assert noise[round(limbus.y) :].sum() < 0.03 * math.pi * limbus.radius**2

    lashed = max((generate_capture(4, eye, 0) for eye in range(12)), key=lambda each: each.truth.noise.pixels().sum())
    found = segment(lashed.image)
    lashes = lashed.truth.noise.pixels() & iris_region(found, image.shape)
    assert found.noise.pixels()[lashes].mean() > 0.7


def test_noise_is_found_within_given_curves():
    made = max((generate_capture(4, eye, 0) for eye in range(12)), key=lambda each: each.truth.noise.pixels().sum())
    noise, ring = noise_within(made.image, made.truth.curves()).pixels(), iris_region(made.truth, made.image.shape)
    assert noise[made.truth.noise.pixels()].mean() > 0.7
    assert noise.sum() == noise[ring].sum() < 0.3 * ring.sum()
    away = Segmentation(made.truth.pupil.moved(900, 0), made.truth.limbus.moved(900, 0))
    assert not noise_within(made.image, away).pixels().any()


def test_confidence_falls_when_the_iris_is_hard_to_see():
    made = generate_capture(4, 5, 0)
    spoiled = cv2.GaussianBlur(made.image, (0, 0), 4)
    spoiled[:, :110] = spoiled[:, 110:111]
    assert segment(spoiled).confidence < segment(made.image).confidence - 0.05


def shut_eye():
    """The upper lid's skin and lashes, brought down onto the lower lid's."""
    made = generate_capture(4, 6, 0, size=(480, 400), diameter=200)
    x, y = np.meshgrid(np.arange(400, dtype=np.float32), np.arange(-150, 150, dtype=np.float32))
    lids = np.where(y < 0, made.truth.upper_lid.height(x) - 2, made.truth.lower_lid.height(x) + 2)
    return cv2.remap(made.image, x, (lids + y).astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def page():
    return np.full((280, 320), 230, np.uint8)


NO_IRIS = {
    "blank": page,
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (280, 320), np.uint8),
    "clouds": lambda: cv2.resize(np.random.default_rng(0).integers(0, 256, (9, 12), np.uint8), (640, 480)),
    "gradient": lambda: np.tile(np.arange(256, dtype=np.uint8), (200, 1)),
    "text": lambda: cv2.putText(page(), "Good 808", (5, 160), cv2.FONT_HERSHEY_SIMPLEX, 2, 0, 4),
    "signs": lambda: cv2.putText(page(), "@ ©", (20, 190), cv2.FONT_HERSHEY_SIMPLEX, 4, 0, 9),
    "hollow": lambda: (2 * np.hypot(*(np.indices((280, 280)) - 140))).clip(0, 255).astype(np.uint8),
    "strip": lambda: np.tile(np.arange(50, dtype=np.uint8), (50, 2000)),
    "spot": lambda: cv2.circle(page(), (160, 140), 40, 10, -1),
    "landscape": lambda: load_sample_image("china.jpg"),
    "flower": lambda: load_sample_image("flower.jpg"),
    "shut eye": shut_eye,
    "tiny": lambda: generate_capture(4, 0, 0, size=(24, 24)).image,
}


@pytest.mark.parametrize("name", NO_IRIS)
def test_an_image_without_an_iris_fails(name):
    assert isinstance(segment(NO_IRIS[name]()), Failure)


@settings(max_examples=30)
@given(st.integers(0, 279), st.integers(0, 319), st.integers(1, 280), st.integers(1, 320))
def test_any_crop_gives_a_failure_or_a_valid_segmentation(top, left, height, width):
    crop = generate_capture(4, 7, 0).image[top // 2 : top + height, left // 2 : left + width]
    found = segment(crop)
    if isinstance(found, Segmentation):
        assert found.fault() is None
        assert found.noise.pixels().shape == crop.shape
    else:
        assert found.reason


def test_threads_give_the_same_results():
    images = [generate_capture(4, eye, 1).image for eye in range(6)]
    assert list(map_threads(segment, images, threads=3)) == [segment(image) for image in images]
