"""Which columns of a score file hold the names, the label and the score, and their cells as arrays."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from iris_studio.base.wording import counted
from iris_studio.formats.columns import IMAGE_WORDS, Columns, StatedColumns, role_by_heading
from iris_studio.formats.reading import Unreadable, is_no_value, is_number, number
from iris_studio.formats.tables import Row, heading, refuse_thousands

SCORE_ROLES = ("score", "distance", "similarity")
LABEL_ROLES = ("label", "genuine", "imposter")
_GENUINE = "g|gen|genuine|same|match(?:ed|ing)?|mated?|target|client|authentic|intra(?:class)?|pos(?:itive)?"
_IMPOSTER = f"i|imp|impost[eo]r|diff(?:erent)?|inter(?:class)?|neg(?:ative)?|(?:non?|not|mis|un)(?:{_GENUINE})"
_TRUE, _FALSE = r"\+?1(?:[.,]0+)?|true|t|yes|y|wahr|vrai", r"(?:0|[-−]1)(?:[.,]0+)?|false|f|no|n|falsch|faux"
_DECISION = re.compile("pred|decision|result|accept|correct", re.IGNORECASE)
_NO_SCORE = re.compile("time|quality|rot|angle|shift|thresh|bits", re.IGNORECASE)
_FILE = re.compile(r"[/\\]|\.[a-z]\w{1,4}\W?$", re.IGNORECASE)
_ENDS = {
    "first": "1|a|first|left|(?:bio)?ref(?:erence)?|enroll?(?:ed|ment)?|gallery|claimed|model",
    "second": "2|b|second|right|probe|query|test|real|verif(?:y|ication)",
}
_PARTS = {
    "_subject": "(?:subject|subj|person|identity|user|class|label|eyeid)(?:id)?",
    "_eye": "eye|side",
    "": f"(?:{IMAGE_WORDS}|iris|code|name|path|key|id){{0,2}}",
}
_MEASURE = r"(?:scores?|values?)?"
_HEADINGS = {
    "distance": rf"\w*(?:distances?|dissimilarity|hamming|dist)(?:min|norm)?{_MEASURE}|(?:f|min|norm|raw)?hd{_MEASURE}",
    "similarity": rf"\w*(?:similarity|similarities|sim|correlation){_MEASURE}",
    "score": r"(?:match(?:ing|er)?|comparison|raw|final)?scores?|cosine|llr",
    "label": "(?:true|pair)?labels?|y(?:true)?|gt|(?:ground)?truth|class|(?:pair|comparison)?type|kind",
    "genuine": f"(?:is)?(?!g$)(?:{_GENUINE})(?:eye|subject|person|identity|id|class|pair|flag|label|scores?)?",
    "imposter": f"(?:is)?(?!i$)(?:{_IMPOSTER})(?:eye|subject|person|identity|id|class|pair|flag|label|scores?)?",
    **{
        end + part: f"(?:{kind})(?:{words})|(?:{words})(?:{kind})"
        + ("" if part else f"|(?:{kind})(?:{words})(?:{kind})")
        for part, kind in _PARTS.items()
        for end, words in _ENDS.items()
    },
    "count": "counts?|frequency",
    "attack": "(?:probe)?attacktype",
}
_heading_role = role_by_heading(_HEADINGS)
_flag = role_by_heading({"genuine": _GENUINE, "imposter": _IMPOSTER})


@dataclass
class Cells:
    """A column of few distinct texts, such as names."""

    texts: dict[str, int] = field(default_factory=dict)
    codes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    """For each row, the place of its text in `texts`."""

    def mapped(self, values: Iterable[object]) -> np.ndarray:
        """For each row, the one of `values` that stands at its text's place."""
        return np.array(list(values))[self.codes]


def score_columns(name: str, data: bytes, stated: StatedColumns | None = None) -> Columns:
    return Columns(name, data, list(_HEADINGS), _role_of, stated)


def looks_like_scores(columns: Columns) -> bool:
    """Whether a table holds only numbers, or the names of two images and a number."""
    kinds = [columns.is_numeric(column) for column in columns.unused()]
    if any(map(_role_of, columns.table.headings)):
        return any(_role_of(name) in SCORE_ROLES for name in columns.table.headings) and sum(kinds) < 5
    return not any(columns.table.headings) and 0 < sum(kinds) <= 2


