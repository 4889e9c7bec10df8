"""Commands that compute layers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    JsonOption,
    ProjectArgument,
    opened,
    progress_bar,
    report,
    say,
)
from iris_studio.cli.signatures import Option

if TYPE_CHECKING:
    from iris_studio.project.project import Project
    from iris_studio.segmenters.registry import Model

_FAILURES_LISTED = 20


def segment(
    path: ProjectArgument,
    method: Annotated[str, Option(metavar="NAME", help="auto, caht, wahet, ifpp, osiris, gst, or a plug-in.")] = "auto",
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="A learned model, or your own ONNX network.")
    ] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="By default, the method's or model's name.")] = None,
    limits: Annotated[
        tuple[float, float, float, float] | None,
        Option(
            metavar="P P I I",
            help="Least and greatest diameters of the pupil, then the iris. Default: found from the images.",
        ),
    ] = None,
    size: Annotated[
        tuple[int, int] | None, Option(metavar="W H", help="Your network's input, where its file leaves it open.")
    ] = None,
    scaling: Annotated[str | None, Option(metavar="NAME", help="Of its input's values. Default: found.")] = None,
    iris_class: Annotated[int | None, Option(metavar="N", help="Of its output, from 0. Default: found.")] = None,
    bgr: Annotated[bool | None, Option("--bgr/--rgb", help="Its order of colours. Default: found.")] = None,
) -> None:
    """Find the iris in every image. A run that was stopped goes on where it left off."""
    from iris_studio.geometry.segmentation import Failure
    from iris_studio.project import segmenting
    from iris_studio.segmenters.registry import SizeLimits

    options = size, scaling, iris_class, bgr
    if model and method != "auto":
        raise StudioError("Give a --method or a --model, not both.")
    if not model and options != (None,) * len(options):
        raise StudioError("--size, --scaling, --iris-class and --bgr describe a --model, and none was given.")
    with opened(path, write=True) as project:
        chosen = _opened_model(project, model, *options) if model else method
        with progress_bar(f"Segmenting with {chosen}") as progress:
            name = segmenting.segment(
                project, chosen, layer=layer, limits=limits and SizeLimits(*limits), processes=True, progress=progress
            )
        entries = zip(project.images, project.entries(name), strict=True)
        failures = [f"Failed: {image.name}: {entry.reason}" for image, entry in entries if isinstance(entry, Failure)]
        for line in failures[:_FAILURES_LISTED]:
            say(line)
        if len(failures) > _FAILURES_LISTED:
            say("… `iris-studio outliers` lists every failure.")
        _say_coverage(project, name)


def learn(
    path: ProjectArgument,
    layer: Annotated[str, Option(metavar="NAME", help="Its drawn, imported, corrected or accepted images.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The ONNX file to write, for `segment --model`.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Tune auto to a layer's examples: this sensor's look and this annotator's style."""
    from iris_studio.project import learning

    with opened(path, write=True, required=False) as project:
        with progress_bar("Learning") as progress:
            learned = learning.learn(project, layer, out, overwrite=overwrite, progress=progress)
        proposed = [project.images[image].name for image in learning.worth_correcting(project.contents, layer)]
    say(f"Wrote {out}. {learning.BIOMETRIC * learned.gained}")
    data = {
        name: getattr(learned, name) for name in ("examples", "held_out", "by_subject", "before", "after", "gained")
    }
    lines = [str(learned), *[f"Worth correcting next: {', '.join(proposed)}"] * bool(proposed)]
    report(as_json, data | {"correct_next": proposed}, lines)


def consensus(
    path: ProjectArgument,
    layer: Annotated[list[str], Option(metavar="NAME", help="Give two or more.")],
    into: Annotated[str, Option(metavar="NAME", help="The new layer's name.")],
    by: Annotated[
        str | None, Option(metavar="curves|pixels", help="Default: pixels where there are masks, else curves.")
    ] = None,
) -> None:
    """Fuse several layers into a new one."""
    from iris_studio.project.consensus import consensus

    with opened(path, write=True) as project:
        with progress_bar("Fusing") as progress:
            consensus(project, layer, into, by=by, processes=True, progress=progress)
        _say_coverage(project, into)


def _opened_model(project: Project, path: Path, *options: Any) -> Model:
    from iris_studio.project.segmenting import open_model
    from iris_studio.segmenters.models.probing import ModelOptions, UnclearModel

    try:
        return open_model(project, path, ModelOptions(*options))
    except UnclearModel as error:
        asked = " and ".join(f"--{name.replace('_', '-')}" for name in error.options)
        raise StudioError(f"{error} Give {asked}." if asked else str(error)) from error


def _say_coverage(project: Project, layer: str) -> None:
    covered = f"{project.coverage(layer):,} of {counted(len(project), 'image')}"
    say(f"“{layer}” has boundaries for {covered} ({project.provenance(layer)}).")


COMMANDS = [segment, learn, consensus]
