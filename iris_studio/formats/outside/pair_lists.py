"""Pairs of images by name: a protocol's list, or the rows of a table of scores."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key
from iris_studio.base.wording import counted
from iris_studio.formats.columns import AmbiguousColumns
from iris_studio.formats.file_names import NO_IMAGE, Match, match_names
from iris_studio.formats.label_table import some_of
from iris_studio.formats.outside.score_columns import LABEL_ROLES, choose_pairs, flag_of, load, score_columns
from iris_studio.formats.outside.score_pairs import ScoreRows
from iris_studio.formats.reading import Unreadable, naming, read_file
from iris_studio.recognition.pairs.listed import ListedPairs
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER, NO_PAIR, Protocol

ABSENT = -1
"""The image of a name that the project lacks."""
_SWAPPED = np.array([NO_PAIR, GENUINE, IMPOSTER], np.uint8)


def images_named(names: Sequence[str], images: Sequence[str]) -> np.ndarray:
    """Each name's image, or ABSENT. Raises `Unreadable` if a name fits several images, or none fits any."""
    matches = match_names(names, images)
    for name, match in zip(names, matches, strict=True):
        if not isinstance(match, Match) and not match.startswith(NO_IMAGE):
            raise Unreadable(f"“{name[:200]}” names no one image: {match}")
    found = np.array([match.image if isinstance(match, Match) else ABSENT for match in matches], np.int32)
    if not (found != ABSENT).any():
        example = f" (“{names[0][:200]}”: {matches[0]})" if len(names) else ""
        raise Unreadable(f"it names none of the project's images, such as {images[0]}{example}")
    return found


def absent_note(names: Sequence[str], found: np.ndarray) -> list[str]:
    absent = [names[place] for place in np.flatnonzero(found == ABSENT).tolist()]
    return [some_of("Left out, as the project has no such images", absent)] if absent else []


class PairList:
    """Equal where the names and pairs are."""

    def __init__(
        self,
        source: str,
        names: list[str],
        pairs: np.ndarray,
        labels: Sequence[np.ndarray] = (),
        notes: Sequence[str] = (),
    ) -> None:
        """`pairs` are (pairs, 2) places in `names`. `labels` are the readings, as kinds, of a column that has them."""
        if not len(pairs):
            raise StudioError(f"{source}: it lists no pairs.")
        self.source, self.names, self.pairs = source, names, pairs
        self._labels, self._notes = labels, list(notes)
        self._found: tuple[Sequence[str], np.ndarray] = [], np.zeros(0)
        self.path: Path | None = None
        """Of the table that `read_pair_list` read."""
        self._listed: tuple[Sequence[str], ListedPairs] | None = None

    @classmethod
    def of(cls, pairs: Iterable[Sequence[str]]) -> PairList:
        places: dict[str, int] = {}
        rows = []
        for pair in pairs:
            if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(name, str) for name in pair):
                raise StudioError(f"A pair is the names of two images, and not {pair!r}.")
            rows.append([places.setdefault(str(name), len(places)) for name in pair])
        return cls("the list", list(places), np.array(rows, np.int32))

    @classmethod
    def in_rows(cls, rows: ScoreRows) -> PairList:
        if not (ends := rows.ends()):
            rows.columns.ask("no two columns are known to name a pair's images", "first=COLUMN,second=COLUMN")
        return cls(Path(rows.columns.name).name, ends[0], np.column_stack(ends[1:]), _labels(rows), rows.notes)

    def renamed(self, names: list[str]) -> PairList:
        return PairList(self.source, names, self.pairs, self._labels, self._notes)

    @cached_property
    def _key(self) -> str:
        return key(self.names, self.pairs, list(self._labels))

    def key(self) -> str:
        return self._key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PairList) and other._key == self._key

    def __hash__(self) -> int:
        return hash(self._key)

    def numbers(self, images: Sequence[str]) -> np.ndarray:
        """`images_named` of its names."""
        if (found := self._found)[0] != images:
            with naming(self.source):
                found = self._found = images, images_named(self.names, images)
        return found[1]

    def among(self, images: Sequence[str]) -> ListedPairs:
        """Its pairs of these images, by their numbers."""
        if (listed := self._listed) is None or listed[0] != images:
            pairs = self.numbers(images)[self.pairs]
            listed = self._listed = images, ListedPairs(pairs[(pairs != ABSENT).all(axis=1)], len(images))
        if not len(listed[1].pairs):
            raise StudioError(f"{self.source}: none of its rows names two different images of the project.")
        return listed[1]

    def notes(self, images: Sequence[str]) -> list[str]:
        """What of it is not among its pairs of these images."""
        found = self.numbers(images)
        dropped = int((found[self.pairs] != ABSENT).all(axis=1).sum()) - len(self.among(images).pairs)
        repeats = [f"Left out: {counted(dropped, 'row')} of an image against itself, or of a pair that came before."]
        return [
            f"{self.source}: {note}" for note in self._notes + absent_note(self.names, found) + repeats * (dropped > 0)
        ]

    def require_labels_fit(self, images: Sequence[str], protocol: Protocol) -> None:
        """The project's identities say which pairs are genuine. A file that says otherwise leaves two answers."""
        if not self._labels:
            return
        pairs = self.numbers(images)[self.pairs]
        kinds = Protocol(np.append(protocol.eyes, np.int32(-1))).kinds(*pairs.T, ordered=True)
        known = kinds != NO_PAIR
        against = min((np.flatnonzero(known & (said != NO_PAIR) & (said != kinds)) for said in self._labels), key=len)
        if len(against):
            first, second = (self.names[place] for place in self.pairs[against[0]])
            raise StudioError(
                f"{self.source}: its labels and the project's identities disagree on {counted(len(against), 'pair')}, "
                f"such as {first} with {second}, which the project takes for "
                f"{'one eye' if kinds[against[0]] == GENUINE else 'two eyes'}. "
                "Correct the identities, or leave out the column of labels."
            )


def read_pair_list(path: Path) -> PairList:
    """A table with the names of two images in each row."""
    try:
        with naming(path):
            columns = score_columns(str(path), read_file(path))
            choose_pairs(columns)
            scores, cells, notes = load(columns, None)
            listed = PairList.in_rows(ScoreRows(columns, scores, cells, None, notes))
    except AmbiguousColumns as error:
        raise StudioError(f"{error.cause} Head the two columns of images `first` and `second`.") from error
    listed.path = path
    return listed


def _labels(rows: ScoreRows) -> list[np.ndarray]:
    role = next((role for role in LABEL_ROLES if role in rows.cells), None)
    # USIT's best shift has no heading, and can pass for a label in a sample of the rows.
    if role is None or not (len(rows.cells[role].texts) <= 2 or rows.columns.table.headings[rows.columns.chosen[role]]):
        return []
    flags = [flag_of(text) for text in rows.cells[role].texts]
    true, false = (IMPOSTER, GENUINE) if role == "imposter" else (GENUINE, IMPOSTER)
    meanings = {"genuine": GENUINE, "imposter": IMPOSTER, "true": true, "false": false, None: NO_PAIR}
    kinds = rows.cells[role].mapped(np.uint8(meanings[flag]) for flag in flags)
    return [kinds, _SWAPPED[kinds]] if role == "label" and {"true", "false"} & {*flags} else [kinds]
