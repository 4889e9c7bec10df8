"""The command that gives error rates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    EnhanceOption,
    FeatureOption,
    GalleryOption,
    JsonOption,
    MasksOption,
    PairsOption,
    ProbeOption,
    ProjectArgument,
    ScoresOption,
    ShiftsOption,
    WhereOption,
    opened,
    pairing_of,
    progress_bar,
    report,
    say,
)
from iris_studio.cli.signatures import Option

if TYPE_CHECKING:
    from iris_studio.analysis.intervals import Intervals
    from iris_studio.analysis.verification import Verification
    from iris_studio.evaluation.rates import Rates

_RANKS_SHOWN = (1, 5, 10)


def verify(
    path: ProjectArgument,
    layer: Annotated[str | None, Option(metavar="NAME", help="The layer to match.")] = None,
    scores: ScoresOption = None,
    feature: FeatureOption = None,
    shifts: ShiftsOption = None,
    masks: MasksOption = None,
    enhance: EnhanceOption = False,
    scale_limbus: Annotated[float, Option(metavar="F", help="Factor of the limbus's area.")] = 1.0,
    scale_pupil: Annotated[float, Option(metavar="F", help="Factor of the pupil's area.")] = 1.0,
    shift_centre: Annotated[float, Option(metavar="F", help="Shift along x, in limbic radii.")] = 0.0,
    where: WhereOption = None,
    gallery: GalleryOption = None,
    probe: ProbeOption = None,
    pairs: PairsOption = None,
    by: Annotated[
        str | None, Option(metavar="ATTRIBUTE", help="Also give the figures of each value, with intervals.")
    ] = None,
    far: Annotated[
        list[float] | None, Option(metavar="F", help="Also give the FRR at this FAR, a fraction such as 0.005.")
    ] = None,
    intervals: Annotated[bool, Option("--intervals", help="Give 95% intervals. It takes longer.")] = False,
    save_scores: Annotated[
        Path | None, Option(metavar="CSV", help="Write every pair's names and score to a new file.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Error rates of a layer or of outside scores: EER, AUC, FRR at set FARs, d′ and, with a gallery, ranks."""
    from iris_studio.analysis import verification as scoring
    from iris_studio.base.parallel import part_of
    from iris_studio.evaluation.rates import FARS
    from iris_studio.geometry.distortions import Distortion

    distortion, pairing = Distortion(scale_limbus, scale_pupil, shift_centre), pairing_of(where, gallery, probe, pairs)
    fars = sorted({*FARS, *map(scoring.checked_far, far or ())}, reverse=True)
    if save_scores and save_scores.exists():
        raise StudioError(f"{save_scores} already exists. Choose another name for the scores.")
    with opened(path, check=False) as project:
        project.store.memory_bytes = 0  # Each image is read once.
        with progress_bar("Matching") as progress:
            result = scoring.verify(
                project,
                layer,
                scores=scores,
                feature=feature,
                shifts=shifts,
                masks=masks,
                enhance=enhance,
                distortion=distortion,
                pairing=pairing,
                by=by,
                progress=progress,
            )
        every = [result, *result.groups.values()]
        spans: list[Intervals | None] = [None] * len(every)
        if (intervals or by) and not result.doubt:
            with progress_bar("Resampling subjects") as progress:
                steps = (part_of(progress, at / len(every), (at + 1) / len(every)) for at in range(len(every)))
                spans = [each.intervals(fars, step) for each, step in zip(every, steps, strict=True)]
        if save_scores:
            with progress_bar("Writing scores") as progress:
                result.save_scores(save_scores, progress)
            say(f"Wrote {save_scores}.")

        data, lines = _figures(result, fars, spans[0])
        matcher, groups = result.matcher, list(zip(result.groups.items(), spans[1:], strict=True))
        if by:
            data["groups"] = {value: _figures(group, fars, span)[0] for (value, group), span in groups}
            lines += ["", *_group_lines(by, groups, fars)]
        if scores is None:
            data |= {"feature": matcher.name, "shifts": matcher.shifts, "masks": matcher.masks}
            data |= {"enhance": matcher.enhance, "provenance": project.provenance(str(layer))}
        else:
            data |= {"scores": scores, "provenance": project.contents.scores[scores].description}
        data |= {"protocol": str(pairing), "doubt": result.doubt}
        settings = "; ".join(map(str, filter(None, (None if scores else matcher, distortion, pairing))))
        heading = [f"{layer or scores} ({data['provenance']})", *filter(None, [settings])]
        report(as_json, data, [*heading, *([result.doubt] if result.doubt else lines)])


