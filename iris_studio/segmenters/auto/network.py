"""Runs a small U-Net of 3 × 3 convolutions. Arrays are float32 (channels, height, width)."""

from functools import cache

import cv2
import numpy as np

from iris_studio.base.kernels import fast_kernel
from iris_studio.base.resources import resource

STRIDE = 4
"""Input pixels to an output cell."""

Layer = tuple[np.ndarray, np.ndarray]


def run(name: str, planes: np.ndarray) -> np.ndarray:
    """The output of the network `name`. The input's sides must divide by 4 once, and by 2 for each further level."""
    layers = iter(_layers(name))
    levels = len(_layers(name)) // 4
    channels, height, width = planes.shape
    folded = planes.reshape(channels, height // 2, 2, width // 2, 2).transpose(0, 2, 4, 1, 3)
    features = convolve(folded.reshape(-1, height // 2, width // 2), next(layers))
    skipped = []
    for _ in range(levels):
        features = convolve(convolve(_halved(features), next(layers)), next(layers))
        skipped.append(features)
    for skip in skipped[-2::-1]:
        features = convolve(_doubled(convolve(features, next(layers))) + skip, next(layers))
    return convolve(convolve(features, next(layers)), next(layers), floor=-np.inf)


def chance(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


@cache
def _layers(name: str) -> list[Layer]:
    with np.load(resource(f"auto_{name}.npz")) as stored:
        return [
            (stored[f"weights{index}"].astype(np.float32), stored[f"bias{index}"].astype(np.float32))
            for index in range(len(stored) // 2)
        ]


def _halved(features: np.ndarray) -> np.ndarray:
    rows = features[:, ::2] + features[:, 1::2]
    return (rows[..., ::2] + rows[..., 1::2]) * np.float32(0.25)


def _doubled(features: np.ndarray) -> np.ndarray:
    return cv2.resize(np.ascontiguousarray(features.transpose(1, 2, 0)), None, fx=2, fy=2).transpose(2, 0, 1)


def convolve(features: np.ndarray, layer: Layer, floor: float = 0.0) -> np.ndarray:
    """Zero-padded, and then no lower than `floor`."""
    weights, bias = layer
    channels, height, width = features.shape
    # With rows laid end to end, each tap is one long shifted run. One column of zeros serves both sides.
    pitch = width + 1
    padded = np.zeros((channels, height + 4, pitch), np.float32)
    padded[:, 1 : height + 1, 1:] = features
    sums = np.empty((len(bias), -(-height * pitch // 8) * 8), np.float32)
    _accumulate(padded.reshape(channels, -1), weights, bias, pitch, np.float32(floor), sums)
    return sums[:, : height * pitch].reshape(-1, height, pitch)[..., :width]


@fast_kernel
def _accumulate(
    padded: np.ndarray, weights: np.ndarray, bias: np.ndarray, pitch: int, floor: np.float32, sums: np.ndarray
) -> None:
    """Two outputs at a time share the loads. Unlike BLAS, this starts no threads of its own."""
    for output in range(0, len(sums), 2):
        first, second = sums[output], sums[output + 1]
        for at in range(len(first)):
            first[at], second[at] = bias[output], bias[output + 1]
        for channel in range(len(padded)):
            above, level, below = padded[channel], padded[channel, pitch:], padded[channel, 2 * pitch :]
            u, v = weights[output, channel], weights[output + 1, channel]
            u0, u1, u2, u3, u4, u5, u6, u7, u8 = u[0], u[1], u[2], u[3], u[4], u[5], u[6], u[7], u[8]
            v0, v1, v2, v3, v4, v5, v6, v7, v8 = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]
            for at in range(len(first)):
                a, b, c = above[at], above[at + 1], above[at + 2]
                d, e, f = level[at], level[at + 1], level[at + 2]
                g, h, i = below[at], below[at + 1], below[at + 2]
                first[at] += u0 * a + u1 * b + u2 * c + u3 * d + u4 * e + u5 * f + u6 * g + u7 * h + u8 * i
                second[at] += v0 * a + v1 * b + v2 * c + v3 * d + v4 * e + v5 * f + v6 * g + v7 * h + v8 * i
        for at in range(len(first)):
            first[at], second[at] = max(first[at], floor), max(second[at], floor)
