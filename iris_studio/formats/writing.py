"""What an export is made from, and how its files reach the disk: all of them or none, and only inside the folder."""

import io
import os
import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from iris_studio.base.errors import StudioError, WouldOverwrite
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.file_names import folded
from iris_studio.formats.identity_types import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry
from iris_studio.recognition.pairs.protocol import Protocol
from iris_studio.recognition.rubber_sheet import Texture

PROVENANCE_SUFFIX = ".provenance.txt"
SPLIT_TABLE = "split.csv"
_UNSAFE = re.compile(
    r'[\x00-\x1f\\<>:"|?*]|^\.|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))'
    if os.name == "nt"
    else r"[\x00-\x1f\\]|^\.",
    re.IGNORECASE,
)
_LONGEST_PART = 200
_UNFINISHED = ".unfinished-export"
_ABANDONED_SECONDS = 600
_BLOCK = 1 << 20


@dataclass(frozen=True)
class ExportSource:
    """One layer. The sequences share one order, and only the formats that need a function call it."""

    images: Sequence[ImageInfo]
    identities: Sequence[Identity | None]
    entries: Sequence[Entry | None]
    layer: str
    provenance: str
    texture: Callable[[int], Texture]
    """Called from several threads, for usable entries only. So is `code`."""
    code: Callable[[int], tuple[np.ndarray, np.ndarray | None]]
    """The packed uint8 code and its mask."""
    table: Callable[[], dict[str, Sequence]]
    """More columns for the per-image table."""
    scores: Callable[[], Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]]
    """Blocks of first index, second index and distance."""
    protocol: Callable[[], Protocol]
    """The pairs that are due, be they matched or not."""
    pixels: Callable[[int], np.ndarray]
    """The upright uint8 image. Called from several threads."""
    originals: Callable[[], Iterable[Path]] = list
    """The images' own files, which copies must not replace."""
    progress: Progress = silent
    """Set by the export."""

    def covered(self) -> Iterator[tuple[ImageInfo, Entry]]:
        """The images that the layer has an entry for."""
        for done, (image, entry) in enumerate(zip(self.images, self.entries, strict=True)):
            if done % 64 == 0:
                self.progress(done, len(self.images))
            if entry is not None:
                yield image, entry


@dataclass(frozen=True, slots=True)
class Output:
    """Files that are made together."""

    names: Sequence[str]
    chunks: Callable[[], Iterable[tuple[int, bytes | None]]]
    """Yields an index into `names`, and bytes to add to that file. A file that gets none is not made."""
    long: bool = False
    """True if `chunks` reports its own progress, which must come from the caller's thread."""


def encode_picture(pixels: np.ndarray, format: str = "PNG") -> bytes:
    """An 8-bit grey or RGB file, in which True is 255."""
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(pixels * np.uint8(255) if pixels.dtype == bool else pixels).save(stream, format, compress_level=3)
    return stream.getvalue()


def output_stems(images: Sequence[ImageInfo]) -> list[str]:
    """A safe relative path for each image's files, distinct even where letter case is ignored."""
    names = ["/".join(_safe(part) for part in image.name.split("/") if part) or "_" for image in images]
    stems = [re.sub(r"(?<=[^/])\.[^./]+$", "", name) for name in names]
    uses = Counter(map(folded, stems))
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    result = []
    for name, stem in zip(names, stems, strict=True):
        chosen = wanted = stem if uses[folded(stem)] == 1 else name
        while folded(chosen) in taken:
            repeats[folded(wanted)] += 1
            chosen = f"{wanted}~{repeats[folded(wanted)]}"
        taken.add(folded(chosen))
        result.append(chosen)
    return result


def write_outputs(folder: Path, outputs: Sequence[Output], *, overwrite: bool, progress: Progress) -> list[Path]:
    """Make all the content in a file with no name, which even a killed process does not leave, and then copy it out."""
    names = [name for output in outputs for name in output.names]
    try:
        _check_targets(folder, names, overwrite)
        with tempfile.TemporaryFile(dir=next(each for each in (folder, *folder.parents) if each.exists())) as spool:
            stretches = _spooled(spool, outputs, progress)
            _copy_out(spool, {folder / name: each for name, each in stretches.items()})
        for name in names:
            if overwrite and name not in stretches:  # A lid or a mask from an earlier export would be read back.
                (folder / name).unlink(missing_ok=True)
        for parent in {(folder / name).parent for name in names}:
            _clear_leftovers(parent)
    except OSError as error:
        raise StudioError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return [folder / name for name in names if name in stretches]


def _safe(part: str) -> str:
    return _UNSAFE.sub("_", part.encode(errors="replace")[:_LONGEST_PART].decode(errors="ignore"))


def _check_targets(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise StudioError(f"{folder} is a file, and this export needs a folder.")
    top = folder.resolve()
    for parent in {name.rpartition("/")[0] for name in names}:
        if not (folder / parent).resolve().is_relative_to(top):
            raise StudioError(f"{folder / parent} is a link that leads out of {folder}.")
    existing = [folder / name for name in names if os.path.lexists(folder / name)]
    if in_the_way := next((path for path in existing if path.is_dir()), None):
        raise StudioError(f"{in_the_way} is a folder, where the export needs a file.")
    if existing and not overwrite:
        others = f" and {len(existing) - 1:,} more of the files exist" if len(existing) > 1 else " exists"
        raise WouldOverwrite(f"{existing[0]}{others} already. Export to another place, or ask to overwrite.")


def _spooled(spool: IO[bytes], outputs: Sequence[Output], progress: Progress) -> dict[str, list[range]]:
    """The stretches of the spool that make up each file."""
    long, short = [each for each in outputs if each.long], [each for each in outputs if not each.long]
    made: Iterable[Iterable[tuple[int, bytes | None]]] = chain(
        (output.chunks() for output in long),
        map_threads(lambda output: list(output.chunks()), short, progress, chunk=8),
    )
    stretches: dict[str, list[range]] = defaultdict(list)
    end = 0
    for output, chunks in zip(long + short, made, strict=True):
        for index, chunk in chunks:
            if chunk is not None:
                own = stretches[output.names[index]]
                start = own.pop().start if own and own[-1].stop == end else end
                end += spool.write(chunk)
                own.append(range(start, end))
    return stretches


def _copy_out(spool: IO[bytes], files: dict[Path, list[range]]) -> None:
    """No file gets its own name until all are whole."""
    folders = {each for parent in {path.parent for path in files} for each in (parent, *parent.parents)}
    with ExitStack() as undo:
        for folder in sorted(each for each in folders if not each.exists()):
            folder.mkdir(exist_ok=True)
            undo.callback(_remove, folder.rmdir)
        parts = {path: path.with_name(path.name + _UNFINISHED) for path in files}
        for path, part in parts.items():
            part.unlink(missing_ok=True)
            undo.callback(_remove, part.unlink)
            with part.open("xb") as stream:
                for stretch in files[path]:
                    spool.seek(stretch.start)
                    stream.writelines(spool.read(min(_BLOCK, stretch.stop - at)) for at in stretch[::_BLOCK])
        for path, part in parts.items():
            part.replace(path)
        undo.pop_all()


def _clear_leftovers(folder: Path) -> None:
    """Remove what an export left that was killed while it copied. Newer files may be those of a running one."""
    for part in folder.glob(f"*{_UNFINISHED}"):
        with suppress(OSError):
            if time.time() - part.lstat().st_mtime > _ABANDONED_SECONDS:
                part.unlink()


def _remove(remover: Callable[[], None]) -> None:
    with suppress(OSError):
        remover()
