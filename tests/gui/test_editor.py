import random

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from iris_studio.evaluation.rates import percent
from iris_studio.geometry.boundaries import Contour, Ellipse, Parabola
from iris_studio.geometry.editing import Action, Grip, Part, lid_points
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.editor.handles import handles
from iris_studio.project.catalogue import create_project
from iris_studio.project.project import Project
from iris_studio.project.store.image_store import ImageStore
from iris_studio.recognition.registry import feature_names
from iris_studio.recognition.rubber_sheet import sample_points
from tests.analysis.oracle import assert_exact
from tests.gui.driver import RIGHT
from tests.gui.monkey import act


def at_three_o_clock(rim):
    return rim.sample(4)[0]


def test_everything_follows_during_a_drag_and_the_edit_is_kept(app, launch):
    app.viewer.show(17)
    app.key("X")  # This failure alone would hold the EER where it is.
    app.viewer.show(0)
    start, truth, live = app.shape, app.project.entry("truth", 0), app.viewer.live
    before, scores, texture = live.figures.rates.eer, app.viewer.inspection.scores, app.strips.texture.image
    app.drag(at_three_o_clock(start.limbus), at_three_o_clock(truth.limbus), release=False)
    assert list(app.project.layers) == ["truth", "rough"]
    assert_exact(live)
    assert live.figures.rates.eer < before
    assert app.figures.values["eer"].text == percent(live.figures.rates.eer)
    assert app.figures.changes["eer"].text == f"▼ was {percent(before)}"
    assert "false reject" in app.figures.errors.text
    assert app.viewer.inspection.agreement.f > 0.93
    assert app.stage.accuracy.text.count("→") == 3
    assert all(app.viewer.inspection.scores[other] < score - 500 for other, score in scores.items())
    assert app.strips.texture.image != texture
    app.release(at_three_o_clock(truth.limbus))
    mended, path = app.shape, app.project.path
    assert (app.viewer.layer, app.project.entry("rough", 0)) == ("rough edited", start)
    assert Project.open(path, write=False).entry("rough edited", 0) == mended
    app.key("Ctrl+W")
    assert launch(path).shape == mended


def test_a_click_and_an_abandoned_drag_change_nothing(app):
    point, figures = at_three_o_clock(app.shape.limbus), app.viewer.live.figures
    app.click(app.canvas, app.spot(point))
    app.drag(point, point + 20, release=False)
    app.key("Escape")
    app.release(point + 20)
    assert not app.project.contents.history
    assert app.viewer.live.figures.rates == figures.rates


def test_each_handle_does_its_job(app):
    app.viewer.show(1)

    def pull(grip, step):
        before, place = app.shape, handles(app.shape, app.canvas.selected, app.canvas.scale)[grip]
        app.drag(place, place + step)
        return before, app.shape

    old, new = pull(
        Grip(Part.LIMBUS, Action.STRETCH, 0),
        np.array([np.cos(app.shape.limbus.tilt), np.sin(app.shape.limbus.tilt)]) * -10,
    )
    assert (new.limbus.a - old.limbus.a, new.limbus.b) == pytest.approx((-5, old.limbus.b), abs=0.5)
    old, new = pull(Grip(Part.LIMBUS, Action.TURN), (15, 5))
    assert new.limbus.tilt != old.limbus.tilt
    old, new = pull(Grip(Part.CENTRE, Action.MOVE), (6, 0))
    assert (new.pupil.x - old.pupil.x, new.limbus.x - old.limbus.x) == pytest.approx((6, 6), abs=0.7)
    corner = lid_points(new, Part.UPPER_LID)[0]
    app.drag(corner, corner + np.array([0, 8]))
    assert lid_points(app.shape, Part.UPPER_LID)[:, 1] == pytest.approx(
        lid_points(new, Part.UPPER_LID)[:, 1] + 8, abs=0.7
    )
    app.key("Delete")
    assert app.shape.upper_lid is None
    point = at_three_o_clock(app.shape.pupil)
    app.drag(point, point + np.array([8, 0]), modifiers=Qt.KeyboardModifier.ShiftModifier)
    assert isinstance(app.shape.pupil, Contour)
    app.key("O")
    app.click(app.canvas, app.spot(np.add(new.pupil.centre, 9)))
    assert app.shape.origin == pytest.approx(np.add(new.pupil.centre, 9), abs=0.7)
    assert_exact(app.viewer.live)


