"""Comparison scores: reading those of pyeer, bob.measure, USIT and OSIRIS, and writing the first two."""

import io
import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import identify
from iris_studio.formats.reading import Unreadable, naming, number, read_file, text_of
from iris_studio.formats.tables import read_table, table_lines
from iris_studio.formats.writing import ExportSource

PYEER_FILES = ("genuine.txt", "imposter.txt")
SIMILARITY = "Each score is 1 − distance, so higher means more alike."
_BOB_COLUMNS = ("bio_ref_subject_id", "probe_subject_id", "score")
_SCORE = re.compile(r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|nan)", re.IGNORECASE)
_FILE = re.compile(r"[/\\]|\.[a-z]\w+$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Scores:
    genuine: np.ndarray
    imposter: np.ndarray
    higher_is_alike: bool
    format: str
    """`pyeer`, `bob`, or `usit` for USIT and OSIRIS alike."""
    notes: list[str] = field(default_factory=list)

    def distances(self) -> tuple[np.ndarray, np.ndarray]:
        """The genuine and the imposter scores, with lower meaning more alike."""
        return (-self.genuine, -self.imposter) if self.higher_is_alike else (self.genuine, self.imposter)


def looks_like_scores(text: str) -> bool:
    lines = [line for line in text.splitlines()[:20] if line.strip()]
    scored = sum(bool(_SCORE.fullmatch(re.split(r"[\s,;]", line.strip())[-1])) for line in lines)
    return 2 * scored > len(lines) and all(len(re.split(r"[\s,;]+", line.strip())) <= 6 for line in lines[1:])


def read_scores(
    path: Path,
    imposter: Path | None = None,
    *,
    preset: str | None = None,
    pattern: str | None = None,
    table: Path | None = None,
) -> Scores:
    """Read one file of labelled pairs, or pyeer's two: `path` with `imposter`, or the folder of an export.

    USIT and OSIRIS name the images, so the options say, as for `identify`, which pairs are genuine.
    """
    if imposter is None and path.is_dir():
        path, imposter = (path / name for name in PYEER_FILES)
    if imposter is not None:
        return _pyeer(path, imposter)
    with naming(path):
        text = text_of(read_file(path))
        if scores := _bob_table(text):
            return scores
        first = next((cells for _, cells in _lines(text)), [])
        if len(first) < 3:
            raise Unreadable("it does not say which pairs are genuine; give a genuine and an imposter file")
        if len(first) > 5:
            raise Unreadable("a line of scores has three to five columns, and names may hold no spaces")
        # With -b, USIT adds the best shift after the distance.
        shifted = len(first) == 4 and _SCORE.fullmatch(first[2]) and _FILE.search(first[0]) and _FILE.search(first[1])
        if len(first) == 3 or shifted:
            return _named_pairs(text, len(first), preset=preset, pattern=pattern, table=table)
        values, same = array("d"), array("b")
        for line, cells in _lines(text, len(first)):
            values.append(_score(cells[-1], line))
            same.append(cells[0] == cells[-3])
        return _split(np.asarray(values), np.asarray(same, bool), "bob", [])


def write_pyeer(source: ExportSource) -> Iterator[tuple[int, bytes]]:
    """Chunks of the genuine file (0) and the imposter file (1)."""
    yield from ((0, b""), (1, b""))
    for first, second, lines in _blocks(source):
        yield 0, b"".join(lines[first == second].tolist())
        yield 1, b"".join(lines[first != second].tolist())


def write_bob(source: ExportSource) -> Iterator[bytes]:
    yield ",".join(_BOB_COLUMNS).encode() + b"\n"
    cells = np.array([line[:-2] + b"," for line in table_lines([label] for label in _eyes(source)[1])], object)
    for first, second, lines in _blocks(source):
        yield b"".join(np.column_stack([cells[first], cells[second], lines]).ravel().tolist())


def _eyes(source: ExportSource) -> tuple[np.ndarray, list[str]]:
    """Each image's eye as a number, −1 if it is unknown, and the labels of those numbers."""
    known = {identity: key for key, identity in enumerate(sorted({each for each in source.identities if each}))}
    return np.array([known[each] if each else -1 for each in source.identities], int), [each.label for each in known]


def _blocks(source: ExportSource) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The two eyes of each pair, and its score as a line. Scores repeat, so each distinct one is formatted once."""
    eyes, _ = _eyes(source)
    count = sum(identity is not None for identity in source.identities)
    done, total = 0, count * (count - 1) // 2
    text: dict[float, bytes] = {}
    for first, second, distances in source.scores():
        known = (eyes[first] >= 0) & (eyes[second] >= 0)
        values, which = np.unique(distances[known], return_inverse=True)
        lines = [text.get(value) or text.setdefault(value, b"%.9g\n" % (1 - value)) for value in values.tolist()]
        yield eyes[first[known]], eyes[second[known]], np.array(lines, object)[which]
        done += len(distances)
        source.progress(min(done, total), total)
    if not done:
        raise StudioError("There are no scores to export: no two images have both boundaries and a known identity.")


def _lines(text: str, width: int | None = None) -> Iterator[tuple[int, list[str]]]:
    """The numbered lines as cells, from the first that ends in a score. They all have `width` cells, if it is given."""
    split = None
    for line_number, line in enumerate(io.StringIO(text, newline=None), 1):
        line = line.replace('"', "").strip(" \t\u00a0,;|\n").strip()
        if not line or line[0] == "#":
            continue
        if split is None:
            split = _separator(text, line)
            if split is None:
                continue
        cells = [cell.strip() for cell in line.split(split)] if split.strip() else line.split()
        if width and len(cells) != width:
            raise Unreadable(f"line {line_number} has {len(cells)} columns, and the first has {width}")
        yield line_number, cells


def _separator(text: str, line: str) -> str | None:
    """What parts the cells of the first line of scores, or None if this line is a title above them."""

    def cells_of(line: str, mark: str) -> list[str]:
        return [cell.strip() for cell in line.replace('"', "").strip(" \t\r,;|").split(mark) if cell.strip()]

    mark = next((mark for mark in (";", "\t", "|", ", ", " ") if mark in line), " " if _SCORE.fullmatch(line) else ",")
    cells = cells_of(line, mark)
    if not (cells and _SCORE.fullmatch(cells[-1])):
        return None
    # A title may end in a number too, but it has other columns than the scores do.
    others = [cells_of(each, mark) for each in islice(filter(str.strip, text[:8192].splitlines()[:-1]), 4, 12)]
    widths = [len(each) for each in others if each]
    return mark if not widths or len(cells) in widths else None


def _score(cell: str, line: int) -> float:
    try:
        return math.nan if cell.lower() in ("nan", "-nan", "none") else number(cell)
    except Unreadable as error:
        raise Unreadable(f"line {line}: {error}") from error


def _split(values: np.ndarray, same: np.ndarray, format: str, notes: list[str]) -> Scores:
    if failed := int(np.isnan(values).sum()):
        notes = [*notes, f"{failed:,} comparisons have no score and were left out."]
    genuine, imposter = (values[kind & ~np.isnan(values)] for kind in (same, ~same))
    if not (len(genuine) and len(imposter)):
        raise Unreadable(f"it gives {len(genuine):,} genuine and {len(imposter):,} imposter scores; rates need both")
    higher = format == "bob"
    if format == "pyeer":
        quartiles = (np.quantile(each, (0.5, 0.25, 0.75), method="lower").tolist() for each in (genuine, imposter))
        higher = next(quartiles) >= next(quartiles)
        notes = [
            *notes,
            f"The genuine scores are the {'higher' if higher else 'lower'}, so that is taken as more alike.",
        ]
    return Scores(genuine, imposter, higher, format, notes)


def _pyeer(genuine: Path, imposter: Path) -> Scores:
    parts = []
    for path in (genuine, imposter):
        with naming(path):
            parts.append(
                np.fromiter((_score(cells[-1], line) for line, cells in _lines(text_of(read_file(path)))), float)
            )
    values = np.concatenate(parts)
    with naming(f"{genuine} with {imposter}"):
        return _split(values, np.arange(len(values)) < len(parts[0]), "pyeer", [])


def _bob_table(text: str) -> Scores | None:
    rows = read_table(text, lambda headings: {"biorefsubjectid", "probesubjectid", "score"} <= {*headings})
    if rows is None:
        return None
    values, same, attacks = array("d"), array("b"), 0
    for row in rows:
        if row.fault:
            raise Unreadable(f"line {row.line}: {row.fault}")
        if not (row.cells["biorefsubjectid"] and row.cells["probesubjectid"]):
            raise Unreadable(f"line {row.line} lacks a subject")
        if row.cells.get("probeattacktype", "").lower() not in ("", "none"):
            attacks += 1
            continue
        values.append(_score(row.cells["score"] or "nan", row.line))
        same.append(row.cells["biorefsubjectid"] == row.cells["probesubjectid"])
    notes = [f"{attacks:,} presentation attacks were left out."] * bool(attacks)
    return _split(np.asarray(values), np.asarray(same, bool), "bob", notes)


def _named_pairs(text: str, width: int, *, preset: str | None, pattern: str | None, table: Path | None) -> Scores:
    keys: dict[str, int] = {}
    values, ends = array("d"), array("q")
    for line, cells in _lines(text, width):
        ends.extend((keys.setdefault(cells[0], len(keys)), keys.setdefault(cells[1], len(keys))))
        values.append(_score(cells[2], line))
    found = identify([name.replace("\\", "/") for name in keys], preset=preset, pattern=pattern, table=table)
    if not any(found.identities):
        raise Unreadable(f"names such as {next(iter(keys))} do not tell the eye; give a regular expression or a table")
    numbers = {identity: key for key, identity in enumerate(dict.fromkeys(found.identities))}
    eyes = np.array([numbers[identity] if identity else -1 for identity in found.identities])
    first, second = np.sort(np.asarray(ends).reshape(-1, 2), axis=1).T
    # USIT lists every pair both ways round, and every image against itself.
    _, once = np.unique(first * len(keys) + second, return_index=True)
    once = once[(first[once] != second[once]) & (eyes[first[once]] >= 0) & (eyes[second[once]] >= 0)]
    notes = [f"Identities from {found.source}.", *found.notes]
    if unknown := found.identities.count(None):
        notes.append(f"{unknown:,} images of unknown identity were left out.")
    return _split(np.asarray(values)[once], eyes[first[once]] == eyes[second[once]], "usit", notes)
