"""Another matcher's scores, brought into a project."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.formats.columns import StatedColumns
from iris_studio.formats.identities import protocol_of
from iris_studio.formats.label_table import some_of
from iris_studio.formats.outside.score_data import ScoreData, ScoreFile, ScoreOptions, read_score_file
from iris_studio.formats.outside.score_grids import OpenQuestion, read_image_list
from iris_studio.formats.outside.score_pairs import share_higher
from iris_studio.formats.outside.scores import direction
from iris_studio.formats.reading import Unreadable, naming
from iris_studio.project.checks import LONGEST_NAME
from iris_studio.project.contents import Contents, ScoreSet
from iris_studio.project.coverage import MISSING_CHOICES, takes_missing_as_failed
from iris_studio.project.project import Project, today
from iris_studio.project.store.score_blobs import StoredScores
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER, Protocol
from iris_studio.recognition.triangle import triangle_places

ALIKE = ("higher", "lower")
_SAMPLED_PAIRS = 4000
_GRADED = 10
"""With fewer different scores, or within so many of their steps, 0 is a score like the others."""
_CHANCE = 0.1
"""Where the chance that a genuine score lies above an imposter's is this near to a half, it shows no direction."""

Source = str | os.PathLike[str] | np.ndarray


@dataclass(frozen=True, eq=False)
class ScorePlan:
    """What an import would keep."""

    stored: StoredScores
    description: str
    notes: list[str]
    has_columns: bool
    """Whether it is a table of pairs, whose columns have roles."""


def score_set(contents: Contents, name: str) -> ScoreSet:
    if name not in contents.scores:
        known = f"It has: {', '.join(contents.scores)}." if contents.scores else "`iris-studio scores` brings some in."
        raise StudioError(f"The project has no scores “{name}”. {known}")
    return contents.scores[name]


def import_scores(
    project: Project,
    source: Source,
    *,
    name: str,
    images: str | os.PathLike[str] | Iterable[str] | None = None,
    alike: str | None = None,
    columns: StatedColumns | None = None,
    kind: str | None = None,
    variable: str | None = None,
    repeats: str | None = None,
    missing: str | None = None,
) -> ScoreSet:
    """Keep another matcher's scores in the project. Its `notices` say how they were read.

    Parameters
    ----------
    source : path or ndarray
        A table of pairs, an (images, images) matrix, or (images, length) embeddings, which are compared by cosine.
    images : path or iterable of str, optional
        The name of each row's image, where the source does not have them.
    alike : {"higher", "lower"}, optional
        Which scores mean more alike. By default the heading says, or else the side that the genuine pairs lie on.
    columns : mapping, optional
        A table's column for any of `first`, `second` and `score`.
    kind : {"pairs", "matrix", "embeddings"}, optional
        What the source is, where that is in doubt.
    variable : str, optional
        The array to read, in a file with several.
    repeats : {"first", "last", "mean"}, optional
        What counts where a pair has two scores. In a matrix, the first lies above the diagonal.
    missing : {"failed", "uncovered"}, optional
        What the images are that the source lacks. By default they have failed, if they are at most 5% of all.
    """
    project.require_writer()
    check_scores_name(project.contents, name)
    names = [image.name for image in project.images]
    if isinstance(images, str | os.PathLike):
        images = read_image_list(Path(images), names)
    options = ScoreOptions(None if images is None else list(map(str, images)), columns, kind, variable, repeats)
    with naming(source if isinstance(source, str | os.PathLike) else "The array"):
        plan = plan_scores(project.contents, source, options, alike=alike, missing=missing)
    project.notices += plan.notes
    return add_scores(project, plan, name)


def check_scores_name(contents: Contents, name: str) -> None:
    if not name.strip() or not name.isprintable() or len(name) > LONGEST_NAME:
        raise StudioError(f"The name of scores needs 1 to {LONGEST_NAME} printable characters.")
    if name in contents.scores:
        raise StudioError(f"The project already has scores “{name}”. Choose another name, or remove those first.")


