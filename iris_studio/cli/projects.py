"""Commands that make and describe projects."""

from typing import Annotated

import typer

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    ImagesArgument,
    JsonOption,
    ProjectArgument,
    opened,
    progress_bar,
    report,
    say,
)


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


def relink(path: ProjectArgument, images: ImagesArgument) -> None:
    """Find a project's missing images, by their hashes, in a folder."""
    from iris_studio.project import image_files

    with opened(path, write=True, check=False) as project, progress_bar("Reading images") as progress:
        found = image_files.relink(project, images, progress)
        missing = len(image_files.check_images(project).missing)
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
