from dataclasses import replace

import cv2
import numpy as np
import pytest

from iris_studio.analysis.accuracy import accuracy
from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.formats.identities import Identity
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.catalogue import scan
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.image_files import locate
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.registry import feature_names
from iris_studio.review.queue import KINDS, best_other_layer, review_queue
from iris_studio.synthetic.eyes import generate_capture

CUT = Distortion(cut=1 / 3)
IDENTITY_KINDS = ("duplicate", "same-eye", "two-eyes", "misplaced")


def of_kind(queue, kind):
    return {item.image: reason for item in queue for reason in item.reasons if reason.kind == kind}


def keep_only(project, *layers):
    project.revise(lambda contents: replace(contents, layers={name: contents.layers[name] for name in layers}))


def rename(project, identities):
    project.revise(lambda contents: contents.after(Change(identities=identities)))


def project_of(folder, captures):
    """A project of image files, from (file name, pixels, segmentation, eye) in the order of the names."""
    for name, pixels, *_ in captures:
        cv2.imwrite(str(folder / name), pixels)
    path, images = folder / "project.h5", scan(folder).images
    layer = Layer("truth", Role.GROUND_TRUTH, "", {image: capture[2] for image, capture in enumerate(captures)})
    locations = [locate(path, folder / image.name) for image in images]
    identities = [Identity(capture[3], "L") for capture in captures]
    return Project.create(path, Contents(images, locations, identities, {"truth": layer}))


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
    assert {item.image for item in queue[1:6]} == {1, 2, 3, 20, 30}
    assert (queue[-1].image, queue[-1].reasons) == (40, ())
    assert [item.urgency for item in queue] == sorted((item.urgency for item in queue), reverse=True)
    assert {reason.kind for item in queue for reason in item.reasons} <= KINDS.keys()
    reasons = {item.image: item.reasons for item in queue}
    assert reasons[20][0].text.startswith(f"Limbus radius {wrong[20].limbus.radius:.0f} px")
    assert set(reasons[20][0].related) == {21, 22, 23}
    assert 30 in of_kind(queue, "edges") and 20 in of_kind(queue, "scores")
    assert reasons[0] == (), "the one right capture is not blamed for its mates"


def test_an_outlying_f_comes_before_every_estimate(project, truth, add_layer):
    add_layer("found", {5: CUT.apply(truth[5])})
    add_layer("drawn", {5: CUT.apply(truth[5]), 17: CUT.apply(truth[17])}, Role.GROUND_TRUTH)
    queue = review_queue(project, "found", truth="drawn")
    assert [item.image for item in queue[:2]] == [17, 5]
    measured = accuracy(project, "found", "drawn")
    assert queue[0].reasons[0].text.startswith(f"F is {measured.column('f')[17]:.1%} against “drawn”")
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
    assert queue[0].image == 35 and "missing" in queue[0].reasons[0].text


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
    assert [[reason.kind for reason in item.reasons] for item in queue] == [["failed"]] * 48


@pytest.mark.parametrize("feature", feature_names())
def test_every_feature_serves(project, truth, add_layer, feature):
    add_layer("found", dict.fromkeys(range(16, 48)) | {5: CUT.apply(truth[5])})
    queue = review_queue(project, "found", matcher=Matcher.of(feature))
    assert queue[0].image == 5
    assert not any(of_kind(queue, kind) for kind in IDENTITY_KINDS)


def test_an_unknown_layer_is_refused_and_progress_can_cancel(project):
    def cancel(done, total):
        raise Cancelled

    with pytest.raises(StudioError, match="no layer “nope”"):
        review_queue(project, "truth", truth="nope")
    with pytest.raises(Cancelled):
        review_queue(project, "truth", progress=cancel)


def test_the_best_other_layer_is_no_ground_truth_while_there_is_another(project, truth, add_layer, matcher):
    add_layer("found", {5: CUT.apply(truth[5])})
    assert best_other_layer(project, "found", 5, matcher) == "truth"
    assert best_other_layer(project, "found", 6, matcher) is None
    add_layer("shifted", {5: Distortion(shift_x=0.2).apply(truth[5])})
    add_layer("close", {5: Distortion(limbus=1.02).apply(truth[5])})
    add_layer("wide", {5: Distortion(limbus=1.6).apply(truth[5])})
    add_layer("failed", {5: None})
    assert best_other_layer(project, "found", 5, matcher) == "close"
