"""The command that rates another tool's scores."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iris_studio.cli.common import (
    IdentityOption,
    JsonOption,
    LabelsOption,
    PresetOption,
    report,
    say,
)

if TYPE_CHECKING:
    pass

from iris_studio.cli.measures import described


def rates(
    scores: Annotated[Path, typer.Argument(metavar="SCORES", help="A score file; for pyeer, the genuine one.")],
    imposter: Annotated[Path | None, typer.Argument(metavar="[IMPOSTER]", help="pyeer's imposter file.")] = None,
    preset: PresetOption = None,
    identity: IdentityOption = None,
    labels: LabelsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Error rates from another tool's scores. It reads those of pyeer, bob.measure, USIT and OSIRIS."""
    from iris_studio.evaluation import rates as rating
    from iris_studio.formats.outside.scores import read_scores

    found = read_scores(scores, imposter, preset=preset, pattern=identity, table=labels)
    for line in (f"Read as {found.format} scores.", *found.notes):
        say(line)
    report(as_json, *described(rating.rates(*rating.rank_histograms(*found.distances()))))
