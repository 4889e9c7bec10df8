import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill, ring_less_lids
from iris_studio.geometry.segmentation import Failure, Segmentation

SHAPE = (280, 320)
EYE = Segmentation(Ellipse(163, 138, 42, 40, 0.4), Ellipse(160, 140, 106, 101, 0.1))


def lid(y, bend, x=160):
    return Parabola(bend, 0, y).moved(x, 0)


def gap(found, truth):
    """The farthest that any unwrapping point is from its true place."""
    return max(np.hypot(*(a - b).T).max() for a, b in zip(found.rims(64), truth.rims(64), strict=True))


@given(
    stretch=st.floats(1, 1.1),
    tilt=st.floats(0, math.pi),
    pupil=st.floats(20, 55),
    upper=st.none() | st.floats(50, 95),
    lower=st.none() | st.floats(200, 228),
    apex=st.floats(140, 180),
)
def test_lids_do_not_bend_the_boundaries(stretch, tilt, pupil, upper, lower, apex):
    truth = Segmentation(
        Ellipse(163.3, 138.6, pupil * stretch, pupil, tilt),
        Ellipse(160.2, 140.4, 100 * stretch, 100, tilt),
        upper and lid(upper, 0.0025, apex),
        lower and lid(lower, -0.002, apex),
    )
    mask = ring_less_lids(truth, SHAPE)
    found = fit_mask(mask)
    assert found.region == Mask.of(mask)
    assert agreement(ring_less_lids(found, SHAPE), mask).f > 0.995
    assert gap(found, truth) < 3
    assert (found.upper_lid is None, found.lower_lid is None) == (upper is None, lower is None)


@pytest.mark.parametrize(
    "truth",
    [
        replace(EYE, upper_lid=lid(125, 0.001)),
        replace(EYE, upper_lid=lid(106, 0.001), lower_lid=lid(172, -0.001)),
        Segmentation(EYE.pupil.moved(-100, -70), EYE.limbus.moved(-100, -70)),
        Segmentation(EYE.pupil.moved(135, 0), EYE.limbus.moved(135, 0)),
        Segmentation(Ellipse(160, 140, 42, 30, 1.2), Ellipse(160, 140, 105, 75, 1.2)),
    ],
    ids=["pupil cut open", "ring cut in two", "limbus off the frame", "pupil off the frame", "off axis"],
)
def test_partial_rings(truth):
    # A slit leaves the limbus's height open, so it may come out as a circle, 5 pixels from the truth.
    assert gap(fit_mask(ring_less_lids(truth, SHAPE)), truth) < (5 if truth.lower_lid else 3)


def test_holes_lashes_and_specks_are_ignored():
    truth = replace(EYE, upper_lid=lid(65, 0.002))
    mask = ring_less_lids(truth, SHAPE).astype(np.uint8)
    for x, y, radius, value in [
        (110, 170, 12, 0),
        (200, 155, 8, 0),
        (160, 138, 4, 1),
        (12, 12, 6, 1),
        (300, 250, 2, 1),
    ]:
        cv2.circle(mask, (x, y), radius, value, -1)
    for x in range(110, 220, 14):
        cv2.line(mask, (x, 55), (x + 8, 95), 0, 2)
    assert gap(fit_mask(mask > 0), truth) < 1.5


@pytest.mark.parametrize("scale", [0.25, 6])
def test_any_size(scale):
    truth = Segmentation(
        *(Ellipse(*(scale * v for v in (e.x, e.y, e.a, e.b)), e.tilt) for e in (EYE.pupil, EYE.limbus))
    )
    mask = ring_less_lids(truth, (round(280 * scale), round(320 * scale)))
    assert gap(fit_mask(mask), truth) < 0.5


@pytest.mark.parametrize(
    "mask",
    [
        fill(EYE.limbus, SHAPE),
        fill(EYE.limbus, SHAPE) > fill(Ellipse.circle(150, 120, 4), SHAPE),
        ~fill(EYE.pupil, SHAPE),
        np.ones(SHAPE, bool),
        np.ones((1, 1), bool),
        np.eye(50, dtype=bool),
        np.random.default_rng(0).random(SHAPE) < 0.5,
    ],
    ids=["disc", "disc with a reflection", "no limbus", "full", "one pixel", "line", "noise"],
)
def test_a_mask_that_is_no_ring_is_kept_in_the_failure(mask):
    found = fit_mask(mask)
    assert isinstance(found, Failure)
    assert found.region == Mask.of(mask)


def test_an_empty_mask_has_no_region():
    assert fit_mask(np.zeros(SHAPE, bool)) == Failure("the mask is empty")
