"""Another matcher's output, tied to a project's images: a table of pairs, a matrix, or embeddings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.formats.columns import Columns, StatedColumns
from iris_studio.formats.file_names import match_names
from iris_studio.formats.outside.pair_lists import ABSENT, PairList, absent_note, images_named
from iris_studio.formats.outside.score_columns import score_columns
from iris_studio.formats.outside.score_grids import (
    Grid,
    OpenQuestion,
    grid_in_arrays,
    grid_in_table,
    read_arrays,
    text_columns,
)
from iris_studio.formats.outside.scores import rows_of, without_failure_codes
from iris_studio.formats.reading import Unreadable, read_file

KINDS = ("pairs", "matrix", "embeddings")
REPEATS = ("first", "last", "mean")
_ROUNDING = 1e-5
"""Two scores of one pair are the same if they differ by this share of their size, or of the scores' usual size."""


@dataclass(frozen=True, eq=False)
class ScoreData:
    """Each row stands for one image."""

    kind: str
    values: np.ndarray
    """For `pairs`, the score of each; for a `matrix`, the cells above its diagonal, row by row. NaN is a comparison
    that failed. For `embeddings`, (rows, length)."""
    failed: np.ndarray
    """(rows,) bool: the images that the matcher failed on. A matrix and embeddings may end before the last of them."""
    pairs: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int32))
    """(pairs, 2) rows, the lower first."""
    higher_is_alike: bool = True

    @property
    def matrix_rows(self) -> int:
        return round((1 + (1 + 8 * len(self.values)) ** 0.5) / 2)


@dataclass(frozen=True)
class ScoreOptions:
    """What the user may have to say of a file. See `import_scores`."""

    rows: Sequence[str] | None = None
    columns: StatedColumns | None = None
    kind: str | None = None
    variable: str | None = None
    repeats: str | None = None

    def __post_init__(self) -> None:
        for option, choices in (("kind", KINDS), ("repeats", REPEATS)):
            if (given := getattr(self, option)) not in (None, *choices):
                raise StudioError(f"--{option} is {', '.join(choices[:-1])} or {choices[-1]}, and not “{given}”.")


@dataclass(frozen=True, eq=False)
class ScoreFile:
    data: ScoreData
    """Its direction is not yet decided."""
    images: np.ndarray
    """(rows,) each one's number in the project."""
    notes: list[str]
    headed: bool | None = None
    """Whether higher is more alike, if a heading says."""
    listed: PairList | None = None
    """A table's rows as they stand, for their labels."""


def read_score_file(source: Path | np.ndarray, images: Sequence[str], options: ScoreOptions) -> ScoreFile:
    """Raises `Unreadable`, which is an `OpenQuestion` where one of the options would help."""
    if isinstance(source, np.ndarray):
        return _from_grid(grid_in_arrays({"": source}, None, images), images, options)
    data = read_file(source)
    if (arrays := read_arrays(data)) is not None:
        return _from_grid(grid_in_arrays(arrays, options.variable, images), images, options)
    columns = score_columns(str(source), data, options.columns)
    if not columns.table.sample:
        raise Unreadable("it has no rows")
    if not (options.kind == "pairs" if options.kind else _holds_pairs(columns, images, options)):
        return _from_grid(grid_in_table(columns, images), images, options)
    rows = rows_of(columns, pairs=True)
    listed, scores, headed, notes = PairList.in_rows(rows), rows.scores, rows.higher_is_alike, rows.notes
    del data, columns, rows  # The text is many times the size of its numbers.
    if options.rows is not None and all(map(str.isdecimal, listed.names)):
        listed = listed.renamed(_by_place(listed.names, options.rows))
    found = images_named(listed.names, images)
    read = _from_pairs(found[listed.pairs], scores, images, options, notes + absent_note(listed.names, found))
    return replace(read, headed=headed, listed=listed)


def _holds_pairs(columns: Columns, images: Sequence[str], options: ScoreOptions) -> bool:
    table, texts = columns.table, text_columns(columns)
    if options.columns or (columns.headed["first"] and columns.headed["second"] and len(table.headings) < 30):
        return True
    rows = table.sample + table.further
    named = {
        tuple(getattr(each, "image", None) for each in match_names([row[at] for row in rows], images)) for at in texts
    }
    named, numeric = named - {(None,) * len(rows)}, len(table.headings) - len(texts)
    placed = len(table.headings) <= 4 and all(cell.isdecimal() for row in rows for cell in row[:2])
    return len(named) > 1 or numeric < 2 or placed or (not named and len(texts) > 1 and numeric < 4)


def _by_place(places: list[str], names: Sequence[str]) -> list[str]:
    """The names of numbers that count the lines of a list, from 0 or from 1."""
    numbers = list(map(int, places))
    starts = [start for start in (0, 1) if start <= min(numbers) and max(numbers) < len(names) + start]
    if len(starts) != 1:
        cause = "may count from 0 or from 1" if starts else f"do not fit a list of {counted(len(names), 'image')}"
        raise Unreadable(
            f"its numbers, {min(numbers)} to {max(numbers)}, {cause}; write the images' names in their place"
        )
    return [names[number - starts[0]] for number in numbers]


