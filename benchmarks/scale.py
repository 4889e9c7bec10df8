"""Each feature through the API, the command line and the window, on generated images.

python benchmarks/scale.py IMAGES [PROJECT]      such as 50, 2639 or 26390; PROJECT keeps the images for another run
python benchmarks/scale.py codes                 all pairs of 64,980 lg codes, the size of ND-0405
"""

import subprocess
import sys
import time
from pathlib import Path

from workplace import command_seconds, copied, forget_cache, generated, scratch, seconds

ND_0405 = 64_980


def pairs_seconds(count: int) -> float:
    import numpy as np

    from iris_studio import Matcher
    from iris_studio.recognition.pairs.blocks import Side, tally_pairs
    from iris_studio.synthetic.eyes import generate_capture

    # Speed depends on the length of the codes' runs, so these are rows of generated eyes' codes, shuffled and turned.
    captures = [generate_capture(0, eye, 0) for eye in range(10)]
    rows = (
        np.array([Matcher.paper().template(each.image, each.truth) for each in captures]).reshape(-1, 8).view(np.uint8)
    )
    rows = np.vstack([np.roll(rows, turn, axis=1) for turn in range(64)]).view(np.uint64)
    codes = rows[np.random.default_rng(0).integers(len(rows), size=(count, 20))].reshape(count, -1)
    side = Side.of(codes, np.arange(count) // 7)
    tally_pairs(Matcher.paper(), side[:400])
    return seconds(lambda: tally_pairs(Matcher.paper(), side))


def api_and_commands(path: Path, folder: Path) -> None:
    import iris_studio as studio
    from iris_studio.gui.widgets import preferences
    from iris_studio.project.layering import plan_layer

    project, table = studio.Project.open(path, write=False), folder / "rough.csv"
    lg = studio.Matcher.paper()
    studio.unwrap(project.pixels(0), project.entry("truth", 0))
    pairs_seconds(400)
    layer, truth = ("--layer", "rough"), ("--truth", "truth")
    jobs = {
        "open, info": (lambda: studio.Project.open(path, write=False), ("info",)),
        "accuracy": (lambda: studio.accuracy(project, "rough", "truth"), ("accuracy", *layer, *truth)),
        "export csv": (
            lambda: studio.export(project, table, layer="rough", format="csv"),
            ("export", table, *layer, "--format", "csv", "--overwrite"),
        ),
        "import csv": (lambda: plan_layer(project, table), ("import", table, "--layer", "again", "--dry-run")),
        "verify lg": (lambda: studio.verify(project, "rough", feature="lg"), None),
        "verify lg, cached": (
            lambda: studio.verify(project, "rough", feature="lg"),
            ("verify", *layer, "--feature", "lg"),
        ),
        "queue, lg cached": (lambda: studio.review_queue(project, "rough", matcher=lg), None),
    }
    forget_cache()
    print(f"{'':20}{'API':>9}{'command':>10}")
    for name, (call, arguments) in jobs.items():
        line = f"{name:20}{seconds(call):7.2f} s"
        print(line + (f"{command_seconds(arguments[0], path, *arguments[1:]):8.2f} s" if arguments else ""), flush=True)
    for name, arguments in (("verify", layer), ("outliers", layer), ("segment", ())):
        print(f"{name + ', default':29}{command_seconds(name, path, *arguments):8.2f} s", flush=True)

    state = {"layer": "rough", "matcher": {"name": "lg", "shifts": 7, "masks": False}}
    preferences.remember(f"project/{project.contents.id}", state)


def window(path: Path, started: float) -> None:
    """In a process of its own, so that the start and the memory are the window's alone."""
    import psutil
    from PySide6.QtWidgets import QApplication

    from iris_studio.gui.app import faults
    from tests.gui.driver import Driver

    faults.install(QApplication([]))
    sys.excepthook = sys.__excepthook__
    app, process = Driver(size=(1600, 950)), psutil.Process()
    app.window.opener.open(path)
    app.until(lambda: app.window.pages and app.canvas.pixels is not None)
    print(f"window: first image {time.time() - started:.2f} s after the start")
    app.until(lambda: app.viewer.live.exact)
    print(f"window: exact figures {time.time() - started:.2f} s")
    memory = []
    app.until(lambda: memory.append(process.memory_info().rss) or app.assessment.queue)
    app.settle()
    print(f"window: ranked queue {time.time() - started:.2f} s")
    import frames

    print(f"window: drag with lg, {frames.summary(frames.drag_frames(app)[0])}")
    print(f"window: next image, {frames.summary(frames.next_image_frames(app))}")
    print(f"window: scrolling, {frames.summary(frames.scroll_frames(app))}")
    edits = frames.frame_times(lambda number: app.key("Left" if number % 2 else "Right"), 30)
    print(f"window: a finished edit, {frames.summary(edits)}")
    most = max(*memory, process.memory_info().rss) / 1e9
    print(f"window: save {seconds(app.project.save):.2f} s; most memory {most:.2f} GB")
    app.close()


def main(images: int, kept: Path | None) -> None:
    with scratch() as folder:
        if kept and not kept.exists():
            generated(kept, images)
        path = copied(kept, folder) if kept else generated(folder / "generated.h5", images)
        print(f"{images:,} images")
        api_and_commands(path, folder)
        subprocess.run([sys.executable, __file__, "window", path, str(time.time())], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["codes"]:
            small = min(pairs_seconds(2639) for _ in range(3))
            print(f"2,639 codes: {small:.2f} s", flush=True)
            for count in (26_390, ND_0405):
                print(
                    f"{count:,} codes: {(taken := pairs_seconds(count)):.1f} s, {taken / small:.0f}× that", flush=True
                )
        case ["window", path, started]:
            window(Path(path), float(started))
        case [images, *kept]:
            main(int(images), Path(kept[0]) if kept else None)
        case _:
            sys.exit(__doc__)
