import csv

import cv2
import pytest

from iris_studio.analysis.labels import group_labels
from iris_studio.base.errors import StudioError
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.importing import plan_import
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.review.eye_groups import describe_group, geometry_groups


def circles(pupil, limbus, offset=0):
    return Segmentation(Ellipse.circle(150 + offset, 150, pupil), Ellipse.circle(150, 150, limbus))


def test_groups_follow_geometry_and_say_what_sets_them_apart():
    eye = {3: circles(30, 60), 4: circles(30, 100), 5: circles(42, 104), 6: None, 7: circles(30, 100, 30)}
    eye |= {8: circles(60, 50), 9: circles(12, 100)}
    groups = geometry_groups(eye)
    assert groups == [[4, 5], [3], [7], [9]]
    assert [describe_group(eye, group) for group in groups[1:]] == [
        "limbus radius 60 px",
        "pupil 30 px off centre",
        "pupil radius 12 px",
    ]
    assert describe_group({4: eye[4]}, [4]) == "limbus radius 100 px"
    assert geometry_groups({1: None}) == []


def test_a_capture_from_further_away_stays_with_its_eye(project, truth):
    near = truth[0].curves()
    far = Segmentation(
        *(Ellipse(rim.x * 0.7, rim.y * 0.7, rim.a * 0.7, rim.b * 0.7, rim.tilt) for rim in (near.pupil, near.limbus))
    )
    images = [project.pixels(0), cv2.resize(project.pixels(0), None, fx=0.7, fy=0.7), project.pixels(0)]
    assert geometry_groups({0: near, 1: far}) == [[0], [1]]
    assert geometry_groups({0: near, 1: far}, images.__getitem__) == [[0, 1]]
    assert geometry_groups({0: near, 2: far}, images.__getitem__) == [[0], [2]]


@pytest.mark.parametrize(
    ("layer", "eye", "expected"),
    [("wahet", "S1022L", [[2, 4, 5], [1, 3]]), ("caht", "S1229R", [[1, 2, 4, 5, 7, 8, 9], [3], [6]])],
)
def test_the_papers_two_eyes(shared, layer, eye, expected):
    path = shared / "peers" / "casia4i" / f"{layer}.csv"
    names = [row[0] for row in csv.reader(path.read_text().splitlines()) if row[0].startswith(eye)]
    entries = plan_import(path, [ImageInfo(name, 320, 280, name) for name in names]).entries
    assert geometry_groups({int(name[6:8]): entry for name, entry in entries.items()}) == expected


def test_labels_by_eye_subject_and_regular_expression(project):
    labels = {by: group_labels(project.contents, by)[3:5] for by in ("eye", "subject", r"G(\d{3}[LR])", r"(L)04")}
    assert list(labels.values()) == [["G001L", "G001R"], ["G001", "G001"], ["001L", "001R"], ["L", None]]
    with pytest.raises(StudioError, match="not a regular expression"):
        group_labels(project.contents, "(")
