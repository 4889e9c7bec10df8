"""What makes the report's figures fit for print."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from matplotlib.text import Text

from iris_studio.analysis.verification import verify
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.layers import Layer
from iris_studio.review.diagnosis import diagnose
from iris_studio.study.plan import System
from iris_studio.study.report import companion, rate_figures, score_figures, sweep_figures
from iris_studio.study.report.eye_figures import example_plots
from iris_studio.study.report.pictures import mask_errors
from iris_studio.study.report.style import series_look
from iris_studio.study.results import stored_results
from iris_studio.study.run import run_study


def test_no_panel_is_empty_or_headed_by_a_files_name(project, plan):
    results = run_study(project, replace(plan, experiments=("accuracy", "significance", "centre")))
    unmeasured = stored_results(project, replace(results.plan, features=("qsw",)))
    studies = {"some file": results, "another file": results, "blank": unmeasured}
    makers = rate_figures.recognition_plots, rate_figures.difference_plots, score_figures.score_plots
    plots = [plot for make in (*makers, sweep_figures.sweep_plots) for plot in make(studies)]
    assert {plot.name for plot in plots} == {"eers", "eer-against-f", "differences", "det", "distributions", "centre"}
    for plot in plots:
        figure = plot.draw()
        assert all(len(axes.lines) > 1 for axes in figure.axes)
        assert not any("file" in text.get_text() for text in figure.findobj(Text))
        assert "another file" in plot.caption and "blank" not in plot.caption


def test_series_differ_without_their_colours():
    looks = [series_look(index) for index in range(24)]
    assert len({(look["marker"], look["linestyle"]) for look in looks}) == 24


def test_outliers_are_named_without_overprinting():
    f = np.r_[np.full(3, 0.2), np.linspace(0.9, 0.95, 297)]
    axes = companion._plot("layer", f, [None] * 300, [f"image {number}" for number in range(300)]).axes[0]
    names = [text for text in axes.texts if text.get_text()]
    assert {text.get_text() for text in names} == {"image 0", "image 1", "image 2"}
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(names, 2))


def test_mask_errors_show_in_greyscale():
    found, wanted = np.zeros((2, 120, 480), bool)
    found[:, :240], wanted[:, 120:360] = True, True
    grey = np.asarray(mask_errors(np.full(found.shape, 120, np.uint8), found, wanted).convert("L"), float)
    extra, agreed, missed, neither = np.split(grey, 4, axis=1)
    assert missed.mean() + 30 < neither.mean() == 120 < agreed.mean()
    assert extra.std() > 15 > agreed.std()


def test_an_eye_with_a_stray_capture_is_found_by_its_boundaries(project, plan):
    entries = dict(enumerate(project.entries("truth")))
    project.add_layer(Layer("stray", entries=entries | {4: Distortion(cut=0.4).apply(entries[4])}))
    results = run_study(project, replace(plan, layers=("truth", "stray"), experiments=("recognition",)))
    (eye,) = results.rates(System("stray", "lg"))["examples"]["eyes"].values()
    names = [image.name for image in project.images]
    scores = verify(project, "stray", feature="lg").pairs([(names[a], names[b]) for a, b in ((3, 5), (3, 4), (4, 5))])
    assert eye == {"groups": [[3, 5], [4]], "within": [scores["score"][0]], "between": sorted(scores["score"][1:])}
    (plot,) = example_plots({"eyes": results}, eye_images=False)
    assert not any(axes.images for axes in plot.draw().axes)


def test_the_diagnosis_is_that_of_diagnose_and_follows_every_layer(project, plan):
    plan, system = replace(plan, layers=("poor",), experiments=("diagnosis",)), System("poor", "lg")
    found = run_study(project, plan).diagnosis(system)
    alone = diagnose(project, "poor", matcher=plan.matcher("lg")).false_rejects
    assert (found["false_rejects"]["causes"], found["stale"]) == (alone.causes, False) and alone.count
    project.apply(project.edit_of("rough", {9: project.entry("truth", 9)}, "a cure to try"))
    results = stored_results(project, plan)
    assert results.diagnosis(system)["stale"] and not results.rates(system)["stale"]