def test_an_iris_is_drawn_from_nothing(app):
    app.viewer.show(17)
    truth = app.project.entry("truth", 17)
    app.key("P")
    for point in truth.pupil.scaled(1.05).sample(3):
        app.click(app.canvas, app.spot(point))
    app.key("L")
    for point in truth.limbus.sample(16)[[0, 1, 2, 6, 7, 8]]:
        QTest.mouseClick(app.canvas, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, app.spot(point))
    app.key("Return", "U")
    for point in lid_points(truth, Part.UPPER_LID):
        app.click(app.canvas, app.spot(point))
    app.click(app.canvas, QPoint(200, 300))
    app.key("Ctrl+Z")
    app.click(app.canvas, button=RIGHT)
    app.key("D")
    for point in lid_points(truth, Part.LOWER_LID):
        app.click(app.canvas, app.spot(point))
    app.key("A")
    app.viewer.show(17)
    assert app.shape.pupil.a == app.shape.pupil.b == pytest.approx(truth.pupil.radius, abs=1.5)
    assert app.shape.limbus.a != app.shape.limbus.b
    assert app.shape.upper_lid and app.shape.lower_lid
    assert app.viewer.inspection.agreement.f > 0.88
    assert app.viewer.live.figures.failed == 0


def test_nudges_undo_together_and_undo_crosses_images(app):
    start = app.shape
    app.key("Right", "Right", "Shift+Down", "+")
    assert (*app.shape.limbus.centre, app.shape.limbus.radius) == pytest.approx(
        (start.limbus.x + 2, start.limbus.y + 5, start.limbus.radius + 1)
    )
    app.viewer.show(4)
    app.key("Left", "Ctrl+Z", "Ctrl+Z")
    assert (app.viewer.image, app.shape) == (0, start)
    app.key("Ctrl+Y", "Ctrl+Shift+Z")
    assert (app.viewer.image, list(app.project.layers["rough edited"].entries)) == (4, [0, 4])
    app.key("Ctrl+R")
    assert app.shape == app.project.entry("rough", 4)
    assert_exact(app.viewer.live)


def test_typed_values_preview_and_crossed_ones_are_refused(app):
    start = app.shape
    app.key("E")
    radius = app.dialog.boxes[Part.LIMBUS][2]
    app.type(radius, "5")
    assert "cross" in app.dialog.problem.text()
    assert not app.dialog.ok.isEnabled()
    app.type(radius, "88")
    assert app.viewer.inspection.segmentation.limbus.a == 88
    app.press("Apply")
    assert (app.shape.limbus.a, app.shape.limbus.b, app.shape.pupil) == (88, start.limbus.b, start.pupil)


@pytest.mark.parametrize("key", ["1", "T", "G", "C"])
def test_one_key_mends_a_limbus(app, key):
    app.key(key)
    if key == "C":
        app.click(app.canvas, app.spot(app.shape.pupil.centre))
    app.settle()
    assert app.viewer.inspection.agreement.f > 0.9
    assert app.assessment.accuracy.column("f")[0] == app.viewer.inspection.agreement.f


