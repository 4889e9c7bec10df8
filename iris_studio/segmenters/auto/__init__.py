"""The default segmenter. One small network finds irises at any scale, another outlines them; see docs/auto.md."""

import math
from dataclasses import replace

import numpy as np

from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.auto.noise import noise_mask
from iris_studio.segmenters.auto.outline import Outline, iris_chances, lid, outline_near, second_opinion
from iris_studio.segmenters.auto.pupil_edge import refined_pupil
from iris_studio.segmenters.auto.search import SMALLEST_DIAMETER, guesses
from iris_studio.segmenters.auto.views import iris_grey

PUPIL_MARGIN = 0.007
LID_MARGIN = 0.012
"""In limbic radii. People who label irises keep clear of the pupil's dark ruff and of the lids' wet edges."""

_LIKELY, _CERTAIN = 0.7, 0.97
_LEAST_CONFIDENCE = 0.05


def segment(image: np.ndarray, *, hint: Point | None = None) -> Segmentation | Failure:
    """Find the iris in a uint8 image, grey or RGB. `hint` is a point inside the pupil."""
    grey = iris_grey(image)
    if min(grey.shape) < SMALLEST_DIAMETER:
        return Failure("the image is too small to show an iris")
    if grey.min() == grey.max():
        return Failure("the image is blank")
    first = _likeliest(grey, hint)
    outline = first and second_opinion(first)
    if first is None or outline is None or outline.likeness < _LIKELY:
        return Failure("no open eye with a pupil and an iris was found" + (" at that point" if hint else ""))

    limbus, upper, lower = outline.limbus, lid(outline, upper=True), lid(outline, upper=False)
    pupil, support = refined_pupil(grey, outline)
    curves = Segmentation(
        pupil.scaled(1 + PUPIL_MARGIN * limbus.radius / pupil.radius),
        limbus,
        upper and upper.moved(0, LID_MARGIN * limbus.radius),
        lower and lower.moved(0, -LID_MARGIN * limbus.radius),
    )
    if fault := curves.fault():
        return Failure(fault)
    one, both = iris_chances(first), iris_chances(outline)
    disagreement = float(np.abs(one - both).sum() / both.sum())
    DEBUG[:] = (outline.likeness, disagreement, outline.roughness, support, float((both * both).sum() / both.sum()))
    confidence = outline.likeness * math.exp(-3 * (disagreement + outline.roughness))
    return replace(curves, noise=noise_mask(grey, outline, curves), confidence=confidence)


def _likeliest(grey: np.ndarray, hint: Point | None) -> Outline | None:
    """Weigh the finder's guesses by what the outliner makes of them, until one is beyond doubt."""
    best = None
    for guess in guesses(grey, hint):
        found = outline_near(grey, guess)
        if found and (best is None or found.likeness > best.likeness):
            best = found
            if best.likeness > _CERTAIN:
                break
    return best


DEBUG: list = []
