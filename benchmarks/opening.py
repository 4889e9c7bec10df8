"""From a project's first image to its estimate and its exact figures, with nothing cached; and the window's memory.

python benchmarks/opening.py IMAGES | PROJECT LAYER      such as 2639 or 26390 generated images
"""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from workplace import copied, forget_cache, generated, scratch


def window(path: Path, layer: str, identifier: str) -> None:
    """In a process of its own, so that the start and the memory are the window's alone."""
    import psutil
    from PySide6.QtWidgets import QApplication

    from iris_studio.gui.app import faults
    from iris_studio.gui.widgets import preferences
    from tests.gui.driver import Driver

    faults.install(QApplication([]))
    sys.excepthook = sys.__excepthook__
    preferences.remember(f"project/{identifier}", {"layer": layer})
    app, process, memory = Driver(size=(1600, 950)), psutil.Process(), [0]

    def timed(title: str, change: Callable[[], object]) -> None:
        start, spent, live, shown = time.perf_counter(), time.process_time(), app.viewer.live, None
        change()
        print(title)
        while not live.exact:
            app.until(lambda shown=shown: live.exact or (live.estimate_holds and live.estimate is not shown), 3600)
            app.pump()
            shown, taken = (
                live.estimate,
                f"{time.perf_counter() - start:6.2f} s ({time.process_time() - spent:.2f} CPU)",
            )
            print(f"  {taken}  EER {app.figures.values['eer'].text} {shown.basis if shown else ''}", flush=True)
        for _ in range(2):
            app.until(lambda: memory.append(process.memory_info().rss) or app.window.tasks.idle, 3600)
            app.pump()

    app.window.opener.open(path)
    app.until(lambda: app.window.pages)
    timed(f"{len(app.project):,} images, from the first one on the screen", list)
    print(f"memory once the queue is ranked: {memory[-1] / 1e6:.0f} MB, at most {max(memory) / 1e6:.0f} MB", flush=True)

    from iris_studio import Distortion, Matcher
    from iris_studio.gui.state.viewer import Scope

    timed("lg", lambda: app.viewer.set_matcher(Matcher.paper()))
    timed("other shifts", lambda: app.viewer.set_matcher(replace(Matcher.paper(), shifts=4)))
    timed("a whole-set what-if", lambda: app.viewer.set_what_if(Distortion(limbus=0.5), Scope.ALL))
    print(f"memory after all this: {memory[-1] / 1e6:.0f} MB, at most {max(memory) / 1e6:.0f} MB")
    app.close()


def main(path: Path, layer: str) -> None:
    from iris_studio import Project

    forget_cache()
    identifier = Project.open(path, write=False).contents.id
    subprocess.run([sys.executable, __file__, "window", path, layer, identifier], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["window", path, layer, identifier]:
            window(Path(path), layer, identifier)
        case [images]:
            with scratch() as folder:
                main(generated(folder / "generated.h5", int(images)), "rough")
        case [path, layer]:
            with scratch() as folder:
                main(copied(Path(path), folder), layer)
        case _:
            sys.exit(__doc__)
