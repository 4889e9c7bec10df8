"""What the tests of the project file do to a project."""

import shutil
from dataclasses import replace
from pathlib import Path


def edit(project, image=1, factor=0.9):
    entry = project.entry("truth", image)
    project.apply(project.edit_of("rough", {image: entry.edited(limbus=entry.limbus.scaled(factor))}, "scale"))


def journal_of(path):
    return path.with_name(path.name + ".journal")


def crashed_copy(project, folder):
    """The files as a crash would leave them."""
    return Path(shutil.copytree(project.path.parent, folder), project.path.name)


def whole(project):
    """All that it holds, but for where its images came from."""
    return replace(project.contents, locations=[])