def _from_grid(grid: Grid, images: Sequence[str], options: ScoreOptions) -> ScoreFile:
    values, notes = grid.values, list(grid.notes)
    names = grid.rows or options.rows or grid.columns
    shape = f"{values.shape[0]:,} × {values.shape[1]:,}"
    if options.kind == "pairs":
        raise Unreadable("pairs are read from a table, with two images' names and a score in each row")
    if names is None:
        cause = " ".join([f"nothing says which image each row of its {shape} numbers is", *grid.notes]).rstrip(".")
        raise OpenQuestion(cause, "images", "give --images with a list of their names, one a line")
    # With a row or two too few or too many, columns that happen to fit are no images.
    if len(names) != len(values) and (len(names) != values.shape[1] or abs(len(names) - len(values)) <= 2):
        raise Unreadable(f"it has {shape} numbers, but {counted(len(names), 'image')} are named")
    if len(names) != len(values):
        values = values.T
        notes.append("Each column is taken for an image.")
    rows = images_named(names, images)
    if grid.rows and options.rows and not np.array_equal(rows, images_named(options.rows, images)):
        raise Unreadable("it names its rows itself, and --images names others, or in another order")
    across = rows if grid.columns is None else images_named(grid.columns, images)
    for found in (rows, across):
        if len(twice := np.flatnonzero(np.bincount(found[found != ABSENT]) > 1)):
            raise Unreadable(f"{images[twice[0]]} is named twice")
    notes += absent_note([*names, *(grid.columns or ())], np.r_[rows, across[: len(grid.columns or ())]])

    square = values.shape[0] == values.shape[1]
    if options.kind == "matrix" and not (square or grid.columns):
        raise Unreadable(f"a matrix of {shape} needs the images' names along both of its sides")
    if options.kind == "embeddings" or not (square or (grid.columns and grid.rows)):
        return _from_embeddings(values[rows != ABSENT], rows[rows != ABSENT], images, notes)
    if np.array_equal(rows, across):
        unsure = not (options.kind or options.repeats or grid.columns)
        return _from_matrix(values, rows, images, options, notes, may_be_embeddings=unsure)
    pairs = np.stack(np.broadcast_arrays(rows[:, None], across), axis=-1).reshape(-1, 2)
    return _from_pairs(pairs, values.ravel(), images, options, notes, blanks_yield=True)


def _from_embeddings(values: np.ndarray, rows: np.ndarray, images: Sequence[str], notes: list[str]) -> ScoreFile:
    finite = np.isfinite(values)
    if len(partly := np.flatnonzero(finite.any(axis=1) & ~finite.all(axis=1))):
        raise Unreadable(f"the embedding of {images[rows[partly[0]]]} lacks some of its values, or has infinite ones")
    if (failed := ~(finite.all(axis=1) & values.any(axis=1))).all():
        raise Unreadable("its embeddings are all zeros, or not numbers")
    single = values.astype(np.float32, copy=False)
    values = single if values.dtype == np.float32 or np.array_equal(single, values, equal_nan=True) else values
    return ScoreFile(ScoreData("embeddings", values, failed), rows, notes)


def _from_matrix(
    values: np.ndarray,
    rows: np.ndarray,
    images: Sequence[str],
    options: ScoreOptions,
    notes: list[str],
    *,
    may_be_embeddings: bool,
) -> ScoreFile:
    if (rows == ABSENT).any():
        values, rows = values[np.ix_(rows != ABSENT, rows != ABSENT)], rows[rows != ABSENT]
    above = ~np.tri(len(rows), dtype=bool)
    upper, lower = (np.where(np.isinf(each), np.nan, each) for each in (values[above], values.T[above]))
    blank = [
        len(each) > 2 and (np.isnan(each) | (each == np.nanmax(each, initial=-np.inf))).all() for each in (upper, lower)
    ]
    if blank[0] != blank[1]:
        notes.append(f"Only the cells {'below' if blank[0] else 'above'} the diagonal hold scores.")
        return _finished(ScoreData("matrix", lower if blank[0] else upper, np.zeros(len(rows), bool)), rows, notes)
    upper, lower = np.where(np.isnan(upper), lower, upper), np.where(np.isnan(lower), upper, lower)
    if (differ := _differing(upper, lower)).any() and not options.repeats:
        place, pair = differ.argmax(), np.argwhere(above)[differ.argmax()]
        cause = _two_scores(int(differ.sum()), [images[image] for image in rows[pair]], upper[place], lower[place])
        advice = "give --repeats first (the cells above the diagonal), last or mean"
        if may_be_embeddings and np.corrcoef(*np.nan_to_num([upper, lower]))[0, 1] < 0.3:
            raise OpenQuestion(
                f"{cause}, so its rows may be embeddings", "kind", f"give --kind embeddings, or else {advice}"
            )
        raise OpenQuestion(cause, "repeats", advice + ", or else --kind embeddings" * may_be_embeddings)
    both, codes = without_failure_codes(np.array([upper, lower]) if differ.any() else upper[None])
    scores = (
        both.mean(axis=0, dtype=float) if options.repeats == "mean" else both[-1 if options.repeats == "last" else 0]
    )
    return _finished(ScoreData("matrix", scores, np.zeros(len(rows), bool)), rows, notes + _code_notes(codes))


