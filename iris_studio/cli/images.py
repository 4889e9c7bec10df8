"""Commands that take images in."""

from typing import Annotated

import typer

from iris_studio.base.wording import counted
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


def new(
    path: ProjectArgument,
    images: ImagesArgument,
    preset: PresetOption = None,
    identity: IdentityOption = None,
    labels: LabelsOption = None,
    embed: Annotated[bool, typer.Option("--embed", help="Keep copies of the images inside the project.")] = False,
) -> None:
    """Make a project from a folder of images."""
    from iris_studio.project.catalogue import create_project, describe_identities

    with progress_bar("Reading images") as progress:
        project = create_project(
            path, images, preset=preset, identity=identity, labels=labels, embed=embed, progress=progress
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
) -> None:
    """Add a folder's images to a project."""
    from iris_studio.project.catalogue import add_folder

    with opened(path, write=True) as project, progress_bar("Reading images") as progress:
        added = add_folder(project, images, preset=preset, identity=identity, labels=labels, progress=progress)
    say(f"Added {counted(added, 'image')}.")
