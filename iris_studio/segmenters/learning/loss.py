"""How wrong the outliner is."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from iris_studio.segmenters.auto.maps import CURVES, IS_IRIS, LIMBUS, MIDDLE, NOISE, REGION, STEEPNESS, UPPER_LID


def batched(samples: Sequence[Sequence[np.ndarray]]) -> list[Tensor]:
    """One tensor for each field of the samples."""
    return [torch.from_numpy(np.array(field)) for field in zip(*samples, strict=True)]


def outliner_loss(output: Tensor, targets: Sequence[Tensor], *, region_weight: float = 0.3) -> Tensor:
    """The mean loss of a (batch, 13, 32, 32) output against `batched` Targets."""
    depths, noise, region, on_image, is_iris = targets
    output, counted = output.contiguous(), is_iris[:, None, None]
    # What a lid hides still counts, but less; lids matter most where they cross the iris.
    visible = torch.sigmoid(2 * depths[:, UPPER_LID:].amin(1) + 1)
    on_iris = torch.sigmoid(depths[:, LIMBUS] + 2)
    weights = torch.stack([0.3 + 0.7 * visible] * 2 + [0.1 + 0.9 * on_iris] * 2, 1)
    weights = weights * (counted * (0.15 + 0.85 * on_image))[:, None]
    sides = _entropy(output[:, CURVES], torch.sigmoid(STEEPNESS * depths))
    misses = functional.smooth_l1_loss(output[:, CURVES], STEEPNESS * depths, reduction="none", beta=0.1)
    curves = (weights * (sides + 0.5 * misses * (depths.abs() < 1.2))).sum(1).mean()

    def by_quarters(channels: slice, target: Tensor) -> Tensor:
        return _entropy(output[:, channels], functional.pixel_unshuffle(target[:, None], 2)).mean(1)

    masks = 0.8 * by_quarters(NOISE, noise) * on_iris * (0.2 + 0.8 * visible) + region_weight * by_quarters(
        REGION, region
    )
    votes = output[:, IS_IRIS, MIDDLE, MIDDLE]
    return curves + (masks * counted * on_image).mean() + 0.06 * _entropy(votes, counted.expand_as(votes)).mean()


def _entropy(logits: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
