"""The review queue: every image, worst first."""

import numpy as np
from PySide6.QtCore import QAbstractListModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QLineEdit, QListView, QStyledItemDelegate, QStyleOptionViewItem

from iris_studio.evaluation.outliers import LIMIT
from iris_studio.geometry.segmentation import usable
from iris_studio.gui.editor.eye_view import style_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import (
    LEFT,
    RIGHT,
    Index,
    as_tip,
    chooser,
    column,
    described,
    offer,
    row,
    scaled_font,
)
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import explained
from iris_studio.gui.widgets.line import Line
from iris_studio.project.layers import ACCEPTED, FLAGGED
from iris_studio.review.queue import KINDS, QueueItem

LONGEST_NOTE = 2000
_FILTERS = {
    "all": "All images",
    "open": "No verdict yet",
    ACCEPTED: "Accepted",
    FLAGGED: "Flagged",
    "excluded": "Excluded",
    "edited": "Edited",
    "failed": "Failed",
    "uncovered": "Not drawn yet",
    "sketched": "Unfinished drawings",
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
        image, panel = self.images[index.row()], self._panel
        lines = [panel.project.images[image].name, *panel.reasons(image), panel.viewer.verdict(image).note]
        if role == Qt.ItemDataRole.ToolTipRole and panel.assessment.accuracy:
            lines.append(explained("F", "z"))
        text = "\n".join(filter(None, lines))
        return as_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _Entry(QStyledItemDelegate):
    def __init__(self, panel: "Queue", opened: OpenProject) -> None:
        super().__init__(panel)
        self._panel, self._thumbnails = panel, opened.thumbnails
        self._line = panel.fontMetrics().height()
        self._bold, self._small = scaled_font(panel.font(), 1, bold=True), scaled_font(panel.font(), 0.85)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, round(2.8 * self._line) + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        panel, colours = self._panel, theme.current
        viewer, project, image = panel.viewer, panel.project, panel.content.images[index.row()]
        painter.save()
        if image == viewer.image:
            painter.fillRect(option.rect, QColor(colours.selection))
        inner = option.rect.adjusted(6, 5, -6, -5)
        picture = QRectF(inner.x(), inner.y(), inner.height() * 1.15, inner.height())
        self._thumbnails.paint(
            painter, picture, image, project.contents.entry(viewer.layer, image), style_of(project, viewer.layer)[0]
        )
        left = round(picture.right()) + 8
        top = QRect(left, inner.y(), inner.right() - left, self._line)
        badge, colour = self._badge(image)
        painter.setFont(self._small)
        # The name matters more than z.
        if (
            QFontMetrics(self._bold).horizontalAdvance(viewer.name(image))
            + painter.fontMetrics().horizontalAdvance(badge)
            > top.width() - 6
        ):
            badge = badge.partition("  ")[0]
        painter.setPen(QColor(colour))
        painter.drawText(top, RIGHT, badge)
        room = top.width() - painter.fontMetrics().horizontalAdvance(badge) - 6
        painter.setPen(QColor(colours.muted))
        lines = QRect(left, top.bottom() + 2, top.width(), 2 * painter.fontMetrics().lineSpacing())
        text = " ".join(filter(None, [viewer.verdict(image).note, *panel.reasons(image, beside_f=True)[:1]]))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, round(1.75 * lines.width()))
        painter.drawText(lines, Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap, text)
        painter.setFont(self._bold)
        painter.setPen(QColor(colours.muted if image in project.contents.exclusions else colours.text))
        painter.drawText(
            top, LEFT, painter.fontMetrics().elidedText(viewer.name(image), Qt.TextElideMode.ElideLeft, room)
        )
        painter.restore()

    def _badge(self, image: int) -> tuple[str, str]:
        panel, colours = self._panel, theme.current
        assessment, status = panel.assessment, panel.viewer.verdict(image).status
        if panel.passes(image, "excluded"):
            return "excluded", colours.muted
        if panel.passes(image, "sketched"):
            return "unfinished", colours.accent
        if status:
            return ("✓ accepted", colours.better) if status == ACCEPTED else ("⚑ flagged", colours.worse)
        if panel.passes(image, "uncovered"):
            return "not drawn", colours.muted
        edited = "✎ " * panel.edits.is_edited(image)
        if not (assessment.accuracy and assessment.outliers) or np.isnan(f := assessment.accuracy.column("f")[image]):
            return edited, colours.muted
        z = assessment.outliers.z[image]
        colour = colours.faint if not assessment.accuracy_exact else colours.worse if z < -LIMIT else colours.muted
        return f"{edited}F {f:.2f}" + f"  z {z:+.1f}".replace("-", "−"), colour


