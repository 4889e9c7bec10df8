"""Proposed mends, each as before and after. One key rejects one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QAbstractListModel, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import CENTRED, LEFT, RIGHT, Index, described, scaled_font
from iris_studio.gui.widgets.pictures import polygon, qimage
from iris_studio.review.proposals import Proposal

_SIDE, _LEAST_WIDTH, _MARGIN = 256, 270, 6
_ROOM = 1.12
"""A picture's side, over that of the square about both limbi."""


class Tile(NamedTuple):
    proposal: Proposal
    before: QImage
    after: QImage

    @classmethod
    def of(cls, proposal: Proposal, pixels: np.ndarray) -> "Tile":
        """Any thread may make one."""
        rims = [
            entry.limbus.outline() for entry in (proposal.before, proposal.entry) if isinstance(entry, Segmentation)
        ]
        points = np.concatenate(rims).clip(0, pixels.shape[1::-1])
        low, high = points.min(axis=0), points.max(axis=0)
        scale = _SIDE / max(_ROOM * float((high - low).max()), 1)
        view = np.column_stack([scale * np.eye(2), _SIDE / 2 - scale * (low + high) / 2])
        entries = (proposal.before, theme.EXTRA), (proposal.entry, theme.HIT)
        return cls(proposal, *(_picture(pixels, view, *each) for each in entries))


class ContactSheet(QListView):
    rejections_changed = Signal()
    confirmed = Signal()

    def __init__(self, name_of: Callable[[int], str]) -> None:
        super().__init__(uniformItemSizes=True)
        self.name_of, self.when_empty, self.settled = name_of, "", False
        self.tiles: Sequence[Tile] = ()
        self.rejected: set[int] = set()
        """Image numbers."""
        self._model = _Tiles(self)
        described(self, "Proposed mends").setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubleClicked.connect(self.toggle)

    def fill(self, tiles: Sequence[Tile], when_empty: str = "") -> None:
        self._model.beginResetModel()
        self.tiles, self.when_empty, self.rejected, self.settled = tiles, when_empty, set(), False
        self._model.endResetModel()
        # A bar that came and went with the tiles' size would change that size.
        policy = Qt.ScrollBarPolicy.ScrollBarAlwaysOn if tiles else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        self.setVerticalScrollBarPolicy(policy)
        self.setCurrentIndex(self._model.index(0))

    def toggle(self) -> None:
        """Reject the current proposal, or take it back in."""
        if self.currentIndex().isValid() and not self.settled:
            self.rejected ^= {self.tiles[self.currentIndex().row()].proposal.image}
            self.viewport().update()
            self.rejections_changed.emit()

    def tile_size(self) -> QSize:
        room = self.viewport().width() - 2
        width = room // max(room // _LEAST_WIDTH, 1)
        return QSize(width, width // 2 + self.fontMetrics().height() + _MARGIN + 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_X, Qt.Key.Key_Space, Qt.Key.Key_Delete):
            self.toggle()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.confirmed.emit()
        elif step := {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}.get(Qt.Key(event.key())):
            self.setCurrentIndex(self._model.index(max(min(self.currentIndex().row() + step, len(self.tiles) - 1), 0)))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scheduleDelayedItemsLayout()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.tiles:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.current.muted))
                box = self.viewport().rect().adjusted(40, 0, -40, 0)
                painter.drawText(box, CENTRED | Qt.TextFlag.TextWordWrap, self.when_empty)


class _Tiles(QAbstractListModel):
    def __init__(self, sheet: ContactSheet) -> None:
        super().__init__(sheet)
        self._sheet = sheet

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._sheet.tiles)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        proposal = self._sheet.tiles[index.row()].proposal
        rejected = ", rejected" * (proposal.image in self._sheet.rejected)
        return f"{self._sheet.name_of(proposal.image)}, from {proposal.source}{rejected}"


class _Painter(QStyledItemDelegate):
    def __init__(self, sheet: ContactSheet) -> None:
        super().__init__(sheet)
        self._sheet = sheet
        self._bold, self._small = scaled_font(sheet.font(), 1, bold=True), scaled_font(sheet.font(), 0.85)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._sheet.tile_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        sheet, colours = self._sheet, theme.current
        proposal, before, after = sheet.tiles[index.row()]
        rejected, inner = proposal.image in sheet.rejected, option.rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, -2)
        side = inner.width() // 2 - 1
        boxes = QRect(inner.x(), inner.y(), side, side), QRect(inner.right() + 1 - side, inner.y(), side, side)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QColor(colours.accent))
            painter.setBrush(QColor(colours.selection))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -0.5), 6, 6)
        painter.drawImage(boxes[0], before)
        painter.drawImage(boxes[1], after)
        painter.setFont(self._bold)
        painter.setPen(QColor(theme.STAGE_TEXT))
        for box, text in zip(
            boxes, ("Failed" * (not isinstance(proposal.before, Segmentation)), "Rejected" * rejected), strict=True
        ):
            if text:
                painter.fillRect(box, theme.translucent(theme.STAGE, 0.65))
                painter.drawText(box, CENTRED, text)
        name, source = (QRect(box.x(), box.bottom() + 2, side, inner.bottom() - box.bottom() - 2) for box in boxes)
        elided = painter.fontMetrics().elidedText(sheet.name_of(proposal.image), Qt.TextElideMode.ElideLeft, side)
        painter.setPen(QColor(colours.muted if rejected else colours.text))
        painter.drawText(name, LEFT, elided)
        painter.setFont(self._small)
        painter.setPen(QColor(colours.muted))
        elided = painter.fontMetrics().elidedText(f"from {proposal.source}", Qt.TextElideMode.ElideRight, side)
        painter.drawText(source, RIGHT, elided)
        painter.restore()


def _picture(pixels: np.ndarray, view: np.ndarray, entry: Entry | None, colour: str) -> QImage:
    """`view` is the (2, 3) matrix from the image to the picture."""
    picture = qimage(cv2.warpAffine(pixels, view, (_SIDE, _SIDE))).convertToFormat(QImage.Format.Format_RGB32)
    with QPainter(picture) as painter:
        if (region := iris_region(entry, (pixels.shape[0], pixels.shape[1]))) is not None:
            tints = [0, theme.translucent(colour, 0.18).rgba()]
            painter.drawImage(0, 0, qimage(cv2.warpAffine(region.view(np.uint8), view, (_SIDE, _SIDE)), tints))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colour), 2.5))
        for rim in (entry.pupil, entry.limbus) if isinstance(entry, Segmentation) else ():
            painter.drawPolygon(polygon(rim.sample(96) @ view[:, :2] + view[:, 2] + 0.5))
    return picture
