"""The genuine and imposter distributions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QBrush

from iris_studio.analysis.estimate import Estimate
from iris_studio.analysis.verification import Verification
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News, Viewer
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import column
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.plots import Plot, pen
from iris_studio.recognition.pairs.protocol import NO_PAIR
from iris_studio.recognition.scale import Scale

_BINS = 110
_TICK_HEIGHT = 0.3
_DECADES = ("1", "10", "100", "1k", "10k", "100k", "1M", "10M", "100M", "1G", "10G")
_FLOOR = -0.35
"""Under log₁₀ 1, so that a lone pair has a bar."""


class Tick(NamedTuple):
    pair: tuple[int, int]
    score: int
    stressed: bool = False


def why_no_figures(viewer: Viewer) -> str:
    """What to do, if there are no exact figures to show, be they out of date."""
    figures = viewer.live.figures
    if viewer.layer is None and viewer.scores is None:
        return "Segment the images, or import a layer, to see how they match."
    if viewer.live.error:
        return viewer.live.error
    paired = figures and figures.rates.genuine and figures.rates.imposter
    if figures is None or viewer.estimate or not (viewer.live.exact or paired):
        return "Matching the pairs…" if viewer.live.busy else "Matching was cancelled."
    if not any(viewer.project.identities):
        return "Pairs need identities: choose Review ▸ Set all identities."
    if not (figures.matched.genuine and figures.matched.imposter):
        if viewer.pairing or viewer.scores is not None:
            return "Error rates need a genuine and an imposter pair with scores, and this protocol lacks one."
        return "Error rates need two eyes with boundaries, one of them in two captures."
    return ""


class _RangeView(pg.ViewBox):
    dragged = Signal(float, float, bool)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        if event.button() == Qt.MouseButton.LeftButton and axis is None:
            ends = (self.mapToView(position).x() for position in (event.buttonDownPos(), event.pos()))
            self.dragged.emit(*sorted(ends), event.isFinish())


class DistributionPlot(Plot):
    """With `counts`, pairs on a log scale, where one outlier shows. Without, each kind scaled to its own peak."""

    def __init__(self, *, counts: bool, text_scale: float = 0.85) -> None:
        y_label = self._y_label = "Pairs" if counts else "Relative frequency"
        super().__init__(
            "Score distributions", "Distance", y_label, text_scale=text_scale, view=_RangeView(enableMenu=False)
        )
        self._counts, self._base, self._top = counts, _FLOOR if counts else 0, 1.0
        self._scale, self._edges, self._starts = Scale.even(1), np.arange(2.0), np.arange(2)
        """The bins' edges as distances; and each one's first score, and then the number of scores."""
        colours = theme.current.genuine, theme.current.imposter
        self._ghosts = [self.curve(theme.current.muted) for _ in colours]
        self._ghosts_of: list[np.ndarray | None] = [None, None]
        self._fills = [QBrush(theme.translucent(colour, 0.38)) for colour in colours]
        self._bars = [
            self.curve(colour, fillLevel=self._base, brush=fill)
            for colour, fill in zip(colours, self._fills, strict=True)
        ]
        self._ticks = [self.curve(colour, 2, connect="pairs") for colour in (theme.current.text, theme.current.stress)]
        self.threshold = self.rule(theme.current.muted, upright=True)

    def frame(self, histograms: Sequence[np.ndarray], scale: Scale) -> None:
        """Choose axes and bins that hold these histograms."""
        total, bins = np.sum(histograms, axis=0), _BINS if histograms[0].sum() > 2000 else _BINS // 2
        if scale.title != self._scale.title:
            self.name_axes(scale.title, self._y_label)
        self._scale, self._ghosts_of = scale, [None, None]
        even = scale.is_even
        self._edges = _even_edges(total, bins) if even else np.sort(scale.as_values(np.linspace(*scale.span, bins + 1)))
        self._starts = np.r_[0, np.searchsorted(scale.distances, self._edges[1:-1]), len(total)]
        self._top = float(np.log10(max(self._binned(total).max(), 10))) * 1.08 if self._counts else 1.35
        decades = range(0, int(self._top) + 1, 1 if self._top < 4 else 2)
        self.getAxis("left").setTicks([[(power, _DECADES[power]) for power in decades] if self._counts else []])
        self.setRange(xRange=sorted(scale.as_values(self._edges[[0, -1]])), yRange=(self._base, self._top), padding=0)

    def show_scores(
        self, now: Sequence[np.ndarray], before: Sequence[np.ndarray] | None, threshold: int | None, *, current: bool
    ) -> None:
        """Unless `current`, the bars are faded."""
        x = self._scale.as_values(self._edges)
        for index, (bars, ghost) in enumerate(zip(self._bars, self._ghosts, strict=True)):
            bars.setData(x, self._heights(now[index]), stepMode="center")
            bars.setOpacity(1 if current else 0.3)
            ghost.setVisible(before is not None)
            if before is not None and before[index] is not self._ghosts_of[index]:
                self._ghosts_of[index] = before[index]
                ghost.setData(x, self._heights(before[index]), stepMode="center")
        self.threshold.setVisible(threshold is not None)
        level = threshold or 0
        last, following = self._scale.distances.take([level, level + 1], mode="clip")
        self.threshold.setValue(
            float(self._scale.as_values((last + (following if following > last else self._edges[-1])) / 2))
        )

    def mark_estimate(self, text: str) -> None:
        if text != self.estimate:
            for bars, fill in zip(self._bars, self._fills, strict=True):
                bars.setBrush(theme.translucent(fill.color().name(), 0.12) if text else fill)
        super().mark_estimate(text)

    def show_ticks(self, ticks: Sequence[Tick], height: float = _TICK_HEIGHT) -> None:
        for stressed, item in enumerate(self._ticks):
            x = [self.place(tick.score) for tick in ticks if tick.stressed == stressed]
            item.setVisible(bool(x))
            if x:
                item.setData(np.array(x).repeat(2), np.array([self._base, self.tick_top(height)] * len(x)))

    def place(self, score: int) -> float:
        distance = self._scale.distances.take(score, mode="clip").clip(self._edges[0], self._edges[-1])
        return float(-distance if self._scale.higher_is_alike else distance)

    def tick_top(self, height: float = _TICK_HEIGHT) -> float:
        return self._base + height * (self._top - self._base)

    def scores_between(self, low: float, high: float) -> range:
        """The scores of all bins that this stretch of the axis touches."""
        ends = np.sort(self._scale.as_values(np.array([low, high])))
        first, last = np.searchsorted(self._edges[1:-1], ends, side="right")
        return range(self._starts[first], self._starts[last + 1])

    def _binned(self, histogram: np.ndarray) -> np.ndarray:
        # The outer bins hold all that lies beyond them, and a bin may hold no score at all.
        return np.add.reduceat(np.append(histogram, 0), self._starts[:-1]) * (np.diff(self._starts) > 0)

    def _heights(self, histogram: np.ndarray) -> np.ndarray:
        counts = self._binned(histogram)
        return np.log10(np.maximum(counts, 10**_FLOOR)) if self._counts else counts / max(counts.max(), 1)


def _even_edges(histogram: np.ndarray, bins: int) -> np.ndarray:
    """Those of bins that each hold the same number of evenly spaced scores, and together all that are used."""
    # The worst score means "too few bits to compare"; it goes in the last bin and does not stretch the axis.
    levels, used = len(histogram) - 1, np.flatnonzero(histogram[:-1])
    first, last = (used[0], used[-1]) if len(used) else (0, levels)
    margin = max((last - first) // 12, 2)
    first, last = max(first - margin, 0), min(last + margin, levels) + 1
    step = max(-(-(last - first) // bins), 1)
    return (np.arange(first, last + step, step) - 0.5) / levels


class Distributions(Panel):
    title = "Scores"
    follows = News.FRAME | News.FIGURES | News.SETTINGS

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.plot = DistributionPlot(counts=True)
        self.plot.setToolTip("Drag across a range to list its pairs, or click a tick to see that pair")
        self._group_ticks: list[Tick] | None = None
        self._ticks: list[Tick] = []
        self._framed: Verification | Estimate | None = None
        self._band = pg.LinearRegionItem(
            movable=False, brush=theme.translucent(theme.current.accent, 0.15), pen=pen(theme.current.accent)
        )
        self._band.hide()
        self.plot.addItem(self._band, ignoreBounds=True)
        self.plot.box.dragged.connect(self._select)
        self.plot.clicked.connect(self._click)
        self.setLayout(column(self.plot))
        self.viewer.pairs_marked.connect(self.mark_groups)
        self.viewer.pairs_wanted.connect(self._follow_list)
        self.mark_groups(None)

    def mark_groups(self, ticks: list[Tick] | None) -> None:
        """Mark a whole eye's pairs in place of this image's; with None, this image's again."""
        self._group_ticks = ticks
        self._show_key()
        if self.isVisible():
            self.refresh(News.FRAME)

    def _show_key(self) -> None:
        """Above the genuine pairs, which are the fewer."""
        ticks, colours = self._group_ticks, theme.current
        marks = (
            {"this image": colours.text}
            if ticks is None
            else {"within a group": colours.text, "between groups": colours.stress}
        )
        key = {"genuine": colours.genuine, "imposter": colours.imposter} | marks
        self.plot.set_key(key, right=self.viewer.scale.higher_is_alike)

    def refresh(self, news: News) -> None:
        viewer, estimate = self.viewer, self.viewer.estimate
        if viewer.dragging and not news & News.FIGURES:
            return  # The figures of this frame follow at once.
        if news & News.SETTINGS or estimate:
            self._band.hide()
        figures = estimate or viewer.live.figures
        if news & (News.FIGURES | News.SETTINGS):
            self._show_figures(figures)
        if figures and not self.plot.message:
            self._show_ticks(figures)

    def _show_figures(self, figures: Verification | Estimate | None) -> None:
        viewer, estimate, before = self.viewer, self.viewer.estimate, self.viewer.before.figures
        self.plot.say("" if estimate else why_no_figures(viewer))
        self.plot.mark_estimate(f"Estimate {estimate.basis}" if estimate else "")
        if self.plot.message or figures is None:
            return
        now = figures.genuine, figures.imposter
        comparable = before and before.matcher == figures.matcher and not estimate
        ghost = (before.genuine, before.imposter) if before and comparable else None
        # The axes hold still under a drag.
        same_scale = self._framed is not None and self._framed.matcher == figures.matcher
        if not same_scale or (self._framed is not figures and not viewer.dragging):
            self._framed = figures
            self.plot.frame([*now, *(ghost or ())], figures.matcher.scale)
            self._show_key()
        if isinstance(figures, Estimate):
            self.plot.show_scores(now, None, None, current=viewer.live.estimate_holds)
        else:
            self.plot.show_scores(now, ghost, figures.rates.threshold, current=viewer.live.exact)

    def _show_ticks(self, figures: Verification | Estimate) -> None:
        viewer = self.viewer
        own = [Tick((viewer.image, other), score) for other, score in viewer.inspection.scores.items()]
        ticks = own if self._group_ticks is None else self._group_ticks
        if viewer.pairing and ticks and (gallery := viewer.live.gallery):
            kinds = gallery.protocol.kinds(*np.array([tick.pair for tick in ticks]).T, ordered=True)
            ticks = [tick for tick, kind in zip(ticks, kinds, strict=True) if kind != NO_PAIR]
        self._ticks = ticks if figures.matcher.scale is viewer.scale else []
        self.plot.show_ticks(self._ticks)

    def _follow_list(self, genuine: range, imposter: range) -> None:
        self._band.setVisible(genuine == imposter)

    def _click(self, x: float, y: float) -> None:
        places = [self.plot.place(tick.score) for tick in self._ticks]
        index = self.plot.nearest(x, y, places, [min(y, self.plot.tick_top())] * len(places))
        if index is None:
            self._select(x, x, True)
        else:
            self.viewer.pair_wanted.emit(*self._ticks[index].pair)

    def _select(self, low: float, high: float, finished: bool) -> None:
        if not (self.plot.message or self.viewer.estimate):
            scores = self.plot.scores_between(low, high)
            self._band.setRegion((self.plot.place(scores.start), self.plot.place(scores.stop)))
            self._band.show()
            if finished:
                self.viewer.pairs_wanted.emit(scores, scores)
