"""A project's file with its journal and lock. It never writes over what someone else has put there."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Layer
from iris_studio.project.store import hdf5, journal, layout
from iris_studio.project.store.damage import Columns, Damaged
from iris_studio.project.store.disk import remove_leftovers, rename_over, replacing, signature
from iris_studio.project.store.image_store import ImageStore
from iris_studio.project.store.lock import WriterLock


class Diverged(Exception):
    """The file or its journal now holds someone else's work."""


class ProjectFile:
    """`append` may run while `write` does. Otherwise the owner lets one thread in at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = WriterLock(path)
        self.saved_sequence = 0
        self._journal = journal.Journal(path)
        self._journal_size = 0
        self._signature: object = None
        self._digest = ""
        self._renaming = threading.RLock()
        self._packed: dict[int, tuple[Layer, Columns]] = {}

    def load(self, images: ImageStore, *, writer: bool) -> tuple[Contents, list[str]]:
        """The contents with the journal replayed, and what the user should be told."""
        # The journal first: if a writer saves in between, the file then holds all that the journal did.
        data, self._signature = self._journal.read(), signature(self.path)
        stored = hdf5.read(self.path)
        with hdf5.reporting_damage(self.path):
            if stored.version == 1:
                from iris_studio.project.store import format_1

                saved = format_1.from_stored(stored)
            else:
                saved = layout.from_stored(stored)
        replayed = journal.replay(saved, data)
        self._digest, self.saved_sequence, self._journal_size = stored.digest, saved.sequence, replayed.sound
        notices = []
        if replayed.problem:
            told = f"{self._journal.path.name}: not all of it was replayed, because {replayed.problem}."
            notices.append(f"{told} {self._keep_unused(data, replayed, images)}" if writer else told)
        if writer:
            remove_leftovers(self.path)
            if replayed.sound < len(data):
                self._journal.cut(replayed.sound)
        return replayed.contents, notices

    def intact(self) -> bool:
        """Whether the file and the journal are as this writer left them, so that the next line would count."""
        with self._renaming:
            return self._journal.size() == self._journal_size and self._is_ours()

    def append(self, before: Contents, change: Change) -> None:
        with self._renaming:
            self._journal_size += self._journal.append(before, change)

    def write(self, contents: Contents, images: ImageStore) -> None:
        """Replace the file, whole or not at all. Raises `Diverged`, and writes nothing, if that would lose work."""

        def rename(partial: Path, path: Path) -> None:
            with self._renaming, images.paused:
                if self._journal.size() not in (0, self._journal_size) or (path.exists() and not self._is_ours()):
                    raise Diverged
                rename_over(partial, path)
                self._signature, self._digest, self._journal_size = signature(path), digest, self._journal.size()
                self.saved_sequence = contents.sequence

        files = (images.data(contents, image, saving=True) for image in range(len(contents.images)))
        size = sum(location.size for location in contents.locations)
        # Scores that the file has lost must not keep the user's edits from being saved.
        attached = dict.fromkeys(each.digest for each in contents.scores.values())
        attachments = ((name, data) for name in attached if (data := images.attachment(name)))
        try:
            stored = layout.to_stored(contents, self._pack(contents))
            layout.from_stored(stored)  # Nothing is written that would not be read.
            with replacing(self.path, rename) as file:
                digest = hdf5.write(file, stored, files if contents.embedded else None, size, attachments)
        except (OSError, Damaged, StudioError) as error:
            cause = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise StudioError(f"{self.path}: not saved ({cause}). The file is as it was.") from error

    def clear_journal(self) -> None:
        """Call when a file holds all that this writer has journalled. Anyone else's lines stay."""
        with self._renaming:
            if self._journal.size() == self._journal_size:
                self._journal.clear()
                self._journal_size = self._journal.size()

    def copy_beside(self, contents: Contents, images: ImageStore, why: str) -> "ProjectFile":
        """Write the contents to a new file in the same folder, and hold its lock."""
        copy = ProjectFile(next(path for path in self._names(why) if not path.exists()))
        if refusal := copy.lock.acquire():
            raise StudioError(f"{copy.path}: not saved, because {refusal}.")
        try:
            copy.write(contents, images)
        except BaseException:
            copy.lock.release()
            raise
        return copy

    def _names(self, why: str) -> Iterator[Path]:
        stem = f"{self.path.stem} ({why} {datetime.now():%Y-%m-%d %H.%M}"
        return (self.path.with_name(f"{stem}{f' {n}' * (n > 1)}){self.path.suffix}") for n in count(1))

    def _keep_unused(self, data: bytes, replayed: journal.Replay, images: ImageStore) -> str:
        kept = f"It is kept as {self._journal.set_aside(data).name}."
        if salvaged := journal.salvage(replayed.contents, data[replayed.sound :]):
            with suppress(StudioError):
                copy = self.copy_beside(salvaged, images, "recovered")
                copy.lock.release()
                return f"{kept} The project with those edits is {copy.path.name}."
        return kept

    def _is_ours(self) -> bool:
        """A sync tool may put back the very same contents as another file."""
        if (now := signature(self.path)) is not None and now != self._signature:
            with suppress(StudioError, OSError):
                if hdf5.read(self.path).digest == self._digest:
                    self._signature = now
        return now is not None and now == self._signature

    def _pack(self, contents: Contents) -> dict[str, Columns]:
        """Layers never change in place, so most are as they were at the last save."""
        self._packed = {
            id(layer): self._packed.get(id(layer)) or (layer, layout.layer_columns(layer, deflated=True))
            for layer in contents.layers.values()
        }
        return {layer.name: columns for layer, columns in self._packed.values()}
