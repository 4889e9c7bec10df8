"""The review queue: every image, worst first."""

from dataclasses import replace

from PySide6.QtCore import QAbstractListModel, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QLineEdit, QListView, QStyledItemDelegate, QStyleOptionViewItem

from iris_studio.geometry.segmentation import usable
from iris_studio.gui.editor.stage import style_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.actions import Actions
from iris_studio.gui.widgets.builders import (
    LEFT,
    RIGHT,
    Index,
    Line,
    as_tip,
    chooser,
    column,
    described,
    offer,
    row,
    scaled_font,
)
from iris_studio.project.contents import ACCEPTED, FLAGGED, Kind
from iris_studio.review.queue import KINDS

LONGEST_NOTE = 2000
_FILTERS = {
    "all": "All images",
    "open": "No verdict yet",
    ACCEPTED: "Accepted",
    FLAGGED: "Flagged",
    "excluded": "Excluded",
    "edited": "Edited",
    "undrawn": "No boundaries",
}
_ORDERS = {"worst": "Worst first", "name": "By name"}


class _Images(QAbstractListModel):
    def __init__(self, panel: "Queue") -> None:
        super().__init__(panel)
        self._panel = panel
        self.images: list[int] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.images)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        image, project = self.images[index.row()], self._panel.project
        text = "\n".join(
            filter(None, [project.images[image].name, *self._panel.reasons(image), project.mark(image).note])
        )
        return as_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _Entry(QStyledItemDelegate):
    def __init__(self, panel: "Queue", studio: Studio) -> None:
        super().__init__(panel)
        self._panel, self._thumbnails = panel, studio.thumbnails
        self._line = panel.fontMetrics().height()
        self._bold, self._small = scaled_font(panel.font(), 1, bold=True), scaled_font(panel.font(), 0.85)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, round(2.8 * self._line) + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        panel, colours = self._panel, theme.current
        bench, project, image = panel.bench, panel.project, panel.content.images[index.row()]
        painter.save()
        if image == bench.image:
            painter.fillRect(option.rect, QColor(colours.selection))
        inner = option.rect.adjusted(6, 5, -6, -5)
        picture = QRectF(inner.x(), inner.y(), inner.height() * 1.15, inner.height())
        self._thumbnails.paint(
            painter, picture, image, project.contents.entry(bench.layer, image), style_of(project, bench.layer)[0]
        )
        left = round(picture.right()) + 8
        top = QRect(left, inner.y(), inner.right() - left, self._line)
        badge, colour = self._badge(image)
        painter.setFont(self._small)
        painter.setPen(QColor(colour))
        painter.drawText(top, RIGHT, badge)
        room = top.width() - painter.fontMetrics().horizontalAdvance(badge) - 6
        painter.setPen(QColor(colours.muted))
        lines = QRect(left, top.bottom() + 2, top.width(), 2 * painter.fontMetrics().lineSpacing())
        text = " ".join(filter(None, [project.mark(image).note, *panel.reasons(image, beside_f=True)[:1]]))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, round(1.75 * lines.width()))
        painter.drawText(lines, Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap, text)
        painter.setFont(self._bold)
        painter.setPen(QColor(colours.muted if project.mark(image).excluded else colours.text))
        painter.drawText(
            top, LEFT, painter.fontMetrics().elidedText(bench.name(image), Qt.TextElideMode.ElideLeft, room)
        )
        painter.restore()

    def _badge(self, image: int) -> tuple[str, str]:
        panel, colours, mark = self._panel, theme.current, self._panel.project.mark(image)
        accuracy, outliers = panel.findings.accuracy, panel.findings.outliers
        if mark.excluded or mark.status:
            return (
                ("excluded", colours.muted)
                if mark.excluded
                else ("✓ accepted", colours.better)
                if mark.status == ACCEPTED
                else ("⚑ flagged", colours.worse)
            )
        edited = "✎ " * panel.is_edited(image)
        if panel.bench.blind or not (accuracy and outliers) or not accuracy.column("f")[image] >= 0:
            return edited, colours.muted
        z = outliers.z[image]
        return f"{edited}F {accuracy.column('f')[image]:.2f}  z {z:+.1f}".replace(
            "-", "−"
        ), colours.worse if z < -3 else colours.muted


