"""What the networks are shown: a part of the image at a set scale, freed of its exposure and white balance."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Point

PLANES = 4
"""The channels of the networks' input."""
STRIDE = 4
"""Input pixels to an output cell."""
CLOSE_UP = 128
"""The side, in pixels, of the crop that outlines an iris."""
CLOSE_UP_REACH = 1.36
"""Half of that side, in limbic radii."""

_RED_SHARE = 0.7


def iris_grey(image: np.ndarray) -> np.ndarray:
    """(height, width) from a grey or RGB image. Melanin lets red through, so red parts a brown iris from its pupil."""
    return image if image.ndim == 2 else cv2.transform(image, np.array([[_RED_SHARE, 1 - _RED_SHARE, 0]]))


def input_planes(pixels: np.ndarray, on_image: np.ndarray) -> np.ndarray:
    """The networks' input.

    Parameters
    ----------
    pixels
        uint8, (rows, columns) grey or (rows, columns, 3) RGB.
    on_image
        Boolean (rows, columns): False where the pixels lie beyond the image.

    Returns
    -------
    float32 (4, rows, columns): log brightness, local contrast and two of colour. All are 0 beyond the image.
    """
    planes, mask = np.zeros((PLANES, *on_image.shape), np.float32), on_image.view(np.uint8)
    if pixels.ndim == 2:
        grey = pixels.astype(np.float32)
    else:
        red, green, blue = pixels.transpose(2, 0, 1).astype(np.float32, order="C")
        # The constant keeps the noise in dark pixels from passing for colour.
        grey, level = _RED_SHARE * red + (1 - _RED_SHARE) * green, red + green + blue + 36
        for plane, opponent in ((2, (red - blue) / level), (3, (2 * green - red - blue) / level)):
            planes[plane] = 7.5 * (opponent - cv2.mean(opponent, mask)[0])
    darkest, mean = cv2.minMaxLoc(grey, mask)[0], cv2.mean(grey, mask)[0]
    # The logarithm opens up the shadows, where a dark iris meets its pupil.
    planes[0] = brightness = 2 * np.log(np.maximum(grey - darkest, 0) * (0.8 / (mean - darkest + 1)) + 0.25)
    detail = brightness - cv2.blur(cv2.blur(brightness, (7, 7)), (7, 7))
    planes[1] = detail / (1.5 * cv2.blur(np.abs(detail), (11, 11)) + 0.04)
    if not on_image.all():
        planes *= on_image
    return planes


def shrunk(pixels: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Resize without aliasing. Halving is several times faster than averaging over areas of any other size."""
    halvings = max(math.ceil(math.log2(pixels.shape[1] / columns) - 0.4), 0)
    for level in range(halvings, -1, -1):
        pixels = cv2.resize(pixels, (columns << level, rows << level))
    return pixels


@dataclass(frozen=True, slots=True)
class Crop:
    """A box of whole image pixels, which may overhang the image, shown at `columns` × `rows`."""

    left: int
    top: int
    width: int
    height: int
    columns: int
    rows: int

    @classmethod
    def about(cls, centre: Point, reach: float, side: int) -> Crop:
        """The square that reaches `reach` image pixels each way from (x, y), shown at `side` × `side`."""
        span = max(round(2 * reach), 2)
        return cls(round(centre[0] - (span - 1) / 2), round(centre[1] - (span - 1) / 2), span, span, side, side)

    @property
    def cell(self) -> float:
        """The side of an output cell, in image pixels."""
        return STRIDE * self.width / self.columns

    def to_image(self, cells: np.ndarray) -> np.ndarray:
        """Image points from (..., 2) coordinates in the output."""
        size = (self.cell, STRIDE * self.height / self.rows)
        return (cells + 0.5) * size + (self.left - 0.5, self.top - 0.5)

    def cell_centres(self) -> np.ndarray:
        """(rows, columns, 2) image points."""
        return self.to_image(np.indices((self.columns // STRIDE, self.rows // STRIDE)).T)

    def sample(self, output: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The values of an output map at (n, 2) image points."""
        x, y = ((points - self.to_image(np.zeros(2))) / self.cell).astype(np.float32).T[:, None]
        return cv2.remap(output, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]

    def window(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and columns that the box holds of an image of this shape."""
        bottom, right = min(self.top + self.height, shape[0]), min(self.left + self.width, shape[1])
        return slice(max(self.top, 0), bottom), slice(max(self.left, 0), right)

    def enlarged(self, output: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """An output map of any resolution, at the pixels of `window(shape)`."""
        rows, columns = self.window(shape)
        whole = cv2.resize(output, (self.width, self.height))
        return whole[rows.start - self.top : rows.stop - self.top, columns.start - self.left : columns.stop - self.left]

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The crop's pixels, with the image's edge repeated where it overhangs. The box must meet the image."""
        rows, columns = self.window(image.shape)
        above, below = rows.start - self.top, self.top + self.height - rows.stop
        before, after = columns.start - self.left, self.left + self.width - columns.stop
        box = cv2.copyMakeBorder(image[rows, columns], above, below, before, after, cv2.BORDER_REPLICATE)
        return shrunk(box, self.columns, self.rows)

    def planes(self, image: np.ndarray) -> np.ndarray:
        """`input_planes` of this part of a uint8 grey or RGB image."""
        x = self.left + (np.arange(self.columns) + 0.5) * (self.width / self.columns)
        y = self.top + (np.arange(self.rows) + 0.5) * (self.height / self.rows)
        on_image = ((y >= 0) & (y <= image.shape[0]))[:, None] & ((x >= 0) & (x <= image.shape[1]))
        return input_planes(self.cut(image), on_image)
