"""Frames of a brush stroke beside those of a drag, with the whole set's figures exact in each.

python benchmarks/painting.py [PROJECT LAYER]      by default, 2,639 generated images
"""

import sys
from collections import defaultdict
from pathlib import Path

from workplace import copied, generated, scratch

ROUNDS, STEPS = 5, 50
CASES = {
    "drag, masks hidden": ("hidden", ["V"]),
    "drag, masks filled": ("fill", ["V"]),
    "drag, masks outlined": ("outline", ["V"]),
    "brush on the noise": ("fill", ["Shift+N", "K"]),
    "eraser on the region": ("fill", ["Shift+R", "Z"]),
}


def main(path: Path, layer: str) -> None:
    import numpy as np
    from frames import SIZE, frame_times, summary
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from iris_studio.gui.editor.mask_view import Look
    from tests.gui.driver import Driver

    QApplication([])
    app = Driver(path, SIZE)
    app.viewer.set_layer(layer)
    app.viewer.show(1)
    app.settle()
    inner, outer = app.shape.pupil.sample(240), app.shape.limbus.sample(240)
    arc = np.roll((inner + outer) / 2, 30, axis=0)[: STEPS + 11]
    outwards = outer[0] + np.arange(STEPS + 11)[:, None] % 20 * (0.7, 0)
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for title, (look, keys) in CASES.items():
            way, figures = outwards if keys == ["V"] else arc, []

            def move(step: int, way: np.ndarray = way, figures: list = figures) -> None:
                before = app.viewer.live.figures
                QTest.mouseMove(app.canvas, app.spot(way[step + 11]))
                figures.append(app.viewer.live.exact and app.viewer.live.figures is not before)

            app.canvas.setFocus()
            app.key(*keys)
            app.canvas.show_masks(Look(look))
            app.drag(way[0], way[0], release=False)
            # A move that changes no pixel is no frame.
            times[title] += list(frame_times(move, STEPS)[np.array(figures[10:])])
            app.key("Escape")
            app.release(way[0])
    print(f"{len(app.project):,} images, {app.viewer.matcher}")
    for title, each in times.items():
        print(f"{title:22} {summary(np.array(each))}, of {len(each)} frames")
    app.close()


if __name__ == "__main__":
    with scratch() as folder:
        if sys.argv[1:]:
            main(copied(Path(sys.argv[1]), folder), sys.argv[2])
        else:
            main(generated(folder / "generated.h5", 2639), "rough")
