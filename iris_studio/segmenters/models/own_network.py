"""A user's own image-to-mask or image-to-classes network: how to feed it, and how to read its answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from iris_studio.base.networks import Network
from iris_studio.base.pixels import to_grey

SCALINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "0-1": lambda pixels: pixels / 255,
    "0-255": lambda pixels: pixels,
    "signed": lambda pixels: pixels / 127.5 - 1,
    "imagenet": lambda pixels: (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225),
    "standardised": lambda pixels: (pixels - pixels.mean()) / (pixels.std() + 1e-6),
}
"""From float (height, width, channels) pixels, 0 to 255, to what a network was trained on."""
_LONGEST_FREE_SIDE = 1024


@dataclass(frozen=True, slots=True)
class Feed:
    """How an image becomes the network's input."""

    size: tuple[int, int] | None
    """The (width, height) that it is stretched to. With None, its own, in multiples of 32 and at most 1,024."""
    scaling: str
    bgr: bool
    channels: int
    channels_last: bool

    def __call__(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        step = 32 * max(max(height, width) / _LONGEST_FREE_SIDE, 1)
        size = self.size or (32 * max(round(width / step), 1), 32 * max(round(height / step), 1))
        method = cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR
        pixels = np.atleast_3d(cv2.resize(to_grey(image) if self.channels == 1 else image, size, interpolation=method))
        pixels = np.broadcast_to(pixels, (*pixels.shape[:2], self.channels))
        scaled = SCALINGS[self.scaling](pixels.astype(np.float32))[..., :: -1 if self.bgr else 1]
        return scaled if self.channels_last else scaled.transpose(2, 0, 1)


@dataclass(frozen=True, slots=True)
class IrisClass:
    """Which part of the network's output is the iris."""

    number: int
    """A channel, counted from 0; or with the rule “label”, a value in the one channel."""
    rule: str
    """The iris is where the channel is “highest”, a “probability” over 0.5, a “logit” over 0, or that “label”."""

    def mask(self, scores: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The boolean iris mask of an image of this shape, from `class_scores`."""
        if self.rule == "label":
            lead = (scores[0] == self.number) - 0.5
        elif self.rule == "highest":
            lead = scores[self.number] - np.delete(scores, self.number, axis=0).max(axis=0)
        else:
            lead = scores[self.number] - (0.5 if self.rule == "probability" else 0)
        return cv2.resize(lead.astype(np.float32), (shape[1], shape[0])) > 0


def class_scores(output: np.ndarray) -> np.ndarray:
    """A network's output as float32 (channels, rows, columns). The channels are taken to be its shortest axis."""
    scores = np.squeeze(output).astype(np.float32)
    if scores.ndim not in (2, 3):
        raise ValueError(f"its output has the shape {output.shape}, which is no mask")
    if scores.ndim == 2:
        return scores[None]
    return scores.transpose(2, 0, 1) if scores.shape[2] < scores.shape[0] else scores


@dataclass(frozen=True, slots=True)
class OwnNetwork:
    network: Network
    feed: Feed
    iris: IrisClass

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """The boolean (height, width) iris mask of a uint8 grey or RGB image."""
        return self.iris.mask(class_scores(self.network(self.feed(image))), image.shape)

    def __str__(self) -> str:
        size = "{} × {}".format(*self.feed.size) if self.feed.size else "the image's size"
        return f"{size}, scaling {self.feed.scaling}{', BGR' * self.feed.bgr}, iris class {self.iris.number}"
