"""Tests guessed identities against the scores, so that a wrong guess gives a message and not an EER.

The test matches a sample of the eyes in its own way, so no feature, setting or what-if can fail it. A layer could, by
cutting half of each eye's captures short, say. So what the layer's boundaries suggest is tried again with the default
segmenter's.
"""

from collections.abc import Mapping
from contextlib import suppress
from enum import IntEnum

import numpy as np

from iris_studio.analysis.stored_scores import load_arrays
from iris_studio.analysis.templates import Reader, content_key, encode_entries
from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.evaluation.rates import Rates
from iris_studio.geometry.segmentation import Entry, usable
from iris_studio.project.contents import Contents
from iris_studio.project.store import cache
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, stream_pairs
from iris_studio.recognition.pairs.protocol import GENUINE, OUT, Protocol, linked_sets

SUSPECT_EER = 0.2
"""Two eyes under each name give an EER of a third, or more."""

_SAMPLE, _FEWEST_EYES, _RUN = 200, 16, 3
SURE = 5.5
"""Standard deviations under the imposters' median at which two captures surely show one eye."""
_VOUCHED = 2 / 3
"""The share of the captures that must have a sure match for their sets to mean anything."""
STRANGERS = 0.15
"""Strangers score within this share of the way from the imposters' median to that of matching captures."""
_UNRELATED = 0.6
"""The share of the imposter pairs that unrelated captures beat on average, at most. Chance gives half."""
_SPLIT = 1 / 3
"""The share of an eye's pairs that must lie between its sets. Two sets of one size give over a half."""
_FEWEST_PAIRS = 20


class Evidence(IntEnum):
    UNCLEAR = 0
    WHOLE = 1
    """In most eyes, the captures that match anything match each other."""
    SPLIT = 2
    """In most eyes they fall into sets, which are strangers to each other."""
    UNRELATED = 3
    """An eye's captures are no more alike than any two images."""


_MESSAGES = {
    Evidence.SPLIT: "Most of the eyes hold captures of several, as when left and right are merged or a folder of many "
    "people is taken for one eye.",
    Evidence.UNRELATED: "An eye's captures are no more alike than those of different eyes.",
}


def suspect(contents: Contents, matched: Rates) -> bool:
    """Whether these rates, over the matched pairs, are a reason to ask `identity_doubt`."""
    return contents.identity_rule.guessed and (matched.eer or 0) >= SUSPECT_EER


def identity_doubt(
    read: Reader, contents: Contents, layer: str | None, protocol: Protocol, progress: Progress = silent
) -> str | None:
    """What to say in place of an EER if the protocol's eyes are not eyes; else None."""
    eyes = _sampled(protocol)
    found = {image: usable(contents.entry(layer, image)) for image in np.flatnonzero(eyes != OUT).tolist()}
    keys = [content_key(contents.images[image], shape) if shape else None for image, shape in found.items()]
    infos = [contents.images[image] for image in found]
    name = key(__name__, Matcher.of(), eyes, keys, [(info.digest, info.white) for info in infos])
    if (known := load_arrays(name, {"evidence": (np.int64, ())})) is not None:
        evidence = int(known["evidence"])
    else:
        evidence = _confirmed(read, found, eyes, lambda *_: progress(1, 1))
        cache.store(name, {"evidence": np.array(evidence, np.int64)})
    if evidence not in _MESSAGES:
        return None
    return (
        f"No error rates: the identities were guessed from the images' paths, and the scores contradict them. "
        f"{_MESSAGES[Evidence(evidence)]} State the identities with a naming scheme, a pattern or a table."
    )


def _sampled(protocol: Protocol) -> np.ndarray:
    """The eyes of a sample of the images. It takes runs of neighbours, which tend to be truly one eye's."""
    eyes = np.full_like(protocol.eyes, OUT)
    captures = [images for images in protocol.captures().values() if len(images) > 1]
    if captures:
        count = min(len(captures), max(_FEWEST_EYES, _SAMPLE * len(captures) // sum(map(len, captures))))
        for eye, index in enumerate(np.linspace(0, len(captures) - 1, count).round().astype(int)):
            images, runs = np.array(captures[index]), -(-_SAMPLE // (count * _RUN)) + 1
            starts = np.linspace(0, len(images) - _RUN, runs).round().astype(int)
            eyes[images.take(starts[:, None] + np.arange(_RUN), mode="clip")] = eye
    return eyes


def _confirmed(read: Reader, entries: Mapping[int, Entry | None], eyes: np.ndarray, progress: Progress) -> Evidence:
    if not any(entries.values()):  # As with outside scores in a project that has no layer.
        return _evidence(read, _segmented(read, list(entries), progress), eyes, progress)
    first = _evidence(read, entries, eyes, progress)
    if first not in _MESSAGES:
        return first
    second = _evidence(read, _segmented(read, list(entries), progress), eyes, progress)
    # Sure matches within sets stand unless the second opinion joins the sets. A mere lack of matches does not.
    return first if first == Evidence.SPLIT and second != Evidence.WHOLE else second


def _segmented(read: Reader, images: list[int], progress: Progress) -> dict[int, Entry | None]:
    from iris_studio.segmenters.registry import segment_image

    def segment(image: int) -> Entry | None:
        with suppress(StudioError):
            return segment_image(read(image))
        return None

    return dict(zip(images, map_threads(segment, images, progress, chunk=4), strict=True))


def _evidence(read: Reader, entries: Mapping[int, Entry | None], eyes: np.ndarray, progress: Progress) -> Evidence:
    matcher = Matcher.of()
    templates = encode_entries(read, entries, [matcher.encoder], progress=progress).templates[matcher.encoder]
    if len(templates) <= len(entries) / 2:
        return Evidence.UNCLEAR
    side = Side.of([templates.get(image) for image in range(len(eyes))], eyes)
    pairs = np.concatenate(list(stream_pairs(matcher, side, progress)))
    first, second, scores = pairs[pairs[:, 2] < matcher.feature.levels].T
    genuine = side.protocol.kinds(first, second) == GENUINE
    imposters = np.sort(scores[~genuine])
    if len(imposters) < _FEWEST_PAIRS:
        return Evidence.UNCLEAR

    low, median = np.quantile(imposters, [0.16, 0.5])
    sure = scores < median - SURE * (median - low)
    # A capture that surely matches another has good boundaries, so it cannot blame them for a poor score.
    sets = np.full(len(eyes), -1)
    for number, images in enumerate(linked_sets(first[sure], second[sure])):
        sets[images] = number
    judged = genuine & (sets[first] >= 0) & (sets[second] >= 0)
    if np.count_nonzero(sets >= 0) > _VOUCHED * len(side) and judged.any():
        apart = judged & (sets[first] != sets[second])
        own, between = (np.bincount(eyes[first[chosen]], minlength=eyes.max() + 1) for chosen in (judged, apart))
        if np.count_nonzero(between > _SPLIT * own) <= np.count_nonzero(own) / 2:
            return Evidence.WHOLE
        if median - np.median(scores[apart]) <= STRANGERS * (median - np.median(scores[sure])):
            return Evidence.SPLIT
    beaten = 1 - np.searchsorted(imposters, scores[genuine]) / len(imposters)
    if len(beaten) < _FEWEST_PAIRS:
        return Evidence.UNCLEAR
    standard_error = beaten.std() / np.sqrt(len(beaten))
    return Evidence.UNRELATED if beaten.mean() - standard_error <= _UNRELATED else Evidence.UNCLEAR
