"""Keeps a whole database's figures exact while its layer is being edited. Knows nothing of Qt."""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache, lru_cache, partial
from queue import SimpleQueue

import numpy as np

from iris_studio.analysis import stored_scores
from iris_studio.analysis.estimate import Estimate, Estimator
from iris_studio.analysis.identity_check import suspect
from iris_studio.analysis.scenario import Scenario, distorted
from iris_studio.analysis.scored import Scored, score, template_key
from iris_studio.analysis.templates import UNCOVERED, UNREADABLE, Sample, encode_image, find_unreadable, reader
from iris_studio.analysis.verification import Verification, doubt_about
from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.base.memory import release_freed_memory
from iris_studio.base.parallel import Progress
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import Encoder, Matcher

# More stale rows than this many comparisons' worth go to the background, so that no frame is long.
_COMPARISONS_PER_FRAME = 40_000


def warm_up(matcher: Matcher) -> None:
    """Compile or load every kernel that one frame needs."""
    image = np.random.default_rng(0).integers(256, size=(128, 128), dtype=np.uint8)
    image.flags.writeable = False
    template = matcher.template(image, Segmentation(Ellipse.circle(64, 64, 20), Ellipse.circle(64, 64, 60)))
    matcher.compare(template, np.array([template, template]))
    matcher.feature.picture(template, masks=matcher.masks, other=template, shift=matcher.best_shift(template, template))


class _Unreadable(Exception):
    """Raised, not returned, so that it is not remembered: the file may come back."""


