"""Where people draw the curves that the outliner finds."""

from __future__ import annotations

from dataclasses import dataclass

import msgspec


@dataclass(frozen=True, slots=True)
class Style:
    """By default, the pupil is a little wider than its edge and the lids are a little lower, as people label them."""

    pupil_margin: float = 0.003
    """In limbic radii."""
    lid_drop: float = 0.01
    """In limbic radii."""
    free_region: bool = False
    """Whether the region is the outliner's own map, with whatever that cuts out, and not the ring less the lids."""

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str) -> Style:
        """Raises msgspec.DecodeError for anything else."""
        return msgspec.json.decode(text, type=cls)
