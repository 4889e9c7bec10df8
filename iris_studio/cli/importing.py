"""The command that brings a layer in."""

import re
from pathlib import Path
from typing import Annotated

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.columns import ColumnsOption, parse_columns
from iris_studio.cli.common import (
    JsonOption,
    ProjectArgument,
    opened,
    progress_bar,
    report,
    say,
)
from iris_studio.cli.signatures import Argument, Option

_PAIR = r"([^=]+)=([^=,]+)(?:,|$)"


def import_(
    path: ProjectArgument,
    source: Annotated[Path, Argument(metavar="PATH", help="A file, a folder, an archive, or another project.")],
    layer: Annotated[str, Option(metavar="NAME", help="The new layer's name.")],
    format: Annotated[str | None, Option(metavar="NAME", help="By default it is recognised.")] = None,
    ground_truth: Annotated[bool, Option("--ground-truth", help="Mark the layer as ground truth.")] = False,
    mask_value: Annotated[
        int | None, Option(metavar="V", help="The masks' pixel value for iris, if that is in doubt.")
    ] = None,
    columns: ColumnsOption = None,
    label_roles: Annotated[
        list[str] | None,
        Option("--map", metavar="LABEL=ROLE,…", help="What a label, or a folder or suffix of masks, stands for."),
    ] = None,
    missing: Annotated[
        str | None,
        Option(metavar="failed|uncovered", help="What images that it lacks are. Default: failed, up to 5%."),
    ] = None,
    from_layer: Annotated[str | None, Option(metavar="NAME", help="The layer to take from another project.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would match, and change nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add a layer from another tool's boundaries or masks."""
    from iris_studio.project.layering import add_planned, lacking, plan_layer

    with opened(path, write=not dry_run) as project:
        project.check_new_name(layer)
        with progress_bar("Importing") as progress:
            plan = plan_layer(
                project,
                source,
                format=format,
                mask_value=mask_value,
                columns=parse_columns(columns),
                labels=_parse_map(label_roles or []),
                from_layer=from_layer,
                progress=progress,
            )
        left = lacking(project, plan, missing)
        if not dry_run:
            add_planned(project, plan, source, layer=layer, ground_truth=ground_truth, missing=missing)
        stated = plan.stated and f"The files say of their origin: “{plan.stated}”"
        for line in filter(None, (stated, *plan.notes, *(f"Not used: {each}" for each in plan.left_out()), str(left))):
            say(line)
        done = "Would import" if dry_run else "Imported"
        say(
            f"{done} {len(plan.entries):,} of {counted(len(project), 'image')} into “{layer}”, as format {plan.format}."
        )
        if as_json:
            result = {
                "format": plan.format,
                "matched": plan.sources,
                "unmatched": {item.path: item.reason for item in plan.unmatched},
                "unknown_labels": plan.unknown_labels,
                "failed": [project.images[image].name for image in left.failed],
                "uncovered": [project.images[image].name for image in left.uncovered],
            }
            report(True, result, [])


def _parse_map(options: list[str]) -> dict[str, str]:
    """The role of each label. A label may hold commas, and a role may not."""
    roles: dict[str, str] = {}
    for option in options:
        if not re.fullmatch(f"(?:{_PAIR})+", option):
            raise StudioError(f"--map takes LABEL=ROLE,…, such as Pupila=pupil, and not “{option}”.")
        roles |= {label.strip(): role.strip() for label, role in re.findall(_PAIR, option)}
    return roles


COMMANDS = [import_]
