"""One eye's captures, grouped by their geometry. Their scores are the consequence, and play no part."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.recognition.pairs.protocol import linked_sets
from iris_studio.review.rules.measures import measure

LIMBUS_STEP = 0.14
"""The natural logarithm of a ratio of radii."""
PUPIL_STEP = 0.5
"""Wide, because pupils dilate."""
OFFSET_STEP = 0.15
"""In limbic radii."""
_CLEAR_EDGE = 0.3
"""In standard deviations of the image."""
_STEPS = np.array([LIMBUS_STEP, PUPIL_STEP, OFFSET_STEP, OFFSET_STEP])


def geometry_groups(
    segmentations: Mapping[int, Segmentation | None], pixels: Callable[[int], np.ndarray] | None = None
) -> list[list[int]]:
    """Captures that a chain of small steps in size and centring joins, the largest group first, less failed ones.

    With `pixels`, captures that differ in distance from the camera alone stay together: they have the same
    proportions, and both their boundaries lie on clear edges.
    """
    found = {image: shape for image, entry in sorted(segmentations.items()) if (shape := usable(entry))}
    if not found:
        return []
    places = np.array([_place(segmentation) for segmentation in found.values()])
    near = _near(places / _STEPS)
    if pixels and not near.all() and len(linked_sets(*near.nonzero())) > 1:
        proportions = np.column_stack([(places[:, 1] - places[:, 0]) / LIMBUS_STEP, places[:, 2:] / OFFSET_STEP])
        if (zoomed := _near(proportions) & ~near).any():
            asked = zip(zoomed.any(axis=1), found.items(), strict=True)
            clear = np.array([bool(wanted) and _on_edges(pixels, *capture) for wanted, capture in asked])
            near |= zoomed & clear & clear[:, None]
    images = list(found)
    return [images] if near.all() else [[images[row] for row in rows] for rows in linked_sets(*near.nonzero())]


def describe_group(segmentations: Mapping[int, Segmentation | None], group: Sequence[int]) -> str:
    """A few words on what sets a group apart from the eye's other captures."""
    found = {image: shape for image, entry in segmentations.items() if (shape := usable(entry))}
    own = [found[image] for image in group]
    others = [segmentation for image, segmentation in found.items() if image not in group]
    limbus, pupil, *offset = place = np.median([_place(segmentation) for segmentation in own], axis=0)
    gaps = (place - np.median([_place(other) for other in others or own], axis=0)) / _STEPS
    return (
        f"limbus radius {np.exp(limbus):.0f} px",
        f"pupil radius {np.exp(pupil):.0f} px",
        f"pupil {np.hypot(*offset) * np.exp(limbus):.0f} px off centre",
    )[int(np.argmax([abs(gaps[0]), abs(gaps[1]), np.hypot(*gaps[2:])]))]


def _near(places: np.ndarray) -> np.ndarray:
    return np.linalg.norm(places[:, None] - places, axis=2) <= 1


def _on_edges(pixels: Callable[[int], np.ndarray], image: int, segmentation: Segmentation) -> bool:
    try:
        look = measure(pixels(image), Segmentation(segmentation.pupil, segmentation.limbus))
    except StudioError:
        return False
    return min(look.pupil_edge, look.limbus_edge) > _CLEAR_EDGE and look.limbus_edge >= look.best_edge


def _place(segmentation: Segmentation) -> list[float]:
    pupil, limbus = segmentation.pupil, segmentation.limbus
    return [np.log(limbus.radius), np.log(pupil.radius), *np.subtract(pupil.centre, limbus.centre) / limbus.radius]
