"""Writes that a crash cannot leave half done."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO


def sync_folder(folder: Path) -> None:
    """Make a new or renamed name durable. Windows has no such call, and needs none."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, sync, close, rename, and sync the folder. The caller holds the project's lock."""
    partial = path.with_name(f".{path.name}.saving")
    partial.unlink(missing_ok=True)
    try:
        with partial.open("x+b") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode & 0o777)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


class SparseFile(io.RawIOBase):
    """A file in memory that keeps only what was written, and so not the gaps between."""

    def __init__(self) -> None:
        self._writes: list[tuple[int, bytes]] = []
        self._position = self._size = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def truncate(self, size: int | None = None) -> int:
        self._size = self._position if size is None else size
        return self._size

    def write(self, data: Any) -> int:
        self._writes.append((self._position, bytes(data)))
        self._position += len(data)
        self._size = max(self._size, self._position)
        return len(data)

    def readinto(self, buffer: Any) -> int:
        wanted = bytearray(len(buffer))
        for start, data in self._writes:
            first, last = max(start, self._position), min(start + len(data), self._position + len(wanted))
            if first < last:
                wanted[first - self._position : last - self._position] = data[first - start : last - start]
        memoryview(buffer).cast("B")[:] = wanted
        self._position += len(wanted)
        return len(wanted)

    def copy_to(self, target: BinaryIO) -> None:
        for start, data in self._writes:
            target.seek(start)
            target.write(data)
        target.truncate(self._size)
