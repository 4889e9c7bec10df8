"""What parts a text table's cells, where its header is, and which lines hold no data."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

from iris_studio.formats.reading import is_no_value, is_number

_TITLE_LINES = 50
LINES_IN_A_CELL = 50
_DIGITS = re.compile(r"\d+")
_WHOLE = re.compile(r"-?\d+")
PARTING_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,\d+[.,]|\.\d+,")
_SUMMARY = re.compile(r"(?:total|mean|average|median|std)\W*", re.IGNORECASE)


def find_separator(lines: list[str], separators: Sequence[str], has_role: Callable[[str], object]) -> str:
    """Of the marks that part about as many lines as any does, the first that brings out headings, or else numbers."""
    parted = {}
    for mark in separators:
        held = {line: cells for line in lines if len(cells := _cells(line, mark)) > 1}
        # Commas that all stand alone between digits are decimal commas, unless they follow a header or an index.
        decimal = mark == "," and 2 * sum(bool(PARTING_COMMA.search(line)) for line in held) < len(held)
        decimal = decimal and not any(all(not cell or has_role(cell) for cell in cells) for cells in held.values())
        decimal = decimal and not (len(held) > 3 and _counts([*held.values()][1:]))
        parted[mark] = [] if decimal or 2 * len(held) < min(len({*lines}), 6) else list(held.values())
    most = max(map(len, parted.values()))

    def fit(mark: str) -> tuple[int, bool]:
        known = max(known_headings(cells, has_role) for cells in parted[mark][:_TITLE_LINES])
        return known * (known > 1), 2 * sum(any(map(is_number, cells)) for cells in parted[mark]) >= len(parted[mark])

    return max((mark for mark in separators if 3 * len(parted[mark]) > most), key=fit, default=separators[-1])


def known_headings(cells: list[str], has_role: Callable[[str], object]) -> int:
    """How many of a row's cells are known headings. A row with numbers is no header."""
    return 0 if any(map(is_number, cells[1:])) else sum(bool(has_role(cell)) for cell in cells if len(cell) < 100)


def find_header(
    records: list[tuple[int, list[str]]], separator: str, has_role: Callable[[str], object]
) -> tuple[list[str], int]:
    """The headings, and the line after them. Titles may stand above them, and there may be none."""
    rows = [cells[1:] if cells[0] == "#" and separator == " " else cells for _, cells in records]
    remarks = [cells[0].startswith("#") for _, cells in records]
    widths = Counter(len(cells) for cells, remark in zip(rows[::-1], remarks[::-1], strict=True) if not remark)
    width = max(widths, key=widths.__getitem__, default=1)
    if separator == " ":
        # Names may hold spaces, which only the shortest rows are without.
        ending = Counter(len(cells) for cells in rows if is_number(cells[-1] if cells else ""))
        width = min([width, *(each for each, count in ending.items() if count > max(2, len(rows) / 5))])
    full = [cells for cells in rows if len(cells) == width]
    numeric = [at for at in range(width) if full and 2 * sum(is_number(row[at]) for row in full) >= len(full)]

    def known(at: int) -> int:
        count = known_headings(rows[at], has_role)
        return 0 if count == 1 and (len(rows[at]) != width or remarks[at]) else count

    data = (at for at, cells in enumerate(rows) if len(cells) == width and not remarks[at] and _is_data(cells, numeric))
    start = next(data, 0)
    # Rows that have no numbers still have names of the same form.
    while start and 0 not in numeric and _DIGITS.sub("0", rows[start - 1][0]) == _DIGITS.sub("0", rows[start][0]):
        start -= 1
    at = max(
        range(start + 1 if numeric else len(rows))[:_TITLE_LINES], key=lambda at: (known(at), at if numeric else -at)
    )
    if not known(at):
        at = start - 1
        if _numbers_its_columns(rows[start], rows[start + 1 :]):
            return [""] * width, records[start][0] + 1
        filled = at >= 0 and len(rows[at]) == width and sum(map(bool, rows[at])) >= max(width - 1, 2)
        if not filled or remarks[at] or any(map(is_number, rows[at])):
            return [""] * width, records[start][0]
    headings = rows[at]
    if at and len(rows[at - 1]) > 1 and len({*headings} - {""}) < sum(map(bool, headings)):
        headings = list(_grouped(rows[at - 1], headings))
    if len(headings) == width - 1 and len(full) == len(rows) - at - 1:
        # R gives its row names no heading.
        headings = ["", *headings] if _counts(full) or (separator == " " and len(numeric) == width - 1) else headings
    return headings, records[at][0] + 1


