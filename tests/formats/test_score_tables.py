import json
from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.cli import app
from iris_studio.formats.columns import AmbiguousColumns
from iris_studio.formats.outside.scores import read_rows, read_scores, without_failure_codes
from tests.formats.scenes import write
from tests.formats.spreadsheets import SAVED, text

IMAGES = [f"S100{subject}L0{capture}.jpg" for subject in (1, 2, 3) for capture in (1, 2, 3)]
PAIRS = [
    (a, b, a[:6] == b[:6], round(0.4517 - 0.15 * (a[:6] == b[:6]) + row % 7 / 50, 4))
    for row, (a, b) in enumerate(combinations(IMAGES, 2))
]
GENUINE, IMPOSTER = ([d for _, _, same, d in PAIRS if same == kind] for kind in (True, False))

LAYOUTS = [
    ("", "{a} {b} {d}"),
    ("", "{a} {b} {s}"),
    ("", "{a} {b} {d} {shift}"),
    ("", "{a} {b} {one} {d}"),
    ("", "{a} {b} {d} {one}"),
    ("", "{row} {a} {b} {d}"),
    ("", "{sign} {s}"),
    ("", "{d} {one}"),
    ("", "{word} {d}"),
    ("", "{eye_a} {other} {d}"),
    ("", "{eye_a} {eye_b} {b} {s}"),
    ("", "{eye_a} {a} {eye_b} {b} {s}"),
    ("", "{number_a} {number_b} {row} {s}"),
    ("", "{number_a} {number_b} {s}"),
    ("label score", "{one} {s}"),
    ("y_true y_score", "{one}.0 {s}"),
    ("is_impostor HD", "{other} {d}"),
    ("label distance", "{zero} {d}"),
    ("img1 img2 label score", "{a} {b} {zero} {d}"),
    ("img1 img2 same cosine_similarity", "{a} {b} {same} {s}"),
    ("probe gallery shift hamming_distance bits", "{a} {b} {shift} {d} 9{row}.5"),
    ("subject1 subject2 score", "{number_a} {number_b} {s}"),
    ("Bild1 Bild2 Abstand", "{a} {b} {d}"),
    ("pair outcome score", "{row} {word} {d}"),
    ("0 1 2", "{a} {b} {d}"),
]


def fields(row, a, b, same, d):
    return {
        **{"row": row, "a": a, "b": b, "d": d, "s": round(1 - d, 4), "same": same, "shift": row % 9 - 4},
        **{"one": int(same), "zero": int(not same), "sign": 2 * same - 1, "other": str(not same).lower()},
        **{"word": "Genuine" if same else "Impostor", "eye_a": a[1:6], "eye_b": b[1:6]},
        **{"number_a": a[4], "number_b": b[4]},
    }


def lines(header, form, pairs=PAIRS):
    return [header] * bool(header) + [form.format(**fields(row, *pair)) for row, pair in enumerate(pairs)]


def read(folder, *contents, **options):
    files = {f"{index}.csv": "\n".join(each) if isinstance(each, list) else each for index, each in enumerate(contents)}
    return read_scores(*(write(folder, files) / name for name in files), **options)


def assert_right(scores):
    found = (1 - each if scores.higher_is_alike else each for each in (scores.genuine, scores.imposter))
    assert [each.tolist() for each in found] == [pytest.approx(GENUINE), pytest.approx(IMPOSTER)]
    assert scores.failed == (0, 0)


@pytest.mark.parametrize(("header", "form"), LAYOUTS)
def test_any_layout_saved_in_any_way(tmp_path, header, form):
    rows = [line.split() for line in lines(header, form)]
    for save in SAVED.values():
        assert_right(read(tmp_path, save(rows)))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("", "{a} <-> {b} : {d} (mutual rot: 1.{row}1 deg)"),
        ("", "{a} vs {b}: HD = {d}, shift = {shift}"),
        ("", "Comparing {a} and {b} score: {s} time: 0.0{row}"),
        (",img1,img2,distance", "{row},{a},{b},{d}"),
        ("# first second distance", "{a} {b} {d}"),
        ("", "C:\\my data\\{a}\tC:\\my data\\{b}\t{d}"),
    ],
)
def test_printed_lines(tmp_path, header, form):
    assert_right(read(tmp_path, lines(header, form)))


