import numpy as np
import pytest
from scipy import stats

from iris_studio.evaluation.bootstrap import difference_interval, eer_interval, subject_weights
from iris_studio.evaluation.rates import rates
from tests.evaluation import population


@pytest.mark.parametrize("subjects", [12, 60])
def test_the_grid_gives_the_eers_of_all_weighted_pairs(subjects):
    one, other, genuine, (_, found) = population.draw(1, subjects)
    weights = subject_weights(subjects, 40, seed=0)
    exact = []
    for row in weights:
        counts = row[one] * np.where(one == other, 1, row[other])
        sums = (np.bincount(found[kind], counts[kind], population.LEVELS + 1) for kind in (genuine, ~genuine))
        exact.append(rates(*sums).eer)
    assert np.std(exact) > 0
    assert population.resample(weights, one, other, genuine, found) == pytest.approx(exact, abs=0.15 * np.std(exact))


def test_a_resample_without_genuine_pairs_has_no_eer():
    one, other, genuine, found = map(np.array, ([0, 0, 0, 1], [0, 1, 2, 2], [True, False, False, False], [1, 9, 9, 9]))
    eers = population.resample(np.array([[1.0, 1, 1], [0, 2, 1]]), one, other, genuine, found)
    assert eers[0] == 0
    assert np.isnan(eers[1])


def test_intervals_cover_the_truth_about_95_times_in_100():
    assert population.coverage(50, 150, resamples=200) == pytest.approx([0.95] * 3, abs=0.04)


def test_no_errors_still_leave_room_for_some():
    expected = stats.binomtest(0, 500).proportion_ci()
    assert eer_interval(0, np.zeros(100), 10**6, 500) == pytest.approx(tuple(expected), rel=1e-4)


def test_there_is_no_interval_where_resampling_tells_nothing():
    assert eer_interval(0.1, np.linspace(0, 0.2, 100), 3, 50) is None
    assert difference_interval(np.zeros(100), 50) is None
