"""Random use of the real window, on every page: no exception, flat memory, and exact figures throughout.

python benchmarks/soak.py [MINUTES [SEED]]
"""

import random
import sys
import time
from pathlib import Path

from workplace import generated, scratch

IMAGES, CAPTURES = 140, 7


def prepared(path: Path) -> Path:
    """A project with sessions for protocols, and another matcher's embeddings."""
    import numpy as np

    from iris_studio import Project, import_attributes, import_scores

    dice, images = np.random.default_rng(0), np.arange(IMAGES)
    embeddings = dice.normal(size=(IMAGES, 16))[images // CAPTURES] + dice.normal(size=(IMAGES, 16))
    with Project.open(generated(path, IMAGES)) as project:
        import_attributes(project, {"session": (images % 2).tolist()})
        import_scores(project, embeddings, name="network", images=[image.name for image in project.images])
    return path


def main(minutes: float = 10, seed: float = 0) -> None:
    with scratch() as folder:
        import psutil
        from PySide6.QtWidgets import QApplication

        from iris_studio import Pairing
        from iris_studio.gui.app import faults
        from tests.analysis.oracle import assert_exact
        from tests.gui.driver import Driver
        from tests.gui.monkey import act, wander

        faults.install(QApplication([]))
        errors = []
        sys.excepthook = lambda *error: (errors.append(error), sys.__excepthook__(*error))
        app, dice, start, actions = Driver(prepared(folder / "p.h5")), random.Random(seed), time.monotonic(), 0
        pairings = Pairing(), Pairing(where={"session": 1}), Pairing(gallery={"session": 0}, probe={"session": 1})
        for tenth in range(1, 11):
            while time.monotonic() < start + 6 * minutes * tenth:
                if (roll := dice.random()) < 0.01:
                    app.viewer.set_pairing(dice.choice(pairings))
                    app.viewer.set_scores(dice.choice([None, None, "network"]))
                (wander if roll > 0.97 else act)(app, dice)
                actions += 1
            app.canvas.abandon()
            app.viewer.set_scores(None)
            app.viewer.set_pairing(Pairing())
            app.settle()
            assert_exact(app.viewer.live)
            memory, contents = psutil.Process().memory_info().rss / 1e6, app.project.contents
            print(
                f"{actions:,} actions, {len(contents.history):,} edits in {len(contents.layers)} layers, "
                f"{memory:.0f} MB, {sys.getallocatedblocks():,} Python blocks, exact",
                flush=True,
            )
        app.close()
    sys.exit(f"{len(errors)} exceptions" if errors else 0)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
