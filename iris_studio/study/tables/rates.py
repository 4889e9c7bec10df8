"""The tables of error rates."""

from __future__ import annotations

from iris_studio.analysis.attributes import attribute_members
from iris_studio.evaluation.rates import FARS, far_name, far_title
from iris_studio.evaluation.significance import order_breaks, rank_agreement
from iris_studio.study.plan import System
from iris_studio.study.results import StudyResults, Value
from iris_studio.study.tables.table import (
    BASIS,
    ON_COMMON_IMAGES,
    UNAVAILABLE,
    ResultTable,
    any_stale,
    basis,
    fixed,
    mean_f,
    percent,
    ranked_layers,
    span,
    system_cells,
)

_RATES = {"eer": True, "auc": False, "frr_at_strict_far": True}
"""Whether lower is better."""
_FRR_HEADINGS = [text for far in FARS for text in (f"{far_title(far)} (%)", "95% low", "95% high")]

Row = tuple[System, Value | None, Value]
"""A system with its layer's accuracy, and its rates."""


def _by_feature(results: StudyResults, feature: str) -> list[Row]:
    """From the highest F down."""
    systems = ((System(layer, feature), known) for layer, known in ranked_layers(results).items())
    return [(system, known, rates) for system, known in systems if (rates := results.rates(system))]


def _sections(results: StudyResults) -> list[list[Row]]:
    """Each feature's systems, and then the outside scores."""
    outside = map(System.of_scores, results.plan.scores)
    rows: list[Row] = [(system, None, rates) for system in outside if (rates := results.rates(system))]
    return [*(_by_feature(results, feature) for feature in results.plan.features), rows]


def recognition(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "recognition",
        "Recognition by feature and layer",
        [
            *("Feature", "Layer", "F (%)", "EER (%)", "95% low", "95% high", "AUC (%)", "FRR at FAR 0.01% (%)"),
            *("Matched EER (%)", "Genuine", "Imposter", *BASIS, "Failed"),
        ],
        2,
        "Sorted by F. A marked rate is worse than that of a layer with a lower F. "
        "Intervals come from resampling subjects. A pair with a failed image is always rejected; the matched EER "
        f"leaves those pairs out. {ON_COMMON_IMAGES}",
    )
    for found in _sections(results):
        f = [mean_f(accuracy) for _, accuracy, _ in found]
        breaks = {
            column: order_breaks(f, [rates[name] for _, _, rates in found], lower_is_better=lower)
            for column, (name, lower) in zip((3, 6, 7), _RATES.items(), strict=True)
        }
        for row, (system, accuracy, rates) in enumerate(found):
            spread = results.significance(system)
            cells = [
                *(*system_cells(results, system), percent(f[row]), percent(rates["eer"], 3)),
                *(*span((spread or {}).get("interval")), percent(rates["auc"], 3)),
                *(percent(rates["frr_at_strict_far"]), percent(rates["matched"]["eer"], 3)),
                *(rates["genuine"], rates["imposter"], *basis(results, rates), rates["failed"]),
            ]
            table.add(cells, any_stale(accuracy, rates, spread), [column for column in breaks if breaks[column][row]])
    return table


def correlations(results: StudyResults) -> ResultTable:
    table = ResultTable(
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
            cells = (fixed(value, 3) for value in values)
            table.add([feature, *cells, len(found)], any(any_stale(*pair) for pair in found))
    return table


def operating_points(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "operating-points",
        "Operating points",
        ["Feature", "Layer", "d′", "Rank-1 (%)", "Probes", *_FRR_HEADINGS],
        2,
        "d′ is over the matched pairs. An FRR needs at least 1 / FAR imposter pairs, and rank-1 a gallery. "
        "Intervals come from resampling subjects.",
    )
    for system, _, rates in (row for section in _sections(results) for row in section):
        if rates["eer"] is not None and "d_prime" in rates:
            spread = results.significance(system)
            cells = [*_separation(rates), rates["probes"] or UNAVAILABLE, *_frrs(rates | (spread or {}))]
            table.add([*system_cells(results, system), *cells], any_stale(rates, spread))
    return table


def groups(results: StudyResults) -> ResultTable:
    plan, table = results.plan, _group_table("groups", "Results by group")
    table.header += ["F (%)", "EER (%)", "95% low", "95% high", "d′", "Rank-1 (%)", "Genuine", "Imposter"]
    table.header += ["Subjects", "Images", "Failed"]
    members = attribute_members(results.contents, plan.by) if plan.by else {}
    for system, group, stale in _group_rows(results):
        known = None if system.outside else results.accuracy(system.layer)
        own = [known["f"][image] for image in members.get(group["value"], ())] if known and not known["stale"] else []
        scored = [f for f in own if f is not None]
        cells = [percent(sum(scored) / len(scored) if scored else None), percent(group["eer"], 3)]
        cells += [*span(group["interval"]), *_separation(group)]
        cells += [group[name] for name in ("genuine", "imposter", "subjects", "images", "failed")]
        table.add([*system_cells(results, system), f"{plan.by} {group['value']}", *cells], stale)
    return table


def group_operating_points(results: StudyResults) -> ResultTable:
    table = _group_table("group-operating-points", "Operating points by group")
    table.header += _FRR_HEADINGS
    for system, group, stale in _group_rows(results):
        if any(frr is not None for frr in group["frr_at_far"].values()):
            table.add([*system_cells(results, system), f"{results.plan.by} {group['value']}", *_frrs(group)], stale)
    return table


def _group_table(name: str, title: str) -> ResultTable:
    note = (
        "Each group has the pairs among its own images, and its own thresholds. Where the gallery and the probes share "
        "no value, the groups part the probes. Intervals come from resampling the group's subjects, and need five."
    )
    return ResultTable(name, title, ["Feature", "Layer", "Group"], 3, note)


def _group_rows(results: StudyResults) -> list[tuple[System, Value, bool]]:
    """(system, group, whether it is out of date)."""
    systems = (system for section in _sections(results) for system, _, _ in section)
    return [
        (one, group, found["stale"]) for one in systems if (found := results.groups(one)) for group in found["groups"]
    ]


def _separation(figures: Value) -> list[str]:
    return [fixed(figures["d_prime"], 2), percent(figures["rank_1"])]


def _frrs(figures: Value) -> list[str]:
    intervals = figures.get("frr_intervals", {})
    return [
        percent(rate)
        for name in map(far_name, FARS)
        for rate in (figures["frr_at_far"][name], *(intervals.get(name) or (None, None)))
    ]
