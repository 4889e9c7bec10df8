"""Whether an image shows the eye that it is filed under."""

from functools import cache

import numpy as np

from iris_studio.analysis.identity_check import STRANGERS, SURE
from iris_studio.review.diagnosis.results import Explanation
from iris_studio.review.diagnosis.trials import DECISIVE, Boundaries, Trials

_EYES_TRIED = 3


class Identities:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._closest = trials.gallery.tally().closest
        self._elsewhere = cache(self._other_eye)

    def misfiled(self, first: int, second: int) -> Explanation | None:
        """For a genuine pair: one of them matches another eye, and not its own."""
        evidence = {image: text for image in (first, second) if (text := self._elsewhere(image))}
        return Explanation("identity", evidence) if evidence else None

    def strangers(self, first: int, second: int) -> Explanation | None:
        """For a genuine pair of good images: no cure brings them closer than strangers, though others match."""
        trials = self._trials
        if not trials.separates:
            return None
        kin = {image: {image, *trials.kin(image)} for image in (first, second)}
        fewer, more = sorted(kin, key=lambda image: len(kin[image]))
        between = [
            trials.compare(fewer, mate, trials.turning, (Boundaries.OTHER, Boundaries.OTHER)) for mate in kin[more]
        ]
        if len(between) < 2 or kin[fewer] & kin[more] or not max(each.likeness for each in between) < STRANGERS:
            return None
        text = f"Two eyes under {self._label(first)}? Its captures fall into sets that match only within."
        lone = f"Another eye? It is a good image, yet scores as a stranger against {self._label(first)}."
        return Explanation("identity", {fewer: text if len(kin[fewer]) > 1 else lone})

    def doubled(self, first: int, second: int) -> Explanation | None:
        """For an imposter pair: they show one eye."""
        trials, evidence = self._trials, {}
        if not trials.compare(first, second).sigmas > SURE:
            return None
        for image, other in ((first, second), (second, first)):
            found = trials.match(image, trials.captures(trials.eye(other)), trials.matcher)
            # Unmasked lids make two eyes alike beyond chance too, but far less so than one eye's captures are.
            if found and found.likeness >= DECISIVE:
                text = f"It scores {trials.shown(found)} against the captures of {self._label(other)}."
                evidence[image] = f"Same eye as {self._label(other)}? {text}"
        if trials.contents.images[first].digest == trials.contents.images[second].digest:
            evidence = {
                image: f"The same file is also filed under {self._label(other)}."
                for image, other in ((first, second), (second, first))
            }
        return Explanation("identity", evidence) if evidence else None

    def _other_eye(self, image: int) -> str:
        trials, close = self._trials, self._closest[(self._closest[:, :2] == image).any(axis=1)]
        others = close[np.argsort(close[:, 2], kind="stable"), :2].sum(axis=1) - image
        for eye in list(dict.fromkeys(map(trials.eye, others.tolist())))[:_EYES_TRIED]:
            captures = trials.captures(eye)
            found = trials.match(image, captures, trials.matcher)
            if found and 2 * len(trials.kin(image)) < len(trials.mates(image)):
                return f"Belongs to {self._label(captures[0])}? It scores {trials.shown(found)} against that eye."
        return ""

    def _label(self, image: int) -> str:
        identity = self._trials.contents.identities[image]
        return identity.label if identity else ""
