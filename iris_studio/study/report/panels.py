"""How a figure falls into panels, what they are called, and how each system looks in all of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iris_studio.study.plan import SWEEPS, TWO_SIDED, System
from iris_studio.study.report.style import WIDTH, Studies, legend, series_look, short
from iris_studio.study.results import StudyResults
from iris_studio.study.tables.table import layer_label

_ALONE = 0.6 * WIDTH


class Subplot(NamedTuple):
    study: str
    results: StudyResults
    subject: str
    """What sets it apart from the study's other panels, such as a feature."""
    systems: list[System]


def feature_panels(studies: Studies, shown: Callable[[StudyResults, System], object]) -> list[Subplot]:
    """One for each feature that has a system to show. Outside scores stand in each, or else in one of their own."""
    found = []
    for name, results in studies.items():
        systems = [system for system in results.plan.systems if shown(results, system)]
        outside = [system for system in systems if system.outside]
        own = [
            Subplot(name, results, feature, layers + outside)
            for feature in results.plan.features
            if (layers := [system for system in systems if not system.outside and system.feature == feature])
        ]
        found += own or [Subplot(name, results, "", outside)] * bool(outside)
    return found


def layout(shown: Sequence[Subplot], height: float, *, across: int = 3) -> tuple[Figure, list[Axes]]:
    """Headed panels in rows, each `height` inches high."""
    columns = 2 if len(shown) == 4 else min(len(shown), across)
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(_ALONE if columns == 1 else WIDTH, height * rows + 0.35), layout="constrained")
    places = [figure.add_subplot(rows, columns, index + 1) for index in range(len(shown))]
    for index, axes in enumerate(places):
        axes.set_title(heading(shown, index))
    return figure, places


def heading(shown: Sequence[Subplot], index: int) -> str:
    """A letter, the database's title if several are shown, and the subject. A file's name is no title."""
    panel, several = shown[index], len({each.study for each in shown}) > 1
    parts = [short(part) for part in (several and panel.results.plan.title, panel.subject) if part]
    words = (", " if sum(map(len, parts)) < 24 else "\n").join(parts)
    return f"{letter(index)} {words}" if len(shown) > 1 else words


def letter(index: int) -> str:
    return f"({chr(ord('a') + index) if index < 26 else index + 1})"


def panel_key(shown: Sequence[Subplot]) -> str:
    """For the caption: which panels are of which project, where their headings do not say."""
    if len({panel.study for panel in shown}) == 1 or all(panel.results.plan.title for panel in shown):
        return ""
    runs = [(name, list(run)) for name, run in groupby(range(len(shown)), lambda index: shown[index].study)]
    spans = (f"{'–'.join(dict.fromkeys(map(letter, (run[0], run[-1]))))} {name}" for name, run in runs)
    return f"Panels: {'; '.join(spans)}."


def basis(shown: Sequence[Subplot]) -> str:
    """For the caption: on how many images, and under which protocol, the error rates are."""
    studies, parts = {panel.study: panel.results for panel in shown}, []
    for name, results in studies.items():
        counts = {(results.rates(system) or {}).get("images") for system in results.plan.systems}
        counts |= {
            point.images for each in SWEEPS + TWO_SIDED for curve in results.curves(each) for point in curve.points
        }
        if known := sorted(filter(None, counts)):
            part = f"{' or '.join(f'{count:,}' for count in known)} of {len(results.contents.images):,} images"
            part += f" of {name}" * (len(studies) > 1)
            parts.append(part + f" ({results.protocol})" * bool(results.plan.pairing or results.listed))
    return f"On {', and '.join(parts)}." if parts else ""


def series_label(results: StudyResults, system: System) -> str:
    """What tells a system from the others in a feature's panel."""
    if system.outside:
        return system.feature + " (scores)" * (system.feature in results.plan.layers)
    return layer_label(results, system.layer)


class Looks:
    """One for each layer and each set of outside scores, the same in all figures."""

    def __init__(self, studies: Studies) -> None:
        labels = (series_label(results, system) for results in studies.values() for system in results.plan.systems)
        self._looks = {label: series_look(index) for index, label in enumerate(dict.fromkeys(labels))}

    def of(self, panel: Subplot, system: System) -> dict[str, Any]:
        return self._looks[series_label(panel.results, system)]

    def explain(self, figure: Figure, shown: Sequence[Subplot], **changes: Any) -> None:
        """A legend of the systems that these panels show."""
        labels = {series_label(panel.results, system) for panel in shown for system in panel.systems}
        legend(figure, [(short(label), look | changes) for label, look in self._looks.items() if label in labels])
