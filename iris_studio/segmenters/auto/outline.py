"""Curves from the outliner network, which looks closely at one guess."""

from dataclasses import dataclass

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.segmenters.auto import network
from iris_studio.segmenters.auto.curves import misses, robust_ellipse, robust_lid
from iris_studio.segmenters.auto.views import CLOSE_UP, CLOSE_UP_REACH, View

PUPIL, LIMBUS, UPPER_LID, LOWER_LID, NOISE, IRIS = range(6)
"""The outliner's maps, as logits. The first four are positive on the inner side of their curve."""

_FEWEST_POINTS = 6


@dataclass(frozen=True, slots=True)
class Outline:
    pupil: Ellipse
    limbus: Ellipse
    upper_lid: Parabola | None
    lower_lid: Parabola | None
    view: View
    maps: np.ndarray
    likeness: float
    """The network's belief that this is an iris, from 0 to 1."""
    roughness: float
    """How far its two edges stray from their ellipses, in limbic radii."""


def close_up(grey: np.ndarray, guess: Ellipse) -> View | None:
    """None if the guess lies off the image."""
    if not (0 <= guess.x < grey.shape[1] and 0 <= guess.y < grey.shape[0] and 4 <= guess.radius <= max(grey.shape)):
        return None
    return View.about(guess.centre, CLOSE_UP_REACH * guess.radius, CLOSE_UP)


def look(grey: np.ndarray, view: View, *, mirrored: bool = False) -> np.ndarray:
    """The outliner's maps. Those of the mirror image, turned back, are a second opinion."""
    order = slice(None, None, -1 if mirrored else 1)
    return network.run("outliner", view.planes(grey)[..., order])[..., order]


def trace(maps: np.ndarray, view: View) -> Outline | None:
    """Fit the curves to where the maps cross zero. None if they show no pupil inside an iris."""
    visible = network.chance(np.minimum(maps[UPPER_LID], maps[LOWER_LID]) - 1)
    pupil, pupil_miss = _ellipse(maps[PUPIL], visible, view, 0.005)
    limbus, limbus_miss = _ellipse(maps[LIMBUS], visible, view, 0.01)
    if pupil is None or limbus is None or Segmentation(pupil, limbus).fault():
        return None
    upper, lower = _lid(maps[UPPER_LID], view, limbus, 1), _lid(maps[LOWER_LID], view, limbus, -1)
    quarter = len(visible) // 4
    likeness = float(network.chance(maps[IRIS, quarter:-quarter, quarter:-quarter].mean()))
    return Outline(pupil, limbus, upper, lower, view, maps, likeness, (pupil_miss + limbus_miss) / limbus.radius)


def _crossings(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the map changes sign from one row to the next: (n, 2) cell coordinates, and the size of the step."""
    rows, columns = np.nonzero((logits[:-1] > 0) != (logits[1:] > 0))
    before, step = logits[rows, columns], logits[rows + 1, columns] - logits[rows, columns]
    return np.column_stack([columns, rows - before / step]), step


def _ellipse(logits: np.ndarray, visible: np.ndarray, view: View, stiffness: float) -> tuple[Ellipse | None, float]:
    """The ellipse about the map's largest patch, and the edge's mean distance from it in pixels."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count < 2:
        return None, 0.0
    largest = 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
    logits = np.where(labels == largest, logits, -np.abs(logits))
    (down, down_steps), (across, across_steps) = _crossings(logits), _crossings(logits.T)
    cells = np.concatenate([down, across[:, ::-1]])
    if len(cells) < _FEWEST_POINTS:
        return None, 0.0
    # The network draws a steep edge where it is sure, and a shallow one where it guesses.
    columns, rows = np.rint(cells).astype(int).T
    weights = np.minimum(np.abs(np.concatenate([down_steps, across_steps])), 2.5) * (0.1 + visible[rows, columns])
    radius = view.cell * float(np.sqrt(stats[largest, cv2.CC_STAT_AREA] / np.pi))
    circle, points = Ellipse.circle(*view.to_image(centres[largest]).tolist(), radius), view.to_image(cells)
    ellipse = robust_ellipse(points, weights, circle, tolerance=0.25 * view.cell / radius, stiffness=stiffness)
    if ellipse is None:
        return None, 0.0
    return ellipse, float(np.average(np.abs(misses(ellipse, points)), weights=weights)) * ellipse.radius


def _lid(logits: np.ndarray, view: View, limbus: Ellipse, inward: int) -> Parabola | None:
    """`inward` is 1 for the upper lid, whose open side lies below it, and -1 for the lower."""
    cells, steps = _crossings(logits)
    points, facing = view.to_image(cells), steps * inward > 0
    if np.count_nonzero(facing) < _FEWEST_POINTS:
        return None
    points, steps = points[facing], np.abs(steps[facing])
    weights = np.minimum(steps, 2.5) * (0.03 + network.chance(1.5 - 15 * misses(limbus, points)))
    return robust_lid(points, weights, limbus, 0.2 * inward)
