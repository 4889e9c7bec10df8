import json
import shutil
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QMimeData, QPointF, QRectF, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent, QImage, QPainter
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QWidget,
)

from iris_studio.analysis.exporting import export
from iris_studio.formats.label_roles import LABEL_ROLES
from iris_studio.gui.app import faults
from iris_studio.gui.dialogs.identities import IdentityChooser
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.plots import Plot
from iris_studio.gui.widgets.saving import paint_plot
from iris_studio.project.catalogue import create_project
from iris_studio.project.layering import import_layer
from iris_studio.study.results import stored_results
from tests.analysis.oracle import assert_exact
from tests.gui.driver import LEFT, PLAIN


def drop(app, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    QApplication.sendEvent(app.window, QDragEnterEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    QApplication.sendEvent(app.window, QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    app.settle()


def test_a_dropped_folder_becomes_a_segmented_project(launch, image_folder):
    app = launch()
    drop(app, image_folder)
    chooser = app.dialog.findChild(IdentityChooser)
    assert "18 images of 6 eyes" in chooser.summary.text()
    app.choose(chooser.source, "A regular expression")
    app.type(chooser.pattern, r"^(G\d+)/")
    app.until(lambda: "3 eyes" in chooser.summary.text())
    app.press("Create")
    app.settle()
    assert app.project.path == image_folder.with_suffix(".h5")
    assert (app.viewer.layer, app.viewer.live.figures.rates.genuine) == ("auto", 45)
    app.key("Ctrl+W")
    app.press("images.h5")
    app.settle()
    assert len(app.project) == 18


def test_an_import_shows_what_matched_before_anything_changes(app, tmp_path):
    (file,) = export(app.project, tmp_path / "theirs.csv", layer="truth", format="csv")
    file.write_bytes(file.read_bytes().replace(b"G001L02", b"nobody"))
    drop(app, file)
    assert (len(app.dialog.matched.content.rows), len(app.dialog.unmatched.content.rows)) == (17, 1)
    assert "theirs" not in app.project.layers
    assert app.dialog.fate.text() == "1 image will be in no figure"
    app.choose(app.dialog.missing, "The tool failed on them")
    assert app.dialog.fate.text() == "1 image will count as failed"
    app.press("Import")
    app.settle()
    assert (app.viewer.layer, app.viewer.live.figures.failed) == ("theirs", 1)


def test_the_user_gives_a_tables_columns_their_roles(app, tmp_path):
    rows = [f"{image.name},160,140,30,161,141,90\n" for image in app.project.images]
    (tmp_path / "odd.csv").write_text("".join(["picture,a,b,c,d,e,f\n", *rows]))
    drop(app, tmp_path / "odd.csv")
    dialog = app.dialog
    assert (dialog.columns.isVisible(), dialog.ok.isEnabled()) == (True, False)
    roles = ("pupil x", "pupil y", "pupil r", "limbus x", "limbus y", "limbus r")
    for box, role in zip(dialog.columns.boxes[1:], roles, strict=True):
        app.choose(box, role)
    app.settle()
    app.press("Import")
    app.settle()
    assert (app.viewer.layer, app.shape.pupil.radius, app.shape.limbus.centre) == ("odd", 30, (161, 141))


def test_the_user_says_what_unknown_labels_mean(app, tmp_path):
    shapes = [
        {"label": label, "shape_type": "circle", "points": [[160, 140], [160 + radius, 140]]}
        for label, radius in (("klein", 30), ("gross", 90))
    ]
    name = app.project.images[0].name
    (tmp_path / "one.json").write_text(json.dumps({"shapes": shapes, "imagePath": name}))
    drop(app, tmp_path / "one.json")
    labels = app.dialog.labels
    assert (labels.isVisible(), labels.counts) == (True, {"klein": 1, "gross": 1})
    for box, label in zip(labels.boxes, labels.counts, strict=True):
        app.choose(box, LABEL_ROLES["pupil" if label == "klein" else "limbus"])
        app.settle()
    app.press("Import")
    app.settle()
    assert (app.shape.pupil.radius, app.shape.limbus.radius) == pytest.approx((30, 90))


def test_identities_come_from_a_table_with_chosen_columns_and_undo_whole(app, tmp_path):
    rows = [
        f"{image.name},p{number // 6},q{number // 2},{number % 2}\n" for number, image in enumerate(app.project.images)
    ]
    (tmp_path / "who.csv").write_text("".join(["image,alpha,beta,visit\n", *rows]))
    before = app.project.contents
    app.commands["identities"].trigger()
    chooser = app.dialog.findChild(IdentityChooser)
    app.choose(chooser.source, "A table")
    chooser.table.set_path(tmp_path / "who.csv")
    app.choose(chooser.columns.boxes[1], "subject")
    assert chooser.rows.content.rows[-1][1] == "p2"
    app.press("Set identities")
    after = app.project.contents
    assert (after.attributes["visit"][:2], after.identity_rule.guessed) == ([0, 1], False)
    app.key("Ctrl+Z")
    undone = app.project.contents
    assert (undone.identities, undone.attributes, undone.identity_rule) == (before.identities, {}, before.identity_rule)


def test_an_export_asks_before_it_overwrites(app, tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("precious")
    app.key("Ctrl+E")
    app.type(app.dialog.dest.text, str(file))
    app.press("Export")
    app.settle()
    assert file.read_text() == "precious"
    app.press("Replace")
    app.settle()
    assert "G001L01" in file.read_text()


def test_a_segmenter_shows_its_size_limits(app):
    app.key("Ctrl+G")
    app.choose(app.dialog.method, "gst")
    app.settle()
    assert app.dialog.limits[2].value() < 196 < app.dialog.limits[3].value()
    app.press("Segment")
    app.settle()
    assert app.viewer.layer == "gst"
    assert app.assessment.accuracy.mean.f > 0.7


def test_moved_images_are_relinked_and_more_are_added(launch, image_folder, small_path, tmp_path, monkeypatch):
    later = shutil.move(image_folder / "G003", tmp_path / "later" / "G003").parent
    with create_project(tmp_path / "p.h5", image_folder) as project:
        import_layer(project, small_path, layer="truth", from_layer="truth")
    moved = image_folder.rename(tmp_path / "moved")
    app = launch(project.path)
    assert "12 of 12 images are missing" in app.notices.text.text()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(moved))
    app.press("Find moved images…")
    app.settle()
    assert not app.notices.isVisible()
    assert app.viewer.live.figures.failed == 0
    drop(app, later)
    app.press("Add its images")
    app.settle()
    app.press("Add")
    app.settle()
    assert len(app.queue.content.images) == 18
    assert_exact(app.viewer.live)


def test_a_second_window_is_read_only_and_says_why(app, launch):
    second = launch(app.project.path)
    assert "another window" in second.notices.text.text()
    second.viewer.show(0)
    point = second.shape.limbus.sample(4)[0]
    second.drag(point, point + 10)
    second.key("Left", "A")
    assert not second.project.contents.history
    assert second.viewer.live.exact


def test_the_file_catches_up_when_the_user_pauses(app):
    app.key("Left")
    assert app.project.unsaved
    app.until(lambda: not app.project.unsaved, 60)


def test_the_study_fills_in_leads_to_the_sliders_and_goes_stale(app, tmp_path, monkeypatch):
    app.page("Study")
    page = app.study_page
    for name, box in (*page.boxes["experiments"].items(), ("qsw", page.boxes["features"]["qsw"])):
        if name not in ("limbus", "recognition"):
            box.click()
    app.settle()
    assert "takes" in page.estimate.text()
    app.press("Run")
    app.until(lambda: page.estimate.text() == "Everything is up to date.")
    app.settle()
    assert page.table.content.rows
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "report"))
    app.press("Report…")
    app.settle()
    assert opened[0].toLocalFile().endswith(".html")
    curve = stored_results(app.project, page.plan).curves("limbus")[1]
    point, plot = curve.points[-1], page.curves.plots["limbus"]
    app.click(plot.viewport(), app.plotted(plot, point.x, 100 * point.eer))
    app.settle()
    assert (app.what_if.numbers["limbus"].value(), app.viewer.live.figures.rates.eer) == (1.5, point.eer)
    app.key("X", "Ctrl+5")
    app.settle()
    assert "out of date" in page.state.text


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_plot_is_saved_as_pixels_or_as_lines_and_text(app, tmp_path, monkeypatch, suffix):
    path = tmp_path / f"view.{suffix}"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    app.page("Evaluate")
    app.key("Ctrl+Shift+E")
    app.choose(app.dialog.findChild(QComboBox), "Error curve")
    app.press("Save…")
    if suffix == "png":
        assert QImage(str(path)).size() == app.error_curve.plot.size() * 2
    elif suffix == "svg":
        drawing = ElementTree.parse(path)
        assert "False accept rate, %" in "".join(drawing.getroot().itertext())
        assert not drawing.findall(".//{*}image")
        assert not drawing.findall(".//{*}g/{*}path[@vector-effect='non-scaling-stroke']")
    else:
        assert b"/Type /Font" in path.read_bytes()
        assert b"/Subtype /Image" not in path.read_bytes()


def test_another_theme_keeps_the_work_and_all_fits_a_small_screen(app):
    app.key("Left")
    app.window.commands["theme dark"].trigger()
    app.settle()
    assert theme.current is theme.DARK
    app.key("Ctrl+Z")
    assert app.shape == app.project.entry("rough", 0)
    for page in ("Teach", "Study", "Diagnose", "Evaluate", "Annotate", "Review"):
        app.page(page)
        for index in range(0 if page in ("Teach", "Diagnose") else app.tabs.count()):
            app.tabs.setCurrentIndex(index)
        app.settle()
    # A screen of 1920 × 1080 at scale 2, less the title and the task bar.
    least = app.window.minimumSizeHint()
    assert (least.width(), least.height()) == (min(least.width(), 960), min(least.height(), 470))
    for widget in app.window.findChildren(QWidget):
        if isinstance(widget, QComboBox | QAbstractSpinBox) or widget.inherits("QSlider"):
            assert widget.accessibleName()


def test_an_unexpected_error_is_logged_and_told_once(app):
    for _ in range(2):
        faults.report(KeyError, KeyError("<b>boom"), None)
    assert "boom" in faults.log_path().read_text()
    assert str(faults.log_path()) in app.dialog.text()
    assert app.dialog.textFormat() == app.notices.text.textFormat() == Qt.TextFormat.PlainText
    app.dialog.close()
    assert app.dialog is None


def test_the_shortcut_sheet_lists_the_review_keys(app):
    app.key("F1")
    assert {"W", "Accept, and go on"} <= {label.text() for label in app.dialog.findChildren(QLabel)}


def test_a_plot_that_was_never_on_the_screen_is_drawn_where_its_axes_say(qtbot):
    plot = Plot("Test", "x", "y")
    qtbot.addWidget(plot)
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(420, 200)
    plot.show()
    plot.dots("#ff0000", 9).setData([8], [5])
    plot.setRange(xRange=(0, 10), yRange=(0, 10), padding=0)
    picture = QImage(plot.size(), QImage.Format.Format_RGB32)
    with QPainter(picture) as painter:
        paint_plot(painter, plot, QRectF(picture.rect()))
    box = plot.box.sceneBoundingRect()
    assert picture.pixelColor(round(box.left() + 0.8 * box.width()), round(box.center().y())).name() == "#ff0000"
