"""Which images are paired, and which pairs are genuine."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Label = TypeVar("Label", bound=Hashable)

OUT = -1
"""The eye of an image that is in no pair."""
NO_PAIR, IMPOSTER, GENUINE = range(3)
"""The kinds of pair."""


@dataclass(frozen=True, slots=True)
class Protocol:
    """Every image against every other. It knows nothing of templates, so failed images are among its pairs.

    Pairs are unordered unless `ordered` is asked for, as it is where a pair's two sides are treated differently.
    """

    eyes: np.ndarray
    """(images,) int32: a number from 0 that is equal for the captures of one eye, or OUT."""

    @property
    def paired(self) -> np.ndarray:
        """(images,) bool: whether each takes part."""
        return self.eyes != OUT

    def within(self, chosen: np.ndarray) -> Protocol:
        """The pairs among the images that an (images,) bool array marks."""
        return Protocol(np.where(chosen, self.eyes, np.int32(OUT)))

    def kinds(self, first: np.ndarray, second: np.ndarray, *, ordered: bool = False) -> np.ndarray:
        """NO_PAIR, IMPOSTER or GENUINE for each two images.

        Parameters
        ----------
        first, second : ndarray
            Image numbers, which broadcast against each other. An unordered pair has its lower number first.

        Returns
        -------
        uint8 ndarray of their common shape
        """
        own, other = self.eyes[first], self.eyes[second]
        paired = (first != second if ordered else first < second) & (other != OUT) & (own != OUT)
        return paired.view(np.uint8) + (paired & (own == other)).view(np.uint8)

    def pair_counts(self, *, ordered: bool = False) -> tuple[int, int]:
        """The numbers of genuine and of imposter pairs."""
        sizes = np.bincount(self.eyes[self.paired])
        images, genuine = int(sizes.sum()), int((sizes * (sizes - 1)).sum())
        imposter = images * (images - 1) - genuine
        return (genuine, imposter) if ordered else (genuine // 2, imposter // 2)

    def failed_pairs(self, genuine: np.ndarray, imposter: np.ndarray, *, ordered: bool = False) -> tuple[int, int]:
        """The numbers of genuine and of imposter pairs that are missing from these histograms of the matched ones."""
        wanted = self.pair_counts(ordered=ordered)
        return wanted[0] - int(genuine.sum()), wanted[1] - int(imposter.sum())

    def captures(self) -> dict[int, list[int]]:
        """The images of each eye."""
        return members_of(None if eye == OUT else eye for eye in self.eyes.tolist())


def members_of(labels: Iterable[Label | None]) -> dict[Label, list[int]]:
    """The indices that have each label, in order of first appearance. None is no label."""
    members: dict[Label, list[int]] = {}
    for index, label in enumerate(labels):
        if label is not None:
            members.setdefault(label, []).append(index)
    return members


def linked_sets(first: np.ndarray, second: np.ndarray) -> list[list[int]]:
    """The sets of numbers that chains of pairs join, the largest first. Both arrays are (pairs,)."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    numbers, ends = np.unique([first, second], return_inverse=True)
    links = coo_array((np.ones(len(first), bool), tuple(ends.reshape(2, -1))), shape=(len(numbers), len(numbers)))
    sets = members_of(connected_components(links, directed=False)[1].tolist()).values()
    return sorted((numbers[members].tolist() for members in sets), key=len, reverse=True)
