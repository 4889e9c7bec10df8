from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from iris_studio.analysis.live import Live
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.recognition.matcher import Matcher
from tests.analysis.oracle import assert_exact


def network(path, shape=("batch", 1, 64, 512), offset=0.5):
    """The means of cells of 16 × 16 pixels, less an offset."""
    nodes = [
        helper.make_node("AveragePool", ["texture"], ["cells"], kernel_shape=[16, 16], strides=[16, 16]),
        helper.make_node("Sub", ["cells", "offset"], ["centred"]),
        helper.make_node("Flatten", ["centred"], ["embedding"]),
    ]
    ends = [
        [helper.make_tensor_value_info(*end)]
        for end in (("texture", TensorProto.FLOAT, shape), ("embedding", TensorProto.FLOAT, None))
    ]
    graph = helper.make_graph(nodes, "cells", *ends, [numpy_helper.from_array(np.float32([offset]), "offset")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


@pytest.mark.parametrize("shape", [("batch", 1, 64, 512), (1, 3, "rows", "columns")])
def test_a_network_gives_the_cosines_of_its_embeddings(small, tmp_path, shape):
    matcher = Matcher.of(network(tmp_path / "net.onnx", shape))
    textures = [matcher.texture(small.pixels(image), small.entry("truth", image)) for image in range(6)]
    plain = np.array([(each.pixels.reshape(4, 16, 32, 16).mean((1, 3)) / 255 - 0.5).ravel() for each in textures])
    plain /= np.linalg.norm(plain, axis=1, keepdims=True)
    templates = np.array([matcher.encode(texture) for texture in textures])
    assert matcher.scale.values[matcher.compare_block(templates, templates)] == pytest.approx(
        (1 - plain @ plain.T) / 2, abs=1e-5
    )


def test_a_network_is_live_and_a_changed_file_is_another_feature(small, tmp_path):
    path = network(tmp_path / "net.onnx")
    live = Live(small, Scenario("rough", Matcher.of(path)))
    live.settle()
    first = live.figures
    live.request(replace(live.scenario, previews={3: small.entry("truth", 9)}))
    assert_exact(live)
    live.close()
    assert verify(small, "rough", feature=str(path)).rates == first.rates
    assert verify(small, "rough", feature=network(path, offset=0.1)).d_prime != first.d_prime


def test_what_is_no_such_network_is_refused(tmp_path):
    (tmp_path / "text.onnx").write_text("not a network")
    for path, cause in (
        (tmp_path / "text.onnx", "not an ONNX file"),
        (tmp_path / "gone.onnx", "cannot be read"),
        (network(tmp_path / "flat.onnx", (1, 32768)), "one input of shape"),
    ):
        with pytest.raises(StudioError, match=cause):
            Matcher.of(path)
