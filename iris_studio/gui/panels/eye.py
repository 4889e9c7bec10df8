"""All captures of one eye, grouped by their geometry, with their score matrix."""

import re
from itertools import combinations
from string import ascii_uppercase

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QShowEvent

from iris_studio.base.wording import counted
from iris_studio.gui.editor.eye_view import style_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.distributions import Tick
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import CENTRED, LEFT, scaled_font, scrolling
from iris_studio.gui.widgets.commands import Commands
from iris_studio.recognition.scale import Scale
from iris_studio.review.eye_groups import describe_group, geometry_groups

MOST_CAPTURES = 100


def _margin(scale: Scale, score: int, threshold: int | None) -> float:
    """How far an accepted score is from the threshold, as a share of the way to the best that an axis shows."""
    best, own, limit = min(scale.as_values(np.array(scale.span))), *scale.distances[[score, threshold or score]]
    return min((limit - own) / (limit - best), 1) if limit > best else 0


class EyePanel(Panel):
    title = "Eye"
    follows = News.FRAME

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self._thumbnails = opened.thumbnails
        self._font = scaled_font(self.font(), 0.85)
        self.groups: list[list[int]] = []
        self._order: list[int] = []
        self._scores: dict[frozenset[int], int] = {}
        self._captions: list[str] = []
        self._line = self.fontMetrics().height()
        self._names = self.fontMetrics().horizontalAdvance("A  S0000L00") + 34
        self.setAccessibleName("This eye's score matrix")
        self.setProperty("picture", True)
        self.setToolTip("Click a score to see the pair, or a name to edit that capture")
        self.area = scrolling(self)
        self._thumbnails.arrived.connect(self._show_thumbnail)

    def refresh(self, news: News) -> None:
        viewer = self.viewer
        if news & ~(News.FRAME | News.FIGURES) or not viewer.dragging:
            self._regroup()
        self._scores |= {frozenset((viewer.image, other)): score for other, score in viewer.inspection.scores.items()}
        group = {image: number for number, members in enumerate(self.groups) for image in members}
        pairs = ((pair, self._scores.get(frozenset(pair))) for pair in combinations(self._order, 2))
        self.viewer.pairs_marked.emit(
            [Tick(pair, score, group[pair[0]] != group[pair[1]]) for pair, score in pairs if score is not None]
        )
        self.update()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh(News.IMAGE)

    def hideEvent(self, event: QHideEvent) -> None:
        self.viewer.pairs_marked.emit(None)

    def cell(self, row: int, column: int) -> QRectF:
        """Column −1 holds the names."""
        count, top = max(len(self._order), 1), self._line * len(self._captions) + 6
        width, height = min((self.width() - self._names - 2) / count, 76), min((self.height() - top - 2) / count, 44)
        left = 0 if column < 0 else self._names + column * width
        return QRectF(left, top + row * height, self._names if column < 0 else width, height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for row, image in enumerate(self._order):
            for column, other in enumerate([image, *self._order], -1):
                if self.cell(row, column).contains(event.position()):
                    self.viewer.show(image) if other == image else self.viewer.pair_wanted.emit(image, other)
                    return

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current
        with QPainter(self) as painter:
            if len(self._order) < 2:
                painter.setPen(QColor(colours.muted))
                painter.drawText(
                    self.rect(), CENTRED | Qt.TextFlag.TextWordWrap, "This eye has no two captures with boundaries."
                )
                return
            painter.setFont(self._font)
            painter.setPen(QColor(colours.text))
            for line, caption in enumerate(self._captions):
                painter.drawText(QRectF(0, line * self._line, self.width(), self._line), LEFT, caption)
            start = 0
            for letter, members in zip(ascii_uppercase * 4, self.groups, strict=False):
                for row in range(start, start + len(members)):
                    if self.cell(row, -1).toRect().adjusted(0, 0, self.width(), 0).intersects(event.rect()):
                        self._paint_row(painter, row, letter)
                painter.setPen(QPen(QColor(colours.text), 1))
                end = start + len(members) - 1
                painter.drawRect(self.cell(start, start).united(self.cell(end, end)).adjusted(0, 0, -1, -1))
                start = end + 1

    def _show_thumbnail(self, image: int) -> None:
        if image in self._order:
            self.update(self.cell(self._order.index(image), -1).toAlignedRect())

    def _paint_row(self, painter: QPainter, row: int, letter: str) -> None:
        viewer, colours, image, name = self.viewer, theme.current, self._order[row], self.cell(row, -1)
        entry = viewer.live.scenario.segmentation(self.project.contents, image)
        self._thumbnails.paint(
            painter,
            QRectF(0, name.y() + 1, 32, name.height() - 2),
            image,
            entry,
            style_of(self.project, viewer.layer)[0],
        )
        painter.setPen(QColor(colours.accent if image == viewer.image else colours.text))
        short = painter.fontMetrics().elidedText(viewer.name(image), Qt.TextElideMode.ElideLeft, self._names - 56)
        painter.drawText(name.adjusted(37, 0, 0, 0), LEFT, f"{letter}  {short}")
        threshold = viewer.threshold
        painter.setPen(QColor(colours.text))
        for column, other in enumerate(self._order):
            if (score := self._scores.get(frozenset((image, other)))) is not None:
                rejected = threshold is not None and score > threshold
                cell, text = self.cell(row, column), viewer.scale.text(score)
                painter.fillRect(
                    cell.adjusted(1, 1, -1, -1),
                    theme.translucent(
                        colours.imposter if rejected else colours.genuine,
                        0.5 if rejected else 0.08 + 0.5 * _margin(viewer.scale, score, threshold),
                    ),
                )
                painter.drawText(cell, CENTRED, text if cell.width() > 42 else re.sub(r"^(-?)0\.", r"\1.", text))

    def _regroup(self) -> None:
        viewer, captures = self.viewer, self.project.captures(self.viewer.image)
        start = max(captures.index(viewer.image) - MOST_CAPTURES + 1, 0)
        shapes = {
            image: viewer.live.scenario.segmentation(self.project.contents, image)
            for image in captures[start : start + MOST_CAPTURES]
        }
        self.groups = geometry_groups(shapes, self.project.pixels) if viewer.ready else []
        described = [describe_group(shapes, members) for members in self.groups[:4]]
        grouped = {image for members in self.groups for image in members}
        # Outside scores need no boundaries.
        if viewer.scores is not None and (rest := [image for image in shapes if image not in grouped]):
            self.groups, described = [*self.groups, rest], [*described, "with no boundaries"]
        self._order = [image for members in self.groups for image in members]
        self._captions = [
            f"Group {letter}: {counted(len(members), 'capture')}, {text}"
            for letter, members, text in zip("ABCD", self.groups, described, strict=False)
        ]
        self._scores = {
            frozenset((image, other)): score
            for place, image in enumerate(self._order)
            for other, score in viewer.live.scores(image, self._order[place + 1 :]).items()
        }
        count = len(self._order)
        self.setMinimumSize(
            self._names + count * (self.fontMetrics().horizontalAdvance(".000") + 2),
            (count + len(self._captions)) * self._line + 10,
        )
