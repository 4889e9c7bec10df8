"""Runs a segmenter over a project."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, cores, map_threads, silent
from iris_studio.base.processes import worker_processes
from iris_studio.base.wording import counted
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.segmentation import Entry, Failure
from iris_studio.project.changes import Change
from iris_studio.project.image_files import check_images
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project
from iris_studio.project.provenance import Provenance, Way
from iris_studio.segmenters import registry
from iris_studio.segmenters.registry import Crash, Model, SizeLimits

if TYPE_CHECKING:
    from iris_studio.segmenters.models.probing import ModelOptions

WORTH_PROCESSES = 800
"""Fewer images are done before worker processes have repaid their start."""
_SECONDS_BETWEEN_CHECKPOINTS = 3
_HOPELESS_CRASHES = 20
_MODEL_SAMPLE = 20
LESSONS = "learned from/"
"""With a model's digest, the setting that says which layer and images it learned from."""


def suggest_limits(project: Project) -> SizeLimits:
    """Size limits found from images all over the project."""
    return registry.estimate_limits(_sample(project, registry.SAMPLE_SIZE))


def open_model(project: Project, path: str | os.PathLike[str], options: ModelOptions | None = None) -> Model:
    """A learned model or a user's own ONNX network, whose way of running is tried out on the project's images."""
    from iris_studio.segmenters.models.loading import load_model
    from iris_studio.segmenters.models.probing import ModelOptions

    return load_model(os.fspath(path), _sample(project, _MODEL_SAMPLE), options or ModelOptions())


def segment_one(project: Project, image: int, method: str, *, hint: Point | None = None) -> Entry:
    """Run a method on one image, with the size limits of this project's own run of it, if there was one."""
    runs = (layer.settings for layer in project.layers.values() if layer.settings.get("method") == method)
    return registry.segment_image(project.pixels(image), method, limits=_limits_in(next(runs, {})), hint=hint)


def by_segmenter(method: str | Model, limits: SizeLimits | None = None) -> Provenance:
    """The provenance of what a method finds."""
    version = "" if isinstance(method, Model) and not method.digest else registry.method_version(method)
    detail = method.description if isinstance(method, Model) else str(limits or "")
    return Provenance(Way.SEGMENTER, str(method), version, detail)


def segment(
    project: Project,
    method: str | Model | Callable[..., Any] = registry.DEFAULT_METHOD,
    *,
    model: str | os.PathLike[str] | None = None,
    layer: str | None = None,
    limits: SizeLimits | None = None,
    processes: bool = False,
    progress: Progress = silent,
) -> str:
    """Segment every image into a layer, and return its name.

    Run again, it takes up what the layer lacks: where a stopped run left off, images that were added or have changed,
    and those on which the method crashed.

    Parameters
    ----------
    method
        The name of a built-in segmenter or a plug-in; or a function like a plug-in's, which takes a uint8 image and
        returns a Segmentation, a Failure or a boolean mask. A function always fills a new layer.
    model
        An ONNX file, in place of a method: a learned model, or a network that gives a mask or classes.
    layer
        The layer's name. By default, the method's.
    limits
        The sizes to search, for a method that takes them. By default they are found from the images.
    processes
        Lets a large batch scale to more cores. The calling script must then guard its `__main__`.
    """
    project.require_writer()
    if model is not None:
        if method != registry.DEFAULT_METHOD:
            raise StudioError("Give a method or a model, not both.")
        method = open_model(project, model)
    elif callable(method):
        # What a function depends on cannot be known, so no two runs count as the same.
        name, processes = getattr(method, "__name__", type(method).__name__).strip("<>"), False
        method = Model(name, "", secrets.token_hex(8), "a Python function", method)
    registry.check_method(method)
    if limits and not registry.takes_limits(method):
        raise StudioError(f"The method “{method}” takes no size limits.")
    check_images(project)
    filling = _Filling(project, _layer_to_fill(project, layer or default_name(method), method, limits), method)
    todo = filling.lacking()
    find = partial(registry.segment_image, method=method, limits=_limits_in(filling.layer.settings))
    apart = processes and cores() > 1 and len(todo) >= WORTH_PROCESSES

    def run(image: int) -> Entry | StudioError:
        try:
            return call(project.pixels(image))
        except StudioError as error:
            return error

    try:
        with worker_processes(find) if apart else nullcontext(find) as call:
            # A second thread for each worker has its next image ready.
            results = map_threads(run, todo, progress, chunk=2, threads=cores() * (1 + apart))
            with closing(results):
                for image, result in zip(todo, results, strict=True):
                    filling.take(image, result)
    finally:
        filling.checkpoint()
    filling.finish()
    return filling.layer.name


