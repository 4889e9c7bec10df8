"""Goes on training the shipped outliner, on a few real images."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import onnx
import torch

from iris_studio.base.parallel import Progress
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.segmenters.auto.crops import CLOSE_UP, input_planes
from iris_studio.segmenters.learning.loss import batched, outliner_loss
from iris_studio.segmenters.learning.samples import FINE_CELLS, Placement, outliner_targets, wrong_guess
from iris_studio.segmenters.learning.unet import UNet

_BATCH = 8
_LEARNING_RATE = 4e-4
_WARM_UP = 20
_WRONG_GUESSES = 0.08
"""The share of samples that are of no iris, so that the outliner does not learn to accept whatever it is shown."""
_LARGEST_RADIUS = 70
"""Pixels. A larger iris is shrunk to this, which is still more than a close-up shows."""


@dataclass(frozen=True, slots=True)
class Labelled:
    """An image and its masks, shrunk by `scale`. The curves keep the full image's coordinates."""

    image: np.ndarray
    curves: Segmentation
    noise: np.ndarray
    region: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, curves: Segmentation, noise: np.ndarray, region: np.ndarray) -> Labelled:
        """From a uint8 grey or RGB image, and boolean masks of its size."""
        full = np.array(image.shape[1::-1])
        size = np.ceil(full * min(_LARGEST_RADIUS / curves.limbus.radius, 1)).astype(int)
        image, noise, region = (
            cv2.resize(each, size.tolist(), interpolation=cv2.INTER_AREA)
            for each in (image, noise * np.uint8(255), region * np.uint8(255))
        )
        return cls(image, curves, noise, region, size / full)


def tuned(outliner: bytes, examples: Sequence[Labelled], steps: int, progress: Progress, *, free_region: bool) -> bytes:
    """The ONNX file `outliner` after `steps` more steps of training. The same arguments give the same samples."""
    proto, random = onnx.load_from_string(outliner), np.random.default_rng(0)
    network = UNet.from_onnx(proto)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.98), fused=True)
    for step in range(1, steps + 1):
        planes, *targets = batched([_sample(examples[index], random) for index in random.choice(len(examples), _BATCH)])
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(step / _WARM_UP, 1 - (step - 1) / steps)
        optimiser.zero_grad()
        outliner_loss(network(planes), targets, region_weight=3 if free_region else 0.3).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        progress(step, steps)
    network.store_in(proto)
    return proto.SerializeToString()


def _sample(example: Labelled, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    limbus, tilt, wrong = example.curves.limbus, random.normal(0, 0.1), random.random() < _WRONG_GUESSES
    placement = wrong_guess(limbus, tilt, random) if wrong else Placement.close_up(limbus, 0.05, tilt, random)
    shrunk = Placement((placement.centre + 0.5) * example.scale - 0.5, placement.axes * example.scale[:, None])
    x, y = shrunk.points(CLOSE_UP) + 0.5
    on_image = (x >= 0) & (x <= example.image.shape[1]) & (y >= 0) & (y <= example.image.shape[0])
    tones = np.rint(255 * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.2))).astype(np.uint8)
    planes = input_planes(cv2.LUT(shrunk.cut(example.image, CLOSE_UP), tones), on_image)
    noise, region = (shrunk.cut(mask, FINE_CELLS) for mask in (example.noise, example.region))
    return planes, *outliner_targets(placement, example.curves, noise, region, on_image, is_iris=not wrong)
