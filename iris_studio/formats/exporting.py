"""A layer in other tools' formats."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.formats.file_names import folded
from iris_studio.formats.folders import printable
from iris_studio.formats.outside import boundary_table, coco, cvat, irisseg, labelme, osiris, score_writing
from iris_studio.formats.outside.mask_series import NOISE_ON_IRIS
from iris_studio.formats.splitting import SUBSETS, Split
from iris_studio.formats.tables import table_lines
from iris_studio.formats.writing import (
    PROVENANCE_SUFFIX,
    SPLIT_TABLE,
    ExportSource,
    Output,
    WouldOverwrite,
    encode_picture,
    output_stems,
    write_outputs,
)
from iris_studio.geometry.raster import class_map, iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation, failure_reason, usable

__all__ = [
    "SCORE_FORMATS",
    "ExportSource",
    "WouldOverwrite",
    "export_formats",
    "export_layer",
    "export_suffix",
    "is_for_training",
]

SCORE_FORMATS = ("pyeer", "bob", "bob-bio")
_OWN_COLUMNS = ("width", "height", "failure", "layer", "provenance")
"""The table's, which an attribute of the same name must not replace."""
_CLASS_NAMES = f"background\niris\npupil\n{NOISE_ON_IRIS}\n"
_Files = Sequence[bytes | None]


def _irisseg(source: ExportSource, index: int) -> _Files:
    entry = source.entries[index]
    return irisseg.write(entry) if isinstance(entry, Segmentation) else []


def _osiris(source: ExportSource, index: int) -> _Files:
    """OSIRIS reads only the mask, so the noise is taken out of it. What that takes is kept, for the way back."""
    if source.entries[index] is None:
        return []
    entry, (region, noise) = usable(source.entries[index]), _region_and_noise(source, index)
    para = osiris.write(entry) if entry else None
    if noise is None:
        return [para, encode_picture(region, "BMP")]
    hidden = encode_picture(region & noise) if (region & noise).any() else None
    return [para, encode_picture(region & ~noise, "BMP"), encode_picture(noise), hidden]


def _labelme(source: ExportSource, index: int) -> _Files:
    entry = source.entries[index]
    return [labelme.write(entry, source.images[index], source.provenance)] if entry else []


def _masks(source: ExportSource, index: int) -> _Files:
    masks = _region_and_noise(source, index) if source.entries[index] else ()
    return [None if each is None else encode_picture(each) for each in masks]


def _classes(source: ExportSource, index: int) -> _Files:
    entry, image = usable(source.entries[index]), source.images[index]
    return [encode_picture(class_map(entry, (image.height, image.width)))] if entry else []


def _copy(source: ExportSource, index: int) -> _Files:
    """The very pixels that the masks were made on. The file itself may be turned by EXIF, or deeper than 8 bits."""
    return [encode_picture(source.pixels(index))] if source.entries[index] else []


def _region_and_noise(source: ExportSource, index: int) -> tuple[np.ndarray, np.ndarray | None]:
    entry, shape = source.entries[index], (source.images[index].height, source.images[index].width)
    region = iris_region(entry, shape)
    noise = entry.noise.pixels() if isinstance(entry, Segmentation) and entry.noise else None
    # An empty mask is how a failure comes back as one.
    return np.zeros(shape, bool) if region is None else region, noise


def _textures(source: ExportSource, index: int) -> _Files:
    texture = source.texture(index) if usable(source.entries[index]) else None
    return (
        [None if each is None else encode_picture(each) for each in (texture.pixels, texture.usable)] if texture else []
    )


def _codes(source: ExportSource, index: int) -> _Files:
    arrays = source.code(index) if usable(source.entries[index]) else ()
    return [None if each is None else encode_picture(each.reshape(1, -1)) for each in arrays]


