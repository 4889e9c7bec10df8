"""Commands that make and describe projects."""

from pathlib import Path
from typing import Annotated

import typer

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    IdentityOption,
    JsonOption,
    LabelsOption,
    PresetOption,
    ProjectArgument,
    opened,
    progress_bar,
    report,
    say,
    tell_notices,
)

ImagesArgument = Annotated[Path, typer.Argument(metavar="IMAGES", help="A folder of eye images. Subfolders count too.")]


def demo(
    path: ProjectArgument,
    eyes: Annotated[int, typer.Option(metavar="N")] = 40,
    captures: Annotated[int, typer.Option(metavar="K", help="Images of each eye.")] = 5,
    seed: Annotated[int, typer.Option(metavar="S")] = 0,
) -> None:
    """Write a project of generated eyes. It has the layers truth and auto."""
    from iris_studio.project.demo import create_demo

    with progress_bar("Generating and segmenting") as progress:
        create_demo(path, eyes=eyes, captures=captures, seed=seed, progress=progress).close()
    say(f"Wrote {path}: {counted(eyes * captures, 'image')} of {counted(eyes, 'eye')}.")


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


def relink(path: ProjectArgument, images: ImagesArgument) -> None:
    """Find a project's missing images, by their hashes, in a folder."""
    from iris_studio.project import catalogue

    with opened(path, write=True, check=False) as project, progress_bar("Reading images") as progress:
        found = catalogue.relink(project, images, progress)
        missing = len(catalogue.check_images(project).missing)
    if missing and not found:
        raise StudioError(f"{images} holds none of the {counted(missing, 'missing image')}.")
    say(f"Relinked {counted(found, 'image')}; {missing:,} still missing.")


def info(path: ProjectArgument, as_json: JsonOption = False) -> None:
    """Say what a project holds."""
    from iris_studio.project.catalogue import describe_identities

    with opened(path) as project:
        layers = {name: project.coverage(name) for name in project.layers}
        data = {
            "images": len(project),
            "eyes": len(set(project.identities) - {None}),
            "unidentified": project.identities.count(None),
            "excluded": len(project.contents.excluded()),
            "layers": layers,
            "provenance": {name: project.provenance(name) for name in layers},
            "edits": len(project.contents.history),
        }
        width = max(map(len, layers), default=0)
        lines = [f"{describe_identities(project.identities)}; {data['excluded']:,} excluded"]
        lines += [
            f"  {name:{width}}  {count:>7,} images  {project.layers[name].kind}: {project.provenance(name)}"
            for name, count in layers.items()
        ]
        report(as_json, data, lines)