def flag_of(text: str) -> str | None:
    """`genuine`, `imposter`, `true` or `false`, if a cell is a label."""
    truth = "true" if re.fullmatch(_TRUE, text.lower()) else "false" if re.fullmatch(_FALSE, text.lower()) else None
    return truth or _flag(text)


def is_file_name(text: str) -> bool:
    return bool(_FILE.search(text))


def holds_labels(columns: Columns, column: int) -> bool:
    values = columns.values(column)
    return len(values) > 0 and 10 * sum(bool(flag_of(value)) for value in values) >= 9 * len(values)


def choose_score(columns: Columns) -> str:
    """Fill one of `SCORE_ROLES`, and return it."""
    if not columns.table.sample:
        raise Unreadable("it has no rows")
    if stated := [role for role in SCORE_ROLES if role in columns.chosen]:
        return _checked(columns, stated[0])
    headed = {at: role for role in SCORE_ROLES for at in columns.headed[role] if not holds_labels(columns, at)}
    numeric = [at for at in columns.unused() if columns.is_numeric(at)]
    if len(columns.table.headings) > 1:
        named = {at for role, found in columns.headed.items() if role not in LABEL_ROLES for at in found} - {*headed}
        numeric = [at for at in numeric if not (at in named or columns.is_index(at) or holds_labels(columns, at))]
        numeric = [at for at in numeric if not _NO_SCORE.search(columns.table.headings[at])]
    fractional = [at for at in numeric if not all(value.lstrip("+-−").isdecimal() for value in columns.values(at))]
    # In printed lines, a word such as `rot:` heads the number after it.
    captions = {at: "".join(_constant(columns, before) for before in range(max(at - 2, 0), at)) for at in fractional}
    plain = [at for at, caption in captions.items() if not re.search(r"\w[:=]$", caption)]
    captioned = [at for at, caption in captions.items() if _role_of(caption) in SCORE_ROLES]
    # Whole numbers between the names and a fraction may be the scores too, unless they are signed, as shifts are.
    between = range(files[1] + 1, plain[0]) if plain and len(files := _file_columns(columns)) == 2 else ()
    whole = [at for at in between if at in numeric and all(map(str.isdecimal, columns.values(at)))]
    candidates = list(headed) or captioned or (whole + plain) or fractional or numeric
    if not candidates:
        columns.ask("no column holds scores", "score=COLUMN")
    role = headed.get(candidates[0], "score")
    columns.take(role, candidates)
    return _checked(columns, role)


def choose_pairs(columns: Columns) -> None:
    """Fill the roles that tell genuine pairs from imposters, once the score's column is chosen."""
    for role in _HEADINGS:
        if role not in (*SCORE_ROLES, *LABEL_ROLES, "count"):
            # Of `probe_key` and `probe_template_id`, either names the image.
            columns.take(role, columns.headed[role][:1] if role in _ENDS else None)
    free = [at for at in columns.unused() if not columns.is_index(at) and not _is_filler(columns, at)]
    unnamed = [at for at in free if not columns.table.headings[at]]
    flags = [at for at in free if holds_labels(columns, at) and not _DECISION.search(columns.table.headings[at])]
    headed = {at: role for role in LABEL_ROLES for at in columns.headed[role] if at in flags}
    worded = [at for at in flags if len(columns.values(at)[0]) > 1 and _flag(columns.values(at)[0])]
    bob = not worded and _is_bob_bio(columns, unnamed, flags)
    labels = list(headed) or worded or [at for at in flags if at in unnamed and not bob]
    if labels and not {*LABEL_ROLES} & {*columns.stated}:
        columns.take(headed.get(labels[0], "label"), labels)
    if {*columns.chosen} & {"first", "second", "first_subject", "second_subject"}:
        return
    if bob and not {*LABEL_ROLES} & {*columns.chosen}:
        columns.take("first_subject", unnamed[:1])
        columns.take("second_subject", unnamed[-2:-1])
        return
    free = [at for at in free if at in columns.unused()]
    texts = [at for at in free if not columns.is_numeric(at)]
    for pair in (_file_columns(columns), texts, [at for at in unnamed if at in free]):
        if len(pair) == 2:
            columns.take("first", pair[:1])
            columns.take("second", pair[1:])


