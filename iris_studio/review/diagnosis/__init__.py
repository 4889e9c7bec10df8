"""What causes a layer's false rejects and false accepts. docs/diagnosis.md has the method."""

import numpy as np

from iris_studio.analysis.image_errors import mean_genuine_distance
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import checked_contents
from iris_studio.analysis.verification import Verification, doubt_about, score_layer
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.diagnosis.accepts import explain_accepts, strict_accepts
from iris_studio.review.diagnosis.flaws import Flaws
from iris_studio.review.diagnosis.identities import Identities
from iris_studio.review.diagnosis.rejects import Rejects
from iris_studio.review.diagnosis.results import CAUSES, Culprit, Diagnosis, Errors
from iris_studio.review.diagnosis.trials import Trials
from iris_studio.review.harm import rejected_pairs

__all__ = ["CAUSES", "Culprit", "Diagnosis", "Errors", "diagnose"]


def diagnose(
    project: Project,
    layer: str,
    *,
    matcher: Matcher | None = None,
    scores: str | None = None,
    pairing: Pairing = ALL_PAIRS,
    truth: str | None = None,
    progress: Progress = silent,
) -> Diagnosis:
    """Put each false reject at the EER, and each false accept at a strict threshold, down to an image and a cause.

    Parameters
    ----------
    matcher
        By default `Matcher.of()`.
    scores
        The name of outside scores, whose errors are then the ones explained.
    pairing
        Which pairs count.
    truth
        A layer to take no boundaries from, besides those that are ground truths.
    """
    if matcher and scores:
        raise StudioError("Give either outside scores or a matcher's settings, not both.")
    layer, contents = project.layer(layer).name, checked_contents(project)
    scenario = Scenario(layer, matcher or Matcher.of(), pairing=pairing, scores=scores)
    scored = score_layer(project, contents, scenario, part_of(progress, 0, 0.5))
    doubt = doubt_about(project, contents, layer, scored, part_of(progress, 0.5, 0.51))
    figures, gallery = Verification.of(scored, contents, doubt), scored.gallery
    if (threshold := figures.rates.threshold) is None:
        lacking = "genuine" if not figures.rates.genuine else "imposter"
        raise StudioError(figures.doubt or f"There is nothing to diagnose: no {lacking} pairs {figures.coverage}.")

    trials = Trials(project, contents, layer, truth, gallery, threshold)
    flaws, identities, poorness = Flaws(trials), Identities(trials), np.nan_to_num(mean_genuine_distance(gallery))
    rejected = list(map(tuple, rejected_pairs(gallery, threshold).tolist()))
    rejects = Rejects(trials, flaws, identities).explain(rejected, part_of(progress, 0.51, 0.9))
    far, accepted = strict_accepts(gallery)
    accepts = explain_accepts(trials, flaws, identities, accepted, part_of(progress, 0.9, 1))
    strict = np.format_float_positional(100 * far, precision=9, trim="-")
    return Diagnosis(
        layer,
        gallery.matcher,
        trials.matcher,
        Errors.of("false reject", "at the EER's threshold", rejects, poorness),
        Errors.of("false accept", f"at a FAR of {strict}%", accepts, poorness),
        far,
        figures.coverage,
    )
