import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from iris_studio.evaluation.accuracy import agreement
from iris_studio.evaluation.distances import circle_errors, hausdorff_95
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.raster import fill
from iris_studio.geometry.segmentation import Failure, Segmentation

REGIONS = array_shapes(min_dims=2, max_dims=2, max_side=35).flatmap(lambda shape: st.tuples(*[arrays(bool, shape)] * 2))


def by_distance_transform(first, second):
    one, other = (region & ~ndimage.binary_erosion(region) for region in (first, second))
    return max(np.percentile(ndimage.distance_transform_edt(~b)[a], 95) for a, b in ((one, other), (other, one)))


@given(REGIONS)
def test_hausdorff_and_iou_equal_a_plain_computation(regions):
    first, second = regions
    expected = by_distance_transform(first, second) if first.any() and second.any() else math.hypot(*first.shape)
    assert hausdorff_95(first, second, first.shape) == pytest.approx(expected)
    assert agreement(first, second).iou == (first & second).sum() / max((first | second).sum(), 1)


@pytest.mark.parametrize("seed", range(8))
def test_hausdorff_of_rings(seed):
    circles = np.random.default_rng(seed).uniform((60, 50, 30), (140, 110, 90), (2, 3))
    first, second = (
        fill(Ellipse.circle(x, y, r), (160, 200)) > fill(Ellipse.circle(x, y, r / 3), (160, 200)) for x, y, r in circles
    )
    assert hausdorff_95(first, second, (160, 200)) == pytest.approx(by_distance_transform(first, second))


def test_nothing_is_worse_than_giving_up():
    truth = Segmentation(Ellipse.circle(20, 15, 4), Ellipse.circle(20, 15, 12))
    near = Segmentation(Ellipse(23, 19, 2, 3), Ellipse.circle(21, 15, 14))
    wild = Segmentation(Ellipse.circle(900, 15, 400), Ellipse.circle(900, 15, 800))
    assert circle_errors(near, truth, (30, 40)) == (5, 1.5, 1, 2)
    assert circle_errors(wild, truth, (30, 40)) == circle_errors(Failure("none"), truth, (30, 40)) == (50,) * 4
    assert np.isnan(circle_errors(near, Failure("no boundaries fit"), (30, 40))).all()
    assert hausdorff_95(None, np.ones((30, 40), bool), (30, 40)) == 50
