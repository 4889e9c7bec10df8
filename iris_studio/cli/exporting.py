"""The command that writes a layer out."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    EnhanceOption,
    FeatureOption,
    GalleryOption,
    LayerOption,
    MasksOption,
    PairsOption,
    ProbeOption,
    ProjectArgument,
    ShiftsOption,
    WhereOption,
    opened,
    pairing_of,
    progress_bar,
    say,
)
from iris_studio.cli.signatures import Argument, Option


def export(
    path: ProjectArgument,
    dest: Annotated[Path, Argument(metavar="DEST", help="The file or folder to write.")],
    layer: LayerOption,
    format: Annotated[
        str,
        Option(
            metavar="NAME",
            help="csv, irisseg, osiris, labelme, cvat, coco, masks, classes, textures, codes, "
            "table, pyeer, bob or bob-bio.",
        ),
    ],
    truth: Annotated[str | None, Option(metavar="NAME", help="Ground truth for the table's P, R and F.")] = None,
    feature: FeatureOption = None,
    shifts: ShiftsOption = None,
    masks: MasksOption = None,
    enhance: EnhanceOption = False,
    where: WhereOption = None,
    gallery: GalleryOption = None,
    probe: ProbeOption = None,
    pairs: PairsOption = None,
    accepted: Annotated[bool, Option("--accepted", help="Only the images accepted in this layer.")] = False,
    with_images: Annotated[bool, Option("--with-images", help="Add each image as x.png.")] = False,
    split: Annotated[
        str | None,
        Option(metavar="70,15,15", help="Shares for train, validation and test. No subject is in two of them."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives another split.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist.")] = False,
) -> None:
    """Write a layer in another tool's format. That may be boundaries, masks, textures, codes or scores."""
    from iris_studio.analysis import exporting
    from iris_studio.formats.splitting import parse_shares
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
            pairing=pairing_of(where, gallery, probe, pairs),
            accepted=accepted,
            with_images=with_images,
            split=None if split is None else parse_shares(split),
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    say(f"Wrote {counted(len(written), 'file')} to {dest}.")


COMMANDS = [export]
