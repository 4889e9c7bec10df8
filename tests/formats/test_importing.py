import io
import json
import math
import shutil
from contextlib import suppress
from dataclasses import astuple

import h5py
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.formats import sources
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.importing import plan_import
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation
from tests.formats.scenes import RING, SHAPE, infos, overlap, picture_bytes, write

PUPIL, LIMBUS = Ellipse.circle(81.5, 69, 20.25), Ellipse.circle(80, 70, 55)
CIRCLES = Segmentation(PUPIL, LIMBUS)
CAHT = "# Filename, inner.x, inner.y, inner.r, outer.x, outer.y, outer.r\na.jpg, 80, 70, 55, 81.5, 69, 20.25\n"
TABLE = "image,pupil_x,pupil_y,pupil_r,limbus_x,limbus_y,limbus_r\na.jpg,81.5,69,20.25,80,70,55\n"
INI = "Title\n[IRIS]\ncenter_x=80\ncenter_y=70\nradius=55\n[pupil]\ncenter_x=81,5\ncenter_y=69\nradius=20.25"
PARA = "4\n4\n90 70 0 80 60 1.5708 70 70 3.1416 80 80 4.7124\n130 70 0 80 20 1.5708 30 70 3.1416 80 120 4.7124 "


def mat(compress=True, **variables):
    stream = io.BytesIO()
    scipy.io.savemat(stream, variables, do_compression=compress)
    return stream.getvalue()


def mat73(**variables):
    stream = io.BytesIO()
    with h5py.File(stream, "w", userblock_size=512) as file:
        file.update({name: np.atleast_2d(value).T for name, value in variables.items()})
    return stream.getvalue()


def labelme(*shapes, **more):
    records = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes]
    return json.dumps({"shapes": records, "imagePath": "..\\images\\a.jpg", **more})


def points(curve):
    return "".join(f"{x:.6f} {y:.6f}\n" for x, y in curve.sample(9))


def polygon(curve):
    return (curve.sample(90) + 0.5).ravel().tolist()


def coco(*outlines):
    return json.dumps(
        {
            "images": [{"id": 1, "file_name": "a.jpg"}],
            "categories": [{"id": 0, "name": "iris"}, {"id": 1, "name": "pupil"}],
            "annotations": [{"image_id": 1, "category_id": n, "segmentation": each} for n, each in enumerate(outlines)],
        }
    )


SAME_CIRCLES = [
    ("usit", {"log.txt": CAHT}),
    ("usit", {"log.txt": CAHT.replace(".5", ",5").replace(".25", ",25") * 2}),
    ("csv", {"t.csv": TABLE}),
    (
        "csv",
        {
            "t.csv": "\ufeffRun 3;;\r\n\r\n"
            + TABLE.replace(",", ";").replace(".", ",").replace("a,jpg", "A.JPG").upper()
        },
    ),
    ("csv", {"t.tsv": TABLE.replace(",", "\t").replace("limbus_", "Iris ").replace("\n", "\r\r")}),
    (
        "irisseg",
        {"a.inner.txt": points(PUPIL), "a.outer.txt": "X;Y\n" + points(LIMBUS).replace(" ", ";").replace(".", ",")},
    ),
    ("irisseg", {"inner/a.txt": points(PUPIL).replace(" ", ","), "outer/a.txt": points(LIMBUS), "a.upper.txt": ""}),
    ("irisseg-cc", {"a_segmentation_circles.mat": mat(False, pupil=[82.5, 70, 20.25], iris=[81, 71, 55])}),
    ("irisseg-cc", {"a_iris_circles.mat": mat(pupil_circle=[82.5, 70, 20.25], sclera_circle=[81, 71, 55], note="x")}),
    ("irisseg-cc", {"a.mat": mat73(CC_PUPIL=[70, 82.5], RADIO_PUPIL=20.25, CC_SCLERA=[71, 81], RADIO_SCLERA=55)}),
    ("masek", {"a.jpg-houghpara.mat": mat(circlepupil=[70, 82.5, 20.25], circleiris=np.uint8([71, 81, 55]))}),
    ("irisparsenet", {"a.ini": INI}),
    (
        "labelme",
        {
            "x.json": labelme(
                ("Pupil", "circle", [[82, 69.5], [82, 89.75]]), ("iris", "circle", [[80.5, 70.5], [113.5, 114.5]])
            )
        },
    ),
    (
        "cvat",
        {
            "x.xml": '<annotations><image name="a.jpg"><ellipse label="pupil" cx="82" cy="69.5" rx="20.25" ry="20.25"/>'
            '<ellipse label="limbus" cx="80.5" cy="70.5" rx="55" ry="55"/><box label="nose"/></image></annotations>'
        },
    ),
    ("coco", {"x.json": coco([polygon(LIMBUS)], [polygon(PUPIL)])}),
]


