"""A mask file as classes of pixels, whatever its values, colours and smoothing."""

import io
from dataclasses import dataclass, replace
from itertools import pairwise
from tokenize import TokenError

import cv2
import numpy as np

from iris_studio.formats.claims import Unrelated
from iris_studio.formats.pictures import check_size, eight_bits, open_picture, upright
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.raster import Shape

FEW = 32
"""More values than this are shades, not classes."""
_PLATEAU = 0.002
"""The share of the image that a class covers evenly. The values along a smoothed edge cover none."""
_CLEAR_BORDER = 0.75


@dataclass(frozen=True)
class Levels:
    """A mask image as one number per pixel: a grey value, a palette index, or a colour as 0xRRGGBB."""

    values: np.ndarray
    classes: list[int]
    """The values that stand for something, ascending."""
    smooth: bool = False
    """Whether other values lie between them, along the edges."""
    turned: bool = False
    """Whether its image's EXIF orientation has been applied."""

    def upright(self, orientation: int) -> "Levels":
        return (
            self
            if self.turned or orientation == 1
            else replace(self, values=upright(self.values, orientation), turned=True)
        )

    def foreground(self) -> np.ndarray:
        """How much of each pixel is not background, from 0 to 255."""
        background = self.background()
        return ~self.share(self.classes[0] if background is None else background)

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
        nearest = np.searchsorted([(low + high) / 2 for low, high in pairwise(self.classes)], border)
        most = int(np.bincount(nearest).argmax())
        held = nearest == most
        return (
            self.classes[most]
            if np.count_nonzero(held) / len(held) >= (0.4 if held[-4:].all() else _CLEAR_BORDER)
            else None
        )


def read_levels(data: bytes, shape: Shape, orientation: int = 1) -> Levels:
    """Decode a picture or a NumPy file, as the mask of an image of this upright shape and EXIF orientation."""
    picture = _array(data) if data.startswith(np.lib.format.MAGIC_PREFIX) else open_picture(data)
    height, width = picture.shape[:2] if isinstance(picture, np.ndarray) else picture.size[::-1]
    sideways = orientation > 4 and (width - height) * (shape[1] - shape[0]) < 0
    if sideways:
        height, width = width, height
    stretch = width * shape[0] / (height * shape[1])
    if not 1 / 2.5 < stretch < 2.5:
        kind = "an iris code" if height == 1 else "an unwrapped texture or its mask" if stretch > 1 else "another view"
        raise Unrelated(f"at {width} × {height} pixels it is {kind}, not a mask of the eye image")
    if (width, height) == shape and width != height:
        raise Unreadable(f"at {width} × {height} pixels it is turned against the image, and could be turned either way")
    levels = None
    if isinstance(picture, np.ndarray):
        values = picture if picture.ndim == 2 else _flattened(cv2.cvtColor(eight_bits(picture), cv2.COLOR_RGB2RGBA))
    elif picture.mode in ("1", "L"):
        values = np.asarray(picture.convert("L") if picture.mode == "1" else picture)
    else:
        levels = _levels(np.asarray(picture), ordered=False) if picture.mode == "P" else None
        values = levels.values if levels else _flattened(np.asarray(picture.convert("RGBA")))
    if values.dtype.kind == "f" and values.max() > 1 and (values == np.trunc(values.clip(-1e9, 1e9))).all():
        values = values.astype(np.int32)
    if values.dtype != np.uint8 and values.dtype.kind != "f":
        levels = _levels(values, ordered=False)
    levels = levels or _levels(eight_bits(values), ordered=True)
    if levels is None:
        raise Unrelated("it is a photograph or an overlay, not a mask")
    return levels.upright(orientation if sideways else 1)


def _array(data: bytes) -> np.ndarray:
    """A NumPy file's classes, probabilities or RGB colours."""
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False).squeeze()
    except (ValueError, EOFError, MemoryError, OverflowError, TypeError, SyntaxError, TokenError) as error:
        cause = (
            "holds Python objects, which are never loaded"
            if "allow_pickle" in str(error)
            else "is damaged or cut short"
        )
        raise Unreadable(f"the array {cause}") from error
    if array.ndim == 3 and array.shape[0] < array.shape[2]:
        array = np.moveaxis(array, 0, 2)
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or not array.size or array.shape[2:] > (8,):
        raise Unreadable(f"it is an array of {array.dtype} with the shape {array.shape}, not the mask of one image")
    check_size(array.shape[1], array.shape[0])
    if array.ndim == 3:
        is_colour = array.shape[2] in (3, 4) and array.dtype == np.uint8 and array.max() > 1
        return np.ascontiguousarray(array[..., :3]) if is_colour else _likeliest_class(array)
    if array.dtype.kind == "f":
        array = np.nan_to_num(array.astype(np.float32))
        # A network's logits are negative outside the iris.
        return (array > 0).view(np.uint8) if array.min() < -0.5 else array
    return np.ascontiguousarray(array, np.uint8 if array.min() >= 0 and array.max() < 256 else np.int64)


def _likeliest_class(scores: np.ndarray) -> np.ndarray:
    """From a plane per class. Where no plane is for the background, that is the class after the last."""
    empty = (scores.max(axis=2) <= 0) | ((scores.min() >= 0) & (scores.sum(axis=2) < 0.5))
    return np.where(empty, scores.shape[2], scores.argmax(axis=2)).astype(np.uint8)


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
    if len(present) <= 2 or (len(present) <= 8 and present[-1] < FEW and ordered):
        return Levels(values, present)
    if len(present) > FEW and not ordered:
        return None
    ranks = values if ordered else np.searchsorted(present, values).astype(np.uint8)
    margin = (present[-1] - present[0]) // 16 if len(present) > FEW else 0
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
    if len(present) <= FEW:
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
