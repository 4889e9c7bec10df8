"""Runs what a plan still lacks, and keeps each result in the project as soon as it is known."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from iris_studio.analysis import accuracy
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation.outliers import find_outliers
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.review.grouping import group_labels
from iris_studio.study.comparisons import Baseline, Question, answer, questions
from iris_studio.study.execution.engine import Engine, Material
from iris_studio.study.execution.tasks import Measured
from iris_studio.study.plan import StudyPlan, System
from iris_studio.study.points import Trial, trials
from iris_studio.study.result_store import Ledger, Slot
from iris_studio.study.results import StudyResults, stored_results


@dataclass(frozen=True)
class Work:
    """What is missing or out of date."""

    accuracies: list[str]
    baselines: list[System]
    """Those that lack their rates, and those that an open question is about."""
    questions: list[Question]
    trials: list[Trial]
    """The distorted ones."""

    @classmethod
    def left(cls, ledger: Ledger, unreadable: int = 0) -> Work:
        plan = ledger.plan
        scored = plan.layers if plan.truth and "accuracy" in plan.experiments else ()
        asked = [one for one in questions(plan) if ledger.lacks(ledger.significance(*one), unreadable)]
        lacking = [trial for trial in trials(plan) if ledger.lacks(ledger.trial(trial), unreadable)]
        systems = {system for question in asked for system in question}
        systems |= {System(trial.layer, trial.matcher.name) for trial in lacking if trial.plain}
        return cls(
            [layer for layer in scored if ledger.lacks(ledger.accuracy(layer))],
            [system for system in plan.systems if system in systems],
            asked,
            [trial for trial in lacking if not trial.plain],
        )

    @property
    def questioned(self) -> set[System]:
        return {system for question in self.questions for system in question}


def run_study(
    project: Project,
    plan: StudyPlan,
    *,
    scheduler: str | None = None,
    on_point: Callable[[], None] = lambda: None,
    progress: Progress = silent,
) -> StudyResults:
    """Measure all that is missing or out of date, here or on the Dask cluster at `scheduler`.

    `on_point` is called on this thread after each result has been stored.
    """
    plan.check(project)
    ledger = Ledger(project.contents, plan)
    if orphans := ledger.orphans():
        project.remember(results=dict.fromkeys(orphans))
    material, work = Material(project, ledger.contents), Work.left(ledger)
    if work.baselines or work.trials:
        material.find_unreadable(part_of(progress, 0, 0))
        project.notices += [f"Counted as failed: {cause}" for cause in material.unreadable.values()]
        work = Work.left(ledger, len(material.unreadable))

    def keep(values: dict[Slot, dict[str, Any]]) -> None:
        project.remember(results={slot.key: slot.holding(value) for slot, value in values.items()})
        on_point()

    def keep_rates(trial: Trial, measured: Measured) -> None:
        counts = {"failed": measured.failed, "unreadable": len(material.unreadable)}
        keep({ledger.trial(trial): asdict(measured.rates) | counts})

    # In units of one matching of all pairs.
    costs = [len(work.accuracies), len(work.baselines), len(work.questioned)]
    edges = np.cumsum([0, *costs, sum(1 + trial.two_sided for trial in work.trials)], dtype=float)
    edges /= max(edges[-1], 1)
    stages = [part_of(progress, *edges[index : index + 2]) for index in range(4)]

    with closing(_engine(material, scheduler)) as engine:
        for index, layer in enumerate(work.accuracies):
            step = _share(stages[0], index, len(work.accuracies))
            keep({ledger.accuracy(layer): _accuracy(project, ledger.contents, layer, str(plan.truth), step)})
        baselines = {}
        for index, system in enumerate(work.baselines):
            step, matcher = _share(stages[1], index, len(work.baselines)), plan.matcher(system.feature)
            (encoded,) = engine.encode(system.layer, [matcher], part_of(step, 0, 0.3))
            tally = engine.tally(matcher, encoded.side, None, part_of(step, 0.3, 1))
            if ledger.lacks(ledger.trial(trial := Trial(system.layer, matcher)), len(material.unreadable)):
                keep_rates(trial, Measured.of(tally, encoded))
            if system in work.questioned:
                baselines[system] = Baseline(matcher, encoded.side, tally)
        if work.questions:
            answers = zip(work.questions, answer(engine, plan, baselines, work.questions, stages[2]), strict=True)
            unreadable = {"unreadable": len(material.unreadable)}
            keep({ledger.significance(*question): value | unreadable for question, value in answers})
        baselines.clear()
        for trial, measured in engine.measure(work.trials, stages[3]):
            keep_rates(trial, measured)
    return stored_results(project, plan)


def _share(progress: Progress, index: int, count: int) -> Progress:
    return part_of(progress, index / count, (index + 1) / count)


def _engine(material: Material, scheduler: str | None) -> Engine:
    if scheduler is None:
        return Engine(material)
    from iris_studio.study.execution.cluster import ClusterEngine

    return ClusterEngine(material, scheduler)


def _accuracy(project: Project, contents: Contents, layer: str, truth: str, progress: Progress) -> dict[str, Any]:
    found = accuracy.measured(contents, layer, truth, progress)
    if not len(found.images):
        raise StudioError(f"{project.path.name}: the layer “{truth}” has no iris region to score against.")
    f = found.column("f")
    outliers = find_outliers(f, group_labels(contents, "eye"))
    lists = {name: getattr(outliers, name) for name in ("low", "high", "low_in_group", "high_in_group")}
    return {
        "images": len(found.images),
        "failed": found.failed,
        "mean": found.mean._asdict(),
        "deviation": found.deviation._asdict(),
        "outliers": {name: [contents.images[image].name for image in images] for name, images in lists.items()}
        | {"eyes": outliers.outlying_groups},
        # For the plots alone. The truth's own are all 1.
        "f": [] if layer == truth else [None if np.isnan(value) else round(value, 6) for value in f.tolist()],
    }
