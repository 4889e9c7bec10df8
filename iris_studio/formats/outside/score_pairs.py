"""Which rows of a score file are genuine pairs: by their labels, their subjects or their images' names."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from iris_studio.base.wording import counted
from iris_studio.formats.columns import Columns
from iris_studio.formats.identities import Identification, protocol_of
from iris_studio.formats.outside.score_columns import LABEL_ROLES, Cells, flag_of, is_file_name
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sides import side_of, sides_in
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER, NO_PAIR

_COMPARED = 20_000

_Identify = Callable[[list[str]], Identification]


@dataclass(frozen=True, eq=False)
class ScoreRows:
    """A score file's rows, as they stand."""

    columns: Columns
    scores: np.ndarray
    """NaN where the file gives no number. `without_failure_codes` also finds −1 and the like."""
    cells: dict[str, Cells]
    """The other columns, by role."""
    higher_is_alike: bool | None
    """As the score's heading says, if it does."""
    notes: list[str]

    def ends(self, part: str = "") -> tuple[list[str], np.ndarray, np.ndarray] | None:
        """The distinct names, and each row's first and second as places among them. `part` may be `_subject`."""
        if not {f"first{part}", f"second{part}"} <= {*self.cells}:
            return None
        places: dict[str, int] = {}
        first, second = (
            ends.mapped(
                np.int32(places.setdefault(name.rstrip(":,").replace("\\", "/"), len(places))) for name in ends.texts
            )
            for ends in (self.cells[f"first{part}"], self.cells[f"second{part}"])
        )
        return list(places), first, second


def pair_kinds(rows: ScoreRows, identities: _Identify, stated: bool, higher_is_alike: bool | None) -> np.ndarray:
    """For each row, whether it is GENUINE, IMPOSTER or NO_PAIR. Identities that the user `stated` outrank labels."""
    names, subjects = rows.ends(), rows.ends("_subject")
    label = next((role for role in LABEL_ROLES if role in rows.cells), None)
    if label and names and label not in rows.columns.stated and len(rows.cells[label].texts) != 2:
        # USIT's best shift, which has no heading, can pass for a label in a sample of the rows.
        label = label if rows.columns.table.headings[rows.columns.chosen[label]] else None
    if names and stated:
        kinds = _by_names(rows, *names, identities)
    elif label:
        named = np.full(len(rows.scores), NO_PAIR, np.uint8)
        if names:
            named = protocol_of(identities(names[0]).identities).kinds(*names[1:], ordered=True)
        kinds = _by_label(rows, label, named, rows.higher_is_alike if higher_is_alike is None else higher_is_alike)
    elif subjects:
        kinds = _by_subjects(rows, *subjects)
    elif names:
        kinds = _by_names(rows, *names, identities)
    elif len(rows.columns.table.headings) == 1:
        raise Unreadable("it does not say which pairs are genuine; give a genuine and an imposter file")
    else:
        doubt = "no column is known to say which pairs are genuine, and no imposter file is given"
        rows.columns.ask(doubt, "genuine=COLUMN", "first=COLUMN,second=COLUMN")
    if names and is_file_name(names[0][0]):
        _leave_out(rows, kinds, names[1] == names[2], "of an image against itself")
    if attack := rows.cells.get("attack"):
        _leave_out(
            rows,
            kinds,
            attack.mapped(text.lower() not in ("", "none") for text in attack.texts),
            "of presentation attacks",
        )
    return kinds


def _leave_out(rows: ScoreRows, kinds: np.ndarray, which: np.ndarray, why: str) -> None:
    if count := int((kinds[which] != NO_PAIR).sum()):
        kinds[which] = NO_PAIR
        rows.notes.append(f"Left out: {counted(count, 'row')} {why}.")


def _by_label(rows: ScoreRows, role: str, named: np.ndarray, higher_is_alike: bool | None) -> np.ndarray:
    """`named` is what the images' names say of each row."""
    cells, columns = rows.cells[role], rows.columns
    flags = [flag_of(text) for text in cells.texts]
    true, false = (cells.mapped(flag == truth for flag in flags) for truth in ("true", "false"))
    genuine = "false" if role == "imposter" else "true"
    if role == "label" and true.any() and false.any():
        genuine = "true" if _true_is_genuine(rows, true, false, named, higher_is_alike) else "false"
        rows.notes.append(f"The label “{list(cells.texts)[flags.index(genuine)]}” is taken to mark genuine pairs.")
    kinds = _kinds(cells.mapped(flag in ("genuine", genuine) for flag in flags))
    _leave_out(rows, kinds, cells.mapped(flag is None for flag in flags), "with no known label")
    against = int(((kinds != named) & (kinds != NO_PAIR) & (named != NO_PAIR)).sum())
    if against and role not in columns.stated:
        column = columns.chosen[role]
        doubt = f"{columns.title(column)} and the images' names disagree on {counted(against, 'pair')}"
        columns.ask(f"{doubt}, so it may be the matcher's decision", f"{role}=", f"{role}={columns.handle(column)}")
    return kinds


