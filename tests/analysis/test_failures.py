"""Failed images count against a layer. Uncovered, excluded and unreadable ones are in no figure."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.analysis.accuracy import accuracy, measured
from iris_studio.analysis.exporting import export
from iris_studio.analysis.live import Live
from iris_studio.analysis.rotation import shift_range_rates
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import score
from iris_studio.analysis.verification import verify
from iris_studio.formats.exporting import export_formats, export_suffix
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.editing import by_copying
from iris_studio.project.layers import Layer
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.queue import review_queue


def set_layer(project, name, entries):
    project.revise(lambda old: replace(old, layers=old.layers | {name: Layer(name, entries=entries)}))


def test_failing_more_images_never_lowers_the_frr(small_project_file):
    images = st.sets(st.integers(0, 17))

    @given(images, images)
    def check(some, more):
        curves = []
        for failed in (some, some | more):
            set_layer(project, "tried", dict(enumerate(project.entries("rough"))) | dict.fromkeys(failed, Failure("")))
            found = verify(project, "tried", feature="lg")
            assert (found.rates.genuine, found.rates.imposter, found.failed) == (18, 135, len(failed | {17}))
            curves.append(found.curves()[1])
        assert (curves[1] >= curves[0]).all()

    with Project.open(small_project_file, write=False) as project:
        check()


def test_a_failed_pair_is_rejected_where_the_worst_score_is_accepted(small):
    found = verify(small, "rough", feature="lg")
    assert found.errors(found.matcher.feature.levels) == (2, 120)
    assert found.errors() == found.errors(found.rates.threshold)


def test_uncovered_images_are_in_no_figure_whichever_layer_lacks_them(small):
    set_layer(small, "split", dict(enumerate(small.entries("truth")[:6])))
    for layers in (("split", "truth"), ("truth", "split")):
        found = accuracy(small, *layers)
        assert (found.mean.f, found.failed, str(found.coverage)) == (1, 0, "on 6 of 18 images (12 uncovered)")
    assert accuracy(small, "split", "rough").mean.f == accuracy(small, "rough", "split").mean.f < 1
    found = verify(small, "split", feature="lg")
    assert (found.failed, found.uncovered, found.rates.genuine, found.rates.imposter) == (0, 12, 6, 9)
    assert found.rates == found.matched


def test_the_rotation_curve_counts_failures(small):
    side = score(small, Scenario("rough", Matcher.paper())).gallery.side()
    expected = [verify(small, "rough", feature="lg", shifts=shifts).rates for shifts in (7, np.int64(1))]
    assert shift_range_rates(Matcher.paper(), side, [7, 1]) == expected


def test_accuracy_follows_a_what_if(small):
    what_if = Distortion(limbus=0.6)
    set_layer(small, "applied", {image: what_if.apply(entry) for image, entry in enumerate(small.entries("truth"))})
    expected = accuracy(small, "applied", "truth").column("f")
    assert np.array_equal(measured(small.contents, "truth", "truth", distortion=what_if).column("f"), expected)
    one = measured(small.contents, "truth", "truth", distortion=what_if, scope=frozenset({3})).column("f")
    assert one.tolist() == [1] * 3 + [expected[3]] + [1] * 14


def test_copies_between_two_layers_are_counted_both_ways(small):
    origins = {0: by_copying(small.contents, "truth", 0)}
    small.apply(change := small.edit_of("rough", {0: small.entry("truth", 0)}, "take", origins))
    assert accuracy(small, change.layer, "truth").copies == accuracy(small, "truth", change.layer).copies == [0]
    assert accuracy(small, "rough", "truth").copies == []


@pytest.mark.parametrize("format", export_formats())
def test_excluded_images_are_only_in_the_table(small, tmp_path, format):
    def written(name):
        dest = tmp_path / f"{name}{export_suffix(format) or ''}"
        files = export(small, dest, layer="truth", format=format, matcher=Matcher.paper())
        return [file for file in files if not file.name.endswith(".provenance.txt")]

    before = written("before")
    small.apply(Change(exclusions={0: True}))
    after, stem = written("after"), small.images[0].name.rpartition("/")[2].partition(".")[0]
    if format == "table":
        assert next(csv.DictReader(after[0].read_text("utf-8-sig").splitlines()))["excluded"] == "1"
    elif format == "bob":
        assert [len(files[0].read_bytes().splitlines()) for files in (before, after)] == [153, 136]
    else:
        named = [
            any(stem in file.name or stem.encode() in file.read_bytes() for file in files) for files in (before, after)
        ]
        assert named == [True, False]


@pytest.mark.parametrize("image", [4, 17])
def test_an_unreadable_image_is_left_out_alike_everywhere(linked, image_folder, cold_cache, image):
    (image_folder / linked.images[image].name).unlink()
    found = verify(linked, "rough", feature="lg")
    assert (found.coverage.unreadable, found.failed, found.rates.genuine) == (1, image != 17, 16)
    live = Live(linked, Scenario("rough", Matcher.paper()))
    live.settle()
    live.invalidate([image])
    assert (live.figures.coverage, live.figures.rates) == (found.coverage, found.rates)
    live.close()
    reasons = {item.image: item.reasons for item in review_queue(linked, "rough", matcher=Matcher.paper())}
    assert reasons[image][0].kind == "unreadable"
    (scores, _) = export(linked, image_folder.parent / "scores.txt", layer="rough", format="bob")
    assert len(scores.read_bytes().splitlines()) == 17 * 16 // 2
