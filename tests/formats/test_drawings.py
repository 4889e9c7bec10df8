"""What annotation tools write, in each of the ways that people draw an eye."""

import base64
import json
import math
from dataclasses import replace

import numpy as np
import pytest

from iris_studio.base.errors import StudioError
from iris_studio.formats.importing import UnknownLabels, plan_import
from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.geometry.raster import fill, iris_region
from iris_studio.geometry.segmentation import usable
from tests.formats.scenes import EYE, RING, SHAPE, infos, overlap, write

BARE = replace(EYE, upper_lid=None, lower_lid=None)
X = np.linspace(5, 155, 31)
UPPER, LOWER = (np.column_stack([X, lid.height(X)]) for lid in (EYE.upper_lid, EYE.lower_lid))
PUPIL, LIMBUS = EYE.pupil.sample(90), EYE.limbus.sample(90)
SIZE = np.array(SHAPE[::-1])


def drawn(label, kind, points, group=None):
    return {"label": label, "shape_type": kind, "points": (np.asarray(points) + 0.5).tolist(), "group_id": group}


BOTH = [drawn("iris", "polygon", LIMBUS), drawn("pupil", "polygon", PUPIL)]


def plan_of(folder, files, names=("a.jpg",), **options):
    texts = {name: each if isinstance(each, str) else json.dumps(each) for name, each in files.items()}
    return plan_import(write(folder, texts), infos(*names), **options)


def from_labelme(folder, shapes, **options):
    return plan_of(folder, {"a.json": {"shapes": shapes}}, **options).entries["a.jpg"]


def coco(outlines, size=SIZE, more=()):
    shapes = [{"segmentation": [points.ravel().tolist()]} for points in outlines] + [*more]
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": int(size[0]), "height": int(size[1])}],
        "categories": [{"id": key, "name": name} for key, name in enumerate(["iris", "pupil", "glint"])],
        "annotations": [{"image_id": 1, "category_id": key, **each} for key, each in enumerate(shapes)],
    }


def label_studio(*values):
    sized = {"original_width": SHAPE[1], "original_height": SHAPE[0]}
    results = [{"id": key, "value": value, **sized} for key, value in values]
    annotations = [{"result": [], "was_cancelled": True}, {"result": results}]
    return [{"data": {"eye": "/data/local-files/?d=my%20eyes/a.jpg"}, "annotations": annotations}]


def per_cent(points):
    return ((np.asarray(points) + 0.5) / SIZE * 100).tolist()


def oval(curve, label):
    (x, y), (a, b) = per_cent(curve.centre), (curve.a, curve.b) / SIZE * 100
    return {"x": x, "y": y, "radiusX": a, "radiusY": b, "rotation": math.degrees(curve.tilt), "ellipselabels": [label]}


def yolo(end=""):
    rows = ([key, *((points + 0.5) / SIZE).ravel().round(6)] for key, points in enumerate([LIMBUS, PUPIL]))
    return "".join(" ".join(map(str, row)) + end + "\n" for row in rows)


OVALS = [("p", oval(EYE.pupil, "Pupil")), ("i", oval(EYE.limbus, "Iris"))]
SAME_EYE = {
    "points": {
        "a.json": {
            "shapes": [drawn("Pupille", "point", [each]) for each in PUPIL[::15]]
            + [drawn("left_iris_2", "point", [each]) for each in LIMBUS[::12]]
        }
    },
    "arcs": {"a.json": {"shapes": [BOTH[1], *(drawn("Íris", "linestrip", LIMBUS[at : at + 25]) for at in (0, 40))]}},
    "box and centre too": {
        "a.json": {"shapes": [*BOTH, drawn("iris", "rectangle", [[9, 9], [99, 99]]), drawn("pupil", "point", [[8, 7]])]}
    },
    "stretched": {"x.json": coco([(points + 0.5) * 640 / SIZE for points in (LIMBUS, PUPIL)], (640, 640))},
    "ellipses": {"x.json": label_studio(*OVALS)},
    "labels apart": {
        "x.json": label_studio(OVALS[0], ("i", {"points": per_cent(LIMBUS)}), ("i", {"labels": ["iris"]}))
    },
    "json-min": {
        "x.json": [
            {"image": "/data/upload/3/0a1b2c3d-a.jpg", "label": [{**v, "original_width": 160} for _, v in OVALS]}
        ]
    },
    "yaml list": {"labels/a.txt": yolo(), "data.yaml": "names: ['iris', 'pupil']"},
    "yaml map, confidence": {"a.txt": yolo(" 0.93"), "set.yml": "names:\n  1: pupil # inner\n  0: iris"},
    "classes.txt": {"a.txt": yolo(), "classes.txt": "iris\r\npupil\r\n"},
}


