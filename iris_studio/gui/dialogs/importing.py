"""Importing a layer: what matched, what did not and why, before anything changes."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QTabWidget, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.formats.importing import ImportPlan, import_formats
from iris_studio.geometry.segmentation import failure_reason
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.widgets.builders import chooser, described, having, label, offer, row
from iris_studio.gui.widgets.table import Table
from iris_studio.project.layering import PROJECT_SUFFIXES, plan_layer
from iris_studio.project.project import Project


class ImportDialog(Form):
    def __init__(
        self,
        parent: QWidget,
        project: Project,
        tasks: Tasks,
        path: Path | None,
        submit: Callable[[ImportPlan, Path, str, bool], object],
    ) -> None:
        """`submit` gets the plan, its source, the layer's name, and whether that is ground truth."""
        super().__init__(parent, "Import a layer", "Import", self._import, width=720)
        self._project, self._tasks, self._add = project, tasks, submit
        self.plan: ImportPlan | None = None
        self.source = PathField("Boundaries or masks", path, "file", "folder")
        self.format = chooser("Format", {None: "Recognise it"} | import_formats(), lambda _: self._look())
        self.mask_value = having(
            QSpinBox(), minimum=-1, maximum=65535, value=-1, specialValueText="automatic", keyboardTracking=False
        )
        described(
            self.mask_value,
            "Iris value in masks",
            "The pixel value or palette index that means iris, if that is in doubt",
        )
        self.theirs = chooser("Their layer", {}, lambda _: self._look())
        self.name, self.truth = described(QLineEdit(), "Layer name"), QCheckBox("Ground truth")
        self.summary = label("Choose a file, a folder, an archive, or a colleague's project.", wrap=True)
        self.matched, self.unmatched, self._tabs = Table("Matched"), Table("Not used"), QTabWidget(documentMode=True)
        self._tabs.tabBar().setDrawBase(False)
        self._tabs.addTab(self.matched, "Matched")
        self._tabs.addTab(self.unmatched, "Not used")
        self._tabs.setMinimumHeight(240)
        self.fields.addRow("From", self.source)
        self.fields.addRow("Format", row((self.format, 1), label("  Iris value in masks"), self.mask_value))
        self.fields.addRow("Their layer", self.theirs)
        self.fields.addRow("Layer name", row((self.name, 1), self.truth))
        self.fields.setRowVisible(self.theirs, False)
        self.body.addWidget(self._tabs, 1)
        self.body.addWidget(self.summary)
        self.ok.setEnabled(False)
        self.source.chosen.connect(self._new_source)
        self.mask_value.valueChanged.connect(self._look)
        self.finished.connect(lambda: tasks.drop("import"))
        self.open()
        self._new_source()

    def _new_source(self) -> None:
        layers: list[str] = []
        if self.source.text.text().strip():
            path = self.source.path
            if path.suffix.lower() in PROJECT_SUFFIXES:
                with suppress(StudioError), Project.open(path, write=False) as theirs:
                    layers = list(theirs.layers)[::-1]
            offer(self.theirs, {name: name for name in layers})
            self.fields.setRowVisible(self.theirs, bool(layers))
            if not self.name.isModified():
                self.name.setText(self._project.free_name(path.name.partition(".")[0]))
            self._look()

    def _look(self) -> None:
        if not self.source.text.text().strip():
            return
        project, path, format, value, theirs = (
            self._project,
            self.source.path,
            self.format.currentData(),
            self.mask_value.value(),
            self.theirs.currentData(),
        )
        self._show(None)
        self.summary.setText("Reading…")
        self._tasks.run(
            "import",
            "Reading the layer",
            lambda progress: plan_layer(
                project,
                path,
                format=format,
                mask_value=None if value < 0 else value,
                from_layer=theirs,
                progress=progress,
            ),
            self._show,
            failed=self._refuse,
        )

    def _refuse(self, message: str) -> None:
        self.summary.setText("")
        self.complain(message)

    def _show(self, plan: ImportPlan | None) -> None:
        self.plan = plan
        self.complain("")
        self.ok.setEnabled(plan is not None)
        matched = (
            [(name, plan.sources[name], failure_reason(entry) or "") for name, entry in plan.entries.items()]
            if plan
            else []
        )
        unmatched = [(item.path, item.reason) for item in plan.unmatched] if plan else []
        self.matched.fill(["Image", "From", "Failure"], matched)
        self.unmatched.fill(["File", "Why"], unmatched)
        self._tabs.setTabText(0, f"Matched ({len(matched):,})")
        self._tabs.setTabText(1, f"Not used ({len(unmatched):,})")
        if plan:
            title = import_formats().get(plan.format, plan.format)
            self.summary.setText(
                " ".join(
                    [f"{title}: {len(matched):,} of {counted(len(self._project), 'image')} matched.", *plan.notes[:4]]
                )
            )

    def _import(self) -> None:
        assert self.plan
        self._project.check_new_name(self.name.text().strip())
        self._add(self.plan, self.source.path, self.name.text().strip(), self.truth.isChecked())
