"""How soon the help and the window appear, and how the window behaves while its kernels first compile."""

import os
import subprocess
import sys
from statistics import median

from workplace import COMMAND, generated, scratch, seconds

# Each script leaves as soon as its first window has been painted.
_LEAVE = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
run = QApplication.exec
def leave(*_):
    QApplication.processEvents()
    QTimer.singleShot(0, lambda: os._exit(0))
    run()
QApplication.exec = leave
"""
_BARE = _LEAVE + "import pyqtgraph as pg; pg.mkQApp(); plot = pg.PlotWidget(); plot.show(); QApplication.exec()"
_OURS = _LEAVE + "from iris_studio.cli import main; main()"
_FIRST_START = """
import sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from iris_studio.gui.app import faults
from tests.gui.driver import Driver
faults.install(QApplication([]))
app, beats = Driver(), []
app.window.opener.open(Path(sys.argv[1]))
app.until(lambda: app.window.pages)
app.until(lambda: beats.append(time.perf_counter()) or (app.viewer.live.exact and app.assessment.queue))
gaps = sorted(1000 * (later - earlier) for earlier, later in zip(beats, beats[1:]))
print(f"first start: ready after {beats[-1] - beats[0]:.1f} s of compiling; the event loop's pauses meanwhile:",
      f"99th percentile {gaps[len(gaps) * 99 // 100]:.0f} ms, longest {gaps[-1]:.0f} ms")
app.close()
"""


def compare(name: str, ours: list[str], yardstick: list[str]) -> None:
    def once(command: list[str]) -> float:
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    own, bare = map(median, zip(*((once(ours), once(yardstick)) for _ in range(11)), strict=True))
    print(f"{name}: {1000 * own:.0f} ms against {1000 * bare:.0f} ms, {own / bare:.2f}×")


if __name__ == "__main__":
    with scratch() as folder:
        python = [sys.executable, "-c"]
        compare("--help, against importing Click", [*COMMAND, "--help"], [*python, "import click"])
        compare("window, against an empty pyqtgraph plot", [*python, _OURS], [*python, _BARE])
        uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        subprocess.run([*python, _FIRST_START, generated(folder / "p.h5", 200)], env=uncompiled, check=True)
