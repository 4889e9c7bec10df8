from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox, QLineEdit

from iris_studio.project.contents import Mark
from tests.analysis.oracle import assert_exact


def test_the_review_loop_works_from_the_keyboard(app):
    order = app.queue.content.images
    assert set(order[:2]) == {0, 17}
    app.key("W")
    assert app.bench.image == order[0]
    app.key("A", "F", "M")
    app.type(app.queue.note, "flag <b>ax</b>")
    app.key("Return", "N", "X", "B")
    assert app.bench.image == order[1]
    marks = [app.project.mark(image) for image in order[:3]]
    assert marks == [Mark("accepted"), Mark("flagged", note="flag <b>ax</b>"), Mark(excluded=True)]
    assert "1 excluded" in app.figures.pairs.text
    assert_exact(app.bench.live)
    app.key("W")
    assert app.bench.image == order[3]
    app.key("Ctrl+F")
    app.type(app.queue.search, "<B>AX")
    assert app.queue.content.images == [order[1]]


def test_an_identity_is_corrected_and_undone(app):
    pairs = app.bench.live.figures.rates.genuine
    app.key("I")
    app.type(app.dialog.findChildren(QLineEdit)[0], "G002")
    box = app.dialog.findChild(QCheckBox)
    app.click(box, box.rect().topLeft() + QPoint(8, 8))
    app.press("Set identity")
    assert app.bench.live.figures.rates.genuine == pairs + 9
    app.key("Ctrl+Z")
    assert app.bench.live.figures.rates.genuine == pairs


def test_a_range_of_the_distribution_leads_to_a_pair(app):
    plot = app.distributions.plot
    low, high = plot.box.viewRange()[0]
    app.drag(app.plotted(plot, low + 0.01, 1), app.plotted(plot, high - 0.001, 1), widget=plot.viewport())
    app.settle()
    pairs = app.tabs.currentWidget().content
    assert len(pairs.pairs) == 17 * 16 // 2
    app.click(pairs.table.viewport(), pairs.table.visualRect(pairs.table.content.index(0, 0)).center())
    view, (first, second, score) = app.pair_view, pairs.pairs[0]
    assert (view.isVisible(), view.pair, first) == (True, (first, second), 0)
    assert f"Genuine pair: distance {score / 10240:.4f}" in view.verdict.text
    app.click(view.edit[1])
    assert app.bench.image == second


def test_the_eye_view_sets_the_cut_capture_apart(app):
    eye = app.tab("Eye")
    app.pump()
    assert eye.groups == [[1, 2], [0]]
    app.click(eye, eye.cell(0, 2).center().toPoint())
    assert app.pair_view.pair == (1, 0)


def test_a_click_on_the_landscapes_best_point_mends_the_scores(app):
    landscape, before = app.tab("Landscape"), app.bench.view.scores
    app.settle()
    found, plot = landscape.landscapes["scale"], landscape.plots["scale"]
    app.click(plot.viewport(), app.plotted(plot, found.x[found.best[0]], found.y[found.best[1]]))
    assert app.bench.distortion.limbus > 1.5
    assert sum(app.bench.view.scores.values()) < 0.85 * sum(before.values())


def test_a_point_of_the_accuracy_plot_opens_its_image(app):
    panel = app.tab("Accuracy")
    app.settle()
    assert panel.counts.text.startswith("1 outlying · 1 failed")
    app.click(panel.plot.viewport(), app.plotted(panel.plot, 18, 0))
    assert app.bench.image == 17
    app.choose(panel.grouping, "by pattern")
    app.type(panel.pattern, "(")
    app.key("Return")
    assert "not a regular expression" in panel.plot.message


def test_rotation_is_measured_on_request(app):
    panel = app.tab("Rotation")
    app.pump()
    app.press("Measure")
    app.settle()
    app.bench.show(4)
    assert "is turned" in panel.facts[0].text
    app.click(panel.plot.viewport(), app.plotted(panel.plot, 20, sum(panel.plot.box.viewRange()[1]) / 2))
    assert app.settings.shifts.value() == app.bench.matcher.shifts == 20


def test_blind_annotation_hides_scores_and_is_recorded(app):
    app.key("Ctrl+B")
    assert not any(panel.isVisible() for panel in (app.figures, app.distributions, app.tabs, app.what_if))
    assert (app.stage.accuracy.text, app.stage.reasons.text, app.queue.content.images) == ("", "", list(range(18)))
    app.key("1", "Ctrl+2", "Left")
    assert app.canvas.isVisible()
    assert not app.project.scores_seen("rough edited")
    app.key("Ctrl+B", "Left")
    assert [record.scores_visible for record in app.project.contents.history] == [False, True]
    assert "scores in view" in app.project.provenance("rough edited")
    history = app.tab("History")
    app.pump()
    assert [row[4] for row in history.table.content.rows] == ["in view", "hidden"]


def test_the_consistency_demo_makes_the_papers_point(app):
    app.key("Ctrl+2")
    lesson, steps = app.pages["lesson"].content, []
    for _ in range(4):
        app.settle()
        steps.append(lesson.step)
        assert lesson.caption.text() == lesson.step.caption
        app.key("Right")
    right, both, one, _ = steps
    assert sum(both.f) < sum(one.f) < sum(right.f)
    assert one.score > both.score
    assert one.rates.eer > both.rates.eer
    app.key("Left")
    lesson.cut.setFocus()
    app.key("End")
    app.settle()
    assert lesson.step.score == right.score
