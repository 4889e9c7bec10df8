import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Reference material that may not be copied into the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference samples are not beside the checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep the tests out of the user's own cache, settings and log."""
    os.environ["IRIS_STUDIO_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def small_project_file(tmp_path_factory):
    """Six generated eyes in three captures. `rough` is the truth with image 0 cut short and image 17 failed."""
    from iris_studio.geometry.distortions import Distortion
    from iris_studio.geometry.segmentation import Failure
    from iris_studio.project.demo import generate_project
    from iris_studio.project.layers import Layer, Role

    with generate_project(tmp_path_factory.mktemp("small") / "small.h5", 6, 3, 0) as project:
        entries = dict(enumerate(project.entries("truth")))
        entries |= {0: Distortion(cut=0.25).apply(entries[0]), 17: Failure("no iris")}
        project.add_layer(Layer("rough", Role.RESULT, "made for the tests", entries))
    return project.path


@pytest.fixture
def small_path(small_project_file, tmp_path):
    return Path(shutil.copy(small_project_file, tmp_path))


@pytest.fixture
def small(small_path):
    from iris_studio.project.project import Project

    with Project.open(small_path) as project:
        yield project


@pytest.fixture
def image_folder(small_project_file, tmp_path):
    """The same images as files."""
    from iris_studio.project.project import Project

    with Project.open(small_project_file, write=False) as project:
        for index, image in enumerate(project.images):
            file = tmp_path / "images" / image.name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(project.store.data(project.contents, index))
    return tmp_path / "images"


@pytest.fixture
def quick_learning(monkeypatch):
    """Skips the training, which tests/segmenters covers. Its list gets each call's examples; `gain` sets the result."""
    from iris_studio.segmenters.auto.shipped import shipped_network
    from iris_studio.segmenters.auto.style import Style
    from iris_studio.segmenters.learning import corrections

    def learn(examples, progress, rest):
        learn.calls.append(examples)
        model = corrections._model_file(shipped_network("outliner").onnx, Style(pupil_margin=0.01 * len(learn.calls)))
        return corrections.Learned(model, len(examples), 2, True, 0.9, 0.9 + learn.gain)

    learn.calls, learn.gain = [], 0.05
    monkeypatch.setattr(corrections, "learn", learn)
    return learn
