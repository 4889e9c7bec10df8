from collections import Counter
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris_studio.analysis.accuracy import accuracy
from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure, usable
from iris_studio.project.catalogue import scan
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.image_files import locate
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.registry import feature_names
from iris_studio.review.harm import culprits, most_harmful
from iris_studio.review.queue import KINDS, review_queue
from iris_studio.synthetic.eyes import generate_capture

CUT = Distortion(cut=1 / 3)
IDENTITY_KINDS = ("duplicate", "same-eye", "two-eyes", "misplaced")


def of_kind(queue, kind):
    return {item.image: reason for item in queue for reason in item.reasons if reason.kind == kind}


def keep_only(project, *layers):
    project.revise(lambda contents: replace(contents, layers={name: contents.layers[name] for name in layers}))


def rename(project, identities):
    project.revise(lambda contents: contents.after(Change(identities=identities)))


def project_of(folder, captures, name="truth", role=Role.GROUND_TRUTH):
    """A project of image files, from (file name, pixels, segmentation, eye) in the order of the names."""
    for file, pixels, *_ in captures:
        cv2.imwrite(str(folder / file), pixels)
    path, images = folder / "project.h5", scan(folder).images
    layer = Layer(name, role, "", {image: capture[2] for image, capture in enumerate(captures)})
    locations = [locate(path, folder / image.name) for image in images]
    identities = [Identity(capture[3], "L") for capture in captures]
    return Project.create(path, Contents(images, locations, identities, {name: layer}))


def test_a_sound_layer_raises_no_false_alarm(project, matcher):
    queue = review_queue(project, "truth", matcher=matcher)
    assert sorted(item.image for item in queue) == list(range(48))
    assert not any(of_kind(queue, kind) for kind in IDENTITY_KINDS)
    assert sum(bool(item.reasons) for item in queue) <= 3


def test_errors_come_first_without_ground_truth(project, truth, add_layer, matcher):
    wrong = {image: CUT.apply(truth[image]) for image in (1, 2, 3, 20)}
    add_layer("found", wrong | {30: Distortion(shift_x=0.3).apply(truth[30]), 9: Failure("no pupil"), 40: None})
    keep_only(project, "found")
    queue = review_queue(project, "found", matcher=matcher)
    assert queue[0].reasons[0].text == "Failed: no pupil."
    assert {item.image for item in queue[1:7]} >= {1, 2, 3, 20, 30}
    assert (queue[-1].image, queue[-1].reasons) == (40, ())
    assert [item.urgency for item in queue] == sorted((item.urgency for item in queue), reverse=True)
    assert {reason.kind for item in queue for reason in item.reasons} <= KINDS.keys()
    reasons = {item.image: item.reasons for item in queue}
    assert reasons[20][0].text.startswith(f"Limbus radius {wrong[20].limbus.radius:.0f} px")
    assert set(reasons[20][0].related) == {21, 22, 23}
    assert 30 in of_kind(queue, "edges") and 20 in of_kind(queue, "scores")
    assert {reason.kind for reason in reasons[0]} <= {"errors"}, "no rule blames the right capture for its mates"


def test_an_outlying_f_comes_right_after_the_harm(project, truth, add_layer):
    add_layer("found", {5: CUT.apply(truth[5])})
    add_layer("drawn", {5: CUT.apply(truth[5]), 17: CUT.apply(truth[17])}, Role.GROUND_TRUTH)
    queue = review_queue(project, "found", truth="drawn")
    assert [item.image for item in queue[:2]] == [5, 17]
    measured = accuracy(project, "found", "drawn")
    assert queue[1].reasons[0].text.startswith(f"F is {measured.column('f')[17]:.1%} against “drawn”")
    assert review_queue(project, "found", truth="drawn", accuracy=measured) == queue


def test_of_two_layers_that_disagree_only_the_worse_is_blamed(project, truth, add_layer):
    add_layer("first", {5: CUT.apply(truth[5])})
    add_layer("second", {17: CUT.apply(truth[17])})
    keep_only(project, "first", "second")
    assert list(of_kind(review_queue(project, "first"), "disagreement")) == [5]


def test_low_confidence_is_a_reason(project, truth, add_layer):
    add_layer("found", {image: replace(truth[image], confidence=0.2 if image == 7 else 0.9) for image in range(48)})
    assert list(of_kind(review_queue(project, "found"), "confidence")) == [7]


def test_a_ring_that_is_mostly_masked_is_a_reason(project, truth, add_layer):
    shut = truth[6].edited(upper_lid=truth[6].upper_lid.moved(0, 1.2 * truth[6].limbus.radius))
    add_layer("found", {6: shut})
    assert of_kind(review_queue(project, "found"), "occlusion")[6].text.startswith("Only")


