"""What was computed before is used again when it can be, and only then."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest

from iris_studio.analysis import stored_scores, verification
from iris_studio.analysis.accuracy import accuracy
from iris_studio.analysis.live import Live
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import content_key
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.changes import Change
from iris_studio.project.store import cache
from iris_studio.project.store.image_store import ImageStore
from iris_studio.recognition.matcher import Encoder, Matcher
from iris_studio.study.plan import StudyPlan
from iris_studio.study.results import stored_results
from iris_studio.study.run import run_study
from tests.analysis.oracle import assert_exact, recomputed

PLAN = StudyPlan(("truth",), ("lg",), experiments=("recognition",))
ENTRY_POINTS = {
    "verify": lambda project: verify(project, "truth", feature="lg").coverage.images == 17,
    "accuracy": lambda project: accuracy(project, "truth", "truth").uncovered == 1,
    "stored_results": lambda project: stored_results(project, PLAN).stale,
    "run_study": lambda project: run_study(project, PLAN).rates(PLAN.systems[0])["images"] == 17,
}


@pytest.mark.parametrize("notices_the_change", ENTRY_POINTS.values(), ids=ENTRY_POINTS)
def test_the_api_notices_a_changed_file(linked, image_folder, notices_the_change):
    run_study(linked, PLAN)
    assert not notices_the_change(linked)
    cv2.imwrite(image_folder / linked.images[0].name, linked.pixels(9))
    assert notices_the_change(linked)
    assert sum("have changed" in notice for notice in linked.notices) == 1


def test_an_images_white_is_part_of_its_key(small):
    info, entry = small.images[0], small.entry("truth", 0)
    assert content_key(info, entry) != content_key(replace(info, white=4095), entry)


def test_other_shifts_encode_nothing(small, cold_cache, monkeypatch):
    verify(small, "rough", feature="lg")
    live = Live(small, Scenario("rough", Matcher.paper(), Distortion(limbus=0.9)))
    live.settle()
    sample = live.sample(3)
    with monkeypatch.context() as patch:
        patch.delattr(Encoder, "texture")
        narrow = verify(small, "rough", feature="lg", shifts=1)
        live.request(replace(live.scenario, matcher=narrow.matcher))
        live.settle()
        assert live.sample(np.int64(3)) is sample
    assert_exact(live)
    live.request(replace(live.scenario, distortion=Distortion()))
    live.settle()
    assert_exact(live)
    assert live.figures.rates == narrow.rates
    live.close()


CHANGES = {
    "an entry": lambda project: project.apply(project.edit_of("rough edited", {1: project.entry("truth", 4)}, "x")),
    "an identity": lambda project: project.apply(Change(identities={0: project.identities[-1]})),
    "an exclusion": lambda project: project.apply(Change(exclusions={2: True})),
    "the base": lambda project: project.apply(Change(layers={"rough": replace(project.layer("truth"), name="rough")})),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_cached_figures_follow(small, cold_cache, change):
    small.apply(small.edit_of("rough", {0: small.entry("truth", 0)}, "x"))
    before = verify(small, "rough edited", feature="lg")
    change(small)
    after = verify(small, "rough edited", feature="lg")
    assert not np.array_equal(before.imposter, after.imposter)
    assert np.array_equal(after.imposter, recomputed(small, Scenario("rough edited", after.matcher))[0][1])


def test_cached_figures_need_no_template_until_their_pairs_are_asked_for(linked, image_folder, cold_cache, monkeypatch):
    first = verify(linked, "truth", feature="lg")
    with monkeypatch.context() as patch:
        patch.delattr(verification, "score")
        again, third = (verify(linked, "truth", feature="lg") for _ in range(2))
    assert (again.rates, again.coverage, again.d_prime) == (first.rates, first.coverage, first.d_prime)
    assert np.array_equal(again.pairs("all")["score"], first.pairs("all")["score"])

    monkeypatch.setattr(stored_scores, "load", lambda *_: None)
    (image_folder / linked.images[0].name).unlink()
    linked.store = ImageStore(linked.path)
    with pytest.raises(StudioError, match="can no longer be read"):
        third.pairs()
    assert verify(linked, "truth", feature="lg").coverage.unreadable == 1


DAMAGE = {
    "shorter": lambda array: array[:-1] if array.ndim else array[None],
    "narrower": lambda array: array[..., :-1] if array.ndim else array[None],
    "other type": lambda array: np.zeros(array.shape, np.float32),
    "out of range": lambda array: array + 70_000 if array.dtype.kind == "i" and array.ndim else array,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_wrongly_shaped_cache_entry_is_not_trusted(small, cold_cache, monkeypatch, damage):
    expected, load = verify(small, "rough", feature="lg"), cache.load
    for part in ("keys", "templates", "eyes", "labels", "genuine", "imposter", "closest", "cutoff"):
        monkeypatch.setattr(
            cache,
            "load",
            lambda name, part=part: {key: damage(each) if key == part else each for key, each in load(name).items()},
        )
        scenario = Scenario(
            "rough", expected.matcher, previews={1: Distortion(limbus=0.9).apply(small.entry("truth", 1))}
        )
        live = Live(small, scenario)
        live.settle()
        assert_exact(live)
        live.close()


def test_a_changed_file_that_another_thread_finds_reaches_the_live_figures(linked, image_folder):
    live = Live(linked, Scenario("truth", Matcher.paper()))
    live.settle()
    cv2.imwrite(image_folder / linked.images[0].name, linked.pixels(9))
    with ThreadPoolExecutor() as pool:
        pool.submit(accuracy, linked, "truth", "truth").result()
    assert not live.exact and live.figures.uncovered == 0
    live.settle()
    assert_exact(live)
    assert live.figures.uncovered == 1
    live.close()
