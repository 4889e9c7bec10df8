"""Makes the manual's pictures from generated eyes, by following the tutorial. It needs a display of 1366 × 768.

python -m docs.make_pictures
"""

import gc
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont, ImageQt
from PySide6.QtCore import QPoint, QRect
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from scipy.spatial import KDTree

from iris_studio import Matcher, create_demo, import_layer
from iris_studio.gui.widgets import preferences, theme
from iris_studio.synthetic.eyes import generate_capture
from tests.gui.driver import Driver

HERE = Path(__file__).parent
PICTURES = HERE / "pictures"
SIZE, DRAG_STEPS = (1366, 768), 12
OUTLINE, BADGE = "#ffd83d", "#c2185b"


def paletted(*pictures: Image.Image) -> list[Image.Image]:
    """With one palette, for files a third of the size. Pillow's own choice of colours leaves bands in grey skin."""
    pixels = np.stack(pictures)
    coloured = Image.fromarray(pixels[np.ptp(pixels, axis=-1) > 1][None])
    hues = coloured.quantize(169, Image.Quantize.MAXCOVERAGE, kmeans=4).getpalette()
    palette = np.vstack([np.repeat(np.arange(0, 256, 3)[:, None], 3, axis=1), np.reshape(hues, (-1, 3))])
    results = [Image.fromarray(each) for each in KDTree(palette).query(pixels)[1].astype(np.uint8)]
    for each in results:
        each.putpalette(palette.ravel().tolist())
    return results


def save(picture: Image.Image, name: str) -> None:
    paletted(picture)[0].save(PICTURES / name, optimize=True)


def grab(app: Driver) -> Image.Image:
    app.pump()
    return ImageQt.fromqpixmap(app.window.grab()).convert("RGB")


def settled(app: Driver) -> Image.Image:
    app.settle()
    # Thumbnails are read after the first paint, and are no task to wait for.
    later = time.monotonic() + 1.5
    app.until(lambda: time.monotonic() > later and not app.window.status.cancel.isVisible())
    return grab(app)


def show(app: Driver, name: str) -> None:
    app.viewer.show(next(index for index, image in enumerate(app.project.images) if name in image.name))
    app.settle()


def hide_other_layers(app: Driver) -> None:
    app.press("1 truth")
    app.press("2 auto")


def chain() -> None:
    """An eye, its texture and its code, and the code against a genuine and an imposter one."""
    matcher = Matcher.of("lg")
    captures = [generate_capture(0, eye, capture) for eye, capture in ((33, 1), (33, 3), (4, 0))]
    own, *others = (matcher.template(each.image, each.truth) for each in captures)
    image, truth = captures[0].image, captures[0].truth
    figure = Figure(figsize=(12, 4.5), dpi=110)

    def panel(box: tuple[float, float, float, float], title: str, pixels: np.ndarray, **style):
        axes = figure.add_axes(box)
        axes.imshow(pixels, aspect="auto", **style)
        axes.set_title(title, loc="left", fontsize=12, color=theme.LIGHT.text)
        axes.set_axis_off()
        return axes

    eye = panel((0.012, 0.03, 0.377, 0.88), "1  Segment", image, cmap="gray", interpolation="bicubic")
    for rim, word, place in ((truth.pupil, "pupil", (50, 262)), (truth.limbus, "limbus", (270, 262))):
        points = rim.sample(360)
        eye.fill(*points.T, fill=False, color=OUTLINE, linewidth=2)
        eye.annotate(
            word,
            points[np.hypot(*(points - place).T).argmin()],
            place,
            ha="center",
            fontsize=12,
            bbox={"boxstyle": "round", "color": OUTLINE},
            arrowprops={"arrowstyle": "-", "color": OUTLINE, "linewidth": 1.5, "shrinkB": 0},
        )
    texture = matcher.texture(image, truth).pixels
    panel((0.41, 0.72, 0.578, 0.19), "2  Unwrap: the texture, with the pupil along the top", texture, cmap="gray")
    bits = {"cmap": ListedColormap(["#1a1e25", "#dfe4ea", "#35557f", theme.EXTRA]), "vmin": 0, "vmax": 3}
    bits["interpolation"] = "nearest"
    panel((0.41, 0.49, 0.578, 0.13), "3  Encode: the code", matcher.feature.picture(own, masks=False), **bits)
    for bottom, other, title in zip((0.26, 0.03), others, ("another image of this eye", "another eye"), strict=True):
        differing = matcher.feature.picture(own, masks=False, other=other, shift=matcher.best_shift(own, other))
        distance = matcher.compare(own, other[None])[0] / matcher.feature.levels
        title = f"4  Compare with {title}: {distance:.0%} of the bits differ (orange)"
        panel((0.41, bottom, 0.578, 0.13), title, differing, **bits)
    figure.savefig(PICTURES / "chain.png")
    save(Image.open(PICTURES / "chain.png").convert("RGB"), "chain.png")


