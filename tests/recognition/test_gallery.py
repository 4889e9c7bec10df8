import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.kernels import hamming, sliced
from iris_studio.recognition.matcher import FEWEST_AT_ONCE, Matcher
from iris_studio.recognition.pairs.blocks import Side, stream_pairs, tally_pairs
from iris_studio.recognition.rotation import shift_range_histograms


def codes(seed, count, rows, run):
    """Runs of about this length, with a blank code and a full one among them."""
    bits = np.random.default_rng(seed).random((count, rows, 512)) < 1 / run
    bits = np.logical_xor.accumulate(bits, axis=2)
    bits[count // 2], bits[count // 3] = False, True
    return np.array([hamming.pack(code) for code in bits])


@settings(max_examples=25)
@given(
    st.integers(0, 99),
    st.sampled_from([1, 63, 256, 300]),
    st.sampled_from([0, 1, 7, 70, 256]),
    st.sampled_from([1, 2, 30, 900]),
)
def test_sliced_scores_are_the_direct_ones(seed, count, shifts, run):
    probes, gallery = codes(seed, 4, 6, run), codes(seed + 1, count, 6, 20)
    ranges = np.unique([shifts // 2, shifts])
    turned = [[hamming.rotations(probe, -reach, reach) for probe in probes] for reach in ranges]
    expected = [[hamming.least_differences(each, gallery) for each in row] for row in turned]
    assert np.array_equal(sliced.least_differences(probes, gallery, ranges), expected)
    expected = [[hamming.least_masked_differences(each, gallery, 1536) for each in row] for row in turned]
    assert np.array_equal(sliced.least_masked_differences(probes, gallery, ranges, 1536), expected)


@pytest.mark.parametrize("masks", [False, True])
def test_all_pairs_of_a_large_set_are_counted_once_and_stay_exact(masks):
    matcher, count = Matcher.of("lg", masks=masks), FEWEST_AT_ONCE + 21
    templates, eyes = codes(0, count, 40 if masks else 20, 25), np.arange(count) // 3
    scores = np.array([matcher.compare(template, templates) for template in templates])
    side, (first, second) = Side.of(templates, eyes), np.triu_indices(count, 1)
    assert np.array_equal(
        np.vstack(list(stream_pairs(matcher, side))), np.column_stack([first, second, scores[first, second]])
    )
    tally = tally_pairs(matcher, side)
    assert np.array_equal(
        tally.imposter, np.bincount(scores[first, second][eyes[first] != eyes[second]], minlength=10241)
    )
    assert np.array_equal(tally_pairs(matcher, side, side).genuine, 2 * tally.genuine)
    assert np.array_equal(shift_range_histograms(matcher, side, [2, 7])[1], (tally.genuine, tally.imposter))
    gallery = Gallery(matcher, list(templates), eyes, tally)
    templates[5], eyes[5] = templates[9], eyes[9]
    gallery.update(5, templates[5], eyes[5])
    again = tally_pairs(matcher, Side.of(templates, eyes))
    assert np.array_equal(gallery.histograms, (again.genuine, again.imposter))
