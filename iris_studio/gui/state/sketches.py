"""Drawings that are not yet part of a layer. Each click is journalled, so that none is lost."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from iris_studio.geometry.boundaries import Boundary, Lid, Point
from iris_studio.geometry.editing import RIMS, Part, drawn_boundary, drawn_lid
from iris_studio.geometry.knots import clicked_contour
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.project import Project

FEWEST_POINTS = 3
_FREE = "free "


@dataclass(frozen=True)
class Sketch:
    """The points clicked on one image, by part, in the image's pixels."""

    points: Mapping[Part, tuple[Point, ...]] = field(default_factory=dict)
    free: frozenset[Part] = frozenset()
    """The boundaries that pass through their points. The others are circles or ellipses."""

    def __bool__(self) -> bool:
        return bool(self.points)

    def of(self, part: Part) -> tuple[Point, ...]:
        return self.points.get(part, ())

    def with_points(self, part: Part, points: tuple[Point, ...], *, free: bool = False) -> "Sketch":
        return Sketch(
            {each: found for each, found in {**self.points, part: points}.items() if found},
            self.free | {part} if free and points else self.free - {part},
        )

    def curves(self, eye: Segmentation | None) -> dict[Part, Boundary | Lid]:
        """Of the parts whose points give one. A lid needs the eye, to tell which side it hides."""
        curves: dict[Part, Boundary | Lid] = {}
        for part, points in self.points.items():
            if len(points) >= FEWEST_POINTS:
                with suppress(ValueError):
                    if part in RIMS:
                        curves[part] = (clicked_contour if part in self.free else drawn_boundary)(np.array(points))
                    elif eye:
                        curves[part] = drawn_lid(np.array(points), eye, part)
        return curves

    def result(
        self, start: Segmentation | None, part: Part, *, painted: bool
    ) -> tuple[Segmentation | None, list[Part]]:
        """`start` with this part as drawn, and the parts that went into it. Its boundaries may cross.

        A pupil takes a drawn limbus along, and a limbus a pupil. None if there is no whole segmentation yet.
        `painted` says that the masks of `start` are someone's work, and stay.
        """
        curves = self.curves(start)
        used = [each for each in (RIMS if part in RIMS else (part,)) if each in curves]
        changes: dict[str, Any] = {each.value: curves[each] for each in used}
        if part not in used or (start is None and len(used) < len(RIMS)):
            return None, []
        if start is None:
            return Segmentation(**changes), used
        if part in RIMS:
            changes["origin"] = None if Part.PUPIL in used else start.origin
            # Other masks were found within the boundaries that this drawing rejects.
            start = start if painted else start.curves()
        return start.edited(**changes), used


class Sketches:
    """One sketch per image, shared by a layer and the edits to it. One from before the first layer belongs to all."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def get(self, layer: str | None, image: int) -> Sketch:
        settings = self._project.contents.settings
        kept = settings.get(self._key(layer, image)) or settings.get(self._key(None, image), {})
        sketch = Sketch()
        for name, points in kept.items():
            part, free = Part(name.removeprefix(_FREE)), name.startswith(_FREE)
            sketch = sketch.with_points(part, tuple((x, y) for x, y in points), free=free)
        return sketch

    def put(self, layer: str | None, image: int, sketch: Sketch) -> None:
        if sketch != self.get(layer, image):
            points = {
                _FREE * (part in sketch.free) + part.value: [list(point) for point in each]
                for part, each in sketch.points.items()
            }
            self._project.remember(settings={self._key(None, image): None, self._key(layer, image): points or None})

    def _key(self, layer: str | None, image: int) -> str:
        root = self._project.contents.root(layer)
        return f"sketch/{self._project.layers[root].id if root else ''}/{self._project.images[image].name}"
