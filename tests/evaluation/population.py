"""Generated scores with a known EER, in which pairs that share a subject or an image depend on each other."""

from functools import cache

import numpy as np

from iris_studio.evaluation.bootstrap import (
    difference_interval,
    eer_interval,
    grid_bins,
    resampled_counts,
    resampled_eers,
    subject_weights,
)
from iris_studio.evaluation.rates import rates

LEVELS, EYES, CAPTURES = 2000, 2, 3
SEPARATIONS = (0.145, 0.13)
"""Of two systems that see the same subjects and images."""


def scores(random, genuine, subjects, images):
    """(systems, pairs) from the summed effects of each pair's subjects and images."""
    noise = 0.012 * random.standard_normal(len(genuine)) + 0.008 * random.standard_normal((2, len(genuine)))
    same = 0.46 - np.array(SEPARATIONS)[:, None] + 0.011 * subjects + 0.018 * (images - 1)
    distances = np.where(genuine, same, 0.46 + 0.003 * subjects) + noise
    return (distances.clip(0, 1) * LEVELS).astype(int)


def histograms(found, genuine):
    return [np.bincount(found[kind], minlength=LEVELS + 1) for kind in (genuine, ~genuine)]


@cache
def true_eers(pairs=1_000_000):
    """From independent pairs."""
    random, genuine = np.random.default_rng(0), np.arange(2 * pairs) < pairs
    one, other = random.standard_normal((2, 2 * pairs))
    found = scores(random, genuine, one + np.where(genuine, one, other), random.gamma(2, size=2 * pairs))
    return [rates(*histograms(row, genuine)).eer for row in found]


def draw(seed, subjects):
    """All pairs of one database: both images' subjects, whether they are genuine, and each system's scores."""
    random = np.random.default_rng([seed, subjects])
    first, second = np.triu_indices(subjects * EYES * CAPTURES, 1)
    one, other = first // (EYES * CAPTURES), second // (EYES * CAPTURES)
    genuine = first // CAPTURES == second // CAPTURES
    people, images = random.standard_normal(subjects), random.exponential(size=subjects * EYES * CAPTURES)
    return one, other, genuine, scores(random, genuine, people[one] + people[other], images[first] + images[second])


def resample(weights, one, other, genuine, found):
    """One system's EER under each row of weights, streamed by subject as a study does it."""
    bins = grid_bins(*histograms(found, genuine))[found]
    edges = np.searchsorted(one, np.arange(weights.shape[1] + 1))
    parts = (slice(*edges[subject : subject + 2]) for subject in range(weights.shape[1]))
    return resampled_eers(
        sum(resampled_counts(weights, at, other[own], genuine[own], bins[own]) for at, own in enumerate(parts))
    )


def coverage(subjects, databases, *, resamples=300, first_seed=1000):
    """How often the intervals hold the truth: each system's EER, and their difference. Absent ones count as misses."""
    first, second = true_eers()
    hits = np.zeros(3)
    for seed in range(first_seed, first_seed + databases):
        one, other, genuine, found = draw(seed, subjects)
        samples = [resample(subject_weights(subjects, resamples, seed), one, other, genuine, row) for row in found]
        intervals = [
            eer_interval(rates(*histograms(row, genuine)).eer, own, subjects, genuine.sum())
            for row, own in zip(found, samples, strict=True)
        ]
        intervals.append(difference_interval(samples[1] - samples[0], subjects))
        truths = first, second, second - first
        hits += [bool(ends and ends[0] <= truth <= ends[1]) for ends, truth in zip(intervals, truths, strict=True)]
    return hits / databases
