"""A project's layer, handed to the writers of outside formats."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from iris_studio.analysis.image_table import ImageTable
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import (
    checked_contents,
    encode_image,
    find_unreadable,
    reader,
    report_unreadable,
)
from iris_studio.analysis.verification import score_layer
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.formats.exporting import SCORE_FORMATS, ExportSource, export_layer
from iris_studio.formats.splitting import Split
from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.project.contents import Contents
from iris_studio.project.layers import ACCEPTED
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import stream_pairs
from iris_studio.recognition.rubber_sheet import Texture

_MATCHED_FORMATS = ("codes", "table", *SCORE_FORMATS)
_ENCODED_FORMATS = ("textures", "codes", *SCORE_FORMATS)


def export(
    project: Project,
    dest: str | os.PathLike[str],
    *,
    layer: str,
    format: str,
    truth: str | None = None,
    matcher: Matcher | None = None,
    pairing: Pairing = ALL_PAIRS,
    accepted: bool = False,
    with_images: bool = False,
    split: Sequence[float] | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write a layer to a file or a folder, and return the files. Excluded images are only in the table.

    Parameters
    ----------
    format
        A name from `export_formats`.
    truth
        A layer to score against, for the per-image table.
    matcher
        For textures, codes, scores and the table; by default `Matcher.of()`.
    pairing
        Only its images are written, and only its pairs' scores.
    accepted
        Whether to write only the images that have been accepted in this layer.
    with_images
        Whether to add each image, upright and in 8 bits, as `x.png`.
    split, seed
        Shares for training, validation and testing, such as (70, 15, 15). `dest` is then a folder with `split.csv` and
        a subfolder for each. No subject is in two of them, and the same images and seed give the same split.
    overwrite
        Whether to replace files that are in the way.
    """
    if Path(dest).resolve() == project.path:
        raise StudioError(f"{dest} is the project itself. Choose another name.")
    matcher = matcher or Matcher.of()
    format, contents = format.lower(), checked_contents(project)
    if format == "table" and accepted:
        raise StudioError("The table lists every image. Its column “status” says which are accepted.")
    subsets = None if split is None else Split(split, seed)
    entries, read = project.entries(layer), reader(project, contents)
    if format != "table":
        entries = _narrowed(entries, contents, layer, pairing, accepted=accepted)
    if format in _ENCODED_FORMATS or with_images:
        wanted = [image for image, entry in enumerate(entries) if entry]
        unreadable = find_unreadable(read, wanted, part_of(progress, 0, 0))
        report_unreadable(project, unreadable, len(wanted))
        entries = [None if image in unreadable else entry for image, entry in enumerate(entries)]

    def boundaries(image: int) -> Segmentation:
        entry = entries[image]
        assert isinstance(entry, Segmentation)
        return entry

    def texture(image: int) -> Texture:
        return replace(matcher.encoder, masks=True).texture(read(image), boundaries(image))

    def code(image: int) -> tuple[np.ndarray, np.ndarray | None]:
        (sample,) = encode_image(read(image), boundaries(image), [matcher.encoder])
        return matcher.feature.exported(sample.template, masks=matcher.masks)

    def scores() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        side = score_layer(project, contents, Scenario(layer, matcher, pairing=pairing), progress).gallery.side()
        for pairs in stream_pairs(matcher, side.within(np.array([entry is not None for entry in entries]))):
            yield pairs[:, 0], pairs[:, 1], matcher.scale.values[pairs[:, 2]]

    def table() -> dict[str, Sequence]:
        measures = ImageTable(project, layer, truth=truth, matcher=matcher, pairing=pairing, contents=contents)
        columns = measures.as_dict(None, progress) | ({"in_protocol": pairing.chosen(contents)} if pairing else {})
        return {name: (each.astype(int) if each.dtype == bool else each).tolist() for name, each in columns.items()}

    def originals() -> Iterator[Path]:
        return (project.path.parent / location.path for location in contents.locations)

    provenance = project.provenance(layer) + (f"; matched with {matcher}" if format in _MATCHED_FORMATS else "")
    provenance += f"; {pairing}" * bool(pairing) + "; accepted images only" * accepted
    protocol = partial(pairing.protocol, contents)
    source = ExportSource(
        contents.images,
        contents.identities,
        entries,
        layer,
        provenance,
        texture,
        code,
        table,
        scores,
        protocol,
        read,
        originals,
    )
    return export_layer(
        Path(dest), format, source, with_images=with_images, split=subsets, overwrite=overwrite, progress=progress
    )


def _narrowed(
    entries: Sequence[Entry | None], contents: Contents, layer: str, pairing: Pairing, *, accepted: bool
) -> list[Entry | None]:
    """The entries, with None for each image that is excluded or not asked for."""
    chosen = contents.included() & pairing.chosen(contents)
    if accepted:
        chosen &= [contents.verdict(layer, image).status == ACCEPTED for image in range(len(entries))]
    kept = [entry if wanted else None for entry, wanted in zip(entries, chosen, strict=True)]
    if accepted and not any(kept):
        raise StudioError(f"No image has been accepted in the layer “{layer}”, so there is nothing to export.")
    return kept
