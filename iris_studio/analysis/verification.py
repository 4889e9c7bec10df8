"""The error rates of a layer, or of another matcher's scores."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from iris_studio.analysis import stored_figures
from iris_studio.analysis.attributes import attribute_members, group_images
from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.identity_check import identity_doubt, suspect
from iris_studio.analysis.pair_table import pair_table, scored_pairs
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import Scored, score
from iris_studio.analysis.templates import UNCOVERED, checked_contents, notify, reader, report_unreadable
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation import rates as rating
from iris_studio.evaluation.rates import PairCounts, Rates, error_curves, errors_at, rates
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.project.store.disk import replacing
from iris_studio.recognition.feature import Feature
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_and_rank
from iris_studio.recognition.pairs.protocol import Protocol
from iris_studio.recognition.pairs.ranks import Ranking
from iris_studio.recognition.pairs.reducers import Tally

if TYPE_CHECKING:
    from iris_studio.analysis.intervals import Intervals


class Compared(NamedTuple):
    """What it takes to go through the pairs again."""

    contents: Contents
    side: Side
    tally: Tally


@dataclass(frozen=True)
class Verification:
    """Error rates, and what they rest on."""

    matcher: Matcher
    rates: Rates
    """FAR and FRR: a pair with a failed image is rejected at every threshold."""
    matched: Rates
    """FMR and FNMR: the same without those pairs."""
    genuine: np.ndarray
    """(levels + 1,) the number of matched genuine pairs at each score."""
    imposter: np.ndarray
    failed_pairs: PairCounts
    coverage: Coverage
    doubt: str | None = None
    """Why there are no rates, if the scores contradict guessed identities."""
    cmc: np.ndarray | None = None
    """With a gallery, the share of `probes` whose own eye is among the best 1, 2, … of the gallery's eyes."""
    probes: int = 0
    """Those whose eye is in the gallery, failed ones included."""
    groups: dict[str, Verification] = field(default_factory=dict)
    """By value, where an attribute was given to group by."""
    moments: np.ndarray | None = field(default=None, repr=False)
    """See `Tally.moments`."""
    compared: Callable[[], Compared] | None = field(default=None, repr=False)
    """For `pairs` and `intervals`. The live figures go without."""

    @classmethod
    def of(cls, scored: Scored, contents: Contents, doubt: str | None = None) -> Verification:
        gallery = scored.gallery
        counted = gallery.histograms, gallery.moments, gallery.ranking
        found = cls.counted(gallery.matcher, gallery.protocol, *counted, scored.coverage(contents))
        if not (doubt and suspect(contents, found.matched)):
            return found
        whole, matched = (Rates(each.genuine, each.imposter) for each in (found.rates, found.matched))
        return replace(found, rates=whole, matched=matched, doubt=doubt, cmc=None)

    @classmethod
    def counted(
        cls,
        matcher: Matcher,
        protocol: Protocol,
        histograms: Sequence[np.ndarray],
        moments: np.ndarray | None,
        ranking: Ranking | None,
        coverage: Coverage,
    ) -> Verification:
        """From the genuine and imposter histograms of a protocol's matched pairs, and their `Tally.moments`."""
        genuine, imposter = (histogram.copy() for histogram in histograms)
        failed = protocol.failed_pairs(genuine, imposter)
        matched = rates(genuine, imposter)
        whole = rates(genuine, imposter, failed) if any(failed) else matched
        cmc, probes = (ranking.cumulative_match(), int(protocol.mated_probes().sum())) if ranking else (None, 0)
        return cls(
            matcher, whole, matched, genuine, imposter, failed, coverage, cmc=cmc, probes=probes, moments=moments
        )

    @property
    def d_prime(self) -> float | None:
        """Daugman's decidability, over the matched pairs: a failed pair has no score to take the mean of."""
        moments = rating.histogram_moments(self.genuine, self.imposter) if self.moments is None else self.moments
        return None if self.doubt else rating.d_prime(moments)

    @property
    def rank_1(self) -> float | None:
        """The share of `probes` whose own eye scores better than every other in the gallery."""
        return float(self.cmc[0]) if self.cmc is not None and len(self.cmc) else None

    def frr_at_far(self, far: float) -> float | None:
        """The lowest FRR among the thresholds with at most this FAR. None with fewer than 1 / `far` imposter pairs."""
        return None if self.doubt else rating.frr_at(self.genuine, self.imposter, checked_far(far), self.failed_pairs)

    def pairs(self, which: str | Iterable[tuple[str, str]] = "genuine") -> dict[str, np.ndarray]:
        """Chosen pairs with their scores, as columns that `pandas.DataFrame` takes.

        Parameters
        ----------
        which
            `genuine`, `imposter`, `all`, `false_rejects` or `false_accepts`; or pairs of image names.

        Returns
        -------
        dict
            `first` and `second` (names; a probe comes first), `genuine`, `score` (the distance, or an outside
            matcher's own score; NaN where the pair failed) and `accepted` (at the EER's threshold).
        """
        contents, side, _ = self._compared()
        return pair_table(self.matcher, side, [image.name for image in contents.images], self._threshold, which)

    def intervals(self, fars: Sequence[float] = rating.FARS, progress: Progress = silent) -> Intervals:
        """The 95% intervals of the EER and of the FRR at these FARs, by resampling subjects in a further pass."""
        from iris_studio.analysis.intervals import intervals

        contents, side, tally = self._compared()
        if self.doubt:
            raise StudioError(self.doubt)
        return intervals(contents, self.matcher, side, tally, fars, progress)

    def save_scores(self, path: str | os.PathLike[str], progress: Progress = silent) -> None:
        """Write every pair's names and score as CSV, without ever holding them all. A file of that name is replaced."""
        from iris_studio.formats.outside.score_writing import write_pair_table

        contents, side, _ = self._compared()
        blocks = scored_pairs(self.matcher, side, self._threshold, progress=progress)
        with replacing(Path(path)) as file:
            names = [image.name for image in contents.images]
            file.writelines(write_pair_table(names, self.matcher.scale.title.lower(), blocks))

    @property
    def failed(self) -> int:
        return self.coverage.failed

    @property
    def uncovered(self) -> int:
        return self.coverage.uncovered

    @property
    def excluded(self) -> int:
        return self.coverage.excluded

    @property
    def unidentified(self) -> int:
        return self.coverage.unidentified

    def curves(self) -> tuple[np.ndarray, np.ndarray]:
        """FAR and FRR, each (levels + 2,), at the thresholds −1, 0, 1, … Both kinds of pair must exist."""
        return error_curves(self.genuine, self.imposter, self.failed_pairs)

    def errors(self, threshold: int | None = None) -> PairCounts:
        """The false rejects, failed pairs among them, and the false accepts; by default at the EER's threshold."""
        threshold = self._threshold if threshold is None else threshold
        return errors_at(self.genuine, self.imposter, threshold, self.failed_pairs)

    @property
    def _threshold(self) -> int:
        return -1 if self.rates.threshold is None else self.rates.threshold

    def _compared(self) -> Compared:
        if self.compared is None:
            raise StudioError("These figures keep no pairs. Those of `verify` do.")
        return self.compared()


