"""A layer's error rates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.identity_check import identity_doubt, suspect
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import Scored, score
from iris_studio.analysis.templates import UNCOVERED, checked_contents, reader, report_unreadable
from iris_studio.base.parallel import Progress, silent
from iris_studio.evaluation.rates import PairCounts, Rates, error_curves, errors_at, rates
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher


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

    @classmethod
    def of(cls, scored: Scored, contents: Contents, doubt: str | None = None) -> Verification:
        gallery = scored.gallery
        genuine, imposter = (histogram.copy() for histogram in gallery.histograms)
        failed = gallery.protocol.failed_pairs(genuine, imposter)
        matched = rates(genuine, imposter)
        whole = rates(genuine, imposter, failed) if any(failed) else matched
        if doubt := doubt if suspect(contents, matched) else None:
            whole, matched = (Rates(each.genuine, each.imposter) for each in (whole, matched))
        return cls(gallery.matcher, whole, matched, genuine, imposter, failed, scored.coverage(contents), doubt)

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
        threshold = self.rates.threshold if threshold is None else threshold
        return errors_at(self.genuine, self.imposter, -1 if threshold is None else threshold, self.failed_pairs)


def doubt_about(
    project: Project, contents: Contents, layer: str | None, scored: Scored, progress: Progress = silent
) -> str | None:
    """`identity_doubt`, if the scores give a reason to ask."""
    if not suspect(contents, rates(*scored.gallery.histograms)):
        return None
    return identity_doubt(reader(project, contents), contents, layer, scored.gallery.protocol, progress)


def score_layer(project: Project, contents: Contents, scenario: Scenario, progress: Progress = silent) -> Scored:
    """`score`, with unreadable images reported."""
    scored = score(project, scenario, contents=contents, progress=progress)
    report_unreadable(project, scored.unreadable, int(np.count_nonzero(scored.keys != UNCOVERED)))
    return scored


def verify(
    project: Project,
    layer: str,
    *,
    feature: str | None = None,
    shifts: int | None = None,
    masks: bool | None = None,
    enhance: bool = False,
    distortion: Distortion = UNDISTORTED,
    progress: Progress = silent,
) -> Verification:
    """Match all pairs of the images that a layer covers.

    Parameters
    ----------
    feature, shifts, masks, enhance
        As `Matcher.of` takes them. Those left at None take the feature's defaults.
    distortion
        Applied to every image's boundaries. Where it makes them cross, the image has failed.
    """
    matcher = Matcher.of(feature, shifts=shifts, masks=masks, enhance=enhance)
    scenario, contents = Scenario(project.layer(layer).name, matcher, distortion), checked_contents(project)
    scored = score_layer(project, contents, scenario, progress)
    return Verification.of(scored, contents, doubt_about(project, contents, layer, scored, progress))
