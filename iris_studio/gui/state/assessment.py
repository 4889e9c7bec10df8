"""What is worked out in the background about the whole layer: accuracy, the review queue and rotation."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QTimer

from iris_studio.analysis.accuracy import Accuracy, measured, remeasured
from iris_studio.analysis.estimate import sampled
from iris_studio.analysis.verification import Verification
from iris_studio.base.parallel import Progress
from iris_studio.evaluation.outliers import Outliers, find_outliers
from iris_studio.geometry.distortions import Distortion
from iris_studio.gui.state.viewer import News, Viewer
from iris_studio.project.changes import Change
from iris_studio.recognition.rotation import share_at_limit
from iris_studio.review.harm import rejected_pairs
from iris_studio.review.queue import QueueItem, review_queue

_REMEASURED_AT_ONCE, _PAUSE_MS = 40, 1500
_MOST_FOR_LIMIT = 3000


class _Comparison(NamedTuple):
    layer: str | None
    truth: str | None
    distortion: Distortion
    scope: frozenset[int] | None


class Picked(NamedTuple):
    """Images that another page has handed to the queue."""

    title: str
    images: frozenset[int]


class Assessment:
    """During blind annotation it is empty."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._project = viewer, viewer.project
        self.accuracy: Accuracy | None = None
        """Of the boundaries as they are shown, with the what-if."""
        self.outliers: Outliers | None = None
        """By F."""
        self.queue: dict[int, QueueItem] = {}
        """By image, worst first. Edits leave its order alone, so that it does not shift under the reviewer."""
        self.edited: set[int] = set()
        """Images that have changed since the queue was ranked."""
        self.false_rejects: dict[int, int] = {}
        """How many each image is in, for those that are in any. Unlike the queue's order, it follows the edits."""
        self.picked: Picked | None = None
        self.at_limit: float | None = None
        """The share of genuine pairs whose best shift is at the end of the range."""
        self.rotations: dict[int, float] = {}
        """In degrees, from when the rotation panel measures them until the figures change."""
        self._measured: _Comparison | None = None
        """What `accuracy` is of, or will be once the running task ends."""
        self._ranked: tuple | None = None
        self._queue_layer: str | None = None
        self._limit_checked: Verification | None = None
        self._counted: Verification | None = None
        self._touched: set[int] = set()
        self._pause = QTimer(viewer, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._measure_limit)
        viewer.changed.connect(self._follow)
        viewer.project.listeners.append(self._note)
        self._follow(News.SETTINGS)

    @property
    def accuracy_exact(self) -> bool:
        return not (self._viewer.dragging or self._viewer.tasks.running("accuracy"))

    def rerank(self) -> None:
        self._ranked = None
        if self.accuracy is None:
            self._measured = None
        self._follow(News.SETTINGS)

    def pick(self, title: str, images: Iterable[int]) -> None:
        """Have the queue list only these."""
        self.picked = Picked(title, frozenset(images))
        self._viewer.changed.emit(News.QUEUE)

    def forget(self) -> None:
        """Start afresh, as when a layer has been filled further."""
        self._measured = self._limit_checked = None
        self.rerank()

    def close(self) -> None:
        self._pause.stop()

    def _note(self, change: Change) -> None:
        self.edited.update(change.entries, change.identities)
        for image in (*change.entries, *change.identities, *change.exclusions):
            self.edited.update(filter(self._rests_on_mates, self._project.captures(image)))
        self._touched.update(change.images)

    def _rests_on_mates(self, image: int) -> bool:
        item = self.queue.get(image)
        return bool(item and any(reason.kind in ("errors", "scores") for reason in item.reasons))

    def _follow(self, news: News) -> None:
        viewer = self._viewer
        if viewer.blind:
            self._clear()
        elif not viewer.dragging and news & (News.SETTINGS | News.EDIT | News.FIGURES):
            self._drop_foreign_queue()
            self._measure()
            self._check_limit()
            if viewer.live.exact:
                self._rank()
                self._count_false_rejects()

    def _clear(self) -> None:
        for task in ("accuracy", "queue", "limit"):
            self._viewer.tasks.drop(task)
        self.accuracy = self.outliers = self.at_limit = self._measured = self._ranked = self._limit_checked = None
        self.false_rejects, self.picked, self._counted = {}, None, None
        if self.queue or self.rotations:
            self.queue, self.rotations = {}, {}

    def _measure(self) -> None:
        viewer, scenario = self._viewer, self._viewer.live.scenario
        old, new = self._measured, _Comparison(viewer.layer, viewer.truth, scenario.distortion, scenario.scope)
        self._measured, differing = new, self._differences(old, new)
        if differing is None:
            self._measure_all(new, keep=old is not None and (old.layer, old.truth) == (new.layer, new.truth))
        elif viewer.tasks.running("accuracy"):
            if old != new:
                self._measure_all(new, keep=True)
        elif self.accuracy is None:
            if differing or self._touched:
                self._measure_all(new, keep=False)
        elif len(images := sorted(self._touched | differing)) > _REMEASURED_AT_ONCE:
            self._measure_all(new, keep=True)
        elif images and new.layer and new.truth:
            self._touched.clear()
            contents = self._project.contents
            self._set_accuracy(
                remeasured(
                    self.accuracy, contents, new.layer, new.truth, images, distortion=new.distortion, scope=new.scope
                )
            )

    def _differences(self, old: _Comparison | None, new: _Comparison) -> set[int] | None:
        """The images whose accuracy may differ between the two. None stands for all."""
        if old is None or old.truth != new.truth:
            return None
        images: set[int] = set()
        if old.layer != new.layer:
            derived = self._project.layers.get(new.layer or "")
            if not (derived and derived.base and derived.base == old.layer):
                return None
            images.update(derived.entries)
        if (old.distortion, old.scope) != (new.distortion, new.scope):
            for scope in (each.scope for each in (old, new) if each.distortion):
                if scope is None:
                    return None
                images |= scope
        return images

    def _measure_all(self, wanted: _Comparison, *, keep: bool) -> None:
        """With `keep`, the old figures stay meanwhile, to be shown as out of date."""
        viewer, contents, (layer, truth, distortion, scope) = self._viewer, self._project.contents, wanted

        def measure(progress: Progress) -> Accuracy:
            assert layer and truth
            viewer.live.give_way(progress)
            return measured(contents, layer, truth, progress, distortion=distortion, scope=scope)

        def done(result: Accuracy) -> None:
            self._set_accuracy(result)
            self._follow(News.EDIT)

        self._touched.clear()
        viewer.tasks.drop("accuracy")
        if layer and truth and layer != truth:
            viewer.tasks.run(
                "accuracy",
                "Comparing with the ground truth",
                measure,
                done,
                # A cancelled comparison must not leave the old figures standing as fresh ones.
                ended=lambda: self._set_accuracy(None),
            )
        self._set_accuracy(self.accuracy if keep else None)

    def _set_accuracy(self, result: Accuracy | None) -> None:
        self.accuracy = result if result and len(result.images) else None
        self.outliers = find_outliers(self.accuracy.column("f"), [None] * len(self._project)) if self.accuracy else None
        self._viewer.changed.emit(News.ACCURACY)

    def _drop_foreign_queue(self) -> None:
        """Another layer's reasons must not stand beside this one's images. One that an edit has begun is no other."""
        name, before = self._viewer.layer, self._queue_layer
        self._queue_layer, layer = name, self._project.layers.get(name or "")
        continued = layer and layer.base and layer.base == before and self.edited.issuperset(layer.entries)
        if self._ranked and name != before and not continued:
            self._ranked, self.queue, self.false_rejects, self.picked = None, {}, {}, None
            self._viewer.tasks.drop("queue")
            self._viewer.changed.emit(News.QUEUE)

    def _rank(self) -> None:
        viewer, layer, known = self._viewer, self._viewer.layer, self.accuracy
        matcher, scores, pairing = viewer.matcher, viewer.scores, viewer.pairing
        wanted = viewer.truth, matcher, scores, pairing
        if wanted == self._ranked or viewer.tasks.running("accuracy"):
            return
        self._ranked, truth, seen = wanted, viewer.truth if known else None, set(self.edited)
        # The queue is of the layer itself, so it cannot use a what-if's accuracy.
        known = None if viewer.distortion else known

        def rank(progress: Progress) -> list[QueueItem]:
            options: dict[str, Any] = {"matcher": matcher, "scores": scores, "pairing": pairing}
            return review_queue(self._project, layer, truth=truth, accuracy=known, progress=progress, **options)

        def done(items: list[QueueItem]) -> None:
            self.queue = {item.image: item for item in items}
            self.edited -= seen
            viewer.changed.emit(News.QUEUE)

        if layer is None and scores is None:
            done([])
        else:
            viewer.tasks.run("queue", "Ranking the review queue", rank, done, failed=viewer.said.emit)

    def _count_false_rejects(self) -> None:
        """Of the layer itself, like the queue, so a what-if leaves them alone."""
        viewer, gallery, figures = self._viewer, self._viewer.live.gallery, self._viewer.live.figures
        if gallery and figures is not self._counted and not viewer.distortion:
            self._counted, counts = figures, Counter(rejected_pairs(gallery, viewer.threshold).ravel().tolist())
            if counts != self.false_rejects:
                self.false_rejects = counts
                viewer.changed.emit(News.QUEUE)

    def _check_limit(self) -> None:
        """What was measured on other scores goes at once. After an edit, the share is measured again at a pause."""
        viewer, old = self._viewer, self._limit_checked
        figures = self._limit_checked = viewer.live.figures if viewer.live.exact else None
        if figures is None and old is not None:
            self.rotations = {}
            viewer.tasks.drop("limit")
            self._set_limit(None)
        elif figures is not None and old is None:
            self._measure_limit()
        elif figures is not None and old is not None and not np.array_equal(old.genuine, figures.genuine):
            self.rotations = {}
            self._pause.start()

    def _measure_limit(self) -> None:
        viewer, gallery = self._viewer, self._viewer.live.gallery
        if viewer.dragging:
            self._pause.start()
        elif gallery is not None and gallery.matcher.shifts and self._limit_checked:
            # A copy of all the templates of a large set would hold the window up.
            large = len(self._project) > _MOST_FOR_LIMIT
            matcher, side = gallery.matcher, gallery.side(sampled(gallery.matched, _MOST_FOR_LIMIT) if large else None)
            viewer.tasks.run("limit", "", lambda _: share_at_limit(matcher, side), self._set_limit)

    def _set_limit(self, share: float | None) -> None:
        self.at_limit = share if share is not None and np.isfinite(share) else None
        self._viewer.changed.emit(News.ROTATION)
