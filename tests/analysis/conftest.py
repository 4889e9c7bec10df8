import pytest

from iris_studio.project.catalogue import create_project
from iris_studio.project.layering import import_layer


@pytest.fixture
def linked(image_folder, small_project_file):
    """The small project's images as files, with its two layers."""
    with create_project(image_folder.parent / "linked.h5", image_folder) as project:
        for layer in ("truth", "rough"):
            import_layer(project, small_project_file, layer=layer, from_layer=layer)
        yield project


@pytest.fixture
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IRIS_STUDIO_HOME", str(tmp_path / "home"))