def checked_far(far: float) -> float:
    if not 0 < far < 1:
        raise StudioError(f"A FAR is a fraction between 0 and 1, such as 0.001 for 0.1%, and not {far:g}.")
    return far


def doubt_about(
    project: Project, contents: Contents, layer: str | None, scored: Scored, progress: Progress = silent
) -> str | None:
    """`identity_doubt`, if the scores give a reason to ask."""
    if not suspect(contents, rates(*scored.gallery.histograms)):
        return None
    return identity_doubt(reader(project, contents), contents, layer, scored.gallery.protocol, progress)


def score_layer(project: Project, contents: Contents, scenario: Scenario, progress: Progress = silent) -> Scored:
    """`score`, with unreadable images reported, and the rows of a list of pairs that were left out."""
    scored = score(project, scenario, contents=contents, progress=progress)
    report_unreadable(project, scored.unreadable, int(np.count_nonzero(scored.keys != UNCOVERED)))
    if listed := scenario.pairing.pairs:
        names = [image.name for image in contents.images]
        notify(project, listed.notes(names))
        if (kept := scored.gallery.protocol.listed) and (lacking := len(listed.among(names).pairs) - len(kept.pairs)):
            notify(project, [f"{listed.source}: the scores lack {lacking:,} of its pairs, which are left out."])
    return scored


