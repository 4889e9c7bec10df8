"""What the networks are shown: a part of the image at a set scale, freed of its brightness and contrast."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Point

STRIDE = 4
"""Input pixels to an output cell."""
CLOSE_UP = 128
"""The side, in pixels, of the crop that outlines an iris."""
CLOSE_UP_REACH = 1.36
"""Half of that side, in limbic radii."""

_RED_HEAVY = np.array([[0.7, 0.3, 0.0]])


def iris_grey(image: np.ndarray) -> np.ndarray:
    """Melanin lets red through, so red parts a brown iris from its pupil best."""
    return image if image.ndim == 2 else cv2.transform(image, _RED_HEAVY)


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

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The crop's pixels, as float32. The box must meet the image."""
        height, width = image.shape
        right, bottom = self.left + self.width, self.top + self.height
        above, below, before, after = (max(side, 0) for side in (-self.top, bottom - height, -self.left, right - width))
        held = image[self.top + above : bottom, self.left + before : right]
        box = cv2.copyMakeBorder(held, above, below, before, after, cv2.BORDER_REPLICATE)
        method = cv2.INTER_AREA if self.width > self.columns else cv2.INTER_LINEAR
        return cv2.resize(box.astype(np.float32), (self.columns, self.rows), interpolation=method)

    def planes(self, grey: np.ndarray) -> np.ndarray:
        """The networks' input, (2, rows, columns): brightness and local contrast, both 0 beyond the image."""
        pixels = self.cut(grey)
        x = self.left + (np.arange(self.columns) + 0.5) * (self.width / self.columns)
        y = self.top + (np.arange(self.rows) + 0.5) * (self.height / self.rows)
        inside = ((y >= 0) & (y <= grey.shape[0]))[:, None] & (x >= 0) & (x <= grey.shape[1])
        mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(pixels, mask=inside.view(np.uint8)))
        brightness = (pixels - mean) / (deviation + 1)
        detail = brightness - cv2.blur(cv2.blur(brightness, (7, 7)), (7, 7))
        contrast = detail / (1.5 * cv2.blur(np.abs(detail), (11, 11)) + 0.04)
        return np.stack([brightness, contrast]) * inside