class Live:
    """One thread owns this. Small changes are exact when the call returns; large ones run in the background."""

    def __init__(
        self,
        project: Project,
        scenario: Scenario,
        wake: Callable[[], None] = lambda: None,
        first: Callable[[], object] = list,
    ) -> None:
        """`wake` is called from another thread when there is progress or a result. Answer it with `poll`.

        `first` runs in the background before any other work does.
        """
        self.project = project
        self.scenario = scenario
        self.figures: Verification | None = None
        """The newest exact figures. They are out of date unless `exact` is true."""
        self.estimate: Estimate | None = None
        """The newest estimate, if it is newer than `figures`. It is out of date unless `estimate_holds` is true."""
        self.estimate_holds = False
        self.progress = 0.0
        self.error: str | None = None
        self._wake = wake
        self._images = project.images
        """As the last job saw them. Work on any thread may find a changed file, and no listener hears of that."""
        self._scored: Scored | None = None
        self._doubt: str | None = None
        self._tested: object = None
        """The identities and the coverage that the last job saw."""
        self._stale: set[int] | None = None
        """Images that have changed since the gallery, or the running job, last looked. None stands for all."""
        self._job: Future[tuple[Scored, str | None, object]] | None = None
        self._estimates: SimpleQueue[Estimate] = SimpleQueue()
        """From the job to the owner."""
        self._estimated = threading.Event()
        self._stop = threading.Event()
        self._paused = False
        self._worker = ThreadPoolExecutor(1, "live")
        self._ahead: Future = self._worker.submit(first)
        self._sampled = lru_cache(maxsize=256)(self._sample)
        project.listeners.append(self._changed)
        self._advance()

    @property
    def exact(self) -> bool:
        return self._job is None and self._stale == set() and self._images is self.project.images

    @property
    def busy(self) -> bool:
        return self._job is not None and not self._paused

    @property
    def gallery(self) -> Gallery | None:
        """The gallery, while it is exact and no other thread has it."""
        return self.scored.gallery if self.scored else None

    @property
    def scored(self) -> Scored | None:
        """The same, with what it was made from."""
        return self._scored if self.exact else None

    def request(self, scenario: Scenario, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Show another layer, matcher, distortion or drag position. The newest request wins.

        `meanwhile` is called once, if it can be while other cores match. It may use `sample`, `template` and `scores`.
        """
        before, self.scenario = self.scenario, scenario
        once = cache(meanwhile)
        self.invalidate(self._differences(before, scenario), once)
        once()

    def invalidate(self, images: Iterable[int] | None = None, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Look at these images again; with None, at all of them."""
        if images is not None and self.scenario.scores is not None:
            return  # No boundaries change outside scores.
        if images is None or self._stale is None:
            self._stale, self.estimate_holds = None, False
            self._stop.set()
        else:
            self._stale.update(images)
        self._paused = self._paused and images is not None
        self._advance(meanwhile)

    def cancel(self) -> None:
        """Stop background work. The figures stay out of date until `invalidate()` or a change to the whole set."""
        if self._job is not None:
            self._paused, self._stale = True, None
            self._stop.set()

    def poll(self) -> None:
        done = self._job is not None and self._job.done()
        while not self._estimates.empty():
            estimate = self._estimates.get()
            if not self._stop.is_set():
                self.estimate, self.estimate_holds = estimate, True
        if self._job is not None and done:
            job, self._job = self._job, None
            try:
                self._scored, self._doubt, self._tested = job.result()
            except Cancelled:
                self._stale = None
            except Exception as error:
                self._stale, self._scored, self._paused, self.error = None, None, True, str(error)
                self.estimate = None
                if not isinstance(error, StudioError):
                    raise
            self._advance()
        elif self._images is not self.project.images:
            self._advance()

    def settle(self) -> None:
        """Block until the background work is done."""
        self.poll()
        while self._job is not None:
            wait([self._job])
            self.poll()

    def give_way(self, progress: Progress) -> None:
        """For work on another thread, whose Python would hold the first estimate up: wait until that is made."""
        while self.busy and not self._estimated.wait(0.05):
            progress(0, 1)

    def sample(self, image: int) -> Sample | None:
        """The image as it is matched now, whatever the gallery is doing. None if it has no template."""
        contents, scenario = self.project.contents, self.scenario
        inputs = contents.images[image], scenario.entry(contents, image), scenario.distortion_of(image)
        try:
            return self._sampled(image, *inputs, scenario.matcher.encoder)
        except _Unreadable:
            return None

    def template(self, image: int) -> np.ndarray | None:
        """That of `sample`, but from the gallery where that is up to date, which spares reading the image."""
        scored, stale = self._scored, self._stale
        idle = self._job is None and self._images is self.project.images and self.scenario.scores is None
        if idle and scored and stale is not None and image not in stale and scored.gallery.encoded[image]:
            return scored.gallery.templates[image]
        sample = self.sample(image)
        return sample.template if sample else None

    def scores(self, image: int, others: Iterable[int]) -> dict[int, int]:
        """The image's scores against those of the others that have a template. Outside ones wait for the gallery."""
        if self.scenario.scores is not None:
            return self.gallery.scores(image, others) if self.gallery else {}
        probe = self.template(image)
        found = {other: self.template(other) for other in others if probe is not None and other != image}
        mates = {other: template for other, template in found.items() if template is not None}
        if probe is None or not mates:
            return {}
        scores = self.scenario.matcher.compare(probe, np.array(list(mates.values())))
        return dict(zip(mates, scores.tolist(), strict=True))

    def look_ahead(self, image: int) -> None:
        """Make this image's sample on an idle core, as it is likely to be asked for next."""
        if self._job is None and self._ahead.done() and not self.scenario.matcher.feature.slow:
            self._ahead = self._worker.submit(self.sample, image)

    def close(self) -> None:
        self.project.listeners.remove(self._changed)
        self.cancel()
        self._worker.shutdown()

    def _sample(
        self, image: int, info: ImageInfo, entry: Entry | None, distortion: Distortion, encoder: Encoder
    ) -> Sample | None:
        if (segmentation := distorted(entry, distortion)) is None:
            return None
        try:
            pixels = self.project.pixels(image)
        except StudioError as error:
            raise _Unreadable from error
        return encode_image(pixels, segmentation, [encoder])[0]

    def _changed(self, change: Change) -> None:
        regroups = self.scenario.pairing and (change.attributes or change.identities)
        if self.scenario.scores is not None:
            if regroups or change.identities or change.exclusions:
                self.invalidate()
            return
        self.invalidate(None if regroups else change.images)

    def _differences(self, before: Scenario, after: Scenario) -> set[int] | None:
        if (before.pairing, before.scores) != (after.pairing, after.scores):
            return None
        if after.scores is not None:
            return set()
        if before.matcher != after.matcher or (before.layer is not None and before.layer not in self.project.layers):
            return None
        images = {*before.previews, *after.previews}
        if before.layer != after.layer:
            old, new = ({layer.name for layer in self.project.contents.lineage(each.layer)} for each in (before, after))
            if old and new and not old & new:
                return None
            images.update(*(self.project.layers[name].entries for name in old ^ new))
        if (before.distortion, before.scope) != (after.distortion, after.scope):
            for scope in (each.scope for each in (before, after) if each.distortion):
                if scope is None:
                    return None
                images |= scope
        return images

    def _advance(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        if self._job is not None or self._paused:
            return
        contents, slow = self.project.contents, self.scenario.matcher.feature.slow
        if contents.images is not self._images:
            self._images, self._stale = contents.images, None
        quick = 0 if slow else max(2, min(30, _COMPARISONS_PER_FRAME // len(contents.images)))
        if self._scored and self._stale is not None and len(self._stale) <= quick:
            self._update(self._scored, contents, self._stale, meanwhile)
            self._stale.clear()
            figures = Verification.of(self._scored, contents, self._doubt)
            untested = (figures.doubt or suspect(contents, figures.matched)) and not self._is_tested(contents)
            if not untested or self.scenario.previews:
                self.figures, self.estimate = figures, None
                return
        if not (slow and self.scenario.previews) or self.scenario.scores is not None:
            afresh = self._stale is None
            self._stale, self.progress, self.error, self.estimate_holds = set(), 0.0, None, False
            self._stop.clear()
            self._estimated.clear()
            self._job = self._worker.submit(self._work, contents, self.scenario, self._scored, afresh=afresh)
            self._job.add_done_callback(self._ended)

    def _update(self, scored: Scored, contents: Contents, images: set[int], meanwhile: Callable[[], object]) -> None:
        included = contents.included()
        for image in images:
            if not scored.chosen[image]:
                continue
            sample = self.sample(image)
            key = template_key(contents, self.scenario, image, sample.segmentation if sample else None)
            if key != UNCOVERED and not sample and find_unreadable(reader(self.project, contents), [image]):
                key = UNREADABLE
            eye = scored.eye(contents, image, key, included)
            scored.put(image, key, eye, sample.template if sample else None, meanwhile)

    def _is_tested(self, contents: Contents) -> bool:
        return self._scored is not None and self._tested == _test_inputs(contents, self._scored)

    def _work(
        self, contents: Contents, scenario: Scenario, start: Scored | None, *, afresh: bool
    ) -> tuple[Scored, str | None, object]:
        estimator = cache(partial(Estimator, self.project, contents, scenario))
        stored = scenario.scores is None and not scenario.distorts_all and stored_scores.holds(contents, scenario)
        made: Mapping[int, np.ndarray] = {}
        if afresh and not stored:
            self._send(estimator().first(start, self._check))
            made = estimator().templates
        self._estimated.set()
        scored = score(
            self.project,
            scenario,
            start=start,
            contents=contents,
            made=made,
            before_matching=lambda templates: self._send(estimator().second(templates, self._check)),
            progress=self._report,
        )
        doubt = doubt_about(self.project, contents, scenario.layer, scored, self._report)
        return scored, doubt, _test_inputs(contents, scored)

    def _ended(self, job: Future) -> None:
        self._wake()
        if not job.exception():
            release_freed_memory()

    def _send(self, estimate: Estimate | None) -> None:
        if estimate:
            self._estimates.put(estimate)
            self._wake()

    def _check(self, done: int, total: int) -> None:
        if self._stop.is_set():
            raise Cancelled

    def _report(self, done: int, total: int) -> None:
        self._check(done, total)
        if total and done / total >= self.progress + 0.02:
            self.progress = done / total
            self._wake()


def _test_inputs(contents: Contents, scored: Scored) -> object:
    """What a test of the identities rests on. Boundaries are not among it: better ones find the same eyes."""
    return contents.identity_rule, scored.gallery.protocol.eyes.tobytes()
