"""The live gallery: exact score histograms of a whole database, kept up to date in O(N) per edit."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from iris_studio.base.parallel import cores
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.protocol import OUT, Protocol
from iris_studio.recognition.pairs.ranks import Ranking
from iris_studio.recognition.pairs.reducers import Block, Tally, count_scores, notable_pairs

# Templates in one part of a row: about a millisecond, against which handing it to a thread costs little.
_PART = 1200
_OTHER_CORES = ThreadPoolExecutor(max(cores() - 1, 1), "gallery")


class Gallery:
    """Not thread-safe: one thread owns it at a time."""

    def __init__(
        self,
        matcher: Matcher,
        templates: Sequence[np.ndarray | None],
        protocol: Protocol | np.ndarray,
        tally: Tally,
        ranking: Ranking | None = None,
        *,
        stacked: np.ndarray | None = None,
    ) -> None:
        """`templates` and `protocol` are as `Side.of` takes them. It takes over their tally and their ranking.

        It takes over `stacked` too, if the caller has the same templates as one (images, length) array.
        """
        self.matcher = matcher
        self.encoded = np.array([template is not None for template in templates], bool)
        protocol = protocol if isinstance(protocol, Protocol) else Protocol(protocol)
        self.protocol = replace(protocol, eyes=np.array(protocol.eyes, np.int32))
        """Updates change it in place."""
        self._images = np.arange(len(templates), dtype=np.int32)
        self.templates = np.empty((len(templates), 0), np.uint64) if stacked is None else stacked
        for index, template in enumerate(templates if stacked is None else ()):
            if template is not None:
                self._store(index, template)
        self._tally = tally
        self.ranking = ranking
        """Updates keep it exact."""
        self._mates: dict[int, Block] = {}
        """The scores of the gallery's other images of the eye that was last updated. A drag needs them each frame."""
        self._unlisted: set[int] = set()
        self._last_row: tuple[int, np.ndarray] | None = None

    @property
    def histograms(self) -> tuple[np.ndarray, np.ndarray]:
        """The matched genuine and imposter pairs, counted by score. Updates change them in place."""
        return self._tally.genuine, self._tally.imposter

    @property
    def matched(self) -> Protocol:
        """The protocol, less its failed images."""
        return self.protocol.within(self.encoded)

    @property
    def moments(self) -> np.ndarray | None:
        """See `Tally.moments`."""
        return self._tally.moments

    def genuine_scores(self) -> np.ndarray:
        """Every genuine pair as a row of (image, image, score), with the score after the worst where it failed."""
        matched = self.tally().genuine_pairs
        if len(matched) == self.protocol.pair_counts()[0]:
            return matched.copy()
        pairs, place = self.protocol.genuine_pairs(), np.array([len(self.encoded), 1], np.int64)
        failed = pairs[~np.isin(pairs @ place, matched[:, :2] @ place)]
        return np.concatenate([matched, np.insert(failed, 2, self.matcher.feature.levels + 1, axis=1)])

    def scores(self, image: int, others: Iterable[int]) -> dict[int, int]:
        """An image's scores against those of the others that it has one with."""
        mates = [other for other in others if other != image and self.encoded[image] and self.encoded[other]]
        scores = self.matcher.compare(self.templates[image], self.templates[mates]).tolist() if mates else []
        return {mate: score for mate, score in zip(mates, scores, strict=True) if score <= self.matcher.feature.levels}

    def template(self, image: int) -> np.ndarray | None:
        return self.templates[image] if self.encoded[image] else None

    def side(self, among: np.ndarray | None = None) -> Side:
        """A copy of what takes part in the pairs, for work on another thread. An (images,) bool array may narrow it."""
        chosen = self.protocol.paired if among is None else among
        return Side(self.protocol.within(chosen), self._images, self.templates)[self.matched.paired & chosen]

    def update(
        self, image: int, template: np.ndarray | None, eye: int, meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        """Replace one image's template (None if it has none) and eye: take its old scores out, and put its new ones in.

        `meanwhile` runs while other cores work out the new scores. It must leave the gallery alone.
        """
        paired = eye != OUT and self.templates.size
        new = _Row(self.matcher, template, self.templates) if paired and template is not None else None
        meanwhile()
        scores = new.scores() if new else None
        self._count(image, -1)
        self._last_row = None if scores is None else (image, scores)
        self.encoded[image] = template is not None
        eye_before, self.protocol.eyes[image] = int(self.protocol.eyes[image]), eye
        if template is not None:
            self._store(image, template)
        self._count(image, 1)
        self._unlisted.add(image)
        if self.ranking:
            self._rank_again(self.ranking, image, eye_before)

    def row(self, image: int) -> np.ndarray:
        """An encoded image's scores against every image. Those against images out of the pairs mean nothing."""
        if self._last_row is None or self._last_row[0] != image:
            self._last_row = image, _Row(self.matcher, self.templates[image], self.templates).scores()
        return self._last_row[1]

    def tally(self) -> Tally:
        """The histograms with their lists of pairs, which catch up here and not in each frame of a drag."""
        tally = self._tally
        for image in sorted(self._unlisted):
            tally.genuine_pairs, tally.closest = (
                pairs[(pairs[:, :2] != image).all(axis=1)] for pairs in (tally.genuine_pairs, tally.closest)
            )
            if block := self._block(image):
                tally.add_pairs(*notable_pairs(block, tally.cutoff))
        self._unlisted.clear()
        return tally

    def _rank_again(self, ranking: Ranking, image: int, eye_before: int) -> None:
        protocol, eye = self.protocol, int(self.protocol.eyes[image])
        assert protocol.gallery is not None
        ranking.protocol, known, self._mates = protocol, self._mates, {}
        if eye != OUT:
            ranking.make_room(image)
        if not protocol.gallery[image]:
            ranking.drop_probe(image)
            if block := self._block(image):
                ranking.put_probes(block)
            return
        own, last_row = self._block(image), self._last_row
        for changed in {eye_before, eye} - {OUT}:
            mates = np.flatnonzero((protocol.eyes == changed) & protocol.gallery).tolist()
            blocks = {
                mate: block for mate in mates if mate != image and (block := known.get(mate) or self._block(mate))
            }
            ranking.put_eye(changed, [*blocks.values(), *([own] if own and changed == eye else [])])
            self._mates |= blocks
        self._last_row = last_row

    def _store(self, image: int, template: np.ndarray) -> None:
        if not self.templates.size:
            self.templates = np.zeros((len(self.encoded), len(template)), template.dtype)
        self.templates[image] = template

    def _block(self, image: int) -> Block | None:
        """The image's matched pairs, if it has any."""
        if not self.encoded[image] or self.protocol.eyes[image] == OUT:
            return None
        own = self._images[image : image + 1]
        return Block(
            own, self._images, self.matched.kinds(own[:, None], self._images, ordered=True), self.row(image)[None]
        )

    def _count(self, image: int, step: int) -> None:
        if block := self._block(image):
            count_scores(block.kinds, block.scores, *self.histograms, step)


class _Row:
    """One probe against all templates. Other cores start on it at once, and the owner takes what they have left."""

    def __init__(self, matcher: Matcher, probe: np.ndarray, templates: np.ndarray) -> None:
        self._compare = partial(matcher.compare, probe)
        self._parts = np.array_split(templates, max(1, min(len(templates) // _PART, 4 * cores())))
        self._begun = [_OTHER_CORES.submit(self._compare, part) for part in self._parts]

    def scores(self) -> np.ndarray:
        own = {}
        for index in reversed(range(len(self._parts))):
            if self._begun[index].cancel():
                own[index] = self._compare(self._parts[index])
        return np.concatenate([own[index] if index in own else job.result() for index, job in enumerate(self._begun)])
