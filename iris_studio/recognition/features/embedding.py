"""The user's own ONNX network, which turns a texture into an embedding. Embeddings are compared by cosine."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.kernels import fast_kernel
from iris_studio.base.keys import key
from iris_studio.base.networks import Network
from iris_studio.recognition.feature import MOST_LEVELS, Feature, paint
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS, Texture

_LARGEST_FILE = 2 << 30
_MOST_VALUES = 1 << 16
_UNIT = 1 << 24
"""Templates are whole numbers, so that a pair's score does not depend on the order of a sum."""


class Embedding(Feature):
    """The network takes (1, channels, rows, columns) grey or RGB from 0 to 1. The distance is (1 − cosine) / 2."""

    levels = MOST_LEVELS

    def __init__(self, onnx: bytes, name: str) -> None:
        self.title, self.digest = f"The embeddings of {name}", key(onnx)
        self._network, self._name = Network(onnx), name
        self._shape = _input_shape(onnx, name)
        noise = np.random.default_rng(0).integers(256, size=(ROWS, COLUMNS), dtype=np.uint8)
        if not 1 < (length := len(self.encode(Texture(noise)))) <= _MOST_VALUES:
            raise StudioError(f"{name}: its output has {length:,} values, and an embedding has 2 to {_MOST_VALUES:,}.")

    def encode(self, texture: Texture) -> np.ndarray:
        channels, rows, columns = self._shape
        given = (texture.picture if channels == 3 else texture.pixels).astype(np.float32) / 255
        planes = np.atleast_3d(cv2.resize(given, (columns, rows), interpolation=cv2.INTER_AREA)).transpose(2, 0, 1)
        try:
            values = self._network(np.broadcast_to(planes, (channels, rows, columns))).astype(float).ravel()
        except cv2.error as error:
            raise StudioError(
                f"{self._name}: OpenCV cannot run it ({' '.join(str(error.err).split())[:200]})."
            ) from error
        length = np.linalg.norm(values)
        return np.rint(values * (_UNIT / length) if 0 < length < np.inf else np.zeros_like(values)).astype(np.int32)

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return _distances(probe, gallery, self.levels)

    def picture(
        self, template: np.ndarray, *, masks: bool, other: np.ndarray | None = None, shift: int = 0
    ) -> np.ndarray:
        signs, valid = template[None] > 0, np.ones((1, len(template)), bool)
        return paint(signs, valid, None if other is None else (other[None] > 0, valid))


def load_embedding(path: Path) -> Embedding:
    try:
        status = path.stat()
        if not path.is_file() or status.st_size > _LARGEST_FILE:
            raise StudioError(f"{path}: not an ONNX file of at most {_LARGEST_FILE >> 30} GiB.")
        return _loaded(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise StudioError(f"{path}: cannot be read ({error.strerror}).") from error


@lru_cache(maxsize=4)
def _loaded(path: Path, *_version: int) -> Embedding:
    return Embedding(path.read_bytes(), path.name)


def _input_shape(data: bytes, name: str) -> tuple[int, int, int]:
    """The channels, rows and columns that the network declares. Those that it leaves open are the texture's."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load_from_string(data).graph
    except DecodeError as error:
        raise StudioError(f"{name}: not an ONNX file, or a damaged one.") from error
    if any(weights.external_data for weights in graph.initializer):
        raise StudioError(f"{name}: its weights are in other files. Save it as one.")
    weights = {each.name for each in graph.initializer}
    shapes = [
        [size.dim_value for size in each.type.tensor_type.shape.dim] for each in graph.input if each.name not in weights
    ]
    if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] not in (0, 1, 3) or max(shapes[0]) > 4 * COLUMNS:
        raise StudioError(f"{name}: a feature takes one input of shape (1, 1 or 3, rows, columns), and not {shapes}.")
    return shapes[0][1] or 1, shapes[0][2] or ROWS, shapes[0][3] or COLUMNS


@fast_kernel
def _distances(probe: np.ndarray, gallery: np.ndarray, levels: int) -> np.ndarray:
    scores = np.empty(len(gallery), np.uint16)
    for row in range(len(gallery)):
        product = 0
        for index in range(len(probe)):
            product += np.int64(probe[index]) * gallery[row, index]
        # A texture that gave no embedding matches nothing.
        empty = product == 0 and not (probe.any() and gallery[row].any())
        scores[row] = levels if empty else min(max(round((1 - product / _UNIT**2) / 2 * levels), 0), levels)
    return scores
