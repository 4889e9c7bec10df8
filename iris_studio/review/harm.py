"""Which pairs are falsely rejected, and which images answer for them."""

import heapq
from collections.abc import Container, Iterator
from itertools import islice

import numpy as np

from iris_studio.analysis.image_errors import genuine_outcomes
from iris_studio.recognition.gallery import Gallery

_CANDIDATES, _MOST_NODES = 36, 50
"""Bounds on the search for the most harmful images, which hold its time down where most pairs are rejected."""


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
    """The `count` images that together are in most of the pairs. The arrays are as `culprits` takes them.

    Taking them one at a time can spend a place on an image whose pairs two others would cover, and more besides.
    """
    greedy = dict(islice(culprits(pairs, preference), count))
    covered, degrees = sum(map(len, greedy.values())), np.bincount(pairs.ravel(), minlength=len(preference))
    ranked = np.lexsort((-preference, -degrees))
    if covered == min(len(pairs), degrees[ranked[:count]].sum()):
        return list(greedy)
    from scipy.optimize import LinearConstraint, milp

    images = np.array([*greedy, *(image for image in ranked[:_CANDIDATES].tolist() if image not in greedy)])
    shared = pairs[np.isin(pairs, images).all(axis=1)]
    # One variable for each image, and one for each pair that would be counted twice if both its images were taken.
    twice = np.hstack([(shared[:, :, None] == images).any(axis=1), -np.eye(len(shared))])
    taken = np.r_[np.ones(len(images)), np.zeros(len(shared))]
    slight = np.argsort(np.argsort(preference[images])) / (2 * count * len(images))
    found = milp(
        np.r_[-degrees[images] - slight, np.ones(len(shared))],
        integrality=taken,
        bounds=(0, 1),
        constraints=LinearConstraint(np.vstack([taken, twice]), ub=np.r_[count, np.ones(len(shared))]),
        options={"node_limit": _MOST_NODES},
    )
    best = [] if found.x is None else images[found.x[: len(images)] > 0.5].tolist()
    return best if np.isin(pairs, best).any(axis=1).sum() > covered else list(greedy)
