"""The architecture of both of `auto`'s networks."""

from itertools import pairwise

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

        def block(inputs: int, outputs: int) -> nn.Sequential:
            convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=not norms)
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs) if norms else nn.Identity(), nn.ReLU(True))

        blocks = [block(4 * planes, widths[0])]
        for narrow, wide in pairwise(widths):
            blocks += [block(narrow, wide), block(wide, wide)]
        for wide, narrow in pairwise(widths[:0:-1]):
            blocks += [block(wide, narrow), block(narrow, narrow)]
        self.blocks = nn.ModuleList([*blocks, block(widths[1], widths[1])])
        self.head = nn.Conv2d(widths[1], maps, 3, padding=1)
        self.levels = len(widths) - 1

    def forward(self, planes: Tensor) -> Tensor:
        blocks = iter(self.blocks)
        features = next(blocks)(functional.pixel_unshuffle(planes, 2).contiguous(memory_format=torch.channels_last))
        skipped = []
        for _ in range(self.levels):
            features = next(blocks)(functional.avg_pool2d(features, 2))
            features = next(blocks)(features)
            skipped.append(features)
        for skip in skipped[-2::-1]:
            features = functional.interpolate(next(blocks)(features), scale_factor=2, mode="bilinear")
            features = next(blocks)(features + skip)
        return self.head(next(blocks)(features))
