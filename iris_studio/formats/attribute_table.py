"""A table of what is known of each image, or of each subject or eye."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from iris_studio.formats.columns import Columns, match_rows
from iris_studio.formats.file_names import Match, closest, folded
from iris_studio.formats.identities import attribute_values
from iris_studio.formats.identity_types import Attribute, Identity
from iris_studio.formats.label_table import some_of
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sides import side_of
from iris_studio.formats.tables import Row


@dataclass(frozen=True)
class Attributes:
    values: dict[str, list[Attribute]]
    """By heading, a value for each image."""
    described: list[int]
    """The images that have a row."""
    notes: list[str]


def read_attributes(columns: Columns, images: Sequence[str], identities: Sequence[Identity | None]) -> Attributes:
    """From `label_columns`. Every column with a heading is kept, but for those that say what a row is about."""
    rows, headings = columns.table.rows(), columns.table.headings
    for row in rows:
        if row.fault:
            raise Unreadable(f"line {row.line}: {row.fault}")
    try:
        paths, matches = match_rows(columns, rows, images)
        owners = closest([(index, match) for index, match in enumerate(matches) if isinstance(match, Match)])
        strays = [path for path, match in zip(paths, matches, strict=True) if not isinstance(match, Match)]
    except Unreadable:
        if columns.headed["image"] or not columns.take("subject"):
            raise
        owners, strays = _by_subject(columns, rows, identities)
    own = [at for at in columns.unused() if headings[at].lower() in ("subject", "eye")]
    kept = [at for at in columns.unused() if headings[at] and at not in own and not columns.is_index(at)]
    if not kept:
        raise Unreadable("it has no further column with a heading, which would name the attribute")
    if len(names := [headings[at] for at in kept]) > len({*map(folded, names)}):
        raise Unreadable("two of its columns have the same heading")
    cells: list[Sequence[str | None]] = [[None] * len(kept)] * len(images)
    for image, indices in owners.items():
        cells[image], *rivals = {tuple(rows[index].cells[at] for at in kept) for index in indices}
        if rivals:
            lines = ", ".join(str(rows[index].line) for index in indices[:5])
            raise Unreadable(f"lines {lines} say different things of {images[image]}")
    notes = [columns.summary(kept)] + ["The subjects and eyes stay as the project has them."] * bool(own)
    notes += [some_of("Rows that match no one image", strays)] if strays else []
    if len(owners) < len(images):
        notes.append(some_of("Images with no row", [name for image, name in enumerate(images) if image not in owners]))
    values = {name: attribute_values(column) for name, column in zip(names, zip(*cells, strict=True), strict=True)}
    return Attributes(values, sorted(owners), notes)


def _by_subject(
    columns: Columns, rows: Sequence[Row], identities: Sequence[Identity | None]
) -> tuple[dict[int, list[int]], list[str]]:
    """Each image's rows, and the subjects of the rows that fit none."""

    def plain(subject: str, eye: str) -> tuple[str, str]:
        """Less what a spreadsheet does to a number."""
        return re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", folded(subject)), (side_of(eye) or eye) if sided else ""

    sided, claims = columns.take("eye"), defaultdict(list)
    for index, row in enumerate(rows):
        claims[plain(row.cells[columns.chosen["subject"]], row.cells[columns.chosen.get("eye", 0)])].append(index)
    keys = {image: plain(each.subject, each.eye) for image, each in enumerate(identities) if each}
    owners, known = {image: claims[key] for image, key in keys.items() if key in claims}, {*keys.values()}
    if not owners:
        example = next((f", such as {each.subject}" for each in identities if each), "")
        raise Unreadable(f"no row names one of the images, or one of their subjects{example}")
    return owners, [
        rows[indices[0]].cells[columns.chosen["subject"]] for key, indices in claims.items() if key not in known
    ]
