import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.segmenters.auto import network
from iris_studio.segmenters.auto.curves import robust_ellipse, robust_lid
from iris_studio.segmenters.auto.views import View


@given(st.integers(1, 5), st.integers(1, 3), st.integers(1, 9), st.integers(1, 9))
def test_convolution_agrees_with_scipy(channels, pairs, height, width):
    random = np.random.default_rng(0)
    features = random.standard_normal((channels, height, width), np.float32)
    weights = random.standard_normal((2 * pairs, channels, 9), np.float32)
    bias = random.standard_normal(2 * pairs, np.float32)
    padded = np.pad(features, ((0, 0), (1, 1), (1, 1)))
    sums = np.concatenate([correlate(padded, taps.reshape(-1, 3, 3), "valid") for taps in weights])
    expected = np.maximum(sums + bias[:, None, None], 0)
    np.testing.assert_allclose(network.convolve(features, (weights, bias)), expected, atol=1e-4)


@given(st.floats(0.75, 1), st.floats(0, 3.14), st.floats(-4, 4))
def test_an_ellipse_is_recovered_despite_stray_points(flatness, tilt, offset):
    true = Ellipse(100 + offset, 80, 50, 50 * flatness, tilt)
    points = true.sample(100)
    points[::12] = true.scaled(1.2).sample(100)[::12]
    found = robust_ellipse(points, np.ones(100), Ellipse(100, 80, 48, 44, 1), tolerance=0.01, stiffness=0)
    np.testing.assert_allclose(found.sample(32), true.sample(32), atol=0.1)


def test_a_lid_is_recovered_despite_stray_points():
    true, x = Parabola(0.003, 0.1, 0).moved(150, 60), np.linspace(50, 250, 40)
    points = np.column_stack([x, true.height(x) + 25 * (np.arange(40) % 10 == 3)])
    found = robust_lid(points, np.ones(40), Ellipse.circle(150, 140, 100), 0.2)
    np.testing.assert_allclose(found.height(x), true.height(x), atol=0.5)


def test_a_views_cells_lie_where_their_pixels_came_from():
    view, (y, x) = View.about((101.3, 77.8), 48, 32), np.indices((200, 220), np.float32)
    for axis, ramp in enumerate((x, y)):
        cells = view.cut(ramp).reshape(8, 4, 8, 4).mean(axis=(1, 3))
        assert cells == pytest.approx(view.cell_centres()[..., axis], abs=1e-3)
