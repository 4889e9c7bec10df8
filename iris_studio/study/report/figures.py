"""The figures of the paper on segmentation's influence. Several projects stand side by side."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from iris_studio.evaluation.bootstrap import excludes_zero
from iris_studio.study.plan import SWEEPS, TWO_SIDED, System
from iris_studio.study.points import AXES, varied
from iris_studio.study.report.style import (
    COLOURS,
    DASHES,
    INK,
    MARKERS,
    MUTED,
    WIDTH,
    Plot,
    Studies,
    legend,
    panels,
    short,
    width_for,
)
from iris_studio.study.results import Curve, Value
from iris_studio.study.tables import contrasts, layer_label, mean_f, system_label

_EER = "EER (%)"
_MOST_LABELLED_CELLS = 13
_SWEEP_CAPTIONS = {
    "limbus": "Every image's limbus is scaled about its own centre, by a factor of area.",
    "pupil": "Every image's pupil is scaled about its own centre, by a factor of area.",
    "centre": "Both boundaries of every image move along x, by a fraction of the limbic radius.",
}

Group = tuple[str, list[Curve]]
"""One system's curves, with their panel's title."""


def recognition_plots(studies: Studies) -> list[Plot]:
    if not any(
        mean_f(results.accuracy(system.layer)) is not None and (results.rates(system) or {}).get("eer") is not None
        for results in studies.values()
        for system in results.plan.systems
    ):
        return []
    caption = f"Bars, where there are any, are 95% intervals from resampling subjects. {_basis(studies)}"
    return [Plot("eer-against-f", "EER against segmentation accuracy", caption, partial(_against_f, studies))]


def difference_plots(studies: Studies) -> list[Plot]:
    found = {name: rows for name, results in studies.items() if (rows := contrasts(results))}
    caption = f"Right of 0, the second system is the worse one. {_basis(studies)}"
    return [Plot("differences", "Differences in EER", caption, partial(_differences, found))] if found else []


def sweep_plots(studies: Studies) -> list[Plot]:
    return [
        Plot(
            name,
            f"EER against the {'centre shift' if name == 'centre' else f'area of the {name}'}",
            f"{_SWEEP_CAPTIONS[name]} Below are the failed images, whose pairs are all rejected: the layer has no "
            f"boundaries for them, or the boundaries cross. {_basis(swept)}",
            partial(_sweep, swept, name),
        )
        for name in SWEEPS
        if (swept := {key: one for key, one in studies.items() if _begun(one.curves(name))})
    ]


def two_sided_plots(studies: Studies) -> list[Plot]:
    plots = []
    for boundary in ("limbus", "pupil"):
        if groups := _groups(studies, name := f"{boundary}_gaps"):
            caption = (
                f"One side of each pair has the {boundary} area on the axis. The other's is a step towards 1. "
                f"Where that would pass 1 there is no point. {_failures(groups)} {_basis(studies)}"
            )
            title = f"EER with {boundary} scales a step apart"
            plots.append(Plot(f"{boundary}-gaps", title, caption, partial(_gaps, groups, name)))
        if groups := _groups(studies, name := f"{boundary}_matrix"):
            caption = "On the diagonal both sides are scaled alike: wrong, but consistent. "
            caption += f"{_failures(groups)} {_basis(studies)}"
            title = f"EER with every {boundary} scale against every other"
            plots.append(Plot(f"{boundary}-matrix", title, caption, partial(_matrices, groups, name)))
    return plots


class _Looks:
    """A colour for each layer and a marker for each feature, the same in all figures."""

    def __init__(self, studies: Studies) -> None:
        self._studies = studies
        self._layers = _distinct(layer_label(one, layer) for one in studies.values() for layer in one.plan.layers)
        self._features = _distinct(feature for one in studies.values() for feature in one.plan.features)

    def layer(self, label: str) -> dict[str, Any]:
        return {"color": COLOURS[self._layers.index(label) % len(COLOURS)]}

    def feature(self, feature: str) -> dict[str, Any]:
        index = self._features.index(feature)
        look = {"marker": MARKERS[index % len(MARKERS)], "linestyle": DASHES[index % len(DASHES)]}
        return look | ({"markerfacecolor": "white"} if index % 2 else {})

    def system(self, study: str, system: System) -> dict[str, Any]:
        return self.layer(layer_label(self._studies[study], system.layer)) | self.feature(system.feature)

    def explain(self, figure: Figure) -> None:
        layers = [(short(label), self.layer(label) | {"linewidth": 3}) for label in self._layers]
        legend(figure, layers + [(short(name), self.feature(name) | {"color": INK}) for name in self._features])


def _basis(studies: Studies) -> str:
    """On how many images the error rates are."""
    parts = []
    for name, results in studies.items():
        counts = {(results.rates(system) or {}).get("images") for system in results.plan.systems}
        counts |= {
            point.images for each in SWEEPS + TWO_SIDED for curve in results.curves(each) for point in curve.points
        }
        if known := sorted(filter(None, counts)):
            part = f"{' or '.join(f'{count:,}' for count in known)} of {len(results.contents.images):,} images"
            parts.append(f"{part} of {name}" if len(studies) > 1 else part)
    return f"On {', and '.join(parts)}." if parts else ""


def _distinct(names: Any) -> list[str]:
    return list(dict.fromkeys(names))


def _begun(curves: list[Curve]) -> bool:
    return any(point.distortion for curve in curves for point in curve.points)


def _eers(curve: Curve) -> tuple[list[float], np.ndarray]:
    return [point.x for point in curve.points], 100 * np.array([point.eer for point in curve.points], float)


def _from_zero(axes: Axes, least: float) -> None:
    top = max(axes.dataLim.y1 * 1.06, least)
    axes.set_ylim(-0.025 * top, top)


def _against_f(studies: Studies) -> Figure:
    looks = _Looks(studies)
    figure, places = panels(len(studies), 2.6)
    for axes, (name, results) in zip(places, studies.items(), strict=True):
        for feature in results.plan.features:
            line = []
            for system in (System(layer, feature) for layer in results.plan.layers):
                f, eer = mean_f(results.accuracy(system.layer)), (results.rates(system) or {}).get("eer")
                if f is None or eer is None:
                    continue
                line.append((100 * f, 100 * eer))
                look = looks.system(name, system)
                if interval := (results.significance(system) or {}).get("interval"):
                    axes.plot([100 * f] * 2, 100 * np.array(interval), "_-", color=look["color"], lw=0.7, alpha=0.7)
                axes.plot(*line[-1], **look, markersize=5, zorder=3)
            dashes = looks.feature(feature)["linestyle"]
            axes.plot(*np.reshape(sorted(line), (-1, 2)).T, color=MUTED, linestyle=dashes, linewidth=0.6, zorder=1)
        axes.set(title=short(name), xlabel="F (%)", ylabel=_EER)
        _from_zero(axes, 0.1)
    looks.explain(figure)
    return figure


def _differences(studies: dict[str, list[tuple[list[str], Value]]]) -> Figure:
    heights = [len(rows) + 1 for rows in studies.values()]
    figure = Figure(figsize=(WIDTH, 0.135 * sum(heights) + 0.3 * len(studies) + 0.7), layout="constrained")
    grid = figure.subplots(len(studies), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    looks: dict[bool, dict[str, Any]] = {
        True: {"color": COLOURS[0], "marker": "o"},
        False: {"color": MUTED, "marker": "o", "markerfacecolor": "white"},
    }
    for axes, (name, rows) in zip(grid, studies.items(), strict=True):
        for row, (_, value) in enumerate(rows):
            look, (first, second) = looks[excludes_zero(value["interval"])], value["eers"]
            if value["interval"]:
                axes.plot(100 * np.array(value["interval"]), [row, row], color=look["color"])
            axes.plot(100 * (second - first), row, **look)
        axes.axvline(0, color=INK, linewidth=0.6, zorder=1.9)
        axes.set_yticks(range(len(rows)), ["  →  ".join(map(short, names)) for names, _ in rows], color=INK)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set(title=short(name), ylim=(len(rows), -1))
    grid[-1].set_xlabel("Second EER less the first (percentage points)")
    legend(figure, [("95% interval leaves out 0", looks[True]), ("it does not, or there is none", looks[False])])
    return figure


def _sweep(studies: Studies, experiment: str) -> Figure:
    looks = _Looks(studies)
    figure = Figure(figsize=(width_for(len(studies)), 3.5), layout="constrained")
    grid = figure.subplots(2, len(studies), sharex="col", squeeze=False, height_ratios=[4, 1])
    for (above, below), (name, results) in zip(grid.T, studies.items(), strict=True):
        for curve in results.curves(experiment):
            look, (x, eers) = looks.system(name, curve.system), _eers(curve)
            above.plot(x, eers, **look)
            below.plot(x, [point.failed for point in curve.points], color=look["color"], marker=".", linewidth=0.8)
        for axes, least in ((above, 0.1), (below, 1.2)):
            axes.axvline(0 if experiment == "centre" else 1, color=MUTED, linewidth=0.5, zorder=1)
            _from_zero(axes, least)
        above.set(title=short(name), ylabel=_EER)
        below.set(xlabel=AXES[experiment], ylabel="Failed")
        below.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    figure.align_ylabels()
    looks.explain(figure)
    return figure


def _groups(studies: Studies, experiment: str) -> list[Group]:
    groups = []
    for name, results in studies.items():
        curves = results.curves(experiment)
        for system in results.plan.two_sided_systems:
            own = [curve for curve in curves if curve.system == system]
            if any(point.distortion != point.other for curve in own for point in curve.points):
                prefix = f"{short(name)}\n" if len(studies) > 1 else ""
                groups.append((prefix + short(system_label(results, system)), own))
    return groups


def _failures(groups: list[Group]) -> str:
    most = max(point.failed for _, curves in groups for curve in curves for point in curve.points)
    return f"Failed images at any one point: at most {most:,}." if most else "No image fails at any point."


def _gaps(groups: list[Group], experiment: str) -> Figure:
    figure, places = panels(len(groups), 2.5)
    gaps = sorted({curve.level or 0 for _, curves in groups for curve in curves})
    colours = (MUTED, *COLOURS[:2], *COLOURS[3:6])
    looks: dict[float, dict[str, Any]] = {
        gap: {"color": colours[index % len(colours)], "marker": MARKERS[index % len(MARKERS)]}
        for index, gap in enumerate(gaps)
    }
    for axes, (title, curves) in zip(places, groups, strict=True):
        for curve in reversed(curves):
            x, eers = _eers(curve)
            # No line may bridge the scales about 1, which have no partner so far away.
            for part in np.split(np.array([x, eers]), [np.searchsorted(x, 1)] if curve.level else [], axis=1):
                axes.plot(*part, **looks[curve.level or 0])
        axes.set(title=title, xlabel=AXES[varied(experiment)], ylabel=_EER)
        _from_zero(axes, 0.1)
    legend(figure, [(f"{gap:g} apart" if gap else "the same scale", look) for gap, look in looks.items()])
    return figure


def _matrices(groups: list[Group], experiment: str) -> Figure:
    figure, places = panels(len(groups), 3.7 if len(groups) == 1 else 3.0, across=2)
    for axes, (title, curves) in zip(places, groups, strict=True):
        scales = [curve.level or 0 for curve in curves]
        found = [dict(zip(*_eers(curve), strict=True)) for curve in curves]
        eers = np.array([[row.get(scale, np.nan) for scale in scales] for row in found])
        # The root keeps the small EERs beside the diagonal apart.
        least = float(np.nan_to_num(np.fmin.reduce(eers, axis=None)))
        norm = PowerNorm(0.5, least, max(least + 0.1, float(np.nan_to_num(eers).max())))
        centres = np.arange(len(scales))
        mesh = axes.pcolormesh(centres, centres, eers, cmap="YlGnBu", norm=norm, edgecolors="white", linewidth=0.3)
        for (row, column), eer in np.ndenumerate(eers) if len(scales) <= _MOST_LABELLED_CELLS else ():
            text = "" if np.isnan(eer) else f"{eer:.{2 if eer < 0.995 else 1 if eer < 9.95 else 0}f}"
            colour, size = "white" if norm(eer) > 0.58 else INK, 6 if len(groups) == 1 else 4.8
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size, in_layout=False)
        ticks = centres[:: -(-len(scales) // _MOST_LABELLED_CELLS)]
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ticks, [f"{scales[tick]:g}" for tick in ticks])
        area = f"{varied(experiment).capitalize()} area"
        axes.set(title=title, xlabel=f"{area}, one side", ylabel=f"{area}, the other side", aspect="equal")
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labelsize=6.5)
        figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.035, 1)), label=_EER).outline.set_visible(False)
    return figure
