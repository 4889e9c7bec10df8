"""A first look at the distributions, from a sample of the eyes, while all pairs are still being matched.

An `Estimate` is no `Verification`, so nothing that reports or keeps exact figures can take one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from iris_studio.analysis.identity_check import suspect
from iris_studio.analysis.outside_scores import outside_protocol, outside_side
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import Scored, template_key
from iris_studio.analysis.templates import encode_entries, find_unreadable, reader
from iris_studio.base.parallel import Progress, silent
from iris_studio.evaluation.rates import rates
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER, Protocol

FIRST_IMAGES, _FEWEST_IMAGES = 300, 60
_FIRST_PIXELS = 50_000_000
"""Large images are slow to read, so the first sample has fewer of them."""
_SECOND_SHARE = 1 / 6
"""Of the images. That is 3% of the pairs, which are matched again afterwards."""
_FEWEST_EYES = 20


@dataclass(frozen=True)
class Estimate:
    matcher: Matcher
    genuine: np.ndarray
    """(levels + 1,) the sample's matched genuine pairs at each score."""
    imposter: np.ndarray
    pairs: tuple[int, int]
    """The sample's genuine and imposter pairs, failed ones included."""
    images: int
    failed: int
    among: int
    """The images that the exact figures will be of."""
    eer: float | None
    """None if the exact one may cast doubt on guessed identities, which only the exact figures test."""

    @property
    def basis(self) -> str:
        return f"from {self.images:,} of {self.among:,} images"

    @property
    def eer_range(self) -> tuple[float, float] | None:
        """Where the exact EER is likely to lie."""
        return None if self.eer is None else _likely_range(self.eer, self.pairs[0], self.images)

    @property
    def eer_text(self) -> str | None:
        """`eer_range`, rounded outwards to the digits that its width bears out: “0.2–5%”, or “< 3%”."""
        if self.eer_range is None:
            return None
        low, high = self.eer_range
        digits = 2 if high < 3 * low else 1
        low_text, high_text = (
            f"{Context(digits, rounding).create_decimal(f'{100 * rate:.6g}'):f}"
            for rate, rounding in ((low, ROUND_FLOOR), (high, ROUND_CEILING))
        )
        return f"{low_text}–{high_text}%" if low else f"< {high_text}%"


