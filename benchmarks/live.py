"""A drag frame, the next image and a whole-set what-if, each beside its yardstick.

python benchmarks/live.py [PROJECT LAYER]      by default, 2,639 generated images
"""

import sys
from functools import partial
from itertools import product
from pathlib import Path

from workplace import command_seconds, copied, forget_cache, generated, scratch, seconds


def main(path: Path, layer: str) -> None:
    import frames
    import numpy as np
    from frames import p95, summary
    from PySide6.QtWidgets import QApplication
    from yardstick import faiss_rate

    from iris_studio import Distortion, Matcher, verify
    from iris_studio.gui.app import faults
    from tests.gui.driver import Driver

    faults.install(QApplication([]))
    sys.excepthook = sys.__excepthook__
    app = Driver(path, frames.SIZE)
    app.viewer.set_layer(layer)
    trial = frames.trial_frames(app.project.pixels(0), app.shape)
    app.activate()
    print(f"{len(app.project):,} images\npyqtgraph trial      {summary(trial)}")
    for matcher, page in product((Matcher.paper(), Matcher.of()), ("Review", "Evaluate")):
        app.page(page)
        app.viewer.set_matcher(matcher)
        app.settle()
        dragged, repainted = frames.drag_frames(app)
        stepped = frames.next_image_frames(app)
        print(f"{matcher}, on {page}\n  repaint only       {summary(repainted)}")
        ratios = f"{p95(dragged) / p95(repainted):.2f}× a repaint, {p95(dragged) / p95(trial):.2f}× the trial"
        print(f"  drag               {summary(dragged)}: {ratios}")
        print(f"  next image         {summary(stepped)}: {p95(stepped) / p95(dragged):.1f} drag frames")
    app.settle()
    project, faiss = app.project, len(app.project) * (len(app.project) - 1) / 2 / faiss_rate()
    print(f"faiss.hammings, lg's comparisons alone, one core: {faiss:.2f} s")
    scales, features = [Distortion(limbus=scale) for scale in (0.7, 0.8, 0.9, 1.1, 1.2)], ("lg", "studio")
    for feature in features:
        taken = np.median([seconds(partial(verify, project, layer, feature=feature, distortion=one)) for one in scales])
        print(f"whole-set what-if with {feature}: {taken:.2f} s, {taken / faiss:.2f}× that")
    app.close()
    forget_cache()
    for feature in features:
        command = "verify", path, "--layer", layer, "--feature", feature, "--scale-limbus"
        taken = np.median([command_seconds(*command, scale) for scale in (0.7, 0.8, 0.9)])
        print(f"as a process, with {feature}: {taken:.2f} s, {taken / faiss:.2f}× that")


if __name__ == "__main__":
    with scratch() as folder:
        if sys.argv[1:]:
            main(copied(Path(sys.argv[1]), folder), sys.argv[2])
        else:
            main(generated(folder / "generated.h5", 2639), "rough")
