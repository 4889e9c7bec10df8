import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.cli import app
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.image_files import save_copy
from iris_studio.project.layers import Role
from iris_studio.project.project import Project
from iris_studio.project.scores import import_scores
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.diagnosis import Culprit, Errors, diagnose
from iris_studio.review.queue import review_queue
from iris_studio.synthetic.eyes import generate_capture
from tests.review.test_queue import project_of, rename

PLANTED = {1: "rotation", 6: "blur", 10: "boundaries", 13: "identity", 17: "identity", 22: "boundaries"}


@pytest.fixture(scope="module")
def planted_path(twelve_eyes, tmp_path_factory):
    with Project.open(twelve_eyes, write=False) as eyes:
        pixels, entries = [eyes.pixels(image) for image in range(48)], eyes.entries("truth")
    turned = generate_capture(0, 0, 1, rotation=np.radians(40))
    pixels[1], entries[1] = turned.image, turned.truth
    pixels[6] = cv2.GaussianBlur(pixels[6], (0, 0), 25)
    entries[10], entries[22] = Distortion(cut=0.2, shift_x=0.15).apply(entries[10]), Failure("no pupil")
    names = [str(image // 4) for image in range(48)]
    names[13], names[17] = names[17], names[13]
    captures = zip((f"{image:02}.png" for image in range(48)), pixels, entries, names, strict=True)
    with project_of(tmp_path_factory.mktemp("planted"), list(captures), "found", Role.RESULT) as project:
        return project.path


@pytest.fixture
def planted(planted_path):
    with Project.open(planted_path, write=False) as project:
        yield project


def causes_of(errors):
    return {each.image: each.cause for each in errors.images}


def test_planted_faults_get_their_causes_and_the_counts_add_up(planted, matcher):
    found = diagnose(planted, "found", matcher=matcher).false_rejects
    assert PLANTED.items() <= causes_of(found).items()
    figures = verify(planted, "found", feature=matcher.name, shifts=matcher.shifts, masks=matcher.masks)
    assert found.count == sum(found.causes.values()) == figures.errors()[0]
    pairs = {frozenset((each.image, partner)) for each in found.images for partner in each.partners}
    assert len(pairs) == found.count
    assert [each.errors for each in found.images] == sorted((each.errors for each in found.images), reverse=True)
    evidence = {each.image: each.evidence for each in found.images}
    assert evidence[13].startswith("Belongs to 3L?") and evidence[22] == "Failed: no pupil."
    assert evidence[10].startswith("Wrong: auto has the limbus")


def test_a_feature_that_cannot_shift_has_its_cures_tried_by_the_default(planted):
    found = diagnose(planted, "found", matcher=Matcher.of("ko"))
    assert (found.matcher.name, found.tried_with.name) == ("ko", "studio") and "tried with studio" in found.basis
    named = {image: cause for image, cause in causes_of(found.false_rejects).items() if image in PLANTED}
    assert len(named) >= 4 and named.items() <= PLANTED.items()


def test_the_one_right_capture_is_not_blamed_for_its_wrong_mates(project, truth, add_layer, matcher):
    add_layer("found", {image: Distortion(cut=0.25).apply(truth[image]) for image in (1, 2, 3)})
    causes = causes_of(diagnose(project, "found", matcher=matcher).false_rejects)
    assert 0 not in causes and {causes[image] for image in (1, 2, 3) if image in causes} == {"boundaries"}


def test_one_eye_under_two_names_explains_the_false_accepts(project, matcher):
    rename(project, dict.fromkeys((10, 11), Identity("other", "L")))
    found = diagnose(project, "truth", matcher=matcher)
    assert (found.far, found.false_accepts.causes) == (1e-3, {"identity": 1})
    assert found.false_accepts.images[0].image in range(8, 12)


def test_false_accepts_by_chance_get_no_cause(project, matcher):
    assert set(diagnose(project, "truth", matcher=matcher).false_accepts.causes) <= {"unknown"}


def test_a_protocol_counts_its_own_pairs(planted):
    pairing = Pairing(where={"subject": [0, 2, 7, 8, 9]})
    found = diagnose(planted, "found", pairing=pairing).false_rejects
    assert causes_of(found) == {1: "rotation", 10: "boundaries"}
    assert found.count == verify(planted, "found", pairing=pairing).errors()[0]


@pytest.mark.filterwarnings("error")
def test_a_layer_that_failed_everywhere_and_one_without_pairs(project, add_layer):
    add_layer("lost", dict.fromkeys(range(48), Failure("lost")))
    found = diagnose(project, "lost")
    assert (found.false_rejects.causes, found.false_accepts.count) == ({"boundaries": 72}, 0)
    project.revise(lambda contents: replace(contents, identities=[Identity(str(image), "L") for image in range(48)]))
    with pytest.raises(StudioError, match="no genuine pairs"):
        diagnose(project, "truth")


def test_the_sentence_gives_the_shares():
    images = [Culprit(0, 188, "boundaries", "", ()), *(Culprit(n, 1, "identity", "", ()) for n in range(1, 12))]
    errors = Errors("false reject", "here", [*images, Culprit(12, 1, "unknown", "", ())])
    assert errors.sentence == (
        "200 false rejects here: 94% from boundaries, 6% from a wrong identity, under 1% unexplained. "
        "10 images cause 98% of the false rejects."
    )
    assert Errors("false accept", "here", []).sentence == "There are no false accepts here."


def test_the_commands(planted_path):
    def run(command, *options):
        result = CliRunner().invoke(app, [command, str(planted_path), *options, "--json"], catch_exceptions=False)
        return json.loads(result.stdout)

    before = run("diagnose", "--layer", "found")
    assert (
        before["false_rejects"] == sum(before["causes"].values()) == sum(i["false_rejects"] for i in before["images"])
    )
    assert {"image": "01.png", "cause": "rotation"}.items() <= next(
        i for i in before["images"] if i["image"] == "01.png"
    ).items()
    assert run("outliers", "--layer", "found", "--feature", "lg")["queue"][0]["false_rejects"] == 3
    assert {"10.png", "22.png"} <= run("mend", "--layer", "found", "--worst", "8", "--into", "new")["mended"].keys()
    assert "boundaries" not in run("diagnose", "--layer", "new")["causes"]


def test_outside_scores_are_explained_only_by_what_is_in_the_images(planted_path, tmp_path):
    """These embeddings know the labels, but for a failure on the turned image and one on a flawless image."""
    with Project.open(planted_path, write=False) as original:
        save_copy(original, tmp_path / "copy.h5")
    with Project.open(tmp_path / "copy.h5") as project:
        dice = np.random.default_rng(0)
        embeddings = dice.normal(size=(12, 64))[[int(each.subject) for each in project.identities]]
        embeddings += dice.normal(0, 0.1, embeddings.shape)
        embeddings[[1, 33]] *= -1
        import_scores(project, embeddings, name="net", images=[image.name for image in project.images], alike="higher")
        found = diagnose(project, "found", scores="net")
        assert causes_of(found.false_rejects) == {1: "rotation", 33: "unknown"}
        assert found.false_rejects.count == verify(project, scores="net").errors()[0] == 6
        for layer in ("found", None):
            queue = review_queue(project, layer, scores="net")
            assert {(item.image, item.false_rejects) for item in queue[:2]} == {(1, 3), (33, 3)}
            assert not any(reason.kind == "scores" for item in queue for reason in item.reasons)


def test_a_file_that_goes_missing_stops_nothing(project, truth, tmp_path, matcher):
    entries = [Distortion(cut=0.2, shift_x=0.15).apply(truth[0]), *truth[1:]]
    captures = [(f"{image:02}.png", project.pixels(image), entries[image], str(image // 4)) for image in range(24)]
    with project_of(tmp_path, captures, "found", Role.RESULT) as files:
        verify(files, "found", feature=matcher.name)
    (tmp_path / "01.png").unlink()
    with Project.open(files.path) as files:
        assert causes_of(diagnose(files, "found", matcher=matcher).false_rejects)[0] == "boundaries"
