"""A project's layer, handed to the writers of outside formats."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from iris_studio.analysis.accuracy import accuracy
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
from iris_studio.evaluation.accuracy import MEASURES
from iris_studio.formats.exporting import ExportSource, export_layer
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.project import Project
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import stream_pairs
from iris_studio.recognition.rubber_sheet import Texture

_SCORE_FORMATS = ("pyeer", "bob", "bob-bio")
_MATCHED_FORMATS = ("codes", "table", *_SCORE_FORMATS)
_ENCODED_FORMATS = ("textures", "codes", *_SCORE_FORMATS)


def export(
    project: Project,
    dest: str | os.PathLike[str],
    *,
    layer: str,
    format: str,
    truth: str | None = None,
    matcher: Matcher | None = None,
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
    overwrite
        Whether to replace files that are in the way.
    """
    if Path(dest).resolve() == project.path:
        raise StudioError(f"{dest} is the project itself. Choose another name.")
    matcher = matcher or Matcher.of()
    format, contents = format.lower(), checked_contents(project)
    entries, read = project.entries(layer), reader(project, contents)
    left_out = set() if format == "table" else set(contents.excluded())
    if format in _ENCODED_FORMATS:
        wanted = [image for image, entry in enumerate(entries) if entry and image not in left_out]
        unreadable = find_unreadable(read, wanted, part_of(progress, 0, 0))
        report_unreadable(project, unreadable, len(wanted))
        left_out |= unreadable.keys()
    entries = [None if image in left_out else entry for image, entry in enumerate(entries)]

    def boundaries(image: int) -> Segmentation:
        entry = entries[image]
        assert isinstance(entry, Segmentation)
        return entry

    def texture(image: int) -> Texture:
        return replace(matcher.encoder, masks=True).texture(read(image), boundaries(image))

    def code(image: int) -> tuple[np.ndarray, np.ndarray | None]:
        (sample,) = encode_image(read(image), boundaries(image), [matcher.encoder])
        return matcher.feature.exported(sample.template, masks=matcher.masks)

    def gallery() -> Gallery:
        return score_layer(project, contents, Scenario(layer, matcher), progress).gallery

    def scores() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for pairs in stream_pairs(matcher, gallery().side().within(np.array([entry is not None for entry in entries]))):
            yield pairs[:, 0], pairs[:, 1], pairs[:, 2] / matcher.feature.levels

    def table() -> dict[str, Sequence]:
        shapes = [entry if isinstance(entry, Segmentation) else None for entry in entries]
        verdicts = [contents.verdict(layer, image) for image in range(len(entries))]
        columns: dict[str, Sequence] = {
            "pupil_radius": [shape and shape.pupil.radius for shape in shapes],
            "limbus_radius": [shape and shape.limbus.radius for shape in shapes],
            "confidence": [shape and shape.confidence for shape in shapes],
            "mean_genuine_distance": _mean_genuine(gallery()).tolist(),
            "status": [verdict.status for verdict in verdicts],
            "excluded": (~contents.included()).astype(int).tolist(),
            "note": [verdict.note for verdict in verdicts],
        }
        if truth is not None:
            measured = accuracy(project, layer, truth, progress=progress)
            columns |= {name: measured.column(name).tolist() for name in MEASURES}
            columns["copied"] = np.isin(np.arange(len(entries)), measured.copies).astype(int).tolist()
        return columns

    provenance = project.provenance(layer) + (f"; matched with {matcher}" if format in _MATCHED_FORMATS else "")
    source = ExportSource(
        contents.images, contents.identities, entries, layer, provenance, texture, code, table, scores
    )
    return export_layer(Path(dest), format, source, overwrite=overwrite, progress=progress)


def _mean_genuine(gallery: Gallery) -> np.ndarray:
    pairs, count = gallery.tally().genuine_pairs, len(gallery.encoded)
    images, scores = pairs[:, :2].ravel(), np.repeat(pairs[:, 2], 2) / gallery.matcher.feature.levels
    met = np.bincount(images, minlength=count)
    return np.divide(np.bincount(images, scores, count), met, out=np.full(count, np.nan), where=met > 0)
