"""The layer against the ground truth: means, and the plots per image and per group."""

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from iris_studio.analysis.accuracy import Accuracy
from iris_studio.analysis.labels import group_labels
from iris_studio.base.errors import StudioError
from iris_studio.evaluation.accuracy import MEASURES
from iris_studio.evaluation.distances import DISTANCE_TITLES
from iris_studio.evaluation.outliers import LIMIT, Outliers, find_outliers
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import chooser, column, described, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import explained
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.plots import Plot

_GROUPINGS = {"image": "by image", "eye": "by eye", "subject": "by subject", "pattern": "by pattern"}
_PLOTTED = {name: MEASURES[name] for name in ("f", "precision", "recall", "iou")} | DISTANCE_TITLES
_SHORT = {
    **MEASURES,
    **{name: title.removesuffix(" error") for name, title in DISTANCE_TITLES.items()},
    "precision": "P",
    "recall": "R",
    "hausdorff_95": "Hausdorff",
}


class AccuracyPanel(Panel):
    title = "Accuracy"
    follows = News.ACCURACY | News.IMAGE | News.SETTINGS | News.FIGURES

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        colours = theme.current
        self.measure = chooser("Measure", _PLOTTED, self._redraw)
        self.grouping = chooser("Grouping", _GROUPINGS, self._redraw)
        self.pattern = described(QLineEdit(placeholderText=r"such as S(\d{4})"), "Regular expression for the groups")
        self.pattern.editingFinished.connect(self._redraw)
        self.counts = Line("Outliers", colours.muted, scale=0.9)
        self.state = Line("State of the accuracy", colours.muted, scale=0.9)
        self.means = [Line(f"Mean {title}", scale=0.9, tip=explained(title)) for title in MEASURES.values()]
        self.distances = [
            Line(
                f"Mean {title}",
                scale=0.9,
                tip=explained("Hausdorff" if name == "hausdorff_95" else "Centre and radius"),
            )
            for name, title in DISTANCE_TITLES.items()
        ]
        self.plot = Plot("Accuracy", "Image", "F")
        self.plot.box.setMouseEnabled(True, False)
        self.plot.setToolTip("Click a point to open its image. The wheel zooms.")
        self._ranges = self.plot.curve(colours.faint, connect="pairs")
        self._points = self.plot.dots(theme.translucent(colours.genuine, 0.6), 3)
        self._extremes = self.plot.dots(colours.worse, 8, "t")
        self._groups = self.plot.dots(colours.worse, 9, "s", hollow=True)
        self._current = self.plot.dots(colours.text, 13, hollow=True)
        self._rules = [
            self.plot.rule(colour, upright=False) for colour in (colours.muted, colours.worse, colours.worse)
        ]
        self._x: np.ndarray = np.empty(0)
        self._values: np.ndarray = np.empty(0)
        self._targets = np.empty((0, 3))
        self._framed: object = None
        self._drawn = ""
        self.plot.clicked.connect(self._click)
        controls = row(self.measure, self.grouping, (self.pattern, 1), (self.state, 1))
        precision, recall, f, e1, e2, iou = self.means
        rows = [precision, recall, f, iou], [e1, e2, self.distances[0], QWidget()], self.distances[1:]
        table = [row(*((line, 1) for line in lines)) for lines in rows]
        self.setLayout(column(controls, *table, self.counts, (self.plot, 1), spacing=2))

    def refresh(self, news: News) -> None:
        if news & (News.ACCURACY | News.SETTINGS):
            # In this order, whatever the drawing still lacks has a task that will draw it.
            self._measure_distances()
            self._redraw()
        if news & News.IMAGE:
            self._ring_current()
        self._show_freshness()

    def _show_freshness(self) -> None:
        viewer, exact, colours = self.viewer, self.assessment.accuracy_exact, theme.current
        for line in self.means:
            line.say(line.text, colours.text if exact else colours.faint)
        measured = exact and not viewer.tasks.running("distances")
        for line in self.distances:
            line.say(line.text, colours.text if measured else colours.faint)
        for item in (self._ranges, self._points, self._extremes, self._groups):
            item.setOpacity(1 if (measured if self.measure.currentData() in DISTANCE_TITLES else exact) else 0.3)
        state = f"what-if on {viewer.scope}" * bool(viewer.distortion) if exact else "updating…"
        self.state.say(state if self.assessment.accuracy else "")

    def _measure_distances(self) -> None:
        """Only here, so that they cost nothing while this tab is hidden."""
        self.viewer.tasks.drop("distances")
        if (result := self.assessment.accuracy) and (missing := len(result.without_distances)):
            self.background("distances", "", result.distances, lambda _: self.refresh(News.ACCURACY))
            if missing == len(result.images):
                self._show_distances(None)

    def _show_distances(self, result: Accuracy | None) -> None:
        means = result.mean_distances if result else [np.nan] * len(DISTANCE_TITLES)
        for line, name, mean in zip(self.distances, DISTANCE_TITLES, means, strict=True):
            line.say("" if np.isnan(mean) else f"{_SHORT[name]} {mean:.2f} px")

    def _selected(self) -> Accuracy | None:
        """On the protocol's images, like the figures above it."""
        result, pairing = self.assessment.accuracy, self.viewer.pairing
        if result and pairing:
            try:
                result = result.within(pairing.chosen(result.contents))
            except StudioError:
                return None  # The figures say what is wrong with the protocol.
        return result if result and len(result.images) else None

    def _redraw(self, *_: object) -> None:
        viewer, result, by = self.viewer, self._selected(), self.grouping.currentData()
        self.pattern.setVisible(by == "pattern")
        measure, pending = self.measure.currentData(), bool(result and result.without_distances)
        for index, (line, name) in enumerate(zip(self.means, MEASURES, strict=True)):
            line.say(f"{_SHORT[name]} {100 * result.mean[index]:.2f} ± {result.deviation[index]:.2%}" if result else "")
        if not pending:
            self._show_distances(result)
        elif measure in DISTANCE_TITLES:
            self.plot.say("" if self._drawn == measure else "Measuring…")
            return
        self.counts.say("")
        if result is None:
            waiting = viewer.tasks.running("accuracy")
            advice = "Choose another layer under “against”, at the top, to score this one."
            if viewer.truth not in (None, viewer.layer):
                advice = "Nothing was compared: the layers share no chosen image, or you cancelled. F5 tries again."
            self.plot.say("Comparing…" if waiting else advice)
            return
        try:
            if by == "pattern" and not self.pattern.text():
                raise StudioError("Type a regular expression. Images with the same match form a group.")
            labels = group_labels(self.project.contents, {"image": "eye", "pattern": self.pattern.text()}.get(by, by))
            self._values = result.column(measure)
            if not len(images := np.flatnonzero(~np.isnan(self._values))):
                raise StudioError("The ground truth has masks only, and no boundaries fit them.")
            found = find_outliers(self._values, labels)
            if by != "image" and not found.groups:
                raise StudioError("No image falls into a group.")
        except StudioError as error:
            self.plot.say(str(error))
            return
        self.plot.say("")
        self._drawn = measure
        count = self._by_image(found, images) if by == "image" else self._by_group(found, labels)
        copied = f" · {len(result.copies):,} copied between the two layers" * bool(result.copies)
        self.counts.say(f"{count:,} outlying · {result.coverage}{copied}")
        title = _SHORT[measure] + " (px)" if measure in DISTANCE_TITLES else MEASURES[measure]
        self.plot.name_axes({"image": "Image", "pattern": "Group"}.get(by, by.capitalize()), title)
        self.plot.setYRange(self._targets[:, 1].min(), self._targets[:, 1].max(), padding=0.07)
        if self._framed != (by, len(found.groups)):
            self._framed = by, len(found.groups)
            self.plot.setXRange(0, self._targets[:, 0].max() + 1, padding=0.01)
        self._ring_current()

    def _by_image(self, found: Outliers, images: np.ndarray) -> int:
        self._x = np.arange(len(self._values)) + 1.0
        self._points.setData(self._x[images], self._values[images])
        self._ranges.setData([], [])
        self._groups.clear()
        self._mark(found.low + found.high, found.mean, found.deviation)
        self._targets = np.column_stack([self._x[images], self._values[images], images])
        return len(found.low + found.high)

    def _by_group(self, found: Outliers, labels: list[str | None]) -> int:
        places: dict[str | None, int] = {label: place for place, label in enumerate(found.groups, 1)}
        self._x = np.array([places.get(label, np.nan) for label in labels])
        x, ends = np.arange(len(places)) + 1, np.column_stack([found.group_worst, found.group_best]).ravel()
        self._points.setData(x, found.group_mean)
        self._ranges.setData(np.repeat(x, 2), self._values[ends])
        outlying = np.array([places[label] for label in found.outlying_groups], int)
        self._groups.setData(outlying, found.group_mean[outlying - 1])
        self._mark(found.low_in_group + found.high_in_group, found.group_centre, found.group_deviation)
        worst = found.group_best if self._drawn in DISTANCE_TITLES else found.group_worst
        means = np.column_stack([x, found.group_mean, worst])
        self._targets = np.vstack([np.column_stack([np.repeat(x, 2), self._values[ends], ends]), means])
        return len(outlying)

    def _mark(self, outliers: list[int], centre: float, deviation: float) -> None:
        self._extremes.setData(self._x[outliers], self._values[outliers])
        for rule, z in zip(self._rules, (0, -LIMIT, LIMIT), strict=True):
            rule.setValue(centre + z * deviation)

    def _ring_current(self) -> None:
        image = self.viewer.image
        shown = [image] if image < len(self._x) and np.isfinite(self._x[image] + self._values[image]) else []
        self._current.setData(self._x[shown], self._values[shown])

    def _click(self, x: float, y: float) -> None:
        if (index := self.plot.nearest(x, y, *self._targets.T[:2])) is not None:
            self.viewer.show(int(self._targets[index, 2]))
