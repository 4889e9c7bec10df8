"""Runs what a plan still lacks, and keeps each result in the project as soon as it is known."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from iris_studio.analysis import accuracy
from iris_studio.analysis.identity_check import identity_doubt, suspect
from iris_studio.analysis.intervals import Matched
from iris_studio.analysis.labels import eye_numbers, group_labels
from iris_studio.analysis.templates import checked_contents, find_unreadable, notify, reader, report_unreadable
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation.outliers import find_outliers
from iris_studio.project.project import Project
from iris_studio.recognition.pairs.protocol import Protocol
from iris_studio.study.comparisons import answer
from iris_studio.study.execution.engine import Engine, Material
from iris_studio.study.execution.measurement import Measurement
from iris_studio.study.plan import StudyPlan
from iris_studio.study.points import Trial
from iris_studio.study.result_store import ResultStore, Slot
from iris_studio.study.results import StudyResults
from iris_studio.study.work import Work


def run_study(
    project: Project,
    plan: StudyPlan,
    *,
    scheduler: str | None = None,
    on_point: Callable[[], None] = lambda: None,
    progress: Progress = silent,
) -> StudyResults:
    """Measure all that is missing or out of date, here or on the Dask cluster at `scheduler`.

    Parameters
    ----------
    plan
        All its results are on the images that all its layers cover.
    on_point
        Called on this thread after each result has been stored.
    """
    contents = checked_contents(project)
    plan.check(project)
    stored = ResultStore(contents, plan)
    if orphans := stored.orphans():
        project.remember(results=dict.fromkeys(orphans))
    protocol, work = Protocol(eye_numbers(contents)).within(stored.common), Work.left(stored)
    unreadable: dict[int, str] = {}
    if work.baselines or work.trials:
        wanted = np.flatnonzero(protocol.paired).tolist()
        unreadable = find_unreadable(reader(project, contents), wanted, part_of(progress, 0, 0))
        report_unreadable(project, unreadable, len(wanted))
        protocol = protocol.within(~np.isin(np.arange(len(protocol.eyes)), list(unreadable)))
        work = Work.left(stored, list(unreadable))

    with closing(_engine(Material(project, contents, protocol), scheduler)) as engine:
        for values in _results(engine, stored, work, list(unreadable), progress):
            changes = [slot.holding(value) for slot, value in values.items()]
            project.remember(results={place: value for change in changes for place, value in change.items()})
            on_point()
            if stored.identities() in values:
                break
    results = StudyResults(project, plan)
    notify(project, filter(None, [results.doubt]))
    return results


def _results(
    engine: Engine, stored: ResultStore, work: Work, unreadable: list[int], progress: Progress
) -> Iterator[dict[Slot, dict[str, Any]]]:
    """The values to store, as they become known. A doubt about the identities takes the place of rates."""
    plan, material = stored.plan, engine.material
    basis = {"images": len(material.images), "unreadable": unreadable}
    # In units of one matching of all pairs.
    costs = [len(work.accuracies), len(work.baselines), len(work.questioned)]
    edges = np.cumsum([0, *costs, sum(1 + trial.two_sided for trial in work.trials)], dtype=float)
    edges /= max(edges[-1], 1)
    stages = [part_of(progress, *edges[index : index + 2]) for index in range(4)]

    @cache
    def doubt_about(layer: str) -> str | None:
        return identity_doubt(reader(material.project, material.contents), material.contents, layer, material.protocol)

    def rates(trial: Trial, measured: Measurement) -> dict[Slot, dict[str, Any]]:
        if suspect(material.contents, measured.matched) and (doubt := doubt_about(trial.layer)):
            return {stored.identities(): {"doubt": doubt}}
        more = {"matched": asdict(measured.matched), "failed": measured.failed}
        return {stored.trial(trial): asdict(measured.rates) | more | basis}

    for index, layer in enumerate(work.accuracies):
        step = _share(stages[0], index, len(work.accuracies))
        yield {stored.accuracy(layer): _accuracy(material.project, stored, layer, step)}
    baselines = {}
    for index, system in enumerate(work.baselines):
        step, matcher = _share(stages[1], index, len(work.baselines)), plan.matcher(system.feature)
        side = engine.encode(system.layer, [matcher.encoder], part_of(step, 0, 0.3))[matcher.encoder]
        tally = engine.tally(matcher, side, None, part_of(step, 0.3, 1))
        if stored.lacks(stored.trial(trial := Trial(system.layer, matcher)), unreadable):
            yield rates(trial, Measurement.of(tally, side))
        if system in work.questioned:
            baselines[system] = Matched.of(matcher, side, tally)
    if work.questions:
        answers = zip(work.questions, answer(engine, plan, baselines, work.questions, stages[2]), strict=True)
        yield {stored.significance(*question): value | basis for question, value in answers}
    baselines.clear()
    for trial, measured in engine.measure(work.trials, stages[3]):
        yield rates(trial, measured)


def _share(progress: Progress, index: int, count: int) -> Progress:
    return part_of(progress, index / count, (index + 1) / count)


def _engine(material: Material, scheduler: str | None) -> Engine:
    if scheduler is None:
        return Engine(material)
    from iris_studio.study.execution.cluster import ClusterEngine

    return ClusterEngine(material, scheduler)


def _accuracy(project: Project, stored: ResultStore, layer: str, progress: Progress) -> dict[str, Any]:
    contents, truth = stored.contents, str(stored.plan.truth)
    found = accuracy.measured(contents, layer, truth, progress, images=np.flatnonzero(stored.common).tolist())
    accuracy.require_scored(project, found, layer, truth)
    f = found.column("f")
    outliers = find_outliers(f, group_labels(contents, "eye"))
    lists = {name: getattr(outliers, name) for name in ("low", "high", "low_in_group", "high_in_group")}
    return {
        "images": len(found.images),
        "failed": found.failed,
        "uncovered": found.uncovered,
        "mean": found.mean._asdict(),
        "deviation": found.deviation._asdict(),
        "outliers": {name: [contents.images[image].name for image in images] for name, images in lists.items()}
        | {"eyes": outliers.outlying_groups},
        # For the plots alone. The truth's own are all 1.
        "f": [] if layer == truth else [None if np.isnan(value) else round(value, 6) for value in f.tolist()],
    }
