"""Every figure from a full matrix of real distances, with NumPy and scikit-learn alone. NaN marks a failed pair."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve


def assert_figures(found, distances, eyes, pairs, gallery=None, tolerance=1e-9):
    """`pairs` is a symmetric bool matrix, and `gallery` marks the enrolled images if there are any."""
    eyes = np.asarray(eyes)
    same, upper = eyes[:, None] == eyes, np.triu(pairs, 1)
    labels, scores = same[upper], distances[upper]
    failed = np.isnan(scores)
    assert (found.rates.genuine, found.rates.imposter) == (labels.sum(), (~labels).sum())
    assert found.failed_pairs == (labels[failed].sum(), (~labels[failed]).sum())
    for rates, kept in ((found.rates, slice(None)), (found.matched, ~failed)):
        if len({*labels[kept]}) < 2:
            assert rates.eer is None
            continue
        ranks = -np.unique(np.nan_to_num(scores[kept], nan=np.inf), return_inverse=True)[1]
        far, hits, _ = roc_curve(labels[kept], ranks, drop_intermediate=False)
        far, frr = (far[:-1], 1 - hits[:-1]) if failed[kept].any() else (far, 1 - hits)
        eer = np.interp(0, far - frr, far) if far[-1] >= frr[-1] else frr[-1]
        assert (rates.eer, rates.auc) == pytest.approx((eer, roc_auc_score(labels[kept], ranks)), abs=tolerance)
        for target in (0.3, 0.1, 1e-2, 1e-3, 1e-4) if rates is found.rates else ():
            expected = frr[far <= target].min() if (~labels).sum() * target >= 1 else None
            assert found.frr_at_far(target) == pytest.approx(expected, abs=tolerance)
    genuine, imposter = scores[labels & ~failed], scores[~labels & ~failed]
    if len(genuine) and len(imposter) and (spread := np.sqrt((genuine.var() + imposter.var()) / 2)) > 1e-12:
        assert found.d_prime == pytest.approx(abs(genuine.mean() - imposter.mean()) / spread, rel=1e-5)
    if gallery is None:
        assert found.cmc is None and found.rank_1 is None
        return
    ranks, known = [], np.where(pairs & ~np.isnan(distances), distances, np.inf)
    for probe in np.flatnonzero(~gallery & (pairs & same).any(axis=1)):
        best = {eye: known[probe, eyes == eye].min() for eye in set(eyes)}
        own = best[eyes[probe]]
        ranks.append(sum(each <= own for each in best.values()) if own < np.inf else np.inf)
    assert found.probes == len(ranks)
    assert found.cmc.tolist() == [np.mean(np.array(ranks) <= rank) for rank in range(1, len(found.cmc) + 1)]
    assert found.rank_1 == (np.mean(np.array(ranks) == 1) if ranks else None)
