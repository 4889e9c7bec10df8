from dataclasses import replace

import numpy as np
import pytest

from iris_studio.base.errors import StudioError
from iris_studio.evaluation.rates import rates
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.recognition.rotation import estimate_rotations, share_at_limit, shift_range_histograms

COLUMNS = np.array([[-20, 0, 9], [-3, 0, 30], [-9, 0, 9], [-12, 0, 2], [-1, 0, 15], [-25, 0, 5]])
both = pytest.mark.parametrize("matcher", [Matcher.of(), Matcher.paper()], ids=str)


@pytest.fixture
def side(matcher, texture_of):
    angles = np.ndenumerate(COLUMNS * 2 * np.pi / 512)
    return Side.of([matcher.encode(texture_of(*capture, angle)) for capture, angle in angles], np.arange(18) // 3)


@both
def test_rotations_are_recovered(matcher, side):
    assert estimate_rotations(matcher, side) == pytest.approx(COLUMNS.ravel(), abs=2)


@both
def test_a_stranger_and_a_lone_capture_are_unknown_and_disturb_nothing(matcher, side):
    side = side[2:16]
    mislabelled = Side.of(side.templates, np.r_[1, side.eyes[1:]])
    expected = np.r_[np.nan, COLUMNS[1:5].ravel(), np.nan]
    assert estimate_rotations(matcher, mislabelled) == pytest.approx(expected, abs=2, nan_ok=True)


@both
def test_histograms_equal_a_run_at_each_range(matcher, side):
    ranges = [7, 0, 40, 7, 3]
    for shifts, (genuine, imposter) in zip(ranges, shift_range_histograms(matcher, side, ranges), strict=True):
        tally = tally_pairs(replace(matcher, shifts=shifts), side)
        assert (genuine == tally.genuine).all() and (imposter == tally.imposter).all()


@both
def test_alignment_does_the_work_of_a_wide_search(matcher, side):
    rotations = estimate_rotations(matcher, side)
    rotations[1] = np.nan
    before, after = (rates(*shift_range_histograms(matcher, side, [2], known)[0]).eer for known in (None, rotations))
    assert before > 0.2 and after < 0.02


@both
@pytest.mark.parametrize("copies", [1, 30])
def test_share_at_limit(matcher, texture_of, copies):
    upright = matcher.encode(texture_of(0, 0))
    side = Side.of([upright, matcher.feature.turned(upright, 8)] * copies, [0, 0] * copies)
    assert share_at_limit(replace(matcher, shifts=7), side) == pytest.approx(copies / (2 * copies - 1), abs=0.07)
    assert share_at_limit(replace(matcher, shifts=9), side) == 0


@pytest.mark.parametrize("matcher", [Matcher.of("ko")], ids=str)
def test_a_feature_without_shifts(matcher, side):
    assert np.isnan(estimate_rotations(matcher, side)).all()
    assert share_at_limit(matcher, side) == 0
    with pytest.raises(StudioError, match="no setting for shifts"):
        shift_range_histograms(matcher, side, [7])


def test_no_images():
    matcher, side = Matcher.of(), Side.of([], [])
    assert share_at_limit(matcher, side) == 0
    ((genuine, imposter),) = shift_range_histograms(matcher, side, [7], estimate_rotations(matcher, side))
    assert not genuine.any() and not imposter.any()
