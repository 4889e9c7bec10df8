"""The compiled comparators against slow, plain restatements."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.recognition.feature import NEUTRAL, ONE, ZERO
from iris_studio.recognition.features.sift import MOST_KEYPOINTS
from iris_studio.recognition.kernels import elastic, hamming, spectra
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.rubber_sheet import Texture

randoms = st.integers(0, 2**32).map(np.random.default_rng)


@given(randoms, st.integers(0, 70), st.floats(0.1, 1))
def test_hamming(random, shifts, share):
    (first, second), (first_valid, second_valid) = (
        random.random((2, 20, 512)) < 0.5,
        random.random((2, 20, 512)) < share,
    )
    plain, masked = [], [1]
    for shift in range(-shifts, shifts + 1):
        differing, valid = np.roll(first, shift, axis=1) != second, np.roll(first_valid, shift, axis=1) & second_valid
        plain.append(differing.sum())
        masked.append(differing[valid].mean() if valid.mean() >= 0.05 else 1)
    assert Matcher.of("lg", shifts=shifts).profile(hamming.pack(first), hamming.pack(second)).tolist() == plain
    probe, other = hamming.pack(np.r_[first, first_valid]), hamming.pack(np.r_[second, second_valid])
    score = Matcher.of("lg", shifts=shifts, masks=True).compare(probe, other[None])[0]
    assert score == pytest.approx(10240 * min(masked), abs=0.5)


def studio_template(bits):
    return elastic.to_template((bits << np.arange(16)[:, None]).sum(axis=1).astype(np.uint16))


def sector_costs(fixed, turned, shift, rings=0):
    moved = np.pad(fixed, ((0, 0), (1, 1), (0, 0)))[:, 1 - rings : 17 - rings]
    turned = np.roll(turned, shift, axis=2)
    costs = np.where(moved[4] & turned[4], (moved[:4] != turned[:4]).sum(axis=0), 2)
    return costs[:, ::4].reshape(16, 8, 16).sum(axis=(0, 2))


def smooth_bits(random, share=1.0):
    """Five planes with runs of equal bits, as a code has."""
    noise = cv2.blur(random.standard_normal((80, 512)), (9, 1), borderType=cv2.BORDER_REFLECT).reshape(5, 16, 512)
    return np.r_[noise[:4] > 0, noise[4:] <= np.quantile(noise[4], share)]


def spectral_correlations(probe, other, shifts):
    """By NumPy's transforms, in floating point: with the probe turned right by −shifts … +shifts."""
    spectra = []
    for bits in (probe, other):
        signs = np.where(bits[:2], 1, -1) * bits[4]
        spectrum = np.fft.fft(signs[0] - 1j * signs[1])[:, 1:49]
        spectrum /= np.linalg.norm(spectrum, axis=0) ** 0.7
        spectra.append(1.01 * spectrum / np.linalg.norm(spectrum) * min(bits[4].mean() / 0.25, 1) ** 0.25)
    turns = np.arange(-shifts, shifts + 1)
    around = np.fft.fft(np.r_[0, (spectra[0] * spectra[1].conj()).sum(axis=0)], 512).real
    return around[turns] - 0.003 * np.minimum(abs(turns), 24)


@given(randoms, st.integers(0, 256), st.integers(-60, 60), st.floats(0.1, 1))
def test_spectra_correlate_as_numpy_says(random, shifts, turn, share):
    probe, other = smooth_bits(random, share), smooth_bits(random, share)
    other[..., :200] = np.roll(probe, turn, axis=2)[..., :200]
    found = elastic.rigid_profile(studio_template(probe), studio_template(other), shifts)
    assert 1 - 2 * found / elastic.LEVELS == pytest.approx(spectral_correlations(probe, other, shifts), abs=0.008)


def slipping_correlation(fixed, turned, shift):
    slips = [sector_costs(fixed, turned, shift + by, rings) + 4 * bool(by) for by in (-2, 0, 2) for rings in (-1, 0, 1)]
    common = (fixed[4] & np.roll(turned[4], shift, axis=1))[:, ::4].mean()
    slipping = (1 - 2 * np.min(slips, axis=0).sum() / 8192) / common * min(1, np.sqrt(common / 0.25))
    return (slipping - 0.0013 * min(abs(shift), 24) - 0.01) / (1 - 0.01)