class _Filling:
    """One run's results on their way into a layer. A checkpoint is one line of the journal, so edits never wait."""

    def __init__(self, project: Project, layer: Layer, method: str | Model) -> None:
        self.layer = layer
        self._project = project
        self._made = by_segmenter(method, _limits_in(layer.settings))
        self._lesson = project.contents.settings.get(LESSONS + method.digest, {}) if isinstance(method, Model) else {}
        self._examples = set(self._lesson.get("images", ()))
        self._begun = layer.name in project.layers
        self._found: dict[int, Entry] = {}
        self._crashes: list[str] = []
        self._works = False
        """Whether the method has answered in this run. Until it has, its crashes say nothing about the images."""
        self._unreadable: list[str] = []
        self._due = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS

    def lacking(self) -> list[int]:
        layer = self.layer
        images = range(len(self._project))
        return [image for image in images if not layer.holds(image) or layer.provenance_of(image).crashed]

    def take(self, image: int, result: Entry | StudioError) -> None:
        # An unreadable image gets no entry, so that a run after a relink takes it up.
        if isinstance(result, StudioError):
            self._unreadable.append(str(result))
            return
        if isinstance(result, Crash) and self.layer.holds(image):
            return  # The layer has its crash from an earlier run.
        self._found[image] = result
        if isinstance(result, Crash):
            self._crashes.append(f"{self._project.images[image].name}: {result.reason}")
        else:
            self._works = True
        if not self._works and len(self._crashes) >= _HOPELESS_CRASHES:
            self.finish()
        if time.monotonic() > self._due:
            self.checkpoint()
            self._due = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS

    def checkpoint(self) -> None:
        if not (self._works and self._found):
            return
        project, found, self._found = self._project, self._found, {}
        there = project.layers.get(self.layer.name)
        if self._begun and (there is None or there.id != self.layer.id):
            raise StudioError(f"The layer “{self.layer.name}” was removed while it was being filled.")
        if there and not self._begun:
            self.layer = replace(self.layer, name=project.free_name(there.name))
            project.notices.append(f"A layer “{there.name}” was made meanwhile, so this one is “{self.layer.name}”.")
        provenances = {image: self._provenance(image, entry) for image, entry in found.items()}
        entries = {
            image: Failure(entry.reason) if isinstance(entry, Crash) else entry for image, entry in found.items()
        }
        new = {} if self._begun else {self.layer.name: self.layer}
        project.apply(Change("", self.layer.name, entries=entries, provenances=provenances, layers=new, computed=True))
        self._begun = True

    def _provenance(self, image: int, entry: Entry) -> Provenance:
        if isinstance(entry, Crash):
            return replace(self._made, crashed=True)
        if self._project.images[image].digest not in self._examples:
            return self._made
        # Agreement with the layer that the model learned this very image from proves nothing.
        teacher = self._project.layers.get(self._lesson["layer"])
        truth = bool(teacher and teacher.role == Role.GROUND_TRUTH)
        return replace(self._made.copied(self._lesson["layer"], truth=truth), learned=True)

    def finish(self) -> None:
        project, method = self._project, self._made.source
        if self._crashes and not self._works:
            raise StudioError(f"Nothing was stored, as “{method}” crashed on each image it tried. {self._crashes[0]}.")
        if not self._begun:
            raise StudioError(self._unreadable[0])
        project.notices += self._unreadable
        if self._crashes:
            project.notices.append(
                f"“{method}” crashed on {counted(len(self._crashes), 'image')}. They count as failed until another "
                f"run does better. {self._crashes[0]}."
            )
        versions = {record.version for record in project.layers[self.layer.name].provenances.values()}
        if versions - {self._made.version}:
            project.notices.append(
                f"“{self.layer.name}” keeps what another version of “{method}” found. Name a new layer to start afresh."
            )
        project.save()


def _limits_in(settings: dict) -> SizeLimits | None:
    return SizeLimits(**settings["limits"]) if settings.get("limits") else None


def default_name(method: str | Model) -> str:
    """Of the layer that a method fills."""
    return method.name.removesuffix(".onnx") if isinstance(method, Model) else method


def _sample(project: Project, count: int) -> Iterator[np.ndarray]:
    """Readable images from all over the project."""
    for index in np.unique(np.linspace(0, len(project) - 1, count).astype(int)).tolist():
        with suppress(StudioError):
            yield project.pixels(index)


def _layer_to_fill(project: Project, name: str, method: str | Model, limits: SizeLimits | None) -> Layer:
    settings: dict[str, Any] = {"method": str(method)}
    if isinstance(method, Model):
        settings |= {"model": method.results_key, "sha256": method.digest}
    if begun := project.layers.get(name):
        same = begun.settings.get("model") == settings.get("model")
        same = same and ("model" in settings or begun.settings.get("method") == method)
        if same and limits in (None, _limits_in(begun.settings)):
            return begun
        if isinstance(method, Model) and method.digest and begun.settings.get("sha256"):
            raise StudioError(f"The layer “{name}” holds another model's results. Name a new layer for this one.")
    project.check_new_name(name)
    if limits is None and registry.takes_limits(method):
        limits = suggest_limits(project)
    return Layer(name, author=project.author, settings=settings | {"limits": limits and asdict(limits)})
