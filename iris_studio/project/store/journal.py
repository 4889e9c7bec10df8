"""The journal beside a project: one checksummed line per finished change, on disk before the change shows."""

import base64
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key
from iris_studio.formats.identity_types import Attribute, Identity, IdentityRule
from iris_studio.formats.images import ImageInfo
from iris_studio.project.changes import Change, Location, given
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Layer, Role, Verdict
from iris_studio.project.store import layout
from iris_studio.project.store.damage import Columns, Damaged, parsed, require, to_json
from iris_studio.project.store.disk import sync, sync_folder

# A link under the journal's name, say in a stranger's archive, must not lead a write elsewhere.
_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


@dataclass(frozen=True)
class _Place:
    """Which state of which project a line follows. Lines of format 1 have no stamps."""

    project: str
    sequence: int
    stamp: int = 0
    follows: int = 0
    images: str | None = None
    """A key of the images that its numbers stood for."""


@dataclass(frozen=True)
class _Fields:
    """Those of a change that are plain JSON."""

    text: str
    layer: str | None
    base: str | None
    verdicts: dict[int, Verdict | None]
    exclusions: dict[int, bool]
    identities: dict[int, Identity | None]
    identity_rule: IdentityRule | None
    attributes: dict[str, list[Attribute] | None]
    files: dict[int, tuple[ImageInfo, Location]]
    roles: dict[str, Role]
    locks: dict[str, bool]
    renamed: dict[str, str]
    settings: dict[str, Any]
    results: dict[str, Any]
    computed: bool
    scores_visible: bool
    author: str
    time: str
    stamp: int


@dataclass(frozen=True)
class _Array:
    type: str
    shape: list[int]
    data: str


@dataclass(frozen=True)
class _Packed:
    """The rest of a change. Its entries travel as one more layer."""

    edit: dict[str, _Array | list[str]] | None
    removed: list[int]
    layers: dict[str, dict[str, _Array | list[str]] | None]


@dataclass(frozen=True)
class Replay:
    contents: Contents
    sound: int
    """How many bytes of the journal were good."""
    problem: str | None = None
    """Set when the rest is more than a last line torn by a crash."""


class Journal:
    def __init__(self, project: Path) -> None:
        self._project = project
        self.path = project.with_name(project.name + ".journal")

    def read(self) -> bytes:
        try:
            return self.path.read_bytes() if self.path.is_file() else b""
        except FileNotFoundError:  # Its writer has just caught up.
            return b""

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0

    def append(self, before: Contents, change: Change) -> int:
        """Returns the number of bytes added."""
        follows = before.stamp(before.sequence)
        place = _Place(before.id, before.sequence + 1, change.stamp, follows, _images_key(before, change))
        try:
            body = to_json(vars(place) | _encode(change)).tobytes()
            parsed(body, _Fields, "change")  # Nothing is written that would not be read.
        except (TypeError, Damaged) as error:
            raise StudioError(f"This change cannot be stored ({error}).") from error
        line = b"%08x %s\n" % (zlib.crc32(body), body)
        try:
            mode = self._project.stat().st_mode & 0o666
            with os.fdopen(os.open(self.path, _FLAGS, mode), "ab", buffering=0) as file:
                start, rest = file.seek(0, os.SEEK_END), memoryview(line)
                try:
                    while rest:
                        rest = rest[file.write(rest) :]
                    sync(file.fileno())
                except OSError:
                    file.truncate(start)
                    raise
            if not start:
                sync_folder(self.path.parent)
        except OSError as error:
            raise StudioError(
                f"{self.path}: the edit was not made, as it cannot be recorded ({error.strerror})."
            ) from error
        return len(line)

    def set_aside(self, data: bytes) -> Path:
        aside = Path(f"{self.path}.{zlib.crc32(data):08x}.unused")
        with suppress(FileExistsError), aside.open("xb") as file:
            file.write(data)
            file.flush()
            sync(file.fileno())
        return aside

    def cut(self, size: int) -> None:
        """Keep only the first bytes, so that new lines follow good ones."""
        with os.fdopen(os.open(self.path, _FLAGS), "ab") as file:
            file.truncate(size)

    def clear(self) -> None:
        # On Windows a reader may have it open. Lines that the file holds already do no harm.
        with suppress(PermissionError):
            self.path.unlink(missing_ok=True)


