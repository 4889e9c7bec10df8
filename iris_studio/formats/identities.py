"""Which eye each image shows: from a naming scheme, the folders, a regular expression or a table."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.resources import resource
from iris_studio.formats.columns import StatedColumns
from iris_studio.formats.identity_types import Attribute, Identity, IdentityRule
from iris_studio.formats.label_table import label_columns, read_labels, some_of
from iris_studio.formats.reading import BLANKS, is_no_value, is_number, naming, number, read_file
from iris_studio.formats.sides import side_of, sides_in
from iris_studio.formats.tables import heading
from iris_studio.recognition.pairs.protocol import OUT, Protocol

_SIDE_AT_END = re.compile(r"(.*\d|.+(?=[-_ :/]))[-_ :/]*([^\W\d_]+)", re.DOTALL)
_MANY_FOLDERS = 20
"""Nobody sorts images into this many conditions or devices."""
_ADVICE = "State it with a regular expression (--identity) or a table (--labels)."


@dataclass(frozen=True)
class Identification:
    identities: list[Identity | None]
    source: str
    """What was chosen, to follow "Identities from"."""
    notes: list[str] = field(default_factory=list)
    attributes: dict[str, list[Attribute]] = field(default_factory=dict)
    """By name, a value for each image."""
    rule: IdentityRule = field(default_factory=IdentityRule)


def preset_names() -> list[str]:
    return [*_presets()["schemes"], "folders"]


def identify(
    names: Sequence[str],
    *,
    preset: str | None = None,
    pattern: str | None = None,
    table: Path | None = None,
    columns: StatedColumns | None = None,
) -> Identification:
    """The identity of each image, or None where it is not known. With no option, the scheme is recognised.

    Parameters
    ----------
    names : sequence of str
        The images' POSIX paths under their folder.
    preset : str, optional
        One of `preset_names()`.
    pattern : str, optional
        A regular expression with the groups `subject` and `eye`. Further named groups become attributes.
    table : Path, optional
        A table of images, subjects and eyes. Further columns become attributes.
    columns : mapping, optional
        The table's column for any of the roles `image`, `folder`, `subject` and `eye`.
    """
    if sum(option is not None for option in (preset, pattern, table)) > 1:
        raise StudioError("Give only one of a preset, a regular expression and a table.")
    if table is not None:
        with naming(table):
            return _from_table(names, table, columns)
    if columns:
        raise StudioError("--columns describes a table of identities, and none was given with --labels.")
    if pattern is not None:
        found = _from_pattern(names, _compiled(pattern), f"the regular expression {pattern}")
        return replace(found, rule=IdentityRule(pattern=pattern, guessed=False))
    if preset is None:
        return _recognised(names)
    if preset.lower() not in preset_names():
        raise StudioError(f"There is no preset “{preset}”. Choose from: {', '.join(preset_names())}.")
    return replace(_from_preset(names, preset.lower()), rule=IdentityRule(preset.lower(), guessed=False))


def identify_again(names: Sequence[str], rule: IdentityRule) -> Identification:
    """`identify` by a rule that was stored. A table that is gone leaves the identities unknown."""
    if rule.table is not None:
        try:
            return identify(names, table=Path(rule.table), columns=rule.columns)
        except StudioError as error:
            return Identification(
                [None] * len(names), f"the table {Path(rule.table).name}", [f"{error} {_ADVICE}"], rule=rule
            )
    if rule.preset == "folders" and rule.guessed:
        return _from_folders(names, stated=False, namesakes_are_one=True)
    return replace(identify(names, preset=rule.preset, pattern=rule.pattern), rule=rule)


def identity_of(subject: str, eye: str) -> Identity:
    """An identity from text. With no `eye`, a side at the end of `subject` is the eye, as in `430-R`."""
    if not eye and (parts := _SIDE_AT_END.fullmatch(subject)) and (side := side_of(parts[2])):
        return Identity(parts[1], side)
    return Identity(subject, side_of(eye) or eye)


def protocol_of(identities: Sequence[Identity | None]) -> Protocol:
    """Every image of known identity against every other."""
    numbers = {identity: key for key, identity in enumerate(dict.fromkeys(filter(None, identities)))}
    return Protocol(np.array([numbers[identity] if identity else OUT for identity in identities], np.int32))


def attribute_values(values: Sequence[Attribute]) -> list[Attribute]:
    """One attribute's values as numbers if all of them are, and else as text. `007` is text."""
    texts = {value: f"{value:.15g}" if isinstance(value, float) else value for value in {*values}}
    known = {value: text for value, text in texts.items() if text is not None and text.lower() not in BLANKS - {"none"}}
    numbers = {value: number(text) for value, text in known.items() if is_number(text) and not re.match(r"0\d", text)}
    numeric = numbers and all(value in numbers or is_no_value(text) for value, text in known.items())
    read: Mapping[Attribute, Attribute] = {**numbers} if numeric else {**known}
    return [read.get(value) for value in values]


