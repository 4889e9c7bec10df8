import pytest

from iris_studio.gui.panels.proof import ProofPanel


def mend(app, image):
    app.edits.do(app.project.edit_of(app.viewer.layer, {image: app.project.entry("truth", image)}, "mend"))


@pytest.fixture
def panel(app, qtbot):
    qtbot.addWidget(made := ProofPanel(app.window.opened, app.window.pages.commands))
    made.show()
    return made


def test_one_button_compares_an_edit_with_its_base_and_the_next_edit_withdraws_the_answer(app, panel):
    mend(app, 0)
    app.settle()
    assert panel.against.currentData() == "rough"
    app.click(panel.start)
    app.settle()
    assert (panel.proof.changed, panel.proof.eer.after) == (1, app.viewer.live.figures.rates.eer)
    assert panel.verdict.text() == panel.proof.verdict and not panel.plot.message
    app.viewer.show(3)
    assert panel.proof
    mend(app, 17)
    assert panel.proof is None and "Press Prove it" in panel.plot.message
