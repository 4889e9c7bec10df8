"""A project's layer, handed to the writers of outside formats."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from iris_studio.analysis.accuracy import accuracy
from iris_studio.analysis.verification import Scenario, report_unreadable, score
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.evaluation.accuracy import MEASURES
from iris_studio.formats.exporting import ExportSource, export_layer
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.project import Project
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import stream_pairs
from iris_studio.recognition.rubber_sheet import Texture

_MATCHED_FORMATS = ("codes", "table", "pyeer", "bob", "bob-bio")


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
    """Write a layer to a file or a folder, and return the files. Existing ones are kept unless `overwrite` is set."""
    if Path(dest).resolve() == project.path:
        raise StudioError(f"{dest} is the project itself. Choose another name.")
    matcher = matcher or Matcher.of()
    entries, contents = project.entries(layer), project.contents

    with_mask = replace(matcher, masks=True)

    def texture(image: int, matcher: Matcher = with_mask) -> Texture:
        entry = entries[image]
        assert isinstance(entry, Segmentation)
        return matcher.texture(project.pixels(image), entry)

    def code(image: int) -> tuple[np.ndarray, np.ndarray | None]:
        return matcher.feature.exported(matcher.encode(texture(image, matcher)), masks=matcher.masks)

    def gallery() -> Gallery:
        scored = score(project, Scenario(layer, matcher), contents=contents, progress=progress)
        report_unreadable(project, scored)
        return scored.gallery

    def scores() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for pairs in stream_pairs(matcher, gallery().side()):
            yield pairs[:, 0], pairs[:, 1], pairs[:, 2] / matcher.feature.levels

    def table() -> dict[str, Sequence]:
        shapes = [entry if isinstance(entry, Segmentation) else None for entry in entries]
        marks = [project.mark(image) for image in range(len(entries))]
        columns: dict[str, Sequence] = {
            "pupil_radius": [shape and shape.pupil.radius for shape in shapes],
            "limbus_radius": [shape and shape.limbus.radius for shape in shapes],
            "confidence": [shape and shape.confidence for shape in shapes],
            "mean_genuine_distance": _mean_genuine(gallery()).tolist(),
            "status": [mark.status for mark in marks],
            "excluded": [int(mark.excluded) for mark in marks],
            "note": [mark.note for mark in marks],
        }
        if truth is not None:
            measured = accuracy(project, layer, truth, progress=progress)
            columns |= {name: measured.column(name).tolist() for name in MEASURES}
        return columns

    provenance = project.provenance(layer) + (f"; matched with {matcher}" if format.lower() in _MATCHED_FORMATS else "")
    source = ExportSource(
        contents.images, contents.identities, entries, layer, provenance, texture, code, table, scores
    )
    return export_layer(Path(dest), format, source, overwrite=overwrite, progress=progress)


def _mean_genuine(gallery: Gallery) -> np.ndarray:
    pairs, count = gallery.tally().genuine_pairs, len(gallery.eyes)
    images, scores = pairs[:, :2].ravel(), np.repeat(pairs[:, 2], 2) / gallery.matcher.feature.levels
    met = np.bincount(images, minlength=count)
    return np.divide(np.bincount(images, scores, count), met, out=np.full(count, np.nan), where=met > 0)
