"""Another matcher's scores as features, so that they go through the same loop as ours.

A template is what finds an image's scores: its embedding, or its row in a matrix or a list.
"""

from __future__ import annotations

from abc import abstractmethod
from copy import copy
from typing import Self

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.kernels import kernel
from iris_studio.recognition.feature import Feature
from iris_studio.recognition.rubber_sheet import Texture
from iris_studio.recognition.scale import Scale
from iris_studio.recognition.triangle import triangle_places

_SAMPLED_PAIRS = 20_000
_PAIRS_AT_ONCE = 4096


class OutsideScores(Feature):
    """It has levels once it is `fitted`. A pair with no score gets the level after the last."""

    title = "Another matcher's scores"
    higher_is_alike: bool
    ends: tuple[float, float]
    """No distance lies outside these."""
    tolerance = 0.0
    has_gaps = True
    """Whether a distance may be NaN."""
    _scale: Scale

    @abstractmethod
    def distances(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """The (probes, gallery) real distances of two arrays of templates; NaN where there is none."""

    @abstractmethod
    def paired_distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The same for each row of `first` with that row of `second`."""

    def listed_distances(self, templates: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """The same for (pairs, 2) rows of `templates`."""
        parts = np.split(pairs, range(_PAIRS_AT_ONCE, len(pairs), _PAIRS_AT_ONCE))
        return np.concatenate([self.paired_distances(templates[part[:, 0]], templates[part[:, 1]]) for part in parts])

    def sampled_distances(self, templates: np.ndarray) -> np.ndarray:
        """Those of some pairs, to show how the distances are spread."""
        pairs = np.random.default_rng(0).integers(max(len(templates), 1), size=(_SAMPLED_PAIRS, 2))
        return self.listed_distances(templates, pairs[pairs[:, 0] != pairs[:, 1]])

    def fitted(self, templates: np.ndarray, genuine: np.ndarray) -> Self:
        """With levels that keep the rates exact, if these (pairs, 2) rows of `templates` are the genuine pairs."""
        fitted = copy(self)
        fitted._scale = Scale.fitted(
            self.listed_distances(templates, genuine),
            self.sampled_distances(templates),
            self.ends,
            higher_is_alike=self.higher_is_alike,
            tolerance=self.tolerance,
        )
        fitted.levels = len(fitted._scale.distances) - 1
        return fitted

    @property
    def scale(self) -> Scale:
        return self._scale

    def encode(self, texture: Texture) -> np.ndarray:
        raise StudioError("Another matcher's scores are fixed, so no boundaries or distortion can change them.")

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return self.scale.levels_of(self.distances(probe[None], gallery)[0])


class Cosines(OutsideScores):
    """Embeddings, compared by cosine. A template is the embedding, and then the inverse of its length."""

    higher_is_alike, ends, has_gaps = True, (-1.0, 1.0), False

    def __init__(self, precision: type[np.floating]) -> None:
        self._precision = precision
        self.tolerance = 8 * float(np.finfo(precision).eps)

    def templates(self, embeddings: np.ndarray) -> np.ndarray:
        """From (images, length) finite embeddings, none of them all zeros."""
        templates = np.empty((len(embeddings), embeddings.shape[1] + 1), self._precision)
        vectors = templates[:, :-1]
        vectors[:] = embeddings
        # A power of two keeps squares in range and rounds nothing, so codes of whole numbers keep their ties.
        largest = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
        np.ldexp(vectors, -np.frexp(largest)[1][:, None], out=vectors)
        templates[:, -1] = np.einsum("ij,ij->i", vectors, vectors, dtype=float) ** -0.5
        return templates

    def distances(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        products = probes[:, :-1] @ gallery[:, :-1].T
        _weigh(products, -probes[:, -1], gallery[:, -1].copy())
        return products

    def paired_distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", first[:, :-1], second[:, :-1], dtype=float) * -first[:, -1] * second[:, -1]


class _Stored(OutsideScores):
    """Scores that were given. A template is one number, the image's row."""

    def __init__(self, scores: np.ndarray, higher_is_alike: bool) -> None:
        self._scores, self.higher_is_alike = scores, higher_is_alike
        self._sign = -1.0 if higher_is_alike else 1.0
        low, high = sorted(self._sign * float(end) for end in (np.nanmin(scores), np.nanmax(scores)))
        self.ends = low, high

    def sampled_distances(self, templates: np.ndarray) -> np.ndarray:
        return self._sign * self._scores[np.random.default_rng(0).integers(len(self._scores), size=_SAMPLED_PAIRS)]


class ScoreMatrix(_Stored):
    """The scores of all pairs of `count` rows: the cells above the diagonal, row by row."""

    def __init__(self, scores: np.ndarray, count: int, higher_is_alike: bool) -> None:
        super().__init__(scores, higher_is_alike)
        self._count = count

    def distances(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return self._look_up(probes, gallery.T)

    def paired_distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._look_up(first[:, 0], second[:, 0])

    def _look_up(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        scores = self._scores.take(triangle_places(first, second, self._count), mode="clip")
        return np.where(first == second, np.nan, self._sign * scores)


class ScoreList(_Stored):
    """The scores of some (pairs, 2) of `count` rows, each pair once."""

    def __init__(self, scores: np.ndarray, pairs: np.ndarray, count: int, higher_is_alike: bool) -> None:
        from scipy.sparse import csr_array

        super().__init__(scores, higher_is_alike)
        places = csr_array((np.arange(1, len(pairs) + 1, dtype=np.int32), tuple(pairs.T)), shape=(count, count))
        self._places = places + places.T
        self._distances = np.r_[np.nan, self._sign * scores]

    def distances(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return self._distances[self._places[probes[:, 0]].toarray()[:, gallery[:, 0]]]

    def paired_distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._distances[self._places[first[:, 0], second[:, 0]]] if len(first) else np.zeros(0)


@kernel
def _weigh(products: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    for row in range(products.shape[0]):
        for column in range(products.shape[1]):
            products[row, column] *= rows[row] * columns[column]
