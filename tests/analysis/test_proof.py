import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.analysis import templates
from iris_studio.analysis.accuracy import accuracy
from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.proof import Difference, prove
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.evaluation.det import det_points, deviate
from iris_studio.evaluation.rates import error_curves
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.demo import generate_project
from iris_studio.project.editing import by_copying
from iris_studio.project.layers import Layer
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import StudyPlan
from iris_studio.study.run import run_study

LG = Matcher.paper()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Six subjects. `rough` has a cut and a failed image, which `mended` puts right."""
    with generate_project(tmp_path_factory.mktemp("proof") / "eyes.h5", 12, 3, seed=1) as project:
        right = dict(enumerate(project.entries("truth")))
        project.add_layer(Layer("rough", entries=right | {0: Distortion(cut=0.3).apply(right[0]), 7: Failure("lost")}))
        project.add_layer(Layer("mended", entries={image: right[image] for image in (0, 7)}, base="rough"))
    return project.path


@pytest.fixture
def eyes(original, tmp_path):
    with Project.open(shutil.copy(original, tmp_path)) as project:
        yield project


def test_the_figures_are_those_of_verify_accuracy_and_the_study(eyes):
    proof = prove(eyes, "mended", truth="truth", matcher=LG)
    names = "rough", "mended"
    assert [proof.eer.before, proof.eer.after] == [verify(eyes, name, feature="lg").rates.eer for name in names]
    assert [proof.f.before, proof.f.after] == pytest.approx([accuracy(eyes, name, "truth").mean.f for name in names])
    assert proof.f.interval[0] < proof.f.change < proof.f.interval[1]
    plan = StudyPlan(names, ("lg",), experiments=("significance",))
    assert list(proof.eer.interval) == run_study(eyes, plan).significance(*plan.systems)["interval"]
    assert (proof.images, proof.changed, proof.cautions) == (36, 2, [])
    assert "cannot show" in proof.verdict and not proof.eer.shown


def test_only_what_differs_is_encoded_twice(eyes, monkeypatch):
    verify(eyes, "rough", feature="lg")
    calls, encode = [], templates.encode_image
    monkeypatch.setattr(templates, "encode_image", lambda *case: calls.append(1) or encode(*case))
    prove(eyes, "mended", matcher=LG)
    assert len(calls) <= 3


def test_layers_meet_on_the_images_that_both_cover_under_the_protocol(eyes):
    eyes.add_layer(Layer("half", entries=dict(enumerate(eyes.entries("rough")[:18]))))
    proof = prove(eyes, "mended", "half", matcher=LG)
    assert (proof.images, proof.eer.before) == (18, verify(eyes, "half", feature="lg").rates.eer)
    assert proof.eer.interval is None and "fewer than 5 subjects" in proof.verdict
    assert "are the same" in prove(eyes, "rough", "half", matcher=LG).verdict
    eyes.apply(Change(attributes={"visit": [(image % 3 == 0 and "a") or "b" for image in range(36)]}))
    assert prove(eyes, "mended", matcher=LG, pairing=Pairing(gallery={"visit": "a"}, probe={"visit": "b"})).pairs == (
        24,
        264,
    )


def test_an_accuracy_from_before_an_edit_is_not_used(eyes):
    eyes.apply(change := eyes.edit_of("rough", {0: eyes.entry("truth", 0)}, "one"))
    old = accuracy(eyes, change.layer, "truth")
    eyes.apply(eyes.edit_of(change.layer, {7: eyes.entry("truth", 7)}, "two"))
    assert prove(eyes, change.layer, truth="truth", matcher=LG, accuracy=old).f.after == 1


def test_what_favours_a_layer_is_said(eyes):
    origins = {0: by_copying(eyes.contents, "truth", 0)}
    change = replace(eyes.edit_of("rough", {0: eyes.entry("truth", 0)}, "take", origins), scores_visible=True)
    eyes.apply(change)
    verdict = prove(eyes, change.layer, truth="truth", matcher=LG).verdict
    assert "scores in view" in verdict and "shares 1 of" in verdict


def test_images_of_unknown_identity_count_for_f_alone_and_are_told(eyes):
    eyes.apply(Change(identities={0: None}))
    proof = prove(eyes, "mended", truth="truth", matcher=LG)
    assert proof.f.before == pytest.approx(accuracy(eyes, "rough", "truth").mean.f)
    assert "2 differ (1 in no pair)" in proof.basis


def test_a_layer_without_a_base_needs_another(eyes):
    with pytest.raises(StudioError, match="needs another layer"):
        prove(eyes, "rough")


@pytest.mark.parametrize(
    ("after", "interval", "words"),
    [(0.01, (-0.02, -0.001), "a gain too large"), (0.03, (0.001, 0.02), "a loss too large"), (0.02, (-1, 1), "stays")],
)
def test_the_verdict_follows_the_interval(eyes, after, interval, words):
    assert words in replace(prove(eyes, "mended", matcher=LG), eer=Difference(0.02, after, interval)).verdict


@given(st.integers(0, 100), st.integers(1, 3000))
def test_the_thinned_det_passes_every_point_of_the_whole_one(seed, pairs):
    random = np.random.default_rng(seed)
    counts = (
        np.bincount(random.normal(mean, 60, pairs).clip(0, 999).astype(int), minlength=1000) for mean in (400, 550)
    )
    whole = np.array(error_curves(*counts))
    (x, y), (kept_x, kept_y) = deviate(whole), deviate(det_points(*whole))
    # Along the diagonal, each point of the curve has one place.
    assert np.interp(x - y, kept_x - kept_y, kept_x) == pytest.approx(x, abs=0.016)
