"""Which images a project has, and whose eyes they show."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.formats.columns import StatedColumns
from iris_studio.formats.folders import Skipped
from iris_studio.formats.identities import Identification, attribute_values, identify, identify_again
from iris_studio.formats.identity_types import IdentityRule
from iris_studio.formats.images import MAX_IMAGES, ImageInfo, scan_images
from iris_studio.formats.label_table import some_of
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
    columns: StatedColumns | None = None,
    embed: bool = False,
    progress: Progress = silent,
) -> Project:
    """Make a project from a folder of images. Its `notices` say how identities were found and what was left out."""
    refuse_existing(Path(path))
    found = scan(Path(images), progress)
    names, table = [image.name for image in found.images], Path(labels) if labels else None
    named = identify(names, preset=preset, pattern=identity, table=table, columns=columns)
    project = create_from_scan(Path(path), found, named, embed=embed)
    project.notices += [f"Identities from {named.source}.", *named.notes, *left_out(found.skipped)]
    return project


def create_from_scan(path: Path, found: Scan, named: Identification, *, embed: bool = False) -> Project:
    locations = [locate(path.resolve(), found.folder / image.name) for image in found.images]
    contents = Contents(
        found.images, locations, named.identities, attributes=named.attributes, identity_rule=named.rule, embedded=embed
    )
    return Project.create(path, contents)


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


def add_images(project: Project, images: list[ImageInfo], locations: list[Location], named: Identification) -> None:
    if len(project) + len(images) > MAX_IMAGES:
        raise StudioError(f"{project.path.name} would pass the limit of {MAX_IMAGES:,} images.")

    def grown(old: Contents) -> Contents:
        attributes = {
            name: attribute_values(
                [*old.attributes.get(name, [None] * len(old.images)), *named.attributes.get(name, [None] * len(images))]
            )
            for name in old.attributes | named.attributes
        }
        rule = old.identity_rule if any(old.identities) and old.identity_rule != IdentityRule() else named.rule
        guessed = (old.identity_rule.guessed and any(old.identities)) or (named.rule.guessed and any(named.identities))
        return replace(
            old,
            images=old.images + images,
            locations=old.locations + locations,
            identities=old.identities + named.identities,
            attributes=attributes,
            identity_rule=replace(rule, guessed=True) if guessed else rule,
        )

    project.restructure(grown)


def add_folder(
    project: Project,
    images: str | os.PathLike[str],
    *,
    preset: str | None = None,
    identity: str | None = None,
    labels: str | os.PathLike[str] | None = None,
    columns: StatedColumns | None = None,
    progress: Progress = silent,
) -> int:
    """Add the images of a folder that the project lacks, and return their number.

    With no `preset`, `identity` or `labels`, their identities follow the rule that the project was made with.
    """
    found = scan(Path(images), progress)
    added, locations = new_images(project, found)
    if added:
        names, table = [image.name for image in added], Path(labels) if labels else None
        named = identify_new(project.contents, names, preset=preset, pattern=identity, table=table, columns=columns)
        add_images(project, added, locations, named)
        project.notices += [f"Identities from {named.source}.", *named.notes]
    project.notices += left_out(found.skipped)
    return len(added)


def identify_new(
    contents: Contents,
    added: list[str],
    *,
    preset: str | None = None,
    pattern: str | None = None,
    table: Path | None = None,
    columns: StatedColumns | None = None,
) -> Identification:
    """`identify` for images that are to join a project: by its own rule, unless another is given.

    An image that the rule puts with known images gets their identity, also where that was corrected since.
    """
    known, rule = [image.name for image in contents.images], contents.identity_rule
    stated = bool(preset or pattern or table or columns)
    # The known names go in too, as one new folder alone shows no scheme.
    names = known + added if table or (rule.table and not stated) else _without_added_folders(known + added)
    if stated:
        named = identify(names, preset=preset, pattern=pattern, table=table, columns=columns)
    else:
        named = identify_again(names, rule)
    now = defaultdict(set)
    for found, identity in zip(named.identities, contents.identities, strict=False):
        if found and identity:
            now[found].add(identity)
    identities, notes = named.identities[len(known) :], list(named.notes)
    if not stated and rule == IdentityRule() and 2 * sum(len(each) > 1 for each in now.values()) > len(now):
        identities = [None] * len(added)
        notes = ["That does not give the identities that the project has. State them with --identity or --labels."]
    elif not stated:
        identities = [min(now[each]) if each and len(now[each]) == 1 else each for each in identities]
    eyes = {identity for identity in identities if identity}
    for what, which in (("has", eyes & {*contents.identities}), ("did not have", eyes - {*contents.identities})):
        notes += [some_of(f"Eyes that the project {what}", [each.label for each in sorted(which)])] if which else []
    if unknown := [name for name, identity in zip(added, identities, strict=True) if not identity]:
        notes.append(some_of("Images of unknown identity", unknown))
    attributes = {name: values[len(known) :] for name, values in named.attributes.items()}
    return replace(named, identities=identities, notes=notes, attributes=attributes)


def _without_added_folders(names: list[str]) -> list[str]:
    """The names less the folders that `new_images` put before those that were taken."""
    taken, bare = set(names), []
    for name in names:
        while (rest := name.partition("/")[2]) in taken:
            name = rest
        bare.append(name)
    return bare
