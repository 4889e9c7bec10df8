"""Blur, occlusion and dilation, which have no cure to try: an image's quality beside that of the accepted pairs."""

import math
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from iris_studio.evaluation.quality import Quality, image_quality
from iris_studio.review.diagnosis.results import Explanation
from iris_studio.review.diagnosis.trials import Boundaries, Trials
from iris_studio.review.rules.reasons import median_and_spread

CLEAR, SLIGHT = 3.5, 2.0
"""In standard deviations."""
_LEAST_SPREADS = (0.25, 5.0, 4.0)
"""Of the logarithm of the focus's power, of the usable area and of a difference in dilation, in a uniform set."""


class Flaw(NamedTuple):
    sigmas: float
    explanation: Explanation


class Flaws:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._measured = cache(self._measure)

    def quality(self, image: int) -> Quality:
        """Within the best boundaries that are known, since wrong ones would pass for dilation or occlusion."""
        choice = self._trials.choice(image)
        return self._measured(image, Boundaries.OTHER if choice and choice.improves else Boundaries.OWN)

    def worst(self, first: int, second: int) -> Flaw:
        """What is most unusual about a pair."""
        flaws = [self.blur(first), self.blur(second), self.occlusion(first), self.occlusion(second)]
        return max([*flaws, self._dilation(first, second)], key=lambda flaw: np.nan_to_num(flaw.sigmas))

    def blur(self, image: int) -> Flaw:
        usual, sharpness = self._usual.sharpness, self.quality(image).sharpness
        text = f"Sharpness {sharpness:.2g}; {usual:.2g} is usual." if sharpness >= 0.01 else "Next to no sharpness."
        return Flaw((_focus(usual) - _focus(sharpness)) / self._spreads[0], Explanation("blur", {image: text}))

    def occlusion(self, image: int) -> Flaw:
        usual, area = self._usual.usable_area, self.quality(image).usable_area
        text = f"{area:.0f}% of the iris is usable; {usual:.0f}% is usual."
        return Flaw((usual - area) / self._spreads[1], Explanation("occlusion", {image: text}))

    def _dilation(self, first: int, second: int) -> Flaw:
        sizes = {image: self.quality(image).dilation for image in (first, second)}
        mates = {*self._trials.mates(first), *sizes}
        usual = np.median([self.quality(mate).dilation for mate in mates]) if len(mates) > 2 else self._usual.dilation
        usual_one, odd = sorted(sizes, key=lambda image: abs(sizes[image] - usual))
        text = f"Its pupil is {sizes[odd]:.0f}% of the limbus, and the other capture's {sizes[usual_one]:.0f}%."
        return Flaw(abs(sizes[first] - sizes[second]) / self._spreads[2], Explanation("dilation", {odd: text}))

    def _measure(self, image: int, version: Boundaries) -> Quality:
        return image_quality(self._trials.pixels(image), self._trials.segmentation(image, version))

    @cached_property
    def _sample(self) -> np.ndarray:
        """(pairs, 2, measures)."""
        measured = [[self.quality(image) for image in pair] for pair in self._trials.sample]
        return np.reshape(measured, (-1, 2, len(Quality._fields)))

    @cached_property
    def _usual(self) -> Quality:
        return Quality(*(median_and_spread(values.ravel())[0] for values in self._sample.T))

    @cached_property
    def _spreads(self) -> np.ndarray:
        sample = dict(zip(Quality._fields, self._sample.T, strict=True))
        steps = sample["dilation"][0] - sample["dilation"][1]
        values = np.array([_focus(each) for each in sample["sharpness"].flat]), sample["usable_area"], [steps, -steps]
        return np.maximum([median_and_spread(np.ravel(each))[1] for each in values], _LEAST_SPREADS)


def _focus(sharpness: float) -> float:
    """The logarithm of the power behind a sharpness, which levels off towards 0 and 100."""
    return math.log(max(sharpness, 1e-9) / max(100 - sharpness, 1e-9)) / 2
