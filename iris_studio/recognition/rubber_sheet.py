"""Daugman's rubber sheet: R(θ, r) = (1 − r)·P(θ) + r·L(θ), 512 columns by 64 rows."""

from dataclasses import dataclass

import cv2
import numpy as np

from iris_studio.base.pixels import to_grey
from iris_studio.geometry.raster import Shape, between_lids, iris_region
from iris_studio.geometry.segmentation import Segmentation

ROWS, COLUMNS = 64, 512
_RADII = np.column_stack([np.ones(ROWS), np.arange(ROWS) / ROWS]).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Texture:
    pixels: np.ndarray
    """(64, 512) uint8. Row 0 lies on the pupil; column 0 is at 3 o'clock, and columns run clockwise."""
    usable: np.ndarray | None = None
    """(64, 512) bool: on the image, in the iris region and free of noise. None when masks are off."""
    colour: np.ndarray | None = None
    """(64, 512, 3) uint8 RGB, of which `pixels` is the grey. None for a grey image."""

    @property
    def picture(self) -> np.ndarray:
        """In colour, if it has any."""
        return self.pixels if self.colour is None else self.colour


def sample_points(segmentation: Segmentation) -> tuple[np.ndarray, np.ndarray]:
    """The image x and y of every texture pixel, each (64, 512) float32."""
    inner, outer = segmentation.rims(COLUMNS)
    x, y = _RADII @ np.array([inner.T, (outer - inner).T], np.float32).swapaxes(0, 1)
    return x, y


def unwrap(image: np.ndarray, segmentation: Segmentation, *, masks: bool = True) -> Texture:
    """Sample the ring bilinearly, with 0 outside the image, and its mask by nearest neighbour.

    Parameters
    ----------
    image : (height, width) or (height, width, 3) uint8 ndarray
        Grey or RGB. Any other array raises StudioError.
    segmentation
        In the image's pixels: x right, y down, pixel centres at whole numbers.
    masks
        Whether to work out `Texture.usable`.
    """
    grey = to_grey(image)
    x, y = sample_points(segmentation)
    pixels = cv2.remap(grey, x, y, cv2.INTER_LINEAR)
    usable = usable_samples(segmentation, (grey.shape[0], grey.shape[1]), x, y) if masks else None
    return Texture(pixels, usable, cv2.remap(image, x, y, cv2.INTER_LINEAR) if image.ndim == 3 else None)


def usable_samples(segmentation: Segmentation, shape: Shape, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which of `sample_points` lie on the image, in the iris region, and clear of noise."""
    clear = iris_region(segmentation, shape) if segmentation.region else None
    if clear is None:
        # Every sample is in the ring by construction, so only the lids can hide it.
        clear = between_lids(segmentation, shape)
    if segmentation.noise:
        clear = clear > segmentation.noise.pixels()
    return cv2.remap(clear.view(np.uint8), x, y, cv2.INTER_NEAREST).view(bool)
