"""Commands that measure each image."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    JsonOption,
    LayerOption,
    ProjectArgument,
    WhereOption,
    opened,
    pairing_of,
    progress_bar,
    report,
)
from iris_studio.cli.signatures import Option


def accuracy(
    path: ProjectArgument,
    layer: LayerOption,
    truth: Annotated[str, Option(metavar="NAME", help="The layer to score against.")],
    where: WhereOption = None,
    as_json: JsonOption = False,
) -> None:
    """Precision, recall, F, E1, E2, IoU and distances in pixels, of one layer against another."""
    from iris_studio.analysis import accuracy as measuring
    from iris_studio.evaluation.accuracy import MEASURES
    from iris_studio.evaluation.distances import DISTANCE_TITLES

    with opened(path, check=False) as project:
        with progress_bar("Comparing regions") as progress:
            result = measuring.accuracy(
                project, layer, truth, pairing=pairing_of(where), distances=True, progress=progress
            )
        f, means, medians = result.column("f"), result.mean_distances, result.median_distances
        data = result.mean._asdict() | {
            **_named(DISTANCE_TITLES, means),
            "median": _named(DISTANCE_TITLES, medians),
            "deviation": result.deviation._asdict(),
            "images": len(result.images),
            "failed": result.failed,
            "uncovered": result.uncovered,
            "copied": len(result.copies),
            "excluded": result.excluded,
            "unselected": len(result.unselected),
            "provenance": project.provenance(layer),
            "per_image": {project.images[image].name: f[image] for image in result.images},
        }
        lines = [f"{layer} ({project.provenance(layer)})", f"against {truth} ({project.provenance(truth)})"]
        lines += [
            f"{title:<24}{mean:8.2%} ± {deviation:.2%}"
            for title, mean, deviation in zip(MEASURES.values(), result.mean, result.deviation, strict=True)
        ]
        lines += [
            f"{title:<24}{mean:7.2f} px, median {median:.2f}"
            for title, mean, median in zip(DISTANCE_TITLES.values(), means, medians, strict=True)
            if not math.isnan(mean)
        ]
        lines.append(f"Measured {result.coverage}.")
        if result.failed:
            lines.append("A failed image has F = 0, and its distances are the image's diagonal.")
        if result.copies:
            copies = counted(len(result.copies), "image")
            lines.append(f"On {copies}, one layer's boundaries were copied from the other's, which raises F.")
        report(as_json, data, lines)


def quality(path: ProjectArgument, layer: LayerOption, where: WhereOption = None, as_json: JsonOption = False) -> None:
    """Each image's quality after ISO/IEC 29794-6."""
    import numpy as np

    from iris_studio.analysis import quality as measuring
    from iris_studio.analysis.image_columns import COLUMNS
    from iris_studio.evaluation.quality import QUALITY_TITLES

    with opened(path, check=False) as project:
        with progress_bar("Measuring quality") as progress:
            result = measuring.quality(project, layer, pairing=pairing_of(where), progress=progress)
        names = [image.name for image in project.images]
        data = {
            "mean": _named(QUALITY_TITLES, result.mean),
            **asdict(result.coverage),
            "images": result.coverage.images,
            "provenance": project.provenance(layer),
            "per_image": {names[image]: _named(QUALITY_TITLES, result.table[image]) for image in result.images},
        }
        lines = [f"{layer} ({project.provenance(layer)})", f"{'':<22}{'mean':>8}{'5%':>8}{'95%':>8}{'worst':>8}"]
        for name, mean in result.mean._asdict().items():
            column, values = COLUMNS[name], result.column(name)
            if not math.isnan(mean):
                worst = int(np.nanargmin(values) if column.worst == "lowest" else np.nanargmax(values))
                cells = (
                    f"{column.text(value):>8}" for value in (mean, *np.nanpercentile(values, [5, 95]), values[worst])
                )
                lines.append(f"{column.heading:<22}{''.join(cells)}  {names[worst]}")
        lines.append(f"Measured {result.coverage}.")
        if result.coverage.failed:
            lines.append("A failed image has only its sharpness and its grey-scale use.")
        report(as_json, data, lines)


def _named(names: Iterable[str], values: Iterable[float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in zip(names, values, strict=True)}


COMMANDS = [accuracy, quality]
