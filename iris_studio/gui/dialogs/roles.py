"""Where the user says what a table's columns, or an annotation tool's labels, mean."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from iris_studio.formats.columns import Preview
from iris_studio.formats.label_roles import LABEL_ROLES
from iris_studio.gui.widgets.builders import LEFT, button, chooser, column, described, having, label, offer, row

_UNUSED = ""


def _grid(name: str) -> QTableWidget:
    grid = described(having(QTableWidget(), showGrid=False), name)
    grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
    grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    grid.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
    grid.verticalHeader().hide()
    grid.horizontalHeader().setDefaultAlignment(LEFT)
    grid.horizontalHeader().setMaximumSectionSize(260)
    for header in (grid.horizontalHeader(), grid.verticalHeader()):
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return grid


class ColumnRoles(QWidget):
    """A table's first rows, with a list of roles over each column."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: list[QComboBox] = []
        self._grid = _grid("The table's columns")
        self.confirming = button("These are right", self._confirm)
        self.setLayout(
            column((self._grid, 1), row(label("Choose each column's role above it.", "muted"), None, self.confirming))
        )
        self.stated: dict[str, str] | None = None
        """For each role, its column from 1, or 0 for none. None until the user has chosen."""
        self._roles: list[str] = []

    def show_preview(self, preview: Preview | None) -> None:
        """Start afresh, with the likeliest roles."""
        self.stated, self.boxes = None, []
        self._grid.setRowCount(0)
        if preview is None:
            return
        self._roles = preview.roles
        titles = [heading or f"Column {number}" for number, heading in enumerate(preview.headings, 1)]
        self._grid.setColumnCount(len(titles))
        self._grid.setRowCount(len(preview.rows) + 1)
        self._grid.setHorizontalHeaderLabels(titles)
        options = {_UNUSED: "not used"} | {role: role.replace("_", " ") for role in preview.roles}
        guessed = {number - 1: role for role, number in preview.guess.items()}
        for place, title in enumerate(titles):
            box = chooser(f"Role of {title}", {}, partial(self._choose, place))
            offer(box, options, guessed.get(place))
            box.view().setMinimumWidth(box.sizeHint().width())
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8)
            box.setMaxVisibleItems(20)
            self.boxes.append(box)
            self._grid.setCellWidget(0, place, box)
            for line, cells in enumerate(preview.rows, 1):
                self._grid.setItem(line, place, QTableWidgetItem(cells[place]))

    def _confirm(self) -> None:
        """Take the roles as they are shown."""
        chosen = {box.currentData(): number for number, box in enumerate(self.boxes, 1)}
        self.stated = {role: str(chosen.get(role, 0)) for role in self._roles}
        self.changed.emit()

    def _choose(self, place: int, role: str) -> None:
        for other, box in enumerate(self.boxes):
            if other != place and box.currentData() == role:
                box.setCurrentIndex(0)
        self._confirm()


class LabelChoices(QWidget):
    """The labels that have no known meaning, each with a list of roles."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: list[QComboBox] = []
        self._grid = _grid("Unknown labels")
        self.setLayout(column(self._grid))
        self.counts: dict[str, int] = {}
        self._grid.setColumnCount(3)
        self._grid.setHorizontalHeaderLabels(["Label", "Uses", "Meaning"])

    @property
    def stated(self) -> dict[str, str]:
        return {name: box.currentData() for name, box in zip(self.counts, self.boxes, strict=True) if box.currentData()}

    def forget(self) -> None:
        self.counts, self.boxes = {}, []
        self._grid.setRowCount(0)

    def add(self, counts: Mapping[str, int]) -> None:
        """Labels stay listed once they have a role, so that it can be changed."""
        for name, count in counts.items():
            if name not in self.counts:
                self.counts[name], line = count, self._grid.rowCount()
                box = chooser(f"Meaning of {name}", {_UNUSED: "Choose…"} | LABEL_ROLES, lambda _: self.changed.emit())
                self.boxes.append(box)
                self._grid.insertRow(line)
                self._grid.setItem(line, 0, QTableWidgetItem(name))
                self._grid.setItem(line, 1, QTableWidgetItem(f"{count:,}"))
                self._grid.setCellWidget(line, 2, box)
