"""Rules on the scores: captures that do not match their eye, and likely wrong identities."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from iris_studio.analysis.identity_check import STRANGERS, SURE
from iris_studio.base.parallel import Progress
from iris_studio.evaluation.rates import quantile
from iris_studio.project.contents import Contents
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import MAX_SHIFTS
from iris_studio.recognition.pairs.protocol import linked_sets
from iris_studio.recognition.rubber_sheet import COLUMNS
from iris_studio.review.rules.reasons import FIRST, FURTHER, MOST_RELATED, Finding, Reason, Suspicion, short_name

_MOST_CAPTURES = 8
"""Of one eye, in a check of its identity."""
_FEWEST_IMPOSTERS = 10
_FURTHER_SHIFTS = 33
"""So much wider is the search that tells whether rotation explains a poor score."""
_MISFILED = FIRST + 1.5
"""The strength of matching an eye of another name, which causes false accepts that no threshold stops."""
_NO_MATCH, _SUSPECT, _LUCK = 3.5, 4.5, 3.0
"""Standard deviations under the imposters' median. The median of n scores must pass SURE + _LUCK / √n."""


class ScoreRules:
    """A layer's scores, beside what is usual for its genuine and imposter pairs."""

    def __init__(self, contents: Contents, gallery: Gallery, sound: np.ndarray, *, named: bool = False) -> None:
        """`sound` marks the images whose boundaries look right. Only they can speak against another.

        With `named`, scores are given with the matcher's name, as it is not the one whose figures are in view.
        """
        self._by = f" with {gallery.matcher.name}" * named
        self._contents, self._gallery, self._sound, self._tally = contents, gallery, sound, gallery.tally()
        matcher = gallery.matcher
        self._levels = matcher.feature.levels
        turns = matcher.feature.default_shifts is not None
        self._wide = replace(matcher, shifts=min(matcher.shifts + _FURTHER_SHIFTS, MAX_SHIFTS)) if turns else matcher
        self._eyes, self._captures = gallery.matched.eyes, gallery.matched.captures()
        self._genuine = quantile(self._tally.genuine, 0.5) if self._tally.genuine.any() else np.nan
        self._imposter = self._sigma = np.nan
        if self._tally.imposter.sum() >= _FEWEST_IMPOSTERS:
            self._imposter = quantile(self._tally.imposter, 0.5)
            spread = (self._imposter - quantile(self._tally.imposter, 0.1)) / 1.2816
            # Some features give nearly every imposter the same score.
            self._sigma = max(spread, 0.04 * (self._imposter - np.nan_to_num(self._genuine)), 1)
        self._no_match = self._below(_NO_MATCH)
        if not self._no_match > (self._genuine + self._imposter) / 2:
            self._no_match = (self._genuine + self._imposter) / 2

    def genuine_suspicion(self) -> Suspicion:
        """Each image's median score against its eye's other captures: the sound ones, if there are any."""
        count, pairs = len(self._sound), self._tally.genuine_pairs
        digests = np.unique([image.digest for image in self._contents.images], return_inverse=True)[1]
        pairs = pairs[digests[pairs[:, 0]] != digests[pairs[:, 1]]]
        own, mate, scores = np.concatenate([pairs, pairs[:, [1, 0, 2]]]).T
        witnessed = np.bincount(own[self._sound[mate]], minlength=count) > 0
        # A sound image is not blamed for the faults of its mates.
        kept = np.flatnonzero(self._sound[mate] | ~(witnessed | self._sound)[own])
        kept = kept[np.lexsort((scores[kept], own[kept]))]
        images, starts, lengths = np.unique(own[kept], return_index=True, return_counts=True)
        middle, mates = np.full(count, np.nan), np.zeros(count, int)
        middle[images], mates[images] = (column[kept[starts + (lengths - 1) // 2]] for column in (scores, mate))
        limit = self._no_match
        if np.isnan(limit):
            limit = self._genuine + 5 * max(self._genuine - quantile(self._tally.genuine, 0.16), 0.01 * self._levels)
        strength = (middle - self._genuine) / max(limit - self._genuine, 1)

        def explain(image: int) -> Reason:
            other = int(mates[image])
            text = f"Scores {self._shown(middle[image])} against its own eye; {self._shown(self._genuine)} is usual."
            probe, template = self._gallery.templates[[image, other]]
            profile = self._wide.profile(probe, template)
            turn = 0 if profile is None else abs(int(profile.argmin()) - self._wide.shifts)
            best = middle[image] if profile is None else profile.min()
            if turn > self._gallery.matcher.shifts and best < min(self._below(SURE), middle[image]):
                text = (
                    f"Turned {turn * 360 / COLUMNS:.0f}° from {short_name(self._contents, other, image)}: "
                    f"scores {self._shown(middle[image])}, or {self._shown(best)} with more shifts."
                )
            return Reason("scores", text, (other,))

        return Suspicion(strength, explain)

    def shared_eye_findings(self, progress: Progress) -> Iterator[Finding]:
        """Eyes, or single images, that match an eye of another name."""
        close = self._tally.closest
        close = close[(close[:, 2] < self._below(_SUSPECT)) & self._sound[close[:, :2]].all(axis=1)]
        suspects: dict[tuple[int, ...], list[int]] = {}
        for pair in close[np.argsort(close[:, 2], kind="stable"), :2].tolist():
            suspects.setdefault(tuple(sorted(self._eyes[pair].tolist())), []).extend(pair)
        for done, (eyes, involved) in enumerate(suspects.items()):
            progress(done, len(suspects))
            first, second = (self._witnesses(eye, involved) for eye in eyes)
            scores = self._cross(first, second)
            if self._is_match(scores):
                yield from self._same_eye(first, second, scores)
                yield from self._same_eye(second, first, scores)
            else:
                yield from self._strays(first, second, scores)
                yield from self._strays(second, first, scores.T)

    def split_eye_findings(self, progress: Progress) -> Iterator[Finding]:
        """Eyes whose sound captures fall into sets that match within, and at any rotation not between."""
        pairs = self._tally.genuine_pairs
        pairs = pairs[self._sound[pairs[:, :2]].all(axis=1)]
        eyes = self._eyes[pairs[:, 0]]
        suspects = np.unique(eyes[pairs[:, 2] > self._no_match]).tolist()
        order = np.argsort(eyes, kind="stable")
        pairs, eyes = pairs[order], eyes[order]
        for done, eye in enumerate(suspects):
            progress(done, len(suspects))
            own = pairs[np.searchsorted(eyes, eye) : np.searchsorted(eyes, eye, "right")]
            sets = linked_sets(*own[own[:, 2] < self._below(SURE), :2].T)
            for larger, smaller in combinations(sets[:_MOST_CAPTURES], 2):
                scores = own[np.isin(own[:, :2], larger).any(axis=1) & np.isin(own[:, :2], smaller).any(axis=1), 2]
                within = np.median(own[np.isin(own[:, :2], larger).all(axis=1), 2])
                # Captures of a much occluded eye match poorly too, but still better than strangers do.
                if self._imposter - np.median(scores) > STRANGERS * (self._imposter - within):
                    continue
                if self._cross(larger[:_MOST_CAPTURES], smaller[:_MOST_CAPTURES]).min() > self._below(SURE):
                    yield from self._two_eyes(smaller, larger, scores, FIRST)
                    yield from self._two_eyes(larger, smaller, scores, FURTHER)

    def _same_eye(self, own: list[int], others: list[int], scores: np.ndarray) -> Iterator[Finding]:
        text = f"Same eye as {self._label(others[0])}? They score {self._shown(np.median(scores))}{self._by}"
        reason = Reason("same-eye", f"{text}; different eyes, {self._shown(self._imposter)}.", tuple(others))
        for image in self._captures[int(self._eyes[own[0]])]:
            yield Finding(image, _MISFILED if image == own[0] else FURTHER, reason)

    def _strays(self, own: list[int], others: list[int], scores: np.ndarray) -> Iterator[Finding]:
        for image, row in zip(own, scores, strict=True):
            if len(own) > 1 and self._is_match(row):
                at_home = float(np.median(self._cross([image], [mate for mate in own if mate != image])))
                if at_home > self._no_match:
                    text = (
                        f"Belongs to {self._label(others[0])}? It scores {self._shown(np.median(row))} there "
                        f"and {self._shown(at_home)} in {self._label(image)}{self._by}."
                    )
                    yield Finding(image, _MISFILED, Reason("two-eyes", text, tuple(others)))

    def _two_eyes(self, own: list[int], others: list[int], scores: np.ndarray, strength: float) -> Iterator[Finding]:
        text = (
            f"Two eyes under {self._label(own[0])}? These {len(own)} captures match each other, "
            f"and score {self._shown(np.median(scores))} against {len(others)} more{self._by}."
        )
        for image in own:
            reason = Reason("two-eyes", text, tuple(others[:MOST_RELATED]))
            yield Finding(image, strength if image == own[0] else FURTHER, reason)

    def _witnesses(self, eye: int, involved: list[int]) -> list[int]:
        """Sound captures of an eye: the one with the closest match, and then the others in their order."""
        closest = next(image for image in involved if self._eyes[image] == eye)
        others = [image for image in self._captures[eye] if self._sound[image] and image != closest]
        return [closest, *others[:: len(others) // _MOST_CAPTURES + 1]]

    def _cross(self, rows: list[int], columns: list[int]) -> np.ndarray:
        templates = self._gallery.templates
        return np.array([self._wide.compare(templates[image], templates[columns]) for image in rows])

    def _is_match(self, scores: np.ndarray) -> bool:
        return bool(np.median(scores) < self._below(SURE + _LUCK / np.sqrt(scores.size)))

    def _below(self, sigmas: float) -> float:
        return self._imposter - sigmas * self._sigma

    def _label(self, image: int) -> str:
        identity = self._contents.identities[image]
        return identity.label if identity else ""

    def _shown(self, score: float | np.floating) -> str:
        return f"{score / self._levels:.2f}"
