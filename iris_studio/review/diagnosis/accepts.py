"""Why imposter pairs are accepted at a strict threshold.

Any threshold lets its share of the imposters through, and nearly any change would send those back. So a cure counts
only for an image that is in more of them than chance allows.
"""

import math

import numpy as np
from scipy.special import pdtrc

from iris_studio.base.parallel import Progress, part_of
from iris_studio.evaluation.rates import STRICT_FAR
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.pairs.reducers import CLOSEST
from iris_studio.review.diagnosis.flaws import SLIGHT, Flaws
from iris_studio.review.diagnosis.identities import Identities
from iris_studio.review.diagnosis.results import Explanation, Pair
from iris_studio.review.diagnosis.trials import Boundaries, Trials

_CHANCE = "Chance, as far as can be told: any threshold lets some imposters through."
_BY_CHANCE = 0.01
"""The number of images in the whole set that chance alone may make suspects."""
_SENT_BACK = 2.0
"""In standard deviations of the imposters."""


def strict_accepts(gallery: Gallery) -> tuple[float, list[Pair]]:
    """A FAR, and the imposter pairs that its threshold accepts.

    It is 0.01%, or else the nearest power of ten that lets from 1 to CLOSEST pairs through.
    """
    tally, pairs = gallery.tally(), gallery.protocol.pair_counts()[1]
    least, most = math.ceil(math.log10(1 / pairs)), math.floor(math.log10(CLOSEST / pairs))
    far = 10.0 ** min(max(round(math.log10(STRICT_FAR)), least), most, -1)
    first_refused = np.searchsorted(np.cumsum(tally.imposter), far * pairs, side="right")
    accepted = np.sort(tally.closest[tally.closest[:, 2] < first_refused, :2])
    return far, sorted(map(tuple, accepted.tolist()))


def explain_accepts(
    trials: Trials, flaws: Flaws, identities: Identities, pairs: list[Pair], progress: Progress
) -> dict[Pair, Explanation]:
    explained = {pair: Explanation("unknown", dict.fromkeys(pair, _CHANCE)) for pair in pairs}
    open_ = []
    for done, pair in enumerate(pairs):
        part_of(progress, 0, 0.3)(done, len(pairs))
        if all(map(trials.can_match, pair)):
            if found := identities.doubled(*pair):
                explained[pair] = found
            else:
                open_.append(pair)
    counts = np.bincount(np.array(open_, int).ravel(), minlength=len(trials.contents.images))
    shares = trials.gallery.protocol.pairs_of_images()[1]
    chance = pdtrc(np.maximum(counts - 1, 0), len(open_) * 2 * shares / shares.sum())
    frequent = (counts > 1) & (chance * np.count_nonzero(shares) < _BY_CHANCE)
    suspects = list(filter(trials.readable, np.flatnonzero(frequent).tolist()))
    trials.segment(suspects, part_of(progress, 0.3, 1))
    for pair in open_:
        for image in sorted(set(pair).intersection(suspects), key=lambda image: -counts[image]):
            if found := _cause(trials, flaws, image, sum(pair) - image):
                explained[pair] = found
                break
    return explained


def _cause(trials: Trials, flaws: Flaws, image: int, other: int) -> Explanation | None:
    before, choice = trials.compare(image, other), trials.choice(image)
    if choice and choice.improves:
        after = trials.compare(image, other, versions=(Boundaries.OTHER, Boundaries.OWN))
        if before.sigmas - after.sigmas > _SENT_BACK:
            text = f"Wrong: it scores {trials.shown(before)} against a stranger, or {trials.shown(after)} with the "
            return Explanation("boundaries", {image: f"{text}boundaries of {choice.best.source}."})
    if trials.masking and trials.readable(other):
        after = trials.compare(image, other, trials.masking, (Boundaries.REMASKED, Boundaries.REMASKED))
        if before.sigmas - after.sigmas > _SENT_BACK:
            text = (
                f"Its lids match a stranger's: it scores {trials.shown(before)}, or {trials.shown(after)} with masks."
            )
            return Explanation("occlusion", {image: text})
    sigmas, explanation = max(flaws.blur(image), flaws.occlusion(image), key=lambda flaw: flaw.sigmas)
    return explanation if sigmas >= SLIGHT else None
