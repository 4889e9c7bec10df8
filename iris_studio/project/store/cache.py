"""Templates and histograms on disk: bounded, readable only by the user, and safe to delete."""

import hashlib
import io
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from iris_studio.base import keys
from iris_studio.base.folders import user_folder

MAX_BYTES = 2 << 30
_SEAL_BYTES = 32


def load(key: str) -> dict[str, np.ndarray] | None:
    """What was stored under the key, or None if it is gone or damaged."""
    try:
        path = _path(key)
        data = path.read_bytes()
        os.utime(path)
    except OSError:
        return None
    if _seal(key, memoryview(data)[:-_SEAL_BYTES]) != data[-_SEAL_BYTES:]:
        return None
    with np.load(io.BytesIO(data), allow_pickle=False) as stored:
        return dict(stored)


def holds(key: str) -> bool:
    """Whether something is stored under the key, be it damaged or not."""
    with suppress(OSError):
        return _path(key).is_file()
    return False


def store(key: str, arrays: Mapping[str, Any]) -> None:
    """Keep arrays if there is room, and drop those that were used longest ago."""
    np.savez(buffer := io.BytesIO(), **arrays)
    with suppress(OSError):
        path = _path(key)
        # Named like the others, so that it is dropped in its turn if this process is killed.
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".npz", delete=False) as partial:
            partial.write(buffer.getbuffer())
            partial.write(_seal(key, buffer.getbuffer()))
        Path(partial.name).replace(path)
        total = 0
        for file in sorted(path.parent.glob("*.npz"), key=lambda file: -file.stat().st_mtime_ns):
            total += file.stat().st_size
            if total > MAX_BYTES:
                file.unlink()


def _seal(key: str, data: memoryview) -> bytes:
    """Checked before anything parses the file, which so never meets damage."""
    digest = hashlib.sha256(ascii(key).encode())
    digest.update(data)
    return digest.digest()


def _path(key: str) -> Path:
    return user_folder("cache") / f"{keys.key(key)}.npz"
