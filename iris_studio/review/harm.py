"""Which pairs are falsely rejected, and which images answer for them."""

import heapq
from collections.abc import Container, Iterator
from itertools import islice, product

import numpy as np

from iris_studio.analysis.image_errors import genuine_outcomes
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.pairs.protocol import linked_sets

_CANDIDATES, _MOST_LINKED = 36, 15
"""Bounds on the search for the most harmful images, which hold its time down where most pairs are rejected."""

_Choice = tuple[float, list[int]]
"""What some images are worth together, and their numbers."""


def rejected_pairs(gallery: Gallery, threshold: int | None) -> np.ndarray:
    """The genuine pairs that a threshold rejects, failed ones too, as (pairs, 2) image numbers. None rejects none."""
    if threshold is None:
        return np.empty((0, 2), int)
    pairs, rejected = genuine_outcomes(gallery, threshold)
    return pairs[rejected]


def culprits(pairs: np.ndarray, preference: np.ndarray, first: Container[int] = ()) -> Iterator[tuple[int, list[int]]]:
    """Give each pair to one of its images: first all those of the image that is in most, and so on with the rest.

    Parameters
    ----------
    pairs : (pairs, 2) ndarray
        Image numbers. A row that names one image twice can go to that image only.
    preference : (images,) ndarray
        Of images that are in equally many pairs, the one with the highest value goes first.
    first
        Images that go before all others.

    Yields
    ------
    An image, and the rows that it answers for.
    """
    ends = pairs.tolist()
    rows_of: dict[int, set[int]] = {}
    for row, pair in enumerate(ends):
        for image in pair:
            rows_of.setdefault(image, set()).add(row)
    waiting = [(image not in first, -len(rows), -float(preference[image]), image) for image, rows in rows_of.items()]
    heapq.heapify(waiting)
    while waiting:
        later, counted, tie, image = heapq.heappop(waiting)
        rows = sorted(rows_of[image])
        if len(rows) == -counted:
            for row in rows:
                for end in ends[row]:
                    rows_of[end].discard(row)
            yield image, rows
        elif rows:
            heapq.heappush(waiting, (later, -len(rows), tie, image))


def most_harmful(pairs: np.ndarray, preference: np.ndarray, count: int) -> list[int]:
    """The `count` images that together are in most of the pairs, which are distinct. See `culprits` for the arrays.

    Taking them one at a time can spend a place on an image whose pairs two others would cover, and more besides.
    """
    greedy = dict(islice(culprits(pairs, preference), count))
    covered, degrees = sum(map(len, greedy.values())), np.bincount(pairs.ravel(), minlength=len(preference))
    ranked = np.lexsort((-preference, -degrees))
    if covered == min(len(pairs), degrees[ranked[:count]].sum()):
        return list(greedy)
    images = np.array([*greedy, *(image for image in ranked[:_CANDIDATES].tolist() if image not in greedy)])
    ends = (pairs[np.isin(pairs, images).all(axis=1), :, None] == images).argmax(axis=2)
    linked = np.eye(len(images), dtype=bool)
    linked[ends[:, 0], ends[:, 1]] = linked[ends[:, 1], ends[:, 0]] = True
    # Preference adds less than one pair to any choice.
    worths = degrees[images] + np.argsort(np.argsort(preference[images])) / (2 * count * len(images))
    best: dict[int, _Choice] = {0: (0, [])}
    # Sets that share no pair do not bear on each other, so it is enough to know each one's best choice of every size.
    for members in linked_sets(*np.nonzero(linked)):
        places = sorted(members)[:_MOST_LINKED]
        own = _best_choices(images[places], worths[places], linked[np.ix_(places, places)])
        for (worth, chosen), (gain, more) in product(list(best.values()), own):
            if (size := len(chosen) + len(more)) <= count:
                best[size] = max(best.get(size, (0, [])), (worth + gain, chosen + more))
    chosen = max(best.values())[1]
    return chosen if np.isin(pairs, chosen).any(axis=1).sum() > covered else list(greedy)


def _best_choices(images: np.ndarray, worths: np.ndarray, linked: np.ndarray) -> list[_Choice]:
    """For each size, the subset that is worth most. A pair within it would count twice, and so costs 1."""
    subsets = np.arange(2 ** len(images))[:, None] >> np.arange(len(images)) & 1
    totals = subsets @ worths - (subsets @ np.triu(linked, 1).astype(float) * subsets).sum(axis=1)
    sizes = subsets.sum(axis=1)
    rows = (np.where(sizes == size, totals, -np.inf).argmax() for size in range(1, len(images) + 1))
    return [(totals[row], images[subsets[row] > 0].tolist()) for row in rows]
