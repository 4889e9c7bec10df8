"""What importing a file, a folder or an archive would give, worked out before anything changes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, part_of, silent
from iris_studio.base.wording import counted
from iris_studio.formats.annotations import Drawing
from iris_studio.formats.claims import Claim, Quotation
from iris_studio.formats.columns import StatedColumns
from iris_studio.formats.combining import Combined, Matched, check_places, check_stretching, combine
from iris_studio.formats.drawings import claim_of
from iris_studio.formats.file_names import NO_IMAGE, match_names
from iris_studio.formats.folders import Skipped, and_more, natural_key, printable
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.label_roles import LABEL_ROLES, LabelRoles, UnknownLabels
from iris_studio.formats.outside import (
    boundary_table,
    class_names,
    coco,
    cvat,
    irisparsenet,
    irisseg,
    label_studio,
    labelme,
    matlab,
    osiris,
    yolo,
)
from iris_studio.formats.outside.mask_files import ImageData, MaskReader
from iris_studio.formats.outside.mask_images import AmbiguousMasks
from iris_studio.formats.reading import Unreadable, naming
from iris_studio.formats.recognising import format_of
from iris_studio.formats.sources import SourceFile, list_sources
from iris_studio.formats.writing import PROVENANCE_SUFFIX
from iris_studio.geometry.segmentation import Entry

__all__ = ["LABEL_ROLES", "AmbiguousMasks", "ImportPlan", "UnknownLabels", "import_formats", "plan_import"]

_Reader = Callable[..., Iterator[Claim | Drawing | Skipped | Quotation | str]]
_READERS: dict[str, tuple[str, _Reader]] = {
    "csv": ("Table of boundaries", boundary_table.read),
    "usit": ("USIT log", boundary_table.read),
    "osiris": ("OSIRIS contours and masks", osiris.read),
    "irisseg": ("IRISSEG-EP points", irisseg.read),
    "irisseg-cc": ("IRISSEG-CC circles", matlab.read),
    "masek": ("Masek's circles", matlab.read),
    "irisparsenet": ("IrisParseNet circles or ellipses", irisparsenet.read),
    "labelme": ("LabelMe", labelme.read),
    "cvat": ("CVAT for images 1.1", cvat.read),
    "coco": ("COCO", coco.read),
    "label-studio": ("Label Studio JSON", label_studio.read),
    "yolo": ("YOLO segmentation", yolo.read),
}
_TABLES = ("csv", "usit")
_WHOLE_SETS = (*_TABLES, "cvat", "coco", "label-studio")
_LONGEST_QUOTATION = 2000


@dataclass(frozen=True)
class ImportPlan:
    format: str
    entries: dict[str, Entry]
    """By image name, in the images' order."""
    sources: dict[str, str]
    """The files or rows that each entry comes from."""
    unmatched: list[Skipped]
    notes: list[str]
    stated: str = ""
    """What the files say of their own origin. It is shown as a quotation, and never interpreted."""
    refused: set[str] = field(default_factory=set)
    """The names of the images that a file did describe, but unusably."""
    unknown_labels: dict[str, int] = field(default_factory=dict)
    """How many shapes or masks bear each label that has no role. `labels` gives them one."""

    def left_out(self) -> list[str]:
        """`unmatched`, as one line for each cause."""
        by_cause = defaultdict(list)
        for each in self.unmatched:
            by_cause[NO_IMAGE if each.reason.startswith(NO_IMAGE) else each.reason].append(each.path)
        return [f"{and_more(paths)}: {cause}" for cause, paths in by_cause.items()]


def import_formats() -> dict[str, str]:
    """The title of each format, by name."""
    return {"masks": "Mask images"} | {name: title for name, (title, _) in _READERS.items()}


