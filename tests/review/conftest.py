import uuid
from dataclasses import replace

import pytest

from iris_studio.project.demo import generate_project
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher


@pytest.fixture(scope="session")
def twelve_eyes(tmp_path_factory):
    """Four captures of each, so that images 4k to 4k + 3 show one eye."""
    with generate_project(tmp_path_factory.mktemp("review") / "eyes.h5", 12, 4, seed=0) as project:
        return project.path


@pytest.fixture
def project(twelve_eyes):
    """A view of the generated project that a test may change in memory."""
    with Project.open(twelve_eyes, write=False) as view:
        view.revise(lambda contents: replace(contents, id=uuid.uuid4().hex))
        yield view


@pytest.fixture
def truth(project):
    return project.entries("truth")


@pytest.fixture
def add_layer(project, truth):
    """Add a layer that equals the ground truth but for `changes`, where None leaves an image out."""

    def add(name, changes, role=Role.RESULT):
        entries = {image: entry for image, entry in (dict(enumerate(truth)) | changes).items() if entry}
        layers = project.layers | {name: Layer(name, role, "a test", entries)}
        project.revise(lambda contents: replace(contents, layers=layers))

    return add


@pytest.fixture(params=[Matcher.paper, Matcher.of], ids=["paper", "default"])
def matcher(request):
    return request.param()
