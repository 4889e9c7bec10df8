"""The command that writes a layer out."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    EnhanceOption,
    FeatureOption,
    LayerOption,
    MasksOption,
    ProjectArgument,
    ShiftsOption,
    opened,
    progress_bar,
    say,
)

if TYPE_CHECKING:
    pass


def export(
    path: ProjectArgument,
    dest: Annotated[Path, typer.Argument(metavar="DEST", help="The file or folder to write.")],
    layer: LayerOption,
    format: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="csv, irisseg, osiris, labelme, cvat, coco, masks, textures, codes, table, pyeer or bob.",
        ),
    ],
    truth: Annotated[str | None, typer.Option(metavar="NAME", help="Ground truth for the table's P, R and F.")] = None,
    feature: FeatureOption = None,
    shifts: ShiftsOption = None,
    masks: MasksOption = None,
    enhance: EnhanceOption = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")] = False,
) -> None:
    """Write a layer in another tool's format. That may be boundaries, masks, textures, codes or scores."""
    from iris_studio.analysis import exporting
    from iris_studio.recognition.matcher import Matcher

    matcher = Matcher.of(feature, shifts=shifts, masks=masks, enhance=enhance)
    with opened(path) as project, progress_bar("Exporting") as progress:
        written = exporting.export(
            project,
            dest,
            layer=layer,
            format=format,
            truth=truth,
            matcher=matcher,
            overwrite=overwrite,
            progress=progress,
        )
    say(f"Wrote {counted(len(written), 'file')} to {dest}.")


COMMANDS = [export]
