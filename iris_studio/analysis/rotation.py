"""What the range of the search for rotation does to the error rates."""

from collections.abc import Sequence

import numpy as np

from iris_studio.base.parallel import Progress, silent
from iris_studio.evaluation.rates import Rates, rates
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.rotation import shift_range_histograms


def shift_range_rates(
    matcher: Matcher,
    side: Side,
    ranges: Sequence[int],
    rotations: np.ndarray | None = None,
    progress: Progress = silent,
) -> list[Rates]:
    """The rates of `shift_range_histograms`, with the side's failed images counted."""
    histograms = shift_range_histograms(matcher, side, ranges, rotations, progress)
    return [rates(*pair, side.protocol.failed_pairs(*pair)) for pair in histograms]