def test_swapped_annotations_point_to_their_images(project, truth, add_layer):
    apart = [np.hypot(*np.subtract(truth[0].pupil.centre, other.pupil.centre)) for other in truth]
    far = int(np.argmax(apart))
    add_layer("drawn", {0: truth[far].curves(), far: truth[0].curves()}, Role.GROUND_TRUTH)
    found = of_kind(review_queue(project, "drawn"), "misplaced")
    assert {image: reason.related for image, reason in found.items()} == {0: (far,), far: (0,)}


def test_an_edit_takes_an_image_off_the_top(project, truth, add_layer):
    add_layer("found", {5: CUT.apply(truth[5])})
    assert review_queue(project, "found")[0].image == 5
    project.revise(lambda contents: contents.after(Change(layer="edited", base="found", entries={5: truth[5]})))
    assert not next(item for item in review_queue(project, "edited") if item.image == 5).reasons
    assert review_queue(project, "found")[0].image == 5


def test_one_eye_under_two_names(project, matcher):
    rename(project, dict.fromkeys((10, 11), Identity("other", "L")))
    found = of_kind(review_queue(project, "truth", matcher=matcher), "same-eye")
    assert set(found) == {8, 9, 10, 11}
    assert found[8].text.startswith("Same eye as other:L?") and set(found[8].related) == {10, 11}


def test_two_eyes_under_one_name(project, matcher):
    rename(project, dict.fromkeys(range(12, 16), project.identities[8]))
    assert set(of_kind(review_queue(project, "truth", matcher=matcher), "two-eyes")) == set(range(8, 16))


def test_one_image_under_the_wrong_name(project, matcher):
    rename(project, {12: project.identities[8]})
    queue = review_queue(project, "truth", matcher=matcher)
    assert queue[0].image == 12 and queue[0].reasons[0].text.startswith(f"Belongs to {project.identities[13].label}?")
    assert not of_kind(queue, "same-eye")


def test_duplicates_a_turned_capture_and_a_missing_file(project, truth, tmp_path):
    captures = [(f"a{image:02}.png", project.pixels(image), truth[image], str(image // 4)) for image in range(32)]
    turned = generate_capture(0, 2, 9, rotation=np.radians(18))
    captures += [
        ("b.png", *captures[0][1:]),
        ("c.bmp", *captures[4][1:]),
        ("d.png", turned.image, turned.truth, "2"),
        ("e.png", project.pixels(40), truth[40], "10"),
    ]
    with project_of(tmp_path, captures) as files:
        (tmp_path / "e.png").unlink()
        queue = review_queue(files, "truth", matcher=Matcher.paper())
    duplicates = of_kind(queue, "duplicate")
    assert {image: reason.related for image, reason in duplicates.items()} == {0: (32,), 32: (0,), 4: (33,), 33: (4,)}
    assert duplicates[32].text == "Duplicate of a00."
    assert of_kind(queue, "scores")[34].text.startswith("Turned")
    assert [item.image for item in queue[:2]] == [34, 35] and "missing" in queue[1].reasons[0].text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "label", [lambda image: None, lambda image: Identity(str(image), "L"), lambda image: Identity("1", "L")]
)
def test_without_useful_identities_geometry_still_leads(project, truth, add_layer, label):
    add_layer("found", {5: CUT.apply(truth[5])})
    rename(project, {image: label(image) for image in range(48)})
    assert review_queue(project, "found")[0].image == 5


@pytest.mark.filterwarnings("error")
def test_one_image_and_a_layer_that_failed_everywhere(project, truth, add_layer, tmp_path):
    with project_of(tmp_path, [("a.png", np.zeros((280, 320), np.uint8), truth[0], "1")]) as single:
        assert [item.reasons for item in review_queue(single, "truth", truth="truth")] == [()]
    add_layer("empty", dict.fromkeys(range(48), Failure("lost")))
    queue = review_queue(project, "empty", truth="truth")
    assert [(item.reasons[0].kind, item.false_rejects) for item in queue] == [("failed", 3)] * 48


@pytest.mark.parametrize("feature", feature_names())
def test_every_feature_serves(project, truth, add_layer, feature):
    add_layer("found", dict.fromkeys(range(16, 48)) | {5: CUT.apply(truth[5])})
    queue = review_queue(project, "found", matcher=Matcher.of(feature))
    assert queue[0].false_rejects == max(item.false_rejects for item in queue)
    assert 5 in [item.image for item in queue[:4]]
    assert not any(of_kind(queue, kind) for kind in IDENTITY_KINDS)


def test_an_unknown_layer_is_refused_and_progress_can_cancel(project):
    def cancel(done, total):
        raise Cancelled

    with pytest.raises(StudioError, match="no layer “nope”"):
        review_queue(project, "truth", truth="nope")
    with pytest.raises(Cancelled):
        review_queue(project, "truth", progress=cancel)


def plain_false_rejects(project, layer, matcher):
    """Each rejected genuine pair, by comparing the templates one pair at a time."""
    threshold = verify(project, layer, feature=matcher.name, shifts=matcher.shifts, masks=matcher.masks).rates.threshold
    found = [usable(entry) for entry in project.entries(layer)]
    templates = [entry and matcher.template(project.pixels(image), entry) for image, entry in enumerate(found)]
    pairs = [(a, b) for a, b in combinations(range(len(project)), 2) if project.identities[a] == project.identities[b]]
    return [
        (a, b)
        for a, b in pairs
        if not (found[a] and found[b]) or matcher.compare(templates[a], templates[b][None])[0] > threshold
    ]


@pytest.mark.parametrize("against", [None, "truth"])
def test_harm_goes_before_a_low_f(project, truth, add_layer, matcher, against):
    """A whole eye that is cut alike has the lowest F, and does no harm."""
    harmless = {image: Distortion(cut=0.3).apply(truth[image]) for image in range(8, 12)}
    add_layer("found", harmless | {5: Distortion(cut=0.4).apply(truth[5]), 30: Failure("lost")})
    rejected = plain_false_rejects(project, "found", matcher)
    queue = review_queue(project, "found", truth=against, matcher=matcher)
    counts = Counter(image for pair in rejected for image in pair)
    assert {item.image: item.false_rejects for item in queue if item.false_rejects} == counts
    assert queue[0].false_rejects == max(counts.values())
    places = {item.image: place for place, item in enumerate(queue)}
    assert max(places[5], places[30]) < min(places[image] for image in harmless if image not in counts)
    assert all(min(places[a], places[b]) < 10 for a, b in rejected)
    assert max(places[image] for image in harmless) < 12


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=20))
def test_each_pair_goes_to_the_image_that_is_in_most(pairs):
    pairs, left = sorted(pairs), set(range(len(pairs)))
    for image, rows in culprits(np.array(pairs, int).reshape(-1, 2), np.zeros(8)):
        assert set(rows) == {row for row in left if image in pairs[row]}
        assert len(rows) == max(sum(other in pairs[row] for row in left) for other in range(8))
        left -= set(rows)
    assert not left


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sets(st.sampled_from([*combinations(range(7), 2), *combinations(range(7, 12), 2)])), st.integers(2, 5))
def test_no_other_images_are_in_more_pairs_than_the_most_harmful(pairs, count):
    def covered(images):
        return sum(first in images or second in images for first, second in pairs)

    found = most_harmful(np.array(sorted(pairs), int).reshape(-1, 2), np.arange(12.0), count)
    assert len(found) <= count and covered(found) == max(map(covered, combinations(range(12), count)))


