"""Nothing that was drawn is lost, and each entry says truly where it came from."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from iris_studio.geometry.editing import Part, lid_points
from iris_studio.geometry.masks import Mask
from iris_studio.project.catalogue import create_project
from iris_studio.project.layers import Layer, Role
from iris_studio.project.provenance import Way


def draw(app, key, points):
    app.key(key)
    for point in points:
        app.click(app.canvas, app.spot(point))


def after(interruption, app, launch, tmp_path):
    """The window, back on the same image."""
    path, image = app.project.path, app.viewer.image
    if interruption == "moving on":
        app.key("B", "N", "N", "B")
    elif interruption == "quitting":
        app.window.close()
        app = launch(path)
    else:
        # What is on the disk now is all that a crash would leave.
        (tmp_path / "crash").mkdir()
        for file in path.parent.glob(f"{path.name}*"):
            shutil.copy(file, tmp_path / "crash")
        app = launch(tmp_path / "crash" / path.name)
    app.viewer.show(image)
    app.canvas.setFocus()
    return app


INTERRUPTIONS = pytest.mark.parametrize("interruption", ["moving on", "quitting", "a crash"])


@INTERRUPTIONS
def test_a_pupil_waits_for_its_limbus(app, launch, tmp_path, interruption):
    app.viewer.show(17)
    truth = app.project.entry("truth", 17)
    draw(app, "P", truth.pupil.sample(3))
    app = after(interruption, app, launch, tmp_path)
    assert "pupil is unfinished. Press L" in app.stage.reasons.text
    assert app.queue.passes(17, "sketched")
    draw(app, "L", truth.limbus.sample(16)[[0, 1, 7, 8]])
    app.key("Return")
    assert app.shape.pupil.radius == pytest.approx(truth.pupil.radius, abs=1.5)
    assert not app.canvas.sketch


@INTERRUPTIONS
def test_a_lid_is_kept_without_enter(app, launch, tmp_path, interruption):
    app.viewer.show(4)
    points = lid_points(app.shape, Part.UPPER_LID) + np.array([0, 12])
    app.canvas.snapping = False
    draw(app, "U", points)
    app = after(interruption, app, launch, tmp_path)
    if interruption == "a crash":
        assert "upper lid is unfinished. Press U" in app.stage.reasons.text
        app.key("U", "Return")
    assert lid_points(app.shape, Part.UPPER_LID) == pytest.approx(points, abs=1)


def test_escape_drops_the_points_and_then_what_waits(app):
    app.viewer.show(17)
    draw(app, "P", app.project.entry("truth", 17).pupil.sample(3))
    draw(app, "L", [(20, 20)])
    app.key("Escape")
    assert list(app.canvas.sketch.points) == [Part.PUPIL]
    app.key("Escape")
    assert not (app.canvas.sketch or app.project.contents.history)


def test_a_reverted_drawing_is_restored_after_a_restart(app, launch):
    app.key("Left")
    drawn, origin, path = app.shape, app.project.contents.provenance_of("rough edited", 0), app.project.path
    app.key("Ctrl+R", "Ctrl+W")
    app = launch(path)
    app.key("Shift+H")
    panel = app.versions
    assert [version.made_by and version.made_by.text for version in panel.versions] == [
        "Revert",
        "Nudge the limbus",
        None,
    ]
    app.click(panel.list.viewport(), panel.list.visualItemRect(panel.list.item(1)).center())
    app.press("Restore this version")
    assert (app.shape, app.project.contents.provenance_of("rough edited", 0)) == (drawn, origin)


def test_a_redrawn_image_drops_the_masks_of_the_fit_before(app):
    wrong, info = app.shape, app.project.images[0]
    blot = Mask.of(np.tri(info.height, info.width, dtype=bool))
    app.project.add_layer(Layer("masked", entries={0: replace(wrong, noise=blot, region=blot)}))
    app.viewer.set_layer("masked")
    draw(app, "L", app.project.entry("truth", 0).limbus.sample(16)[[0, 1, 7, 8]])
    app.key("Return")
    assert (app.shape.pupil, app.shape.noise, app.shape.region, app.shape.anchor) == (wrong.pupil, None, None, None)


def test_each_edit_states_its_origin(app):
    truth = app.project.entry("truth", 3)

    def origin():
        return app.project.contents.provenance_of(app.viewer.layer, app.viewer.image)

    app.key("G")
    app.settle()
    assert (origin().way, origin().source, origin().corrected) == (Way.SEGMENTER, "auto", False)
    app.key("Left")
    assert (origin().way, origin().corrected, origin().scores_seen) == (Way.SEGMENTER, True, True)
    app.key("1")
    assert (origin().copied_from, origin().from_truth) == (("truth",), True)
    app.viewer.show(3)
    app.key("Ctrl+B")
    draw(app, "L", truth.limbus.sample(16)[[0, 1, 7, 8]])
    app.key("Return")
    assert (origin().way, origin().corrected, origin().scores_seen) == (Way.UNRECORDED, True, False)
    app.viewer.show(17)
    draw(app, "P", truth.pupil.sample(3))
    draw(app, "L", truth.limbus.sample(3))
    app.key("Return")
    assert origin().phrase() == "drawn blind"


def test_an_undrawn_image_is_not_failed_and_cannot_be_accepted(app):
    app.commands["new layer"].trigger()
    app.press("Create")
    app.settle()
    app.key("A")
    assert app.stage.reasons.text.startswith("Not drawn yet")
    assert (app.viewer.image, app.viewer.verdict(0).status, app.stage.accuracy.text) == (0, "", "")
    app.key("1", "A")
    app.settle()
    assert app.viewer.verdict(0).status == "accepted"
    assert app.figures.coverage.text == "On 1 of 18 images (17 uncovered)"
    app.commands["role"].trigger()
    assert app.project.layers["drawn"].role == Role.GROUND_TRUTH
    app.choose(app.settings.layer, "rough")
    assert app.viewer.verdict(0).status == ""


def test_another_authors_edits_go_to_a_layer_of_their_own(app):
    app.key("Left")
    first = app.shape
    app.opened.set_author("second annotator")
    app.key("Left")
    assert app.project.layers[app.viewer.layer].author == "second annotator"
    assert app.project.entry("rough edited", 0) == first != app.shape


def test_a_sketch_from_before_the_first_layer_is_still_there_after_it(launch, image_folder, tmp_path):
    create_project(tmp_path / "bare.h5", image_folder).close()
    app = launch(tmp_path / "bare.h5")
    app.canvas.snapping = False
    draw(app, "P", [(130, 140), (160, 110), (190, 140)])
    app.key("N", "G")
    app.settle()
    app.viewer.show(0)
    assert (app.viewer.layer, list(app.canvas.sketch.points)) == ("drawn", [Part.PUPIL])
