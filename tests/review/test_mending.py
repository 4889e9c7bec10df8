from dataclasses import replace

import numpy as np
import pytest

from iris_studio.analysis.accuracy import accuracy
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.image_files import save_copy
from iris_studio.project.layers import ACCEPTED, Layer, Role, Verdict
from iris_studio.project.project import Project
from iris_studio.project.provenance import Provenance, Way
from iris_studio.review import proposals
from iris_studio.review.mending import mend, propose_mends
from iris_studio.review.proposals import Candidate, choose, propose

CUT, NUDGED = Distortion(cut=1 / 3), Distortion(limbus=1.01, pupil=1.01)


@pytest.fixture
def found(truth, add_layer):
    """A layer that is right, though not the ground truth's own, but for three images."""
    wrong = {5: CUT.apply(truth[5]), 20: Distortion(shift_x=0.3).apply(truth[20]), 30: Failure("lost")}
    add_layer("found", {image: NUDGED.apply(entry) for image, entry in enumerate(truth)} | wrong)
    return set(wrong)


def test_mend_betters_the_wrong_images_and_leaves_the_rest(project, found, tmp_path):
    save_copy(project, tmp_path / "copy.h5")
    with Project.open(tmp_path / "copy.h5") as copy:
        done = mend(copy, "found", "mended", worst=8)
        assert {each.image for each in done.proposals} == found and len(done.left) == 5
        with pytest.raises(StudioError, match="already has a layer “mended”"):
            mend(copy, "found", "mended")
    with Project.open(tmp_path / "copy.h5", write=False) as copy:
        layer = copy.layer("mended")
        assert (layer.base, set(layer.entries), copy.scores_seen("mended")) == ("found", found, True)
        assert not copy.scores_seen("found")
        for record in layer.provenances.values():
            assert (record.way, record.scores_seen, record.identities_used) == (Way.SEGMENTER, True, True)
        assert accuracy(copy, "mended", "truth").column("f")[sorted(found)].min() > 0.9
        assert verify(copy, "mended").rates.eer < verify(copy, "found").rates.eer


def test_identities_and_the_ground_truth_have_no_say_in_the_choice(project, found, truth, add_layer):
    before = [propose(project, "found", image) for image in found]
    add_layer("truth", {image: CUT.apply(truth[image]) for image in found}, Role.GROUND_TRUTH)
    project.revise(lambda contents: replace(contents, identities=[Identity("1", "L")] * 48))
    assert [propose(project, "found", image) for image in found] == before


def test_only_a_layer_that_owes_nothing_to_the_ground_truth_is_taken_from(project, found, truth, monkeypatch):
    monkeypatch.setattr(proposals, "from_segmenters", lambda pixels, own: ())
    drawn, close = Provenance(Way.DRAWN), NUDGED.apply(truth[5])

    def offered(entry, record, **options):
        layer = Layer("other", entries={5: entry}, provenances={5: record})
        project.revise(lambda contents: replace(contents, layers=contents.layers | {"other": layer}))
        return propose(project, "found", 5, **options)

    assert offered(truth[5], drawn) is None
    assert offered(close, drawn.copied("truth", truth=True)) is None
    assert offered(close, drawn, truth="other") is None
    taken = offered(close, drawn)
    assert (taken.entry, taken.source, taken.provenance.copied_from) == (close, "layer “other”", ("other",))


def test_a_confident_mistake_is_not_taken(project, truth):
    made = Provenance(Way.SEGMENTER)
    for image in range(0, 48, 4):
        for mistake in (Distortion(shift_x=0.3), Distortion(limbus=1.8), Distortion(pupil=0.4)):
            own, offer = Candidate(truth[image], made, "", 0), Candidate(mistake.apply(truth[image]), made, "", 0.9)
            assert not choose(project.pixels(image), own, [offer]).improves, (image, mistake)


def test_the_default_segmenters_own_result_gets_the_classic_ones_as_rivals(project):
    pixels = project.pixels(0)
    own, *rivals = proposals.from_segmenters(pixels)
    assert own.source == "auto" and rivals
    assert list(proposals.from_segmenters(pixels, own)) == rivals


def test_nothing_is_proposed_for_a_picture_without_an_eye():
    pixels = np.random.default_rng(0).integers(90, 110, (200, 240), np.uint8)
    choice = choose(pixels, None, list(proposals.from_segmenters(pixels)))
    assert choice is None or not choice.improves


def test_accepted_and_excluded_images_are_left_alone(project, found):
    change = Change(layer="found", verdicts={5: Verdict(ACCEPTED)}, exclusions={30: True})
    project.revise(lambda contents: contents.after(change))
    mending = propose_mends(project, "found", worst=3)
    assert [each.image for each in mending.proposals] == [20] and not {5, 30} & set(mending.left)
    assert not mending.change("mended", without=[20]).entries
    with pytest.raises(StudioError, match="whole number from 1"):
        propose_mends(project, "found", worst=0)


def test_without_identities_the_provenance_claims_none(project, found):
    project.revise(lambda contents: replace(contents, identities=[None] * 48))
    change = propose_mends(project, "found", worst=3).change("mended")
    assert set(change.entries) == found and not change.scores_visible
    assert not any(record.identities_used or record.scores_seen for record in change.provenances.values())
