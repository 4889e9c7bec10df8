"""Templates and histograms on disk: bounded, readable only by the user, and safe to delete."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from iris_studio.base import keys
from iris_studio.base.folders import user_folder

MAX_BYTES = 2 << 30
_SEAL_BYTES, _PIECE_BYTES = 32, 1 << 20


def load(key: str) -> dict[str, np.ndarray] | None:
    """What was stored under the key, or None if it is gone or damaged."""
    with suppress(OSError), (path := _path(key)).open("rb") as file:
        os.utime(path)
        if _seal(key, file, os.fstat(file.fileno()).st_size - _SEAL_BYTES) == file.read():
            file.seek(0)
            with np.load(file, allow_pickle=False) as stored:
                return dict(stored)
    return None


def holds(key: str) -> bool:
    """Whether something is stored under the key, be it damaged or not."""
    with suppress(OSError):
        return _path(key).is_file()
    return False


def store(key: str, arrays: Mapping[str, Any]) -> None:
    """Keep arrays if there is room, and drop those that were used longest ago."""
    with suppress(OSError):
        path = _path(key)
        # Named like the others, so that it is dropped in its turn if this process is killed.
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".npz", delete=False) as partial:
            np.savez(partial, **arrays)
            partial.write(_seal(key, partial, partial.tell()))
        Path(partial.name).replace(path)
        total = 0
        for file in sorted(path.parent.glob("*.npz"), key=lambda file: -file.stat().st_mtime_ns):
            total += file.stat().st_size
            if total > MAX_BYTES:
                file.unlink()


def _seal(key: str, file: IO[bytes], size: int) -> bytes:
    """Of a file's first bytes. It is checked before anything parses the file, which so never meets damage."""
    digest = hashlib.sha256(ascii(key).encode())
    file.seek(0)
    for start in range(0, size, _PIECE_BYTES):
        digest.update(file.read(min(_PIECE_BYTES, size - start)))
    return digest.digest()


def _path(key: str) -> Path:
    return user_folder("cache") / f"{keys.key(key)}.npz"
