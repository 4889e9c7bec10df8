"""Choosing where identities come from, with a preview; and correcting one image's."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import Identity, identity_of, preset_names
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.widgets.builders import chooser, column, described, having, label, row
from iris_studio.gui.widgets.table import Table
from iris_studio.project.catalogue import describe_identities, identify_added
from iris_studio.project.project import LONGEST_NAME, Project

_AFTER_TYPING_MS = 250


class IdentityChooser(QWidget):
    def __init__(self, names: list[str], known: list[str] | None = None) -> None:
        """`known` are names that the project has already. They help to recognise the scheme."""
        super().__init__()
        self._names, self._known = names, known or []
        sources = {"": "Recognise the naming scheme"} | {name: f"Scheme: {name}" for name in preset_names()}
        self.source = chooser(
            "Identities from",
            sources | {"pattern": "A regular expression", "table": "A table"},
            lambda _: self._preview(),
        )
        self.pattern = described(QLineEdit(placeholderText=r"(?P<subject>\d+)_(?P<eye>[LR])"), "Regular expression")
        self.table = PathField("A table with the columns image, subject and eye", None, "file")
        self.summary, self.rows = label("", wrap=True), Table("Identities")
        self.rows.setMinimumHeight(190)
        typing = QTimer(self, singleShot=True, interval=_AFTER_TYPING_MS)
        typing.timeout.connect(self._preview)
        self.pattern.textChanged.connect(lambda: typing.start())
        self.table.chosen.connect(self._preview)
        self.setLayout(
            column(
                row(label("Identities"), self.source, (self.pattern, 9), (self.table, 9), None),
                (self.rows, 1),
                self.summary,
            )
        )
        self._preview()

    def identities(self) -> list[Identity | None]:
        return self._identify()[0]

    def _identify(self) -> tuple[list[Identity | None], str]:
        source = self.source.currentData()
        if source == "pattern" and not self.pattern.text():
            raise StudioError("Type a regular expression that finds the subject and the eye in an image's path.")
        option = {"table": self.table.path} if source == "table" else {"preset": source or None}
        found = identify_added(
            self._known, self._names, **({"pattern": self.pattern.text()} if source == "pattern" else option)
        )
        return found.identities, " ".join(
            [f"{describe_identities(found.identities)}, from {found.source}.", *found.notes]
        )

    def _preview(self) -> None:
        self.pattern.setVisible(self.source.currentData() == "pattern")
        self.table.setVisible(self.source.currentData() == "table")
        try:
            identities, summary = self._identify()
        except StudioError as error:
            identities, summary = [None] * len(self._names), str(error)
        self.summary.setText(summary)
        rows = [
            (name, *((known.subject, known.eye) if known else ("unknown", "")))
            for name, known in zip(self._names, identities, strict=True)
        ]
        self.rows.fill(["Image", "Subject", "Eye"], rows)


def ask_all_identities(parent: QWidget, project: Project, submit: Callable[[list[Identity | None]], object]) -> Form:
    source = IdentityChooser([image.name for image in project.images])
    form = Form(parent, "Set all identities", "Set identities", lambda: submit(source.identities()), width=640)
    form.body.addWidget(source)
    form.open()
    return form


def ask_identity(
    parent: QWidget, project: Project, image: int, submit: Callable[[list[int], Identity | None], object]
) -> Form:
    known, captures = project.identities[image], project.captures(image)
    subject = described(
        QLineEdit(known.subject if known else "", placeholderText="empty for unknown", maxLength=LONGEST_NAME),
        "Subject",
    )
    eye = described(QLineEdit(known.eye if known else "", placeholderText="L or R", maxLength=LONGEST_NAME), "Eye")
    whole = having(QCheckBox(f"All {len(captures)} captures of this eye"), enabled=len(captures) > 1)

    def done() -> None:
        name, side = subject.text().strip(), eye.text().strip()
        submit(captures if whole.isChecked() else [image], identity_of(name, side) if name else None)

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
    return form
