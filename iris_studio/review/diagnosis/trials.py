"""Scores of a pair under a cure, measured against the set's own genuine and imposter pairs."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from functools import cache, cached_property
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from iris_studio.analysis.identity_check import SURE
from iris_studio.analysis.templates import encode_image
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import MAX_SHIFTS, Encoder, Matcher
from iris_studio.recognition.pairs.protocol import members_of
from iris_studio.review.proposals import Choice, choose, from_layers, from_segmenters, own_candidate
from iris_studio.review.rules.reasons import median_and_spread

_SAMPLED_PAIRS, _SAMPLED_PROBES = 40, 10
_MOST_CAPTURES = 8
_BEYOND_CHANCE, _LUCK = 3.5, 3.0
"""In standard deviations of the imposters. The median of n scores must pass SURE + _LUCK / √n."""
DECISIVE = 0.5
"""The likeness from which a match leaves no doubt."""
_NEARLY_ALL = 0.9
_USUAL_TURNS = 3
"""In standard deviations of the accepted pairs' rotations."""
_GAIN = 0.15
"""What a cure must add to a pair's likeness. Any change moves a score a little, and some across the threshold."""


class Boundaries(Enum):
    """Of an image's segmentation."""

    OWN = auto()
    OTHER = auto()
    """The best that the segmenters and the other layers have."""
    REMASKED = auto()
    """Its own pupil and limbus, with the lids and noise of those."""


class TriedScore(NamedTuple):
    """One score."""

    score: float
    likeness: float
    """0 for the usual imposter pair, and 1 for the usual genuine pair that is accepted."""
    sigmas: float
    """How far it is under the imposters' median."""


