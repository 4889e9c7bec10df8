"""Which pixels of a mask image are iris, whatever its values, polarity and size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.outside.mask_levels import FEW, Levels
from iris_studio.formats.pictures import resized
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.raster import Shape, fill
from iris_studio.geometry.segmentation import Segmentation

_CLASS_SAMPLE = 12


class AmbiguousMasks(StudioError):
    """The masks do not show which value is iris. `values` are the ones to choose from."""

    def __init__(self, message: str, values: Sequence[int]) -> None:
        super().__init__(f"{message} Give the value that is iris as the mask value: {', '.join(map(str, values))}.")
        self.values = list(values)


@dataclass(frozen=True)
class Convention:
    """How one set of masks marks the iris."""

    value: int | None = None
    """The iris's class, where masks have several."""
    always: bool = False
    """Whether `value` holds for the masks with two values too."""
    inverted: bool = False
    noise: int | None = None
    """The class of the noise on the iris, where the masks' list of names has one."""

    def iris(self, levels: Levels, shape: Shape) -> np.ndarray:
        classes = levels.classes
        if len(classes) == 1:
            return np.zeros(shape, bool)
        if self.always or len(classes) > 2:
            value = self.value if self.always else _iris_class(levels)
            if value is None:
                raise Unreadable(f"it is not clear which of its values ({', '.join(map(str, classes))}) is iris")
            return resized(levels.share(value), shape)
        usual, other = classes if self.inverted else classes[::-1]
        # A segmenter that failed may flood the border too, so only a ring overrules the rest of the set.
        if levels.background() == usual and ring_of(levels, other) and not ring_of(levels, usual):
            usual = other
        return resized(levels.share(usual), shape)


def find_convention(sample: Sequence[Levels], value: int | None) -> Convention:
    """Let a sample of the masks vote."""
    sample = [levels for levels in sample if len(levels.classes) > 1]
    seen = sorted({each for levels in sample for each in levels.classes})[:FEW]
    if value is not None:
        if sample and not any(value in levels.classes or (levels.smooth and 0 <= value < 256) for levels in sample):
            raise AmbiguousMasks(f"The masks have no value {value}.", seen)
        return Convention(value, always=True)
    several = [levels for levels in sample if len(levels.classes) > 2]
    if 2 * len(several) > len(sample):
        classes = Counter(vote for vote in map(_iris_class, several[:_CLASS_SAMPLE]) if vote is not None)
        if not classes or max(classes.values()) < 0.8 * classes.total():
            raise AmbiguousMasks("The masks have several classes, and their shapes do not show which is iris.", seen)
        return Convention(classes.most_common(1)[0][0], always=True)
    binary = [levels for levels in sample if len(levels.classes) == 2]
    votes = [back == levels.classes[1] for levels in binary if (back := levels.background()) is not None]
    if not votes:
        rings = ([bool(ring_of(levels, each)) for each in levels.classes] for levels in binary)
        votes = [dark for dark, light in rings if dark != light]
    if binary and not votes:
        raise AmbiguousMasks("The masks do not show whether the iris is the light part or the dark one.", seen)
    return Convention(inverted=2 * sum(votes) > len(votes))


def ring_of(levels: Levels, value: int) -> Segmentation | None:
    """The curves of a class, if it has the shape of an iris."""
    fitted = fit_mask(levels.share(value) > 127)
    if not isinstance(fitted, Segmentation):
        return None
    size, offset = fitted.limbus.radius, np.subtract(fitted.pupil.centre, fitted.limbus.centre)
    fits_in = size < 0.55 * max(levels.values.shape)
    return fitted if fits_in and 0.12 < fitted.pupil.radius / size < 0.85 and np.hypot(*offset) < 0.3 * size else None


def _iris_class(levels: Levels) -> int | None:
    """The one class that is a ring. The sclera can be one too: then the inner ring, if it holds a pupil class."""
    background = levels.background()
    rings = {value: ring for value in levels.classes if value != background and (ring := ring_of(levels, value))}
    if len(rings) == 2 and background is not None:
        inner = min(rings, key=lambda value: rings[value].limbus.radius)
        hole = fill(rings[inner].pupil, (levels.values.shape[0], levels.values.shape[1]))
        return inner if 2 * np.count_nonzero(levels.share(background)[hole]) < np.count_nonzero(hole) else None
    return next(iter(rings)) if len(rings) == 1 else None