def entry_from(folder, files, **options):
    return plan_import(write(folder, files), infos("a.jpg"), **options).entries["a.jpg"]


@pytest.mark.parametrize(("format", "files"), SAME_CIRCLES)
def test_each_format_is_recognised_and_its_pixel_convention_undone(tmp_path, format, files):
    plan = plan_import(write(tmp_path, files), infos("a.jpg", "b.jpg"))
    assert (plan.format, list(plan.entries)) == (format, ["a.jpg"])
    assert np.allclose(plan.entries["a.jpg"].rims(90), CIRCLES.rims(90), atol=1e-3)


@pytest.mark.parametrize("files", [files for _, files in SAME_CIRCLES] + [{"a_para.txt": PARA}])
@given(
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), st.sampled_from(b'\0\xff-9e,. \n"[]{}<=')), max_size=3)
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, files, edits):
    name, content = next(iter(files.items()))
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for where, cut, byte in edits:
        data[int(where * len(data)) : int(where * len(data)) + cut] = [byte]
    with suppress(StudioError):
        assert isinstance(entry_from(tmp_path, files | {name: data}), Segmentation | Failure)


def test_ellipses_keep_their_axes_and_angle(tmp_path):
    fields = ", ".join(
        f"{side}.{field}" for side in ("inner", "outer") for field in ("x", "y", "width", "height", "angle")
    )
    wahet = entry_from(tmp_path / "1", {"w.csv": f"# Filename, {fields}\na.jpg,31,32,6,4,90,31,32,20,30,0"})
    section = "center_x=31\ncenter_y=32\nshort_radius=2\nlong_radius=3\nrad_phi=1.5707963267948966\n"
    parsenet = entry_from(tmp_path / "2", {"a.ini": f"[iris]\n{section}[pupil]\n{section}"})
    assert wahet.pupil == parsenet.pupil == Ellipse(31, 32, 3, 2, math.pi / 2)


def test_a_tools_failure_is_kept_as_one(tmp_path):
    assert entry_from(tmp_path, {"c.csv": CAHT.replace("80, 70, 55", "0, 0, 0")}) == Failure("the limbus has no size")


def test_osiris_angles_turn_clockwise_and_its_mask_is_the_region(tmp_path):
    files = {"a_para.txt": PARA, "a_mask.bmp": picture_bytes(RING, "BMP"), "a_code.bmp": picture_bytes(~RING, "BMP")}
    entry = entry_from(tmp_path, files)
    assert np.allclose(entry.limbus.sample(4), [[130, 70], [80, 120], [30, 70], [80, 20]], atol=0.01)
    assert np.array_equal(entry.region.pixels(), RING)


def test_matlab_lids_and_noise(tmp_path):
    image = np.where(RING, np.nan, 1.0)
    files = {"a-houghpara.mat": mat(circlepupil=[70, 82, 20], circleiris=[71, 81, 55], imagewithnoise=image)}
    assert np.array_equal(entry_from(tmp_path / "1", files).noise.pixels(), RING)
    files = {"lids/a_eyelids_circles.mat": mat(upper_eyelid=[81, 201, 170]), **SAME_CIRCLES[7][1]}
    assert entry_from(tmp_path / "2", files) == Segmentation(PUPIL, LIMBUS, Ellipse.circle(80, 200, 170))


def test_a_keyhole_polygon_is_the_ring_that_it_encloses(tmp_path):
    outer, inner = (np.vstack([curve.sample(90), curve.sample(1)]) + 0.5 for curve in (LIMBUS, PUPIL))
    entry = entry_from(tmp_path, {"x.json": coco([np.vstack([outer, inner[::-1]]).ravel().tolist()])})
    assert overlap(iris_region(entry, SHAPE), iris_region(CIRCLES, SHAPE)) > 0.995
    assert entry.pupil.radius == pytest.approx(PUPIL.radius, abs=0.3)


def test_cocos_packed_runs(tmp_path):
    block = np.zeros(SHAPE, bool)
    block[10:50, 20:23] = block[5:9, 100] = True
    packed = {"size": SHAPE, "counts": "jg2X1T3000g`:lN\\bM"}  # As pycocotools encodes the block.
    assert np.array_equal(entry_from(tmp_path, {"x.json": coco(packed)}).region.pixels(), block)


