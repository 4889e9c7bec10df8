"""A table over arrays, which sorts by a click on a heading. Only the cells on screen are ever turned into text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QWidget

from iris_studio.gui.widgets.builders import LEFT, RIGHT, Index, as_tip
from iris_studio.gui.widgets.table import BareTable

_PADDING, _MOST_SPARE, _WIDEST = 12, 70, 240
_SAMPLED_ROWS = 30


class ArrayColumn(NamedTuple):
    heading: str
    """A line break in it makes the column narrower."""
    values: np.ndarray
    """By item. NaN, None and empty text are no value, and sort last."""
    text: Callable[[Any], str] = str
    highest_first: bool = False
    """On the first click."""


def sorted_items(values: np.ndarray, items: np.ndarray, *, descending: bool) -> np.ndarray:
    """The items in the order of their values. Equal ones keep their order."""
    own = values[items]
    if own.dtype == object:
        ranks = {text: rank for rank, text in enumerate(sorted(set(own) - {None, ""}, key=str.casefold))}
        own = np.array([ranks.get(text, np.nan) for text in own])
    return items[np.argsort(own * (-1.0 if descending else 1.0), kind="stable")]


class _Arrays(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[ArrayColumn] = ()
        self.items: np.ndarray = np.empty(0, int)
        """In the order shown."""
        self.order: tuple[str, bool] = "", False
        """The heading that is sorted by, and whether the highest come first."""

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.items)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def text(self, row: int, section: int) -> str:
        return self.columns[section].text(self.columns[section].values[self.items[row]])

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignment(index.column())
        if role == Qt.ItemDataRole.ToolTipRole:
            return as_tip(self.text(index.row(), index.column()))
        return self.text(index.row(), index.column()) if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignment(section)
        heading = self.columns[section].heading
        arrow = (" ↓" if self.order[1] else " ↑") * (heading == self.order[0])
        return heading + arrow if role == Qt.ItemDataRole.DisplayRole else None

    def _alignment(self, section: int) -> Qt.AlignmentFlag:
        return LEFT if self.columns[section].values.dtype == object else RIGHT


class ColumnTable(BareTable):
    chosen = Signal(int)
    """The item of a row that was clicked, or reached with the keys."""

    def __init__(self, name: str, when_empty: str = "") -> None:
        self.content, self._quiet = _Arrays(), False
        self._marked: int | None = None
        self._widths: list[int] = []
        super().__init__(name, self.content, when_empty)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setCornerWidget(QWidget())  # The style would draw a frame there.
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        header.sectionClicked.connect(self._sort_by)

    def fill(self, columns: Sequence[ArrayColumn], items: np.ndarray) -> None:
        """Show these items. The order that the user chose stays, as long as its column does."""
        content, (heading, descending) = self.content, self.content.order
        same = [each.heading for each in columns] == [each.heading for each in content.columns] and len(content.items)
        by = next((each.values for each in columns if each.heading == heading), None)
        content.beginResetModel()
        content.columns = columns
        content.items = items if by is None else sorted_items(by, np.sort(items), descending=descending)
        content.endResetModel()
        if not same:
            self._widths = [min(self._width_of(section), _WIDEST) for section in range(len(columns))]
            self._share_width()
        self.mark(self._marked, scroll=False)

    def mark(self, item: int | None, *, scroll: bool = True) -> None:
        """Select an item's row, without saying that it was chosen."""
        self._marked, self._quiet, rows = item, True, np.flatnonzero(self.content.items == item)
        self.setAutoScroll(scroll)
        self.selectRow(int(rows[0])) if len(rows) else self.clearSelection()
        self.setAutoScroll(True)
        self._quiet = False

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if not self._quiet and (cells := selected.indexes()):
            self._marked = int(self.content.items[cells[0].row()])
            self.chosen.emit(self._marked)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _share_width(self) -> None:
        """Spare room is shared, so that few columns do not huddle at the left."""
        spare = max(self.viewport().width() - sum(self._widths), 0) // max(len(self._widths), 1)
        for section, width in enumerate(self._widths):
            self.setColumnWidth(section, width + min(spare, _MOST_SPARE))

    def _width_of(self, section: int) -> int:
        content = self.content
        rows = np.linspace(0, len(content.items) - 1, min(len(content.items), _SAMPLED_ROWS)).astype(int)
        cells = [self.fontMetrics().size(0, content.text(row, section)).width() for row in rows]
        heading = self.horizontalHeader().fontMetrics().size(0, content.columns[section].heading + " ↓").width()
        return max([heading, *cells]) + _PADDING

    def _sort_by(self, section: int) -> None:
        content, column = self.content, self.content.columns[section]
        again = content.order[0] == column.heading
        content.order = column.heading, not content.order[1] if again else column.highest_first
        self.fill(content.columns, content.items)
        self.scrollToTop()
