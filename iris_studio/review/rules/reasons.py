"""Why an image deserves a look, and how strongly."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from iris_studio.project.contents import Contents

KINDS = {
    "failed": "Failed",
    "unreadable": "File cannot be read",
    "errors": "Causes false rejects",
    "accuracy": "Low F against the ground truth",
    "misplaced": "Boundaries of another image",
    "geometry": "Unusual geometry",
    "edges": "Weak edge support",
    "occlusion": "Lids or a small mask",
    "scores": "Poor genuine scores",
    "disagreement": "Another layer disagrees",
    "confidence": "Low confidence",
    "duplicate": "Duplicate",
    "same-eye": "One eye under two names",
    "two-eyes": "Two eyes under one name",
}
"""Each kind of reason, with its title."""
MOST_RELATED = 20
FIRST, FURTHER = 2.0, 1.0
"""The strengths of a finding on several images: for one of them, and for the rest, which would crowd the queue."""


@dataclass(frozen=True, slots=True)
class Reason:
    kind: str
    text: str
    related: tuple[int, ...] = ()
    """The other images concerned, the most telling first."""


class Finding(NamedTuple):
    image: int
    strength: float
    reason: Reason


class Suspicion(NamedTuple):
    """How strongly one rule suspects each image."""

    strength: np.ndarray
    """1 or more is worth a reason. NaN where the rule has nothing to go by."""
    explain: Callable[[int], Reason]

    @classmethod
    def of(cls, count: int, findings: Iterable[Finding]) -> Suspicion:
        """Each image's strongest finding."""
        strength, reasons = np.zeros(count), {}
        for image, found, reason in findings:
            if found > strength[image]:
                strength[image], reasons[image] = found, reason
        return cls(strength, reasons.__getitem__)

    @classmethod
    def strongest(cls, *suspicions: Suspicion) -> Suspicion:
        """One suspicion for rules that would say the same thing twice."""
        strengths = np.nan_to_num([suspicion.strength for suspicion in suspicions])
        return cls(strengths.max(axis=0), lambda image: suspicions[strengths[:, image].argmax()].explain(image))


def median_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The median, and a standard deviation that outliers do not inflate. NaN without values."""
    known = values[np.isfinite(values)]
    if not len(known):
        return np.nan, np.nan
    middle = float(np.median(known))
    return middle, 1.4826 * float(np.median(np.abs(known - middle)))


def short_name(contents: Contents, image: int, beside: int) -> str:
    """An image's name as seen from another's: with its folder only if the name alone could mislead."""
    path, other = (PurePosixPath(contents.images[each].name) for each in (image, beside))
    identity = contents.identities[image]
    telling = path.parent == other.parent or (identity and identity.subject in path.stem and path.stem != other.stem)
    return path.stem if telling else str(path.with_suffix(""))
