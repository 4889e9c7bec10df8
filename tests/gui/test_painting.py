import random
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from iris_studio.geometry.boundaries import Spline, rotation
from iris_studio.geometry.knots import knots_of
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import iris_region, ring_less_lids
from iris_studio.project.layers import Layer
from tests.analysis.oracle import assert_exact
from tests.gui.driver import LEFT, PLAIN
from tests.gui.monkey import act

SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def app(app):
    app.viewer.show(1)
    return app


def on_iris(app, eighth):
    return (app.shape.pupil.sample(8)[eighth] + app.shape.limbus.sample(8)[eighth]) / 2


def at(pixels, point):
    return pixels[round(point[1]), round(point[0])]


def size(app):
    return app.viewer.inspection.pixels.shape


def noise(app):
    return app.shape.noise.pixels() if app.shape.noise else np.zeros(size(app), bool)


def click(app, points):
    for point in points:
        QTest.mouseClick(app.canvas, LEFT, SHIFT, app.spot(point))


def double_click(app, point):
    app.click(app.canvas, app.spot(point))
    QTest.mouseDClick(app.canvas, LEFT, PLAIN, app.spot(point))
    app.release(point)


def test_everything_follows_a_stroke_and_each_stroke_is_one_edit(app):
    app.set_feature("studio")
    start, (first, second) = app.shape, (on_iris(app, 0), on_iris(app, 1))
    texture, code, scores = app.strips.texture.image, app.strips.code.image, app.viewer.inspection.scores
    app.key("K", "]", "]", "]")
    app.drag(first, second, release=False)
    assert_exact(app.viewer.live)
    assert app.shape == start
    assert (app.strips.texture.image != texture, app.strips.code.image != code) == (True, True)
    assert app.viewer.inspection.scores != scores
    app.release(second)
    painted = app.shape
    assert at(noise(app), (first + second) / 2)
    assert painted.curves() == start.curves()
    app.key("Z")
    app.click(app.canvas, app.spot(first))
    assert (at(noise(app), first), at(noise(app), second)) == (False, True)
    app.key("Ctrl+Z")
    assert (app.shape, app.canvas.tool.name) == (painted, "eraser")
    app.key("Ctrl+Z")
    assert app.shape == start
    app.key("K")
    app.drag(first, second, release=False)
    app.key("Escape")
    app.release(second)
    assert app.shape == start
    assert_exact(app.viewer.live)


