"""The compiled comparators against slow, plain restatements."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.recognition.feature import NEUTRAL, ONE, ZERO
from iris_studio.recognition.features.sift import MOST_KEYPOINTS
from iris_studio.recognition.kernels import elastic, hamming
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


@given(randoms, st.sampled_from([0, 4, -12, 24]), st.floats(0.1, 1))
def test_elastic_distance(random, shift, share):
    fixed = random.random((5, 16, 512)) < np.array([0.5, 0.5, 0.5, 0.5, share])[:, None, None]
    turned = fixed ^ (random.random(fixed.shape) < 0.05)
    turned[..., 100:170] = np.roll(turned, (1, 2), axis=(1, 2))[..., 100:170]
    turned = np.roll(turned, -shift, axis=2)
    fixed[0, :, 0], turned[0, :, 0] = False, True  # The order that decides which one is held still.
    slips = [sector_costs(fixed, turned, shift + by, rings) + 4 * bool(by) for by in (-2, 0, 2) for rings in (-1, 0, 1)]
    common = (fixed[4] & np.roll(turned[4], shift, axis=1))[:, ::4].mean()
    cost = np.min(slips, axis=0).sum() + 4 * abs(shift)
    distance = 0.5 + (cost / 8192 - 0.5) / common * min(1, np.sqrt(common / 0.4))
    expected = elastic.LEVELS * (max(distance, 0) if common >= 0.05 else 1)
    first, second = studio_template(fixed), studio_template(turned)
    assert Matcher.of().compare(first, second[None])[0] == pytest.approx(expected, abs=0.501)
    assert Matcher.of().compare(second, first[None])[0] == pytest.approx(expected, abs=0.501)


def test_an_inverted_code_does_not_overflow_the_counts():
    bits = np.random.default_rng(0).random((5, 16, 512)) < 0.5
    bits[4] = True
    inverted = np.r_[~bits[:4], bits[4:]]
    assert elastic.rigid_profile(studio_template(bits), studio_template(inverted), 0)[0] > 0.99 * elastic.LEVELS


def test_studio_forgives_a_limbus_that_is_a_little_off(texture_of):
    texture = texture_of(0, 0)
    stretched = Texture(cv2.resize(texture.pixels, (512, 70))[:64])
    first, second = (Matcher.of(masks=False).encode(each) for each in (texture, stretched))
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
