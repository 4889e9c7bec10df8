from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.geometry.clutter import clutter
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.painting import Coat, coat_of, coated, swept
from iris_studio.geometry.raster import between_lids, class_map, fill, iris_region, ring_less_lids
from iris_studio.geometry.segmentation import Segmentation
from tests.strategies import SHAPE, numbers

EYE = Segmentation(Ellipse.circle(160, 140, 35), Ellipse.circle(160, 140, 100), Parabola(0.002, 0, 0).moved(160, 115))
RING = ring_less_lids(EYE, SHAPE)
POINTS = st.tuples(numbers(-20.01, 60), numbers(-20.01, 50))


def stroke(start, end, diameter, shape):
    pixels = np.zeros(shape, bool)
    window, under = swept(start, end, diameter, shape)
    pixels[window] = under
    return pixels


@given(POINTS, POINTS, numbers(1.5, 30))
def test_a_stroke_is_the_union_of_the_discs_along_it(start, end, diameter):
    y, x = np.indices((30, 40))
    centres = np.linspace(start, end, 600)[:, :, None, None]
    distance = np.hypot(x - centres[:, 0], y - centres[:, 1]).min(axis=0)
    told = np.abs(distance - diameter / 2) > 0.02
    assert np.array_equal(stroke(start, end, diameter, (30, 40))[told], distance[told] < diameter / 2)


def test_the_smallest_brush_takes_the_pixel_that_it_is_in():
    assert np.argwhere(stroke((4.45, 2.55), (4.45, 2.55), 1, (9, 9))).tolist() == [[3, 4]]


def test_painting_a_carried_region_keeps_what_was_seen_and_erasing_it_all_leaves_no_mask():
    blot = stroke((100, 180), (130, 200), 9, SHAPE)
    carried = coated(EYE, Coat.REGION, RING & ~blot).edited(limbus=EYE.limbus.scaled(1.1))
    wanted = coat_of(carried, Coat.REGION, SHAPE) & ~blot[:, ::-1]
    assert np.array_equal(iris_region(coated(carried, Coat.REGION, wanted), SHAPE), wanted)
    assert coated(coated(EYE, Coat.REGION, RING & ~blot), Coat.REGION, RING) == EYE
    assert coated(coated(EYE, Coat.NOISE, blot), Coat.NOISE, blot & False) == EYE
    assert coated(carried, Coat.NOISE, blot) == replace(carried, noise=Mask.of(blot))


def test_clutter_is_the_hair_and_the_spot_at_any_exposure():
    hair, spot = stroke((90, 130), (110, 200), 3, SHAPE), stroke((210, 170), (210, 170), 9, SHAPE)
    grey = np.where(hair, 60, np.where(spot, 250, np.random.default_rng(0).normal(130, 4, SHAPE)))
    for gain in (1, 0.4):
        found = clutter((grey * gain).astype(np.uint8), RING, 100)
        assert found[(hair | spot) & RING].mean() > 0.98
        assert found.sum() < 1.5 * ((hair | spot) & RING).sum()


def test_a_class_map_has_the_pupil_between_the_lids_and_only_the_noise_on_the_iris():
    noise = stroke((20, 200), (170, 150), 7, SHAPE)
    classes = class_map(replace(EYE, noise=Mask.of(noise)), SHAPE)
    assert np.array_equal(classes == 1, RING & ~noise)
    assert np.array_equal(classes == 2, fill(EYE.pupil, SHAPE) & between_lids(EYE, SHAPE))
    assert np.array_equal(classes == 3, RING & noise)


def test_the_pupil_of_an_imported_mask_is_its_whole_hole():
    hole = fill(EYE.pupil, SHAPE) | stroke((190, 140), (190, 140), 18, SHAPE)
    classes = class_map(fit_mask(fill(EYE.limbus, SHAPE) & ~hole), SHAPE)
    assert np.array_equal(classes == 2, hole)
