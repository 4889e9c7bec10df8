"""The commands of this tree beside those of an earlier revision, and `rates` beside pyeer.

Each version makes its own project with its own commands. Old and new take turns, and the least time of each counts.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from workplace import scratch

TOP = Path(__file__).resolve().parents[1]
_LG, _WHAT_IF = " --feature lg", "verify p.h5 --layer found --scale-limbus 1.1"
# Each row's command, and whether the cache is emptied before it.
ROWS = {
    "info": ("info p.h5", False),
    "cached": ("verify p.h5 --layer found", False),
    "cached-lg": ("verify p.h5 --layer found" + _LG, False),
    "first": ("verify p.h5 --layer found", True),
    "first-lg": ("verify p.h5 --layer found" + _LG, True),
    "what-if": (_WHAT_IF, True),
    "what-if-lg": (_WHAT_IF + _LG, True),
    "outliers": ("outliers p.h5 --layer found", True),
    "masks": ("import bare.h5 MASKS --layer truth --ground-truth", True),
    "accuracy": ("accuracy p.h5 --layer found --truth truth", True),
    "table": ("export p.h5 t.csv --layer found --format table --truth truth --overwrite", True),
}
# Each kind of score file: a pair's line, and how NumPy reads labels and scores from it for pyeer.
SHAPES = {
    "rates-two-files": ("{score!r}\n", None),
    "rates-labelled": ("{label} {score!r}\n", "usecols=(0, 1)"),
    "rates-named": ("{first},{second},{label},{score:.6f}\n", "usecols=(2, 3), delimiter=','"),
    "rates-paths": ("a/long/folder/{first}\ta/long/folder/{second}\t{label}\t{score!r}\n", "usecols=(2, 3)"),
    "rates-names-only": ("{first} {second} {score:.6f}\n", "names"),
}
_PYEER = """
import numpy as np
from pyeer.eer_stats import calculate_roc, calculate_roc_auc, get_eer_values
{}
_, fmr, fnmr = calculate_roc(genuine, imposter, ds_scores=True)
print(get_eer_values(fmr, fnmr), calculate_roc_auc(fmr, fnmr))
"""
_SPLIT = "; genuine, imposter = scores[labels == 1], scores[labels != 1]"
_READING = {
    None: "genuine, imposter = np.loadtxt('genuine.txt'), np.loadtxt('imposter.txt')",
    "names": "a, b, scores = np.loadtxt('scores.txt', 'S6,S6,f8', unpack=True); labels = a == b" + _SPLIT,
}


def timed(folder: Path, *arguments: object) -> tuple[float, float]:
    """The wall and processor seconds of Python, run on the source in the folder's `source`, or else on this tree."""
    source = folder / "source" if (folder / "source").exists() else TOP
    environment = os.environ | {"PYTHONPATH": str(source), "IRIS_STUDIO_HOME": str(folder / "home")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start, before = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start, sum(os.times()[2:4]) - before


def studio(folder: Path, *arguments: object) -> tuple[float, float]:
    return timed(folder, "-m", "iris_studio", *arguments)


def compare(name: str, runs: int, old: Callable[[], tuple], new: Callable[[], tuple]) -> None:
    (old_wall, old_cpu), (wall, cpu) = np.min([(old(), new()) for _ in range(runs)], axis=0)
    print(f"{name:17}{old_wall:8.2f}{wall:8.2f}{wall / old_wall:7.2f}×{old_cpu:10.2f}{cpu:8.2f}{cpu / old_cpu:7.2f}×")


def write_scores(folder: Path, line: str, apart: bool) -> list[str]:
    """All 3.5 million pairs of 2,639 images, seven to an eye."""
    names = [f"S{1000 + image // 14}{'LR'[image // 7 % 2]}{image % 7 + 1:02}.jpg" for image in range(2639)]
    first, second = np.triu_indices(len(names), 1)
    same = first // 7 == second // 7
    scores = np.random.default_rng(0).normal(np.where(same, 0.3, 0.46), np.where(same, 0.06, 0.02))
    files = {"genuine.txt": same, "imposter.txt": ~same} if apart else {"scores.txt": slice(None)}
    for name, rows in files.items():
        pairs = zip(*(column[rows].tolist() for column in (first, second, 2 * same - 1, scores)), strict=True)
        with (folder / name).open("w") as file:
            file.writelines(line.format(first=names[a], second=names[b], label=c, score=d) for a, b, c, d in pairs)
    return list(files)


def main(folder: Path, asked: argparse.Namespace) -> None:
    old, new = folder / "old", folder / "new"
    archive = subprocess.run(["git", "archive", asked.revision], cwd=TOP, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(old / "source", filter="data")
    new.mkdir()

    @cache
    def build(version: Path) -> None:
        studio(version, "new", "p.h5", asked.images)
        shutil.copy(version / "p.h5", version / "empty.h5")
        studio(version, "import", "p.h5", asked.masks, "--layer", "truth", "--ground-truth")
        studio(version, "import", "p.h5", asked.table, "--layer", "found")

    def once(version: Path, command: str, afresh: bool) -> tuple[float, float]:
        build(version)
        shutil.copy(version / "empty.h5", version / "bare.h5")
        if afresh:
            shutil.rmtree(version / "home" / "cache", ignore_errors=True)
        return studio(version, *(asked.masks if word == "MASKS" else word for word in command.split()))

    print(f"{'seconds':17}{'old':>8}{'new':>8}{'':8}{'old CPU':>10}{'new CPU':>8}")
    for row in asked.rows:
        if row in ROWS:
            turns = [partial(once, version, *ROWS[row]) for version in (old, new)]
            for turn in turns:
                turn()  # Compiles the kernels, and fills the cache.
            compare(row, asked.runs * (1 if ROWS[row][1] else 5), *turns)
        else:
            line, reading = SHAPES[row]
            files = write_scores(new, line, apart=reading is None)
            read = _READING.get(reading, f"labels, scores = np.loadtxt('scores.txt', {reading}, unpack=True)" + _SPLIT)
            pyeer = partial(timed, new, "-c", _PYEER.format(read))
            compare(row, asked.runs, pyeer, partial(studio, new, "rates", *files))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", help="such as 5dc7ec0")
    for name, meaning in (("images", "folder"), ("masks", "folder"), ("table", "of another tool's boundaries")):
        parser.add_argument(name, type=lambda text: Path(text).resolve(), help=meaning)
    parser.add_argument("--rows", nargs="+", choices=[*ROWS, *SHAPES], default=[*ROWS, *SHAPES], metavar="ROW")
    parser.add_argument("--runs", type=int, default=3)
    parser.epilog = f"The rows are {', '.join([*ROWS, *SHAPES])}. In those of `rates`, old is pyeer."
    with scratch() as place:
        main(place, parser.parse_args())
