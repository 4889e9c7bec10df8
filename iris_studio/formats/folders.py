"""The files in a user's folder, less the clutter that operating systems leave."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "@eadir"}


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file or row that was left out."""

    path: str
    reason: str


def is_clutter(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name.lower() in _CLUTTER


def natural_key(name: str) -> tuple[list[str], str]:
    """Sorts `2.png` before `10.png`, whatever the letter case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()).split("/"), name


def printable(name: str) -> str:
    """A file name less the bytes that are not text, which no label or project could hold."""
    return name.encode(errors="replace").decode()


def and_more(names: Sequence[str]) -> str:
    """Many names in one line: `a.png and 2 more`."""
    return names[0] + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")


def walk(folder: Path, skipped: list[Skipped]) -> Iterator[str]:
    """The POSIX paths under a folder, in no order. Links are followed, but no folder is entered twice."""
    seen = set()

    def unreadable(error: OSError) -> None:
        skipped.append(Skipped(printable(os.path.relpath(error.filename, folder)), str(error.strerror)))

    for top, folders, files in os.walk(folder, onerror=unreadable, followlinks=True):
        real = os.path.realpath(top)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        prefix = Path(top).relative_to(folder).as_posix() + "/"
        for name in files:
            path = prefix.removeprefix("./") + name
            if printable(path) != path:
                skipped.append(Skipped(printable(path), "its name is not valid Unicode; rename it"))
            elif not is_clutter(name):
                yield path
