"""Which pixels of a mask image are iris, whatever its values, polarity and size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.images import eight_bits, open_picture
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.raster import Shape, fill
from iris_studio.geometry.segmentation import Segmentation

_FEW = 32
"""More values than this are shades, not classes."""
_PLATEAU = 0.002
"""The share of the image that a class covers evenly. The values along a smoothed edge cover none."""
_CLEAR_BORDER = 0.75
_CLASS_SAMPLE = 12


class AmbiguousMasks(StudioError):
    """The masks do not show which value is iris. `values` are the ones to choose from."""

    def __init__(self, message: str, values: Sequence[int]) -> None:
        super().__init__(f"{message} Give the value that is iris as the mask value: {', '.join(map(str, values))}.")
        self.values = list(values)


@dataclass(frozen=True)
class Levels:
    """A mask image as one number per pixel: a grey value, a palette index, or a colour as 0xRRGGBB."""

    values: np.ndarray
    classes: list[int]
    """The values that stand for something, ascending."""
    smooth: bool = False
    """Whether other values lie between them, along the edges."""

    def share(self, value: int) -> np.ndarray:
        """How much of each pixel is of a class, from 0 to 255."""
        if self.smooth and len(self.classes) == 2:
            low, high = self.classes
            ramp = np.interp(np.arange(256), (low, high), (0, 255) if 2 * value > low + high else (255, 0))
            return cv2.LUT(self.values, np.rint(ramp).astype(np.uint8))
        if not self.smooth:
            return (self.values == value).view(np.uint8) * np.uint8(255)
        nearest = np.abs(np.arange(256)[:, None] - self.classes).argmin(axis=1)
        marked = cv2.LUT(self.values, (nearest == nearest[min(max(value, 0), 255)]).astype(np.uint8) * np.uint8(255))
        # An edge between two other classes passes through this one's value.
        return cv2.morphologyEx(marked, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))

    def background(self) -> int | None:
        """The class that holds the corners and most of the border, if one does."""
        values = self.values
        border = np.concatenate(
            [values[0], values[-1], values[:, 0], values[:, -1], values[[0, 0, -1, -1], [0, -1] * 2]]
        )
        nearest = np.abs(border[:, None].astype(np.int64) - self.classes).argmin(axis=1)
        most = int(np.bincount(nearest).argmax())
        held = nearest == most
        return self.classes[most] if held.mean() >= (0.4 if held[-4:].all() else _CLEAR_BORDER) else None


@dataclass(frozen=True)
class Convention:
    """How one set of masks marks the iris."""

    value: int | None = None
    """The iris's class, where masks have several."""
    always: bool = False
    """Whether `value` holds for the masks with two values too."""
    inverted: bool = False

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
        if levels.background() == usual and _ring(levels, other) and not _ring(levels, usual):
            usual = other
        return resized(levels.share(usual), shape)


def resized(share: np.ndarray, shape: Shape) -> np.ndarray:
    if share.shape != shape:
        method = cv2.INTER_AREA if share.size > shape[0] * shape[1] else cv2.INTER_CUBIC
        share = cv2.resize(share, shape[::-1], interpolation=method)
    return share > 127


def find_convention(sample: Sequence[Levels], value: int | None) -> Convention:
    """Let a sample of the masks vote."""
    sample = [levels for levels in sample if len(levels.classes) > 1]
    seen = sorted({each for levels in sample for each in levels.classes})[:_FEW]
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
        rings = ([bool(_ring(levels, each)) for each in levels.classes] for levels in binary)
        votes = [dark for dark, light in rings if dark != light]
    if binary and not votes:
        raise AmbiguousMasks("The masks do not show whether the iris is the light part or the dark one.", seen)
    return Convention(inverted=2 * sum(votes) > len(votes))


