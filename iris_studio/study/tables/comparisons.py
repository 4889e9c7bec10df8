"""The tables that set systems, or the two sides of a pair, against each other."""

from __future__ import annotations

from typing import Any

from iris_studio.evaluation.bootstrap import excludes_zero
from iris_studio.study.results import StudyResults, Value
from iris_studio.study.tables.table import (
    BASIS,
    UNAVAILABLE,
    ResultTable,
    basis,
    percent,
    span,
    system_label,
)
from iris_studio.study.tolerance import Tolerated, tolerances


def contrasts(results: StudyResults) -> list[tuple[list[str], Value]]:
    """Both systems' labels and their tests, where there are pairs to test."""
    return [
        ([system_label(results, system) for system in pair], value)
        for pair in results.plan.contrasts
        if (value := results.significance(*pair)) and "pairs" in value
    ]


def differences(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "differences",
        "Differences in EER, by resampling subjects",
        [
            *("First", "Second", "First EER (%)", "Second EER (%)", "Difference"),
            *("95% low", "95% high", "Subjects", *BASIS),
        ],
        2,
        "Failed pairs count as rejected. The difference is the second less the first, in percentage points. "
        "A marked interval leaves out 0. Intervals are not adjusted for the number of comparisons.",
    )
    for names, value in contrasts(results):
        (first, second), interval = value["eers"], value["interval"]
        cells = [*names, percent(first, 3), percent(second, 3), percent(second - first, 3, "+"), *span(interval, "+")]
        table.add(
            [*cells, value["subjects"], *basis(results, value)],
            value["stale"],
            [5, 6] if excludes_zero(interval) else [],
        )
    return table


def _test_cells(test: Any, digits: int) -> list[str]:
    if test is None:
        return [UNAVAILABLE] * 2
    statistic, p = test
    return [f"{statistic:.{digits}f}", "<1e-300" if p < 1e-300 else f"{p:.3f}" if p >= 0.001 else f"{p:.0e}"]


def tests(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "tests",
        "Kolmogorov–Smirnov and McNemar tests",
        ["First", "Second", "KS genuine", "p", "KS imposter", "p", "B", "C", "χ²", "p"],
        2,
        "Failed pairs have the worst score. The KS test needs one scale, which outside scores lack. "
        "At each system's EER point, only the first decides B pairs rightly, and "
        "only the second C; χ² has Edwards' correction. These tests take pairs to be independent. Pairs that share a "
        "subject are not, so the p-values are too small: rely on the intervals.",
    )
    for names, value in contrasts(results):
        scores = [*_test_cells(value["ks_genuine"], 3), *_test_cells(value["ks_imposter"], 3)]
        table.add([*names, *scores, *value["only_right"], *_test_cells(value["mcnemar"], 1)], value["stale"])
    return table


def _tolerated(found: Tolerated | None) -> str:
    return UNAVAILABLE if found is None else ("≥ " if found.beyond else "") + percent(abs(found.error), 1)


def tolerance(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "tolerance",
        "Radius error that the chain tolerates",
        ["System", "Boundary", "At area", "Too small by (%)", "Too large by (%)"],
        2,
        "By how much one side's radius may differ from the other's before the EER exceeds the worse of the two "
        f"consistent EERs by {100 * results.plan.tolerance:g}% of it, and by one genuine pair. Interpolated between "
        "the scales that were tried; ≥ means that none of them went so far. The collarette is taken to lie at 0.8 of "
        "the limbic radius, and the nearest scale stands for it.",
    )
    for found in tolerances(results):
        cells = [system_label(results, found.system), found.boundary if found.scale == 1 else "collarette"]
        table.add([*cells, f"{found.scale:g}", _tolerated(found.smaller), _tolerated(found.larger)], found.stale)
    return table
