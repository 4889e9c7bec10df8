import shutil
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats

from iris_studio.analysis.accuracy import accuracy
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.evaluation.bootstrap import rate_interval, subject_weights
from iris_studio.evaluation.rates import rates
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.distortions import UNDISTORTED
from iris_studio.geometry.segmentation import Failure, usable
from iris_studio.project.changes import Change
from iris_studio.project.housekeeping import remove_layer
from iris_studio.project.image_files import locate
from iris_studio.project.layers import Layer, Role, Verdict
from iris_studio.project.project import Project
from iris_studio.recognition.features.lg import LogGabor
from iris_studio.study.execution.estimate import estimate_seconds
from iris_studio.study.plan import SWEEPS, System, default_plan
from iris_studio.study.report import summary, write_report
from iris_studio.study.results import stored_results
from iris_studio.study.run import run_study
from iris_studio.study.tables import tables

FAILED = 10_241
TABLES = ("accuracy", "recognition", "significance")


def pair_scores(project, matcher, layer, pairs, first=UNDISTORTED, second=UNDISTORTED):
    """(image, image) → score, one pair at a time; FAILED where either image has no usable boundaries."""
    one, other = (
        {
            image: matcher.template(project.pixels(image), found)
            for image, entry in enumerate(project.entries(layer))
            if usable(entry) and (found := usable(distortion.apply(entry)))
        }
        for distortion in (first, second)
    )
    return {
        (a, b): int(matcher.compare(one[a], other[b][None])[0]) if a in one and b in other else FAILED for a, b in pairs
    }


def rates_of(scores, genuine, weights=None):
    weights = np.ones(len(scores)) if weights is None else weights
    counts = [np.bincount(scores[kind], weights[kind], FAILED + 1) for kind in (genuine, ~genuine)]
    return rates(counts[0][:-1], counts[1][:-1], (int(counts[0][-1]), int(counts[1][-1])))


def same_eye(project, pairs):
    return np.array([project.identities[a] == project.identities[b] for a, b in pairs])


def points_run(project, plan):
    calls = []
    run_study(project, plan, on_point=lambda: calls.append(1))
    return len(calls)


def test_sweeps_and_accuracy_equal_the_commands(project, plan):
    project.apply(Change(exclusions={0: True}, identities={7: None}))
    plan = replace(plan, layers=("rough",), features=("lg", "qsw"), experiments=("accuracy", *SWEEPS))
    results = run_study(project, plan)
    curves = [curve for name in SWEEPS for curve in results.curves(name)]
    assert [len(curve.points) for curve in curves] == [3, 3, 3, 3, 2, 2]
    assert curves[0].points[0].failed > curves[0].points[-1].failed == 1
    for curve in curves:
        for point in curve.points:
            alone = verify(project, "rough", feature=curve.matcher.name, masks=False, distortion=point.distortion)
            assert (point.eer, point.genuine, point.failed) == (alone.rates.eer, alone.rates.genuine, alone.failed)
    assert results.accuracy("rough")["mean"] == accuracy(project, "rough", "truth").mean._asdict()


def test_two_sided_points_count_every_ordered_pair(project, plan):
    plan = replace(plan, layers=("rough",), experiments=("limbus_matrix",))
    points = [point for curve in run_study(project, plan).curves("limbus_matrix") for point in curve.points]
    assert len(points) == 9
    for point in points:
        everyone = permutations(range(len(project)), 2)
        found = pair_scores(project, plan.matcher("lg"), "rough", everyone, point.distortion, point.other)
        scores, genuine = np.array([*found.values()]), same_eye(project, found)
        assert point.eer == pytest.approx(rates_of(scores, genuine).eer)
        matched = scores < FAILED
        assert point.matched_eer == pytest.approx(rates_of(scores[matched], genuine[matched]).eer)
        assert (point.genuine + point.imposter) * (1 + (point.distortion == point.other)) == len(found)


@pytest.mark.parametrize("lost", [0, 20])
def test_significance_counts_failed_pairs_as_rejected(project, plan, lost):
    # A subject whose images are not neighbours.
    project.apply(Change(identities=dict.fromkeys((0, 1, 2), Identity("G006", "X"))))
    project.apply(project.edit_of("poor", dict.fromkeys(range(len(project) - lost, len(project)), Failure("")), ""))
    plan = replace(plan, layers=("rough", "poor edited"), experiments=TABLES)
    found = run_study(project, plan).significance(*plan.systems)
    everyone = list(combinations(range(len(project)), 2))
    first, second = (pair_scores(project, plan.matcher("lg"), layer, everyone) for layer in plan.layers)
    pairs = sorted(first.keys() & second.keys())
    genuine, scores = same_eye(project, pairs), np.array([(first[pair], second[pair]) for pair in pairs]).T
    own = [rates_of(row, genuine) for row in scores]
    one, other = ((row <= known.threshold) == genuine for row, known in zip(scores, own, strict=True))
    assert found["pairs"] == len(everyone)
    assert found["eers"] == [known.eer for known in own]
    assert found["only_right"] == [(one & ~other).sum(), (other & ~one).sum()] != [0, 0]
    scores = scores.clip(max=FAILED - 1)
    assert found["ks_genuine"][0] == pytest.approx(stats.ks_2samp(*scores[:, genuine]).statistic)
    assert found["ks_imposter"][0] == pytest.approx(stats.ks_2samp(*scores[:, ~genuine], method="asymp").statistic)


