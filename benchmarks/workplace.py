"""A scratch folder, generated projects and timed commands for the benchmarks."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

COMMAND = [sys.executable, "-m", "iris_studio"]


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder that also takes the place of the user's cache and settings, with threads as the command sets them."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["IRIS_STUDIO_HOME"] = str(Path(folder, "home"))
        yield Path(folder)


def forget_cache() -> None:
    shutil.rmtree(Path(os.environ["IRIS_STUDIO_HOME"], "cache"), ignore_errors=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command_seconds(*arguments: object) -> float:
    return seconds(lambda: subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True))


class Measured(NamedTuple):
    output: str
    seconds: float
    cpu: float
    megabytes: float


def run_measured(arguments: Sequence[object], folder: Path | None = None) -> Measured:
    """Run a process that must succeed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, arguments)), cwd=folder, stdout=output, stderr=errors)
        _, process.returncode, used = os.wait4(process.pid, 0)
        taken = time.perf_counter() - start
        for file in (output, errors):
            file.seek(0)
        if process.returncode:
            sys.exit(f"{arguments} failed:\n{errors.read()}")
        return Measured(output.read(), taken, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def generated(path: Path, images: int, seed: int = 1) -> Path:
    """About this many generated images, seven to an eye, with the layers `truth` and `rough`."""
    from iris_studio.project.demo import generate_project
    from iris_studio.project.layers import Layer, Role

    captures = 7 if images % 7 == 0 else 5
    with generate_project(path, images // captures, captures, seed) as project:
        project.add_layer(Layer("rough", Role.RESULT, "the truth with random errors", roughened(project, seed)))
    return path


def roughened(project: Any, seed: int) -> dict[int, Any]:
    """The entries of `truth`, with random errors."""
    import numpy as np

    from iris_studio import Distortion

    dice = np.random.default_rng(seed)
    errors = (Distortion(*np.exp(dice.normal(0, (0.08, 0.04))), *dice.normal(0, 0.01, 2)) for _ in project.images)
    return {image: error.apply(project.entry("truth", image)) for image, error in enumerate(errors)}


def copied(source: Path, folder: Path) -> Path:
    """A user's project is never written to."""
    from iris_studio import Project
    from iris_studio.project.image_files import save_copy

    save_copy(Project.open(source, write=False), folder / source.name)
    return folder / source.name
