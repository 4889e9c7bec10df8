"""The role of each column of a table: as the user states it, else from its heading and its content."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from iris_studio.base.errors import StudioError
from iris_studio.formats.file_names import Match, match_names
from iris_studio.formats.reading import BLANKS, Unreadable, is_no_value, is_number
from iris_studio.formats.tables import Row, Table, heading, read_table

StatedColumns = Mapping[str, str | int]
"""For each role, a heading or a number from 1. With 0 or no text, the role stays unfilled."""

IMAGE_WORDS = r"(?:image|img|im|file|picture|photo|frame|sample|sequence|capture|template)"
IMAGE_HEADINGS = {
    "image": rf"(?:{IMAGE_WORDS}s?){{1,2}}(?:name|path|id)?|f?name|(?:full|rel|relative)?path",
    "folder": "(?:sub)?(?:folder|dir|directory)(?:name)?",
}
_PREVIEW_ROWS = 12
_NAMED_COLUMNS = 16


@dataclass(frozen=True)
class Preview:
    """What a user needs to give a table's columns their roles."""

    headings: list[str]
    rows: list[list[str]]
    roles: list[str]
    guess: dict[str, int]
    """The number, from 1, of the likeliest column for each role that has one."""


class AmbiguousColumns(StudioError):
    """A table has more than one reading. Stating its columns settles that."""

    def __init__(self, message: str, preview: Preview, cause: str) -> None:
        super().__init__(message)
        self.preview = preview
        self.cause = cause
        """The doubt alone, without the advice for the command line."""


def role_by_heading(patterns: Mapping[str, str]) -> Callable[[str], str | None]:
    """A function that gives a heading the first role whose regular expression fits it."""
    return lambda text: next((role for role, each in patterns.items() if re.fullmatch(each, heading(text))), None)


class Columns:
    """A table, and the roles that its columns have been given so far. Columns are counted from 0."""

    def __init__(
        self,
        name: str,
        data: bytes,
        roles: Sequence[str],
        role_of: Callable[[str], str | None],
        stated: StatedColumns | None = None,
    ) -> None:
        stated = stated or {}
        wanted = {heading(each) for each in stated.values() if isinstance(each, str) and not each.isdecimal()} - {""}
        self.name, self.roles = name, list(roles)
        self.table: Table = read_table(data, lambda text: role_of(text) or heading(text) in wanted)
        self.stated: dict[str, int | None] = {}
        for given, column in stated.items():
            role = given if given in roles else role_of(given)
            if role is None or role not in roles:
                raise StudioError(f"--columns: there is no role “{given}” here. Choose from: {', '.join(roles)}.")
            self.stated[role] = self._find(column)
        self.chosen = {role: column for role, column in self.stated.items() if column is not None}
        self.headed: dict[str, list[int]] = defaultdict(list)
        """The columns whose headings name each role, of those that the user said nothing about."""
        for column in self.unused():
            if (role := role_of(self.table.headings[column])) and role not in self.stated:
                self.headed[role].append(column)

    def values(self, column: int) -> list[str]:
        """A sample of a column's cells, less the blank ones."""
        return [row[column] for row in self.table.sample + self.table.further if row[column].lower() not in BLANKS]

    def is_numeric(self, column: int) -> bool:
        values = [value for value in self.values(column) if not is_no_value(value)]
        return 2 * sum(map(is_number, values)) > len(values)

    def is_index(self, column: int) -> bool:
        """Whether a column only numbers the rows, as pandas' index does."""
        values, name = [row[column] for row in self.table.sample], heading(self.table.headings[column])
        if not re.fullmatch(r"|unnamed\d|index|idx|row|no|nr|n", name) or not all(map(str.isdecimal, values)):
            return False
        counting = any(values == [str(start + step) for step in range(len(values))] for start in (0, 1))
        return (counting and len(values) > 1) or (column == 0 and any(self.table.headings))

    def unused(self) -> list[int]:
        columns = (column for column in range(len(self.table.headings)) if column not in self.chosen.values())
        return [column for column in columns if self.table.headings[column] or self.values(column)]

    def take(self, role: str, candidates: Sequence[int] | None = None) -> bool:
        """Give an open role to its one candidate, by default the column of that heading. True if the role is filled."""
        if role not in self.chosen and role not in self.stated:
            candidates = self.headed[role] if candidates is None else candidates
            if candidates:
                self.chosen[role] = candidates[0]
            if len({tuple(self.values(column)) for column in candidates}) > 1:
                rivals = " and ".join(map(self.title, candidates[:_NAMED_COLUMNS]))
                self.ask(f"{rivals} could each be the {role}", f"{role}={self.handle(candidates[0])}")
        return role in self.chosen

    def title(self, column: int) -> str:
        return f"“{name[:40]}”" if (name := self.table.headings[column]) else f"column {column + 1}"

    def handle(self, column: int) -> str:
        """What to call a column in `--columns`."""
        name = self.table.headings[column]
        return name if name.isidentifier() and self.table.headings.count(name) == 1 else str(column + 1)

    def ask(self, doubt: str, *examples: str) -> NoReturn:
        """Stop, with a message that names the doubt, the columns, and `--columns` options that would settle it."""
        options = " or ".join(f"--columns {example}" for example in examples)
        message = f"{self.name}: {doubt}. Its columns are {self._listing()}. Say what they hold, as in {options}"
        raise AmbiguousColumns(message, self.preview(), f"{self.name}: {doubt}.")

    def preview(self) -> Preview:
        likely = {role: found[0] for role, found in self.headed.items() if found and found[0] in self.unused()}
        guess = {role: column + 1 for role, column in (likely | self.chosen).items() if role in self.roles}
        return Preview(self.table.headings, [list(row) for row in self.table.sample[:_PREVIEW_ROWS]], self.roles, guess)

    def summary(self, attributes: Sequence[int] = ()) -> str:
        """Which column was given which role, which are kept as `attributes`, and which are not used."""
        titles = {role: self.title(column) for role, column in sorted(self.chosen.items(), key=lambda each: each[1])}
        sheet = f" of the sheet “{self.table.sheet}”" if self.table.sheet else ""
        lists = {
            f"Columns{sheet}": [
                role if title == f"“{role}”" else f"{title} as {role}" for role, title in titles.items()
            ],
            "Kept as attributes": [self.title(column) for column in attributes],
            "Not used": [self.title(column) for column in self.unused() if column not in attributes],
        }
        return " ".join(f"{what}: {', '.join(which)}." for what, which in lists.items() if which)

    def _listing(self) -> str:
        headings, first = self.table.headings, next(iter(self.table.sample), None)
        shown = [
            f"{column + 1} {self.title(column) if name else f'({first[column][:24]}, …)' if first else ''}"
            for column, name in enumerate(headings[:_NAMED_COLUMNS])
        ]
        return ", ".join(shown) + ", …" * (len(headings) > _NAMED_COLUMNS)

    def _find(self, column: str | int) -> int | None:
        headings, text = self.table.headings, str(column).strip()
        if text in ("", "0"):
            return None
        if text.isdecimal():
            found = [int(text) - 1] if int(text) <= len(headings) else []
        else:
            found = [index for index, name in enumerate(headings) if name == text]
            found = found or [index for index, name in enumerate(headings) if name and heading(name) == heading(text)]
        if len(found) != 1:
            cause = f"{'several columns' if found else 'no column'} “{text}”"
            raise StudioError(f"{self.name}: --columns names {cause}. Its columns are {self._listing()}.")
        return found[0]


