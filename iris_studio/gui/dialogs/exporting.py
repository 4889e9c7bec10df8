"""Choosing a layer, a format and a place to export to."""

import re
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from iris_studio.analysis.exporting import export
from iris_studio.analysis.pairing import ALL_PAIRS
from iris_studio.base.wording import counted
from iris_studio.formats.exporting import SCORE_FORMATS, export_formats, export_suffix, is_for_training
from iris_studio.formats.splitting import Split, parse_shares
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.dialogs.overwrite import asking_to_overwrite
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, described, having, label, row
from iris_studio.project.layers import ACCEPTED

_PAIRED = ("table", *SCORE_FORMATS)
"""The formats that hold scores, and so follow the window's protocol. Blind annotation does not offer them."""


class ExportDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject) -> None:
        super().__init__(parent, "Export a layer", "Export", self._export, width=580)
        viewer = self._viewer = opened.viewer
        self._parent, self._folder = parent, opened.folder
        layers = [name for name in viewer.project.layers if name == viewer.layer or not viewer.blind]
        formats = {name: title for name, title in export_formats().items() if not (viewer.blind and name in _PAIRED)}
        self.layer = chooser("Layer", {name: name for name in layers}, lambda _: self._suggest())
        self.layer.setCurrentText(viewer.layer or "")
        self.format = chooser("Format", formats, lambda _: self._suggest())
        self.dest, self._about = PathField("Destination", None, "new file", "folder"), label("", "muted", wrap=True)
        self.only_accepted, self.with_images = QCheckBox(), QCheckBox("With the images")
        self.split = QCheckBox("Split by subject")
        self.shares = described(
            QLineEdit("70, 15, 15"), "Shares", "Of the images, for training, validation and testing"
        )
        self.seed = described(having(QSpinBox(), maximum=999_999, prefix="Seed "), "Seed")
        self.split.clicked.connect(lambda: self._suggest(keep_typed=True))
        for title, field in (("Layer", self.layer), ("Format", self.format), ("To", self.dest)):
            self.fields.addRow(title, field)
        self.fields.addRow("Images", row(self.only_accepted, self.with_images, None, spacing=16))
        self.fields.addRow("", row(self.split, self.shares, label("train, validation, test", "muted"), self.seed))
        self.fields.addRow("", self._about)
        self._suggested = ""
        self._suggest()
        self.open()

    def _export(self) -> None:
        viewer, dest = self._viewer, self.dest.path
        split = Split(parse_shares(self.shares.text())).shares if _ticked(self.split) else None
        write = partial(
            export,
            viewer.project,
            dest,
            layer=self.layer.currentData(),
            format=self.format.currentData(),
            truth=viewer.truth,
            matcher=viewer.matcher,
            pairing=viewer.pairing if self.format.currentData() in _PAIRED else ALL_PAIRS,
            accepted=_ticked(self.only_accepted),
            with_images=_ticked(self.with_images),
            split=split,
            seed=self.seed.value(),
        )
        asking_to_overwrite(
            self._parent,
            viewer.tasks,
            f"Exporting {dest.name}",
            lambda overwrite, progress: write(overwrite=overwrite, progress=progress),
            lambda files: viewer.said.emit(f"Wrote {counted(len(files), 'file')} to {dest}."),
        )

    def _suggest(self, *, keep_typed: bool = False) -> None:
        project, layer, format = self._viewer.project, self.layer.currentData(), self.format.currentData()
        count = sum(verdict.status == ACCEPTED for verdict in project.contents.verdicts(layer).values())
        self.only_accepted.setText(f"Only the accepted ({count:,})")
        self.only_accepted.setEnabled(format != "table")
        for box in (self.with_images, self.split):
            box.setEnabled(is_for_training(format))
        for field in (self.shares, self.seed):
            field.setEnabled(_ticked(self.split))
        suffix = None if _ticked(self.split) else export_suffix(format)
        if not keep_typed or self.dest.text.text() == self._suggested:
            name = re.sub(r"\W+", "-", f"{project.path.stem} {layer} {format}") + (suffix or "")
            self._suggested = str(self._folder / name)
            self.dest.set_path(self._suggested)
        self.dest.buttons[0].setVisible(bool(suffix))
        self.dest.buttons[1].setVisible(not suffix)
        settings = f" Made with {self._viewer.matcher}." if format in ("textures", "codes", *_PAIRED) else ""
        settings += f" For {self._viewer.pairing}." * bool(self._viewer.pairing and format in _PAIRED)
        self._about.setText(f"Labelled as: {project.provenance(layer)}.{settings}")


def _ticked(box: QCheckBox) -> bool:
    return box.isEnabled() and box.isChecked()
