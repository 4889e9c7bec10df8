"""The default segmenter. One small network finds irises at any scale, another outlines them; see docs/auto.md."""

import math
from dataclasses import replace

import numpy as np

from iris_studio.base.networks import Network
from iris_studio.base.pixels import checked_image
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.auto.crops import iris_grey
from iris_studio.segmenters.auto.maps import Maps
from iris_studio.segmenters.auto.noise import noise_mask
from iris_studio.segmenters.auto.outline import Outline, close_up, iris_probabilities, lid, outline_near, second_opinion
from iris_studio.segmenters.auto.pupil_edge import refined_pupil
from iris_studio.segmenters.auto.search import SMALLEST_DIAMETER, guesses
from iris_studio.segmenters.auto.shipped import shipped_network
from iris_studio.segmenters.auto.style import Style

_NARROWEST = 20
_CERTAIN = 0.99
_VAGUE, _CRISP = 0.5, 0.88
"""The mean probability of iris, over the iris, of maps that are a blur and of maps that are as sharp as they get."""


def segment(image: np.ndarray, *, hint: Point | None = None) -> Segmentation | Failure:
    """Find the iris.

    Parameters
    ----------
    image
        uint8, (height, width) grey or (height, width, 3) RGB.
    hint
        (x, y) of a point inside the pupil, in pixels.
    """
    return segment_with(image, outliner=shipped_network("outliner"), style=Style(), hint=hint)


def segment_with(
    image: np.ndarray, *, outliner: Network, style: Style, hint: Point | None = None
) -> Segmentation | Failure:
    """Like `segment`, with another outliner and the style that it was taught."""
    outline = _likeliest(image, outliner, hint)
    if isinstance(outline, Failure):
        return outline
    grey, limbus = iris_grey(image), outline.limbus
    upper, lower = lid(outline, upper=True), lid(outline, upper=False)
    pupil, support = refined_pupil(grey, outline)
    curves = Segmentation(
        pupil.scaled(1 + style.pupil_margin * limbus.radius / pupil.radius),
        limbus,
        upper and upper.moved(0, style.lid_drop * limbus.radius),
        lower and lower.moved(0, style.lid_drop * limbus.radius),
    )
    if fault := curves.fault():
        return Failure(fault)
    trust = _confidence(outline) * float(np.interp(support, (0, 0.8), (0.7, 1)))
    region = _free_region(outline, grey.shape) if style.free_region else None
    return replace(
        curves, region=region, noise=noise_mask(grey, outline.crop, outline.maps.noise, curves), confidence=trust
    )


def noise_within(image: np.ndarray, curves: Segmentation) -> Mask:
    """The lashes and reflections inside given curves, on a uint8 grey or RGB image. None lie off the image."""
    if curves.fault() or not (crop := close_up(curves.limbus, checked_image(image).shape)):
        return Mask.of(np.zeros(image.shape[:2], bool))
    maps = Maps.of(shipped_network("outliner")(crop.planes(image)))
    return noise_mask(iris_grey(image), crop, maps.noise, curves)


def _likeliest(image: np.ndarray, outliner: Network, hint: Point | None) -> Outline | Failure:
    """What an outliner makes of the likeliest iris in a uint8 grey or RGB image."""
    sides = checked_image(image).shape[:2]
    if min(sides) < SMALLEST_DIAMETER:
        return Failure("the image is too small to show an iris")
    if max(sides) > _NARROWEST * min(sides):
        return Failure("the image is too long and narrow to search")
    if image.min() == image.max():
        return Failure("the image is blank")
    best, first = None, None
    for guess in guesses(image, hint):
        first = first or guess
        found = outline_near(image, guess, outliner)
        if found and (best is None or found.likeness > best.likeness):
            best = found
            if best.likeness > _CERTAIN:
                break
    if first and not best:
        # In a tight close-up the finder can take the pupil for the iris.
        wider = outline_near(image, first.scaled(2), outliner)
        best = wider if wider and wider.likeness > _CERTAIN else None
    outline = best and second_opinion(best, outliner)
    if outline is None:
        return Failure("no open eye with a pupil and an iris was found" + ("" if hint is None else " at that point"))
    return outline


def _confidence(outline: Outline) -> float:
    """From 0 to 1. It falls with vague maps, a mirror image that disagrees, and edges unlike ellipses."""
    probabilities = iris_probabilities(outline.maps)
    crispness = np.interp(np.square(probabilities).sum() / (probabilities.sum() + 1e-6), (_VAGUE, _CRISP), (0, 1))
    doubt = 2 * outline.disagreement + 10 * max(outline.roughness - 0.01, 0)
    return float(outline.likeness * crispness * math.exp(-doubt))


def _free_region(outline: Outline, shape: tuple[int, ...]) -> Mask:
    region = np.zeros(shape, bool)
    region[outline.crop.window(shape)] = outline.crop.enlarged(outline.maps.region, shape) > 0
    return Mask.of(region)
