"""The per-image table, its plots, the distances and the agreement between layers, in the window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from iris_studio import accuracy
from iris_studio.analysis.image_table import error_against_discard, image_table
from iris_studio.gui.pages.desk import DeskColumn, Page
from iris_studio.gui.pages.table import PAGES
from iris_studio.gui.panels.agreement import AgreementPanel
from iris_studio.gui.panels.stage import Stage
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets.column_table import sorted_items
from iris_studio.project.adjudication import start_adjudication


def opened_tab(app, title):
    app.page("Evaluate")
    panel = app.tab(title)
    app.settle()
    return panel


def choose(app, box, text):
    app.choose(box, text)
    app.settle()


def click_heading(app, table, section):
    header = table.horizontalHeader()
    app.click(header.viewport(), QPoint(header.sectionViewportPosition(section) + 15, 8))


def click_row(app, table, row):
    app.click(table.viewport(), table.visualRect(table.model().index(row, 0)).center())


@pytest.mark.parametrize("values", [np.array([2, np.nan, 1, 2]), np.array(["b", None, "A", "b"], object)])
def test_no_value_sorts_last_both_ways(values):
    orders = [sorted_items(values, np.arange(4), descending=way).tolist() for way in (False, True)]
    assert orders == [[2, 0, 3, 1], [0, 3, 2, 1]]


def test_the_table_sorts_opens_an_image_and_follows_an_edit(app):
    panel = opened_tab(app, "Images")
    choose(app, panel.group, "Accuracy")
    table = panel.table
    click_heading(app, table, 3)
    assert (table.content.items[:2].tolist(), table.content.text(0, 3)) == ([17, 0], "0.00%")
    click_row(app, table, 2)
    assert app.viewer.image == table.content.items[2] == 1
    point = app.shape.limbus.sample(4)[0]
    app.drag(point, point - (4, 0))
    app.settle()
    assert table.content.text(2, 3) == f"{app.viewer.inspection.agreement.f:.2%}" != "100.00%"
    assert (app.viewer.image, table.selectionModel().selectedRows()[0].row()) == (1, 2)
    click_heading(app, table, 3)
    assert table.content.items[-1] == 17


def test_the_plots_show_the_tables_values_and_open_an_image(app):
    panel = opened_tab(app, "Images")
    choose(app, panel.view, "Plot")
    choose(app, panel.across, "Dilation")
    expected = image_table(
        app.project, "rough", columns=["dilation", "mean_genuine_distance"], matcher=app.viewer.matcher
    )
    np.testing.assert_equal(panel.scatter.places.T, [expected["dilation"], expected["mean_genuine_distance"]])
    app.click(panel.scatter.viewport(), app.plotted(panel.scatter, *panel.scatter.places[7]))
    assert app.viewer.image == 7
    choose(app, panel.view, "Error against discard")
    choose(app, panel.measure, "95% Hausdorff distance")
    curve = error_against_discard(app.project, "rough", "hausdorff_95", truth="truth", matcher=app.viewer.matcher)
    np.testing.assert_equal(panel.discards.shown, curve)
    app.click(panel.discards.viewport(), app.plotted(panel.discards, 100 * curve.pairs[1], 5))
    assert (app.viewer.image, panel.end.currentText()) == (17, "highest first")


def test_distances_wait_until_their_tab_is_shown(app):
    assert len(app.assessment.accuracy.without_distances) == 18
    panel = opened_tab(app, "Accuracy")
    choose(app, panel.measure, "Limbus radius error")
    point = app.shape.limbus.sample(4)[0]
    app.drag(point, point + 15)
    app.settle()
    expected = accuracy(app.project, app.viewer.layer, "truth").mean_distances
    assert [line.text.split()[-2] for line in panel.distances] == [f"{mean:.2f}" for mean in expected]
    app.click(panel.plot.viewport(), app.plotted(panel.plot, 18, np.hypot(280, 320)))
    assert app.viewer.image == 17


def test_distances_show_if_an_earlier_task_ends_just_as_it_is_dropped(app, monkeypatch):
    panel, drop = opened_tab(app, "Accuracy"), app.viewer.tasks.drop

    def ending_first(key):
        if key == "distances":
            app.assessment.accuracy.distances()
        drop(key)

    monkeypatch.setattr(app.viewer.tasks, "drop", ending_first)
    app.assessment.accuracy = accuracy(app.project, "truth", "rough")
    app.viewer.changed.emit(News.ACCURACY)
    app.settle()
    expected = app.assessment.accuracy.mean_distances
    assert [line.text.split()[-2] for line in panel.distances] == [f"{mean:.2f}" for mean in expected]


def test_agreement_lists_each_pair_and_its_least_alike_images(app):
    panel = opened_tab(app, "Agreement")
    expected = accuracy(app.project, "rough", "truth")
    figures = 100 * expected.mean.f, 100 * expected.mean.iou, expected.mean_distances.hausdorff_95
    assert [panel.pairs.content.text(0, each) for each in range(4)] == ["truth – rough", *(f"{x:.1f}" for x in figures)]
    assert "18 of 18 images · 1 failed · median 0.0 px" in panel.summary.text
    click_row(app, panel.images, 0)
    assert app.viewer.image == 17


def test_in_blind_mode_agreement_shows_only_the_layers_under_adjudication(launch, small_path, monkeypatch):
    columns = [DeskColumn(4, {Stage: 1}), DeskColumn(1, {AgreementPanel: 1})]
    monkeypatch.setitem(PAGES, "annotate", Page("Annotate", "", columns, blind_safe=True))
    app = launch(small_path)
    app.page("Annotate")
    app.settle()
    panel = app.shelf[AgreementPanel]
    assert len(panel.images.content.items) == 18
    app.key("Ctrl+B")
    assert (len(panel.pairs.content.items), len(panel.images.content.items), panel.summary.text) == (0, 0, "")
    start_adjudication(app.project, ["truth", "rough"], "final")
    app.viewer.set_layer("final")
    app.settle()
    assert (panel.isVisible(), panel.pairs.content.text(0, 0)) == (True, "truth\nrough")