def verify_groups(
    scored: Scored, whole: Side, contents: Contents, attribute: str, progress: Progress = silent
) -> dict[str, Verification]:
    """The figures of each of `group_images`. `whole` is the gallery's side, which another thread may work on."""
    from iris_studio.analysis.outside_scores import fitted

    matcher = scored.gallery.matcher
    members, groups = list(group_images(contents, whole.protocol, attribute)), {}
    for done, (value, among) in enumerate(members):
        side, step = whole.within(among), part_of(progress, done / len(members), (done + 1) / len(members))
        own = fitted(matcher, side)
        tally, ranking = tally_and_rank(own, side, step)
        counted = (tally.genuine, tally.imposter), tally.moments, ranking, scored.coverage(contents, among)
        groups[value] = replace(
            Verification.counted(own, side.protocol, *counted), compared=partial(Compared, contents, side, tally)
        )
    return groups


def verify(
    project: Project,
    layer: str | None = None,
    *,
    scores: str | None = None,
    feature: str | os.PathLike[str] | Feature | None = None,
    shifts: int | None = None,
    masks: bool | None = None,
    enhance: bool = False,
    distortion: Distortion = UNDISTORTED,
    pairing: Pairing = ALL_PAIRS,
    by: str | None = None,
    progress: Progress = silent,
) -> Verification:
    """Match the images that a layer covers, or rate another matcher's scores.

    Parameters
    ----------
    layer, scores
        Give one: a layer's name, or the name that `import_scores` was given.
    feature, shifts, masks, enhance
        As `Matcher.of` takes them. Those left at None take the feature's defaults.
    distortion
        Applied to every image's boundaries. Where it makes them cross, the image has failed.
    pairing
        Which images are compared; by default each with every other.
    by
        An attribute. The result's `groups` then has the figures for each of its values.
    """
    if (layer is None) == (scores is None):
        raise StudioError("Name either a layer (--layer) or outside scores (--scores).")
    if scores is not None and (any(each is not None for each in (feature, shifts, masks)) or enhance or distortion):
        raise StudioError(
            "Outside scores are fixed, so no feature, shifts, masks or distortion can be given with them."
        )
    matcher = Matcher.of(feature, shifts=shifts, masks=masks, enhance=enhance)
    layer = None if layer is None else project.layer(layer).name
    scenario = Scenario(layer, matcher, distortion, pairing=pairing, scores=scores)
    contents = checked_contents(project)
    if by is not None:
        attribute_members(contents, by)  # A mistyped name is refused before the work.
    name = stored_figures.name_of(contents, scenario)
    if name and by is None and (known := _recalled(project, contents, scenario, name)):
        return known
    scored = score_layer(project, contents, scenario, part_of(progress, 0, 0.6) if by else progress)
    found = Verification.of(scored, contents, doubt_about(project, contents, layer, scored, progress))
    side = scored.gallery.side()
    if name:
        figures = stored_figures.Figures(found.genuine, found.imposter, side.protocol.eyes, found.coverage)
        stored_figures.store(name, figures)
    groups = verify_groups(scored, side, contents, by, part_of(progress, 0.6, 1)) if by and not found.doubt else {}
    return replace(found, groups=groups, compared=partial(Compared, contents, side, scored.gallery.tally()))


def _recalled(project: Project, contents: Contents, scenario: Scenario, name: str) -> Verification | None:
    """From the cached histograms alone, unless they call for a test of the identities. Templates wait until needed."""
    if not (known := stored_figures.load(name, contents, scenario)):
        return None
    histograms = known.genuine, known.imposter

    @cache
    def compared() -> Compared:
        gallery = score_layer(project, contents, scenario).gallery
        if not all(map(np.array_equal, gallery.histograms, histograms)):
            stored_figures.drop(name)
            raise StudioError("The pairs of these figures cannot be had: images can no longer be read. Verify again.")
        return Compared(contents, gallery.side(), gallery.tally())

    found = Verification.counted(scenario.matcher, Protocol(known.eyes), histograms, None, None, known.coverage)
    return None if suspect(contents, found.matched) else replace(found, compared=compared)
