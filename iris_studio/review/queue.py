"""The review queue: every image, the worst first, with the reasons."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from iris_studio.analysis.accuracy import Accuracy, measured
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import Scored, score
from iris_studio.analysis.templates import FAILED, checked_contents
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation.outliers import LIMIT, find_outliers
from iris_studio.geometry.segmentation import failure_reason
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.rules import appearance
from iris_studio.review.rules.duplicates import duplicate_findings
from iris_studio.review.rules.measures import measure_layer
from iris_studio.review.rules.misplaced import misplaced_findings
from iris_studio.review.rules.other_layers import best_other_layer, disagreement_suspicion
from iris_studio.review.rules.reasons import KINDS, Finding, Reason, Suspicion
from iris_studio.review.rules.scores import ScoreRules

__all__ = ["KINDS", "QueueItem", "Reason", "best_other_layer", "review_queue"]

_STRONGEST = 8
"""No estimate counts for more. What is known, an outlying F or a failure, comes before all estimates."""
_OUTLIER, _FAILED = 100, 1000
_SUPPORTING = 0.25
"""The weight of each suspicion but an image's strongest."""
_TOGETHER = 1.3
_POOR_F = 0.8


@dataclass(frozen=True, slots=True)
class QueueItem:
    image: int
    urgency: float
    """For ordering only."""
    reasons: tuple[Reason, ...]
    """The strongest first; none for an unremarkable image."""


def review_queue(
    project: Project,
    layer: str,
    *,
    truth: str | None = None,
    accuracy: Accuracy | None = None,
    matcher: Matcher | None = None,
    progress: Progress = silent,
) -> list[QueueItem]:
    """Rank a layer's images. Those that it does not cover come last, since there is nothing to review.

    Parameters
    ----------
    truth
        A layer to score against, if there is one.
    accuracy
        The layer's against `truth`, if the caller has it.
    matcher
        For the rules on scores; by default `Matcher.of()`.
    """
    contents, store = checked_contents(project), project.store
    count = len(contents.images)
    layer, truth = project.layer(layer).name, truth and project.layer(truth).name
    scenario = Scenario(layer, matcher or Matcher.of())
    scored = score(project, scenario, contents=contents, progress=part_of(progress, 0, 0.5))
    measures = measure_layer(store, contents, layer, part_of(progress, 0.5, 0.6))

    shapes, edges = appearance.geometry_suspicions(contents, measures), appearance.edge_suspicions(measures)
    plausible = Suspicion.strongest(*shapes).strength < 1
    by_scores = ScoreRules(contents, scored.gallery, plausible & (Suspicion.strongest(*edges).strength < 1))
    suspicions = [
        *shapes,
        *edges,
        *appearance.occlusion_suspicions(measures),
        appearance.confidence_suspicion(measures),
    ]
    suspicions.append(by_scores.genuine_suspicion())
    suspicions += (
        Suspicion.of(count, findings)
        for findings in (
            _failures(contents, layer, scored),
            duplicate_findings(store, contents, scored.gallery.tally()),
            misplaced_findings(store, contents, layer, measures, plausible, part_of(progress, 0.6, 0.63)),
            by_scores.shared_eye_findings(part_of(progress, 0.63, 0.68)),
            by_scores.split_eye_findings(part_of(progress, 0.68, 0.7)),
        )
    )

    others = _independent(contents, layer, truth)
    disagreements = []
    for done, name in enumerate(others):
        part = part_of(part_of(progress, 0.7, 0.9), done / len(others), (done + 1) / len(others))
        disagreements.append(disagreement_suspicion(measures, name, measure_layer(store, contents, name, part)))
    if disagreements:
        suspicions.append(Suspicion.strongest(*disagreements))

    if truth and accuracy is None:
        accuracy = measured(contents, layer, truth, part_of(progress, 0.9, 1))
    if accuracy is not None:
        suspicions.append(_accuracy_suspicion(accuracy, truth))
    return sorted(_ranked(suspicions), key=lambda item: contents.entry(layer, item.image) is None)


def _ranked(suspicions: list[Suspicion]) -> list[QueueItem]:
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

    return [
        QueueItem(image, float(urgency[image]), reasons(image))
        for image in np.argsort(-urgency, kind="stable").tolist()
    ]


def _failures(contents: Contents, layer: str, scored: Scored) -> Iterator[Finding]:
    for image in np.flatnonzero(scored.keys == FAILED).tolist():
        cause = str(failure_reason(contents.entry(layer, image)))
        yield Finding(image, _FAILED, Reason("failed", f"Failed: {cause.rstrip('.')}."))
    for image, cause in scored.unreadable.items():
        yield Finding(image, _FAILED, Reason("unreadable", cause))


def _independent(contents: Contents, layer: str, truth: str | None) -> list[str]:
    """The layers that can give a second opinion: neither the ground truth in use, nor kin of it or of this layer."""
    taken = {contents.lineage(name)[-1].name for name in (layer, truth) if name}
    bases = {each.base for each in contents.layers.values()}
    return [name for name in contents.layers if name not in bases and contents.lineage(name)[-1].name not in taken]


def _accuracy_suspicion(accuracy: Accuracy, truth: str | None) -> Suspicion:
    f = np.where(accuracy.failures, np.nan, accuracy.column("f"))
    found = find_outliers(accuracy.column("f"), [None] * len(f))
    # In a small set no z can pass the limit, and in a poor one too few do.
    strength = np.where(found.z < -LIMIT, _OUTLIER + (1 - f), (1 - f) / (1 - _POOR_F))
    against = f" against “{truth}”" if truth else ""

    def explain(image: int) -> Reason:
        z = f"{found.z[image]:.1f}".replace("-", "−")
        return Reason("accuracy", f"F is {f[image]:.1%}{against} (z = {z}).")

    return Suspicion(strength, explain)
