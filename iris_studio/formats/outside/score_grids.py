"""A grid of numbers with the names along its sides, from NumPy's and MATLAB's files and from tables."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from iris_studio.formats.columns import IMAGE_HEADINGS, Columns, match_rows, role_by_heading
from iris_studio.formats.file_names import Match, match_names
from iris_studio.formats.outside.mat_files import is_mat_file, read_variables
from iris_studio.formats.outside.score_columns import cell_numbers
from iris_studio.formats.reading import MAX_FILE_BYTES, TOO_LARGE, Unreadable, is_number, naming, read_file, text_of

_NPY, _ZIP, _PICKLE = b"\x93NUMPY", b"PK\x03\x04", b"\x80"
_PICKLED = "Python objects, which are never unpickled; save plain arrays, with names as np.array(names, dtype=str)"
_NUMPY_ERRORS = (ValueError, EOFError, OSError, MemoryError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)
_image_role = role_by_heading(IMAGE_HEADINGS)


class OpenQuestion(Unreadable):
    """Scores have more than one reading. `option` names what would settle it, and `cause` is the doubt alone."""

    def __init__(self, cause: str, option: str, advice: str, choices: Sequence[str] = ()) -> None:
        super().__init__(f"{cause}; {advice}")
        self.cause, self.option, self.choices = cause, option, list(choices)


@dataclass(frozen=True)
class Grid:
    values: np.ndarray
    """(rows, columns) floats; NaN where a cell is blank."""
    rows: list[str] | None = None
    """The images' names, if the file has them. So is `columns`."""
    columns: list[str] | None = None
    notes: list[str] = field(default_factory=list)


def read_image_list(path: Path, images: Sequence[str]) -> list[str]:
    """One name a line; or a table, or a NumPy file, with one column of them."""
    with naming(path):
        data = read_file(path)
        if (arrays := read_arrays(data)) is not None:
            if (names := _names_among(arrays, images)) is None:
                raise Unreadable("it holds no names of the project's images")
            return names
        lines = [] if data.startswith(_ZIP) else [line.strip() for line in text_of(data).splitlines()]
        lines = [line for line in lines if line]
        if lines and ({*lines} <= {*images} or not any(re.search(r"[,;\t|\"#]|\s[\d.]+$", line) for line in lines)):
            return lines[1:] if _image_role(lines[0]) or (lines[0] == "0" and not is_number(lines[-1])) else lines
        columns = Columns(str(path), data, list(IMAGE_HEADINGS), _image_role)
        return match_rows(columns, columns.table.rows(), images)[0]


def read_arrays(data: bytes) -> dict[str, np.ndarray | None] | None:
    """The arrays of a .npy, .npz or .mat file, with None for those that are pickled. None for any other file."""
    if is_mat_file(data):
        return dict(read_variables(data, lambda _: True, MAX_FILE_BYTES))
    if data.startswith(_PICKLE) and data.endswith(b"."):
        raise Unreadable(f"it holds {_PICKLED}")
    try:
        if data.startswith(_NPY):
            return {"": _array(data)}
        if data.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
                if any(name.endswith(".pkl") for name in archive.namelist()):
                    raise Unreadable(f"it holds {_PICKLED}")
                if sum(member.file_size for member in members) > MAX_FILE_BYTES:
                    raise Unreadable(f"unpacked, {TOO_LARGE}")
                return {member.filename[:-4]: _array(archive.read(member)) for member in members} or None
    except (*_NUMPY_ERRORS, RuntimeError) as error:
        raise Unreadable("it is damaged, or cut short") from error
    return None


def grid_in_arrays(arrays: dict[str, np.ndarray | None], variable: str | None, images: Sequence[str]) -> Grid:
    numeric = {name: each.squeeze() for name, each in arrays.items() if each is not None and each.dtype.kind in "fiub"}
    grids = {name: array for name, array in numeric.items() if array.ndim == 2 and array.size}
    pickled = [name for name, array in arrays.items() if array is None]
    vectors = {name: array for name, array in numeric.items() if array.ndim == 1}
    if not grids and len(vectors) > 1 and len({*map(len, vectors.values())}) == 1 and naming_share([*vectors], images):
        return Grid(_floats(np.array([*vectors.values()])), [*vectors])
    if not grids:
        shapes = ", ".join(f"{name} {array.shape}".strip() for name, array in list(numeric.items())[:8])
        raise Unreadable(
            f"it holds {_PICKLED}" if pickled else f"it holds no grid of real numbers ({shapes or 'none'})"
        )
    if (variable is None and len(grids) > 1) or (variable is not None and variable not in grids):
        cause = f"its arrays are {', '.join(f'“{name}” {array.shape}' for name, array in grids.items())}"
        raise OpenQuestion(cause, "variable", f"name one, as in --variable {next(iter(grids))}", list(grids))
    name = variable or next(iter(grids))
    notes = [f"Read the array “{name}”."] * (len(arrays) > 1) + [f"“{each}” holds {_PICKLED}." for each in pickled]
    return Grid(_floats(grids[name]), _names_among(arrays, images, grids[name].shape), notes=notes)


