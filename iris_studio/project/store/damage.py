"""Checks of stored data. Only what fails one of these is called damage, so a fault of our own never is."""

import json
import math
import zlib
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np


class Damaged(Exception):
    """What is wrong with stored data. Whoever catches it knows the file, and names it."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Damaged(fault)


class Deflated:
    """An array as a zlib stream. It goes from one save to the next as it is, and `np.asarray` inflates it."""

    def __init__(self, data: bytes, dtype: np.dtype, shape: tuple[int, ...]) -> None:
        self.data, self.dtype, self.shape = data, dtype, shape
        self.nbytes = math.prod(shape) * dtype.itemsize

    @classmethod
    def of(cls, array: np.ndarray) -> "Deflated":
        return cls(zlib.compress(array.tobytes(), 1), array.dtype, array.shape)

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        try:
            # The bound keeps a hostile stream from unpacking to more than its stated size.
            data = zlib.decompressobj().decompress(self.data, self.nbytes + 1)
        except zlib.error as error:
            raise Damaged(f"a table cannot be inflated: {error}") from error
        require(len(data) == self.nbytes, "a table of another size than it states")
        return np.frombuffer(data, self.dtype).reshape(self.shape)


Array = np.ndarray | Deflated
Column = Array | list[str]
Columns = dict[str, Column]
"""By path, as in the HDF5 file."""


def numbers(columns: Columns, name: str, shape: tuple[int | None, ...], kinds: str = "iu") -> np.ndarray:
    """An array of this shape, in which None is any length, and of one of NumPy's `kinds`."""
    return np.asarray(stored_numbers(columns, name, shape, kinds))


def stored_numbers(columns: Columns, name: str, shape: tuple[int | None, ...], kinds: str) -> Array:
    """`numbers`, not yet inflated."""
    found = columns.get(name)
    if not (isinstance(found, Array) and found.dtype.kind in kinds and len(found.shape) == len(shape)):
        raise Damaged(f"no sound “{name}”")
    require(all(wanted in (None, size) for wanted, size in zip(shape, found.shape, strict=True)), f"an uneven “{name}”")
    return found


def stored_bytes(array: Array) -> bytes | memoryview:
    return array.data if isinstance(array, Deflated) else np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def texts(columns: Columns, name: str, count: int | None = None) -> list[str]:
    found = columns.get(name)
    if not isinstance(found, list) or count not in (None, len(found)):
        raise Damaged(f"no sound “{name}”")
    return found


def to_json(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(msgspec.to_builtins(value, str_keys=True)).encode(), np.uint8)


def from_json(columns: Columns, name: str, kind: Any) -> Any:
    """A JSON dataset as a value of the type `kind`."""
    return parsed(numbers(columns, name, (None,)).tobytes(), kind, name)


def parsed(text: bytes, kind: Any, name: str) -> Any:
    try:
        return msgspec.convert(json.loads(text), kind, str_keys=True)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise Damaged(f"no sound “{name}”: {error}") from error


def under(columns: Mapping[str, Column], group: str) -> Columns:
    return {path.removeprefix(f"{group}/"): column for path, column in columns.items() if path.startswith(f"{group}/")}


def within(group: str, columns: Columns) -> Columns:
    return {f"{group}/{path}": column for path, column in columns.items()}
