"""The two plots of the per-image table. In both, a click chooses an image."""

import numpy as np
from PySide6.QtCore import Signal

from iris_studio.analysis.image_columns import Column
from iris_studio.base.wording import counted
from iris_studio.evaluation.discarding import DiscardCurve
from iris_studio.evaluation.rates import percent
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.plots import Plot

_MOST_DISCARDED = 0.5
"""Beyond this, so few pairs are left that the curve is noise."""
_QUOTED = 0.1


class ScatterPlot(Plot):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("One column against another", "", "")
        self.box.setMouseEnabled(True, True)
        self.setToolTip("Click a point to open its image. The wheel zooms.")
        self._points = self.dots(theme.translucent(theme.current.genuine, 0.55), 4)
        self._current = self.dots(theme.current.text, 13, hollow=True)
        self.places = np.empty((0, 2))
        """By image; NaN where it has no point."""
        self._image = 0
        self.clicked.connect(self._choose)

    def draw(self, across: Column, x: np.ndarray, upward: Column, y: np.ndarray) -> str:
        """Returns a line about what is shown. The zoom stays, unless a message has stood in the plot's place."""
        self.places = np.column_stack([x, y]) * [100 if _is_share(each) else 1 for each in (across, upward)]
        shown = self.places[np.isfinite(self.places).all(axis=1)]
        self._points.setData(*shown.T)
        self.name_axes(*(each.heading + " (%)" * _is_share(each) for each in (across, upward)))
        self.mark(self._image)
        if self.message and len(shown):
            (left, bottom), (right, top) = shown.min(axis=0), shown.max(axis=0)
            self.box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0.05)
        self.say("" if len(shown) else "No image has both values.")
        return f"{len(shown):,} of {counted(len(x), 'image')} have both values."

    def mark(self, image: int) -> None:
        self._image, place = image, self.places[image : image + 1]
        self._current.setData(*place[np.isfinite(place).all(axis=1)].T)

    def _choose(self, x: float, y: float) -> None:
        if (image := self.nearest(x, y, *self.places.T)) is not None:
            self.chosen.emit(image)


class DiscardPlot(Plot):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Error against discard", "Genuine pairs discarded, %", "FRR of the rest, %")
        self.setToolTip(
            "<p>The threshold stays at the EER of the whole set. Images with no value go first. "
            "Click the curve to open the image that goes at that point.</p>"
        )
        self._ideal = self.curve(theme.current.faint, 1.5, dashed=True)
        self._measured = self.curve(theme.current.genuine, 2, stepMode="right")
        self.shown: DiscardCurve | None = None
        self._values: np.ndarray = np.empty(0)
        self._images: np.ndarray = np.empty(0, int)
        self.clicked.connect(self._choose)

    def draw(self, curve: DiscardCurve, by: Column, values: np.ndarray, images: np.ndarray) -> str:
        """Returns a line about what is shown. `values` are by image, and a click chooses among `images`."""
        self.shown, self._values, self._images, start = curve, values[images], images, float(curve.frr[0])
        self._measured.setData(100 * curve.pairs, 100 * curve.frr)
        shares = np.linspace(0, min(start, _MOST_DISCARDED), 30)
        self._ideal.setData(100 * shares, 100 * curve.ideal(shares))
        highest = curve.frr[curve.pairs <= _MOST_DISCARDED].max()
        self.box.setRange(xRange=(0, 100 * _MOST_DISCARDED), yRange=(0, 120 * highest or 1), padding=0.01)
        self.set_key({by.title: theme.current.genuine, "The best possible": theme.current.faint}, right=True)
        if not start or len(curve.pairs) < 2:
            self.say(
                f"“{by.title}” does not tell the images apart." if start else "There is no false reject to remove."
            )
            return ""
        self.say("")
        step = max(int(np.searchsorted(curve.pairs, _QUOTED, "right")) - 1, 1)
        limit = "no value" if np.isnan(curve.limit[step]) else f"as far as {by.text(curve.limit[step])}"
        return (
            f"Without {curve.images[step]:.1%} of the images ({limit}), "
            f"the FRR goes from {percent(start)} to {percent(curve.frr[step])}."
        )

    def _choose(self, x: float, y: float) -> None:
        if self.shown:
            limit = self.shown.limit[1:][np.abs(100 * self.shown.pairs[1:] - x).argmin()]
            self.chosen.emit(
                int(self._images[np.isclose(self._values, limit, rtol=0, atol=0, equal_nan=True).argmax()])
            )


def _is_share(column: Column) -> bool:
    return column.style.endswith("%")
