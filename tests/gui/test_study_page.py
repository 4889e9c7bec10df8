import numpy as np

from iris_studio.analysis.pairing import Pairing
from iris_studio.project.changes import Change
from iris_studio.project.housekeeping import remove_layer
from iris_studio.project.project import Project
from iris_studio.project.scores import import_scores


def test_outside_scores_alone_are_studied_under_the_windows_protocol(launch, small_path):
    random = np.random.default_rng(0)
    with Project.open(small_path) as project:
        embeddings = random.normal(size=(6, 8)).repeat(3, axis=0) + random.normal(size=(18, 8))
        import_scores(project, embeddings, name="net", images=[image.name for image in project.images])
        project.apply(Change(attributes={"visit": list("abc") * 6}))
        for layer in list(project.layers):
            remove_layer(project, layer)
    app = launch(small_path)
    app.viewer.set_pairing(Pairing(gallery={"visit": "a"}, probe={"visit": ["b", "c"]}))
    app.page("Study")
    page = app.study_page
    app.choose(page.by, "Results by visit")
    app.press("Run")
    app.until(lambda: page.estimate.text() == "Everything is up to date.", 30)
    app.settle()
    assert page.table.isVisible()
    app.choose(page.which, "Results by group")
    assert [row[:3] for row in page.table.content.rows] == [["net", "outside scores", f"visit {each}"] for each in "bc"]