def described(
    found: Rates,
    matched: Rates,
    frrs: Mapping[float, float | None],
    d_prime: float | None,
    spans: Intervals | None = None,
) -> tuple[dict[str, Any], list[str]]:
    """Rates as JSON values and as lines. `matched` are those without the failed images, shown where they differ."""
    from iris_studio.evaluation.rates import STRICT_FAR, far_name, far_title, interval_text, percent

    data = _rate_values(found) | {"matched": _rate_values(matched), "d_prime": d_prime}
    data["frr_at_far"] = {far_name(far): frr for far, frr in frrs.items()}
    if spans:
        by_far = {far_name(far): span for far, span in spans.frr_at_far.items()}
        data |= {"eer_interval": spans.eer, "frr_at_far_interval": by_far, "subjects": spans.subjects}

    rows = [["", "all pairs", "95% interval", "matched only"]]
    rows.append(["EER", percent(found.eer), interval_text(spans.eer if spans else None), percent(matched.eer)])
    rows.append(["AUC", percent(found.auc), "", percent(matched.auc)])
    for far, frr in frrs.items():
        if frr is not None or far == STRICT_FAR:
            beside = percent(matched.frr_at_strict_far) if far == STRICT_FAR else ""
            rows.append([far_title(far), percent(frr), interval_text(spans.frr_at_far[far] if spans else None), beside])
    decidability, differ = "unavailable" if d_prime is None else f"{d_prime:.3f}", matched != found
    rows.append(["d′", "" if differ else decidability, "", decidability])
    rows.append(["Genuine pairs", f"{found.genuine:,}", "", f"{matched.genuine:,}"])
    rows.append(["Imposter pairs", f"{found.imposter:,}", "", f"{matched.imposter:,}"])
    shown = [0, 1] + [2] * bool(spans) + [3] * differ
    lines = _aligned([[row[column] for column in shown] for row in rows[len(shown) == 2 :]])
    if differ:
        lines.append("A pair with a failed image is always rejected. Without those pairs, the rates are FMR and FNMR.")
    return data, lines


def _figures(result: Verification, fars: list[float], spans: Intervals | None) -> tuple[dict[str, Any], list[str]]:
    from iris_studio.evaluation.rates import percent

    frrs = {far: result.frr_at_far(far) for far in fars}
    data, lines = described(result.rates, result.matched, frrs, result.d_prime, spans)
    data |= asdict(result.coverage) | {"images": result.coverage.images}
    if (cmc := result.cmc) is not None:
        data |= {"rank_1": result.rank_1, "cmc": cmc.tolist(), "probes": result.probes}
        ranks = ", ".join(f"rank-{rank} {percent(cmc[rank - 1])}" for rank in _RANKS_SHOWN if rank <= len(cmc))
        among = f"{counted(result.probes, 'probe')} whose eye is among the gallery's {len(cmc):,}"
        lines.append(f"Identified: {ranks}, of the {among}." if ranks else "No probe's eye is in the gallery.")
    return data, [*lines, f"Measured {result.coverage}."]


def _group_lines(
    by: str, groups: Sequence[tuple[tuple[str, Verification], Intervals | None]], fars: list[float]
) -> list[str]:
    from iris_studio.analysis.groups import group_table
    from iris_studio.evaluation.rates import FARS

    far = next((far for far in fars if far not in FARS), None)
    return _aligned(group_table(by, [(value, group, span) for (value, group), span in groups], far))


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        f"{title:<{first}}{''.join(map(str.rjust, cells, (width + 3 for width in widths)))}".rstrip()
        for title, *cells in rows
    ]


def _rate_values(found: Rates) -> dict[str, Any]:
    return {
        "eer": found.eer,
        "auc": found.auc,
        "frr_at_far_1e-4": found.frr_at_strict_far,
        "genuine": found.genuine,
        "imposter": found.imposter,
    }


COMMANDS = [verify]