def numbered(app: Driver) -> Image.Image:
    """The Review page, with the numbers of the table in editing.md."""

    def place(widget: QWidget) -> QRect:
        return QRect(widget.mapTo(app.window, QPoint()), widget.size())

    picture, pages, queue, canvas = settled(app), place(app.window.pages), place(app.queue), place(app.canvas)
    right = place(app.tabs).right() - 26
    spots = [
        (pages.left() + 370, pages.top() - 8),
        (place(app.protocol).right() + 24, place(app.protocol).center().y()),
        (queue.left() + 104, queue.top() + 76),
        (canvas.left() - 22, canvas.bottom() - 18),
        (canvas.left() + 30, canvas.top() + 34),
        *((right, place(each).center().y() + 2) for each in (app.figures, app.strips, app.captures)),
        (right, place(app.tabs).top() + 18),
    ]
    badge, font = Image.new("RGBA", (128, 128)), ImageFont.truetype(findfont("DejaVu Sans:bold"), 76)
    for number, (x, y) in enumerate(spots, 1):
        pen = ImageDraw.Draw(badge)
        pen.ellipse((0, 0, 127, 127), BADGE, "white", 8)
        pen.text((64, 64), str(number), "white", font, "mm")
        small = badge.resize((32, 32), Image.Resampling.LANCZOS)
        picture.paste(small, (x - 16, y - 16), small)
    return picture


def drag_to_the_limbus(app: Driver) -> None:
    """The README's animation. The edit is dropped afterwards."""
    start = app.shape.limbus.sample(16)[1]
    outwards = (start - app.shape.limbus.centre) / app.shape.limbus.radius
    way = outwards * (app.project.entry("truth", app.viewer.image).limbus.radius - app.shape.limbus.radius)
    app.drag(start, start + 0.1 * way, release=False)
    frames = []
    for share in (1 - np.cos(np.linspace(0, np.pi, DRAG_STEPS))) / 2:
        spot = app.spot(start + share * way)
        QTest.mouseMove(app.canvas, spot)
        frame, (x, y) = grab(app), app.canvas.mapTo(app.window, spot).toTuple()
        ImageDraw.Draw(frame).polygon([(x, y), (x, y + 22), (x + 6, y + 16), (x + 15, y + 16)], "white", "black")
        frames.append(frame)
    app.canvas.abandon()
    app.release(start)
    first, *rest = paletted(*frames)
    durations = [1400, *[130] * (DRAG_STEPS - 2), 2200]
    first.save(PICTURES / "workbench.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def main(folder: Path) -> None:
    os.environ["IRIS_STUDIO_HOME"] = str(folder)
    chain()
    with create_demo(folder / "demo.h5") as project:
        import_layer(project, HERE / "practice.csv", layer="practice")
    preferences.remember("theme", "dark")
    preferences.remember("author", "student")
    preferences.remember("has dragged", True)
    app = Driver(folder / "demo.h5", SIZE)
    app.choose(app.window.pages.settings.layer, "practice")
    app.settle()
    app.key("W")
    show(app, "G017R02")
    hide_other_layers(app)
    settled(app)
    drag_to_the_limbus(app)

    app.window.commands["theme light"].trigger()
    app.settle()
    hide_other_layers(app)
    show(app, "G008L03")
    save(numbered(app), "window.png")
    show(app, "G005L04")
    app.tab("Eye")
    save(settled(app), "review.png")

    show(app, "G017R02")
    app.key("T")
    app.settle()
    app.page("Diagnose")
    app.settle()
    app.press("Propose mends")
    save(settled(app), "diagnose.png")
    app.key("Return")
    app.settle()

    app.page("Teach")
    app.settle()
    app.key("Right", "Right")
    save(settled(app), "teach.png")

    app.press("Blind")
    app.opened.layers.start("drawn")
    show(app, "G008L03")
    for key in ("G", "Shift+M"):
        app.key(key)
        app.settle()
    save(settled(app), "annotate.png")
    app.close()


if __name__ == "__main__":
    gc.disable()
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
