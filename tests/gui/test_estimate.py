"""The estimate that stands in for the figures, through real events."""

import threading

import pytest
from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from iris_studio.analysis import estimate, live
from iris_studio.analysis.scored import score
from iris_studio.evaluation.rates import percent
from iris_studio.gui.widgets.line import Line
from tests.analysis.oracle import assert_exact

BASIS = "Estimate from 6 of 18 images"


@pytest.fixture
def gate(launch, monkeypatch):
    """All pairs are matched only while this is set."""
    gate = threading.Event()
    monkeypatch.setattr(estimate, "FIRST_IMAGES", 6)
    monkeypatch.setattr(estimate, "_FEWEST_EYES", 2)
    monkeypatch.setattr(live, "score", lambda *given, **options: gate.wait() and score(*given, **options))
    yield gate
    gate.set()


@pytest.fixture
def waiting(launch, gate, small_path):
    app = launch()
    app.window.opener.open(small_path)
    app.until(lambda: app.window.pages and app.distributions.plot.estimate, 60)
    return app


def said(app):
    return " ".join(
        each.text for each in app.window.findChildren(QWidget) if isinstance(each, Line) and each.isVisible()
    )


def test_an_estimate_is_marked_until_the_exact_figures_replace_it(waiting, gate):
    app = waiting
    for again in (False, True):
        assert (app.distributions.plot.estimate, app.figures.errors.text) == (BASIS, BASIS)
        assert app.figures.values["eer"].text == app.viewer.estimate.eer_text
        assert app.figures.changes["eer"].text == "estimate"
        assert (app.figures.values["auc"].text, app.viewer.threshold, app.distributions.plot.message) == ("–", None, "")
        gate.set()
        app.settle()
        assert_exact(app.viewer.live)
        assert app.figures.values["eer"].text == percent(app.viewer.live.figures.rates.eer)
        assert "stimate" not in said(app) + app.distributions.plot.estimate
        if not again:
            gate.clear()
            app.choose(app.feature, "lg")
            app.until(lambda: app.distributions.plot.estimate, 60)


def test_an_estimate_stays_one_after_a_cancel(waiting, gate):
    app = waiting
    app.until(app.window.status.cancel.isVisible)
    app.press("Cancel")
    gate.set()
    app.settle()
    assert (app.figures.errors.text, app.viewer.live.figures) == (BASIS, None)
    assert "cancelled" in app.figures.coverage.text
    app.press("Match again")
    app.settle()
    assert_exact(app.viewer.live)


def test_no_curve_from_before_stands_beside_an_estimate(waiting, gate):
    app = waiting
    gate.set()
    app.settle()
    gate.clear()
    app.page("Evaluate")
    app.choose(app.what_if.scope, "all images")
    app.type(app.what_if.numbers["limbus"], "0.8")
    app.key("Return")
    app.until(lambda: app.distributions.plot.estimate, 60)
    assert app.error_curve.plot.message == "Matching the pairs…"


def test_blind_annotation_shows_no_estimate(waiting):
    waiting.key("Ctrl+B")
    assert waiting.viewer.estimate is None and not waiting.distributions.isVisible()
    assert "stimate" not in said(waiting)


@pytest.mark.parametrize("view", ["The whole window", "Score distributions"])
def test_an_estimate_cannot_be_saved(waiting, gate, tmp_path, monkeypatch, view):
    app, path = waiting, tmp_path / "view.png"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    app.key("Ctrl+Shift+E")
    app.choose(app.dialog.findChild(QComboBox), view)
    app.press("Save…")
    assert "shows an estimate" in app.dialog.problem.text() and not path.exists()
    gate.set()
    app.settle()
    app.press("Save…")
    assert path.exists()
