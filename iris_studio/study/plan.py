"""What a study covers."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from iris_studio.analysis.attributes import attribute_members
from iris_studio.analysis.outside_scores import outside_coverage
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.base.errors import StudioError
from iris_studio.formats.outside.pair_lists import PairList
from iris_studio.project.layers import Role
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.registry import FEATURES

EXPERIMENTS = {
    "accuracy": "Segmentation accuracy and outliers",
    "recognition": "Error rates",
    "significance": "Intervals and significance tests",
    "diagnosis": "What causes the errors",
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
    """One chain from boundaries to scores: a layer and a feature, or else outside scores."""

    layer: str
    """Empty for outside scores."""
    feature: str
    """Or the name of the outside scores."""

    @classmethod
    def of_scores(cls, name: str) -> System:
        return cls("", name)

    @property
    def outside(self) -> bool:
        return not self.layer

    def to_json(self) -> dict[str, str]:
        return {"scores": self.feature} if self.outside else self._asdict()

    def __str__(self) -> str:
        return self.feature if self.outside else f"{self.layer}, {self.feature}"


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
    scores: tuple[str, ...] = ()
    """Outside scores, each a system of its own. They have no boundaries, so no sweep includes them."""
    pairing: Pairing = ALL_PAIRS
    """Which images are compared, in every experiment."""
    by: str | None = None
    """An attribute, for the results of each of its values."""
    title: str | None = None
    """What the report calls the database."""

    def __post_init__(self) -> None:
        for name in ("layers", "features", "experiments", "scores"):
            names = getattr(self, name)
            if isinstance(names, str) or not all(isinstance(one, str) for one in names):
                raise StudioError(f"The {name} must be a list of names.")
            object.__setattr__(self, name, tuple(dict.fromkeys(names)))
        if not all(isinstance(name, str | None) for name in (self.truth, self.by, self.title)):
            raise StudioError("The ground truth, the attribute to group by and the title must each be one name.")
        if not isinstance(self.pairing, Pairing):
            raise StudioError("The protocol must be a Pairing.")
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
    def layer_systems(self) -> list[System]:
        return [System(layer, feature) for layer in self.layers for feature in self.features]

    @property
    def systems(self) -> list[System]:
        return [*self.layer_systems, *map(System.of_scores, self.scores)]

    @property
    def rated_systems(self) -> list[System]:
        """Those whose undistorted rates are asked for."""
        return self.systems if self.by or {"recognition", "significance", "diagnosis"} & set(self.experiments) else []

    @property
    def grouped_systems(self) -> list[System]:
        return self.systems if self.by else []

    @property
    def two_sided_systems(self) -> list[System]:
        return sorted(self.layer_systems, key=lambda system: system.layer != self.truth)[: self.two_sided]

    @property
    def diagnosed_systems(self) -> list[System]:
        """Each layer with the first feature, and outside scores where `reference` has boundaries for them."""
        wanted = "diagnosis" in self.experiments and self.layers
        return [one for one in self.systems if one.outside or one.feature == self.features[0]] if wanted else []

    @property
    def reference(self) -> str:
        """The layer whose boundaries go with outside scores."""
        return self.truth if self.truth in self.layers else self.layers[0]

    @property
    def contrasts(self) -> list[tuple[System, System]]:
        """The pairs of systems that are tested against each other."""
        pairs = list(combinations(self.systems, 2))
        own = [(a, b) for a, b in pairs if not b.outside]
        chosen = [(a, b) for feature in self.features for a, b in own if a.feature == b.feature == feature]
        chosen += [(a, b) for a, b in own if a.layer == b.layer] + [(a, b) for a, b in pairs if b.outside]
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
        contents, name = project.contents, project.path.name
        if not (project.layers or contents.scores):
            raise StudioError(f"{name} has no layers yet. Segment its images, or import a layer or outside scores.")
        if not (self.systems and self.experiments and (self.features or not self.layers)):
            raise StudioError("A study needs an experiment, and a layer with a feature or else outside scores.")
        if not (self.layers or self.rated_systems):
            raise StudioError("Outside scores have no boundaries: choose their error rates or tests, or add a layer.")
        for layer in filter(None, (*self.layers, self.truth)):
            project.layer(layer)
        for feature in self.features:
            self.matcher(feature)
        if self.by is not None:
            attribute_members(contents, self.by)
        sources, chosen = coverages(project, self.layers, self.scores), self.pairing.chosen(contents)
        if not np.all([chosen, *(covered for _, covered in sources)], axis=0).any():
            counts = ", ".join(f"“{source}” covers {(covered & chosen).sum():,}" for source, covered in sources)
            raise StudioError(f"{name}: these have no image in common to be compared on: {counts}.")
        if self.truth is None and self.experiments == ("accuracy",):
            raise StudioError(f"{name}: accuracy needs a layer to serve as the ground truth.")

    def describe(self) -> list[str]:
        """What was chosen, in sentences."""
        lines = [
            f"Layers: {', '.join(self.layers)}.",
            f"Features: {'; '.join(str(self.matcher(feature)) for feature in self.features)}.",
            f"Ground truth: {self.truth}." if self.truth else "No ground truth, so accuracy is left out.",
        ] * bool(self.layers)
        lines += [f"Outside scores: {', '.join(self.scores)}."] * bool(self.scores)
        lines += [f"Protocol: {self.pairing}."] * bool(self.pairing) + [f"Groups: by {self.by}."] * bool(self.by)
        if self.layers and set(TWO_SIDED) & set(self.experiments):
            chosen = self.two_sided_systems
            covered = (
                "every layer and feature" if len(chosen) == len(self.layer_systems) else "; ".join(map(str, chosen))
            )
            lines.append(f"Two-sided experiments: {covered}.")
        return lines

    def to_json(self) -> dict[str, Any]:
        """Plain JSON values, fit for `Project.remember`. Of a list of pairs they hold just the name."""
        listed = self.pairing.pairs
        return json.loads(
            json.dumps(vars(self) | {"pairing": vars(self.pairing) | {"pairs": listed and listed.source}})
        )

    @classmethod
    def from_json(cls, data: Any, pairs: PairList | None = None) -> StudyPlan:
        """The reverse of `to_json`. A plan with a list of pairs needs that list again."""
        try:
            pairing = dict(dict(data).get("pairing", {}))
            if (source := pairing.pop("pairs", None)) and pairs is None:
                raise StudioError(f"This plan is for the pairs of {source}. Give that list too, with --pairs.")
            return cls(**data | {"pairing": Pairing(**pairing, pairs=pairs if source else None)})
        except (TypeError, ValueError) as error:
            raise StudioError(f"This is not a study's plan ({error}).") from error


def coverages(project: Project, layers: Iterable[str], scores: Iterable[str]) -> list[tuple[str, np.ndarray]]:
    """Each of these layers' and outside scores' name, with the (images,) bool array of what it covers."""
    contents = project.contents
    outside = [(name, outside_coverage(project, contents, name)[0]) for name in scores]
    return [(name, contents.covered(name)) for name in layers] + outside


def affordable_two_sided(images: int) -> int:
    """How many systems the two-sided experiments can cover in a few minutes."""
    return max(1, int(_TWO_SIDED_PAIRS / _TWO_SIDED_PASSES / max(images, 1) ** 2))


def default_plan(project: Project) -> StudyPlan:
    """Every layer, with `lg` and `qsw`, and all outside scores that are a matrix or embeddings.

    One that covers under a tenth of what another does is left out, as it would confine all to its few images. A list
    of scores would confine all to its pairs, so the first is taken only if there is nothing else.
    """
    known = project.contents.scores
    whole = [name for name, scores in known.items() if scores.kind != "pairs"]
    sources = coverages(project, project.layers, ()), coverages(project, (), whole)
    least = _LEAST_COVERAGE * max((covered.sum() for each in sources for _, covered in each), default=0)
    layers, scores = (tuple(name for name, covered in each if covered.sum() >= least) for each in sources)
    return StudyPlan(
        layers,
        truth=next((layer.name for layer in project.layers.values() if layer.role == Role.GROUND_TRUTH), None),
        two_sided=affordable_two_sided(len(project)),
        scores=scores if layers or scores else tuple(known)[:1],
    )
