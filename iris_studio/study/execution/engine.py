"""Runs a study's work on this machine's cores. `cluster` runs the same elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from iris_studio.analysis.paired_counts import PairedCounts, PairedSystems
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import score
from iris_studio.analysis.templates import encode_entries, reader
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.segmentation import Entry
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Encoder, Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_and_rank, tally_pairs
from iris_studio.recognition.pairs.protocol import Protocol
from iris_studio.recognition.pairs.ranks import Ranking
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.study.execution.measurement import Measurement, Sides, sides_of
from iris_studio.study.points import Trial

_KEPT_TEMPLATES = 150_000


@dataclass(frozen=True)
class Material:
    """One state of a project, and the pairs that every system of a study is measured on."""

    project: Project
    contents: Contents
    protocol: Protocol

    @property
    def images(self) -> list[int]:
        return np.flatnonzero(self.protocol.paired).tolist()

    def entries(self, layer: str, images: Sequence[int]) -> dict[int, Entry | None]:
        return {image: self.contents.entry(layer, image) for image in images}


def needs(trials: Sequence[Trial]) -> dict[tuple[str, Distortion], list[Encoder]]:
    """The encoders that want each layer under each distortion."""
    found: dict[tuple[str, Distortion], list[Encoder]] = defaultdict(list)
    for trial in trials:
        for distortion in (trial.first, trial.second):
            if trial.matcher.encoder not in found[trial.layer, distortion]:
                found[trial.layer, distortion].append(trial.matcher.encoder)
    return found


def _require_read(unreadable: dict[int, str]) -> None:
    """The results so far had these images, so the rest cannot go on without them."""
    if unreadable:
        raise StudioError(next(iter(unreadable.values())))


class Engine:
    """One piece of work at a time, each on all cores."""

    def __init__(self, material: Material) -> None:
        self.material = material

    def close(self) -> None:
        """Give back what the engine holds."""

    def encode(
        self, layer: str, encoders: Sequence[Encoder], progress: Progress, distortion: Distortion = UNDISTORTED
    ) -> Sides:
        material = self.material
        read, entries = reader(material.project, material.contents), material.entries(layer, material.images)
        encoded = encode_entries(read, entries, encoders, distortion, progress)
        _require_read(encoded.unreadable)
        return sides_of(encoded, protocol=material.protocol)

    def verified(self, scenario: Scenario, progress: Progress) -> tuple[Side, Tally, Ranking | None] | None:
        """A layer's scores through the cache that `verify` and `diagnose` share. None if theirs are of other pairs."""
        contents, protocol = self.material.contents, self.material.protocol
        theirs = scenario.pairing.protocol(contents).within(contents.covered(scenario.layer))
        if not (theirs.pairs_alike(protocol) and np.array_equal(theirs.paired, protocol.paired)):
            return None
        scored = score(self.material.project, scenario, contents=contents, progress=progress)
        _require_read({image: cause for image, cause in scored.unreadable.items() if protocol.paired[image]})
        gallery = scored.gallery
        return replace(gallery.side(), protocol=protocol), gallery.tally(), gallery.ranking

    def tally(self, matcher: Matcher, side: Side, progress: Progress) -> tuple[Tally, Ranking | None]:
        return tally_and_rank(matcher, side, progress)

    def count(self, systems: PairedSystems, progress: Progress) -> PairedCounts:
        return systems.count(progress)

    def measure(self, trials: Sequence[Trial], progress: Progress) -> Iterator[tuple[Trial, Measurement]]:
        """Each trial's rates, as soon as they are known."""
        encoders = needs(trials)
        edges = np.cumsum([0, *(1 + trial.two_sided for trial in trials)])
        templates = len(self.material.protocol.eyes) * max(map(len, encoders.values()), default=1)

        # A matrix comes back to each of its scales many times.
        @lru_cache(maxsize=min(32, max(2, _KEPT_TEMPLATES // templates)))
        def sides(layer: str, distortion: Distortion) -> Sides:
            return self.encode(layer, encoders[layer, distortion], part_of(progress, start, start), distortion)

        for trial, start, end in zip(
            trials, edges[:-1] / max(edges[-1], 1), edges[1:] / max(edges[-1], 1), strict=True
        ):
            first, second = (sides(trial.layer, side)[trial.matcher.encoder] for side in (trial.first, trial.second))
            other = second if trial.two_sided else None
            tally = tally_pairs(trial.matcher, first, other, part_of(progress, start, end))
            yield trial, Measurement.of(tally, first, other)
