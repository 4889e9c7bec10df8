from dataclasses import replace

import pytest

from iris_studio.analysis.identity_check import SUSPECT_EER
from iris_studio.analysis.live import Live
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.verification import verify
from iris_studio.formats.identity_types import Identity, IdentityRule
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.changes import Change
from iris_studio.project.demo import generate_project
from iris_studio.project.layers import Layer
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.study.plan import StudyPlan
from iris_studio.study.report import write_report
from iris_studio.study.run import run_study
from iris_studio.study.tables import tables

IMAGES = range(48)
MERGED = [image // 8 for image in IMAGES]
WRONG = {
    "left and right merged": MERGED,
    "two folders of people": [image // 24 for image in IMAGES],
    "easy and hard": [image % 2 for image in IMAGES],
    "one capture of each": [None if image % 4 else image // 24 for image in IMAGES],
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with generate_project(tmp_path_factory.mktemp("identities") / "eyes.h5", 12, 4, 0) as project:
        project.apply(Change(identity_rule=IdentityRule(guessed=True)))
    return project.path


@pytest.fixture
def project(original, tmp_path):
    (tmp_path / "eyes.h5").write_bytes(original.read_bytes())
    with Project.open(tmp_path / "eyes.h5") as opened:
        yield opened


def relabel(project, eyes):
    identities = {image: None if eye is None else Identity(f"e{eye}", "") for image, eye in enumerate(eyes)}
    return project.apply(Change(identities=identities))


@pytest.mark.parametrize("eyes", WRONG.values(), ids=WRONG)
def test_a_wrong_guess_gives_a_message_in_place_of_rates(project, eyes):
    relabel(project, eyes)
    for distortion in (Distortion(), Distortion(shift_x=0.5)):
        found = verify(project, "truth", feature="lg", distortion=distortion)
        assert "contradict" in found.doubt
        assert found.rates.eer is found.matched.eer is found.rates.threshold is None
    project.apply(Change(identity_rule=IdentityRule(guessed=False)))
    assert verify(project, "truth", feature="lg").rates.eer > SUSPECT_EER


BAD_LAYERS = {
    "half of each eye wrong alike": lambda image: Distortion(shift_x=0.4 * (image % 2)),
    "off the iris": lambda image: Distortion(shift_x=image % 4 * 0.4 - 0.6, shift_y=image % 2 * 0.5 - 0.25),
}


@pytest.mark.parametrize("distortion", BAD_LAYERS.values(), ids=BAD_LAYERS)
def test_a_bad_layer_is_not_blamed_on_the_identities(project, distortion):
    entries = {image: distortion(image).apply(entry) for image, entry in enumerate(project.entries("truth"))}
    project.add_layer(Layer("bad", entries=entries))
    assert verify(project, "bad", feature="lg").rates.eer > SUSPECT_EER


def test_a_few_wrong_labels_and_a_bad_what_if_keep_their_rates(project):
    relabel(project, [(image // 4 + (image % 16 == 0)) % 12 for image in IMAGES])
    assert verify(project, "truth", feature="lg", shifts=0, distortion=Distortion(shift_x=0.9)).rates.eer > SUSPECT_EER


def test_the_live_figures_follow_the_identities(project):
    live = Live(project, Scenario("truth", Matcher.paper()))
    live.settle()
    undos = []
    for start in range(0, 48, 8):
        undos.append(project.apply(Change(identities=dict.fromkeys(range(start, start + 8), Identity(f"{start}", "")))))
        live.settle()
        assert live.figures.doubt == verify(project, "truth", feature="lg").doubt
    live.request(replace(live.scenario, previews={0: Distortion(limbus=0.9).apply(project.entry("truth", 0))}))
    assert live.exact and live.figures.doubt
    live.request(replace(live.scenario, previews={}))
    for undo in undos:
        project.apply(undo)
    live.settle()
    assert live.figures.doubt is None and live.figures.rates.eer < SUSPECT_EER
    live.close()


def test_the_study_keeps_its_accuracy_and_gives_no_rates(project, tmp_path):
    undo = relabel(project, MERGED)
    plan = StudyPlan(
        ("truth",), ("lg",), "truth", ("accuracy", "recognition", "significance", "centre"), centres=(0, 0.1)
    )
    results = run_study(project, plan)
    assert [table.name for table in tables(results)] == ["accuracy"]
    assert not (results.missing or results.stale or results.curves("centre")[0].points)
    assert "the scores contradict them" in write_report([results], tmp_path / "report").read_text("utf-8")
    project.apply(undo)
    assert run_study(project, plan).rates(plan.systems[0])["eer"] < SUSPECT_EER