def test_the_size_follows_keys_the_wheel_and_the_slider(app):
    app.key("K", *"[" * 9)
    before, scale = noise(app), app.canvas.scale
    app.click(app.canvas, app.spot(on_iris(app, 0)))
    assert (noise(app) != before).sum() == 1
    turn = QWheelEvent(
        QPointF(9, 9),
        QPointF(),
        QPoint(),
        QPoint(0, 360),
        Qt.MouseButton.NoButton,
        SHIFT,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(app.canvas, turn)
    app.key("+")
    assert (app.canvas.brush_size(app.canvas.tool), app.canvas.scale) == (6, scale)
    QTest.keyClick(app.stage.options.size_slider, Qt.Key.Key_Right)
    assert app.canvas.brush_size(app.canvas.tool) == 8


def test_polygons_cut_and_fill_the_region_blind(app):
    app.key("Ctrl+B", "Shift+R", "Shift+Y")
    spot, before = on_iris(app, 0), iris_region(app.shape, size(app))
    square = spot + 10 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    click(app, [*square, (5, 5)])
    app.key("Backspace", "Return")
    assert (before > iris_region(app.shape, size(app))).sum() == pytest.approx(400, abs=41)
    app.key("Y")
    click(app, [*square, square[0]])
    assert app.shape.region is None
    click(app, square + np.array([0, 25]) - spot + 20)
    app.key("N")
    assert app.canvas.tool.name == "polygon"
    assert app.project.entry(app.viewer.layer, 1).region
    assert "corrected blind with masks edited" in app.project.provenance(app.viewer.layer)


def test_the_key_and_the_smart_brush_take_lashes_and_leave_the_iris(app):
    truths = app.project.entries("truth")
    image = max(range(len(truths)), key=lambda each: truths[each].noise.pixels().sum())
    truth = truths[image].noise.pixels()
    app.project.add_layer(Layer("bare", entries={image: truths[image].curves()}))
    app.viewer.set_layer("bare")
    app.viewer.show(image)
    app.key("Ctrl+B", "J")
    app.settle()
    assert noise(app)[truth].mean() > 0.6
    assert noise(app)[ring_less_lids(app.shape, size(app)) > truth].mean() < 0.15
    app.key("Ctrl+Z", "Shift+K", *"]" * 9)
    app.click(app.canvas, app.spot(app.shape.pupil.centre))
    assert noise(app)[truth].mean() > 0.6
    assert noise(app)[ring_less_lids(app.shape, size(app)) > truth].mean() < 0.25


def test_painted_masks_outlast_a_redrawn_pupil(app):
    app.key("K")
    app.drag(on_iris(app, 0), on_iris(app, 1))
    painted = app.shape
    app.key("P")
    click(app, painted.pupil.scaled(0.8).sample(3))
    app.key("Return")
    assert (app.shape.noise, app.shape.pupil.radius < 0.9 * painted.pupil.radius) == (painted.noise, True)


def test_an_imported_mask_itself_is_shown_blind_and_with_no_truth(app):
    eye, hole, lash = app.shape, on_iris(app, 0), on_iris(app, 4)
    y, x = np.indices(size(app))
    spots = [np.hypot(x - spot[0], y - spot[1]) < 6 for spot in (hole, lash)]
    masked = replace(eye, region=Mask.of(ring_less_lids(eye, size(app)) > spots[0]), noise=Mask.of(spots[1]))
    app.project.add_layer(Layer("masks", entries={1: masked}))
    app.viewer.set_layer("masks")
    app.viewer.set_truth(None)
    app.key("Ctrl+B")
    app.settle()

    def tints():
        picture = app.canvas.grab().toImage()
        colours = (picture.pixelColor(app.spot(point)) for point in (hole, lash, hole + np.array([0, 12])))
        return [colour.saturation() > 25 for colour in colours], picture

    looks = []
    for _ in range(3):
        looks.append(tints())
        app.key("Shift+M")
    (hidden, plain), (filled, _), (outlined, lined) = looks
    assert (hidden, filled, outlined) == ([False] * 3, [False, True, True], [False] * 3)
    assert lined != plain == tints()[1]


def test_a_tilted_lid_is_clicked_and_its_points_are_moved_added_and_removed(app):
    level = np.array([[-80, -30], [-50, -52], [-10, -55], [30, -62], [80, -35]])
    clicks = level @ rotation(1.2).T + app.shape.limbus.centre
    app.key("U")
    click(app, clicks)
    app.key("Return")
    assert isinstance(app.shape.upper_lid, Spline)
    assert knots_of(app.shape.upper_lid) == pytest.approx(clicks, abs=0.5)
    app.drag(clicks[2], clicks[2] + np.array([6, 4]))
    clicks[2] += 6, 4
    assert knots_of(app.shape.upper_lid) == pytest.approx(clicks, abs=0.8)
    double_click(app, app.shape.upper_lid.line[18])
    assert len(app.shape.upper_lid.points) == 6
    double_click(app, clicks[3])
    QTest.mouseMove(app.canvas, app.spot(app.shape.upper_lid.points[2]))
    app.key("Delete")
    assert knots_of(app.shape.upper_lid) == pytest.approx(clicks[[0, 1, 2, 4]], abs=0.8)
    app.key("E")
    app.press("Apply")
    assert_exact(app.viewer.live)


def test_a_pupil_is_outlined_point_by_point_and_stays_so_in_a_sketch(app, launch):
    app.viewer.show(17)
    truth = app.project.entry("truth", 17)
    clicks = (truth.pupil.sample(7) - truth.pupil.centre) * np.array([[1], [1.3]] * 3 + [[1]]) + truth.pupil.centre
    app.key("P")
    click(app, clicks)
    app.press("Free outline")
    app.key("Return")
    path = app.project.path
    app.key("Ctrl+W")
    app = launch(path)
    app.canvas.setFocus()
    app.key("L")
    click(app, truth.limbus.sample(4))
    app.key("Return")
    assert np.array(sorted(knots_of(app.shape.pupil).tolist())) == pytest.approx(
        np.array(sorted(clicks.tolist())), abs=0.5
    )


def test_the_close_up_follows_each_next_iris_but_not_an_edit(app):
    app.key("Shift+Z", "N")
    middle = app.spot(app.shape.limbus.centre)
    assert (middle - app.canvas.rect().center()).manhattanLength() <= 2
    assert 2.5 * app.shape.limbus.radius * app.canvas.scale == pytest.approx(min(app.canvas.size().toTuple()))
    app.key("Shift+Right")
    assert app.spot(app.shape.limbus.centre).x() > middle.x() + 5


def test_random_painting_ends_with_exact_figures(app):
    dice = random.Random(2)
    for _ in range(40):
        app.canvas.setFocus()
        app.key(
            dice.choice(["K", "Shift+K", "Z", "Y", "Shift+Y", "Shift+R", "Shift+N", "J", "Shift+P", "U", "Shift+M"])
        )
        for _ in range(4):
            act(app, dice)
    app.canvas.abandon()
    app.settle()
    assert "masks edited" in " ".join(map(app.project.provenance, app.project.layers))
    assert_exact(app.viewer.live)


def test_the_dialog_exports_a_training_set(app, tmp_path):
    app.key("A", "Ctrl+E")
    app.choose(app.dialog.format, "Class maps, for training")
    app.type(app.dialog.dest.text, str(tmp_path / "set"))
    for box in (app.dialog.only_accepted, app.dialog.with_images, app.dialog.split):
        app.click(box, QPoint(8, box.height() // 2))
    app.type(app.dialog.shares, "80, 20")
    app.press("Export")
    assert "three shares" in app.dialog.problem.text()
    app.type(app.dialog.shares, "0, 0, 1")
    app.press("Export")
    app.settle()
    assert len(list((tmp_path / "set/test").rglob("*.png"))) == 2
