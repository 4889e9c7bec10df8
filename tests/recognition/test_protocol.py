from itertools import combinations, permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER, NO_PAIR, OUT, Protocol, linked_sets


@given(st.lists(st.integers(OUT, 3), max_size=12), st.booleans())
def test_kinds_and_counts_are_those_of_the_listed_pairs(eyes, ordered):
    protocol, images = Protocol(np.array(eyes, np.int32)), np.arange(len(eyes))
    expected = np.full((len(eyes), len(eyes)), NO_PAIR)
    for first, second in (permutations if ordered else combinations)(images, 2):
        if OUT not in (eyes[first], eyes[second]):
            expected[first, second] = GENUINE if eyes[first] == eyes[second] else IMPOSTER
    assert np.array_equal(protocol.kinds(images[:, None], images, ordered=ordered), expected)
    assert protocol.pair_counts(ordered=ordered) == ((expected == GENUINE).sum(), (expected == IMPOSTER).sum())


def test_chains_of_pairs_make_sets():
    assert linked_sets(np.array([2, 9, 30, 7]), np.array([4, 7, 30, 11])) == [[7, 9, 11], [2, 4], [30]]
    assert linked_sets(np.array([], int), np.array([], int)) == []


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=40))
def test_linked_sets_are_the_connected_components(pairs):
    first, second = np.array(pairs).T
    labels = connected_components(coo_array((np.ones(len(pairs)), (first, second)), (31, 31)), directed=False)[1]
    expected = {tuple(np.flatnonzero(labels == labels[number]).tolist()) for number in first}
    assert linked_sets(first, second) == sorted(map(list, expected), key=lambda each: (-len(each), each))
