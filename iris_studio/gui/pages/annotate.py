"""The Annotate page."""

from iris_studio.gui.pages.desk import DeskColumn, Page
from iris_studio.gui.panels.adjudication import AdjudicationPanel
from iris_studio.gui.panels.agreement import AgreementPanel
from iris_studio.gui.panels.history import HistoryPanel
from iris_studio.gui.panels.queue import Queue
from iris_studio.gui.panels.stage import Stage
from iris_studio.gui.panels.strips import Strips
from iris_studio.gui.panels.versions import VersionsPanel

PAGE = Page(
    "Annotate",
    "Draw ground truth, on the largest eye",
    [
        DeskColumn(250, {Queue: 1}),
        DeskColumn(810, {Stage: 1}),
        DeskColumn(290, {Strips: 0, (VersionsPanel, HistoryPanel): 1, (AdjudicationPanel, AgreementPanel): 1}),
    ],
    blind_safe=True,
)
