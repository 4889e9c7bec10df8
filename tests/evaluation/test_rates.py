import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.metrics import roc_auc_score, roc_curve

from iris_studio.evaluation.rates import equal_error_rate, error_curves, errors_at, rank_histograms, rates


def oracle(genuine, imposter):
    labels, similarity = np.r_[np.ones(len(genuine)), np.zeros(len(imposter))], -np.r_[genuine, imposter]
    far, hits, _ = roc_curve(labels, similarity, drop_intermediate=False)
    along = np.arange(len(far))
    crossing = brentq(lambda at: np.interp(at, along, far + hits - 1), 0, along[-1], xtol=1e-13)
    return np.interp(crossing, along, far), roc_auc_score(labels, similarity), 1 - hits[far <= 1e-4].max()


def of_scores(genuine, imposter, levels):
    return rates(np.bincount(genuine, minlength=levels), np.bincount(imposter, minlength=levels))


tied_scores = st.lists(st.integers(0, 12), min_size=1, max_size=60)


@given(tied_scores, tied_scores)
def test_eer_and_auc_agree_with_scikit_learn_on_ties(genuine, imposter):
    found = of_scores(genuine, imposter, 13)
    assert (found.eer, found.auc) == pytest.approx(oracle(genuine, imposter)[:2], abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_all_rates_agree_with_scikit_learn_on_many_scores(seed):
    random = np.random.default_rng(seed)
    genuine, imposter = random.binomial(200, 0.33, 700), random.binomial(200, 0.47, 30_000)
    found = of_scores(genuine, imposter, 201)
    assert (found.eer, found.auc, found.frr_at_strict_far) == pytest.approx(oracle(genuine, imposter), abs=1e-9)


def test_ranking_keeps_the_rates_of_real_distances():
    random = np.random.default_rng(0)
    genuine, imposter = random.normal(0, 1, 200).round(1), random.normal(2, 1, 900).round(1)
    found = rates(*rank_histograms(genuine, imposter))
    assert (found.eer, found.auc) == pytest.approx(oracle(genuine, imposter)[:2], abs=1e-9)


@given(tied_scores, tied_scores)
def test_no_threshold_balances_the_errors_better(genuine, imposter):
    counts = np.bincount(genuine, minlength=13), np.bincount(imposter, minlength=13)
    errors = np.array([errors_at(*counts, threshold) for threshold in range(-1, 13)]) / (len(genuine), len(imposter))
    gaps = np.abs(errors[:, 0] - errors[:, 1])
    assert gaps[rates(*counts).threshold + 1] == pytest.approx(gaps.min())


def test_equal_scores_give_one_half():
    found = of_scores([4] * 3, [4] * 7, 9)
    assert (found.eer, found.auc) == (0.5, 0.5)


def test_rates_that_the_pairs_cannot_support_are_unavailable():
    assert of_scores([1], [5] * 9_999, 9).frr_at_strict_far is None
    assert of_scores([1], [5] * 10_000, 9).frr_at_strict_far == 0
    assert rates(np.zeros(9, int), np.ones(9, int)).eer is None


failures = st.tuples(st.integers(0, 80), st.integers(0, 80))


@given(tied_scores, tied_scores, failures)
def test_failed_pairs_rank_after_the_worst_score_and_are_never_accepted(genuine, imposter, failed):
    counts = np.bincount(genuine, minlength=13), np.bincount(imposter, minlength=13)
    found, floor = rates(*counts, failed), failed[0] / (failed[0] + len(genuine))
    eer, auc, _ = oracle(genuine + [13] * failed[0], imposter + [13] * failed[1])
    assert (found.eer, found.auc) == pytest.approx((max(eer, floor), auc), abs=1e-9)
    assert errors_at(*counts, 12, failed) == (failed[0], len(imposter))
    assert found.threshold <= 12


def test_a_batch_of_curves_gives_each_ones_eer():
    counts = np.random.default_rng(0).integers(0, 9, (5, 2, 13))
    failed = [(0, 0), (3, 9), (900, 900), (0, 50), (50, 0)]
    curves = np.array([error_curves(*pair, lost) for pair, lost in zip(counts, failed, strict=True)])
    expected = [rates(*pair, lost).eer for pair, lost in zip(counts, failed, strict=True)]
    assert equal_error_rate(curves[:, 0], curves[:, 1]).tolist() == expected
