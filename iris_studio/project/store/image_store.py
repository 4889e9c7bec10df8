"""Reads a project's images, from their files or from the project itself, and keeps recent ones in memory."""

import hashlib
import os
import stat
import threading
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.images import MAX_PIXELS, decode_image
from iris_studio.project.contents import Contents
from iris_studio.project.store import hdf5
from iris_studio.project.store.disk import signature

MEMORY_BYTES = 400 << 20
_LARGEST_FILE = 16 * MAX_PIXELS


def file_bytes(path: Path) -> bytes:
    """An image file's content. The path may come from a stranger's project, and name a device or a pipe."""
    try:
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            status = None
        if not (status and stat.S_ISREG(status.st_mode)):
            raise StudioError(f"{path}: the image is missing. If it has moved, relink the project.")
        if status.st_size > _LARGEST_FILE:
            raise StudioError(f"{path}: too large to be an eye image.")
        with path.open("rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise StudioError(f"{path}: cannot be read ({error.strerror}).") from error


class ImageStore:
    """Thread-safe."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self.lender: ImageStore | None = None
        """Another project's images, while some are being copied into this one."""
        self.unsaved: dict[str, bytes] = {}
        """Attachments that are on their way into the file, by their SHA-256."""
        self.last_unpacked: tuple[object, Any] | None = None
        """An attachment's description, and what its reader made of it."""
        self.paused = threading.Lock()
        """While this is held, the project file is not open here. Windows cannot replace a file that is."""
        self.memory_bytes = MEMORY_BYTES
        """How much of the recent images is kept."""
        self._lock = threading.Lock()
        self._recent: OrderedDict[tuple[str, float], np.ndarray] = OrderedDict()
        self._held = 0
        self._places: tuple[object, dict[str, tuple[int, int]]] = None, {}

    def pixels(self, contents: Contents, index: int) -> np.ndarray:
        """The upright image, read-only. Raises StudioError if it is missing or cannot be read."""
        info = contents.images[index]
        key = info.digest, info.white
        with self._lock:
            if (image := self._recent.get(key)) is not None:
                self._recent.move_to_end(key)
                return image
        image = decode_image(self.data(contents, index), info.name, info.white)
        if image.shape[:2] != (info.height, info.width):
            raise StudioError(f"{info.name}: the image is no longer {info.width} × {info.height} pixels.")
        image.flags.writeable = False
        with self._lock:
            if self._recent.setdefault(key, image) is image:
                self._held += image.nbytes
            while self._held > self.memory_bytes:
                self._held -= self._recent.popitem(last=False)[1].nbytes
        return image

    def data(self, contents: Contents, index: int, *, saving: bool = False) -> bytes:
        """The bytes of the image's file. A save copies an embedded one unchecked, so that damage cannot block it."""
        info = contents.images[index]
        embedded = self._embedded(info.digest) if contents.embedded else None
        if contents.embedded and not embedded and self.lender:
            embedded = self.lender._embedded(info.digest)
        if not (embedded or contents.locations[index].path):
            raise StudioError(f"{info.name}: {self.project} no longer holds this image.")
        data = embedded or file_bytes(self.project.parent / contents.locations[index].path)
        if not (embedded and saving) and hashlib.sha256(data).hexdigest() != info.digest:
            if not embedded:
                decode_image(data, info.name)  # If it is no image any more, that is the cause to name.
            cause = "its copy in the project is damaged" if embedded else "the file has changed since it was added"
            raise StudioError(f"{info.name}: {cause}.")
        return data

    def attachment(self, digest: str) -> bytes:
        """Other bytes that the project holds, by their SHA-256 and unchecked. Empty if the file has lost them."""
        return (
            self.unsaved.get(digest) or self._embedded(digest) or (self.lender and self.lender._embedded(digest)) or b""
        )

    def _embedded(self, digest: str) -> bytes | None:
        if not self.project.exists():
            return None
        # Opened for each read, and searched by hash, because a save or a sync tool replaces the file.
        with self.paused, self.project.open("rb") as file:
            if (version := signature(file.fileno())) != self._places[0]:
                self._places = version, hdf5.embedded_places(self.project, file)
            if digest not in self._places[1]:
                return None
            start, end = np.clip(self._places[1][digest], 0, os.fstat(file.fileno()).st_size).tolist()
            file.seek(start)
            return file.read(max(end - start, 0))
