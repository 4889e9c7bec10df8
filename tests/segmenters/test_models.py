"""Users' own networks. The ones here tell the iris by its grey, in pictures of three flat tones."""

import pickle

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from iris_studio.base.errors import StudioError
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure
from iris_studio.segmenters.models.loading import STYLE_PROPERTY, load_model
from iris_studio.segmenters.models.probing import ModelOptions, UnclearModel
from iris_studio.segmenters.registry import Crash, method_version, segment_image

SCLERA, IRIS, PUPIL = 220, 130, 40
GREYS = np.array([SCLERA, IRIS, PUPIL], float)


def discs(shift=0):
    image = np.full((240, 320), SCLERA, np.uint8)
    cv2.circle(image, (160 + shift, 120), 85, IRIS, -1)
    return cv2.circle(image, (162 + shift, 120), 32, PUPIL, -1)


IMAGES = [discs(-9), discs(7)]


def write(path, tones, shape=(1, 1, 96, 128), then=(), dtype=TensorProto.FLOAT, last=False, **saving):
    """A network whose class k scores highest where the pixel is nearest to tones[k]."""
    tones = np.reshape(tones, (len(tones), -1)).astype(np.float32)
    unit = 20 / np.ptp(tones) ** 2
    constants = {
        "weights": (2 * unit * tones)[..., None, None],
        "bias": -unit * np.square(tones).sum(axis=1),
        "second": np.array([1]),
    }
    steps = [("Cast", [], {"to": TensorProto.FLOAT}), *[("Transpose", [], {"perm": [0, 3, 1, 2]})] * last]
    steps += [("Conv", ["weights", "bias"], {"kernel_shape": [1, 1]}), *then]
    nodes = [helper.make_node(op, [f"t{n}", *more], [f"t{n + 1}"], **how) for n, (op, more, how) in enumerate(steps)]
    labels = any(op == "ArgMax" for op, _, _ in then)
    output = helper.make_tensor_value_info(
        f"t{len(nodes)}", TensorProto.INT64 if labels else TensorProto.FLOAT, [None] * 4
    )
    weights = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "tones", [helper.make_tensor_value_info("t0", dtype, shape)], [output], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path, **saving)
    return path


def f_on_another_image(model, image=None):
    found = segment_image(discs(20) if image is None else image, model)
    return agreement(iris_region(found, (240, 320)), discs(20) == IRIS).f


