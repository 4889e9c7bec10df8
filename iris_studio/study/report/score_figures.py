"""Figures of the scores, with the systems laid over each other: DET curves, distributions and the CMC."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from iris_studio.evaluation.det import det_frame, det_ticks, deviate
from iris_studio.study.plan import System
from iris_studio.study.report.panels import Looks, Subplot, basis, feature_panels, layout, panel_key
from iris_studio.study.report.style import MUTED, ReportFigure, Studies
from iris_studio.study.results import StudyResults, Value
from iris_studio.study.tables.table import system_label

_MARK_SPACING = 0.14
"""Along a curve, as a share of the panel's diagonal."""


def score_plots(studies: Studies) -> list[ReportFigure]:
    looks, plots = Looks(studies), []
    if shown := feature_panels(studies, lambda *system: _rates(*system).get("det") and 0 < _rates(*system)["eer"] < 1):
        caption = (
            "Both axes are normal deviates. A curve meets the thin diagonal at its EER. Failed pairs are rejected. "
            f"{_without_curves(studies)} {panel_key(shown)} {basis(shown)}"
        )
        plots.append(ReportFigure("det", "Detection error trade-off", caption, partial(_dets, looks, shown)))
    if shown := _scale_panels(studies):
        caption = (
            "Of the matched pairs. Genuine scores have markers, and imposter scores are shaded. Each distribution has "
            f"an area of 1, and the axis is logarithmic so that the tails show. {panel_key(shown)} {basis(shown)}"
        )
        plots.append(
            ReportFigure("distributions", "Score distributions", caption, partial(_distributions, looks, shown))
        )
    if shown := feature_panels(studies, lambda *system: len(_rates(*system).get("cmc") or ()) > 1):
        caption = (
            "The share of the probes whose own eye is among the gallery's best so many. Ties count against a probe, "
            f"and a failed one is never found. {panel_key(shown)} {basis(shown)}"
        )
        plots.append(ReportFigure("cmc", "Cumulative match characteristic", caption, partial(_cmcs, looks, shown)))
    return plots


