"""Runs a study's tasks on this machine's cores. `cluster` runs the same ones elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np

from iris_studio.analysis.verification import eye_numbers
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, part_of
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, Tally, tally_pairs
from iris_studio.study.execution.pair_counts import Census, Counts
from iris_studio.study.execution.tasks import Encoded, Measured, Templates, assemble, encode_image
from iris_studio.study.points import Trial

_KEPT_TEMPLATES = 150_000


class Material:
    """What tasks need from one state of a project."""

    def __init__(self, project: Project, contents: Contents) -> None:
        self.store, self.contents = project.store, contents
        self.eyes = eye_numbers(contents)
        self.included = contents.included()
        self.unreadable: dict[int, str] = {}
        self.segmentations = cache(self._segmentations)

    def find_unreadable(self, progress: Progress) -> None:
        def cause(image: int) -> str | None:
            try:
                self.store.pixels(self.contents, image)
            except StudioError as error:
                return str(error)
            return None

        images = np.flatnonzero(self.included).tolist()
        causes = map_threads(cause, images, progress, chunk=32)
        self.unreadable = {image: found for image, found in zip(images, causes, strict=True) if found}
        if images and len(self.unreadable) == len(images):
            raise StudioError(f"None of the images can be read. {self.unreadable[images[0]]}")

    def wanted(self, image: int) -> bool:
        return bool(self.included[image]) and image not in self.unreadable

    def encode(self, layer: str, image: int, distortion: Distortion, matchers: Sequence[Matcher]) -> Templates:
        segmentation = self.segmentations(layer)[image]
        pixels = self.store.pixels(self.contents, image) if segmentation and self.wanted(image) else None
        return encode_image(pixels, segmentation, distortion, matchers)

    def _segmentations(self, layer: str) -> list[Segmentation | None]:
        return [usable(self.contents.entry(layer, image)) for image in range(len(self.included))]


def needs(trials: Sequence[Trial]) -> dict[tuple[str, Distortion], list[Matcher]]:
    """The matchers that want each layer under each distortion."""
    found: dict[tuple[str, Distortion], list[Matcher]] = defaultdict(list)
    for trial in trials:
        for distortion in (trial.first, trial.second):
            if trial.matcher not in found[trial.layer, distortion]:
                found[trial.layer, distortion].append(trial.matcher)
    return found


class Engine:
    """One task at a time, each on all cores."""

    def __init__(self, material: Material) -> None:
        self.material = material

    def close(self) -> None:
        """Give back what the engine holds."""

    def encode(
        self, layer: str, matchers: Sequence[Matcher], progress: Progress, distortion: Distortion = UNDISTORTED
    ) -> list[Encoded]:
        material = self.material
        material.segmentations(layer)
        rows = map_threads(
            lambda image: material.encode(layer, image, distortion, matchers),
            range(len(material.eyes)),
            progress,
            chunk=1 if any(matcher.feature.slow for matcher in matchers) else 32,
        )
        return assemble(rows, material.eyes, material.included)

    def tally(self, matcher: Matcher, side: Side, other: Side | None, progress: Progress) -> Tally:
        return tally_pairs(matcher, side, other, progress)

    def count(self, census: Census, progress: Progress) -> Counts:
        total = census.nothing()
        list(map_threads(lambda rows: census.count(rows, total), census.blocks(), progress))
        return total

    def measure(self, trials: Sequence[Trial], progress: Progress) -> Iterator[tuple[Trial, Measured]]:
        """Each trial's rates, as soon as they are known."""
        matchers = needs(trials)
        edges = np.cumsum([0, *(1 + trial.two_sided for trial in trials)])
        templates = len(self.material.eyes) * max(map(len, matchers.values()), default=1)

        # A matrix comes back to each of its scales many times.
        @lru_cache(maxsize=min(32, max(2, _KEPT_TEMPLATES // templates)))
        def sides(layer: str, distortion: Distortion) -> dict[Matcher, Encoded]:
            wanted = matchers[layer, distortion]
            encoded = self.encode(layer, wanted, part_of(progress, start, start), distortion)
            return dict(zip(wanted, encoded, strict=True))

        for trial, start, end in zip(
            trials, edges[:-1] / max(edges[-1], 1), edges[1:] / max(edges[-1], 1), strict=True
        ):
            first, second = (sides(trial.layer, side)[trial.matcher] for side in (trial.first, trial.second))
            other = second.side if trial.two_sided else None
            tally = self.tally(trial.matcher, first.side, other, part_of(progress, start, end))
            yield trial, Measured.of(tally, first, second)
