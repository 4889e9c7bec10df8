"""Commands that compute layers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    ProjectArgument,
    opened,
    progress_bar,
    say,
)

if TYPE_CHECKING:
    from iris_studio.project.project import Project

_FAILURES_LISTED = 20


def segment(
    path: ProjectArgument,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="auto, caht, wahet, ifpp, osiris, gst, or a plug-in.")
    ] = "auto",
    layer: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the method's name.")] = None,
    limits: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(
            metavar="P P I I",
            help="Least and greatest diameters of the pupil, then the iris. Default: found from the images.",
        ),
    ] = None,
) -> None:
    """Find the iris in every image. A run that was stopped goes on where it left off."""
    from iris_studio.geometry.segmentation import Failure
    from iris_studio.project import segmenting
    from iris_studio.segmenters.registry import SizeLimits

    with opened(path, write=True) as project:
        with progress_bar(f"Segmenting with {method}") as progress:
            name = segmenting.segment(
                project, method, layer=layer, limits=limits and SizeLimits(*limits), processes=True, progress=progress
            )
        entries = zip(project.images, project.entries(name), strict=True)
        failures = [f"Failed: {image.name}: {entry.reason}" for image, entry in entries if isinstance(entry, Failure)]
        for line in failures[:_FAILURES_LISTED]:
            say(line)
        if len(failures) > _FAILURES_LISTED:
            say("… `iris-studio outliers` lists every failure.")
        _say_coverage(project, name)


def consensus(
    path: ProjectArgument,
    layer: Annotated[list[str], typer.Option(metavar="NAME", help="Give two or more.")],
    into: Annotated[str, typer.Option(metavar="NAME", help="The new layer's name.")],
    by: Annotated[
        str | None, typer.Option(metavar="curves|pixels", help="Default: pixels where there are masks, else curves.")
    ] = None,
) -> None:
    """Fuse several layers into a new one."""
    from iris_studio.project.consensus import consensus

    with opened(path, write=True) as project:
        with progress_bar("Fusing") as progress:
            consensus(project, layer, into, by=by, progress=progress)
        _say_coverage(project, into)


def _say_coverage(project: Project, layer: str) -> None:
    covered = f"{project.coverage(layer):,} of {counted(len(project), 'image')}"
    say(f"“{layer}” has boundaries for {covered} ({project.provenance(layer)}).")


COMMANDS = [segment, consensus]
