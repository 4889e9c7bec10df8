"""The journal beside a project: one checksummed line per finished edit, on disk before the edit shows."""

import base64
import json
import os
import zlib
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import Identity
from iris_studio.project.contents import Change, Contents, Mark
from iris_studio.project.store.columns import PackedEntries, pack, require
from iris_studio.project.store.disk import sync_folder

_PLAIN_FIELDS = ("text", "layer", "base", "settings", "results", "scores_visible", "author", "time")
# A link under the journal's name, say in a stranger's archive, must not lead a write elsewhere.
_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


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
        return self.path.read_bytes() if self.path.is_file() else b""

    def append(self, before: Contents, change: Change) -> None:
        body = json.dumps({"project": before.id, "sequence": before.sequence + 1} | _encode(change)).encode()
        try:
            mode = self._project.stat().st_mode & 0o666
            with os.fdopen(os.open(self.path, _FLAGS, mode), "ab", buffering=0) as file:
                start = file.seek(0, os.SEEK_END)
                try:
                    line = memoryview(b"%08x %s\n" % (zlib.crc32(body), body))
                    while line:
                        line = line[file.write(line) :]
                    os.fsync(file.fileno())
                except OSError:
                    file.truncate(start)
                    raise
            if not start:
                sync_folder(self.path.parent)
        except OSError as error:
            raise StudioError(
                f"{self.path}: the edit was not made, as it cannot be recorded ({error.strerror})."
            ) from error

    def keep_only(self, data: bytes, replay: Replay) -> None:
        """Cut off what could not be replayed, so that new lines follow good ones. Anything of value is set aside."""
        if replay.problem:
            with suppress(FileExistsError), Path(f"{self.path}.{zlib.crc32(data):08x}.unused").open("xb") as aside:
                aside.write(data)
        if replay.sound < len(data):
            with os.fdopen(os.open(self.path, _FLAGS), "ab") as file:
                file.truncate(replay.sound)

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)


def replay(contents: Contents, data: bytes) -> Replay:
    """Apply the lines that the file does not hold yet."""
    sound = 0
    for line in data.split(b"\n")[:-1]:
        try:
            require(line[:8] == b"%08x" % zlib.crc32(line[9:]), "a line is damaged")
            fields = json.loads(line[9:])
            require(fields["project"] == contents.id, "it belongs to another project")
            require(fields["sequence"] <= contents.sequence + 1, "it belongs to a later copy of this project")
            if fields["sequence"] > contents.sequence:
                change = _decode(fields, contents)
                require(all(0 <= image < len(contents.images) for image in change.images), "it names an unknown image")
                require(change.base is None or change.base in contents.layers, "it names an unknown layer")
                contents = contents.after(change)
        except (ValueError, KeyError, TypeError, IndexError, RecursionError) as error:
            return Replay(contents, sound, str(error))
        sound += len(line) + 1
    return Replay(contents, sound)


def _encode(change: Change) -> dict[str, Any]:
    columns = pack({image: entry for image, entry in change.entries.items() if entry}) if change.entries else {}
    return {name: getattr(change, name) for name in _PLAIN_FIELDS} | {
        "entries": {
            name: [array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()]
            for name, array in columns.items()
        },
        "removed": [image for image, entry in change.entries.items() if entry is None],
        "identities": [[image, known and astuple(known)] for image, known in change.identities.items()],
        "marks": [[image, astuple(mark)] for image, mark in change.marks.items()],
    }


def _decode(fields: dict[str, Any], contents: Contents) -> Change:
    columns = {
        name: np.frombuffer(base64.b64decode(data), dtype).reshape(shape)
        for name, (dtype, shape, data) in fields["entries"].items()
    }
    return Change(
        entries={**(PackedEntries(columns, contents.images) if columns else {}), **dict.fromkeys(fields["removed"])},
        identities={image: known and Identity(*known) for image, known in fields["identities"]},
        marks={image: Mark(*mark) for image, mark in fields["marks"]},
        **{name: fields[name] for name in _PLAIN_FIELDS},
    )
