"""Consistency against correctness, in four steps on the project's own images."""

from dataclasses import dataclass, replace

import numpy as np

from iris_studio.analysis.verification import Scenario, score
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, part_of, silent
from iris_studio.evaluation.accuracy import agreement
from iris_studio.evaluation.rates import Rates, rates
from iris_studio.geometry.distortions import COLLARETTE, UNDISTORTED, Distortion
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.review.captions import BOTH_RIGHT, Outcome, caption
from iris_studio.review.rules.measures import measure

TITLES = ("Both right", "Both cut", "Only one cut", "Centre shifted")
SHIFT = Distortion(shift_x=0.3)
_CANDIDATES = 25
_SKETCH_IMAGES, _SKETCH_EYES = 250, 8


@dataclass(frozen=True)
class PairView:
    """The two eyes in one step."""

    segmentations: tuple[Segmentation, Segmentation]
    f: tuple[float, float]
    """Against the ground truth, or else against the undistorted layer."""
    score: int
    """The worst score if a distortion made the boundaries cross."""
    accepted: bool | None
    """At the demo's threshold; None if the set has no imposters to give one."""


@dataclass(frozen=True)
class Spread:
    """The whole set in one step."""

    genuine: np.ndarray
    """The number of genuine pairs at each score."""
    imposter: np.ndarray
    rates: Rates
    failed: int
    exact: bool
    """False for a sketch from some of the eyes."""


@dataclass(frozen=True)
class Step(PairView, Spread):
    number: int
    title: str
    caption: str
    pair: tuple[int, int]
    rule: str
    """How the pair was chosen."""
    excluded: int


