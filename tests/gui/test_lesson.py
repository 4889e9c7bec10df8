from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.gui.pages.lesson_figure import show_step
from iris_studio.gui.panels.distributions import DistributionPlot
from iris_studio.recognition.matcher import Matcher

MATCHER = Matcher.paper()
LEVELS = MATCHER.feature.levels
scores = st.integers(1, LEVELS)


def test_the_pair_is_drawn_on_the_side_that_it_is_judged_by_on_any_scores(qtbot):
    qtbot.addWidget(plot := DistributionPlot(counts=False))

    @given(st.lists(scores, min_size=1), st.lists(scores, min_size=1), scores, scores | st.none(), st.integers(-2, 2))
    def check(genuine, imposter, threshold, anywhere, near):
        score = anywhere or int(np.clip(threshold + near, 1, LEVELS))
        genuine, imposter = (np.bincount(each, minlength=LEVELS + 1) for each in (genuine, imposter))
        step = SimpleNamespace(number=2, genuine=genuine, imposter=imposter, score=score, pair=(0, 1), exact=True)
        show_step(plot, SimpleNamespace(threshold=threshold, matcher=MATCHER), step, step)
        (left, right), line = plot.viewRange()[0], plot.threshold.value()
        assert (plot.place(score) < line) == (score <= threshold)
        assert left <= min(plot.place(score), line) and max(plot.place(score), line) <= right

    check()


def test_the_words_follow_the_pair_before_the_whole_set_is_known(app):
    app.page("Teach")
    app.settle()
    lesson = app.lesson
    for number in (1, 2, 3):
        lesson.go(number)
        assert f" {lesson.score.text}, " in lesson.caption.text() and "EER" not in lesson.caption.text()
        app.settle()
        assert f" {lesson.score.text}, " in lesson.caption.text() and lesson.eer.text in lesson.caption.text()