def match_rows(columns: Columns, rows: Sequence[Row], images: Sequence[str]) -> tuple[list[str], list[Match | str]]:
    """Choose the column that names the images. Returns each row's path, and its image or the reason why it has none."""
    stems = (re.fullmatch(r"(?:.*/)?(\d+)(?:\.\w+)?", name) for name in images)
    padded = defaultdict(set)
    for stem in filter(None, stems):
        padded[stem[1].lstrip("0")].add(stem[1])

    def paths_in(column: int) -> list[str]:
        paths = []
        for row in rows:
            path = row.cells[column]
            # A spreadsheet turns the name 001 into the number 1, and pandas into 1.0.
            if (whole := re.fullmatch(r"(\d+)(?:\.0)?", path)) and len(own := padded[whole[1].lstrip("0")]) == 1:
                path = next(iter(own))
            paths.append(f"{row.cells[columns.chosen['folder']]}/{path}" if "folder" in columns.chosen else path)
        return paths

    columns.take("folder")
    others = [column for column in columns.unused() if column not in columns.headed["image"]]
    texts = [column for column in others if not columns.is_numeric(column)]
    headed = sorted(columns.headed["image"], key=columns.is_numeric)
    numbered = [column for column in others[:1] if heading(columns.table.headings[column]) in ("", "id")]
    groups = (
        [[columns.chosen["image"]]]
        if "image" in columns.chosen
        else [
            [column for column in headed if not columns.is_numeric(column)],
            texts,
            headed,
            [column for column in numbered if not columns.is_index(column)],
        ]
    )
    for group in groups:
        found = {column: match_names(paths_in(column), images) for column in group}
        named = {
            column: [each.image if isinstance(each, Match) else None for each in found[column]] for column in found
        }
        counts = {column: len({*named[column]} - {None}) for column in found}
        if best := [column for column, count in counts.items() if count == max(counts.values()) > 0]:
            columns.take("image", best[:1] if all(named[each] == named[best[0]] for each in best) else best)
            return paths_in(best[0]), found[best[0]]
    likeliest = next((group[0] for group in groups if group), None)
    if not rows:
        raise Unreadable("it has no rows")
    if likeliest is None:
        columns.ask("no column names the images", "image=1")
    path = paths_in(likeliest)[0]
    cause = f"“{path[:200]}” in {columns.title(likeliest)}: {match_names([path], images)[0]}"
    raise Unreadable(f"no row names one of the images{f', such as {images[0]}' if images else ''} ({cause})")
