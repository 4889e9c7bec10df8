"""The main page: queue, editor and results, side by side."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget

from iris_studio.gui.editor.stage import Stage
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
from iris_studio.gui.panels.strips import Strips
from iris_studio.gui.panels.what_if import WhatIf
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import preferences
from iris_studio.gui.widgets.actions import Actions
from iris_studio.gui.widgets.builders import CENTRED, Lazy, card, column, label

_TABS: dict[str, type[Panel]] = {
    "ROC/DET": ErrorCurve,
    "Accuracy": AccuracyPanel,
    "Eye": EyePanel,
    "Landscape": LandscapePanel,
    "Pairs": PairsPanel,
    "Rotation": RotationPanel,
    "History": HistoryPanel,
}


class Workbench(Panel):
    follows = News.SETTINGS

    def __init__(self, studio: Studio, actions: Actions) -> None:
        super().__init__(studio)
        self._studio = studio
        self.queue, self.stage, self.what_if = Queue(studio, actions), Stage(studio, actions), WhatIf(studio)
        self.captures, self.figures, self.strips = Captures(studio), Figures(studio), Strips(studio)
        self.distributions = Distributions(studio)
        self.canvas = self.stage.canvas
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for title in _TABS:
            self.tabs.addTab(Lazy(partial(self._build_tab, title)), title)
        self._blind_note = label(
            "Blind annotation\n\nScores, the ranking and the other layers are hidden, and the history records that.",
            "muted",
            wrap=True,
        )
        self._blind_note.setAlignment(CENTRED)
        self._plots = _splitter(Qt.Orientation.Vertical, "plots", {self.distributions: 420, self.tabs: 580})
        self._columns = _splitter(
            Qt.Orientation.Horizontal,
            "columns",
            {
                card(self.queue): 255,
                card(column((self.stage, 1), self.captures.area, self.what_if, spacing=4)): 640,
                card(column(self.figures, self.strips, (self._plots, 1), (self._blind_note, 1))): 455,
            },
        )
        self.setLayout(column(self._columns))
        self.queue.done_typing.connect(self.canvas.setFocus)
        self.bench.pairs_wanted.connect(self._list_pairs)
        self.setFocusProxy(self.canvas)
        self.refresh(News.SETTINGS)

    def tab(self, title: str) -> Panel:
        """Bring a tab to the front."""
        self.tabs.setCurrentIndex(list(_TABS).index(title))
        holder = self.tabs.currentWidget()
        assert isinstance(holder, Lazy)
        return holder.content

    def refresh(self, news: News) -> None:
        for widget in (self.figures, self._plots, self.what_if):
            widget.setVisible(not self.bench.blind)
        self._blind_note.setVisible(self.bench.blind)
        self._columns.widget(2).setMaximumWidth(320 if self.bench.blind else 4000)  # type: ignore[union-attr]
        self.distributions.clear_selection()

    def _build_tab(self, title: str) -> Panel:
        panel = _TABS[title](self._studio)
        if isinstance(panel, EyePanel):
            panel.marked.connect(self.distributions.mark_groups)
        return panel

    def _list_pairs(self, genuine: range, imposter: range) -> None:
        if genuine != imposter:
            self.distributions.clear_selection()
        pairs = self.tab("Pairs")
        assert isinstance(pairs, PairsPanel)
        pairs.list_pairs(genuine, imposter)


def _splitter(direction: Qt.Orientation, name: str, parts: dict) -> QSplitter:
    """Widgets with their shares of the room. The user's own shares are remembered."""
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=8)
    for part in parts:
        splitter.addWidget(part)
    # Sizes above any window's are scaled down in proportion.
    splitter.setSizes([20 * share for share in preferences.recall(f"layout/{name}", list(parts.values()))])
    splitter.splitterMoved.connect(lambda: preferences.remember(f"layout/{name}", splitter.sizes()))
    return splitter
