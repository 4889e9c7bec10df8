"""An open project: its contents, kept safe on disk."""

from __future__ import annotations

import getpass
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import filelock
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry, Failure
from iris_studio.project.contents import SCORES_SEEN, UNMARKED, Change, Contents, Kind, Layer, Mark
from iris_studio.project.store import hdf5, journal
from iris_studio.project.store.columns import PackedEntries, pack
from iris_studio.project.store.image_store import ImageStore

LONGEST_NAME = 200


class ReadOnly(StudioError):
    """The project cannot be changed from here."""


class Project:
    """Images are addressed by their index in `images`. Close it, or use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        """Use `Project.open` or `Project.create`."""
        self.path = path
        self.contents = Contents()
        """Replaced, never changed: work on another thread reads it once and has a consistent view."""
        self.read_only: str | None = "it was opened for reading"
        """Why the project cannot be changed, or None if it can."""
        self.notices: list[str] = []
        """What the user should be told about this project's state."""
        self.author = default_author()
        self.listeners: list[Callable[[Change], None]] = []
        """Called after each change to images' boundaries, identities or marks."""
        self.store = ImageStore(path)
        self._journal = journal.Journal(path)
        self._lock = filelock.FileLock(path.with_name(path.name + ".lock"), thread_local=False)
        self._changing = threading.RLock()
        self._saving = threading.Lock()
        self._saved_sequence = 0
        self._eyes: tuple[list[Identity | None], dict[Identity | None, list[int]]] | None = None

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, write: bool = True) -> Project:
        """Open a project. If it has another writer or is write-protected, `read_only` says so."""
        project = cls(Path(path).resolve())
        if not project.path.is_file():
            raise StudioError(
                f"{path}: {'a folder, not a project file' if project.path.is_dir() else 'no such project'}."
            )
        try:
            if write:
                project._become_writer()
            project._load()
        except BaseException as error:
            project._lock.release()
            if isinstance(error, OSError):
                raise StudioError(f"{error.filename or path}: cannot be read ({error.strerror}).") from error
            raise
        return project

    @classmethod
    def create(cls, path: Path, contents: Contents, *, images: ImageStore | None = None) -> Project:
        """Write a new project file, never over an existing one. `images` is where to find those to embed."""
        project = cls(path.resolve())
        own = project.store
        project.store = images if images and contents.embedded else own
        refuse_existing(path)
        project.path.parent.mkdir(parents=True, exist_ok=True)
        project._become_writer()
        try:
            refuse_existing(path)
            project.restructure(lambda _: contents)
        except BaseException:
            project._lock.release()
            raise
        project.store = own
        return project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.contents.images)

    @property
    def images(self) -> list[ImageInfo]:
        return self.contents.images

    @property
    def identities(self) -> list[Identity | None]:
        return self.contents.identities

    @property
    def layers(self) -> dict[str, Layer]:
        return self.contents.layers

    @property
    def unsaved(self) -> bool:
        """True while the journal holds edits that the file does not."""
        return self.read_only is None and self.contents.sequence != self._saved_sequence

    def index(self, name: str) -> int:
        """The image with this path, or else the only one with this file name, with or without its extension."""
        names = [image.name for image in self.images]
        if name in names:
            return names.index(name)
        found = [index for index, path in enumerate(map(Path, names)) if name in (path.name, path.stem)]
        if len(found) != 1:
            raise StudioError(f"{self.path.name} has {len(found) or 'no'} images named “{name}”.")
        return found[0]

    def pixels(self, image: int) -> np.ndarray:
        """The upright image: uint8, grey or RGB. Raises StudioError if it is missing or cannot be read."""
        return self.store.pixels(self.contents, image)

    def layer(self, name: str) -> Layer:
        if name not in self.layers:
            known = f"Its layers are: {', '.join(self.layers)}." if self.layers else "It has no layers yet."
            raise StudioError(f"{self.path.name} has no layer “{name}”. {known}")
        return self.layers[name]

    def entry(self, layer: str, image: int) -> Entry | None:
        return self.contents.entry(self.layer(layer).name, image)

    def entries(self, layer: str) -> list[Entry | None]:
        """What a layer, with its bases, says about each image."""
        name, contents = self.layer(layer).name, self.contents
        return [contents.entry(name, image) for image in range(len(contents.images))]

    def coverage(self, layer: str) -> int:
        """The number of images for which a layer has boundaries or a mask."""
        return sum(bool(entry.region if isinstance(entry, Failure) else entry) for entry in self.entries(layer))

    def captures(self, image: int) -> list[int]:
        """All images of the same eye, this one included."""
        identities = self.identities
        if self._eyes is None or self._eyes[0] is not identities:
            eyes = defaultdict(list)
            for index, identity in enumerate(identities):
                eyes[identity].append(index)
            self._eyes = identities, eyes
        return self._eyes[1][identities[image]] if identities[image] else [image]

    def mark(self, image: int) -> Mark:
        return self.contents.marks.get(image, UNMARKED)

    def scores_seen(self, layer: str) -> bool:
        return any(part.scores_seen for part in self.contents.lineage(self.layer(layer).name))

    def provenance(self, layer: str) -> str:
        """Where a layer came from, for exports and reports."""
        sources = "; ".join(part.provenance for part in self.contents.lineage(self.layer(layer).name))
        return f"{sources}; {SCORES_SEEN}" if self.scores_seen(layer) else sources

    def free_name(self, wanted: str) -> str:
        """A layer name that is not taken."""
        candidates = (wanted, *(f"{wanted} {number}" for number in range(2, len(self.layers) + 3)))
        return next(name for name in candidates if name not in self.layers)

    def check_new_name(self, name: str) -> None:
        if not name.strip() or not name.isprintable() or len(name) > LONGEST_NAME:
            raise StudioError(f"A layer's name needs 1 to {LONGEST_NAME} printable characters.")
        if name in self.layers:
            raise StudioError(f"{self.path.name} already has a layer “{name}”. Choose another name.")

    def edit_of(self, layer: str | None, entries: Mapping[int, Entry | None], text: str) -> Change:
        """The change that puts `entries` into a layer of edits: this one, or else the one derived from it."""
        if layer is not None and self.layer(layer).kind == Kind.EDITS:
            return Change(text, layer, entries=entries)
        derived = (other.name for other in self.layers.values() if other.kind == Kind.EDITS and other.base == layer)
        name = next(derived, None) or self.free_name(f"{layer[: LONGEST_NAME - 20]} edited" if layer else "drawn")
        return Change(text, name, base=layer, entries=entries)

    def apply(self, change: Change) -> Change:
        """Record a change durably, make it, and return the change that undoes it."""
        with self._changing:
            self.require_writer()
            self._check(change)
            change = replace(change, author=self.author, time=datetime.now(UTC).isoformat(timespec="seconds"))
            inverse, changed = self.contents.inverse(change), self.contents.after(change)
            self._journal.append(self.contents, change)
            self.contents = changed
        if change.images:
            for listener in self.listeners:
                listener(change)
        return inverse

    def remember(self, *, settings: Mapping[str, Any] = {}, results: Mapping[str, Any] = {}) -> None:
        """Keep JSON values in the project; None drops one. A read-only project keeps them until it is closed."""
        change = Change(settings=dict(settings), results=dict(results))
        with self._changing:
            if self.read_only is None:
                self.apply(change)
            else:
                self.contents = self.contents.after(change)

    def add_layer(self, layer: Layer) -> None:
        self.check_new_name(layer.name)
        layer = replace(layer, entries=packed(self.contents, layer.entries))
        self.restructure(lambda contents: replace(contents, layers=contents.layers | {layer.name: layer}))

    def remove_layer(self, name: str) -> None:
        self.layer(name)
        if derived := [layer.name for layer in self.layers.values() if layer.base == name]:
            raise StudioError(f"The layer “{derived[0]}” holds edits to “{name}”. Remove it first.")
        self.restructure(
            lambda old: replace(old, layers={key: layer for key, layer in old.layers.items() if key != name})
        )

    def restructure(self, rebuild: Callable[[Contents], Contents]) -> None:
        """Make a change too large for the journal by saving it. If the save fails, nothing has changed."""
        with self._saving, self._changing:
            self.require_writer()
            contents = replace(rebuild(self.contents), sequence=self.contents.sequence + 1)
            self._write(contents)
            self.contents = contents
            self._journal.clear()

    def revise(self, rebuild: Callable[[Contents], Contents]) -> None:
        """Change, in memory only, what can be found out again, such as the hash of a changed image."""
        with self._changing:
            self.contents = rebuild(self.contents)

    def save(self) -> None:
        """Bring the file up to date with the journal. Edits may go on meanwhile, on another thread."""
        with self._saving:
            if self.unsaved:
                self._write(self.contents)
                with self._changing:
                    if not self.unsaved:
                        self._journal.clear()

    def close(self) -> None:
        try:
            self.save()
        finally:
            self.read_only = "it is closed"
            self._lock.release()

    def require_writer(self) -> None:
        if self.read_only:
            raise ReadOnly(f"{self.path}: read-only, because {self.read_only}.")

    def _become_writer(self) -> None:
        # The system drops the lock when its process dies, so a lock file left by a crash means nothing.
        try:
            if not all(os.access(path, os.W_OK) for path in (self.path.parent, self.path) if path.exists()):
                self.read_only = "it or its folder is write-protected"
                return
            self._lock.acquire(blocking=False)
            self.read_only = None
        except filelock.Timeout:
            held = Path(self._lock.lock_file).exists()
            self.read_only = "another window or command has it open" if held else "its folder cannot be written to"
        except OSError as error:
            self.read_only = f"its folder cannot be written to ({error.strerror})"

    def _load(self) -> None:
        # The journal first: if a writer saves in between, the file then holds all that the journal did.
        data = self._journal.read()
        saved = hdf5.read(self.path)
        replayed = journal.replay(saved, data)
        self.contents, self._saved_sequence = replayed.contents, saved.sequence
        if replayed.problem:
            self.notices.append(f"{self._journal.path}: not all of it was replayed, because {replayed.problem}.")
        if self.read_only is None:
            self._journal.keep_only(data, replayed)

    def _write(self, contents: Contents) -> None:
        hdf5.write(self.path, contents, lambda image: self.store.data(contents, image, saving=True))
        self._saved_sequence = contents.sequence

    def _check(self, change: Change) -> None:
        if not all(isinstance(image, int) and 0 <= image < len(self) for image in change.images):
            raise StudioError(f"Images are numbered with whole numbers from 0 to {len(self) - 1}.")
        if change.layer in self.layers:
            if self.layers[change.layer].kind != Kind.EDITS:
                raise StudioError(f"“{change.layer}” was imported or computed, and is never changed.")
        elif change.layer is not None or change.entries:
            self.check_new_name(change.layer or "")
            if change.base is not None:
                self.layer(change.base)
        packed(self.contents, change.entries)


def packed(contents: Contents, entries: Mapping[int, Entry | None]) -> PackedEntries:
    """Entries ready to be stored. Those that the project's reader would take for damage are refused."""
    try:
        return PackedEntries(pack({image: entry for image, entry in entries.items() if entry}), contents.images)
    except ValueError as error:
        raise StudioError(f"These boundaries cannot be stored: they have {error}.") from error


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise StudioError(f"{path} already exists. Choose another name for the new project.")


def default_author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
