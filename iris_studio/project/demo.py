"""A project of generated eyes, with their exact boundaries and the segmenter's own."""

import os
import tempfile
from itertools import product
from pathlib import Path

import cv2

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, part_of, silent
from iris_studio.formats.identity_types import Identity, IdentityRule
from iris_studio.formats.images import MAX_IMAGES
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.catalogue import scan
from iris_studio.project.contents import Contents
from iris_studio.project.image_files import locate
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project, refuse_existing
from iris_studio.project.segmenting import segment
from iris_studio.synthetic.eyes import generate_capture

EYES, CAPTURES = 40, 5


def create_demo(
    path: str | os.PathLike[str],
    *,
    eyes: int = EYES,
    captures: int = CAPTURES,
    seed: int = 0,
    progress: Progress = silent,
) -> Project:
    """Write a self-contained project with the layers `truth` and `auto`."""
    project = generate_project(Path(path), eyes, captures, seed, part_of(progress, 0, 0.5))
    try:
        segment(project, progress=part_of(progress, 0.5, 1))
    except BaseException:
        project.close()
        project.path.unlink()
        raise
    return project


def generate_project(path: Path, eyes: int, captures: int, seed: int, progress: Progress = silent) -> Project:
    """Generated eyes, embedded, with the layer `truth` alone."""
    if min(eyes, captures) < 1 or eyes * captures > MAX_IMAGES:
        raise StudioError(f"Eyes × captures must be from 1 to {MAX_IMAGES:,}.")
    refuse_existing(path)
    numbers = list(product(range(eyes), range(captures)))
    identities = [Identity(f"G{eye // 2 + 1:03}", "LR"[eye % 2]) for eye, _ in numbers]
    with tempfile.TemporaryDirectory() as scratch:

        def write(index: int) -> Segmentation:
            capture, identity = generate_capture(seed, *numbers[index]), identities[index]
            file = Path(scratch, identity.subject, identity.eye, f"{identity.label}{numbers[index][1] + 1:02}.png")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(cv2.imencode(".png", capture.image)[1].tobytes())
            return capture.truth

        truths = dict(enumerate(map_threads(write, range(len(numbers)), progress, chunk=captures)))
        found = scan(Path(scratch))
        truth = Layer("truth", Role.GROUND_TRUTH, f"exact, from the generator of eyes with seed {seed}", truths)
        locations = [locate(path.resolve(), found.folder / image.name) for image in found.images]
        return Project.create(
            path,
            Contents(
                found.images,
                locations,
                list(identities),
                {"truth": truth},
                identity_rule=IdentityRule(guessed=False),
                embedded=True,
            ),
        )
