"""A feature with its settings: everything that stands between a segmentation and a score."""

from __future__ import annotations

import os
import uuid
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.enhancement import enhance
from iris_studio.recognition.feature import Feature
from iris_studio.recognition.features.embedding import load_embedding
from iris_studio.recognition.outside import OutsideScores
from iris_studio.recognition.registry import DEFAULT_FEATURE, FEATURES, checked_feature
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture, unwrap
from iris_studio.recognition.scale import Scale

MAX_SHIFTS = COLUMNS // 2
FEWEST_AT_ONCE = 300
"""In a smaller set, comparing many probes at once does not repay its preparation."""


@dataclass(frozen=True, slots=True)
class GivenFeature:
    """A feature that is not registered by name."""

    feature: Feature = field(compare=False)
    lasting: bool = False
    """Whether its token is a digest, which holds in other runs too. Otherwise nothing that it makes is cached."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Equal for features that are known to give the same scores."""


@dataclass(frozen=True, slots=True)
class Encoder:
    """The settings that a template depends on. Matchers that differ only in how they compare share one."""

    name: str
    masks: bool
    enhance: bool
    given: GivenFeature | None = None

    @property
    def feature(self) -> Feature:
        return self.given.feature if self.given else FEATURES.load(self.name)

    def key(self) -> object:
        """All that its templates depend on, the feature's code included."""
        code = self.given.token if self.given else FEATURES.code_key(self.name)
        return self.name, self.masks, self.enhance, self.feature.version, code

    def texture(self, image: np.ndarray, segmentation: Segmentation) -> Texture:
        """Unwrap a uint8 image, (height, width) or (height, width, 3), and enhance it if that is set."""
        texture = unwrap(image, segmentation, masks=self.masks)
        return enhance(texture) if self.enhance else texture

    def encode(self, texture: Texture) -> np.ndarray:
        """The texture's template, a flat array."""
        return self.feature.encode(texture if self.masks else Texture(texture.pixels, None, texture.colour))


