"""Lists of images, each row with a thumbnail, a name, a badge and two lines of text."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QAbstractListModel, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from iris_studio.gui.editor.eye_view import style_of
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import LEFT, RIGHT, Index, as_tip, described, scaled_font


class ListedImage(NamedTuple):
    text: str
    badges: list[str]
    """The fullest first. The first that leaves room for the name is shown, or else the last."""
    colour: str
    """Of the badge."""
    tip: str


class ImageList(QListView):
    def __init__(self, name: str, opened: OpenProject, describe: Callable[[int], ListedImage]) -> None:
        super().__init__(uniformItemSizes=True)
        self.content = _Images(self, describe)
        described(self, name).setModel(self.content)
        self.setItemDelegate(_Painter(self, opened))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Qt then scrolls the rows that are painted already, and asks only for the new ones.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        opened.thumbnails.arrived.connect(self._show_thumbnail)

    def fill(self, images: list[int]) -> None:
        self.content.beginResetModel()
        self.content.images = images
        self.content.endResetModel()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme.current.surface))
        super().paintEvent(event)

    def _show_thumbnail(self, image: int) -> None:
        first, area = max(self.indexAt(QPoint(0, 0)).row(), 0), self.viewport()
        shown = self.content.images[first : first + area.height() // max(self.sizeHintForRow(first), 1) + 2]
        if image in shown:
            self.update(self.content.index(first + shown.index(image)))


class _Images(QAbstractListModel):
    def __init__(self, view: ImageList, describe: Callable[[int], ListedImage]) -> None:
        super().__init__(view)
        self.describe = describe
        self.images: list[int] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.images)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        tip = self.describe(self.images[index.row()]).tip
        return as_tip(tip) if role == Qt.ItemDataRole.ToolTipRole else tip


class _Painter(QStyledItemDelegate):
    def __init__(self, view: ImageList, opened: OpenProject) -> None:
        super().__init__(view)
        self._content, self._opened = view.content, opened
        self._line = view.fontMetrics().height()
        self._bold, self._small = scaled_font(view.font(), 1, bold=True), scaled_font(view.font(), 0.85)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, round(2.8 * self._line) + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, viewer, project = theme.current, self._opened.viewer, self._opened.project
        image = self._content.images[index.row()]
        row, name = self._content.describe(image), viewer.name(image)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        inner = option.rect.adjusted(6, 5, -6, -5)
        picture = QRectF(inner.x(), inner.y(), inner.height() * 1.15, inner.height())
        self._opened.thumbnails.paint(
            painter, picture, image, project.contents.entry(viewer.layer, image), style_of(project, viewer.layer)[0]
        )
        left = round(picture.right()) + 8
        top = QRect(left, inner.y(), inner.right() - left, self._line)
        painter.setFont(self._small)
        width = painter.fontMetrics().horizontalAdvance
        spare = top.width() - 6 - QFontMetrics(self._bold).horizontalAdvance(name)
        badge = next((each for each in row.badges if width(each) <= spare), row.badges[-1])
        painter.setPen(QColor(row.colour))
        painter.drawText(top, RIGHT, badge)
        room = top.width() - width(badge) - 6
        painter.setPen(QColor(colours.muted))
        lines = QRect(left, top.bottom() + 2, top.width(), 2 * painter.fontMetrics().lineSpacing())
        text = painter.fontMetrics().elidedText(row.text, Qt.TextElideMode.ElideRight, round(1.75 * lines.width()))
        painter.drawText(lines, Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap, text)
        painter.setFont(self._bold)
        painter.setPen(QColor(colours.muted if image in project.contents.exclusions else colours.text))
        painter.drawText(top, LEFT, painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, room))
        painter.restore()
