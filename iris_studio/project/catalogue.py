"""Which images a project has, and whose eyes they show."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.base.wording import counted
from iris_studio.formats.folders import Skipped
from iris_studio.formats.identities import Identification, Identity, identify
from iris_studio.formats.images import MAX_IMAGES, ImageInfo, scan_images
from iris_studio.project.contents import Contents, Location
from iris_studio.project.image_files import locate
from iris_studio.project.project import Project, refuse_existing


@dataclass(frozen=True)
class Scan:
    folder: Path
    images: list[ImageInfo]
    skipped: list[Skipped]


def scan(folder: Path, progress: Progress = silent) -> Scan:
    images, skipped = scan_images(folder, progress)
    if not images:
        cause = f" {skipped[0].path}: {skipped[0].reason}." if skipped else ""
        raise StudioError(f"{folder} holds no readable image.{cause}")
    return Scan(folder.resolve(), images, skipped)


def create_project(
    path: str | os.PathLike[str],
    images: str | os.PathLike[str],
    *,
    preset: str | None = None,
    identity: str | None = None,
    labels: str | os.PathLike[str] | None = None,
    embed: bool = False,
    progress: Progress = silent,
) -> Project:
    """Make a project from a folder of images. Its `notices` say how identities were found and what was left out."""
    refuse_existing(Path(path))
    found = scan(Path(images), progress)
    named = identify(
        [image.name for image in found.images], preset=preset, pattern=identity, table=Path(labels) if labels else None
    )
    project = create_from_scan(Path(path), found, named.identities, embed=embed)
    project.notices += [f"Identities from {named.source}.", *named.notes, *left_out(found.skipped)]
    return project


def create_from_scan(path: Path, found: Scan, identities: list[Identity | None], *, embed: bool = False) -> Project:
    locations = [locate(path.resolve(), found.folder / image.name) for image in found.images]
    return Project.create(path, Contents(found.images, locations, identities, embedded=embed))


def left_out(skipped: list[Skipped]) -> list[str]:
    return [f"Left out {item.path}: {item.reason}" for item in skipped]


def new_images(project: Project, found: Scan) -> tuple[list[ImageInfo], list[Location]]:
    """The scanned images that the project lacks, under names that it does not use yet."""
    paths = {location.path for location in project.contents.locations}
    taken = {image.name: image.digest for image in project.images}
    # A folder inside the one that the project began with keeps its place in the names.
    first = Path(os.path.normpath(project.path.parent / project.contents.locations[0].path))
    root = first.parents[min(project.images[0].name.count("/"), len(first.parents) - 1)]
    prefix = (
        found.folder.relative_to(root)
        if found.folder.is_relative_to(root) and not project.contents.embedded
        else Path()
    )
    images, locations = [], []
    for image in found.images:
        location, name = locate(project.path, found.folder / image.name), (prefix / image.name).as_posix()
        while taken.get(name, image.digest) != image.digest:
            name = f"{found.folder.name}/{name}"
        if location.path not in paths and name not in taken:
            taken[name] = image.digest
            images.append(replace(image, name=name))
            locations.append(location)
    return images, locations


def add_images(
    project: Project, images: list[ImageInfo], locations: list[Location], identities: list[Identity | None]
) -> None:
    if len(project) + len(images) > MAX_IMAGES:
        raise StudioError(f"{project.path.name} would pass the limit of {MAX_IMAGES:,} images.")
    project.restructure(
        lambda old: replace(
            old, images=old.images + images, locations=old.locations + locations, identities=old.identities + identities
        )
    )


def add_folder(
    project: Project,
    images: str | os.PathLike[str],
    *,
    preset: str | None = None,
    identity: str | None = None,
    labels: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
) -> int:
    """Add the images of a folder that the project lacks, and return their number."""
    found = scan(Path(images), progress)
    added, locations = new_images(project, found)
    if added:
        known, names = ([image.name for image in each] for each in (project.images, added))
        named = identify_added(known, names, preset=preset, pattern=identity, table=Path(labels) if labels else None)
        add_images(project, added, locations, named.identities)
        project.notices += [f"Identities from {named.source}.", *named.notes]
    project.notices += left_out(found.skipped)
    return len(added)


def identify_added(known: list[str], added: list[str], **options: Any) -> Identification:
    """`identify` for new images. The known names go in too, as one new folder alone shows no scheme."""
    named = identify(known + added, **options)
    return replace(named, identities=named.identities[len(known) :])


def describe_identities(identities: list[Identity | None]) -> str:
    unknown = f", {count:,} of unknown identity" if (count := identities.count(None)) else ""
    return f"{counted(len(identities), 'image')} of {counted(len(set(identities) - {None}), 'eye')}{unknown}"
