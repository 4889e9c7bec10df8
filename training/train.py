"""Trains one of the two networks, on one core: `python -m training.train finder|outliner`. Needs the extra `learn`."""

import argparse
import copy
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from iris_studio.base.resources import resource
from iris_studio.segmenters.auto.crops import CLOSE_UP, PLANES
from iris_studio.segmenters.auto.maps import CHANNELS
from iris_studio.segmenters.learning.loss import batched, outliner_loss
from iris_studio.segmenters.learning.unet import UNet
from training import examples
from training.draws import Random

POOL = 4000
"""Painting costs more than learning from a sample, so each picture stays in a pool and is seen several times."""
FRESH = 1
"""Pictures painted for each step."""
LEARNING_RATE = 4e-3
WARM_UP, COOL_DOWN = 100, 0.6
"""The steps over which the rate rises, and the share of all steps over which it falls to 0."""


class Recipe(NamedTuple):
    widths: tuple[int, ...]
    maps: int
    picture: Callable[[Random], examples.Picture]
    sample: Callable[[examples.Picture, Random], Sequence[np.ndarray]]
    loss: Callable[[Tensor, Sequence[Tensor]], Tensor]
    batch: int
    steps: int


def finder_loss(output: Tensor, targets: Sequence[Tensor]) -> Tensor:
    nearness, circle = targets[0][:, 0], targets[0][:, 1:]
    entropy = functional.binary_cross_entropy_with_logits(output[:, 0], nearness, reduction="none")
    focal = (entropy * (torch.sigmoid(output[:, 0]) - nearness).abs()).sum((1, 2)) / (nearness.sum((1, 2)) + 4)
    shares = nearness / (nearness.sum((1, 2), keepdim=True) + 1e-3)
    return focal.mean() * 2 + ((output[:, 1:] - circle).abs().sum(1) * shares).sum((1, 2)).mean()


RECIPES = {
    "finder": Recipe((16, 16, 32, 64), 4, examples.finder_picture, examples.finder_sample, finder_loss, 32, 7000),
    "outliner": Recipe(
        (16, 32, 48, 64, 96), CHANNELS, examples.outliner_picture, examples.outliner_sample, outliner_loss, 20, 26_000
    ),
}


class Optimiser:
    """Muon for the hidden convolutions, and AdamW for the rest."""

    def __init__(self, network: UNet) -> None:
        self.network = network
        self.kernels = [block[0].weight for block in network.blocks]
        # Muon takes matrices. These share their memory with the kernels.
        self.matrices = [kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1) for kernel in self.kernels]
        others = [each for each in network.parameters() if all(each is not kernel for kernel in self.kernels)]
        self.parts = [
            torch.optim.Muon(self.matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0, fused=True),
        ]

    def step(self, loss: Tensor, rate: float) -> None:
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).reshape(matrix.shape)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def export(network: UNet, path: Path) -> None:
    """Write the network as ONNX, with its batch norms folded into the convolutions."""
    folded = copy.deepcopy(network).eval()
    for block in folded.blocks:
        block[0], block[1] = nn.utils.fuse_conv_bn_eval(block[0], block[1]), nn.Identity()
    sample, free = torch.zeros(1, PLANES, CLOSE_UP, CLOSE_UP), {"planes": {2: "rows", 3: "columns"}}
    torch.onnx.export(
        folded, (sample,), path, input_names=["planes"], dynamic_axes=free, opset_version=17, dynamo=False
    )


def batches(recipe: Recipe, random: Random) -> Iterator[list[Tensor]]:
    pool = deque((recipe.picture(random) for _ in range(POOL // 4)), POOL)
    while True:
        pool.extend(recipe.picture(random) for _ in range(FRESH))
        yield batched([recipe.sample(pool[index], random) for index in random.choice(len(pool), recipe.batch)])


def train(recipe: Recipe, seed: int, out: Path, checkpoint: Path | None, bfloat16: bool) -> None:
    torch.manual_seed(seed)
    network = UNet(PLANES, recipe.widths, recipe.maps, norms=True)
    done = 0
    if checkpoint and checkpoint.exists():
        with np.load(checkpoint) as saved:
            network.load_state_dict({name: torch.from_numpy(saved[name]) for name in network.state_dict()})
            done = int(saved["step"])
    optimiser, losses = Optimiser(network), []
    steps = range(done + 1, recipe.steps + 1)
    for step, (planes, *targets) in zip(steps, batches(recipe, np.random.default_rng([seed, done])), strict=False):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            output = network(planes)
        loss = recipe.loss(output.float(), targets)
        optimiser.step(loss, LEARNING_RATE * min((step - done) / WARM_UP, 1, (1 - step / recipe.steps) / COOL_DOWN))
        losses.append(loss.item())
        if step % 500 == 0 or step == recipe.steps:
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}, {time.process_time():.0f} CPU s", flush=True)
            export(network, out)
            if checkpoint:
                with checkpoint.open("wb") as file:
                    np.savez(file, step=step, **network.state_dict())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="by default, the weights that the product uses")
    parser.add_argument("--checkpoint", type=Path, help="a file to save progress in, and to go on from")
    parser.add_argument("--bfloat16", action="store_true", help="faster on processors that have it, slower on others")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    chosen = RECIPES[options.network]
    out = options.out or resource(f"auto_{options.network}.onnx")
    train(chosen._replace(steps=options.steps or chosen.steps), options.seed, out, options.checkpoint, options.bfloat16)
