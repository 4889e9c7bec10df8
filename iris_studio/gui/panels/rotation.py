"""How each capture is turned, and what the range of shifts does to the EER."""

from dataclasses import replace

import numpy as np

from iris_studio.analysis.rotation import shift_range_rates
from iris_studio.base.parallel import Progress, part_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, column, row, signed
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.plots import Plot
from iris_studio.recognition.rotation import estimate_rotations
from iris_studio.recognition.rubber_sheet import COLUMNS

RANGES = (0, 2, 4, 7, 14, 24, 32, 45, 64)
_PAPERS = RANGES.index(7)


class RotationPanel(Panel):
    title = "Rotation"
    follows = News.IMAGE | News.ROTATION | News.FIGURES | News.EDIT | News.WHAT_IF

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        colours = theme.current.genuine, theme.current.imposter
        self.measure = button(
            "Measure", self._measure, "Estimate every capture's rotation, and the EER for each range of shifts"
        )
        self.facts = [
            Line(name, theme.current.muted, scale=0.9)
            for name in ("This capture's rotation", "Pairs at the last shift")
        ]
        self.plot = Plot("EER against shift range", "Shift range, ± columns", "EER, %")
        self.plot.setToolTip("Click a point to match with that range")
        self.plot.getAxis("bottom").setTicks([[(shifts, str(shifts)) for shifts in (0, *RANGES[_PAPERS:])]])
        self.plot.set_key({"as captured": colours[0], "aligned, using the identities": colours[1]}, right=True)
        self._series = [(self.plot.curve(colour, 2, antialias=True), self.plot.dots(colour, 6)) for colour in colours]
        self.plot.clicked.connect(self._click)
        self._measured: tuple | None = None
        self.setLayout(column(row((column(*self.facts, spacing=0), 1), self.measure), (self.plot, 1), spacing=2))

    def refresh(self, news: News) -> None:
        viewer, assessment = self.viewer, self.assessment
        figures, can_shift = viewer.live.figures, viewer.matcher.feature.default_shifts is not None
        can_shift = can_shift and viewer.scores is None
        self.measure.setEnabled(can_shift and viewer.live.exact and bool(figures and figures.rates.eer is not None))
        turn, stale = assessment.rotations.get(viewer.image), self._measured != self._inputs()
        known = "" if turn is None else f"This capture is turned {signed(turn, '.1f')}° from its eye's others"
        self.facts[0].say("Out of date. Press Measure again." if stale and self._measured else known)
        share = assessment.at_limit
        self.facts[1].say("" if share is None else f"{share:.1%} of genuine pairs match best at the last shift")
        for items in self._series:
            for item in items:
                item.setOpacity(0.3 if stale else 1)
        if not can_shift:
            source = f"The feature {viewer.matcher.name} has" if viewer.scores is None else "Outside scores have"
            self.plot.say(f"{source} no range of shifts.")
        else:
            self.plot.say(
                "" if self._measured else "Press Measure to see what rotation costs, before and after alignment."
            )

    def _inputs(self) -> tuple:
        """Equal for as long as the scores are the same."""
        live = self.viewer.live
        return (live.scenario, live.figures.genuine.tobytes()) if live.figures and live.exact else (None,)

    def _measure(self) -> None:
        gallery, inputs = self.viewer.live.gallery, self._inputs()
        if gallery is None:
            return
        matcher, side = gallery.matcher, gallery.side()

        def work(progress: Progress) -> tuple[np.ndarray, list[list[float]]]:
            turns = estimate_rotations(matcher, side, part_of(progress, 0, 0.1))
            passes = ((None, part_of(progress, 0.1, 0.55)), (turns, part_of(progress, 0.55, 1)))
            return turns, [
                [100 * (found.eer or 0) for found in shift_range_rates(matcher, side, RANGES, *each)] for each in passes
            ]

        def done(result: tuple[np.ndarray, list[list[float]]]) -> None:
            turns, eers = result
            known = np.isfinite(turns)
            if inputs == self._inputs():
                degrees = turns[known] * 360 / COLUMNS
                self.assessment.rotations = dict(zip(side.images[known].tolist(), degrees.tolist(), strict=True))
            for items, values in zip(self._series, eers, strict=True):
                for item in items:
                    item.setData(np.array(RANGES), np.array(values))
            # With no shifts at all the EER is far off the scale of the rest.
            self.plot.setYRange(0, max(1.3 * max(eers[0][_PAPERS:] + eers[1]), 0.01), padding=0.03)
            self._measured = inputs
            self.viewer.changed.emit(News.ROTATION)

        self.background("rotation", "Measuring rotation", work, done)

    def _click(self, x: float, y: float) -> None:
        self.viewer.set_matcher(replace(self.viewer.matcher, shifts=min(RANGES, key=lambda shifts: abs(shifts - x))))