class Queue(Panel):
    follows = News.IMAGE | News.EDIT | News.SETTINGS | News.QUEUE | News.ACCURACY
    done_typing = Signal()

    def __init__(self, studio: Studio, actions: Actions) -> None:
        super().__init__(studio)
        self.content = _Images(self)
        self.list = described(QListView(uniformItemSizes=True), "Review queue")
        self.list.setModel(self.content)
        self.list.setItemDelegate(_Entry(self, studio))
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.selectionModel().currentChanged.connect(self._choose)
        studio.thumbnails.arrived.connect(self.list.viewport().update)
        self.search = described(
            QLineEdit(placeholderText="Search names, eyes, notes", clearButtonEnabled=True), "Search"
        )
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(self._open_first)
        self.filter = chooser("Show", _FILTERS, lambda _: self._arrange())
        self.filter.setSizeAdjustPolicy(self.filter.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.order = chooser("Order", _ORDERS, lambda _: self._arrange())
        self.note = described(QLineEdit(placeholderText="Note on this image (M)", maxLength=LONGEST_NOTE), "Note")
        self.note.editingFinished.connect(self.keep_note)
        self.note.returnPressed.connect(self.done_typing)
        self.progress = Line("Progress", theme.current.muted, scale=0.9)
        self._noted, self._row, self._arranged = self.bench.image, -1, (False, 0)
        verdicts = [actions.button(name) for name in ("accept", "flag", "exclude", "take")]
        for each in verdicts:
            each.setSizePolicy(self.search.sizePolicy())
        self.setLayout(
            column(
                self.search,
                row((self.filter, 1), self.order),
                row((self.progress, 1), actions.button("worst", "flat"), actions.button("rerank", "flat"), spacing=0),
                (self.list, 1),
                row(*verdicts, spacing=4),
                self.note,
            )
        )

    def reasons(self, image: int, *, beside_f: bool = False) -> list[str]:
        """With `beside_f`, the reason that only repeats F comes last."""
        item = None if self.bench.blind else self.findings.queue.get(image)
        reasons = sorted(item.reasons if item else (), key=lambda reason: beside_f and reason.kind == "accuracy")
        return [reason.text for reason in reasons]

    def is_edited(self, image: int) -> bool:
        layer = self.project.layers.get(self.bench.layer or "")
        return bool(layer and layer.kind == Kind.EDITS and image in layer.entries)

    def step(self, direction: int) -> None:
        """From the current image's row or, if it is not listed, from the last one that was."""
        if self.content.images:
            self.bench.show(self.content.images[min(max(self._row + direction, 0), len(self.content.images) - 1)])

    def go_to_worst(self) -> None:
        if self.bench.blind or not self.findings.queue:
            self.bench.said.emit(
                "Blind annotation hides the ranking." if self.bench.blind else "The queue is not ranked yet."
            )
            return
        self.order.setCurrentIndex(0)
        self._arrange()
        waiting = (image for image in self.content.images if self._passes(image, "open"))
        self.bench.show(next(waiting, self.bench.image))

    def keep_note(self) -> None:
        if self.note.isModified():
            self.note.setModified(False)
            self.edits.mark(self._noted, replace(self.project.mark(self._noted), note=self.note.text()), "Write a note")

    def refresh(self, news: News) -> None:
        bench = self.bench
        if news & News.QUEUE or self._arranged != (bench.blind, len(self.project)):
            kinds = {reason.kind for item in self.findings.queue.values() for reason in item.reasons}
            found = {kind: title for kind, title in KINDS.items() if kind in kinds and not bench.blind}
            offer(self.filter, _FILTERS | found, self.filter.currentData())
            self.order.setEnabled(not bench.blind)
            self._arranged = bench.blind, len(self.project)
            self._arrange()
        elif news & News.IMAGE:
            self._find_current()
        if self._noted != bench.image:
            self.keep_note()
        if not self.note.isModified():
            self._noted = bench.image
            self.note.setText(self.project.mark(bench.image).note)
        self.note.setEnabled(not self.project.read_only)
        self._count()
        self.list.viewport().update()

    def _count(self) -> None:
        reviewed = sum(bool(mark.status or mark.excluded) for mark in self.project.contents.marks.values())
        listed = len(self.content.images)
        self.progress.say(
            f"{reviewed:,} of {listed:,} done"
            if listed == len(self.project)
            else f"{listed:,} match"
            if listed
            else "No image matches"
        )

    def _passes(self, image: int, choice: str) -> bool:
        mark = self.project.mark(image)
        match choice:
            case "open":
                return not (mark.status or mark.excluded)
            case "excluded":
                return mark.excluded
            case "edited":
                return self.is_edited(image)
            case "undrawn":
                return usable(self.project.contents.entry(self.bench.layer, image)) is None
        item = self.findings.queue.get(image)
        return mark.status == choice or bool(item and any(reason.kind == choice for reason in item.reasons))

    def _matches(self, image: int, wanted: str) -> bool:
        identity = self.project.identities[image]
        words = self.project.images[image].name, identity.label if identity else "", self.project.mark(image).note
        return wanted in " ".join(words).casefold()

    def _arrange(self) -> None:
        ranked = (
            self.order.currentData() == "worst"
            and not self.bench.blind
            and len(self.findings.queue) == len(self.project)
        )
        images = list(self.findings.queue if ranked else range(len(self.project)))
        if (choice := self.filter.currentData()) != "all":
            images = [image for image in images if self._passes(image, choice)]
        if wanted := self.search.text().strip().casefold():
            images = [image for image in images if self._matches(image, wanted)]
        self.content.beginResetModel()
        self.content.images, self._row = images, -1
        self.content.endResetModel()
        # A fresh ranking is read from the top, unless the reviewer has been moving through the list.
        if not ranked or self.project.contents.marks or self.findings.edited or wanted:
            self._find_current()
        self._count()

    def _find_current(self) -> None:
        if self.bench.image in self.content.images:
            self._row = self.content.images.index(self.bench.image)
            self.list.setCurrentIndex(self.content.index(self._row))
            self.list.scrollTo(self.content.index(self._row))
            for following in self.content.images[self._row + 1 : self._row + 2]:
                self.bench.live.look_ahead(self.project.captures(following))

    def _choose(self, index: Index) -> None:
        if index.isValid():
            self._row = index.row()
            self.bench.show(self.content.images[index.row()])

    def _open_first(self) -> None:
        if self.content.images:
            self.bench.show(self.content.images[0])
        self.done_typing.emit()