@given(randoms, st.integers(-45, 45), st.floats(0.15, 1))
def test_a_close_pair_is_compared_elastically_too(random, shift, share):
    fixed = smooth_bits(random, share)
    turned = fixed ^ (random.random(fixed.shape) < 0.05)
    turned[..., 100:170] = np.roll(turned, (1, 2), axis=(1, 2))[..., 100:170]
    turned = np.roll(turned, -shift, axis=2)
    first, second = studio_template(fixed), studio_template(turned)
    mean = (slipping_correlation(fixed, turned, shift) + slipping_correlation(turned, fixed, -shift)) / 2
    expected = elastic.LEVELS * (1 - mean) / 2
    assert Matcher.of().compare(first, second[None])[0] == pytest.approx(expected, abs=0.7)
    assert Matcher.of().compare(second, first[None])[0] == pytest.approx(expected, abs=0.7)


@given(randoms, st.integers(1, 40), st.lists(st.integers(0, 256), min_size=1, max_size=3, unique=True))
def test_studio_scores_a_pair_alike_in_any_company(random, count, ranges):
    codes = [smooth_bits(random, random.random()) for _ in range(count)]
    for code in codes[1::2]:
        width = random.integers(200)
        code[..., :width] = np.roll(codes[0], random.integers(-50, 50), axis=2)[..., :width]
    templates = np.array([studio_template(code) for code in codes])
    scores = elastic.search(templates, templates, np.sort(ranges))
    assert (scores == scores.swapaxes(1, 2)).all()
    for shifts, alone in zip(sorted(ranges), scores[:, 0], strict=True):
        assert alone.tolist() == [Matcher.of(shifts=shifts).compare(row, templates[:1])[0] for row in templates]


def test_a_far_pair_has_the_distance_of_its_spectra():
    bits = smooth_bits(np.random.default_rng(0))
    first, inverted = studio_template(bits), studio_template(np.r_[~bits[:4], bits[4:]])
    assert Matcher.of(shifts=0).compare(first, np.array([first, inverted])).tolist() == [0, elastic.LEVELS]
    other = studio_template(smooth_bits(np.random.default_rng(1)))
    score = Matcher.of().compare(first, other[None])[0]
    assert score == elastic.rigid_profile(first, other, 45).min() > elastic.LEVELS * (1 - elastic.CLOSE) / 2


def test_studio_refuses_what_its_kernels_would_overrun():
    short = np.zeros(spectra.WORDS, np.uint16)
    with pytest.raises(StudioError, match="not made with"):
        Matcher.of().compare(short, short[None])
    for pixels in (np.zeros((32, 512), np.uint8), np.full((64, 512), 1000)):
        with pytest.raises(StudioError, match="64 × 512"):
            Matcher.of().encode(Texture(pixels))


def test_studio_forgives_boundaries_that_are_a_ring_off(texture_of):
    texture = texture_of(0, 0)
    moved = Texture(np.roll(texture.pixels, -3, axis=0))
    first, second = (Matcher.of(masks=False).encode(each) for each in (texture, moved))
    assert Matcher.of().compare(first, second[None])[0] < 0.9 * elastic.rigid_profile(first, second, 0)[0]


def test_ko_labels_and_their_distance():
    def striped(*greys):
        return ko.encode(Texture(np.tile(np.resize(np.repeat(np.uint8(greys), 10), 512), (64, 1))))

    ko = Matcher.of("ko")
    up, down, zigzag = striped(10, 50, 50, 50), striped(90, 50, 50, 50), striped(50, 50, 10, 90)
    assert ko.feature.picture(up, masks=False)[0, :40:10].tolist() == [ONE] * 4
    assert ko.feature.picture(down, masks=False)[0, :40:10].tolist() == [ZERO] * 4
    assert (ko.feature.picture(zigzag, masks=False) == NEUTRAL).all()
    assert ko.compare(up, np.array([up, down, zigzag])).tolist() == [0, 1920, 1920]


@pytest.mark.parametrize("other", [(0, 1), (1, 0)])
def test_sift_counts_mutual_nearest_neighbours(texture_of, other):
    sift = Matcher.of("sift")
    templates = [sift.encode(texture_of(*capture)) for capture in ((0, 0), other)]
    first, second = (rows[rows[:, -1] == 1].astype(int) for rows in (t.reshape(MOST_KEYPOINTS, -1) for t in templates))
    matches = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True).match(
        *(np.float32(rows[:, :128]) for rows in (first, second))
    )
    gaps = np.array([first[match.queryIdx, 128:131] - second[match.trainIdx, 128:131] for match in matches]) / 4
    count = ((np.abs(256 * gaps[:, 0] + gaps[:, 1]) < 20) & (np.abs(gaps[:, 2]) < 5)).sum()
    expected = 10_000 * (1 - count / ((len(first) + len(second)) // 2))
    assert sift.compare(templates[0], templates[1][None])[0] == pytest.approx(expected, abs=0.5)