class Estimator:
    """Estimates one scenario's figures: first from a few images, and from more once all are encoded."""

    def __init__(self, project: Project, contents: Contents, scenario: Scenario) -> None:
        self._project, self._contents, self._scenario = project, contents, scenario
        self.templates: dict[int, np.ndarray] = {}
        """Those that it has made, by image, for the exact figures to use."""
        protocol = scenario.pairing.protocol(contents)
        if scenario.scores is None:
            self._protocol = protocol.within(contents.covered(scenario.layer))
        else:
            self._protocol = outside_protocol(project, contents, scenario.scores, protocol)
        self._among = int(np.count_nonzero(self._protocol.paired))
        some = contents.images[:: len(contents.images) // 100 + 1]
        affordable = int(_FIRST_PIXELS / np.mean([image.width * image.height for image in some]))
        self._first = min(FIRST_IMAGES, max(_FEWEST_IMAGES, 0 if scenario.matcher.feature.slow else affordable))

    def first(self, start: Scored | None = None, progress: Progress = silent) -> Estimate | None:
        """None if the exact figures come about as soon, or the sample lacks a kind of pair. `start` lends templates."""
        if self._among < 3 * self._first:
            return None
        chosen = sampled(self._protocol, self._first)
        return self._of(chosen, self._lent(start, chosen) if start else {}, progress)

    def second(self, templates: Mapping[int, np.ndarray], progress: Progress = silent) -> Estimate | None:
        """From a larger sample, whose templates are among these. None unless it is much larger."""
        size = int(_SECOND_SHARE * self._among)
        return self._of(sampled(self._protocol, size), templates, progress) if size >= 2 * self._first else None

    def _lent(self, start: Scored, chosen: np.ndarray) -> dict[int, np.ndarray]:
        contents, scenario, gallery = self._contents, self._scenario, start.gallery
        if gallery.matcher.encoder != scenario.matcher.encoder or len(start.keys) != len(chosen):
            return {}
        return {
            image: gallery.templates[image]
            for image in np.flatnonzero(chosen & gallery.encoded).tolist()
            if start.keys[image] == template_key(contents, scenario, image, scenario.segmentation(contents, image))
        }

    def _of(self, chosen: np.ndarray, known: Mapping[int, np.ndarray], progress: Progress) -> Estimate | None:
        protocol = self._protocol.within(chosen)
        if self._scenario.scores is None:
            matcher, side = self._scenario.matcher, self._side(protocol, known, progress)
        else:
            matcher, side = outside_side(self._project, self._contents, self._scenario.scores, protocol)
        tally = tally_pairs(matcher, side, progress=progress)
        matched = rates(tally.genuine, tally.imposter)
        if matched.eer is None:
            return None
        whole = rates(tally.genuine, tally.imposter, side.protocol.failed_pairs(tally.genuine, tally.imposter))
        images, pairs = int(np.count_nonzero(side.protocol.paired)), (whole.genuine, whole.imposter)
        failed = images - len(side)
        found = Estimate(matcher, tally.genuine, tally.imposter, pairs, images, failed, self._among, whole.eer)
        highest = _likely_range(matched.eer, matched.genuine, len(side))[1]
        return replace(found, eer=None) if suspect(self._contents, replace(matched, eer=highest)) else found

    def _side(self, protocol: Protocol, known: Mapping[int, np.ndarray], progress: Progress) -> Side:
        contents, encoder, read = self._contents, self._scenario.matcher.encoder, reader(self._project, self._contents)
        images, readable = np.flatnonzero(protocol.paired).tolist(), protocol.paired
        lacking = {image: self._scenario.segmentation(contents, image) for image in images if image not in known}
        # Reading comes first, so that it goes on while the kernels are still being loaded.
        readable[list(find_unreadable(read, lacking, progress))] = False
        self.templates |= encode_entries(read, lacking, [encoder], progress=progress).templates[encoder]
        rows = [known.get(image, self.templates.get(image)) for image in range(len(readable))]
        return Side.of(rows, protocol.within(readable))


def sampled(protocol: Protocol, size: int) -> np.ndarray:
    """(images,) bool: about `size` of a protocol's images, such that each genuine pair is as likely to be among them.

    They are whole eyes, thinned evenly if few eyes would fill the sample. The same protocol gives the same sample.
    """
    dice, eyes, chosen = np.random.default_rng(0), protocol.eyes, np.zeros(len(protocol.eyes), bool)
    if protocol.listed:
        # Few of a list's imposter pairs would lie among whole eyes, so its pairs themselves are drawn.
        kinds = protocol.kinds(*protocol.listed.pairs.T)
        for rows in (np.flatnonzero(kinds == kind) for kind in (GENUINE, IMPOSTER)):
            chosen[protocol.listed.pairs[dice.choice(rows, min(size // 4, len(rows)), replace=False)]] = True
        return chosen
    numbers, captures = np.unique(eyes[protocol.paired], return_counts=True)
    order = dice.permutation(len(numbers))
    fitting = int(np.searchsorted(np.cumsum(captures[order]), size, side="right"))
    images = np.flatnonzero(np.isin(eyes, numbers[order[: max(fitting, _FEWEST_EYES)]]))
    chosen[dice.permutation(images)[:size]] = True
    return chosen


def _likely_range(eer: float, genuine_pairs: int, images: int) -> tuple[float, float]:
    """Wilson's interval at two standard deviations. With less than one error it starts at 0."""
    # One bad capture spoils all its pairs, so only pairs that share no image count as separate trials.
    trials = min(genuine_pairs, images // 2)
    errors = eer * trials
    reach = 2 * math.sqrt(errors * (1 - eer) + 1)
    return (errors + 2 - reach) / (trials + 4) * (errors >= 1), (errors + 2 + reach) / (trials + 4)
