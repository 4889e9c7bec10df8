"""The command that gives error rates."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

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

_KINDS = ("genuine", "imposter")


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


COMMANDS = [verify]
