import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.segmenters.auto.crops import Crop
from iris_studio.segmenters.auto.curves import robust_ellipse, robust_lid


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


def test_a_crops_cells_lie_where_their_pixels_came_from():
    crop, (y, x) = Crop.about((101.3, 77.8), 48, 32), np.indices((200, 220), np.float32)
    for axis, ramp in enumerate((x, y)):
        cells = crop.cut(ramp).reshape(8, 4, 8, 4).mean(axis=(1, 3))
        assert cells == pytest.approx(crop.cell_centres()[..., axis], abs=0.01)
