"""The window's pages, one for each job. A new panel or page is a file of its own, and a line here."""

from collections.abc import Sequence
from dataclasses import dataclass

from iris_studio.gui.pages.desk import Column, kinds_in
from iris_studio.gui.pages.lesson import Lesson
from iris_studio.gui.pages.study_page import StudyPage
from iris_studio.gui.panels.accuracy import AccuracyPanel
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.captures import Captures
from iris_studio.gui.panels.distributions import Distributions
from iris_studio.gui.panels.error_curve import ErrorCurve
from iris_studio.gui.panels.eye import EyePanel
from iris_studio.gui.panels.figures import Figures
from iris_studio.gui.panels.history import HistoryPanel
from iris_studio.gui.panels.landscape import LandscapePanel
from iris_studio.gui.panels.pairs import PairsPanel
from iris_studio.gui.panels.queue import Queue
from iris_studio.gui.panels.rotation import RotationPanel
from iris_studio.gui.panels.stage import Stage
from iris_studio.gui.panels.strips import Strips
from iris_studio.gui.panels.versions import VersionsPanel
from iris_studio.gui.panels.what_if import WhatIf


@dataclass(frozen=True)
class Page:
    title: str
    tip: str
    columns: Sequence[Column]
    blind_safe: bool = False
    """Whether it is of use during blind annotation, which hides its panels that show scores."""
    hint: str = ""
    """For the status bar, on a page without the editor."""

    def __contains__(self, kind: type[Panel]) -> bool:
        return kind in kinds_in(self.columns)


PAGES = {
    "review": Page(
        "Review",
        "Go through the images, worst first, and mend them",
        [
            Column(250, {Queue: 1}),
            Column(700, {Stage: 1}),
            Column(
                400, {Figures: 0, Strips: 0, Captures: 0, (Distributions, EyePanel, LandscapePanel, VersionsPanel): 1}
            ),
        ],
    ),
    "annotate": Page(
        "Annotate",
        "Draw ground truth, on the largest eye",
        [
            Column(250, {Queue: 1}),
            Column(840, {Stage: 1}),
            Column(260, {Strips: 0, (VersionsPanel, HistoryPanel): 1}),
        ],
        blind_safe=True,
    ),
    "evaluate": Page(
        "Evaluate",
        "The whole set's errors and accuracy, and what a distortion would do to them",
        [
            Column(680, {Stage: 1, WhatIf: 0}),
            Column(
                670, {Figures: 0, Distributions: 2, (ErrorCurve, AccuracyPanel, PairsPanel, EyePanel, RotationPanel): 3}
            ),
        ],
    ),
    "study": Page(
        "Study",
        "The paper's experiments on this project",
        [Column(1, {StudyPage: 1})],
        hint="Results are kept in the project.",
    ),
    "teach": Page(
        "Teach",
        "Consistency against correctness, in four steps",
        [Column(1, {Lesson: 1})],
        hint="The arrow keys step through the demo. F11 fills the screen.",
    ),
}
