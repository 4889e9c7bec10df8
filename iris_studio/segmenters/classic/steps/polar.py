"""Polar images. Rows run outwards and columns clockwise from 3 o'clock."""

import cv2
import numpy as np

from iris_studio.geometry.boundaries import Point

COLUMNS = 256


def polar(image: np.ndarray, centre: Point, rays: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Sample at centre + radius · ray, as (radii, rays). Outside the image, its border repeats."""
    x, y = (
        np.outer(radii.astype(np.float32), rays[:, axis].astype(np.float32)) + float(centre[axis]) for axis in (0, 1)
    )
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def odd_gabor(radial: float, angular: float, *, tilt: float = 0) -> np.ndarray:
    """A kernel that answers to dark-to-bright outwards, with these sigmas and a wavelength of 4π rows."""
    rows, columns = round(2 * radial + 2 + 2 * angular * abs(tilt)), round(2 * angular)
    y, x = np.mgrid[-rows : rows + 1, -columns : columns + 1]
    across, along = y * np.cos(tilt) - x * np.sin(tilt), x * np.cos(tilt) + y * np.sin(tilt)
    return (np.exp(-((across / radial) ** 2 + (along / angular) ** 2) / 2) * np.sin(across / 2)).astype(np.float32)


def edge_response(unwrapped: np.ndarray, gabor: np.ndarray) -> np.ndarray:
    """Correlate with a kernel, wrapping in angle."""
    margin = gabor.shape[1] // 2
    wrapped = cv2.copyMakeBorder(unwrapped, 0, 0, margin, margin, cv2.BORDER_WRAP).astype(np.float32)
    return cv2.filter2D(wrapped, -1, gabor, borderType=cv2.BORDER_REPLICATE)[:, margin:-margin]


def harmonics(values: np.ndarray, highest: int) -> np.ndarray:
    """A closed curve with only its Fourier harmonics 0 to `highest`."""
    return np.fft.irfft(np.fft.rfft(values)[: highest + 1], len(values))


def along(unwrapped: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The value at the given row of each column."""
    return unwrapped[np.rint(rows).astype(np.intp).clip(0, len(unwrapped) - 1), np.arange(len(rows))]


def bearings(count: int) -> np.ndarray:
    """The angle of each column, in degrees."""
    return np.arange(count) * (360 / count)


def flanks(count: int, above: float, below: float) -> np.ndarray:
    """Which columns lie from `above` degrees over the horizontal to `below` degrees under it, on either side."""
    dip = np.degrees(np.arcsin(np.sin(np.radians(bearings(count)))))
    return (dip >= -above) & (dip <= below)
