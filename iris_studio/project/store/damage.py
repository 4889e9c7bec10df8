"""Checks of stored data. Only what fails one of these is called damage, so a fault of our own never is."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

Column = np.ndarray | list[str]
Columns = dict[str, Column]
"""By path, as in the HDF5 file."""


class Damaged(Exception):
    """What is wrong with stored data. Whoever catches it knows the file, and names it."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Damaged(fault)


def numbers(columns: Columns, name: str, shape: tuple[int | None, ...], kinds: str = "iu") -> np.ndarray:
    """An array of this shape, in which None is any length, and of one of NumPy's `kinds`."""
    found = columns.get(name)
    if not (isinstance(found, np.ndarray) and found.dtype.kind in kinds and found.ndim == len(shape)):
        raise Damaged(f"no sound “{name}”")
    require(all(wanted in (None, size) for wanted, size in zip(shape, found.shape, strict=True)), f"an uneven “{name}”")
    return found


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
