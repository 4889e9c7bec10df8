"""Which eye each image shows: from a naming scheme, the folders, a regular expression or a table."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.resources import resource
from iris_studio.formats.file_names import closest, match_names
from iris_studio.formats.reading import Unreadable, naming, read_file, text_of
from iris_studio.formats.tables import heading, image_heading, read_table

_SIDES = {"l": "L", "left": "L", "lefteye": "L", "os": "L", "r": "R", "right": "R", "righteye": "R", "od": "R"}
_SIDED = re.compile(r"(.*\d)([LR])", re.DOTALL)
_SIDE_IN_NAME = re.compile(r"(?<![a-z])(?:l|r|left|right)(?![a-z])", re.IGNORECASE)
_SUBJECT_HEADINGS = ("subject", "subjectid", "person")
_EYE_HEADINGS = ("eye", "side")


@dataclass(frozen=True, order=True, slots=True)
class Identity:
    subject: str
    eye: str
    """`L`, `R`, another name, or empty where `subject` is one eye already."""

    @property
    def label(self) -> str:
        joined = self.subject + self.eye
        reads_back = self.eye in ("L", "R") if _SIDED.fullmatch(joined) else not self.eye
        return joined if reads_back else f"{self.subject}:{self.eye}"


Attribute = str | float | None
"""What is known of an image besides its identity, such as its session. None where it is not known."""


@dataclass(frozen=True)
class IdentityRule:
    """How a project's identities were found, so that images added later get theirs alike. Fields are JSON values."""

    preset: str | None = None
    pattern: str | None = None
    guessed: bool = True
    """True unless the user stated the rule. Guessed identities are tested against the scores."""


@dataclass(frozen=True)
class Identification:
    identities: list[Identity | None]
    source: str
    """What was chosen, to follow "Identities from"."""
    notes: list[str] = field(default_factory=list)


def preset_names() -> list[str]:
    return [*_presets()["schemes"], "folders"]


def identify(
    names: Sequence[str], *, preset: str | None = None, pattern: str | None = None, table: Path | None = None
) -> Identification:
    """The identity of each image, or None where it is not known. With no option, the scheme is recognised."""
    if sum(option is not None for option in (preset, pattern, table)) > 1:
        raise StudioError("Give only one of a preset, a regular expression and a table.")
    if table is not None:
        with naming(table):
            return _from_table(names, table)
    if pattern is not None:
        return Identification(_from_pattern(names, _compiled(pattern)), f"the regular expression {pattern}")
    if preset is None:
        return _recognised(names)
    if preset.lower() not in preset_names():
        raise StudioError(f"There is no preset “{preset}”. Choose from: {', '.join(preset_names())}.")
    return _from_preset(names, preset.lower())


@cache
def _presets() -> dict:
    return tomllib.loads(resource("presets.toml").read_text(encoding="utf-8"))


def identity_of(subject: str, eye: str) -> Identity:
    if not eye and (sided := _SIDED.fullmatch(subject)):
        return Identity(sided[1], sided[2])
    return Identity(subject, _SIDES.get(heading(eye), eye))


def _recognised(names: Sequence[str]) -> Identification:
    counts = {
        name: sum(map(bool, map(re.compile(scheme["pattern"], re.IGNORECASE).search, names)))
        for name, scheme in _presets()["schemes"].items()
    }
    best = max(counts, key=counts.__getitem__)
    if counts[best] and 2 * counts[best] >= len(names):
        return _from_preset(names, best)
    result = _from_preset(names, "folders")
    if any(result.identities):
        return result
    advice = "Neither the names nor the folders say which eye an image shows. Give a regular expression or a table."
    return Identification(result.identities, "no known naming scheme", [advice])


def _from_preset(names: Sequence[str], preset: str) -> Identification:
    if preset == "folders":
        return Identification(_from_folders(names), "the folders")
    scheme = _presets()["schemes"][preset]
    source = f"the {scheme['title']} naming scheme"
    if "lacks" in scheme:
        sided = [identity if identity and identity.eye else None for identity in _from_folders(names)]
        if any(sided):
            return Identification(sided, "the folders")
        return Identification(sided, source, [scheme["lacks"]])
    return Identification(_from_pattern(names, re.compile(scheme["pattern"], re.IGNORECASE), upper=True), source)


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        # Other languages write a named group without the P.
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, OverflowError, RecursionError) as error:
        raise StudioError(f"“{pattern}” is not a regular expression: {error}.") from error


