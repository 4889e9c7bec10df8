"""The genuine and imposter distributions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from iris_studio.analysis.verification import Verification
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News, Viewer
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import column
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.plots import Plot, pen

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
    """What to do, if there are no distributions to show."""
    figures = viewer.live.figures
    if viewer.layer is None:
        return "Segment the images, or import a layer, to see how they match."
    if viewer.live.error:
        return viewer.live.error
    if figures is None or (not viewer.live.exact and not (figures.rates.genuine and figures.rates.imposter)):
        return "Matching all pairs…" if viewer.live.busy else "Matching was cancelled."
    if not any(viewer.project.identities):
        return "Pairs need identities: choose Review ▸ Set all identities."
    if not (figures.matched.genuine and figures.matched.imposter):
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
        y_label = "Pairs" if counts else "Relative frequency"
        super().__init__(
            "Score distributions", "Distance", y_label, text_scale=text_scale, view=_RangeView(enableMenu=False)
        )
        self._counts, self._base, self._top = counts, _FLOOR if counts else 0, 1.0
        self._edges, self._starts, self._levels = np.arange(2), np.arange(1), 0
        colours = theme.current.genuine, theme.current.imposter
        self._ghosts = [self.curve(theme.current.muted) for _ in colours]
        self._ghosts_of: list[np.ndarray | None] = [None, None]
        self._bars = [
            self.curve(colour, fillLevel=self._base, brush=theme.translucent(colour, 0.38)) for colour in colours
        ]
        self._ticks = [self.curve(colour, 2, connect="pairs") for colour in (theme.current.text, theme.current.stress)]
        self.threshold = self.rule(theme.current.muted, upright=True)

    def frame(self, histograms: Sequence[np.ndarray], levels: int) -> None:
        """Choose axes and bins that hold these histograms."""
        total = np.sum(histograms, axis=0)
        # The worst score means "too few bits to compare"; it goes in the last bin and does not stretch the axis.
        used = np.flatnonzero(total[:-1])
        first, last = (used[0], used[-1]) if len(used) else (0, levels)
        margin = max((last - first) // 12, 2)
        first, last = max(first - margin, 0), min(last + margin, levels) + 1
        bins = _BINS if histograms[0].sum() > 2000 else _BINS // 2
        step = max(-(-(last - first) // bins), 1)
        self._edges, self._levels = np.arange(first, last + step, step), levels
        self._starts, self._ghosts_of = np.r_[0, self._edges[1:-1]], [None, None]
        self._top = float(np.log10(max(self._binned(total).max(), 10))) * 1.08 if self._counts else 1.35
        decades = range(0, int(self._top) + 1, 1 if self._top < 4 else 2)
        self.getAxis("left").setTicks([[(power, _DECADES[power]) for power in decades] if self._counts else []])
        self.setRange(
            xRange=(self._edges[0] / levels, self._edges[-1] / levels), yRange=(self._base, self._top), padding=0
        )

    def show_scores(
        self, now: Sequence[np.ndarray], before: Sequence[np.ndarray] | None, threshold: int | None, *, exact: bool
    ) -> None:
        x = (self._edges - 0.5) / self._levels
        for index, (bars, ghost) in enumerate(zip(self._bars, self._ghosts, strict=True)):
            bars.setData(x, self._heights(now[index]), stepMode="center")
            bars.setOpacity(1 if exact else 0.3)
            ghost.setVisible(before is not None)
            if before is not None and before[index] is not self._ghosts_of[index]:
                self._ghosts_of[index] = before[index]
                ghost.setData(x, self._heights(before[index]), stepMode="center")
        self.threshold.setVisible(threshold is not None)
        self.threshold.setValue(((threshold or 0) + 0.5) / self._levels)

    def show_ticks(self, ticks: Sequence[Tick], height: float = _TICK_HEIGHT) -> None:
        for stressed, item in enumerate(self._ticks):
            x = [self.place(tick.score) for tick in ticks if tick.stressed == stressed]
            item.setVisible(bool(x))
            if x:
                item.setData(np.array(x).repeat(2), np.array([self._base, self.tick_top(height)] * len(x)))

    def place(self, score: int) -> float:
        return float(min(max(score, self._edges[0] + 1), self._edges[-1] - 1) / self._levels)

    def tick_top(self, height: float = _TICK_HEIGHT) -> float:
        return self._base + height * (self._top - self._base)

    def scores_between(self, low: float, high: float) -> range:
        """The scores of all bins that this stretch of the axis touches."""
        inner = self._edges[1:-1]
        first, last = np.searchsorted(inner, np.array([low, high]) * self._levels + 0.5, side="right")
        return range(inner[first - 1] if first else 0, inner[last] if last < len(inner) else self._levels + 1)

    def _binned(self, histogram: np.ndarray) -> np.ndarray:
        return np.add.reduceat(histogram, self._starts)

    def _heights(self, histogram: np.ndarray) -> np.ndarray:
        counts = self._binned(histogram)
        return np.log10(np.maximum(counts, 10**_FLOOR)) if self._counts else counts / max(counts.max(), 1)


class Distributions(Panel):
    title = "Scores"
    follows = News.FRAME | News.FIGURES | News.SETTINGS

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.plot = DistributionPlot(counts=True)
        self.plot.setToolTip("Drag across a range to list its pairs, or click a tick to see that pair")
        self._group_ticks: list[Tick] | None = None
        self._ticks: list[Tick] = []
        self._framed: Verification | None = None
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
        self._group_ticks, colours = ticks, theme.current
        marks = (
            {"this image": colours.text}
            if ticks is None
            else {"within a group": colours.text, "between groups": colours.stress}
        )
        self.plot.set_key({"genuine": colours.genuine, "imposter": colours.imposter} | marks)
        if self.isVisible():
            self.refresh(News.FRAME)

    def refresh(self, news: News) -> None:
        viewer, figures, before = self.viewer, self.viewer.live.figures, self.viewer.before.figures
        if viewer.dragging and not news & News.FIGURES:
            return  # The figures of this frame follow at once.
        if news & News.SETTINGS:
            self._band.hide()
        self.plot.say(why_no_figures(viewer))
        if self.plot.message or figures is None:
            return
        now = figures.genuine, figures.imposter
        ghost = (before.genuine, before.imposter) if before and before.matcher == figures.matcher else None
        # The axes hold still under a drag.
        same_scale = self._framed is not None and self._framed.matcher == figures.matcher
        if not same_scale or (self._framed is not figures and not viewer.dragging):
            self._framed = figures
            self.plot.frame([*now, *(ghost or ())], len(figures.genuine) - 1)
        self.plot.show_scores(now, ghost, figures.rates.threshold, exact=viewer.live.exact)
        own = [Tick((viewer.image, other), score) for other, score in viewer.inspection.scores.items()]
        self._ticks = (
            (own if self._group_ticks is None else self._group_ticks) if figures.matcher == viewer.matcher else []
        )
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
        if not self.plot.message:
            scores = self.plot.scores_between(low, high)
            self._band.setRegion((self.plot.place(scores.start), self.plot.place(scores.stop)))
            self._band.show()
            if finished:
                self.viewer.pairs_wanted.emit(scores, scores)
