import io

import cv2
import numpy as np
import pytest
from PIL import Image

from iris_studio.base.errors import StudioError
from iris_studio.formats.images import ImageInfo, decode_image
from iris_studio.formats.importing import AmbiguousMasks, UnknownLabels, plan_import
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.raster import fill
from iris_studio.geometry.segmentation import Failure
from tests.formats.scenes import EYE, RING, SHAPE, infos, overlap, picture_bytes, write

WHITE = RING * np.uint8(255)
PUPIL = fill(EYE.pupil, SHAPE)
SMOOTH = cv2.GaussianBlur(WHITE, (0, 0), 1)
RED = np.dstack([SMOOTH, 0 * SMOOTH, 0 * SMOOTH])
CLASSES = np.select([PUPIL, RING, fill(Ellipse(80, 72, 78, 46), SHAPE)], [3, 2, 1]).astype(np.uint8)


def palette(indices, colours):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(colours)
    return picture


def region(folder, data, **options):
    return plan_import(write(folder, {"a.png": data}), infos("a.jpg"), **options).entries["a.jpg"].region.pixels()


EXACT = {
    "0/255": WHITE,
    "0/1": RING.astype(np.uint8),
    "1-bit": RING,
    "16-bit 0/1": RING.astype(np.uint16),
    "16-bit": RING * np.uint16(65535),
    "black on white": 255 - WHITE,
    "1-bit black on white": ~RING,
    "palette": palette(RING, [0, 0, 0, 128, 0, 0]),
    "palette, iris first": palette(~RING, [255, 255, 255, 0, 0, 0]),
    "rgb": np.dstack([WHITE] * 3),
    "green on white": np.dstack([~WHITE, WHITE | 255, ~WHITE]),
    "alpha": np.dstack([0 * WHITE] * 3 + [WHITE]),
    "doubled": WHITE.repeat(2, 0).repeat(2, 1),
    "classes": CLASSES,
    "grey classes": CLASSES * 85,
    "palette classes": palette(CLASSES, [0, 0, 0, 128, 0, 0, 0, 128, 0, 0, 0, 128]),
    "colour classes": np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0], [0, 0, 128]], np.uint8)[CLASSES],
    "iris and pupil": (RING + 2 * PUPIL).astype(np.uint8),
}
CLOSE = {
    "smooth": picture_bytes(SMOOTH),
    "smooth black on white": picture_bytes(255 - SMOOTH),
    "smooth red": picture_bytes(RED),
    "smooth palette": picture_bytes(Image.fromarray(RED).quantize(16)),
    "smooth alpha": picture_bytes(np.dstack([0 * WHITE] * 3 + [SMOOTH])),
    "jpeg": picture_bytes(WHITE, "JPEG", quality=60),
    "red jpeg": picture_bytes(RED, "JPEG", quality=90),
    "probabilities": picture_bytes(SMOOTH / np.float32(255), "TIFF"),
    "noisy probabilities": picture_bytes((SMOOTH * 0.85 + np.random.default_rng(0).uniform(5, 30, SHAPE)).astype("u1")),
    "halved": picture_bytes(cv2.resize(WHITE, (80, 70), interpolation=cv2.INTER_AREA)),
    "squared": picture_bytes(cv2.resize(WHITE, (224, 224))),
    "smooth classes": picture_bytes(cv2.resize((RING * 128 + PUPIL * 255).astype("u1"), (224, 224))),
}


@pytest.mark.parametrize("kind", EXACT)
def test_every_encoding_gives_the_clean_mask(tmp_path, kind):
    assert np.array_equal(region(tmp_path, picture_bytes(EXACT[kind])), RING)


@pytest.mark.parametrize("kind", CLOSE)
def test_smoothed_and_resized_masks_give_nearly_the_clean_one(tmp_path, kind):
    assert overlap(region(tmp_path, CLOSE[kind]), RING) > 0.99


