"""How well one iris region agrees with another."""

from typing import NamedTuple

import numpy as np

MEASURES = {"precision": "Precision", "recall": "Recall", "f": "F", "e1": "E1", "e2": "E2", "iou": "IoU"}


class Agreement(NamedTuple):
    """Fractions. E1 and E2 are the NICE.I errors, and IoU is the intersection over the union."""

    precision: float
    recall: float
    f: float
    e1: float
    e2: float
    iou: float


def agreement(found: np.ndarray | None, truth: np.ndarray) -> Agreement:
    """Score a boolean region against the ground truth. None, a failed image, scores as an empty region."""
    iris = _count(truth)
    marked, hits = (0, 0) if found is None else (_count(found), _count(found & truth))
    extra, missed = marked - hits, iris - hits
    return Agreement(
        precision=hits / max(marked, 1),
        recall=hits / max(iris, 1),
        f=2 * hits / max(marked + iris, 1),
        e1=(extra + missed) / truth.size,
        e2=(extra / max(truth.size - iris, 1) + missed / max(iris, 1)) / 2,
        iou=hits / max(marked + missed, 1),
    )


def _count(pixels: np.ndarray) -> int:
    return int(np.count_nonzero(pixels))