@dataclass(frozen=True, slots=True)
class Matcher:
    """An encoder, and the options of a comparison. Scores are uint16, from 0 to the feature's `levels`."""

    name: str
    shifts: int
    masks: bool
    enhance: bool = False
    given: GivenFeature | None = None

    @classmethod
    def of(
        cls,
        feature: str | os.PathLike[str] | Feature | None = None,
        *,
        shifts: int | None = None,
        masks: bool | None = None,
        enhance: bool = False,
    ) -> Matcher:
        """Fill in the feature's own defaults, and refuse options that it lacks.

        Parameters
        ----------
        feature
            A name from `feature_names`, by default the first; the path of an ONNX network; or a `Feature`.
        shifts
            The search for rotation, in texture columns to each side.
        masks
            Whether to leave out lids and noise.
        enhance
            Whether to equalise each texture before it is encoded.
        """
        name, given = _named(feature or DEFAULT_FEATURE)
        chosen = given.feature if given else FEATURES.load(name)
        if shifts is not None and chosen.default_shifts is None:
            raise StudioError(f"The feature “{name}” has no setting for shifts.")
        if shifts is not None and not (isinstance(shifts, Integral) and 0 <= shifts <= MAX_SHIFTS):
            raise StudioError(f"Shifts must be from 0 to {MAX_SHIFTS} columns, not {shifts}.")
        if masks and chosen.default_masks is None:
            raise StudioError(f"The feature “{name}” cannot use masks.")
        return cls(
            name,
            (chosen.default_shifts or 0) if shifts is None else int(shifts),
            bool(chosen.default_masks if masks is None else masks),
            bool(enhance),
            given,
        )

    @classmethod
    def paper(cls, feature: str = "lg") -> Matcher:
        """The paper's settings: ±7 columns where the feature can shift, and no masks."""
        return cls.of(feature, shifts=None if cls.of(feature).feature.default_shifts is None else 7, masks=False)

    @property
    def feature(self) -> Feature:
        return self.given.feature if self.given else FEATURES.load(self.name)

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.name, self.masks, self.enhance, self.given)

    @property
    def outside(self) -> bool:
        """Whether its scores are another matcher's, which no boundaries change."""
        return bool(self.given and isinstance(self.given.feature, OutsideScores))

    @property
    def scale(self) -> Scale:
        return self.feature.scale

    def key(self) -> object:
        """All that its scores depend on."""
        return self.encoder.key(), self.shifts

    def __str__(self) -> str:
        if self.outside:
            return f"the outside scores “{self.name}”"
        parts = [Path(self.name).name, f"±{self.shifts}" if self.feature.default_shifts is not None else ""]
        parts += ["masks" if self.masks else "no masks", "enhanced" if self.enhance else ""]
        return ", ".join(filter(None, parts))

    def texture(self, image: np.ndarray, segmentation: Segmentation) -> Texture:
        """See `Encoder.texture`."""
        return self.encoder.texture(image, segmentation)

    def encode(self, texture: Texture) -> np.ndarray:
        """See `Encoder.encode`."""
        return self.encoder.encode(texture)

    def template(self, image: np.ndarray, segmentation: Segmentation) -> np.ndarray:
        """The flat template of a uint8 image, (height, width) or (height, width, 3)."""
        return self.encode(self.texture(image, segmentation))

    def compare(self, probe: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """The (templates,) scores of one (length,) template against a (templates, length) gallery."""
        self._check_templates(probe, gallery)
        scores = self.feature.compare(probe, gallery, shifts=self.shifts, masks=self.masks)
        return self._checked(scores, (len(gallery),))

    def compares_at_once(self, among: int) -> bool:
        """Whether, in a set of so many images, `compare_block` is far quicker for many probes than for a few."""
        return among >= FEWEST_AT_ONCE and self.feature.many_at_once

    def compare_block(
        self, probes: np.ndarray, gallery: np.ndarray, ranges: np.ndarray | None = None, *, among: int = 0
    ) -> np.ndarray:
        """Each probe's scores against the gallery.

        Parameters
        ----------
        probes, gallery : (templates, length) ndarray
        ranges : (ranges,) ndarray, optional
            Strictly ascending ranges of shifts, in place of the matcher's own.
        among
            The size of the set that they are from, which decides the quickest way to the same scores.

        Returns
        -------
        (probes, gallery) ndarray, or with `ranges` (ranges, probes, gallery)
        """
        searched, feature = np.array([self.shifts]) if ranges is None else ranges, self.feature
        shape = len(searched), len(probes), len(gallery)
        if not all(shape):
            scores = np.zeros(shape, np.uint16)
        elif self.compares_at_once(among):
            self._check_templates(probes[0], gallery)
            scores = self._checked(feature.compare_many(probes, gallery, searched, masks=self.masks), shape)
        elif ranges is None:
            return np.array([self.compare(probe, gallery) for probe in probes])
        else:
            self._check_templates(probes[0], gallery)
            rows = (feature.compare_ranges(probe, gallery, ranges, masks=self.masks) for probe in probes)
            scores = np.stack([self._checked(row, shape[::2]) for row in rows], axis=1)
        return scores[0] if ranges is None else scores

    def profile(self, probe: np.ndarray, other: np.ndarray, shifts: int | None = None) -> np.ndarray | None:
        """Two templates' score at each shift of the probe, from −shifts to +shifts; None if it cannot shift."""
        self._check_templates(probe, other[None])
        shifts = self.shifts if shifts is None else shifts
        scores = self.feature.profile(probe, other, shifts=shifts, masks=self.masks)
        return None if scores is None else self._checked(scores, (2 * shifts + 1,))

    def best_shift(self, probe: np.ndarray, other: np.ndarray) -> int:
        """The columns by which to turn the probe right so that it best meets the other; the fewest, in a tie."""
        scores = self.profile(probe, other)
        if scores is None:
            return 0
        return min((np.flatnonzero(scores == scores.min()) - self.shifts).tolist(), key=abs)

    def _check_templates(self, probe: np.ndarray, gallery: np.ndarray) -> None:
        """Kernels check no bounds."""
        if len(gallery) and gallery.shape[1:] != probe.shape:
            raise StudioError(f"These templates differ in length, so they were not all made with “{self}”.")

    def _checked(self, scores: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Kernels index histograms with scores, so a plug-in's mistake has to stop here."""
        scores, levels = np.asarray(scores), self.feature.levels
        if scores.shape != shape or scores.dtype.kind not in "iu":
            raise StudioError(
                f"The feature “{self.name}” gave {scores.dtype} scores of shape {scores.shape}, "
                f"not integers of shape {shape}."
            )
        if scores.max(initial=0) > levels + self.outside or (scores.dtype.kind == "i" and scores.min(initial=0) < 0):
            raise StudioError(f"The feature “{self.name}” gave a score outside 0 to {levels}.")
        return np.ascontiguousarray(scores, np.uint16)


def _named(feature: object) -> tuple[str, GivenFeature | None]:
    if isinstance(feature, str | os.PathLike):
        if not (name := str(os.fspath(feature))).lower().endswith(".onnx"):
            return name, None
        network = load_embedding(path := Path(name).resolve())
        return str(path), GivenFeature(network, lasting=True, token=network.digest)
    try:
        feature = checked_feature(feature() if isinstance(feature, type) else feature)
    except (AttributeError, TypeError, ValueError) as error:
        raise StudioError(f"{feature!r} cannot serve as a feature: {error}.") from error
    return type(feature).__name__, GivenFeature(feature)
