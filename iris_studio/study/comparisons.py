"""Intervals for each system's EER, and tests between systems. All have the same pairs, failed ones included."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from iris_studio.analysis.intervals import Matched, resample
from iris_studio.base.parallel import Progress
from iris_studio.evaluation.rates import FARS
from iris_studio.evaluation.significance import kolmogorov_smirnov, mcnemar
from iris_studio.study.baselines import interval_figures
from iris_studio.study.execution.engine import Engine
from iris_studio.study.plan import Question, StudyPlan, System


def answer(
    engine: Engine, plan: StudyPlan, baselines: Mapping[System, Matched], asked: Sequence[Question], progress: Progress
) -> list[dict[str, Any]]:
    """The value to store for each question. `baselines` has just the systems that they are about."""
    genuine, imposter = engine.material.protocol.pair_counts()
    if not (genuine and imposter):
        return [{} for _ in asked]
    places = {system: place for place, system in enumerate(baselines)}
    pairs = [(places[question[0]], places[question[1]]) for question in asked if len(question) == 2]
    resampled = resample(
        engine.material.contents,
        list(baselines.values()),
        contrasts=pairs,
        resamples=plan.resamples,
        seed=plan.seed,
        count=engine.count,
        progress=progress,
    )

    def value(question: Question) -> dict[str, Any]:
        if len(question) == 1:
            return interval_figures(resampled.intervals(places[question[0]], FARS))
        pair = places[question[0]], places[question[1]]
        ks_genuine = ks_imposter = None
        # Outside scores have a scale of their own, so any two distributions would differ.
        if not any(system.outside for system in question):
            ks_genuine, ks_imposter = map(kolmogorov_smirnov, *(_distributions(baselines[one]) for one in question))
        return {
            "subjects": resampled.subjects,
            "pairs": genuine + imposter,
            "eers": [baselines[system].rates.eer for system in question],
            "interval": resampled.difference(*pair),
            "only_right": resampled.only_right[pair],
            "mcnemar": mcnemar(*resampled.only_right[pair]),
            "ks_genuine": ks_genuine,
            "ks_imposter": ks_imposter,
        }

    return list(map(value, asked))


def _distributions(system: Matched) -> np.ndarray:
    """(2, levels + 1) genuine and imposter counts, with the failed pairs at the worst score."""
    return np.add.reduceat(system.histograms, np.arange(len(system.genuine)), axis=1)