def _from_pattern(names: Sequence[str], pattern: re.Pattern[str], *, upper: bool = False) -> list[Identity | None]:
    """The groups `subject` and `eye`; else the last plain group is the eye; with no group, the match is the eye."""
    named = [pattern.groupindex[group] for group in ("subject", "eye") if group in pattern.groupindex]
    groups = named or list(range(1, pattern.groups + 1)) or [0]

    def read(name: str) -> Identity | None:
        match = pattern.search(name) or pattern.search(name.rpartition("/")[2])
        parts = [match[group].upper() if upper else match[group] for group in groups if match and match[group]]
        if not parts or len(parts) < len(named):
            return None
        return identity_of("-".join(parts[:-1]), parts[-1]) if len(parts) > 1 else identity_of(parts[0], "")

    return [read(name) for name in names]


def _from_folders(names: Sequence[str]) -> list[Identity | None]:
    not_an_eye = re.compile(_presets()["not_an_eye"], re.VERBOSE)
    owners, sides = [], []
    for name in names:
        *folders, file = name.split("/")
        said = [folder for folder in folders if heading(folder) in _SIDES] or _SIDE_IN_NAME.findall(file)
        sides.append({_SIDES[heading(side)] for side in said})
        owners.append([each for each in folders if each not in said and not not_an_eye.fullmatch(heading(each))])
    filed = [owner for owner in owners if owner]
    # Folders above all of the images name the database, not an eye.
    while filed and all(len(owner) > 1 and owner[0] == filed[0][0] for owner in filed):
        for owner in filed:
            del owner[0]
    if len({tuple(owner) for owner in filed}) == 1 and not any(sides):
        return [None] * len(names)
    sided = {tuple(owner) for owner, side in zip(owners, sides, strict=True) if side}

    def read(owner: list[str], side: set[str]) -> Identity | None:
        if owner and len(side) == 1:
            return Identity("/".join(owner), *side)
        return identity_of(owner[0], "") if len(owner) == 1 and tuple(owner) not in sided else None

    return [read(owner, side) for owner, side in zip(owners, sides, strict=True)]


def _from_table(names: Sequence[str], table: Path) -> Identification:
    def is_header(headings: list[str]) -> bool:
        return bool(image_heading(headings)) and all(map({*headings}.intersection, (_SUBJECT_HEADINGS, _EYE_HEADINGS)))

    found = read_table(text_of(read_file(table)), is_header)
    if found is None:
        raise Unreadable("it needs a header with the columns image, subject and eye")
    rows = list(found)
    if faulty := next((row for row in rows if row.fault), None):
        raise Unreadable(f"line {faulty.line}: {faulty.fault}")
    paths = [row.cells[str(image_heading(row.cells))] for row in rows]
    spellings: dict[tuple[str, str], str] = {}

    def cell(cells: dict[str, str], headings: Sequence[str]) -> str:
        """One spelling for values that differ only in letter case."""
        value = next(cells[name] for name in headings if name in cells)
        return spellings.setdefault((headings[0], value.casefold()), value)

    stated = [identity_of(cell(row.cells, _SUBJECT_HEADINGS), cell(row.cells, _EYE_HEADINGS)) for row in rows]
    sided = {identity.subject for identity in stated if identity.eye}
    left_out = defaultdict(list)
    claims = []
    for index, match in enumerate(match_names(paths, names)):
        if isinstance(match, str):
            left_out["Rows that match no one image"].append(f"{paths[index]} (line {rows[index].line}: {match})")
        else:
            claims.append((index, match))
    if not claims:
        example = f", such as {names[0]}" if names else ""
        raise Unreadable(f"no row names one of the images{example}")
    identities: list[Identity | None] = [None] * len(names)
    for image, indices in closest(claims).items():
        identity = stated[indices[0]]
        if any(stated[index] != identity for index in indices):
            left_out["Images with rows that disagree"].append(names[image])
        elif not identity.subject or (not identity.eye and identity.subject in sided):
            left_out["Images whose row lacks the subject or the eye"].append(names[image])
        else:
            identities[image] = identity
    notes = [
        f"{what} ({len(which):,}): {', '.join(which[:5])}{', …' * (len(which) > 5)}" for what, which in left_out.items()
    ]
    return Identification(identities, f"the table {table.name}", notes)
