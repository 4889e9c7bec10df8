"""Each entry says truly where it came from, whose it is, and what it was before."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.project.changes import Change
from iris_studio.project.editing import by_copying, by_hand
from iris_studio.project.housekeeping import set_role
from iris_studio.project.layering import import_layer
from iris_studio.project.layers import ACCEPTED, Role, Verdict
from iris_studio.project.project import Project, today
from iris_studio.project.segmenting import by_segmenter
from iris_studio.project.versions import restoring, versions


def drawing(project, image, factor=1.01):
    truth = project.entry("truth", image)
    return replace(truth.curves(), pupil=truth.pupil.scaled(factor), limbus=truth.limbus.scaled(factor))


def draw(project, layer, image, *, factor=1.01, seen=False):
    made = {image: by_hand(project.contents, layer, image)}
    change = project.edit_of(layer, {image: drawing(project, image, factor)}, "Draw", made)
    project.apply(replace(change, scores_visible=seen))
    return change.layer


def test_a_layer_says_how_many_entries_came_which_way(small):
    small.author = "first"
    for image in range(3):
        draw(small, None, image)
    found = by_segmenter("auto")
    small.apply(small.edit_of("drawn", {3: drawing(small, 3), 4: drawing(small, 4)}, "G", {3: found, 4: found}))
    small.apply(small.edit_of("drawn", {5: small.entry("truth", 5)}, "No word of where it is from"))
    assert small.provenance("drawn") == (
        f"3 drawn blind, 2 from auto {found.version}, 1 copied from the ground truth; by first, {today()}"
    )
    draw(small, "drawn", 5, seen=True)
    assert "1 copied from the ground truth and corrected with scores in view" in small.provenance("drawn")
    assert small.contents.copies("drawn", "truth") == [5]
    assert small.contents.copies("truth", "drawn") == []


def test_a_copy_of_a_copy_still_counts_as_one(small):
    draw(small, None, 0)
    made = {0: by_copying(small.contents, "drawn", 0)}
    small.apply(small.edit_of("rough", {0: small.entry("drawn", 0)}, "Take", made))
    assert "1 copied from “drawn” (drawn blind)" in small.provenance("rough edited")
    set_role(small, "drawn", Role.GROUND_TRUTH)
    assert "1 copied from the ground truth" in small.provenance("rough edited")
    made = {0: by_copying(small.contents, "rough edited", 0)}
    small.apply(Change("Take", "third", entries={0: small.entry("drawn", 0)}, provenances=made))
    assert small.contents.copies("third", "drawn") == [0]
    assert draw(small, "drawn", 1) == "drawn"


def test_a_layer_of_edits_has_its_bases_entries_as_copies(small):
    edits = draw(small, "truth", 0)
    assert len(small.contents.copies(edits, "truth")) == 18


def test_two_authors_never_edit_one_layer(small):
    small.author = "first"
    layer = draw(small, "rough", 0)
    small.author = "second"
    assert (layer, draw(small, "rough", 1)) == ("rough edited", "rough edited by second")
    continued = draw(small, layer, 2)
    assert (small.layers[continued].base, small.layers[continued].author) == (layer, "second")
    assert list(small.layers[layer].entries) == [0]
    with pytest.raises(StudioError, match="holds the edits of first"):
        small.apply(Change("x", layer, entries={3: None}))


def test_a_colleagues_layer_arrives_as_theirs(small, small_project_file, tmp_path_factory):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("theirs"))) as theirs:
        theirs.author = "second"
        for image in range(17):
            draw(theirs, None, image)
        set_role(theirs, "drawn", Role.GROUND_TRUTH)
        theirs.apply(theirs.review_of("drawn", {2: Verdict(ACCEPTED, "sharp")}, "Accept"))
    import_layer(small, theirs.path, layer="theirs", from_layer="drawn")
    layer = small.layers["theirs"]
    assert (layer.role, layer.author, layer.verdicts) == (Role.GROUND_TRUTH, "second", {2: Verdict(ACCEPTED, "sharp")})
    assert small.provenance("theirs") == f"17 drawn blind; by second, {today()}"
    assert small.entry("theirs", 17) is None


def test_verdicts_belong_to_a_layer_and_to_its_edits(small):
    small.apply(small.review_of("rough", {1: Verdict(ACCEPTED)}, "Accept"))
    edits = draw(small, "rough", 0)
    assert [small.contents.verdict(name, 1).status for name in ("rough", edits, "truth")] == [ACCEPTED, ACCEPTED, ""]
    small.apply(small.review_of(edits, {1: Verdict()}, "Clear"))
    assert (small.contents.verdicts(edits), list(small.contents.verdicts("rough"))) == ({}, [1])
    with pytest.raises(StudioError, match="nothing to accept"):
        small.review_of(draw(small, None, 0), {1: Verdict(ACCEPTED)}, "Accept")


@settings(max_examples=15)
@given(st.sampled_from([None, "rough"]), st.lists(st.sampled_from([None, 0.9, 0.95, 1.05]), min_size=1, max_size=5))
def test_every_earlier_version_can_be_restored_after_a_restart(small_project_file, tmp_path_factory, base, steps):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("versions"))) as project:
        layer, seen = (
            draw(project, base, 9),
            [(project.contents.entry(base, 2), project.contents.provenance_of(base, 2))],
        )
        for factor in steps:
            if factor:
                draw(project, layer, 2, factor=factor)
            else:
                project.apply(project.edit_of(layer, {2: None}, "Revert"))
            seen.append((project.entry(layer, 2), project.contents.provenance_of(layer, 2)))
    with Project.open(project.path) as project:
        found = versions(project.contents, layer, 2)
        assert [(version.entry, version.provenance) for version in found] == seen
        for version in found:
            project.apply(restoring(project, layer, 2, version))
            assert project.entry(layer, 2) == version.entry


def test_images_are_named_by_any_integer_or_by_name(small):
    name = small.images[4].name
    assert small.entry("truth", name) == small.entry("truth", np.int64(4)) == small.entries("truth")[4]
    small.apply(small.edit_of("rough", {np.int32(4): drawing(small, 4)}, "x"))
    small.apply(Change("x", exclusions={np.uint8(3): True}))
    assert Project.open(small.path, write=False).contents.excluded() == [3]
    for wrong in (99, -1, 1.0, True, None, "a name"):
        for ask in (small.pixels, lambda image: small.entry("truth", image)):
            with pytest.raises(StudioError, match="no image"):
                ask(wrong)
    with pytest.raises(StudioError, match="in place of an entry"):
        small.apply(small.edit_of("rough", {0: "circle"}, "x"))
