"""The files that an import is given: one file, a folder, or an archive, which is never unpacked to disk."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from iris_studio.base.parallel import Progress
from iris_studio.formats.folders import Skipped, is_clutter, natural_key, printable, walk
from iris_studio.formats.reading import MAX_FILE_BYTES, Unreadable, read_file, text_of

MAX_FILES = 1_500_000
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".tar.bz2", ".tbz2")
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)

_Member = tuple[str, int, Callable[[], bytes] | None]
"""An archive member's name, its size, and its reader if it is a regular file."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    name: str
    """What messages call it: its path in the folder or archive."""
    path: str
    """Its whole POSIX path, whose folders may tell which image it is about."""
    read: Callable[[], bytes]

    def text(self) -> str:
        return text_of(self.read())


def list_sources(path: Path, skipped: list[Skipped], progress: Progress) -> list[SourceFile]:
    top = printable(path.absolute().as_posix())
    if path.is_dir():
        files = (SourceFile(name, f"{top}/{name}", partial(read_file, path / name)) for name in walk(path, skipped))
        found = list(islice(files, MAX_FILES + 1))
    elif not path.is_file():
        raise Unreadable("there is no such file or folder")
    elif path.name.lower().endswith(ARCHIVES):
        try:
            found = list(_unpacked(path, progress))
        except _DAMAGE as error:
            raise Unreadable("the archive is damaged, cut short or encrypted") from error
    else:
        found = [SourceFile(printable(path.name), top, partial(read_file, path))]
    if len(found) > MAX_FILES:
        raise Unreadable(f"it holds more than {MAX_FILES:,} files, which is the limit for one import")
    return sorted(found, key=lambda file: natural_key(file.name))


def _unpacked(path: Path, progress: Progress) -> Iterator[SourceFile]:
    total = 0
    members = _zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path)
    for count, (name, size, read) in enumerate(members):
        total += size + 512
        if total > MAX_FILE_BYTES:
            raise Unreadable(f"it unpacks to more than {MAX_FILE_BYTES >> 30} GiB; unpack it and import the folder")
        if count % 256 == 0:
            progress(0, 1)
        name = printable(name).replace("\\", "/")
        if read and not any(map(is_clutter, name.split("/"))):
            yield SourceFile(name, name, partial(bytes, read()))


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:

        def read(member: zipfile.ZipInfo) -> bytes:
            with archive.open(member) as stream:
                return stream.read(member.file_size)

        for member in archive.infolist():
            yield member.filename, member.file_size, None if member.is_dir() else partial(read, member)


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path) as archive:
        for member in archive:
            stream = archive.extractfile(member) if member.isfile() else None
            yield member.name, member.size, stream.read if stream else None
