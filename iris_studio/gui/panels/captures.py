"""This eye's captures, with their scores against the current image."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen

from iris_studio.gui.editor.eye_view import style_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import CENTRED, scaled_font, scrolling, signed
from iris_studio.gui.widgets.commands import Commands

_PICTURE_HEIGHT, _GAP = 56, 6


class Captures(Panel):
    follows = News.FRAME | News.FIGURES | News.ROTATION

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self._thumbnails = opened.thumbnails
        self._font = scaled_font(self.font(), 0.85)
        self._line = self.fontMetrics().height() - 1
        self._width = self.fontMetrics().horizontalAdvance("0.000 → 0.000")
        self._images: list[int] = []
        self.setAccessibleName("This eye's captures")
        self.setToolTip("Click: compare the code with this capture\nDouble-click: edit it\nRight click: see the pair")
        area = self.area = self._area = scrolling(self)
        area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setFixedHeight(_PICTURE_HEIGHT + 2 * self._line + 14)
        self._thumbnails.arrived.connect(self._show_thumbnail)

    def refresh(self, news: News) -> None:
        if self.viewer.dragging and not news & News.FRAME:
            return
        self._images = self.project.captures(self.viewer.image)
        self.setMinimumWidth(len(self._images) * (self._width + _GAP))
        if news & News.IMAGE:
            self._area.ensureVisible(self.cell(self.viewer.image).center().x(), 0, self._width, 0)
        self.update()

    def cell(self, image: int) -> QRect:
        return QRect(
            self._images.index(image) * (self._width + _GAP) + 1, 1, self._width, _PICTURE_HEIGHT + 2 * self._line + 2
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        image = self._image_at(event)
        if image in self.viewer.inspection.scores:
            if event.button() == Qt.MouseButton.RightButton:
                self.viewer.pair_wanted.emit(self.viewer.image, image)
            self.viewer.chosen_capture = image
            self.viewer.announce(News.FRAME)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (image := self._image_at(event)) is not None:
            self.viewer.chosen_capture = self.viewer.image
            self.viewer.show(image)

    def paintEvent(self, event: QPaintEvent) -> None:
        pitch = self._width + _GAP
        shown = self._images[event.rect().left() // pitch : event.rect().right() // pitch + 1]
        with QPainter(self) as painter:
            painter.setFont(self._font)
            for image in shown:
                self._paint_picture(painter, image)
                text, colour = self._score(image)
                painter.setPen(QColor(colour))
                painter.drawText(self.cell(image).adjusted(0, _PICTURE_HEIGHT + self._line, 0, 0), CENTRED, text)

    def _show_thumbnail(self, image: int) -> None:
        if image in self._images:
            self.update(self.cell(image))

    def _paint_picture(self, painter: QPainter, image: int) -> None:
        viewer, cell, colours = self.viewer, self.cell(image), theme.current
        box = QRectF(cell.x(), cell.y(), cell.width(), _PICTURE_HEIGHT)
        entry = viewer.live.scenario.segmentation(self.project.contents, image)
        self._thumbnails.paint(painter, box, image, entry, style_of(self.project, viewer.layer)[0])
        if image == viewer.image or image == viewer.capture:
            painter.setPen(QPen(QColor(colours.accent if image == viewer.image else theme.EXTRA), 2))
            painter.drawRect(box)
        turn = self.assessment.rotations.get(image)
        name = viewer.name(image) + ("" if turn is None else f" {signed(turn, '.0f')}°")
        painter.setPen(QColor(colours.muted))
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, cell.width())
        painter.drawText(QRect(cell.x(), cell.y() + _PICTURE_HEIGHT + 2, cell.width(), self._line), CENTRED, name)

    def _score(self, image: int) -> tuple[str, str]:
        viewer, colours = self.viewer, theme.current
        if image == viewer.image:
            return "this image", colours.accent
        if image in self.project.contents.exclusions:
            return "excluded", colours.muted
        if (score := viewer.inspection.scores.get(image)) is None:
            return "", colours.muted
        old = viewer.before.inspection.scores.get(image, score) if viewer.before.inspection else score
        old = old if viewer.scores is None else score
        threshold = viewer.threshold
        rejected = threshold is not None and score > threshold
        text = f"{viewer.scale.text(old)} → " * (old != score) + viewer.scale.text(score)
        return text + " ✕" * (rejected and old == score), colours.worse if rejected else colours.text

    def _image_at(self, event: QMouseEvent) -> int | None:
        return next((image for image in self._images if self.cell(image).contains(event.position().toPoint())), None)