@cache
def _presets() -> dict:
    import tomllib

    return tomllib.loads(resource("presets.toml").read_text(encoding="utf-8"))


def _attributes(cells: Sequence[Mapping[str, str | None]]) -> dict[str, list[Attribute]]:
    names = dict.fromkeys(name for each in cells for name in each if name not in ("subject", "eye"))
    found = {name: attribute_values([each.get(name) for each in cells]) for name in names}
    return {name: values for name, values in found.items() if any(value is not None for value in values)}


def _recognised(names: Sequence[str]) -> Identification:
    counts = {
        name: sum(map(bool, map(re.compile(scheme["pattern"], re.IGNORECASE).search, names)))
        for name, scheme in _presets()["schemes"].items()
    }
    best = max(counts, key=counts.__getitem__)
    fits = counts[best] and 2 * counts[best] >= len(names)
    if not fits or best == "sided":
        by_folder = _from_folders(names, stated=False)
        # A name that several folders hold cannot be telling the subject.
        repeated = len({name.rpartition("/")[2] for name in names}) < len(names)
        if any(by_folder.identities) or repeated or not fits:
            return by_folder
    return replace(_from_preset(names, best), rule=IdentityRule(best))


def _from_preset(names: Sequence[str], preset: str) -> Identification:
    if preset == "folders":
        return _from_folders(names, stated=True)
    scheme = _presets()["schemes"][preset]
    source = f"the {scheme['title']} naming scheme"
    if "lacks" in scheme:
        sided = [each if each and each.eye else None for each in _from_folders(names, stated=True).identities]
        return Identification(sided, "the folders") if any(sided) else Identification(sided, source, [scheme["lacks"]])
    return _from_pattern(names, re.compile(scheme["pattern"], re.IGNORECASE), source, upper=True)


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        # Other languages write a named group without the P.
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, OverflowError, RecursionError) as error:
        raise StudioError(f"“{pattern}” is not a regular expression: {error}.") from error


def _from_pattern(
    names: Sequence[str], pattern: re.Pattern[str], source: str, *, upper: bool = False
) -> Identification:
    """The groups `subject` and `eye`; else the last plain group is the eye; with no group, the match is the eye."""
    named = [pattern.groupindex[group] for group in ("subject", "eye") if group in pattern.groupindex]
    every = range(1, pattern.groups + 1)
    groups = named or [group for group in every if group not in pattern.groupindex.values()] or list(every) or [0]
    matches = [pattern.search(name) or pattern.search(name.rpartition("/")[2]) for name in names]

    def read(match: re.Match[str] | None) -> Identity | None:
        parts = [match[group].upper() if upper else match[group] for group in groups if match and match[group]]
        if not parts or len(parts) < len(named):
            return None
        return identity_of("-".join(parts[:-1]), parts[-1]) if len(parts) > 1 else identity_of(parts[0], "")

    further = [name for name, group in pattern.groupindex.items() if group not in groups]
    cells = [{name: match[name] for name in further} if match else {} for match in matches]
    identities = list(map(read, matches))
    mixed = [each.label for each in _of_both_sides(identities, sides_in(names))] if not upper else []
    notes = [some_of("Eyes whose images are named both left and right", mixed)] if mixed else []
    return Identification(identities, source, notes, _attributes(cells))


def _of_both_sides(identities: Sequence[Identity | None], sides: Sequence[set[str]]) -> list[Identity]:
    """The identities with no eye that have images named left and images named right."""
    seen: dict[Identity, set[str]] = defaultdict(set)
    for identity, side in zip(identities, sides, strict=True):
        if identity and not identity.eye and len(side) == 1:
            seen[identity] |= side
    return [identity for identity, said in seen.items() if len(said) > 1]


