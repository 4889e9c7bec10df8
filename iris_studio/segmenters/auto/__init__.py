"""The default segmenter. One small network finds irises at any scale, another outlines them; see docs/auto.md."""

import numpy as np

from iris_studio.geometry.boundaries import Ellipse, Point
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.auto.outline import Outline, close_up, look, trace
from iris_studio.segmenters.auto.search import SMALLEST_DIAMETER, guesses
from iris_studio.segmenters.auto.views import iris_grey


def segment(image: np.ndarray, *, hint: Point | None = None) -> Segmentation | Failure:
    """Find the iris in a uint8 image, grey or RGB. `hint` is a point inside the pupil."""
    grey = iris_grey(image)
    if min(grey.shape) < SMALLEST_DIAMETER:
        return Failure("the image is too small to show an iris")
    found = _best_outline(grey, hint)
    if found is None or found.likeness < 0.5:
        return Failure("no iris was found")
    return Segmentation(found.pupil, found.limbus, found.upper_lid, found.lower_lid, confidence=found.likeness)


def _best_outline(grey: np.ndarray, hint: Point | None) -> Outline | None:
    best = None
    for level in guesses(grey, hint):
        for guess in level:
            found = _outline(grey, guess.limbus)
            if found and (best is None or found.likeness > best.likeness):
                best = found
            if best and best.likeness > 0.9:
                return _outline(grey, best.limbus)
    return best


def _outline(grey: np.ndarray, guess: Ellipse) -> Outline | None:
    view = close_up(grey, guess)
    return view and trace(look(grey, view), view)
