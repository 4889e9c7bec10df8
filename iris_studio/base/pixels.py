"""Eye images in memory: uint8, either (height, width) grey or (height, width, 3) RGB."""

import cv2
import numpy as np


def to_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