@pytest.mark.parametrize("way", SAME_EYE)
def test_each_way_of_drawing_gives_the_same_eye(tmp_path, way):
    entry = plan_of(tmp_path, SAME_EYE[way]).entries["a.jpg"]
    assert np.allclose([entry.pupil.centre, entry.limbus.centre], [EYE.pupil.centre, EYE.limbus.centre], atol=0.01)
    assert overlap(iris_region(entry, SHAPE), iris_region(BARE, SHAPE)) > 0.998


OPENING = np.vstack([UPPER, LOWER[::-1]])
SKINS = np.vstack([UPPER, [[155, -1], [5, -1]]]), np.vstack([LOWER, [[155, 141], [5, 141]]])
LIDS = {
    "opening": [drawn("eyelid", "polygon", OPENING)],
    "whole sclera": [drawn("sclera", "polygon", OPENING), drawn("eye", "rectangle", [[70, 60], [90, 80]])],
    "skin": [drawn("upper eyelid", "polygon", SKINS[0]), drawn("lower eyelid", "polygon", SKINS[1])],
    "skin with one label": [drawn("eyelid", "polygon", each) for each in SKINS],
    "traced with the polygon tool": [drawn("upper_lid", "polygon", UPPER), drawn("lower_lid", "polygon", LOWER[::-1])],
    "lines with one label": [drawn("lid", "linestrip", LOWER), drawn("lid", "linestrip", UPPER)],
    "points": [drawn(name, "point", [p]) for name, lid in (("upper", UPPER), ("lower", LOWER)) for p in lid[::9]],
}


@pytest.mark.parametrize("way", LIDS)
def test_each_way_of_drawing_lids_cuts_the_ring(tmp_path, way):
    entry = from_labelme(tmp_path, BOTH + LIDS[way])
    assert overlap(iris_region(entry, SHAPE), RING) > 0.997
    assert np.allclose(entry.upper_lid.height(X[10:21]), UPPER[10:21, 1], atol=1)


def test_a_sclera_beside_the_iris_cuts_nothing(tmp_path):
    beside = drawn("sclera", "polygon", [[2, 70], [30, 50], [27, 70], [30, 90]])
    assert from_labelme(tmp_path, [*BOTH, beside]) == from_labelme(tmp_path, BOTH)


def test_two_points_are_a_straight_lid(tmp_path):
    lid = from_labelme(tmp_path, [*BOTH, drawn("upper_lid", "line", [[20, 30], [120, 40]])]).upper_lid
    assert np.allclose(lid.height(X), Parabola(0, 0.1, 28).height(X))


def test_pieces_are_one_iris_only_if_they_are_grouped(tmp_path):
    halves = [np.vstack([np.roll(LIMBUS, by, 0)[:46], np.roll(PUPIL, by, 0)[45::-1]]) for by in (0, 45)]
    entry = from_labelme(tmp_path, [drawn("iris", "polygon", half, group=0) for half in halves])
    assert overlap(iris_region(usable(entry), SHAPE), iris_region(BARE, SHAPE)) > 0.998
    with pytest.raises(StudioError, match="2 shapes labelled iris"):
        from_labelme(tmp_path, [drawn("iris", "polygon", half, group) for group, half in enumerate(halves)])


def test_outlines_that_one_lid_cuts_are_the_visible_iris(tmp_path):
    cut = [drawn(name, "polygon", points.clip([0, 56])) for name, points in (("iris", LIMBUS), ("pupil", PUPIL))]
    entry = usable(from_labelme(tmp_path, cut))
    assert overlap(entry.region.pixels(), iris_region(BARE, SHAPE) & (np.indices(SHAPE)[0] >= 56)) > 0.995


CVAT = (
    '<annotations><image name="a.jpg"><ellipse label="pupil" cx="82" cy="70" rx="20" ry="20"/>'
    '<ellipse label="iris" cx="80" cy="70" rx="55" ry="55"/>'
    '<box label="eyelashes" xtl="40" ytl="50" xbr="50" ybr="70" rotation="90"/></image></annotations>'
)
TURNED_BOX = {"x": 55 / 1.6, "y": 55 / 1.4, "width": 10 / 1.6, "height": 20 / 1.4, "rotation": 90}
# As Label Studio's own encoder packs that rectangle.
BRUSHED = list(
    base64.b64decode("AAFeADkb/4oLAMn//Ai8Ayf/8CLwDJ//wIvAMn//Ai8Ayf/8CLwDJ//wIvAMn//Ai8Ayf/8CLwDJ//wIvAMn//vSMAA=")
)


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": {"shapes": [*BOTH, drawn("noise", "rectangle", [[54.5, 64.5], [34.5, 54.5]])]}},
        {"x.xml": CVAT},
        {"x.json": coco([LIMBUS, PUPIL], more=[{"segmentation": [], "bbox": [35, 55, 20, 10]}])},
        {"x.json": label_studio(*OVALS, ("n", TURNED_BOX | {"rectanglelabels": ["Reflection"]}))},
        {"x.json": label_studio(*OVALS, ("n", {"format": "rle", "rle": BRUSHED, "brushlabels": ["noise"]}))},
        {"a.txt": yolo() + f"2 {45 / 160} {60 / 140} {20 / 160} {10 / 140}", "obj.names": "iris\npupil\nglare"},
    ],
)
def test_a_rectangle_of_noise_is_kept(tmp_path, files):
    expected = np.zeros(SHAPE, bool)
    expected[55:65, 35:55] = True
    assert np.array_equal(plan_of(tmp_path, files).entries["a.jpg"].noise.pixels(), expected)


