import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from iris_studio.evaluation.bootstrap import difference_interval, mean_change_interval, rate_interval, subject_weights
from tests.evaluation import population
from tests.evaluation.population import Population


@pytest.mark.parametrize("subjects", [12, 60])
@pytest.mark.parametrize("failures", [0, 0.05, 0.3])
@pytest.mark.parametrize(("far", "error"), [(None, 0.15), (0.01, 0.75)])
def test_the_grid_gives_the_rates_of_all_weighted_pairs(subjects, failures, far, error):
    one, other, genuine, (_, found) = Population(eers=(0.02, 0.04), failures=(0, failures)).draw(1, subjects)
    weights = subject_weights(subjects, 40, seed=0)
    counted = (row[one] * np.where(one == other, 1, row[other]) for row in weights.T)
    exact = [population.rate_of(found, genuine, row, far) for row in counted]
    assert np.std(exact) > 0
    gridded = population.resample(weights, one, other, genuine, found, far)
    assert gridded == pytest.approx(exact, abs=error * np.std(exact))


def test_a_resample_without_genuine_pairs_has_no_eer():
    one, other, genuine, found = map(np.array, ([0, 0, 0, 1], [0, 1, 2, 2], [True, False, False, False], [1, 9, 9, 9]))
    eers = population.resample(np.array([[1, 0], [1, 2], [1, 1]], np.int32), one, other, genuine, found)
    assert eers[0] == 0
    assert np.isnan(eers[1])


@pytest.mark.parametrize(
    ("people", "subjects"),
    [
        (Population(), 20),
        (Population(eyes=1, captures=2, eers=(0.02, 0.06), shared=0.2), 10),
        (Population(eyes=1, captures=8, eers=(0.003, 0.003), bad_subjects=(0.02, 0.04)), 15),
        (Population(eyes=1, captures=8, eers=(0.01, 0.01), shared=0.95, bad_subjects=(0, 0.08)), 20),
        (Population(eers=(0.005, 0.005), failures=(0, 0.01)), 10),
    ],
    ids=["plain", "one pair a subject", "bad subjects", "bad for one system", "failed images"],
)
def test_intervals_cover_the_truth_with_few_subjects(people, subjects):
    assert population.performance(people, subjects, 120, resamples=100).coverage.min() >= 0.93


def test_the_interval_of_an_frr_covers_the_truth():
    assert population.performance(Population(), 20, 100, resamples=100, far=1e-3).coverage.min() >= 0.93


@pytest.mark.parametrize(("share", "low", "high"), [(0.01, 0.2, 0.9), (0.05, -0.3, 0.8), (1, -0.02, 0.04)])
def test_the_interval_of_a_mean_change_covers_the_truth(share, low, high):
    random, subjects, weights = np.random.default_rng(0), np.arange(30).repeat(6), subject_weights(30, 100, 0)
    # Twice as likely in one half of the subjects, and never in the other.
    changed = random.random((200, 180)) < np.minimum(2 * share, 1) * random.integers(2, size=(200, 30))[:, subjects]
    found = [mean_change_interval(row * random.uniform(low, high, 180), subjects, weights) for row in changed]
    truth = min(share, 0.5) * (low + high) / 2
    assert np.mean([below <= truth <= above for below, above in found]) >= 0.93


def test_a_clear_difference_is_found():
    assert population.performance(Population(eers=(0.02, 0.12)), 40, 30, resamples=100).power >= 0.9


@pytest.mark.parametrize("correlation", [-0.5, 0, 0.9])
def test_many_errors_give_the_normal_intervals(correlation):
    first, second = 0.002 * np.random.default_rng(0).standard_normal((2, 2000))
    samples = 0.1 + first, 0.12 + correlation * first + (1 - correlation**2) ** 0.5 * second
    own = stats.norm.interval(0.95, 0.1, samples[0].std())
    paired = stats.norm.interval(0.95, 0.02, (samples[1] - samples[0]).std())
    assert rate_interval(0.1, samples[0], 10**5, 10**6) == pytest.approx(own, abs=1e-4)
    assert difference_interval((0.1, 0.12), samples, 10**5, 10**6) == pytest.approx(paired, abs=1e-4)


@pytest.mark.parametrize("eer", [0, 1])
def test_pairs_that_all_agree_get_clopper_and_pearsons_interval_if_each_has_its_own_subject(eer):
    expected = stats.binomtest(500 * eer, 500).proportion_ci()
    assert rate_interval(eer, np.full(100, eer), 500, 500) == pytest.approx(tuple(expected))


def test_two_systems_without_errors_may_still_differ():
    room = stats.binomtest(0, 20).proportion_ci().high
    assert difference_interval((0, 0), np.zeros((2, 100)), 20, 20) == pytest.approx((-room, room))


_RATES = st.integers(0, 1000).map(lambda errors: errors / 1000)


@given(st.lists(st.tuples(_RATES, _RATES), min_size=3), st.integers(5, 500), st.integers(1, 100))
def test_intervals_hold_their_estimate_and_turn_round_with_the_systems(rows, subjects, pairs_each):
    eers, samples, sizes = rows[0], np.array(rows).T, (subjects, subjects * pairs_each)
    low, high = rate_interval(eers[0], samples[0], *sizes)
    assert 0 <= low <= eers[0] <= high <= 1
    low, high = difference_interval(eers, samples, *sizes)
    assert -1 <= low <= eers[1] - eers[0] <= high <= 1
    assert difference_interval(eers[::-1], samples[::-1], *sizes) == pytest.approx((-high, -low))


@pytest.mark.parametrize(("samples", "subjects"), [(np.linspace(0, 0.2, 100), 4), (np.full(100, np.nan), 50)])
def test_there_is_no_interval_where_resampling_tells_nothing(samples, subjects):
    assert rate_interval(0.1, samples, subjects, 50) is None
    assert difference_interval((0.1, 0.1), (samples, samples), subjects, 50) is None