def _counts(rows: list[list[str]]) -> bool:
    """Whether the first column numbers the rows."""
    return any(all(row[0] == str(at) for at, row in enumerate(rows, first)) for first in (0, 1))


def _is_data(cells: list[str], numeric: list[int]) -> bool:
    """Whether a row has numbers where most rows do, or else names and nothing there."""
    values = [cells[column] for column in numeric]
    given = sum(is_number(value) or (is_no_value(value) and value != "") for value in values)
    return 2 * given > len(values) or (not any(values) and sum(map(bool, cells)) > 1)


def _grouped(groups: list[str], headings: list[str]) -> Iterator[str]:
    """Headings with the merged cells above them, such as Pupil over x, y and r."""
    group = ""
    for above, name in zip_longest(groups[: len(headings)], headings):
        group = above or group
        yield f"{group} {name}".strip()


def _numbers_its_columns(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row is the 0, 1, 2 that pandas writes above columns without names."""
    given = cells[1:] if cells[0] == "" else cells
    if not given or given != [str(column) for column in range(len(given))]:
        return False
    last = [row[-1] for row in below if len(row) == len(cells) and row[-1] != "-1"]
    return cells[0] == "" or len(cells) > 2 or (bool(last) and not any(map(_WHOLE.fullmatch, last)))


def is_remark(cells: list[str], width: int) -> bool:
    """Whether a row is a comment, a rule, or a sum below the data."""
    first = cells[0]
    if first.startswith("---") or _SUMMARY.fullmatch(first):
        return True
    commented = first.startswith("#") and not is_no_value(first)
    return commented and (first[1:2] in " #" or not any(cells[1:]) or len(cells) != width)


def records_of(lines: list[str], separator: str, width: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record's index among the lines, and its cells. A quote that is never closed spoils no other line."""
    index = 0
    while index < len(lines):
        count = 1
        if lines[index].count('"') % 2:
            rest = lines[index + 1 : index + LINES_IN_A_CELL]
            closing = next((number for number, line in enumerate(rest, 1) if line.count('"') % 2), 0)
            whole = lines[index : index + closing + 1]
            # Where two of the lines are whole rows by themselves, the quotes are strays.
            marks = max(width - 1, lines[index].count(separator), 1)
            count = len(whole) if sum(line.count(separator) >= marks for line in whole) < 2 and width != 1 else 1
        yield index, _cells("\n".join(lines[index : index + count]), separator, width)
        index += count


def _cells(record: str, separator: str, width: int = 0) -> list[str]:
    cells = None
    if separator == " ":
        record = record.strip() if '"' in record else record.replace(", ", " ").rstrip(",")
    if '"' in record and record.count('"') % 2 == 0:
        with suppress(csv.Error):
            cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True))
    elif separator == "," and ", " in record:
        # Where a comma and a space part the cells, a bare comma belongs to a number or a name.
        spaced = record.split(", ")
        if len(spaced) == width if width else not any(map(PARTING_COMMA.search, spaced)):
            cells = spaced
    if cells is None:
        cells = [cell.strip().strip('"') for cell in record.split(separator.strip(" ") or None)]
    return [cell.strip() for cell in cells]
