"""One self-contained HTML report, with its figures, tables and settings as files beside it."""

from __future__ import annotations

import base64
import json
import platform
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Any

from iris_studio import __version__
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.base.resources import resource
from iris_studio.formats.tables import table_lines
from iris_studio.study.plan import SWEEPS, TWO_SIDED, System
from iris_studio.study.points import varied
from iris_studio.study.report.destination import PLAN, REPORT, RESULTS, check_destination, write_files
from iris_studio.study.report.table_files import as_csv, as_latex, group_starts, side_by_side, typeset
from iris_studio.study.results import StudyResults
from iris_studio.study.tables import tables
from iris_studio.study.tables.causes import diagnoses
from iris_studio.study.tables.table import layer_label

FIGURE_FORMATS = ("pdf", "svg", "png")
FORMATS = ("html", *FIGURE_FORMATS, "csv", "tex")
"""The HTML report is always written."""
_POINT_FIELDS = ("eer", "matched_eer", "genuine", "imposter", "images", "failed", "stale")
_LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "OpenCV": "cv2", "Numba": "numba", "Matplotlib": "matplotlib"}


def check_formats(formats: Iterable[str]) -> None:
    if unknown := [name for name in formats if name not in FORMATS]:
        raise StudioError(f"There is no report format “{unknown[0]}”. Choose from: {', '.join(FORMATS)}.")