def test_the_texture_and_the_eye_point_at_each_other(app):
    spots = []
    app.viewer.pointed.connect(spots.append)
    x, y = sample_points(app.shape)
    QTest.mouseMove(app.canvas, app.spot((x[40, 128], y[40, 128])))
    assert spots[-1] == pytest.approx((128, 40), abs=2)
    plain, strip = app.canvas.grab().toImage(), app.strips.texture
    QTest.mouseMove(strip, QPoint(strip.width() // 2, strip.height() // 2))
    assert spots[-1] == pytest.approx((256, 32), abs=2)
    assert app.canvas.grab().toImage() != plain


def test_pixel_centres_are_where_the_boundaries_say(app):
    app.canvas.zoom(20)
    shown = app.canvas.grab().toImage()
    x, y = 158, 141
    for offset in (-0.4, 0.4):
        assert shown.pixelColor(app.spot((x + offset, y + offset))).red() == app.project.pixels(0)[y, x]


@pytest.mark.parametrize("scope", ["this image", "this eye", "all images"])
def test_what_if_leaves_the_layer_alone_until_applied(app, scope):
    app.page("Evaluate")
    app.choose(app.what_if.scope, scope)
    slider = app.what_if.sliders["pupil"]
    app.drag(slider.rect().center(), slider.rect().center() - QPoint(12, 0), widget=slider)
    app.settle()
    assert app.viewer.distortion.pupil < 1
    assert_exact(app.viewer.live)
    assert not app.project.contents.history
    tried = app.viewer.live.figures
    app.press("Apply")
    app.settle()
    assert not app.viewer.distortion
    assert len(app.project.layers["rough edited"].entries) == {"this image": 1, "this eye": 3, "all images": 17}[scope]
    assert np.array_equal(app.viewer.live.figures.imposter, tried.imposter)


def test_every_feature_follows_a_drag_and_greys_what_it_lacks(app):
    for step, name in enumerate(feature_names()):
        app.set_feature(name)
        assert app.shifts.isEnabled() == (name not in ("ko", "dct", "sift"))
        code, point = app.strips.code.image, at_three_o_clock(app.shape.limbus)
        app.drag(point, point + np.array([6 * (-1) ** step, 0]), release=False)
        assert app.strips.code.image != code
        assert len(app.viewer.inspection.scores) == 2
        assert app.viewer.live.exact == (name != "sift")
        app.release(point)
        app.settle()
        assert_exact(app.viewer.live)


def test_random_use_ends_with_exact_figures(app):
    dice = random.Random(8)
    for _ in range(300):
        act(app, dice)
    app.canvas.abandon()
    app.settle()
    assert len(app.project.contents.history) > 30
    assert_exact(app.viewer.live)


def test_keys_are_commands_again_after_a_typed_number(app):
    app.page("Evaluate")
    app.type(app.what_if.numbers["limbus"], "1.25")
    app.key("Return", "F")
    assert (app.viewer.distortion.limbus, app.viewer.verdict(0).status) == (1.25, "flagged")


def test_a_colour_texture_shows_in_colour_under_its_veil(launch, tmp_path):
    (tmp_path / "eyes").mkdir()
    Image.new("RGB", (200, 200), (150, 90, 40)).save(tmp_path / "eyes/brown.png")
    ring = Segmentation(Ellipse.circle(100, 100, 20), Ellipse.circle(100, 100, 80), Parabola(0, 0, 60))
    with create_project(tmp_path / "brown.h5", tmp_path / "eyes") as project:
        project.apply(project.edit_of(None, {0: ring}, "Draw"))
    shown = launch(tmp_path / "brown.h5").strips.texture.image
    below, under_the_lid = shown.pixelColor(128, 60), shown.pixelColor(384, 60)
    assert below.getRgb()[:3] == (150, 90, 40)
    assert under_the_lid.blue() > under_the_lid.red()


def test_the_zoom_stays_when_other_work_has_pushed_the_image_out_of_memory(app):
    app.key("Ctrl+=")
    scale, app.project.store = app.canvas.scale, ImageStore(app.project.path)
    app.key("Left")
    assert app.canvas.scale == scale
