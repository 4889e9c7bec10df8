import csv
import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from iris_studio.analysis.exporting import export
from iris_studio.analysis.pairing import Pairing
from iris_studio.base.errors import StudioError
from iris_studio.cli import app
from iris_studio.formats.annotations import run_lengths
from iris_studio.formats.exporting import export_layer
from iris_studio.formats.identity_types import Identity
from iris_studio.formats.importing import plan_import
from iris_studio.formats.splitting import SUBSETS, Split, parse_shares
from iris_studio.geometry.boundaries import Spline, directions
from iris_studio.geometry.knots import clicked_contour, knots_of
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.layers import ACCEPTED, Verdict
from iris_studio.recognition.matcher import Matcher
from tests.formats.scenes import EYE, RING, SHAPE, infos, source_of
from tests.formats.test_exporting import files_under, round_trip
from tests.test_docs import blocks

LASH = np.eye(*SHAPE, dtype=bool) | np.eye(*SHAPE, 1, dtype=bool)
NOISY = replace(EYE, noise=Mask.of(LASH))
FREE = replace(
    EYE,
    pupil=clicked_contour(directions(7) * np.arange(16, 23)[:, None] + (80, 70)),
    upper_lid=Spline(((50.5, 130), (38, 90.25), (41, 60), (36, 40), (60, 10))),
    lower_lid=Spline(((120, 130), (125, 10))),
)


@pytest.mark.parametrize("format", ["csv", "labelme", "cvat", "coco"])
def test_free_curves_come_back_with_their_points(tmp_path, format):
    masked = replace(FREE, region=Mask.of(RING))
    back = round_trip(tmp_path / "out", format, source_of([FREE, masked]))
    assert back == [FREE, masked]
    assert len(knots_of(back[0].pupil)) == 7


def test_a_spline_that_was_edited_and_turned_round_in_labelme_hides_the_same_side(tmp_path):
    source = source_of([FREE], ["a.png"])
    file = export_layer(tmp_path, "labelme", source)[0]
    document = json.loads(file.read_text())
    lid = next(shape for shape in document["shapes"] if shape["label"] == "upper_lid")
    lid["points"] = [[x + 3, y] for x, y in lid["points"][::-1]]
    file.write_text(json.dumps(document))
    wanted = FREE.edited(upper_lid=FREE.upper_lid.moved(3, 0))
    back = plan_import(file, source.images).entries["a.png"]
    assert (iris_region(back, SHAPE) != iris_region(wanted, SHAPE)).sum() < 15


def test_class_maps_skip_failures_and_come_back(tmp_path):
    source = source_of([NOISY, EYE, Failure("none"), None], ["a.png", "b.png", "c.png", "d.png"])
    noisy, plain, *_ = round_trip(tmp_path, "classes", source)
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["a_classes.png", "b_classes.png"]
    classes = np.asarray(Image.open(tmp_path / "a_classes.png"))
    assert (classes.dtype, classes[0, 0], classes[70, 81]) == (np.uint8, 0, 2)
    assert np.array_equal(classes == 3, RING & LASH)
    assert (noisy.region, noisy.noise, plain.region) == (Mask.of(RING), Mask.of(RING & LASH), Mask.of(RING))


def test_pycocotools_finds_one_visible_iris_and_its_image_in_each_subset(tmp_path):
    coco = pytest.importorskip("pycocotools.coco", reason="pycocotools is not installed")
    export_layer(tmp_path, "coco", source_of([NOISY] * 8), with_images=True, split=Split((2, 1, 1)))
    seen = []
    for subset in SUBSETS:
        read = coco.COCO(tmp_path / subset / "coco.json")
        for key, image in read.imgs.items():
            (iris,) = read.loadAnns(read.getAnnIds(key, read.getCatIds(["visible_iris"]), iscrowd=False))
            assert np.array_equal(read.annToMask(iris), RING & ~LASH)
            seen.append(np.asarray(Image.open(tmp_path / subset / image["file_name"]))[0, 0])
    assert sorted(seen) == list(range(8))


def test_a_visible_iris_counts_on_import_once_it_is_edited(tmp_path):
    source = source_of([EYE], ["a.png"])
    (file,) = export_layer(tmp_path / "a.json", "coco", source)
    document = json.loads(file.read_text())
    document["annotations"][-1]["segmentation"]["counts"] = run_lengths((RING & ~LASH).T.ravel())
    file.write_text(json.dumps(document))
    assert plan_import(file, source.images).entries["a.png"].region == Mask.of(RING & ~LASH)


@given(st.lists(st.integers(1, 9), min_size=3, max_size=40), st.integers(0, 99))
def test_a_split_keeps_subjects_apart_and_its_shares_within_one_subject(sizes, seed):
    identities = [Identity(str(subject), "LR"[at % 2]) for subject, size in enumerate(sizes) for at in range(size)]
    images, split = infos(*map(str, range(len(identities)))), Split((70, 15, 15), seed)
    subsets = split.subsets(images, identities, range(len(images)))
    assert len({(identities[index].subject, name) for index, name in subsets.items()}) == len(sizes)
    assert {*subsets.values()} == {*SUBSETS}
    assert abs([*subsets.values()].count("test") - 0.15 * len(images)) <= max(sizes)
    backwards = split.subsets(images[::-1], identities[::-1], range(len(images)))
    assert [*backwards.values()] == [*subsets.values()][::-1]


