"""Columns in and out of an HDF5 file, which may be anyone's. `layout` says what the columns mean."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise, product, repeat
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.project.store.damage import (
    Array,
    Column,
    Columns,
    Damaged,
    Deflated,
    from_json,
    require,
    stored_bytes,
    to_json,
)
from iris_studio.project.store.disk import SparseFile

FORMAT, VERSION = "iris-studio", 2
MAX_TABLE_BYTES = 4 << 30
EMBEDDED = "embedded/bytes"
_ATTACHED = "scores/"
_WIDEST_TEXT = 255
_LONG_TEXTS = "long_texts"
_OWN_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}
_BEST_DEFLATION = 1100
_BATCH_BYTES = 1 << 26
_H5PY_ERRORS = (OSError, KeyError, ValueError, RuntimeError, OverflowError)


@dataclass(frozen=True)
class Stored:
    """All that a project file holds, but for the bytes of the embedded images and of outside scores."""

    columns: Columns
    id: str
    sequence: int
    version: int = VERSION
    digest: str = ""
    """Of all the rest. Set when it has been read."""


def write(
    target: BinaryIO,
    stored: Stored,
    embedded: Iterable[bytes] | None,
    embedded_size: int,
    attachments: Iterable[tuple[str, bytes]] = (),
) -> str:
    """Write a whole file, and return its digest. Raises StudioError for what `read` would refuse.

    `attachments` are bytes by their SHA-256. Like the embedded images, they stay out of the digest and of `read`.
    """
    arrays = _as_arrays(stored.columns)
    if sum(array.nbytes for array in arrays.values()) > MAX_TABLE_BYTES:
        raise StudioError(f"its tables would exceed the limit of {MAX_TABLE_BYTES >> 30} GiB; remove a layer")
    digest = _digest(arrays, stored.id, stored.sequence)
    # HDF5 cannot unwind from a failed write, as on a full disk, so it only ever writes to memory.
    memory = SparseFile()
    # The 1.10 layout is the first to checksum all its structures, the index of chunks included.
    with h5py.File(memory, "w", libver=("v110", "v110")) as file:
        texts = {"format": FORMAT, "id": stored.id, "digest": digest}
        file.attrs.update({name: np.bytes_(text) for name, text in texts.items()})
        file.attrs.update(version=VERSION, sequence=stored.sequence)
        file.create_group("layers")
        for name, array in arrays.items():
            if isinstance(array, Deflated):
                made = file.create_dataset(name, array.shape, array.dtype, chunks=array.shape, compression=1)
                made.id.write_direct_chunk((0,) * len(array.shape), array.data)
            else:
                file.create_dataset(name, data=array)
        start = None if embedded is None else _reserve(file, EMBEDDED, embedded_size)
        for name, data in attachments:
            target.seek(_reserve(file, _ATTACHED + name, len(data)))
            target.write(data)
    memory.copy_to(target)
    if start is not None:
        target.seek(start)
        target.writelines(embedded or ())
    return digest


def read(path: Path) -> Stored:
    with path.open("rb") as raw, _opened(path, raw) as (file, datasets):
        version, name, sequence = int(file.attrs["version"]), _text(file, "id"), int(file.attrs["sequence"])
        if version == 1:
            columns = {path: _read_format_1(dataset) for path, dataset in datasets.items()}
            return Stored(columns, name, sequence, version, _digest(_as_arrays(columns), name, sequence))
        arrays = {path: _as_stored(dataset) for path, dataset in datasets.items()}
        digest = _text(file, "digest")
        require(_digest(arrays, name, sequence) == digest, "its contents differ from their digest")
        return Stored(_from_arrays(arrays), name, sequence, version, digest)


def embedded_places(path: Path, raw: BinaryIO) -> dict[str, tuple[int, int]]:
    """By its SHA-256, where each embedded image or attachment starts and ends in the open file."""
    with _opened(path, raw) as (file, datasets):
        attached = {name: file[_ATTACHED][name] for name in file.get(_ATTACHED, ())}
        starts = {name: each.id.get_offset() or 0 for name, each in attached.items() if isinstance(each, h5py.Dataset)}
        places = {name: (start, start + attached[name].size) for name, start in starts.items()}
        if EMBEDDED not in file:
            return places
        edges = (datasets["embedded/offsets"][()] + (file[EMBEDDED].id.get_offset() or 0)).tolist()
        return places | dict(zip(_decoded(datasets["images/sha256"][()]), pairwise(edges), strict=False))


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        raise StudioError(f"{path}: the project is damaged ({error}). It has been left as it is.") from error


def _reserve(file: h5py.File, name: str, size: int) -> int:
    """Set aside one unbroken stretch of the file for bytes that go straight to disk, and say where it starts."""
    plan = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    plan.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    return int(file.create_dataset(name, (size,), np.uint8, dcpl=plan, fill_time="never").id.get_offset())


def _as_stored(dataset: h5py.Dataset) -> Array:
    shape = dataset.shape
    if dataset.chunks == shape and dataset.dtype.kind != "S":
        return Deflated(dataset.id.read_direct_chunk((0,) * len(shape))[1], dataset.dtype, shape)
    return dataset[()]


def _as_arrays(columns: Columns) -> dict[str, Array]:
    """Text gets a fixed width, so that one long cell cannot widen them all. What does not fit is also kept as JSON."""
    arrays: dict[str, Array] = {}
    long_texts = {}
    for name, column in columns.items():
        if not isinstance(column, list):
            arrays[name] = column
            continue
        cells = [text.encode(errors="replace") for text in column]
        distinct = dict(zip(column, cells, strict=True))
        if odd := {text for text, cell in distinct.items() if not _fits(text, cell)}:
            unfit = {row: text for row, text in enumerate(column) if text in odd}
            long_texts[name] = unfit
            for row in unfit:
                cells[row] = cells[row][:_WIDEST_TEXT].decode(errors="ignore").encode()
        arrays[name] = np.array(cells, dtype=np.bytes_)
    return arrays | {_LONG_TEXTS: to_json(long_texts)}


def _fits(text: str, cell: bytes) -> bool:
    return len(cell) <= _WIDEST_TEXT and not cell.endswith(b"\0") and (text.isascii() or cell.decode() == text)


def _from_arrays(arrays: dict[str, Array]) -> Columns:
    columns: Columns = {name: _decoded(array) if array.dtype.kind == "S" else array for name, array in arrays.items()}
    for name, cells in from_json(columns, _LONG_TEXTS, dict[str, dict[int, str]]).items():
        column = columns.get(name)
        if not isinstance(column, list) or not all(0 <= row < len(column) for row in cells):
            raise Damaged(f"long texts for no cell of “{name}”")
        for row, text in cells.items():
            column[row] = text
    return columns


def _decoded(array: Array) -> list[str]:
    return list(map(bytes.decode, np.asarray(array).tolist(), repeat("utf-8"), repeat("surrogateescape")))


def _digest(arrays: dict[str, Array], name: str, sequence: int) -> str:
    digest = hashlib.sha256(ascii((name, sequence)).encode())
    for path, array in sorted(arrays.items()):
        digest.update(ascii((path, array.dtype.str, array.shape)).encode())
        digest.update(stored_bytes(array))
    return digest.hexdigest()


def _read_format_1(dataset: h5py.Dataset) -> Column:
    """That format has no digest, and a column of text is as wide as its longest cell, which may be megabytes."""
    if dataset.chunks:
        # HDF5 reads a chunk that its index has lost as zeros, but objects if it is asked for by name.
        grid = (range(0, size, step) for size, step in zip(dataset.shape, dataset.chunks, strict=True))
        require(not any(dataset.id.read_direct_chunk(start)[0] for start in product(*grid)), "a chunk is unchecked")
    if dataset.dtype.kind != "S":
        return dataset[()]
    rows = max(1, _BATCH_BYTES // dataset.dtype.itemsize)
    return [text for start in range(0, len(dataset), rows) for text in _decoded(dataset[start : start + rows])]


def _text(file: h5py.File, name: str) -> str:
    value = file.attrs.get(name)
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


@contextmanager
def _opened(path: Path, raw: BinaryIO) -> Iterator[tuple[h5py.File, dict[str, h5py.Dataset]]]:
    """The file and its tables. Whatever HDF5 finds wrong with it becomes one message."""
    raw.seek(0)
    if raw.read(8) != b"\x89HDF\r\n\x1a\n":
        raise StudioError(f"{path}: not an Iris Studio project (it is not an HDF5 file).")
    with reporting_damage(path):
        try:
            with h5py.File(raw, "r") as file:
                if _text(file, "format") != FORMAT:
                    raise StudioError(f"{path}: an HDF5 file, but not an Iris Studio project.")
                require(all(isinstance(file.attrs[name], np.integer) for name in ("version", "sequence")), "no version")
                if (version := int(file.attrs["version"])) > VERSION:
                    raise StudioError(
                        f"{path}: saved by a newer Iris Studio (format {version}; this one reads up to {VERSION}). "
                        "Upgrade Iris Studio to open it."
                    )
                yield file, _vetted(path, file, version)
        except _H5PY_ERRORS as error:
            raise Damaged(str(error)) from error


def _vetted(path: Path, file: h5py.File, version: int) -> dict[str, h5py.Dataset]:
    """Refuse anything that reaches outside the file, or would unpack to more than memory should hold."""
    kinds: dict[bytes, Any] = {}
    file.id.links.visit(lambda name, info: kinds.__setitem__(name, info.type), info=True)
    if foreign := [name for name, kind in kinds.items() if kind != h5py.h5l.TYPE_HARD]:
        name = foreign[0].decode(errors="replace")
        raise StudioError(f"{path}: refused, because “{name}” is an external or soft link.")
    datasets = {name.decode(): found for name in kinds if isinstance(found := file[name], h5py.Dataset)}
    total = 0
    for name, dataset in datasets.items():
        plan = dataset.id.get_create_plist()
        filters = {plan.get_filter(index)[0] for index in range(plan.get_nfilters())}
        if dataset.is_virtual or dataset.external or not filters <= _OWN_FILTERS:
            raise StudioError(
                f"{path}: refused, because “{name}” is a virtual or external dataset, or needs a plug-in."
            )
        kind = dataset.dtype.kind
        require(
            kind in "iufS" and dataset.shape and (kind != "S" or dataset.ndim == 1), f"“{name}” has an unknown type"
        )
        size = math.prod(dataset.shape) * dataset.dtype.itemsize
        if version == 1 and kind == "S" and size <= _BEST_DEFLATION * dataset.id.get_storage_size():
            size = dataset.dtype.itemsize  # It is read a few rows at a time.
        total += 0 if _stays_on_disk(name) else size
    if total > MAX_TABLE_BYTES:
        raise StudioError(f"{path}: refused, because its tables exceed the limit of {MAX_TABLE_BYTES >> 30} GiB.")
    return {name: dataset for name, dataset in datasets.items() if not _stays_on_disk(name)}


def _stays_on_disk(name: str) -> bool:
    return name == EMBEDDED or name.startswith(_ATTACHED)
