"""Tidying layers, removing images, and adjudicating, through the window."""

import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint

from iris_studio.gui.dialogs.form import PathField
from iris_studio.project.layers import ACCEPTED, Layer, Role
from iris_studio.project.project import Project


def choose(app, command):
    app.window.commands[command].trigger()
    app.pump()
    app.activate()


def answer(app, text):
    app.type(app.dialog.focusWidget(), text)
    app.key("Return")
    app.activate()
    app.settle()


def test_layers_are_tidied_with_undo(app):
    choose(app, "rename layer")
    answer(app, "lab")
    choose(app, "copy layer")
    answer(app, "round 2")
    choose(app, "lock")
    assert (app.viewer.layer, app.project.layers["round 2"].editable) == ("round 2", False)
    choose(app, "remove layer")
    app.press("Remove")
    assert list(app.project.layers) == ["truth", "lab"]
    app.key("Ctrl+Z")
    assert app.viewer.layer == "round 2"
    app.key("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    app.settle()
    assert (list(app.project.layers), app.viewer.truth) == (["truth", "rough"], "truth")
    app.key("Ctrl+Shift+Z", "Ctrl+Shift+Z")
    app.settle()
    assert (app.viewer.layer, app.viewer.live.exact) == ("round 2", True)


def test_a_folder_of_images_is_removed_and_comes_back_with_undo(app):
    before = app.project.entries("rough")
    choose(app, "remove images")
    answer(app, "G001")
    app.press("Remove")
    app.settle()
    assert app.project.entries("rough") == before[6:]
    assert app.viewer.live.figures.coverage.total == 12
    app.activate()
    app.key("Ctrl+Z")
    app.settle()
    assert app.project.entries("rough") == before


def test_a_colleagues_project_is_merged(app, small_project_file, tmp_path_factory):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("theirs"))) as theirs:
        theirs.apply(theirs.edit_of(None, {3: theirs.entry("truth", 3)}, "Draw"))
    choose(app, "merge")
    app.dialog.findChild(PathField).set_path(theirs.path)
    app.press("Merge")
    app.settle()
    assert list(app.project.layers["drawn"].entries) == [3]


@pytest.fixture
def team(launch, small_path):
    """Two annotators, who differ on the limbus and the upper lid of image 0 alone."""
    with Project.open(small_path) as project:
        first = {image: entry.curves() for image, entry in enumerate(project.entries("truth"))}
        other = replace(first[0], limbus=first[0].limbus.scaled(0.8), upper_lid=first[0].upper_lid.moved(0, 9))
        project.add_layer(Layer("first", entries=first))
        project.add_layer(Layer("second", entries=first | {0: other}))
    app = launch(small_path)
    app.viewer.show(0)
    return app


def tick_and_go(app, verb):
    for name in ("first", "second"):
        box = app.dialog.boxes[name]
        app.click(box, QPoint(8, box.height() // 2))
    app.press(verb)
    app.settle()


def test_two_layers_are_adjudicated_blind(team):
    app, first, second = team, team.project.entry("first", 0), team.project.entry("second", 0)
    app.key("Ctrl+B")
    choose(app, "adjudicate")
    tick_and_go(app, "Adjudicate")
    assert app.viewer.layers == ["first", "second", "adjudicated"]
    app.press("Take the 17 images in agreement")
    app.settle()
    contents = app.project.contents
    assert [image for image, verdict in contents.verdicts("adjudicated").items() if verdict.status == ACCEPTED] == [
        *range(1, 18)
    ]
    app.viewer.show(0)
    app.canvas.setFocus()
    app.key("1")
    assert app.shape is None
    app.key("3")
    assert app.shape == first
    app.key("Alt+4")
    assert app.shape == replace(first, limbus=second.limbus)
    app.press("Take the upper lid of “second”")
    assert app.shape == second
    assert app.project.layers["adjudicated"].role == Role.GROUND_TRUTH
    assert "scores in view" not in app.project.provenance("adjudicated")
    assert 0 in app.project.contents.copies("adjudicated", "second")


def test_layers_are_fused_with_undo(team):
    choose(team, "consensus")
    tick_and_go(team, "Fuse")
    assert team.shape.limbus.radius == pytest.approx(0.9 * team.project.entry("first", 0).limbus.radius, rel=0.01)
    team.key("Ctrl+Z")
    assert "consensus" not in team.project.layers


def test_learn_goes_on_in_a_new_layer_and_its_model_runs_again(app, quick_learning):
    app.key("Ctrl+L")
    app.settle()
    assert (app.viewer.layer, len(quick_learning.calls[0])) == ("learned edited", 17)
    assert "F went from 0.900 to 0.950" in app.project.notices[-1]
    app.key("Shift+W")
    app.settle()
    assert app.viewer.image == 17
    choose(app, "model")
    app.dialog.file.set_path(app.project.path.with_name("small learned.onnx"))
    app.settle()
    app.type(app.dialog.name, "again")
    app.press("Segment")
    app.settle()
    assert app.project.entries("again") == app.project.entries("learned")
