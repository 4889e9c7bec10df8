"""An open project: its contents, kept safe on disk."""

from __future__ import annotations

import getpass
import operator
import os
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, SupportsIndex

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.identity_types import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry
from iris_studio.project.changes import Change
from iris_studio.project.checks import LONGEST_NAME, authors_name, check_change, check_name, free_name, packed
from iris_studio.project.contents import Contents
from iris_studio.project.editing import signed
from iris_studio.project.layers import ACCEPTED, Layer, Verdict
from iris_studio.project.provenance import Provenance
from iris_studio.project.store.columns import outlined
from iris_studio.project.store.image_store import ImageStore
from iris_studio.project.store.project_file import Diverged, ProjectFile
from iris_studio.recognition.pairs.protocol import members_of

_BY_IMAGE = ("entries", "provenances", "verdicts", "exclusions", "identities", "files")


class ReadOnly(StudioError):
    """The project cannot be changed from here."""


class Project:
    """Images are addressed by their index in `images`. Close it, or use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        """Use `Project.open` or `Project.create`."""
        self.contents = Contents()
        """Replaced, never changed: work on another thread reads it once and has a consistent view."""
        self.read_only: str | None = "it was opened for reading"
        """Why the project cannot be changed, or None if it can."""
        self.notices: list[str] = []
        """What the user should be told about this project's state."""
        self.author = default_author()
        self.listeners: list[Callable[[Change], None]] = []
        """Called after each edit of images' boundaries, identities, verdicts or exclusions."""
        self.store = ImageStore(path)
        self._file = ProjectFile(path)
        self._changing = threading.RLock()
        self._saving = threading.RLock()
        """Whoever needs both locks takes this one first."""
        self._eyes: tuple[list[Identity | None], dict[Identity, list[int]]] | None = None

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
                project.read_only = project._file.lock.acquire()
            project.contents, project.notices = project._file.load(project.store, writer=not project.read_only)
        except BaseException as error:
            project._file.lock.release()
            if isinstance(error, OSError):
                raise StudioError(f"{error.filename or path}: cannot be read ({error.strerror}).") from error
            raise
        return project

    @classmethod
    def create(cls, path: Path, contents: Contents, *, images: ImageStore | None = None) -> Project:
        """Write a new project file, never over an existing one. `images` is where to find those to embed."""
        project = cls(path.resolve())
        refuse_existing(path)
        project.path.parent.mkdir(parents=True, exist_ok=True)
        project.read_only = project._file.lock.acquire()
        try:
            refuse_existing(path)
            project.restructure(lambda _: contents, images=images)
        except BaseException:
            project._file.lock.release()
            raise
        return project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.contents.images)

    @property
    def path(self) -> Path:
        """The project's file. It becomes another if this one turns out to hold someone else's work."""
        return self._file.path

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
        return self.read_only is None and self.contents.sequence != self._file.saved_sequence

    def index(self, name: str) -> int:
        """The image with this path, or else the only one with this file name, with or without its extension."""
        names = [image.name for image in self.images]
        if name in names:
            return names.index(name)
        found = [index for index, path in enumerate(map(Path, names)) if name in (path.name, path.stem)]
        if len(found) != 1:
            raise StudioError(f"{self.path.name} has {len(found) or 'no'} images named “{name}”.")
        return found[0]

    def number(self, image: SupportsIndex | str) -> int:
        """An image's place in `images`, from that place as any kind of integer, or from its name."""
        if isinstance(image, str):
            return self.index(image)
        if isinstance(image, bool) or not hasattr(image, "__index__") or not 0 <= operator.index(image) < len(self):
            raise StudioError(f"There is no image {image!r}. They have the whole numbers from 0 to {len(self) - 1}.")
        return operator.index(image)

    def pixels(self, image: SupportsIndex | str) -> np.ndarray:
        """The upright image, as uint8 (height, width) or (height, width, 3). Raises StudioError if it is unreadable."""
        return self.store.pixels(self.contents, self.number(image))

    def layer(self, name: str) -> Layer:
        if name not in self.layers:
            known = f"Its layers are: {', '.join(self.layers)}." if self.layers else "It has no layers yet."
            raise StudioError(f"{self.path.name} has no layer “{name}”. {known}")
        return self.layers[name]

    def entry(self, layer: str, image: SupportsIndex | str) -> Entry | None:
        """A `Segmentation`; a `Failure` where the layer tried in vain; or None where the image is uncovered."""
        return self.contents.entry(self.layer(layer).name, self.number(image))

    def entries(self, layer: str) -> list[Entry | None]:
        """What a layer, with its bases, says about each image."""
        name, contents = self.layer(layer).name, self.contents
        return [contents.entry(name, image) for image in range(len(contents.images))]

    def coverage(self, layer: str) -> int:
        """The number of images for which a layer has boundaries or a mask."""
        found: set[int] = set()
        for each in reversed(self.contents.lineage(self.layer(layer).name)):
            held = set(each.entries).difference(each.outdated)
            found = (found - held) | held.intersection(outlined(each.entries))
        return len(found)

    def captures(self, image: int) -> list[int]:
        """All images of the same eye, this one included."""
        identities = self.identities
        if self._eyes is None or self._eyes[0] is not identities:
            eyes = members_of(identities)
            self._eyes = identities, eyes
        return self._eyes[1][known] if (known := identities[image]) else [image]

    def scores_seen(self, layer: str) -> bool:
        return self.contents.scores_seen(self.layer(layer).name)

    def provenance(self, layer: str) -> str:
        """Where a layer's entries came from, in words, for exports and reports."""
        return self.contents.provenance(self.layer(layer).name)

    def free_name(self, wanted: str) -> str:
        """A layer name that is not taken."""
        return free_name(self.layers, wanted)

    def check_new_name(self, name: str) -> None:
        check_name(self.contents, name)

    def edit_of(
        self,
        layer: str | None,
        entries: Mapping[Any, Entry | None],
        text: str,
        provenances: Mapping[int, Provenance] | None = None,
    ) -> Change:
        """The change that puts entries into this author's layer of edits. Nothing changes until it is applied.

        Parameters
        ----------
        layer
            The layer to edit. Unless it is editable and this author's, the edits go to one that continues it.
            With None they go to a layer that starts from nothing.
        entries
            By image number or name. None takes an earlier edit back.
        text
            For the history.
        provenances
            By image number; see `editing`. Entries without one count as copies if they match another layer's.
        """

        def mine(other: Layer) -> bool:
            return other.editable and other.author in ("", self.author)

        change = Change(text, layer, entries=self._numbered(entries), provenances=provenances or {})
        if layer is not None and mine(self.layer(layer)):
            return change
        begun = (other.name for other in self.layers.values() if mine(other) and other.base == layer)
        return replace(change, layer=next(begun, None) or self._name_for_edits(layer), base=layer)

    def review_of(self, layer: str | None, verdicts: Mapping[int, Verdict], text: str) -> Change:
        """The change that gives a layer's entries these verdicts. Only an entry that exists can be accepted."""
        for image, verdict in verdicts.items():
            newly = verdict.status == ACCEPTED != self.contents.verdict(layer, image).status
            if newly and self.contents.entry(layer, image) is None:
                raise StudioError(f"{self.images[image].name} has no boundaries yet, so there is nothing to accept.")
        return Change(text, layer or self.edit_of(None, {}, text).layer, verdicts=verdicts)

    def apply(self, change: Change) -> Change:
        """Record a change durably, make it, and return the change that undoes it."""
        self.require_writer()
        if not self._file.intact():
            self.save()
        change = replace(
            change,
            **{name: self._numbered(getattr(change, name)) for name in _BY_IMAGE},  # type: ignore[arg-type]
            author=self.author,
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            stamp=secrets.randbits(63) + 1,
        )
        with self._changing:
            self.require_writer()
            check_change(self.contents, change)
            change = signed(self.contents, change)
            inverse, changed = self.contents.inverse(change), self.contents.after(change)
            self._file.append(self.contents, change)
            self.contents = changed
        if change.is_edit:
            for listener in self.listeners:
                listener(change)
        return inverse

    def take_note(self, change: Change) -> None:
        """Apply a change that could be found out again. A read-only project keeps it until it is closed."""
        if self.read_only is None:
            self.apply(change)
        else:
            self.revise(lambda contents: contents.after(change))

    def remember(self, *, settings: Mapping[str, Any] = {}, results: Mapping[str, Any] = {}) -> None:
        """Keep JSON values in the project; None drops one."""
        self.take_note(Change(settings=dict(settings), results=dict(results)))

    def add_layer(self, layer: Layer) -> None:
        """Add a whole layer, and bring the file up to date."""
        layer = packed(self.contents, replace(layer, author=layer.author or self.author))
        with self._saving:
            self.check_new_name(layer.name)
            self.apply(Change(layers={layer.name: layer}))
            # The journal holds it, and the next save says what is wrong.
            with suppress(StudioError):
                self.save()

    def restructure(self, rebuild: Callable[[Contents], Contents], *, images: ImageStore | None = None) -> None:
        """Change the set of images or the history, which the journal cannot, by saving.

        If the save fails, nothing has changed. `images` is where to find new ones that are to be embedded.
        """
        with self._saving, self._changing:
            self.require_writer()
            contents = rebuild(self.contents).after(Change(stamp=secrets.randbits(63) + 1))
            self.store.lender = images
            try:
                self._write(contents)
            finally:
                self.store.lender = None
            self.contents = contents
            self._file.clear_journal()

    def revise(self, rebuild: Callable[[Contents], Contents]) -> None:
        """Change the contents in memory only."""
        with self._changing:
            self.contents = rebuild(self.contents)

    def save(self) -> None:
        """Bring the file up to date with the journal. Edits may go on meanwhile, on another thread."""
        with self._saving:
            if self.unsaved or not (self.read_only or self._file.intact()):
                self._write(self.contents)
                with self._changing:
                    if not self.unsaved:
                        self._file.clear_journal()

    def close(self) -> None:
        try:
            if self.unsaved:
                self.save()
        finally:
            self.read_only = "it is closed"
            self._file.lock.release()

    def require_writer(self) -> None:
        if self.read_only:
            raise ReadOnly(f"{self.path}: read-only, because {self.read_only}.")

    def _write(self, contents: Contents) -> None:
        try:
            self._file.write(contents, self.store)
        except Diverged:
            with self._changing:
                theirs, newest = self._file, max(contents, self.contents, key=lambda each: each.sequence)
                self._file = theirs.copy_beside(newest, self.store, "conflict")
                self.store.project = self.path
                theirs.clear_journal()
                theirs.lock.release()
            self.notices.append(
                f"{theirs.path.name} was changed by someone else while it was open here, and is left as they made it. "
                f"Your work is in {self.path.name}, and goes on there."
            )

    def _numbered(self, by_image: Mapping[Any, Any]) -> dict[int, Any]:
        return {self.number(image): value for image, value in by_image.items()}

    def _name_for_edits(self, base: str | None) -> str:
        name = f"{base[: LONGEST_NAME // 2]} edited" if base else "drawn"
        if base and self.layers[base].editable:
            name = base[: LONGEST_NAME // 2]
        return authors_name(self.layers, name, self.author)


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise StudioError(f"{path} already exists. Choose another name for the new project.")


def default_author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


def today() -> str:
    return datetime.now(UTC).date().isoformat()
