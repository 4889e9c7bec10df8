"""Choosing where identities come from, with a preview; and correcting one image's."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import Identification, identify, identity_of, preset_names
from iris_studio.formats.identity_types import Attribute, describe_identities
from iris_studio.formats.previews import preview_table
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.dialogs.roles import ColumnRoles
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, column, described, having, label, row, tab_set
from iris_studio.gui.widgets.table import TextTable
from iris_studio.project.catalogue import identify_new
from iris_studio.project.checks import LONGEST_NAME
from iris_studio.project.contents import Contents

_AFTER_TYPING_MS = 250


class IdentityChooser(QWidget):
    def __init__(self, names: list[str], joining: Contents | None = None) -> None:
        """`joining` is the project that these images are added to. Its own rule is the first choice."""
        super().__init__()
        self._names = names
        self._identify = partial(identify_new, joining, names) if joining else partial(identify, names)
        sources = {"": "As the project's other images" if joining else "Recognise the naming scheme"}
        sources |= {name: f"Scheme: {name}" for name in preset_names()}
        sources |= {"pattern": "A regular expression", "table": "A table"}
        self.source = chooser("Identities from", sources, lambda _: self._preview())
        self.pattern = described(QLineEdit(placeholderText=r"(?P<subject>\d+)_(?P<eye>[LR])"), "Regular expression")
        self.table = PathField("A table with the columns image, subject and eye", None, "file")
        self.summary, self.rows, self.columns = label("", wrap=True), TextTable("Identities"), ColumnRoles()
        self.tabs = tab_set()
        self.tabs.setTabBarAutoHide(True)
        self.tabs.addTab(self.rows, "Identities")
        self.tabs.setMinimumHeight(200)
        typing = QTimer(self, singleShot=True, interval=_AFTER_TYPING_MS)
        typing.timeout.connect(self._preview)
        self.pattern.textChanged.connect(lambda: typing.start())
        self.table.chosen.connect(self._new_table)
        self.columns.changed.connect(self._preview)
        choice = row(label("Identities"), self.source, (self.pattern, 9), (self.table, 9), None)
        self.setLayout(column(choice, (self.tabs, 1), self.summary))
        self._preview()

    def identification(self) -> Identification:
        source = self.source.currentData()
        if source == "table":
            return self._identify(table=self.table.path, columns=self.columns.stated)
        if source != "pattern":
            return self._identify(preset=source or None)
        if not self.pattern.text():
            raise StudioError("Type a regular expression that finds the subject and the eye in an image's path.")
        return self._identify(pattern=self.pattern.text())

    def _new_table(self) -> None:
        self.columns.show_preview(None)
        with suppress(StudioError):
            self.columns.show_preview(preview_table(self.table.path, "identities", self._names))
        self._preview()

    def _preview(self) -> None:
        source, readable = self.source.currentData(), True
        self.pattern.setVisible(source == "pattern")
        self.table.setVisible(source == "table")
        try:
            found = self.identification()
            summary = " ".join([f"{describe_identities(found.identities)}, from {found.source}.", *found.notes])
        except StudioError as error:
            found, summary, readable = Identification([None] * len(self._names), ""), str(error), False
        self.summary.setText(summary)
        if source == "table" and self.columns.boxes:
            if self.tabs.indexOf(self.columns) < 0:
                self.tabs.addTab(self.columns, "Columns")
            self.columns.confirming.setVisible(not readable and self.columns.stated is None)
            if not readable:
                self.tabs.setCurrentWidget(self.columns)
        else:
            self.tabs.removeTab(1)
        attributes = [[_shown(value) for value in values] for values in found.attributes.values()]
        rows = [
            (name, *((known.subject, known.eye) if known else ("unknown", "")), *values)
            for name, known, *values in zip(self._names, found.identities, *attributes, strict=True)
        ]
        self.rows.fill(["Image", "Subject", "Eye", *found.attributes], rows)


def _shown(value: Attribute) -> str:
    return f"{value:.15g}" if isinstance(value, float) else value or ""


def ask_all_identities(parent: QWidget, opened: OpenProject) -> None:
    source = IdentityChooser([image.name for image in opened.project.images])
    form = Form(
        parent,
        "Set all identities",
        "Set identities",
        lambda: opened.edits.identify_all(source.identification()),
        width=640,
    )
    form.body.addWidget(source)
    form.open()


def ask_identity(parent: QWidget, opened: OpenProject) -> None:
    project, image = opened.project, opened.viewer.image
    known, captures = project.identities[image], project.captures(image)
    subject = described(
        QLineEdit(known.subject if known else "", placeholderText="empty for unknown", maxLength=LONGEST_NAME),
        "Subject",
    )
    eye = described(QLineEdit(known.eye if known else "", placeholderText="L or R", maxLength=LONGEST_NAME), "Eye")
    whole = having(QCheckBox(f"All {len(captures)} captures of this eye"), enabled=len(captures) > 1)

    def done() -> None:
        name, side = subject.text().strip(), eye.text().strip()
        opened.edits.identify(captures if whole.isChecked() else [image], identity_of(name, side) if name else None)

    form = Form(parent, "Correct the identity", "Set identity", done, width=380)
    for title, field in (
        ("Image", label(project.images[image].name, wrap=True)),
        ("Subject", subject),
        ("Eye", eye),
        ("", whole),
    ):
        form.fields.addRow(title, field)
    form.open()
    subject.setFocus()
    subject.selectAll()
