"""The cumulative match curve."""

import numpy as np

from iris_studio.analysis.verification import Verification
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.plots import Plot

_TICKS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000)
_POINTS = 120


class RankCurve(Plot):
    def __init__(self) -> None:
        super().__init__("Cumulative match curve", "Rank", "Probes identified, %")
        self._ghost = self.curve(theme.current.faint, antialias=True)
        self._curve = self.curve(theme.current.accent, antialias=True)
        self._first = self.dots(theme.current.accent, 7)
        self.getAxis("bottom").setTicks([[(np.log10(rank), f"{rank:,}") for rank in _TICKS]])

    def show_ranks(self, now: Verification, before: Verification | None, *, exact: bool, framing: bool) -> None:
        if now.cmc is None or not len(now.cmc):
            absent = "Ranks need a gallery and probes. Choose them under the protocol, at the top."
            self.say(absent if now.cmc is None else "No probe's eye is in the gallery.")
            return
        self.say("")
        self._curve.setData(*_points(now.cmc))
        self._curve.setOpacity(1 if exact else 0.3)
        self._first.setData([0], [100 * now.cmc[0]])
        self._ghost.setData(
            *(_points(before.cmc) if before and before.cmc is not None and len(before.cmc) else ([], []))
        )
        if framing:
            self.setRange(
                xRange=(0, np.log10(max(len(now.cmc), 2))), yRange=(min(100 * now.cmc[0], 99), 100), padding=0.06
            )


def _points(cmc: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ranks = np.unique(np.geomspace(1, len(cmc), _POINTS).round().astype(int))
    return np.log10(ranks), 100 * cmc[ranks - 1]
