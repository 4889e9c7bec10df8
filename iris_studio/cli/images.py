"""Commands that take images in."""

from typing import Annotated

from iris_studio.base.wording import counted
from iris_studio.cli.columns import ColumnsOption, parse_columns
from iris_studio.cli.common import (
    IdentityOption,
    ImagesArgument,
    LabelsOption,
    PresetOption,
    ProjectArgument,
    opened,
    progress_bar,
    say,
    tell_notices,
)
from iris_studio.cli.signatures import Option


def new(
    path: ProjectArgument,
    images: ImagesArgument,
    preset: PresetOption = None,
    identity: IdentityOption = None,
    labels: LabelsOption = None,
    columns: ColumnsOption = None,
    embed: Annotated[bool, Option("--embed", help="Keep copies of the images inside the project.")] = False,
) -> None:
    """Make a project from a folder of images."""
    from iris_studio.formats.identity_types import describe_identities
    from iris_studio.project.catalogue import create_project

    with progress_bar("Reading images") as progress:
        project = create_project(
            path,
            images,
            preset=preset,
            identity=identity,
            labels=labels,
            columns=parse_columns(columns),
            embed=embed,
            progress=progress,
        )
    with project:
        tell_notices(project)
        say(f"Wrote {path}: {describe_identities(project.identities)}.")


def add(
    path: ProjectArgument,
    images: ImagesArgument,
    preset: PresetOption = None,
    identity: IdentityOption = None,
    labels: LabelsOption = None,
    columns: ColumnsOption = None,
) -> None:
    """Add a folder's images to a project. Their identities follow the project's rule, unless one is given."""
    from iris_studio.project.catalogue import add_folder

    with opened(path, write=True) as project, progress_bar("Reading images") as progress:
        added = add_folder(
            project,
            images,
            preset=preset,
            identity=identity,
            labels=labels,
            columns=parse_columns(columns),
            progress=progress,
        )
    say(f"Added {counted(added, 'image')}.")


COMMANDS = [new, add]
