import csv
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.cli.columns import parse_columns
from iris_studio.formats.previews import preview_table
from iris_studio.formats.reading import text_of
from iris_studio.formats.tables import read_table
from tests.formats.scenes import write
from tests.formats.spreadsheets import SAVED, text, workbook

ROWS = [["image", "size", "note"], ["a.jpg", 1.5, "Müller"], ["b.jpg", 2, "x"], ["c.jpg", 30.25, "y"]]


def table_of(data):
    return read_table(data.encode() if isinstance(data, str) else data, {"image", "size", "note"}.__contains__)


def cells_of(data):
    return [list(row.cells) for row in table_of(data).rows()]


@pytest.mark.parametrize("word", ["Müller", "Åsa", "Søren", "°", "€5", "d’Arc", "ééé"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_short_files_are_decoded_exactly(word, encoding):
    assert text_of(f"{word} 0.5\n".encode(encoding)) == f"{word} 0.5\n"


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_is_the_same_however_it_is_saved(saved):
    data = SAVED[saved](ROWS)
    assert table_of(data).headings[:3] == ROWS[0]
    assert [[cell.replace(",", ".") for cell in row[:3]] for row in cells_of(data)] == [
        list(map(str, row)) for row in ROWS[1:]
    ]


@given(
    st.lists(st.text('ab ,;"\n', max_size=6).map(lambda note: f"x{note}x"), min_size=1, max_size=30),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 200),
)
def test_what_the_csv_module_writes_reads_back_in_blocks_of_any_size(notes, separator, quoting, characters):
    rows = [[f"{index}.jpg", str(index), note] for index, note in enumerate(notes)]
    table = table_of(text([ROWS[0], *rows], separator, quoting=quoting))
    blocks = table.blocks(characters=characters)
    assert [list(row) for block in blocks for row in zip(*block.columns, strict=True)] == rows


@pytest.mark.parametrize("strays", [[(1, 0)], [(1, 2)], [(1, 2), (3, 2)], [(2, 1), (3, 0)]])
def test_an_unclosed_quote_loses_no_row(strays):
    rows = [[f'"{cell}' if (r, c) in strays else str(cell) for c, cell in enumerate(row)] for r, row in enumerate(ROWS)]
    assert cells_of("\n".join(map(",".join, rows))) == cells_of(text(ROWS))


def test_rows_keep_their_lines_and_faults():
    rows = table_of("Title\nimage,size\na,1\n\nb,2,3\nimage,size\nc\nd,4\ne,5\n").rows()
    assert [(row.line, row.cells[0], bool(row.fault)) for row in rows] == [
        (3, "a", False),
        (5, "b", True),
        (7, "c", False),
        (8, "d", False),
        (9, "e", False),
    ]


@given(st.binary(max_size=60) | st.text('a1.,;\t "#\n[-', max_size=60).map(str.encode))
def test_any_bytes_are_read_or_refused(data):
    with suppress(StudioError):
        table = table_of(data)
        assert all(len(row.cells) == len(table.headings) for row in table.rows())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\0\0", "not a text file"),
        (workbook(A=ROWS)[:200], "damaged"),
        (workbook(A=ROWS, B=ROWS), "sheets “A” and “B”"),
    ],
)
def test_what_is_no_one_table_names_its_cause(data, cause):
    with pytest.raises(StudioError, match=cause):
        table_of(data)


def test_the_columns_option():
    assert parse_columns("image=2, pupil_x = x, in px,eye=") == {"image": "2", "pupil_x": "x, in px", "eye": ""}
    for wrong in ("image", "image=1,image=2"):
        with pytest.raises(StudioError, match="--columns"):
            parse_columns(wrong)


@pytest.mark.parametrize(
    ("kind", "content", "guess"),
    [
        ("boundaries", "what,pupil_x,u\na.jpg,1,2", {"image": 1, "pupil_x": 2}),
        ("identities", "who,where,which\nAnn,a.jpg,left", {"image": 2, "eye": 3, "subject": 1}),
        ("scores", "label,distance\n1,0.2", {"label": 1, "distance": 2}),
    ],
)
def test_any_table_has_a_preview(tmp_path, kind, content, guess):
    preview = preview_table(write(tmp_path, {"t.csv": content}) / "t.csv", kind, ["a.jpg"])
    assert preview.guess == guess
    assert preview.rows[-1] == content.splitlines()[-1].split(",")
    assert {*guess} <= {*preview.roles}