def plan_scores(
    contents: Contents, source: Source, options: ScoreOptions, *, alike: str | None = None, missing: str | None = None
) -> ScorePlan:
    """Read the source, and change nothing. Raises `Unreadable`, without the source's name."""
    for option, given, choices in (("alike", alike, ALIKE), ("missing", missing, MISSING_CHOICES)):
        if given not in (None, *choices):
            raise StudioError(f"--{option} is {' or '.join(choices)}, and not “{given}”.")
    names, protocol = [image.name for image in contents.images], protocol_of(contents.identities)
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    read = read_score_file(path or np.asarray(source), names, options)
    if read.listed:
        read.listed.require_labels_fit(names, protocol)
    notes = list(read.notes)
    read = read if read.listed else replace(read, data=_without_filling(read.data))
    data = replace(
        read.data, higher_is_alike=_higher_is_alike(read, Protocol(protocol.eyes[read.images]), alike, notes)
    )
    data = data if read.listed else _with_blanks_settled(data, missing)
    data, rows = _with_gaps_settled(data, read.images, names, missing, notes)

    stored = StoredScores(data, [(names[image], contents.images[image].digest) for image in rows.tolist()])
    what = "similarities" if data.higher_is_alike else "distances"
    description = {
        "embeddings": f"{counted(len(data.values), 'embedding')} of {data.values.shape[-1]:,} values, by cosine",
        "matrix": f"{what} of all {counted(len(data.values), 'pair')} of {counted(data.matrix_rows, 'image')}",
        "pairs": f"{what} of {counted(len(data.values), 'listed pair')} among {counted(len(rows), 'image')}",
    }[data.kind]
    return ScorePlan(stored, f"{description}, from {path.name if path else 'an array'}", notes, read.listed is not None)


def add_scores(project: Project, plan: ScorePlan, name: str) -> ScoreSet:
    """Save the project with the scores in it, whole or not at all."""
    data, packed = plan.stored.data, plan.stored.packed()
    digest = hashlib.sha256(packed).hexdigest()
    about = ScoreSet(
        name, data.kind, data.higher_is_alike, plan.description, project.author, today(), digest, len(packed)
    )

    def with_them(contents: Contents) -> Contents:
        check_scores_name(contents, name)
        return replace(contents, scores=contents.scores | {name: about})

    project.store.unsaved[digest] = packed
    try:
        project.restructure(with_them)
    finally:
        del project.store.unsaved[digest]
    return about


def remove_scores(project: Project, name: str) -> None:
    """Take outside scores out for good. The file that they came from is left alone."""
    gone = score_set(project.contents, name)
    project.restructure(
        lambda now: replace(now, scores={key: each for key, each in now.scores.items() if each != gone})
    )


def _higher_is_alike(read: ScoreFile, protocol: Protocol, alike: str | None, notes: list[str]) -> bool:
    """`protocol` is that of the rows."""
    genuine, imposter = _samples(read.data, protocol.within(~read.data.failed))
    fewest = min(len(genuine), len(imposter))
    # The second is two and a half standard errors of that chance.
    margin = max(_CHANCE, 2.5 / (12 * max(fewest, 1)) ** 0.5)
    share = share_higher(genuine, imposter) if fewest else 0.5
    if margin == _CHANCE > abs(share - 0.5):
        notes.append("Genuine pairs score much as imposters do. Check the images' order and their identities.")
    if read.data.kind == "embeddings":
        if alike == "lower":
            raise Unreadable("embeddings are compared by cosine, of which higher is more alike; leave out --alike")
        return True
    if alike is None and read.headed is None and abs(share - 0.5) < margin:
        cause = "the identities do not show whether higher or lower scores are more alike"
        raise OpenQuestion(cause, "alike", "give --alike higher or --alike lower")
    return direction(share, read.headed, None if alike is None else alike == "higher", notes)