def test_one_odd_mask_is_turned_over_only_if_that_makes_a_ring(tmp_path):
    masks = {"a": WHITE, "b": WHITE, "c": WHITE, "d": WHITE, "inverted": ~WHITE, "flooded": ~PUPIL, "empty": 0 * WHITE}
    write(tmp_path, {f"{name}.png": picture_bytes(mask) for name, mask in masks.items()})
    entries = plan_import(tmp_path, infos(*masks)).entries
    assert np.array_equal(entries["inverted"].region.pixels(), RING)
    assert np.array_equal(entries["flooded"].region.pixels(), ~PUPIL)
    assert entries["empty"] == Failure("the mask is empty")


@pytest.mark.parametrize("values", [[0, 255], [0, 1, 2]])
def test_truly_ambiguous_masks_ask_for_the_value(tmp_path, values):
    stripes = np.array(values, np.uint8)[np.indices(SHAPE)[1] * len(values) // SHAPE[1]]
    with pytest.raises(AmbiguousMasks) as asked:
        region(tmp_path, picture_bytes(stripes))
    assert asked.value.values == values
    assert np.array_equal(region(tmp_path, picture_bytes(stripes), mask_value=values[1]), stripes == values[1])
    with pytest.raises(AmbiguousMasks, match="no value 9"):
        region(tmp_path, picture_bytes(stripes), mask_value=9)


def test_pupil_and_noise_masks_join_the_iris_mask(tmp_path):
    glint = fill(Ellipse.circle(110, 70, 4), SHAPE)
    files = {"iris/a.png": RING | PUPIL, "pupil/a.png": PUPIL, "a_noise.png": glint}
    entry = plan_import(write(tmp_path, {n: picture_bytes(m) for n, m in files.items()}), infos("a.jpg")).entries[
        "a.jpg"
    ]
    assert np.array_equal(entry.region.pixels(), RING)
    assert np.array_equal(entry.noise.pixels(), glint)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8), "photograph"),
        (np.zeros((64, 512), np.uint8), "texture"),
        (np.zeros((1, 1280), np.uint8), "iris code"),
        (WHITE.T, "turned"),
    ],
)
def test_other_pictures_are_refused_with_the_reason(tmp_path, pixels, cause):
    with pytest.raises(StudioError, match=cause):
        region(tmp_path, picture_bytes(pixels))


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


ONE_HOT = np.eye(4, dtype=np.float32)[CLASSES]
ARRAYS = {
    "classes": CLASSES,
    "int64, Fortran order": np.asfortranarray(CLASSES, ">i8"),
    "float classes": CLASSES.astype(np.float64),
    "bool in a batch": RING[None, None],
    "probabilities": (RING * 0.9 + 0.04).astype(np.float16),
    "logits": RING * 9.5 - 6,
    "planes first": ONE_HOT.transpose(2, 0, 1),
    "planes with no background": ONE_HOT[..., 2:],
    "colour": np.dstack([WHITE, 0 * WHITE, 0 * WHITE]),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_every_array_gives_the_clean_mask(tmp_path, kind):
    plan = plan_import(write(tmp_path, {"a.npy": npy(ARRAYS[kind])}), infos("a.jpg"))
    assert np.array_equal(plan.entries["a.jpg"].region.pixels(), RING)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (npy(np.array([{}])), "Python objects"),
        (npy(CLASSES)[:-9], "cut short"),
        (npy(CLASSES)[:30], "cut short"),
        (npy(np.zeros(9)), "not the mask of one image"),
    ],
    ids=range(4),
)
def test_other_arrays_are_refused_with_the_reason(tmp_path, data, cause):
    with pytest.raises(StudioError, match=cause):
        plan_import(write(tmp_path, {"a.npy": data}), infos("a.jpg"))