def test_the_interval_resamples_subjects(project, plan):
    plan = replace(plan, layers=("poor",), experiments=TABLES)
    results, system = run_study(project, plan), System("poor", "lg")
    found = pair_scores(project, plan.matcher("lg"), "poor", combinations(range(len(project)), 2))
    scores, genuine, (one, other) = np.array([*found.values()]), same_eye(project, found), np.array([*found]).T // 6
    samples = []
    for row in subject_weights(6, plan.resamples, plan.seed).T:
        counts = row[one] * np.where(one == other, 1, row[other])
        samples.append(rates_of(scores, genuine, counts).eer)
    expected = rate_interval(results.rates(system)["eer"], np.array(samples), 6, genuine.sum())
    assert results.significance(system)["interval"] == pytest.approx(expected, rel=0.02)


def test_a_stopped_run_resumes_from_the_journal(project, plan, original, tmp_path):
    plan, calls = replace(plan, layers=("truth", "poor"), experiments=(*TABLES, "limbus")), []

    def stop(done, total):
        if len(calls) == 6:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_study(project, plan, on_point=lambda: calls.append(1), progress=stop)
    # What a crash would leave: the file as it was, and the journal.
    crashed = shutil.copytree(tmp_path, tmp_path / "crashed")
    with Project.open(crashed / project.path.name) as again:
        assert stored_results(again, plan).missing == 3
        assert estimate_seconds(again, plan) > 0
        assert points_run(again, plan) == 3
        assert (points_run(again, plan), estimate_seconds(again, plan)) == (0, 0)
        resumed = summary(stored_results(again, plan))
    with Project.open(original, write=False) as whole:
        assert resumed == summary(run_study(whole, plan))


def test_a_study_takes_up_the_scores_of_verify_and_follows_an_edit(project, plan, monkeypatch):
    plan = replace(plan, layers=("rough",), experiments=("recognition",))
    verify(project, "rough", feature="lg")
    project.apply(Change("Exclude", exclusions={3: True}))
    with monkeypatch.context() as patched:
        patched.delattr("iris_studio.recognition.pairs.blocks.tally_pairs")
        shared = summary(run_study(project, plan))
    project.remember(results=dict.fromkeys(project.contents.results))
    monkeypatch.setattr("iris_studio.study.execution.engine.Engine.verified", lambda *_: None)
    assert points_run(project, plan) and shared == summary(run_study(project, plan))


def test_an_edit_outdates_its_own_layer_until_it_is_undone_or_run(project, plan):
    project.apply(project.edit_of("poor", {1: project.entry("truth", 1)}, "first"))
    plan = replace(plan, layers=("truth", "poor edited"), experiments=("centre",))
    assert not run_study(project, plan).stale
    stored, edit = len(project.contents.results), project.edit_of("poor", {2: project.entry("truth", 2)}, "second")
    undo = project.apply(edit)
    curves = stored_results(project, plan).curves("centre")
    assert [[point.stale for point in curve.points] for curve in curves] == [[False, False], [True, True]]
    project.apply(undo)
    assert not stored_results(project, plan).stale
    project.apply(edit)
    assert points_run(project, plan) == 2
    assert len(project.contents.results) == stored
    project.close()
    with Project.open(project.path) as again:
        assert not stored_results(again, plan).stale
        remove_layer(again, "poor edited")
        run_study(again, replace(plan, layers=("truth",)))
        assert len(again.contents.results) == stored - 2


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (Change(exclusions={3: True}), True),
        (Change(identities={3: Identity("other", "L")}), True),
        (Change(layer="truth", verdicts={3: Verdict("accepted", "fine")}), False),
    ],
)
def test_a_change_during_a_run_shows_if_it_matters(project, plan, change, stale):
    plan = replace(plan, layers=("truth",), experiments=("centre",))
    results = run_study(project, plan, on_point=lambda: project.apply(change))
    assert [(point.stale, point.genuine) for point in results.curves("centre")[0].points] == [(stale, 36)] * 2


def test_a_new_version_of_a_feature_outdates_its_results(project, plan, monkeypatch):
    plan = replace(plan, layers=("truth",), experiments=("recognition",))
    run_study(project, plan)
    monkeypatch.setattr(LogGabor, "version", LogGabor.version + 1)
    assert stored_results(project, plan).stale


