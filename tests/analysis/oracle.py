"""The histograms worked out the slow way, pair by pair, with no gallery and no cache."""

from itertools import combinations

import numpy as np


def recomputed(project, scenario):
    matcher, contents = scenario.matcher, project.contents
    templates = {
        image: matcher.template(project.pixels(image), shape)
        for image in range(len(project))
        if project.identities[image] and not project.mark(image).excluded
        if (shape := scenario.segmentation(contents, image))
    }
    histograms, pairs = np.zeros((2, matcher.feature.levels + 1), int), [set(), set()]
    for first, second in combinations(templates, 2):
        kind = int(project.identities[first] != project.identities[second])
        score = int(matcher.compare(templates[first], templates[second][None])[0])
        histograms[kind, score] += 1
        pairs[kind].add((first, second, score))
    return histograms, pairs


def assert_exact(live):
    histograms, (genuine, imposter) = recomputed(live.project, live.scenario)
    assert live.exact
    assert np.array_equal([live.figures.genuine, live.figures.imposter], histograms)
    tally = live.gallery.tally()
    assert sorted(map(tuple, tally.genuine_pairs.tolist())) == sorted(genuine)
    assert sorted(map(tuple, tally.closest.tolist())) == sorted(pair for pair in imposter if pair[2] < tally.cutoff)
