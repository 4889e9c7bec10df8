import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Failure
from iris_studio.recognition.matcher import Matcher
from iris_studio.review import consistency
from iris_studio.review.captions import BOTH_CUT, BOTH_RIGHT, ONE_CUT, StepFigures, caption
from iris_studio.review.consistency import ConsistencyDemo


def all_steps(project, layer, **options):
    return list(map(ConsistencyDemo(project, layer, **options).step, range(4)))


def test_the_four_steps_make_the_papers_point(project, truth, add_layer, matcher):
    add_layer("found", {47: Failure("lost"), 40: None})
    right, both, one, shifted = all_steps(project, "found", truth="truth", matcher=matcher)
    assert project.identities[right.pair[0]] == project.identities[right.pair[1]]
    assert right.f == (1, 1) and max(both.f) < 0.5 and one.f == (1, both.f[1])
    assert both.accepted and "The match holds" in both.caption
    assert one.score > both.score and one.rates.eer > both.rates.eer
    assert shifted.segmentations[0].pupil.x > right.segmentations[0].pupil.x
    assert [step.coverage.failed for step in (right, both, one, shifted)] == [1] * 4
    assert one.coverage.images == 47 and right.rates.genuine == 11 * 6 + 3 == right.genuine.sum() + 3
    assert all(step.genuine[step.score] for step in (right, both, one, shifted))
    assert (one.rates.genuine, one.rates.imposter) == (2 * right.rates.genuine, 2 * right.rates.imposter)
    options = {"feature": matcher.name, "shifts": matcher.shifts, "masks": matcher.masks}
    expected = verify(project, "found", distortion=Distortion(cut=1 / 3), **options)
    assert np.array_equal(both.imposter, expected.imposter) and both.rates == expected.rates


def test_the_slider_keeps_the_pair_and_a_full_cut_changes_nothing(project):
    demo = ConsistencyDemo(project, "truth", truth=None, matcher=Matcher.paper(), pair=(4, 6))
    assert demo.step(ONE_CUT, 0.5).pair == (4, 6) and "you chose" in demo.rule
    assert demo.view(ONE_CUT, 0.5).score == demo.step(ONE_CUT, 0.5).score != demo.view(ONE_CUT, 0.8).score
    assert demo.step(BOTH_CUT, 1).rates == demo.step(BOTH_RIGHT).rates
    assert "F is 100% and 100%" in demo.step(BOTH_CUT, 1).caption


def test_a_sketch_says_that_it_is_one(project, monkeypatch):
    monkeypatch.setattr(consistency, "_SKETCH_IMAGES", 16)
    monkeypatch.setattr(consistency, "_SKETCH_EYES", 4)
    demo = ConsistencyDemo(project, "truth", truth=None, matcher=Matcher.paper())
    sketch = demo.step(BOTH_CUT, sketch=True)
    assert not sketch.exact and sketch.rates.genuine == 4 * 6 and "sample" in sketch.caption
    assert demo.step(BOTH_CUT).exact and demo.step(BOTH_CUT, sketch=True).rates.genuine == 12 * 6


def test_one_eye_has_no_verdict_and_no_genuine_pair_is_refused(project):
    project.revise(lambda contents: replace(contents, identities=contents.identities[:2] + [None] * 46))
    steps = all_steps(project, "truth", truth=None, matcher=Matcher.paper())
    assert all(step.accepted is None and "EER" not in step.caption for step in steps)
    project.revise(lambda contents: replace(contents, identities=[None] * 48))
    with pytest.raises(StudioError, match="two captures of one eye"):
        ConsistencyDemo(project, "truth", truth=None, matcher=Matcher.paper())


def test_captions_follow_results_that_go_against_the_paper():
    start, now = StepFigures((0.5, 0.5), 0.2, True, 0.02, True), StepFigures((0.8, 0.8), 0.5, False, 0.01, True)
    assert caption(BOTH_CUT, now, start, cut=0.5, shift=0.3, truth="drawn") == (
        "Both irises are cut at 50% of the ring: F is 80% and 80%. "
        "The match breaks: their distance rises from 0.200 to 0.500, right of the threshold. "
        "Over the whole set, though, the EER falls from 2.000% to 1.000%."
    )


_NEAR = st.integers(0, 40).map(lambda step: 0.3 + step / 5000)


@given(st.integers(1, 3), _NEAR, _NEAR, st.none() | _NEAR, _NEAR, _NEAR)
def test_every_verb_agrees_with_the_figures_on_show(number, threshold, before, after, old_eer, new_eer):
    start = StepFigures((1, 1), before, before <= threshold, old_eer / 100)
    now = StepFigures((0.5, 0.6), after, after is not None and after <= threshold, new_eer / 100)
    words = caption(number, now, start, cut=0.5, shift=0.3, truth=None)
    moves = [
        ({"rises": 1, "falls": -1, "stays": 0}[verb], float(old or new), float(new))
        for verb, old, new in re.findall(r"(rises|falls|stays) (?:from ([\d.]+)%? to|at) (\d\.\d+)", words)
    ]
    shown = [(before, after)] * (after is not None) + [(old_eer, new_eer)]
    assert [move[1:] for move in moves] == [pytest.approx(pair, abs=5.1e-4) for pair in shown]
    assert all(direction == np.sign(new - old) for direction, old, new in moves)
    assert bool(re.search("holds|They match", words)) == ("left of" in words) == now.accepted
    assert ("breaks" in words) == (after is not None and start.accepted and not now.accepted)
    assert ("though" in words) == ((1 if after is None else moves[0][0]) * moves[-1][0] < 0)
