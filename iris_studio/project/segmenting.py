"""Runs a segmenter over a project."""

import operator
import time
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from iris_studio import __version__
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, cores, map_threads, silent
from iris_studio.base.processes import worker_processes
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.segmentation import Entry
from iris_studio.project.contents import Kind, Layer
from iris_studio.project.project import Project, packed
from iris_studio.segmenters import registry
from iris_studio.segmenters.registry import SizeLimits

WORTH_PROCESSES = 800
"""Fewer images are done before worker processes have repaid their start."""
_SECONDS_BETWEEN_SAVES = 15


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
    processes: bool = False,
    progress: Progress = silent,
) -> str:
    """Segment every image into a layer, and return its name. A run that was stopped goes on where it left off.

    With `processes`, a large batch scales to more cores. The calling script must then guard its `__main__`.
    """
    project.require_writer()
    registry.check_method(method)
    if limits and not registry.takes_limits(method):
        raise StudioError(f"The method “{method}” takes no size limits.")
    target = _layer_to_fill(project, layer or method, method, limits)
    limits = _limits_in(target.settings)
    todo = [index for index in range(len(project)) if index not in target.entries]
    found: dict[int, Entry] = {}
    find = partial(registry.segment_image, method=method, limits=limits)
    apart = processes and cores() > 1 and len(todo) >= WORTH_PROCESSES

    def run(index: int) -> Entry | StudioError:
        try:
            return call(find, project.pixels(index))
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
        with worker_processes() if apart else nullcontext(operator.call) as call:
            # A second thread for each worker has its next image ready.
            results = map_threads(run, todo, progress, chunk=2, threads=cores() * (1 + apart))
            with closing(results):
                for index, result in zip(todo, results, strict=True):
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
