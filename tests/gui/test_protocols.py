"""Outside scores, attributes and protocols, through real events."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.verification import verify
from iris_studio.evaluation.rates import percent
from iris_studio.project.attributes import import_attributes
from iris_studio.project.scores import import_scores
from tests.analysis.test_outside_scores import cosines, embeddings_of, names_of

EMBEDDINGS = embeddings_of(np.arange(18) // 3)
VISITS = Pairing(gallery={"visit": 1}, probe={"visit": [2, 3]})


def pick(app, condition, *rows):
    for row in rows:
        app.click(condition.values.viewport(), condition.values.visualItemRect(condition.values.item(row)).center())
    app.settle()


def drag_the_limbus(app):
    limbus = app.shape.limbus
    app.drag((limbus.x + limbus.a, limbus.y), (limbus.x + 0.6 * limbus.a, limbus.y))
    app.settle()


def test_attributes_and_a_gallery_give_live_ranks_and_groups(app, tmp_path):
    rows = "".join(f"{name};{1 + at % 3}\n" for at, name in enumerate(names_of(app.project)))
    (tmp_path / "visits.csv").write_text(f"image;visit\n{rows}")
    app.commands["import attributes"].trigger()
    app.dialog.source.set_path(tmp_path / "visits.csv")
    app.settle()
    assert app.dialog.rows.content.rows[1][1] == "2"
    app.press("Import")

    app.page("Evaluate")
    app.press("Protocol")
    dialog = app.dialog
    app.choose(dialog.kind, "A gallery with probes")
    app.choose(dialog.gallery.attribute, "visit")
    pick(app, dialog.gallery, 0)
    pick(app, dialog.probe, 0, 1, 2)
    assert "share 6 images" in dialog.summary.text() and not dialog.ok.isEnabled()
    pick(app, dialog.probe, 0)
    assert dialog.summary.text() == "12 genuine and 60 imposter pairs among 18 images."
    app.press("Use these pairs")
    app.settle()
    assert app.viewer.pairing == VISITS

    before = app.viewer.live.figures
    drag_the_limbus(app)
    expected = verify(app.project, app.viewer.layer, feature="lg", pairing=VISITS, by="visit")
    assert app.figures.values["rank_1"].text == percent(expected.rank_1)
    assert app.figures.values["d_prime"].text == f"{expected.d_prime:.3f}" != f"{before.d_prime:.3f}"
    curve = app.tab("ROC/DET")
    app.choose(curve.kind, "CMC")
    assert curve.ranks.isVisible() and not curve.ranks.message
    groups = app.tab("Groups")
    app.settle()
    shown = {row[0]: row[1] for row in groups.table.content.rows}
    assert shown == {value: percent(group.rates.eer) for value, group in expected.groups.items()}


def test_imported_scores_fill_every_view_and_follow_no_edit(app, tmp_path):
    scores = cosines(EMBEDDINGS) + np.triu(np.full((18, 18), 0.5), 1)
    np.save(tmp_path / "net.npy", scores)
    (tmp_path / "list.txt").write_text("\n".join(names_of(app.project)))
    app.commands["import scores"].trigger()
    dialog = app.dialog
    dialog.source.set_path(tmp_path / "net.npy")
    app.settle()
    assert "under “Images”" in dialog.summary.text() and not dialog.ok.isEnabled()
    dialog.images.set_path(tmp_path / "list.txt")
    app.settle()
    assert "two scores for 153 pairs" in dialog.summary.text() and "--" not in dialog.summary.text()
    app.choose(dialog.answers["repeats"], "Take the last")
    app.settle()
    app.press("Import")
    app.settle()

    app.page("Evaluate")
    figures = app.viewer.live.figures
    assert figures.rates == verify(app.project, scores="net").rates and "fixed" in app.figures.settings.text
    assert app.viewer.scale.values[app.viewer.inspection.scores[1]] == pytest.approx(scores[1, 0])
    drag_the_limbus(app)
    assert app.viewer.layer == "rough edited" and app.viewer.live.figures is figures

    plot = app.distributions.plot
    ends = [app.plotted(plot, value, 0.8) for value in (0.0, 0.5)]
    app.drag(*ends, widget=plot.viewport())
    app.settle()
    listed = {
        tuple(pair[:2]): float(row[0]) for pair, row in zip(app.pairs.pairs, app.pairs.table.content.rows, strict=True)
    }
    assert listed == pytest.approx({pair: scores[pair[::-1]] for pair in listed}, abs=1e-4)
    assert {(a, b) for b, a in np.argwhere(np.tril((scores > 0.02) & (scores < 0.48), -1)).tolist()} <= {*listed}
    app.click(app.pairs.table.viewport(), QPoint(20, 8))
    assert f"similarity {next(iter(listed.values())):.4f}" in app.pair_window.verdict.text
    app.pair_window.close()
    for title in ("Eye", "Rotation", "Groups", "ROC/DET"):
        app.tab(title)
        app.settle()

    app.choose(app.source, "Matched here, with the feature below")
    app.settle()
    assert app.viewer.live.figures.rates == verify(app.project, "rough edited", feature="lg").rates


def test_the_source_and_the_protocol_are_there_at_the_next_start(launch, small, small_path):
    import_attributes(small, {"visit": 1 + np.arange(18) % 3})
    import_scores(small, EMBEDDINGS, name="net", images=names_of(small))
    small.close()
    first = launch(small_path)
    first.viewer.set_scores("net")
    first.viewer.set_pairing(VISITS)
    first.window.close()
    app = launch(small_path)
    assert (app.viewer.scores, app.viewer.pairing, app.viewer.live.figures.probes) == ("net", VISITS, 12)
    app.commands["remove scores"].trigger()
    app.press("Remove")
    app.settle()
    assert not app.project.contents.scores and not app.viewer.live.figures.matcher.outside
