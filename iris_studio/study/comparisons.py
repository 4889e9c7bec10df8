"""Intervals for each system's EER, and tests between systems. All have the same pairs, failed ones included."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iris_studio.analysis.labels import group_labels
from iris_studio.base.parallel import Progress
from iris_studio.evaluation.bootstrap import (
    FAILED_BIN,
    eer_difference_interval,
    eer_interval,
    grid_bins,
    resampled_eers,
    subject_weights,
)
from iris_studio.evaluation.significance import kolmogorov_smirnov, mcnemar
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.protocol import Protocol
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.study.execution.engine import Engine
from iris_studio.study.execution.measurement import Measurement
from iris_studio.study.execution.paired_counts import Contender, PairedSystems
from iris_studio.study.plan import Question, StudyPlan, System


@dataclass(frozen=True)
class Baseline:
    """A system without distortion."""

    matcher: Matcher
    side: Side
    tally: Tally

    def histograms(self) -> np.ndarray:
        """(2, levels + 2) genuine and imposter counts, with the failed pairs after the worst score."""
        matched = self.tally.genuine, self.tally.imposter
        return np.column_stack([matched, self.side.protocol.failed_pairs(*matched)])

    def distributions(self) -> np.ndarray:
        """(2, levels + 1): the same with the failed pairs at the worst score, which is a distance of 1."""
        return np.add.reduceat(self.histograms(), np.arange(len(self.tally.genuine)), axis=1)


def answer(
    engine: Engine, plan: StudyPlan, baselines: Mapping[System, Baseline], asked: Sequence[Question], progress: Progress
) -> list[dict[str, Any]]:
    """The value to store for each question. `baselines` has just the systems that they are about."""
    protocol, systems = engine.material.protocol, list(baselines)
    genuine, imposter = protocol.pair_counts()
    if not (genuine and imposter):
        return [{} for _ in asked]
    images, names = np.array(engine.material.images), group_labels(engine.material.contents, "subject")
    subjects = np.unique([str(names[image]) for image in images], return_inverse=True)[1]
    order = images[np.argsort(subjects, kind="stable")]
    people = len({names[captures[0]] for captures in protocol.captures().values() if len(captures) > 1})

    rates = {system: Measurement.of(each.tally, each.side).rates for system, each in baselines.items()}
    pairs: list[Question] = [question for question in asked if len(question) == 2]
    counts = engine.count(
        PairedSystems(
            [_contender(baselines[system], order, rates[system].threshold or 0) for system in systems],
            np.sort(subjects),
            subject_weights(int(subjects.max()) + 1, plan.resamples, plan.seed),
            [(systems.index(first), systems.index(second)) for first, second in pairs],
        ),
        progress,
    )
    resampled = dict(zip(systems, map(resampled_eers, counts.resampled), strict=True))

    def value(question: Question) -> dict[str, Any]:
        eers, samples = [rates[system].eer or 0 for system in question], [resampled[system] for system in question]
        if len(question) == 1:
            return {"subjects": people, "interval": eer_interval(eers[0], samples[0], people, genuine)}
        only_right = counts.only_right[pairs.index(question)].tolist()
        ks_genuine, ks_imposter = map(kolmogorov_smirnov, *(baselines[system].distributions() for system in question))
        return {
            "subjects": people,
            "pairs": genuine + imposter,
            "eers": eers,
            "interval": eer_difference_interval(eers, samples, people, genuine),
            "only_right": only_right,
            "mcnemar": mcnemar(*only_right),
            "ks_genuine": ks_genuine,
            "ks_imposter": ks_imposter,
        }

    return list(map(value, asked))


def _contender(baseline: Baseline, order: np.ndarray, threshold: int) -> Contender:
    """With each image numbered by its place in `order`."""
    side = baseline.side
    places = np.flatnonzero(np.isin(order, side.images)).astype(np.int32)
    templates = side.templates[np.searchsorted(side.images, order[places])]
    bins = np.r_[grid_bins(*baseline.histograms())[:-1], FAILED_BIN]
    return Contender(baseline.matcher, Side(Protocol(side.protocol.eyes[order]), places, templates), bins, threshold)
