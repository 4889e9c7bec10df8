import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris_studio.analysis import live as live_module
from iris_studio.analysis import scored as scoring
from iris_studio.analysis.live import Live
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import score
from iris_studio.analysis.verification import verify
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.project import Project
from iris_studio.project.undo import UndoHistory
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs import reducers as pairs
from iris_studio.recognition.pairs.search import find_pairs
from iris_studio.recognition.registry import feature_names
from tests.analysis.oracle import assert_exact, recomputed
from tests.strategies import numbers

KINDS = [
    "edit",
    "edit eye",
    "drag",
    "fail",
    "sparse layer",
    "undo",
    "redo",
    "exclude",
    "identity",
    "what if",
    "what if all",
    "settle",
    "poll",
    "layer",
]
distortions = st.builds(Distortion, numbers(0.1, 1.5), numbers(0.6, 1.5), numbers(-0.3, 0.3))
steps = st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 17), distortions), min_size=4, max_size=16)
MATCHERS = [(name, None) for name in feature_names()] + [("lg", True), (feature_names()[0], False)]


def play(live, history, kind, image, distortion):
    project, scenario = live.project, live.scenario
    images = project.captures(image) if kind == "edit eye" else [image]
    changed = {each: distortion.apply(project.entry("truth", each)) for each in images}
    if kind in ("edit", "edit eye"):
        change = project.edit_of(scenario.layer, changed, kind)
        history.do(change)
        live.request(replace(scenario, layer=change.layer, previews={}))
    elif kind == "fail":
        change = project.edit_of(scenario.layer, {image: Failure("given up")}, kind)
        history.do(change)
        live.request(replace(scenario, layer=change.layer, previews={}))
    elif kind == "sparse layer":
        change = project.edit_of(None, {each: project.entry("truth", each) for each in range(image + 1)}, kind)
        history.do(change)
        live.request(replace(scenario, layer=change.layer, previews={}))
    elif kind == "drag":
        live.request(replace(scenario, previews=changed))
    elif kind in ("undo", "redo") and getattr(history, f"{kind}able"):
        getattr(history, kind)()
    elif kind == "exclude":
        history.do(Change(kind, exclusions={image: image not in project.contents.exclusions}))
    elif kind == "identity":
        history.do(
            Change(kind, identities={image: [None, Identity("new", ""), project.identities[image - 4]][image % 3]})
        )
    elif kind.startswith("what if"):
        scope = None if kind == "what if all" else frozenset(project.captures(image))
        live.request(replace(scenario, distortion=distortion if image % 4 else UNDISTORTED, scope=scope))
    elif kind == "layer":
        live.request(replace(scenario, layer=list(project.layers)[image % len(project.layers)]))
    elif kind in ("settle", "poll"):
        getattr(live, kind)()


@pytest.mark.parametrize(("feature", "masks"), MATCHERS)
def test_live_histograms_equal_a_full_recompute(small_project_file, tmp_path_factory, monkeypatch, feature, masks):
    monkeypatch.setattr(pairs, "CLOSEST", 20)
    matcher = Matcher.of(feature, masks=masks)

    @settings(max_examples=2 if matcher.feature.slow else 25 if feature == "lg" else 6)
    @given(steps)
    def check(run):
        with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("live"))) as project:
            live, history = Live(project, Scenario("rough", matcher)), UndoHistory(project)
            for step in run:
                play(live, history, *step)
            live.request(replace(live.scenario, previews={}))
            live.settle()
            assert_exact(live)
            live.close()

    check()


def test_edits_during_a_background_recompute_are_not_lost(small, monkeypatch):
    live = Live(small, Scenario("rough", Matcher.paper()))
    live.settle()
    release = threading.Event()
    monkeypatch.setattr(live_module, "score", lambda *given, **options: release.wait() and score(*given, **options))
    live.request(replace(live.scenario, distortion=Distortion(limbus=0.8)))
    history = UndoHistory(small)
    for step in (("edit eye", 3), ("exclude", 7), ("edit", 0), ("undo", 0)):
        play(live, history, *step, Distortion(pupil=1.3))
        assert live.busy
        assert not live.exact
    release.set()
    live.settle()
    assert_exact(live)


def test_a_drag_is_exact_at_once_and_a_cancelled_job_is_not(small):
    live = Live(small, Scenario("rough", Matcher.paper()))
    live.settle()
    before = live.figures
    live.request(replace(live.scenario, previews={0: small.entry("truth", 0)}))
    assert_exact(live)
    assert live.figures.matched.eer < before.matched.eer
    live.request(replace(live.scenario, distortion=Distortion(shift_x=0.2)))
    live.cancel()
    live.settle()
    assert not live.exact
    live.invalidate()
    live.settle()
    assert_exact(live)


def test_failed_crossed_and_excluded_images_are_counted(small):
    small.apply(Change("exclude", exclusions={5: True}, identities={6: None}))
    result = verify(small, "rough", feature="lg")
    assert (result.failed, result.excluded, result.unidentified) == (1, 1, 1)
    assert result.rates.genuine + result.rates.imposter == 16 * 15 // 2
    assert result.matched.genuine + result.matched.imposter == 15 * 14 // 2
    assert str(result.coverage) == "on 16 of 18 images, of which 1 failed (1 excluded, 1 of unknown identity)"
    assert result.rates.frr_at_strict_far is None
    crossed = verify(small, "rough", feature="lg", distortion=Distortion(limbus=0.01))
    assert (crossed.failed, crossed.rates.eer, crossed.matched.eer) == (16, 1, None)


def test_the_cache_is_reused_private_and_safe_to_damage(small, tmp_path, monkeypatch):
    monkeypatch.setenv("IRIS_STUDIO_HOME", str(tmp_path))
    first = verify(small, "rough", feature="lg")
    file = max((tmp_path / "cache").iterdir(), key=lambda file: file.stat().st_size)
    assert (file.stat().st_mode | file.parent.stat().st_mode) & 0o077 == 0
    change = small.edit_of("rough", {0: small.entry("truth", 0)}, "mend")
    small.apply(change)
    with monkeypatch.context() as patch:
        patch.delattr(scoring, "tally_and_rank")
        mended = verify(small, change.layer, feature="lg")
    assert np.array_equal(mended.imposter, recomputed(small, Scenario(change.layer, mended.matcher))[0][1])
    file.write_bytes(file.read_bytes()[:2000])
    assert verify(small, "rough", feature="lg").rates == first.rates


@pytest.mark.parametrize("kept", [3, 5000])
def test_pairs_in_a_range_are_all_found(small, monkeypatch, tmp_path, kept):
    monkeypatch.setenv("IRIS_STUDIO_HOME", str(tmp_path))
    monkeypatch.setattr(pairs, "CLOSEST", kept)
    scenario, scores = Scenario("rough", Matcher.paper()), range(2000, 4800)
    gallery = score(small, scenario).gallery
    found = find_pairs(scenario.matcher, gallery.side(), gallery.tally(), scores, scores)
    for listed, expected in zip((found.genuine, found.imposter), recomputed(small, scenario)[1], strict=True):
        assert set(map(tuple, listed.tolist())) == {pair for pair in expected if pair[2] in scores} != set()
