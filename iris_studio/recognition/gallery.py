"""The live gallery: exact score histograms of a whole database, kept up to date in O(N) per edit."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from iris_studio.base.parallel import cores
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.protocol import OUT, Protocol
from iris_studio.recognition.pairs.reducers import Block, Tally, count_scores, notable_pairs

# Templates in one part of a row: about a millisecond, against which handing it to a thread costs little.
_PART = 1200
_OTHER_CORES = ThreadPoolExecutor(max(cores() - 1, 1), "gallery")


class Gallery:
    """Not thread-safe: one thread owns it at a time."""

    def __init__(
        self, matcher: Matcher, templates: Sequence[np.ndarray | None], eyes: np.ndarray, tally: Tally
    ) -> None:
        """`templates` and `eyes` are as `Side.of` takes them, and `tally` is theirs. The gallery takes it over."""
        self.matcher = matcher
        self.encoded = np.array([template is not None for template in templates], bool)
        self.protocol = Protocol(np.array(eyes, np.int32))
        """Updates change it in place."""
        self._images = np.arange(len(templates), dtype=np.int32)
        self.templates = np.empty((len(templates), 0), np.uint64)
        for index, template in enumerate(templates):
            if template is not None:
                self._store(index, template)
        self._tally = tally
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

    def template(self, image: int) -> np.ndarray | None:
        return self.templates[image] if self.encoded[image] else None

    def side(self) -> Side:
        """A copy of what takes part in the pairs, for work on another thread."""
        return Side(Protocol(self.protocol.eyes.copy()), self._images, self.templates)[self.matched.paired]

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
        self.protocol.eyes[image] = eye
        if template is not None:
            self._store(image, template)
        self._count(image, 1)
        self._unlisted.add(image)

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
                lists = notable_pairs(block, tally.cutoff)
                for pairs in lists:
                    pairs[:, :2].sort(axis=1)
                tally.add_pairs(*lists)
        self._unlisted.clear()
        return tally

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
