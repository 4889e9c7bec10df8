"""Where an entry came from. Text is rendered from these records, and never parsed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

SCORES_SEEN = "edited with scores in view"


class Way(StrEnum):
    """How boundaries first came to be."""

    DRAWN = "drawn"
    SEGMENTER = "segmenter"
    FILE = "file"
    CONSENSUS = "consensus"
    PROGRAM = "program"
    """Handed to the Python API, with no word of where they came from."""
    UNRECORDED = "unrecorded"


@dataclass(frozen=True, slots=True)
class Provenance:
    """How an entry began, and what has been done to it since."""

    way: Way
    source: str = ""
    """The segmenter, the file, or the layers of a consensus. Where the way is not recorded, all that is known."""
    version: str = ""
    """The segmenter's version or the file's format."""
    detail: str = ""
    """The segmenter's settings, or what the file says of itself."""
    crashed: bool = False
    """The segmenter broke down. That counts as a failure until a later run does better."""
    copied_from: tuple[str, ...] = ()
    """The layers that it has been taken from, the latest first."""
    from_truth: bool = False
    """One of those was a ground truth at the time."""
    learned: bool = False
    """It is no copy, but comes from a model that had that layer's entry for this image as an example."""
    corrected: bool = False
    """By hand."""
    painted: bool = False
    """Its masks were edited by hand, so new curves keep them."""
    altered: bool = False
    """By a what-if, or by other code."""
    scores_seen: bool = False
    identities_used: bool = False
    author: str = ""
    date: str = ""
    """As 2027-01-31, in UTC."""

    def copied(self, layer: str, *, truth: bool) -> Provenance:
        """The provenance of a copy of this entry, taken from `layer`."""
        layers = tuple(dict.fromkeys([layer, *self.copied_from]))
        return replace(self, copied_from=layers, from_truth=self.from_truth or truth)

    def phrase(self, truths: Collection[str] = ()) -> str:
        """Words to follow a count. `truths` names the layers that are ground truths now."""
        sight = "with scores in view" if self.scores_seen else "blind"
        from_truth = self.from_truth or any(layer in truths for layer in self.copied_from)
        if self.way == Way.CONSENSUS:
            words = f"from a consensus of {self.source}" + " that draws on the ground truth" * from_truth
        elif self.learned:
            words = f"{self._beginning(sight)}, which had them as examples"
        elif from_truth:
            words = "copied from the ground truth"
        elif self.copied_from:
            words = f"copied from “{self.copied_from[0]}” ({self._beginning(sight)})"
        else:
            words = self._beginning(sight)
        words += f" and corrected {sight}" * self.corrected + " and altered by a program" * self.altered
        return words + " with masks edited" * self.painted + " using identities" * self.identities_used

    def _beginning(self, sight: str) -> str:
        if self.way == Way.SEGMENTER:
            method = f"{self.source} {self.version}".strip() + (f" ({self.detail})" if self.detail else "")
            return f"on which {method} crashed" if self.crashed else f"from {method}"
        if self.way == Way.FILE:
            stated = f", which says “{self.detail}”" if self.detail else ""
            return f"imported from {self.source} ({self.version}){stated}"
        if self.way == Way.UNRECORDED:
            return self.source or "of unrecorded origin"
        if self.way == Way.DRAWN:
            return f"drawn {sight}"
        return f"set by a program ({self.source})" if self.source else "set by a program"


def summary(records: Iterable[Provenance], truths: Collection[str] = (), *, scores_seen: bool = False) -> str:
    """Such as “412 drawn blind, 80 from auto 1.1; by ann, 2027-01-04 to 2027-01-08”.

    Parameters
    ----------
    records
        One for each entry of a layer.
    truths
        The names of the layers that are ground truths.
    scores_seen
        Whether any edit was made with scores in view, even one that was undone.
    """
    # Most entries share one record, and hashing its fields for each of them would take five times as long.
    listed = list(records)
    by_id, counts = dict(zip(map(id, listed), listed, strict=True)), Counter[Provenance]()
    for each, count in Counter(map(id, listed)).items():
        counts[by_id[each]] += count
    phrases: Counter[str] = Counter()
    for record, count in counts.items():
        phrases[record.phrase(truths)] += count
    authors = sorted({record.author for record in counts} - {""})
    dates = sorted({record.date for record in counts} - {""})
    signed = [f"by {', '.join(authors)}" * bool(authors), " to ".join(dict.fromkeys(dates[:1] + dates[-1:]))]
    parts = [
        ", ".join(f"{count:,} {phrase}" for phrase, count in phrases.most_common()) or "empty",
        ", ".join(filter(None, signed)),
        SCORES_SEEN * scores_seen,
    ]
    # A file's name need not be valid Unicode, but what goes into exports must be.
    return "; ".join(filter(None, parts)).encode(errors="replace").decode()
