"""Choosing a layer, a format and a place to export to."""

import re
from functools import partial

from PySide6.QtWidgets import QWidget

from iris_studio.analysis.exporting import export
from iris_studio.base.wording import counted
from iris_studio.formats.exporting import export_formats, export_suffix
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.dialogs.overwrite import asking_to_overwrite
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, label


class ExportDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject) -> None:
        super().__init__(parent, "Export a layer", "Export", self._export, width=580)
        viewer = self._viewer = opened.viewer
        self._parent = parent
        self.layer = chooser("Layer", {name: name for name in viewer.project.layers}, lambda _: self._suggest())
        self.layer.setCurrentText(viewer.layer or "")
        self.format = chooser("Format", export_formats(), lambda _: self._suggest())
        self.dest, self._about = PathField("Destination", None, "new file", "folder"), label("", "muted", wrap=True)
        for title, field in (("Layer", self.layer), ("Format", self.format), ("To", self.dest), ("", self._about)):
            self.fields.addRow(title, field)
        self._suggest()
        self.open()

    def _export(self) -> None:
        viewer, dest = self._viewer, self.dest.path
        write = partial(
            export,
            viewer.project,
            dest,
            layer=self.layer.currentData(),
            format=self.format.currentData(),
            truth=viewer.truth,
            matcher=viewer.matcher,
        )
        asking_to_overwrite(
            self._parent,
            viewer.tasks,
            f"Exporting {dest.name}",
            lambda overwrite, progress: write(overwrite=overwrite, progress=progress),
            lambda files: viewer.said.emit(f"Wrote {counted(len(files), 'file')} to {dest}."),
        )

    def _suggest(self) -> None:
        project, layer, format = self._viewer.project, self.layer.currentData(), self.format.currentData()
        suffix = export_suffix(format)
        self.dest.set_path(
            project.path.with_name(re.sub(r"\W+", "-", f"{project.path.stem} {layer} {format}") + (suffix or ""))
        )
        self.dest.buttons[0].setVisible(bool(suffix))
        self.dest.buttons[1].setVisible(not suffix)
        settings = (
            f" Made with {self._viewer.matcher}." if format in ("textures", "codes", "pyeer", "bob", "bob-bio") else ""
        )
        self._about.setText(f"Labelled as: {project.provenance(layer)}.{settings}")
