import shutil
from dataclasses import replace

import numpy as np
import pytest

from iris_studio.analysis.pairing import Pairing
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.demo import generate_project
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project
from iris_studio.project.scores import import_scores
from iris_studio.study.plan import default_plan

GALLERY = Pairing(gallery={"visit": 1}, probe={"visit": [2, 3]})


def embeddings(seed=0):
    """One for each image, noisy enough for some errors."""
    random = np.random.default_rng(seed)
    return random.normal(size=(12, 16)).repeat(3, axis=0) + random.normal(size=(36, 16))


def add_scores(project, seed=0):
    import_scores(project, embeddings(seed), name="net", images=[image.name for image in project.images])


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Six subjects, with the layers `truth`, `rough`, which fails on one image, and `poor`, which fails on another."""
    path = tmp_path_factory.mktemp("study") / "eyes.h5"
    random = np.random.default_rng(0)
    with generate_project(path, 12, 3, seed=1) as project:
        for name, error, failed in (("rough", 0.05, 4), ("poor", 0.12, 9)):
            entries = {
                image: Distortion(1 + random.uniform(-error, error), 1, *random.normal(0, error, 2)).apply(entry)
                for image, entry in enumerate(project.entries("truth"))
            }
            project.add_layer(Layer(name, Role.RESULT, "jittered", entries | {failed: Failure("lost")}))
        project.apply(Change(attributes={"visit": [1.0, 2.0, 3.0] * 12}))
    return path


@pytest.fixture
def path(original, tmp_path):
    return shutil.copy(original, tmp_path / original.name)


@pytest.fixture
def project(path):
    with Project.open(path) as opened:
        yield opened


@pytest.fixture
def plan(project):
    """Every experiment, on short grids. At a limbus of 0.2 some boundaries cross."""
    grids = {"scales": (0.2, 0.7, 1), "centres": (0, 0.2), "gaps": (0.1,)}
    return replace(default_plan(project), features=("lg",), two_sided=1, resamples=100, **grids)
