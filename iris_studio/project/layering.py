"""New layers: imported, computed, or taken from a colleague's project."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from iris_studio import __version__
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.folders import Skipped
from iris_studio.formats.importing import ImportPlan, plan_import
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.segmentation import Entry, Failure
from iris_studio.project.contents import SCORES_SEEN, Kind, Layer
from iris_studio.project.project import Project, packed
from iris_studio.segmenters import registry
from iris_studio.segmenters.registry import SizeLimits

PROJECT_SUFFIXES = (".h5", ".hdf5", ".iris")
_SECONDS_BETWEEN_SAVES = 15


def plan_layer(
    project: Project,
    path: Path,
    *,
    format: str | None = None,
    mask_value: int | None = None,
    from_layer: str | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """What an import would bring, and what it would leave. Nothing changes."""
    if format == "project" or (format is None and (from_layer or path.suffix.lower() in PROJECT_SUFFIXES)):
        return _plan_merge(project, path, from_layer)
    return plan_import(path, project.images, format=format, mask_value=mask_value, progress=progress)


def add_planned(project: Project, plan: ImportPlan, source: Path, *, layer: str, ground_truth: bool = False) -> None:
    indices = {image.name: index for index, image in enumerate(project.images)}
    project.add_layer(
        Layer(
            layer,
            Kind.GROUND_TRUTH if ground_truth else Kind.ALGORITHM,
            f"imported from {source.resolve().name} ({plan.format})",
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


def suggest_limits(project: Project) -> SizeLimits:
    """Size limits found from images all over the project."""
    sample = []
    for index in np.unique(np.linspace(0, len(project) - 1, registry.SAMPLE_SIZE).astype(int)).tolist():
        with suppress(StudioError):
            sample.append(project.pixels(index))
    return registry.estimate_limits(sample)


def segment_one(project: Project, image: int, method: str, *, hint: Point | None = None) -> Entry:
    """Run a method on one image, with the size limits of this project's own run of it, if there was one."""
    runs = (layer.settings for layer in project.layers.values() if layer.settings.get("method") == method)
    return registry.segment_image(project.pixels(image), method, limits=_limits_in(next(runs, {})), hint=hint)


def segment(
    project: Project,
    method: str = registry.DEFAULT_METHOD,
    *,
    layer: str | None = None,
    limits: SizeLimits | None = None,
    progress: Progress = silent,
) -> str:
    """Segment every image into a layer, and return its name. A run that was stopped goes on where it left off."""
    project.require_writer()
    registry.check_method(method)
    if limits and not registry.takes_limits(method):
        raise StudioError(f"The method “{method}” takes no size limits.")
    target = _layer_to_fill(project, layer or method, method, limits)
    limits = _limits_in(target.settings)
    todo = [index for index in range(len(project)) if index not in target.entries]
    found: dict[int, Entry] = {}

    def run(index: int) -> Entry | StudioError:
        try:
            return registry.segment_image(project.pixels(index), method, limits=limits)
        except StudioError as error:
            return error

    def keep() -> None:
        if found:
            filled = replace(
                target, entries=packed(project.contents, dict(sorted({**target.entries, **found}.items())))
            )
            project.restructure(lambda old: replace(old, layers=old.layers | {filled.name: filled}))

    unreadable = []
    due = time.monotonic() + _SECONDS_BETWEEN_SAVES
    try:
        for index, result in zip(todo, map_threads(run, todo, progress, chunk=2), strict=True):
            # An unreadable image gets no entry, so that a run after a relink takes it up.
            if isinstance(result, StudioError):
                unreadable.append(str(result))
            else:
                found[index] = result
            if (now := time.monotonic()) > due:
                keep()
                due = time.monotonic() + max(_SECONDS_BETWEEN_SAVES, 20 * (time.monotonic() - now))
    finally:
        keep()
    if unreadable and target.name not in project.layers:
        raise StudioError(unreadable[0])
    project.notices += unreadable
    return target.name


def coverage(project: Project, layer: str) -> int:
    """The number of images for which a layer has boundaries or a mask."""
    return sum(bool(entry.region if isinstance(entry, Failure) else entry) for entry in project.entries(layer))


def _limits_in(settings: dict) -> SizeLimits | None:
    return SizeLimits(**settings["limits"]) if settings.get("limits") else None


def _layer_to_fill(project: Project, name: str, method: str, limits: SizeLimits | None) -> Layer:
    begun = project.layers.get(name)
    if begun and begun.settings.get("method") == method and limits in (None, _limits_in(begun.settings)):
        return begun
    project.check_new_name(name)
    if limits is None and registry.takes_limits(method):
        limits = suggest_limits(project)
    provenance = f"segmented by {method}, Iris Studio {__version__}" + (f", {limits}" if limits else "")
    return Layer(name, Kind.ALGORITHM, provenance, settings={"method": method, "limits": limits and asdict(limits)})


def _plan_merge(project: Project, path: Path, layer: str | None) -> ImportPlan:
    """A colleague's layer. Images are the same when their bytes are, whatever their names."""
    with Project.open(path, write=False) as theirs:
        if layer is None and len(theirs.layers) != 1:
            raise StudioError(f"{path}: say which of its layers to take: {', '.join(theirs.layers) or 'it has none'}.")
        layer = layer or next(iter(theirs.layers))
        entries, note = theirs.entries(layer), f"Their layer “{layer}”: {theirs.provenance(layer)}"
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
