"""Commands that measure each image."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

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


def accuracy(
    path: ProjectArgument,
    layer: LayerOption,
    truth: Annotated[str, typer.Option(metavar="NAME", help="The layer to score against.")],
    as_json: JsonOption = False,
) -> None:
    """Precision, recall, F, E1 and E2 of one layer against another."""
    from iris_studio.analysis import accuracy as measuring
    from iris_studio.evaluation.accuracy import MEASURES

    with opened(path, check=False) as project:
        with progress_bar("Comparing regions") as progress:
            result = measuring.accuracy(project, layer, truth, progress=progress)
        f = result.column("f")
        data = result.mean._asdict() | {
            "deviation": result.deviation._asdict(),
            "images": len(result.images),
            "failed": result.failed,
            "uncovered": result.uncovered,
            "copied": len(result.copies),
            "excluded": result.excluded,
            "provenance": project.provenance(layer),
            "per_image": {project.images[image].name: f[image] for image in result.images},
        }
        lines = [f"{layer} ({project.provenance(layer)})", f"against {truth} ({project.provenance(truth)})"]
        lines += [
            f"{title:<10}{mean:8.2%} ± {deviation:.2%}"
            for title, mean, deviation in zip(MEASURES.values(), result.mean, result.deviation, strict=True)
        ]
        lines.append(f"Measured {result.coverage}.")
        if result.copies:
            copies = counted(len(result.copies), "image")
            lines.append(f"On {copies}, one layer's boundaries were copied from the other's, which raises F.")
        report(as_json, data, lines)


COMMANDS = [accuracy]
