"""What is kept of an undistorted system beyond its rates: its curves, its operating points and its groups."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from iris_studio.analysis.attributes import group_images
from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.intervals import Intervals, Matched, resample
from iris_studio.analysis.outside_scores import fitted
from iris_studio.analysis.verification import Verification
from iris_studio.base.parallel import Progress, part_of
from iris_studio.evaluation.det import det_points
from iris_studio.evaluation.rates import FARS, far_name
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.ranks import Ranking
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.study.execution.engine import Engine
from iris_studio.study.plan import StudyPlan

_BINS = 80


def system_figures(matcher: Matcher, side: Side, tally: Tally, ranking: Ranking | None) -> dict[str, Any]:
    """`d_prime`, `frr_at_far`, `rank_1` and `probes` as `verify` gives them, and `det`, `cmc` and `distributions`."""
    found = _verification(matcher, side, tally, ranking)
    rated = found.rates.eer is not None
    return _operating_points(found) | {
        "det": dict(zip(("far", "frr"), det_points(*found.curves()).tolist(), strict=True)) if rated else None,
        "cmc": None if found.cmc is None else found.cmc.tolist(),
        "distributions": _distributions(found) if found.matched.eer is not None else None,
    }


def interval_figures(found: Intervals) -> dict[str, Any]:
    frrs = {far_name(far): interval for far, interval in found.frr_at_far.items()}
    return {"subjects": found.subjects, "interval": found.eer, "frr_intervals": frrs}


def group_figures(
    engine: Engine, plan: StudyPlan, matcher: Matcher, whole: Side, progress: Progress
) -> list[dict[str, Any]]:
    """The figures and intervals for each value of the plan's attribute, in the groups of `verify`."""
    contents = engine.material.contents
    groups, figures = list(group_images(contents, whole.protocol, str(plan.by))), []
    for done, (value, images) in enumerate(groups):
        side, step = whole.within(images), part_of(progress, done / len(groups), (done + 1) / len(groups))
        own = fitted(matcher, side)
        tally, ranking = engine.tally(own, side, part_of(step, 0, 0.5))
        found, systems = _verification(own, side, tally, ranking), [Matched.of(own, side, tally)]
        resampled = resample(
            contents,
            systems,
            resamples=plan.resamples,
            seed=plan.seed,
            count=engine.count,
            progress=part_of(step, 0.5, 1),
        )
        figures.append(
            {"value": value, "images": int(side.protocol.paired.sum()), "failed": int(side.failures.sum())}
            | {name: getattr(found.rates, name) for name in ("eer", "auc", "genuine", "imposter")}
            | _operating_points(found)
            | interval_figures(resampled.intervals(0, FARS))
        )
    return figures


def _verification(matcher: Matcher, side: Side, tally: Tally, ranking: Ranking | None) -> Verification:
    histograms, coverage = (tally.genuine, tally.imposter), Coverage(len(side.protocol.eyes))
    return Verification.counted(matcher, side.protocol, histograms, tally.moments, ranking, coverage)


def _operating_points(found: Verification) -> dict[str, Any]:
    return {
        # A cluster adds its blocks up in any order.
        "d_prime": found.d_prime and round(found.d_prime, 10),
        "frr_at_far": {far_name(far): found.frr_at_far(far) for far in FARS},
        "rank_1": found.rank_1,
        "probes": found.probes,
    }


def _distributions(found: Verification) -> dict[str, Any]:
    """The matched pairs in even bins, of which the outer two hold all that lies beyond."""
    scale, bins = found.matcher.scale, _BINS
    if not found.matcher.outside:
        # Whole levels to a bin, or some bins would stand out. The worst score means "too few bits to compare".
        levels, used = len(found.genuine) - 1, np.flatnonzero((found.genuine + found.imposter)[:-1])
        first, count = (used[0], used[-1] - used[0] + 1) if len(used) else (levels, 1)
        step = -(-count // _BINS)
        bins = int(-(-count // step))
        scale = replace(scale, span=((first - 0.5) / levels, (first - 0.5 + bins * step) / levels))
    return {
        "span": [float(end) for end in scale.span],
        "genuine": scale.binned(found.genuine, bins)[1].astype(int).tolist(),
        "imposter": scale.binned(found.imposter, bins)[1].astype(int).tolist(),
        "higher_is_alike": scale.higher_is_alike,
        "threshold": float(scale.values[max(found.rates.threshold or 0, 0)]),
    }
