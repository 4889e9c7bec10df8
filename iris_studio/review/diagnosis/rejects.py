"""Why genuine pairs are rejected. The cures are tried in turn, each on the pairs that are still unexplained."""

from collections.abc import Callable, Container
from functools import cache, partial

import numpy as np

from iris_studio.base.parallel import Progress, map_threads, part_of
from iris_studio.geometry.segmentation import failure_reason
from iris_studio.recognition.rubber_sheet import COLUMNS
from iris_studio.review.diagnosis.flaws import CLEAR, SLIGHT, Flaws
from iris_studio.review.diagnosis.identities import Identities
from iris_studio.review.diagnosis.results import Explanation, Pair
from iris_studio.review.diagnosis.trials import DECISIVE, Boundaries, Trials, TriedScore
from iris_studio.review.harm import culprits

_MOVED = 0.1
"""In limbic radii. A boundary that a trusted cure moves so far was wrong."""
_MASKS_SUFFICE = 0.8
"""The share of what other boundaries gain that their masks alone must gain, to be the cure."""
_RAYS = 32


class Rejects:
    def __init__(self, trials: Trials, flaws: Flaws, identities: Identities) -> None:
        self._trials, self._flaws, self._identities = trials, flaws, identities
        self._before, self._turned = cache(trials.compare), cache(self._turn_from_mates)

    def explain(self, pairs: list[Pair], progress: Progress) -> dict[Pair, Explanation]:
        """Segmenting takes the time, so it is kept for the images that are in most of the pairs, and then the rest."""
        trials = self._trials
        explained: dict[Pair, Explanation] = {}

        def waiting() -> list[Pair]:
            return [pair for pair in pairs if pair not in explained]

        def settle(start: float, end: float, *tests: Callable[[int, int], Explanation | None]) -> None:
            def first_found(pair: Pair) -> Explanation | None:
                return next(filter(None, (test(*pair) for test in tests)), None)

            found = map_threads(first_found, todo := waiting(), part_of(progress, start, end), chunk=8)
            explained.update((pair, each) for pair, each in zip(todo, found, strict=True) if each)

        failed = {image for pair in pairs for image in pair if self._failure(image)}
        trials.segment(
            (image for image in failed if trials.readable(image) and self._blur(image)), part_of(progress, 0, 0.05)
        )
        settle(0.05, 0.1, self._untried, partial(self._rotation, least=DECISIVE))
        likeliest = dict(culprits(np.array(waiting(), int), np.zeros(len(trials.contents.images))))
        trials.segment(likeliest, part_of(progress, 0.1, 0.5))
        repeated = partial(self._blur, among={image for image, rows in likeliest.items() if len(rows) > 1})
        settle(0.5, 0.6, self._wrong_boundaries, self._rotation, repeated, self._identities.misfiled)
        trials.segment((image for pair in waiting() for image in pair), part_of(progress, 0.6, 0.9))
        settle(0.9, 1, self._boundaries_or_masks, self._both_cures, self._blur, self._quality_or_identity)
        return {pair: explained[pair] for pair in pairs}

    def _cures(self, first: int, second: int, after: TriedScore) -> bool:
        """Where an image is clearly blurred, a cure that goes only part of the way does not clear the blur."""
        cured = self._trials.cures(self._before(first, second), after)
        return cured and (after.likeness >= DECISIVE or not self._blur(first, second))

    def _untried(self, *pair: int) -> Explanation | None:
        trials = self._trials
        lacking = [image for image in pair if not trials.can_try(image)]
        causes = {image: cause for image in lacking if (cause := self._failure(image))}
        for image in filter(trials.readable, causes):
            if (blurred := self._blur(image)) and not self._rescued(image):
                return blurred
        if causes:
            return Explanation("boundaries", {image: f"Failed: {text.rstrip('.')}." for image, text in causes.items()})
        text = "No cure could be tried, as its boundaries or its file are missing."
        return Explanation("unknown", dict.fromkeys(lacking, text)) if lacking else None

    def _failure(self, image: int) -> str | None:
        entry = self._trials.contents.entry(self._trials.layer, image)
        return failure_reason(entry) if entry else None

    def _rescued(self, image: int) -> bool:
        """Whether other boundaries make a failed image match its eye."""
        trials = self._trials
        mates = trials.mates(image) if trials.choice(image) else []
        tried = (trials.compare(image, mate, trials.turning, (Boundaries.OTHER, Boundaries.OWN)) for mate in mates)
        return any(each.likeness >= DECISIVE for each in tried)

    def _rotation(
        self, first: int, second: int, version: Boundaries = Boundaries.OWN, least: float = 0
    ) -> Explanation | None:
        trials, before = self._trials, self._before(first, second)
        after = trials.compare(first, second, trials.turning, (version, version))
        if not (after.likeness >= least and self._cures(first, second, after)):
            return None
        degrees = abs(trials.turn(first, second, version)) * 360 / COLUMNS
        text = f"Turned {degrees:.0f}° from the other capture: {self._change(before, after)} with more shifts."
        turns = {image: self._turned(image) for image in (first, second)}
        return Explanation("rotation", {image: text for image, turn in turns.items() if turn == max(turns.values())})

    def _turn_from_mates(self, image: int) -> float:
        turns = [self._trials.turn(image, mate) for mate in self._trials.kin(image)]
        return abs(float(np.median(turns))) if turns else np.inf

    def _wrong_boundaries(self, first: int, second: int) -> Explanation | None:
        found = self._boundaries_or_masks(first, second)
        return found if found and found.cause == "boundaries" and not found.inconsistent else None

    def _boundaries_or_masks(self, first: int, second: int) -> Explanation | None:
        trials, before = self._trials, self._before(first, second)
        after = trials.compare(first, second, versions=(Boundaries.OTHER, Boundaries.OTHER))
        if trials.masking:
            masked = trials.compare(first, second, trials.masking, (Boundaries.REMASKED, Boundaries.REMASKED))
            gains = masked.likeness - before.likeness, after.likeness - before.likeness
            if self._cures(first, second, masked) and gains[0] >= _MASKS_SUFFICE * gains[1]:
                image = min(first, second, key=lambda image: self._flaws.quality(image).usable_area)
                masks = "better masks" if trials.matcher.masks else "masks"
                text = f"Lids or lashes are matched as iris: {self._change(before, masked)} with {masks}."
                return Explanation("occlusion", {image: text})
        if self._cures(first, second, after):
            found = self._boundaries(first, second, after, "")
            # Only the matcher itself can show that it minds a slight difference.
            return None if found.inconsistent and trials.stands_in else found
        # Where matches are weak, no gain is beyond chance. Boundaries that are grossly wrong need none.
        gross = any(
            (choice := trials.choice(image)) and choice.improves and self._move(image)[0] > _MOVED
            for image in (first, second)
        )
        cured = gross and trials.accepts(after) and not self._blur(first, second)
        return self._boundaries(first, second, after, "") if cured else None

    def _both_cures(self, first: int, second: int) -> Explanation | None:
        """Other boundaries and more shifts together. The boundaries are the cause only if they are wrong."""
        trials = self._trials
        if not (turned := self._rotation(first, second, Boundaries.OTHER)):
            return None
        after = trials.compare(first, second, trials.turning, (Boundaries.OTHER, Boundaries.OTHER))
        found = self._boundaries(first, second, after, " and more shifts")
        if not found.inconsistent:
            return found
        return turned if abs(trials.turn(first, second, Boundaries.OTHER)) > trials.matcher.shifts else None

    def _boundaries(self, first: int, second: int, after: TriedScore, also: str) -> Explanation:
        trials = self._trials
        choices = {image: choice for image in (first, second) if (choice := trials.choice(image))}
        moves = {image: self._move(image) for image in choices}
        wrong = [
            image
            for image, choice in choices.items()
            if choice.improves or (choice.best.trust and moves[image][0] > _MOVED)
        ]
        image = max(wrong or choices, key=moves.__getitem__)
        verdict = "Wrong" if wrong else "Inconsistent"
        change = self._change(self._before(first, second), after)
        text = f"{verdict}: {choices[image].best.source} has {moves[image][1]}. It {change} with its boundaries{also}."
        return Explanation("boundaries", {image: text}, inconsistent=not wrong)

    def _move(self, image: int) -> tuple[float, str]:
        """How far the cure moves the boundary that it moves most: in limbic radii, and in words."""
        own, other = (self._trials.segmentation(image, version) for version in (Boundaries.OWN, Boundaries.OTHER))
        assert own and other
        pupil, limbus = np.linalg.norm(np.subtract(own.rims(_RAYS), other.rims(_RAYS)), axis=2).mean(axis=1)
        gap, part = max((pupil, "pupil"), (limbus, "limbus"))
        return gap / other.limbus.radius, f"the {part} {gap:.0f} px away"

    def _blur(self, *images: int, among: Container[int] | None = None) -> Explanation | None:
        flaws = [self._flaws.blur(image) for image in images if among is None or image in among]
        clear = [flaw for flaw in flaws if flaw.sigmas >= CLEAR]
        return max(clear, key=lambda flaw: flaw.sigmas).explanation if clear else None

    def _quality_or_identity(self, first: int, second: int) -> Explanation:
        sigmas, explanation = self._flaws.worst(first, second)
        flawed = explanation if sigmas >= SLIGHT else None
        # Dilation weakens a match, but seldom makes strangers of one eye's captures.
        if flawed and (flawed.cause != "dilation" or sigmas >= 2 * CLEAR):
            return flawed
        unknown = Explanation("unknown", dict.fromkeys((first, second), "No cure helps, and its quality is usual."))
        return self._identities.strangers(first, second) or flawed or unknown

    def _change(self, before: TriedScore, after: TriedScore) -> str:
        return f"scores {self._trials.shown(before)}, or {self._trials.shown(after)}"
