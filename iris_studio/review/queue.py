"""The review queue: every image, the worst first, with the reasons."""

from dataclasses import dataclass

from iris_studio.base.parallel import Progress, silent
from iris_studio.geometry.segmentation import failure_reason, usable
from iris_studio.project.accuracy import Accuracy
from iris_studio.project.project import Project
from iris_studio.project.scoring import Scenario, score
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.reasons import KINDS, Reason

__all__ = ["KINDS", "QueueItem", "Reason", "best_other_layer", "review_queue"]


@dataclass(frozen=True, slots=True)
class QueueItem:
    image: int
    urgency: float
    reasons: tuple[Reason, ...]


def review_queue(
    project: Project,
    layer: str,
    *,
    truth: str | None = None,
    accuracy: Accuracy | None = None,
    matcher: Matcher | None = None,
    progress: Progress = silent,
) -> list[QueueItem]:
    matcher = matcher or Matcher.of()
    gallery = score(project, Scenario(layer, matcher), progress=progress).gallery
    best: dict[int, float] = {}
    for first, second, distance in gallery.tally().genuine_pairs.tolist():
        for image in (first, second):
            best[image] = min(best.get(image, 1), distance / matcher.feature.levels)
    items = []
    for image, entry in enumerate(project.entries(layer)):
        if cause := failure_reason(entry):
            items.append(QueueItem(image, 2, (Reason("failed", f"Failed: {cause}."),)))
        else:
            urgency = best.get(image, 0)
            poor = (Reason("scores", f"Best genuine score is {urgency:.3f}."),)
            items.append(QueueItem(image, urgency, poor if urgency > 0.4 else ()))
    return sorted(items, key=lambda item: -item.urgency)


def best_other_layer(project: Project, layer: str, image: int, matcher: Matcher) -> str | None:
    return next((name for name in project.layers if name != layer and usable(project.entry(name, image))), None)
