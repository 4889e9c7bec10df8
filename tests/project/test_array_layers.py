from pathlib import Path

import numpy as np
import pytest

from iris_studio import Ellipse, Failure, Project, Segmentation, StudioError, accuracy
from iris_studio.geometry.raster import iris_region
from iris_studio.project.array_layers import layer_from_circles, layer_from_masks
from iris_studio.project.provenance import Way

SHAPE = 280, 320
ROW = [150, 140, 30, 152, 141, 100]
EYE = Segmentation(Ellipse.circle(*ROW[:3]), Ellipse.circle(*ROW[3:]))
RING = iris_region(EYE, SHAPE)


def test_masks_by_position_are_kept_with_their_provenance(small):
    masks = [RING, RING * np.uint8(255), RING[None].astype(np.float32), np.zeros(SHAPE), *[None] * 14]
    layer_from_masks(small, masks, layer="net", source="U-Net 3")
    small.close()
    with Project.open(small.path, write=False) as project:
        entries, result = project.entries("net"), accuracy(project, "net", "truth")
        record = project.contents.provenance_of("net", 0)
    assert all(np.array_equal(iris_region(entry, SHAPE), RING) for entry in entries[:3])
    assert entries[0].limbus.radius == pytest.approx(100, abs=0.5)
    assert (result.failed, result.uncovered, result.copies) == (1, 14, [])
    assert (record.way, record.source, record.author) == (Way.PROGRAM, "U-Net 3", small.author)


def test_circles_by_name_number_or_position(small):
    names = [image.name for image in small.images]
    given = {
        names[3]: ROW,
        Path("out", Path(names[0]).stem): np.reshape(ROW, (2, 3)),
        np.int64(5): [np.nan] * 6,
        6: None,
    }
    layer_from_circles(small, given, layer="some")
    entries = small.entries("some")
    assert (entries[0], entries[3], type(entries[5]), entries.count(None)) == (EYE, EYE, Failure, 15)
    assert layer_from_circles(small, np.tile(ROW, (18, 1)), layer="all", ground_truth=True).role == "ground truth"
    assert small.entries("all") == [EYE] * 18


def test_the_ground_truths_own_masks_stay_copies(small):
    layer_from_masks(small, {0: RING, 1: iris_region(small.entry("truth", 1), SHAPE)}, layer="net")
    assert accuracy(small, "net", "truth").copies == [1]


@pytest.mark.parametrize(
    ("make", "given", "cause"),
    [
        (layer_from_masks, [RING] * 17, "17 masks for the 18 images"),
        (layer_from_masks, (mask for mask in [RING]), "not generator"),
        (layer_from_masks, [None] * 18, "would be empty"),
        (layer_from_masks, {0: RING.T}, r"G001L01.png: it has the shape \(320, 280\)"),
        (layer_from_masks, {0: RING * 0.9 + 0.05}, "mask > 0.5"),
        (layer_from_masks, {0: np.full(SHAPE, 0.01)}, "mask > 0.5"),
        (layer_from_masks, {0: RING + 2 * np.eye(*SHAPE, dtype=int)}, "mask > 0.5"),
        (layer_from_masks, {0: np.where(RING, 1, np.nan)}, "mask > 0.5"),
        (layer_from_masks, {0: "mask.png"}, "other than numbers"),
        (layer_from_circles, {"nobody.png": ROW}, "“nobody.png” names no one image"),
        (layer_from_circles, {0: ROW, "G001L01": ROW}, "both stand for G001/L/G001L01.png"),
        (layer_from_circles, {18: ROW}, "no image 18"),
        (layer_from_circles, {0: ROW[:3]}, r"the shape is \(3,\)"),
        (layer_from_circles, {0: ROW[3:] + ROW[:3]}, "pupil's x, y and radius first"),
        (layer_from_circles, {0: np.multiply(ROW, 4)}, "off the image"),
        (layer_from_circles, {0: np.divide(ROW, 320)}, "pixels"),
        (layer_from_circles, {0: [np.inf, *ROW[1:]]}, "out of range"),
    ],
)
def test_what_cannot_be_meant_is_refused_with_its_cause(small, make, given, cause):
    with pytest.raises(StudioError, match=cause):
        make(small, given, layer="new")
    assert "new" not in small.layers
