"""This eye's captures, with their scores against the current image."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollArea

from iris_studio.gui.editor.stage import style_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import CENTRED, scaled_font

_PICTURE_HEIGHT, _GAP = 56, 6


class Captures(Panel):
    follows = News.FRAME | News.FIGURES | News.ROTATION

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._thumbnails = studio.thumbnails
        self._font = scaled_font(self.font(), 0.85)
        self._line = self.fontMetrics().height() - 1
        self._width = self.fontMetrics().horizontalAdvance("0.000 → 0.000")
        self._images: list[int] = []
        self.setAccessibleName("This eye's captures")
        self.setToolTip("Click: compare the code with this capture\nDouble-click: edit it\nRight click: see the pair")
        self.area = QScrollArea(widgetResizable=True)
        self.area.setProperty("role", "bare")
        self.area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.area.setFixedHeight(_PICTURE_HEIGHT + 2 * self._line + 14)
        self.area.setWidget(self)
        self._thumbnails.arrived.connect(self.update)

    def refresh(self, news: News) -> None:
        if self.bench.dragging and not news & News.FRAME:
            return
        self._images = self.project.captures(self.bench.image)
        self.setMinimumWidth(len(self._images) * (self._width + _GAP))
        if news & News.IMAGE:
            self.area.ensureVisible(self.cell(self.bench.image).center().x(), 0, self._width, 0)
        self.update()

    def cell(self, image: int) -> QRect:
        return QRect(
            self._images.index(image) * (self._width + _GAP) + 1, 1, self._width, _PICTURE_HEIGHT + 2 * self._line + 2
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        image = self._image_at(event)
        if image in self.bench.view.scores and not self.bench.blind:
            if event.button() == Qt.MouseButton.RightButton:
                self.bench.pair_wanted.emit(self.bench.image, image)
            self.bench.chosen_capture = image
            self.bench.announce(News.FRAME)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (image := self._image_at(event)) is not None:
            self.bench.chosen_capture = self.bench.image
            self.bench.show(image)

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

    def _paint_picture(self, painter: QPainter, image: int) -> None:
        bench, cell, colours = self.bench, self.cell(image), theme.current
        box = QRectF(cell.x(), cell.y(), cell.width(), _PICTURE_HEIGHT)
        sample = bench.live.sample(image) if bench.ready else None
        entry = sample.segmentation if sample else None
        self._thumbnails.paint(painter, box, image, entry, style_of(self.project, bench.layer)[0])
        if image == bench.image or (image == bench.capture and not bench.blind):
            painter.setPen(QPen(QColor(colours.accent if image == bench.image else theme.EXTRA), 2))
            painter.drawRect(box)
        turn = None if bench.blind else self.findings.rotations.get(image)
        name = bench.name(image) + ("" if turn is None else f" {turn:+.0f}°")
        painter.setPen(QColor(colours.muted))
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, cell.width())
        painter.drawText(QRect(cell.x(), cell.y() + _PICTURE_HEIGHT + 2, cell.width(), self._line), CENTRED, name)

    def _score(self, image: int) -> tuple[str, str]:
        bench, colours = self.bench, theme.current
        if image == bench.image:
            return "this image", colours.accent
        if self.project.mark(image).excluded:
            return "excluded", colours.muted
        if bench.blind or (score := bench.view.scores.get(image)) is None:
            return "", colours.muted
        old = bench.before.view.scores.get(image, score) if bench.before.view else score
        threshold = bench.threshold
        rejected = threshold is not None and score > threshold
        text = f"{bench.distance(old):.3f} → " * (old != score) + f"{bench.distance(score):.3f}"
        return text + " ✕" * (rejected and old == score), colours.worse if rejected else colours.text

    def _image_at(self, event: QMouseEvent) -> int | None:
        return next((image for image in self._images if self.cell(image).contains(event.position().toPoint())), None)