class Queue(Panel):
    blind_safe = True
    follows = News.IMAGE | News.EDIT | News.SETTINGS | News.QUEUE | News.ACCURACY

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.content = _Images(self)
        self.list = described(QListView(uniformItemSizes=True), "Review queue")
        self.list.setModel(self.content)
        self.list.setItemDelegate(_Entry(self, opened))
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.clicked.connect(self.viewer.typing_done)
        self.list.selectionModel().currentChanged.connect(self._choose)
        opened.thumbnails.arrived.connect(self.list.viewport().update)
        self.search = described(
            QLineEdit(placeholderText="Search names, eyes, notes", clearButtonEnabled=True), "Search"
        )
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(self._open_first)
        self.filter = chooser("Show", _FILTERS, lambda _: self._arrange())
        self.filter.setSizeAdjustPolicy(self.filter.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.order = chooser("Order", _ORDERS, lambda _: self._arrange())
        for box in (self.filter, self.order):
            box.activated.connect(self.viewer.typing_done)
        self.note = described(QLineEdit(placeholderText="Note on this image (M)", maxLength=LONGEST_NOTE), "Note")
        self.note.editingFinished.connect(self.keep_note)
        self.note.returnPressed.connect(self.viewer.typing_done)
        self.progress = Line("Progress", theme.current.muted, scale=0.9)
        self._ranking: dict[int, QueueItem] | None = None
        self._layer = self._root()
        self._noted, self._row = self.viewer.image, -1
        self.viewer.leaving.connect(self.keep_note)
        self._arrange()
        verdicts = [commands.button(name) for name in ("accept", "flag", "exclude", "take")]
        for each in verdicts:
            each.setSizePolicy(self.search.sizePolicy())
        self.setLayout(
            column(
                self.search,
                row((self.filter, 1), self.order),
                row((self.progress, 1), commands.button("worst", "flat"), commands.button("rerank", "flat"), spacing=0),
                (self.list, 1),
                row(*verdicts, spacing=2),
                self.note,
            )
        )

    def reasons(self, image: int, *, beside_f: bool = False) -> list[str]:
        """With `beside_f`, the reason that only repeats F comes last."""
        item = self.assessment.queue.get(image)
        reasons = sorted(item.reasons if item else (), key=lambda reason: beside_f and reason.kind == "accuracy")
        return ["Before your edit: " * (image in self.assessment.edited) + reason.text for reason in reasons]

    def step(self, direction: int) -> None:
        """From the current image's row or, if it is not listed, from the last one that was."""
        self._catch_up()
        if self.content.images:
            self.viewer.show(self.content.images[min(max(self._row + direction, 0), len(self.content.images) - 1)])

    def go_to_worst(self) -> None:
        self._catch_up()
        if not self.assessment.queue:
            self.viewer.said.emit("The queue is not ranked yet.")
            return
        self.order.setCurrentIndex(0)
        self._arrange()
        waiting = (image for image in self.content.images if self.passes(image, "open"))
        self.viewer.show(next(waiting, self.viewer.image))

    def keep_note(self) -> None:
        if self.note.isModified():
            self.note.setModified(False)
            self.edits.write_note(self._noted, self.note.text())

    def refresh(self, news: News) -> None:
        viewer = self.viewer
        if self._ranking is not self.assessment.queue:
            self._ranking = self.assessment.queue
            kinds = {reason.kind for item in self._ranking.values() for reason in item.reasons}
            offer(
                self.filter,
                _FILTERS | {kind: KINDS[kind] for kind in KINDS if kind in kinds},
                self.filter.currentData(),
            )
            self.order.setEnabled(bool(self._ranking))
            self._arrange()
            if self._ranking and viewer.untouched and self.content.images:
                viewer.show(self.content.images[0])
        elif news & News.SETTINGS and self.filter.currentData() != "all" and self._layer != self._root():
            self._arrange()
        elif news & News.IMAGE:
            self._find_current()
        if not self.note.isModified():
            self._noted = viewer.image
            self.note.setText(viewer.verdict(viewer.image).note)
        self.note.setEnabled(not self.project.read_only and viewer.layer is not None)
        self._count()
        self.list.viewport().update()

    def _catch_up(self) -> None:
        """The keys that move through the queue work on pages that do not show it."""
        if not self.isVisible():
            self.refresh(News.IMAGE)

    def _root(self) -> str | None:
        return self.project.contents.root(self.viewer.layer)

    def _count(self) -> None:
        contents = self.project.contents
        judged = (image for image, verdict in contents.verdicts(self.viewer.layer).items() if verdict.status)
        reviewed = len(contents.exclusions.union(judged))
        listed = len(self.content.images)
        if listed == len(self.project):
            self.progress.say_best([f"{reviewed:,} of {listed:,} done", f"{reviewed:,} done"])
        else:
            self.progress.say(f"{listed:,} match" if listed else "No match")

    def passes(self, image: int, choice: str) -> bool:
        """Whether the filter of this name lists the image."""
        contents, layer = self.project.contents, self.viewer.layer
        match choice:
            case "open":
                return not (self.viewer.verdict(image).status or image in contents.exclusions)
            case "excluded":
                return image in contents.exclusions
            case "edited":
                return self.edits.is_edited(image)
            case "failed":
                return (entry := contents.entry(layer, image)) is not None and usable(entry) is None
            case "uncovered":
                return contents.holder(layer, image) is None
            case "sketched":
                return bool(self.opened.sketches.get(layer, image))
        item = self.assessment.queue.get(image)
        return self.viewer.verdict(image).status == choice or bool(
            item and any(each.kind == choice for each in item.reasons)
        )

    def _matches(self, image: int, wanted: str) -> bool:
        identity = self.project.identities[image]
        words = self.project.images[image].name, identity.label if identity else "", self.viewer.verdict(image).note
        return wanted in " ".join(words).casefold()

    def _arrange(self) -> None:
        ranked = self.order.currentData() == "worst" and len(self.assessment.queue) == len(self.project)
        images = list(self.assessment.queue if ranked else range(len(self.project)))
        if (choice := self.filter.currentData()) != "all":
            images = [image for image in images if self.passes(image, choice)]
        if wanted := self.search.text().strip().casefold():
            images = [image for image in images if self._matches(image, wanted)]
        self.content.beginResetModel()
        self.content.images, self._row, self._layer = images, -1, self._root()
        self.content.endResetModel()
        self._find_current()
        self._count()

    def _find_current(self) -> None:
        if self.viewer.image in self.content.images:
            self._row = self.content.images.index(self.viewer.image)
            self.list.setCurrentIndex(self.content.index(self._row))
            self.list.scrollTo(self.content.index(self._row))
            for following in self.content.images[self._row + 1 : self._row + 2]:
                self.viewer.live.look_ahead(self.project.captures(following))

    def _choose(self, index: Index) -> None:
        if index.isValid() and (image := self.content.images[index.row()]) != self.viewer.image:
            self._row = index.row()
            self.viewer.show(image)

    def _open_first(self) -> None:
        if self.content.images:
            self.viewer.show(self.content.images[0])
        self.viewer.typing_done.emit()
