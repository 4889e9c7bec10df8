"""A seeded split into images for training, validation and testing, with each subject on one side."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.formats.folders import and_more
from iris_studio.formats.identity_types import Identity
from iris_studio.formats.images import ImageInfo

SUBSETS = ("train", "validation", "test")


@dataclass(frozen=True)
class Split:
    shares: Sequence[float]
    """Of the images, for each of `SUBSETS`. Only their ratios count."""
    seed: int = 0

    def __post_init__(self) -> None:
        if len(self.shares) != len(SUBSETS) or not (min(self.shares) >= 0 and 0 < sum(self.shares) < math.inf):
            raise StudioError("A split needs three shares, for training, validation and testing, such as 70,15,15.")

    def __str__(self) -> str:
        return f"{'/'.join(f'{share:g}' for share in self.shares)} by subject, with seed {self.seed}"

    def subsets(
        self, images: Sequence[ImageInfo], identities: Sequence[Identity | None], chosen: Sequence[int]
    ) -> dict[int, str]:
        """The name of each chosen image's subset, by its index. A subset with a share gets at least one subject."""
        people = sorted(_people(images, identities, chosen).items(), key=lambda person: self._lot(person[0]))
        wanted = {name: share for name, share in zip(SUBSETS, self.shares, strict=True) if share}
        if len(people) < len(wanted):
            raise StudioError(
                f"The images show {counted(len(people), 'subject')}, too few for {len(wanted)} sets that share none."
            )
        sizes = dict.fromkeys(wanted, 0)
        subsets: dict[int, str] = {}
        for _, own in people:
            name = min(wanted, key=lambda name: (sizes[name] > 0, (sizes[name] + len(own) / 2) / wanted[name]))
            sizes[name] += len(own)
            subsets |= dict.fromkeys(own, name)
        return dict(sorted(subsets.items()))

    def _lot(self, subject: str) -> bytes:
        """A hash gives the same order on any machine and in any version, which a random generator need not."""
        return hashlib.sha256(f"{self.seed}/{subject}".encode(errors="replace")).digest()


def parse_shares(text: str) -> list[float]:
    """The numbers of “70,15,15”, “70/15/15” or “0.7 0.15 0.15”."""
    try:
        return [float(word) for word in re.findall(r"[^\s,;:/%]+", text)]
    except ValueError as error:
        raise StudioError(f"“{text}” is not a split. Give three shares, such as 70,15,15.") from error


def _people(
    images: Sequence[ImageInfo], identities: Sequence[Identity | None], chosen: Sequence[int]
) -> dict[str, list[int]]:
    """The chosen images by subject. Subjects that have a file in common are one person, under the first name."""
    from scipy.cluster.hierarchy import DisjointSet

    if unknown := [images[index].name for index in chosen if identities[index] is None]:
        raise StudioError(
            f"A split keeps each subject on one side, and the subject of {and_more(unknown)} is unknown. "
            "Set the identities, or exclude those images."
        )
    subjects = {index: identity.subject for index, identity in enumerate(identities) if identity}
    same = DisjointSet(subjects.values())
    first_with: dict[str, str] = {}
    for index, subject in subjects.items():
        same.merge(subject, first_with.setdefault(images[index].digest, subject))
    names = {subject: min(group) for group in same.subsets() for subject in group}
    people = defaultdict(list)
    for index in chosen:
        people[names[subjects[index]]].append(index)
    return people
