"""Makes the README's screenshot and animation, from generated eyes. It needs a display."""

import gc
import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageQt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from iris_studio import create_demo
from iris_studio.gui.widgets import preferences
from tests.gui.driver import Driver

HERE = Path(__file__).parent
STEPS, WIDTH = 14, 1000


def picture(app: Driver) -> Image.Image:
    app.pump()
    return ImageQt.fromqpixmap(app.window.grab()).convert("RGB")


def main(folder: str) -> None:
    os.environ["IRIS_STUDIO_HOME"] = folder
    create_demo(Path(folder, "demo.h5")).close()
    preferences.remember("theme", "dark")
    preferences.remember("has dragged", True)
    app = Driver(Path(folder, "demo.h5"), (1440, 860))
    app.viewer.show(app.queue.content.images[5])
    app.settle()
    inner, outer = (rim.sample(16)[1] for rim in (app.shape.pupil, app.shape.limbus))
    app.drag(outer, outer + (inner - outer) * 0.02, release=False)
    frames = []
    for way in 0.36 * (1 - np.cos(np.linspace(0.3, np.pi, STEPS))):
        spot = app.spot(outer + (inner - outer) * way)
        QTest.mouseMove(app.canvas, spot)
        frame, (x, y) = picture(app), app.canvas.mapTo(app.window, spot).toTuple()
        ImageDraw.Draw(frame).polygon([(x, y), (x, y + 22), (x + 6, y + 16), (x + 15, y + 16)], "white", "black")
        frames.append(frame.resize((WIDTH, WIDTH * frame.height // frame.width), Image.Resampling.LANCZOS))
    palette = frames[-1].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames + frames[-2:0:-1])
    durations = ([900] + [90] * (STEPS - 2)) * 2
    first.save(HERE / "drag.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    app.canvas.abandon()
    app.release(outer)
    app.window.commands["theme light"].trigger()
    app.page("Teach")
    app.settle()
    app.key("Right", "Right")
    app.settle()
    app.until(lambda: not app.window.status.cancel.isVisible())
    picture(app).save(HERE / "consistency.png", optimize=True)
    app.close()


if __name__ == "__main__":
    gc.disable()
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
