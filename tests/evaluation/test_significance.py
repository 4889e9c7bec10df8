import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from iris_studio.evaluation.significance import kolmogorov_smirnov, mcnemar, order_breaks, rank_agreement

# The paper's Tables 1 and 2, for casia4i and lg.
F = [100, 92.74, 90.97, 89.27, 89.13, 84.98]
E1 = [0, 5.22, 4.56, 6.29, 6.06, 7.71]
EER = [0.92, 1.04, 2.97, 1.22, 1.89, 8.10]
AUC = [99.73, 99.66, 99.07, 99.53, 99.38, 95.63]
STRICT = [2.26, 3.52, 8.86, 3.19, 4.03, 17.27]


def test_mcnemar_gives_the_papers_value():
    found = mcnemar(22_497, 25_023)
    assert found.statistic == pytest.approx(134.167192761)
    assert found.p == pytest.approx(stats.chi2.sf(134.167192761, 1), rel=1e-6, abs=0)


@pytest.mark.parametrize("count", [0, 7])
def test_mcnemar_finds_nothing_in_equal_counts(count):
    assert mcnemar(count, count) == (0, 1)


def test_correlations_are_those_of_the_papers_table_3():
    found = [rank_agreement(F, rate, lower_is_better=rate is not AUC) for rate in (EER, AUC, STRICT)]
    assert found == pytest.approx([0.829, 0.829, 0.714], abs=5e-4)


def test_equal_values_share_their_mean_rank():
    expected = np.corrcoef([1, 2.5, 2.5, 4], [1, 2, 3, 4])[0, 1]
    assert rank_agreement([1, 5, 5, 9], [1, 2, 4, 8], lower_is_better=False) == pytest.approx(expected)


def test_values_that_are_all_equal_have_no_correlation():
    assert rank_agreement([1, 2, 3], [4, 4, 4], lower_is_better=False) is None
    assert rank_agreement([4, 4, 4], [1, 2, 3], lower_is_better=False) is None


def test_correlation_needs_three_known_values():
    assert rank_agreement([3, 2, 1], [1, None, 3], lower_is_better=True) is None
    assert rank_agreement([], [], lower_is_better=True) is None


def test_an_entry_breaks_the_order_when_a_later_one_is_better():
    assert np.flatnonzero(order_breaks(F, E1, lower_is_better=True)).tolist() == [1, 3]
    assert np.flatnonzero(order_breaks(F, EER, lower_is_better=True)).tolist() == [2]
    assert np.flatnonzero(order_breaks(F, AUC, lower_is_better=False)).tolist() == [2]
    assert not any(order_breaks([2, 2, None, 1], [5, 4, 0, None], lower_is_better=True))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.lists(st.integers(0, 10), min_size=2), st.lists(st.integers(0, 15), min_size=2))
def test_kolmogorov_smirnov_agrees_with_scipy_across_scales(first, second):
    found = kolmogorov_smirnov(np.bincount(first, minlength=11), np.bincount(second, minlength=16))
    assert found.statistic == pytest.approx(stats.ks_2samp(3 * np.array(first), 2 * np.array(second)).statistic)


def test_kolmogorov_smirnov_gives_the_papers_order_of_p():
    statistic, p = kolmogorov_smirnov(np.array([5197, 3735]), np.array([4000, 4932]))
    assert round(statistic, 3) == 0.134
    assert 1e-70 < p < 1e-69