class ConsistencyDemo:
    """Keeps what the cut does not change. `view` may be called from one thread while another is in `step`."""

    def __init__(
        self,
        project: Project,
        layer: str,
        *,
        truth: str | None,
        matcher: Matcher,
        pair: tuple[int, int] | None = None,
        progress: Progress = silent,
    ) -> None:
        """Raises StudioError if no eye has two segmented captures."""
        self.matcher = matcher
        self._store, self._contents = project.store, project.contents
        self._layer = project.layer(layer).name
        self._truth = None if truth is None else project.layer(truth).name
        scored = score(project, Scenario(layer, matcher), contents=self._contents, progress=progress)
        whole, gallery = scored.verification(self._contents), scored.gallery
        self._side, self._excluded = gallery.side(), whole.excluded
        self._right = Spread(whole.genuine, whole.imposter, whole.rates, whole.failed, exact=True)
        self.threshold = whole.rates.threshold
        """The score at the undistorted set's EER. The pair is judged by it in every step."""
        self._spreads = {(UNDISTORTED, UNDISTORTED, True): self._right}
        self._encoded: dict[bool, tuple[Distortion, Side]] = {}
        chosen, rule = self._choose(gallery.tally().genuine_pairs)
        if pair and not gallery.encoded[list(pair)].all():
            raise StudioError(f"The layer “{layer}” has no boundaries for one image of this pair.")
        self.pair = pair or chosen
        self.rule = rule if self.pair == chosen else "The pair that you chose."
        self._pixels = [self._store.pixels(self._contents, image) for image in self.pair]
        covered = all(self._region(self._truth, image) is not None for image in self.pair)
        self.reference = self._truth if self._truth and covered else self._layer
        """The layer that F is measured against."""
        self._references = [
            region for image in self.pair if (region := self._region(self.reference, image)) is not None
        ]

    def view(self, number: int, cut: float = COLLARETTE) -> PairView:
        """The pair alone, quickly enough for each frame of a slider."""
        first, second = (
            distortion.apply(self._segmentation(image))
            for distortion, image in zip(_distortions(number, cut), self.pair, strict=True)
        )
        distance = self.matcher.feature.levels
        if usable(first) and usable(second):
            probe, other = map(self.matcher.template, self._pixels, (first, second))
            distance = int(self.matcher.compare(probe, other[None])[0])
        f = _f(first, self._references[0]), _f(second, self._references[1])
        return PairView((first, second), f, distance, None if self.threshold is None else distance <= self.threshold)

    def step(self, number: int, cut: float = COLLARETTE, *, sketch: bool = False, progress: Progress = silent) -> Step:
        """One step. A sketch takes only some of a large set's eyes, unless the exact figures are at hand."""
        sides = _distortions(number, cut)
        exact = not sketch or len(self._side) < 2 * _SKETCH_IMAGES or (*sides, True) in self._spreads
        if (*sides, exact) not in self._spreads:
            self._spreads[*sides, exact] = self._spread(*sides, exact, progress)
        view, spread = self.view(number, cut), self._spreads[*sides, exact]
        truth = self._truth if self.reference == self._truth else None
        outcomes = self._outcome(view, spread), self._outcome(self.view(BOTH_RIGHT), self._right)
        return Step(
            **vars(view),
            **vars(spread),
            number=number,
            title=TITLES[number],
            caption=caption(number, *outcomes, cut=cut, shift=SHIFT.shift_x, truth=truth),
            pair=self.pair,
            rule=self.rule,
            excluded=self._excluded,
        )

    def _segmentation(self, image: int) -> Segmentation:
        entry = self._contents.entry(self._layer, image)
        assert isinstance(entry, Segmentation)
        return entry

    def _region(self, layer: str | None, image: int) -> np.ndarray | None:
        info = self._contents.images[image]
        return iris_region(self._contents.entry(layer, image), (info.height, info.width))

    def _choose(self, pairs: np.ndarray) -> tuple[tuple[int, int], str]:
        if not len(pairs):
            raise StudioError(f"The demo needs two captures of one eye, both with boundaries in “{self._layer}”.")
        order = np.lexsort((pairs[:, 1], pairs[:, 0], np.abs(pairs[:, 2] - np.median(pairs[:, 2]))))
        typical = pairs[order[: min(_CANDIDATES, (len(pairs) + 3) // 4)], :2].tolist()
        if len(typical) == 1:
            return tuple(typical[0]), "The genuine pair nearest the median score."

        def quality(image: int) -> float:
            if self._truth is None:
                look = measure(self._store.pixels(self._contents, image), self._segmentation(image))
                return min(look.pupil_edge, look.limbus_edge) * max(look.coverage - look.foreign, 0)
            region = self._region(self._truth, image)
            return 0 if region is None else _f(self._segmentation(image), region)

        best = "with the clearest edges" if self._truth is None else f"that agrees best with “{self._truth}”"
        pair = max(typical, key=lambda pair: min(map(quality, pair)))
        return tuple(pair), f"Of the {len(typical)} genuine pairs nearest the median score, the one {best}."

    def _spread(self, first: Distortion, second: Distortion, exact: bool, progress: Progress) -> Spread:
        side = self._side
        if not exact:
            eyes = np.unique(side.eyes)
            side = side[
                np.isin(side.eyes, eyes[:: max(min(len(side) // _SKETCH_IMAGES, len(eyes) // _SKETCH_EYES), 1)])
            ]
        if exact not in self._encoded or self._encoded[exact][0] != second:
            self._encoded[exact] = second, self._distorted(side, second, part_of(progress, 0, 0.4))
        distorted = self._encoded[exact][1]
        probes, others = (distorted, None) if first == second else (side, distorted)
        tally = tally_pairs(self.matcher, probes, others, part_of(progress, 0.4, 1))
        failed = self._right.failed + len(side) - len(distorted)
        return Spread(tally.genuine, tally.imposter, rates(tally.genuine, tally.imposter), failed, exact)

    def _distorted(self, side: Side, distortion: Distortion, progress: Progress) -> Side:
        def encode(image: int) -> np.ndarray | None:
            found = usable(distortion.apply(self._segmentation(image)))
            try:
                return self.matcher.template(self._store.pixels(self._contents, image), found) if found else None
            except StudioError:
                return None

        chunk = 1 if self.matcher.feature.slow else 32
        kept = Side.of(list(map_threads(encode, side.images.tolist(), progress, chunk=chunk)), side.eyes)
        return replace(kept, images=side.images[kept.images])

    def _outcome(self, view: PairView, spread: Spread) -> Outcome:
        return Outcome(view.f, view.score / self.matcher.feature.levels, view.accepted, spread.rates.eer, spread.exact)


def _distortions(number: int, cut: float) -> tuple[Distortion, Distortion]:
    short = Distortion(cut=cut)
    return ((UNDISTORTED, UNDISTORTED), (short, short), (UNDISTORTED, short), (SHIFT, SHIFT))[number]


def _f(segmentation: Segmentation, reference: np.ndarray) -> float:
    return agreement(iris_region(segmentation, (reference.shape[0], reference.shape[1])), reference).f
