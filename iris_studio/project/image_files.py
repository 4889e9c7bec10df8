"""Where a project's image files are, and whether they still are what they were."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.images import ImageInfo, scan_images
from iris_studio.project.contents import Contents, Location
from iris_studio.project.project import Project
from iris_studio.project.store.image_store import file_bytes


@dataclass(frozen=True)
class ImageCheck:
    missing: list[int]
    changed: list[int]
    messages: list[str]


def check_images(project: Project, progress: Progress = silent) -> ImageCheck:
    """Find missing and changed files. A changed image gets its new hash, so nothing computed from the old is used."""
    contents = project.contents
    folder = project.path.parent
    missing, touched = [], []
    for index, location in enumerate([] if contents.embedded else contents.locations):
        try:
            status = (folder / location.path).stat()
            if (status.st_size, status.st_mtime_ns) != location[1:]:
                touched.append(index)
        except (OSError, ValueError):
            missing.append(index)

    def rehash(index: int) -> tuple[ImageInfo, Location]:
        info, path = contents.images[index], folder / contents.locations[index].path
        try:
            location, data = locate(project.path, path), file_bytes(path)
        except (StudioError, OSError):
            return info, contents.locations[index]
        return replace(info, digest=hashlib.sha256(data).hexdigest()), location

    fresh = dict(zip(touched, map_threads(rehash, touched, progress, chunk=32), strict=True))
    changed = [index for index in touched if fresh[index][0] != contents.images[index]]
    if fresh:
        project.revise(lambda old: _with_files(old, fresh))
    messages = [
        f"{len(which):,} of {len(contents.images):,} images {what}, such as {contents.images[which[0]].name}. {then}"
        for which, what, then in (
            (missing, "are missing", "If they have moved, relink the project."),
            (changed, "have changed since they were added", "Results are computed anew; check their boundaries."),
        )
        if which
    ]
    return ImageCheck(missing, changed, messages)


def relink(project: Project, folder: Path, progress: Progress = silent) -> int:
    """Point missing images at the files under `folder` that have their hash. Returns how many were found."""
    project.require_writer()
    missing = check_images(project).missing
    found, _ = scan_images(folder, progress)
    by_name = {image.name: image for image in found}
    by_digest = {image.digest: image for image in found}
    moved = {}
    for index in missing:
        info = project.images[index]
        if twin := info if by_name.get(info.name) == info else by_digest.get(info.digest):
            moved[index] = info, locate(project.path, folder.resolve() / twin.name)
    if moved:
        project.restructure(lambda old: _with_files(old, moved))
    return len(moved)


def save_copy(project: Project, path: Path) -> None:
    """Write the project as it is now under another name, with its own id and its paths seen from there."""
    contents, folder = project.contents, project.path.parent
    locations = [
        location._replace(path=_relative(path.resolve(), folder / location.path)) for location in contents.locations
    ]
    Project.create(path, replace(contents, locations=locations, id=Contents().id), images=project.store).close()


def _relative(project: Path, image: Path) -> str:
    try:
        return Path(os.path.relpath(image, project.parent)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return image.as_posix()


def locate(project: Path, image: Path) -> Location:
    status = image.stat()
    return Location(_relative(project, image), status.st_size, status.st_mtime_ns)


def _with_files(contents: Contents, files: dict[int, tuple[ImageInfo, Location]]) -> Contents:
    images, locations = list(contents.images), list(contents.locations)
    for index, (info, location) in files.items():
        images[index], locations[index] = info, location
    return replace(contents, images=images, locations=locations)
