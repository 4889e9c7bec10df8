"""Random use of the real window: no exception, flat memory, and exact figures at the end.

python benchmarks/soak.py [MINUTES [SEED]]
"""

import random
import sys
import time

from workplace import generated, scratch


def main(minutes: float = 10, seed: float = 0) -> None:
    with scratch() as folder:
        import psutil
        from PySide6.QtWidgets import QApplication

        from iris_studio.gui.app import faults
        from tests.analysis.oracle import assert_exact
        from tests.gui.driver import Driver
        from tests.gui.monkey import act

        faults.install(QApplication([]))
        errors = []
        sys.excepthook = lambda *error: (errors.append(error), sys.__excepthook__(*error))
        app, dice, start, actions = Driver(generated(folder / "p.h5", 140)), random.Random(seed), time.monotonic(), 0
        for tenth in range(1, 11):
            while time.monotonic() < start + 6 * minutes * tenth:
                act(app, dice)
                actions += 1
            app.canvas.abandon()
            app.settle()
            assert_exact(app.viewer.live)
            memory = psutil.Process().memory_info().rss / 1e6
            print(
                f"{actions:,} actions, {len(app.project.contents.history):,} edits, {memory:.0f} MB, exact", flush=True
            )
        app.close()
    sys.exit(f"{len(errors)} exceptions" if errors else 0)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
