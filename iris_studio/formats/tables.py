"""The one reader and writer of tables, as people, programs and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest
from typing import NamedTuple

from iris_studio.formats.reading import Unreadable, decoded, is_number, number

BLANKS = frozenset({"", "-", "?", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none"})
"""How programs write a missing value, in lower case."""

_SEPARATORS = ("\t", ";", "|", ",", " ")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLED_LINES = 200
_TITLE_LINES = 50
_FURTHER_SAMPLES = 16
_SAMPLE_BYTES = 1 << 12
_BLOCK_CHARACTERS = 1 << 18
_LINES_IN_A_CELL = 50
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_DIGITS = re.compile(r"\d+")
_FAILED = re.compile(r"[-+]?inf(?:inity)?|fail\w*|err(?:or)?|ft[acem]|#[\w/]+[!?]", re.IGNORECASE)
_WHOLE = re.compile(r"-?\d+")
_PARTING_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,\d+[.,]|\.\d+,")
_LIST_MARKS = str.maketrans('[]();|"', " " * 7)

# The mask of a very large image does not fit the default of 128 KiB.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 26))


class Row(NamedTuple):
    line: int
    cells: Sequence[str]
    fault: str | None = None
    """Why the cells may not be under their own headings."""


class Block(NamedTuple):
    """Rows that follow each other, by column, and the faulty ones among them."""

    lines: Sequence[int]
    columns: Sequence[Sequence[str]]
    faulty: list[Row]


@dataclass(frozen=True)
class Table:
    """A table's layout. Its rows are parsed on demand, so that millions of them are never held as text cells."""

    data: bytes = field(repr=False)
    encoding: str
    separator: str
    """A space stands for any run of white space."""
    headings: list[str]
    """One for each column, and empty where it has none."""
    first_line: int
    sample: list[Sequence[str]] = field(default_factory=list)
    """The first rows."""
    further: list[Sequence[str]] = field(default_factory=list)
    """Rows from all through a long table, whose first rows may be all of one kind."""
    sheet: str | None = None
    """Its name, in a workbook that has others."""

    def rows(self) -> list[Row]:
        rows = []
        for lines, columns, faulty in self.blocks():
            rows += sorted([*map(Row, lines, zip(*columns, strict=True)), *faulty], key=lambda row: row.line)
        return rows

    def blocks(self, *, pad: bool = True, characters: int = _BLOCK_CHARACTERS) -> Iterator[Block]:
        """All rows but blank ones, comments and repeats of the header. Unless `pad` is set, a short row is faulty."""
        stream, line = _stream(self.data, self.encoding), self.first_line
        for _ in range(line - 1):
            stream.readline()
        while text := stream.read(characters) + stream.readline():
            for _ in range(_LINES_IN_A_CELL if text.count('"') % 2 else 0):
                text += (more := stream.readline())
                if more.count('"') % 2:
                    break
            text = text.removeprefix("\ufeff").removesuffix("\n") + "\n"
            count = text.count("\n")
            columns = self._plain_columns(text, count)
            yield Block(range(line, line + count), columns, []) if columns else self._block(text, line, pad)
            line += count

    def _plain_columns(self, text: str, count: int) -> list[list[str]] | None:
        """The columns of lines that need no care, split in one call. None for any others."""
        width, mark = len(self.headings), self.separator
        if '"' in text:
            parts = text.split('"')
            quoted = "".join(parts[1::2])
            if mark in quoted or "\n" in quoted or '""' in text:
                return None
            text = "".join(parts)
        if any(sign in text for sign in ("#", "'", "---", "\ufeff")):
            return None
        text = text.replace(", ", " ").replace(",\n", "\n") if mark == " " else text
        # Each line's end becomes a cell, which shows whether all lines have the same number.
        cells = text.replace("\n", f"{mark}\0{mark}").split(mark.strip(" ") or None)
        end = count * (width + 1)
        if cells[width : end : width + 1].count("\0") != count:
            return None
        columns = [cells[column : end : width + 1] for column in range(width)]
        if mark != " " and (" " in text or "\t" in text or not text.isascii()):
            columns = [list(map(str.strip, column)) for column in columns]
        blank = all("" in column for column in columns)
        return None if blank or self._joined(text) else columns

    def _joined(self, text: str) -> bool:
        """Whether the header may turn up again, as in logs that were joined."""
        longest = max(self.headings, key=len)
        return bool(longest) and longest in text

    def _block(self, text: str, first_line: int, pad: bool) -> Block:
        width, named = len(self.headings), [heading(each) for each in self.headings if each]
        numbers, rows, faulty = [], [], []
        for line, cells in _records(text.replace("\ufeff", "").split("\n")[:-1], self.separator, width):
            filled = [cell for cell in cells if cell and cell != "#"]
            if not filled or _is_remark(cells, width):
                continue
            if len(filled) == len(named) and all(map(str.__eq__, map(heading, filled), named)):
                continue
            surplus = len(cells) - width
            if self.separator == " " and surplus > 0 and not is_number(cells[surplus]) and is_number(cells[-1]):
                cells = [" ".join(cells[: surplus + 1]), *cells[surplus + 1 :]]  # A name with spaces in it.
            # A row of names that lacks only its last cell is that of a program which had no value to write.
            short = surplus < 0 and not pad and (surplus < -1 or width < 3 or is_number(cells[-1]))
            fault = "more" if any(cells[width:]) else "fewer" if short else None
            cells = [_unguarded(cell) for cell in cells[:width]] + [""] * -surplus
            if fault:
                others = "the header" if named else "the other rows"
                faulty.append(Row(first_line + line, cells, f"it has {fault} cells than {others}"))
            else:
                numbers.append(first_line + line)
                rows.append(cells)
        return Block(numbers, list(zip(*rows, strict=True)) or [()] * width, faulty)


