import cv2
import numpy as np
import pytest
from PIL import Image

from iris_studio.base.errors import StudioError
from iris_studio.formats.importing import AmbiguousMasks, plan_import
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
