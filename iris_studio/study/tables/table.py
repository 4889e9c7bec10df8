"""A table as text, and the cells that many tables have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from iris_studio.project.provenance import SCORES_SEEN
from iris_studio.study.plan import System
from iris_studio.study.results import StudyResults, Value

UNAVAILABLE = "n/a"
SEEN_SIGN, COPIED_SIGN = "†", "‡"
_SIGNS = {SEEN_SIGN: SCORES_SEEN.capitalize(), COPIED_SIGN: "Partly copied from or into the ground truth"}
BASIS = ("Images", "Of")
ON_COMMON_IMAGES = "All are on the images that all systems cover."


@dataclass
class ResultTable:
    name: str
    """Fit for a file's name."""
    title: str
    header: list[str]
    labels: int
    """How many columns, from the left, hold names and not numbers."""
    note: str
    rows: list[list[str]] = field(default_factory=list)
    marked: set[tuple[int, int]] = field(default_factory=set)
    """(row, column) of the cells that the note explains."""
    stale_rows: set[int] = field(default_factory=set)

    def add(self, cells: Sequence[object], stale: bool = False, marked: Sequence[int] = ()) -> None:
        row = len(self.rows)
        self.rows.append(list(map(str, cells)))
        self.marked |= {(row, column) for column in marked}
        self.stale_rows |= {row} if stale else set()

    def compact(self) -> ResultTable:
        """For reading: without the columns that have no value. CSV files keep them, for scripts."""
        kept = [at for at in range(len(self.header)) if any(row[at] != UNAVAILABLE for row in self.rows)]
        return replace(
            self,
            header=[self.header[at] for at in kept],
            labels=sum(at < self.labels for at in kept),
            rows=[[row[at] for at in kept] for row in self.rows],
            marked={(row, kept.index(at)) for row, at in self.marked if at in kept},
        )

    @property
    def footnote(self) -> str:
        """The note, and what the signs in the cells mean."""
        names = "".join(cell for row in self.rows for cell in row[: self.labels])
        return " ".join([self.note, *(f"{sign} {meaning}." for sign, meaning in _SIGNS.items() if sign in names)])


def layer_label(results: StudyResults, layer: str) -> str:
    """The layer's name, with the signs of `Table.footnote`."""
    signs = SEEN_SIGN * (layer in results.scores_seen) + COPIED_SIGN * bool(results.copied(layer))
    return f"{layer} {signs}" if signs else layer


def system_label(results: StudyResults, system: System) -> str:
    return system.feature if system.outside else f"{layer_label(results, system.layer)}, {system.feature}"


def system_cells(results: StudyResults, system: System) -> tuple[str, str]:
    """Under the headings Feature and Layer."""
    return system.feature, "outside scores" if system.outside else layer_label(results, system.layer)


def fixed(value: float | None, digits: int) -> str:
    return UNAVAILABLE if value is None else f"{value:z.{digits}f}"


def percent(value: float | None, digits: int = 2, sign: str = "") -> str:
    return UNAVAILABLE if value is None else f"{100 * value:{sign}z.{digits}f}"


def ranked_layers(results: StudyResults) -> dict[str, Value | None]:
    """Each layer's accuracy, from the highest F down."""
    found = {layer: results.accuracy(layer) for layer in results.plan.layers}
    return dict(sorted(found.items(), key=lambda item: -(mean_f(item[1]) or 0)))


def mean_f(accuracy: Value | None) -> float | None:
    return accuracy["mean"]["f"] if accuracy else None


def span(interval: Sequence[float] | None, sign: str = "") -> list[str]:
    return [percent(end, 3, sign) for end in interval or (None, None)]


def basis(results: StudyResults, value: Value) -> tuple[object, int]:
    """On how many of how many images a result is."""
    return UNAVAILABLE if value.get("images") is None else value["images"], len(results.contents.images)


def any_stale(*values: Value | None) -> bool:
    return any(value["stale"] for value in values if value)
