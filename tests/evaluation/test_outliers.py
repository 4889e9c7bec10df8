import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from iris_studio.evaluation.outliers import find_outliers


@given(st.integers(0, 10_000))
def test_outliers_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    values = random.standard_t(2, 300)
    values[random.random(300) < 0.1] = np.nan
    found = find_outliers(values, [None] * 300)
    z = stats.zscore(values, nan_policy="omit")
    np.testing.assert_allclose(found.z, z)
    assert found.low == sorted(np.flatnonzero(z < -3), key=lambda image: z[image])
    assert found.high == sorted(np.flatnonzero(z > 3), key=lambda image: -z[image])
    assert found.groups == []


def test_groups_are_judged_by_the_band_of_their_means():
    values = np.tile([0.89, 0.90, 0.91], 30)
    values[3:6] = 0.5, 0.6, 0.55
    values[9:12] = 0.6, 0.9, 1.2
    found = find_outliers(values, [f"eye {29 - image // 3}" for image in range(90)])
    means = values.reshape(30, 3).mean(axis=1)
    assert found.groups[:2] == ["eye 29", "eye 28"]
    np.testing.assert_allclose(found.group_mean, means)
    assert (found.group_centre, found.group_deviation) == pytest.approx((means.mean(), means.std()))
    assert (found.group_worst[1], found.group_best[1]) == (3, 4)
    assert found.outlying_groups == ["eye 28"]
    assert found.low_in_group == [3, 9]
    assert found.high_in_group == [11]


@pytest.mark.parametrize("values", [[], [np.nan], [0.7], [0.1] * 50, [0.3] * 49 + [0.1 + 0.2]])
def test_nothing_stands_out_of_nothing_or_of_equal_values(values):
    found = find_outliers(np.array(values), [str(image % 20) for image in range(len(values))])
    assert found.low == found.high == found.outlying_groups == found.low_in_group == found.high_in_group == []
    assert np.array_equal(np.isnan(found.z), np.isnan(values))


def test_a_group_with_no_scored_image_is_left_out():
    found = find_outliers(np.array([np.nan, 0.5, np.nan, 0.9]), ["a", "b", "b", None])
    assert (found.groups, found.group_mean.tolist(), found.group_worst.tolist()) == (["b"], [0.5], [1])
