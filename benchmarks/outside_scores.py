"""Outside scores at full size, each step in a process of its own.

python benchmarks/outside_scores.py pairs          import all 3.5 M pairs of 2,639 images from a table
python benchmarks/outside_scores.py embeddings     rate all pairs of 26,390 embeddings, beside NumPy's product alone
"""

import sys
from pathlib import Path

import numpy as np
from workplace import run_measured, scratch

from iris_studio.formats.identity_types import Identity, IdentityRule
from iris_studio.formats.images import ImageInfo
from iris_studio.project.contents import Contents, Location
from iris_studio.project.project import Project

_COMMAND = "from iris_studio.cli import main; main()"


def project_and_embeddings(path: Path, count: int) -> tuple[list[str], np.ndarray]:
    """Ten captures of each eye, named as in CASIA. Outside scores need no pixels."""
    eyes, random = np.arange(count) // 10, np.random.default_rng(0)
    identities = [Identity(f"{eye // 2:04}", "LR"[eye % 2]) for eye in eyes]
    names = [f"S{each.subject}{each.eye}{image % 10:02}.jpg" for image, each in enumerate(identities)]
    images = [ImageInfo(name, 8, 8, f"{image:064x}") for image, name in enumerate(names)]
    locations = [Location("", 1, 1)] * count
    Project.create(path, Contents(images, locations, identities, identity_rule=IdentityRule(guessed=False))).close()
    embeddings = random.normal(size=(eyes[-1] + 1, 512))[eyes] + 2 * random.normal(size=(count, 512))
    return names, (embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)).astype(np.float32)


def measure(title: str, code: str, *arguments: object) -> None:
    run = run_measured([sys.executable, "-c", code, *arguments])
    print(f"{title:<34}{run.seconds:6.1f} s{run.cpu:7.1f} CPU s{run.megabytes:7.0f} MB", flush=True)


def main(what: str, folder: Path) -> None:
    path, source, listed = (
        folder / "scores.h5",
        folder / ("pairs.csv" if what == "pairs" else "e.npy"),
        folder / "list.txt",
    )
    names, embeddings = project_and_embeddings(path, 2639 if what == "pairs" else 26_390)
    listed.write_text("\n".join(names))
    if what == "pairs":
        with source.open("w") as file:
            for row, name in enumerate(names):
                scores = (embeddings[row + 1 :] @ embeddings[row]).tolist()
                file.writelines(
                    f"{name},{other},{score}\n" for other, score in zip(names[row + 1 :], scores, strict=True)
                )
    else:
        np.save(source, embeddings)
    del embeddings
    measure("info, without the scores", _COMMAND, "info", path)
    measure(
        f"scores, from {source.stat().st_size / 1e6:.0f} MB",
        _COMMAND,
        "scores",
        path,
        source,
        "--name",
        "x",
        "--images",
        listed,
    )
    measure("info, with them", _COMMAND, "info", path)
    for _ in range(2):
        measure("verify", _COMMAND, "verify", path, "--scores", "x")
    if what == "embeddings":
        for product in ("x @ x.T", "x @ x.T.copy()"):
            measure(f"NumPy, {product}", f"import numpy, sys; x = numpy.load(sys.argv[1]); {product}", source)


if __name__ == "__main__":
    with scratch() as place:
        main(sys.argv[1], place)
