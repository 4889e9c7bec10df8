"""Commands that take another tool's scores, and what else is known of the images."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from iris_studio.cli.columns import ColumnsOption, parse_columns
from iris_studio.cli.common import (
    IdentityOption,
    JsonOption,
    LabelsOption,
    PresetOption,
    ProjectArgument,
    opened,
    report,
    say,
)
from iris_studio.cli.signatures import Argument, Option
from iris_studio.cli.verify import described


class Alike(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"


AlikeOption = Annotated[Alike | None, Option(help="Which scores mean more alike. By default the file says.")]


def scores(
    path: ProjectArgument,
    source: Annotated[
        Path, Argument(metavar="PATH", help="Scored pairs, a matrix, or embeddings: CSV, .npy, .npz or .mat.")
    ],
    name: Annotated[str, Option("--name", metavar="NAME", help="What `--scores` will call them.")],
    images: Annotated[Path | None, Option(metavar="LIST", help="The rows' images, one name a line.")] = None,
    alike: AlikeOption = None,
    columns: ColumnsOption = None,
    kind: Annotated[
        str | None, Option(metavar="pairs|matrix|embeddings", help="What the file is, if that is in doubt.")
    ] = None,
    variable: Annotated[str | None, Option(metavar="NAME", help="The array, in a file with several.")] = None,
    repeats: Annotated[
        str | None, Option(metavar="first|last|mean", help="What counts where a pair has two scores.")
    ] = None,
    missing: Annotated[
        str | None,
        Option(metavar="failed|uncovered", help="What images that it lacks are. Default: failed, up to 5%."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Keep another matcher's scores or embeddings in a project."""
    from iris_studio.project.scores import import_scores

    with opened(path, write=True) as project:
        kept = import_scores(
            project,
            source,
            name=name,
            images=images,
            alike=alike,
            columns=parse_columns(columns),
            kind=kind,
            variable=variable,
            repeats=repeats,
            missing=missing,
        )
    say(f"Imported “{name}”: {kept.description}.")
    if as_json:
        report(True, {"name": name, "kind": kept.kind, "alike": "higher" if kept.higher_is_alike else "lower"}, [])


def attributes(
    path: ProjectArgument,
    table: Annotated[Path, Argument(metavar="TABLE", help="A row for each image, subject or eye.")],
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the images attributes, such as session or sensor, from a table's columns."""
    from iris_studio.analysis.attributes import attribute_members
    from iris_studio.formats.label_table import some_of
    from iris_studio.project.attributes import import_attributes

    with opened(path, write=True, check=False) as project:
        names = import_attributes(project, table, columns=parse_columns(columns))
        found = {name: attribute_members(project.contents, name) for name in names}
    counts = {name: {value: len(images) for value, images in members.items()} for name, members in found.items()}
    report(as_json, {"attributes": counts}, [some_of(f"Values of {name}", [*each]) for name, each in counts.items()])


def rates(
    scores: Annotated[Path, Argument(metavar="SCORES", help="A table of pairs, or the genuine scores.")],
    imposter: Annotated[Path | None, Argument(metavar="[IMPOSTER]", help="The imposter scores.")] = None,
    preset: PresetOption = None,
    identity: IdentityOption = None,
    labels: LabelsOption = None,
    columns: ColumnsOption = None,
    alike: AlikeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Error rates from another tool's scores, such as those of pyeer, bob, USIT and OSIRIS."""
    import numpy as np

    from iris_studio.evaluation import rates as rating
    from iris_studio.formats.outside.scores import read_scores

    found = read_scores(
        scores,
        imposter,
        preset=preset,
        pattern=identity,
        table=labels,
        columns=parse_columns(columns),
        higher_is_alike=None if alike is None else alike is Alike.HIGHER,
    )
    for note in found.notes:
        say(note)
    histograms = rating.rank_histograms(*found.distances())
    matched = rating.rates(*histograms)
    whole = rating.rates(*histograms, found.failed) if any(found.failed) else matched
    frrs = {far: rating.frr_at(*histograms, far, found.failed) for far in rating.FARS}
    moments = np.array([(len(each), each.mean(), len(each) * each.var()) for each in found.distances()])
    report(as_json, *described(whole, matched, frrs, rating.d_prime(moments)))


COMMANDS = [attributes, scores, rates]
