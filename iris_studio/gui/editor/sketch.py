"""A boundary or lid that is being drawn, point by point."""

from dataclasses import dataclass, field

import numpy as np

from iris_studio.geometry.boundaries import Boundary, Lid, Point
from iris_studio.geometry.editing import LIDS, RIMS, Part, drawn
from iris_studio.geometry.segmentation import Segmentation


@dataclass
class Sketch:
    part: Part
    points: list[Point] = field(default_factory=list)
    waiting: dict[str, Boundary | Lid] = field(default_factory=dict)
    """A first boundary, kept until the second makes a segmentation of it."""

    def curve(self) -> Boundary | Lid | None:
        try:
            return drawn(self.part, np.array(self.points)) if len(self.points) >= 3 else None
        except ValueError:
            return None

    def result(self, start: Segmentation | None) -> Segmentation | None:
        """The segmentation with the drawn curve in it. Its boundaries may cross."""
        if (curve := self.curve()) is None:
            return None
        parts = {**self.waiting, str(self.part): curve}
        if start is not None:
            return start.edited(**parts, **({"origin": None} if self.part == Part.PUPIL else {}))
        return Segmentation(**parts) if all(rim in parts for rim in RIMS) else None  # type: ignore[arg-type]

    def advice(self) -> str:
        count, name = len(self.points), self.part.words
        if count < 3:
            shapes = "" if self.part in LIDS else " for a circle, five or more for an ellipse"
            return f"Click three points on the {name}{shapes}. Esc cancels."
        if self.curve() is None:
            return "These points give no curve. Backspace removes the last one."
        shape = "lid" if self.part in LIDS else "ellipse" if count >= 5 else "circle"
        return f"Enter or a right click keeps this {shape}. More points refine it."
