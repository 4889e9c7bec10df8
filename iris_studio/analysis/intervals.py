"""95% intervals of error rates and of their differences. Every interval of a rate in the program comes from here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from iris_studio.analysis.paired_counts import Contender, PairedCounts, PairedSystems
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation.bootstrap import (
    FAILED_BIN,
    GRID,
    Interval,
    difference_interval,
    grid_bins,
    rate_interval,
    resampled_eers,
    resampled_frrs,
    subject_weights,
)
from iris_studio.evaluation.rates import PairCounts, Rates, error_curves, frr_at_far, rates, supports
from iris_studio.project.contents import Contents
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.reducers import Tally

RESAMPLES, SEED = 1000, 0
# Beyond this share of changed images, matching their rows and columns one by one costs more than all pairs at once.
_WORTH_SHARING = 1 / 10
_MOST_PAIRS, _FEWEST_IN_A_SET = 12_000_000, 40


@dataclass(frozen=True)
class Matched:
    """One system's templates, and how the scores of their pairs are distributed."""

    matcher: Matcher
    side: Side
    genuine: np.ndarray
    """(levels + 1,) the number of matched genuine pairs at each score."""
    imposter: np.ndarray

    @classmethod
    def of(cls, matcher: Matcher, side: Side, tally: Tally) -> Matched:
        """From the side's tally, which may change afterwards."""
        return cls(matcher, side, tally.genuine.copy(), tally.imposter.copy())

    @cached_property
    def failed_pairs(self) -> PairCounts:
        return self.side.protocol.failed_pairs(self.genuine, self.imposter)

    @cached_property
    def rates(self) -> Rates:
        return rates(self.genuine, self.imposter, self.failed_pairs)

    @property
    def histograms(self) -> np.ndarray:
        """(2, levels + 2) genuine and imposter counts, with the failed pairs after the worst score."""
        return np.column_stack([(self.genuine, self.imposter), self.failed_pairs])

    def curves(self) -> tuple[np.ndarray, np.ndarray]:
        """See `error_curves`."""
        return error_curves(self.genuine, self.imposter, self.failed_pairs)

    def rate(self, far: float | None = None) -> float | None:
        """The FRR at a FAR, or without one the EER. None if the pairs cannot support it."""
        if far is None or self.rates.eer is None:
            return self.rates.eer
        return float(frr_at_far(*self.curves(), far)) if supports(self.rates.imposter, far) else None


@dataclass(frozen=True)
class Intervals:
    """(low, high), as fractions. None without the rate, or with fewer than five subjects."""

    eer: Interval | None
    frr_at_far: dict[float, Interval | None]
    subjects: int
    """Those that have a genuine pair."""


@dataclass(frozen=True)
class Resampled:
    """Systems under the same resamples of the subjects. Methods name a system by its place among them."""

    systems: Sequence[Matched]
    counts: np.ndarray
    """(systems, 2, GRID, resamples)."""
    subjects: int
    """Those that have a genuine pair."""
    only_right: dict[tuple[int, int], list[int]]
    """For each contrast, the pairs that only the first system decides rightly at its EER, and only the second."""

    def interval(self, system: int, far: float | None = None) -> Interval | None:
        """Of a system's FRR at a FAR, or without one of its EER."""
        if (rate := self.systems[system].rate(far)) is None:
            return None
        return rate_interval(rate, self._samples(system, far), *self._sizes, equal_error=far is None)

    def difference(self, first: int, second: int, far: float | None = None) -> Interval | None:
        """Of the second system's rate less the first's."""
        one, other = (self.systems[system].rate(far) for system in (first, second))
        if one is None or other is None:
            return None
        samples = [self._samples(system, far) for system in (first, second)]
        return difference_interval((one, other), samples, *self._sizes, equal_error=far is None)

    def intervals(self, system: int, fars: Sequence[float]) -> Intervals:
        return Intervals(self.interval(system), {far: self.interval(system, far) for far in fars}, self.subjects)

    @property
    def _sizes(self) -> tuple[int, int]:
        return self.subjects, self.systems[0].rates.genuine

    def _samples(self, system: int, far: float | None) -> np.ndarray:
        return resampled_eers(self.counts[system]) if far is None else resampled_frrs(self.counts[system], far)


def intervals(
    contents: Contents, matcher: Matcher, side: Side, tally: Tally, fars: Sequence[float], progress: Progress = silent
) -> Intervals:
    """One system's intervals. For a group's, pass the group's side and tally. See `resample`.

    Parameters
    ----------
    side, tally
        The templates under their protocol, and the tally of their pairs.
    fars
        The FARs at which the FRR is wanted, as fractions.
    """
    return resample(contents, [Matched.of(matcher, side, tally)], progress=progress).intervals(0, fars)