SOFTMAX, SECOND = ("Softmax", [], {"axis": 1}), ("Gather", ["second"], {"axis": 1})
IMAGENET = (GREYS[:, None] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
NETWORKS = {
    "logits of classes": ({"tones": GREYS / 255}, "iris class 1"),
    "iris last": ({"tones": GREYS[[0, 2, 1]] / 255, "then": [SOFTMAX]}, "iris class 2"),
    "a mask": ({"tones": GREYS / 255, "then": [SOFTMAX, SECOND]}, "128 × 96"),
    "labels": ({"tones": GREYS[[0, 2, 1]], "then": [("ArgMax", [], {"axis": 1})]}, "scaling 0-255, iris class 2"),
    "any size": ({"tones": GREYS, "shape": ("n", 1, "h", "w")}, "the image's size"),
    "bytes": ({"tones": GREYS, "dtype": TensorProto.UINT8}, "scaling 0-255"),
    "signed": ({"tones": GREYS / 127.5 - 1}, "iris class 1"),
    "imagenet": ({"tones": IMAGENET, "shape": (1, 3, 128, 128)}, "iris class 1"),
    "channels last": (
        {"tones": GREYS, "shape": (1, 96, 128, 1), "last": True, "then": [("Transpose", [], {"perm": [0, 2, 3, 1]})]},
        "128 × 96, scaling 0-255, iris class 1",
    ),
    "weights beside it": ({"tones": GREYS, "save_as_external_data": True, "size_threshold": 0}, "scaling 0-255"),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_the_way_to_run_a_network_is_found(tmp_path, name):
    how, description = NETWORKS[name]
    model = load_model(write(tmp_path / "mine.onnx", **how), IMAGES)
    assert description in model.description
    assert f_on_another_image(model) > 0.97


def test_the_order_of_colours_is_found(tmp_path):
    palette = np.zeros((256, 3), np.uint8)
    palette[[SCLERA, IRIS, PUPIL]] = (225, 215, 210), (150, 80, 10), (20, 20, 20)
    tones = np.vstack([palette[[SCLERA, IRIS, PUPIL], ::-1], palette[IRIS] * 0.8])
    model = load_model(
        write(tmp_path / "mine.onnx", tones, (1, 3, 96, 128)),
        [palette[image] for image in IMAGES],
        ModelOptions(iris_class=1),
    )
    assert "BGR" in model.description
    assert f_on_another_image(model, palette[discs(20)]) > 0.97


def test_a_model_goes_to_another_process_and_finds_boundaries(tmp_path):
    model = load_model(write(tmp_path / "mine.onnx", GREYS), IMAGES)
    found = segment_image(discs(), pickle.loads(pickle.dumps(model)))
    assert found == segment_image(discs(), model)
    assert (found.pupil.radius, found.limbus.radius) == pytest.approx((32, 85), abs=1)
    blank = segment_image(np.full((240, 320), SCLERA, np.uint8), model)
    assert isinstance(blank, Failure)
    assert not isinstance(blank, Crash)


def test_the_digest_follows_the_weights_and_the_key_the_way_of_running(tmp_path):
    first, same = (load_model(write(tmp_path / name, GREYS), IMAGES) for name in ("a.onnx", "b.onnx"))
    other = load_model(write(tmp_path / "a.onnx", GREYS + 1), IMAGES)
    pupils = load_model(tmp_path / "b.onnx", IMAGES, ModelOptions(scaling="0-255", iris_class=2))
    assert first.digest == same.digest == pupils.digest != other.digest
    assert method_version(first) == method_version(same) != method_version(other)
    assert first.results_key == same.results_key
    assert len({first.results_key, other.results_key, pupils.results_key}) == 3


def test_what_the_samples_cannot_tell_is_asked_for(tmp_path):
    path = write(tmp_path / "mine.onnx", GREYS)
    no_eyes = [np.tile(np.arange(256, dtype=np.uint8), (200, 1))]
    with pytest.raises(UnclearModel, match=r"mine\.onnx.*State its scaling") as raised:
        load_model(path, no_eyes)
    assert raised.value.options == ("scaling", "iris_class")
    assert f_on_another_image(load_model(path, no_eyes, ModelOptions(scaling="0-255", iris_class=1))) > 0.97


def test_an_open_size_is_asked_for_too(tmp_path):
    path, no_eyes = write(tmp_path / "mine.onnx", GREYS, ("n", 1, "h", "w")), [np.eye(200, dtype=np.uint8)]
    with pytest.raises(UnclearModel, match="State its input size"):
        load_model(path, no_eyes, ModelOptions(scaling="0-255", iris_class=1))
    assert "160 × 120" in load_model(path, no_eyes, ModelOptions((160, 120), "0-255", 1)).description


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ModelOptions(size=(64, 64)), "128 × 96 pixels only"),
        (ModelOptions(scaling="percent"), "no scaling “percent”"),
        (ModelOptions(scaling="imagenet"), "takes grey images"),
        (ModelOptions(iris_class=3), "no class 3"),
    ],
)
def test_options_that_contradict_the_file_are_refused(tmp_path, options, message):
    with pytest.raises(StudioError, match=message):
        load_model(write(tmp_path / "mine.onnx", GREYS), IMAGES, options)


def test_files_that_are_no_segmenter_are_refused(tmp_path):
    path = tmp_path / "mine.onnx"

    def refused(message, images=IMAGES):
        with pytest.raises(StudioError, match=rf"mine\.onnx.*{message}"):
            load_model(path, images)

    refused("cannot be read")
    whole = write(path, GREYS).read_bytes()
    refused("without a readable image", [])
    for damaged in (b"", b"some text", whole[:-40]):
        path.write_bytes(damaged)
        refused("not a valid ONNX model")
    write(path, GREYS, then=[("GlobalAveragePool", [], {})])
    refused("no mask")
    write(path, np.arange(10).reshape(2, 5), (1, 5, 96, 128))
    refused("1 × 5 × 96 × 128")
    for properties, message in (
        ({"iris_studio.outliner.0": "{}"}, "another version"),
        ({STYLE_PROPERTY: "["}, "damaged"),
    ):
        proto = onnx.load_from_string(whole)
        helper.set_model_props(proto, properties)
        onnx.save(proto, path)
        refused(message)
