from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox, QLineEdit

from iris_studio.project.layers import Verdict
from tests.analysis.oracle import assert_exact


def test_the_review_loop_works_from_the_keyboard(app):
    order = app.queue.content.images
    assert set(order[:2]) == {0, 17}
    app.key("W")
    assert app.viewer.image == order[0]
    app.key("A", "F", "M")
    app.type(app.queue.note, "flag <b>ax</b>")
    app.key("Return", "N", "X", "B")
    assert app.viewer.image == order[1]
    verdicts = [app.viewer.verdict(image) for image in order[:3]]
    assert verdicts == [Verdict("accepted"), Verdict("flagged", "flag <b>ax</b>"), Verdict()]
    assert app.project.contents.exclusions == {order[2]}
    assert app.figures.coverage.text.startswith("On 17 of 18 images")
    assert_exact(app.viewer.live)
    app.key("W")
    assert app.viewer.image == order[3]
    app.key("Ctrl+F")
    app.type(app.queue.search, "<B>AX")
    assert app.queue.content.images == [order[1]]


def test_an_identity_is_corrected_and_undone(app):
    pairs = app.viewer.live.figures.rates.genuine
    app.key("I")
    app.type(app.dialog.findChildren(QLineEdit)[0], "G002")
    box = app.dialog.findChild(QCheckBox)
    app.click(box, box.rect().topLeft() + QPoint(8, 8))
    app.press("Set identity")
    assert app.viewer.live.figures.rates.genuine == pairs + 9
    app.key("Ctrl+Z")
    assert app.viewer.live.figures.rates.genuine == pairs


def test_a_range_of_the_distribution_leads_to_a_pair(app):
    plot = app.distributions.plot
    low, high = plot.box.viewRange()[0]
    app.drag(app.plotted(plot, low + 0.01, 1), app.plotted(plot, high - 0.001, 1), widget=plot.viewport())
    app.settle()
    pairs = app.pairs
    assert pairs.isVisible()
    assert len(pairs.pairs) == 17 * 16 // 2
    app.click(pairs.table.viewport(), pairs.table.visualRect(pairs.table.content.index(0, 0)).center())
    view, (first, second, score) = app.pair_window, pairs.pairs[0]
    assert (view.isVisible(), view.pair, first) == (True, (first, second), 0)
    assert f"Genuine pair: distance {score / 10240:.4f}" in view.verdict.text
    app.click(view.edit[1])
    assert app.viewer.image == second


def test_the_eye_view_sets_the_cut_capture_apart(app):
    eye = app.tab("Eye")
    app.pump()
    assert eye.groups == [[1, 2], [0]]
    app.click(eye, eye.cell(0, 2).center().toPoint())
    assert app.pair_window.pair == (1, 0)


def test_a_click_on_the_landscapes_best_point_mends_the_scores(app):
    landscape, before = app.tab("Landscape"), app.viewer.inspection.scores
    app.settle()
    found, plot = landscape.landscapes["scale"], landscape.plots["scale"]
    app.click(plot.viewport(), app.plotted(plot, found.x[found.best[0]], found.y[found.best[1]]))
    assert app.viewer.distortion.limbus > 1.5
    assert sum(app.viewer.inspection.scores.values()) < 0.85 * sum(before.values())


def test_a_point_of_the_accuracy_plot_opens_its_image(app):
    app.page("Evaluate")
    panel = app.tab("Accuracy")
    app.settle()
    assert panel.counts.text.startswith("1 outlying · on 18 of 18 images, of which 1 failed")
    app.click(panel.plot.viewport(), app.plotted(panel.plot, 18, 0))
    assert app.viewer.image == 17
    app.choose(panel.grouping, "by pattern")
    app.type(panel.pattern, "(")
    app.key("Return")
    assert "not a regular expression" in panel.plot.message


def test_rotation_is_measured_on_request(app):
    app.page("Evaluate")
    panel = app.tab("Rotation")
    app.pump()
    app.press("Measure")
    app.settle()
    app.viewer.show(4)
    assert "is turned" in panel.facts[0].text
    app.click(panel.plot.viewport(), app.plotted(panel.plot, 20, sum(panel.plot.box.viewRange()[1]) / 2))
    assert app.shifts.value() == app.viewer.matcher.shifts == 20


def test_the_consistency_demo_makes_the_papers_point(app):
    app.page("Teach")
    lesson, steps = app.lesson, []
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