def _samples(data: ScoreData, protocol: Protocol) -> list[np.ndarray]:
    """Some genuine and some imposter scores."""
    if data.kind == "pairs":
        kinds, scores = protocol.kinds(*data.pairs.T), data.values
    else:
        random = np.random.default_rng(0)
        genuine = protocol.genuine_pairs()
        others = np.unique(np.sort(random.integers(len(data.failed), size=(_SAMPLED_PAIRS, 2))), axis=0)
        pairs = np.r_[genuine[:: 1 + len(genuine) // _SAMPLED_PAIRS], others[protocol.kinds(*others.T) == IMPOSTER]]
        kinds = protocol.kinds(*pairs.T)
        if data.kind == "matrix":
            scores = data.values[triangle_places(pairs[:, 0], pairs[:, 1], data.matrix_rows)]
        else:
            first, second = (data.values[rows].astype(float) for rows in pairs.T)
            scores = (first * second).sum(axis=1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)
    return [scores[(kinds == kind) & ~np.isnan(scores)] for kind in (GENUINE, IMPOSTER)]


def _without_filling(data: ScoreData) -> ScoreData:
    """Many zeros that lie well apart from all other scores are what a matrix was made with, so they are blanks."""
    if data.kind == "embeddings" or takes_missing_as_failed(int((data.values == 0).sum()), len(data.values)):
        return data
    others = np.unique(data.values[np.abs(data.values) > 0])
    if len(others) < _GRADED or np.abs(others).min() < _GRADED * np.median(np.diff(others)) + 0.05 * np.ptp(others):
        return data
    return replace(data, values=np.where(data.values == 0, np.nan, data.values))


def _with_blanks_settled(data: ScoreData, missing: str | None) -> ScoreData:
    """A few blank cells in a matrix are failed comparisons. Many may be pairs that were never compared."""
    if data.kind == "embeddings" or missing == "failed" or not (blank := np.isnan(data.values)).any():
        return data
    pairs = data.pairs if data.kind == "pairs" else np.array(np.triu_indices(data.matrix_rows, 1), np.int32).T
    sound = ~data.failed[pairs].any(axis=1)
    if takes_missing_as_failed(int((blank & sound).sum()), int(sound.sum())):
        return data
    if missing is None:
        cause = f"{blank.mean():.0%} of its pairs are blank or just 0, and may have failed or never been compared"
        raise OpenQuestion(cause, "missing", "give --missing failed or --missing uncovered")
    return replace(
        data, kind="pairs", values=data.values[~blank], pairs=pairs[~blank], failed=np.zeros_like(data.failed)
    )


def _with_gaps_settled(
    data: ScoreData, rows: np.ndarray, names: list[str], missing: str | None, notes: list[str]
) -> tuple[ScoreData, np.ndarray]:
    """With rows for the images that the source lacks, if they count as failed. A sparse list is its own protocol."""
    if data.failed.any():
        notes.append(some_of("Images with no score, which count as failed", [names[row] for row in rows[data.failed]]))
    if data.kind != "embeddings" and (blank := int(np.isnan(data.values).sum())):
        notes.append(f"Pairs with no score, which count as rejected: {blank:,} of {len(data.values):,}.")
    lacking = np.setdiff1d(np.arange(len(names)), rows)
    if data.kind == "pairs":
        notes.append("It lists only some pairs of its images, so only those count.")
    if not len(lacking):
        return data, rows
    failed = data.kind != "pairs" and (
        missing == "failed" if missing else takes_missing_as_failed(len(lacking), len(names))
    )
    verdict = "failed" if failed else "uncovered"
    notes.append(some_of(f"Images that it lacks, which count as {verdict}", [names[image] for image in lacking]))
    if not failed:
        return data, rows
    return replace(data, failed=np.r_[data.failed, np.ones(len(lacking), bool)]), np.r_[rows, lacking]
