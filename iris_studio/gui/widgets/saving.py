"""A view as a file: any view as pixels, and a plot as lines and text too."""

from pathlib import Path

from PySide6.QtCore import QMarginsF, QRect, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QGraphicsView, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.gui.widgets import theme

_VECTOR_KINDS = {".svg": "SVG drawing (*.svg)", ".pdf": "PDF (*.pdf)"}
_PIXEL_KINDS = {".png": "PNG picture (*.png)", ".jpg": "JPEG picture (*.jpg *.jpeg)"}


def ask_to_save(view: QWidget, folder: Path | None = None) -> None:
    """Ask for a file name, and save the view under it."""
    kinds = _VECTOR_KINDS | _PIXEL_KINDS if isinstance(view, QGraphicsView) else _PIXEL_KINDS
    start = (folder or Path.home()) / view.accessibleName()
    name, kind = QFileDialog.getSaveFileName(view.window(), "Save the view", str(start), ";;".join(kinds.values()))
    if name:
        path = Path(name)
        if not path.suffix:
            path = path.with_suffix(next((suffix for suffix in kinds if kinds[suffix] == kind), ".png"))
            if path.exists():
                raise StudioError(f"{path} exists. To replace it, choose it by its whole name.")
        save_view(view, path)


def save_view(view: QWidget, path: Path) -> None:
    """The name's suffix chooses the format. Pixels come at twice the screen's resolution, which is enough for print."""
    suffix = path.suffix.lower()
    if suffix not in _VECTOR_KINDS:
        written = _picture(view).save(str(path))
    elif isinstance(view, QGraphicsView):
        written = _draw(view, _svg(view, path) if suffix == ".svg" else _pdf(view, path))
    else:
        raise StudioError(f"{path}: only a plot can be saved as SVG or PDF. Give a .png or .jpg name.")
    if not written:
        raise StudioError(
            f"{path} cannot be written. Give a .svg, .pdf, .png or .jpg name in a folder that you can write to."
        )


def _picture(view: QWidget) -> QImage:
    picture = QImage(view.size() * 2, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(2)
    picture.fill(QColor(theme.current.surface))
    QWidget.render(view, picture)  # A plot has a `render` of its own, for its scene.
    return picture


def _svg(view: QWidget, path: Path) -> QSvgGenerator:
    drawing = QSvgGenerator()
    drawing.setFileName(str(path))
    drawing.setTitle(view.accessibleName())
    drawing.setResolution(view.logicalDpiX())
    drawing.setSize(view.size())
    drawing.setViewBox(QRect(0, 0, view.width(), view.height()))
    return drawing


def _pdf(view: QWidget, path: Path) -> QPdfWriter:
    page = QPdfWriter(str(path))
    page.setTitle(view.accessibleName())
    page.setResolution(view.logicalDpiX())
    inches = QSizeF(view.size()) / view.logicalDpiX()
    page.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
    page.setPageMargins(QMarginsF())
    return page


def _draw(plot: QGraphicsView, device: QPaintDevice) -> bool:
    painter = QPainter()
    if not painter.begin(device):
        return False
    # Outside its export mode, pyqtgraph paints dots as small bitmaps.
    items = [item for item in plot.scene().items() if hasattr(item, "setExportMode")]
    for item in items:
        item.setExportMode(True, {"antialias": True})
    try:
        QGraphicsView.render(plot, painter, QRectF(plot.rect()), plot.viewport().rect())
    finally:
        for item in items:
            item.setExportMode(False)
    return painter.end()
