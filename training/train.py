"""Trains one of the two networks, on one core: `python -m training.train finder|outliner`. Needs PyTorch."""

import argparse
import copy
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from iris_studio.base.resources import resource
from iris_studio.segmenters.learning.unet import UNet
from training import examples

BATCH = 16
POOL = 3000
"""Painting costs more than a training step, so each picture stays in a pool and is seen several times."""
FRESH = 2
STEEPNESS = 2.0
"""Logits per cell of depth inside a boundary."""


def export(network: UNet, path: Path) -> None:
    """Write the network as ONNX, with its batch norms folded into the convolutions."""
    folded = copy.deepcopy(network).eval()
    for block in folded.blocks:
        block[0], block[1] = nn.utils.fuse_conv_bn_eval(block[0], block[1]), nn.Identity()
    sample = torch.zeros(1, folded.blocks[0][0].in_channels // 4, 128, 128)
    free = {"planes": {2: "rows", 3: "columns"}}
    torch.onnx.export(folded, (sample,), path, input_names=["planes"], dynamic_axes=free, dynamo=False)


def outliner_loss(output: Tensor, target: Tensor) -> Tensor:
    depths, noise, has_iris, framed = target[:, :4], target[:, 4], target[:, 5], target[:, 6]
    entropy = functional.binary_cross_entropy_with_logits
    # What a lid hides still counts, but less; lids matter most where they cross the iris.
    visible = torch.sigmoid(2 * torch.minimum(depths[:, 2], depths[:, 3]) + 1)
    on_iris = torch.sigmoid(depths[:, 1] + 2)
    weights = torch.stack([0.3 + 0.7 * visible] * 2 + [0.1 + 0.9 * on_iris] * 2, 1)
    weights = weights * (has_iris * (0.15 + 0.85 * framed))[:, None]
    sides = entropy(output[:, :4], torch.sigmoid(STEEPNESS * depths), reduction="none")
    misses = functional.smooth_l1_loss(output[:, :4], STEEPNESS * depths, reduction="none", beta=0.1)
    curves = (weights * (sides + 0.5 * misses * (depths.abs() < 1.2))).sum(1).mean()
    lashes = (entropy(output[:, 4], noise, reduction="none") * has_iris * on_iris * framed).mean()
    return curves + 0.6 * lashes + 0.05 * entropy(output[:, 5, 8:24, 8:24], has_iris[:, 8:24, 8:24])


def finder_loss(output: Tensor, target: Tensor) -> Tensor:
    nearness = target[:, 0]
    entropy = functional.binary_cross_entropy_with_logits(output[:, 0], nearness, reduction="none")
    focal = (entropy * (torch.sigmoid(output[:, 0]) - nearness).abs()).sum((1, 2)) / (nearness.sum((1, 2)) + 4)
    shares = nearness / (nearness.sum((1, 2), keepdim=True) + 1e-3)
    return focal.mean() * 2 + ((output[:, 1:] - target[:, 1:]).abs().sum(1) * shares).sum((1, 2)).mean()


RECIPES = {
    "finder": ((12, 16, 32, 48), 4, examples.wide_picture, examples.finder_example, finder_loss, 3500),
    "outliner": ((16, 24, 40, 56, 64), 6, examples.close_picture, examples.outliner_example, outliner_loss, 6000),
}


def batches(name: str, random: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
    _, _, picture, example, _, _ = RECIPES[name]
    pool = [picture(random) for _ in range(200)]
    while True:
        pool = [*pool[FRESH - POOL :], *(picture(random) for _ in range(FRESH))]
        planes, targets = zip(*(example(pool[index], random) for index in random.choice(len(pool), BATCH)), strict=True)
        yield torch.from_numpy(np.array(planes)), torch.from_numpy(np.array(targets))


def train(name: str, steps: int | None, seed: int, out: Path) -> None:
    widths, outputs, _, _, loss_of, default_steps = RECIPES[name]
    steps = steps or default_steps
    torch.manual_seed(seed)
    network = UNet(2, widths, outputs, norms=True).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 5e-3, total_steps=steps, pct_start=0.05, anneal_strategy="linear"
    )
    losses = []
    for step, (planes, targets) in zip(range(1, steps + 1), batches(name, np.random.default_rng(seed)), strict=False):
        loss = loss_of(network(planes), targets)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 250 == 0 or step == steps:
            print(f"step {step}: loss {np.mean(losses[-250:]):.4f}, {time.process_time():.0f} CPU s", flush=True)
            export(network, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="by default, the weights that the product uses")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    train(options.network, options.steps, options.seed, options.out or resource(f"auto_{options.network}.onnx"))
