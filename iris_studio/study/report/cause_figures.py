"""The figure of what causes each system's false rejects."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from iris_studio.review.diagnosis import CAUSES
from iris_studio.study.report.panels import Subplot, layout, panel_key
from iris_studio.study.report.style import INK, WIDTH, ReportFigure, Studies, short
from iris_studio.study.tables.causes import diagnoses

# In the order of CAUSES. Lightness and hatching tell them apart without the colour.
_FILLS = ("#0072b2", "#f0b64d", "#5fc4a5", "#e3b3cf", "#a5d5f3", "#ea9a5c", "#eceff2")
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "||||", "")


def cause_plots(studies: Studies) -> list[ReportFigure]:
    every = (Subplot(name, results, "", []) for name, results in studies.items())
    if not (shown := [panel for panel in every if _counts(panel).any()]):
        return []
    caption = f"Genuine pairs that are rejected at each system's own EER threshold. {panel_key(shown)}"
    return [ReportFigure("causes", "False rejects by cause", caption, partial(_causes, shown))]


def _counts(panel: Subplot) -> np.ndarray:
    """(systems, causes)."""
    found = (value["false_rejects"]["causes"] for _, value in diagnoses(panel.results))
    return np.array([[own.get(cause, 0) for cause in CAUSES] for own in found])


def _causes(shown: list[Subplot]) -> Figure:
    figure, places = layout(shown, 0.6 + 0.24 * max(len(_counts(panel)) for panel in shown), across=1)
    figure.set_figwidth(WIDTH)
    bars = {}
    for axes, panel in zip(places, shown, strict=True):
        counts = _counts(panel)
        for own, end, title, fill, hatch in zip(
            counts.T, counts.cumsum(axis=1).T, CAUSES.values(), _FILLS, _HATCHES, strict=True
        ):
            if len(rows := np.flatnonzero(own)):
                left = (end - own)[rows]
                bars[title] = axes.barh(
                    rows, own[rows], 0.66, left, color=fill, hatch=hatch, edgecolor=INK, linewidth=0.4
                )
        for row, total in enumerate(counts.sum(axis=1)):
            axes.annotate(f"{total:,}", (total, row), (3, 0), textcoords="offset points", va="center", fontsize=7)
        axes.set_yticks(range(len(counts)), [short(label) for label, _ in diagnoses(panel.results)], color=INK)
        axes.set(xlabel="False rejects", xlim=(0, 1.08 * counts.sum(axis=1).max()), ylim=(len(counts) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.tick_params(axis="y", length=0)
        axes.grid(False, axis="y")
    titles = [title for title in CAUSES.values() if title in bars]
    handles = [bars[title].patches[0] for title in titles]
    figure.legend(handles, titles, loc="outside lower center", ncols=len(titles), handlelength=1.5, handleheight=1.2)
    return figure