def resample(
    contents: Contents,
    systems: Sequence[Matched],
    *,
    contrasts: Sequence[tuple[int, int]] = (),
    resamples: int = RESAMPLES,
    seed: int = SEED,
    count: Callable[[PairedSystems, Progress], PairedCounts] = PairedSystems.count,
    progress: Progress = silent,
) -> Resampled:
    """Resample the subjects. It matches all pairs once more; systems that differ in few images share that work.

    Parameters
    ----------
    contents
        It says whose each image is.
    systems
        All under the same protocol.
    contrasts
        Pairs of places in `systems`, for `Resampled.only_right`. Differences do not need them.
    count
        What makes the pass over the pairs, if not this machine.
    """
    if systems[0].rates.eer is None:
        return Resampled(systems, np.empty(0), 0, {})
    protocol = systems[0].side.protocol
    images = np.flatnonzero(protocol.paired).astype(np.int32)
    subjects = subject_numbers(contents, images)
    contenders = [_contender(system, systems[:place]) for place, system in enumerate(systems)]
    weights = subject_weights(int(subjects.max()) + 1, resamples, seed)
    counts = count(PairedSystems(contenders, images, subjects, weights, list(contrasts)), progress)
    only_right = dict(zip(contrasts, counts.only_right.tolist(), strict=True))
    mated = np.unique(subjects[protocol.pairs_of_images()[0, images] > 0])
    return Resampled(systems, counts.resampled, len(mated), only_right)


def eer_difference(contents: Contents, before: Matched, after: Matched, progress: Progress = silent) -> Interval | None:
    """The interval of the change in the EER. It is that of `resample`, unless the imposter pairs are too many.

    Then the subjects are dealt into sets, and only the pairs within each set are matched again. Those are all genuine
    pairs, and some of every subject's imposters. They say only how the FAR varies between resamples; the FAR itself
    is that of all pairs.
    """
    systems, shares = [before, after], -(-before.rates.imposter // _MOST_PAIRS)
    if shares == 1:
        return resample(contents, systems, progress=progress).difference(0, 1)

    def count(whole: PairedSystems, progress: Progress) -> PairedCounts:
        sets = min(shares, max(len(whole.weights) // _FEWEST_IN_A_SET, 1))
        dealt, total = np.random.default_rng(SEED).permutation(len(whole.weights)) % sets, whole.nothing()
        for done in range(sets):
            total += whole.among(dealt == done).count(part_of(progress, done / sets, (done + 1) / sets))
        counts = total.resampled.astype(float)
        for own, system, contender in zip(counts[:, 1], systems, whole.contenders, strict=True):
            exact, mean = np.bincount(contender.bins, system.histograms[1], GRID), own.mean(axis=1, keepdims=True)
            own[:] = exact[:, None] * np.divide(own, mean, out=np.ones_like(own), where=mean > 0)
        return replace(total, resampled=counts)

    return resample(contents, systems, count=count, progress=progress).difference(0, 1)


def subject_numbers(contents: Contents, images: np.ndarray) -> np.ndarray:
    """For each of these images, its subject's place among theirs, by name. An unknown one is a subject of its own."""
    identities = (contents.identities[image] for image in images.tolist())
    names = [(known.subject, -1) if known else ("", place) for place, known in enumerate(identities)]
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return np.array([numbers[name] for name in names], np.int32)


def _contender(system: Matched, earlier: Sequence[Matched]) -> Contender:
    bins = np.r_[grid_bins(*system.histograms)[:-1], FAILED_BIN].astype(np.uint8)
    contender = Contender(system.matcher, system.side, bins, system.rates.threshold or 0)
    for place, other in enumerate(earlier):
        if other.matcher == system.matcher and len(other.side) and len(system.side):
            changed = _changed(system.side, other.side)
            if changed.sum() <= _WORTH_SHARING * len(system.side):
                return replace(contender, twin=place, changed=changed)
    return contender


def _changed(one: Side, other: Side) -> np.ndarray:
    """(images,) bool: those whose templates differ, or that failed on just one side."""
    changed = one.failures != other.failures
    both, own, others = np.intersect1d(one.images, other.images, assume_unique=True, return_indices=True)
    changed[both] = (one.templates[own] != other.templates[others]).any(axis=1)
    return changed
