"""The unwrapped texture and its code."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import column, signed
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.pictures import code_image, texture_image
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS, sample_points, usable_samples


class Strip(QWidget):
    """A picture whose width is the full turn of the texture."""

    pointed = Signal(object)

    def __init__(self, name: str, rows: int, *, smooth: bool) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._rows, self._smooth = rows, smooth
        self._spot: tuple[int, int] | None = None
        self.setAccessibleName(name)
        self.setProperty("picture", True)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(COLUMNS, round(self._rows * min(self.width() / COLUMNS, 1.5)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def show_image(self, image: QImage | None) -> None:
        self.image = image
        self.update()

    def show_spot(self, spot: tuple[int, int] | None) -> None:
        if spot != self._spot:
            self._spot = spot
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        column, row = (
            int(event.position().x() * COLUMNS / self.width()),
            int(event.position().y() * ROWS / self.height()),
        )
        self.pointed.emit((column, row) if 0 <= column < COLUMNS and 0 <= row < ROWS else None)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.image is None:
                painter.fillRect(self.rect(), QColor(theme.current.window))
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
            painter.drawImage(QRectF(self.rect()), self.image)
            if self._spot:
                spot = QPointF(
                    (self._spot[0] + 0.5) * self.width() / COLUMNS, (self._spot[1] + 0.5) * self.height() / ROWS
                )
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme.EXTRA), 2))
                painter.drawEllipse(spot, 6, 6)


class Strips(Panel):
    blind_safe = True
    follows = News.FRAME

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.texture, self.code = Strip("Texture", ROWS, smooth=True), Strip("Code", 44, smooth=False)
        self._titles = [Line(name, theme.current.muted, scale=0.9) for name in ("Texture", "Code")]
        self.texture.pointed.connect(self.viewer.pointed)
        self.viewer.pointed.connect(self.texture.show_spot)
        self.setLayout(column(self._titles[0], self.texture, self._titles[1], self.code, spacing=2))

    def refresh(self, news: News) -> None:
        viewer, seen, matcher = self.viewer, self.viewer.inspection, self.viewer.matcher
        self._titles[0].say(
            "Texture · blue is masked" + ("" if matcher.masks else " (masks are off, so it is matched too)")
        )
        if seen.sample is None or seen.pixels is None:
            self.texture.show_image(None)
            self.code.show_image(None)
            self._titles[1].say("Code")
            return
        texture, segmentation, template = seen.sample.texture, seen.sample.segmentation, seen.sample.template
        usable = texture.usable
        if usable is None:
            usable = usable_samples(
                segmentation, (seen.pixels.shape[0], seen.pixels.shape[1]), *sample_points(segmentation)
            )
        self.texture.show_image(texture_image(texture.picture, usable))
        capture = viewer.capture
        if capture is not None and (other := viewer.live.template(capture)) is not None:
            shift = matcher.best_shift(template, other)
            picture = matcher.feature.picture(template, masks=matcher.masks, other=other, shift=shift)
            self._titles[1].say(
                f"Code · orange differs from {viewer.name(capture)}"
                + (f" at shift {signed(shift)}" if matcher.shifts else "")
            )
        else:
            picture = matcher.feature.picture(template, masks=matcher.masks)
            self._titles[1].say("Code")
        self.code.show_image(code_image(picture))
