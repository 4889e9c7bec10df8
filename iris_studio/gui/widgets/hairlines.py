"""Lines made of a few hairlines side by side. Qt draws one device pixel's width twenty times as fast as any more."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from iris_studio.gui.widgets import theme


def draw_as_hairlines(
    painter: QPainter, line: QPolygonF, colour: str, opacity: float, width: float, dash: tuple[float, ...] = ()
) -> None:
    """`opacity` is that of each hairline. `dash` is in widths, as a pen's is."""
    pen, offsets = _plan(colour, opacity, width, dash, painter.deviceTransform().m11())
    painter.setPen(pen)
    for offset in offsets:
        painter.drawPolyline(line.translated(offset))


@lru_cache(maxsize=64)
def _plan(
    colour: str, opacity: float, width: float, dash: tuple[float, ...], ratio: float
) -> tuple[QPen, list[QPointF]]:
    """The pen, and offsets that lie round a circle."""
    pen, radius = QPen(theme.translucent(colour, opacity), 0, c=Qt.PenCapStyle.FlatCap), max(width * ratio - 1, 0) / 2
    count = 2 if radius < 0.5 else 4
    if opacity == 1 and not dash:
        count = max(4, round(2 * width * ratio))  # A gap would show in a solid line.
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    offsets = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    if dash:
        pen.setDashPattern([length * width * ratio for length in dash])
        offsets = offsets.round()  # Whole pixels apart, the dashes stay in step.
    return pen, [QPointF(*offset) for offset in (offsets / ratio).tolist()]
