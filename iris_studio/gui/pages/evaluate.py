"""The Evaluate page."""

from iris_studio.gui.pages.desk import DeskColumn, Page
from iris_studio.gui.panels.accuracy import AccuracyPanel
from iris_studio.gui.panels.agreement import AgreementPanel
from iris_studio.gui.panels.distributions import Distributions
from iris_studio.gui.panels.error_curve import ErrorCurve
from iris_studio.gui.panels.eye import EyePanel
from iris_studio.gui.panels.figures import Figures
from iris_studio.gui.panels.groups import GroupsPanel
from iris_studio.gui.panels.images import ImagesPanel
from iris_studio.gui.panels.pairs import PairsPanel
from iris_studio.gui.panels.rotation import RotationPanel
from iris_studio.gui.panels.stage import Stage
from iris_studio.gui.panels.what_if import WhatIf

_TABS = ErrorCurve, GroupsPanel, PairsPanel, EyePanel, RotationPanel, AccuracyPanel, AgreementPanel, ImagesPanel
"""Recognition first, then segmentation."""

PAGE = Page(
    "Evaluate",
    "The whole set's errors and accuracy, and what a distortion would do to them",
    [
        DeskColumn(680, {Stage: 1, WhatIf: 0}),
        DeskColumn(670, {Figures: 0, Distributions: 2, _TABS: 3}),
    ],
)
