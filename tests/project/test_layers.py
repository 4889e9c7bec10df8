"""Layers that are imported or computed: what they lack, what crashed, and what a changed image does to them."""

import cv2
import pytest

import iris_studio as studio
from iris_studio.base.errors import StudioError
from iris_studio.geometry.segmentation import Failure
from iris_studio.project import segmenting
from iris_studio.project.changes import Change
from iris_studio.project.demo import generate_project
from iris_studio.project.image_files import check_images, keep_boundaries
from iris_studio.project.layers import ACCEPTED, Layer, Verdict
from iris_studio.project.project import Project
from iris_studio.project.versions import versions
from iris_studio.segmenters import registry


@pytest.fixture
def linked(image_folder, small, tmp_path):
    with studio.create_project(tmp_path / "linked.h5", image_folder) as project:
        project.add_layer(Layer("truth", entries=dict(enumerate(small.entries("truth")))))
        yield project


@pytest.fixture
def segmenter(monkeypatch, small):
    """Answers with the truth, but crashes on the images in its set `broken`."""
    numbers = {small.pixels(image).tobytes(): image for image in range(len(small))}

    def find(pixels, **_):
        image = numbers.get(pixels.tobytes(), 0)
        find.asked.append(image)
        return registry.Crash("no model file") if image in find.broken else small.entry("truth", image)

    find.asked, find.broken = [], set()
    monkeypatch.setattr(registry, "segment_image", find)
    return find


@pytest.mark.parametrize(
    ("rows", "missing", "failed"), [(19, None, True), (18, None, False), (19, "uncovered", False), (6, "failed", True)]
)
def test_a_few_missing_images_have_failed_and_many_are_uncovered(tmp_path, rows, missing, failed):
    with generate_project(tmp_path / "p.h5", 4, 5, 0) as project:
        lines = [f"{image.name},160,140,40,160,140,100" for image in project.images[:rows]]
        (tmp_path / "b.csv").write_text("\n".join(["image,pupil_x,pupil_y,pupil_r,limbus_x,limbus_y,limbus_r", *lines]))
        notes = studio.import_layer(project, tmp_path / "b.csv", layer="lab", missing=missing).notes
        assert [isinstance(entry, Failure) if failed else entry is None for entry in project.entries("lab")] == [
            *[False] * rows,
            *[True] * (20 - rows),
        ]
        assert ("count as failed" if failed else "stay uncovered") in notes[-1]


def change_image(project, image, size=None):
    file = project.path.parent / project.contents.locations[image].path
    before, pixels = file.read_bytes(), cv2.imread(str(file))[:, ::-1]
    cv2.imwrite(str(file), cv2.resize(pixels, size) if size else pixels)
    return lambda: file.write_bytes(before)


def test_changed_images_are_uncovered_until_they_are_segmented_again(linked, segmenter):
    segmenting.segment(linked)
    linked.apply(linked.review_of("auto", {2: Verdict(ACCEPTED, "fine")}, "Accept"))
    for image in range(2, 12):
        change_image(linked, image)
    assert check_images(linked).changed == list(range(2, 12))
    linked.close()
    with Project.open(linked.path) as project:
        (message,) = check_images(project).messages
        assert all(image.name in message for image in project.images[2:12])
        assert (project.coverage("auto"), project.contents.verdict("auto", 2)) == (8, Verdict("", "fine"))
        segmenter.asked.clear()
        segmenting.segment(project)
        assert (len(segmenter.asked), project.coverage("auto"), project.coverage("truth")) == (10, 18, 8)


def test_boundaries_come_back_with_the_image_or_on_request(linked):
    entries = linked.entries("truth")
    put_back, _, _ = change_image(linked, 0), change_image(linked, 1), change_image(linked, 2, (160, 140))
    check_images(linked)
    linked.save()
    assert linked.entries("truth")[:3] == [None] * 3
    assert linked.pixels(2).shape == (140, 160)
    put_back()
    check_images(linked)
    assert linked.entries("truth")[:3] == [entries[0], None, None]
    assert keep_boundaries(linked) == 1
    assert linked.entries("truth")[:3] == [*entries[:2], None]


def test_a_drawing_on_a_changed_image_survives_a_crash_and_so_does_the_old_one(linked):
    old, new = linked.entry("truth", 1), linked.entry("truth", 2)
    linked.apply(linked.edit_of(None, {0: old}, "Draw"))
    change_image(linked, 0)
    check_images(linked)
    linked.apply(linked.edit_of("drawn", {0: new}, "Draw"))
    after_crash = Project.open(linked.path, write=False)
    check_images(after_crash)
    assert after_crash.entry("drawn", 0) == new
    assert [version.entry for version in versions(after_crash.contents, "drawn", 0)] == [None, old, new]


def test_a_segmenter_that_only_crashes_stores_nothing(small, segmenter):
    segmenter.broken = set(range(18))
    with pytest.raises(StudioError, match="no model file"):
        segmenting.segment(small)
    assert "auto" not in small.layers


def test_a_crash_counts_as_a_failure_until_a_later_run_does_better(small, segmenter):
    segmenter.broken = {0, 5}
    for _ in range(2):
        segmenting.segment(small)
        assert small.entry("auto", 5) == Failure("no model file")
    assert "2 on which auto" in small.provenance("auto")
    segmenter.broken, segmenter.asked = set(), []
    segmenting.segment(small)
    assert (sorted(segmenter.asked), small.entries("auto")) == ([0, 5], small.entries("truth"))


def test_a_layer_that_was_made_meanwhile_is_not_overwritten(small, segmenter):
    def draw(done, total):
        if "auto" not in small.layers:
            small.apply(Change("Draw", "auto", entries={0: Failure("mine")}))

    assert segmenting.segment(small, progress=draw) == "auto 2"
    assert (dict(small.layers["auto"].entries), small.coverage("auto 2")) == ({0: Failure("mine")}, 18)
