import shutil

import cv2
import numpy as np
import pytest

from iris_studio.analysis.verification import verify
from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.project import segmenting
from iris_studio.project.catalogue import add_folder, create_project
from iris_studio.project.contents import Change
from iris_studio.project.image_files import check_images, relink, save_copy
from iris_studio.project.layering import import_layer
from iris_studio.project.project import Project


@pytest.fixture
def linked(image_folder, small_project_file):
    with create_project(image_folder.parent / "linked.h5", image_folder) as project:
        import_layer(project, small_project_file, layer="truth", from_layer="truth")
        yield project


def test_a_project_moves_with_its_images(linked, tmp_path_factory):
    expected = verify(linked, "truth", feature="lg").rates
    linked.close()
    moved = shutil.move(linked.path.parent, tmp_path_factory.mktemp("moved") / "here")
    with Project.open(moved / "linked.h5") as project:
        assert not check_images(project).messages
        assert verify(project, "truth", feature="lg", shifts=7, masks=False).rates == expected


def test_moved_and_renamed_images_are_relinked_by_hash(linked, image_folder):
    flat = image_folder.with_name("flat")
    flat.mkdir()
    for number, file in enumerate(sorted(image_folder.rglob("*.png"), reverse=True)):
        file.rename(flat / f"{number}.png")
    assert "18 of 18 images are missing" in check_images(linked).messages[0]
    with pytest.raises(StudioError, match="relink"):
        verify(linked, "truth", feature="lg")
    assert relink(linked, flat) == 18
    assert verify(Project.open(linked.path, write=False), "truth", feature="lg").failed == 0


def test_a_changed_image_is_named_and_its_results_are_dropped(linked, image_folder):
    before = verify(linked, "truth", feature="lg")
    cv2.imwrite(image_folder / linked.images[0].name, linked.pixels(9))
    found = check_images(linked)
    assert found.changed == [0]
    assert linked.images[0].name in found.messages[0]
    assert not np.array_equal(verify(linked, "truth", feature="lg").genuine, before.genuine)


def test_an_unreadable_image_is_listed_and_the_rest_go_on(linked, image_folder):
    file = image_folder / linked.images[4].name
    file.write_bytes(file.read_bytes()[:500])
    check_images(linked)
    assert verify(linked, "truth", feature="lg").coverage.unreadable == 1
    assert "truncated" in linked.notices[-1]


@pytest.mark.parametrize("embed", [False, True])
def test_images_can_be_added_and_a_copy_saved(image_folder, tmp_path, embed):
    later = shutil.move(image_folder / "G003", tmp_path / "later" / "G003")
    with create_project(tmp_path / "p.h5", image_folder, embed=embed) as project:
        assert add_folder(project, later.parent) == 6
        assert add_folder(project, later.parent) == add_folder(project, image_folder) == 0
        assert project.identities[-1].label == "G003R"
        save_copy(project, tmp_path / "deeper" / "copy.h5")
        with pytest.raises(StudioError, match="already exists"):
            save_copy(project, project.path)
    if embed:
        shutil.rmtree(image_folder)
        shutil.rmtree(later)
    copy = Project.open(tmp_path / "deeper" / "copy.h5", write=False)
    assert [copy.pixels(image).shape for image in range(len(copy))] == [(280, 320)] * 18


def test_a_colleagues_layer_keeps_its_edits_and_its_label(linked, small):
    small.apply(Change("mend", "mine", "rough", {0: small.entry("truth", 0)}, scores_visible=True))
    with pytest.raises(StudioError, match="which of its layers"):
        import_layer(linked, small.path, layer="theirs")
    import_layer(linked, small.path, layer="theirs", from_layer="mine")
    assert linked.entries("theirs") == small.entries("mine")
    assert linked.scores_seen("theirs")


def test_segmenting_resumes_after_a_cancel(small, monkeypatch):
    def stop(done, total):
        if done >= 4:
            raise Cancelled

    with pytest.raises(Cancelled):
        segmenting.segment(small, progress=stop)
    first = dict(Project.open(small.path, write=False).layers["auto"].entries)
    assert len(first) == 4
    totals = set()
    segmenting.segment(small, progress=lambda done, total: totals.add(total))
    assert totals == {14}
    assert small.entries("auto")[:4] == list(first.values())
    with pytest.raises(StudioError, match="already has a layer"):
        segmenting.segment(small, layer="rough")


def test_worker_processes_find_what_threads_do(small, monkeypatch):
    monkeypatch.setattr(segmenting, "WORTH_PROCESSES", 1)
    monkeypatch.setattr(segmenting, "cores", lambda: 2)
    segmenting.segment(small, layer="threads")
    segmenting.segment(small, layer="processes", processes=True)
    for one, other in zip(small.entries("threads"), small.entries("processes"), strict=True):
        assert one.limbus.sample(8) == pytest.approx(other.limbus.sample(8), abs=0.01)
