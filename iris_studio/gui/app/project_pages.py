"""An open project's pages, under the bar that chooses the page, the layers and the matcher."""

from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget

from iris_studio.gui.editor.canvas import Canvas
from iris_studio.gui.pages.desk import Desk, Shelf, kinds_in
from iris_studio.gui.pages.pair_window import PairWindow
from iris_studio.gui.pages.table import PAGES
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.notices import Notices
from iris_studio.gui.panels.pairs import PairsPanel
from iris_studio.gui.panels.queue import Queue
from iris_studio.gui.panels.settings_bar import SettingsBar
from iris_studio.gui.panels.stage import Stage
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets.builders import column, framed, literal, row
from iris_studio.gui.widgets.commands import Commands

_NOTICE_WIDTH, _NOTICE_MARGIN = 380, 8


class ProjectPages(Panel):
    follows = News.SETTINGS | News.EDIT
    blind_safe = True

    def __init__(self, opened: OpenProject, commands: Commands, page: str) -> None:
        """Its widgets need the commands, whose table needs this. So call `build` once those are installed."""
        super().__init__(opened, commands)
        self.page, self.shelf, self.canvas = page or next(iter(PAGES)), Shelf(opened, commands), Canvas(opened)
        self._desks: dict[str, Desk] = {}
        self._stack = QStackedWidget()

    def build(self) -> None:
        self.shelf.put(Stage(self.opened, self.commands, self.canvas))
        self.settings, self.notices = self.shelf[SettingsBar], self.shelf[Notices]
        switch = row(*(self.commands.button(f"page {name}", "page") for name in PAGES), spacing=0, margin=2)
        self.setLayout(column(row(framed(switch, "segments"), (self.settings, 1), spacing=14), (self._stack, 1)))
        # It floats, so that nothing moves when it comes or goes.
        self.notices.setParent(self)
        self.notices.resized.connect(self._place_notices)
        self.viewer.typing_done.connect(self.setFocus, Qt.ConnectionType.QueuedConnection)
        self.viewer.pair_wanted.connect(self._show_pair)
        self.viewer.pairs_wanted.connect(self._list_pairs)
        self.canvas.tool_changed.connect(self.commands.refresh)
        self.show_page(self.page)

    @property
    def editing(self) -> bool:
        """Whether the page has the editor."""
        return Stage in PAGES[self.page]

    @property
    def hint(self) -> str:
        return self.canvas.tool.advice if self.editing else PAGES[self.page].hint

    @property
    def queue(self) -> Queue:
        return self.shelf[Queue]

    @cached_property
    def pair_window(self) -> PairWindow:
        window = PairWindow(self.opened, self.commands)
        window.editing.connect(lambda: self.reveal(Stage))
        window.setParent(self, Qt.WindowType.Dialog)
        return window

    def show_page(self, name: str) -> None:
        if self.viewer.blind and not PAGES[name].blind_safe:
            name = next(name for name, page in PAGES.items() if page.blind_safe)
        self.canvas.conclude()
        if name not in self._desks:
            self._desks[name] = Desk(self.shelf, name, PAGES[name].columns)
            self._stack.addWidget(self._desks[name])
        self.page = name
        self._stack.setCurrentWidget(self._desks[name])
        self.setFocusProxy(self.canvas if self.editing else self.shelf[kinds_in(PAGES[name].columns)[0]])
        self.setFocus()
        self.commands.refresh()

    def reveal(self, kind: type[Panel]) -> None:
        """Show a panel: on this page if it has one, and else on the first that does."""
        if kind not in PAGES[self.page]:
            self.show_page(next(name for name, page in PAGES.items() if kind in page))
        self._desks[self.page].reveal(kind)

    def toggle_blind(self) -> None:
        self.viewer.set_blind(not self.viewer.blind)
        self.show_page(self.page)

    def retire(self) -> None:
        """Keep what is half drawn or half typed, and let go of the project."""
        self.viewer.leaving.emit()
        self.hide()
        for window in self.findChildren(PairWindow):
            window.close()
        self.viewer.leaving.disconnect(self.canvas.conclude)
        self.shelf.clear()

    def refresh(self, news: News) -> None:
        self.commands.refresh()
        for name, steps in (("undo", self.edits.history.undoable), ("redo", self.edits.history.redoable)):
            self.commands[name].setText(literal(name.capitalize() + (f": {steps[-1].text}" if steps else "")))
        self.notices.show_notices()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_notices()

    def _place_notices(self) -> None:
        width = min(_NOTICE_WIDTH, self.width())
        height = min(self.notices.heightForWidth(width), self.height() // 2)
        left, top = self.width() - width - _NOTICE_MARGIN, self.height() - height - _NOTICE_MARGIN
        self.notices.setGeometry(left, top, width, height)
        self.notices.raise_()

    def _show_pair(self, first: int, second: int) -> None:
        self.pair_window.show_pair(first, second)

    def _list_pairs(self, genuine: range, imposter: range) -> None:
        self.reveal(PairsPanel)
        self.shelf[PairsPanel].list_pairs(genuine, imposter)
