"""The one reader and writer of tables, as people, programs and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from iris_studio.formats.reading import Unreadable, decoded, is_no_value, is_number, number
from iris_studio.formats.table_layout import (
    LINES_IN_A_CELL,
    PARTING_COMMA,
    find_header,
    find_separator,
    is_remark,
    known_headings,
    records_of,
)

_SEPARATORS = ("\t", ";", "|", ",", " ")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLED_LINES = 200
_FURTHER_SAMPLES = 16
_SAMPLE_BYTES = 1 << 12
_BLOCK_CHARACTERS = 1 << 16
"""So few that a block's cells stay in the processor's cache."""
_DECIMAL = re.compile(r"-?(\d+)([.,])(\d+)")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_LIST_MARKS = str.maketrans('[]();|"', " " * 7)

# The mask of a very large image does not fit the default of 128 KiB.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 26))


class Row(NamedTuple):
    line: int
    cells: Sequence[str]
    fault: str | None = None
    """Why the cells may not be under their own headings."""


class RowBlock(NamedTuple):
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

    def blocks(self, *, pad: bool = True, characters: int = _BLOCK_CHARACTERS) -> Iterator[RowBlock]:
        """All rows but blank ones, comments and repeats of the header. Unless `pad` is set, a short row is faulty."""
        stream, line = _stream(self.data, self.encoding), self.first_line
        for _ in range(line - 1):
            stream.readline()
        while text := stream.read(characters) + stream.readline():
            for _ in range(LINES_IN_A_CELL if '"' in text and text.count('"') % 2 else 0):
                text += (more := stream.readline())
                if more.count('"') % 2:
                    break
            text = text.removeprefix("\ufeff").removesuffix("\n") + "\n"
            count = text.count("\n")
            columns = self._plain_columns(text, count)
            yield RowBlock(range(line, line + count), columns, []) if columns else self._block(text, line, pad)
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
        if mark != " " and (" " in text or (mark != "\t" and "\t" in text) or not text.isascii()):
            columns = [list(map(str.strip, column)) for column in columns]
        blank = all("" in column for column in columns)
        summed = is_remark([column[-1] for column in columns], width)
        return None if blank or summed or self._joined(text) else columns

    def _joined(self, text: str) -> bool:
        """Whether the header may turn up again, as in logs that were joined."""
        longest = max(self.headings, key=len)
        return bool(longest) and longest in text

    def _block(self, text: str, first_line: int, pad: bool) -> RowBlock:
        width, named = len(self.headings), [heading(each) for each in self.headings if each]
        numbers, rows, faulty = [], [], []
        for line, cells in records_of(text.replace("\ufeff", "").split("\n")[:-1], self.separator, width):
            filled = [cell for cell in cells if cell and cell != "#"]
            if not filled or is_remark(cells, width):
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
        return RowBlock(numbers, list(zip(*rows, strict=True)) or [()] * width, faulty)


def heading(text: str) -> str:
    """A heading less its letter case, punctuation and unit of pixels: `Pupil X (px)` gives `pupilx`."""
    return re.sub(r"[(\[](?:in )?(?:px|pixels?)[)\]]|[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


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
        # The start of an ASCII file says all, and spares a copy of one that may have millions of rows.
        return _table(data, decoded(data[:_BLOCK_CHARACTERS] if data.isascii() else data)[1], _SEPARATORS, has_role)
    tables = {name: _table(text, "utf-8", ("\t",), has_role) for name, text in _sheets(data)}
    if not tables:
        raise Unreadable("it is empty")
    fits = {
        name: (known_headings(table.headings, has_role), any(is_number(cell) for row in table.sample for cell in row))
        for name, table in tables.items()
    }
    best, *rivals = (name for name, fit in fits.items() if fit == max(fits.values()))
    if rivals:
        raise Unreadable(f"its sheets “{best}” and “{rivals[0]}” could both be meant; save that one by itself")
    return replace(tables[best], sheet=best if len(tables) > 1 else None)


def refuse_thousands(cells: Iterable[str], largest: int = 1_000_000) -> None:
    """`1,234` is a decimal only if other numbers show the comma to be the decimal mark, or if 1234 passes `largest`."""
    doubtful, marks = {}, set()
    for parted in map(_DECIMAL.fullmatch, dict.fromkeys(cells)):
        if parted:
            if len(parted[3]) == 3 and 0 < int(parted[1][:9]) * 1000 < largest:
                doubtful[parted[2]] = parted[0]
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
        values = (listed.replace(",", " ") if PARTING_COMMA.search(listed) else listed).split()
        if len(values) > 1 and all(is_number(value) or is_no_value(value) for value in values[:_SAMPLED_LINES]):
            return Table("\n".join(values).encode(), "utf-8", " ", [""], 1, [[v] for v in values[:_SAMPLED_LINES]])
    separator = find_separator([line for line in filled if not line.startswith("#")] or filled, separators, has_role)
    records = [(line + 1, cells) for line, cells in records_of(lines, separator) if any(cells)]
    if not records:
        raise Unreadable("it is empty")
    headings, first_line = find_header(records, separator, has_role)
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


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
