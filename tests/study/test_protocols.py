"""The study under a protocol, by group and with outside scores, against `verify` and against the raw floats."""

import json
import re
import shlex
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.evaluation.rates import rank_histograms, rates
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.changes import Change
from iris_studio.project.housekeeping import remove_layer
from iris_studio.project.project import Project
from iris_studio.project.scores import import_scores, remove_scores
from iris_studio.study.plan import StudyPlan, System, default_plan
from iris_studio.study.report import summary, write_report
from iris_studio.study.results import stored_results
from iris_studio.study.run import run_study
from tests.study.conftest import GALLERY, add_scores, embeddings
from tests.study.test_report import Page, command, table

RATES = ("recognition", "significance")
EYES = np.arange(36) // 3


def listed(project):
    names = [image.name for image in project.images]
    return [(names[a], names[b]) for a, b in combinations(range(36), 2) if EYES[a] == EYES[b] or (a + b) % 3 == 0]


@pytest.mark.parametrize("kind", ["subset", "gallery", "list"])
def test_every_experiment_follows_the_protocol(project, plan, kind):
    pairing = {"subset": Pairing({"visit": [1, 2]}), "gallery": GALLERY, "list": Pairing(pairs=listed(project))}[kind]
    plan = replace(plan, layers=("poor",), experiments=("accuracy", *RATES, "centre"), pairing=pairing, by="eye")
    results, system = run_study(project, plan), System("poor", "lg")
    found, alone = results.rates(system), verify(project, "poor", feature="lg", pairing=pairing, by="eye")
    expected = alone.rates.eer, alone.rates.imposter, alone.rank_1, alone.frr_at_far(0.01), alone.coverage.images
    assert (found["eer"], found["imposter"], found["rank_1"], found["frr_at_far"]["1e-2"], found["images"]) == expected
    assert found["d_prime"] == pytest.approx(alone.d_prime)
    assert results.accuracy("poor")["images"] == alone.coverage.images
    groups = {group["value"]: (group["eer"], group["rank_1"]) for group in results.groups(system)["groups"]}
    assert groups == {value: (group.rates.eer, group.rank_1) for value, group in alone.groups.items()} != {}
    moved = verify(project, "poor", feature="lg", pairing=pairing, distortion=Distortion(shift_x=0.2))
    assert results.curves("centre")[0].points[1].eer == moved.rates.eer
    assert not (results.stale or results.missing)


def test_results_are_keyed_by_the_protocol_the_attributes_and_the_scores(project, plan):
    add_scores(project)
    whole = replace(plan, layers=("poor",), scores=("net",), experiments=("recognition",))
    plans = whole, replace(whole, pairing=GALLERY), replace(whole, by="visit")

    def stale():
        return [stored_results(project, each).stale for each in plans]

    run_study(project, whole)
    assert stored_results(project, plans[1]).missing == 2
    for each in plans:
        run_study(project, each)
    assert stale() == [False] * 3
    project.apply(Change(attributes={"visit": [2.0, 1.0, 3.0] * 12}))
    assert stale() == [False, True, True]
    remove_scores(project, "net")
    add_scores(project, seed=1)
    assert [stored_results(project, whole).rates(system)["stale"] for system in whole.systems] == [False, True]


def test_outside_scores_are_rated_and_tested_as_their_raw_floats_are(project, plan):
    add_scores(project)
    assert default_plan(project).scores == ("net",)
    results = run_study(project, replace(plan, layers=("poor",), scores=("net",), experiments=RATES))
    vectors, (first, second) = embeddings(), np.triu_indices(36, 1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    distances, genuine = -(vectors[first] * vectors[second]).sum(axis=1), EYES[first] == EYES[second]
    eer = rates(*rank_histograms(distances[genuine], distances[~genuine])).eer
    assert results.rates(System.of_scores("net"))["eer"] == pytest.approx(eer) != 0
    tests = results.significance(*results.plan.systems)
    assert tests["interval"][0] < eer - tests["eers"][0] < tests["interval"][1]
    errors = [sum(verify(project, "poor", feature="lg").errors()), sum(verify(project, scores="net").errors())]
    assert tests["only_right"][0] - tests["only_right"][1] == errors[1] - errors[0]
    assert tests["ks_genuine"] is None


def test_a_list_of_scores_confines_every_system_to_its_pairs(project, plan, tmp_path):
    random, pairs = np.random.default_rng(0), listed(project)
    rows = [f"{a},{b},{random.normal(2 * (a[:5] == b[:5]))}" for a, b in pairs]
    (tmp_path / "few.csv").write_text("\n".join(["first,second,similarity", *rows]))
    import_scores(project, tmp_path / "few.csv", name="net")
    assert default_plan(project).scores == ()
    results = run_study(project, replace(plan, layers=("poor",), scores=("net",), experiments=RATES))
    assert [sum(results.rates(one)[kind] for kind in ("genuine", "imposter")) for one in results.plan.systems] == [
        len(pairs)
    ] * 2
    assert "as far as the outside scores list them" in Page(write_report([results], tmp_path / "out", formats=())).text


def test_a_project_with_scores_and_no_layer_has_a_report(path, tmp_path):
    with Project.open(path) as project:
        add_scores(project)
        for layer in list(project.layers):
            remove_layer(project, layer)
        with pytest.raises(StudioError, match="no boundaries"):
            run_study(project, StudyPlan((), scores=("net",), experiments=("limbus",)))
    options = [
        "--gallery",
        "visit=1",
        "--probe",
        "visit=2",
        "--probe",
        "visit=3",
        "--by",
        "visit",
        "--format",
        "svg,csv",
    ]
    (found,) = json.loads(command(path, "--out", out := tmp_path / "out", "--json", *options).stdout)["projects"]
    (system,) = found["systems"]
    assert (system["scores"], system["probes"], list(system["groups"])) == ("net", 24, ["2", "3"])
    assert {file.stem for file in out.glob("figures/*")} == {"cmc", "det", "distributions", "eers", "groups"}
    assert float(table(out / "tables/operating-points.csv")[0]["Rank-1 (%)"]) == round(100 * system["rank_1"], 2)


def test_the_printed_command_repeats_a_study_on_a_list_of_pairs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Project.open(path) as project:
        (tmp_path / "my pairs.csv").write_text("\n".join(map(",".join, [("first", "second"), *listed(project)])))
    options = ["--layer", "poor", "--feature", "lg", "--experiment", "recognition", "--format", "csv"]
    first = command(
        path, "--out", ".", "--pairs", "my pairs.csv", "--where", "visit=1", "--where", "visit=2", "--json", *options
    )
    words = shlex.split(re.search("iris-studio study (.*)", Page(tmp_path / "report.html").text)[1])
    assert json.loads(command(*words, "--json").stdout)["projects"] == json.loads(first.stdout)["projects"]
    with pytest.raises(StudioError, match=r"pairs of my pairs\.csv"):
        command(path, "--out", "again", "--plan", "plan.json")


def test_the_summary_counts_what_the_protocol_leaves_out(project, plan):
    project.apply(Change(exclusions={0: True, 2: True}))
    found = summary(stored_results(project, replace(plan, pairing=Pairing({"visit": [1, 2]}))))
    assert (found["unselected"], found["excluded"], found["uncovered"]) == (12, 1, 0)
