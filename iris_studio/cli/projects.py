"""Commands that make and describe projects."""

from pathlib import Path
from typing import Annotated, Any

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    JsonOption,
    ProjectArgument,
    opened,
    progress_bar,
    report,
    say,
)
from iris_studio.cli.signatures import Argument, Option


def demo(
    path: ProjectArgument,
    eyes: Annotated[int, Option(metavar="N")] = 40,
    captures: Annotated[int, Option(metavar="K", help="Images of each eye.")] = 5,
    seed: Annotated[int, Option(metavar="S")] = 0,
) -> None:
    """Write a project of generated eyes. It has the layers truth and auto."""
    from iris_studio.project.demo import create_demo

    with progress_bar("Generating and segmenting") as progress:
        create_demo(path, eyes=eyes, captures=captures, seed=seed, progress=progress).close()
    say(f"Wrote {path}: {counted(eyes * captures, 'image')} of {counted(eyes, 'eye')}.")


def relink(
    path: ProjectArgument,
    images: Annotated[Path | None, Argument(metavar="[IMAGES]", help="Where the images are now.")] = None,
    keep_boundaries: Annotated[
        bool, Option("--keep-boundaries", help="Images have changed, but their eyes have not moved.")
    ] = False,
) -> None:
    """Find a project's missing images, by their hashes, in a folder."""
    from iris_studio.project import image_files

    if not (images or keep_boundaries):
        raise StudioError("Name the folder that holds the images now.")
    with opened(path, write=True, check=False) as project:
        if images:
            with progress_bar("Reading images") as progress:
                found = image_files.relink(project, images, progress)
        missing = len(image_files.check_images(project).missing)
        if keep_boundaries:
            say(f"Kept the boundaries of {counted(image_files.keep_boundaries(project), 'changed image')}.")
    if images and missing and not found:
        raise StudioError(f"{images} holds none of the {counted(missing, 'missing image')}.")
    if images:
        say(f"Relinked {counted(found, 'image')}; {missing:,} still missing.")


def info(path: ProjectArgument, as_json: JsonOption = False) -> None:
    """Say what a project holds."""
    from iris_studio.formats.identity_types import describe_identities
    from iris_studio.project.image_files import check_images

    with opened(path, check=False) as project:
        check = check_images(project)
        project.notices += check.messages
        contents = project.contents
        layers = {name: project.coverage(name) for name in project.layers}
        data: dict[str, Any] = {
            "images": len(project),
            "eyes": len(set(project.identities) - {None}),
            "unidentified": project.identities.count(None),
            "excluded": len(contents.exclusions),
            "layers": layers,
            "roles": {name: layer.role for name, layer in project.layers.items()},
            "provenance": {name: project.provenance(name) for name in layers},
            "attributes": list(contents.attributes),
            "scores": {name: each.description for name, each in contents.scores.items()},
            "edits": len(contents.history),
            "missing": [project.images[image].name for image in check.missing],
            "changed": [project.images[image].name for image in contents.outdated()],
        }
        width = max(map(len, layers), default=0)
        lines = [f"{describe_identities(project.identities)}; {data['excluded']:,} excluded"]
        lines += [f"Attributes: {', '.join(contents.attributes)}"] * bool(contents.attributes)
        lines += [
            f"  {name:{width}}  {count:>7,} images  {data['roles'][name]}: {data['provenance'][name]}"
            for name, count in layers.items()
        ]
        lines += [f"Outside scores “{name}”: {description}" for name, description in data["scores"].items()]
        report(as_json, data, lines)


COMMANDS = [demo, info, relink]