def _from_pairs(
    pairs: np.ndarray,
    scores: np.ndarray,
    images: Sequence[str],
    options: ScoreOptions,
    notes: list[str],
    *,
    blanks_yield: bool = False,
) -> ScoreFile:
    """`pairs` are image numbers. With `blanks_yield`, NaN is a failure only where the pair has no other score."""
    kept = (pairs != ABSENT).all(axis=1)
    if itself := int(np.count_nonzero(kept & (same := pairs[:, 0] == pairs[:, 1]))):
        notes = notes + [f"Left out: {counted(itself, 'row')} of an image against itself."] * (not blanks_yield)
    if not (kept := kept & ~same).all():
        pairs, scores = pairs[kept], scores[kept]
    if not len(pairs):
        raise Unreadable("it has no pair of two of the project's images")
    scores, codes = without_failure_codes(np.where(np.isinf(scores), np.nan, scores))
    present = np.bincount(pairs.ravel(), minlength=len(images)) > 0
    rows, row_of = np.flatnonzero(present), np.cumsum(present) - 1
    cells = row_of[pairs.min(axis=1)] * len(rows) + row_of[pairs.max(axis=1)]
    order = np.argsort(cells, kind="stable")
    cells, scores = cells[order], scores[order]
    del order
    if len(again := np.flatnonzero(cells[1:] == cells[:-1]) + 1):
        if blanks_yield:
            scores[again] = np.where(np.isnan(scores[again]), scores[again - 1], scores[again])
            scores[again - 1] = np.where(np.isnan(scores[again - 1]), scores[again], scores[again - 1])
        if len(differ := again[_differing(scores[again - 1], scores[again])]) and not options.repeats:
            names = [images[rows[row]] for row in divmod(cells[differ[0]], len(rows))]
            cause = _two_scores(len(np.unique(cells[differ])), names, scores[differ[0] - 1], scores[differ[0]])
            raise OpenQuestion(cause, "repeats", "give --repeats first, last or mean")
        starts = np.delete(np.arange(len(cells)), again)
        ends = np.r_[starts[1:], len(cells)]
        if options.repeats == "mean":
            scores = np.add.reduceat(scores, starts, dtype=float) / (ends - starts)
        else:
            scores = scores[ends - 1 if options.repeats == "last" else starts]
        cells, notes = cells[starts], [*notes, f"{counted(len(again), 'score')} repeat a pair, which counts once."]
    data = ScoreData("matrix", scores, np.zeros(len(rows), bool))
    if 2 * len(cells) < len(rows) * (len(rows) - 1):
        data = replace(data, kind="pairs", pairs=np.array(np.divmod(cells, len(rows)), np.int32).T)
    return _finished(data, rows, notes + _code_notes(codes))


def _finished(data: ScoreData, rows: np.ndarray, notes: list[str]) -> ScoreFile:
    """With the images marked that have no score at all."""
    if not (scored := ~np.isnan(data.values)).any():
        raise Unreadable("it holds no score of two of the project's images")
    if scored.all():
        return ScoreFile(data, rows, notes)
    if data.kind == "pairs":
        return ScoreFile(replace(data, failed=~np.isin(np.arange(len(rows)), data.pairs[scored])), rows, notes)
    cells = np.zeros((len(rows), len(rows)), bool)
    cells[~np.tri(len(rows), dtype=bool)] = scored
    return ScoreFile(replace(data, failed=np.count_nonzero(cells | cells.T, axis=1) == 0), rows, notes)


def _differing(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    known = np.abs(first[:: 1 + len(first) // 10_000])
    usual = float(np.median(known[~np.isnan(known)])) if not np.isnan(known).all() else 0
    # Whole numbers were not rounded, however large they are.
    whole = (np.nan_to_num(first) % 1 == 0) & (np.nan_to_num(second) % 1 == 0) & (first != second) & ~np.isnan(first)
    return ~np.isclose(first, second, _ROUNDING, _ROUNDING * usual, equal_nan=True) | whole


def _two_scores(count: int, names: list[str], first: float, second: float) -> str:
    return (
        f"it has two scores for {counted(count, 'pair')}, such as {first:g} and {second:g} for {' with '.join(names)}"
    )


def _code_notes(codes: list[float]) -> list[str]:
    return [f"{code:g} stands apart from all other scores, and is taken to mark a failure." for code in codes[:5]]
