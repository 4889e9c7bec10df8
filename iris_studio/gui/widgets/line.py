"""Text that changes without a new layout, so that nothing around it moves."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QCursor, QFontMetrics, QPainter, QPaintEvent, QTextLayout
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import LEFT, as_tip, scaled_font


class Line(QWidget):
    """Plain text of a fixed number of `rows`. It gives way instead of widening its parent; a tooltip has the rest."""

    def __init__(
        self,
        name: str,
        colour: str = "",
        *,
        scale: float = 1,
        bold: bool = False,
        align: Qt.AlignmentFlag = LEFT,
        rows: int = 1,
        tip: str = "",
    ) -> None:
        super().__init__()
        self._wordings, self._colour, self._align = [""], colour or theme.current.text, align
        self._font, self._rows, self._tip = scaled_font(self.font(), scale, bold=bold), rows, tip
        self._metrics = QFontMetrics(self._font)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(40, self._metrics.height() * self._rows)

    def keep_room_for(self, text: str) -> None:
        self.setMinimumWidth(self._metrics.horizontalAdvance(text) + 2)

    def say(self, text: str, colour: str = "") -> None:
        self.say_best([text], colour)

    def say_best(self, wordings: list[str], colour: str = "") -> None:
        """Show the first wording that fits. The fullest comes first, and is `text`."""
        if (wordings, colour or self._colour) != (self._wordings, self._colour):
            self._wordings, self._colour = wordings, colour or self._colour
            self.update()

    @property
    def text(self) -> str:
        return self._wordings[0]

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and self.text:
            whole = "" if self._fits(self.text) else self.text
            QToolTip.showText(QCursor.pos(), as_tip("\n".join(filter(None, (whole, self._tip)))), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        *rows, last = self._broken(next(filter(self._fits, self._wordings[:-1]), self._wordings[-1]))
        rows.append(self._metrics.elidedText(last, Qt.TextElideMode.ElideRight, self.width()))
        with QPainter(self) as painter:
            painter.setFont(self._font)
            painter.setPen(QColor(self._colour))
            painter.drawText(self.rect(), self._align, "\n".join(rows))

    def _fits(self, text: str) -> bool:
        return self._metrics.horizontalAdvance(self._broken(text)[-1]) <= self.width()

    def _broken(self, text: str) -> list[str]:
        """The text's rows. The last has all that is left."""
        rows: list[str] = []
        while len(rows) < self._rows - 1 and self._metrics.horizontalAdvance(text) > self.width():
            layout = QTextLayout(text, self._font)
            layout.beginLayout()
            first = layout.createLine()
            first.setLineWidth(self.width())
            layout.endLayout()
            rows.append(text[: first.textLength()])
            text = text[first.textLength() :]
        return [*rows, text]
