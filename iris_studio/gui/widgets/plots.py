"""The look and the mouse that all plots share."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QFontMetrics, QGuiApplication, QPainter, QPen
from PySide6.QtWidgets import QMenu, QSizePolicy

from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import CENTRED, scaled_font
from iris_studio.gui.widgets.saving import ask_to_save

pg.setConfigOptions(imageAxisOrder="row-major")
_PICK_REACH = 14


def pen(colour: str | QColor, width: float = 1, *, dashed: bool = False) -> QPen:
    width *= QGuiApplication.primaryScreen().devicePixelRatio()  # pyqtgraph counts device pixels.
    return pg.mkPen(QColor(colour), width=width, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)


class Plot(pg.PlotWidget):
    clicked = Signal(float, float)

    def __init__(
        self, name: str, x_label: str, y_label: str, *, text_scale: float = 0.85, view: pg.ViewBox | None = None
    ) -> None:
        super().__init__(background=theme.current.surface, enableMenu=False, viewBox=view)
        self.setAccessibleName(name)
        self.setProperty("picture", True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(150, 110)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.box = self.getPlotItem().getViewBox()
        self.box.setMouseEnabled(False, False)
        self.getPlotItem().hideButtons()
        self.getPlotItem().layout.setContentsMargins(4, 6, 10, 0)
        self.message = self.estimate = ""
        self._key: Mapping[str, str] = {}
        self._key_right = False
        self._font = scaled_font(self.font(), text_scale)
        for side in ("bottom", "left"):
            axis = self.getAxis(side)
            axis.setPen(pen(theme.current.line))
            axis.setTextPen(pen(theme.current.muted))
            axis.setStyle(tickFont=self._font, tickLength=4, maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
        self.name_axes(x_label, y_label)
        self.getAxis("bottom").setHeight(2 * QFontMetrics(self._font).height() + 8)
        self.scene().sigMouseClicked.connect(self._click)

    def name_axes(self, x_label: str, y_label: str) -> None:
        style = {"color": theme.current.muted, "font-size": f"{self._font.pointSizeF():.1f}pt"}
        for side, text in (("bottom", x_label), ("left", y_label)):
            self.getAxis(side).setLabel(html.escape(text), **style)

    def set_key(self, key: Mapping[str, str], *, right: bool = False) -> None:
        """Text → colour, written in a top corner."""
        self._key, self._key_right = key, right
        self.viewport().update()

    def say(self, message: str) -> None:
        """Text over the plot, for when it has nothing to show."""
        if message != self.message:
            self.message = message
            self.viewport().update()

    def mark_estimate(self, text: str) -> None:
        """Say over the plot that it shows an estimate, which also keeps it from being saved. No text ends that."""
        if text != self.estimate:
            self.estimate = text
            self.setProperty("estimate", bool(text))
            self.viewport().update()

    def curve(
        self, colour: str | QColor, width: float = 1, *, dashed: bool = False, **options: Any
    ) -> pg.PlotCurveItem:
        item = pg.PlotCurveItem(pen=pen(colour, width, dashed=dashed), **options)
        self.addItem(item)
        return item

    def dots(self, colour: str | QColor, size: float, symbol: str = "o", *, hollow: bool = False) -> pg.ScatterPlotItem:
        paint = {"pen": pen(colour, 1.5), "brush": None} if hollow else {"pen": None, "brush": QColor(colour)}
        item = pg.ScatterPlotItem(size=size, symbol=symbol, **paint)
        self.addItem(item)
        return item

    def rule(self, colour: str, *, upright: bool) -> pg.InfiniteLine:
        item = pg.InfiniteLine(angle=90 if upright else 0, pen=pen(colour, dashed=True))
        self.addItem(item, ignoreBounds=True)
        return item

    def nearest(self, x: float, y: float, xs: Any, ys: Any) -> int | None:
        """Which of the points a click meant, if any is near it on the screen."""
        width, height = self.box.viewPixelSize()
        distances = np.nan_to_num(
            np.hypot((np.asarray(xs, float) - x) / width, (np.asarray(ys, float) - y) / height), nan=np.inf
        )
        return int(distances.argmin()) if len(distances) and distances.min() <= _PICK_REACH else None

    def drawForeground(self, painter: QPainter, rect: Any) -> None:
        painter.setClipRect(self.sceneRect())  # In an SVG, the last item's clip would still be in force.
        painter.setFont(self._font)
        if self.message:
            painter.fillRect(self.sceneRect(), QColor(theme.current.surface))
            painter.setFont(self.font())
            painter.setPen(QColor(theme.current.muted))
            painter.drawText(self.sceneRect().adjusted(24, 0, -24, 0), CENTRED | Qt.TextFlag.TextWordWrap, self.message)
            return
        corner, height = self.box.sceneBoundingRect().topLeft() + QPointF(10, 0), painter.fontMetrics().height()
        if self._key_right:
            corner.setX(
                self.box.sceneBoundingRect().right()
                - height
                - max(map(painter.fontMetrics().horizontalAdvance, self._key))
            )
        for line, (text, colour) in enumerate(self._key.items()):
            top = corner.y() + line * height
            painter.fillRect(QRectF(corner.x(), top + 0.3 * height, 0.45 * height, 0.45 * height), QColor(colour))
            painter.setPen(QColor(theme.current.text))
            painter.drawText(QPointF(corner.x() + 0.8 * height, top + painter.fontMetrics().ascent()), text)
        if self.estimate:
            self._paint_estimate(painter)

    def _paint_estimate(self, painter: QPainter) -> None:
        metrics, inside = painter.fontMetrics(), self.box.sceneBoundingRect()
        box = QRectF(0, 0, metrics.horizontalAdvance(self.estimate) + 16, metrics.height() + 6)
        box.moveCenter(QPointF(inside.center().x(), inside.center().y()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(theme.current.stress))
        painter.setBrush(theme.translucent(theme.current.surface, 0.85))
        painter.drawRoundedRect(box, 5, 5)
        painter.drawText(box, CENTRED, self.estimate)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save as SVG, PDF or PNG…", lambda: ask_to_save(self)).setEnabled(not self.message)
        menu.popup(event.globalPos())

    def _click(self, event: Any) -> None:
        if (
            not self.message
            and event.button() == Qt.MouseButton.LeftButton
            and self.box.sceneBoundingRect().contains(event.scenePos())
        ):
            point = self.box.mapSceneToView(event.scenePos())
            self.clicked.emit(point.x(), point.y())
