"""The consistency demo's four steps as one figure, for a slide or a handout."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QApplication

from iris_studio.evaluation.rates import percent
from iris_studio.geometry.editing import RIMS
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.editor.eye_view import curve_points
from iris_studio.gui.panels.distributions import DistributionPlot, Tick
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import scaled_font
from iris_studio.gui.widgets.pictures import polygon, qimage
from iris_studio.gui.widgets.saving import paint_plot, save_drawing
from iris_studio.review.consistency import ConsistencyDemo, DistortedPair, Step

_EYE, _PLOT, _MARGIN = QSize(220, 190), QSize(420, 190), 12


def show_step(plot: DistributionPlot, demo: ConsistencyDemo, step: Step, first: Step) -> None:
    """One step's distributions over the first's, with its pair."""
    colours = theme.current
    plot.say("")
    key = {"genuine": colours.genuine, "imposter": colours.imposter, "this pair": colours.text}
    threshold = {} if demo.threshold is None else {"threshold": colours.muted}
    plot.set_key(key | threshold | ({"step 1": colours.faint} if step.number else {}))
    show_pair(plot, demo, step, step, first, exact=step.exact)


def show_pair(
    plot: DistributionPlot, demo: ConsistencyDemo, pair: DistortedPair, step: Step, first: Step, *, exact: bool
) -> None:
    """The pair among a step's distributions, on the side of the threshold that its caption names."""
    # The axis must reach both marks, or it would bring them together at its end.
    marks = np.zeros_like(step.genuine)
    marks[[min(max(mark, 0), len(marks) - 2) for mark in (demo.threshold, pair.score) if mark is not None]] = 1
    plot.frame([first.genuine, first.imposter, step.genuine, step.imposter, marks], demo.matcher.scale)
    before = (first.genuine, first.imposter) if step.number else None
    plot.show_scores((step.genuine, step.imposter), before, demo.threshold, current=exact)
    plot.show_ticks([] if pair.score is None else [Tick(step.pair, pair.score)], 0.6)


def save_lesson(
    path: Path, demo: ConsistencyDemo, steps: Sequence[Step], eyes: Sequence[np.ndarray], note: str
) -> None:
    """One row for each step. `eyes` are the pair's images, and `note` is the small print."""
    font, line = QApplication.font(), QFontMetrics(QApplication.font()).height()
    width, pitch = 2 * _EYE.width() + _PLOT.width() + 4 * _MARGIN, _EYE.height() + 4 * line + _MARGIN
    words = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
    plot = DistributionPlot(counts=False)
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(_PLOT)
    plot.show()

    def write(painter: QPainter, top: float, text: str, scale: float = 1, *, bold: bool = False) -> None:
        painter.setFont(scaled_font(font, scale, bold=bold))
        painter.setPen(QColor(theme.current.text))
        painter.drawText(QRectF(_MARGIN, top, width - 2 * _MARGIN, 2.5 * line), words, text)

    def paint(painter: QPainter) -> None:
        for step in steps:
            top = _MARGIN + step.number * pitch
            write(painter, top, f"{step.number + 1}  {step.title}: EER {percent(step.rates.eer)}", 1.15, bold=True)
            top += 3 * line // 2
            for side, (pixels, shape) in enumerate(zip(eyes, step.segmentations, strict=True)):
                left = _MARGIN + side * (_EYE.width() + _MARGIN)
                _paint_eye(painter, QRectF(left, top, _EYE.width(), _EYE.height()), pixels, shape)
            show_step(plot, demo, step, steps[0])
            paint_plot(painter, plot, QRectF(width - _MARGIN - _PLOT.width(), top, _PLOT.width(), _PLOT.height()))
            write(painter, top + _EYE.height() + 4, step.caption)
        write(painter, _MARGIN + len(steps) * pitch, note, 0.85)

    try:
        save_drawing(path, QSize(width, len(steps) * pitch + 2 * (line + _MARGIN)), "Consistency demo", paint)
    finally:
        plot.deleteLater()


def _paint_eye(painter: QPainter, box: QRectF, pixels: np.ndarray, shape: Segmentation) -> None:
    height, width = pixels.shape[:2]
    scale = min(box.width() / width, box.height() / height)
    target = QRectF(0, 0, width * scale, height * scale)
    target.moveCenter(box.center())
    painter.save()
    painter.setClipRect(target)
    painter.drawImage(target, qimage(pixels))
    painter.setPen(QPen(QColor(theme.layer_style(1)[0]), 2))
    for rim in RIMS:
        painter.drawPolyline(
            polygon((curve_points(shape, rim) + 0.5) * scale + np.array([target.left(), target.top()]))
        )
    painter.restore()
