"""How well one iris region agrees with another."""

from typing import NamedTuple

import numpy as np

MEASURES = {"precision": "Precision", "recall": "Recall", "f": "F", "e1": "E1", "e2": "E2"}


class Agreement(NamedTuple):
    """Fractions. E1 and E2 are the NICE.I errors."""

    precision: float
    recall: float
    f: float
    e1: float
    e2: float


def agreement(found: np.ndarray | None, truth: np.ndarray) -> Agreement:
    """Score a boolean region against the ground truth. None, a failed image, scores as an empty region."""
    iris = np.count_nonzero(truth)
    marked, hits = (0, 0) if found is None else (np.count_nonzero(found), np.count_nonzero(found & truth))
    extra, missed = marked - hits, iris - hits
    return Agreement(
        precision=float(hits / max(marked, 1)),
        recall=float(hits / max(iris, 1)),
        f=float(2 * hits / max(marked + iris, 1)),
        e1=float((extra + missed) / truth.size),
        e2=float((extra / max(truth.size - iris, 1) + missed / max(iris, 1)) / 2),
    )
