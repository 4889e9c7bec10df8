"""Circles in MATLAB files: IRISSEG-CC's ground truth, and the output of Masek's code. Both count pixels from 1."""

import io
import math
import re
import struct
import zlib
from collections.abc import Iterator
from itertools import islice

import numpy as np

from iris_studio.formats.claims import Claim, Parts, ReaderOutput
from iris_studio.formats.curves import ellipse
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.geometry.masks import Mask

MASEK_NAME = re.compile(r"-houghpara\.mat$", re.IGNORECASE)
_ENDING = re.compile(r"(?:-houghpara|_(?:segmentation|iris|eyelids)_circles)?\.mat$", re.IGNORECASE)
_X_FIRST = {
    "pupil": "pupil",
    "pupil_circle": "pupil",
    "iris": "limbus",
    "sclera_circle": "limbus",
    "upper_eyelid": "upper_lid",
    "lower_eyelid": "lower_lid",
}
_ROW_FIRST = {
    ("circlepupil",): "pupil",
    ("circleiris",): "limbus",
    ("CC_PUPIL", "RADIO_PUPIL"): "pupil",
    ("CC_SCLERA", "RADIO_SCLERA"): "limbus",
}
_NOISE = "imagewithnoise"
_WANTED = {*_X_FIRST, *(name for names in _ROW_FIRST for name in names), _NOISE}
_MAX_BYTES = 1 << 28
_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_MATRIX, _COMPRESSED = 14, 15


def read(file: SourceFile) -> ReaderOutput:
    variables = _variables(file.read())
    parts: Parts = {}
    for names, curve in [*(((name,), curve) for name, curve in _X_FIRST.items()), *_ROW_FIRST.items()]:
        values = [value for name in names if name in variables for value in variables[name].ravel()[:4].tolist()]
        if not values or all(map(math.isnan, values)):
            continue
        if len(values) != 3:
            raise Unreadable(f"{' and '.join(names)} should hold a centre and a radius")
        x, y = values[1::-1] if names in _ROW_FIRST else values[:2]
        if values[2] > 0 or not curve.endswith("lid"):
            parts[curve] = ellipse(x - 1, y - 1, values[2], values[2])
    if not parts:
        raise Unreadable("it holds none of the circles of IRISSEG-CC or of Masek's code")
    noise = Mask.of(np.isnan(variables[_NOISE])) if _NOISE in variables and variables[_NOISE].ndim == 2 else None

    def with_noise(image: ImageInfo) -> Parts:
        if noise and (noise.width, noise.height) != (image.width, image.height):
            raise Unreadable(f"it was made from an image of {noise.width} × {noise.height} pixels")
        return {**parts, "noise": noise}

    yield Claim(_ENDING.sub("", file.path), file.name, with_noise if noise else parts)


def _variables(data: bytes) -> dict[str, np.ndarray]:
    try:
        return dict(_hdf5_variables(data) if data[512:516] == b"\x89HDF" else _version5_variables(data))
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, OverflowError, struct.error, zlib.error) as error:
        raise Unreadable("it is damaged, or not a MATLAB file of version 5 or later") from error


def _hdf5_variables(data: bytes) -> Iterator[tuple[str, np.ndarray]]:
    import h5py

    with h5py.File(io.BytesIO(data)) as file:
        for name in _WANTED.intersection(file):
            item = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
            if not isinstance(item, h5py.Dataset) or item.is_virtual or item.external or item.nbytes > _MAX_BYTES:
                raise ValueError(name)
            if item.dtype.kind in "fiu" and "MATLAB_empty" not in item.attrs:
                yield name, np.asarray(item).T


def _version5_variables(data: bytes) -> Iterator[tuple[str, np.ndarray]]:
    """The numeric arrays. SciPy's reader is not used, because a damaged file can crash the process in it."""
    order = {b"IM": "<", b"MI": ">"}[data[126:128]]
    budget = _MAX_BYTES
    for kind, body in _elements(memoryview(data)[128:], order):
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            unpacked = inflater.decompress(body, budget)
            budget -= len(unpacked)
            if budget <= 0:
                raise Unreadable(f"it unpacks to more than {_MAX_BYTES >> 20} MiB")
            if not inflater.eof:
                raise ValueError("cut short")
            kind, body = next(_elements(memoryview(unpacked), order), (0, body))
        if kind == _MATRIX and len(fields := list(islice(_elements(body, order), 4))) == 4:
            _, shape, name, values = fields
            if (label := bytes(name[1]).decode("latin-1")) in _WANTED and values[0] in _NUMBERS:
                array = np.frombuffer(values[1], order + _NUMBERS[values[0]])
                yield label, array.reshape(np.frombuffer(shape[1], order + "i4"), order="F")


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at + 8 <= len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        if kind >> 16:  # A small element shares eight bytes with its tag.
            yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        elif kind == 0:
            raise ValueError("no such element")
        else:
            yield kind, data[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
