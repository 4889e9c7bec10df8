import math
import re
from dataclasses import astuple

import pytest

from iris_studio.base.errors import StudioError
from iris_studio.cli.columns import parse_columns
from iris_studio.formats.columns import AmbiguousColumns
from iris_studio.formats.importing import plan_import
from iris_studio.geometry.segmentation import Failure
from tests.formats.scenes import infos, write
from tests.formats.spreadsheets import SAVED, text

HEADER = "image,pupil_x,pupil_y,pupil_r,iris_x,iris_y,iris_r"
NUMBERS = [81.5, 69, 20.25, 80, 70, 55]
NAMES = ("a.jpg", "b.jpg", "c.jpg")
ELLIPSES = "image,pupil_x,pupil_y,pupil_a,pupil_b,pupil_{0},iris_x,iris_y,iris_a,iris_b,iris_{0}"


def table(header=HEADER, numbers=NUMBERS, names=NAMES):
    return f"{header}\n" + text([[name, *numbers] for name in names])


def planned(folder, content, names=NAMES, **options):
    return plan_import(write(folder, {"t.csv": content}) / "t.csv", infos(*names), **options)


def circles(plan):
    (row,) = {(*e.pupil.centre, e.pupil.radius, *e.limbus.centre, e.limbus.radius) for e in plan.entries.values()}
    assert len(plan.entries) == 3
    return pytest.approx(row)


@pytest.mark.parametrize("saved", SAVED)
def test_any_way_of_saving(tmp_path, saved):
    rows = [HEADER.split(","), *([name, *NUMBERS] for name in NAMES)]
    assert circles(planned(tmp_path, SAVED[saved](rows))) == NUMBERS


@pytest.mark.parametrize(
    ("header", "numbers"),
    [
        ("image_id,px,py,pr,ix,iy,ir", NUMBERS),
        (",xp,yp,rp,xi,yi,ri", NUMBERS),
        ("img,xi,yi,ri,xo,yo,ro", NUMBERS),
        ("Bild,PupilCenterX,PupilCenterY,PupilRadius,IrisCenterX,IrisCenterY,IrisRadius", NUMBERS),
        ("file,pupil_x_px,pupil y [px],Pupil rad (pixels),x_iris,y_iris,radius_iris", NUMBERS),
        ("path,x_center_pupil,center_pupil_y,pupil_circle_r,limbus_cx,limbus_cy,limbus.r", NUMBERS),
        ("name,inner_x,inner_y,inner_r,outer_x,outer_y,outer_r", NUMBERS),
        ("file,pupil_row,pupil_col,pupil_r,iris_row,iris_col,iris_r", [69, 81.5, 20.25, 70, 80, 55]),
        ("image,pupil_x,pupil_y,pupil_diameter,iris_x,iris_y,iris_d", [81.5, 69, 40.5, 80, 70, 110]),
        (f"{HEADER},pupil_radius_mm,iris_colour,mask", [*NUMBERS, 2.1, "blue", "m.png"]),
        (",Pupil,,,Iris,,\nimage,x,y,r,x,y,r", NUMBERS),
        ("image,pupil_x,pupil_y,pupil_w,pupil_h,iris_x,iris_y,iris_w,iris_h",
         [81.5 / 160, 69 / 140, 40.5 / 160, 40.5 / 140, 0.5, 0.5, 110 / 160, 110 / 140]),
    ],
)  # fmt: skip
def test_headings_of_any_usual_spelling(tmp_path, header, numbers):
    assert circles(planned(tmp_path, table(header, numbers))) == NUMBERS


@pytest.mark.parametrize("centre", ["cx,cy", "x,y", "Centre X,Centre Y", "pupil_x,pupil_y", "iris_x,iris_y"])
def test_one_shared_centre(tmp_path, centre):
    plan = planned(tmp_path, table(f"image,{centre},pupil_r,iris_r", [80, 70, 20, 55]))
    assert circles(plan) == [80, 70, 20, 80, 70, 55]


@pytest.mark.parametrize(
    ("word", "tilt"), [("theta", 40), ("orientation", 40), ("phi (°)", 40), ("angle_rad", math.radians(40))]
)
def test_a_tilt_is_never_dropped(tmp_path, word, tilt):
    plan = planned(tmp_path, table(ELLIPSES.format(word), [80, 70, 18, 12, tilt, 80, 70, 45, 32, tilt]))
    assert astuple(plan.entries["a.jpg"].limbus) == pytest.approx((80, 70, 45, 32, math.radians(40)))


