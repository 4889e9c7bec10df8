"""Commands that tidy a project, and that bring two together."""

from pathlib import Path
from typing import Annotated

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.common import ProjectArgument, opened, say
from iris_studio.cli.signatures import Argument, Option


def merge(
    path: ProjectArgument, other: Annotated[Path, Argument(metavar="OTHER", help="A colleague's project.")]
) -> None:
    """Bring in all of another project's work. Where both sides changed one thing, both are kept."""
    from iris_studio.project import merging

    with opened(path, write=True) as project:
        project.notices += merging.merge(project, other)


def layer(
    path: ProjectArgument,
    name: Annotated[str, Argument(metavar="LAYER")],
    rename: Annotated[str | None, Option(metavar="NAME", help="Give it this name.")] = None,
    copy: Annotated[str | None, Option(metavar="NAME", help="Make an editable copy with this name.")] = None,
    lock: Annotated[bool | None, Option("--lock/--unlock", help="Edits to a locked layer start a new one.")] = None,
    truth: Annotated[bool | None, Option("--ground-truth/--result", help="Its role.")] = None,
) -> None:
    """Rename, copy or lock a layer, or make it a ground truth."""
    from iris_studio.project import housekeeping
    from iris_studio.project.layers import Role

    if (rename, copy, lock, truth) == (None,) * 4:
        raise StudioError("Say what to do: --rename, --copy, --lock, --unlock, --ground-truth or --result.")
    with opened(path, write=True, check=False) as project:
        for new in (new for new in (rename, copy) if new is not None):
            project.check_new_name(new)
        if truth is not None:
            housekeeping.set_role(project, name, Role.GROUND_TRUTH if truth else Role.RESULT)
        if lock is not None:
            housekeeping.lock_layer(project, name, locked=lock)
        if copy is not None:
            housekeeping.copy_layer(project, name, copy)
            say(f"Copied “{name}” to “{copy}”.")
        if rename is not None:
            housekeeping.rename_layer(project, name, rename)
        now = project.layer(rename or name)
        say(f"“{now.name}” is a {now.role}, and is {'editable' if now.editable else 'locked'}.")


def remove(
    path: ProjectArgument,
    layer: Annotated[str | None, Option(metavar="NAME", help="The layer to remove.")] = None,
    image: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="An image, a folder of them, or a pattern such as '*/L/*'. Repeat for more."),
    ] = None,
    scores: Annotated[str | None, Option(metavar="NAME", help="Outside scores to remove, for good.")] = None,
) -> None:
    """Take a layer, some images or outside scores out of a project. No image's file is deleted."""
    from iris_studio.project import housekeeping
    from iris_studio.project.scores import remove_scores

    if [layer is not None, bool(image), scores is not None].count(True) != 1:
        raise StudioError("Name one of --layer, --image and --scores.")
    with opened(path, write=True, check=False) as project:
        if scores is not None:
            remove_scores(project, scores)
            say(f"Removed the scores “{scores}”.")
            return
        if layer is not None:
            housekeeping.remove_layer(project, layer)
        if chosen := {number for text in image or () for number in housekeeping.images_named(project, text)}:
            housekeeping.remove_images(project, chosen)
        what = counted(len(chosen), "image") if chosen else f"the layer “{layer}”"
        say(f"Removed {what}. `restore` undoes that, until you delete {housekeeping.removals_folder(project).name}.")


def restore(path: ProjectArgument) -> None:
    """Bring back the layer or the images that were removed last."""
    from iris_studio.project.housekeeping import restore_removed

    with opened(path, write=True, check=False) as project:
        say(f"Restored {restore_removed(project)}.")


COMMANDS = [merge, layer, remove, restore]