def test_two_candidates_are_both_left_out(tmp_path):
    masks = {"X_a.png": RING, "Y_a.png": RING[::-1], "b.png": RING, "copy/b.png": RING, "z.png": RING}
    plan = plan_import(write(tmp_path, {name: picture_bytes(mask) for name, mask in masks.items()}), infos("a", "b"))
    assert plan.sources == {"b": "b.png"}
    reasons = {each.path: each.reason for each in plan.unmatched}
    assert reasons["X_a.png"] == reasons["Y_a.png"] == "X_a.png and Y_a.png both describe a, and differ"
    assert "no image" in reasons["z.png"]


def test_a_bad_row_is_listed_and_the_rest_go_on(tmp_path):
    write(tmp_path, {"t.csv": TABLE + "b.jpg,1,2,x,4,5,6\nc.jpg,81,5,69,20,25,80,70,55\n"})
    plan = plan_import(tmp_path / "t.csv", infos("a.jpg", "b.jpg", "c.jpg"))
    assert plan.entries == {"a.jpg": CIRCLES}
    assert [astuple(each) for each in plan.unmatched] == [
        ("t.csv, line 3", "“x” is not a number"),
        ("t.csv, line 4", "it has more cells than the header"),
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"s.txt": "a.png b.png 0.4\n"}, "scores"),
        ({"t.csv": "image,x,y\na.jpg,left,up"}, "pupil_x"),
        ({"t.csv": TABLE.replace(",80,", ',"1,080",')}, "thousands"),
        ({"t.csv": TABLE.replace("55", "1e300")}, "out of range"),
        ({"t.csv": TABLE, "a_para.txt": PARA}, "several formats"),
        ({"a_para.txt": PARA[:-20]}, "announce"),
        ({"a.inner.txt": points(PUPIL)}, "no limbus"),
        ({"a.json": labelme(("cat", "polygon", []))}, "only cat"),
        ({"a.json": labelme(("iris", "circle", [[1, 1], [2, 2]]), imageWidth=140, imageHeight=160)}, "on 140 × 160"),
        ({"a.json": "[" * 100_000}, "not valid JSON"),
        ({"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>'}, "XML"),
        ({"a.mat": mat(pupil=[1, 2, 3], iris=[1, 2, 9])[:-9]}, "damaged"),
        ({"Thumbs.db": ""}, "no boundaries or masks"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, files, cause):
    with pytest.raises(StudioError, match=cause):
        entry_from(tmp_path, files)


@pytest.mark.parametrize("kind", ["zip", "xztar", "gztar"])
def test_archives_are_read_in_memory_within_a_bound(tmp_path, kind, monkeypatch):
    archive = tmp_path / shutil.make_archive(str(tmp_path / "x"), kind, write(tmp_path / "in", {"d/t.csv": TABLE}))
    assert plan_import(archive, infos("a.jpg")).entries == {"a.jpg": CIRCLES}
    with monkeypatch.context() as patch, pytest.raises(StudioError, match="unpacks to more"):
        patch.setattr(sources, "MAX_FILE_BYTES", 600)
        plan_import(archive, infos("a.jpg"))
    archive.write_bytes(archive.read_bytes()[:90])
    with pytest.raises(StudioError, match="damaged"):
        plan_import(archive, infos("a.jpg"))


def test_an_import_can_be_cancelled(tmp_path):
    def cancel(done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        entry_from(tmp_path, {"t.csv": TABLE}, progress=cancel)


def test_real_samples_are_read_or_refused(shared):
    names = ["S1001L01.jpg", "001_L13.jpg", "u0001s0001_ir_l_0001.bmp", "S4090L04_03311.jpg", "S4090L08_03315.jpg"]
    images = [ImageInfo(name, 640, 480, "") for name in names]
    circles = plan_import(shared / "samples/irisseg-cc", images).entries
    assert circles["S1001L01.jpg"].pupil == Ellipse.circle(155, 117, 56)
    assert [bool(entry.upper_lid and entry.lower_lid and not entry.fault()) for entry in circles.values()] == [True] * 3
    assert list(plan_import(shared / "samples/irisparsenet-ini", images).entries) == names[3:]
    for folder in ("labelme", "coco", "cvat", "bob", "pyeer"):
        with pytest.raises(StudioError, match=r"no shape labelled pupil|scores"):
            plan_import(shared / "samples" / folder, images)


def test_points_give_the_ellipses_that_usit_logged(shared, tmp_path):
    folder = shared / "samples/usit-reference"
    images = [ImageInfo("image_a.png", 320, 280, "")]
    write(tmp_path, {f"image_a.{side}.txt": (folder / f"{side}.txt").read_bytes() for side in ("inner", "outer")})
    logged, fitted = (plan_import(path, images).entries["image_a.png"] for path in (folder / "ellipses.csv", tmp_path))
    assert np.allclose(fitted.rims(64), logged.rims(64), atol=0.01)
