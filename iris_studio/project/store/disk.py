"""Writes that a crash cannot leave half done."""

import glob
import io
import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

_REPLACE_SECONDS = 10


def signature(file: Path | int) -> tuple[int, ...] | None:
    """Differs whenever a file, given by its path or descriptor, has been replaced or written to. None if it is gone."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sync(descriptor: int) -> None:
    """Return only when the data would survive a power cut."""
    if sys.platform == "darwin":
        import fcntl

        # There a plain fsync leaves the data in the drive's own cache. Network shares lack the full one.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a new or renamed name durable. Windows has no such call, and needs none."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def rename_over(partial: Path, path: Path) -> None:
    """Windows refuses while anyone, here or in another process, is reading the old file; so wait for them."""
    deadline = time.monotonic() + _REPLACE_SECONDS
    while True:
        try:
            partial.replace(path)
            return
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def replacing(path: Path, rename: Callable[[Path, Path], None] = rename_over) -> Iterator[BinaryIO]:
    """Write beside `path`, sync, close, rename, and sync the folder."""
    # A name of its own, because a writer on another machine may be doing the same.
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.saving")
    try:
        with partial.open("x+b") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode & 0o777)
            yield file
            file.flush()
            sync(file.fileno())
        rename(partial, path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def remove_leftovers(path: Path) -> None:
    """Delete what `replacing` left when it was killed. Only the file's one writer may call this."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*saving"):
        with suppress(OSError):
            partial.unlink()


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
