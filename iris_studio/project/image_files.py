"""Where a project's image files are, and whether they still are what they were."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.images import ImageInfo, decode_image, scan_images
from iris_studio.project.changes import Change, Location
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.project.store.image_store import file_bytes

_NAMED = 20


@dataclass(frozen=True)
class ImageCheck:
    missing: list[int]
    changed: list[int]
    """Those whose change this check has found. `Contents.outdated` has all that still matter."""
    messages: list[str]


def check_images(project: Project, progress: Progress = silent) -> ImageCheck:
    """Find missing and changed files.

    A changed image gets its new hash, so nothing computed from the old one is used. The entries made on the old one
    are set aside, which leaves it uncovered until it is segmented or drawn again.
    """
    contents, folder = project.contents, project.path.parent
    missing, touched, start = [], [], str(folder)
    for index, location in enumerate([] if contents.embedded else contents.locations):
        try:
            status = os.stat(os.path.join(start, location.path))  # noqa: PTH116, PTH118 (a third of the time of Path)
            if (status.st_size, status.st_mtime_ns) != (location.size, location.modified):
                touched.append(index)
        except (OSError, ValueError):
            missing.append(index)

    def look_again(index: int) -> tuple[ImageInfo, Location] | None:
        info, path = contents.images[index], folder / contents.locations[index].path
        try:
            location, data = locate(project.path, path), file_bytes(path)
            if (digest := hashlib.sha256(data).hexdigest()) != info.digest:
                height, width = decode_image(data, info.name).shape[:2]
                earlier = (old for layer in contents.layers.values() if (old := layer.outdated.get(index)))
                info = next(
                    (old for old in earlier if old.digest == digest), ImageInfo(info.name, width, height, digest)
                )
        except (StudioError, OSError):
            return None  # Whatever reads it will name the cause.
        return info, location

    looked = zip(touched, map_threads(look_again, touched, progress, chunk=32), strict=True)
    if fresh := {index: file for index, file in looked if file}:
        project.take_note(Change(files=fresh))
    changed = [index for index, (info, _) in fresh.items() if info.digest != contents.images[index].digest]
    set_aside = (
        "Those boundaries are set aside, and count in no figure. Segment or draw these images again or, if the eyes "
        "have not moved, run `relink --keep-boundaries`."
    )
    messages = [
        f"{len(which):,} of {len(contents.images):,} images {what}: {_names(contents, which)}. {then}"
        for which, what, then in (
            (missing, "are missing", "If they have moved, relink the project."),
            (project.contents.outdated(), "have changed since their boundaries were found", set_aside),
        )
        if which
    ]
    return ImageCheck(missing, changed, messages)


def keep_boundaries(project: Project) -> int:
    """Let the entries of changed images count again, where the size is the same. Returns the number of images."""
    contents, layers, kept = project.contents, {}, set()
    for layer in contents.layers.values():
        resized = {
            image: old
            for image, old in layer.outdated.items()
            if (old.width, old.height) != (contents.images[image].width, contents.images[image].height)
        }
        if resized != layer.outdated:
            layers[layer.name] = replace(layer, outdated=resized)
            kept |= layer.outdated.keys() - resized.keys()
    if layers:
        project.apply(Change(layers=layers))
    return len(kept)


def relink(project: Project, folder: Path, progress: Progress = silent) -> int:
    """Point missing images at the files under `folder` that have their hash. Returns how many were found."""
    project.require_writer()
    missing = check_images(project).missing
    found, _ = scan_images(folder, progress)
    by_name = {(image.name, image.digest): image for image in found}
    by_digest = {image.digest: image for image in found}
    moved = {}
    for index in missing:
        info = project.images[index]
        if twin := by_name.get((info.name, info.digest)) or by_digest.get(info.digest):
            moved[index] = info, locate(project.path, folder.resolve() / twin.name)
    if moved:
        project.apply(Change(files=moved))
    return len(moved)


def save_copy(project: Project, path: Path) -> None:
    """Write the project as it is now under another name, with its paths seen from there."""
    Project.create(path, seen_from(path, project), images=project.store).close()


def seen_from(path: Path, project: Project) -> Contents:
    """The project's contents, with its images' paths as a project at `path` needs them."""
    contents, folder, path = project.contents, project.path.parent, path.resolve()
    locations = [
        replace(location, path=location.path and _relative(path, folder / location.path))
        for location in contents.locations
    ]
    return replace(contents, locations=locations)


def _relative(project: Path, image: Path) -> str:
    try:
        return Path(os.path.relpath(image, project.parent)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return image.as_posix()


def locate(project: Path, image: Path) -> Location:
    status = image.stat()
    return Location(_relative(project, image), status.st_size, status.st_mtime_ns)


def _names(contents: Contents, images: list[int]) -> str:
    names = ", ".join(contents.images[image].name for image in images[:_NAMED])
    return names + " and more, which `info --json` lists" * (len(images) > _NAMED)
