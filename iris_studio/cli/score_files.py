"""The command that rates another tool's scores."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from iris_studio.cli.columns import ColumnsOption, parse_columns
from iris_studio.cli.common import IdentityOption, JsonOption, LabelsOption, PresetOption, report, say
from iris_studio.cli.verify import described


class Alike(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"


def rates(
    scores: Annotated[Path, typer.Argument(metavar="SCORES", help="A table of pairs, or the genuine scores.")],
    imposter: Annotated[Path | None, typer.Argument(metavar="[IMPOSTER]", help="The imposter scores.")] = None,
    preset: PresetOption = None,
    identity: IdentityOption = None,
    labels: LabelsOption = None,
    columns: ColumnsOption = None,
    alike: Annotated[
        Alike | None, typer.Option(case_sensitive=False, help="Which scores mean more alike. By default the file says.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Error rates from another tool's scores, such as those of pyeer, bob, USIT and OSIRIS."""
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
    report(as_json, *described(rating.rates(*histograms, found.failed) if any(found.failed) else matched, matched))


COMMANDS = [rates]
