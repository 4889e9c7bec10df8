"""What is worked out in the background about the whole layer: accuracy, the review queue and rotation."""

import numpy as np

from iris_studio.analysis.accuracy import Accuracy, accuracy, remeasured
from iris_studio.evaluation.outliers import Outliers, find_outliers
from iris_studio.gui.state.bench import Bench, News
from iris_studio.project.contents import Change
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.rotation import share_at_limit
from iris_studio.review.queue import QueueItem, review_queue

_REMEASURED_AT_ONCE = 40


class Findings:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._project = bench, bench.project
        self.accuracy: Accuracy | None = None
        self.outliers: Outliers | None = None
        """By F."""
        self.queue: dict[int, QueueItem] = {}
        """By image, worst first. Edits leave its order alone, so that it does not shift under the reviewer."""
        self.edited: set[int] = set()
        """Images that have changed since the queue was ranked."""
        self.at_limit: float | None = None
        """The share of genuine pairs whose best shift is at the end of the range."""
        self.rotations: dict[int, float] = {}
        """In degrees, once the rotation panel has measured them."""
        self._measured: tuple[str | None, str | None] | None = None
        self._ranked: tuple | None = None
        self._limit_checked: tuple | None = None
        self._touched: set[int] = set()
        bench.changed.connect(self._follow)
        bench.project.listeners.append(self._note)
        self._follow(News.SETTINGS)

    def rerank(self) -> None:
        self._ranked = None
        self._follow(News.SETTINGS)

    def forget(self) -> None:
        """Start afresh, as when a layer has been filled further."""
        self._measured = self._limit_checked = None
        self.rerank()

    def _note(self, change: Change) -> None:
        self.edited.update(change.entries, change.identities)
        self._touched.update(change.images)

    def _follow(self, news: News) -> None:
        bench = self._bench
        if bench.dragging or not news & (News.SETTINGS | News.EDIT | News.FIGURES):
            return
        self._measure()
        if bench.live.exact and not bench.blind:
            self._rank()
            self._check_limit()

    def _measure(self) -> None:
        bench, project = self._bench, self._project
        layer, truth = bench.layer, bench.truth
        if self._measured != (layer, truth):
            old, self._measured = self._measured, (layer, truth)
            derived = project.layers.get(layer or "")
            if self.accuracy and derived and old == (derived.base, truth):
                self._touched.update(derived.entries)
            else:
                self._measure_all()
        if self.accuracy and layer and truth and self._touched:
            if len(self._touched) > _REMEASURED_AT_ONCE:
                self._measure_all()
            else:
                images, self._touched = sorted(self._touched), set()
                self._set_accuracy(remeasured(self.accuracy, project.contents, layer, truth, images))

    def _measure_all(self) -> None:
        bench, layer, truth = self._bench, self._bench.layer, self._bench.truth

        def done(result: Accuracy) -> None:
            self._set_accuracy(result)
            self._follow(News.EDIT)

        self._touched.clear()
        bench.tasks.drop("accuracy")
        if layer and truth and layer != truth:
            bench.tasks.run(
                "accuracy",
                "Comparing with the ground truth",
                lambda progress: accuracy(self._project, layer, truth, progress=progress),
                done,
                failed=lambda _: self._follow(News.EDIT),
            )
        self._set_accuracy(None)

    def _set_accuracy(self, result: Accuracy | None) -> None:
        self.accuracy = result if result and len(result.images) else None
        self.outliers = find_outliers(self.accuracy.column("f"), [None] * len(self._project)) if self.accuracy else None
        self._bench.changed.emit(News.ACCURACY)

    def _root(self) -> str | None:
        return self._project.contents.root(self._bench.layer)

    def _rank(self) -> None:
        bench, layer, measured = self._bench, self._bench.layer, self.accuracy
        matcher = Matcher.of() if bench.matcher.feature.slow else bench.matcher
        wanted = self._root(), bench.truth, matcher
        if wanted == self._ranked or bench.tasks.running("accuracy"):
            return
        self._ranked, truth, seen = wanted, bench.truth if measured else None, set(self.edited)

        def done(items: list[QueueItem]) -> None:
            self.queue = {item.image: item for item in items}
            self.edited -= seen
            bench.changed.emit(News.QUEUE)

        if layer is None:
            done([])
        else:
            bench.tasks.run(
                "queue",
                "Ranking the review queue",
                lambda progress: review_queue(
                    self._project, layer, truth=truth, accuracy=measured, matcher=matcher, progress=progress
                ),
                done,
                failed=bench.said.emit,
            )

    def _check_limit(self) -> None:
        bench, matcher, gallery = self._bench, self._bench.matcher, self._bench.live.gallery
        if gallery is None or self._limit_checked == (self._root(), matcher):
            return

        def done(share: float | None) -> None:
            self.at_limit = share if share is not None and np.isfinite(share) else None
            bench.changed.emit(News.ROTATION)

        self._limit_checked, self.rotations = (self._root(), matcher), {}
        bench.tasks.drop("limit")
        done(None)
        if matcher.shifts:
            side = gallery.side()
            bench.tasks.run("limit", "", lambda _: share_at_limit(matcher, side), done)
