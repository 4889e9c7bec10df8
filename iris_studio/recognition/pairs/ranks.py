"""Identification: where each probe's own eye comes among the gallery's eyes.

An eye scores as its best gallery image does. Ties count against the probe, so the order of the images plays no part.
"""

import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.pairs.protocol import NO_PAIR, Protocol
from iris_studio.recognition.pairs.reducers import Block

NOT_FOUND = 0
"""The rank of a probe that has no score against its own eye."""
_NO_SCORE = np.iinfo(np.uint16).max


class Ranking:
    """Each probe's rank. For a live matcher it also keeps their scores by eye, so that an edit costs one row."""

    def __init__(self, protocol: Protocol) -> None:
        self.ranks = np.full(len(protocol.eyes), NOT_FOUND, np.int32)
        """(images,) from 1."""
        self.protocol = protocol
        self._probes = np.flatnonzero(protocol.probes)
        self._eyes = np.unique(protocol.eyes[protocol.references])
        # Memory that is never written, as for outside scores, costs nothing. Hence the complement: 0 is no score.
        self._nearness = np.zeros((len(self._probes), len(self._eyes)), np.uint16)

    def make_room(self, image: int) -> None:
        """For a probe, or a gallery image's eye, that has joined the protocol."""
        eye = self.protocol.eyes[image]
        if self.protocol.probes[image] and image not in self._probes:
            row = np.searchsorted(self._probes, image)
            self._probes, self._nearness = np.insert(self._probes, row, image), np.insert(self._nearness, row, 0, 0)
        elif self.protocol.references[image] and eye not in self._eyes:
            column = np.searchsorted(self._eyes, eye)
            self._eyes, self._nearness = np.insert(self._eyes, column, eye), np.insert(self._nearness, column, 0, 1)

    def put_probes(self, block: Block) -> None:
        """Rank some probes by their scores against the whole gallery. Threads may do so for different ones."""
        columns = np.searchsorted(self._eyes, self.protocol.eyes[block.second])
        # Outside scores are ranked as they were given, since levels may merge two of them.
        scores, none = (block.scores, _NO_SCORE) if block.distances is None else (block.distances, np.inf)
        best = np.full((len(block.first), len(self._eyes)), none, scores.dtype)
        _keep_best(block.kinds, scores, columns, best)
        if block.distances is None:
            self._nearness[np.searchsorted(self._probes, block.first)] = ~best
        self._rank(block.first, best, none)

    def drop_probe(self, image: int) -> None:
        self.ranks[image] = NOT_FOUND
        self._nearness[self._probes == image] = 0

    def put_eye(self, eye: int, blocks: list[Block]) -> None:
        """Replace one eye's scores by those of its gallery images, each a block of one row against all images."""
        column, best = int(np.searchsorted(self._eyes, eye)), np.full(len(self._probes), _NO_SCORE, np.uint16)
        for block in blocks:
            np.minimum(best, block.scores[0, self._probes], out=best, where=block.kinds[0, self._probes] != NO_PAIR)
        own = self._own(self._probes, self._nearness, 0)
        before = self._nearness[:, column].copy()
        self._nearness[:, column] = ~best
        moved = (self.protocol.eyes[self._probes] == eye) | ((before >= own) != (~best >= own))
        self._rank(self._probes[moved], ~self._nearness[moved], _NO_SCORE)

    def cumulative_match(self) -> np.ndarray:
        """The CMC: the share of the probes that are found within rank 1, 2, …, up to the number of gallery eyes.

        Probes count if the gallery has their eye, be they failed or not. Empty if there are none.
        """
        protocol = self.protocol
        ranks = self.ranks[protocol.mated_probes()]
        eyes = len(np.unique(protocol.eyes[protocol.references])) if len(ranks) else 0
        return np.bincount(ranks, minlength=eyes + 1)[1:].cumsum() / max(len(ranks), 1)

    def _own(self, probes: np.ndarray, by_eye: np.ndarray, none: float) -> np.ndarray:
        """From (probes, eyes), each probe's cell for its own eye."""
        eyes = self.protocol.eyes[probes]
        own, enrolled = np.full(len(probes), none, by_eye.dtype), np.isin(eyes, self._eyes)
        own[enrolled] = by_eye[enrolled.nonzero()[0], np.searchsorted(self._eyes, eyes[enrolled])]
        return own

    def _rank(self, probes: np.ndarray, best: np.ndarray, none: float) -> None:
        own = self._own(probes, best, none)
        self.ranks[probes] = np.where(own == none, NOT_FOUND, np.count_nonzero(best <= own[:, None], axis=1))


@kernel
def _keep_best(kinds: np.ndarray, scores: np.ndarray, columns: np.ndarray, best: np.ndarray) -> None:
    for row in range(scores.shape[0]):
        for column in range(scores.shape[1]):
            if kinds[row, column] != NO_PAIR:
                best[row, columns[column]] = min(best[row, columns[column]], scores[row, column])
