"""The review queue: every image, the most harmful first, with the reasons."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from iris_studio.analysis.accuracy import Accuracy, measured
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import Scored, score
from iris_studio.analysis.templates import FAILED, checked_contents
from iris_studio.analysis.verification import Verification
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.base.wording import counted
from iris_studio.evaluation.outliers import LIMIT, find_outliers
from iris_studio.geometry.segmentation import failure_reason
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.harm import culprits, most_harmful, rejected_pairs
from iris_studio.review.rules import appearance
from iris_studio.review.rules.duplicates import duplicate_findings
from iris_studio.review.rules.measures import LayerMeasures
from iris_studio.review.rules.misplaced import misplaced_findings
from iris_studio.review.rules.other_layers import disagreement_suspicions, measures_beside_others
from iris_studio.review.rules.reasons import KINDS, MOST_RELATED, Finding, Reason, Suspicion
from iris_studio.review.rules.scores import ScoreRules

__all__ = ["KINDS", "POOR_F", "QueueItem", "Reason", "review_queue"]

POOR_F, _GOOD_F = 0.8, 0.9
_LEADERS = 10
"""So many images go by their false rejects alone. Further down, a gross error that happens to do no harm counts too."""
_STRONGEST = 8
"""No estimate counts for more. What is known, an outlying F or a failure, comes before all estimates."""
_OUTLIER, _FAILED, _LEADING = 100, 1000, 10_000
_HARM = 1.5
"""The strength of answering for as many false rejects as the usual image has genuine pairs."""
_SUPPORTING = 0.25
"""The weight of each suspicion but an image's strongest."""
_TOGETHER = 1.3


@dataclass(frozen=True, slots=True)
class QueueItem:
    image: int
    urgency: float
    """For ordering only."""
    reasons: tuple[Reason, ...]
    """The strongest first; none for an unremarkable image."""
    false_rejects: int = 0
    """How many it is in, at the EER's threshold. A pair counts for both of its images."""


def review_queue(
    project: Project,
    layer: str | None,
    *,
    truth: str | None = None,
    accuracy: Accuracy | None = None,
    matcher: Matcher | None = None,
    scores: str | None = None,
    pairing: Pairing = ALL_PAIRS,
    progress: Progress = silent,
) -> list[QueueItem]:
    """Rank a layer's images. Those that are excluded, outside the protocol or uncovered come last.

    Parameters
    ----------
    layer
        None ranks by outside scores alone.
    truth
        A layer to score against, if there is one.
    accuracy
        The layer's against `truth`, if the caller has it.
    matcher
        Whose false rejects count; by default `Matcher.of()`.
    scores
        The name of outside scores, whose false rejects count instead.
    pairing
        Which pairs count.
    """
    contents = checked_contents(project)
    layer, truth = layer and project.layer(layer).name, truth and project.layer(truth).name
    scenario = Scenario(layer, matcher or Matcher.of(), pairing=pairing, scores=scores)
    own = measures_beside_others(project.store, contents, layer, truth) if layer else None
    scored = score(
        project, scenario, contents=contents, read=own.read if own else None, progress=part_of(progress, 0, 0.4)
    )
    count = len(contents.images)
    suspicions, misshapen = [Suspicion.of(count, ())], np.zeros(count, bool)
    if layer and own:
        if truth and accuracy is None:
            accuracy = measured(contents, layer, truth, part_of(progress, 0.4, 0.5))
        rules = part_of(progress, 0.5, 1)
        suspicions, misshapen = _suspicions(project, contents, scenario, scored, own, truth, accuracy, rules)
    rejected = rejected_pairs(scored.gallery, Verification.of(scored, contents).rates.threshold)
    items = _by_harm(_by_suspicion(suspicions), rejected, scored.gallery.protocol.pairs_of_images()[0], misshapen)
    uncovered = ~(contents.covered(layer) | scored.gallery.protocol.paired)
    aside = np.where(uncovered, 2, ~(contents.included() & pairing.chosen(contents))).tolist()
    return sorted(items, key=lambda item: (aside[item.image], -item.urgency))


def _suspicions(
    project: Project,
    contents: Contents,
    scenario: Scenario,
    scored: Scored,
    own: LayerMeasures,
    truth: str | None,
    accuracy: Accuracy | None,
    progress: Progress,
) -> tuple[list[Suspicion], np.ndarray]:
    """Those of all rules, and which images have boundaries that look wrong."""
    store, layer, count = project.store, str(scenario.layer), len(contents.images)
    stands_in = scored.gallery.matcher.outside or scored.gallery.matcher.feature.slow
    if stands_in:
        default = replace(scenario, matcher=Matcher.of(), scores=None)
        scored = score(project, default, contents=contents, read=own.read, progress=part_of(progress, 0, 0.3))
    measures = own.table(part_of(progress, 0.3, 0.5))
    shapes, edges = appearance.geometry_suspicions(contents, measures), appearance.edge_suspicions(measures)
    plausible = Suspicion.strongest(*shapes).strength < 1
    sound = plausible & (Suspicion.strongest(*edges).strength < 1)
    misplaced = misplaced_findings(store, contents, layer, measures, plausible, part_of(progress, 0.5, 0.55))
    estimates = [
        *shapes,
        *edges,
        *appearance.occlusion_suspicions(measures),
        appearance.confidence_suspicion(measures),
        Suspicion.of(count, misplaced),
        *disagreement_suspicions(own, measures, part_of(progress, 0.55, 0.9)),
    ]
    if accuracy is not None:
        # The ground truth knows better than any estimate, unless the boundaries are its own.
        f = accuracy.column("f")
        right = (f >= _GOOD_F) & (find_outliers(f, [None] * count).z >= -LIMIT) & (layer != truth)
        right[accuracy.copies] = False
        estimates = [Suspicion(np.where(right, 0, each.strength), each.explain) for each in estimates]
        estimates.append(_accuracy_suspicion(accuracy, truth))
        sound = right | (sound & ~(f < POOR_F))

    by_scores = ScoreRules(contents, scored.gallery, sound, named=stands_in)
    findings = (
        _failures(contents, layer, scored),
        duplicate_findings(store, contents, scored.gallery.tally()),
        by_scores.shared_eye_findings(part_of(progress, 0.9, 0.95)),
        by_scores.split_eye_findings(part_of(progress, 0.95, 1)),
    )
    suspicions = [*estimates, *(Suspicion.of(count, each) for each in findings)]
    return suspicions + [by_scores.genuine_suspicion()] * (not stands_in), ~sound | (scored.keys == FAILED)


