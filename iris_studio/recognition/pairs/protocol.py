"""Which images are paired, and which pairs are genuine."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from iris_studio.recognition.pairs.listed import ListedPairs

Label = TypeVar("Label", bound=Hashable)

OUT = -1
"""The eye of an image that is in no pair."""
NO_PAIR, IMPOSTER, GENUINE = range(3)
"""The kinds of pair."""


@dataclass(frozen=True, slots=True)
class Protocol:
    """Every image against every other, unless a gallery or a list narrows that.

    It knows nothing of templates, so failed images are among its pairs. Pairs are unordered unless `ordered` is asked
    for, as it is where a pair's two sides are treated differently: then each comes both ways round.
    """

    eyes: np.ndarray
    """(images,) int32: a number from 0 that is equal for the captures of one eye, or OUT."""
    gallery: np.ndarray | None = None
    """(images,) bool. If given, each pair has one image that it marks, and one probe, which it does not."""
    listed: ListedPairs | None = None
    """If given, there are no pairs but these."""

    @property
    def paired(self) -> np.ndarray:
        """(images,) bool: whether each takes part."""
        return self.eyes != OUT

    @property
    def references(self) -> np.ndarray:
        """(images,) bool: the gallery's images that take part. None do if there is no gallery."""
        return self.paired & (False if self.gallery is None else self.gallery)

    @property
    def probes(self) -> np.ndarray:
        """(images,) bool: the other side of `references`."""
        return self.paired & (False if self.gallery is None else ~self.gallery)

    def key(self) -> object:
        return self.eyes, self.gallery, self.listed

    def within(self, chosen: np.ndarray) -> Protocol:
        """The pairs among the images that an (images,) bool array marks."""
        return replace(self, eyes=np.where(chosen, self.eyes, np.int32(OUT)))

    def restricted(self, listed: ListedPairs) -> Protocol:
        """Those of its pairs that a list has too."""
        return replace(self, listed=listed & self.listed if self.listed else listed).within(listed.images)

    def pairs_alike(self, other: Protocol) -> bool:
        """Whether the two differ in their eyes at most."""
        return self.listed == other.listed and np.array_equal(np.asarray(self.gallery), np.asarray(other.gallery))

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
        if self.gallery is not None:
            paired &= self.gallery[first] != self.gallery[second]
        if self.listed:
            paired &= self.listed.has(first, second)
        return paired.view(np.uint8) + (paired & (own == other)).view(np.uint8)

    def pairs_of_images(self) -> np.ndarray:
        """(2, images): the numbers of genuine and of imposter pairs that each image is in."""
        count, paired = len(self.eyes), self.paired
        if self.listed:
            pairs, kinds = self._listed_kinds(self.listed)
            return np.array(
                [np.bincount(pairs[kinds == kind].ravel(), minlength=count) for kind in (GENUINE, IMPOSTER)]
            )
        counts, itself = np.zeros((2, count), np.int64), int(self.gallery is None)
        sides = [(paired, paired)] if itself else [(self.probes, self.references), (self.references, self.probes)]
        for own, partners in sides:
            mates = np.bincount(self.eyes[partners], minlength=self.eyes.max(initial=0) + 1)[self.eyes[own]]
            counts[0, own], counts[1, own] = mates - itself, np.count_nonzero(partners) - mates
        return counts

    def pair_counts(self, *, ordered: bool = False) -> tuple[int, int]:
        """The numbers of genuine and of imposter pairs."""
        if self.listed:
            _, imposter, genuine = np.bincount(self._listed_kinds(self.listed)[1], minlength=3) * 2
        else:
            genuine, imposter = self.pairs_of_images().sum(axis=1)
        return (int(genuine), int(imposter)) if ordered else (int(genuine) // 2, int(imposter) // 2)

    def genuine_pairs(self) -> np.ndarray:
        """(pairs, 2) int32, each with its lower number first."""
        if self.listed:
            pairs, kinds = self._listed_kinds(self.listed)
            return pairs[kinds == GENUINE]
        captures = self.captures().values()
        places = {count: np.transpose(np.triu_indices(count, 1)) for count in set(map(len, captures))}
        by_eye = (np.array(own)[places[len(own)]] for own in captures)
        pairs = np.concatenate([np.empty((0, 2), np.int32), *by_eye], dtype=np.int32)
        return pairs[self.kinds(*pairs.T) == GENUINE]

    def mated_probes(self) -> np.ndarray:
        """(images,) bool: the probes that are compared with their own eye, and so can be identified."""
        return self.probes & (self.pairs_of_images()[0] > 0)

    def failed_pairs(self, genuine: np.ndarray, imposter: np.ndarray, *, ordered: bool = False) -> tuple[int, int]:
        """The numbers of genuine and of imposter pairs that are missing from these histograms of the matched ones."""
        wanted = self.pair_counts(ordered=ordered)
        return wanted[0] - int(genuine.sum()), wanted[1] - int(imposter.sum())

    def captures(self) -> dict[int, list[int]]:
        """The images of each eye."""
        return members_of(None if eye == OUT else eye for eye in self.eyes.tolist())

    def _listed_kinds(self, listed: ListedPairs) -> tuple[np.ndarray, np.ndarray]:
        return listed.pairs, replace(self, listed=None).kinds(*listed.pairs.T)


def members_of(labels: Iterable[Label | None]) -> dict[Label, list[int]]:
    """The indices that have each label, in order of first appearance. None is no label."""
    members: dict[Label, list[int]] = {}
    for index, label in enumerate(labels):
        if label is not None:
            members.setdefault(label, []).append(index)
    return members


def linked_sets(first: np.ndarray, second: np.ndarray) -> list[list[int]]:
    """The sets of numbers that chains of pairs join, the largest first. Both arrays are (pairs,)."""
    numbers, ends = np.unique([first, second], return_inverse=True)
    ends, lowest = ends.reshape(2, -1), np.arange(len(numbers))
    # Each number points to the lowest of its set so far. Sets that a pair joins take the lower of theirs.
    while np.diff(joined := lowest[ends], axis=0).any():
        np.minimum.at(lowest, joined.max(axis=0), joined.min(axis=0))
        while (lowest[lowest] != lowest).any():
            lowest = lowest[lowest]
    sets = members_of(lowest.tolist()).values()
    return sorted((numbers[members].tolist() for members in sets), key=len, reverse=True)
