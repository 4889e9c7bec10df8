"""Commands that report figures."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    EnhanceOption,
    FeatureOption,
    JsonOption,
    LayerOption,
    MasksOption,
    ProjectArgument,
    ShiftsOption,
    opened,
    progress_bar,
    report,
)

if TYPE_CHECKING:
    from iris_studio.evaluation.rates import Rates

_QUEUE_SHOWN = 30
_KINDS = ("genuine", "imposter")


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


def verify(
    path: ProjectArgument,
    layer: LayerOption,
    feature: FeatureOption = None,
    shifts: ShiftsOption = None,
    masks: MasksOption = None,
    enhance: EnhanceOption = False,
    scale_limbus: Annotated[float, typer.Option(metavar="F", help="Factor of the limbus's area.")] = 1.0,
    scale_pupil: Annotated[float, typer.Option(metavar="F", help="Factor of the pupil's area.")] = 1.0,
    shift_centre: Annotated[float, typer.Option(metavar="F", help="Shift along x, in limbic radii.")] = 0.0,
    as_json: JsonOption = False,
) -> None:
    """Match all pairs, and give EER, AUC and FRR at FAR 0.01%."""
    from iris_studio.analysis import verification as scoring
    from iris_studio.geometry.distortions import Distortion

    distortion = Distortion(scale_limbus, scale_pupil, shift_centre)
    with opened(path, check=False) as project:
        with progress_bar("Matching") as progress:
            result = scoring.verify(
                project,
                layer,
                feature=feature,
                shifts=shifts,
                masks=masks,
                enhance=enhance,
                distortion=distortion,
                progress=progress,
            )
        matcher = result.matcher
        data, lines = described(result.rates, result.matched)
        data |= asdict(result.coverage) | {"images": result.coverage.images, "doubt": result.doubt}
        data |= {"feature": matcher.name, "shifts": matcher.shifts, "masks": matcher.masks, "enhance": matcher.enhance}
        data["provenance"] = project.provenance(layer)
        settings = f"{matcher}; {distortion}" if distortion else str(matcher)
        lines = [result.doubt] if result.doubt else [*lines, f"Measured {result.coverage}."]
        report(as_json, data, [f"{layer} ({project.provenance(layer)})", settings, *lines])


def described(found: Rates, matched: Rates | None = None) -> tuple[dict[str, Any], list[str]]:
    """Rates as JSON values and as lines. `matched` are those without the failed images, shown where they differ."""
    from iris_studio.evaluation.rates import percent

    data = _rate_values(found) | ({"matched": _rate_values(matched)} if matched else {})
    shown = [found, matched] if matched and matched != found else [found]
    rows = [["", "all pairs", "matched only"]] if len(shown) > 1 else []
    for title, name in (("EER", "eer"), ("AUC", "auc"), ("FRR at FAR 0.01%", "frr_at_strict_far")):
        rows.append([title, *(percent(getattr(each, name)) for each in shown)])
    rows += [[f"{kind.title()} pairs", *(f"{getattr(each, kind):,}" for each in shown)] for kind in _KINDS]
    lines = [f"{title:<18}" + "".join(f"{cell:>14}" for cell in cells) for title, *cells in rows]
    if len(shown) > 1:
        lines.append("A pair with a failed image is always rejected. Without those pairs, the rates are FMR and FNMR.")
    return data, lines


def _rate_values(found: Rates) -> dict[str, Any]:
    return {
        "eer": found.eer,
        "auc": found.auc,
        "frr_at_far_1e-4": found.frr_at_strict_far,
        "genuine": found.genuine,
        "imposter": found.imposter,
    }
