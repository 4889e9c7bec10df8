"""Figures of EERs: with their intervals, against F, by group, and their differences."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iris_studio.evaluation.bootstrap import excludes_zero
from iris_studio.study.plan import System
from iris_studio.study.report.panels import (
    Looks,
    Subplot,
    basis,
    feature_panels,
    heading,
    layout,
    panel_key,
    series_label,
)
from iris_studio.study.report.style import (
    COLOURS,
    EER,
    INK,
    MUTED,
    WIDTH,
    ReportFigure,
    Studies,
    from_zero,
    legend,
    short,
)
from iris_studio.study.results import StudyResults, Value
from iris_studio.study.tables.comparisons import contrasts
from iris_studio.study.tables.table import mean_f

_MOST_ROWS = 60
"""Of a figure of groups. Beyond that the table serves better."""
_ROW_INCHES = 0.135
_BARS = "Bars are 95% intervals from resampling subjects."


def recognition_plots(studies: Studies) -> list[ReportFigure]:
    looks, plots = Looks(studies), []
    shown = feature_panels(studies, lambda results, system: (results.significance(system) or {}).get("interval"))
    if shown := [panel for panel in shown if all(_eer(panel.results, one) is not None for one in panel.systems)]:
        caption = f"{_BARS} {panel_key(shown)} {basis(shown)}"
        plots.append(ReportFigure("eers", "Equal error rates", caption, partial(_eers, looks, shown)))
    if shown := [panel for panel in feature_panels(studies, _point) if len(panel.systems) > 1]:
        caption = f"One point for each layer. {panel_key(shown)} {basis(shown)}"
        title = "EER against segmentation accuracy"
        plots.append(ReportFigure("eer-against-f", title, caption, partial(_against_f, looks, shown)))
    return plots


def group_plots(studies: Studies) -> list[ReportFigure]:
    every = feature_panels(studies, _groups)
    if not (shown := [panel for panel in every if _group_rows(panel) <= _MOST_ROWS]):
        return []
    caption = f"{_BARS} A group of under five subjects has none. {panel_key(shown)} {basis(shown)}"
    return [ReportFigure("groups", "Equal error rates by group", caption, partial(_by_group, Looks(studies), shown))]


def difference_plots(studies: Studies) -> list[ReportFigure]:
    if not (shown := [Subplot(name, results, "", []) for name, results in studies.items() if contrasts(results)]):
        return []
    caption = f"Right of 0, the second system is the worse one. {panel_key(shown)} {basis(shown)}"
    return [ReportFigure("differences", "Differences in EER", caption, partial(_differences, shown))]


def _eer(results: StudyResults, system: System) -> float | None:
    return (results.rates(system) or {}).get("eer")


def _point(results: StudyResults, system: System) -> tuple[float, float] | None:
    f, eer = None if system.outside else mean_f(results.accuracy(system.layer)), _eer(results, system)
    return None if f is None or eer is None else (100 * f, 100 * eer)


def _groups(results: StudyResults, system: System) -> dict[str, Value]:
    """Those that have an EER, by value."""
    found = results.groups(system) or {"groups": []}
    return {group["value"]: group for group in found["groups"] if group["eer"] is not None}


def _group_rows(panel: Subplot) -> int:
    return sum(len(_groups(panel.results, system)) for system in panel.systems)


def _bar(axes: Axes, row: float, value: float, interval: Sequence[float] | None, look: dict[str, Any]) -> None:
    """Each estimate has a row to itself, so no bar can print over another."""
    if interval:
        axes.plot(100 * np.array(interval), [row, row], color=look["color"], linewidth=0.9)
    axes.plot(100 * value, row, **look, markersize=4.2, clip_on=False)


def _name_rows(axes: Axes, rows: Sequence[float], names: Sequence[str], end: float) -> None:
    axes.set_yticks(rows, names, color=INK)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.set_ylim(end - 0.3, -0.7)


def _share_x(places: list[Axes]) -> None:
    """One axis from 0 for all, so that the panels can be compared."""
    right = max(0.1, *(1.05 * axes.dataLim.x1 for axes in places))
    for axes in places:
        axes.set(xlim=(0, right), xlabel=EER)


def _eers(looks: Looks, shown: list[Subplot]) -> Figure:
    figure, places = layout(shown, 0.4 + 0.19 * max(len(panel.systems) for panel in shown), across=2)
    for axes, panel in zip(places, shown, strict=True):
        for row, system in enumerate(panel.systems):
            interval = (panel.results.significance(system) or {})["interval"]
            _bar(axes, row, _eer(panel.results, system) or 0, interval, looks.of(panel, system))
        names = [short(series_label(panel.results, system)) for system in panel.systems]
        _name_rows(axes, range(len(names)), names, len(names))
    _share_x(places)
    return figure


def _by_group(looks: Looks, shown: list[Subplot]) -> Figure:
    figure, places = layout(shown, 0.7 + _ROW_INCHES * max(map(_group_rows, shown)), across=2)
    for axes, panel in zip(places, shown, strict=True):
        groups = {system: _groups(panel.results, system) for system in panel.systems}
        values, pitch = list(dict.fromkeys(value for own in groups.values() for value in own)), len(groups) + 1
        for place, (system, own) in enumerate(groups.items()):
            for value, group in own.items():
                _bar(
                    axes, pitch * values.index(value) + place, group["eer"], group["interval"], looks.of(panel, system)
                )
        middles = [pitch * index + len(groups) / 2 - 0.5 for index in range(len(values))]
        _name_rows(axes, middles, list(map(short, values)), pitch * len(values) - 1)
        for middle in middles[::2]:
            axes.axhspan(middle - pitch / 2, middle + pitch / 2, color=MUTED, alpha=0.07, linewidth=0)
        axes.set_ylabel(short(str(panel.results.plan.by)))
        axes.grid(False, axis="y")
    _share_x(places)
    looks.explain(figure, shown, linestyle="-")
    return figure


def _against_f(looks: Looks, shown: list[Subplot]) -> Figure:
    figure, places = layout(shown, 2.2)
    for axes, panel in zip(places, shown, strict=True):
        points = {system: point for system in panel.systems if (point := _point(panel.results, system))}
        axes.plot(*np.transpose(sorted(points.values())), color=MUTED, linewidth=0.5, zorder=1)
        for system, point in points.items():
            axes.plot(*point, **looks.of(panel, system), markersize=5, zorder=3)
        axes.set(xlabel="F (%)", ylabel=EER)
    for axes in places:
        from_zero(axes, max(0.1, *(1.06 * each.dataLim.y1 for each in places)))
    looks.explain(figure, shown, linestyle="", markersize=5)
    return figure


def _differences(shown: list[Subplot]) -> Figure:
    found = [contrasts(panel.results) for panel in shown]
    heights = [len(rows) + 1 for rows in found]
    figure = Figure(figsize=(WIDTH, _ROW_INCHES * sum(heights) + 0.3 * len(shown) + 0.6), layout="constrained")
    grid = figure.subplots(len(shown), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    looks: dict[bool, dict[str, Any]] = {
        True: {"color": COLOURS[0], "marker": "o"},
        False: {"color": MUTED, "marker": "o", "markerfacecolor": "white"},
    }
    for index, (axes, rows) in enumerate(zip(grid, found, strict=True)):
        for row, (_, value) in enumerate(rows):
            first, second = value["eers"]
            _bar(axes, row, second - first, value["interval"], looks[excludes_zero(value["interval"])])
        axes.axvline(0, color=INK, linewidth=0.6, zorder=1.9)
        _name_rows(axes, range(len(rows)), ["  →  ".join(map(short, names)) for names, _ in rows], len(rows))
        axes.set_title(heading(shown, index))
    grid[-1].set_xlabel("Second EER less the first (percentage points)")
    legend(figure, [("95% interval leaves out 0", looks[True]), ("it does not, or there is none", looks[False])])
    return figure
