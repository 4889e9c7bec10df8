"""Intervals for each system's EER, and tests between systems on the pairs that both have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iris_studio.base.parallel import Progress, part_of
from iris_studio.evaluation.bootstrap import (
    difference_interval,
    eer_interval,
    grid_bins,
    resampled_eers,
    subject_weights,
)
from iris_studio.evaluation.rates import rates
from iris_studio.evaluation.significance import kolmogorov_smirnov, mcnemar
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import OUT, Side, Tally
from iris_studio.study.execution.engine import Engine
from iris_studio.study.execution.pair_counts import Census, View
from iris_studio.study.plan import StudyPlan, System

Question = tuple[System, ...]
"""One system, for its interval, or two, for the tests between them."""


@dataclass(frozen=True)
class Baseline:
    """A system without distortion."""

    matcher: Matcher
    side: Side
    tally: Tally


def questions(plan: StudyPlan) -> list[Question]:
    if "significance" not in plan.experiments:
        return []
    return [*((system,) for system in plan.systems), *plan.contrasts]


def answer(
    engine: Engine, plan: StudyPlan, baselines: Mapping[System, Baseline], asked: Sequence[Question], progress: Progress
) -> list[dict[str, Any]]:
    """The value to store for each question."""
    contents, eyes = engine.material.contents, engine.material.eyes
    known = np.flatnonzero(eyes != OUT)
    names = [identity.subject for image in known.tolist() if (identity := contents.identities[image])]
    subjects = np.unique(names, return_inverse=True)[1]
    order, subjects = known[np.argsort(subjects, kind="stable")], np.sort(subjects)
    systems = list(dict.fromkeys(system for question in asked for system in question))

    views: list[View] = []
    histograms: list[np.ndarray] = []
    numbers: dict[tuple[System, bytes], int | None] = {}

    def view_of(system: System, kept: np.ndarray) -> int | None:
        if (key := (system, kept.tobytes())) not in numbers:
            counts = _histograms(engine, baselines[system], order[kept], part_of(progress, 0, 0))
            threshold = rates(*counts).threshold
            numbers[key] = None if threshold is None else len(views)
            if threshold is not None:
                views.append(View(systems.index(system), kept, grid_bins(*counts), threshold))
                histograms.append(counts)
        return numbers[key]

    chosen: dict[Question, tuple[int, ...]] = {}
    for question in asked:
        kept = np.all([np.isin(order, baselines[system].side.images) for system in question], axis=0)
        if found := tuple(number for system in question if (number := view_of(system, kept)) is not None):
            chosen[question] = found
    if not chosen:
        return [{} for _ in asked]

    contrasts = [(found[0], found[1]) for found in chosen.values() if len(found) == 2]
    census = Census(
        [baselines[system].matcher for system in systems],
        [_in_order(baselines[system].side, order) for system in systems],
        subjects,
        eyes[order],
        subject_weights(int(subjects[-1]) + 1, plan.resamples, plan.seed),
        views,
        contrasts,
    )
    counts = engine.count(census, progress)
    samples = [resampled_eers(resampled) for resampled in counts.resampled]

    def value(found: tuple[int, ...]) -> dict[str, Any]:
        people = len(np.unique(subjects[views[found[0]].kept]))
        if len(found) == 1:
            own = rates(*histograms[found[0]])
            return {"subjects": people, "interval": eer_interval(own.eer or 0, samples[found[0]], people, own.genuine)}
        first, second = found
        only_right = counts.only_right[contrasts.index((first, second))].tolist()
        genuine, imposter = map(kolmogorov_smirnov, histograms[first], histograms[second])
        return {
            "subjects": people,
            "pairs": int(histograms[first].sum()),
            "eers": [rates(*histograms[view]).eer for view in found],
            "interval": difference_interval(samples[second] - samples[first], people),
            "only_right": only_right,
            "mcnemar": mcnemar(*only_right),
            "ks_genuine": genuine,
            "ks_imposter": imposter,
        }

    return [value(chosen[question]) if question in chosen else {} for question in asked]


def _histograms(engine: Engine, baseline: Baseline, images: np.ndarray, progress: Progress) -> np.ndarray:
    """The genuine and imposter histograms of some of a system's images. Few are left out, as a rule."""

    def tallied(side: Side, other: Side | None = None) -> np.ndarray:
        tally = engine.tally(baseline.matcher, side, other, progress)
        return np.array([tally.genuine, tally.imposter])

    whole = np.array([baseline.tally.genuine, baseline.tally.imposter])
    chosen = np.isin(baseline.side.images, images)
    if chosen.all():
        return whole
    kept, dropped = baseline.side[chosen], baseline.side[~chosen]
    return tallied(kept) if len(kept) < 2 * len(dropped) else whole - tallied(dropped) - tallied(dropped, kept)


def _in_order(side: Side, order: np.ndarray) -> Side:
    places = np.flatnonzero(np.isin(order, side.images))
    rows = np.searchsorted(side.images, order[places])
    return Side(places, side.eyes[rows], side.templates[rows])