def plan_import(
    path: Path,
    images: Sequence[ImageInfo],
    *,
    format: str | None = None,
    mask_value: int | None = None,
    columns: StatedColumns | None = None,
    labels: Mapping[str, str] | None = None,
    image_data: ImageData | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """Read everything at `path` and match it to the images.

    Parameters
    ----------
    path : Path
        A file, a folder or an archive.
    images : sequence of ImageInfo
        The project's images.
    format : str, optional
        One of `import_formats()`. By default it is recognised.
    mask_value : int, optional
        The masks' value for iris: a grey value, a palette index, or a colour as 0xRRGGBB.
    columns : mapping, optional
        A table's column for each role.
    labels : mapping, optional
        One of `LABEL_ROLES` for each label of shapes, or folder or suffix of masks.
    image_data : callable, optional
        Gives an image's file by its index, so that masks can be turned as EXIF turns their images.

    Raises
    ------
    StudioError
        If that gives no entry at all. `UnknownLabels`, `AmbiguousMasks` and `AmbiguousColumns` carry what to ask.
    """
    format = format and format.lower()
    if format and format not in import_formats():
        raise StudioError(f"There is no import format “{format}”. Choose from: {', '.join(import_formats())}.")
    job = _Import(images, columns, LabelRoles(labels or {}))
    with naming(path):
        files = list_sources(path, job.skipped, part_of(progress, 0, 0.02))
        by_format = job.sort(files, format, part_of(progress, 0.02, 0.05))
        pictures = by_format.pop("masks", [])
        name_files = by_format.pop("names", []) or (class_names.beside(path) if "yolo" in by_format else [])
        names = class_names.read(name_files, job.skipped)
        found = {name: job.read(name, group, names, part_of(progress, 0.05, 0.15)) for name, group in by_format.items()}
        found = {name: matched for name, matched in found.items() if matched}
        if len(found) > 1:
            raise Unreadable(f"it holds several formats ({', '.join(found)}); name the one to import")
        chosen, matched = next(iter(found.items()), (format or "masks", []))
        if chosen in ("masks", "osiris"):
            matched += MaskReader(images, image_data, mask_value, names, job.roles, job.skipped, job.notes).read(
                pictures
            )
        elif pictures:
            job.notes.append(f"Left out: {counted(len(pictures), 'picture')}. For masks, name the format “masks”.")
        return job.plan(chosen, _combined(matched, images, part_of(progress, 0.15, 1)), path)


@dataclass
class _Import:
    """What one import gathers on its way."""

    images: Sequence[ImageInfo]
    columns: StatedColumns | None
    roles: LabelRoles
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    quotations: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    """The paths of unreadable files that are each about one image."""
    question: StudioError | None = None
    """What a table needs to be told. It may be a stray one, so this is asked only if nothing else imports."""

    def sort(self, files: list[SourceFile], format: str | None, progress: Progress) -> dict[str, list[SourceFile]]:
        """The files by format; those that name classes under `names`."""
        groups = defaultdict(list)
        alone = len(files) == 1
        for done, file in enumerate(files):
            if done % 256 == 0:
                progress(done, len(files))
            try:
                if file.name.endswith(PROVENANCE_SUFFIX) and not alone:
                    self.quotations.append(file.text().partition("\nLayer: ")[0])
                elif class_names.NAME.search(file.name) and not alone:
                    groups["names"].append(file)
                else:
                    groups[self._format_of(file, format, alone=alone)].append(file)
            except Unreadable as error:
                self.skipped.append(Skipped(file.name, str(error)))
        return groups

    def _format_of(self, file: SourceFile, format: str | None, *, alone: bool) -> str:
        if alone and self.columns and format in (None, "csv"):
            return "csv"
        kind = format_of(file, alone=alone, fallback=format if alone else None)
        same_reader = kind in _READERS and format in _READERS and _READERS[kind][1] is _READERS[str(format)][1]
        if format and not same_reader and kind not in (format, "masks"):
            raise Unreadable(f"it is in the format “{kind}”, not “{format}”")
        return kind

    def read(self, format: str, files: list[SourceFile], names: Mapping[int, str], progress: Progress) -> Matched:
        claims, read = [], _READERS[format][1]
        if format in _TABLES:
            read = partial(read, images=self.images, columns=self.columns)
        elif format == "yolo":
            read = partial(read, names=names)
        for done, file in enumerate(files):
            if done % 64 == 0:
                progress(done, len(files))
            try:
                output = list(read(file))
            except StudioError as error:
                output = [Skipped(file.name, str(error))]
                self.damaged += [file.path] * (format not in _WHOLE_SETS)
                self.question = self.question or (None if isinstance(error, Unreadable) else error)
            output = [claim_of(each, self.roles) if isinstance(each, Drawing) else each for each in output]
            claims += [each for each in output if isinstance(each, Claim)]
            self.skipped += [each for each in output if isinstance(each, Skipped)]
            self.quotations += [each.text for each in output if isinstance(each, Quotation)]
            self.notes += [each for each in output if isinstance(each, str)]
        matched = []
        matches = match_names([claim.path for claim in claims], [image.name for image in self.images])
        for claim, match in zip(claims, matches, strict=True):
            if isinstance(match, str):
                self.skipped.append(Skipped(claim.source + f" ({claim.path[:200]})" * (format in _TABLES), match))
            else:
                matched.append((claim, match))
        return matched

    def plan(self, format: str, results: list[Combined], path: Path) -> ImportPlan:
        skipped = self.skipped + [each for result in results for each in result.left_out]
        skipped = [Skipped(printable(each.path), printable(each.reason)) for each in skipped]
        entries = {each.image.name: each.entry for each in results if each.entry}
        unknown = {printable(label): count for label, count in self.roles.unknown.most_common()}
        if not entries:
            if unknown:
                message = f"{path}: {_why_nothing(skipped, path)}. {self.roles.advice()}."
                raise UnknownLabels(printable(message), unknown)
            raise self.question or Unreadable(_why_nothing(skipped, path))
        if format not in _TABLES:  # Their reader checks this itself, and names the columns.
            check_places(results)
        check_stretching(results)
        if resized := sum(bool(each.entry and each.resized_from) for each in results):
            self.notes.append(
                f"What was made at another size was stretched to its image, for {counted(resized, 'image')}."
            )
        if unknown:
            self.notes.append(f"{self.roles.advice()}.")
        names = [image.name for image in self.images]
        damaged = match_names(self.damaged, names) if self.damaged else []
        described = {names[match.image] for match in damaged if not isinstance(match, str)}
        described |= {each.image.name for each in results if each.described}
        return ImportPlan(
            format,
            entries,
            sources={each.image.name: each.source for each in results if each.entry},
            unmatched=sorted(skipped, key=lambda each: natural_key(each.path)),
            notes=[printable(note) for note in dict.fromkeys(self.notes)],
            stated=printable("\n".join(dict.fromkeys(filter(None, self.quotations)))[:_LONGEST_QUOTATION]),
            refused=described - entries.keys(),
            unknown_labels=unknown,
        )


def _combined(matched: Matched, images: Sequence[ImageInfo], progress: Progress) -> list[Combined]:
    by_image: dict[int, Matched] = defaultdict(list)
    for claim, match in matched:
        by_image[match.image].append((claim, match))
    return list(map_threads(lambda index: combine(by_image[index], images[index]), sorted(by_image), progress, chunk=8))


def _why_nothing(skipped: list[Skipped], path: Path) -> str:
    if not skipped:
        return "it holds no boundaries or masks"
    if len(skipped) == 1 and skipped[0].path == path.name:
        return skipped[0].reason
    kinds = defaultdict(list)
    for each in skipped:
        kinds[each.reason[:24]].append(each)
    commonest = sorted(kinds.values(), key=len, reverse=True)[:3]
    causes = (f"{and_more([each.path for each in group])}: {group[0].reason}" for group in commonest)
    return f"nothing can be imported. {'. '.join(causes)}"
