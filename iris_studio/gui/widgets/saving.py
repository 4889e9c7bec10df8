"""A view as a file: any view as pixels, and a plot as lines and text too."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRect, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QGraphicsView, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.portable_svg import make_portable

DRAWINGS = {".svg": "SVG drawing (*.svg)", ".pdf": "PDF (*.pdf)"}
_PICTURES = {".png": "PNG picture (*.png)", ".jpg": "JPEG picture (*.jpg *.jpeg)"}


def ask_file(parent: QWidget, start: Path, kinds: Mapping[str, str]) -> Path | None:
    """A file to write. `kinds` has each suffix's filter, and a name without a suffix gets that of the chosen one."""
    name, kind = QFileDialog.getSaveFileName(parent.window(), "Save", str(start), ";;".join(kinds.values()))
    if not name or Path(name).suffix:
        return Path(name) if name else None
    path = Path(name).with_suffix(next((suffix for suffix in kinds if kinds[suffix] == kind), next(iter(kinds))))
    if path.exists():
        raise StudioError(f"{path} exists. To replace it, choose it by its whole name.")
    return path


def ask_to_save(view: QWidget, folder: Path | None = None) -> None:
    """Ask for a file name, whose suffix chooses the format, and save the view under it."""
    plot = view if isinstance(view, QGraphicsView) else None
    _refuse_estimates(view)
    path = ask_file(view, (folder or Path.home()) / view.accessibleName(), DRAWINGS | _PICTURES if plot else _PICTURES)
    if path:
        _refuse_estimates(view)  # One may have come while the question was open.
    if path and plot and path.suffix.lower() in DRAWINGS:
        save_drawing(path, plot.size(), plot.accessibleName(), lambda on: paint_plot(on, plot, QRectF(plot.rect())))
    elif path:
        _save_picture(path, view)


def save_drawing(path: Path, size: QSize, title: str, paint: Callable[[QPainter], object]) -> None:
    """Write what `paint` draws, in an area of this many screen pixels, as SVG or PDF."""
    if path.suffix.lower() not in DRAWINGS:
        raise StudioError(f"{path}: give a name that ends in .svg or .pdf.")
    device: QSvgGenerator | QPdfWriter
    resolution = round(QGuiApplication.primaryScreen().logicalDotsPerInch())
    if path.suffix.lower() == ".svg":
        device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The default version cannot clip.
        device.setFileName(str(path))
        device.setSize(size)
        device.setViewBox(QRect(0, 0, size.width(), size.height()))
    else:
        device = QPdfWriter(str(path))
        inches = QSizeF(size) / resolution
        device.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
        device.setPageMargins(QMarginsF())
    device.setTitle(title)
    device.setResolution(resolution)
    painter = QPainter()
    if not painter.begin(device):
        raise StudioError(f"{path} cannot be written. Choose a folder that you can write to.")
    try:
        painter.fillRect(0, 0, size.width(), size.height(), QColor(theme.current.surface))
        paint(painter)
    finally:
        painter.end()
    if isinstance(device, QSvgGenerator):
        del device  # It holds the file open.
        make_portable(path)


def paint_plot(painter: QPainter, plot: QGraphicsView, target: QRectF) -> None:
    # Outside its export mode, pyqtgraph paints dots as small bitmaps.
    items = [item for item in plot.scene().items() if hasattr(item, "setExportMode")]
    for item in items:
        item.setExportMode(True, {"antialias": True})
    try:
        # A plot's own `render` first fits its curves to its axes, which Qt's would leave out.
        plot.render(painter, target, plot.viewport().rect())
    finally:
        for item in items:
            item.setExportMode(False)


def _refuse_estimates(view: QWidget) -> None:
    if any(each.isVisible() and each.property("estimate") for each in (view, *view.findChildren(QWidget))):
        raise StudioError("This view shows an estimate. Save it once the exact figures have taken its place.")


def _save_picture(path: Path, view: QWidget) -> None:
    """At twice the screen's resolution, which is enough for print."""
    picture = QImage(view.size() * 2, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(2)
    picture.fill(QColor(theme.current.surface))
    QWidget.render(view, picture)  # A plot has a `render` of its own, for its scene.
    if not picture.save(str(path)):
        raise StudioError(
            f"{path}: the picture cannot be written. Give a .png or .jpg name in a folder that you can write to."
        )
