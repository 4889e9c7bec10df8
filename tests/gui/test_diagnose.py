from iris_studio.analysis.verification import verify
from iris_studio.base.errors import Cancelled


def test_a_share_opens_its_images(app):
    app.set_feature("studio")
    app.page("Diagnose")
    app.settle()
    panel = app.causes
    assert panel.sentence.text().startswith(f"{app.viewer.live.figures.errors()[0]} false rejects")
    app.click(panel.shares["boundaries"])
    assert sorted(panel.list.content.images) == [0, 17] and not panel.shares["blur"].isVisible()
    app.press("Review these")
    app.settle()
    assert (app.window.pages.page, sorted(app.queue.content.images)) == ("review", [0, 17])
    assert app.viewer.image in (0, 17)
    app.key("T")
    app.settle()
    app.page("Diagnose")
    app.settle()
    assert len(panel.list.content.images) == 1


def test_four_actions_mend_a_layer_less_one_proposal_and_prove_it(app):
    app.page("Diagnose")
    app.press("Propose mends")
    app.settle()
    panel = app.mend
    rejected, kept = (tile.proposal.image for tile in panel.sheet.tiles)
    assert {rejected, kept} == {0, 17} and list(app.project.layers) == ["truth", "rough"]
    app.key("X", "Return")
    app.settle()
    layer = app.project.layer(app.viewer.layer)
    assert (layer.name, layer.base, set(layer.entries), layer.scores_seen) == ("rough mended", "rough", {kept}, True)
    eer = panel.proof.proof.eer
    wanted = [verify(app.project, name, feature="lg").rates.eer for name in ("rough", layer.name)]
    assert panel.proof.isVisible() and [eer.before, eer.after] == wanted
    assert app.queue.content.images and next(iter(app.assessment.queue)) == rejected
    app.page("Review")
    app.key("Ctrl+Z")
    assert not app.project.layer("rough mended").entries


def test_proposals_go_when_their_layer_does(app):
    app.page("Diagnose")
    app.press("Propose mends")
    app.settle()
    assert app.mend.keep.isVisible()
    app.choose(app.settings.layer, "truth")
    app.settle()
    assert not (app.mend.sheet.tiles or app.mend.keep.isVisible())


def test_a_stopped_diagnosis_can_be_started_again(app, monkeypatch):
    def stopped(*arguments, **options):
        raise Cancelled

    with monkeypatch.context() as patch:
        patch.setattr("iris_studio.gui.panels.causes.diagnose", stopped)
        app.page("Diagnose")
        app.settle()
    assert app.causes.sentence.text() == "The diagnosis was stopped."
    app.click(app.causes.again)
    app.settle()
    assert app.causes.diagnosis and not app.causes.again.isVisible()
