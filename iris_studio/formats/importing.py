"""What importing a file, a folder or an archive would give, worked out before anything changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, part_of, silent
from iris_studio.formats.claims import Claim, Parts, Quotation, ReaderOutput, assemble
from iris_studio.formats.file_names import Match, closest, match_names
from iris_studio.formats.folders import Skipped, natural_key, printable
from iris_studio.formats.images import SUFFIXES, ImageInfo, suffix
from iris_studio.formats.outside import boundary_table, coco, cvat, irisparsenet, irisseg, labelme, matlab, osiris
from iris_studio.formats.outside.mask_files import read_masks
from iris_studio.formats.outside.mask_images import AmbiguousMasks
from iris_studio.formats.reading import Unreadable, naming
from iris_studio.formats.sources import ARCHIVES, SourceFile, list_sources
from iris_studio.formats.writing import PROVENANCE_SUFFIX
from iris_studio.geometry.segmentation import Entry, Failure

__all__ = ["AmbiguousMasks", "ImportPlan", "import_formats", "plan_import"]

_READERS: dict[str, tuple[str, Callable[..., ReaderOutput]]] = {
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
}
_OTHER_FILES = {
    (".sift",): "it holds SIFT features, not boundaries",
    (".npy", ".npz", ".pkl", ".pt"): "it holds Python data; save the masks as PNG images",
    ARCHIVES: "it is an archive; import it by itself",
}
_TEXT = {".csv", ".tsv", ".txt", ".log", ".json", ".xml", ".ini", ".dat", ""}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_SNIFFED = 1 << 16

_Matched = list[tuple[Claim, Match]]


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


def import_formats() -> dict[str, str]:
    """The title of each format, by name."""
    return {"masks": "Mask images"} | {name: title for name, (title, _) in _READERS.items()}


def plan_import(
    path: Path,
    images: Sequence[ImageInfo],
    *,
    format: str | None = None,
    mask_value: int | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """Read everything at `path` and match it to the images. Raises StudioError if that gives no entry at all."""
    format = format and format.lower()
    if format and format not in import_formats():
        raise StudioError(f"There is no import format “{format}”. Choose from: {', '.join(import_formats())}.")
    skipped: list[Skipped] = []
    notes: list[str] = []
    with naming(path):
        files = list_sources(path, skipped, part_of(progress, 0, 0.02))
        by_format = _sorted_by_format(files, format, skipped, notes, part_of(progress, 0.02, 0.05))
        pictures = by_format.pop("masks", [])
        found = {
            name: _read(name, group, images, columns, skipped, notes, part_of(progress, 0.05, 0.15))
            for name, group in by_format.items()
        }
        found = {name: matched for name, matched in found.items() if matched}
        if len(found) > 1:
            raise Unreadable(f"it holds several formats ({', '.join(found)}); name the one to import")
        chosen, matched = next(iter(found.items()), (format or "masks", []))
        if chosen in ("masks", "osiris"):
            matched += read_masks(pictures, images, mask_value, skipped, notes)
        elif pictures:
            notes.append(f"{len(pictures):,} image files were left out. If they are masks, import them as “masks”.")
        entries, sources = _entries(matched, images, skipped, part_of(progress, 0.15, 1))
        skipped = [Skipped(printable(each.path), printable(each.reason)) for each in skipped]
        if not entries:
            raise Unreadable(_why_nothing(skipped, path))
    skipped.sort(key=lambda each: natural_key(each.path))
    return ImportPlan(chosen, entries, sources, skipped, [printable(note) for note in dict.fromkeys(notes)])


def _sorted_by_format(
    files: list[SourceFile], format: str | None, skipped: list[Skipped], notes: list[str], progress: Progress
) -> dict[str, list[SourceFile]]:
    groups = defaultdict(list)
    for done, file in enumerate(files):
        if done % 256 == 0:
            progress(done, len(files))
        try:
            if file.name.endswith(PROVENANCE_SUFFIX) and len(files) > 1:
                notes.append("Provenance: " + file.text().partition("\nLayer: ")[0][:2000])
                continue
            alone = len(files) == 1
            kind = _recognise(file, alone=alone, fallback=format if alone else None)
            same_reader = kind in _READERS and format in _READERS and _READERS[kind][1] is _READERS[str(format)][1]
            if format and not same_reader and kind not in (format, "masks"):
                raise Unreadable(f"it is in the format “{kind}”, not “{format}”")
            groups[kind].append(file)
        except Unreadable as error:
            skipped.append(Skipped(file.name, str(error)))
    return groups


def _recognise(file: SourceFile, *, alone: bool, fallback: str | None) -> str:
    ending = suffix(file.name)
    if ending in SUFFIXES:
        return "masks"
    if ending == ".mat":
        return "masek" if matlab.MASEK_NAME.search(file.name) else "irisseg-cc"
    if osiris.NAME.search(file.name):
        return "osiris"
    if irisseg.NAME.search(file.path):
        return "irisseg"
    for endings, reason in _OTHER_FILES.items():
        if file.name.lower().endswith(endings):
            raise Unreadable(reason)
    if ending in _TEXT | _WORKBOOKS or alone:
        if kind := _annotation_format(file) or boundary_table.recognise(file):
            return kind
        if ending in {".csv", ".tsv", *_WORKBOOKS} and not fallback:
            return "csv"
    if fallback:
        return fallback
    raise Unreadable("it is in no known format of boundaries or masks")


def _annotation_format(file: SourceFile) -> str | None:
    ending = suffix(file.name)
    if ending in _WORKBOOKS:
        return None
    try:
        text = file.text()
    except Unreadable:
        return None
    head = text[:_SNIFFED].lstrip()
    if re.search(r"<annotations[\s>]", head) or ending == ".xml":
        return "cvat"
    if head.startswith("{") or ending == ".json":
        return "coco" if '"annotations"' in text and '"imagePath"' not in text else "labelme"
    return "irisparsenet" if irisparsenet.SECTION.search(head) else None


def _read(
    format: str,
    files: list[SourceFile],
    images: Sequence[ImageInfo],
    columns: Mapping[str, str] | None,
    skipped: list[Skipped],
    notes: list[str],
    progress: Progress,
) -> _Matched:
    claims, read = [], _READERS[format][1]
    if read is boundary_table.read:
        read = partial(read, images=images, columns=columns)
    for done, file in enumerate(files):
        if done % 64 == 0:
            progress(done, len(files))
        try:
            findings = list(read(file))
        except Unreadable as error:
            findings = [Skipped(file.name, str(error))]
        claims += [each for each in findings if isinstance(each, Claim)]
        skipped += [each for each in findings if isinstance(each, Skipped)]
        notes += [each for each in findings if isinstance(each, str)]
        notes += [f"Provenance: {each.text}" for each in findings if isinstance(each, Quotation)]
    matched = []
    for claim, match in zip(claims, match_names([c.path for c in claims], [i.name for i in images]), strict=True):
        if isinstance(match, str):
            named = f" ({claim.path[:200]})" if format in ("csv", "usit") else ""
            skipped.append(Skipped(claim.source + named, match))
        else:
            matched.append((claim, match))
    return matched


def _entries(
    matched: _Matched, images: Sequence[ImageInfo], skipped: list[Skipped], progress: Progress
) -> tuple[dict[str, Entry], dict[str, str]]:
    by_image: dict[int, _Matched] = defaultdict(list)
    for claim, match in matched:
        by_image[match.image].append((claim, match))
    order = sorted(by_image)
    entries, sources = {}, {}
    results = map_threads(lambda index: _entry(by_image[index], images[index]), order, progress, chunk=8)
    for (entry, source, left_out), index in zip(results, order, strict=True):
        skipped += left_out
        if entry is not None:
            entries[images[index].name], sources[images[index].name] = entry, printable(source)
    return entries, sources


def _entry(matched: _Matched, image: ImageInfo) -> tuple[Entry | None, str, list[Skipped]]:
    """One image's entry, its sources, and the claims that were left out."""
    left_out = []
    offers: dict[str, list[tuple[str, object, Match]]] = defaultdict(list)
    for claim, match in matched:
        try:
            for role, value in (claim.parts(image) if callable(claim.parts) else claim.parts).items():
                offers[role].append((claim.source, value, match))
        except Unreadable as error:
            left_out.append(Skipped(claim.source, str(error)))
    parts: Parts = {}
    used: dict[str, None] = {}
    offered = dict.fromkeys(source for group in offers.values() for source, _, _ in group)
    rivals = [group[0][0] for role in ("failure", "pupil") if (group := offers.get(role))]
    rivals = rivals if len(set(rivals)) > 1 else []
    for role, group in offers.items():
        (best,) = closest([(index, match) for index, (_, _, match) in enumerate(group)]).values()
        source, parts[role], _ = group[best[0]]
        used[source] = None
        rivals = rivals or next(([source, group[other][0]] for other in best if group[other][1] != parts[role]), [])
    try:
        if rivals:
            raise Unreadable(f"{rivals[0]} and {rivals[1]} both describe {image.name}, and differ")
        entry = assemble(parts) if parts else None
    except Unreadable as error:
        return None, "", left_out + [Skipped(source, str(error)) for source in offered]
    if isinstance(entry, Failure):
        entry = Failure(printable(entry.reason), entry.region)
    left_out += [
        Skipped(each, f"{image.name} is taken from {next(iter(used))}") for each in offered if each not in used
    ]
    return entry, " + ".join(used), left_out


def _why_nothing(skipped: list[Skipped], path: Path) -> str:
    if not skipped:
        return "it holds no boundaries or masks"
    if len(skipped) == 1 and skipped[0].path == path.name:
        return skipped[0].reason
    kinds = Counter(each.reason[:24] for each in skipped)
    examples = {each.reason[:24]: each for each in reversed(skipped)}
    causes = (
        f"{examples[kind].path}{f' and {count - 1:,} more' if count > 1 else ''}: {examples[kind].reason}"
        for kind, count in kinds.most_common(3)
    )
    return f"nothing can be imported. {'. '.join(causes)}"
