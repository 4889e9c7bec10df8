"""Consistency against correctness, in four steps on the project's own images."""

from dataclasses import dataclass, replace

import numpy as np

from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import encode_entries, reader
from iris_studio.analysis.verification import Verification, doubt_about, score_layer
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation.accuracy import agreement
from iris_studio.evaluation.rates import Rates, rates
from iris_studio.geometry.distortions import COLLARETTE, UNDISTORTED, Distortion
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.review.captions import BOTH_RIGHT, StepFigures, caption
from iris_studio.review.rules.measures import measure

TITLES = ("Both right", "Both cut", "Only one cut", "Centre shifted")
SHIFT = Distortion(shift_x=0.3)
_CANDIDATES = 25
_SKETCH_IMAGES, _SKETCH_EYES = 250, 8


@dataclass(frozen=True)
class DistortedPair:
    """The two eyes in one step."""

    segmentations: tuple[Segmentation, Segmentation]
    f: tuple[float, float]
    """Against the ground truth, or else against the undistorted layer."""
    score: int | None
    """None if a distortion made the boundaries cross."""
    distance: float | None
    """The same as people see it."""
    accepted: bool | None
    """At the demo's threshold; None if the set has no imposters to give one."""


@dataclass(frozen=True)
class Spread:
    """The whole set in one step."""

    genuine: np.ndarray
    """The number of matched genuine pairs at each score."""
    imposter: np.ndarray
    rates: Rates
    """With failed pairs rejected."""
    coverage: Coverage
    exact: bool
    """False for a sketch from some of the eyes."""


@dataclass(frozen=True)
class Step(DistortedPair, Spread):
    number: int
    title: str
    caption: str
    pair: tuple[int, int]
    rule: str
    """How the pair was chosen."""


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
        pairing: Pairing = ALL_PAIRS,
        progress: Progress = silent,
    ) -> None:
        """Raises StudioError if no eye has two segmented captures, or the scores contradict guessed identities."""
        self.matcher = matcher
        self._contents = project.contents
        self._read = reader(project, self._contents)
        self._layer = project.layer(layer).name
        self._truth = None if truth is None else project.layer(truth).name
        scored = score_layer(project, self._contents, Scenario(layer, matcher, pairing=pairing), progress)
        if doubt := doubt_about(project, self._contents, layer, scored, progress):
            raise StudioError(doubt)
        whole, gallery = Verification.of(scored, self._contents), scored.gallery
        self._side = gallery.side()
        self._right = Spread(whole.genuine, whole.imposter, whole.rates, whole.coverage, exact=True)
        self.threshold = whole.rates.threshold
        """The score at the undistorted set's EER. The pair is judged by it in every step."""
        self._spreads = {(UNDISTORTED, UNDISTORTED, True): self._right}
        self._encoded: dict[bool, tuple[Distortion, Side]] = {}
        chosen, rule = self._choose(gallery.tally().genuine_pairs)
        pair = (project.number(pair[0]), project.number(pair[1])) if pair else None
        if pair and not gallery.encoded[list(pair)].all():
            raise StudioError(f"The layer “{layer}” has no boundaries for one image of this pair.")
        self.pair = pair or chosen
        self.rule = rule if self.pair == chosen else "The pair that you chose."
        self._pixels = [self._read(image) for image in self.pair]
        covered = all(self._region(self._truth, image) is not None for image in self.pair)
        self.reference = self._truth if self._truth and covered else self._layer
        """The layer that F is measured against."""
        self._references = [
            region for image in self.pair if (region := self._region(self.reference, image)) is not None
        ]
        self._start = self.view(BOTH_RIGHT)

    def view(self, number: int, cut: float = COLLARETTE) -> DistortedPair:
        """The pair alone, quickly enough for each frame of a slider."""
        first, second = (
            distortion.apply(self._segmentation(image))
            for distortion, image in zip(_distortions(number, cut), self.pair, strict=True)
        )
        score, distance = None, None
        if usable(first) and usable(second):
            probe, other = map(self.matcher.template, self._pixels, (first, second))
            score = int(self.matcher.compare(probe, other[None])[0])
            distance = float(self.matcher.scale.distances[score])
        f = _f(first, self._references[0]), _f(second, self._references[1])
        accepted = None if self.threshold is None else score is not None and score <= self.threshold
        return DistortedPair((first, second), f, score, distance, accepted)

    def caption(self, number: int, cut: float, view: DistortedPair, spread: Spread | None = None) -> str:
        """The words for a view, and for the whole set once that is known."""
        now, start = (StepFigures(each.f, each.distance, each.accepted) for each in (view, self._start))
        if spread:
            now, start = (
                now._replace(eer=spread.rates.eer, exact=spread.exact),
                start._replace(eer=self._right.rates.eer),
            )
        truth = self._truth if self.reference == self._truth else None
        return caption(number, now, start, cut=cut, shift=SHIFT.shift_x, truth=truth)

    def step(self, number: int, cut: float = COLLARETTE, *, sketch: bool = False, progress: Progress = silent) -> Step:
        """One step. A sketch takes only some of a large set's eyes, unless the exact figures are at hand."""
        sides = _distortions(number, cut)
        exact = not sketch or len(self._side) < 2 * _SKETCH_IMAGES or (*sides, True) in self._spreads
        if (*sides, exact) not in self._spreads:
            self._spreads[*sides, exact] = self._spread(*sides, exact, progress)
        view, spread = self.view(number, cut), self._spreads[*sides, exact]
        return Step(
            **vars(view),
            **vars(spread),
            number=number,
            title=TITLES[number],
            caption=self.caption(number, cut, view, spread),
            pair=self.pair,
            rule=self.rule,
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
                look = measure(self._read(image), self._segmentation(image))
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
            step = max(min(len(side) // _SKETCH_IMAGES, len(eyes) // _SKETCH_EYES), 1)
            side = side.within(np.isin(side.protocol.eyes, eyes[::step]))
        if exact not in self._encoded or self._encoded[exact][0] != second:
            self._encoded[exact] = second, self._distorted(side, second, part_of(progress, 0, 0.4))
        distorted = self._encoded[exact][1]
        probes, others = (distorted, None) if first == second else (side, distorted)
        tally = tally_pairs(self.matcher, probes, others, part_of(progress, 0.4, 1))
        failed = side.protocol.failed_pairs(tally.genuine, tally.imposter, ordered=others is not None)
        coverage = replace(self._right.coverage, failed=self._right.coverage.failed + len(side) - len(distorted))
        return Spread(tally.genuine, tally.imposter, rates(tally.genuine, tally.imposter, failed), coverage, exact)

    def _distorted(self, side: Side, distortion: Distortion, progress: Progress) -> Side:
        encoder, entries = self.matcher.encoder, {image: self._segmentation(image) for image in side.images.tolist()}
        templates, unreadable = encode_entries(self._read, entries, [encoder], distortion, progress)
        if unreadable:
            # The first step had this image, so leaving it out now would compare two different sets.
            raise StudioError(next(iter(unreadable.values())))
        return Side.of([templates[encoder].get(image) for image in range(len(side.protocol.eyes))], side.protocol)


def _distortions(number: int, cut: float) -> tuple[Distortion, Distortion]:
    short = Distortion(cut=cut)
    return ((UNDISTORTED, UNDISTORTED), (short, short), (UNDISTORTED, short), (SHIFT, SHIFT))[number]


def _f(segmentation: Segmentation, reference: np.ndarray) -> float:
    return agreement(iris_region(segmentation, (reference.shape[0], reference.shape[1])), reference).f
