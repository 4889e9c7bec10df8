"""The command that brings a layer in."""

from pathlib import Path
from typing import Annotated

import typer

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    JsonOption,
    ProjectArgument,
    opened,
    progress_bar,
    report,
    say,
)


def import_(
    path: ProjectArgument,
    source: Annotated[Path, typer.Argument(metavar="PATH", help="A file, a folder, an archive, or another project.")],
    layer: Annotated[str, typer.Option(metavar="NAME", help="The new layer's name.")],
    format: Annotated[str | None, typer.Option(metavar="NAME", help="By default it is recognised.")] = None,
    ground_truth: Annotated[bool, typer.Option("--ground-truth", help="Mark the layer as ground truth.")] = False,
    mask_value: Annotated[
        int | None, typer.Option(metavar="V", help="The masks' pixel value for iris, if that is in doubt.")
    ] = None,
    from_layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="The layer to take from another project.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would match, and change nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add a layer from another tool's boundaries or masks."""
    from iris_studio.project.layering import add_planned, plan_layer

    with opened(path, write=not dry_run) as project:
        project.check_new_name(layer)
        with progress_bar("Importing") as progress:
            plan = plan_layer(
                project, source, format=format, mask_value=mask_value, from_layer=from_layer, progress=progress
            )
        if not dry_run:
            add_planned(project, plan, source, layer=layer, ground_truth=ground_truth)
        for line in (*plan.notes, *(f"Not used: {item.path}: {item.reason}" for item in plan.unmatched)):
            say(line)
        done = "Would import" if dry_run else "Imported"
        say(
            f"{done} {len(plan.entries):,} of {counted(len(project), 'image')} into “{layer}”, as format {plan.format}."
        )
        if as_json:
            unmatched = {item.path: item.reason for item in plan.unmatched}
            report(True, {"format": plan.format, "matched": plan.sources, "unmatched": unmatched}, [])
