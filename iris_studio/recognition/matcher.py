"""A feature with its settings: everything that stands between a segmentation and a score."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.enhancement import enhance
from iris_studio.recognition.feature import Feature
from iris_studio.recognition.registry import DEFAULT_FEATURE, load_feature
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture, unwrap

MAX_SHIFTS = COLUMNS // 2


@dataclass(frozen=True, slots=True)
class Matcher:
    name: str
    shifts: int
    masks: bool
    enhance: bool = False

    @classmethod
    def of(
        cls, feature: str | None = None, *, shifts: int | None = None, masks: bool | None = None, enhance: bool = False
    ) -> Matcher:
        """Fill in the feature's own defaults, and refuse options that it lacks."""
        name = feature or DEFAULT_FEATURE
        chosen = load_feature(name)
        if shifts is not None and chosen.default_shifts is None:
            raise StudioError(f"The feature “{name}” has no setting for shifts.")
        if shifts is not None and not 0 <= shifts <= MAX_SHIFTS:
            raise StudioError(f"Shifts must be from 0 to {MAX_SHIFTS} columns, not {shifts}.")
        if masks and chosen.default_masks is None:
            raise StudioError(f"The feature “{name}” cannot use masks.")
        return cls(
            name,
            (chosen.default_shifts or 0) if shifts is None else shifts,
            bool(chosen.default_masks if masks is None else masks),
            enhance,
        )

    @classmethod
    def paper(cls, feature: str = "lg") -> Matcher:
        """The paper's protocol: ±7 columns where the feature can shift, and no masks."""
        return cls.of(feature, shifts=None if load_feature(feature).default_shifts is None else 7, masks=False)

    @property
    def feature(self) -> Feature:
        return load_feature(self.name)

    def __str__(self) -> str:
        parts = [self.name, f"±{self.shifts}" if self.feature.default_shifts is not None else ""]
        parts += ["masks" if self.masks else "no masks", "enhanced" if self.enhance else ""]
        return ", ".join(filter(None, parts))

    def texture(self, image: np.ndarray, segmentation: Segmentation) -> Texture:
        texture = unwrap(image, segmentation, masks=self.masks)
        return enhance(texture) if self.enhance else texture

    def encode(self, texture: Texture) -> np.ndarray:
        return self.feature.encode(texture if self.masks else Texture(texture.pixels))

    def template(self, image: np.ndarray, segmentation: Segmentation) -> np.ndarray:
        return self.encode(self.texture(image, segmentation))

    def compare(self, probe: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        self._check_lengths(probe, gallery)
        scores = self.feature.compare(probe, gallery, shifts=self.shifts, masks=self.masks)
        return self._checked(scores, (len(gallery),))

    def compare_ranges(self, probe: np.ndarray, gallery: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        """One row of scores for each of the strictly ascending shift ranges, in place of the matcher's own."""
        self._check_lengths(probe, gallery)
        scores = self.feature.compare_ranges(probe, gallery, ranges, masks=self.masks)
        return self._checked(scores, (len(ranges), len(gallery)))

    def profile(self, probe: np.ndarray, other: np.ndarray, shifts: int | None = None) -> np.ndarray | None:
        """The score at each shift of the probe, from −shifts to +shifts; None if the feature cannot shift."""
        self._check_lengths(probe, other[None])
        return self.feature.profile(probe, other, shifts=self.shifts if shifts is None else shifts, masks=self.masks)

    def best_shift(self, probe: np.ndarray, other: np.ndarray) -> int:
        """The columns by which to turn the probe right so that it best meets the other; the fewest, in a tie."""
        scores = self.profile(probe, other)
        if scores is None:
            return 0
        return min((np.flatnonzero(scores == scores.min()) - self.shifts).tolist(), key=abs)

    def _check_lengths(self, probe: np.ndarray, gallery: np.ndarray) -> None:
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
        if scores.max(initial=0) > levels or (scores.dtype.kind == "i" and scores.min(initial=0) < 0):
            raise StudioError(f"The feature “{self.name}” gave a score outside 0 to {levels}.")
        return np.ascontiguousarray(scores, np.uint16)
