"""Merging two people's work, fusing layers, and tidying up."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import iris_studio as studio
from iris_studio.base.errors import StudioError
from iris_studio.evaluation.accuracy import agreement
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.boundaries import Ellipse, Spline, rotation
from iris_studio.geometry.consensus import fuse_curves
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import iris_region, ring_less_lids
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.project.changes import Change
from iris_studio.project.housekeeping import removals_folder
from iris_studio.project.layers import ACCEPTED, FLAGGED, Layer, Role, Verdict
from iris_studio.project.project import Project
from iris_studio.project.versions import versions
from tests.project.handling import edit, whole

KINDS = ["edit", "draw", "accept", "flag", "exclude", "identify"]
work = st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 3)), max_size=7)


def do(project, steps, side):
    for step, (kind, image) in enumerate(steps):
        entry = project.entry("truth", image)
        entry = replace(entry.curves(), limbus=entry.limbus.scaled(1 + (step + 10 * side + 1) / 500))
        if kind in ("edit", "draw"):
            project.apply(project.edit_of("rough" if kind == "edit" else None, {image: entry}, kind))
        elif kind in ("accept", "flag"):
            verdict = Verdict(ACCEPTED if kind == "accept" else FLAGGED, f"<{side}.{step}>")
            project.apply(project.review_of("rough", {image: verdict}, kind))
        elif kind == "exclude":
            project.apply(Change(kind, exclusions={image: image not in project.contents.exclusions}))
        else:
            project.apply(Change(kind, identities={image: Identity(f"p{side}", "L")}))


def every_version(contents):
    return {
        (image, version.entry)
        for name in contents.layers
        for image in range(4)
        for version in versions(contents, name, image)
        if version.entry
    }


@given(work, work, work, st.booleans())
def test_two_copies_merge_with_nothing_lost(small_project_file, tmp_path_factory, before, ours, theirs, one_author):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("merge"))) as project:
        project.author = "first"
        do(project, before, 0)
        project.save()
        start = project.contents
        with Project.open(shutil.copy(project.path, project.path.with_name("theirs.h5"))) as copy:
            copy.author = "first" if one_author else "second"
            do(copy, theirs, 1)
        do(project, ours, 2)
        sides = project.contents, copy.contents
        notes = " ".join(studio.merge(project, copy.path))
        now = project.contents
        assert whole(Project.open(project.path, write=False)) == whole(project)
        assert len({record.key() for record in now.history}) == len(before) + len(ours) + len(theirs)
        assert every_version(now) >= every_version(sides[0]) | every_version(sides[1])
        for side, steps in zip(sides, (ours, theirs), strict=True):
            for kind, image in steps:
                if kind in ("edit", "draw"):
                    made = [layer for layer in side.layers.values() if layer.editable and image in layer.entries]
                    last = max(made, key=lambda layer: layer.entries[image].limbus.a)
                    homes = [layer for layer in now.layers.values() if layer.entries.get(image) == last.entries[image]]
                    assert last.author in [layer.author for layer in homes]
                elif kind in ("accept", "flag"):
                    assert side.verdict("rough", image).note in now.verdict("rough", image).note
                elif kind == "identify":
                    assert side.identities[image] == now.identities[image] or side.identities[image].label in notes
        for image in range(4):
            moved = [
                image in side.exclusions
                for side, steps in zip(sides, (ours, theirs), strict=True)
                if ("exclude", image) in steps
            ]
            assert (image in now.exclusions) == (any(moved) if moved else image in start.exclusions)
        studio.merge(project, copy.path)
        assert (list(project.layers), project.contents.history) == (list(now.layers), now.history)


def test_a_colleagues_layer_brings_their_exclusions_and_history(small, small_project_file, tmp_path_factory):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("theirs"))) as theirs:
        theirs.author = "second"
        do(theirs, [("edit", 1), ("edit", 1), ("flag", 2), ("exclude", 3)], 0)
    studio.import_layer(small, theirs.path, layer="theirs", from_layer="rough edited")
    contents = small.contents
    assert (contents.excluded(), contents.verdict("theirs", 2)) == ([3], Verdict(FLAGGED, "<0.2>"))
    assert [(record.author, record.text) for record in contents.history][:2] == [("second", "edit")] * 2
    assert len(contents.history) == 4
    assert theirs.contents.history[1].replaced[1] in [version.entry for version in versions(contents, "theirs", 1)]


def test_a_merge_brings_the_images_that_they_added(small, small_project_file):
    expected = small.entries("rough"), small.pixels(16)
    studio.remove_images(small, [16, 17])
    studio.merge(small, small_project_file)
    assert small.entries("rough") == expected[0]
    assert np.array_equal(Project.open(small.path, write=False).pixels(16), expected[1])


def test_layers_are_renamed_copied_and_locked_with_undo(small):
    small.apply(small.edit_of("rough", {0: small.entry("truth", 0)}, "Take"))
    start, undoing = small.contents.layers, []
    undoing += [studio.rename_layer(small, "truth", "gold"), studio.rename_layer(small, "rough", "lab")]
    assert (small.layers["rough edited"].base, small.contents.copies("rough edited", "gold")) == ("lab", [0])
    undoing.append(studio.lock_layer(small, "rough edited"))
    assert small.edit_of("rough edited", {1: None}, "x").layer != "rough edited"
    undoing += [studio.copy_layer(small, "gold", "round 2"), studio.set_role(small, "lab", "ground truth")]
    assert small.provenance("round 2") == "18 copied from the ground truth"
    assert small.edit_of("round 2", {1: None}, "x").layer == "round 2"
    with pytest.raises(StudioError, match="already has a layer"):
        studio.rename_layer(small, "lab", "gold")
    assert whole(Project.open(small.path, write=False)) == whole(small)
    for change in reversed(undoing):
        small.apply(change)
    assert small.contents.layers == start


@settings(max_examples=8)
@given(st.sets(st.integers(0, 17), min_size=1, max_size=17))
def test_removed_images_come_back_whole_after_a_restart(small_project_file, tmp_path_factory, gone):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("remove"))) as project:
        do(project, [("edit", 0), ("edit", 0), ("draw", 1), ("flag", 2), ("exclude", 3)], 0)
        project.apply(Change("x", attributes={"visit": [float(image) for image in range(18)]}))
        before, pixels = project.contents, project.pixels(min(gone))
        studio.remove_images(project, gone)
        assert project.entries("rough") == [before.entry("rough", image) for image in range(18) if image not in gone]
    with Project.open(project.path) as project:
        studio.restore_removed(project)
        now = project.contents
        for part in ("images", "identities", "attributes", "exclusions", "layers", "settings"):
            assert getattr(now, part) == getattr(before, part)
        assert every_version(now) == every_version(before)
        assert np.array_equal(project.pixels(min(gone)), pixels)
    assert not removals_folder(project).exists()


def test_a_removed_layer_comes_back_beside_later_work(small):
    edit(small)
    entries = small.entries("rough edited")
    with pytest.raises(StudioError, match="Remove it first"):
        studio.remove_layer(small, "rough")
    studio.remove_layer(small, "rough edited")
    small.apply(studio.remove_layer(small, "truth"))
    studio.rename_layer(small, "rough", "lab")
    assert studio.restore_removed(small) == "the layer “rough edited”"
    assert (small.entries("rough edited"), small.layers["rough edited"].base) == (entries, "lab")
    with pytest.raises(StudioError, match="nothing has been removed"):
        studio.restore_removed(small)


def jittered(entry, dice):
    def off(rim):
        dx, dy, da, db = dice.normal(0, 2, 4)
        return Ellipse(rim.x + dx, rim.y + dy, rim.a + da, rim.b + db, rim.tilt)

    lids = (lid and lid.moved(0, dice.normal(0, 3)) for lid in (entry.upper_lid, entry.lower_lid))
    return Segmentation(off(entry.pupil), off(entry.limbus), *lids)


@pytest.mark.parametrize("by", ["curves", "pixels"])
def test_three_layers_with_independent_errors_fuse_into_a_better_one(small, by):
    dice = np.random.default_rng(0)
    for name in "abc":
        small.add_layer(
            Layer(name, entries={n: jittered(entry, dice) for n, entry in enumerate(small.entries("truth"))})
        )
    studio.consensus(small, ["a", "b", "c"], "all", by=by)
    errors = {name: 1 - studio.accuracy(small, name, "truth").mean.f for name in ("a", "b", "c", "all")}
    assert errors.pop("all") <= 0.75 * min(errors.values())
    assert small.provenance("all").startswith("18 from a consensus of a + b + c; by ")


def test_a_layer_has_no_say_in_what_it_never_marks_or_lacks(small):
    truth, shape = small.entry("truth", 1), (280, 320)
    ring = Segmentation(truth.pupil, truth.limbus)
    masked = replace(truth, region=Mask.of(ring_less_lids(truth, shape)))
    small.add_layer(Layer("rings", entries={1: ring, 2: Failure("no"), 3: ring}))
    small.add_layer(Layer("more rings", entries={1: ring}))
    small.add_layer(Layer("masks", Role.GROUND_TRUTH, entries={1: masked, 2: Failure("no")}))
    studio.consensus(small, ["rings", "more rings", "masks"], "all")
    assert small.entries("all")[:4] == [None, masked, Failure("every layer failed"), ring]
    assert "draws on the ground truth" in small.provenance("all")


def test_two_masks_meet_in_the_middle(small):
    def disc(radius):
        entry = Segmentation(Ellipse.circle(160, 140, 30), Ellipse.circle(160, 140, radius))
        return replace(entry, region=Mask.of(ring_less_lids(entry, (280, 320))))

    for name, radius in (("narrow", 80), ("wide", 100)):
        small.add_layer(Layer(name, entries={0: disc(radius)}))
    studio.consensus(small, ["narrow", "wide"], "both")
    fused = small.entry("both", 0)
    assert fused.limbus.radius == pytest.approx(90, abs=0.01)
    assert fused.region.pixels().sum() == pytest.approx(disc(90).region.pixels().sum(), rel=0.02)


@pytest.mark.parametrize("tilt", [0, 1, 2.5])
def test_clicked_lids_fuse_to_the_middle_one_at_any_tilt(tilt):
    def eye(height):
        arch = np.array([[-70, height + 25], [-30, height + 5], [0, height], [30, height + 5], [70, height + 25]])
        lid = Spline.through(arch @ rotation(tilt).T + 100)
        return Segmentation(Ellipse.circle(100, 100, 15), Ellipse.circle(100, 100, 60), lid)

    fused = fuse_curves([eye(-50), eye(-25), eye(-35)], [False] * 3)
    assert agreement(iris_region(fused, (200, 200)), iris_region(eye(-35), (200, 200))).f > 0.997


def test_worker_processes_fuse_as_threads_do(small, monkeypatch):
    for name, value in {"_WORTH_PROCESSES": 1, "_BATCH": 7, "cores": lambda: 2}.items():
        monkeypatch.setattr(f"iris_studio.project.consensus.{name}", value)
    studio.consensus(small, ["truth", "rough"], "threads")
    studio.consensus(small, ["truth", "rough"], "processes", processes=True)
    assert all(small.entries("threads")) and small.entries("processes") == small.entries("threads")