def _table(source: ExportSource) -> Iterator[bytes]:
    columns: dict[str, Sequence] = {
        "image": [image.name for image in source.images],
        "subject": [identity and identity.subject for identity in source.identities],
        "eye": [identity and identity.eye for identity in source.identities],
        "width": [image.width for image in source.images],
        "height": [image.height for image in source.images],
        "failure": [entry and failure_reason(entry) for entry in source.entries],
        **{f"attribute_{name}" if name in _OWN_COLUMNS else name: values for name, values in source.table().items()},
        "layer": [source.layer] * len(source.images),
        "provenance": [source.provenance] * len(source.images),
    }
    yield from table_lines([list(columns)])
    for done, row in enumerate(zip(*columns.values(), strict=True)):
        if done % 256 == 0:
            source.progress(done, len(source.images))
        yield from table_lines([[_cell(value) for value in row]])


def _cell(value: object) -> object:
    if isinstance(value, str):
        return printable(value)
    return None if isinstance(value, float | np.floating) and math.isnan(value) else value


_ONE_FILE: dict[str, tuple[str, str, Callable[[ExportSource], Iterator[bytes]]]] = {
    "csv": ("Boundaries as CSV", ".csv", boundary_table.write),
    "cvat": ("CVAT for images 1.1", ".xml", cvat.write),
    "coco": ("COCO", ".json", coco.write),
    "table": ("Per-image table", ".csv", _table),
    "bob": ("Scores for bob.measure", ".txt", score_writing.write_bob),
    "bob-bio": ("Scores for bob.bio.base", ".csv", score_writing.write_bob_bio),
}
_PER_IMAGE: dict[str, tuple[str, Sequence[str], Callable[[ExportSource, int], _Files]]] = {
    "irisseg": ("IRISSEG points, for USIT's manuseg", [f".{curve}.txt" for curve in irisseg.CURVES], _irisseg),
    "osiris": ("OSIRIS contours and masks", ["_para.txt", "_mask.bmp", "_noise.png", f"_{NOISE_ON_IRIS}.png"], _osiris),
    "labelme": ("LabelMe", [".json"], _labelme),
    "masks": ("Mask images", ["_mask.png", "_noise.png"], _masks),
    "classes": ("Class maps, for training", ["_classes.png"], _classes),
    "textures": ("Unwrapped textures", ["_texture.png", "_texturemask.png"], _textures),
    "codes": ("Iris codes, as USIT's PNGs", ["_code.png", "_codemask.png"], _codes),
}


def export_formats() -> dict[str, str]:
    """The title of each format, by name."""
    titles = {name: spec[0] for name, spec in (_ONE_FILE | _PER_IMAGE).items()} | {"pyeer": "Scores for pyeer"}
    order = "csv irisseg osiris labelme cvat coco masks classes textures codes table pyeer bob bob-bio"
    return {name: titles[name] for name in order.split()}


def export_suffix(format: str) -> str | None:
    """The suffix of a format that is one file, or None for one that fills a folder."""
    return _ONE_FILE[format][1] if format in _ONE_FILE else None


def is_for_training(format: str) -> bool:
    """Whether a format describes single images, so that it can be narrowed, split, and given the images."""
    return format not in ("table", *SCORE_FORMATS)


