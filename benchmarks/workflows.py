"""Whole jobs through the Python API, the command line and the window, on generated images.

python benchmarks/workflows.py IMAGES [JOB …] [--by api,command,window] [--feature lg] [--keep FOLDER]

Each job starts as after a `verify`: the layer's scores are cached, and nothing else is. The API's time leaves out
starting Python and opening the project. One window does all jobs in turn. FOLDER keeps the project and those scores
for another run.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from workplace import COMMAND, generated, roughened, run_measured, scratch, seconds

import iris_studio as studio

WAYS = ("api", "command", "window")
STUDIED = ("accuracy", "recognition", "significance", "diagnosis")
SOURCES = ["rough", "second", "third"]
SESSIONS = {"gallery": {"session": 1}, "probe": {"session": 2}}


class Job(NamedTuple):
    api: Callable[[Any, str], object]
    """Takes the project and the feature."""
    commands: list[str]
    window: Callable[[Any], object]
    """Takes the driver, and starts the work."""


def prepare(path: Path) -> None:
    """What the jobs need besides `truth` and `rough`. The examples to learn from have a wider limbus than `auto`'s."""
    from iris_studio.project.layers import Layer

    with studio.Project.open(path) as project:
        names, few = [image.name for image in project.images], range(0, len(project), len(project) // 30)[:30]
        eyes = np.unique([identity.label for identity in project.identities], return_inverse=True)[1]
        dice, sessions = np.random.default_rng(0), path.with_suffix(".sessions.csv")
        embeddings = dice.normal(size=(eyes.max() + 1, 512))[eyes] + 2 * dice.normal(size=(len(eyes), 512))
        np.save(path.with_suffix(".npy"), embeddings.astype(np.float32))
        path.with_suffix(".txt").write_text("\n".join(names))
        listed = (f"{names[at - step]},{name}\n" for at, name in enumerate(names) for step in (1, 2, 9, 17, 23))
        path.with_suffix(".csv").write_text("first,second\n" + "".join(listed))
        sessions.write_text("image,session\n" + "".join(f"{name},{1 + at % 2}\n" for at, name in enumerate(names)))
        studio.import_attributes(project, sessions)
        truths, wider = {image: project.entry("truth", image) for image in few}, studio.Distortion(limbus=1.2)
        project.add_layer(Layer("examples", entries={image: wider.apply(one) for image, one in truths.items()}))
        project.add_layer(Layer("corrected", entries=truths, base="rough"))
        for seed, name in enumerate(SOURCES[1:], 2):
            project.add_layer(Layer(name, entries=roughened(project, seed)))


def learn(project: Any, _: str) -> None:
    studio.learn(project, "examples", "model.onnx")
    studio.segment(project, model="model.onnx", processes=True)


def paint(project: Any, feature: str) -> None:
    noise = np.zeros(project.pixels(1).shape, bool)
    noise[170:190] = True
    change = project.edit_of("rough", {1: replace(project.entry("rough", 1), noise=studio.Mask.of(noise))}, "Paint")
    project.apply(change)
    studio.verify(project, change.layer, feature=feature)


def rate_embeddings(project: Any, _: str) -> None:
    studio.import_scores(project, "project.npy", name="outside", images="project.txt")
    studio.verify(project, scores="outside")


def rate_groups(project: Any, feature: str) -> None:
    for group in studio.verify(project, "rough", feature=feature, by="session").groups.values():
        group.intervals()


def study(*experiments: str) -> Job:
    def api(project: Any, feature: str) -> None:
        from iris_studio.study.plan import StudyPlan
        from iris_studio.study.report import write_report
        from iris_studio.study.run import run_study

        plan = StudyPlan(("rough",), (feature,), "truth", experiments, shifts=None, masks=None)
        write_report([run_study(project, plan)], Path("report"), formats=["html"])

    def window(app: Any) -> None:
        app.page("Study")
        for name, box in (item for boxes in app.study_page.boxes.values() for item in boxes.items()):
            box.setChecked(name in ("rough", app.viewer.matcher.name, *experiments))
        app.click(app.study_page.start)

    options = f"--own-protocol --experiment {','.join(experiments)} --format html --out report"
    return Job(api, [f"study --layer rough --feature FEATURE {options}"], window)


def protocol(options: str, **pairing: Any) -> Job:
    def window(app: Any) -> None:
        def checked(_: object) -> studio.Pairing:
            """In the background, as the dialog does it."""
            (chosen := studio.Pairing(**pairing)).protocol(app.project.contents)
            return chosen

        app.viewer.tasks.run("protocol", "", checked, app.viewer.set_pairing)

    return Job(
        lambda project, feature: studio.verify(project, "rough", feature=feature, pairing=studio.Pairing(**pairing)),
        [f"verify --layer rough --feature FEATURE {options}"],
        window,
    )


def paint_in_window(app: Any) -> None:
    ring = (app.shape.pupil.sample(16) + app.shape.limbus.sample(16)) / 2
    app.canvas.setFocus()
    app.key("Shift+N", "K")
    app.drag(ring[1], ring[3])


def rate_embeddings_in_window(app: Any) -> None:
    from iris_studio.gui.dialogs.scores import ScoresDialog

    dialog = ScoresDialog(app.window, app.window.opened)
    dialog.images.set_path("project.txt")
    dialog.source.set_path("project.npy")
    app.until(dialog.ok.isEnabled)
    app.click(dialog.ok)


def mend_in_window(app: Any) -> None:
    app.page("Diagnose")
    app.click(app.mend.propose)


def prove_in_window(app: Any) -> None:
    app.mend.proof.prove()
    app.until(lambda: app.mend.proof.proof, 3600)


JOBS = {
    "queue": Job(
        lambda project, feature: studio.review_queue(project, "rough", matcher=studio.Matcher.of(feature)),
        ["outliers --layer rough --feature FEATURE"],
        lambda app: app.assessment.rerank(),
    ),
    "painting": Job(paint, [], paint_in_window),
    "quality": Job(
        lambda project, _: studio.quality(project, "rough"),
        ["quality --layer rough"],
        lambda app: (app.page("Evaluate"), app.tab("Images")),
    ),
    "gallery": protocol("--gallery session=1 --probe session=2", **SESSIONS),
    "pairs": protocol("--pairs project.csv", pairs="project.csv"),
    "groups": Job(
        rate_groups,
        ["verify --layer rough --feature FEATURE --by session"],
        lambda app: (app.page("Evaluate"), app.tab("Groups")),
    ),
    "diagnosis": Job(
        lambda project, feature: studio.diagnose(project, "rough", matcher=studio.Matcher.of(feature)),
        ["diagnose --layer rough --feature FEATURE"],
        lambda app: app.page("Diagnose"),
    ),
    "mending": Job(
        lambda project, feature: studio.mend(project, "rough", "mended", matcher=studio.Matcher.of(feature)),
        ["mend --layer rough --into mended --feature FEATURE"],
        mend_in_window,
    ),
    "proof": Job(
        lambda project, feature: studio.prove(project, "corrected", truth="truth", matcher=studio.Matcher.of(feature)),
        [],
        prove_in_window,
    ),
    "study": study(*STUDIED),
    "sweep": study("limbus"),
    "scores": Job(
        rate_embeddings,
        ["scores project.npy --name outside --images project.txt", "verify --scores outside"],
        rate_embeddings_in_window,
    ),
    "consensus": Job(
        lambda project, _: studio.consensus(project, SOURCES, "fused", processes=True),
        [f"consensus --layer {' --layer '.join(SOURCES)} --into fused"],
        lambda app: app.layers.fuse(SOURCES, "fused", None),
    ),
    "learning": Job(
        learn,
        ["learn --layer examples --out model.onnx", "segment --model model.onnx"],
        lambda app: app.batches.learn(),
    ),
}
LAYER_IN_VIEW = {"proof": "corrected", "learning": "examples"}


def api(feature: str, name: str) -> None:
    with studio.Project.open("project.h5") as project:
        print(seconds(lambda: JOBS[name].api(project, feature)))


def window(feature: str, *names: str) -> None:
    """A job ends when all that it set off has, such as the figures and the queue of a new layer."""
    from frames import SIZE
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from iris_studio.gui.widgets import preferences
    from tests.gui.driver import Driver

    ticks: list[float] = []
    timer = QTimer(QApplication([]), interval=1, timeout=lambda: ticks.append(time.perf_counter()))
    timer.start()
    matcher, identity = studio.Matcher.of(feature), studio.Project.open("project.h5", write=False).contents.id
    kept = {"name": feature, "shifts": matcher.shifts, "masks": matcher.masks}
    preferences.remember(f"project/{identity}", {"layer": "rough", "matcher": kept})
    app = Driver(Path("project.h5"), SIZE)
    for name in names:
        app.viewer.set_layer(LAYER_IN_VIEW.get(name, "rough"))
        app.settle()
        ticks[:] = [time.perf_counter()]
        JOBS[name].window(app)
        app.until(lambda: app.window.tasks.idle, 3600)
        app.settle()
        ticks.append(time.perf_counter())
        pause = 1000 * np.diff(ticks).max()
        print(f"{name:11}{'window':8}{ticks[-1] - ticks[0]:8.2f} s, longest pause {pause:.0f} ms", flush=True)
        app.page("Review")
        app.viewer.set_scores(None)
        app.viewer.set_pairing(studio.Pairing())
    app.close()


def main(images: int, jobs: list[str], ways: list[str], feature: str, keep: Path | None) -> None:
    with scratch() as folder:
        kept, place = (keep or folder).resolve() / str(images), folder / "place"
        if not kept.exists():
            (building := kept.with_suffix(".partial")).mkdir(parents=True)
            prepare(generated(building / "project.h5", images))
            building.rename(kept)
        os.environ["IRIS_STUDIO_HOME"] = "home"
        run_measured([*COMMAND, "verify", "project.h5", "--layer", "rough", "--feature", feature], kept)
        print(f"{images:,} images, {feature}", flush=True)

        def afresh() -> Path:
            shutil.rmtree(place, ignore_errors=True)
            return shutil.copytree(kept, place)

        for name in jobs:
            lines = [line.replace("FEATURE", feature).split() for line in JOBS[name].commands]
            commands = [[*COMMAND, verb, "project.h5", *rest] for verb, *rest in lines]
            for way, steps in (("api", [[sys.executable, __file__, "api", feature, name]]), ("command", commands)):
                if way in ways and steps and afresh():
                    runs = [run_measured(step, place) for step in steps]
                    taken = float(runs[0].output) if way == "api" else sum(run.seconds for run in runs)
                    cpu, memory = sum(run.cpu for run in runs), max(run.megabytes for run in runs)
                    print(f"{name:11}{way:8}{taken:8.2f} s; the process {cpu:.1f} CPU s, {memory:.0f} MB", flush=True)
        if "window" in ways:
            subprocess.run([sys.executable, __file__, "window", feature, *jobs], cwd=afresh(), check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["api", *rest]:
            api(*rest)
        case ["window", *rest]:
            window(*rest)
        case _:
            parser = argparse.ArgumentParser(usage=__doc__, epilog=f"The jobs: {', '.join(JOBS)}.")
            parser.add_argument("images", type=int)
            parser.add_argument("jobs", nargs="*")
            parser.add_argument("--by", default=",".join(WAYS))
            parser.add_argument("--feature", default="studio")
            parser.add_argument("--keep", type=Path)
            given = parser.parse_args()
            if unknown := {*given.jobs} - {*JOBS} | {*given.by.split(",")} - {*WAYS}:
                parser.error(f"unknown: {', '.join(unknown)}")
            main(given.images, given.jobs or list(JOBS), given.by.split(","), given.feature, given.keep)
