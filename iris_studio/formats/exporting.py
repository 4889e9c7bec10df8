"""A layer in other tools' formats."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.formats.folders import printable
from iris_studio.formats.outside import boundary_table, coco, cvat, irisseg, labelme, osiris, score_writing
from iris_studio.formats.outside.mask_series import NOISE_ON_IRIS
from iris_studio.formats.tables import table_lines
from iris_studio.formats.writing import (
    PROVENANCE_SUFFIX,
    ExportSource,
    Output,
    WouldOverwrite,
    encode_picture,
    output_stems,
    write_outputs,
)
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation, failure_reason, usable

__all__ = ["ExportSource", "WouldOverwrite", "export_formats", "export_layer", "export_suffix"]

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
        **source.table(),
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
    "textures": ("Unwrapped textures", ["_texture.png", "_texturemask.png"], _textures),
    "codes": ("Iris codes, as USIT's PNGs", ["_code.png", "_codemask.png"], _codes),
}


def export_formats() -> dict[str, str]:
    """The title of each format, by name."""
    titles = {name: spec[0] for name, spec in (_ONE_FILE | _PER_IMAGE).items()} | {"pyeer": "Scores for pyeer"}
    order = "csv irisseg osiris labelme cvat coco masks textures codes table pyeer bob bob-bio"
    return {name: titles[name] for name in order.split()}


def export_suffix(format: str) -> str | None:
    """The suffix of a format that is one file, or None for one that fills a folder."""
    return _ONE_FILE[format][1] if format in _ONE_FILE else None


def export_layer(
    dest: Path, format: str, source: ExportSource, *, overwrite: bool = False, progress: Progress = silent
) -> list[Path]:
    """Write a layer to the file or folder `dest`, and return the files. A failed or cancelled export leaves none."""
    format = format.lower()
    if format not in export_formats():
        raise StudioError(f"There is no export format “{format}”. Choose from: {', '.join(export_formats())}.")
    if format != "table" and all(entry is None for entry in source.entries):
        raise StudioError(f"The layer “{source.layer}” covers no image, so there is nothing to export.")
    entries = [replace(e, reason=printable(e.reason)) if isinstance(e, Failure) else e for e in source.entries]
    source = replace(
        source,
        entries=entries,
        layer=printable(source.layer),
        provenance=printable(source.provenance),
        progress=progress,
    )
    note = f"{source.provenance}\nLayer: {source.layer}\n"
    if format in ("pyeer", "bob", "bob-bio"):
        note += f"{score_writing.SIMILARITY}\n"

    def provenance(name: str) -> Output:
        return Output([name + PROVENANCE_SUFFIX], lambda: [(0, note.encode())])

    if format in _ONE_FILE:
        _, suffix, write = _ONE_FILE[format]
        file = dest / f"{format}{suffix}" if dest.is_dir() else dest
        folder, outputs = file.parent, [Output([file.name], lambda: ((0, chunk) for chunk in write(source)))]
        if format in ("bob", "bob-bio"):
            outputs.append(provenance(file.name))
    elif format == "pyeer":
        folder, outputs = dest, [Output(score_writing.PYEER_FILES, partial(score_writing.write_pyeer, source))]
        outputs.append(provenance(format))
    else:
        _, endings, make = _PER_IMAGE[format]

        def chunks(index: int) -> Iterator[tuple[int, bytes | None]]:
            return enumerate(make(source, index))

        stems = enumerate(output_stems(source.images))
        folder, outputs = dest, [Output([stem + end for end in endings], partial(chunks, i)) for i, stem in stems]
        outputs.append(provenance(format))
    return write_outputs(folder, outputs, overwrite=overwrite, progress=progress)
