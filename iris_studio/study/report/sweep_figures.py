"""The paper's Figures 5 to 9: error rates under distorted boundaries."""

from __future__ import annotations

from functools import partial

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from iris_studio.study.plan import SWEEPS
from iris_studio.study.points import AXES, varied
from iris_studio.study.report.panels import Looks, Subplot, basis, feature_panels, layout, panel_key
from iris_studio.study.report.style import EER, INK, MUTED, ReportFigure, Studies, from_zero, legend, series_look
from iris_studio.study.results import Curve
from iris_studio.study.tables.table import system_label

_FAILED = "Failed images"
_MOST_LABELLED_CELLS = 13
_SWEEP_CAPTIONS = {
    "limbus": "Every image's limbus is scaled about its own centre, by a factor of area.",
    "pupil": "Every image's pupil is scaled about its own centre, by a factor of area.",
    "centre": "Both boundaries of every image move along x, by a fraction of the limbic radius.",
}


def sweep_plots(studies: Studies) -> list[ReportFigure]:
    plots = []
    for experiment in SWEEPS:
        shown, failures = [], ""
        for name, results in studies.items():
            if _begun(curves := results.curves(experiment)):
                own = feature_panels({name: results}, lambda _, system: not system.outside)
                shown += own
                if any(point.failed for curve in curves for point in curve.points):
                    # Which images fail does not depend on the feature.
                    shown.append(own[0]._replace(subject=_FAILED))
                    failures = "All pairs of a failed image are rejected: it has no boundaries, or they cross."
        if shown:
            title = f"EER against the {'centre shift' if experiment == 'centre' else f'area of the {experiment}'}"
            caption = f"{_SWEEP_CAPTIONS[experiment]} {failures or 'No image fails.'} {panel_key(shown)} {basis(shown)}"
            plots.append(ReportFigure(experiment, title, caption, partial(_sweep, Looks(studies), shown, experiment)))
    return plots


def two_sided_plots(studies: Studies) -> list[ReportFigure]:
    plots = []
    for boundary in ("limbus", "pupil"):
        if shown := _two_sided(studies, name := f"{boundary}_gaps"):
            caption = (
                f"One side of each pair has the {boundary} area on the axis. The other's is a step towards 1. "
                f"Where that would pass 1 there is no point. {_small_print(shown, name)}"
            )
            title = f"EER with {boundary} scales a step apart"
            plots.append(ReportFigure(f"{boundary}-gaps", title, caption, partial(_gaps, shown, name)))
        if shown := _two_sided(studies, name := f"{boundary}_matrix"):
            caption = f"On the diagonal both sides are scaled alike: wrong, but consistent. {_small_print(shown, name)}"
            title = f"EER with every {boundary} scale against every other"
            plots.append(ReportFigure(f"{boundary}-matrix", title, caption, partial(_matrices, shown, name)))
    return plots


def _curves(panel: Subplot, experiment: str) -> list[Curve]:
    return [curve for curve in panel.results.curves(experiment) if curve.system in panel.systems]


def _begun(curves: list[Curve]) -> bool:
    return any(point.distortion for curve in curves for point in curve.points)


def _eers(curve: Curve) -> tuple[list[float], np.ndarray]:
    return [point.x for point in curve.points], 100 * np.array([point.eer for point in curve.points], float)


def _sweep(looks: Looks, shown: list[Subplot], experiment: str) -> Figure:
    figure, places = layout(shown, 2.2)
    for axes, panel in zip(places, shown, strict=True):
        for curve in _curves(panel, experiment):
            x, eers = _eers(curve)
            y = [point.failed for point in curve.points] if panel.subject == _FAILED else eers
            axes.plot(x, y, **looks.of(panel, curve.system))
        axes.axvline(0 if experiment == "centre" else 1, color=MUTED, linewidth=0.5, zorder=1)
        axes.set(xlabel=AXES[experiment], ylabel="Images" if panel.subject == _FAILED else EER)
        from_zero(axes, 1.2 if panel.subject == _FAILED else 0.1)
        if panel.subject == _FAILED:
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    looks.explain(figure, shown)
    return figure


def _two_sided(studies: Studies, experiment: str) -> list[Subplot]:
    every = (
        Subplot(name, results, system_label(results, system), [system])
        for name, results in studies.items()
        for system in results.plan.two_sided_systems
    )
    return [
        panel
        for panel in every
        if any(point.distortion != point.other for curve in _curves(panel, experiment) for point in curve.points)
    ]


def _small_print(shown: list[Subplot], experiment: str) -> str:
    most = max(point.failed for panel in shown for curve in _curves(panel, experiment) for point in curve.points)
    failures = f"Failed images at any one point: at most {most:,}." if most else "No image fails at any point."
    return f"{failures} {panel_key(shown)} {basis(shown)}"


def _gaps(shown: list[Subplot], experiment: str) -> Figure:
    figure, places = layout(shown, 2.5)
    gaps = sorted({curve.level or 0 for panel in shown for curve in _curves(panel, experiment)})
    looks = {gap: series_look(index) for index, gap in enumerate(gaps)}
    for axes, panel in zip(places, shown, strict=True):
        for curve in reversed(_curves(panel, experiment)):
            x, eers = _eers(curve)
            # No line may bridge the scales about 1, which have no partner so far away.
            for part in np.split(np.array([x, eers]), [np.searchsorted(x, 1)] if curve.level else [], axis=1):
                axes.plot(*part, **looks[curve.level or 0])
        axes.set(xlabel=AXES[varied(experiment)], ylabel=EER)
        from_zero(axes, 0.1)
    legend(figure, [(f"{gap:g} apart" if gap else "the same scale", look) for gap, look in looks.items()])
    return figure


def _matrices(shown: list[Subplot], experiment: str) -> Figure:
    figure, places = layout(shown, 3.3 if len(shown) == 1 else 3.0, across=2)
    for axes, panel in zip(places, shown, strict=True):
        curves = _curves(panel, experiment)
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
            colour, size = "white" if norm(eer) > 0.58 else INK, 6 if len(shown) == 1 else 4.8
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size, in_layout=False)
        ticks = centres[:: -(-len(scales) // _MOST_LABELLED_CELLS)]
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ticks, [f"{scales[tick]:g}" for tick in ticks])
        area = f"{varied(experiment).capitalize()} area"
        axes.set(xlabel=f"{area}, one side", ylabel=f"{area}, the other side", aspect="equal")
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labelsize=6.5)
        figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.035, 1)), label=EER).outline.set_visible(False)
    return figure