@pytest.mark.parametrize(
    "listed",
    [
        lambda values: ",".join(map(str, values)),
        lambda values: " ".join(map(str, values)) + "\n",
        lambda values: json.dumps(values, indent=1),
        lambda values: str(np.array(values)),
        lambda values: "\n".join(str(value).replace(".", ",") for value in values),
        lambda values: "\n".join(map(str, ["0", *values])),
        lambda values: "\n".join(map(str, ["My scores, run 3", *values])),
        lambda values: text([["", 0], *enumerate(values)]),
        lambda values: text([*(["pair", value] for value in values), ["Mean", 0.4]]),
        lambda values: text([["", "x"], *enumerate(values, 1)]),
        lambda values: text([["a", "b", value, row % 5] for row, value in enumerate(values)], " "),
        lambda values: "\n".join(f"{'my ' * (row % 3)}a.jpg b.jpg {value}" for row, value in enumerate(values)),
    ],
)
def test_two_lists(tmp_path, listed):
    assert_right(read(tmp_path, listed(GENUINE), listed(IMPOSTER)))


def test_whole_scores_after_an_index_are_no_decimals(tmp_path):
    scores = read(tmp_path, ",0\n0,41\n1,38\n2,57\n", ",0\n0,12\n1,13\n2,9\n")
    assert scores.genuine.tolist() == [41, 38, 57]


def test_two_lists_side_by_side(tmp_path):
    assert_right(read(tmp_path, text([["genuine", "impostor"], *zip(GENUINE + [""] * 18, IMPOSTER, strict=True)])))


@pytest.mark.parametrize("code", ["-1", "-1.0", "-999", "9999", "nan", "inf", "", "FAILED", "None"])
@pytest.mark.parametrize("score", ["{d}", "{s}"])
def test_failed_comparisons_are_counted_on_their_own_side(tmp_path, code, score):
    failed, matched = lines("", "{a} {b} " + code, PAIRS[:5]), lines("", "{a} {b} " + score, PAIRS[5:])
    scores = read(tmp_path, failed + matched)
    assert (scores.failed, len(scores.genuine), len(scores.imposter)) == ((2, 3), 7, 24)


@pytest.mark.parametrize("scores", [[-1, -0.5, 0.2, 1], [-2, -1, 0, 5], [0, 0.2, 1], [3, 40, 100], [500, 900, 999]])
def test_scores_at_the_end_of_a_scale_are_no_failure_codes(scores):
    assert without_failure_codes(np.array(scores, float))[1] == []


@pytest.mark.parametrize("scores", [[-1, -1e-7, 0.4, 1.3], [-1, 0, 40, 100], [-1, -0.1, 0.1]])
def test_minus_one_apart_from_the_rest_is_a_failure_code(scores):
    assert without_failure_codes(np.array(scores, float))[1] == [-1]


def test_a_count_repeats_scores_only_in_a_tally(tmp_path):
    scores = read(tmp_path, "hd,count\n0.3,900\n0.1,800\n0.2,850", "hd,count\n0.4,2\n0.5,3\n0.6,1")
    assert (len(scores.genuine), len(scores.imposter)) == (3, 6)


def test_rates_count_failures_as_rejections(tmp_path):
    write(tmp_path, {"g": "0.1\n0.2\n0.3\n-1\n", "i": "0.5\n0.6\n0.7\n0.8\n"})
    result = CliRunner().invoke(app, ["rates", str(tmp_path / "g"), str(tmp_path / "i"), "--json", "--alike", "lower"])
    found = json.loads(result.stdout)
    assert (found["eer"], found["genuine"], found["matched"]["eer"]) == (0.25, 4, 0)


@pytest.mark.parametrize("bad", ["oops", "x.jpg,y.jpg,zero point four", 'x.jpg,"y.jpg,1,2,3', "Rows,36"])
def test_one_bad_row_refuses_no_file(tmp_path, bad):
    rows = lines("img1,img2,distance", "{a},{b},{d}")
    scores = read(tmp_path, [*rows[:9], bad, *rows[9:]])
    assert_right(scores)
    assert "line 10" in " ".join(scores.notes)


