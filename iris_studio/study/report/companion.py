"""The companion report's view of one layer: F for each image and each eye, and the outliers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from iris_studio.analysis.labels import group_labels
from iris_studio.evaluation.outliers import LIMIT, find_outliers
from iris_studio.study.report.pictures import brief_names, worst_pictures
from iris_studio.study.report.style import COLOURS, INK, MUTED, WIDTH, ReportFigure, Studies, legend, short, slug
from iris_studio.study.tables.table import layer_label, ranked_layers

OUTLIER_LISTS = {
    "low": "Low images",
    "high": "High images",
    "eyes": "Outlying eyes",
    "low_in_group": "Low worst images of eyes",
    "high_in_group": "High best images of eyes",
}
_MOST_NAMED = 10
_LABEL_OFFSETS = [
    (side * across, up) for across, up in ((4.5, 0), (9, 8), (9, -8), (12, 16), (12, -16)) for side in (1, -1)
]
"""In points, the best first."""
_LABEL: dict[str, Any] = {"textcoords": "offset points", "va": "center", "fontsize": 6, "in_layout": False}
_LEADER = {"arrowstyle": "-", "linewidth": 0.4, "color": MUTED, "shrinkA": 0.5}
_MOST_VECTOR_MARKS = 3000
_DOT: dict[str, Any] = {"color": COLOURS[0], "marker": "o", "linestyle": "", "markeredgewidth": 0}
_LOW: dict[str, Any] = _DOT | {"color": COLOURS[4], "marker": "v", "markersize": 4}
_HIGH: dict[str, Any] = _DOT | {"color": COLOURS[2], "marker": "^", "markersize": 4}
_RING: dict[str, Any] = _DOT | {"color": INK, "markerfacecolor": "none", "markeredgewidth": 0.7, "markersize": 5.5}


@dataclass(frozen=True)
class Companion:
    study: str
    label: str
    plot: ReportFigure | None
    outliers: dict[str, list[str]]
    """Names, under the titles of OUTLIER_LISTS."""
    pictures: list[tuple[str, bytes]]
    """Captions and JPEGs of the worst images, if they were asked for."""


def companions(studies: Studies, *, eye_images: bool) -> list[Companion]:
    found: list[Companion] = []
    for name, results in studies.items():
        for layer, value in ranked_layers(results).items():
            if not value or layer == results.plan.truth:
                continue
            label, f = layer_label(results, layer), np.array(value["f"], float)
            title = f"{label}, {name}" if len(studies) > 1 else label
            plot, pictures = None, []
            # Out-of-date values would be set against today's images and eyes.
            if not value["stale"]:
                caption = (
                    f"The band is the mean ± {LIMIT} standard deviations: of the images above, of the eyes' means "
                    f"below. Each eye's bar runs from its worst image to its best. The farthest outliers are named. "
                    f"On {value['images']:,} of {len(f):,} images, of which {value['failed']:,} failed."
                )
                draw = partial(_plot, label, f, group_labels(results.contents, "eye"), brief_names(results.contents))
                file_name = slug("layer", len(found) + 1, label)
                plot = ReportFigure(file_name, f"F by image and by eye, {title}", caption, draw)
                pictures = worst_pictures(results, layer, f) if eye_images else []
            lists = {heading: value["outliers"][key] for key, heading in OUTLIER_LISTS.items()}
            found.append(Companion(name, label, plot, lists, pictures))
    return found


def _plot(title: str, f: np.ndarray, eyes: Sequence[str | None], image_names: Sequence[str]) -> Figure:
    f = 100 * f
    found = find_outliers(f, eyes)
    figure = Figure(figsize=(WIDTH, 4.4 if found.groups else 2.5), layout="constrained")
    above = figure.add_subplot(2 if found.groups else 1, 1, 1)
    size = float(np.clip(70 / np.sqrt(len(f)), 1.4, 3))
    above.plot(np.arange(len(f)) + 1, f, **_DOT, markersize=size, rasterized=len(f) > _MOST_VECTOR_MARKS)
    for images, look in ((found.low, _LOW), (found.high, _HIGH)):
        above.plot(np.array(images) + 1, f[images], **look)
    above.set(title=short(title), xlabel="Image, in the project's order")
    above.xaxis.set_major_locator(MaxNLocator(integer=True))
    _band(above, found.mean, found.deviation)
    named = {above: [(image_names[image], image + 1.0, f[image]) for image in found.low + found.high]}
    if found.groups:
        below, x = figure.add_subplot(2, 1, 2), np.arange(len(found.groups))
        many = len(x) > _MOST_VECTOR_MARKS
        ends = f[found.group_worst], f[found.group_best]
        below.vlines(x, *ends, color=COLOURS[5], linewidth=min(1.5, 300 / len(x)), rasterized=many, zorder=1.9)
        below.plot(x, found.group_mean, **_DOT, markersize=size + 0.4, rasterized=many)
        for images, own, look in (
            (found.low_in_group, found.group_worst, _LOW),
            (found.high_in_group, found.group_best, _HIGH),
        ):
            chosen = np.isin(own, images)
            below.plot(x[chosen], f[own[chosen]], **look)
        chosen = np.isin(found.groups, found.outlying_groups)
        below.plot(x[chosen], found.group_mean[chosen], **_RING)
        names = [short(group) for group in found.groups]
        step = -(-len(x) // max(2, min(12, 80 // max(map(len, names)))))
        below.set_xticks(x[::step], names[::step])
        below.set(xlabel="Eye")
        _band(below, found.group_centre, found.group_deviation)
        places = map(found.groups.index, found.outlying_groups)
        named[below] = [(names[place], float(place), found.group_mean[place]) for place in places]
    mean = {"color": INK, "linewidth": 0.7}
    marks = [("low outlier", _LOW)] * bool(found.low or found.low_in_group)
    marks += [("high outlier", _HIGH)] * bool(found.high or found.high_in_group)
    legend(figure, [("mean", mean), *marks, *[("outlying eye", _RING)] * bool(found.outlying_groups)])
    figure.draw_without_rendering()
    for axes, points in named.items():
        _name_points(axes, points[:_MOST_NAMED])
    return figure


def _name_points(axes: Axes, points: list[tuple[str, float, float]]) -> None:
    """Set each (name, x, y) beside its point, where it covers no other name and no mark. The layout must be done."""
    marks = np.concatenate([line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"])
    marks, taken = axes.transData.transform(marks), list[Bbox]()
    clearance = 2.5 * axes.figure.dpi / 72
    for name, x, y in points:
        for across, up in _LABEL_OFFSETS:
            place = (x, y), (across, up)
            text = axes.annotate(short(name), *place, ha="left" if across > 0 else "right", **_LABEL)
            box = text.get_window_extent()
            inside = axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max)
            if inside and not box.count_overlaps(taken) and not box.padded(clearance).count_contains(marks):
                taken.append(box.padded(1))
                if up:
                    axes.annotate("", *place, arrowprops=_LEADER, **_LABEL)
                break
            text.remove()


def _band(axes: Axes, mean: float, deviation: float) -> None:
    low, high = mean - LIMIT * deviation, mean + LIMIT * deviation
    axes.axhspan(low, high, color=MUTED, alpha=0.09, linewidth=0)
    axes.axhline(mean, color=INK, linewidth=0.7)
    bottom = min(max(axes.dataLim.y0, 0), 99)
    margin = 0.04 * (100 - bottom)
    axes.set(ylabel="F (%)", ylim=(bottom - margin, 100 + margin), xmargin=0.015)
    axes.grid(False, axis="x")
