"""The one reader and writer of text tables, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from iris_studio.formats.reading import Unreadable, number

IMAGE_HEADINGS = ("image", "filename", "file", "imagename", "imagepath", "filepath", "path", "name")
_SEPARATORS = (",", ";", "\t", "|", " ")
_TITLE_LINES = 50
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

# The mask of a very large image does not fit the default of 128 KiB.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 26))


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]
    """By `heading`."""
    fault: str | None = None
    """Why the cells may not be under their own headings."""


def heading(text: str) -> str:
    """A heading less its letter case, punctuation and unit: `Pupil X (px)` gives `pupilx`."""
    return re.sub(r"\((?:px|pixels?)\)|[\W_]", "", text.casefold())


def image_heading(headings: Iterable[str]) -> str | None:
    present = set(headings)
    return next((name for name in IMAGE_HEADINGS if name in present), None)


def read_table(text: str, is_header: Callable[[list[str]], bool]) -> Iterator[Row] | None:
    """The rows below the first line whose headings satisfy `is_header`, or None if there is no such line."""
    lines = io.StringIO(text, newline=None)
    for line_number, line in enumerate(islice(lines, _TITLE_LINES), 1):
        for separator in _SEPARATORS:
            try:
                headings = [heading(cell) for cell in next(_reader([line.rstrip()], separator), [])]
            except csv.Error:
                continue
            if is_header(headings):
                return _rows(lines, separator, headings, line_number, spaced=", " in line)
    return None


def read_numbers(text: str) -> list[list[float]]:
    """The lines of a file that holds only numbers. Blank lines, comments and a title above them are left out."""
    rows: list[list[float]] = []
    for line_number, line in enumerate(text.splitlines(), 1):
        line = line.partition("#")[0].replace('"', "").strip(" \t\u00a0,;|")
        if not line or (not rows and not re.match(r"[-+−]?[.,]?\d[^a-df-zA-DF-Z]*$", line)):
            continue
        # A comma is a decimal comma only where something else parts the numbers.
        cells = re.split(r",?[\s;|]+,?", line)
        try:
            rows.append([number(cell) for cell in (cells if len(cells) > 1 else line.split(",")) if cell])
        except Unreadable as error:
            raise Unreadable(f"line {line_number}: {error}") from error
    return rows


def table_lines(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """CSV in which no text cell can run as a formula. `read_table` takes the guarding apostrophe off again."""
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(
            f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row
        )
        yield line.getvalue().encode()


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(lines: Iterable[str], separator: str, headings: list[str], offset: int, *, spaced: bool) -> Iterator[Row]:
    if repeated := [name for name, count in Counter(headings).items() if name and count > 1]:
        raise Unreadable(f"two columns are called “{repeated[0]}”")
    if separator == "," and spaced:
        lines = (_guard_commas(line, len(headings)) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    width = max(index for index, name in enumerate(headings) if name) + 1
    try:
        for cells in reader:
            cells = [_unguarded(cell.strip()) for cell in cells]
            if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
                continue
            if heading(cells[0]) == headings[0] and [heading(cell) for cell in cells[:width]] == headings[:width]:
                continue  # Logs that were joined repeat their header.
            fault = "it has more cells than the header" if any(cells[len(headings) :]) else None
            cells += [""] * (width - len(cells))
            yield Row(offset + reader.line_num, dict(zip(headings, cells, strict=False)), fault)
    except csv.Error as error:
        raise Unreadable(f"line {offset + reader.line_num}: {error}") from error


def _guard_commas(line: str, width: int) -> str:
    """Where a comma and a space part the cells, a bare comma belongs to a number or a name."""
    if '"' in line or line.rstrip(", \n").count(", ") != width - 1:
        return line
    return ",".join(f'"{cell.strip(", ")}"' for cell in line.rstrip(", \n").split(", ")) + "\n"


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
