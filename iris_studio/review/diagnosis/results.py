"""What a diagnosis says: the errors, the images that answer for them, and the causes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from iris_studio.analysis.coverage import Coverage
from iris_studio.base.wording import counted
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.harm import culprits

CAUSES = {
    "boundaries": "Boundaries",
    "rotation": "Rotation",
    "identity": "Wrong identity",
    "occlusion": "Occlusion",
    "blur": "Blur",
    "dilation": "Dilation",
    "unknown": "Unknown",
}
"""Each cause, with its title."""
_PHRASES = {"identity": "from a wrong identity", "unknown": "unexplained"}
_FEW = 10

Pair = tuple[int, int]


class Explanation(NamedTuple):
    """Why one pair is in error."""

    cause: str
    evidence: dict[int, str]
    """For the image at fault, or for both where nothing tells them apart."""
    inconsistent: bool = False


@dataclass(frozen=True, slots=True)
class Culprit:
    """An image, and the errors that are put down to it. Each error is put down to one image only."""

    image: int
    errors: int
    cause: str
    """One of CAUSES: that of most of its errors."""
    evidence: str
    partners: tuple[int, ...]
    """The other image of each of those pairs. The evidence is of the first."""
    inconsistent: bool = False
    """With `boundaries`: they are not clearly wrong on this image, but unlike those of the eye's other captures."""


@dataclass(frozen=True)
class Errors:
    """The false rejects, or the false accepts, at one threshold."""

    noun: str
    threshold: str
    """Words to follow a count of them."""
    images: list[Culprit]
    """Most errors first."""

    @classmethod
    def of(cls, noun: str, threshold: str, explained: Mapping[Pair, Explanation], poorness: np.ndarray) -> "Errors":
        """`poorness`, one value for each image, decides between two that are equally at fault."""
        pairs = list(explained)
        suspects = np.array([(min(each.evidence), max(each.evidence)) for each in explained.values()], int)
        images = []
        for image, rows in culprits(suspects.reshape(-1, 2), poorness):
            own = {sum(pairs[row]) - image: explained[pairs[row]] for row in rows}
            votes = Counter((each.cause, each.inconsistent) for each in own.values())
            causes = Counter(each.cause for each in own.values())
            found = max(votes, key=lambda kind: (causes[kind[0]], kind[0] != "unknown", votes[kind]))
            partners = sorted(own, key=lambda other: (own[other].cause, own[other].inconsistent) != found)
            evidence = own[partners[0]].evidence[image]
            images.append(Culprit(image, len(rows), found[0], evidence, tuple(partners), found[1]))
        return cls(noun, threshold, images)

    @property
    def count(self) -> int:
        return sum(each.errors for each in self.images)

    @property
    def causes(self) -> dict[str, int]:
        """The errors of each cause that has any, most first."""
        totals: Counter[str] = Counter()
        for each in self.images:
            totals[each.cause] += each.errors
        return dict(totals.most_common())

    @property
    def sentence(self) -> str:
        """The whole finding, in words."""
        count = self.count
        if not count:
            return f"There are no {self.noun}s {self.threshold}."
        shares = ", ".join(
            f"{share_text(errors, count)} {_PHRASES.get(cause, f'from {cause}')}"
            for cause, errors in self.causes.items()
        )
        text = f"{counted(count, self.noun)} {self.threshold}: {shares}."
        if unlike := sum(each.errors for each in self.images if each.inconsistent):
            text += f" In {unlike:,}, the boundaries are inconsistent with the eye's other captures, not clearly wrong."
        first = list(accumulate(each.errors for each in self.images[:_FEW]))
        if count > len(first) and 2 * self.causes.get("unknown", 0) < count:
            verb = "causes" if len(first) == 1 else "cause"
            share = share_text(first[-1], count)
            text += f" {counted(len(first), 'image')} {verb} {share} of the {self.noun}s."
        return text


@dataclass(frozen=True)
class Diagnosis:
    layer: str
    matcher: Matcher
    """Whose errors these are."""
    tried_with: Matcher
    """The matcher with which cures were tried. It is another where the first cannot try them."""
    false_rejects: Errors
    false_accepts: Errors
    far: float
    """At which the false accepts are counted."""
    coverage: Coverage

    @property
    def basis(self) -> str:
        """What it rests on, in words."""
        tried = f" Cures were tried with {self.tried_with}." * (self.tried_with != self.matcher)
        return f"Measured {self.coverage}.{tried}"


def share_text(part: int, whole: int) -> str:
    """In whole per cent, of which 0 and 100 are kept for none and all."""
    share = 100 * part / whole
    return "under 1%" if 0 < share < 1 else "over 99%" if 99 < share < 100 else f"{share:.0f}%"
