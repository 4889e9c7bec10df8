"""What a plan still lacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from iris_studio.study.plan import Question, System
from iris_studio.study.points import Trial, trials
from iris_studio.study.result_store import ResultStore


@dataclass(frozen=True)
class Work:
    """What is missing or out of date."""

    accuracies: list[str]
    baselines: list[System]
    """Those that lack their rates or their groups', and those that an open question is about."""
    grouped: list[System]
    questions: list[Question]
    diagnoses: list[System]
    trials: list[Trial]
    """The distorted ones."""

    @classmethod
    def left(cls, stored: ResultStore, unreadable: Sequence[int] = ()) -> Work:
        plan = stored.plan
        scored = plan.layers if plan.truth and "accuracy" in plan.experiments else ()
        accuracies = [layer for layer in scored if stored.lacks(stored.accuracy(layer))]
        if stored.doubt:
            return cls(accuracies, [], [], [], [], [])
        asked = [one for one in plan.questions if stored.lacks(stored.significance(*one), unreadable)]
        lacking = [trial for trial in trials(plan) if stored.lacks(stored.trial(trial), unreadable)]
        grouped = [one for one in plan.grouped_systems if stored.lacks(stored.groups(one), unreadable)]
        systems = {*grouped, *(system for question in asked for system in question)}
        systems |= {one for one in plan.rated_systems if stored.lacks(stored.rates(one), unreadable)}
        systems |= {System(trial.layer, trial.matcher.name) for trial in lacking if trial.plain}
        return cls(
            accuracies,
            [system for system in plan.systems if system in systems],
            grouped,
            asked,
            [one for one in plan.diagnosed_systems if stored.lacks(stored.diagnosis(one), unreadable)],
            [trial for trial in lacking if not trial.plain],
        )

    @property
    def questioned(self) -> set[System]:
        return {system for question in self.questions for system in question}
