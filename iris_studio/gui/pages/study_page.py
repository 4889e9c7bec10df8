"""The paper's study in the window: choose, run, watch the curves fill in, and write the report."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from iris_studio.analysis.attributes import attribute_names
from iris_studio.analysis.pairing import ALL_PAIRS
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress
from iris_studio.gui.dialogs.form import ask_folder
from iris_studio.gui.dialogs.overwrite import asking_to_overwrite
from iris_studio.gui.pages.study_curves import StudyCurves
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News, Scope
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import (
    button,
    chooser,
    column,
    described,
    framed,
    grid_layout,
    having,
    label,
    literal,
    offer,
    row,
    scrolling,
    tab_set,
)
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.table import TextTable
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.registry import feature_names
from iris_studio.study.execution.estimate import duration, estimate_seconds
from iris_studio.study.plan import EXPERIMENTS, StudyPlan, affordable_two_sided, default_plan
from iris_studio.study.results import Curve, Point, StudyResults, stored_results
from iris_studio.study.run import run_study
from iris_studio.study.tables import tables
from iris_studio.study.tables.table import ResultTable as ResultTable

_PROTOCOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "paper": ("The paper's: ±7, no masks", {"shifts": 7, "masks": False, "enhance": False}),
    "own": ("Each feature's own defaults", {"shifts": None, "masks": None, "enhance": False}),
}


class StudyPage(Panel):
    follows = News.SETTINGS | News.EDIT

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.boxes: dict[str, dict[str, QCheckBox]] = {}
        self._tables: list[ResultTable] = []
        self._shown: object = None
        self._running = False
        self._features: tuple[str, ...] = ()
        """Those of the last run. The matcher's own feature is studied too."""
        self._options = scrolling(QWidget())
        self.protocol = chooser(
            "Matcher settings", {}, self._choose_protocol, "It sets the matcher at the top, and follows it"
        )
        self.protocol.setMinimumWidth(100)
        self.by = chooser(
            "Groups", {}, lambda _: self._replan(), "Also gives the results for each value of an attribute"
        )
        self.by.setMinimumWidth(100)
        self._pairs = Line("Pairs", theme.current.muted, tip="The study follows the protocol that is chosen at the top")
        self.scheduler = QLineEdit(placeholderText="Dask scheduler (optional)")
        described(
            self.scheduler,
            "Dask scheduler",
            "Such as tcp://host:8786. The cluster receives the eye images, which are biometric data.",
        )
        self.estimate = label("", "muted", wrap=True)
        self.start = button("Run", self._run, "Measures what is missing or out of date", "primary")
        self.report = button(
            "Report…", self._choose_folder, "HTML, with figures as PDF, SVG and PNG, and tables as CSV and LaTeX"
        )
        self.eye_images = described(
            QCheckBox("Eye images in the report"),
            "Eye images in the report",
            "They are biometric data, so they stay out unless you ask",
        )
        self.state = Line("State of the results", theme.current.worse)
        self.curves = StudyCurves()
        self.curves.picked.connect(self._try)
        self.table, self._note = TextTable("Results", "Press Run to fill the tables."), label("", "muted", wrap=True)
        self.which = chooser("Table", {}, lambda _: self._show_table())
        self.tabs = tab_set()
        for title, page in self.curves.pages.items():
            self.tabs.addTab(page, title)
        self.tabs.addTab(framed(column(row(self.which, None), self._note, (self.table, 1), margin=4)), "Tables")
        choices = framed(
            column(
                (self._options, 1),
                self._pairs,
                self.by,
                self.protocol,
                self.scheduler,
                self.estimate,
                row((self.start, 1), (self.report, 1)),
                self.eye_images,
            )
        )
        choices.setFixedWidth(self.fontMetrics().horizontalAdvance(max(EXPERIMENTS.values(), key=len)) + 50)
        self.setLayout(row(choices, (column((self.tabs, 1), self.state), 1), spacing=16))
        self._ticker = QTimer(self, interval=600)
        self._ticker.timeout.connect(self._follow_run)
        self._ticker.start()

    @property
    def plan(self) -> StudyPlan:
        chosen: dict[str, Any] = {
            field: tuple(name for name, box in boxes.items() if box.isChecked()) for field, boxes in self.boxes.items()
        }
        # The costly two-sided experiments take the first features, so the bar's, which may be slow, comes last.
        chosen["features"] = tuple(sorted(chosen["features"], key=lambda name: name not in self._features))
        protocol = self._protocols()[self.protocol.currentData()][1]
        shown: dict[str, Any] = {
            "truth": self.viewer.truth,
            "pairing": self.viewer.pairing,
            "by": self.by.currentData(),
        }
        return StudyPlan(**chosen | shown | protocol, two_sided=affordable_two_sided(len(self.project)))

    def refresh(self, news: News) -> None:
        matcher, contents = self.viewer.matcher, self.project.contents
        if [list(self.boxes.get(field, [None])) for field in ("layers", "scores")] != [
            [*contents.layers],
            [*contents.scores],
        ]:
            self._offer_choices()
        groups = {name: f"Results by {name}" for name in attribute_names(contents) if name != "subject"}
        offer(self.by, {None: "No groups"} | groups, self.by.currentData())
        self._pairs.say(f"On {self.viewer.pairing}")
        for name, box in self.boxes["features"].items():
            if name == matcher.name or not box.isEnabled():
                box.setChecked(name == matcher.name or name in self._features)
            box.setEnabled(name != matcher.name)
        protocols = self._protocols()
        fitting = [name for name in protocols if self._matcher_under(name) == matcher]
        chosen = self.protocol.currentData() if self.protocol.currentData() in fitting else fitting[0]
        offer(
            self.protocol,
            {name: title for name, (title, _) in protocols.items() if name in _PROTOCOLS or name == chosen},
            chosen,
        )
        self._replan()

    def _protocols(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """By name, each one's title and its fields of a plan."""
        matcher = self.viewer.matcher
        options: dict[str, Any] = {"shifts": matcher.shifts, "masks": matcher.masks, "enhance": matcher.enhance}
        if matcher.feature.default_shifts is None:
            options["shifts"] = None
        return _PROTOCOLS | {"bar": (f"All as {matcher}", options)}

    def _matcher_under(self, protocol: str) -> Matcher:
        return StudyPlan((), **self._protocols()[protocol][1]).matcher(self.viewer.matcher.name)

    def _choose_protocol(self, protocol: str) -> None:
        self.viewer.set_matcher(self._matcher_under(protocol))

    def _offer_choices(self) -> None:
        plan = default_plan(self.project)
        with suppress(StudioError):
            plan = StudyPlan.from_json(self.project.contents.settings.get("study plan"))
        self._features = plan.features
        if self.project.contents.scores and not self.project.layers:
            self.tabs.setCurrentIndex(self.tabs.count() - 1)  # Outside scores have tables, and no sweeps.
        plan = replace(plan, scores=(*plan.scores, *filter(None, [self.viewer.scores])))
        layout = column(spacing=3)
        titles = {
            "layers": {name: name for name in self.project.layers},
            "scores": {name: name for name in self.project.contents.scores},
            "features": {name: name for name in feature_names()},
            "experiments": EXPERIMENTS,
        }
        for field, names in titles.items():
            self.boxes[field] = {
                name: having(QCheckBox(literal(title)), checked=name in getattr(plan, field))
                for name, title in names.items()
            }
            boxes = list(self.boxes[field].values())
            if not boxes:
                continue
            across = 4 if field == "features" else 1
            layout.addWidget(label("Outside scores" if field == "scores" else field.capitalize(), "heading"))
            layout.addLayout(grid := grid_layout(6, 3))
            layout.addSpacing(6)
            for place, box in enumerate(boxes):
                grid.addWidget(box, *divmod(place, across))
                box.clicked.connect(self._replan)
        layout.addStretch(1)
        self._options.setWidget(framed(layout))

    def _replan(self) -> None:
        plan, project = self.plan, self.project

        def estimated(seconds: float) -> None:
            self.estimate.setText(
                f"What is left takes {duration(seconds)}." if seconds else "Everything is up to date."
            )

        self.estimate.setText("Estimating the time…")
        self.background("estimate", "", lambda _: estimate_seconds(project, plan), estimated, self.estimate.setText)
        self._load()

    def _follow_run(self) -> None:
        running = self.viewer.tasks.running("study")
        if running != self._running:
            self._running = running
            self.start.setText("Stop" if running else "Run")
            self._replan()
        elif (
            self.isVisible()
            and self._shown is not self.project.contents.results
            and not self.viewer.tasks.running("study results")
        ):
            self._load()

    def _load(self) -> None:
        plan, project = self.plan, self.project
        self._shown = project.contents.results

        def read(_: Progress) -> tuple[StudyResults, dict[str, list[Curve]], list[ResultTable]]:
            plan.check(project)
            results = stored_results(project, plan)
            return (
                results,
                {name: results.curves(name) for name in self.curves.experiments},
                [table.compact() for table in tables(results)],
            )

        def show(found: tuple[StudyResults, dict[str, list[Curve]], list[ResultTable]]) -> None:
            results, curves, self._tables = found
            self.curves.show_curves(curves)
            offer(
                self.which,
                {table.name: table.title for table in self._tables} or {"": "No results yet"},
                self.which.currentData(),
            )
            self._show_table()
            self.report.setEnabled(
                bool(self._tables) or any(curve.points for each in curves.values() for curve in each)
            )
            self.state.say(
                "Faded results are out of date: their inputs have changed. Run brings them up to date."
                if results.stale
                else results.doubt or ""
            )

        def refuse(message: str) -> None:
            self._tables = []
            self.curves.show_curves({})
            self._show_table()
            self.report.setEnabled(False)
            self.estimate.setText(message)

        self.background("study results", "", read, show, refuse)

    def _show_table(self) -> None:
        table = next((table for table in self._tables if table.name == self.which.currentData()), None)
        if table is None:
            self.table.fill([], [])
        else:
            self.table.fill(table.header, table.rows, table.marked, table.stale_rows)
        self._note.setText(table.footnote if table else "")

    def _run(self) -> None:
        tasks, plan, project, address = self.viewer.tasks, self.plan, self.project, self.scheduler.text().strip()
        if tasks.running("study"):
            tasks.cancel("study")
            return
        plan.check(project)
        project.remember(settings={"study plan": replace(plan, pairing=ALL_PAIRS).to_json()})
        tasks.run(
            "study",
            "Running the study",
            lambda progress: run_study(project, plan, scheduler=address or None, progress=progress),
        )
        self._follow_run()

    def _choose_folder(self) -> None:
        if folder := ask_folder(self, "A folder for the report", self.opened.folder):
            self.write_report(folder)

    def write_report(self, folder: Path) -> None:
        plan, project, eyes = self.plan, self.project, self.eye_images.isChecked()

        def write(overwrite: bool, progress: Progress) -> Path:
            from iris_studio.study.report import write_report

            return write_report(
                [stored_results(project, plan)], folder, eye_images=eyes, overwrite=overwrite, progress=progress
            )

        def written(page: Path) -> None:
            self.viewer.said.emit(f"Wrote {page}")
            QDesktopServices.openUrl(QUrl.fromLocalFile(page))

        asking_to_overwrite(self.window(), self.viewer.tasks, "Writing the report", write, written)

    def _try(self, curve: Curve, point: Point) -> None:
        self.viewer.set_layer(curve.layer)
        self.viewer.set_matcher(curve.matcher)
        self.viewer.set_what_if(point.distortion, Scope.ALL)
        self.commands["page evaluate"].trigger()
        if point.other != point.distortion:
            self.viewer.said.emit(
                "The sliders show this point's first side. The study matched it against another scale."
            )
