"""Keeps a project to one writer."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from iris_studio.base.folders import user_folder
from iris_studio.base.keys import key

_BUSY = "another window or command has it open"
_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL}


class WriterLock:
    """The system drops a lock when its process dies, so a lock file left by a crash means nothing."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._held: list[Any] = []

    def acquire(self) -> str | None:
        """Become the writer. Returns None, or else why that cannot be."""
        project = self._project
        if not all(os.access(path, os.W_OK) for path in (project.parent, project) if path.exists()):
            return "it or its folder is write-protected"
        if refusal := self._lock_at_home() or self._lock_beside():
            self.release()
        return refusal

    def release(self) -> None:
        while self._held:
            self._held.pop().release()

    def _lock_at_home(self) -> str | None:
        """A second lock, out of sight, holds when a user or a sync tool deletes the one beside the project."""
        with suppress(OSError, NotImplementedError):
            folder = user_folder("data") / "locks"
            folder.mkdir(exist_ok=True)
            if not self._take(folder / key(str(self._project))):
                return _BUSY
        return None

    def _lock_beside(self) -> str | None:
        beside, marker = (Path(f"{self._project}.{ending}") for ending in ("lock", "writer"))
        try:
            try:
                if self._take(beside):
                    return None
                return _BUSY if beside.exists() else "its folder cannot be written to"
            except (OSError, NotImplementedError) as error:
                if getattr(error, "errno", errno.ENOSYS) not in _NO_LOCKS:
                    raise
            # A share with no locks: the writer is whoever made the marker, for as long as that process lives.
            if self._take(marker, soft=True):
                return None
            return f"{_BUSY} (if none has, delete {marker.name})"
        except OSError as error:
            return f"its folder cannot be written to ({error.strerror})"

    def _take(self, path: Path, *, soft: bool = False) -> bool:
        import filelock  # Readers never need it.

        lock = (filelock.SoftFileLock if soft else filelock.FileLock)(path, thread_local=False)
        # The first try may only clear away a dead writer's marker.
        for _ in range(2):
            with suppress(filelock.Timeout):
                lock.acquire(blocking=False)
                self._held.append(lock)
                return True
        return False
