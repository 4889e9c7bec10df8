"""The paper's Figures 10 and 11: one eye's scores among all others, beside the boundaries that gave them."""

from __future__ import annotations

from collections.abc import Sized
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.geometry.segmentation import usable
from iris_studio.study.examples import CAMPS, STRAYS
from iris_studio.study.plan import System
from iris_studio.study.report.panels import letter
from iris_studio.study.report.pictures import brief_names
from iris_studio.study.report.score_figures import densities
from iris_studio.study.report.style import COLOURS, INK, WIDTH, ReportFigure, Studies, legend, short, slug
from iris_studio.study.results import StudyResults, Value
from iris_studio.study.tables.table import system_label

_KINDS = {STRAYS: "single captures that were segmented otherwise", CAMPS: "groups that each agree within"}
_MOST_GROUPS = 3
_PAIRS: dict[str, dict[str, Any]] = {
    "within": {"color": COLOURS[0], "marker": "o", "linestyle": "", "markersize": 4, "markerfacecolor": "white"},
    "between": {"color": COLOURS[4], "marker": "X", "linestyle": "", "markersize": 4.6, "markeredgewidth": 0},
}
_CURVES: dict[str, dict[str, Any]] = {
    "genuine": {"color": INK, "linewidth": 0.8},
    "imposter": {"color": "#b4bac2", "linewidth": 0.8},
}
_THRESHOLD: dict[str, Any] = {"color": INK, "linewidth": 0.6, "linestyle": (0, (4, 2))}


def example_plots(studies: Studies, *, eye_images: bool) -> list[ReportFigure]:
    """One for each layer that has such an eye, with the first feature."""
    plots: list[ReportFigure] = []
    for name, results in studies.items():
        for system in (System(layer, results.plan.features[0]) for layer in results.plan.layers):
            rates = results.rates(system)
            # Out-of-date scores would be set beside today's boundaries.
            if rates and not rates["stale"] and rates["examples"] and rates["distributions"]:
                label = system_label(results, system) + f", {name}" * (len(studies) > 1)
                draw = partial(_plot, results, system, rates, eye_images)
                title = f"Eyes with inconsistent boundaries: {label}"
                plots.append(
                    ReportFigure(slug("eyes", len(plots) + 1, system.layer), title, _caption(rates["examples"]), draw)
                )
    return plots


def _eyes(examples: Value) -> list[tuple[str, Value]]:
    return [(kind, examples["eyes"][kind]) for kind in _KINDS if kind in examples["eyes"]]


def _caption(examples: Value) -> str:
    eyes = _eyes(examples)
    kinds = " ".join(f"{_lettered(row, eyes)}An eye with {_KINDS[kind]}." for row, (kind, _) in enumerate(eyes))
    within, between = ("{:,} of {:,}".format(*examples["rejected"][name]) for name in _PAIRS)
    return (
        f"{kinds} Captures are grouped by the size and centring of their boundaries, and the eye whose groups' limbi "
        f"differ most is shown; scores play no part in either. In all, {counted(examples['split'], 'eye')} fell into "
        f"groups. At the EER's threshold, {within} pairs within a group are rejected, and {between} between groups."
    )


def _lettered(row: int, eyes: Sized) -> str:
    return f"{letter(row)} " if len(eyes) > 1 else ""


def _plot(results: StudyResults, system: System, rates: Value, eye_images: bool) -> Figure:
    eyes = _eyes(rates["examples"])
    columns = min(_MOST_GROUPS, max(len(eye["groups"]) for _, eye in eyes))
    figure = Figure(figsize=(WIDTH, 1.65 * len(eyes) + 0.35), layout="constrained")
    grid = figure.add_gridspec(len(eyes), columns + 1, width_ratios=[2.6] + [1] * columns)
    for row, (_, eye) in enumerate(eyes):
        axes, identity = figure.add_subplot(grid[row, 0]), results.contents.identities[eye["groups"][0][0]]
        _scores(axes, rates["distributions"], eye)
        axes.set_title(f"{_lettered(row, eyes)}Eye {short(identity.label if identity else '')}")
        for column, group in enumerate(eye["groups"][:columns]):
            _boundaries(figure.add_subplot(grid[row, 1 + column]), results, system.layer, group, eye_images)
    marks = [(f"this eye, {name} {'a group' if name == 'within' else 'groups'}", look) for name, look in _PAIRS.items()]
    curves = [("all genuine", _CURVES["genuine"]), ("all imposter", _CURVES["imposter"] | {"linewidth": 5})]
    legend(figure, [*marks, *curves, ("threshold", _THRESHOLD)])
    return figure


def _scores(axes: Axes, distributions: Value, eye: Value) -> None:
    """Each distribution is scaled to its own peak, and the eye's pairs lie in two rows above them."""
    for kind, look in _CURVES.items():
        edges, density = densities(distributions, kind)
        axes.stairs(density / density.max(), edges, fill=kind == "imposter", zorder=2 - (kind == "imposter"), **look)
    for height, (name, look) in zip((1.45, 1.2), _PAIRS.items(), strict=True):
        axes.plot(eye[name], np.full(len(eye[name]), height), **look)
    axes.axvline(distributions["threshold"], **_THRESHOLD)
    axes.set(xlabel="Distance", ylim=(0, 1.6))
    axes.set_yticks([0.5, 1.2, 1.45], ["frequency", "between", "within"])
    axes.tick_params(axis="y", length=0)
    axes.grid(False)


def _boundaries(axes: Axes, results: StudyResults, layer: str, group: list[int], eye_images: bool) -> None:
    """The first capture with its boundaries; or, without the eye, the boundaries of all about their pupils."""
    contents, info = results.contents, results.contents.images[group[0]]
    if eye_images:
        with suppress(StudioError):
            axes.imshow(results.store.pixels(contents, group[0]), cmap="gray", vmin=0, vmax=255)
    halo = [withStroke(linewidth=1.9, foreground="white")] if eye_images else []
    for image in group[:1] if eye_images else group:
        if shape := usable(contents.entry(layer, image)):
            moved = 0 if eye_images else np.array([info.width, info.height]) / 2 - shape.pupil.centre
            for boundary in (shape.pupil, shape.limbus):
                outline = boundary.outline() + moved
                axes.plot(*np.r_[outline, outline[:1]].T, color=COLOURS[0], linewidth=0.8, path_effects=halo)
    axes.set(xlim=(0, info.width), ylim=(info.height, 0), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    name = short(brief_names(contents)[group[0]])
    axes.set_xlabel(name + f"\nand {len(group) - 1} more" * (len(group) > 1), fontsize=7)