@pytest.mark.parametrize(
    ("content", "field", "expected"),
    [
        (table("image,x1,y1,r1,x2,y2,r2"), "a", 55),
        (table().partition("\n")[2], "a", 55),
        (table(f"{HEADER},iris_radius", [*NUMBERS, 50]), "a", 55),
        (table(numbers=[0.5, 0.5, 0.1, 0.5, 0.5, 0.25]), "a", 40),
        (table(ELLIPSES.format("theta"), [80, 70, 18, 12, 0.7, 80, 70, 45, 32, 0.7]), "tilt", 0.7),
    ],
)
def test_two_readings_are_asked_about_and_the_first_example_settles_them(tmp_path, content, field, expected):
    with pytest.raises(AmbiguousColumns, match=r"t\.csv: .*Its columns are 1 ") as asked:
        planned(tmp_path, content)
    assert asked.value.preview.rows[0][0] == "a.jpg"
    columns = parse_columns(re.search(r"--columns (\S+)", str(asked.value))[1])
    entries = planned(tmp_path, content, columns=columns).entries
    assert [getattr(entry.limbus, field) for entry in entries.values()] == pytest.approx([expected] * 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table(numbers=[4 * value for value in NUMBERS]), "outside the image"),
        (table(numbers=[2 * value for value in NUMBERS]), "outside the image"),
        (table(numbers=NUMBERS[3:] + NUMBERS[:3]), "pupil is larger than its iris"),
        (table(numbers=[70, 70, 20, 45, 45, 45]), "not centres"),
        (table(numbers=[80, 70, 0.1, 80, 70, 0.3]), "not in pixels"),
        (table(f"{HEADER},upper_a,upper_b,upper_c", [*NUMBERS, 150, -150, 60]), "lids are not in pixels"),
        (table(f"{HEADER},lower_a,lower_b,lower_c", [*NUMBERS, 0, 0, 0.8]), "lids are not in pixels"),
        (table(f"{HEADER},image_width", [*NUMBERS, 80]), "image_width is 80"),
        (table(ELLIPSES.format("psi"), [80, 70, 18, 12, 9, 80, 70, 45, 32, 9]), "“pupil_psi” may be the pupil's tilt"),
        (table(ELLIPSES.format("angle")[:-11], [80, 70, 18, 12, 9, 80, 70, 45, 32]), "may be the limbus's tilt"),
        (table(names=["x.jpg", "y.jpg"]), "no row names one of the images.*x.jpg"),
        ("a.jpg b.jpg 0.4\n", "comparison scores"),
    ],
)
def test_values_that_cannot_be_meant_stop_the_import(tmp_path, content, cause):
    with pytest.raises(StudioError, match=cause):
        planned(tmp_path, content)


def test_a_few_bad_rows_are_failures_and_the_columns_are_named(tmp_path):
    content = table(f"{HEADER},who", [*NUMBERS, "Ann"], "abc") + "d,500,500,20,500,500,55\ne,,,,,,\nf,-1,-1,-1,-1,-1,-1"
    plan = planned(tmp_path, content, [f"{name}.jpg" for name in "abcdef"])
    assert [isinstance(entry, Failure) for entry in plan.entries.values()] == [False] * 3 + [True] * 3
    assert re.search("“iris_r” as limbus_r.*Not used: “who”.*1 of 4 rows", " ".join(plan.notes))


def test_names_that_lost_their_zeros_or_their_folder(tmp_path):
    assert circles(planned(tmp_path, table(names=["1", "2.0", "10"]), ["001.jpg", "002.jpg", "010.jpg"])) == NUMBERS
    content = table(f"folder,{HEADER}", ["x.jpg", *NUMBERS], "abc")
    assert circles(planned(tmp_path, content, [f"{folder}/x.jpg" for folder in "abc"])) == NUMBERS


def test_an_index_is_not_taken_for_numbered_images(tmp_path):
    content = f",{HEADER}\n" + text([[row, 3 - row, 80, 70, 20 + row, 80, 70, 55] for row in range(3)])
    entries = planned(tmp_path, content, ["1.jpg", "2.jpg", "3.jpg"]).entries
    assert [entry.pupil.radius for entry in entries.values()] == [22, 21, 20]


@pytest.mark.parametrize(("columns", "cause"), [({"nose": 1}, "no role “nose”"), ({"image": "z"}, "no column “z”")])
def test_wrong_columns_are_named(tmp_path, columns, cause):
    with pytest.raises(StudioError, match=cause):
        planned(tmp_path, table(), columns=columns)
