"""The command that runs the paper's experiments and writes the report."""

from __future__ import annotations

import json
from collections.abc import Container
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from iris_studio.base.errors import StudioError
from iris_studio.cli.common import (
    EnhanceOption,
    GalleryOption,
    JsonOption,
    PairsOption,
    ProbeOption,
    WhereOption,
    opened,
    pairing_of,
    progress_bar,
    report,
    say,
)
from iris_studio.cli.signatures import Argument, Option

if TYPE_CHECKING:
    from iris_studio.analysis.pairing import Pairing
    from iris_studio.formats.outside.pair_lists import PairList
    from iris_studio.project.project import Project
    from iris_studio.study.plan import StudyPlan, System

Names = list[str] | None
_RANGE = "FROM:TO:STEP"


def _option(text: str, metavar: str = "NAME", *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text)


def study(
    projects: Annotated[list[Path], Argument(metavar="PROJECT...", help="Several stand side by side.")],
    out: Annotated[Path, _option("Where the report goes.", "FOLDER")],
    scheduler: Annotated[str | None, _option("Run on this Dask cluster. It receives the images.", "ADDRESS")] = None,
    layer: Annotated[Names, _option("Repeat for several. Default: every layer that covers enough.")] = None,
    feature: Annotated[Names, _option("Repeat for several. Default: lg and qsw.")] = None,
    scores: Annotated[Names, _option("Outside scores. Repeat for several. Default: those of all pairs.")] = None,
    truth: Annotated[str | None, _option("Default: the first layer that is a ground truth.")] = None,
    experiment: Annotated[
        Names,
        _option(
            "accuracy, recognition, significance, diagnosis, limbus, pupil, centre, limbus-gaps, pupil-gaps, "
            "limbus-matrix or pupil-matrix. Repeat for several. Default: all."
        ),
    ] = None,
    where: WhereOption = None,
    gallery: GalleryOption = None,
    probe: ProbeOption = None,
    pairs: PairsOption = None,
    by: Annotated[str | None, _option("Also give the results for each of its values.", "ATTRIBUTE")] = None,
    title: Annotated[Names, _option("The database's name in the report. One for each project.", "TEXT")] = None,
    scales: Annotated[str | None, _option("Factors of area, or a list. Default: 0.5:1.5:0.1.", _RANGE)] = None,
    centres: Annotated[str | None, _option("Centre shifts, or a list. Default: -0.5:0.5:0.1.", _RANGE)] = None,
    gaps: Annotated[str | None, _option("Between the sides' scales. Default: 0.05,0.1,0.2.", "LIST")] = None,
    two_sided: Annotated[
        str | None, _option("Systems in the two-sided experiments. Default: a few minutes' worth.", "N|all")
    ] = None,
    shifts: Annotated[int | None, _option("Search ±N columns of rotation. Default: the paper's 7.", "N")] = None,
    masks: Annotated[
        bool | None, Option("--masks/--no-masks", help="Leave out lids and noise. Default: no, as the paper.")
    ] = None,
    own_protocol: Annotated[
        bool, Option("--own-protocol", help="Each feature's own shifts and masks, not the paper's.")
    ] = False,
    enhance: EnhanceOption = False,
    compare: Annotated[Names, _option("Give two, to test them against each other too.", "LAYER:FEATURE")] = None,
    resamples: Annotated[int | None, _option("For the intervals. Default: 1000.", "N")] = None,
    seed: Annotated[int | None, _option("For the intervals. Default: 0.", "S")] = None,
    plan_file: Annotated[Path | None, _option("A report's plan.json, for its settings.", "FILE", "--plan")] = None,
    formats: Annotated[Names, _option("html, pdf, svg, png, csv or tex. Default: all.", "NAME", "--format")] = None,
    eye_images: Annotated[bool, Option("--eye-images", help="Show each layer's worst eyes.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that are in the way.")] = False,
    estimate: Annotated[bool, Option("--estimate", help="Say how long it would take, and stop.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run the paper's experiments and write a report. The same command resumes a stopped run."""
    from iris_studio.recognition.matcher import Matcher
    from iris_studio.study.execution.estimate import duration, estimate_seconds
    from iris_studio.study.report import FORMATS, check_formats, summary, write_report
    from iris_studio.study.report.destination import check_destination
    from iris_studio.study.run import run_study

    check_formats(kinds := [kind.lower().replace("latex", "tex") for kind in _split(formats)] or list(FORMATS))
    pairing = pairing_of(where, gallery, probe, pairs)
    given = {
        "by": by,
        "features": _split(feature) or None,
        "truth": truth,
        "experiments": [name.lower().replace("-", "_") for name in _split(experiment)] or None,
        "scales": _grid("--scales", scales),
        "centres": _grid("--centres", centres),
        "gaps": _grid("--gaps", gaps),
        "shifts": shifts,
        "masks": masks,
        "enhance": enhance or None,
        "comparisons": _comparisons(compare),
        "resamples": resamples,
        "seed": seed,
    }
    changes: dict[str, Any] = {"shifts": None, "masks": None} if own_protocol else {}
    changes |= {name: value for name, value in given.items() if value is not None} | _two_sided(two_sided)
    paths = list({path.resolve(): path for path in projects}.values())
    saved = _saved_plans(plan_file, len(paths), pairing.pairs)
    if title and len(title) != len(paths):
        raise StudioError(f"Give --title once for each project: {len(paths)} in all, and not {len(title)}.")
    titles = [{"title": text} for text in title] if title else [{}] * len(paths)

    with ExitStack() as stack:
        chosen = [stack.enter_context(opened(path, write=not estimate, required=False)) for path in paths]
        plans = [
            _plan(project, start, layer, scores, pairing, changes | own)
            for project, start, own in zip(chosen, saved, titles, strict=True)
        ]
        for name in {name for plan in plans for name in plan.features}:
            Matcher.of(name, shifts=shifts, masks=masks)
        check_destination(out, [project.contents.id for project in chosen], overwrite=overwrite)
        seconds = 0.0
        for project, plan in zip(chosen, plans, strict=True):
            say("\n  ".join([f"{project.path.name}:", *plan.describe()]))
            if estimate or scheduler is None:
                seconds += estimate_seconds(project, plan)
        if estimate:
            return report(as_json, {"seconds": seconds}, [f"On this machine: {duration(seconds)}."])
        if seconds:
            say(f"This will take {duration(seconds)}. If you stop it, the same command goes on from there.")
        results = []
        for project, plan in zip(chosen, plans, strict=True):
            with progress_bar(f"Studying {project.path.name}") as progress:
                results.append(run_study(project, plan, scheduler=scheduler, progress=progress))
        with progress_bar("Writing the report") as progress:
            page = write_report(
                results, out, formats=kinds, eye_images=eye_images, overwrite=overwrite, progress=progress
            )
    report(as_json, {"report": str(page), "projects": [summary(one) for one in results]}, [str(page)])


def _plan(
    project: Project, start: StudyPlan | None, layers: Names, scores: Names, pairing: Pairing, changes: dict[str, Any]
) -> StudyPlan:
    from iris_studio.study.plan import default_plan

    plan = replace(start or default_plan(project), **changes)
    # The subset and the choice of pairs each replace a saved plan's only where they are given.
    pairs = pairing if pairing.gallery or pairing.pairs else plan.pairing
    plan = replace(plan, pairing=replace(pairs, where=pairing.where or plan.pairing.where))
    if layers or scores:
        # Naming any system leaves out all that are not named.
        plan = replace(plan, layers=_names(layers, project.layers), scores=_names(scores, project.contents.scores))
    named = [system for pair in changes.get("comparisons", ()) for system in pair]
    plan = replace(
        plan,
        layers=(*plan.layers, *(system.layer for system in named)),
        features=(*plan.features, *(system.feature for system in named)),
    )
    plan.check(project)
    return plan


def _names(given: Names, known: Container[str]) -> tuple[str, ...]:
    """A name that is known may hold a comma."""
    return tuple(part for name in given or () for part in ([name] if name in known else _split([name])))


def _split(values: Names) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _grid(option: str, text: str | None) -> tuple[float, ...] | None:
    from iris_studio.study.plan import steps

    if text is None:
        return None
    try:
        if ":" not in text:
            return tuple(map(float, text.replace(",", " ").split()))
        first, last, step = map(float, text.split(":"))
    except ValueError as error:
        raise StudioError(f"{option} takes {_RANGE} or a list such as 0.1,0.2, not “{text}”.") from error
    return steps(first, last, step)


def _two_sided(text: str | None) -> dict[str, int | None]:
    if text is None:
        return {}
    if not (text.lower() == "all" or text.isdecimal()):
        raise StudioError(f"--two-sided takes a number or “all”, not “{text}”.")
    return {"two_sided": int(text) if text.isdecimal() else None}


def _comparisons(names: Names) -> list[tuple[System, System]] | None:
    from iris_studio.study.plan import System

    if not names:
        return None
    if len(names) % 2 or not all(":" in name[1:] for name in names):
        raise StudioError("--compare comes in twos: --compare LAYER:FEATURE --compare LAYER:FEATURE.")
    systems = [System(*name.rsplit(":", 1)) for name in names]
    return list(zip(systems[::2], systems[1::2], strict=True))


def _saved_plans(path: Path | None, count: int, pairs: PairList | None) -> list[StudyPlan | None]:
    """One for each project. A single plan serves them all."""
    from iris_studio.formats.reading import naming, read_file
    from iris_studio.study.plan import StudyPlan

    if path is None:
        return [None] * count
    with naming(path):
        content = read_file(path)
    try:
        data = json.loads(content)
        plans: list[StudyPlan | None] = [
            StudyPlan.from_json(one, pairs) for one in (data if isinstance(data, list) else [data])
        ]
    except (ValueError, RecursionError, StudioError) as error:
        raise StudioError(f"{path}: {error}") from error
    if len(plans) not in (1, count):
        raise StudioError(f"{path} holds plans for {len(plans)} projects, and the command names {count}.")
    return plans * (count // len(plans))


COMMANDS = [study]
