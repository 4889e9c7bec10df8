"""Eye images in memory: uint8, either (height, width) grey or (height, width, 3) RGB."""

import cv2
import numpy as np

from iris_studio.base.errors import StudioError


def checked_image(image: np.ndarray) -> np.ndarray:
    """The image itself. Any other kind of array raises StudioError, since its range of values cannot be known."""
    if not isinstance(image, np.ndarray):
        raise StudioError(f"An image must be a NumPy array, not {type(image).__name__}.")
    if image.dtype != np.uint8:
        raise StudioError(f"An image must be uint8, not {image.dtype}. Scale it to 0–255, and convert it.")
    if image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise StudioError(f"An image must have the shape (height, width) or (height, width, 3), not {image.shape}.")
    return image


def to_grey(image: np.ndarray) -> np.ndarray:
    """(height, width) uint8 from a grey or RGB image."""
    return image if checked_image(image).ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
