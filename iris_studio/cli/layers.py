"""Commands that bring layers in and take them out."""

from pathlib import Path
from typing import Annotated

import typer

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    EnhanceOption,
    FeatureOption,
    JsonOption,
    LayerOption,
    MasksOption,
    ProjectArgument,
    ShiftsOption,
    opened,
    progress_bar,
    report,
    say,
)

_FAILURES_LISTED = 20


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
    from iris_studio.segmenters.limits import SizeLimits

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
        covered = f"{project.coverage(name):,} of {counted(len(project), 'image')}"
        say(f"“{name}” covers {covered} ({project.provenance(name)}).")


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
