from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.formats.exporting import export_layer
from iris_studio.formats.outside.scores import read_scores
from iris_studio.geometry.segmentation import Failure
from tests.formats.scenes import EYE, source_of, write

USIT = """S1001L01_lg.png S1001L01_lg.png 0
S1001L01_lg.png S1001L02_lg.png 0.25
S1001L02_lg.png S1001L01_lg.png 0.25
S1001L01_lg.png S1002L01_lg.png 0.5
S1002L01_lg.png S1001L01_lg.png 0.5
"""
BOB = "a a x 0.25\na b x 0.5\na b y nan\n"
TEXTS = [
    USIT,
    USIT.replace("\n", " -3\n"),
    "\ufeffMy scores\r\n\r\n" + USIT.replace(" ", ";").replace("0.", "0,").replace("\n", "\r\n"),
    USIT.replace(" ", ",").lower(),
    BOB,
    BOB.replace("\na ", "\na m ").replace("a a", "a m a"),
    "bio_ref_subject_id,probe_subject_id,probe_attack_type,score\na,a,,0.25\na,b,,0.5\na,a,print,9\n",
]


@pytest.mark.parametrize("text", TEXTS)
def test_each_pair_counts_once_on_its_own_side(tmp_path, text):
    scores = read_scores(write(tmp_path, {"s": text}) / "s")
    assert (scores.genuine.tolist(), scores.imposter.tolist()) == ([0.25], [0.5])


@given(st.sampled_from(TEXTS), st.integers(0, 90), st.integers(0, 9), st.text(' ,;"\n9e-x|', max_size=4))
def test_damaged_scores_are_read_or_refused(tmp_path, sample, at, cut, text):
    with suppress(StudioError):
        scores = read_scores(write(tmp_path, {"s": sample[:at] + text + sample[at + cut :]}) / "s")
        assert np.isfinite(np.concatenate(scores.distances())).all()


@pytest.mark.parametrize("format", ["pyeer", "bob", "bob-bio"])
def test_exported_scores_are_similarities_that_read_back(tmp_path, format):
    source = source_of([EYE] * 8, [f"{index // 2}/my eye, {index}.jpg" for index in range(8)])
    export_layer(tmp_path / "out", format, source)
    scores = read_scores(tmp_path / "out")
    first, second, distances = map(np.concatenate, zip(*source.scores(), strict=True))
    assert scores.higher_is_alike
    assert np.allclose(1 - scores.genuine, distances[first // 2 == second // 2])
    assert np.allclose(1 - scores.imposter, distances[first // 2 != second // 2])


@pytest.mark.parametrize("format", ["pyeer", "bob", "bob-bio"])
def test_exports_hold_the_pairs_of_failed_images_and_none_of_uncovered_ones(tmp_path, format):
    source = source_of([EYE] * 4)
    more = source_of([EYE] * 4 + [Failure("blink"), Failure("blink"), None], scores=source.scores)
    export_layer(tmp_path / "out", format, more)
    scores = read_scores(tmp_path / "out")
    assert (len(scores.genuine), len(scores.imposter), scores.failed) == (2, 4, (1, 8))


def test_the_export_for_bob_measure_is_the_two_columns_that_it_loads(tmp_path):
    export_layer(tmp_path / "out.txt", "bob", source_of([EYE] * 4))
    assert np.loadtxt(tmp_path / "out.txt")[:, 0].tolist() == [1, -1, -1, -1, -1, 1]


def test_pyeer_files_of_distances_are_noticed(tmp_path):
    write(tmp_path, {"g": "a 0,1\nb 0,2\n", "i": "score\n0,4\n0,5\n"})
    genuine, imposter = read_scores(tmp_path / "g", tmp_path / "i").distances()
    assert (genuine.tolist(), imposter.tolist()) == ([0.1, 0.2], [0.4, 0.5])
    with pytest.raises(StudioError, match="imposter file"):
        read_scores(tmp_path / "g")


def test_real_samples(shared):
    folder = shared / "samples"
    four, five = (read_scores(folder / f"bob/dev-{count}col.txt") for count in (4, 5))
    assert np.array_equal(four.genuine, five.genuine)
    assert len(four.genuine) + len(four.imposter) == len((folder / "bob/dev-4col.txt").read_text().splitlines())
    pyeer = read_scores(folder / "pyeer/exp2_true.txt", folder / "pyeer/exp2_false.txt")
    assert np.array_equal(pyeer.imposter, np.loadtxt(folder / "pyeer/exp2_false.txt"))
    with pytest.raises(StudioError, match="0 genuine"):  # This sample has one pair of subjects, x and y.
        read_scores(folder / "bob/scores-dev.csv")