def test_lashes_as_lines_and_glints_as_points_are_kept(tmp_path):
    strokes = [drawn("eyelash", "line", [[60, 20], [60, 40]]), drawn("glint", "point", [[110, 70]])]
    noise = from_labelme(tmp_path, BOTH + strokes).noise.pixels()
    assert noise[20:41, 60].all()
    assert noise[70, 110]
    assert noise.sum() < 90


def test_unknown_labels_are_listed_and_can_be_mapped(tmp_path):
    files = {"a.json": {"shapes": [BOTH[0], drawn("Zornice", "polygon", PUPIL), drawn("nos", "cuboid", [])]}}
    with pytest.raises(UnknownLabels, match=r"“Zornice” \(1\).*--map") as asked:
        plan_of(tmp_path, files)
    assert asked.value.labels == {"Zornice": 1, "nos": 1}
    plan = plan_of(tmp_path, files, labels={"zornice": "pupil"})
    assert plan.unknown_labels == {"nos": 1}
    assert overlap(fill(plan.entries["a.jpg"].pupil, SHAPE), fill(EYE.pupil, SHAPE)) > 0.995
    with pytest.raises(StudioError, match="“nose” is not a role"):
        plan_of(tmp_path, files, labels={"nos": "nose"})


def test_yolos_classes_are_named_above_the_folder_or_by_the_user(tmp_path):
    labels = write(tmp_path / "set/train/labels", {"a.txt": yolo()})
    with pytest.raises(UnknownLabels):
        plan_import(labels, infos("a.jpg"))
    mapped = plan_import(labels, infos("a.jpg"), labels={"0": "iris", "1": "pupil"})
    write(tmp_path / "set", {"data.yaml": "names: [iris, pupil]"})
    assert plan_import(labels, infos("a.jpg")).entries == mapped.entries


def test_a_drawing_on_a_padded_copy_is_not_stretched(tmp_path):
    padded = coco([Ellipse.circle(150, 100, radius).sample(40) for radius in (70, 25)], (300, 200))
    with pytest.raises(StudioError, match="padded or cropped"):
        plan_of(tmp_path, {"x.json": padded})


def test_a_plan_tells_the_unusable_from_the_undescribed(tmp_path):
    files = {
        "good.json": {"shapes": BOTH, "iris_studio": {"provenance": "by Ann"}},
        "half.json": {"shapes": BOTH[:1]},
        "cut.json": json.dumps({"shapes": BOTH})[:99],
        "untouched.json": {"shapes": []},
        **{f"{number:03}/other.json": {"shapes": BOTH} for number in range(3, 9)},
    }
    plan = plan_of(tmp_path, files, ["good", "half", "cut", "untouched", "absent", "001/other", "002/other"])
    assert (list(plan.entries), plan.refused, plan.stated) == (["good"], {"half", "cut"}, "by Ann")
    assert plan.left_out()[0] == "003/other.json and 5 more: no image has this name"
    assert (len(plan.left_out()), len(plan.unmatched), plan.notes) == (4, 9, [])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.json": {"regions": []}}, "JSON, but not that of"),
        ({"a.json": [{"image_id": 1, "category_id": 1}]}, "COCO results"),
        ({"a.xml": "<annotation><object/></annotation>"}, "not CVAT's"),
        ({"a.txt": "0 0.5 0.5 0.6 0.6\n1 0.5 0.5 0.2 0.2", "classes.txt": "iris\npupil"}, "is a box"),
        ({"a.txt": yolo(), "data.yaml": "names:\n\t0: iris"}, "not valid YAML"),
        ({"x.json": coco([LIMBUS * 4, PUPIL * 4])}, "off the image"),
    ],
)
def test_a_refusal_says_what_the_file_is(tmp_path, files, cause):
    with pytest.raises(StudioError, match=cause):
        plan_of(tmp_path, files)