def read_levels(data: bytes, shape: Shape) -> Levels:
    """Decode the mask of an image of this shape."""
    picture = open_picture(data)
    width, height = picture.size
    stretch = width * shape[0] / (height * shape[1])
    if not 1 / 2.5 < stretch < 2.5:
        kind = "an iris code" if height == 1 else "an unwrapped texture or its mask" if stretch > 1 else "another view"
        raise Unreadable(f"at {width} × {height} pixels it is {kind}, not a mask of the eye image")
    if (width, height) == shape and width != height:
        raise Unreadable(f"at {width} × {height} pixels it is turned against the image, and could be turned either way")
    if picture.mode == "P":
        indexed = _levels(np.asarray(picture), ordered=False)
        if indexed and not indexed.smooth:
            return indexed
    if picture.mode[0] in "IF" or picture.mode == "L":
        values = np.asarray(picture)
    else:
        values = (
            np.asarray(picture.convert("L")) if picture.mode == "1" else _flattened(np.asarray(picture.convert("RGBA")))
        )
    if values.dtype != np.uint8 and values.dtype.kind != "f" and (exact := _levels(values, ordered=False)):
        return exact
    levels = _levels(eight_bits(values), ordered=True)
    if levels is None:
        raise Unreadable("it is a photograph or an overlay, not a mask")
    return levels


def _flattened(rgba: np.ndarray) -> np.ndarray:
    red, green, blue, alpha = np.ascontiguousarray(rgba.transpose(2, 0, 1))
    grey = np.array_equal(red, green) and np.array_equal(red, blue)
    colours = red if grey else red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    if alpha.min() < alpha.max():
        visible = colours[alpha > 127]
        if not visible.size or visible.min() == visible.max():
            return alpha
        colours = colours * (alpha > 127)
    if grey or _levels(colours, ordered=False):
        return colours
    # One colour, smoothed or compressed: its distance from the background tells how much of it there is.
    background = np.median(rgba[:, 0, :3], axis=0).astype(np.int16)
    return np.abs(rgba[..., :3] - background).max(axis=2).astype(np.uint8)


def _levels(values: np.ndarray, *, ordered: bool) -> Levels | None:
    """None unless the values are classes or, if they are `ordered`, classes with smooth edges."""
    if values.dtype == np.uint8:
        counts = cv2.calcHist([values], [0], None, [256], [0, 256]).ravel()
        present = np.flatnonzero(counts).tolist()
    else:
        present = np.unique(values).tolist()
    if len(present) <= 2 or (len(present) <= 8 and present[-1] < _FEW and ordered):
        return Levels(values, present)
    if len(present) > _FEW and not ordered:
        return None
    ranks = values if ordered else np.searchsorted(present, values).astype(np.uint8)
    margin = (present[-1] - present[0]) // 16 if len(present) > _FEW else 0
    even = cv2.morphologyEx(ranks, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= margin // 2
    areas = np.bincount(ranks[even], minlength=256)
    plateaus: list[int] = []
    for level in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas >= _PLATEAU * values.size)].tolist():
        if all(abs(level - other) > 2 * margin for other in plateaus):
            plateaus.append(level)
    plateaus.sort()
    if not ordered:
        # Many thin classes are the shades of a smooth edge, which only their colours can put in order.
        return Levels(values, present) if len(present) - len(plateaus) <= 2 and len(plateaus) >= 2 else None
    if len(present) <= _FEW:
        beyond = len(plateaus) >= 2 and (present[0] < plateaus[0] or present[-1] > plateaus[-1])
        if beyond or (len(plateaus) > 2 and len(present) - len(plateaus) <= 2):
            return Levels(values, present)
    if len(plateaus) < 2:
        plateaus = [present[0], present[-1]]
    near = np.abs(np.arange(256)[:, None] - plateaus).min(axis=1) <= max(margin, 1) // 2 + 1
    if len(plateaus) <= 6 and counts[near].sum() >= 0.6 * values.size:
        return Levels(values, plateaus, smooth=True)
    # A network's probabilities are nowhere even, but unlike a photograph they keep away from the middle.
    low, high = present[0], present[-1]
    middle = counts[low + (high - low) // 6 + 1 : high - (high - low) // 6].sum()
    return Levels(values, [low, high], smooth=True) if middle < 0.12 * values.size else None


def _ring(levels: Levels, value: int) -> Segmentation | None:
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
    rings = {value: ring for value in levels.classes if value != background and (ring := _ring(levels, value))}
    if len(rings) == 2 and background is not None:
        inner = min(rings, key=lambda value: rings[value].limbus.radius)
        hole = fill(rings[inner].pupil, (levels.values.shape[0], levels.values.shape[1]))
        return inner if 2 * np.count_nonzero(levels.share(background)[hole]) < np.count_nonzero(hole) else None
    return next(iter(rings)) if len(rings) == 1 else None