def test_subjects_that_share_a_file_stay_together():
    images, identities = infos(*"abcdea"), [Identity(name, "") for name in "uvwxyz"]
    splits = [Split((1, 1, 1), seed).subsets(images, identities, range(6)) for seed in range(12)]
    assert all(each[0] == each[5] for each in splits)
    assert len({each[0] for each in splits}) == 3


def test_another_seed_leaves_nothing_of_the_old_split(tmp_path):
    for seed in (0, 1):
        written = export_layer(
            tmp_path, "classes", source_of([EYE] * 12), with_images=True, split=Split((1, 1, 1), seed), overwrite=True
        )
        assert set(files_under(tmp_path)) == set(written)


@pytest.mark.parametrize("text", ["70,30", "70,15,-15", "0,0,0", "a,b,c", "nan,1,1", "1,nan,1", "inf,1,1", ""])
def test_bad_shares_are_refused(text):
    with pytest.raises(StudioError, match="70,15,15"):
        Split(parse_shares(text))


def test_a_split_that_could_leak_is_refused(tmp_path):
    for source, cause in (
        (source_of([EYE] * 4), "2 subjects"),
        (source_of([EYE] * 4, identities=[None] * 4), "eye0.jpg.*unknown"),
    ):
        with pytest.raises(StudioError, match=cause):
            export_layer(tmp_path, "classes", source, split=Split((1, 1, 1)))
    assert not files_under(tmp_path)


def test_copies_never_replace_the_images_or_each_others_masks(tmp_path):
    source = source_of([None, EYE], ["a.png", "b.png"], originals=lambda: [tmp_path / "a.png"])
    with pytest.raises(StudioError, match="own images"):
        export_layer(tmp_path, "classes", source, with_images=True, overwrite=True)
    with pytest.raises(StudioError, match="both"):
        export_layer(tmp_path, "classes", source_of([EYE] * 2, ["a.png", "a_classes.png"]), with_images=True)


def test_the_command_writes_the_accepted_images_for_a_plain_script(small, tmp_path):
    with pytest.raises(StudioError, match="No image has been accepted"):
        export(small, tmp_path / "out", layer="truth", format="classes", accepted=True)
    chosen = range(0, len(small), 2)
    small.apply(small.review_of("truth", dict.fromkeys(chosen, Verdict(ACCEPTED)), "Accept"))
    options = ["--layer", "truth", "--format", "classes", "--accepted", "--with-images", "--split", "60/20/20"]
    result = CliRunner().invoke(app, ["export", str(small.path), str(tmp_path / "out"), *options, "--seed", "4"])
    assert result.exit_code == 0, result.output
    rows = list(csv.DictReader((tmp_path / "out/split.csv").read_text().splitlines()))
    assert [row["image"] for row in rows] == [small.images[index].name for index in chosen]
    for row in rows:
        image, classes = (
            np.asarray(Image.open(tmp_path / "out" / (row["stem"] + end))) for end in (".png", "_classes.png")
        )
        assert np.array_equal(image, small.pixels(row["image"]))
        assert np.array_equal(classes % 2 == 1, iris_region(small.entry("truth", row["image"]), classes.shape))


def test_the_manuals_script_loads_the_set(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(small, "set", layer="truth", format="classes", with_images=True, split=(70, 15, 15))
    names = {}
    exec(blocks("annotating.md", "python")[0], names)
    assert names["irises"][0].shape == names["images"][0].shape
    assert names["irises"][0].any()


def test_exports_follow_a_protocol(small, tmp_path):
    subject = small.identities[0].subject
    own = [each.subject == subject for each in small.identities]
    write = partial(export, small, layer="truth", matcher=Matcher.paper(), pairing=Pairing({"subject": subject}))
    assert len(write(tmp_path / "masks", format="classes")) == sum(own) + 2
    rows = csv.DictReader(write(tmp_path / "t.csv", format="table")[0].read_text().splitlines())
    assert [(row["in_protocol"] == "1", bool(row["mean_genuine_distance"])) for row in rows] == list(
        zip(own, own, strict=True)
    )


def test_a_score_file_has_just_the_protocols_pairs_with_the_gallery_first(small, tmp_path):
    def rows(name, pairing):
        file = export(small, tmp_path / name, layer="rough", format="bob-bio", matcher=Matcher.paper(), pairing=pairing)
        return {(row[1], row[3]): row[4] for row in list(csv.reader(file[0].read_text().splitlines()))[1:]}

    names, every = [image.name for image in small.images], rows("all", Pairing())
    every |= {pair[::-1]: score for pair, score in every.items()}
    left, right = (
        [name for name, each in zip(names, small.identities, strict=True) if each.eye == eye] for eye in "LR"
    )
    sided = rows("sided", Pairing(gallery={"eye": "R"}, probe={"eye": "L"}))
    assert sided == {(one, other): every[one, other] for one in right for other in left}
    listed = [(names[0], names[1]), (names[17], names[2])]
    assert rows("listed", Pairing(pairs=listed)).items() <= every.items()
    assert sorted(map(sorted, rows("again", Pairing(pairs=listed)))) == sorted(map(sorted, listed))
    assert every[listed[1]] == "-1"
