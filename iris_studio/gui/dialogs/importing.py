"""Importing a layer: what matched, what did not and why, before anything changes."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.formats.columns import AmbiguousColumns, Preview
from iris_studio.formats.importing import ImportPlan, import_formats
from iris_studio.formats.label_roles import UnknownLabels
from iris_studio.formats.previews import preview_table
from iris_studio.geometry.segmentation import failure_reason
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.dialogs.roles import ColumnRoles, LabelChoices
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, described, having, label, offer, row, tab_set
from iris_studio.gui.widgets.table import TextTable
from iris_studio.project.layering import PROJECT_SUFFIXES, add_planned, lacking, plan_layer
from iris_studio.project.project import Project

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_MISSING = {
    None: "Decide by their number",
    "failed": "The tool failed on them",
    "uncovered": "The tool was not run on them",
}


@dataclass(frozen=True)
class _Attempt:
    """A plan, or why there is none; and what the user could say about the files."""

    plan: ImportPlan | None
    problem: str = ""
    columns: Preview | None = None
    labels: dict[str, int] = field(default_factory=dict)


class ImportDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject, path: Path | None = None) -> None:
        opened.project.require_writer()
        super().__init__(parent, "Import a layer", "Import", self._import, width=760)
        self._opened, self._project = opened, opened.project
        self.plan: ImportPlan | None = None
        self.source = PathField("Boundaries or masks", path, "file", "folder")
        self.format = chooser("Format", {None: "Recognise it"} | import_formats(), lambda _: self._look())
        self.mask_value = having(
            QSpinBox(), minimum=-1, maximum=0xFFFFFF, value=-1, specialValueText="automatic", keyboardTracking=False
        )
        described(
            self.mask_value,
            "Iris value in masks",
            "The pixel value or palette index that means iris, if that is in doubt",
        )
        self.theirs = chooser("Their layer", {}, lambda _: self._look())
        self.name, self.truth = described(QLineEdit(), "Layer name"), QCheckBox("Ground truth")
        self.missing = chooser("Images that it lacks", _MISSING, lambda _: self._show_lacking())
        self.fate = label("", "muted", wrap=True)
        self._lacking = row(self.missing, (self.fate, 1))
        self.summary = label("Choose a file, a folder, an archive, or a colleague's project.", wrap=True)
        self.matched, self.unmatched = TextTable("Matched"), TextTable("Not used")
        self.columns, self.labels, self.tabs = ColumnRoles(), LabelChoices(), tab_set()
        for page in (self.matched, self.unmatched, self.columns, self.labels):
            self.tabs.addTab(page, "Columns")
        self.tabs.setMinimumHeight(220)
        self.resize(QSize(820, 560).boundedTo(parent.window().size()))
        self.fields.addRow("From", self.source)
        self.fields.addRow("Format", row((self.format, 1), label("  Iris value in masks"), self.mask_value))
        self.fields.addRow("Their layer", self.theirs)
        self.fields.addRow("Layer name", row((self.name, 1), self.truth))
        self.fields.addRow("Images it lacks", self._lacking)
        self.fields.setRowVisible(self.theirs, False)
        self.body.addWidget(self.tabs, 1)
        self.body.addWidget(self.summary)
        self.source.chosen.connect(self._new_source)
        for signal in (self.mask_value.valueChanged, self.columns.changed, self.labels.changed):
            signal.connect(self._look)
        self.finished.connect(lambda: opened.viewer.tasks.drop("import"))
        self._show(_Attempt(None))
        self.open()
        self._new_source()

    def _new_source(self) -> None:
        layers: list[str] = []
        if self.source.filled:
            path = self.source.path
            if path.suffix.lower() in PROJECT_SUFFIXES:
                with suppress(StudioError), Project.open(path, write=False) as theirs:
                    layers = list(theirs.layers)[::-1]
            offer(self.theirs, {name: name for name in layers})
            self.fields.setRowVisible(self.theirs, bool(layers))
            if not self.name.isModified():
                self.name.setText(self._project.free_name(path.name.partition(".")[0]))
            self.columns.show_preview(None)
            self.labels.forget()
            self._look()

    def _look(self) -> None:
        if not self.source.filled:
            return
        project, path, value = self._project, self.source.path, self.mask_value.value()
        plan = partial(
            plan_layer,
            project,
            path,
            format=self.format.currentData(),
            mask_value=None if value < 0 else value,
            columns=self.columns.stated,
            labels=self.labels.stated,
            from_layer=self.theirs.currentData(),
        )

        def columns() -> Preview | None:
            with suppress(StudioError):
                if path.suffix.lower() in _TABLE_SUFFIXES:
                    return preview_table(path, "boundaries", [image.name for image in project.images])
            return None

        def read(progress: Progress) -> _Attempt:
            try:
                found = plan(progress=progress)
            except AmbiguousColumns as doubt:
                return _Attempt(None, doubt.cause, doubt.preview)
            except UnknownLabels as doubt:
                return _Attempt(None, str(doubt), labels=doubt.labels)
            except StudioError as error:
                return _Attempt(None, str(error), columns())
            return _Attempt(found, "", columns() if found.format == "csv" else None, found.unknown_labels)

        self.plan = None
        self.ok.setEnabled(False)
        self.summary.setText("Reading…")
        self._opened.viewer.tasks.run("import", "Reading the layer", read, self._show)

    def _show(self, attempt: _Attempt) -> None:
        plan = self.plan = attempt.plan
        entries, sources, skipped = (plan.entries, plan.sources, plan.unmatched) if plan else ({}, {}, [])
        self.matched.fill(
            ["Image", "From", "Failure"],
            [(name, sources[name], failure_reason(entry) or "") for name, entry in entries.items()],
        )
        self.unmatched.fill(["File", "Why"], [(item.path, item.reason) for item in skipped])
        if not self.columns.boxes:
            self.columns.show_preview(attempt.columns)
        self.labels.add(attempt.labels)
        self.tabs.setTabText(0, f"Matched ({len(entries):,})")
        self.tabs.setTabText(1, f"Not used ({len(skipped):,})")
        self.tabs.setTabText(3, f"Unknown labels ({len(self.labels.counts):,})")
        for page in (self.columns, self.labels):
            self.tabs.setTabVisible(self.tabs.indexOf(page), bool(page.boxes))
            if page.boxes and (plan is None or attempt.labels):
                self.tabs.setCurrentWidget(page)
        self.complain(attempt.problem)
        self.ok.setEnabled(plan is not None)
        self.columns.confirming.setVisible(plan is None and self.columns.stated is None)
        if plan:
            title = import_formats().get(plan.format, plan.format)
            told = f"{title}: {len(entries):,} of {counted(len(self._project), 'image')} matched."
            self.summary.setText(
                " ".join([told, *plan.notes[:4], *[f"The files say: “{plan.stated}”"] * bool(plan.stated)])
            )
        elif attempt.problem:
            self.summary.setText("")
        self._show_lacking()

    def _show_lacking(self) -> None:
        left = self.plan and lacking(self._project, self.plan, self.missing.currentData())
        self.fields.setRowVisible(self._lacking, bool(left and (left.failed or left.uncovered)))
        if left:
            fates = ((left.failed, "will count as failed"), (left.uncovered, "will be in no figure"))
            self.fate.setText("; ".join(f"{counted(len(images), 'image')} {fate}" for images, fate in fates if images))

    def _import(self) -> None:
        assert self.plan
        name, missing, truth = self.name.text().strip(), self.missing.currentData(), self.truth.isChecked()
        self._project.check_new_name(name)
        add = partial(
            add_planned, self._project, self.plan, self.source.path, layer=name, ground_truth=truth, missing=missing
        )
        self._opened.batches.add_layer(name, add)
