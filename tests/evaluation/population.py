"""Generated scores with a known EER, in which pairs that share a subject or an image depend on each other."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from iris_studio.evaluation.bootstrap import (
    FAILED_BIN,
    difference_interval,
    grid_bins,
    rate_interval,
    resampled_counts,
    resampled_eers,
    resampled_frrs,
    subject_weights,
)
from iris_studio.evaluation.rates import error_curves, rates
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER

LEVELS = 2000
FAILED = LEVELS + 1
_INDEPENDENT_PAIRS = 400_000


class Database(NamedTuple):
    """All pairs, in order of the first image's subject. `scores` is (systems, pairs)."""

    one: np.ndarray
    other: np.ndarray
    genuine: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True)
class Population:
    """Two systems that see the same subjects and images."""

    eyes: int = 2
    captures: int = 3
    eers: tuple[float, float] = (0.013, 0.023)
    """Without the bad subjects and the failed images."""
    shared: float = 0.7
    """How much of each effect the systems have in common, from 0 to 1."""
    bad_subjects: tuple[float, float] = (0, 0)
    """For each system, the share of subjects whose genuine scores lie half to all of the way to the imposters'."""
    failures: tuple[float, float] = (0, 0)
    """For each system, the share of images that fail."""

    def draw(self, seed, subjects):
        random = np.random.default_rng([seed, subjects])
        owners = np.arange(subjects).repeat(self.eyes * self.captures)
        first, second = np.triu_indices(len(owners), 1)
        genuine = first // self.captures == second // self.captures
        scores = self._scores(*self._effects(random, owners, first, second, genuine))
        return Database(owners[first], owners[second], genuine, scores)

    def true_rates(self, far=None):
        effects, genuine = self._independent_pairs
        return [rate_of(row, genuine, far=far) for row in self._scores(*effects)]

    @cached_property
    def _independent_pairs(self):
        first = np.arange(0, 2 * _INDEPENDENT_PAIRS, 2)
        genuine = first < _INDEPENDENT_PAIRS
        owners = np.column_stack([first, first + ~genuine]).ravel()
        return self._effects(np.random.default_rng(0), owners, first, first + 1, genuine), genuine

    @cached_property
    def _separations(self):
        (distances, _, _), genuine = self._independent_pairs
        ends = zip(distances, self.eers, strict=True)
        return np.array([[np.quantile(row[genuine], 1 - eer) - np.quantile(row[~genuine], eer)] for row, eer in ends])

    def _effects(self, random, owners, first, second, genuine):
        """Each (systems, pairs): distances before separation, the share of it that a pair gets, and failure."""

        def normal(count):
            common, *own = random.standard_normal((3, count), np.float32)
            return self.shared**0.5 * common + (1 - self.shared) ** 0.5 * np.array(own)

        def uniform(count):
            common, *own = random.random((3, count))
            return np.where(random.random(count) < self.shared, common, own)

        subjects = owners[-1] + 1
        people = normal(subjects)[:, owners]
        quality = -np.log1p(-uniform(len(owners)))
        bad = uniform(subjects) < np.array(self.bad_subjects)[:, None]
        apart = np.where(bad, uniform(subjects) / 2, 1)[:, owners]
        failed = uniform(len(owners)) < np.array(self.failures)[:, None]
        as_imposter, as_genuine = 0.003 * people, 0.011 * people + 0.018 * quality
        distances = 0.46 + 0.014 * normal(len(first)) + as_imposter.take(first, 1) + as_imposter.take(second, 1)
        distances[:, genuine] += sum((as_genuine - as_imposter)[:, side[genuine]] for side in (first, second))
        return distances, apart.take(first, 1) * genuine, failed.take(first, 1) | failed.take(second, 1)

    def _scores(self, distances, apart, failed):
        return np.where(failed, FAILED, ((distances - apart * self._separations).clip(0, 1) * LEVELS).astype(int))


def histograms(scores, genuine, weights=None):
    weights = np.ones(len(scores)) if weights is None else weights
    return np.array([np.bincount(scores[kind], weights[kind], FAILED + 1) for kind in (genuine, ~genuine)])


def rate_of(scores, genuine, weights=None, far=None):
    """The FRR at a FAR, or else the EER."""
    counts = histograms(scores, genuine, weights)
    if far is None:
        return rates(*counts[:, :FAILED], failed=counts[:, FAILED]).eer
    fars, frrs = error_curves(*counts[:, :FAILED], failed=counts[:, FAILED])
    return frrs[fars <= far].min()


def resample(weights, one, other, genuine, scores, far=None):
    """One system's rate under each resample, with each subject's pairs as a block of one row."""
    bins = np.r_[grid_bins(*histograms(scores, genuine))[:-1], FAILED_BIN]
    kinds, edges = np.where(genuine, GENUINE, IMPOSTER), np.searchsorted(one, np.arange(len(weights) + 1))
    counts = sum(
        resampled_counts(weights, np.array([subject]), other[own], kinds[None, own], scores[None, own], bins)
        for subject, own in enumerate(map(slice, edges, edges[1:]))
    )
    return resampled_eers(counts) if far is None else resampled_frrs(counts, far)


class Performance(NamedTuple):
    """Of the intervals of many databases. Arrays are (3,): the first rate, the second, and their difference."""

    coverage: np.ndarray
    width: np.ndarray
    """The median."""
    power: float
    """How often the difference's interval leaves out 0. Between equal systems, that is a false alarm."""


def intervals(database, subjects, resamples, seed, far):
    """Each system's, and their difference's."""
    one, other, genuine, scores = database
    weights, sizes = subject_weights(subjects, resamples, seed), (subjects, genuine.sum())
    found = [rate_of(row, genuine, far=far) for row in scores]
    samples = [resample(weights, one, other, genuine, row, far) for row in scores]
    own = [rate_interval(*system, *sizes, equal_error=far is None) for system in zip(found, samples, strict=True)]
    return [*own, difference_interval(found, samples, *sizes, equal_error=far is None)]


def performance(population, subjects, databases, *, resamples=300, far=None):
    seeds = range(1000, 1000 + databases)
    found = [intervals(population.draw(seed, subjects), subjects, resamples, seed, far) for seed in seeds]
    (low, high), (first, second) = np.array(found).T, population.true_rates(far)
    truths = np.array([[first], [second], [second - first]])
    held = (low <= truths) & (truths <= high)
    return Performance(held.mean(axis=1), np.median(high - low, axis=1), np.mean((low[2] > 0) | (high[2] < 0)))
