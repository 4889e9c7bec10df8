"""Pairs with their images' names and their scores, failed pairs included."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.formats.outside.pair_lists import ABSENT, PairList
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, map_blocks
from iris_studio.recognition.pairs.listed import ListedPairs
from iris_studio.recognition.pairs.protocol import GENUINE, IMPOSTER, NO_PAIR
from iris_studio.recognition.pairs.reducers import Block

MOST_LISTED = 100_000_000
"""Making a table of so many pairs takes about 7 GB."""
_KINDS = {
    "all": (GENUINE, IMPOSTER),
    "genuine": (GENUINE,),
    "imposter": (IMPOSTER,),
    "false_rejects": (GENUINE,),
    "false_accepts": (IMPOSTER,),
}


class ScoredPairs(NamedTuple):
    """Arrays of one length. With a gallery, the first image of a pair is its probe."""

    first: np.ndarray
    second: np.ndarray
    genuine: np.ndarray
    values: np.ndarray
    """As the matcher's scale has them; an outside matcher's as they were given. NaN where the pair failed."""
    accepted: np.ndarray


def scored_pairs(
    matcher: Matcher, side: Side, threshold: int, which: str = "all", progress: Progress = silent
) -> Iterator[ScoredPairs]:
    """Some of the protocol's pairs, a block at a time. `threshold` is a level, and `which` as for `pair_table`."""
    if which not in _KINDS:
        raise StudioError(f"There are no “{which}” pairs. Choose from: {', '.join(_KINDS)}; or list them by name.")
    if _KINDS[which] == (GENUINE,):
        side = _restricted(side, side.protocol.genuine_pairs())
    protocol, scale = side.protocol, matcher.scale

    def wanted(kinds: np.ndarray, accepted: np.ndarray) -> np.ndarray:
        chosen = np.isin(kinds, _KINDS[which])
        return chosen & (accepted != (kinds == GENUINE)) if which.startswith("false") else chosen

    def matched(block: Block) -> ScoredPairs:
        # The block leaves out the comparisons that an outside matcher failed on.
        kinds = protocol.kinds(block.first[:, None], block.second, ordered=protocol.gallery is not None)
        accepted = block.scores <= threshold
        rows, columns = cells = np.nonzero(wanted(kinds, accepted))
        distances = scale.distances[block.scores[cells]] if block.distances is None else block.distances[cells]
        values = scale.as_values(distances.astype(float))
        return ScoredPairs(block.first[rows], block.second[columns], kinds[cells] == GENUINE, values, accepted[cells])

    yield from map_blocks(matched, matcher, side, None, progress)
    images, waiting = np.arange(len(protocol.eyes), dtype=np.int32), protocol.paired
    for image in np.flatnonzero(side.failures):
        waiting[image] = False
        kinds = np.where(waiting, protocol.kinds(images[image, None, None], images, ordered=True)[0], NO_PAIR)
        others = images[wanted(kinds, np.zeros(len(kinds), bool))]
        own, rejected = np.full_like(others, image), np.zeros(len(others), bool)
        leads = own < others if protocol.gallery is None else protocol.gallery[others]
        first, second = np.where(leads, own, others), np.where(leads, others, own)
        yield ScoredPairs(first, second, kinds[others] == GENUINE, np.full(len(others), np.nan), rejected)


def pair_table(
    matcher: Matcher, side: Side, names: Sequence[str], threshold: int, which: str | Iterable[tuple[str, str]]
) -> dict[str, np.ndarray]:
    """See `Verification.pairs`. `names` are the images'."""
    if isinstance(which, str):
        if which in ("all", "imposter") and (count := side.protocol.pair_counts()[1]) > MOST_LISTED:
            raise StudioError(
                f"{count:,} imposter pairs are too many for a table in memory, which holds {MOST_LISTED:,}. "
                "`save_scores` writes any number to a file."
            )
        found = _joined(scored_pairs(matcher, side, threshold, which))
        order = np.lexsort((found.second, found.first))
        found = ScoredPairs(*(column[order] for column in found))
    else:
        found = _named_pairs(matcher, side, names, threshold, PairList.of(which))
    first, second = (np.array(names, object)[images] for images in found[:2])
    return {
        "first": first,
        "second": second,
        "genuine": found.genuine,
        "score": found.values,
        "accepted": found.accepted,
    }


def _named_pairs(matcher: Matcher, side: Side, names: Sequence[str], threshold: int, asked: PairList) -> ScoredPairs:
    pairs = asked.numbers(names)[asked.pairs]
    if len(
        lacking := asked.pairs[(pairs == ABSENT).any(axis=1) | (side.protocol.kinds(*pairs.T, ordered=True) == NO_PAIR)]
    ):
        raise StudioError(
            "{} with {} is not among the pairs that were compared.".format(*np.take(asked.names, lacking[0]))
        )
    found = _joined(scored_pairs(matcher, _restricted(side, pairs), threshold))
    own, wanted = (np.sort(each) @ np.array([len(names), 1]) for each in (np.column_stack(found[:2]), pairs))
    order = np.argsort(own)
    rows = order[np.searchsorted(own, wanted, sorter=order)]
    return ScoredPairs(pairs[:, 0], pairs[:, 1], found.genuine[rows], found.values[rows], found.accepted[rows])


def _restricted(side: Side, pairs: np.ndarray) -> Side:
    """So that no other pair is matched."""
    listed = side.protocol.restricted(ListedPairs(pairs, len(side.protocol.eyes)))
    return Side(listed, side.images, side.templates).within(listed.paired)


def _joined(parts: Iterable[ScoredPairs]) -> ScoredPairs:
    none = [np.zeros(0, kind) for kind in (np.int32, np.int32, bool, float, bool)]
    return ScoredPairs(*map(np.concatenate, zip(none, *parts, strict=True)))
