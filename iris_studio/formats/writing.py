"""What an export is made from, and how its files reach the disk: all of them or none, and only inside the folder."""

import io
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError, WouldOverwrite
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.file_names import folded
from iris_studio.formats.identities import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.segmentation import Entry
from iris_studio.recognition.rubber_sheet import Texture

PROVENANCE_SUFFIX = ".provenance.txt"
_UNSAFE = re.compile(
    r'[\x00-\x1f\\<>:"|?*]|^\.|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))'
    if os.name == "nt"
    else r"[\x00-\x1f\\]|^\.",
    re.IGNORECASE,
)
_LONGEST_PART = 200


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


def encode_picture(pixels: np.ndarray, format: str = "PNG") -> bytes:
    """An 8-bit grey file, in which True is 255."""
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
    """Make every file in a hidden folder first, and move them into place only when all are whole."""
    names = [name for output in outputs for name in output.names]
    made: list[Path] = []
    try:
        _check_targets(folder, names, overwrite)
        made = [each for each in (folder, *folder.parents) if not each.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=".export-", dir=folder))
        try:
            if len(outputs) > 2:
                staged = list(map_threads(lambda output: _stage(stage, output), outputs, progress, chunk=8))
            else:  # These report their own progress, which must come from the caller's thread.
                staged = [_stage(stage, output) for output in outputs]
            written = {name for each in staged for name in each}
            for parent in {(folder / name).parent for name in written}:
                parent.mkdir(parents=True, exist_ok=True)
            for name in names:
                if name in written:
                    (stage / name).replace(folder / name)
                elif overwrite:  # A lid or a mask from an earlier export would be read back with this one.
                    (folder / name).unlink(missing_ok=True)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
    except BaseException as error:
        for each in made:
            with suppress(OSError):
                each.rmdir()
        if isinstance(error, OSError):
            raise StudioError(f"Cannot write to {folder}: {error.strerror or error}.") from error
        raise
    return [folder / name for name in names if name in written]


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


def _stage(stage: Path, output: Output) -> list[str]:
    with ExitStack() as stack:
        streams = {}
        for index, chunk in output.chunks():
            if chunk is None:
                continue
            if index not in streams:
                path = stage / output.names[index]
                path.parent.mkdir(parents=True, exist_ok=True)
                streams[index] = stack.enter_context(path.open("xb"))
            streams[index].write(chunk)
    return [output.names[index] for index in streams]
