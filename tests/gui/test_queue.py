import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from iris_studio.analysis.agreement import disagreement
from iris_studio.analysis.image_table import image_table
from iris_studio.analysis.pairing import Pairing
from iris_studio.project.changes import Change
from iris_studio.project.scores import import_scores
from tests.gui.driver import LEFT, PLAIN


def click_row(app, row, modifiers=PLAIN):
    view = app.queue.list
    QTest.mouseClick(view.viewport(), LEFT, modifiers, view.visualRect(view.model().index(row)).center())
    app.pump()


def titles(box):
    return [box.itemText(index) for index in range(box.count())]


def sort_by(app, title):
    app.choose(app.queue.order, title)
    app.settle()
    return app.queue.content.images


def test_each_order_begins_with_its_worst(app):
    table = image_table(app.project, "rough", truth="truth", columns=["f", "sharpness", "dilation"])
    assert sort_by(app, "Lowest F") == np.argsort(table["f"], kind="stable").tolist()
    assert sort_by(app, "Sharpness") == np.argsort(table["sharpness"]).tolist()
    assert app.queue.describe(3).badges == [f"{table['sharpness'][3]:.1f}"]
    widest = sort_by(app, "Dilation")
    assert (widest[0], widest[-1]) == (0, 17), "the failed image has no value"
    assert sort_by(app, "By name") == list(range(18)) and app.viewer.image == 0


def test_an_edit_moves_nothing_and_the_row_follows_it(app):
    app.set_feature("studio")
    app.canvas.setFocus()
    order = list(app.queue.content.images)
    assert app.queue.describe(0).badges[0].startswith("1 reject")
    app.key("T")
    app.settle()
    assert (app.viewer.layer, app.viewer.image, app.queue.content.images) == ("rough edited", 0, order)
    row = app.queue.describe(0)
    assert "reject" not in row.badges[0] and row.text.startswith("Before your edit:")
    app.key("F5")
    app.settle()
    assert (app.viewer.image, app.queue.content.images[0]) == (0, 17)
    app.choose(app.settings.layer, "rough")
    app.settle()
    assert app.queue.content.images == order and not app.queue.describe(0).text.startswith("Before")


def test_an_excluded_image_leaves_the_head(app):
    first, second = app.queue.content.images[:2]
    app.key("W", "X", "N")
    assert (app.viewer.image, app.queue.content.images[0], app.queue.content.images[-1]) == (second, second, first)


def test_many_rows_are_judged_excluded_and_reverted_in_one_step_each(app):
    click_row(app, 2)
    click_row(app, 4, Qt.KeyboardModifier.ShiftModifier)
    click_row(app, 0, Qt.KeyboardModifier.ControlModifier)
    images = [app.queue.content.images[row] for row in (0, 2, 3, 4)]
    assert (app.queue.selected, app.queue.progress.text) == (images, "4 selected")
    for key, status in (("F", "flagged"), ("F", ""), ("A", "accepted")):
        app.key(key)
        assert [app.viewer.verdict(image).status for image in images] == [status] * 4
    app.key("X")
    assert app.project.contents.exclusions == set(images)
    app.key("Ctrl+Z", "Ctrl+Z")
    assert not app.project.contents.exclusions and not app.project.contents.verdicts("rough")

    app.edits.do(app.project.edit_of("rough", dict.fromkeys((1, 2), app.project.entry("truth", 5)), "Edit"))
    app.key("Ctrl+A")
    app.press("Revert")
    assert not app.project.layer("rough edited").entries
    app.key("Ctrl+Z")
    assert set(app.project.layer("rough edited").entries) == {1, 2}


def test_selected_rows_are_removed_after_a_question(app):
    click_row(app, 0)
    click_row(app, 1, Qt.KeyboardModifier.ShiftModifier)
    gone = {app.project.images[image].name for image in app.queue.selected}
    app.press("Remove…")
    app.press("Remove")
    app.settle()
    assert len(app.project) == 16 and not gone & {image.name for image in app.project.images}


def test_attributes_filter_and_protocols_and_outside_scores_rank(app):
    app.edits.do(Change("Attributes", attributes={"visit": [1, 2, 2] * 6}))
    app.settle()
    app.choose(app.queue.filter, "visit = 1")
    assert sorted(app.queue.content.images) == list(range(0, 18, 3))
    app.choose(app.queue.filter, "All images")
    app.type(app.queue.search, "Visit = 2")
    assert len(app.queue.content.images) == 12
    app.queue.search.clear()
    app.viewer.set_pairing(Pairing(where={"visit": 2}))
    app.settle()
    assert app.queue.content.images[0] == 17 and 0 in app.queue.content.images[12:]

    embeddings = np.eye(6).repeat(3, axis=0) + np.random.default_rng(0).normal(0, 0.01, (18, 6))
    embeddings[7] *= -1
    import_scores(app.project, embeddings, name="net", images=[i.name for i in app.project.images], alike="higher")
    app.viewer.set_pairing(Pairing())
    app.viewer.set_scores("net")
    app.settle()
    assert app.queue.content.images[0] == 7 and app.queue.describe(7).badges[0].startswith("2 rejects")


def test_blind_it_shows_no_score_but_sorts_by_disagreement_for_adjudication(app):
    app.key("Ctrl+B")
    app.settle()
    assert (titles(app.queue.order), app.queue.content.images) == (["By name"], list(range(18)))
    assert app.queue.describe(0)[:2] == ("", [""])
    app.opened.layers.adjudicate(["truth", "rough"], "final")
    app.settle()
    assert titles(app.queue.order) == ["Disagreement", "By name"] and app.queue.content.images[:2] == [17, 0]
    assert app.queue.describe(0).badges == [f"{disagreement(app.project.contents, ['truth', 'rough'])[0]:.2%}"]
    app.key("W")
    assert app.viewer.image == 17
