from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.analysis import intervals as module
from iris_studio.analysis.intervals import Matched, eer_difference, intervals, resample
from iris_studio.evaluation.bootstrap import subject_weights
from iris_studio.formats.identity_types import Identity
from iris_studio.project.contents import Contents
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.recognition.pairs.protocol import OUT

COUNT, MATCHER = 60, Matcher.paper()
EYES = np.random.default_rng(0).permutation(COUNT) // 3
CONTENTS = Contents(identities=[Identity(f"{eye // 2:02}", "LR"[eye % 2]) for eye in EYES])


def templates(seed):
    """Each image is its eye's code with a part replaced, so that some genuine pairs are errors."""
    random, codes = np.random.default_rng(seed), np.random.default_rng(0).integers(0, 2**64, (COUNT, 160), np.uint64)
    kept = random.random((COUNT, 160)) < random.uniform(0.02, 0.5, (COUNT, 1))
    return list(np.where(kept, codes[EYES], random.integers(0, 2**64, (COUNT, 160), np.uint64)))


def matched(rows, eyes=EYES):
    side = Side.of(rows, eyes)
    return Matched.of(MATCHER, side, tally_pairs(MATCHER, side))


images = st.sets(st.integers(0, COUNT - 1), max_size=2)


@given(images, images, images, images)
def test_systems_that_share_their_work_count_as_they_do_alone(changed, lost, mended, out):
    old, new = templates(1), templates(2)
    eyes = np.where(np.isin(range(COUNT), list(out)), OUT, EYES)
    first = matched([None if image in mended else row for image, row in enumerate(old)], eyes)
    second = matched([None if i in lost else (new if i in changed else old)[i] for i in range(COUNT)], eyes)
    together = resample(CONTENTS, [first, second], resamples=20)
    assert np.array_equal(together.counts[1], resample(CONTENTS, [second], resamples=20).counts[0])


def test_few_changed_images_are_all_that_is_matched_twice():
    first, second = matched(templates(1)), matched(templates(2)[:3] + templates(1)[3:])
    assert np.flatnonzero(module._contender(second, [first]).changed).tolist() == [0, 1, 2]
    assert module._contender(matched(templates(2)), [first]).twin is None


def test_every_pair_counts_with_its_subjects_weights():
    rows = templates(1)
    rows[7] = None
    counts = resample(CONTENTS, [matched(rows)], resamples=5).counts[0]
    a, b = np.array(list(combinations(range(COUNT), 2))).T
    drawn = subject_weights(10, 5, 0)
    weights = drawn[EYES[a] // 2] * np.where((EYES[a] // 2 == EYES[b] // 2)[:, None], 1, drawn[EYES[b] // 2])
    for kind, chosen in enumerate((EYES[a] == EYES[b], EYES[a] != EYES[b])):
        assert np.array_equal(counts[kind].sum(axis=0), weights[chosen].sum(axis=0))
        assert np.array_equal(counts[kind, -1], weights[chosen & ((a == 7) | (b == 7))].sum(axis=0))


def test_intervals_hold_their_rates_and_are_missing_where_those_are():
    system = matched(templates(1))
    found = intervals(CONTENTS, MATCHER, system.side, tally_pairs(MATCHER, system.side), (1e-2, 1e-4))
    assert 0 < found.eer[0] < system.rates.eer < found.eer[1]
    assert found.frr_at_far[1e-2][0] < system.rate(1e-2) < found.frr_at_far[1e-2][1]
    assert (found.frr_at_far[1e-4], found.subjects) == (None, 10)


@pytest.mark.parametrize("eyes", [0, 1, 8])
def test_a_group_of_too_few_subjects_has_none(eyes):
    side = Side.of(templates(1), EYES).within(eyes > EYES)
    found = intervals(CONTENTS, MATCHER, side, tally_pairs(MATCHER, side), (1e-2,))
    assert (found.eer, found.frr_at_far) == (None, {1e-2: None})


def test_a_share_of_the_imposters_gives_nearly_the_interval_of_all(monkeypatch):
    """400 subjects, of which some are hard to match, and some attract imposters."""
    dice, eyes = np.random.default_rng(0), np.arange(1200) // 3
    contents = replace(CONTENTS, identities=[Identity(f"{eye:03}", "L") for eye in eyes])
    bits = (dice.random((400, 20, 1)) < dice.uniform(0.4, 0.5, (400, 1, 1)))[eyes]
    noisy = bits ^ (dice.random((1200, 20, 1)) < dice.uniform(0, 0.3, (400, 1, 1))[eyes])
    rows = [
        np.packbits(np.repeat(each, 512, axis=2), axis=2).reshape(1200, -1).view(np.uint64) for each in (noisy, bits)
    ]
    before, after = (matched(list(each), eyes) for each in (rows[0], np.vstack([rows[1][:90], rows[0][90:]])))
    whole = resample(contents, [before, after]).difference(0, 1)
    assert eer_difference(contents, before, after) == whole
    monkeypatch.setattr(module, "_MOST_PAIRS", 100_000)
    shared = eer_difference(contents, before, after)
    assert shared != whole and shared == pytest.approx(whole, abs=0.02 * (whole[1] - whole[0]))
