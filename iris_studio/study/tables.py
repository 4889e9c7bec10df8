"""A study's tables as text, for the window and for every format of the report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from iris_studio.evaluation.bootstrap import excludes_zero
from iris_studio.evaluation.significance import order_breaks, rank_agreement
from iris_studio.project.provenance import SCORES_SEEN
from iris_studio.study.plan import System
from iris_studio.study.results import StudyResults, Value
from iris_studio.study.tolerance import Tolerated, tolerances

UNAVAILABLE = "n/a"
SEEN_SIGN, COPIED_SIGN = "†", "‡"
_SIGNS = {SEEN_SIGN: SCORES_SEEN.capitalize(), COPIED_SIGN: "Partly copied from or into the ground truth"}
_RATES = {"eer": True, "auc": False, "frr_at_strict_far": True}
"""Whether lower is better."""
_BASIS = ("Images", "Of")
_ON_COMMON_IMAGES = "All are on the images that every layer covers."


@dataclass
class Table:
    name: str
    """Fit for a file's name."""
    title: str
    header: list[str]
    labels: int
    """How many columns, from the left, hold names and not numbers."""
    note: str
    rows: list[list[str]] = field(default_factory=list)
    marked: set[tuple[int, int]] = field(default_factory=set)
    """(row, column) of the cells that the note explains."""
    stale_rows: set[int] = field(default_factory=set)

    def add(self, cells: Sequence[object], stale: bool = False, marked: Sequence[int] = ()) -> None:
        row = len(self.rows)
        self.rows.append(list(map(str, cells)))
        self.marked |= {(row, column) for column in marked}
        self.stale_rows |= {row} if stale else set()

    @property
    def footnote(self) -> str:
        """The note, and what the signs in the cells mean."""
        names = "".join(cell for row in self.rows for cell in row[: self.labels])
        return " ".join([self.note, *(f"{sign} {meaning}." for sign, meaning in _SIGNS.items() if sign in names)])


def tables(results: StudyResults) -> list[Table]:
    """The tables that have a row so far."""
    makers = _accuracy, _recognition, _correlations, _differences, _tests, _tolerance, _deviations
    return [table for make in makers if (table := make(results)).rows]


def layer_label(results: StudyResults, layer: str) -> str:
    """The layer's name, with the signs of `Table.footnote`."""
    signs = SEEN_SIGN * (layer in results.scores_seen) + COPIED_SIGN * bool(results.copied(layer))
    return f"{layer} {signs}" if signs else layer


def system_label(results: StudyResults, system: System) -> str:
    return f"{layer_label(results, system.layer)}, {system.feature}"


def percent(value: float | None, digits: int = 2, sign: str = "") -> str:
    return UNAVAILABLE if value is None else f"{100 * value:{sign}z.{digits}f}"


def ranked_layers(results: StudyResults) -> dict[str, Value | None]:
    """Each layer's accuracy, from the highest F down."""
    found = {layer: results.accuracy(layer) for layer in results.plan.layers}
    return dict(sorted(found.items(), key=lambda item: -(mean_f(item[1]) or 0)))


def mean_f(accuracy: Value | None) -> float | None:
    return accuracy["mean"]["f"] if accuracy else None


def _span(interval: Sequence[float] | None, sign: str = "") -> list[str]:
    return [percent(end, 3, sign) for end in interval or (None, None)]


def _basis(results: StudyResults, value: Value) -> tuple[object, int]:
    """On how many of how many images a result is."""
    return UNAVAILABLE if value.get("images") is None else value["images"], len(results.contents.images)


def _stale(*values: Value | None) -> bool:
    return any(value["stale"] for value in values if value)


def _accuracy(results: StudyResults) -> Table:
    table = Table(
        "accuracy",
        "Segmentation accuracy",
        ["Layer", "F (%)", "E1 (%)", "E2 (%)", *_BASIS, "Failed", "Copied"],
        1,
        "Against the ground truth, sorted by F. A marked error is higher than that of a layer with a lower F. "
        f"A failed image counts with F = 0. {_ON_COMMON_IMAGES} "
        "Copied are those whose boundaries came from the ground truth, or went into it, which raises F.",
    )
    found = {layer: value for layer, value in ranked_layers(results).items() if value}
    f, *errors = ([value["mean"][name] for value in found.values()] for name in ("f", "e1", "e2"))
    breaks = [order_breaks(f, error, lower_is_better=True) for error in errors]
    for row, (layer, value) in enumerate(found.items()):
        means = (percent(value["mean"][name]) for name in ("f", "e1", "e2"))
        cells = [layer_label(results, layer), *means, *_basis(results, value), value["failed"], value["copied"]]
        table.add(cells, value["stale"], [2 + index for index, broken in enumerate(breaks) if broken[row]])
    return table


def _by_feature(results: StudyResults, feature: str) -> list[tuple[str, Value | None, Value]]:
    """(layer, accuracy, rates), from the highest F down."""
    layers = ranked_layers(results).items()
    return [(layer, known, rates) for layer, known in layers if (rates := results.rates(System(layer, feature)))]


