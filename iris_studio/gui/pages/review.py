"""The Review page."""

from iris_studio.gui.pages.desk import DeskColumn, Page
from iris_studio.gui.panels.captures import Captures
from iris_studio.gui.panels.distributions import Distributions
from iris_studio.gui.panels.eye import EyePanel
from iris_studio.gui.panels.figures import Figures
from iris_studio.gui.panels.landscape import LandscapePanel
from iris_studio.gui.panels.queue import Queue
from iris_studio.gui.panels.stage import Stage
from iris_studio.gui.panels.strips import Strips
from iris_studio.gui.panels.versions import VersionsPanel

PAGE = Page(
    "Review",
    "Go through the images, worst first, and mend them",
    [
        DeskColumn(250, {Queue: 1}),
        DeskColumn(700, {Stage: 1}),
        DeskColumn(
            400, {Figures: 0, Strips: 0, Captures: 0, (Distributions, EyePanel, LandscapePanel, VersionsPanel): 1}
        ),
    ],
)
