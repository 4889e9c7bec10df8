"""Opens an ONNX file as a segmenter."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import onnx

from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key
from iris_studio.base.networks import Network
from iris_studio.base.plug_ins import one_line
from iris_studio.segmenters import auto
from iris_studio.segmenters.auto.style import Style
from iris_studio.segmenters.models.probing import ModelOptions, probed
from iris_studio.segmenters.registry import Model, method_version

STYLE_PROPERTY = "iris_studio.outliner.1"
"""The metadata key that marks a learned model. Its number rises when the outliner's input or output changes."""
_NO_OPTIONS = ModelOptions()


def load_model(path: Path | str, images: Iterable[np.ndarray] = (), options: ModelOptions = _NO_OPTIONS) -> Model:
    """Open a learned model, or a user's own image-to-mask or image-to-classes network.

    Parameters
    ----------
    path
        An ONNX file. Weights that it keeps in a file beside it are read too.
    images
        uint8 grey or RGB pictures from all over the set. A user's own network is tried on some of the first 20.
    options
        What is known of how to run a user's own network.

    Raises
    ------
    UnclearModel
        If the images do not settle how to run it. Ask the user for the options that it names.
    StudioError
        If the file is no such model.
    """
    path = Path(path)
    proto = _read(path)
    contents = proto.SerializeToString()
    digest = hashlib.sha256(contents).hexdigest()
    if style := _style(path, proto):
        if options != _NO_OPTIONS:
            raise StudioError(f"“{path.name}” is a learned model, which takes no size, scaling or iris class.")
        segment = partial(auto.segment_with, outliner=Network(contents), style=style)
        # The finder and the fitting of curves are the program's, so its results change with auto's.
        return Model(path.name, digest, key(digest, method_version("auto")), "learned from corrections", segment)

    weights = {tensor.name for tensor in proto.graph.initializer}
    inputs = [each.type.tensor_type for each in proto.graph.input if each.name not in weights]
    if len(inputs) != 1 or not inputs[0].elem_type:
        raise StudioError(f"“{path.name}” takes {len(inputs)} inputs, and must take one image.")
    shape = [max(axis.dim_value, 0) for axis in inputs[0].shape.dim]
    network = Network(contents, np.uint8 if inputs[0].elem_type == onnx.TensorProto.UINT8 else np.float32)
    way = probed(path.name, network, shape, images, options)
    return Model(path.name, digest, key(digest, way.feed, way.iris), str(way), way)


def _read(path: Path) -> onnx.ModelProto:
    try:
        proto = onnx.load(path, format="protobuf")
        # OpenCV trusts the graph that it is given.
        onnx.checker.check_model(proto)
    except OSError as error:
        raise StudioError(f"“{error.filename or path}” cannot be read ({error.strerror}).") from error
    except Exception as error:
        raise StudioError(f"“{path.name}” is not a valid ONNX model ({one_line(error)}).") from error
    return proto


def _style(path: Path, proto: onnx.ModelProto) -> Style | None:
    """A learned model's style. None for any other network."""
    family = STYLE_PROPERTY.rpartition(".")[0]
    for each in proto.metadata_props:
        if each.key == STYLE_PROPERTY:
            try:
                return Style.from_json(each.value)
            except msgspec.DecodeError as error:
                raise StudioError(f"The learned model “{path.name}” is damaged ({error}).") from error
        if each.key.startswith(family):
            raise StudioError(f"“{path.name}” was learned by another version of Iris Studio. Learn it again.")
    return None
