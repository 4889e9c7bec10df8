"""Templates and histograms on disk: bounded, readable only by the user, and safe to delete."""

import hashlib
import os
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from iris_studio.base.folders import user_folder

MAX_BYTES = 2 << 30


def load(key: str) -> dict[str, np.ndarray] | None:
    """What was stored under the key, or None if it is gone or damaged."""
    try:
        path = _path(key)
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        os.utime(path)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None
    return arrays


def store(key: str, arrays: dict[str, np.ndarray]) -> None:
    """Keep arrays if there is room, and drop those that were used longest ago."""
    with suppress(OSError):
        path = _path(key)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            partial = Path(scratch, path.name)
            partial.touch(0o600)
            np.savez(partial, allow_pickle=False, **arrays)
            partial.replace(path)
        total = 0
        for file in sorted(path.parent.glob("*.npz"), key=lambda file: -file.stat().st_mtime_ns):
            total += file.stat().st_size
            if total > MAX_BYTES:
                file.unlink()


def _path(key: str) -> Path:
    return user_folder("cache") / f"{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:32]}.npz"
