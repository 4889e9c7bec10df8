"""The Diagnose page."""

from iris_studio.gui.pages.desk import DeskColumn, Page
from iris_studio.gui.panels.causes import CausesPanel
from iris_studio.gui.panels.mend import MendPanel

PAGE = Page(
    "Diagnose",
    "What causes the errors; mend the worst images in one step, and prove that it helped",
    [DeskColumn(470, {CausesPanel: 1}), DeskColumn(880, {MendPanel: 1})],
    hint="Click a cause for its images. Propose mends changes nothing until you keep them.",
)