def densities(found: Value, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The edges and the densities of stored `distributions`, for the `genuine` or the `imposter` pairs."""
    counts = np.array(found[kind])
    edges = np.linspace(found["span"][0], found["span"][1], len(counts) + 1)
    return edges, counts / counts.sum() / (edges[1] - edges[0])


def _rates(results: StudyResults, system: System) -> Value:
    return results.rates(system) or {}


def _without_curves(studies: Studies) -> str:
    names = [
        system_label(results, system) + f" ({name})" * (len(studies) > 1)
        for name, results in studies.items()
        for system in results.plan.systems
        if _rates(results, system).get("eer") in (0, 1)
    ]
    return f"With an EER of 0 or 100% there is no curve: {'; '.join(names)}." if names else ""


def _scale_panels(studies: Studies) -> list[Subplot]:
    """Only scores on one scale can share an axis, so each set of outside scores has its own."""
    shown = []
    for name, results in studies.items():
        known = [system for system in results.plan.systems if _rates(results, system).get("distributions")]
        for outside, feature in dict.fromkeys((system.outside, system.feature) for system in known):
            own = [system for system in known if (system.outside, system.feature) == (outside, feature)]
            shown.append(Subplot(name, results, feature, own))
    return shown


def _marked(looks: Looks, panel: Subplot, system: System) -> dict[str, Any]:
    """With markers that are staggered, so that those of curves which coincide all show."""
    start = _MARK_SPACING * (panel.systems.index(system) + 0.5) / len(panel.systems)
    return looks.of(panel, system) | {"markevery": (start, _MARK_SPACING)}


def _traced(axes: Axes, x: np.ndarray, y: np.ndarray, look: dict[str, Any]) -> None:
    """A curve with a point every little way, so that its markers lie evenly even on long straight stretches."""
    along = np.r_[0, np.hypot(*np.diff(axes.transLimits.transform(np.c_[x, y]).T)).cumsum()]
    places = np.union1d(along, np.arange(0, along[-1], 0.02))
    axes.plot(np.interp(places, along, x), np.interp(places, along, y), **look)


def _dets(looks: Looks, shown: list[Subplot]) -> Figure:
    figure, places = layout(shown, 3.1 if len(shown) in (1, 2, 4) else 2.3)
    for axes, panel in zip(places, shown, strict=True):
        rates = [_rates(panel.results, system) for system in panel.systems]
        curves = [np.array([each["det"]["far"], each["det"]["frr"]]) for each in rates]
        across, up = det_frame(curves, rates[0]["genuine"], rates[0]["imposter"])
        axes.set(xlim=across, ylim=up, xlabel="False accept rate (%)", ylabel="False reject rate (%)")
        for axis, ends, most in ((axes.xaxis, across, 8), (axes.yaxis, up, 11)):
            ticks = det_ticks(*ends, most)
            axis.set_ticks(list(ticks), list(ticks.values()))
        axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.4, zorder=1)
        for system, curve in zip(panel.systems, curves, strict=True):
            _traced(axes, deviate(curve[0]), deviate(curve[1]), _marked(looks, panel, system))
    looks.explain(figure, shown)
    return figure


def _distributions(looks: Looks, shown: list[Subplot]) -> Figure:
    figure, places = layout(shown, 2.4)
    for axes, panel in zip(places, shown, strict=True):
        stored = [_rates(panel.results, system)["distributions"] for system in panel.systems]
        mated, others = (
            np.concatenate([densities(each, kind)[1] for each in stored]) for kind in ("genuine", "imposter")
        )
        # Imposters are far more, so the whole of their tails would leave most of the panel bare.
        floor, top = mated[mated > 0].min() / 5, 2 * max(mated.max(), others.max())
        for system, found in zip(panel.systems, stored, strict=True):
            look: dict[str, Any] = {**looks.of(panel, system), "linewidth": 0.9, "markersize": 3}
            edges, imposter = densities(found, "imposter")
            x, genuine = (edges[1:] + edges[:-1]) / 2, densities(found, "genuine")[1]
            axes.fill_between(x, floor, np.maximum(imposter, floor), color=MUTED, alpha=0.2 / len(stored), linewidth=0)
            # An empty bin breaks the line, which would otherwise fall to the floor and back.
            axes.plot(x, np.where(imposter > 0, imposter, np.nan), **look, markevery=[])
            first = panel.systems.index(system) % 8
            axes.plot(x, np.where(genuine > 0, genuine, np.nan), **look, markevery=_marked_bins(genuine, first))
        axes.set(yscale="log", ylim=(floor, top), ylabel="Density")
        axes.set_xlabel("Similarity" if stored[0]["higher_is_alike"] else "Distance")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.minorticks_off()
    looks.explain(figure, shown)
    return figure


def _marked_bins(density: np.ndarray, first: int) -> list[int]:
    """Every eighth bin, and those between empty ones, which no line would show."""
    filled = np.pad(density > 0, 1)
    alone = filled[1:-1] & ~filled[:-2] & ~filled[2:]
    return np.flatnonzero(alone | (np.arange(len(density)) % 8 == first)).tolist()


def _cmcs(looks: Looks, shown: list[Subplot]) -> Figure:
    figure, places = layout(shown, 2.4)
    for axes, panel in zip(places, shown, strict=True):
        curves = [100 * np.array(_rates(panel.results, system)["cmc"]) for system in panel.systems]
        lowest = min(99, *(curve[0] for curve in curves))
        margin = 0.05 * (100 - lowest)
        axes.set(xscale="log", xlim=(0.95, max(map(len, curves))), ylim=(lowest - margin, 100 + margin))
        for place, (system, curve) in enumerate(zip(panel.systems, curves, strict=True)):
            # Rank 1, and then ranks that differ from one curve to the next.
            marked = np.unique(np.r_[1, len(curve) ** ((np.arange(6) + place / len(curves)) / 6)].astype(int))
            axes.plot(np.arange(len(curve)) + 1, curve, **looks.of(panel, system), markevery=(marked - 1).tolist())
        axes.set(xlabel="Rank", ylabel="Identification rate (%)")
        ranks = [step * 10**power for power in range(7) for step in (1, 2, 5) if step * 10**power <= axes.get_xlim()[1]]
        axes.set_xticks(ranks if len(ranks) < 10 else ranks[::3])
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    looks.explain(figure, shown)
    return figure