def _by_suspicion(suspicions: list[Suspicion]) -> list[QueueItem]:
    """An item for each image, in the images' order."""
    strengths = np.nan_to_num([suspicion.strength for suspicion in suspicions]).clip(0)
    strengths = np.where(strengths >= _OUTLIER, strengths, np.minimum(strengths, _STRONGEST))
    strongest = strengths.max(axis=0)
    support = np.minimum(strengths, strengths**2)
    urgency = strongest + _SUPPORTING * (support.sum(axis=0) - support.max(axis=0)) * (strongest < _OUTLIER)
    # Several near misses together are worth a look too, and the nearest are then the reasons.
    together = (strongest < 1) & (urgency >= _TOGETHER)
    least = np.where(together, 0.8 * strongest, 1)
    remarkable = together | (strongest >= 1)
    urgency = np.where(remarkable, urgency, urgency / _TOGETHER)

    def reasons(image: int) -> tuple[Reason, ...]:
        own = strengths[:, image]
        rows = np.argsort(-own, kind="stable") if remarkable[image] else ()
        return tuple(suspicions[row].explain(image) for row in rows if own[row] >= least[image])

    return [QueueItem(image, value, reasons(image)) for image, value in enumerate(urgency.tolist())]


def _by_harm(items: list[QueueItem], rejected: np.ndarray, pairs: np.ndarray, misshapen: np.ndarray) -> list[QueueItem]:
    """The items with the false rejects counted in. `pairs` is each image's number of genuine pairs."""
    partners: dict[int, list[int]] = {}
    for first, second in np.concatenate([rejected, rejected[:, ::-1]]).tolist():
        partners.setdefault(first, []).append(second)
    for image, others in partners.items():
        items[image] = replace(items[image], false_rejects=len(others))
    usual = float(np.median(pairs[pairs > 0])) if len(rejected) else 1
    suspicion = np.array([item.urgency for item in items])
    leaders = most_harmful(rejected, suspicion, _LEADERS)
    for place, (image, rows) in enumerate(culprits(rejected, suspicion, leaders)):
        item, others = items[image], partners[image]
        text = f"Rejected in {len(others):,} of {counted(int(pairs[image]), 'genuine pair')}"
        if not misshapen[image] and misshapen[others].all():
            text += ", where the other capture's boundaries look wrong"
        reason = Reason("errors", f"{text}.", tuple(others[:MOST_RELATED]))
        harm = min(_HARM * len(rows) / usual, _STRONGEST)
        # All that is suspect about a sound image is its scores, which must not count twice.
        urgency = item.urgency + harm if misshapen[image] else max(item.urgency, harm)
        urgency = _LEADING - place if image in leaders else urgency
        items[image] = replace(item, urgency=urgency, reasons=(*item.reasons, reason))
    return items


def _failures(contents: Contents, layer: str, scored: Scored) -> Iterator[Finding]:
    for image in np.flatnonzero(scored.keys == FAILED).tolist():
        cause = str(failure_reason(contents.entry(layer, image)))
        yield Finding(image, _FAILED, Reason("failed", f"Failed: {cause.rstrip('.')}."))
    for image, cause in scored.unreadable.items():
        yield Finding(image, _FAILED, Reason("unreadable", cause))


def _accuracy_suspicion(accuracy: Accuracy, truth: str | None) -> Suspicion:
    f = np.where(accuracy.failures, np.nan, accuracy.column("f"))
    found = find_outliers(accuracy.column("f"), [None] * len(f))
    # In a small set no z can pass the limit, and in a poor one too few do.
    strength = np.where(found.z < -LIMIT, _OUTLIER + (1 - f), (1 - f) / (1 - POOR_F))
    against = f" against “{truth}”" if truth else ""

    def explain(image: int) -> Reason:
        # In a layer that is poor throughout, a z near 0 would read as praise.
        z = f" (z = {found.z[image]:.1f})".replace("-", "−") if found.z[image] < -LIMIT else ""
        return Reason("accuracy", f"F is {f[image]:.1%}{against}{z}.")

    return Suspicion(strength, explain)
