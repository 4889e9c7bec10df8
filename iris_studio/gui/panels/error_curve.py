"""The ROC and DET curves."""

from statistics import NormalDist

import numpy as np

from iris_studio.analysis.verification import Verification
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.distributions import why_no_figures
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import chooser, column, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.plots import Plot

_DEVIATES = np.linspace(-6, 6, 241)
_RATES = np.array([NormalDist().cdf(deviate) for deviate in _DEVIATES])
_PERCENT_TICKS = (0.001, 0.01, 0.1, 1, 10, 50)
_POINTS = 160


def _deviate(rate: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.interp(rate, _RATES, _DEVIATES))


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
        self._kind = chooser("Kind of curve", {"det": "DET", "roc": "ROC"}, lambda _: self.refresh(News.SETTINGS))
        self._drawn: tuple[np.ndarray, ...] = ()
        self._framed: object = None
        self._ghost_of: Verification | None = None
        hint = Line("Hint", theme.current.muted, scale=0.9)
        hint.say("Click the curve to list the errors at that threshold.")
        self.plot.clicked.connect(self._click)
        self.setLayout(column(row(self._kind, (hint, 1)), (self.plot, 1), spacing=2))

    def refresh(self, news: News) -> None:
        figures, before = self.viewer.live.figures, self.viewer.before.figures
        self.plot.say(why_no_figures(self.viewer) or (figures.doubt or "" if figures else ""))
        if self.plot.message or figures is None:
            return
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
        if self._kind.currentData() == "det":
            return _deviate(far), _deviate(frr)
        return np.log10(np.maximum(far, 1e-12)), 100 * (1 - frr)

    def _points(self, figures: Verification) -> tuple[np.ndarray, ...]:
        """x, y and the threshold of each point, thinned to what a screen can show."""
        used = np.flatnonzero(figures.imposter)
        thresholds = np.linspace(used[0] - 1, used[-1], _POINTS).astype(int)
        far, frr = figures.curves()
        return *self._place(far[thresholds + 1], frr[thresholds + 1]), thresholds

    def _frame(self, figures: Verification) -> None:
        least_far, least_frr = (min(1 / count, 0.01) for count in (figures.rates.imposter, figures.rates.genuine))
        y = self._drawn[1]
        rates = np.array(_PERCENT_TICKS) / 100
        self.plot.getAxis("bottom").setTicks(
            [list(zip(self._place(rates, rates)[0], (f"{tick:g}" for tick in _PERCENT_TICKS), strict=True))]
        )
        if self._kind.currentData() == "det":
            ticks = [(float(_deviate(tick / 100)), f"{tick:g}") for tick in (0.01, 0.1, 0.5, 2, 5, 20, 50, 90)]
            self.plot.name_axes("False accept rate, %", "False reject rate, %")
            self.plot.getAxis("left").setTicks([ticks])
            top = float(np.clip(y[0] + 0.3, _deviate(0.06), 2))
            self.plot.setRange(xRange=(_deviate(least_far), 0.1), yRange=(_deviate(0.7 * least_frr), top), padding=0)
        else:
            self.plot.name_axes("False accept rate, %", "Genuine accepts, %")
            self.plot.getAxis("left").setTicks(None)
            self.plot.setRange(xRange=(np.log10(least_far), 0), yRange=(min(y[0], 99), 100), padding=0.04)
        separate = figures.rates.eer == 0
        self.plot.set_key({"No errors: the two distributions do not overlap": theme.current.accent} if separate else {})

    def _click(self, x: float, y: float) -> None:
        threshold = int(self._drawn[2][np.abs(self._drawn[0] - x).argmin()])
        self.viewer.pairs_wanted.emit(
            range(threshold + 1, self.viewer.matcher.feature.levels + 1), range(threshold + 1)
        )
