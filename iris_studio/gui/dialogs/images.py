"""Taking in a folder of images, for a new project or an open one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.formats.folders import Skipped
from iris_studio.formats.identities import Identification
from iris_studio.gui.dialogs.form import Form, PathField, ask_folder
from iris_studio.gui.dialogs.identities import IdentityChooser
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import having, label
from iris_studio.gui.widgets.table import TextTable
from iris_studio.project.catalogue import Scan, add_images, new_images, scan
from iris_studio.project.project import refuse_existing


@dataclass(frozen=True)
class NewProject:
    path: Path
    named: Identification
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
        submit(NewProject(path.path, source.identification(), embed.isChecked(), segment.isChecked()))

    form = Form(parent, "New project", "Create", done, width=660)
    form.fields.addRow("Project file", path)
    _fill(form, source, found.skipped, segment, embed)
    return form


def ask_to_add(
    parent: QWidget, opened: OpenProject, folder: Path | None, restart: Callable[[Callable[[], str]], object]
) -> None:
    """Every array in the window is as long as the project, so `restart` must make the change and start afresh."""
    project = opened.project

    def offer(found: Scan) -> None:
        images, locations = new_images(project, found)
        if not images:
            raise StudioError(f"The project has all the images of {found.folder} already.")

        def add(named: Identification) -> str:
            add_images(project, images, locations, named)
            return f"Added {counted(len(images), 'image')}. Layer ▸ Segment all images finds their irises."

        source = IdentityChooser([image.name for image in images], project.contents)
        form = Form(parent, "Add images", "Add", lambda: restart(partial(add, source.identification())), width=660)
        _fill(form, source, found.skipped)

    project.require_writer()
    if folder := folder or ask_folder(parent, "A folder of more eye images", opened.folder):
        opened.viewer.tasks.run("scan", "Reading the images", partial(scan, folder), offer)


def _fill(form: Form, source: IdentityChooser, skipped: list[Skipped], *options: QCheckBox) -> None:
    form.body.addWidget(source, 2)
    if skipped:
        table = TextTable("Files left out")
        table.fill(["File", "Cause"], [(item.path, item.reason) for item in skipped])
        table.setMaximumHeight(110)
        form.body.addWidget(label(f"Left out: {len(skipped):,}", "heading"))
        form.body.addWidget(table, 1)
    for option in options:
        form.body.addWidget(option)
    form.open()