def write_report(
    results: Sequence[StudyResults],
    out: Path,
    *,
    formats: Collection[str] = FORMATS,
    eye_images: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Path:
    """Write the report on one or more projects into a folder, and return the HTML file.

    Parameters
    ----------
    results
        One for each project.
    formats
        Of FORMATS, for the figures and tables beside the page.
    eye_images
        Whether to show each layer's worst eyes.
    overwrite
        Without it, raises `WouldOverwrite`, and writes nothing, if a file is in the way that is not this
        report's own, unchanged.
    """
    import jinja2

    from iris_studio.study.report import cause_figures, rate_figures, score_figures, sweep_figures
    from iris_studio.study.report.companion import companions
    from iris_studio.study.report.eye_figures import example_plots

    check_formats(formats)
    projects, studies = [one.contents.id for one in results], named(results)
    check_destination(out, projects, overwrite=overwrite)
    joined = side_by_side({name: tables(one) for name, one in studies.items()})
    layers = companions(studies, eye_images=eye_images)
    plots = {
        "recognition": rate_figures.recognition_plots(studies),
        "scores": score_figures.score_plots(studies),
        "groups": rate_figures.group_plots(studies),
        "differences": rate_figures.difference_plots(studies),
        "causes": cause_figures.cause_plots(studies),
        "sweeps": sweep_figures.sweep_plots(studies),
        "two_sided": sweep_figures.two_sided_plots(studies),
        "examples": example_plots(studies, eye_images=eye_images),
        "layers": [layer.plot for layer in layers if layer.plot],
    }
    every_plot = [plot for group in plots.values() for plot in group]
    if not (joined or every_plot):
        doubts = [one.doubt for one in results if one.doubt]
        raise StudioError(doubts[0] if doubts else "There is nothing to report yet. Run the study first.")

    files: dict[str, bytes] = {}
    drawings, stale = {}, any(one.stale for one in results)
    for done, plot in enumerate(every_plot):
        progress(done, len(every_plot))
        rendered = plot.render(["svg", *(kind for kind in ("pdf", "png") if kind in formats)], stale=stale)
        files |= {f"figures/{plot.name}.{kind}": data for kind, data in rendered.items() if kind in formats}
        drawings[plot.name] = rendered["svg"]
    for kind, write in (("csv", as_csv), ("tex", lambda table: as_latex(table.compact()))):
        files |= {f"tables/{table.name}.{kind}": write(table) for table in joined if kind in formats}
    numbers = {name: summary(one) for name, one in studies.items()}
    if "csv" in formats:
        outliers = [
            {"project": layer.study, "layer": layer.label, "list": heading, "name": name}
            for layer in layers
            for heading, names in layer.outliers.items()
            for name in names
        ]
        points = [{"project": name} | point for name, found in numbers.items() for point in found["points"]]
        for name, rows in (("outliers", outliers), ("points", points)):
            if rows:
                files[f"tables/{name}.csv"] = b"".join(table_lines([[*rows[0]], *([*row.values()] for row in rows)]))

    plans = "[\n" + ",\n".join(json.dumps(one.plan.to_json()) for one in results) + "\n]\n"
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = environment.from_string(resource("report.html").read_text("utf-8")).render(
        studies=studies,
        numbers=numbers,
        tables={table.name: table.compact() for table in joined},
        plots=plots,
        drawings=drawings,
        layers=layers,
        typeset=typeset,
        group_starts=group_starts,
        layer_label=layer_label,
        diagnoses=diagnoses,
        plans=plans,
        command=_command(results, formats, eye_images),
        versions=versions(),
        today=date.today().isoformat(),
    )
    files[PLAN] = plans.encode()
    files[RESULTS] = json.dumps({"versions": versions(), "projects": list(numbers.values())}).encode()
    files[REPORT] = page.encode(errors="replace")
    write_files(out, files, projects, overwrite=overwrite)
    return out / REPORT


def named(results: Sequence[StudyResults]) -> dict[str, StudyResults]:
    """Each project under its title or else its file's name, numbered where two share one."""
    studies: dict[str, StudyResults] = {}
    for one in results:
        name = (one.plan.title or one.path.stem).encode(errors="replace").decode()
        while name in studies:
            name += f" ({len(studies) + 1})"
        studies[name] = one
    return studies


def summary(results: StudyResults) -> dict[str, Any]:
    """Every figure of one project's study at full precision, as JSON values. Rates are fractions."""
    plan, known = results.plan, set(filter(None, results.contents.identities))

    def public(value: dict[str, Any] | None, *hidden: str) -> dict[str, Any]:
        shown = {
            key: part for key, part in (value or {}).items() if key not in ("inputs", "layers", "outside", *hidden)
        }
        return {
            key: len(part) if key == "unreadable" and isinstance(part, list) else part for key, part in shown.items()
        }

    def rates(value: dict[str, Any] | None) -> dict[str, Any]:
        found = {key.replace("strict_far", "far_1e-4"): part for key, part in public(value, "examples").items()}
        return found | ({"matched": rates(found["matched"])} if "matched" in found else {})

    def groups(system: System) -> dict[str, Any]:
        found = results.groups(system)
        return {"groups": {group["value"]: public(group, "value") for group in found["groups"]}} if found else {}

    points = []
    for experiment in SWEEPS + TWO_SIDED:
        field = varied(experiment).replace("centre", "shift_x")
        points += [
            {"experiment": experiment, **curve.system._asdict()}
            | {"gap": curve.level if experiment.endswith("gaps") else None}
            | {"first": point.x, "second": asdict(point.other)[field]}
            | {name: getattr(point, name) for name in _POINT_FIELDS}
            for curve in results.curves(experiment)
            for point in curve.points
        ]
    return {
        "project": results.path.name,
        "images": len(results.contents.images),
        "eyes": len(known),
        "subjects": len({identity.subject for identity in known}),
        "unidentified": results.contents.identities.count(None),
        "excluded": results.excluded,
        "unselected": results.unselected,
        "uncovered": len(results.contents.images) - results.unselected - results.excluded - results.common,
        "doubt": results.doubt,
        "provenance": results.provenance,
        "plan": plan.to_json(),
        "accuracy": {layer: public(value, "f") for layer in plan.layers if (value := results.accuracy(layer))},
        "systems": [
            system.to_json() | public(results.significance(system)) | rates(value) | groups(system)
            for system in plan.systems
            if (value := results.rates(system))
        ],
        "comparisons": [
            {"first": first.to_json(), "second": second.to_json()} | public(value)
            for first, second in plan.contrasts
            if (value := results.significance(first, second))
        ],
        "diagnoses": [
            system.to_json() | public(value) for system in plan.systems if (value := results.diagnosis(system))
        ],
        "points": points,
    }


def versions() -> dict[str, str]:
    libraries = {name: import_module(module).__version__ for name, module in _LIBRARIES.items()}
    return {"Iris Studio": __version__, "Python": platform.python_version()} | libraries


def _command(results: Sequence[StudyResults], formats: Collection[str], eye_images: bool) -> str:
    words = ["iris-studio", "study", *(one.path.name for one in results), "--plan", PLAN, "--out", "report"]
    for source in {listed.source for one in results if (listed := one.plan.pairing.pairs)}:
        words += ["--pairs", source]
    if not set(FORMATS[1:]) <= set(formats):
        words += ["--format", ",".join(name for name in FORMATS if name in formats or name == "html")]
    return shlex.join(words + ["--eye-images"] * eye_images)
