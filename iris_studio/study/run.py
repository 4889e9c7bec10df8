"""Runs what a plan still lacks, and keeps each result in the project as soon as it is known."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from iris_studio.analysis import accuracy
from iris_studio.analysis.identity_check import identity_doubt, suspect
from iris_studio.analysis.intervals import Matched
from iris_studio.analysis.labels import group_labels
from iris_studio.analysis.outside_scores import outside_side
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import checked_contents, find_unreadable, notify, reader, report_unreadable
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation.outliers import find_outliers
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.ranks import Ranking
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.study.baselines import group_figures, system_figures
from iris_studio.study.comparisons import answer
from iris_studio.study.diagnoses import diagnosis_figures
from iris_studio.study.examples import eye_examples, find_split_eyes
from iris_studio.study.execution.engine import Engine, Material
from iris_studio.study.execution.measurement import Measurement
from iris_studio.study.plan import StudyPlan, System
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
        All its results are on the images, and the pairs, that all its systems cover.
    on_point
        Called on this thread after each result has been stored.
    """
    contents = checked_contents(project)
    plan.check(project)
    stored = ResultStore(project, contents, plan)
    if orphans := stored.orphans():
        project.remember(results=dict.fromkeys(orphans))
    protocol, work = stored.protocol, Work.left(stored)
    unreadable: dict[int, str] = {}
    if listed := plan.pairing.pairs:
        notify(project, listed.notes([image.name for image in contents.images]))
    if plan.layers and (work.baselines or work.trials or work.diagnoses):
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
    costs = [len(work.accuracies), len(work.baselines), len(work.questioned), 2 * len(work.diagnoses)]
    edges = np.cumsum([0, *costs, sum(1 + trial.two_sided for trial in work.trials)], dtype=float)
    stages = [part_of(progress, *ends) for ends in pairwise(edges / max(edges[-1], 1))]
    split_eyes = cache(lambda layer: find_split_eyes(material, layer))

    @cache
    def doubt_about(layer: str) -> str | None:
        return identity_doubt(reader(material.project, material.contents), material.contents, layer, material.protocol)

    def rates(slot: Slot, layer: str, measured: Measurement, **more: Any) -> dict[Slot, dict[str, Any]]:
        if layer and suspect(material.contents, measured.matched) and (doubt := doubt_about(layer)):
            return {stored.identities(): {"doubt": doubt}}
        more |= {"matched": asdict(measured.matched), "failed": measured.failed}
        return {slot: asdict(measured.rates) | more | basis}

    for index, layer in enumerate(work.accuracies):
        step = _share(stages[0], index, len(work.accuracies))
        yield {stored.accuracy(layer): _accuracy(material.project, stored, layer, step)}
    baselines = {}
    for index, system in enumerate(work.baselines):
        step = _share(stages[1], index, len(work.baselines))
        matcher, side, tally, ranking = _baseline(
            engine, plan, system, part_of(step, 0, 0.6 if system in work.grouped else 1)
        )
        if stored.lacks(slot := stored.rates(system), unreadable):
            figures = system_figures(matcher, side, tally, ranking)
            examples = None if system.outside else eye_examples(split_eyes(system.layer), matcher, side, tally)
            yield rates(slot, system.layer, Measurement.of(tally, side), **figures, examples=examples)
        if system in work.grouped:
            groups = group_figures(engine, plan, matcher, side, part_of(step, 0.6, 1))
            yield {stored.groups(system): {"groups": groups} | basis}
        if system in work.questioned:
            baselines[system] = Matched.of(matcher, side, tally)
    if work.questions:
        answers = zip(work.questions, answer(engine, plan, baselines, work.questions, stages[2]), strict=True)
        yield {stored.significance(*question): value | basis for question, value in answers}
    baselines.clear()
    for index, system in enumerate(work.diagnoses):
        step = _share(stages[3], index, len(work.diagnoses))
        # A diagnosis is of the project as it is now, which may have been edited since the run began.
        slot = ResultStore(material.project, material.project.contents, plan).diagnosis(system)
        found = diagnosis_figures(material.project, plan, system, step) if all(material.protocol.pair_counts()) else {}
        yield {slot: found | {"unreadable": unreadable}}
    for trial, measured in engine.measure(work.trials, stages[4]):
        yield rates(stored.trial(trial), trial.layer, measured)


def _baseline(
    engine: Engine, plan: StudyPlan, system: System, progress: Progress
) -> tuple[Matcher, Side, Tally, Ranking | None]:
    material = engine.material
    if system.outside:
        matcher, side = outside_side(material.project, material.contents, system.feature, material.protocol)
    else:
        matcher = plan.matcher(system.feature)
        if shared := engine.verified(Scenario(system.layer, matcher, pairing=plan.pairing), progress):
            return matcher, *shared
        side = engine.encode(system.layer, [matcher.encoder], part_of(progress, 0, 0.3))[matcher.encoder]
    return matcher, side, *engine.tally(matcher, side, part_of(progress, 0.3, 1))


def _share(progress: Progress, index: int, count: int) -> Progress:
    return part_of(progress, index / count, (index + 1) / count)


def _engine(material: Material, scheduler: str | None) -> Engine:
    if scheduler is None:
        return Engine(material)
    from iris_studio.study.execution.cluster import ClusterEngine

    return ClusterEngine(material, scheduler)


def _accuracy(project: Project, stored: ResultStore, layer: str, progress: Progress) -> dict[str, Any]:
    contents, truth = stored.contents, str(stored.plan.truth)
    images = np.flatnonzero(stored.common).tolist()
    found = accuracy.measured(contents, layer, truth, progress, images=images, distances=True)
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
        "distances": {
            statistic: {name: None if np.isnan(value) else value for name, value in distances._asdict().items()}
            for statistic, distances in (("median", found.median_distances), ("mean", found.mean_distances))
        },
        "outliers": {name: [contents.images[image].name for image in each] for name, each in lists.items()}
        | {"eyes": outliers.outlying_groups},
        # For the plots and the groups.
        "f": [None if np.isnan(value) else round(value, 6) for value in f.tolist()],
    }
