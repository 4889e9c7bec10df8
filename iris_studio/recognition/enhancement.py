"""Adaptive histogram equalisation with no clip limit."""

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.rubber_sheet import ROWS, Texture

TILE_WIDTH = 40


def enhance(texture: Texture) -> Texture:
    """Even out the contrast around the iris. The tiles are USIT's for an eye image 320 pixels wide."""
    pixels = equalise(texture.pixels, TILE_WIDTH, ROWS)
    if texture.colour is None:
        return Texture(pixels, texture.usable)
    hues = cv2.cvtColor(texture.colour, cv2.COLOR_RGB2YCrCb)[..., 1:]
    return Texture(pixels, texture.usable, cv2.cvtColor(np.dstack([pixels, hues]), cv2.COLOR_YCrCb2RGB))


def equalise(pixels: np.ndarray, tile_width: int, tile_height: int) -> np.ndarray:
    """Map each pixel by the cumulative histograms of the tiles around it, blended bilinearly."""
    return _equalise(np.ascontiguousarray(pixels), tile_width, tile_height)


@kernel
def _tile_maps(pixels: np.ndarray, tile_width: int, tile_height: int) -> np.ndarray:
    height, width = pixels.shape
    maps = np.empty((-(-height // tile_height), -(-width // tile_width), 256), np.float32)
    for row in range(maps.shape[0]):
        for column in range(maps.shape[1]):
            tile = pixels[row * tile_height :, column * tile_width :][:tile_height, :tile_width]
            counts = np.zeros(256, np.int32)
            for y in range(tile.shape[0]):
                for x in range(tile.shape[1]):
                    counts[tile[y, x]] += 1
            below = 0
            for grey in range(256):
                below += counts[grey]
                maps[row, column, grey] = np.rint(255 * below / tile.size)
    return maps


@kernel
def _neighbours(at: int, size: int, tiles: int) -> tuple[int, int, float]:
    """The tiles whose centres lie on either side of a pixel, and the second one's weight."""
    position = min(max(at / size - 0.5, 0.0), tiles - 1.0)
    return int(position), min(int(position) + 1, tiles - 1), position - int(position)


@kernel
def _equalise(pixels: np.ndarray, tile_width: int, tile_height: int) -> np.ndarray:
    maps = _tile_maps(pixels, tile_width, tile_height)
    result = np.empty_like(pixels)
    columns = [_neighbours(x, tile_width, maps.shape[1]) for x in range(pixels.shape[1])]
    for y in range(pixels.shape[0]):
        top, bottom, down = _neighbours(y, tile_height, maps.shape[0])
        above, below = maps[top], maps[bottom]
        for x, (left, right, across) in enumerate(columns):
            grey = pixels[y, x]
            upper = above[left, grey] + across * (above[right, grey] - above[left, grey])
            lower = below[left, grey] + across * (below[right, grey] - below[left, grey])
            result[y, x] = np.rint(upper + down * (lower - upper))
    return result
