"""The companion report's view of one layer: F for each image and each eye, and the outliers."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageDraw

from iris_studio.analysis.labels import group_labels
from iris_studio.base.errors import StudioError
from iris_studio.evaluation.outliers import LIMIT, find_outliers
from iris_studio.geometry.segmentation import usable
from iris_studio.study.report.style import COLOURS, INK, MUTED, WIDTH, Plot, Studies, legend, short
from iris_studio.study.results import StudyResults
from iris_studio.study.tables import layer_label, percent, ranked_layers

OUTLIER_LISTS = {
    "low": "Low images",
    "high": "High images",
    "eyes": "Outlying eyes",
    "low_in_group": "Low worst images of eyes",
    "high_in_group": "High best images of eyes",
}
_MOST_PICTURES, _PICTURE_SIZE = 12, 320
_MOST_VECTOR_MARKS = 3000
_DOT: dict[str, Any] = {"color": COLOURS[0], "marker": "o", "linestyle": "", "markeredgewidth": 0}
_LOW: dict[str, Any] = _DOT | {"color": COLOURS[4], "marker": "v", "markersize": 4}
_HIGH: dict[str, Any] = _DOT | {"color": COLOURS[2], "marker": "^", "markersize": 4}
_RING: dict[str, Any] = _DOT | {"color": INK, "markerfacecolor": "none", "markeredgewidth": 0.7, "markersize": 5.5}


@dataclass(frozen=True)
class Companion:
    study: str
    label: str
    plot: Plot | None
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
            title = f"{name}: {label}" if len(studies) > 1 else label
            plot, pictures = None, []
            # Out-of-date values would be set against today's images and eyes.
            if not value["stale"]:
                caption = (
                    f"The band is the mean ± {LIMIT} standard deviations: of the images above, of the eyes' means "
                    f"below. Each eye's bar runs from its worst image to its best. "
                    f"On {value['images']:,} of {len(f):,} images, of which {value['failed']:,} failed."
                )
                draw = partial(_plot, title, f, group_labels(results.contents, "eye"))
                file_name = "-".join(["layer", str(len(found) + 1), *re.findall("[a-z0-9]+", short(title).lower())])
                plot = Plot(file_name, f"F by image and by eye, {title}", caption, draw)
                pictures = _worst(results, layer, f) if eye_images else []
            lists = {heading: value["outliers"][key] for key, heading in OUTLIER_LISTS.items()}
            found.append(Companion(name, label, plot, lists, pictures))
    return found


def _plot(title: str, f: np.ndarray, eyes: Sequence[str | None]) -> Figure:
    f = 100 * f
    found = find_outliers(f, eyes)
    figure = Figure(figsize=(WIDTH, 3.9 if found.groups else 2.3), layout="constrained")
    above = figure.add_subplot(2 if found.groups else 1, 1, 1)
    size = float(np.clip(70 / np.sqrt(len(f)), 1.4, 3))
    above.plot(np.arange(len(f)) + 1, f, **_DOT, markersize=size, rasterized=len(f) > _MOST_VECTOR_MARKS)
    for images, look in ((found.low, _LOW), (found.high, _HIGH)):
        above.plot(np.array(images) + 1, f[images], **look)
    above.set(title=short(title), xlabel="Image, in the project's order")
    above.xaxis.set_major_locator(MaxNLocator(integer=True))
    _band(above, found.mean, found.deviation)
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
    mean = {"color": INK, "linewidth": 0.7}
    legend(figure, [("mean", mean), ("low outlier", _LOW), ("high outlier", _HIGH), ("outlying eye", _RING)])
    return figure


def _band(axes: Axes, mean: float, deviation: float) -> None:
    low, high = mean - LIMIT * deviation, mean + LIMIT * deviation
    axes.axhspan(low, high, color=MUTED, alpha=0.09, linewidth=0)
    axes.axhline(mean, color=INK, linewidth=0.7)
    bottom = min(max(axes.dataLim.y0, 0), 99)
    margin = 0.04 * (100 - bottom)
    axes.set(ylabel="F (%)", ylim=(bottom - margin, 100 + margin), xmargin=0.015)
    axes.grid(False, axis="x")


def _worst(results: StudyResults, layer: str, f: np.ndarray) -> list[tuple[str, bytes]]:
    contents, pictures = results.contents, []
    for image in np.argsort(f, kind="stable")[: min(_MOST_PICTURES, np.count_nonzero(~np.isnan(f)))].tolist():
        try:
            picture = Image.fromarray(results.store.pixels(contents, image)).convert("RGB")
        except StudioError:
            continue
        # Drawn large and then reduced, for smooth lines.
        zoom = 3 * _PICTURE_SIZE / max(picture.size)
        picture = picture.resize((max(3, round(picture.width * zoom)), max(3, round(picture.height * zoom))))
        for name, colour in ((results.plan.truth, COLOURS[5]), (layer, COLOURS[1])):
            if found := usable(contents.entry(name, image)):
                for boundary in (found.pupil, found.limbus):
                    outline = (boundary.outline() + 0.5) * zoom
                    ImageDraw.Draw(picture).line(np.r_[outline, outline[:1]].ravel().tolist(), colour, 5, "curve")
        picture.reduce(3).save(buffer := io.BytesIO(), "JPEG", quality=85, subsampling=0)
        pictures.append((f"{contents.images[image].name}, F {percent(f[image], 1)}%", buffer.getvalue()))
    return pictures
