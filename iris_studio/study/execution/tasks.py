"""The work itself, as functions of their arguments alone: threads here and workers on a cluster run the same ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from iris_studio.analysis.verification import distorted
from iris_studio.evaluation.rates import Rates, rates
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, Tally, row_blocks, tally_block
from iris_studio.recognition.rubber_sheet import Texture

Templates = list[np.ndarray | None]
"""One for each matcher, or None for each where the image failed."""


class Encoded(NamedTuple):
    """A layer's templates under one distortion and one matcher."""

    side: Side
    failures: np.ndarray
    """For each image of the project, whether it is included and yet has no template."""


class Measured(NamedTuple):
    rates: Rates
    failed: int

    @classmethod
    def of(cls, tally: Tally, *sides: Encoded) -> Measured:
        failed = np.count_nonzero(np.any([side.failures for side in sides], axis=0))
        return cls(rates(tally.genuine, tally.imposter), int(failed))


def encode_image(
    image: np.ndarray | None, segmentation: Segmentation | None, distortion: Distortion, matchers: Sequence[Matcher]
) -> Templates:
    """Matchers that unwrap alike share the texture."""
    segmentation = distorted(segmentation, distortion)
    if image is None or segmentation is None:
        return [None] * len(matchers)
    textures: dict[tuple[bool, bool], Texture] = {}
    templates: Templates = []
    for matcher in matchers:
        if (kind := (matcher.masks, matcher.enhance)) not in textures:
            textures[kind] = matcher.texture(image, segmentation)
        templates.append(matcher.encode(textures[kind]))
    return templates


def assemble(rows: Iterable[Templates], eyes: np.ndarray, included: np.ndarray) -> list[Encoded]:
    """From each image's templates to each matcher's side."""
    return [
        Encoded(Side.of(column, eyes), included & np.array([template is None for template in column]))
        for column in zip(*rows, strict=True)
    ]


def tally_share(matcher: Matcher, side: Side, other: Side | None = None, share: int = 0, shares: int = 1) -> Tally:
    """One of several like shares of the pairs, on one thread."""
    total = Tally.empty(matcher.feature.levels)
    for rows in row_blocks(matcher, side)[share::shares]:
        total.add(tally_block(matcher, side, rows, other))
    return total
