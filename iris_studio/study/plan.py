"""What a study covers."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.project.layers import Role
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.registry import FEATURES

EXPERIMENTS = {
    "accuracy": "Segmentation accuracy and outliers",
    "recognition": "Error rates",
    "significance": "Intervals and significance tests",
    "limbus": "Scaled limbus",
    "pupil": "Scaled pupil",
    "centre": "Shifted centre",
    "limbus_gaps": "Limbus scales a step apart",
    "pupil_gaps": "Pupil scales a step apart",
    "limbus_matrix": "Every limbus scale against every other",
    "pupil_matrix": "Every pupil scale against every other",
}
SWEEPS = ("limbus", "pupil", "centre")
TWO_SIDED = ("limbus_gaps", "pupil_gaps", "limbus_matrix", "pupil_matrix")
MOST_STEPS = 101
FEWEST_RESAMPLES, MOST_RESAMPLES = 100, 10_000

# The two-sided experiments match every ordered pair 130 times for each layer and feature.
_TWO_SIDED_PASSES = 130
_TWO_SIDED_PAIRS = 1e9
_LEAST_COVERAGE = 0.1


class System(NamedTuple):
    """One chain from boundaries to scores."""

    layer: str
    feature: str

    def __str__(self) -> str:
        return f"{self.layer}, {self.feature}"


Question = tuple[System, ...]
"""One system, for its interval, or two, for the tests between them."""


def steps(first: float, last: float, step: float) -> tuple[float, ...]:
    """From `first` to `last`, both included."""
    if not (math.isfinite(first + last + step) and step > 0 and 0 <= (last - first) / step <= MOST_STEPS - 1 + 1e-6):
        raise StudioError(f"A sweep goes upwards, in at most {MOST_STEPS} steps that are greater than 0.")
    return tuple(tidy(first + step * index) for index in range(int((last - first) / step + 1e-6) + 1))


def tidy(value: float) -> float:
    """One spelling for each value of a grid, however it was reached."""
    return round(value, 6) + 0.0


@dataclass(frozen=True)
class StudyPlan:
    """The defaults are the paper's grids and settings."""

    layers: tuple[str, ...]
    features: tuple[str, ...] = ("lg", "qsw")
    truth: str | None = None
    """Without one, the study leaves out accuracy and all that rests on it."""
    experiments: tuple[str, ...] = tuple(EXPERIMENTS)
    scales: tuple[float, ...] = steps(0.5, 1.5, 0.1)
    """Factors of area, for the limbus and for the pupil."""
    centres: tuple[float, ...] = steps(-0.5, 0.5, 0.1)
    """Shifts along x, in limbic radii."""
    gaps: tuple[float, ...] = (0.05, 0.1, 0.2)
    two_sided: int | None = 1
    """How many systems the costly two-sided experiments cover, the ground truth's first; None for all."""
    shifts: int | None = 7
    """For the features that can shift. None gives each its own default, here and for masks."""
    masks: bool | None = False
    enhance: bool = False
    comparisons: tuple[tuple[System, System], ...] = ()
    """Tested as well as every two systems that share a layer or a feature."""
    resamples: int = 1000
    seed: int = 0
    tolerance: float = 0.1
    """The relative rise of the EER that still counts as tolerated."""

    def __post_init__(self) -> None:
        for name in ("layers", "features", "experiments"):
            names = getattr(self, name)
            if isinstance(names, str) or not all(isinstance(one, str) for one in names):
                raise StudioError(f"The {name} must be a list of names.")
            object.__setattr__(self, name, tuple(dict.fromkeys(names)))
        if not isinstance(self.truth, str | None):
            raise StudioError("The ground truth must be a layer's name.")
        for name in ("scales", "centres", "gaps"):
            grid = tuple(sorted({tidy(value) for value in getattr(self, name)}))
            if not (1 <= len(grid) <= MOST_STEPS and all(map(math.isfinite, grid))):
                raise StudioError(f"The {name} must be 1 to {MOST_STEPS} finite numbers.")
            object.__setattr__(self, name, grid)
        object.__setattr__(self, "comparisons", tuple((System(*a), System(*b)) for a, b in self.comparisons))
        if unknown := [name for name in self.experiments if name not in EXPERIMENTS]:
            raise StudioError(f"There is no experiment “{unknown[0]}”. Choose from: {', '.join(EXPERIMENTS)}.")
        if min(self.scales + self.gaps) <= 0 or not 0 < self.tolerance < math.inf:
            raise StudioError("Scales, gaps and the tolerance must be greater than 0.")
        if not (isinstance(self.resamples, int) and FEWEST_RESAMPLES <= self.resamples <= MOST_RESAMPLES):
            raise StudioError(f"Resamples must be from {FEWEST_RESAMPLES} to {MOST_RESAMPLES:,}.")
        if not all(isinstance(number, int) and number >= 0 for number in (self.seed, self.shifts or 0)):
            raise StudioError("The seed and the shifts must be whole numbers from 0.")
        if not (self.two_sided is None or (isinstance(self.two_sided, int) and self.two_sided >= 1)):
            raise StudioError("The two-sided experiments need at least one system.")

    @property
    def systems(self) -> list[System]:
        return [System(layer, feature) for layer in self.layers for feature in self.features]

    @property
    def two_sided_systems(self) -> list[System]:
        return sorted(self.systems, key=lambda system: system.layer != self.truth)[: self.two_sided]

    @property
    def contrasts(self) -> list[tuple[System, System]]:
        """The pairs of systems that are tested against each other."""
        pairs = list(combinations(self.systems, 2))
        chosen = [(a, b) for feature in self.features for a, b in pairs if a.feature == b.feature == feature]
        chosen += [(a, b) for a, b in pairs if a.layer == b.layer]
        return list(dict.fromkeys(chosen + [pair for pair in self.comparisons if pair in pairs or pair[::-1] in pairs]))

    @property
    def questions(self) -> list[Question]:
        wanted = "significance" in self.experiments
        return [*((system,) for system in self.systems), *self.contrasts] if wanted else []

    def matcher(self, feature: str) -> Matcher:
        """The feature under this plan's settings, as far as it has the options."""
        chosen = FEATURES.load(feature)
        shifts = None if chosen.default_shifts is None else self.shifts
        masks = None if chosen.default_masks is None else self.masks
        return Matcher.of(feature, shifts=shifts, masks=masks, enhance=self.enhance)

    def check(self, project: Project) -> None:
        """Raise StudioError if this plan cannot run on the project."""
        if not project.layers:
            raise StudioError(f"{project.path.name} has no layers yet. Segment its images, or import a layer.")
        if not (self.layers and self.features and self.experiments):
            raise StudioError("A study needs at least one layer, one feature and one experiment.")
        for layer in filter(None, (*self.layers, self.truth)):
            project.layer(layer)
        for feature in self.features:
            self.matcher(feature)
        masks = {layer: project.contents.covered(layer) for layer in self.layers}
        if not np.all(list(masks.values()), axis=0).any():
            counts = ", ".join(f"“{layer}” covers {chosen.sum():,}" for layer, chosen in masks.items())
            raise StudioError(f"{project.path.name}: these layers have no image in common to be compared on: {counts}.")
        if self.truth is None and self.experiments == ("accuracy",):
            raise StudioError(f"{project.path.name}: accuracy needs a layer to serve as the ground truth.")

    def describe(self) -> list[str]:
        """What was chosen, in sentences."""
        lines = [
            f"Layers: {', '.join(self.layers)}.",
            f"Features: {'; '.join(str(self.matcher(feature)) for feature in self.features)}.",
            f"Ground truth: {self.truth}." if self.truth else "No ground truth, so accuracy is left out.",
        ]
        if set(TWO_SIDED) & set(self.experiments):
            chosen = self.two_sided_systems
            covered = "every layer and feature" if len(chosen) == len(self.systems) else "; ".join(map(str, chosen))
            lines.append(f"Two-sided experiments: {covered}.")
        return lines

    def to_json(self) -> dict[str, Any]:
        """Plain JSON values, fit for `Project.remember`."""
        return json.loads(json.dumps(asdict(self)))

    @classmethod
    def from_json(cls, data: Any) -> StudyPlan:
        try:
            return cls(**data)
        except (TypeError, ValueError) as error:
            raise StudioError(f"This is not a study's plan ({error}).") from error


def default_plan(project: Project) -> StudyPlan:
    """Every layer, with `lg` and `qsw`. The two-sided experiments cover as many systems as take a few minutes.

    A layer that covers under a tenth of what another does is left out, as it would confine all to its few images.
    """
    counts = {name: int(project.contents.covered(name).sum()) for name in project.layers}
    least = _LEAST_COVERAGE * max(counts.values(), default=0)
    truth = next((layer.name for layer in project.layers.values() if layer.role == Role.GROUND_TRUTH), None)
    plan = StudyPlan(tuple(name for name, count in counts.items() if count >= least), truth=truth)
    return replace(plan, two_sided=max(1, int(_TWO_SIDED_PAIRS / _TWO_SIDED_PASSES / max(len(project), 1) ** 2)))
