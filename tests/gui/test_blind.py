from PySide6.QtWidgets import QWidget

from iris_studio.analysis.exporting import export
from iris_studio.formats.exporting import SCORE_FORMATS
from iris_studio.gui.app import menus
from iris_studio.gui.pages.desk import DeskColumn
from iris_studio.gui.pages.table import PAGES, Page
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.stage import Stage
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets.commands import Command
from iris_studio.gui.widgets.line import Line


class Telltale(Panel):
    """A new panel whose author has not thought of blind annotation."""

    follows = News.FRAME
    refreshed = 0

    def refresh(self, news):
        self.refreshed += 1


class InATab(Telltale):
    title = "New"


class Safe(Telltale):
    title = "Safe"
    blind_safe = True


def test_a_new_panel_page_or_command_is_hidden_unless_it_says_that_it_is_safe(launch, small_path, monkeypatch):
    columns = [DeskColumn(2, {Stage: 1}), DeskColumn(1, {Telltale: 1, (InATab, Safe): 1})]
    monkeypatch.setitem(PAGES, "annotate", Page("Annotate", "", columns, blind_safe=True))
    monkeypatch.setitem(PAGES, "new", Page("New page", "", columns))
    ran, view = [], menus.view.entries
    monkeypatch.setattr(
        menus.view, "entries", lambda pages: [*view(pages), Command("tell", "Tell", lambda: ran.append(1), "F9")]
    )
    app = launch(small_path)
    app.page("New page")
    panels = [app.shelf[kind] for kind in (Telltale, InATab)]
    stray = Telltale(app.opened, app.commands)
    stray.setParent(app.stage)
    stray.show()
    app.key("F9")
    assert all(panel.isVisible() for panel in (*panels, stray))
    app.key("Ctrl+B")
    counts = [panel.refreshed for panel in (*panels, stray)]
    stray.show()
    app.key("F9", "Ctrl+6", "N")
    assert (app.window.pages.page, ran) == ("annotate", [1])
    assert not any(panel.isVisible() for panel in (*panels, stray))
    assert [panel.refreshed for panel in (*panels, stray)] == counts
    assert app.shelf[Safe].isVisible()
    app.key("Ctrl+B", "F9")
    assert (panels[0].isVisible(), stray.isVisible(), ran) == (True, True, [1, 1])


def test_even_a_safe_panel_finds_no_score_and_no_other_layer(app):
    app.key("Left", "Ctrl+B")
    app.settle()
    viewer, assessment = app.viewer, app.assessment
    assert (viewer.inspection.scores, viewer.inspection.agreement, viewer.before.figures) == ({}, None, None)
    assert (assessment.queue, assessment.accuracy, assessment.at_limit) == ({}, None, None)
    assert (viewer.layers, app.queue.content.images) == (["rough edited"], list(range(18)))
    said = " ".join(
        each.text for each in app.window.findChildren(QWidget) if isinstance(each, Line) and each.isVisible()
    )
    assert not any(word in said for word in ("EER", "F 0.", "differs"))
    app.key("Ctrl+B")
    app.settle()
    assert assessment.queue and assessment.accuracy and viewer.inspection.scores


def test_the_history_records_whether_scores_were_in_view(app):
    app.key("Ctrl+B", "1", "T", "Ctrl+3", "Left")
    assert app.window.pages.page == "annotate"
    assert not app.project.scores_seen("rough edited")
    app.key("Ctrl+B", "Left")
    assert "scores in view" in app.project.provenance("rough edited")
    assert [row[4] for row in app.tab("History").table.content.rows] == ["in view", "hidden"]


def test_only_the_own_layer_and_no_scores_can_be_exported(app, tmp_path):
    app.key("Ctrl+B", "Left", "Ctrl+E")
    dialog = app.dialog
    offered = [{box.itemData(at) for at in range(box.count())} for box in (dialog.layer, dialog.format)]
    assert offered[0] == {"rough edited"}
    assert "masks" in offered[1] and not offered[1] & {"table", *SCORE_FORMATS}
    dialog.dest.set_path(tmp_path / "mine.csv")
    app.press("Export")
    app.settle()
    (expected,) = export(app.project, tmp_path / "expected.csv", layer="rough edited", format="csv")
    assert (tmp_path / "mine.csv").read_bytes() == expected.read_bytes()