def _true_is_genuine(
    rows: ScoreRows, true: np.ndarray, false: np.ndarray, named: np.ndarray, higher_is_alike: bool | None
) -> bool:
    """Which way round a label is whose heading does not say: most files mark genuine pairs, and some imposters."""
    columns, column, texts = rows.columns, rows.columns.chosen["label"], rows.cells["label"].texts
    if {"-1", "0"} <= {*texts}:
        columns.ask(f"{columns.title(column)} holds −1, 0 and 1, so it may be no label", "label=", "genuine=COLUMN")
    if (same := named == GENUINE).any():
        return bool(same[true].mean() >= same[false].mean())
    # A protocol has at least as many imposter pairs as genuine ones.
    if "-1" in texts or true.sum() < false.sum():
        return True
    if higher_is_alike is not None:
        return (share_higher(rows.scores[true], rows.scores[false]) >= 0.5) == higher_is_alike
    if true.sum() < 2 * false.sum():
        return True
    if columns.table.headings[column]:
        doubt = f"{columns.title(column)} marks most pairs, so it may mark the genuine ones or the imposters"
        columns.ask(doubt, *(f"{role}={columns.handle(column)}" for role in ("genuine", "imposter")))
    return False


def _by_subjects(rows: ScoreRows, subjects: list[str], first: np.ndarray, second: np.ndarray) -> np.ndarray:
    same = first == second
    if eyes := rows.ends("_eye"):
        sides = np.unique([side_of(text) or text for text in eyes[0]], return_inverse=True)[1]
        same &= sides[eyes[1]] == sides[eyes[2]]
    elif names := rows.ends():
        # A person's left eye is an imposter to their right one.
        sides = np.array([("L" in side) - ("R" in side) for side in sides_in(names[0])], np.int8)
        same &= sides[names[1]] * sides[names[2]] >= 0
    kinds, blank = _kinds(same), np.array([not subject for subject in subjects])
    _leave_out(rows, kinds, blank[first] | blank[second], "with no subject")
    return kinds


def _by_names(
    rows: ScoreRows, names: list[str], first: np.ndarray, second: np.ndarray, identities: _Identify
) -> np.ndarray:
    found = identities(names)
    repeated = _repeats(first, second)
    if not any(found.identities):
        columns, itself = rows.columns, first == second
        if is_file_name(names[0]):
            raise Unreadable(f"names such as {names[0]} do not tell the eye; give --identity or --labels")
        # Only subjects meet themselves more than once.
        if (itself & repeated).any() and len(np.unique(rows.scores[itself])) > 1:
            return _by_subjects(rows, names, first, second)
        example = ",".join(f"{end}_subject={columns.handle(columns.chosen[end])}" for end in ("first", "second"))
        columns.ask(
            f"names such as {names[0]} may be of subjects, or of images that need --identity or --labels", example
        )
    rows.notes.extend([f"Identities from {found.source}.", *found.notes])
    kinds = protocol_of(found.identities).kinds(first, second, ordered=True)
    if unpaired := int((kinds == NO_PAIR).sum()):
        rows.notes.append(f"Left out: {counted(unpaired, 'row')} of an image against itself, or of unknown identity.")
    _leave_out(rows, kinds, repeated, "of a pair that came before")
    return kinds


def _kinds(genuine: np.ndarray) -> np.ndarray:
    return np.where(genuine, np.uint8(GENUINE), np.uint8(IMPOSTER))


def _repeats(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether each pair came before, either way round. USIT lists all of them twice."""
    keys = np.minimum(first, second).astype(np.int64) << 32
    keys |= np.maximum(first, second)
    order = np.argsort(keys, kind="stable")
    keys.sort()
    repeated = np.zeros(len(keys), bool)
    repeated[order[1:][keys[1:] == keys[:-1]]] = True
    return repeated


def share_higher(first: np.ndarray, second: np.ndarray) -> float:
    """The chance that a score of `first` is above one of `second`, from an even sample of each."""
    first, second = (each[~np.isnan(each)] for each in (first, second))
    first, second = (np.sort(each[:: 1 + len(each) // _COMPARED]) for each in (first, second))
    below = np.searchsorted(second, first, "left") + np.searchsorted(second, first, "right")
    return float(below.sum() / max(2 * len(first) * len(second), 1))
