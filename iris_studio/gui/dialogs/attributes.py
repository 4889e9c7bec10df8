"""Importing attributes from a table, with a preview."""

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from iris_studio.analysis.attributes import attribute_text
from iris_studio.base.errors import StudioError
from iris_studio.formats.attribute_table import Attributes
from iris_studio.formats.columns import AmbiguousColumns
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.dialogs.roles import ColumnRoles
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import column, label
from iris_studio.gui.widgets.table import TextTable
from iris_studio.project.attributes import attributes_change, plan_attributes

_FIRST = "Choose a table with a row for each image, subject or eye. Each further column becomes an attribute."


class AttributesDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject) -> None:
        super().__init__(parent, "Import attributes", "Import", self._import, width=640)
        self._opened = opened
        self._found: Attributes | None = None
        self.source = PathField("Table", None, "file")
        self.rows, self.columns, self.summary = TextTable("Attributes", _FIRST), ColumnRoles(), label("", wrap=True)
        self.rows.setMinimumHeight(220)
        self.fields.addRow("Table", self.source)
        self.body.addLayout(column((self.columns, 1), (self.rows, 1), self.summary))
        self.source.chosen.connect(self._start)
        self.columns.changed.connect(self._read)
        self._start()
        self.open()

    def _start(self) -> None:
        self.columns.show_preview(None)
        self.columns.hide()
        self._read()

    def _read(self) -> None:
        tasks = self._opened.viewer.tasks
        tasks.drop("read attributes")
        self._show(None)
        if not self.source.filled:
            return
        contents, path, stated = self._opened.project.contents, self.source.path, self.columns.stated

        def work(_: object) -> Attributes | StudioError:
            try:
                return plan_attributes(contents, path, stated)
            except StudioError as error:
                return error

        tasks.run("read attributes", "Reading the table", work, self._show)

    def _show(self, found: Attributes | StudioError | None) -> None:
        if not isValid(self):
            return
        self._found = found if isinstance(found, Attributes) else None
        self.ok.setEnabled(self._found is not None)
        if isinstance(found, AmbiguousColumns) and not self.columns.boxes:
            self.columns.show_preview(found.preview)
            self.columns.show()
        if isinstance(found, Attributes):
            names = (image.name for image in self._opened.project.images)
            cells = ([attribute_text(value) or "" for value in values] for values in found.values.values())
            self.rows.fill(["Image", *found.values], list(zip(names, *cells, strict=True)))
            self.summary.setText(" ".join(found.notes))
        else:
            self.rows.fill([], [])
            self.summary.setText(found.cause if isinstance(found, AmbiguousColumns) else str(found or ""))

    def _import(self) -> None:
        if self._found:
            self._opened.edits.do(attributes_change(self._opened.project.contents, self._found))
