from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import map_threads
from iris_studio.geometry.boundaries import TAU, directions
from iris_studio.geometry.raster import iris_region
from iris_studio.recognition.matcher import Matcher
from iris_studio.synthetic.eyes import generate_capture

numbers = st.integers(0, 2**40)


@settings(max_examples=25)
@given(numbers, numbers, numbers, st.tuples(st.integers(16, 200), st.integers(16, 200)), st.booleans())
def test_any_capture_has_its_size_and_a_valid_truth(seed, eye, capture, size, colour):
    made = generate_capture(seed, eye, capture, size=size, colour=colour)
    assert made.image.shape == ((*size, 3) if colour else size)
    assert made.image.dtype == np.uint8
    assert made.truth.fault() is None
    assert not (made.truth.noise.pixels() > iris_region(made.truth, size)).any()


def test_captures_do_not_depend_on_order_or_threads():
    keys = [(5, eye, capture) for eye in range(3) for capture in range(2)]
    threaded = list(map_threads(lambda key: generate_capture(*key), keys, threads=3))
    for key, made in reversed(list(zip(keys, threaded, strict=True))):
        again = generate_capture(*key)
        assert np.array_equal(made.image, again.image)
        assert made.truth == again.truth
    assert len({made.image.tobytes() for made in threaded}) == len(keys)


@pytest.mark.parametrize("name", ["pupil", "limbus"])
def test_the_truth_lies_on_the_pictures_steepest_edge(name):
    offsets, errors = np.arange(-6, 7), []
    sides = [0, 1, 7, 8]  # of 16 directions, those that the lids leave open
    for eye in range(12):
        made = generate_capture(1, eye, 0)
        rim, rays = getattr(made.truth, name).sample(16)[sides], directions(16)[sides]
        x, y = np.rint(rim[:, None] + offsets[:, None] * rays[:, None]).astype(int).T
        errors.append(offsets[np.gradient(made.image[y, x].mean(axis=1)).argmax()])
    assert abs(np.mean(errors)) <= 1


def test_captures_of_one_eye_match_and_other_eyes_do_not():
    matcher = Matcher.paper()
    keys = [(eye, capture) for eye in range(8) for capture in range(3)]
    made = [generate_capture(0, *key) for key in keys]
    codes = [matcher.template(each.image, each.truth) for each in made]
    scores = {True: [], False: []}
    for first, second in combinations(range(len(keys)), 2):
        score = matcher.compare(codes[first], codes[second][None])[0] / matcher.feature.levels
        scores[keys[first][0] == keys[second][0]].append(score)
    assert 0.18 < np.median(scores[True]) < 0.33
    assert 0.45 < np.median(scores[False]) < 0.5


def test_rotation_is_clockwise_and_in_radians():
    matcher = Matcher.of("lg", shifts=20, masks=True)
    upright, turned = (generate_capture(0, 1, 0, rotation=columns * TAU / 512) for columns in (0, 12))
    assert turned.rotation == 12 * TAU / 512
    shift = matcher.best_shift(*(matcher.template(made.image, made.truth) for made in (upright, turned)))
    assert abs(shift - 12) <= 1


@pytest.mark.parametrize("options", [{"seed": -1}, {"size": (8, 300)}, {"diameter": 0}, {"diameter": float("nan")}])
def test_impossible_requests_are_refused(options):
    with pytest.raises(StudioError):
        generate_capture(**{"seed": 0, "eye": 0, "capture": 0} | options)
