"""Tables as CSV and LaTeX. Names stay text in both."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from iris_studio.formats.tables import table_lines
from iris_studio.study.tables.table import ResultTable

_ROWS_PER_PAGE = 42
# Not bold, which readers take for the best value.
_MARK = r"\rlap{$^*$}"
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "–": "--",
        "−": "$-$",
        "≥": r"$\geq$",
        "′": "$'$",
        "χ": r"$\chi$",
        "²": r"\textsuperscript{2}",
    }
)


def side_by_side(tables: Mapping[str, list[ResultTable]]) -> list[ResultTable]:
    """Several projects' tables as one set, with the project in the first column."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    joined: dict[str, ResultTable] = {}
    for project, own in tables.items():
        for table in own:
            blank = replace(table, rows=[], marked=set(), stale_rows=set(), labels=table.labels + 1)
            whole = joined.setdefault(table.name, replace(blank, header=["Project", *table.header]))
            for row, cells in enumerate(table.rows):
                marked = [column + 1 for at, column in table.marked if at == row]
                whole.add([project, *cells], row in table.stale_rows, marked)
    return list(joined.values())


def typeset(table: ResultTable) -> list[list[str]]:
    """The cells for reading: with true minus signs, and thousands set apart."""

    def number(cell: str) -> str:
        return f"{int(cell):,}" if cell.isdigit() else cell.replace("-", "−")

    return [row[: table.labels] + [number(cell) for cell in row[table.labels :]] for row in table.rows]


def group_starts(table: ResultTable) -> set[int]:
    """The rows that begin another project, feature, kind of error or system."""
    width = sum(heading in ("Project", "Feature", "Errors", "System") for heading in table.header[: table.labels - 1])
    return {row for row in range(1, len(table.rows)) if table.rows[row][:width] != table.rows[row - 1][:width]}


def as_csv(table: ResultTable) -> bytes:
    """Marks become a last column, which names the marked ones."""
    rows: list[list[object]] = [[*table.header, "Marked"]]
    for row, cells in enumerate(table.rows):
        numbers = [Decimal(cell) if _NUMBER.fullmatch(cell) else cell for cell in cells[table.labels :]]
        marks = [heading for column, heading in enumerate(table.header) if (row, column) in table.marked]
        marks += ["out of date"] * (row in table.stale_rows)
        rows.append([*cells[: table.labels], *numbers, "; ".join(marks)])
    return b"".join(table_lines(rows))


def as_latex(table: ResultTable) -> bytes:
    """Floats for `\\input`: as many as keep each on a page. They shrink if they are wider than the text."""
    starts, rows = group_starts(table), []
    for row, cells in enumerate(typeset(table)):
        texts = [cell.translate(_LATEX) for cell in cells]
        texts = [text + _MARK * ((row, at) in table.marked) for at, text in enumerate(texts)]
        texts[0] += " (out of date)" * (row in table.stale_rows)
        rule = "\\midrule\n" if row in starts or row % _ROWS_PER_PAGE == 0 else ""
        rows.append(rule + " & ".join(texts) + r" \\")
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for start in range(0, len(rows), _ROWS_PER_PAGE):
        marks = " Marked cells have an asterisk." if table.marked else ""
        caption = f"{table.title}, continued." if start else f"{table.title}. {table.footnote}{marks}"
        lines += [
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{caption.translate(_LATEX)}}}" + ("" if start else rf"\label{{tab:{table.name}}}"),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * table.labels}{'r' * (len(table.header) - table.labels)}}}",
            r"\toprule",
            " & ".join(heading.translate(_LATEX) for heading in table.header) + r" \\",
            *rows[start : start + _ROWS_PER_PAGE],
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table*}",
        ]
    return "\n".join([*lines, ""]).encode(errors="replace")
