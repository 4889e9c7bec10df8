"""Projects saved by version 1.0.0 open whole. That version wrote the files in format-1/, and the JSON beside them."""

import hashlib
import json
import random
import shutil
from pathlib import Path

import h5py
import pytest

from iris_studio.base.errors import StudioError
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.image_files import check_images
from iris_studio.project.layers import Role, Verdict
from iris_studio.project.project import Project
from iris_studio.project.store import hdf5
from iris_studio.project.store.columns import entry_bytes
from tests.project.handling import journal_of, whole


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old"))


@pytest.mark.parametrize("name", ["linked", "embedded"])
def test_a_project_with_the_journal_of_a_crash_opens_whole(folder, name):
    path, expected = folder / f"{name}.h5", json.loads((folder / f"{name}.json").read_text())
    with Project.open(path) as project:
        contents = project.contents
        # The one image that the import lacks had no place in the pairs. Now it counts as failed.
        assert isinstance(project.entry("lab", 20), Failure)
        for layer, digests in expected["entries"].items():
            found = [entry and hashlib.sha256(entry_bytes(entry)).hexdigest()[:12] for entry in project.entries(layer)]
            assert found[: 21 - (layer == "lab")] == digests[: 21 - (layer == "lab")]
        assert [[record.author, record.text] for record in contents.history] == expected["history"]
        assert contents.results == expected["results"] != {}
        assert project.identities[18:] == [Identity("p4", "L"), Identity("p9", "L"), None]
        assert contents.excluded() == [4, 5]
        for layer in project.layers:
            assert contents.verdicts(layer) == {
                0: Verdict("accepted"),
                4: Verdict("flagged", "blurred ☃"),
                5: Verdict("", "closed"),
            }
        assert [layer.name for layer in project.layers.values() if layer.role == Role.GROUND_TRUTH] == ["truth"]
        assert not project.notices + check_images(project).messages
        assert all(project.pixels(image).shape == (105, 120) for image in range(21))
    with h5py.File(path) as file:
        assert file.attrs["version"] == hdf5.VERSION
    assert not journal_of(path).exists()
    assert whole(Project.open(path, write=False)) == whole(project)


def test_provenance_is_traced_through_the_history(folder):
    project = Project.open(folder / "linked.h5", write=False)
    assert project.provenance("drawn").startswith("1 from auto 1.0, 1 drawn blind; by first, ")
    assert project.contents.copies("auto edited", "truth") == [0, 2]
    for part in ("17 from auto 1.0,", "2 from auto 1.0 and corrected with scores in view", "by first, second"):
        assert part in project.provenance("auto edited")


def test_new_edits_follow_an_old_journal_through_a_second_crash(folder, tmp_path):
    with Project.open(folder / "embedded.h5") as project:
        project.apply(Change("Exclude", exclusions={7: True}))
        again = Project.open(Path(shutil.copytree(folder, tmp_path / "again"), "embedded.h5"), write=False)
        assert (whole(again), again.notices) == (whole(project), [])


def test_opening_alone_leaves_the_file_as_it_is(folder):
    before = (folder / "every-kind.h5").read_bytes()
    Project.open(folder / "every-kind.h5").close()
    assert (folder / "every-kind.h5").read_bytes() == before


def test_every_kind_of_entry_opens(folder):
    project = Project.open(folder / "every-kind.h5", write=False)
    assert project.provenance("truth edited").endswith("edited with scores in view")
    edited = project.entry("truth edited", 0)
    assert (type(edited.limbus).__name__, edited.origin, edited.region.width) == ("Contour", edited.pupil.centre, 320)
    assert edited.anchor == project.entry("truth", 0).curves()
    assert project.entry("truth edited", 1) == Failure("no iris")
    assert (project.contents.settings, project.contents.results) == ({"setting": 1}, {"result": [2]})


def test_a_column_that_one_cell_widened_past_the_limit_opens(folder, monkeypatch):
    monkeypatch.setattr(hdf5, "MAX_TABLE_BYTES", 3_000_000)
    with Project.open(folder / "wide.h5") as project:
        assert [len(entry.reason) for entry in project.entries("lab")] == [1, 1, 1, 10**6, *[1] * 8]
        project.remember(settings={"saved": True})
    assert whole(Project.open(project.path, write=False)) == whole(project)


def test_a_flipped_bit_in_a_chunk_index_is_never_read_as_zeros(folder):
    path, dice, refused = folder / "every-kind.h5", random.Random(0), 0
    sound, expected = path.read_bytes(), whole(Project.open(path, write=False))
    indices = [place for place in range(len(sound)) if sound[place : place + 4] == b"TREE"]
    for _ in range(120):
        damaged = bytearray(sound)
        damaged[dice.choice(indices) + dice.randrange(4, 96)] ^= 1 << dice.randrange(8)
        path.write_bytes(damaged)
        try:
            assert whole(Project.open(path, write=False)) == expected
        except StudioError:
            refused += 1
    assert refused > 20
