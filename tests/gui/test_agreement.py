"""No two views give different figures under one name, and none shows an old figure as fresh."""

import re

import pytest

from iris_studio import verify
from iris_studio.evaluation.rates import percent
from iris_studio.formats.identity_types import Identity, IdentityRule
from iris_studio.project.changes import Change
from iris_studio.project.demo import generate_project
from iris_studio.recognition.matcher import Matcher


@pytest.mark.parametrize("scope", ["this image", "all images"])
def test_accuracy_follows_a_what_if(app, scope):
    app.page("Evaluate")
    app.viewer.show(4)
    panel = app.tab("Accuracy")
    app.settle()
    plain = panel.means[2].text
    app.choose(app.what_if.scope, scope)
    app.type(app.what_if.numbers["limbus"], "0.5")
    app.key("Return")
    app.settle()
    f = app.assessment.accuracy.column("f")
    assert f[4] == app.viewer.inspection.agreement.f < 0.8
    assert (f[5] < 0.8, panel.state.text) == (scope == "all images", f"what-if on {scope}")
    assert panel.means[2].text != plain
    app.press("Reset")
    app.settle()
    assert (panel.means[2].text, panel.state.text) == (plain, "")


def test_accuracy_looks_stale_during_a_drag(app):
    app.page("Evaluate")
    panel, point = app.tab("Accuracy"), app.shape.limbus.sample(4)[0]
    app.drag(point, point + 15, release=False)
    assert panel.state.text == "updating…"
    app.release(point + 15)
    assert (panel.state.text, app.assessment.accuracy.column("f")[0]) == ("", app.viewer.inspection.agreement.f)


def test_the_header_and_the_pairs_count_the_same_errors_after_an_edit(app):
    app.page("Evaluate")
    pairs, before = app.tab("Pairs"), app.viewer.threshold
    app.key("1")
    app.settle()
    assert app.viewer.threshold != before
    header, listed = (re.sub(r" \(.*?\)", "", line.text) for line in (app.figures.errors, pairs.summary))
    assert header == listed
    assert "(2 with a failed image)" in pairs.summary.text


def test_failures_count_and_the_matched_rates_stand_beside_them(app):
    expected = verify(app.project, "rough", feature="lg")
    assert expected.rates.eer > expected.matched.eer
    assert app.figures.values["eer"].text == percent(expected.rates.eer)
    assert app.figures.matched["eer"].text == f"matched {percent(expected.matched.eer)}"
    assert app.figures.coverage.text == "On 18 of 18 images, of which 1 failed"
    app.choose(app.settings.layer, "truth")
    app.settle()
    assert not app.figures.matched["eer"].isVisible()


def test_the_study_uses_the_matcher_above_it(app):
    app.page("Study")
    page = app.study_page
    for matcher in (Matcher.of(), Matcher.of("qsw", shifts=3, masks=True, enhance=True), Matcher.of("ko")):
        app.viewer.set_matcher(matcher)
        assert matcher.name in page.plan.features
        assert page.plan.matcher(matcher.name) == matcher
    app.viewer.set_matcher(Matcher.of())
    app.choose(page.protocol, "The paper's: ±7, no masks")
    assert app.viewer.matcher == page.plan.matcher("studio") == Matcher.of(shifts=7, masks=False)
    app.settle()


def test_rotations_go_when_the_boundaries_change(app):
    app.page("Evaluate")
    panel = app.tab("Rotation")
    app.press("Measure")
    app.settle()
    app.key("F")
    assert app.assessment.rotations
    app.key("1")
    assert (app.assessment.rotations, panel.facts[0].text) == ({}, "Out of date. Press Measure again.")


def test_doubted_identities_are_said_in_place_of_an_eer(launch, tmp_path):
    with generate_project(tmp_path / "merged.h5", 12, 3, 0) as project:
        merged = {image: Identity(each.subject, "") for image, each in enumerate(project.identities)}
        project.apply(Change("Merge left and right", identities=merged, identity_rule=IdentityRule(guessed=True)))
    app = launch(project.path)
    assert app.figures.doubt.isVisible()
    assert "the scores contradict them" in app.figures.doubt.text()
    assert (app.figures.values["eer"].isVisible(), app.figures.errors.text) == (False, "")
    app.page("Evaluate")
    assert app.error_curve.plot.message
    assert not app.tab("Pairs").table.content.rows
    app.press("Set all identities…")
    app.press("Set identities")
    app.settle()
    assert app.figures.values["eer"].isVisible()
    assert app.viewer.live.figures.rates.eer < 0.05


def test_one_layers_reasons_never_stand_beside_another(app):
    assert app.queue.reasons(17)
    app.viewer.set_layer("truth")
    assert not app.queue.reasons(17)
    app.settle()
    assert len(app.assessment.queue) == 18
