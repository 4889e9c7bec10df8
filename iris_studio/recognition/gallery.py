"""The live gallery: exact score histograms of a whole database, kept up to date in O(N) per edit."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from iris_studio.base.parallel import cores
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs import OUT, Side, Tally, count_row, list_row

# Under this many word comparisons, waking another thread costs more than it saves.
_WORTH_A_THREAD = 4_000_000
_HELPERS = ThreadPoolExecutor(cores(), "gallery")


class Gallery:
    """Not thread-safe: one thread owns it at a time."""

    def __init__(
        self, matcher: Matcher, templates: Sequence[np.ndarray | None], eyes: np.ndarray, tally: Tally
    ) -> None:
        """`tally` is `tally_pairs` of these templates and eyes. The gallery takes it over."""
        self.matcher = matcher
        self.encoded = np.array([template is not None for template in templates], bool)
        self.eyes = np.where(self.encoded, eyes, OUT).astype(np.int32)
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
        """Genuine and imposter counts by score. Updates change them in place."""
        return self._tally.genuine, self._tally.imposter

    def template(self, image: int) -> np.ndarray | None:
        return self.templates[image] if self.encoded[image] else None

    def side(self) -> Side:
        """A copy of what takes part in the pairs, for work on another thread."""
        return Side(self._images, self.eyes, self.templates)[self.eyes != OUT]

    def update(self, image: int, template: np.ndarray | None, eye: int) -> None:
        """Replace one image's template and eye: take its old scores out, and put its new ones in."""
        self._count(image, -1)
        self._last_row = None
        self.encoded[image] = template is not None
        self.eyes[image] = OUT if template is None else eye
        if template is not None:
            self._store(image, template)
        self._count(image, 1)
        self._unlisted.add(image)

    def row(self, image: int) -> np.ndarray:
        """An encoded image's scores against every image. Those against images out of the pairs mean nothing."""
        if self._last_row is None or self._last_row[0] != image:
            self._last_row = image, self._compare(self.templates[image])
        return self._last_row[1]

    def tally(self) -> Tally:
        """The histograms with their lists of pairs, which catch up here and not in each frame of a drag."""
        tally = self._tally
        for image in sorted(self._unlisted):
            tally.genuine_pairs, tally.closest = (
                pairs[(pairs[:, :2] != image).all(axis=1)] for pairs in (tally.genuine_pairs, tally.closest)
            )
            if (eye := int(self.eyes[image])) != OUT:
                lists = list_row(image, eye, self._images, self.eyes, self.row(image), tally.cutoff)
                for pairs in lists:
                    pairs[:, :2].sort(axis=1)
                tally.add_pairs(*lists)
        self._unlisted.clear()
        return tally

    def _store(self, image: int, template: np.ndarray) -> None:
        if not self.templates.size:
            self.templates = np.zeros((len(self.eyes), len(template)), template.dtype)
        self.templates[image] = template

    def _count(self, image: int, step: int) -> None:
        if (eye := int(self.eyes[image])) != OUT:
            count_row(image, eye, self._images, self.eyes, self.row(image), *self.histograms, step)

    def _compare(self, probe: np.ndarray) -> np.ndarray:
        work = self.templates.nbytes // 8 * (2 * self.matcher.shifts + 1)
        parts = max(1, min(cores(), work // _WORTH_A_THREAD, len(self.eyes)))
        edges = [len(self.eyes) * part // parts for part in range(parts + 1)]
        own, *shared = (self.templates[start:end] for start, end in pairwise(edges))
        others = [_HELPERS.submit(self.matcher.compare, probe, templates) for templates in shared]
        return np.concatenate([self.matcher.compare(probe, own), *(future.result() for future in others)])
