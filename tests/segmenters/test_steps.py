import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from iris_studio.geometry.boundaries import directions
from iris_studio.segmenters.classic.steps.circles import best_circle, ring_means
from iris_studio.segmenters.classic.steps.edges import without_bright_holes
from iris_studio.segmenters.classic.steps.paths import best_path, smoothed

seeds = st.integers(0, 10_000)


@given(seeds)
def test_ring_means_equal_a_correlation(seed):
    random = np.random.default_rng(seed)
    field, weights = random.random((20, 24)), random.normal(size=16)
    ring = np.zeros((11, 11))
    x, y = np.rint(5 * directions(16)).astype(int).T + 5
    np.add.at(ring, (y, x), weights / 16)
    centres = slice(2, 20), slice(0, 17)
    expected = ndimage.correlate(field, ring, mode="constant")[centres]
    assert ring_means([field], [weights], np.array([4.0, 5.0]), centres)[1] == pytest.approx(expected, abs=1e-5)


def test_the_best_circle_lies_between_pixels():
    radius, y, x = np.mgrid[10:15, 20:26, 30:37]
    scores = -((radius - 12.3) ** 2 + (y - 22.8) ** 2 + (x - 33.4) ** 2)
    circle = best_circle(scores, np.arange(10.0, 15), (slice(20, 26), slice(30, 37)))
    assert (circle.x, circle.y, circle.radius) == pytest.approx((33.4, 22.8, 12.3))


@given(seeds)
def test_the_best_path_is_closed_and_is_the_best_of_all_where_that_one_closes(seed):
    gains = np.random.default_rng(seed).random((4, 5)).astype(np.float32)
    path = best_path(gains)
    assert np.abs(path - np.roll(path, 1)).max() <= 1
    paths = np.array(list(itertools.product(range(4), repeat=5)))
    paths = paths[np.abs(np.diff(paths)).max(axis=1) <= 1]
    best = paths[gains[paths, np.arange(5)].sum(axis=1).argmax()]
    if abs(best[0] - best[-1]) <= 1:
        assert path.tolist() == best.tolist()


def test_smoothing_removes_grain_and_keeps_an_edge():
    step = np.repeat([20, 140], 20)[:, None] + np.random.default_rng(0).integers(-5, 6, (40, 60))
    result = smoothed(step.astype(np.uint8))
    assert result[25:35, 5:-5].std() < 1
    assert (result[20] - result[19]).mean() > 60


def test_bright_holes_sink_but_a_bright_border_stays():
    grey = np.full((20, 20), 200, np.uint8)
    grey[5:15, 5:15] = 30
    spotted = grey.copy()
    spotted[8:11, 8:11] = 255
    assert np.array_equal(without_bright_holes(spotted), grey)
