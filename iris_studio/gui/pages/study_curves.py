"""The study's curves."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import column, framed, label, row
from iris_studio.gui.widgets.plots import Plot
from iris_studio.study.plan import EXPERIMENTS
from iris_studio.study.results import Curve, Point

_PAGES = {
    "Sweeps": ("limbus", "pupil", "centre"),
    "Sides a step apart": ("limbus_gaps", "pupil_gaps"),
    "Scale against scale": ("limbus_matrix", "pupil_matrix"),
}
_X_LABELS = {"limbus": "Limbus area ×", "pupil": "Pupil area ×", "centre": "Centre shift, in limbic radii"}
_SYMBOLS = "ostd"


class StudyCurves(QObject):
    picked = Signal(object, object)
    """The Curve and the Point that were clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.experiments = [name for names in _PAGES.values() for name in names]
        self.plots = {
            name: Plot(EXPERIMENTS[name], _X_LABELS[name.partition("_")[0]], "EER, %", text_scale=0.95)
            for name in self.experiments
        }
        self._points: dict[str, list[tuple[Curve, Point]]] = {}
        self.pages: dict[str, QWidget] = {
            title: framed(
                row(
                    *((column(label(EXPERIMENTS[name], "heading"), (self.plots[name], 1)), 1) for name in names),
                    margin=4,
                )
            )
            for title, names in _PAGES.items()
        }
        for name, plot in self.plots.items():
            plot.setToolTip("Click a point to set the what-if sliders to it")
            plot.clicked.connect(partial(self._click, name))
        self.show_curves({})

    def show_curves(self, curves: dict[str, list[Curve]]) -> None:
        for name, plot in self.plots.items():
            plot.clear()
            key, self._points[name] = {}, []
            for number, curve in enumerate(curves.get(name, [])):
                points = [point for point in curve.points if point.eer is not None]
                if points:
                    colour = key[curve.label] = theme.SERIES[number % len(theme.SERIES)]
                    x, y = _coordinates(points)
                    line = plot.curve(colour, 1.5, dashed=number >= len(theme.SERIES), antialias=True)
                    dots = plot.dots(colour, 7, _SYMBOLS[number % len(_SYMBOLS)])
                    dots.setData(x, y)
                    # Two sides a step apart have no point near 1, and a line across would show a valley there.
                    across = (x < 1) & (np.roll(x, -1) > 1) & name.endswith("_gaps") & bool(curve.level)
                    line.setData(x, y, connect=~across)
                    for item in (line, dots):
                        item.setOpacity(0.3 if any(point.stale for point in points) else 1)
                    self._points[name] += [(curve, point) for point in points]
            plot.set_key(key)
            plot.say("" if key else "No points yet. They come when you press Run with this experiment ticked.")
            if key:
                x, y = _coordinates([point for _, point in self._points[name]])
                plot.setRange(
                    xRange=(x.min(), x.max()),
                    yRange=(0, max(y.max(), 0.01) * (1.05 + 0.035 * min(len(key), 14))),
                    padding=0.03,
                )

    def _click(self, name: str, x: float, y: float) -> None:
        index = self.plots[name].nearest(x, y, *_coordinates([point for _, point in self._points[name]]))
        if index is not None:
            self.picked.emit(*self._points[name][index])


def _coordinates(points: list[Point]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([point.x for point in points]), np.array([100 * (point.eer or 0) for point in points])
