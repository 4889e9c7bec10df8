"""Commands that find what causes a layer's errors, and mend it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.cli.common import (
    EnhanceOption,
    FeatureOption,
    GalleryOption,
    JsonOption,
    LayerOption,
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
)
from iris_studio.cli.signatures import Option

if TYPE_CHECKING:
    from iris_studio.recognition.matcher import Matcher
    from iris_studio.review.diagnosis import Errors

_QUEUE_SHOWN, _CULPRITS_SHOWN = 30, 10


def outliers(
    path: ProjectArgument,
    layer: LayerOption,
    truth: Annotated[str | None, Option(metavar="NAME", help="Ground truth, if there is any.")] = None,
    scores: ScoresOption = None,
    feature: FeatureOption = None,
    shifts: ShiftsOption = None,
    masks: MasksOption = None,
    enhance: EnhanceOption = False,
    where: WhereOption = None,
    gallery: GalleryOption = None,
    probe: ProbeOption = None,
    pairs: PairsOption = None,
    as_json: JsonOption = False,
) -> None:
    """The images that need a look, the most harmful first, with the reasons."""
    from iris_studio.analysis import accuracy as measuring
    from iris_studio.analysis.labels import group_labels
    from iris_studio.evaluation.outliers import find_outliers
    from iris_studio.review.queue import review_queue

    matcher, pairing = _matcher(scores, feature, shifts, masks, enhance), pairing_of(where, gallery, probe, pairs)
    with opened(path, check=False) as project:
        with progress_bar("Reviewing") as progress:
            measured = measuring.accuracy(project, layer, truth, pairing=pairing, progress=progress) if truth else None
            options: dict[str, Any] = {"matcher": matcher, "scores": scores, "pairing": pairing}
            queue = review_queue(project, layer, truth=truth, accuracy=measured, progress=progress, **options)
        contents, names = project.contents, [image.name for image in project.images]
        chosen = pairing.chosen(contents)
        rows: list[dict[str, Any]] = [
            {
                "image": names[item.image],
                "false_rejects": item.false_rejects,
                "reasons": [reason.text for reason in item.reasons],
            }
            for item in queue
            if chosen[item.image]
        ]
        data: dict[str, Any] = {"queue": rows, "excluded": int((chosen & ~contents.included()).sum())}
        data["uncovered"] = int((chosen & contents.included() & ~contents.covered(layer)).sum())
        excluded = {names[image] for image in contents.exclusions}
        noted = [
            f"{row['image']}  {' '.join(row['reasons'])}"
            for row in rows
            if row["reasons"] and row["image"] not in excluded
        ]
        uncovered = f"; {data['uncovered']:,} are uncovered" if data["uncovered"] else ""
        lines = [f"{len(noted):,} of {counted(len(rows), 'image')} need a look{uncovered}.", *noted[:_QUEUE_SHOWN]]
        if len(noted) > _QUEUE_SHOWN:
            lines.append("… --json lists them all.")
        if measured is not None:
            found = find_outliers(measured.column("f"), group_labels(contents, "eye"))
            data |= {
                "low": [names[image] for image in found.low],
                "high": [names[image] for image in found.high],
                "eyes": list(found.outlying_groups),
            }
            lines.append(f"\nF is measured {measured.coverage}.")
            titles = {"low": "Low outliers by F", "high": "High outliers by F", "eyes": "Outlying eyes"}
            lines += [f"\n{title} ({len(data[key])}): {' '.join(data[key])}" for key, title in titles.items()]
        report(as_json, data, lines)


def diagnose(
    path: ProjectArgument,
    layer: LayerOption,
    scores: ScoresOption = None,
    feature: FeatureOption = None,
    shifts: ShiftsOption = None,
    masks: MasksOption = None,
    enhance: EnhanceOption = False,
    where: WhereOption = None,
    gallery: GalleryOption = None,
    probe: ProbeOption = None,
    pairs: PairsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Which images cause the false rejects and the false accepts, and why."""
    from iris_studio.review import diagnosis

    matcher, pairing = _matcher(scores, feature, shifts, masks, enhance), pairing_of(where, gallery, probe, pairs)
    with opened(path, check=False) as project:
        with progress_bar("Diagnosing") as progress:
            found = diagnosis.diagnose(
                project, layer, matcher=matcher, scores=scores, pairing=pairing, progress=progress
            )
        names = [image.name for image in project.images]
        data = _values(found.false_rejects, "false_rejects", names)
        data["accepts"] = _values(found.false_accepts, "false_accepts", names) | {"far": found.far}
        data |= {"matcher": str(found.matcher), "tried_with": str(found.tried_with)}
        lines = [f"{layer} ({project.provenance(layer)})", f"{found.matcher}; {pairing}", ""]
        lines += [*_lines(found.false_rejects, names), "", *_lines(found.false_accepts, names), ""]
        report(as_json, data, [*lines, found.basis])