def test_the_image_in_most_pairs_gives_way_to_those_that_cover_them_and_more():
    pairs = np.array([(0, 1), (0, 2), (0, 3), (1, 4), (2, 5), (3, 6)])
    assert sorted(most_harmful(pairs, np.zeros(7), 3)) == [1, 2, 3]


def test_excluded_images_and_those_outside_the_protocol_come_last(project, truth, add_layer):
    add_layer("found", {5: Failure("lost"), 9: CUT.apply(truth[9]), 13: CUT.apply(truth[13])})
    project.revise(lambda contents: contents.after(Change(exclusions={5: True})))
    queue = review_queue(project, "found", truth="truth")
    assert {item.image for item in queue[:2]} == {9, 13} and queue[-1].image == 5
    left = review_queue(project, "found", pairing=Pairing(where={"eye": project.identities[9].eye}))
    assert left[0].image == 9 and 13 in [item.image for item in left[24:]]


def test_no_reason_contradicts_a_high_f_or_praises_a_wrong_layer(project, truth, add_layer):
    add_layer("cut", {image: CUT.apply(truth[image]) for image in range(1, 48)})
    reasons = {item.image: item.reasons for item in review_queue(project, "cut", truth="truth")}
    assert [reason.kind for reason in reasons[0]] == ["errors"], "the one right image is only the odd one out"
    assert reasons[0][0].text.endswith("the other capture's boundaries look wrong.")
    assert not any("z =" in reason.text for image in range(1, 48) for reason in reasons[image])
    add_layer("found", {5: Distortion(shift_x=0.3).apply(truth[5])})
    keep_only(project, "cut", "found")
    assert not of_kind(review_queue(project, "found"), "disagreement")


def test_a_first_queue_reads_most_images_once(project, truth, add_layer, monkeypatch):
    add_layer("first", {5: CUT.apply(truth[5])})
    add_layer("second", {17: CUT.apply(truth[17])})
    reads, pixels = Counter(), project.store.pixels
    monkeypatch.setattr(project.store, "pixels", lambda *asked: reads.update(asked[1:]) or pixels(*asked))
    monkeypatch.setattr("iris_studio.review.rules.duplicates._PATIENCE", 1)
    review_queue(project, "first")
    assert len(reads) == 48 and Counter(reads.values())[1] > 24 and reads[17] == 1
