"""Commands that find the images that need a look."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    JsonOption,
    LayerOption,
    ProjectArgument,
    opened,
    progress_bar,
    report,
)

if TYPE_CHECKING:
    pass

_QUEUE_SHOWN = 30


def outliers(
    path: ProjectArgument,
    layer: LayerOption,
    truth: Annotated[str | None, typer.Option(metavar="NAME", help="Ground truth, if there is any.")] = None,
    as_json: JsonOption = False,
) -> None:
    """The images that need a look, worst first, with the reasons."""
    from iris_studio.analysis import accuracy as measuring
    from iris_studio.analysis.labels import group_labels
    from iris_studio.evaluation.outliers import find_outliers
    from iris_studio.review.queue import review_queue

    with opened(path, check=False) as project:
        with progress_bar("Reviewing") as progress:
            measured = None if truth is None else measuring.accuracy(project, layer, truth, progress=progress)
            queue = review_queue(project, layer, truth=truth, accuracy=measured, progress=progress)
        names = [image.name for image in project.images]
        reasons = {names[item.image]: [reason.text for reason in item.reasons] for item in queue}
        data: dict[str, Any] = {"queue": [{"image": name, "reasons": texts} for name, texts in reasons.items()]}
        data["excluded"] = len(project.contents.excluded())
        data["uncovered"] = int((project.contents.included() & ~project.contents.covered(layer)).sum())
        noted = [f"{name}  {' '.join(texts)}" for name, texts in reasons.items() if texts]
        uncovered = f"; {data['uncovered']:,} are uncovered" if data["uncovered"] else ""
        lines = [f"{len(noted):,} of {counted(len(names), 'image')} need a look{uncovered}.", *noted[:_QUEUE_SHOWN]]
        if len(noted) > _QUEUE_SHOWN:
            lines.append("… --json lists them all.")
        if measured is not None:
            found = find_outliers(measured.column("f"), group_labels(project.contents, "eye"))
            data |= {
                "low": [names[image] for image in found.low],
                "high": [names[image] for image in found.high],
                "eyes": list(found.outlying_groups),
            }
            lines.append(f"\nF is measured {measured.coverage}.")
            titles = {"low": "Low outliers by F", "high": "High outliers by F", "eyes": "Outlying eyes"}
            lines += [f"\n{title} ({len(data[key])}): {' '.join(data[key])}" for key, title in titles.items()]
        report(as_json, data, lines)


COMMANDS = [outliers]
