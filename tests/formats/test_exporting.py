import csv
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.formats.exporting import WouldOverwrite, export_formats, export_layer
from iris_studio.formats.identities import identify
from iris_studio.formats.images import decode_image
from iris_studio.formats.importing import plan_import
from iris_studio.geometry.boundaries import Contour, Ellipse, Parabola, lid_height
from iris_studio.geometry.fitting import fit_ellipse
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill, iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation
from tests.formats.scenes import EYE, RING, SHAPE, overlap, source_of, write

NOISE = Mask.of(np.eye(*SHAPE, dtype=bool))
LAYER = [EYE, replace(EYE, region=Mask.of(RING[::-1]), noise=NOISE), Failure("=no pupil"), None]


def ellipses(low, high):
    centre, radius = st.floats(68, 72), st.floats(low, high)
    return st.builds(Ellipse, centre, centre, radius, radius, st.floats(0, 3)) | st.builds(
        Ellipse.circle, centre, centre, radius
    )


def contours(low, high):
    return ellipses(low, high).map(lambda each: Contour.through(each.sample(12), np.linspace(0.1, 6, 12)))


def lids(circle):
    return st.sampled_from([None, circle]) | st.builds(Parabola, st.floats(0, 0.01), st.floats(-1, 0), st.floats(0, 99))


LIDS = lids(Ellipse.circle(75.5, 200, 170.25)), lids(Ellipse.circle(70, -90, 210))
SEGMENTATIONS = st.builds(
    Segmentation,
    ellipses(15, 22) | contours(15, 22),
    ellipses(45, 60) | contours(45, 60),
    *LIDS,
    st.sampled_from([None, (70.25, 69.5)]),
)


def round_trip(dest, format, source):
    export_layer(dest, format, source, overwrite=True)
    entries = plan_import(dest, source.images).entries
    return [entries.get(image.name) for image in source.images]


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("format", ["csv", "labelme", "cvat", "coco"])
@given(SEGMENTATIONS)
def test_curves_come_back_exactly(tmp_path, format, segmentation):
    assert round_trip(tmp_path / "out", format, source_of([segmentation])) == [segmentation]


@pytest.mark.parametrize("format", ["csv", "labelme", "cvat", "coco"])
def test_masks_and_failures_come_back_exactly(tmp_path, format):
    layer = [*LAYER, Failure("no ring", NOISE)]
    assert round_trip(tmp_path / "out", format, source_of(layer)) == layer


@pytest.mark.parametrize("format", ["masks", "osiris"])
def test_regions_and_noise_come_back_exactly(tmp_path, format):
    plain, masked, failed, absent = round_trip(tmp_path, format, source_of(LAYER))
    assert np.array_equal(iris_region(plain, SHAPE), RING)
    assert np.allclose(plain.rims(64), EYE.rims(64), atol=0.75)
    assert (masked.region, masked.noise, type(failed), absent) == (LAYER[1].region, NOISE, Failure, None)


@given(st.builds(Segmentation, ellipses(15, 22), ellipses(45, 60), *LIDS))
def test_irisseg_points_come_back_and_survive_usits_truncation(tmp_path, segmentation):
    (back,) = round_trip(tmp_path, "irisseg", source_of([segmentation], ["a.png"]))
    assert np.allclose(back.rims(64), segmentation.rims(64), atol=2e-3)
    assert (type(back.upper_lid), type(back.lower_lid)) == (type(segmentation.upper_lid), type(segmentation.lower_lid))
    if back.upper_lid:
        x = np.arange(30.0, 110)
        assert np.allclose(
            lid_height(back.upper_lid, x, upper=True), lid_height(segmentation.upper_lid, x, upper=True), atol=2e-3
        )
    truncated = np.trunc(np.loadtxt(tmp_path / "a.outer.txt", delimiter=" "))
    assert np.allclose(fit_ellipse(truncated).sample(64), segmentation.limbus.sample(64), atol=0.4)


def test_an_edit_in_labelme_outranks_the_stored_curve(tmp_path):
    source = source_of([EYE], ["a.png"])
    (file, _) = export_layer(tmp_path, "labelme", source)
    document = json.loads(file.read_text())
    for shape in document["shapes"]:
        shape["points"] = [[x, y + 3] for x, y in shape["points"]]
    file.write_text(json.dumps(document))
    entry = plan_import(file, source.images).entries["a.png"]
    assert np.allclose(entry.limbus.centre, (EYE.limbus.x, EYE.limbus.y + 3))
    assert entry.upper_lid.c == pytest.approx(EYE.upper_lid.c + 3)


def test_textures_and_codes_are_written_as_they_are(tmp_path):
    source = source_of(LAYER, ["a.png", "b.png", "c.png", "d.png"])
    files = export_layer(tmp_path, "textures", source) + export_layer(tmp_path, "codes", source)
    pixels = {path.stem: decode_image(path.read_bytes(), "") for path in files if path.suffix == ".png"}
    assert set(pixels) == {f"{name}_{kind}" for name in "ab" for kind in ("texture", "texturemask", "code")}
    assert np.array_equal(pixels["b_texture"], source.texture(1).pixels)
    assert np.array_equal(pixels["b_texturemask"], source.texture(1).usable * 255)
    assert np.array_equal(pixels["b_code"], [source.code(1)[0]])


def test_formulas_are_defused_and_still_come_back(tmp_path):
    source = source_of(
        [EYE, replace(EYE, confidence=np.float64(0.5)), Failure("@x"), EYE],
        ["=1+1.png", "'=a.png", "-b, c.png", '#d "e".png'],
    )
    assert round_trip(tmp_path / "b.csv", "csv", source) == source.entries
    export_layer(tmp_path / "t.csv", "table", source)
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row["image"][0] for row in rows] == ["'", "'", "'", "#"]
    assert (rows[2]["failure"], rows[2]["f"], rows[2]["z"]) == ("'@x", "0.5", "")
    assert identify([image.name for image in source.images], table=tmp_path / "t.csv").identities == source.identities


