import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import Identity, identify
from tests.formats.scenes import write


def labels(names, **options):
    return [identity and identity.label for identity in identify(names.split(), **options).identities]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("001/L/S1001L01.jpg s1001r02.JPG stray.png", ["1001L", "1001R", None]),
        ("001/1/001_1_1.bmp 001/2/001_2_3.bmp", ["001", "001"]),
        ("001/01_L.bmp 002/01_L.bmp 002/06_R.bmp", ["001L", "002L", "002R"]),
        ("04201/04201d470.tiff 04202/04202d1.tiff", [None, None]),
        ("C1_S1_I1.tiff C1_S2_I3.tiff C11_S1_I1.tiff", ["C1", "C1", "C11"]),
        ("u0001s0001_ir_l_0001.bmp u0001s0002_ir_r_0001.bmp", ["0001L", "0001R"]),
        ("001_L13.jpg 001_R2.jpg", ["001L", "001R"]),
        ("db/ann/left/1.png db/ann/Right/1.png db/bo/left/1.png", ["ann:L", "ann:R", "bo:L"]),
        ("left/7/a.png right/7/a.png", ["7L", "7R"]),
        ("7/a_left.png 7/a_right.png 7/b.png", ["7L", "7R", None]),
        ("train/e1/a.png test/e1/b.png test/e2/b.png", ["e1", "e1", "e2"]),
        ("a.png b.png", [None, None]),
        ("train/a.png test/b.png", [None, None]),
        ("holiday/a.png holiday/b.png", [None, None]),
        ("left/a.png right/b.png", [None, None]),
    ],
)
def test_schemes_are_recognised_and_nothing_is_guessed(names, expected):
    assert labels(names) == expected


@pytest.mark.parametrize("pattern", [r"(?P<subject>\d+)-(?P<eye>\w)", r"^(\d+)-(\w)", r"(?<eye>\d+-\w)", r"\d+-\w"])
def test_patterns_group_alike(pattern):
    first, again, other, unknown = identify(["x/1-l-a.png", "1-l-b.png", "1-r-a.png", "z"], pattern=pattern).identities
    assert first == again != other
    assert unknown is None


@given(st.lists(st.builds(Identity, st.text("12LRa", min_size=1, max_size=3), st.text("1LR", max_size=2)), max_size=40))
def test_distinct_identities_have_distinct_labels(identities):
    assert len({identity.label for identity in identities}) == len(set(identities))


def test_a_table_in_a_spreadsheets_dialect(tmp_path):
    text = "\ufeffMy list;;\r\n\r\nEye;IMAGE;Subject\r\nleft;C:\\data\\a;Ann\r\nL;B.PNG;ann\r\n;c.png;Ann\r\n"
    write(tmp_path, {"t.csv": text + "L;d.png;1\r\nR;d.png;1\r\nR;gone.png;2\r\n"})
    found = identify(["a.png", "x/b.png", "c.png", "d.png"], table=tmp_path / "t.csv")
    assert found.identities == [Identity("Ann", "L"), Identity("Ann", "L"), None, None]
    assert all(name in " ".join(found.notes) for name in ("gone.png", "c.png", "d.png"))


def test_bad_options_name_their_cause(tmp_path):
    write(tmp_path, {"t.csv": "image,subject\na.png,1\n"})
    for options, cause in [
        ({"table": tmp_path / "t.csv"}, "t.csv: .*subject and eye"),
        ({"pattern": "("}, "not a regular expression"),
        ({"preset": "x"}, "casia"),
        ({"preset": "casia", "pattern": "x"}, "only one"),
    ]:
        with pytest.raises(StudioError, match=cause):
            identify(["a.png"], **options)
