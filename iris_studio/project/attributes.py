"""Attributes, brought into a project."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from iris_studio.base.errors import StudioError
from iris_studio.formats.attribute_table import Attributes, read_attributes
from iris_studio.formats.columns import StatedColumns
from iris_studio.formats.file_names import folded
from iris_studio.formats.identities import attribute_values
from iris_studio.formats.label_table import label_columns
from iris_studio.formats.reading import naming, read_file
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project


def import_attributes(
    project: Project,
    table: str | os.PathLike[str] | Mapping[str, Iterable[Any]],
    *,
    columns: StatedColumns | None = None,
) -> list[str]:
    """Give the images attributes, and return the names of these. The project's `notices` say how a table was read.

    Parameters
    ----------
    table : path or mapping
        A table with a row for each image, subject or eye; or by name, a value for each of the project's images.
        Where an attribute exists, the images that the table lacks keep their values.
    columns : mapping, optional
        The table's column for any of `image`, `folder`, `subject` and `eye`.
    """
    if isinstance(table, str | os.PathLike):
        found = plan_attributes(project.contents, Path(table), columns)
    else:
        texts = {name: [None if value is None else str(value) for value in values] for name, values in table.items()}
        for name, values in texts.items():
            if (
                not isinstance(name, str)
                or folded(name.strip()) in ("", "subject", "eye")
                or len(values) != len(project)
            ):
                raise StudioError(f"“{name}” needs a name of its own, and a value for each of {len(project):,} images.")
        found = Attributes(
            {name: attribute_values(values) for name, values in texts.items()}, [*range(len(project))], []
        )
    change = attributes_change(project.contents, found)
    project.apply(change)
    project.notices += found.notes
    return list(change.attributes)


def plan_attributes(contents: Contents, table: Path, columns: StatedColumns | None = None) -> Attributes:
    with naming(table):
        opened = label_columns(str(table), read_file(table), columns)
        return read_attributes(opened, [image.name for image in contents.images], contents.identities)


def attributes_change(contents: Contents, found: Attributes) -> Change:
    known, merged = {folded(name): name for name in contents.attributes}, {}
    for given, values in found.values.items():
        name = given if given in contents.attributes else known.get(folded(given), given)
        column = list(contents.attributes.get(name, values))
        for image in found.described:
            column[image] = values[image]
        merged[name] = attribute_values(column)
    return Change(f"Set the attributes {', '.join(merged)}", attributes=merged)
