import cv2
import numpy as np
import pytest

from iris_studio.formats.identity_types import Identity
from iris_studio.project.catalogue import add_folder, create_project
from iris_studio.project.contents import Change


@pytest.fixture
def images(tmp_path):
    random = np.random.default_rng(0)

    def make(names):
        for name in names.split():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(tmp_path / name, random.integers(0, 255, (64, 64), np.uint8))
        return tmp_path / name.partition("/")[0]

    return make


def labels(project):
    return [identity and identity.label for identity in project.identities]


@pytest.mark.parametrize("identity", [None, r"^([^/]+)/(.)/"])
def test_a_later_visit_joins_the_same_people(tmp_path, images, identity):
    with create_project(tmp_path / "p.h5", images("one/p1/L/a.png one/p2/L/a.png"), identity=identity) as project:
        add_folder(project, images("two/p1/L/a.png two/p2/L/b.png two/p3/L/a.png"))
        assert labels(project) == ["p1L", "p2L", "p1L", "p2L", "p3L"]
        assert "did not have (1): p3L" in project.notices[-1]


def test_the_stated_rule_and_its_attributes_go_on(tmp_path, images):
    pattern = r"(?P<visit>\w+)/(?P<subject>[a-z]+)-"
    with create_project(tmp_path / "p.h5", images("all/1/ann-a.png all/1/bo-a.png"), identity=pattern) as project:
        project.apply(Change("Rename", identities={0: Identity("anna", "")}))
        add_folder(project, images("all/extra/ann-b.png"))
        assert labels(project) == ["anna", "bo", "anna"]
        assert project.contents.attributes == {"visit": ["1", "1", "extra"]}
        assert not project.contents.identity_rule.guessed


def test_a_table_is_read_again_and_its_loss_is_said(tmp_path, images):
    (tmp_path / "t.csv").write_text("image,u,v\na,1,x\nb,1,y\nc,1,z")
    with create_project(
        tmp_path / "p.h5", images("one/a.png"), labels=tmp_path / "t.csv", columns={"subject": "u"}
    ) as project:
        add_folder(project, images("two/b.png"))
        (tmp_path / "t.csv").unlink()
        add_folder(project, images("three/c.png"))
        assert labels(project) == ["1", "1", None]
        assert any("No such file" in notice for notice in project.notices)


def test_a_guessed_rule_takes_no_further_folder_without_evidence(tmp_path, images):
    with create_project(tmp_path / "p.h5", images("one/01/a.png one/02/a.png")) as project:
        add_folder(project, images("two/blurred/b.png"))
        assert labels(project) == ["01", "02", None]
