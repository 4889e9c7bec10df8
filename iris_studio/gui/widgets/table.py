"""A read-only table of text."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QTableView,
)

from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import CENTRED, LEFT, Index, as_tip


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.header: Sequence[str] = ()
        self.rows: Sequence[Sequence[str]] = ()
        self.marked: Collection[tuple[int, int]] = ()
        self.faded: Collection[int] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.BackgroundRole and (index.row(), index.column()) in self.marked:
            return QColor(theme.current.notice)
        if role == Qt.ItemDataRole.ForegroundRole and index.row() in self.faded:
            return QColor(theme.current.faint)
        if role == Qt.ItemDataRole.ToolTipRole:
            return as_tip(self.rows[index.row()][index.column()])
        return self.rows[index.row()][index.column()] if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if shown and section < len(self.header) else None


class BareTable(QTableView):
    """The look that all tables share."""

    def __init__(self, name: str, model: QAbstractTableModel, when_empty: str) -> None:
        super().__init__()
        self.when_empty = when_empty
        self.setModel(model)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header: QHeaderView = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setDefaultAlignment(LEFT)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(40)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.current.muted))
                painter.drawText(self.viewport().rect(), CENTRED | Qt.TextFlag.TextWordWrap, self.when_empty)


class TextTable(BareTable):
    """Rows of text, for reading. Any number of them scrolls smoothly."""

    def __init__(self, name: str, when_empty: str = "") -> None:
        self.content = _Rows()
        super().__init__(name, self.content, when_empty)

    def fill(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        marked: Collection[tuple[int, int]] = (),
        faded: Collection[int] = (),
    ) -> None:
        self.content.beginResetModel()
        self.content.header, self.content.rows, self.content.marked, self.content.faded = header, rows, marked, faded
        self.content.endResetModel()
        for section in range(len(header) - 1):
            self.resizeColumnToContents(section)
            self.setColumnWidth(section, min(self.columnWidth(section) + 10, 340))