def _is_bob_bio(columns: Columns, unnamed: list[int], flags: list[int]) -> bool:
    """Whether the columns before the score are a claimed subject, perhaps a model, a real subject and a probe."""
    if len(unnamed) not in (3, 4) or unnamed[0] in _file_columns(columns):
        return False
    claimed, real, probe = unnamed[0], unnamed[-2], unnamed[-1]
    return columns.is_numeric(claimed) == columns.is_numeric(real) and (probe not in flags or claimed in flags)


def load(columns: Columns, score_role: str | None) -> tuple[np.ndarray, dict[str, Cells], list[str]]:
    """Each row's score, NaN where its comparison failed; the other chosen columns; and notes on rows left out.

    Without a `score_role`, as for a list of pairs, every score is 0.
    """
    cells = {role: Cells() for role in columns.chosen if role != score_role}
    scores, faulty = [np.zeros(0)], []
    codes = {role: [each.codes] for role, each in cells.items()}
    places: dict[str, dict[str, int]] = {role: defaultdict(count().__next__) for role in cells}
    for block in columns.table.blocks(pad=False):
        given = block.columns[columns.chosen[score_role]] if score_role else ["0"] * len(block.lines)
        values, kept = cell_numbers(given)
        faulty += block.faulty
        faulty += [
            Row(block.lines[row], (), f"“{given[row][:40]}” is no score") for row in np.flatnonzero(~kept).tolist()
        ]
        scores.append(values[kept])
        for role in cells:
            texts = block.columns[columns.chosen[role]]
            codes[role].append(np.fromiter(map(places[role].__getitem__, texts), np.int32, len(texts))[kept])
        if len(faulty) > max(1000, sum(map(len, scores))):
            break
    for role, each in cells.items():
        each.texts, each.codes = dict(places[role]), np.concatenate(codes.pop(role))
    values, notes = np.concatenate(scores), []
    if faulty:
        first = min(faulty, key=lambda row: row.line)
        cause = f"{counted(len(faulty), 'row')} cannot be read, such as line {first.line}: {first.fault}"
        if len(faulty) > max(3, len(values) / 10) or not len(values):
            raise Unreadable(cause)
        notes.append(f"Left out of {columns.name}: {cause}.")
    values[np.isinf(values)] = math.nan
    return values, cells, notes


def _role_of(text: str) -> str | None:
    return _heading_role(text) if heading(text) and not is_number(text) else None


def _checked(columns: Columns, role: str) -> str:
    column = columns.chosen[role]
    values = [value for value in columns.values(column) if not is_no_value(value)]
    if 2 * sum(map(is_number, values)) < len(values):
        columns.ask(f"{columns.title(column)} holds “{values[0][:40]}” where a score belongs", "score=COLUMN")
    refuse_thousands(columns.values(column))
    return role


def _file_columns(columns: Columns) -> list[int]:
    return [at for at in range(len(columns.table.headings)) if all(map(is_file_name, columns.values(at) or [""]))]


def _constant(columns: Columns, column: int) -> str:
    values = {*columns.values(column)}
    return values.pop() if len(values) == 1 and not columns.table.headings[column] else ""


def _is_filler(columns: Columns, column: int) -> bool:
    """Whether a column is only the punctuation of printed lines, such as `<->` or `vs`."""
    return bool(re.fullmatch(r"\W+|vs\.?|\(.*|.*[):=]", _constant(columns, column)))


def cell_numbers(cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The cells as numbers, with NaN for a failed comparison, and whether each is either."""
    kept = np.ones(len(cells), bool)
    for texts in (cells, (cell.replace(",", ".") for cell in cells)):
        with suppress(ValueError):
            return np.fromiter(map(float, texts), float, len(cells)), kept
    values = np.full(len(cells), math.nan)
    for row, cell in enumerate(cells):
        try:
            values[row] = number(cell)
        except Unreadable:
            kept[row] = is_no_value(cell)
    return values, kept
