"""Which pairs are falsely rejected, and which images answer for them."""

import heapq
from collections.abc import Iterator

import numpy as np

from iris_studio.analysis.image_errors import genuine_outcomes
from iris_studio.recognition.gallery import Gallery


def rejected_pairs(gallery: Gallery, threshold: int | None) -> np.ndarray:
    """The genuine pairs that a threshold rejects, failed ones too, as (pairs, 2) image numbers. None rejects none."""
    if threshold is None:
        return np.empty((0, 2), int)
    pairs, rejected = genuine_outcomes(gallery, threshold)
    return pairs[rejected]


def culprits(pairs: np.ndarray, preference: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """Give each pair to one of its images: first all those of the image that is in most, and so on with the rest.

    Parameters
    ----------
    pairs : (pairs, 2) ndarray
        Image numbers. A row that names one image twice can go to that image only.
    preference : (images,) ndarray
        Of images that are in equally many pairs, the one with the highest value goes first.

    Yields
    ------
    An image, and the rows that it answers for.
    """
    ends = pairs.tolist()
    rows_of: dict[int, set[int]] = {}
    for row, pair in enumerate(ends):
        for image in pair:
            rows_of.setdefault(image, set()).add(row)
    waiting = [(-len(rows), -float(preference[image]), image) for image, rows in rows_of.items()]
    heapq.heapify(waiting)
    while waiting:
        counted, tie, image = heapq.heappop(waiting)
        rows = sorted(rows_of[image])
        if len(rows) == -counted:
            for row in rows:
                for end in ends[row]:
                    rows_of[end].discard(row)
            yield image, rows
        elif rows:
            heapq.heappush(waiting, (-len(rows), tie, image))
