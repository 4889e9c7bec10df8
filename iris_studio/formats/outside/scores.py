"""Reading another matcher's comparison scores."""

import math
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from iris_studio.formats.columns import Columns, StatedColumns
from iris_studio.formats.identities import identify
from iris_studio.formats.label_table import LABEL_TABLE_ROLES
from iris_studio.formats.outside.score_columns import (
    Cells,
    choose_pairs,
    choose_score,
    holds_labels,
    load,
    score_columns,
)
from iris_studio.formats.outside.score_grids import OpenQuestion
from iris_studio.formats.outside.score_pairs import ScoreRows, pair_kinds, share_higher
from iris_studio.formats.outside.score_writing import PYEER_FILES
from iris_studio.formats.reading import Unreadable, is_number, naming, number, read_file
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER

_MOST_COUNTED = 50_000_000
_ROUNDING = 1e-3
"""A distance may come out this far below 0."""
_HIGHER_IS_ALIKE = {"similarity": True, "distance": False}


@dataclass(frozen=True, eq=False)
class Scores:
    genuine: np.ndarray
    """The scores of the comparisons that did not fail. So is `imposter`."""
    imposter: np.ndarray
    higher_is_alike: bool
    failed: tuple[int, int] = (0, 0)
    """How many genuine and how many imposter comparisons failed."""
    notes: list[str] = field(default_factory=list)

    def distances(self) -> tuple[np.ndarray, np.ndarray]:
        """The genuine and the imposter scores, with lower meaning more alike."""
        return (-self.genuine, -self.imposter) if self.higher_is_alike else (self.genuine, self.imposter)


def read_rows(path: Path, columns: StatedColumns | None = None) -> ScoreRows:
    """One file of pairs, with the names that it gives them."""
    with naming(path):
        return rows_of(score_columns(str(path), read_file(path), columns), pairs=True)


def read_scores(
    path: Path,
    imposter: Path | None = None,
    *,
    preset: str | None = None,
    pattern: str | None = None,
    table: Path | None = None,
    columns: StatedColumns | None = None,
    higher_is_alike: bool | None = None,
) -> Scores:
    """Read genuine and imposter scores.

    Parameters
    ----------
    path, imposter : Path
        One file of pairs; a genuine and an imposter file; or the folder of an export for pyeer.
    preset, pattern, table
        As for `identify`, where the file names the images and does not say which pairs are genuine.
    columns : mapping, optional
        The column of any role, in the score files or in `table`.
    higher_is_alike : bool, optional
        By default the score's heading says, and else the side that the genuine scores lie on.
    """
    own = {role: column for role, column in (columns or {}).items() if not table or role not in LABEL_TABLE_ROLES}
    tabled = {role: column for role, column in (columns or {}).items() if role not in own}
    if imposter is None and path.is_dir():
        path, imposter = (path / name for name in PYEER_FILES)
    with naming(path):
        found = score_columns(str(path), read_file(path), own)
        if imposter is None and not (lists := _side_by_side(found)):
            parts = [rows_of(found, pairs=True)]
            identities = partial(identify, preset=preset, pattern=pattern, table=table, columns=tabled)
            scores = parts[0].scores
            kinds = pair_kinds(parts[0], identities, bool(preset or pattern or table), higher_is_alike)
        elif imposter is None:
            parts = lists
        else:
            parts = [rows_of(found, pairs=False)]
    if imposter is not None:
        with naming(imposter):
            parts.append(rows_of(score_columns(str(imposter), read_file(imposter), own), pairs=False))
    with naming(f"{path} with {imposter}" if imposter else path):
        notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        if len(parts) == 2:
            genuine, others = parts[0].scores, parts[1].scores
            if not own and len(parts[1].columns.table.headings) == 1 and _is_histogram(others, genuine):
                notes.append(
                    f"Line k of {imposter} is taken to count the scores equal to k, as for pyeer -ht. "
                    "If it holds scores, give --columns score=1."
                )
                others = _repeated(np.arange(len(others), dtype=float), others)
            scores = np.concatenate([genuine, others])
            kinds = np.repeat(np.array([GENUINE, IMPOSTER], np.uint8), [len(genuine), len(others)])
        return _scores(scores, kinds, parts[0].higher_is_alike, higher_is_alike, notes)


def without_failure_codes(scores: np.ndarray) -> tuple[np.ndarray, list[float]]:
    """The scores with NaN for −1, 9999 and the like, where those stand apart from all others; and those codes."""
    ends = np.unique(scores[(scores == np.round(scores)) & ((scores < 0) | (scores >= 999))])
    negative = ends[ends < 0].tolist()
    nines = [code for code in ends[-1:].tolist() if code >= 1e9 or re.fullmatch("9{3,}", f"{code:.0f}")]
    others = scores[~np.isin(scores, negative + nines) & ~np.isnan(scores)] if negative or nines else scores[:0]
    if not len(others):
        return scores, []
    low, high = others.min(), others.max()
    if low < -_ROUNDING or (len(negative) > 1 and (others == np.round(others)).all()):
        negative = [code for code in negative[:1] if 2 * min([low, *negative[1:]]) - high > code]
    codes = negative + [code for code in nines if code > 2 * high - low]
    return np.where(np.isin(scores, codes), math.nan, scores), codes


