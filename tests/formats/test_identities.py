import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import identify
from iris_studio.formats.identity_types import Identity
from tests.formats.scenes import write
from tests.formats.spreadsheets import SAVED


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
        ("001/001_IP5_IN_F_LI_01_1.jpg 001/001_GS4_OU_R_RI_01_2.jpg", ["001L", "001R"]),
        ("1/1_1i_Lr_1.jpg 1/1_2n_Rl_bad.jpg", ["1L", "1R"]),
        ("1/1L_r_1.jpg 1/1R_l_1.jpg", ["1L", "1R"]),
        ("001L_1.png 001R_2.png", ["001L", "001R"]),
        ("RGB/001/IMG_001_L_1.JPG Infrared/001/Img_001_R_2.bmp", ["001L", "001R"]),
        ("Sessao_1/1/Img_1_1_1.jpg Sessao_2/1/Img_1_2_1.jpg", ["1", "1"]),
        ("2019-102-001-iris-left-cross-lg4000-1.png", ["2019-102-001L"]),
        ("subject01_left_3.png subject01_right_1.png", ["SUBJECT01L", "SUBJECT01R"]),
        ("7/a_LE.png 7/a_RE.png 8/b_LE.png", ["7L", "7R", "8L"]),
        ("7/eyeL1.png 7/eyeR1.png", ["7L", "7R"]),
        ("7/capLeftA.png 7/capRightA.png", ["7L", "7R"]),
        ("7_left/a.png 7-R/a.png", ["7L", "7R"]),
        ("march/p1/L/a.png april/p1/L/a.png", ["p1L", "p1L"]),
        ("healthy/01/a.png ill/02/a.png", ["01", "02"]),
        ("healthy/01/L/a.png ill/01/L/a.png", [None, None]),
        ("01/1/a.png 01/2/a.png 02/1/a.png", [None, None, None]),
        ("healthy/a.png ill/b.png", [None, None]),
        ("healthy/a_L.png healthy/b_R.png ill/c_L.png", [None, None, None]),
        ("lab/left/p1_1.png lab/left/p2_1.png home/left/p1_2.png", [None, None, None]),
        ("iPhone5/a.png GalaxyS4/b.png", [None, None]),
        ("run_r2/7/a_L.png run_r2/7/a_R.png run_r2/8/Left_Eye/a.png", ["7L", "7R", "8L"]),
        ("ann/1_L_1.png bo/1_L_1.png", [None, None]),
        ("2023/a.png 2024/b.png", [None, None]),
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


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_saved_in_any_way_gives_identities_and_attributes(tmp_path, saved):
    rows = [["file", "person", "side", "age"], ["a.png", "Müller", "left", 31.5], ["b.png", "Berg", "R", 40]]
    found = identify(["a.png", "b.png"], table=write(tmp_path, {"t": SAVED[saved](rows)}) / "t")
    assert found.identities == [Identity("Müller", "L"), Identity("Berg", "R")]
    assert found.attributes == {"age": [31.5, 40]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",Label,ImagePath\n0,430-R,/x/a.png\n1,430-R,/x/b.png\n2,430-L,/x/c.png", "430R 430R 430L"),
        ("sequenceid,subjectid,eye\na,s1,Left\nb,s1,Left\nc,s1,Right", "s1L s1L s1R"),
        ("id,file,class\n1,a.png,7\n2,b.png,7\n3,c.png,8", "7 7 8"),
        ("image,subject,eye\na,001,L\nb,1,L\nc,1.0,OD", "001L 001L 001R"),
        ("a.png,Ann,L\nb.png,Ann,L\nc.png,Ann,R", "Ann:L Ann:L Ann:R"),
        ("a.png 1\nb.png 1\nc.png 2", "1 1 2"),
        ("Datei;Proband;Auge\na.png;1;links\nb.png;1;links\nc.png;1;rechts", "1L 1L 1R"),
        ("image,subject,eye_id\na,1,e1\nb,1,e1\nc,1,e2", "1:e1 1:e1 1:e2"),
        ("image,subject,label\na,1,live\nb,1,fake\nc,2,live", "1 1 2"),
        ('image,subject,note\na,1,"oops\nb,1,\nc,2,', "1 1 2"),
    ],
)
def test_label_columns_of_any_usual_spelling(tmp_path, content, expected):
    assert labels("a.png b.png c.png", table=write(tmp_path, {"t": content}) / "t") == expected.split()


def test_a_table_without_eyes_does_not_merge_left_and_right(tmp_path):
    write(tmp_path, {"t": "image,subject\na_L,1\na_R,1\nb,1"})
    assert labels("a_L.png a_R.png b.png", table=tmp_path / "t") == ["1L", "1R", None]


def test_schemes_and_named_groups_give_attributes():
    miche = identify(["001_IP5_IN_F_LI_01_1.jpg"])
    assert miche.attributes == {"device": ["IP5"], "place": ["IN"], "camera": ["F"], "session": [1]}
    assert identify(["RGB Images/001/IMG_001_L_1.JPG"]).attributes == {"spectrum": ["RGB"]}
    stated = identify(["may/7.png", "x"], pattern=r"(?P<month>\w+)/(?P<subject>\d)")
    assert stated.attributes == {"month": ["may", None]}
    assert miche.rule.guessed and not stated.rule.guessed


def test_named_folders_are_eyes_only_if_stated_or_many():
    assert labels("ann/1.png bo/1.png", preset="folders") == ["ann", "bo"]
    people = [letter * 3 for letter in "abcdefghijkmnopqstuv"]
    assert labels(" ".join(f"{name}/1.png" for name in people)) == people


def test_bad_options_name_their_cause(tmp_path):
    write(tmp_path, {"t.csv": "image,eye,age\na.png,L,20\n"})
    for options, cause in [
        ({"table": tmp_path / "t.csv"}, "t.csv: .*subject.*“age”.*--columns"),
        ({"pattern": "("}, "not a regular expression"),
        ({"preset": "x"}, "casia"),
        ({"preset": "casia", "pattern": "x"}, "only one"),
    ]:
        with pytest.raises(StudioError, match=cause):
            identify(["a.png"], **options)
