"""Frame times of the real window, from the event to the painted result."""

import time
from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.matcher import Matcher
from tests.gui.driver import Driver

SIZE, FRAMES = (1600, 950), 200


def frame_times(step: Callable[[int], object], count: int = FRAMES) -> np.ndarray:
    """Milliseconds for each step and the painting that it causes."""
    times = []
    for number in range(-10, count):
        start = time.perf_counter()
        step(number)
        # pyqtgraph turns a change of its scene into a repaint one round later.
        for _ in range(2):
            QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - start))
    return np.array(times[10:])


def drag_frames(app: Driver) -> tuple[np.ndarray, np.ndarray]:
    """Frames of a limbus drag, and frames that only repaint the same panels. The two alternate in batches."""
    point = app.shape.limbus.sample(8)[3]
    app.drag(point, point + 3, release=False)
    start = app.spot(point)
    figures, plots = app.figures, (app.distributions.plot, app.error_curve.plot)
    panels = [app.canvas, app.strips.texture, app.strips.code, app.captures, app.stage.accuracy, figures.errors]
    panels += [*figures.values.values(), *figures.changes.values(), *(plot.viewport() for plot in plots)]

    def move(number: int) -> None:
        before = app.viewer.live.figures
        QTest.mouseMove(app.canvas, start + QPoint(5 + number % 30, -(number // 30) - batch))
        assert app.viewer.live.exact and app.viewer.live.figures is not before

    dragged, repainted = [], []
    for batch in range(4):  # noqa: B007
        dragged += list(frame_times(move, FRAMES // 2))
        repainted += list(frame_times(lambda _: [panel.update() for panel in panels], FRAMES // 2))
    app.canvas.setFocus()
    app.key("Escape")
    app.release(point)
    return np.array(dragged), np.array(repainted)


def next_image_frames(app: Driver) -> np.ndarray:
    def step(_: int) -> None:
        before = app.viewer.image
        QTest.keyClick(app.canvas, "n")
        assert app.viewer.image != before

    app.viewer.show(app.queue.content.images[0])
    app.canvas.setFocus()
    return frame_times(step, min(60, len(app.project) - 12))


def scroll_frames(app: Driver) -> np.ndarray:
    bar = app.queue.list.verticalScrollBar()
    return frame_times(lambda number: bar.setValue(bar.maximum() // 2 + 40 * number))


def trial_frames(image: np.ndarray, shape: Segmentation) -> np.ndarray:
    """The least that pyqtgraph needs: an image, four outlines, a texture, a code and a histogram."""
    window = pg.GraphicsLayoutWidget(size=SIZE)
    eye, pictures = window.addViewBox(0, 0, rowspan=3, lockAspect=True, invertY=True), [pg.ImageItem(), pg.ImageItem()]
    outlines = [pg.PlotCurveItem(pen=pg.mkPen("y", width=2), antialias=True) for _ in range(4)]
    for item in (pg.ImageItem(image), *outlines):
        eye.addItem(item)
    for place, picture in enumerate(pictures):
        window.addViewBox(place, 1).addItem(picture)
    histogram, matcher = window.addPlot(2, 1).plot(fillLevel=0, brush="b"), Matcher.paper()
    window.show()

    def step(number: int) -> None:
        moved = shape.edited(limbus=shape.limbus.scaled(1 + number % 30 / 300))
        for outline, rim in zip(outlines, (shape.pupil, shape.limbus, moved.pupil, moved.limbus), strict=True):
            outline.setData(*rim.outline().T)
        texture = matcher.texture(image, moved)
        pictures[0].setImage(texture.pixels)
        pictures[1].setImage(matcher.feature.picture(matcher.encode(texture), masks=False))
        histogram.setData(np.arange(257), np.bincount(texture.pixels.ravel(), minlength=256), stepMode="center")

    times = frame_times(step)
    window.close()
    return times


def p95(times: np.ndarray) -> float:
    return float(np.percentile(times, 95))


def summary(times: np.ndarray) -> str:
    return f"median {np.median(times):5.1f} ms, 95th percentile {p95(times):5.1f} ms"