def rows_of(columns: Columns, *, pairs: bool) -> ScoreRows:
    """Choose the columns and read them. With `pairs`, also those that say which pair a row is."""
    role = choose_score(columns)
    if pairs:
        choose_pairs(columns)
    # In a tally, the scores are in order. Elsewhere a count may be of anything, such as bits.
    listed = [number(value) for row in columns.table.sample if is_number(value := row[columns.chosen[role]])]
    if len(listed) > 2 and len(columns.table.headings) <= 3 and (np.diff(listed) > 0).mean() > 0.8:
        columns.take("count")
    scores, cells, notes = load(columns, role)
    if counts := cells.pop("count", None):
        times = counts.mapped(number(text) if is_number(text) else -1 for text in counts.texts)
        scores = _repeated(scores, times)
        cells = {name: Cells(each.texts, _repeated(each.codes, times)) for name, each in cells.items()}
    summary = [columns.summary()] * (len(columns.table.headings) > 1)
    return ScoreRows(columns, scores, cells, _HIGHER_IS_ALIKE.get(role), summary + notes)


def _repeated(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if (counts < 0).any() or (counts % 1).any() or counts.sum() > _MOST_COUNTED:
        raise Unreadable(f"its counts must be whole numbers, with a sum of at most {_MOST_COUNTED:,}")
    return np.repeat(values, counts.astype(int))


def _side_by_side(columns: Columns) -> list[ScoreRows]:
    """The two lists of a table with a column of genuine scores and a column of imposter scores, or none."""
    found = [columns.chosen.get(role, next(iter(columns.headed[role]), None)) for role in ("genuine", "imposter")]
    listed = [column for column in found if column is not None and not holds_labels(columns, column)]
    lists = []
    for column in listed if len(listed) == 2 else []:
        # The shorter list ends in empty cells.
        cells = [cell for block in columns.table.blocks() for cell in block.columns[column]]
        while cells and not is_number(cells[-1]):
            cells.pop()
        scores = np.array([number(cell) if is_number(cell) else math.nan for cell in cells])
        lists.append(ScoreRows(columns, scores, {}, None, []))
    return lists


def _is_histogram(values: np.ndarray, genuine: np.ndarray) -> bool:
    """Whether whole numbers rise and fall like counts, from near nothing to more than any genuine score."""
    whole = all(len(each) and ((each >= 0) & (each % 1 == 0)).all() for each in (values, genuine))
    if len(values) < 4 or not whole:
        return False
    peak = values.max()
    smooth = np.abs(np.diff(values)).sum() <= max(2, len(values) / 20) * peak
    return bool(smooth and peak > genuine.max() and values[-1] <= peak / 20)


def _scores(
    scores: np.ndarray, kinds: np.ndarray, headed: bool | None, stated: bool | None, notes: list[str]
) -> Scores:
    scores, codes = without_failure_codes(scores)
    failed = np.isnan(scores)
    genuine, imposter = (scores[(kinds == kind) & ~failed] for kind in (GENUINE, IMPOSTER))
    counts = int((kinds[failed] == GENUINE).sum()), int((kinds[failed] == IMPOSTER).sum())
    if not (len(genuine) and len(imposter)):
        raise Unreadable(f"it gives {len(genuine):,} genuine and {len(imposter):,} imposter scores; rates need both")
    if any(counts):
        marks = " or ".join(["no score", *(f"{code:g}" for code in codes[:5])])
        notes.append(
            f"Failed, with {marks}: {counts[0]:,} genuine and {counts[1]:,} imposter pairs. They count as rejected."
        )
    return Scores(genuine, imposter, direction(share_higher(genuine, imposter), headed, stated, notes), counts, notes)


def direction(share: float, headed: bool | None, stated: bool | None, notes: list[str]) -> bool:
    """Whether higher scores are more alike: as the user or a heading says, or else as `share_higher` shows."""
    higher = next(each for each in (stated, headed, share >= 0.5) if each is not None)
    lie = "higher" if share >= 0.5 else "lower"
    if (share if higher else 1 - share) < 0.4:
        if stated is None:
            called = "similarities" if higher else "distances"
            cause = f"its scores are headed as {called}, but the genuine ones are the {lie}"
            raise OpenQuestion(cause, "alike", "check the labels, and give --alike higher or --alike lower")
        notes.append(f"The genuine scores are the {lie}, against what --alike says.")
    elif stated is None and headed is None:
        notes.append(f"The genuine scores are the {lie}, so that is taken as more alike.")
    return higher