def heading(text: str) -> str:
    """A heading less its letter case, punctuation and unit of pixels: `Pupil X (px)` gives `pupilx`."""
    return re.sub(r"[(\[](?:in )?(?:px|pixels?)[)\]]|[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def is_no_value(cell: str) -> bool:
    """Whether a cell is blank, or is what a program writes in place of a number when it fails."""
    return cell.lower() in BLANKS or bool(_FAILED.fullmatch(cell))


def read_table(data: bytes, has_role: Callable[[str], object]) -> Table:
    """Find the table in a text file or a workbook.

    Parameters
    ----------
    data : bytes
        The file's content.
    has_role : callable
        Whether a cell is a heading that the caller knows. That tells the header from titles, and one sheet from others.
    """
    if not data.startswith(_WORKBOOK_SIGNATURES):
        return _table(data, decoded(data)[1], _SEPARATORS, has_role)
    tables = {name: _table(text, "utf-8", ("\t",), has_role) for name, text in _sheets(data)}
    if not tables:
        raise Unreadable("it is empty")
    fits = {
        name: (_known(table.headings, has_role), any(is_number(cell) for row in table.sample for cell in row))
        for name, table in tables.items()
    }
    best, *rivals = (name for name, fit in fits.items() if fit == max(fits.values()))
    if rivals:
        raise Unreadable(f"its sheets “{best}” and “{rivals[0]}” could both be meant; save that one by itself")
    return replace(tables[best], sheet=best if len(tables) > 1 else None)


def refuse_thousands(cells: Iterable[str], largest: int = 1_000_000) -> None:
    """`1,234` is a decimal only if other numbers show the comma to be the decimal mark, or if 1234 passes `largest`."""
    doubtful, marks = {}, set()
    for cell in cells:
        if parted := re.fullmatch(r"-?(\d+)([.,])(\d+)", cell):
            if len(parted[3]) == 3 and 0 < int(parted[1][:9]) * 1000 < largest:
                doubtful[parted[2]] = cell
            else:
                marks.add(parted[2])
    for mark, cell in doubtful.items():
        if mark not in (marks or {"."}):
            raise Unreadable(f"“{cell}” may be a decimal or thousands; save the table without thousands separators")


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


def _stream(data: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace")


def _sheets(data: bytes) -> Iterator[tuple[str, bytes]]:
    """The sheets that hold anything, as tab-separated text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise Unreadable("it is neither text nor a workbook that opens; it may be damaged or encrypted") from error
    for name, rows in sheets.items():
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(
            [f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split()) for cell in row] for row in rows
        )
        if text.getvalue().strip('\t\r\n"'):
            yield name, text.getvalue().encode()


def _table(data: bytes, encoding: str, separators: Sequence[str], has_role: Callable[[str], object]) -> Table:
    lines = [line.strip("\ufeff\n") for line in islice(_stream(data, encoding), _SAMPLED_LINES)]
    filled = [line for line in lines if re.search(r"\w", line)]
    if not filled:
        raise Unreadable("it is empty")
    if len(filled) == 1 or "".join(lines[:3]).lstrip().startswith("["):
        listed = _stream(data, encoding).read().lstrip("\ufeff").translate(_LIST_MARKS)
        values = (listed.replace(",", " ") if _PARTING_COMMA.search(listed) else listed).split()
        if len(values) > 1 and all(is_number(value) or is_no_value(value) for value in values[:_SAMPLED_LINES]):
            return Table("\n".join(values).encode(), "utf-8", " ", [""], 1, [[v] for v in values[:_SAMPLED_LINES]])
    separator = _separator([line for line in filled if not line.startswith("#")] or filled, separators, has_role)
    records = [(line + 1, cells) for line, cells in _records(lines, separator) if any(cells)]
    if not records:
        raise Unreadable("it is empty")
    headings, first_line = _header(records, separator, has_role)
    table = Table(data, encoding, separator, headings, first_line)
    sample, further = _first_rows(table), []
    for part in range(1, _FURTHER_SAMPLES + 1) if len(sample) == _SAMPLED_LINES else ():
        # A multiple of four is between two characters in every encoding; the lines at both ends are cut.
        start = max(len(data) - _SAMPLE_BYTES, 0) * part // _FURTHER_SAMPLES // 4 * 4
        further += _first_rows(replace(table, data=data[start : start + _SAMPLE_BYTES], first_line=2))[:-1][-20:]
    return replace(table, sample=sample, further=further)


def _first_rows(table: Table) -> list[Sequence[str]]:
    blocks = islice(table.blocks(characters=2 * _SAMPLE_BYTES), _SAMPLED_LINES)
    return list(islice((row for block in blocks for row in zip(*block.columns, strict=True)), _SAMPLED_LINES))


def _separator(lines: list[str], separators: Sequence[str], has_role: Callable[[str], object]) -> str:
    """Of the marks that part about as many lines as any does, the first that brings out headings, or else numbers."""
    parted = {}
    for mark in separators:
        held = {line: cells for line in lines if len(cells := _cells(line, mark)) > 1}
        # Commas that all stand alone between digits are decimal commas.
        decimal = mark == "," and 2 * sum(bool(_PARTING_COMMA.search(line)) for line in held) < len(held)
        decimal = decimal and not any(all(not cell or has_role(cell) for cell in cells) for cells in held.values())
        parted[mark] = [] if decimal or 2 * len(held) < min(len({*lines}), 6) else list(held.values())
    most = max(map(len, parted.values()))

    def fit(mark: str) -> tuple[int, bool]:
        known = max(_known(cells, has_role) for cells in parted[mark][:_TITLE_LINES])
        return known * (known > 1), 2 * sum(any(map(is_number, cells)) for cells in parted[mark]) >= len(parted[mark])

    return max((mark for mark in separators if 3 * len(parted[mark]) > most), key=fit, default=separators[-1])


def _known(cells: list[str], has_role: Callable[[str], object]) -> int:
    """How many of a row's cells are known headings. A row with numbers is no header."""
    return 0 if any(map(is_number, cells[1:])) else sum(bool(has_role(cell)) for cell in cells if len(cell) < 100)


def _header(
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
        count = _known(rows[at], has_role)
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
        counting = any(all(row[0] == str(at) for at, row in enumerate(full, first)) for first in (0, 1))
        headings = ["", *headings] if counting or (separator == " " and len(numeric) == width - 1) else headings
    return headings, records[at][0] + 1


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


def _is_remark(cells: list[str], width: int) -> bool:
    first = cells[0]
    commented = first.startswith("#") and not is_no_value(first)
    return first.startswith("---") or (commented and (first[1:2] in " #" or not any(cells[1:]) or len(cells) != width))


def _records(lines: list[str], separator: str, width: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record's index among the lines, and its cells. A quote that is never closed spoils no other line."""
    index = 0
    while index < len(lines):
        count = 1
        if lines[index].count('"') % 2:
            rest = lines[index + 1 : index + _LINES_IN_A_CELL]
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
        if len(spaced) == width if width else not any(map(_PARTING_COMMA.search, spaced)):
            cells = spaced
    if cells is None:
        cells = [cell.strip().strip('"') for cell in record.split(separator.strip(" ") or None)]
    return [cell.strip() for cell in cells]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