def replay(contents: Contents, data: bytes) -> Replay:
    """Apply the lines that the file does not hold yet, as far as they continue it."""
    sound = 0
    for line in data.split(b"\n")[:-1]:
        try:
            place = _place(line, contents)
            held = place.sequence <= contents.sequence and contents.stamp(place.sequence) == place.stamp
            follows = place.sequence == contents.sequence + 1 and contents.stamp(contents.sequence) == place.follows
            require(held or follows, "it holds edits to another copy of this project")
            contents = contents if held else contents.after(_decode(line[9:], place, contents))
        except Damaged as error:
            return Replay(contents, sound, str(error))
        sound += len(line) + 1
    return Replay(contents, sound)


def salvage(contents: Contents, data: bytes) -> Contents | None:
    """The contents after those lines that `replay` left and that still make sense. None if there are none."""
    salvaged = contents
    for line in data.split(b"\n")[:-1]:
        with suppress(Damaged):
            salvaged = salvaged.after(_decode(line[9:], _place(line, salvaged), salvaged))
    return None if salvaged is contents else salvaged


def _place(line: bytes, contents: Contents) -> _Place:
    require(line[:8] == b"%08x" % zlib.crc32(line[9:]), "a line is damaged")
    place = parsed(line[9:], _Place, "line")
    require(place.project == contents.id, "it belongs to another project")
    return place


def _images_key(contents: Contents, change: Change) -> str:
    whole = [image for layer in change.layers.values() if layer for image in layer.entries]
    touched = sorted({*change.images, *change.entries, *change.files, *whole})
    layout.require_images(touched, len(contents.images))
    return key("".join(contents.images[image].name for image in touched))


def _encode(change: Change) -> dict[str, Any]:
    def encoded(layer: Layer) -> dict[str, Any]:
        return {
            name: column
            if isinstance(column, list)
            else _Array(column.dtype.str, list(column.shape), base64.b64encode(np.asarray(column).tobytes()).decode())
            for name, column in layout.layer_columns(layer).items()
        }

    edit = Layer("", entries=given(change.entries), provenances=change.provenances, id="")
    packed = _Packed(
        encoded(edit) if edit.entries else None,
        [image for image, entry in change.entries.items() if entry is None],
        {name: encoded(layer) if layer else None for name, layer in change.layers.items()},
    )
    return {part.name: getattr(change, part.name) for part in fields(_Fields)} | vars(packed)


def _decode(text: bytes, place: _Place, contents: Contents) -> Change:
    from iris_studio.project.store import format_1

    change = format_1.change_from(text, contents) if place.images is None else _change_from(text, contents)
    require(place.images in (_images_key(contents, change), None), "it is about other images")
    layers = {name: layer for name, layer in {**contents.layers, **change.layers}.items() if layer}
    require(layout.by_name(list(layers.values())).keys() == layers.keys(), "a layer under another name")
    require(
        all(len(values) == len(contents.images) for values in given(change.attributes).values()), "uneven attributes"
    )
    require(len({change.renamed.get(name, name) for name in layers}) == len(layers), "two layers of one name")
    require(change.base is None or change.base in contents.layers, "it names an unknown layer")
    return change


def _change_from(text: bytes, contents: Contents) -> Change:
    def decoded(stored: dict[str, Any]) -> Layer:
        try:
            columns: Columns = {
                name: part
                if isinstance(part, list)
                else np.frombuffer(base64.b64decode(part.data), part.type).reshape(part.shape)
                for name, part in stored.items()
            }
        except (ValueError, TypeError) as error:
            raise Damaged("bad entries") from error
        return layout.layer_from(columns, contents.images)

    packed = parsed(text, _Packed, "line")
    edit = decoded(packed.edit) if packed.edit else Layer("")
    return Change(
        entries={**edit.entries, **dict.fromkeys(packed.removed)},
        provenances=edit.provenances,
        layers={name: decoded(stored) if stored else None for name, stored in packed.layers.items()},
        **vars(parsed(text, _Fields, "line")),
    )
