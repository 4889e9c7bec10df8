"""The default segmenter. One small network finds irises at any scale, another outlines them; see docs/auto.md."""

import math
from dataclasses import replace

import numpy as np

from iris_studio.base.pixels import checked_image
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.auto.crops import iris_grey
from iris_studio.segmenters.auto.noise import noise_mask
from iris_studio.segmenters.auto.outline import Outline, iris_probabilities, lid, outline_near, second_opinion
from iris_studio.segmenters.auto.plausibility import has_dark_pupil
from iris_studio.segmenters.auto.pupil_edge import refined_pupil
from iris_studio.segmenters.auto.search import SMALLEST_DIAMETER, guesses

PUPIL_MARGIN, LID_DROP = 0.003, 0.01
"""In limbic radii. People who label irises draw the pupil a little wider than its edge, and the lids lower."""

_NARROWEST = 20
_LIKELY, _CERTAIN = 0.95, 0.99
_VAGUE, _CRISP = 0.5, 0.88
"""The mean probability of iris, over the iris, of maps that are a blur and of maps that are as sharp as they get."""


def segment(image: np.ndarray, *, hint: Point | None = None) -> Segmentation | Failure:
    """Find the iris in a uint8 image, grey or RGB. `hint` is a point inside the pupil."""
    grey = iris_grey(checked_image(image))
    if min(grey.shape) < SMALLEST_DIAMETER:
        return Failure("the image is too small to show an iris")
    if max(grey.shape) > _NARROWEST * min(grey.shape):
        return Failure("the image is too long and narrow to search")
    if grey.min() == grey.max():
        return Failure("the image is blank")
    first = _likeliest(grey, hint)
    outline = first and second_opinion(first)
    if first is None or outline is None or outline.likeness < _LIKELY:
        return Failure("no open eye with a pupil and an iris was found" + ("" if hint is None else " at that point"))

    limbus, upper, lower = outline.limbus, lid(outline, upper=True), lid(outline, upper=False)
    pupil, support = refined_pupil(grey, outline)
    curves = Segmentation(
        pupil.scaled(1 + PUPIL_MARGIN * limbus.radius / pupil.radius),
        limbus,
        upper and upper.moved(0, LID_DROP * limbus.radius),
        lower and lower.moved(0, LID_DROP * limbus.radius),
    )
    if fault := curves.fault():
        return Failure(fault)
    return replace(curves, noise=noise_mask(grey, outline, curves), confidence=_confidence(first, outline, support))


def _likeliest(grey: np.ndarray, hint: Point | None) -> Outline | None:
    """Weigh the finder's guesses by what the outliner makes of them, until one is beyond doubt."""
    best = None
    for guess in guesses(grey, hint):
        found = outline_near(grey, guess)
        if found and (best is None or found.likeness > best.likeness) and has_dark_pupil(grey, found):
            best = found
            if best.likeness > _CERTAIN:
                break
    return best


def _confidence(first: Outline, outline: Outline, support: float) -> float:
    """Falls with vague maps, a mirror image that disagrees, edges unlike ellipses, and a hidden or faint pupil."""
    probabilities = iris_probabilities(outline)
    area = probabilities.sum() + 1e-6
    crispness = np.interp(np.square(probabilities).sum() / area, (_VAGUE, _CRISP), (0, 1))
    disagreement = np.abs(iris_probabilities(first) - probabilities).sum() / area
    doubt = 2 * disagreement + 10 * max(outline.roughness - 0.01, 0)
    return float(outline.likeness * crispness * math.exp(-doubt) * np.interp(support, (0, 0.8), (0.7, 1)))