DISC = fill(EYE.limbus, SHAPE)
PHOTOGRAPH = (np.random.default_rng(0).integers(0, 30, SHAPE) + 200 - 100 * RING - 180 * PUPIL).astype(np.uint8)
SETS = {
    "NIR-ISL": {
        "SegmentationClass/a": RING,
        "iris_edge/a": DISC ^ fill(EYE.limbus.scaled(0.96), SHAPE),
        "iris_edge_mask/a": DISC,
        "pupil_edge/a": PUPIL ^ fill(EYE.pupil.scaled(0.9), SHAPE),
        "pupil_edge_mask/a": PUPIL,
    },
    "SBVPI": {"a_iris": RING | PUPIL, "a_pupil": PUPIL, "a_sclera": CLASSES == 1, "a_vessels": ~DISC, "a": PHOTOGRAPH},
    "VOC": {"SegmentationClass/a": CLASSES, "SegmentationObject/a": 3 - CLASSES, "JPEGImages/a": PHOTOGRAPH},
    "unknown names": {"duhovka/a": RING, "belmo/a": ~DISC & (CLASSES == 1), "zornice/a": PUPIL},
    "under a misleading folder": {"pupil study/IrisMasks/a": RING | PUPIL, "pupil study/PupilMasks/a": ~PUPIL},
    "alone under one": {"pupil/a": RING},
}


def plan_of(folder, pictures, names=("a.jpg",), **options):
    write(folder, {f"{name}.png": picture_bytes(pixels) for name, pixels in pictures.items()})
    return plan_import(folder, infos(*names), **options)


@pytest.mark.parametrize("layout", SETS)
def test_one_folder_or_suffix_per_class(tmp_path, layout):
    entry = plan_of(tmp_path, SETS[layout]).entries["a.jpg"]
    assert np.array_equal(entry.region.pixels(), RING)
    assert np.allclose(entry.rims(64), EYE.rims(64), atol=0.5)


def test_series_in_doubt_are_listed_and_can_be_mapped(tmp_path):
    pictures = {"ann/a": RING, "bob/a": RING[::-1], "a_lashes": PUPIL, "a_glints": ~DISC}
    with pytest.raises(UnknownLabels) as asked:
        plan_of(tmp_path, pictures)
    assert asked.value.labels == {"ann": 1, "bob": 1}
    entry = plan_of(tmp_path, pictures, labels={"Bob": "region"}).entries["a.jpg"]
    assert np.array_equal(entry.region.pixels(), RING[::-1])
    assert np.array_equal(entry.noise.pixels(), PUPIL | ~DISC)


def test_a_label_map_names_the_iris_where_shapes_cannot(tmp_path):
    stripes = np.indices(SHAPE)[1] * 3 // SHAPE[1]
    write(tmp_path, {"labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\niris:9,0,0::\nx:0,9,0::"})
    plan = plan_of(tmp_path, {"a": np.uint8([[0, 0, 0], [9, 0, 0], [0, 9, 0]])[stripes]})
    assert np.array_equal(plan.entries["a.jpg"].region.pixels(), stripes == 1)


def test_a_photograph_does_not_describe_its_image(tmp_path):
    write(tmp_path, {"masks/c.png": picture_bytes(RING)[:99]})
    plan = plan_of(tmp_path, {"masks/a": RING, "images/a": PHOTOGRAPH, "images/b": PHOTOGRAPH}, ["a", "b", "c"])
    assert (list(plan.entries), plan.refused) == (["a"], {"c"})


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("frame", ["stored", "upright"])
def test_masks_are_turned_with_their_images_only_if_they_were_not(tmp_path, orientation, frame):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image, mask = (picture_bytes(np.roll(each, (6, 9), (0, 1)), exif=exif) for each in (PHOTOGRAPH, WHITE))
    expected = decode_image(mask, "")
    write(tmp_path, {"a.png": picture_bytes(expected if frame == "upright" else np.roll(WHITE, (6, 9), (0, 1)))})
    plan = plan_import(tmp_path, [ImageInfo("a.jpg", *expected.shape[::-1], "")], image_data=lambda index: image)
    assert np.array_equal(plan.entries["a.jpg"].region.pixels(), expected > 0)
