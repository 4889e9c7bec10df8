"""The DET, the ROC and the CMC."""

import numpy as np

from iris_studio.analysis.verification import Verification
from iris_studio.evaluation.det import deviate
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.distributions import why_no_figures
from iris_studio.gui.panels.rank_curve import RankCurve
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import chooser, column, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.plots import Plot

_PERCENT_TICKS = (0.001, 0.01, 0.1, 1, 10, 50)
_POINTS = 160
_KINDS = {"det": "DET", "roc": "ROC", "cmc": "CMC"}


class ErrorCurve(Panel):
    title = "ROC/DET"
    follows = News.FIGURES

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.plot = Plot("Error curve", "", "")
        self._ghost = self.plot.curve(theme.current.faint, antialias=True)
        self._curve = self.plot.curve(theme.current.accent, antialias=True)
        self._eer = self.plot.dots(theme.current.accent, 7)
        self._eer.setData([0], [0])
        self.kind = chooser("Kind of curve", _KINDS, lambda _: self.refresh(News.SETTINGS))
        self.ranks = RankCurve()
        self._drawn: tuple[np.ndarray, ...] = ()
        self._framed: object = None
        self._ghost_of: Verification | None = None
        self._hint = Line("Hint", theme.current.muted, scale=0.9)
        self.plot.clicked.connect(self._click)
        self.setLayout(column(row(self.kind, (self._hint, 1)), (self.plot, 1), (self.ranks, 1), spacing=2))

    def refresh(self, news: News) -> None:
        figures, before = self.viewer.live.figures, self.viewer.before.figures
        ranked, why = (
            self.kind.currentData() == "cmc",
            why_no_figures(self.viewer) or (figures and figures.doubt) or "",
        )
        if ranked != self.plot.isHidden() or ranked == self.ranks.isHidden():
            self.plot.setVisible(not ranked)
            self.ranks.setVisible(ranked)
        among = f"{figures.probes:,} probes whose eye is in the gallery" if figures and figures.probes else ""
        self._hint.say(among if ranked else "Click the curve to list the errors at that threshold.")
        if why or figures is None:
            self._drawn = ()
            (self.ranks if ranked else self.plot).say(why)
            return
        if ranked:
            self.ranks.show_ranks(figures, before, exact=self.viewer.live.exact, framing=not self.viewer.dragging)
            return
        self.plot.say("")
        self._drawn = self._points(figures)
        self._curve.setData(*self._drawn[:2])
        self._curve.setOpacity(1 if self.viewer.live.exact else 0.3)
        eer = np.array([figures.rates.eer])
        self._eer.setPos(*(axis[0] for axis in self._place(eer, eer)))
        if before is not self._ghost_of or news & News.SETTINGS:
            self._ghost_of = before
            self._ghost.setData(*(self._points(before)[:2] if before and before.rates.eer is not None else ([], [])))
        if self._framed is None or not self.viewer.dragging:
            self._framed = figures
            self._frame(figures)

    def _place(self, far: np.ndarray, frr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.kind.currentData() == "det":
            return deviate(far), deviate(frr)
        return np.log10(np.maximum(far, 1e-12)), 100 * (1 - frr)

    def _points(self, figures: Verification) -> tuple[np.ndarray, ...]:
        """x, y and the threshold of each point, thinned to what a screen can show."""
        far, frr = figures.curves()
        wanted = np.r_[0, np.geomspace(1 / figures.rates.imposter, 1, _POINTS) * (1 + 1e-9)]
        thresholds = np.unique(np.searchsorted(far, wanted, side="right")) - 2
        return *self._place(far[thresholds + 1], frr[thresholds + 1]), thresholds

    def _frame(self, figures: Verification) -> None:
        least_far, least_frr = (min(1 / count, 0.01) for count in (figures.rates.imposter, figures.rates.genuine))
        y = self._drawn[1]
        rates = np.array(_PERCENT_TICKS) / 100
        self.plot.getAxis("bottom").setTicks(
            [list(zip(self._place(rates, rates)[0], (f"{tick:g}" for tick in _PERCENT_TICKS), strict=True))]
        )
        if self.kind.currentData() == "det":
            ticks = [(float(deviate(tick / 100)), f"{tick:g}") for tick in (0.01, 0.1, 0.5, 2, 5, 20, 50, 90)]
            self.plot.name_axes("False accept rate, %", "False reject rate, %")
            self.plot.getAxis("left").setTicks([ticks])
            top = float(np.clip(y[0] + 0.3, deviate(0.06), 2))
            self.plot.setRange(xRange=(deviate(least_far), 0.1), yRange=(deviate(0.7 * least_frr), top), padding=0)
        else:
            self.plot.name_axes("False accept rate, %", "Genuine accepts, %")
            self.plot.getAxis("left").setTicks(None)
            self.plot.setRange(xRange=(np.log10(least_far), 0), yRange=(min(y[0], 99), 100), padding=0.04)
        separate = figures.rates.eer == 0 and self.viewer.live.exact
        self.plot.set_key({"No errors: the two distributions do not overlap": theme.current.accent} if separate else {})

    def _click(self, x: float, y: float) -> None:
        if self._drawn and self.viewer.live.exact and (figures := self.viewer.live.figures):
            threshold = int(self._drawn[2][np.abs(self._drawn[0] - x).argmin()])
            self.viewer.pairs_wanted.emit(range(threshold + 1, len(figures.genuine)), range(threshold + 1))
