"""The paper's deliberate errors: scaled boundaries, a shifted centre, and a cut at the collarette."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from iris_studio.base.errors import StudioError
from iris_studio.geometry.boundaries import Boundary, Contour, Ellipse
from iris_studio.geometry.segmentation import Segmentation

COLLARETTE = 1 / 3


@dataclass(frozen=True, slots=True)
class Distortion:
    limbus: float = 1.0
    """Factor of the limbus's area."""
    pupil: float = 1.0
    """Factor of the pupil's area."""
    shift_x: float = 0.0
    """Shift of both boundaries, in unscaled limbic radii."""
    shift_y: float = 0.0
    cut: float = 1.0
    """Moves the limbus to P + cut·(L − P)."""

    def __post_init__(self) -> None:
        if not all(math.isfinite(getattr(self, field.name)) for field in fields(self)):
            raise StudioError("Scales and shifts must be finite numbers.")
        if min(self.limbus, self.pupil, self.cut) <= 0:
            raise StudioError("A scale or a cut must be greater than 0.")

    def __bool__(self) -> bool:
        return self is not UNDISTORTED and self != UNDISTORTED

    def __str__(self) -> str:
        parts = [f"{name} area × {factor:g}" for name, factor in (("limbus", self.limbus), ("pupil", self.pupil))
                 if factor != 1]  # fmt: skip
        if self.shift_x or self.shift_y:
            parts.append(f"centre shift {self.shift_x:g}" + (f", {self.shift_y:g}" if self.shift_y else ""))
        if self.cut != 1:
            parts.append(f"cut at {self.cut:.2f}")
        return "; ".join(parts) or "undistorted"

    def apply(self, segmentation: Segmentation) -> Segmentation:
        """The distorted segmentation. Its boundaries may cross: see `Segmentation.fault`."""
        if not self:
            return segmentation
        pupil, limbus, origin = segmentation.pupil, segmentation.limbus, segmentation.origin
        dx, dy = self.shift_x * limbus.radius, self.shift_y * limbus.radius
        if self.cut != 1:
            limbus = between(pupil, limbus, self.cut)
        return segmentation.edited(
            pupil=pupil.scaled(math.sqrt(self.pupil)).moved(dx, dy),
            limbus=limbus.scaled(math.sqrt(self.limbus)).moved(dx, dy),
            origin=origin and (origin[0] + dx, origin[1] + dy),
        )


UNDISTORTED = Distortion()


def between(inner: Boundary, outer: Boundary, fraction: float) -> Boundary:
    """The boundary inner + fraction·(outer − inner), angle by angle."""
    if isinstance(inner, Ellipse) and isinstance(outer, Ellipse):
        centre = (inner.x + fraction * (outer.x - inner.x), inner.y + fraction * (outer.y - inner.y))
        return Ellipse.from_matrix(centre, inner.matrix + fraction * (outer.matrix - inner.matrix))
    start = inner.sample(128)
    return Contour.evenly(start + fraction * (outer.sample(128) - start))