def _from_folders(names: Sequence[str], *, stated: bool, namesakes_are_one: bool = False) -> Identification:
    """Unless the user `stated` it, a folder is a subject only on evidence: its name, sides in it, or many like it."""
    owners, sides = _owners(names), sides_in(names)
    paths = {*owners} - {()}
    pattern = re.compile(_presets()["numbered_subject"], re.VERBOSE)
    numbered = {folder for path in paths for folder in path if pattern.fullmatch(heading(folder))}
    subjects = {path: next((each for each in path if each in numbered), path[-1]) for path in sorted(paths)}
    sided = {subjects[owner] for owner, side in zip(owners, sides, strict=True) if owner and side}
    evident = stated or len({*subjects.values()}) >= _MANY_FOLDERS or _look_like_people(names)
    # A folder above a subject may hold other people of the same number; one below it may be an eye or a visit.
    places = defaultdict(list)
    for path, subject in subjects.items():
        places[subject].append("/".join(path))
    clash = None if stated or namesakes_are_one else next((each for each in places.values() if len(each) > 1), None)

    def read(owner: tuple[str, ...], side: set[str]) -> Identity | None:
        subject = subjects.get(owner)
        if subject is None or not (evident or subject in numbered) or (len(paths) == 1 and not (stated or side)):
            return None
        if len(side) == 1:
            return Identity(subject, *side)
        return None if subject in sided else Identity(subject, "")

    identities = [None if clash else read(owner, side) for owner, side in zip(owners, sides, strict=True)]
    if any(identities):
        notes = ["Each folder is taken for one eye, since no name says left or right."] * (not sided and not stated)
        return Identification(identities, "the folders", notes, rule=IdentityRule("folders"))
    doubt = "Neither the names nor the folders say which eye an image shows."
    if clash:
        doubt = f"The folders {clash[0]} and {clash[1]} may show one subject or two; if one, give --preset folders."
    elif len(paths) > 1:
        doubt = f"Nothing shows that folders such as {'/'.join(min(paths))} are people; if so, give --preset folders."
    return Identification(identities, "no known naming scheme", [f"{doubt} {_ADVICE}"])


def _owners(names: Sequence[str]) -> list[tuple[str, ...]]:
    """The folders in each image's path that could be a subject's, less any side in their names."""
    sorting = re.compile(_presets()["not_a_subject"], re.VERBOSE)
    folders = {folder for name in names for folder in name.split("/")[:-1]}
    fours = {folder for folder in folders if re.fullmatch(r"\d{4}", folder)}
    years = fours if len(fours) < _MANY_FOLDERS and all("1990" <= each < "2050" for each in fours) else set()
    possible = (each for each in folders - years if not (side_of(each) or sorting.fullmatch(heading(each))))
    subject_of = {folder: identity_of(folder, "").subject for folder in possible}
    owners = [tuple(subject_of[each] for each in name.split("/")[:-1] if each in subject_of) for name in names]
    # Folders above all of the images name the database, not a subject.
    while len({owner[:-1][:1] for owner in owners if owner}) == 1 and max(map(len, owners)) > 1:
        owners = [owner[1:] for owner in owners]
    return owners


def _look_like_people(names: Sequence[str]) -> bool:
    """Whether folders are parted into left and right, and hold no several series of captures, as `p1_1`, `p2_1` are."""
    series = defaultdict(set)
    for folder, _, file in (name.rpartition("/") for name in names):
        series[folder].update(re.findall(r"\d+", file.rpartition(".")[0])[:-1][:1])
    parted = any(side_of(each) or identity_of(each, "").eye for folder in series for each in folder.split("/"))
    return parted and all(len(firsts) < 2 for firsts in series.values())


def _from_table(names: Sequence[str], table: Path, columns: StatedColumns | None) -> Identification:
    labels = read_labels(label_columns(str(table), read_file(table), columns), names)
    stated = [identity_of(each["subject"], each["eye"]) if each.get("subject") else None for each in labels.cells]
    notes, sides = list(labels.notes), sides_in(names)
    if not any(each and each.eye for each in stated) and _of_both_sides(stated, sides):
        notes.append("The table gives no eye, so left and right are taken from the images' names.")
        stated = [
            each and Identity(each.subject, min(side) if len(side) == 1 else "")
            for each, side in zip(stated, sides, strict=True)
        ]
    sided = {each.subject for each in stated if each and each.eye}
    identities = [each if each and (each.eye or each.subject not in sided) else None for each in stated]
    if lacking := [
        name for name, cells, each in zip(names, labels.cells, identities, strict=True) if cells and not each
    ]:
        notes.append(some_of("Images whose row lacks the subject or the eye", lacking))
    # A subject with no eye beside it may be both eyes of a person, which only the scores can show.
    guessed = not (labels.certain and sided) and not columns
    rule = IdentityRule(guessed=guessed, table=str(table.resolve()), columns=dict(columns) if columns else None)
    return Identification(identities, f"the table {table.name}", notes, _attributes(labels.cells), rule)
