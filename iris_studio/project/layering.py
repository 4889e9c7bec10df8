"""New layers: imported from other tools, or taken from a colleague's project."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.formats.folders import Skipped
from iris_studio.formats.importing import ImportPlan, plan_import
from iris_studio.project.contents import SCORES_SEEN, Kind, Layer
from iris_studio.project.project import Project

PROJECT_SUFFIXES = (".h5", ".hdf5", ".iris")
_PROVENANCE = "Provenance: "


def plan_layer(
    project: Project,
    path: Path,
    *,
    format: str | None = None,
    mask_value: int | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    from_layer: str | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """What an import would bring, and what it would leave. Nothing changes."""
    if format == "project" or (format is None and (from_layer or path.suffix.lower() in PROJECT_SUFFIXES)):
        return _plan_merge(project, path, from_layer)
    return plan_import(
        path, project.images, format=format, mask_value=mask_value, columns=columns, labels=labels, progress=progress
    )


def add_planned(project: Project, plan: ImportPlan, source: Path, *, layer: str, ground_truth: bool = False) -> None:
    indices = {image.name: index for index, image in enumerate(project.images)}
    told = [note.removeprefix(_PROVENANCE) for note in plan.notes if note.startswith(_PROVENANCE)]
    inherited = [text.replace(f"; {SCORES_SEEN}", "") for text in told]
    project.add_layer(
        Layer(
            layer,
            Kind.GROUND_TRUTH if ground_truth else Kind.ALGORITHM,
            "; ".join([f"imported from {source.resolve().name} ({plan.format})", *inherited]),
            dict(sorted((indices[name], entry) for name, entry in plan.entries.items())),
            scores_seen=any(SCORES_SEEN in note for note in plan.notes),
        )
    )


def import_layer(
    project: Project,
    path: str | os.PathLike[str],
    *,
    layer: str,
    format: str | None = None,
    ground_truth: bool = False,
    mask_value: int | None = None,
    from_layer: str | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """Add a layer from another tool's files, or from another project. The result lists what matched nothing."""
    project.require_writer()
    project.check_new_name(layer)
    plan = plan_layer(
        project, Path(path), format=format, mask_value=mask_value, from_layer=from_layer, progress=progress
    )
    add_planned(project, plan, Path(path), layer=layer, ground_truth=ground_truth)
    return plan


def _plan_merge(project: Project, path: Path, layer: str | None) -> ImportPlan:
    """A colleague's layer. Images are the same when their bytes are, whatever their names."""
    with Project.open(path, write=False) as theirs:
        if layer is None and len(theirs.layers) != 1:
            raise StudioError(f"{path}: say which of its layers to take: {', '.join(theirs.layers) or 'it has none'}.")
        layer = layer or next(iter(theirs.layers))
        entries, note = theirs.entries(layer), f"{_PROVENANCE}their layer “{layer}”, {theirs.provenance(layer)}"
    copies = defaultdict(list)
    for image, entry in zip(theirs.images, entries, strict=True):
        copies[image.digest].append((image.name, entry))
    matched, sources = {}, {}
    for image in project.images:
        same = copies.get(image.digest, [])
        same = [(name, entry) for name, entry in same if name == image.name] or same
        if same and (entry := same[0][1]) and all(other == entry for _, other in same):
            matched[image.name], sources[image.name] = entry, same[0][0]
    if not matched:
        raise StudioError(f"{path}: its layer “{layer}” covers none of this project's images.")
    used = set(sources.values())
    unmatched = [
        Skipped(image.name, "no one image here has the same content")
        for image, entry in zip(theirs.images, entries, strict=True)
        if entry and image.name not in used
    ]
    return ImportPlan(format="project", entries=matched, sources=sources, unmatched=unmatched, notes=[note])
