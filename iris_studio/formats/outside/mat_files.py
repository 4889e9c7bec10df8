"""The variables in a MATLAB file. SciPy's reader is not used, because a damaged file can crash the process in it."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from iris_studio.formats.reading import Unreadable

_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_TEXTS = {1: "latin-1", 2: "latin-1", 4: "utf-16", 16: "utf-8", 17: "utf-16", 18: "utf-32"}
_MATRIX, _COMPRESSED = 14, 15
_CELL, _CHAR, _NUMERIC, _COMPLEX = 1, 4, range(6, 16), 0x800


def is_mat_file(data: bytes) -> bool:
    return data.startswith(b"MATLAB ") and (data[126:128] in (b"IM", b"MI") or data[512:516] == b"\x89HDF")


def read_variables(data: bytes, wanted: Callable[[str], bool], most_bytes: int) -> dict[str, np.ndarray]:
    """The real arrays among those that are `wanted`, and the lists of texts, as flat arrays of str."""
    try:
        return dict((_hdf5 if data[512:516] == b"\x89HDF" else _version5)(data, wanted, most_bytes))
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, OverflowError, struct.error, zlib.error) as error:
        raise Unreadable("it is damaged, or not a MATLAB file of version 5 or later") from error


def _hdf5(data: bytes, wanted: Callable[[str], bool], budget: int) -> Iterator[tuple[str, np.ndarray]]:
    import h5py

    def values(item: Any) -> np.ndarray:
        nonlocal budget
        if not isinstance(item, h5py.Dataset) or item.is_virtual or item.external or item.nbytes > budget:
            raise ValueError(item)
        budget -= item.nbytes
        return np.asarray(item).T

    with h5py.File(io.BytesIO(data)) as file:
        for name in filter(wanted, file):
            item = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
            if isinstance(item, h5py.Group):
                continue
            array, kind = values(item), item.attrs.get("MATLAB_class") if item is not None else None
            if item is None or "MATLAB_empty" in item.attrs:
                continue
            if kind == b"char":
                yield name, _lines(array)
            elif kind == b"cell":
                if all(file[cell].attrs.get("MATLAB_class") == b"char" for cell in array.flat):
                    yield name, np.array(["".join(_lines(values(file[cell]))) for cell in array.flat], np.str_)
            elif array.dtype.kind in "fiu":
                yield name, array


def _version5(data: bytes, wanted: Callable[[str], bool], most_bytes: int) -> Iterator[tuple[str, np.ndarray]]:
    order = {b"IM": "<", b"MI": ">"}[data[126:128]]
    budget = most_bytes
    for kind, body in _elements(memoryview(data)[128:], order):
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            unpacked = inflater.decompress(body, budget)
            budget -= len(unpacked)
            if budget <= 0:
                raise Unreadable(f"it unpacks to more than {most_bytes >> 20} MiB")
            if not inflater.eof:
                raise ValueError("cut short")
            kind, body = next(_elements(memoryview(unpacked), order), (0, body))
        if kind == _MATRIX and len(fields := list(_elements(body, order))) >= 4:
            name = bytes(fields[2][1]).decode("latin-1")
            if wanted(name) and (array := _array(fields, order)) is not None:
                yield name, array


def _array(fields: list[tuple[int, memoryview]], order: str, *, in_cell: bool = False) -> np.ndarray | None:
    (_, flags), (_, sizes), _, (stored, values), *_ = fields
    bits, shape = struct.unpack_from(order + "I", flags)[0], np.frombuffer(sizes, order + "i4")
    if bits & 0xFF == _CHAR:
        encoding = _TEXTS[stored] + {"<": "-le", ">": "-be"}[order] * (stored in (4, 17, 18))
        return _lines(np.array(list(map(ord, bytes(values).decode(encoding)))).reshape(shape, order="F"))
    if in_cell:
        return None
    if bits & 0xFF == _CELL:
        parts = [list(_elements(body, order)) for _, body in fields[3:]]
        cells = [_array(part, order, in_cell=True) if len(part) >= 4 else None for part in parts]
        texts = ["".join(cell) for cell in cells if cell is not None]
        return np.array(texts, np.str_) if len(texts) == len(cells) else None
    if bits & 0xFF in _NUMERIC and not bits & _COMPLEX and stored in _NUMBERS:
        return np.frombuffer(values, order + _NUMBERS[stored]).reshape(shape, order="F")
    return None


def _lines(codes: np.ndarray) -> np.ndarray:
    """The rows of a matrix of characters, which MATLAB pads with spaces."""
    rows = codes.reshape(len(codes), -1).tolist() if codes.size else []
    return np.array(["".join(map(chr, row)).rstrip(" \0") for row in rows], np.str_)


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