class Trials:
    """Everything is worked out once, when it is first asked for."""

    def __init__(
        self, project: Project, contents: Contents, layer: str, truth: str | None, gallery: Gallery, threshold: int
    ) -> None:
        self.contents, self.layer, self.gallery = contents, layer, gallery
        self._store, self._truth, self._threshold = project.store, truth, threshold
        self._captures = gallery.protocol.captures()
        self._choices: dict[int, Choice | None] = {}
        self._template, self._imposters = cache(self._encode), cache(self._imposter_level)
        self._score, self._shift = cache(self._compared), cache(self._best_shift)
        self.readable, self.kin = cache(self._is_readable), cache(self._matching_mates)
        self._entry = cache(lambda image: usable(contents.entry(layer, image)))
        own = gallery.matcher
        self.stands_in = own.outside or own.feature.slow or own.feature.default_shifts is None
        self.turning = replace(Matcher.of() if self.stands_in else own, shifts=MAX_SHIFTS)
        """The matcher, searching the whole circle."""

    @cached_property
    def matcher(self) -> Matcher:
        """The gallery's own, if it can try the cures. Else the default, turning as far as the accepted pairs need."""
        if not self.stands_in:
            return self.gallery.matcher
        turns = np.array([self.turn(*pair) for pair in self.sample], float)
        reach = _USUAL_TURNS * median_and_spread(np.r_[turns, -turns])[1]
        return replace(self.turning, shifts=min(int(reach) + 1, MAX_SHIFTS)) if len(turns) else Matcher.of()

    @property
    def masking(self) -> Matcher | None:
        """The matcher with masks, if it can use them."""
        return None if self.matcher.feature.default_masks is None else replace(self.matcher, masks=True)

    @cached_property
    def sample(self) -> list[tuple[int, int]]:
        """Genuine pairs that are accepted, from as many eyes as can be."""
        pairs = self.gallery.tally().genuine_pairs
        pairs = np.unique(np.sort(pairs[pairs[:, 2] <= self._threshold, :2]), axis=0)
        pairs = np.random.default_rng(0).permutation(pairs)[: 50 * _SAMPLED_PAIRS]
        by_eye = members_of(self.gallery.protocol.eyes[pairs[:, 0]].tolist()).values()
        sample: list[tuple[int, int]] = []
        for row in chain.from_iterable(zip_longest(*by_eye)):
            if row is not None and len(sample) < _SAMPLED_PAIRS and all(map(self.can_try, pairs[row].tolist())):
                sample.append(tuple(pairs[row].tolist()))
        return sample

    def pixels(self, image: int) -> np.ndarray:
        return self._store.pixels(self.contents, image)

    def can_match(self, image: int) -> bool:
        """Whether it has a template. The gallery's may be from the cache, though the file has gone."""
        return bool(self.segmentation(image)) and (not self.stands_in or self.readable(image))

    def can_try(self, image: int) -> bool:
        """Whether it has boundaries in the layer, and pixels."""
        return self.can_match(image) and self.readable(image)

    def captures(self, eye: int, *, without: int = -1) -> list[int]:
        """A few of an eye's captures that can be matched, from all over."""
        images = [image for image in self._captures[eye] if image != without]
        return list(filter(self.can_match, images[:: (len(images) - 1) // _MOST_CAPTURES + 1 or 1]))

    def eye(self, image: int) -> int:
        return int(self.gallery.protocol.eyes[image])

    def mates(self, image: int) -> list[int]:
        return list(filter(self.readable, self.captures(self.eye(image), without=image)))

    def segment(self, images: Iterable[int], progress: Progress = silent) -> None:
        """Find other boundaries for these images. Until then, each version of an image is its own."""
        new = sorted(set(images) - self._choices.keys())
        self._choices |= zip(new, map_threads(self._choose, new, progress), strict=True)

    def choice(self, image: int) -> Choice | None:
        return self._choices.get(image)

    def segmentation(self, image: int, version: Boundaries = Boundaries.OWN) -> Segmentation | None:
        own, choice = self._entry(image), self.choice(image)
        if choice is None or version == Boundaries.OWN:
            return own
        other = choice.best.entry
        if own is None or version == Boundaries.OTHER:
            return other
        return replace(other, pupil=own.pupil, limbus=own.limbus, origin=own.origin, anchor=None)

    def compare(
        self,
        first: int,
        second: int,
        matcher: Matcher | None = None,
        versions: tuple[Boundaries, Boundaries] = (Boundaries.OWN, Boundaries.OWN),
    ) -> TriedScore:
        matcher = matcher or self.matcher
        sides = map(self._version, (first, second), versions)
        return self._trial(self._score(first, second, *sides, matcher), matcher)

    def match(self, image: int, others: list[int], matcher: Matcher) -> TriedScore | None:
        """The image's middle score against some others, if it leaves no doubt that they show its eye."""
        if not others:
            return None
        scores = np.sort(matcher.compare(self._of(image, Boundaries.OWN, matcher), self._own(others, matcher)))
        trial = self._trial(float(scores[(len(scores) - 1) // 2]), matcher)
        return trial if trial.sigmas > SURE + _LUCK / np.sqrt(len(scores)) else None

    def turn(self, first: int, second: int, version: Boundaries = Boundaries.OWN) -> int:
        """The columns by which the second is turned from the first."""
        return self._shift(first, second, self._version(first, version), self._version(second, version))

    def accepts(self, trial: TriedScore) -> bool:
        """Whether the threshold would. A stand-in's score cannot tell."""
        return not self.stands_in and trial.sigmas >= self._trial(self._threshold, self.matcher).sigmas

    def cures(self, before: TriedScore, after: TriedScore) -> bool:
        """Whether a poor match has gained more than chance gives, and is accepted or has gained twice that."""
        gain, poor = after.likeness - before.likeness, not self.stands_in or before.likeness < DECISIVE
        return poor and after.sigmas > _BEYOND_CHANCE and gain >= (_GAIN if self.accepts(after) else 2 * _GAIN)

    @cached_property
    def separates(self) -> bool:
        """Whether nearly all accepted pairs are sure matches. Only then is it odd to score as a stranger."""
        sure = [self.compare(*pair, self.turning).sigmas > SURE for pair in self.sample]
        return bool(sure) and bool(np.mean(sure) >= _NEARLY_ALL)

    def shown(self, trial: TriedScore) -> str:
        return f"{trial.score / self.turning.feature.levels:.2f}"

    def _matching_mates(self, image: int) -> list[int]:
        """Those that surely show the same eye, at any rotation."""
        return [mate for mate in self.mates(image) if self.compare(image, mate, self.turning).sigmas > SURE]

    def _is_readable(self, image: int) -> bool:
        try:
            self.pixels(image)
        except StudioError:
            return False
        return True

    def _choose(self, image: int) -> Choice | None:
        """One second opinion is enough here, so a classic segmenter runs only where the default gives none."""
        pixels, own = self.pixels(image), own_candidate(self.contents, self.layer, image)
        offers = list(from_layers(self.contents, self.layer, image, self._truth))
        offers += islice((found for found in from_segmenters(pixels, own) if not own or found.entry != own.entry), 1)
        return choose(pixels, own, offers)

    def _version(self, image: int, wanted: Boundaries) -> Boundaries:
        return wanted if self.choice(image) else Boundaries.OWN

    def _compared(self, first: int, second: int, one: Boundaries, other: Boundaries, matcher: Matcher) -> float:
        return float(matcher.compare(self._of(first, one, matcher), self._of(second, other, matcher)[None])[0])

    def _best_shift(self, first: int, second: int, one: Boundaries, other: Boundaries) -> int:
        return self.turning.best_shift(self._of(first, one, self.turning), self._of(second, other, self.turning))

    def _of(self, image: int, version: Boundaries, matcher: Matcher) -> np.ndarray:
        return self._template(image, version, matcher.encoder)

    def _own(self, images: list[int], matcher: Matcher) -> np.ndarray:
        return np.array([self._of(image, Boundaries.OWN, matcher) for image in images])

    def _encode(self, image: int, version: Boundaries, encoder: Encoder) -> np.ndarray:
        if version == Boundaries.OWN and not self.stands_in and encoder == self.gallery.matcher.encoder:
            return self.gallery.templates[image]
        segmentation = self.segmentation(image, version)
        assert segmentation
        return encode_image(self.pixels(image), segmentation, [encoder])[0].template

    def _trial(self, score: float, matcher: Matcher) -> TriedScore:
        middle, spread = self._imposters(matcher)
        # Some features give nearly every imposter the same score.
        return TriedScore(score, (middle - score) / self._gap, (middle - score) / max(spread, 0.04 * self._gap))

    @cached_property
    def _gap(self) -> float:
        """From the usual genuine score to the usual imposter's. NaN without a sample, so that nothing is a cure."""
        pairs = (self._own(list(pair), self.matcher) for pair in self.sample)
        genuine = median_and_spread(np.array([self.matcher.compare(both[0], both[1:])[0] for both in pairs], float))[0]
        return float(np.maximum(self._imposters(self.matcher)[0] - genuine, 1))

    def _imposter_level(self, matcher: Matcher) -> tuple[float, float]:
        """Each cure has its own, since more shifts or fewer bits bring strangers closer too."""
        scores: list[int] = []
        for probe, _ in self.sample[:_SAMPLED_PROBES]:
            if others := [other for _, other in self.sample if self.eye(other) != self.eye(probe)]:
                scores += matcher.compare(self._of(probe, Boundaries.OWN, matcher), self._own(others, matcher)).tolist()
        return median_and_spread(np.array(scores, float))