def test_an_image_that_comes_back_is_taken_up(project, plan, tmp_path):
    files = [tmp_path / f"{image}.png" for image in range(len(project))]
    for image, file in enumerate(files):
        file.write_bytes(project.store.data(project.contents, image))
    locations = [locate(tmp_path / "linked.h5", file) for file in files]
    contents = replace(project.contents, locations=locations, embedded=False)
    plan, system = replace(plan, layers=("truth",), experiments=("recognition",)), System("truth", "lg")
    with Project.create(tmp_path / "linked.h5", contents) as linked:
        hidden = files[5].rename(tmp_path / "elsewhere.png")
        without = run_study(linked, plan).rates(system)
        assert (without["failed"], without["images"]) == (0, 35)
        assert "5.png" in linked.notices[-1]
        assert points_run(linked, plan) == 0
        hidden.rename(files[5])
        assert run_study(linked, plan).rates(system)["images"] == 36


def test_bad_plans_are_refused_before_any_work(project, plan):
    for wrong, message in (({"layers": ("nope",)}, "no layer “nope”"), ({"features": ("x",)}, "no feature “x”")):
        with pytest.raises(StudioError, match=message):
            run_study(project, replace(plan, **wrong))
    assert not project.contents.results


def test_a_layer_that_failed_everywhere_rejects_everyone(project, plan):
    project.add_layer(Layer("none", Role.RESULT, "", dict.fromkeys(range(len(project)), Failure("lost"))))
    results = run_study(project, replace(plan, layers=("none", "truth"), truth=None, two_sided=1))
    table = tables(results)[0]
    assert table.rows[0][1:4] + table.rows[0][-2:] == ["none", "n/a", "100.000", "36", "36"]
    assert not (results.missing or results.stale)


def test_giving_up_does_not_lift_a_layer_above_the_truth(project, plan):
    entries = dict(enumerate(project.entries("truth"))) | dict.fromkeys(range(0, 36, 7), Failure("blank"))
    project.add_layer(Layer("gave up", entries=entries))
    results = run_study(project, replace(plan, layers=("truth", "gave up"), experiments=TABLES))
    whole, gave_up = map(results.rates, results.plan.systems)
    assert gave_up["matched"]["eer"] <= whole["eer"] < 1 / 3 == pytest.approx(gave_up["eer"])
    assert results.significance(results.plan.systems[1])["interval"][0] > whole["eer"]


def test_layers_are_compared_on_the_images_that_all_cover(project, plan):
    project.add_layer(Layer("split", entries=dict(enumerate(project.entries("poor")[12:24], 12))))
    project.add_layer(Layer("begun", entries={0: project.entry("truth", 0)}))
    assert default_plan(project).layers == ("truth", "rough", "poor", "split")
    results = run_study(project, replace(plan, layers=("poor", "split"), experiments=TABLES))
    assert results.accuracy("poor")["mean"] == accuracy(project, "split", "truth").mean._asdict()
    for system in results.plan.systems:
        found = results.rates(system)
        assert (found["eer"], found["images"]) == (verify(project, "split", feature="lg").rates.eer, 12)
    assert stored_results(project, replace(results.plan, layers=("poor",))).stale
    with pytest.raises(StudioError, match=r"no image in common.*“begun” covers 1"):
        run_study(project, replace(plan, layers=("split", "begun")))


def test_distortions_that_are_shown_alike_are_stored_apart(project, plan):
    plan = replace(plan, layers=("truth",), experiments=("limbus",), scales=(1.000001, 1.000002))
    assert points_run(project, plan) == 2


def test_results_of_version_1_show_as_out_of_date_until_they_are_replaced(project, plan, tmp_path):
    old = {"genuine": 34, "imposter": 561, "eer": 0.25, "auc": 0.5, "frr_at_strict_far": None, "threshold": 4000}
    old |= {"failed": 1, "unreadable": 0, "inputs": "0123456789abcdef", "layers": ["poor"]}
    sides = ("undistorted", "limbus area × 0.7", "limbus area × 0.7 against undistorted")
    project.remember(results={f"study 1: rates (lg, ±7, no masks; {each}) of ['poor']": old for each in sides})
    plan = replace(plan, layers=("poor",), experiments=("recognition", "limbus_matrix"), scales=(0.7, 1))
    results = stored_results(project, plan)
    points = [point for curve in results.curves("limbus_matrix") for point in curve.points]
    assert [(point.eer, point.stale) for point in points] == [(0.25, True)] * 4
    assert "Out of date" in write_report([results], tmp_path / "report", formats=("csv",)).read_text("utf-8")
    assert not run_study(project, plan).stale
    assert len(project.contents.results) == 3