def mend(
    path: ProjectArgument,
    layer: LayerOption,
    into: Annotated[str, Option(metavar="NAME", help="The new layer, which continues the old one.")],
    worst: Annotated[int, Option(metavar="N", help="How many images to try, from the top of the queue.")] = 30,
    feature: FeatureOption = None,
    shifts: ShiftsOption = None,
    masks: MasksOption = None,
    enhance: EnhanceOption = False,
    where: WhereOption = None,
    gallery: GalleryOption = None,
    probe: ProbeOption = None,
    pairs: PairsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the worst images better boundaries, in a new layer. The image alone decides which are better."""
    from iris_studio.review import mending

    matcher, pairing = _matcher(None, feature, shifts, masks, enhance), pairing_of(where, gallery, probe, pairs)
    with opened(path, write=True, check=False) as project:
        with progress_bar("Mending") as progress:
            done = mending.mend(project, layer, into, worst=worst, matcher=matcher, pairing=pairing, progress=progress)
        names = [image.name for image in project.images]
        data = {
            "layer": into,
            "mended": {names[each.image]: each.source for each in done.proposals},
            "left": [names[image] for image in done.left],
            "provenance": project.provenance(into),
        }
        lines = [f"{names[each.image]}  from {each.source}" for each in done.proposals]
        report(as_json, data, [*lines, str(done), f"Wrote “{into}” ({project.provenance(into)})."])


def _matcher(
    scores: str | None, feature: str | None, shifts: int | None, masks: bool | None, enhance: bool
) -> Matcher | None:
    from iris_studio.recognition.matcher import Matcher

    if scores is None:
        return Matcher.of(feature, shifts=shifts, masks=masks, enhance=enhance)
    if (feature, shifts, masks, enhance) != (None, None, None, False):
        raise StudioError("Outside scores were made elsewhere, so --scores takes none of a matcher's options.")
    return None


def _values(errors: Errors, noun: str, names: list[str]) -> dict[str, Any]:
    images = [
        {
            "image": names[each.image],
            noun: each.errors,
            "cause": each.cause,
            "inconsistent": each.inconsistent,
            "evidence": each.evidence,
            "partners": [names[partner] for partner in each.partners],
        }
        for each in errors.images
    ]
    return {noun: errors.count, "causes": errors.causes, "images": images}


def _lines(errors: Errors, names: list[str]) -> list[str]:
    shown = errors.images[:_CULPRITS_SHOWN]
    width = max((len(names[each.image]) for each in shown), default=0)
    lines = [f"{each.errors:>5,}  {names[each.image]:<{width}}  {each.cause:<10}  {each.evidence}" for each in shown]
    more = len(errors.images) - len(shown)
    return [errors.sentence, *lines, *[f"       … and {more:,} more; --json lists them all."] * bool(more)]


COMMANDS = [outliers, diagnose, mend]
