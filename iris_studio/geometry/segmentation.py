"""What a layer says about one image."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from iris_studio.geometry.boundaries import Boundary, Ellipse, Lid, Point, directions
from iris_studio.geometry.masks import Mask

SMALLEST_RADIUS = 0.5
CROSSED = "the pupil and the limbus cross"


@dataclass(frozen=True, slots=True)
class Segmentation:
    pupil: Boundary
    limbus: Boundary
    upper_lid: Lid | None = None
    lower_lid: Lid | None = None
    origin: Point | None = None
    """Where the unwrapping rays start. With None, each boundary is sampled about its own centre."""
    region: Mask | None = None
    """An imported or painted iris region. It takes the place of the ring less the lids."""
    noise: Mask | None = None
    """Marks lashes and reflections. Matching leaves them out; accuracy does not."""
    confidence: float | None = None
    """The segmenter's own trust in this result, from 0 to 1."""
    anchor: Segmentation | None = None
    """The curves that `region` came with, once an edit has moved them."""

    def edited(self, **changes: Any) -> Segmentation:
        """A copy with other curves or another origin, which carries the region mask along."""
        result = replace(self, **changes)
        if result == self:
            return self
        anchor = (self.anchor or self.curves()) if self.region else None
        return replace(result, confidence=None, anchor=None if anchor == result.curves() else anchor)

    def curves(self) -> Segmentation:
        """The boundaries and lids alone."""
        return Segmentation(self.pupil, self.limbus, self.upper_lid, self.lower_lid)

    def rims(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """P(θ) and L(θ) at `count` equal angles, each (count, 2)."""
        if self.origin is None:
            return self.pupil.sample(count), self.limbus.sample(count)
        rays = directions(count)
        inner, outer = (rim.reach(self.origin, rays)[:, None] * rays + self.origin for rim in (self.pupil, self.limbus))
        return inner, outer

    def fault(self) -> str | None:
        """Why this segmentation cannot be unwrapped, or None if it can."""
        for name, boundary in (("pupil", self.pupil), ("limbus", self.limbus)):
            size = min(boundary.a, boundary.b) if isinstance(boundary, Ellipse) else boundary.radius
            if not (size >= SMALLEST_RADIUS and math.isfinite(sum(boundary.centre) + boundary.radius)):
                return f"the {name} has no size"
        if not _encloses(self.limbus, self.pupil):
            return CROSSED
        if self.origin is not None and not self.pupil.contains(np.array([self.origin]))[0]:
            return "the unwrapping origin is outside the pupil"
        return None


@dataclass(frozen=True, slots=True)
class Failure:
    """A layer's record that it has no boundaries for an image."""

    reason: str
    region: Mask | None = None
    """An imported mask that no boundaries fit. Accuracy still scores it."""


Entry = Segmentation | Failure


def usable(entry: Entry | None) -> Segmentation | None:
    """The entry, if it can be unwrapped."""
    return entry if isinstance(entry, Segmentation) and entry.fault() is None else None


def failure_reason(entry: Entry | None) -> str | None:
    if entry is None:
        return "the layer has nothing for this image"
    return entry.reason if isinstance(entry, Failure) else entry.fault()


def _encloses(outer: Boundary, inner: Boundary) -> bool:
    if isinstance(outer, Ellipse) and isinstance(inner, Ellipse):
        if math.dist(outer.centre, inner.centre) + max(inner.a, inner.b) < min(outer.a, outer.b):
            return True
    elif inner.contains(outer.outline()).any():
        return False
    return inner != outer and bool(outer.contains(inner.outline()).all())
