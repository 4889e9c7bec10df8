import json
import math
from dataclasses import replace

import pytest

from iris_studio.base.errors import StudioError
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import StudyPlan, System, default_plan, steps
from iris_studio.study.points import tracks, trials
from iris_studio.study.tolerance import tolerated_error


def test_the_default_is_the_papers_study(project):
    plan = default_plan(project)
    assert (plan.layers, plan.truth) == (("truth", "rough", "poor"), "truth")
    assert [plan.matcher(name) for name in plan.features] == [Matcher.paper("lg"), Matcher.paper("qsw")]
    assert plan.scales == (0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.4, 1.5)
    assert plan.centres == (-0.5, -0.4, -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5)
    assert plan.two_sided_systems == plan.systems


def test_a_plan_survives_json():
    pair = System("a", "lg"), System("b", "qsw")
    plan = StudyPlan(("a", "b"), truth="b", shifts=None, two_sided=None, comparisons=(pair,))
    assert StudyPlan.from_json(json.loads(json.dumps(plan.to_json()))) == plan
    assert len(plan.contrasts) == 5
    assert replace(plan, two_sided=1).two_sided_systems == [System("b", "lg")]


@pytest.mark.parametrize(
    "wrong",
    [{"scales": [0]}, {"scales": [math.nan]}, {"gaps": []}, {"resamples": 10**9}, {"experiments": ["x"]}, {"seed": -1},
     {"scales": "wide"}, {"unknown": 1}, {"two_sided": 0}, {"layers": "abc"}, {"features": [3]}, {"truth": []}],
)  # fmt: skip
def test_bad_settings_are_refused(wrong):
    with pytest.raises(StudioError):
        StudyPlan.from_json({"layers": ["a"]} | wrong)


@pytest.mark.parametrize("wrong", [(0, 1, 0), (1, 0, 0.1), (0, 1, 1e-12), (0, math.inf, 1)])
def test_bad_ranges_are_refused(wrong):
    with pytest.raises(StudioError):
        steps(*wrong)


def test_the_second_side_goes_towards_one_and_by_the_whole_gap_or_is_left_out():
    widest = tracks(StudyPlan(("a",)), "pupil_gaps")[-1]
    assert [x for x, _, _ in widest.stops] == [0.5, 0.6, 0.7, 0.8, 1.2, 1.3, 1.4, 1.5]
    assert [second.pupil for _, _, second in widest.stops] == [0.7, 0.8, 0.9, 1, 1, 1.1, 1.2, 1.3]


def test_curves_share_their_points():
    found = trials(StudyPlan(("a",), ("lg",)))
    assert sum(not trial.two_sided for trial in found) == 1 + 3 * 10
    assert sum(trial.two_sided for trial in found) == 2 * (11 * 10 // 2 + 10)


def test_the_tolerated_error_is_interpolated_in_area_and_given_in_radius():
    level = {0.8: 0.01, 1.0: 0.01, 1.2: 0.01}
    assert tolerated_error(1, {1.1: 0.01 * (1 + 0.1 / 1.5**2), 1.2: 0.01 * (1 + 0.4 / 1.5**2)}, level, 0.1) == (
        pytest.approx(1.15**0.5 - 1),
        False,
    )
    assert tolerated_error(1, {0.9: 0.014, 0.8: 0.01}, level, 0.1) == (pytest.approx(0.95**0.5 - 1), False)
    assert tolerated_error(1, {}, level, 0.1) is None


def test_a_loss_that_consistent_scaling_has_too_is_tolerated():
    assert tolerated_error(1, {1.2: 0.02}, {1: 0.01, 1.2: 0.02}, 0.1) == (pytest.approx(1.2**0.5 - 1), True)
