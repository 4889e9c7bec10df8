"""A table that says whose eye each image shows, and what else is known of it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from iris_studio.formats.columns import IMAGE_HEADINGS, Columns, StatedColumns, match_rows, role_by_heading
from iris_studio.formats.file_names import Match, closest, folded
from iris_studio.formats.reading import BLANKS, Unreadable
from iris_studio.formats.sides import side_of
from iris_studio.formats.tables import Row

LABEL_TABLE_ROLES = ("image", "folder", "subject", "eye")
_PERSON = "subject|subj|sub|person|participant|user|patient|individual|volunteer|identity"
_NUMBER = "(?:id|no|nr|num|number|name|code|label|index)?"
_role_of = role_by_heading(
    IMAGE_HEADINGS
    | {
        "subject": f"(?:id)?(?:{_PERSON}){_NUMBER}|[psu]id",
        "eye": "(?:which)?eye(?:side|position)?|side|laterality|l(?:eft)?(?:or)?r(?:ight)?",
        "label": f"(?:eye|iris)?(?:label|class|target|category)s?{_NUMBER}|(?:eye|iris)?id|y",
        "attribute": "session|visit|age|sex|gender|sensor|device|camera|split|set|(?:eye)?colou?r|date|quality|notes?",
    }
)
_UNKNOWN = BLANKS | {"unknown", "-1"}


@dataclass(frozen=True)
class Labels:
    cells: list[dict[str, str]]
    """For each image, its `subject`, its `eye` and the further columns by heading. Empty if it has no one row."""
    certain: bool
    """False where no heading, and not the user, called the column a subject."""
    notes: list[str]


def label_columns(name: str, data: bytes, stated: StatedColumns | None = None) -> Columns:
    return Columns(name, data, LABEL_TABLE_ROLES, _role_of, stated)


def choose_identity(columns: Columns) -> None:
    """Fill the roles `subject` and `eye`, once the image's column is chosen."""
    free = [column for column in columns.unused() if columns.values(column) and not columns.is_index(column)]
    sided = [
        column
        for column in free
        if 10 * sum(map(bool, map(side_of, columns.values(column)))) >= 8 * max(len(columns.values(column)) - 1, 1)
    ]
    headed = columns.headed["eye"]
    columns.take("eye", [column for column in sided if column in headed] or headed or sided)
    free = [column for column in free if column in columns.unused()]
    if columns.take("subject"):
        # Beside a subject, a column such as `eye_id` may still tell that person's eyes apart.
        names = columns.table.headings
        columns.take(
            "eye", [column for column in columns.headed["label"] if re.search("eye|iris", names[column], re.I)]
        )
        return
    labels = [column for column in columns.headed["label"] + columns.headed["image"] if column in free]
    # The only column that is left is the subject, unless it is plainly something else.
    others = [at for at in free if at not in columns.headed["attribute"] and "." not in "".join(columns.values(at))]
    labels = labels or (others if len(others) == 1 else [])
    repeating = [column for column in labels if len({*columns.values(column)}) < len(columns.values(column))]
    if not labels and headed and not sided:
        columns.chosen["subject"] = columns.chosen.pop("eye")
    if not columns.take("subject", repeating or labels):
        columns.ask("no column is known to hold the subject", "image=1,subject=2,eye=3")


def read_labels(columns: Columns, images: Sequence[str]) -> Labels:
    rows = columns.table.rows()
    paths, matches = match_rows(columns, rows, images)
    choose_identity(columns)
    headings = columns.table.headings
    further = {headings[at]: at for at in columns.unused() if headings[at] and not columns.is_index(at)}
    further = {name: column for name, column in further.items() if name.lower() not in ("subject", "eye")}
    left_out: dict[str, list[str]] = defaultdict(list)
    spellings: dict[tuple[str, str], str] = {}

    def stated(row: Row, role: str) -> str:
        """One spelling for values that differ only in letter case, or in what a spreadsheet does to a number."""
        value = row.cells[columns.chosen[role]] if role in columns.chosen else ""
        if value.lower() in _UNKNOWN:
            return ""
        first = spellings.setdefault((role, re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", folded(value))), value)
        if folded(first) != folded(value):
            left_out["Spellings that were taken for one"].append(f"{first} and {value}")
        return (side_of(first) or first) if role == "eye" else first

    claims = []
    for index, (row, match) in enumerate(zip(rows, matches, strict=True)):
        if row.fault:
            left_out["Rows that cannot be read"].append(f"line {row.line} ({row.fault})")
        elif isinstance(match, Match):
            claims.append((index, match))
        else:
            left_out["Rows that match no one image"].append(f"{paths[index]} (line {row.line}: {match})")
    if not claims:
        raise Unreadable(next(f"line {row.line}: {row.fault}" for row in rows if row.fault))
    cells: list[dict[str, str]] = [{} for _ in images]
    for image, indices in closest(claims).items():
        (subject, eye), *rivals = {(stated(rows[index], "subject"), stated(rows[index], "eye")) for index in indices}
        if rivals:
            left_out["Images with rows that disagree"].append(images[image])
        else:
            cells[image] = {name: rows[indices[0]].cells[column] for name, column in further.items()}
            cells[image] |= {"subject": subject, "eye": eye}
    notes = [columns.summary(attributes=list(further.values()))]
    notes += [some_of(what, which) for what, which in left_out.items()]
    return Labels(cells, "subject" in columns.stated or bool(columns.headed["subject"]), notes)


def some_of(what: str, items: Sequence[str]) -> str:
    """One line for any number of like things."""
    distinct = list(dict.fromkeys(items))
    return f"{what} ({len(distinct):,}): {', '.join(distinct[:3])}{', …' * (len(distinct) > 3)}"