def _recognition(results: StudyResults) -> Table:
    table = Table(
        "recognition",
        "Recognition by feature and layer",
        [
            *("Feature", "Layer", "F (%)", "EER (%)", "95% low", "95% high", "AUC (%)", "FRR at FAR 0.01% (%)"),
            *("Matched EER (%)", "Genuine", "Imposter", *_BASIS, "Failed"),
        ],
        2,
        "Sorted by F. A marked rate is worse than that of a layer with a lower F. "
        "Intervals come from resampling subjects. A pair with a failed image is always rejected; the matched EER "
        f"leaves those pairs out. {_ON_COMMON_IMAGES}",
    )
    for feature in results.plan.features:
        found = _by_feature(results, feature)
        f = [mean_f(accuracy) for _, accuracy, _ in found]
        breaks = {
            column: order_breaks(f, [rates[name] for _, _, rates in found], lower_is_better=lower)
            for column, (name, lower) in zip((3, 6, 7), _RATES.items(), strict=True)
        }
        for row, (layer, accuracy, rates) in enumerate(found):
            spread = results.significance(System(layer, feature))
            cells = [
                *(feature, layer_label(results, layer), percent(f[row]), percent(rates["eer"], 3)),
                *(*_span((spread or {}).get("interval")), percent(rates["auc"], 3)),
                *(percent(rates["frr_at_strict_far"]), percent(rates["matched"]["eer"], 3)),
                *(rates["genuine"], rates["imposter"], *_basis(results, rates), rates["failed"]),
            ]
            table.add(cells, _stale(accuracy, rates, spread), [column for column in breaks if breaks[column][row]])
    return table


def _correlations(results: StudyResults) -> Table:
    table = Table(
        "correlations",
        "Rank correlation between F and the error rates",
        ["Feature", "EER", "AUC", "FRR at FAR 0.01%", "Layers"],
        1,
        "Spearman's coefficient, signed so that 1 means that F ranks the layers just as the rate does. "
        "It needs three layers or more, and rates that differ.",
    )
    for feature in results.plan.features:
        if found := [(accuracy, rates) for _, accuracy, rates in _by_feature(results, feature) if accuracy]:
            f = [mean_f(accuracy) for accuracy, _ in found]
            values = [
                rank_agreement(f, [rates[name] for _, rates in found], lower_is_better=lower)
                for name, lower in _RATES.items()
            ]
            cells = (UNAVAILABLE if value is None else f"{value:z.3f}" for value in values)
            table.add([feature, *cells, len(found)], any(_stale(*pair) for pair in found))
    return table


def contrasts(results: StudyResults) -> list[tuple[list[str], Value]]:
    """Both systems' labels and their tests, where there are pairs to test."""
    return [
        ([system_label(results, system) for system in pair], value)
        for pair in results.plan.contrasts
        if (value := results.significance(*pair)) and "pairs" in value
    ]


def _differences(results: StudyResults) -> Table:
    table = Table(
        "differences",
        "Differences in EER, by resampling subjects",
        [
            *("First", "Second", "First EER (%)", "Second EER (%)", "Difference"),
            *("95% low", "95% high", "Subjects", *_BASIS),
        ],
        2,
        "Failed pairs count as rejected. The difference is the second less the first, in percentage points. "
        "A marked interval leaves out 0. Intervals are not adjusted for the number of comparisons.",
    )
    for names, value in contrasts(results):
        (first, second), interval = value["eers"], value["interval"]
        cells = [*names, percent(first, 3), percent(second, 3), percent(second - first, 3, "+"), *_span(interval, "+")]
        table.add(
            [*cells, value["subjects"], *_basis(results, value)],
            value["stale"],
            [5, 6] if excludes_zero(interval) else [],
        )
    return table


def _test_cells(test: Any, digits: int) -> list[str]:
    statistic, p = test
    return [f"{statistic:.{digits}f}", "<1e-300" if p < 1e-300 else f"{p:.3f}" if p >= 0.001 else f"{p:.0e}"]


def _tests(results: StudyResults) -> Table:
    table = Table(
        "tests",
        "Kolmogorov–Smirnov and McNemar tests",
        ["First", "Second", "KS genuine", "p", "KS imposter", "p", "B", "C", "χ²", "p"],
        2,
        "Failed pairs have the worst score. At each system's EER point, only the first decides B pairs rightly, and "
        "only the second C; χ² has Edwards' correction. These tests take pairs to be independent. Pairs that share a "
        "subject are not, so the p-values are too small: rely on the intervals.",
    )
    for names, value in contrasts(results):
        scores = [*_test_cells(value["ks_genuine"], 3), *_test_cells(value["ks_imposter"], 3)]
        table.add([*names, *scores, *value["only_right"], *_test_cells(value["mcnemar"], 1)], value["stale"])
    return table


def _tolerated(found: Tolerated | None) -> str:
    return UNAVAILABLE if found is None else ("≥ " if found.beyond else "") + percent(abs(found.error), 1)


def _tolerance(results: StudyResults) -> Table:
    table = Table(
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


def _deviations(results: StudyResults) -> Table:
    table = Table(
        "deviations",
        "Recall, precision and F, with their deviations",
        [
            *("Layer", "Recall (%)", "SD", "Precision (%)", "SD", "F (%)", "SD"),
            *("Low outliers", "High outliers", "Outlying eyes", *_BASIS, "Failed"),
        ],
        1,
        "Mean and standard deviation over the images. An outlier's F lies more than three deviations from the mean.",
    )
    for layer, value in ranked_layers(results).items():
        if value and layer != results.plan.truth:
            measures = "recall", "precision", "f"
            spreads = (percent(value[kind][name]) for name in measures for kind in ("mean", "deviation"))
            counts = (len(value["outliers"][name]) for name in ("low", "high", "eyes"))
            table.add(
                [layer_label(results, layer), *spreads, *counts, *_basis(results, value), value["failed"]],
                value["stale"],
            )
    return table
