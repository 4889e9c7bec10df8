"""Choosing which images are compared."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget
from shiboken6 import isValid

from iris_studio.analysis.attributes import attribute_members, attribute_names
from iris_studio.analysis.pairing import Conditions, Pairing
from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import chooser, column, described, label, offer, row
from iris_studio.project.contents import Contents

_KINDS = {"all": "Each image with every other", "gallery": "A gallery with probes", "list": "The pairs in a table"}
_MOST_CONDITIONS = 3


class Condition(QWidget):
    """An attribute, and the values that it may have."""

    changed = Signal()

    def __init__(self, name: str, contents: Contents, nothing: str) -> None:
        super().__init__()
        self._contents, self._options = contents, {None: nothing} | {each: each for each in attribute_names(contents)}
        self.attribute = chooser(f"{name}: attribute", self._options, self._choose)
        self.attribute.setMaximumWidth(160)
        self.values = described(QListWidget(), f"{name}: values")
        self.values.setFlow(QListView.Flow.LeftToRight)
        self.values.setWrapping(True)
        self.values.setResizeMode(QListView.ResizeMode.Adjust)
        self.values.setSelectionMode(QListView.SelectionMode.MultiSelection)
        self.values.setSpacing(2)
        self.values.setFixedHeight(2 * self.fontMetrics().height() + 26)
        self.values.itemSelectionChanged.connect(self._tick)
        self.setLayout(row(column(self.attribute, None), (self.values, 99), None))
        self.put(None)

    @property
    def conditions(self) -> Conditions:
        if (name := self.attribute.currentData()) is None:
            return ()
        items = map(self.values.item, range(self.values.count()))
        if not (values := tuple(item.data(Qt.ItemDataRole.UserRole) for item in items if item.isSelected())):
            raise StudioError(f"Tick one or more values of “{name}”.")
        return ((name, values),)

    def put(self, name: str | None, chosen: Sequence[str] = ()) -> None:
        offer(self.attribute, self._options, name)
        name = self.attribute.currentData()
        with QSignalBlocker(self.values):
            self.values.clear()
            for value, images in attribute_members(self._contents, name).items() if name else ():
                item = QListWidgetItem(f"{value}  ({counted(len(images), 'image')})  ", self.values)
                # The box only shows the selection, so that a click anywhere on the item counts.
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                item.setData(Qt.ItemDataRole.UserRole, value)
                item.setSelected(value in chosen)
        self._show_ticks()
        self.values.setVisible(name is not None)

    def _show_ticks(self) -> None:
        for item in map(self.values.item, range(self.values.count())):
            item.setCheckState(Qt.CheckState.Checked if item.isSelected() else Qt.CheckState.Unchecked)

    def _tick(self) -> None:
        self._show_ticks()
        self.changed.emit()

    def _choose(self, name: str | None) -> None:
        self.put(name)
        self.changed.emit()


class ProtocolDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject) -> None:
        super().__init__(parent, "Protocol", "Use these pairs", self._use, width=600)
        self._viewer, contents, now = opened.viewer, opened.project.contents, opened.viewer.pairing
        self._pairing: Pairing | None = None
        self.kind = chooser("Compare", _KINDS, lambda _: self._preview())
        offer(self.kind, _KINDS, "gallery" if now.gallery else "list" if now.pairs else "all")
        self.gallery, self.probe = (Condition(name, contents, "choose…") for name in ("Gallery", "Probes"))
        self.table = PathField("A table with two images in each row", now.pairs.path if now.pairs else None, "file")
        count = max(_MOST_CONDITIONS, len(now.where))
        self.where = [
            Condition(f"Condition {at + 1}", contents, "nothing" if at else "all images") for at in range(count)
        ]
        self.summary = label("", wrap=True)
        rows = {"Compare": self.kind, "Gallery": self.gallery, "Probes": self.probe, "Table": self.table}
        for title, field in (*rows.items(), *(("and" if at else "Among", each) for at, each in enumerate(self.where))):
            self.fields.addRow(title, field)
        for fields, given in (([self.gallery], now.gallery), ([self.probe], now.probe), (self.where, now.where)):
            for field, condition in zip(fields, given, strict=False):
                field.put(*condition)
        for field in (self.gallery, self.probe, *self.where):
            field.changed.connect(self._preview)
        self.gallery.attribute.activated.connect(self._follow_gallery)
        self.table.chosen.connect(self._preview)
        more = "Subject and eye are always there. File ▸ Import attributes adds others, such as a session."
        self.body.addLayout(column(None, self.summary, *[label(more, "muted", wrap=True)] * (not contents.attributes)))
        self._preview()
        self.open()

    def _follow_gallery(self) -> None:
        self.probe.put(self.gallery.attribute.currentData())
        self._preview()

    def _preview(self) -> None:
        kind, contents = self.kind.currentData(), self._viewer.project.contents
        shown = {self.gallery: kind == "gallery", self.probe: kind == "gallery", self.table: kind == "list"}
        used = [at for at, each in enumerate(self.where) if each.attribute.currentData()]
        for field, visible in (
            shown | {each: at <= max(used, default=-1) + 1 for at, each in enumerate(self.where)}
        ).items():
            self.fields.setRowVisible(field, visible)
        self._viewer.tasks.drop("protocol")
        try:
            where = tuple(condition for each in self.where for condition in each.conditions)
            sides = (self.gallery.conditions, self.probe.conditions) if kind == "gallery" else ((), ())
            if kind == "gallery" and not all(sides):
                raise StudioError("Choose the attribute that tells the gallery from the probes.")
            table: Path | None = self.table.path if kind == "list" else None
        except StudioError as error:
            self._show(None, str(error))
            return

        def work(_: object) -> tuple[Pairing, str]:
            pairing = Pairing(where, *sides, table)
            protocol = pairing.protocol(contents)
            genuine, imposter = protocol.pair_counts()
            notes = pairing.pairs.notes([image.name for image in contents.images]) if pairing.pairs else []
            among = counted(int(protocol.paired.sum()), "image")
            return pairing, " ".join([f"{genuine:,} genuine and {imposter:,} imposter pairs among {among}.", *notes])

        self._show(None, "Counting…")
        self._viewer.tasks.run(
            "protocol", "", work, lambda found: self._show(*found), failed=lambda message: self._show(None, message)
        )

    def _show(self, pairing: Pairing | None, text: str) -> None:
        if isValid(self):
            self._pairing = pairing
            self.summary.setText(text)
            self.ok.setEnabled(pairing is not None)

    def _use(self) -> None:
        if self._pairing is not None:
            self._viewer.set_pairing(self._pairing)