def grid_in_table(columns: Columns, images: Sequence[str]) -> Grid:
    """The table's numbers, less any columns that hold something else."""
    table, headings, skipped = columns.table, list(columns.table.headings), 0
    texts = text_columns(columns)
    first = list(table.sample[0])
    counted = [cell for cell in first if is_number(cell)]
    if not any(headings) and len(counted) > 2 and counted in _countings(len(counted)):
        headings, skipped = first, 1  # Numbers as headings look like a row to the table's reader.
    named = [column for column in texts if naming_share(columns.values(column), images)]
    kept = [column for column in range(len(headings)) if column not in texts]
    if len(kept) < 2:
        raise Unreadable("it has no grid of numbers")
    kept = kept[1:] if kept[0] == 0 and (columns.is_index(0) or (skipped and not first[0])) else kept
    across = [headings[column] for column in kept]
    by_name = not all(map(is_number, filter(None, across))) and naming_share(across, images) > 0
    if any(across) and not by_name:
        forms = [re.sub(r"\d+", "0", name) for name in across]
        usual, count = Counter(forms).most_common(1)[0]
        kept = [column for column, form in zip(kept, forms, strict=True) if form == usual or count == 1]

    if not any(headings) and table.first_line > 1:
        # The nearly blank rows at the top of a lower triangle look like titles to the table's reader.
        top = next((whole := replace(table, first_line=1)).blocks())
        if top.lines and top.lines[0] == 1 and is_number(top.columns[kept[0]][0]) and not top.columns[kept[-1]][0]:
            table = whole

    parts: list[np.ndarray] = []
    names: list[str] = []
    for block in table.blocks():
        for row in block.faulty[:1]:
            raise Unreadable(f"line {row.line}: {row.fault}")
        cells = [cell for column in kept for cell in block.columns[column]]
        values, sound = cell_numbers(cells)
        for place in np.flatnonzero(~sound)[:1].tolist():
            raise Unreadable(f"line {block.lines[place % len(block.lines)]}: “{cells[place][:40]}” is not a number")
        parts.append(values.reshape(len(kept), len(block.lines)).T)
        names += block.columns[named[0]] if named else []
    values = np.concatenate(parts)[skipped:]
    if not headings[kept[-1]] and len(values) != len(kept) > 1 and np.isnan(values[:, -1]).all():
        values, kept = values[:, :-1], kept[:-1]  # Each line ends in a separator.
    if not by_name and len(values) != len(kept):
        _refuse_labels(values, [columns.title(column) for column in kept])
    unused = [
        headings[at] or columns.title(at) for at in range(len(headings)) if at not in kept and at not in named[:1]
    ]
    notes = [f"Columns not used: {', '.join(unused)}."] if unused else []
    return Grid(values, names[skipped:] or None, across if by_name else None, notes)


def text_columns(columns: Columns) -> list[int]:
    """Those that hold anything but numbers, blanks and marks of failure, below a first row that may be a header."""
    rows, width = columns.table.sample[1:] or columns.table.sample, len(columns.table.headings)
    return [at for at in range(width) if cell_numbers([row[at] for row in rows[:40]])[1].mean() < 1 / 2]


def naming_share(names: Sequence[str], images: Sequence[str]) -> float:
    """The share of some of the names that are those of images."""
    some = names[:: 1 + len(names) // 300]
    return sum(isinstance(match, Match) for match in match_names(some, images)) / max(len(some), 1)


def _countings(count: int) -> list[list[str]]:
    return [[str(start + step) for step in range(count)] for start in (0, 1)]


def _refuse_labels(values: np.ndarray, titles: list[str]) -> None:
    """A subject's number beside an embedding would outweigh all of its values."""
    some = values[:: 1 + len(values) // 500]
    whole = (np.nan_to_num(some) % 1 == 0).all(axis=0)
    for column in (0, -1) if 2 * whole.sum() < len(whole) else ():
        if whole[column] and len(np.unique(np.nan_to_num(some[:, column]))) > 1:
            raise Unreadable(
                f"only {titles[column]} holds whole numbers, so it may be a label; head it, or take it out"
            )


def _array(data: bytes) -> np.ndarray | None:
    try:
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise


def _floats(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32 if np.can_cast(array.dtype, np.float32) else np.float64, copy=False)


def _names_among(
    arrays: dict[str, np.ndarray | None], images: Sequence[str], lengths: Sequence[int] = ()
) -> list[str] | None:
    """The one list of texts that names images, if there is any."""
    lists = {
        name: [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in array.ravel().tolist()]
        for name, array in arrays.items()
        if array is not None and array.dtype.kind in "SU" and array.size in (lengths or [array.size])
    }
    found = {name: texts for name, texts in lists.items() if naming_share(texts, images)}
    meant = {tuple(getattr(each, "image", None) for each in match_names(texts, images)) for texts in found.values()}
    if len(meant) > 1:
        raise Unreadable(
            f"its arrays {' and '.join(found)} name different images; save such scores as a table of pairs"
        )
    return next(iter(found.values()), None)
