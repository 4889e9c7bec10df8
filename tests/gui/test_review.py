from xml.etree import ElementTree

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from iris_studio.formats.identity_types import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.gui.state.names import short_names
from iris_studio.gui.state.viewer import News
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Verdict
from iris_studio.review.consistency import TITLES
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
    app.click(panel.plot.viewport(), app.plotted(panel.plot, 23, sum(panel.plot.box.viewRange()[1]) / 2))
    assert app.shifts.value() == app.viewer.matcher.shifts == 24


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


def test_the_demo_shows_a_chosen_pair_on_the_side_that_its_caption_says(app, tmp_path, monkeypatch):
    app.viewer.show(4)
    app.page("Teach")
    lesson = app.lesson
    app.choose(lesson.pair, f"{app.viewer.name(4)} and {app.viewer.name(5)}")
    for number in range(4):
        app.click(lesson.steps.button(number))
        app.settle()
        step, line = lesson.step, lesson.plot.threshold.value()
        assert (step.pair, step.accepted) == ((4, 5), app.viewer.scale.values[step.score] < line)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "steps"), "SVG drawing (*.svg)"))
    app.press("Save the four steps…")
    app.settle()
    words = "".join(ElementTree.parse(tmp_path / "steps.svg").getroot().itertext())
    assert all(title in words for title in TITLES)


def test_the_first_minute_starts_on_the_worst_image_and_invites_a_drag(launch, small_path):
    app = launch(small_path)
    assert app.viewer.image == app.queue.content.images[0] != 0
    app.type(app.queue.search, "G002")
    app.click(app.queue.list.viewport(), QPoint(40, 20))
    app.key("F")
    assert (app.queue.search.text(), app.viewer.verdict(app.viewer.image).status) == ("G002", "flagged")
    point = app.shape.limbus.sample(4)[0]
    assert app.canvas.inviting
    app.drag(point, point + 10)
    app.key("Ctrl+W")
    assert not launch(small_path).canvas.inviting


def test_the_eye_is_large_and_holds_still_when_a_notice_goes(app):
    app.project.notices.append("Something to know.")
    app.viewer.announce(News.SETTINGS)
    app.pump()
    place = app.canvas.mapTo(app.window, QPoint()), app.canvas.size()
    app.press("Dismiss")
    assert not app.notices.isVisible()
    assert (app.canvas.mapTo(app.window, QPoint()), app.canvas.size()) == place
    assert app.canvas.height() > 500


def test_short_names_tell_all_images_apart():
    paths = ["1/left/1.bmp", "1/right/1.bmp", "2/left/2a.bmp", "x/a/b/c/d.png", "y/a/b/c/d.png", "e.png", "e.jpg"]
    identities = [Identity("1", "L"), Identity("1", "R"), Identity("2", "L"), None, None, None, None]
    contents = Contents([ImageInfo(path, 1, 1, "") for path in paths], identities=identities)
    assert short_names(contents) == ["left/1", "right/1", "2a", "x/a/b/c/d", "y/a/b/c/d", "e.png", "e.jpg"]
