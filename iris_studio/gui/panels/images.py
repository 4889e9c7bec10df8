"""The per-image table: sorted, one column against another, or as an error-against-discard curve."""

from collections.abc import Callable
from functools import partial
from textwrap import wrap
from typing import Any

import numpy as np
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from iris_studio.analysis.image_columns import Column, Group
from iris_studio.analysis.image_table import ImageTable
from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.image_plots import DiscardPlot, ScatterPlot
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import chooser, column, label, offer, row
from iris_studio.gui.widgets.column_table import ArrayColumn, ColumnTable
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line

_VIEWS = {"table": "Table", "plot": "Plot", "discard": "Error against discard"}
_ENDS = {"lowest": "lowest first", "highest": "highest first"}
_HEADING_LETTERS = 11

Drawing = Callable[[], str]
"""Shows what has been worked out, on the window's thread, and returns the line to go under it."""


class ImagesPanel(Panel):
    title = "Images"
    follows = News.SETTINGS | News.EDIT | News.IMAGE | News.FIGURES

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.view = chooser("View", _VIEWS, self._ask)
        self.group = chooser("Columns", {}, self._ask)
        self.upward, self.across = chooser("Vertical axis", {}, self._ask), chooser("Horizontal axis", {}, self._ask)
        self.measure = chooser("Discard by", {}, self._choose_measure)
        self.end = chooser("Discard first", _ENDS, self._ask)
        for box in (self.upward, self.across, self.measure):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8)
            box.setMaxVisibleItems(24)
        self.table, self.scatter, self.discards = ColumnTable("Images"), ScatterPlot(), DiscardPlot()
        self.state = Line("State of the table", theme.current.muted, scale=0.9)
        against = label("against", "muted")
        self._controls: dict[str, list[QWidget]] = {
            "table": [self.group],
            "plot": [self.upward, against, self.across],
            "discard": [self.measure, self.end],
        }
        self._stack = QStackedWidget()
        for view in (self.table, self.scatter, self.discards):
            self._stack.addWidget(view)
            view.chosen.connect(self.viewer.show)
        self._source: ImageTable | None = None
        self._made_from: tuple[object, ...] = ()
        self._asked: tuple[object, ...] = ()
        self._waiting, self._caption = False, ""
        controls = row(
            self.view, self.group, (self.upward, 9), against, (self.across, 9), (self.measure, 9), self.end, None
        )
        self.setLayout(column(controls, (self._stack, 1), self.state, spacing=4))

    def refresh(self, news: News) -> None:
        viewer, contents = self.viewer, self.project.contents
        if news & News.IMAGE:
            self.table.mark(viewer.image)
            self.scatter.mark(viewer.image)
        options: dict[str, Any] = {
            "truth": None if viewer.truth == viewer.layer else viewer.truth,
            "matcher": viewer.matcher,
            "scores": viewer.scores,
            "pairing": viewer.pairing,
        }
        if (made_from := (id(contents), viewer.layer, options)) != self._made_from:
            self._made_from, earlier, self._source = made_from, self._source, None
            if viewer.layer:
                self._source = ImageTable(self.project, viewer.layer, contents=contents, earlier=earlier, **options)
                self._offer_columns(self._source.columns)
            self._ask()
        elif self._waiting and not viewer.live.busy:
            self._ask()
        self._show_caption()

    def _offer_columns(self, columns: dict[str, Column]) -> None:
        groups = {each.group.value: each.group.value for each in columns.values()}
        offer(self.group, groups, self.group.currentData() or Group.QUALITY.value)
        numbers = {name: each.title for name, each in columns.items() if each.style}
        for box, first in (
            (self.upward, "mean_genuine_distance"),
            (self.across, "usable_area"),
            (self.measure, "usable_area"),
        ):
            offer(box, numbers, box.currentData() if box.currentData() in numbers else first)

    def _choose_measure(self, name: str) -> None:
        assert self._source
        offer(self.end, _ENDS, self._source.columns[name].worst)
        self._ask()

    def _ask(self, *_: object) -> None:
        view, source = self.view.currentData(), self._source
        self._stack.setCurrentIndex(self.view.currentIndex())
        for name, controls in self._controls.items():
            for control in controls:
                control.setVisible(name == view and source is not None)
        self.viewer.tasks.drop("images")
        if source is None:
            self._say("There is no layer to measure yet.")
            return
        names, work = self._job(source, view)
        # An edit leaves the old values up meanwhile. Those of another layer or protocol go at once.
        asked = view, self.end.currentData(), names, source.contents.root(source.layer), self._made_from[-1]
        fresh, self._asked = asked != self._asked, asked
        if fresh:
            self._say("Measuring…")
        self._caption = "" if fresh else "Updating…"
        self._show_caption()
        # Once the live figures are done, their scores are in the cache.
        scored = view == "discard" or any(source.columns[name].group == Group.SCORES for name in names)
        self._waiting = scored and self.viewer.live.busy
        if not self._waiting:
            self.background("images", "Measuring the images", work, self._draw, self._say)

    def _job(self, source: ImageTable, view: str) -> tuple[list[str], Callable[[Progress], Drawing]]:
        """The columns that a view needs, and its work for another thread."""
        if view == "discard":
            name, worst = self.measure.currentData(), self.end.currentData()
            return [name], lambda progress: partial(
                self.discards.draw,
                source.discard_curve(name, worst=worst, progress=progress),
                source.columns[name],
                source.column(name),
                source.chosen,
            )
        if view == "plot":
            names, draw = [self.across.currentData(), self.upward.currentData()], self._draw_scatter
        else:
            group = self.group.currentData()
            names = [name for name, each in source.columns.items() if each.group == group and name != "image"]
            draw = self._draw_table
        return names, lambda progress: partial(draw, source, source.chosen, source.as_dict(names, progress))

    def _draw(self, drawing: Drawing) -> None:
        self._caption = drawing()
        self._show_caption()

    def _show_caption(self) -> None:
        self.state.say("The what-if is left out. " * bool(self._caption and self.viewer.distortion) + self._caption)

    def _draw_table(self, source: ImageTable, chosen: np.ndarray, values: dict[str, np.ndarray]) -> str:
        count = len(source.contents.images)
        shown = [ArrayColumn("Image", np.array([self.viewer.name(image) for image in range(count)], object))]
        for name in values:
            each = source.columns[name]
            letters = max(_HEADING_LETTERS, 2 * len(each.heading) // 3)
            heading = "\n".join(wrap(each.heading, letters, break_long_words=False, break_on_hyphens=False))
            shown.append(ArrayColumn(heading, values[name], each.text, each.worst == "highest"))
        self.table.fill(shown, chosen)
        return f"{len(chosen):,} of {counted(count, 'image')}. A click on a heading puts the worst first."

    def _draw_scatter(self, source: ImageTable, chosen: np.ndarray, values: dict[str, np.ndarray]) -> str:
        x, y, inside = (
            self.across.currentData(),
            self.upward.currentData(),
            np.full(len(source.contents.images), np.nan),
        )
        inside[chosen] = 1
        return self.scatter.draw(source.columns[x], values[x] * inside, source.columns[y], values[y])

    def _say(self, message: str) -> None:
        """In place of any values."""
        self.table.when_empty = message
        self.table.fill([], np.empty(0, int))
        self.scatter.say(message)
        self.discards.say(message)
        self._caption = ""
        self._show_caption()
