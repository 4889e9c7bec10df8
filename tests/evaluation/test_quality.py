from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from iris_studio.evaluation.quality import _FOCUS_FILTER, image_quality
from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill, iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation

SHAPE = 240, 320
EYE = Segmentation(Ellipse.circle(153, 124, 30), Ellipse.circle(150, 120, 100))


def painted(eye):
    return np.select([fill(eye.pupil, SHAPE), fill(eye.limbus, SHAPE)], [20, 100], 180).astype(np.uint8)


def test_a_plain_eye_has_the_values_of_the_formulas():
    found = image_quality(painted(EYE), EYE)
    assert found.iris_sclera_contrast == pytest.approx(100 * 80 / 240)
    assert found.iris_pupil_contrast == pytest.approx(100 * 2 / 2.75)
    assert (found.iris_radius, found.dilation, found.concentricity) == pytest.approx((100, 30, 95))
    assert found.margin == pytest.approx(100 * 50.5 / 60)
    assert found.usable_area > 99
    assert found.pupil_circularity > 99


@pytest.mark.parametrize(("x", "y", "margin"), [(267.5, 120, 50), (160, 179.5, 100), (160, 194.5, 62.5), (30, 120, 0)])
def test_the_margin_is_that_of_the_nearest_side(x, y, margin):
    eye = Segmentation(Ellipse.circle(x, y, 15), Ellipse.circle(x, y, 40))
    assert image_quality(painted(eye), eye).margin == pytest.approx(margin)


def test_sharpness_and_grey_scale_use_equal_a_plain_computation(small):
    image = small.pixels(1)
    power = np.mean(ndimage.correlate(image.astype(float), _FOCUS_FILTER)[4:-4:4, 4:-4:4] ** 2)
    found = image_quality(image, Failure("no iris"))
    assert found.sharpness == pytest.approx(100 * power**2 / (power**2 + 1.8e6**2))
    assert found.grey_scale_use == pytest.approx(stats.entropy(np.bincount(image.ravel()), base=2))
    assert np.isnan(found).sum() == 8
    assert image_quality(np.full(SHAPE, 255, np.uint8), None).sharpness == 0


@given(st.floats(30, 150), st.floats(-0.3, 0.3), st.floats(100, 280), st.booleans())
def test_usable_area_equals_a_count_of_pixels(height, slope, x, noisy):
    eye = Segmentation(Ellipse.circle(x + 9, 124, 30), Ellipse(x, 120, 100, 90), Parabola(0, slope, height - slope * x))
    noise = fill(Ellipse.circle(x, 180, 25), SHAPE) & noisy
    counted = (iris_region(eye, SHAPE) > noise).sum() / (np.pi * (100 * 90 - 30**2))
    found = image_quality(painted(eye), replace(eye, noise=Mask.of(noise)))
    assert found.usable_area == pytest.approx(100 * counted, abs=1.5)


def test_circularity_is_of_the_image_and_not_of_the_layer():
    oval = replace(EYE, pupil=Ellipse(153, 124, 33, 27, 0.5))
    # Radii that swing by 10% have a variance of 50 square per cent.
    for layer in (EYE, oval):
        assert image_quality(painted(oval), layer).pupil_circularity == pytest.approx(50, abs=6)
    off_centre = replace(EYE, pupil=EYE.pupil.moved(3, 0))
    assert image_quality(painted(EYE), off_centre).pupil_circularity > 98


@pytest.mark.parametrize("image", range(1, 18, 4))
def test_blur_lowers_sharpness_and_cover_lowers_usable_area(small, image):
    pixels, eye = small.pixels(image), small.entry("truth", image)
    blurred = [pixels, *(cv2.GaussianBlur(pixels, (0, 0), sigma) for sigma in (0.7, 1.5, 3))]
    assert (np.diff([image_quality(each, eye).sharpness for each in blurred]) < 0).all()
    for level in (0, int(np.median(pixels[iris_region(eye, pixels.shape)])), 255):
        areas = [image_quality(pixels, eye).usable_area]
        for below in (0.7, 0.45):
            covered = pixels.copy()
            covered[round(eye.limbus.centre[1] + below * eye.limbus.radius) :] = level
            areas.append(image_quality(covered, eye).usable_area)
        assert areas[0] >= areas[1] - 0.5 > areas[2] + 3


def test_any_image_and_any_boundaries_give_values_in_range():
    rng = np.random.default_rng(0)
    for shape in ((1, 1), (5, 300), (60, 60, 3)):
        for x, pupil, limbus in ((30, 0.5, 1), (30, 19.9, 20), (-500, 10, 40), (30, 10, 4000)):
            eye = Segmentation(Ellipse.circle(x, 30, pupil), Ellipse.circle(x, 30, limbus))
            found = np.array(image_quality(rng.integers(256, size=shape, dtype=np.uint8), eye)._replace(iris_radius=0))
            assert not ((found < 0) | (found > 100 + 1e-9)).any()
