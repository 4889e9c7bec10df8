"""Taking in a folder of images, for a new project or an open one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from iris_studio.formats.folders import Skipped
from iris_studio.formats.identities import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.dialogs.identities import IdentityChooser
from iris_studio.gui.widgets.builders import having, label
from iris_studio.gui.widgets.table import Table
from iris_studio.project.catalogue import Scan
from iris_studio.project.project import Project, refuse_existing


@dataclass(frozen=True)
class NewProject:
    path: Path
    identities: list[Identity | None]
    embed: bool
    segment: bool


def ask_new_project(parent: QWidget, found: Scan, submit: Callable[[NewProject], object]) -> Form:
    beside = found.folder.parent if os.access(found.folder.parent, os.W_OK) else Path.home()
    names = (beside / f"{found.folder.name}{f' {number}' * (number > 1)}.h5" for number in count(1))
    path = PathField("Project file", next(name for name in names if not name.exists()), "new file")
    source = IdentityChooser([image.name for image in found.images])
    segment = having(QCheckBox("Find the irises now, with the auto segmenter"), checked=True)
    embed = QCheckBox("Keep copies of the images inside the project")

    def done() -> None:
        refuse_existing(path.path)
        submit(NewProject(path.path, source.identities(), embed.isChecked(), segment.isChecked()))

    form = Form(parent, "New project", "Create", done, width=660)
    form.fields.addRow("Project file", path)
    _fill(form, source, found.skipped, segment, embed)
    return form


def ask_to_add(
    parent: QWidget,
    project: Project,
    images: list[ImageInfo],
    skipped: list[Skipped],
    submit: Callable[[list[Identity | None]], object],
) -> Form:
    source = IdentityChooser([image.name for image in images], [image.name for image in project.images])
    form = Form(parent, "Add images", "Add", lambda: submit(source.identities()), width=660)
    _fill(form, source, skipped)
    return form


def _fill(form: Form, source: IdentityChooser, skipped: list[Skipped], *options: QCheckBox) -> None:
    form.body.addWidget(source, 2)
    if skipped:
        table = Table("Files left out")
        table.fill(["File", "Cause"], [(item.path, item.reason) for item in skipped])
        table.setMaximumHeight(110)
        form.body.addWidget(label(f"Left out: {len(skipped):,}", "heading"))
        form.body.addWidget(table, 1)
    for option in options:
        form.body.addWidget(option)
    form.open()