def test_pyeers_histogram_is_told_from_whole_scores(tmp_path):
    assert np.bincount(read(tmp_path, "5\n6\n9", "400\n300\n90\n1").imposter.astype(int)).tolist() == [400, 300, 90, 1]
    assert len(read(tmp_path, "5\n6\n9", "400\n300\n90\n1", columns={"score": 1}).imposter) == 4
    assert len(read(tmp_path, "50\n60\n90", "400\n390\n380\n350").imposter) == 4


def test_a_persons_two_eyes_are_imposters(tmp_path):
    content = "subject1,subject2,img1,img2,score\n1,1,a_L.png,b_L.png,9.5\n1,1,a_L.png,c_R.png,1.5\n"
    assert read(tmp_path, content).imposter.tolist() == [1.5]


@pytest.mark.parametrize(
    ("header", "form", "columns"),
    [
        ("a b u v", "{a} {b} {d} 0.{row}5", {"score": "u"}),
        ("label score", "{zero} {d}", {"imposter": "label"}),
        ("img1 img2 score distance", "{a} {b} 0.{row}1 {d}", {"distance": 4}),
        ("", "{a} {b} 5{row} {d}", {"score": 4}),
        ("u v w", "{row} x {d}", None),
        ("img1 img2 score", "{a} {b} {one}", None),
        ("img1 img2 score", "{a} {b} {word}", None),
    ],
)
def test_two_readings_are_asked_about(tmp_path, header, form, columns):
    with pytest.raises(AmbiguousColumns, match="--columns"):
        read(tmp_path, lines(header, form))
    if columns:
        assert_right(read(tmp_path, lines(header, form), columns=columns))


def test_a_heading_that_the_scores_contradict_needs_alike(tmp_path):
    content = lines("img1 img2 distance", "{a} {b} {s}")
    with pytest.raises(StudioError, match="--alike"):
        read(tmp_path, content)
    assert_right(read(tmp_path, content, higher_is_alike=True))


def test_a_matchers_decision_is_no_label(tmp_path):
    rows = [f"{a},{b},{d},{d < 0.41}" for a, b, _, d in PAIRS]
    assert_right(read(tmp_path, ["img1,img2,distance,predicted", *rows]))
    with pytest.raises(AmbiguousColumns, match="“match” and the images' names disagree on 1 pair"):
        read(tmp_path, ["img1,img2,distance,match", *rows])
    assert_right(read(tmp_path, ["img1,img2,distance,match", *rows], columns={"genuine": ""}))


@pytest.mark.parametrize("code", ["-1", "nan"])
def test_a_long_file_whose_first_image_failed(tmp_path, code):
    names = [f"S{1000 + image // 2}L0{image % 2}.jpg" for image in range(300)]
    rows = [f"{names[0]} {name} {code} 0" for name in names[1:]]
    rows += [f"{a} {b} {0.3 if a[:5] == b[:5] else 0.45} 0" for a, b in combinations(names[2:60], 2)]
    scores = read(tmp_path, rows)
    assert (scores.failed, len(scores.genuine), scores.higher_is_alike) == ((1, 298), 29, False)


@given(st.sampled_from(LAYOUTS), st.integers(0, 4), st.integers(0, 200), st.text(' ,;"\n9e-x#', max_size=4))
def test_a_cut_or_damaged_file_is_read_or_refused(tmp_path, layout, count, at, damage):
    content = "\n".join(lines(*layout)[:count])
    for copies in (1, 2):
        with suppress(StudioError):
            assert len(read(tmp_path, *[content[:at] + damage + content[at:]] * copies).genuine)


def test_the_names_stay_available(tmp_path):
    rows = read_rows(write(tmp_path, {"s": "\n".join(lines("", "{a} {b} {d}"))}) / "s")
    names, first, second = rows.ends()
    assert [(names[a], names[b], d) for a, b, d in zip(first, second, rows.scores, strict=True)] == [
        (a, b, d) for a, b, _, d in PAIRS
    ]
