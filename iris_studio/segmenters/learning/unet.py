"""The architecture of both of `auto`'s networks."""

from __future__ import annotations

from itertools import pairwise

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional


class UNet(nn.Module):
    """Maps (batch, planes, rows, columns) to (batch, maps, rows / 4, columns / 4).

    Parameters
    ----------
    planes, maps
        The channels of the input and of the output.
    widths
        The channels at each level. The first level has half of the input's resolution, and each further one half again.
    norms
        Whether a batch norm follows each convolution, as training from scratch needs. A file holds them folded in.
    """

    def __init__(self, planes: int, widths: tuple[int, ...], maps: int, *, norms: bool = False) -> None:
        super().__init__()

        def block(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
            convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2, bias=not norms)
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs) if norms else nn.Identity(), nn.ReLU(True))

        blocks = [block(planes, widths[0], stride=2, kernel=6)]
        for narrow, wide in pairwise(widths):
            blocks += [block(narrow, wide, stride=2), block(wide, wide)]
        for wide, narrow in pairwise(widths[:0:-1]):
            blocks += [block(wide, narrow), block(narrow, narrow)]
        self.blocks = nn.ModuleList([*blocks, block(widths[1], widths[1])])
        self.head = nn.Conv2d(widths[1], maps, 3, padding=1)
        self.levels = len(widths) - 1
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def from_onnx(cls, proto: onnx.ModelProto) -> UNet:
        """The network in an exported file. The shapes of its weights tell its size."""
        weights = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in proto.graph.initializer}
        levels = (len(weights) // 2) // 4
        widths = tuple(len(weights[f"blocks.{2 * level}.0.bias"]) for level in range(levels + 1))
        network = cls(weights["blocks.0.0.weight"].shape[1], widths, len(weights["head.bias"]))
        network.load_state_dict(weights)
        return network

    def store_in(self, proto: onnx.ModelProto) -> None:
        """Replace the weights of the file that this network came from."""
        weights = self.state_dict()
        for each in proto.graph.initializer:
            each.CopyFrom(onnx.numpy_helper.from_array(weights[each.name].numpy(), each.name))

    def forward(self, planes: Tensor) -> Tensor:
        blocks = iter(self.blocks)
        features = next(blocks)(planes.contiguous(memory_format=torch.channels_last))
        skipped = []
        for _ in range(self.levels):
            features = next(blocks)(features)
            features = next(blocks)(features)
            skipped.append(features)
        for skip in skipped[-2::-1]:
            features = functional.interpolate(next(blocks)(features), scale_factor=2, mode="bilinear")
            features = next(blocks)(features + skip)
        return self.head(next(blocks)(features))
