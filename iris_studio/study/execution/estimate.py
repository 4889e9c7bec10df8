"""How long a study will take on this machine."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np

from iris_studio.analysis.templates import encode_image
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import cores, map_threads
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Encoder, Matcher
from iris_studio.recognition.pairs.blocks import Side, row_blocks, score_block
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.study.execution.engine import needs
from iris_studio.study.plan import StudyPlan
from iris_studio.study.result_store import ResultStore
from iris_studio.study.work import Work

_SAMPLE = 8
_LONGEST_ROW = 4000
# Python's lock lets about this many threads unwrap and encode at once.
_ENCODING_THREADS = 4
_OUTSIDE_PAIR_SECONDS = 2e-8
_TYPICAL = Distortion(limbus=1.1)


def estimate_seconds(project: Project, plan: StudyPlan) -> float:
    """The time for what is not yet stored, from timing a few images and pairs."""
    plan.check(project)
    contents = project.contents
    stored = ResultStore(project, contents, plan)
    work = Work.left(stored)
    images = np.flatnonzero(stored.common)
    count, compared = len(images), sum(stored.protocol.pair_counts())
    threads = min(cores(), _ENCODING_THREADS)

    @cache
    def sample(layer: str) -> list[tuple[np.ndarray, Segmentation]]:
        found: list[tuple[np.ndarray, Segmentation]] = []
        for image in images[:: max(count // (4 * _SAMPLE), 1)].tolist():
            if len(found) < _SAMPLE and (segmentation := usable(contents.entry(layer, image))):
                with suppress(StudioError):
                    found.append((project.store.pixels(contents, image), segmentation))
        return found

    def for_all_images(layer: str, task: Callable[..., object]) -> float:
        cases = sample(layer) * threads
        seconds = _quickest(lambda: list(map_threads(lambda case: task(*case), cases, chunk=_SAMPLE, threads=threads)))
        return seconds * count / len(cases) if cases else 0.0

    @cache
    def encoding(layer: str, *encoders: Encoder) -> float:
        return for_all_images(layer, lambda image, found: encode_image(image, _TYPICAL.apply(found), encoders))

    def scoring(layer: str) -> float:
        def score(image: np.ndarray, found: Segmentation) -> object:
            one, other = (iris_region(found, (image.shape[0], image.shape[1])) for _ in range(2))
            return other is None or agreement(one, other)

        return for_all_images(layer, score)

    @cache
    def matching(matcher: Matcher) -> float:
        cases = next(filter(None, map(sample, plan.layers)), None)
        if not cases or count < 2:
            return 0.0
        size = _SAMPLE if matcher.feature.slow else max(2, min(count, _LONGEST_ROW))
        templates = [matcher.template(*case) for case in cases]
        side = Side.of([templates[row % len(cases)] for row in range(size)], np.arange(size))
        rows = min(row_blocks([matcher], size), key=lambda rows: rows.start)
        pairs = sum(size - 1 - row for row in range(rows.stop))
        seconds = _quickest(lambda: Tally.of(score_block(matcher, side, rows), matcher.feature.levels))
        return seconds / pairs * compared / cores()

    seconds = sum(map(scoring, work.accuracies))
    for system in plan.systems:
        passes = sum(system in each for each in (work.baselines, work.grouped, work.questioned))
        diagnosed = system in work.diagnoses
        if system.outside:
            seconds += (passes + diagnosed) * compared * _OUTSIDE_PAIR_SECONDS
        elif passes or diagnosed:
            # A diagnosis shares the first pass, and its own trials take about as long as encoding.
            matcher = plan.matcher(system.feature)
            seconds += encoding(system.layer, matcher.encoder) * (1 + diagnosed) + matching(matcher) * max(passes, 1)
    seconds += sum(encoding(layer, *encoders) for (layer, _), encoders in needs(work.trials).items())
    return float(seconds + sum(matching(trial.matcher) * (1 + trial.two_sided) for trial in work.trials))


def duration(seconds: float) -> str:
    """No more exact than the estimate is."""
    if seconds < 55:
        return "under a minute"
    if seconds < 90:
        return "about a minute"
    return f"about {seconds / 60:.0f} minutes" if seconds < 6000 else f"about {seconds / 3600:.1f} hours"


def _quickest(work: Callable[[], object]) -> float:
    """The first round may pay for compiling."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
