"""One table, as programs and spreadsheets save it."""

import csv
import io
import re
import zipfile
from xml.sax.saxutils import escape

_SCHEMA = "http://schemas.openxmlformats.org"


def text(rows, separator=",", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, **({"lineterminator": "\n"} | options)).writerows(rows)
    return stream.getvalue()


def decimal_commas(rows):
    return [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", str(cell)) for cell in row] for row in rows]


def workbook(**sheets):
    """The least that makes an .xlsx file."""

    def cell(value):
        inline = f'<c t="inlineStr"><is><t>{escape(str(value))}</t></is></c>'
        return inline if isinstance(value, str) else f"<c><v>{value}</v></c>"

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as file:
        listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="{name}"/>' for n, name in enumerate(sheets, 1))
        relations = f"{_SCHEMA}/officeDocument/2006/relationships"
        link = f'<Relationship Id="{{}}" Type="{relations}/{{}}" Target="{{}}"/>'
        links = "".join(link.format(name, "worksheet", f"worksheets/{name}.xml") for name in sheets)
        root = link.format("book", "officeDocument", "xl/workbook.xml")
        file.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        file.writestr("xl/workbook.xml", f'<workbook xmlns:r="{relations}"><sheets>{listed}</sheets></workbook>')
        file.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            file.writestr(f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>")
    return stream.getvalue()


SAVED = {
    "plain": lambda rows: text(rows).encode(),
    "tabs in Unicode text": lambda rows: text(rows, "\t", lineterminator="\r\n").encode("utf-16"),
    "German Excel": lambda rows: text(decimal_commas(rows), ";", lineterminator="\r\n").encode("cp1252"),
    "quoted decimal commas": lambda rows: text(decimal_commas(rows)).encode("utf-8-sig"),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL).encode(),
    "aligned": lambda rows: "\n".join("".join(f"{cell!s:>24}" for cell in row) for row in rows).encode(),
    "comma and space": lambda rows: text(rows).replace(",", ", ").encode(),
    "titles and gaps": lambda rows: (
        "Run 3, by Zoë\nSaved 2024-01-02\n\n" + text(rows, lineterminator="\n\n")
    ).encode(),
    "comments": lambda rows: ("# made by a, b\n" + text(rows[:2]) + "# more, soon\n" + text(rows[2:])).encode(),
    "trailing separators": lambda rows: text([[*row, ""] for row in rows] + [[""] * (len(rows[0]) + 1)]).encode(),
    "old Mac": lambda rows: text(rows, lineterminator="\r").encode(),
    "workbook": lambda rows: workbook(Notes=[["Read me"]], Data=[["Results"], [], *rows]),
}
