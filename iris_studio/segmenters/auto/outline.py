"""Curves from the outliner network, which looks closely at one guess."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.base.networks import Network, sigmoid
from iris_studio.geometry.boundaries import Boundary, Ellipse, Parabola
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.segmenters.auto.crops import CLOSE_UP, CLOSE_UP_REACH, Crop
from iris_studio.segmenters.auto.curves import misses, robust_ellipse, robust_lid
from iris_studio.segmenters.auto.maps import LIMBUS, LOWER_LID, PUPIL, UPPER_LID, Maps

_FEWEST_POINTS = 6
_SMALLEST_RADIUS = 15
_MOST_LOOKS = 3
_CENTRED = 0.1
"""How far, in radii, a guess's centre and radius together may be out before the crop is moved."""
_HOPELESS = 0.1
"""The likeness under which it is no iris. A doubtful one is kept, with a confidence that is lower still."""
_STEEPEST = 2.5
_PUPIL_STIFFNESS, _LIMBUS_STIFFNESS = 0.03, 0.04
"""The pull towards a circle. The lids hide more of the limbus, so it needs more."""


@dataclass(frozen=True, slots=True)
class Outline:
    """One look at an iris. The ellipses are in the image's pixels; `planes` went in, and `maps` came out."""

    pupil: Ellipse
    limbus: Ellipse
    crop: Crop
    planes: np.ndarray
    maps: Maps
    likeness: float
    """The network's belief that this is an iris, from 0 to 1."""
    roughness: float
    """How far its two edges stray from their ellipses, in limbic radii."""
    disagreement: float = 0.0
    """How much the mirror image changed the iris, as a share of its area."""


def close_up(limbus: Boundary, shape: tuple[int, ...]) -> Crop | None:
    """The crop that the outliner is shown of an iris. None if its centre is off the image, or it is far too large."""
    (x, y), (height, width) = limbus.centre, shape[:2]
    if 0 <= x < width and 0 <= y < height and limbus.radius <= max(height, width):
        return Crop.about((x, y), CLOSE_UP_REACH * limbus.radius, CLOSE_UP)
    return None


def outline_near(image: np.ndarray, guess: Ellipse, outliner: Network) -> Outline | None:
    """Look at a guess, and again for as long as the iris turns out to lie well off the middle of the crop."""
    for _ in range(_MOST_LOOKS):
        if guess.radius < _SMALLEST_RADIUS or not (crop := close_up(guess, image.shape)):
            return None
        planes = crop.planes(image)
        found = trace(crop, planes, Maps.of(outliner(planes)))
        if found is None:
            return None
        error = math.dist(found.limbus.centre, guess.centre) + abs(found.limbus.radius - guess.radius)
        if error < _CENTRED * guess.radius:
            break
        guess = found.limbus
    return found


def second_opinion(first: Outline, outliner: Network) -> Outline | None:
    """Average in what the network makes of the mirror image."""
    maps = first.maps.averaged_with(Maps.of(outliner(first.planes[..., ::-1])).mirrored())
    outline, probabilities = trace(first.crop, first.planes, maps), iris_probabilities(maps)
    change = np.abs(iris_probabilities(first.maps) - probabilities).sum() / (probabilities.sum() + 1e-6)
    return outline and replace(outline, disagreement=float(change))


def trace(crop: Crop, planes: np.ndarray, maps: Maps) -> Outline | None:
    """Fit ellipses to where the maps cross zero. None if they show no pupil inside an iris."""
    likeness = float(sigmoid(np.array(maps.is_iris)))
    if likeness < _HOPELESS:
        return None
    visible = sigmoid(maps.between_lids - 1)
    pupil, pupil_miss = _ellipse(maps.curves[PUPIL], visible, crop, _PUPIL_STIFFNESS)
    limbus, limbus_miss = _ellipse(maps.curves[LIMBUS], visible, crop, _LIMBUS_STIFFNESS)
    if pupil is None or limbus is None or Segmentation(pupil, limbus).fault():
        return None
    return Outline(pupil, limbus, crop, planes, maps, likeness, (pupil_miss + limbus_miss) / limbus.radius)


def iris_probabilities(maps: Maps) -> np.ndarray:
    """(32, 32): for each cell, the probability that it shows iris."""
    return sigmoid(-maps.curves[PUPIL]) * sigmoid(maps.curves[LIMBUS:]).prod(axis=0)


def lid(outline: Outline, *, upper: bool) -> Parabola | None:
    """The lid, in the image's pixels. None if it is not in sight."""
    inward = 1 if upper else -1
    edge = _crossings(np.ascontiguousarray(outline.maps.curves[UPPER_LID if upper else LOWER_LID]))
    edge = edge[edge[:, 3] * inward > 0]
    if len(edge) < _FEWEST_POINTS:
        return None
    points = outline.crop.to_image(edge[:, :2])
    on_iris = sigmoid(1.5 - 15 * misses(outline.limbus, points))
    return robust_lid(points, edge[:, 2].clip(0, _STEEPEST) * (0.03 + on_iris), outline.limbus, 0.2 * inward)


def _ellipse(logits: np.ndarray, visible: np.ndarray, crop: Crop, stiffness: float) -> tuple[Ellipse | None, float]:
    """The ellipse about the map's largest patch, and the edge's mean distance from it in pixels."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count < 2:
        return None, 0.0
    largest = 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
    edge = _crossings(np.where(labels == largest, logits, -np.abs(logits)))
    if len(edge) < _FEWEST_POINTS:
        return None, 0.0
    # The network draws a steep edge where it is sure, and a shallow one where it guesses.
    columns, rows = np.rint(edge[:, :2]).astype(int).T
    weights = np.minimum(edge[:, 2], _STEEPEST) * (0.1 + visible[rows, columns])
    radius = crop.cell * math.sqrt(stats[largest, cv2.CC_STAT_AREA] / math.pi)
    x, y = crop.to_image(centres[largest]).tolist()
    circle, points = Ellipse.circle(x, y, radius), crop.to_image(edge[:, :2])
    ellipse = robust_ellipse(points, weights, circle, tolerance=0.25 * crop.cell / radius, stiffness=stiffness)
    if ellipse is None:
        return None, 0.0
    return ellipse, float(np.abs(misses(ellipse, points)) @ weights / weights.sum()) * ellipse.radius


@kernel
def _crossings(logits: np.ndarray) -> np.ndarray:
    """Where the map changes sign between neighbours: rows of x, y, the size of the step, and its downward part."""
    height, width = logits.shape
    found, count = np.empty((2 * height * width, 4)), 0
    for y in range(height):
        for x in range(width):
            for down in range(2):
                row, column = y + down, x + 1 - down
                if row < height and column < width and (logits[y, x] > 0) != (logits[row, column] > 0):
                    step = logits[row, column] - logits[y, x]
                    share = -logits[y, x] / step
                    found[count, 0], found[count, 1] = x + share * (1 - down), y + share * down
                    found[count, 2], found[count, 3] = abs(step), step * down
                    count += 1
    return found[:count]