def export_layer(
    dest: Path,
    format: str,
    source: ExportSource,
    *,
    with_images: bool = False,
    split: Split | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write a layer to the file or folder `dest`, and return the files. A failed or cancelled export leaves none.

    `with_images` adds each image as `x.png`. With `split`, `dest` is a folder with one whole export for each subset.
    """
    format = format.lower()
    if format not in export_formats():
        raise StudioError(f"There is no export format “{format}”. Choose from: {', '.join(export_formats())}.")
    if (with_images or split) and not is_for_training(format):
        raise StudioError(f"The format “{format}” is about the whole set, so it comes without images and is not split.")
    source = _prepared(source, format, progress)
    if format != "table" and all(entry is None for entry in source.entries):
        lack = "has boundaries for" if format == "classes" else "covers"
        raise StudioError(f"The layer “{source.layer}” {lack} no image, so there is nothing to export.")
    stems, folder, name = output_stems(source.images), dest, format + (export_suffix(format) or "")
    if format in _ONE_FILE and not (split or dest.is_dir()):
        folder, name = dest.parent, dest.name
    if with_images:
        copies = [replace(image, name=f"{stem}.png") for image, stem in zip(source.images, stems, strict=True)]
        source = replace(source, images=copies)
    outputs_of = partial(_outputs, format, name, stems, with_images)
    outputs = _split_outputs(source, split, outputs_of) if split else outputs_of(source)
    if format == "classes":
        outputs.append(_text("class_names.txt", _CLASS_NAMES))
    if split or format in SCORE_FORMATS or format not in _ONE_FILE:
        note = f"{source.provenance}\nLayer: {source.layer}\n" + f"Split: {split}\n" * bool(split)
        outputs.append(
            _text(name + PROVENANCE_SUFFIX, note + f"{score_writing.SIMILARITY}\n" * (format in SCORE_FORMATS))
        )
    if with_images:
        _check_copies(folder, outputs, source)
    return write_outputs(folder, outputs, overwrite=overwrite, progress=progress)


def _prepared(source: ExportSource, format: str, progress: Progress) -> ExportSource:
    entries = [replace(e, reason=printable(e.reason)) if isinstance(e, Failure) else e for e in source.entries]
    return replace(
        source,
        # A blank map for a failure would teach a network that the image shows no iris.
        entries=list(map(usable, entries)) if format == "classes" else entries,
        layer=printable(source.layer),
        provenance=printable(source.provenance),
        progress=progress,
    )


def _outputs(format: str, name: str, stems: Sequence[str], with_images: bool, source: ExportSource) -> list[Output]:
    """Every image's files are named, even those that are not made, so that overwriting removes the outdated ones."""

    def per_image(endings: Sequence[str], make: Callable[[ExportSource, int], _Files]) -> list[Output]:
        def chunks(index: int) -> Iterator[tuple[int, bytes | None]]:
            return enumerate(make(source, index))

        return [Output([stem + end for end in endings], partial(chunks, index)) for index, stem in enumerate(stems)]

    if format in _ONE_FILE:
        write, empty = _ONE_FILE[format][2], format != "table" and not any(source.entries)
        outputs = [Output([name], lambda: () if empty else ((0, chunk) for chunk in write(source)), long=True)]
    elif format == "pyeer":
        outputs = [Output(score_writing.PYEER_FILES, partial(score_writing.write_pyeer, source), long=True)]
    else:
        outputs = per_image(*_PER_IMAGE[format][1:])
    return outputs + (per_image([".png"], _copy) if with_images else [])


def _split_outputs(
    source: ExportSource, split: Split, outputs_of: Callable[[ExportSource], list[Output]]
) -> list[Output]:
    chosen = [index for index, entry in enumerate(source.entries) if entry]
    subsets, outputs = split.subsets(source.images, source.identities, chosen), []
    for subset in SUBSETS:
        entries = [entry if subsets.get(index) == subset else None for index, entry in enumerate(source.entries)]
        own = outputs_of(replace(source, entries=entries))
        outputs += [replace(each, names=[f"{subset}/{name}" for name in each.names]) for each in own]
    stems = output_stems(source.images)
    rows = [
        [*map(printable, (source.images[index].name, identity.subject, subset, f"{subset}/{stems[index]}"))]
        for index, subset in subsets.items()
        if (identity := source.identities[index])
    ]
    lines = table_lines([["image", "subject", "split", "stem"], *rows])
    return [*outputs, Output([SPLIT_TABLE], lambda: ((0, line) for line in lines))]


def _text(name: str, text: str) -> Output:
    return Output([name], lambda: [(0, text.encode())])


def _check_copies(folder: Path, outputs: Sequence[Output], source: ExportSource) -> None:
    names = [name for output in outputs for name in output.names]
    originals = {path.resolve() for path in source.originals()}
    if own := next((name for name in names if (folder / name).resolve() in originals), None):
        raise StudioError(f"{folder / own} is one of the project's own images. Export to another folder.")
    if twice := next((name for name, count in Counter(map(folded, names)).items() if count > 1), None):
        raise StudioError(f"{twice} would be both an image and another image's mask. Export without the images.")
