import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from matplotlib.path import Path

from iris_studio.base.errors import StudioError
from iris_studio.geometry.boundaries import Ellipse, directions
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.fitting import fit_circle, fit_ellipse, fit_parabola
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill, iris_region, ring_less_lids
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.rubber_sheet import unwrap
from tests.strategies import SHAPE, boundaries, contours, ellipses, numbers, segmentations

PIXELS = np.indices(SHAPE)[::-1].reshape(2, -1).T.astype(float)


def area(boundary):
    return cv2.contourArea(boundary.sample(2048).astype(np.float32))


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


@given(ellipses(3, 200))
def test_a_pixel_is_in_an_ellipse_when_its_centre_is(ellipse):
    x, y = (PIXELS - ellipse.centre).T
    cos, sin = math.cos(ellipse.tilt), math.sin(ellipse.tilt)
    level = (((x * cos + y * sin) / ellipse.a) ** 2 + ((y * cos - x * sin) / ellipse.b) ** 2).reshape(SHAPE)
    clear = np.abs(level - 1) > 1e-7
    assert np.array_equal(fill(ellipse, SHAPE)[clear], (level < 1)[clear])


@given(contours(60, 170))
def test_contours_fill_as_matplotlib_says(contour):
    expected = Path(contour.points).contains_points(PIXELS).reshape(SHAPE)
    assert (fill(contour, SHAPE) != expected).sum() <= 4  # Centres exactly on an edge may go either way.
    assert np.array_equal(contour.contains(PIXELS[::97]), fill(contour, SHAPE).ravel()[::97])


@given(boundaries(30, 42), numbers(-9, 9), numbers(-9, 9))
def test_rays_from_a_shifted_origin_end_on_the_boundary(boundary, dx, dy):
    origin, rays = (boundary.centre[0] + dx, boundary.centre[1] + dy), directions(64)
    reach = boundary.reach(origin, rays)[:, None]
    assert boundary.contains(origin + rays * (reach - 1e-4)).all()
    assert not boundary.contains(origin + rays * (reach + 1e-4)).any()


@given(segmentations, numbers(0.7, 1.5), numbers(0.5, 1.3), numbers(-0.5, 0.5))
def test_scale_is_of_area_and_the_shift_is_in_unscaled_radii(start, limbus, pupil, shift):
    result = Distortion(limbus, pupil, shift).apply(start)
    assert area(result.limbus) / area(start.limbus) == pytest.approx(limbus, rel=1e-4)
    assert area(result.pupil) / area(start.pupil) == pytest.approx(pupil, rel=1e-4)
    for old, new in ((start.pupil, result.pupil), (start.limbus, result.limbus)):
        assert np.subtract(new.centre, old.centre) == pytest.approx((shift * start.limbus.radius, 0), abs=1e-6)


@given(segmentations, numbers(0.1, 0.95))
def test_a_cut_lies_that_far_along_each_ray(start, cut):
    inner, outer = start.rims(128)
    assert Distortion(cut=cut).apply(start).limbus.sample(128) == pytest.approx(inner + cut * (outer - inner))


@pytest.mark.parametrize("values", [{"limbus": 0}, {"pupil": -1}, {"shift_x": math.nan}, {"cut": math.inf}])
def test_senseless_distortions_are_refused(values):
    with pytest.raises(StudioError):
        Distortion(**values)


@given(segmentations)
def test_crossed_boundaries_are_a_fault(start):
    assert start.fault() is None
    assert "cross" in start.edited(pupil=start.pupil.moved(90, 0)).fault()
    assert "cross" in Segmentation(start.limbus, start.pupil).fault()
    assert "origin" in start.edited(origin=(0, 0)).fault()
    assert iris_region(Segmentation(start.limbus, start.pupil), SHAPE) is None


@given(segmentations, numbers(-15, 15))
def test_an_edit_carries_the_region_mask_along(curves, dx):
    pixels = ring_less_lids(curves, SHAPE)
    pixels[130:150, 225:237] = False
    start = replace(curves, region=Mask.of(pixels))
    assert start.edited(limbus=start.limbus.moved(0, 0)) is start
    nudged = start.edited(limbus=start.limbus.scaled(1.01))
    assert 0.97 < dice(iris_region(nudged, SHAPE), pixels) < 1
    assert np.array_equal(iris_region(nudged.edited(limbus=start.limbus), SHAPE), pixels)
    bare = Segmentation(curves.pupil, curves.limbus, region=Mask.of(pixels))
    dx = round(dx)
    moved = bare.edited(pupil=bare.pupil.moved(dx, 0), limbus=bare.limbus.moved(dx, 0))
    assert dice(iris_region(moved, SHAPE), np.roll(pixels, dx, axis=1)) > 0.999


@given(ellipses(20, 60))
def test_fits_recover_their_curves(ellipse):
    assert fit_ellipse(ellipse.sample(7)).matrix == pytest.approx(ellipse.matrix, abs=0.02)
    circle = fit_circle(Ellipse.circle(ellipse.x, ellipse.y, ellipse.a).sample(7)[:3])
    assert (*circle.centre, circle.radius) == pytest.approx((*ellipse.centre, ellipse.a))
    points = ellipse.sample(7)[1:4]
    assert fit_parabola(points).height(points[:, 0]) == pytest.approx(points[:, 1], abs=1e-3)


@pytest.mark.parametrize("fit", [fit_circle, fit_ellipse, fit_parabola])
def test_points_on_an_upright_line_fit_nothing(fit):
    with pytest.raises(ValueError, match="points"):
        fit(np.column_stack([np.ones(6), np.arange(6)]))


@given(segmentations)
def test_the_texture_is_scipys_bilinear_sample(start):
    from scipy.ndimage import map_coordinates

    image = np.random.default_rng(0).integers(256, size=SHAPE, dtype=np.uint8)
    inner, outer = start.rims(512)
    points = inner + (np.arange(64) / 64)[:, None, None] * (outer - inner)
    expected = map_coordinates(image.astype(float), [points[..., 1], points[..., 0]], order=1)
    assert np.abs(unwrap(image, start).pixels - expected).max() <= 0.52
