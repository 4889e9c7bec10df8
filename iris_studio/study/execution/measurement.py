"""What is kept of one trial. Threads here and workers on a cluster make it alike."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from iris_studio.analysis.templates import Encoded
from iris_studio.evaluation.rates import Rates, rates
from iris_studio.recognition.matcher import Encoder
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.protocol import Protocol
from iris_studio.recognition.pairs.reducers import Tally

Sides = dict[Encoder, Side]
"""One layer's templates under one distortion."""


class Measurement(NamedTuple):
    rates: Rates
    matched: Rates
    """Without the pairs that have a failed image."""
    failed: int
    """The images that failed on either side."""

    @classmethod
    def of(cls, tally: Tally, side: Side, other: Side | None = None) -> Measurement:
        """From `tally_pairs` of these sides."""
        histograms = tally.genuine, tally.imposter
        failed_pairs = side.protocol.failed_pairs(*histograms, ordered=other is not None)
        failures = side.failures if other is None else side.failures | other.failures
        return cls(rates(*histograms, failed_pairs), rates(*histograms), int(np.count_nonzero(failures)))


def sides_of(*parts: Encoded, protocol: Protocol) -> Sides:
    """Each encoder's side, from the templates of all of the protocol's images."""
    sides = {}
    for encoder in parts[0].templates:
        made = {image: template for part in parts for image, template in part.templates[encoder].items()}
        sides[encoder] = Side.of([made.get(image) for image in range(len(protocol.eyes))], protocol)
    return sides
