"""The histograms worked out the slow way, pair by pair, with no gallery and no cache."""

from itertools import combinations

import numpy as np

from iris_studio.evaluation.rates import rates


def recomputed(project, scenario):
    matcher, contents = scenario.matcher, project.contents
    templates = {
        image: matcher.template(project.pixels(image), shape)
        for image in range(len(project))
        if project.identities[image] and image not in contents.excluded()
        if (shape := scenario.segmentation(contents, image))
    }
    histograms, pairs = np.zeros((2, matcher.feature.levels + 1), int), [set(), set()]
    for first, second in combinations(templates, 2):
        kind = int(project.identities[first] != project.identities[second])
        score = int(matcher.compare(templates[first], templates[second][None])[0])
        histograms[kind, score] += 1
        pairs[kind].add((first, second, score))
    return histograms, pairs


def failed_pairs(project, scenario):
    contents, counts = project.contents, [0, 0]
    images = [
        image
        for image in range(len(project))
        if project.identities[image] and image not in contents.excluded() and scenario.entry(contents, image)
    ]
    for pair in combinations(images, 2):
        if not all(scenario.segmentation(contents, image) for image in pair):
            counts[project.identities[pair[0]] != project.identities[pair[1]]] += 1
    return tuple(counts), len(images)


def assert_exact(live):
    histograms, (genuine, imposter) = recomputed(live.project, live.scenario)
    assert live.exact
    assert np.array_equal([live.figures.genuine, live.figures.imposter], histograms)
    failed, images = failed_pairs(live.project, live.scenario)
    assert (live.figures.failed_pairs, live.figures.coverage.images) == (failed, images)
    assert live.figures.doubt is None and live.figures.rates == rates(*histograms, failed)
    tally = live.gallery.tally()
    assert sorted(map(tuple, tally.genuine_pairs.tolist())) == sorted(genuine)
    assert sorted(map(tuple, tally.closest.tolist())) == sorted(pair for pair in imposter if pair[2] < tally.cutoff)
