import pytest

from iris_studio.formats.file_names import match_names

CASIA = "001/L/S1001L01.jpg 001/L/S1001L02.jpg"
IITD = "001/01_L.bmp 001/06_R.bmp 002/01_L.bmp"


@pytest.mark.parametrize(
    ("images", "path", "expected"),
    [
        (CASIA, "S1001L02.tiff", 1),
        (CASIA, "/data/2024/OperatorA_s1001l02.TIFF", 1),
        (CASIA, r"C:\db\001\L\S1001L02.jpg", 1),
        (CASIA, "S1001L02.jpg.png", 1),
        (CASIA, "maskS1001L02_v2.png", 1),
        (CASIA, "S1001L021.png", None),
        (CASIA, "S1001L01_vs_S1001L02.png", None),
        (IITD, "out/002/01_L_mask.png", 2),
        (IITD, "002_01_L.png", 2),
        (IITD, "OperatorA_001-B_06.tiff", 1),
        (IITD, "OperatorA_002-A_01.tiff", 2),
        (IITD, "01_L.png", None),
        (IITD, "003/06_R.png", None),
        (IITD, "003_06_R.png", None),
        ("1/left/a.png", "1/right/a.png", None),
        ("7.png 8.png", "7_2.png", None),
        ("7.png 17.png", "mask17.png", 1),
        ("eye_001.png eye_002_1.png", "eye_001_1_mask.png", None),
        ("a.png a.jpg", "a_mask.png", None),
        ("a.png a.jpg", "a.jpg_mask.png", 1),
        ("a.png A.png", "A.png", 1),
        ("caf\u00e9.png", "CAFE\u0301.bmp", 0),
        ("a/x.png b/a/x.png", "masks/a/x.png", 0),
    ],
)
def test_a_path_finds_its_one_image_or_none(images, path, expected):
    (match,) = match_names([path], images.split())
    assert (None if isinstance(match, str) else match.image) == expected


def test_an_affix_with_digits_counts_when_the_files_share_it():
    assert [match.image for match in match_names(["unet2_7.png", "unet2_2.png"], ["2.jpg", "7.jpg"])] == [1, 0]


@pytest.mark.parametrize(
    ("images", "paths", "expected"),
    [
        (["test/eye1.jpg", "train/b.png"], ["train/eye1_jpg.rf.216363698b529b4a97b750923ceb3ffd.txt"], [0]),
        (["7.png", "eye (2).v1.bmp"], ["eye-2-v1_bmp.rf.7b363698b529b4a97b750923ceb3ff7.jpg"], [1]),
        (["2/7.png", "2/8.png"], ["/upload/1/79f248b0-7.png", "/upload/1/12345678-8.png"], [0, 1]),
        (["7.png"], ["20240101-7.png"], [None]),
        (["79f248b0-7.png", "7.png"], ["79f248b0-7_mask.png"], [0]),
        (["1/7.png", "2/7.png"], ["79f248b0-7.png"], [None]),
    ],
)
def test_the_hashes_of_web_tools_are_looked_through(images, paths, expected):
    assert [getattr(match, "image", None) for match in match_names(paths, images)] == expected