@pytest.mark.parametrize("format", export_formats())
def test_every_export_has_its_provenance_and_replaces_nothing_unasked(tmp_path, format):
    written = export_layer(tmp_path / "out", format, source_of(LAYER))
    before = files_under(tmp_path)
    assert set(written) == set(before)
    assert any(b"Edited with scores in view" in content for content in before.values())
    with pytest.raises(WouldOverwrite):
        export_layer(tmp_path / "out", format, source_of([EYE] * 4))

    def cancel(done, total):
        raise Cancelled

    for dest in ("out", "new/out"):
        with pytest.raises(Cancelled):
            export_layer(tmp_path / dest, format, source_of([EYE] * 4), overwrite=True, progress=cancel)
    assert files_under(tmp_path) == before
    assert not (tmp_path / "new").exists()


def test_a_strangers_names_stay_inside_and_apart(tmp_path):
    names = ["../../x.png", f"{tmp_path}/y.png", "..\\z.png", "a.png", "a.jpg", "A.png", "", "n" * 300, "n" * 301, "\0"]
    written = export_layer(tmp_path / "in/out", "masks", source_of([EYE] * len(names), names))
    assert len({str(path).lower() for path in written}) == len(names) + 1
    assert set(files_under(tmp_path)) == set(files_under(tmp_path / "in/out")) == set(written)


def test_a_link_does_not_lead_an_export_outside(tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/000").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(StudioError, match="leads out"):
        export_layer(tmp_path / "out", "masks", source_of([EYE]), overwrite=True)
    assert not files_under(tmp_path)


def test_a_csv_keeps_an_edited_region_and_names_a_damaged_one(tmp_path):
    edited = LAYER[1].edited(limbus=LAYER[1].limbus.scaled(1.1))
    file, source = tmp_path / "b.csv", source_of([edited, EYE], ["a.png", "b.png"])
    assert round_trip(file, "csv", source) == [edited, EYE]
    file.write_text(re.sub(r"(\dx\d+:\w{16})\w+=*", r"\1", file.read_text()))
    assert "cut short" in plan_import(file, source.images).unmatched[0].reason


def test_osiris_gets_a_mask_without_the_noise(tmp_path):
    export_layer(tmp_path, "osiris", source_of([replace(EYE, noise=NOISE)], ["a.png"]))
    assert np.array_equal(decode_image((tmp_path / "a_mask.bmp").read_bytes(), "") > 0, RING & ~NOISE.pixels())


@pytest.mark.parametrize("format", ["cvat", "coco"])
def test_a_long_contour_keeps_to_cvats_limit_on_an_attribute(tmp_path, format):
    layer = [replace(EYE, limbus=Contour.through(EYE.limbus.sample(400))), Failure("why " * 2000 + "not")]
    assert round_trip(tmp_path / "out", format, source_of(layer)) == layer
    text = (tmp_path / "out").read_text()
    attributes = re.findall(r'"(iris_studio[_\d]*)"(?:>|: ")([^<"]*)', text)
    assert 4000 < max(len(value) for _, value in attributes) <= 4096
    assert format == "coco" or all(f"<name>{name}</name>" in text for name, _ in attributes)


@pytest.mark.parametrize("format", export_formats())
def test_text_that_is_not_unicode_is_exported(tmp_path, format):
    odd = "caf\udce9"
    source = source_of([EYE, EYE, EYE, Failure(odd)], layer=odd, provenance=odd, table=lambda: {"note": [odd] * 4})
    export_layer(tmp_path / "out", format, source)
    assert any(b"caf?" in content for content in files_under(tmp_path).values())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
def test_files_and_folders_get_the_users_usual_rights(tmp_path):
    export_layer(tmp_path / "out", "masks", source_of([EYE]))
    usual = write(tmp_path, {"usual/file": ""}) / "usual/file"
    for path in (tmp_path / "out", *(tmp_path / "out").rglob("*")):
        assert path.stat().st_mode == (usual.parent if path.is_dir() else usual).stat().st_mode


def test_a_killed_export_leaves_nothing(tmp_path):
    script = (
        "import os, sys, pathlib; from tests.formats.scenes import *; from iris_studio.formats.exporting import *\n"
        "export_layer(pathlib.Path(sys.argv[1]), 'textures', source_of([EYE] * 40), progress=lambda *_: os._exit(9))"
    )
    killed = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "out"], cwd=Path(__file__).parents[2], check=False
    )
    assert (killed.returncode, list(tmp_path.iterdir())) == (9, [])


def test_the_next_export_clears_a_copy_that_was_cut_off(tmp_path):
    write(tmp_path, {"a_mask.png.unfinished-export": "", "b_texture.png.unfinished-export": ""})
    os.utime(tmp_path / "b_texture.png.unfinished-export", (0, 0))
    written = export_layer(tmp_path, "masks", source_of([EYE], ["a.png"]))
    assert set(tmp_path.iterdir()) == set(written)


def test_pycocotools_reads_the_export(tmp_path):
    coco = pytest.importorskip("pycocotools.coco", reason="pycocotools is not installed")
    (file,) = export_layer(tmp_path / "x.json", "coco", source_of(LAYER))
    read = coco.COCO(file)
    masks = {read.cats[each["category_id"]]["name"]: read.annToMask(each) > 0 for each in read.imgToAnns[2]}
    assert np.array_equal(masks["region"], LAYER[1].region.pixels())
    assert overlap(masks["limbus"], fill(EYE.limbus, SHAPE)) > 0.998
