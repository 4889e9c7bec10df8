"""Why an image deserves a look, and the statistics that say how unusual it is."""

from dataclasses import dataclass

KINDS = {
    "failed": "Failed",
    "accuracy": "Low F against the ground truth",
    "misplaced": "Boundaries of another image",
    "geometry": "Unusual geometry",
    "edges": "Weak edge support",
    "scores": "Poor genuine scores",
    "disagreement": "Another layer disagrees",
    "confidence": "Low confidence",
    "duplicate": "Duplicate",
    "same-eye": "One eye under two names",
    "two-eyes": "Two eyes under one name",
}
"""Each kind of reason, with its title."""


@dataclass(frozen=True, slots=True)
class Reason:
    kind: str
    text: str
    related: tuple[int, ...] = ()
    """The other images concerned."""
