"""A page of panels in columns. Pages share their panels, so the eye keeps its zoom from one to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QTabWidget, QWidget

from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import preferences
from iris_studio.gui.widgets.builders import card, column, framed, scrolling, tab_set
from iris_studio.gui.widgets.commands import Commands

Kind = TypeVar("Kind", bound=Panel)


@dataclass(frozen=True)
class DeskColumn:
    width: int
    """Its share of the page."""
    rows: dict[type[Panel] | tuple[type[Panel], ...], int]
    """From the top: a panel or a set of tabs, with its share of the height that is left over."""


@dataclass(frozen=True)
class Page:
    title: str
    tip: str
    columns: Sequence[DeskColumn]
    blind_safe: bool = False
    """Whether it is of use during blind annotation, which hides its panels that show scores."""
    hint: str = ""
    """For the status bar, on a page without the editor."""

    def __contains__(self, kind: type[Panel]) -> bool:
        return kind in kinds_in(self.columns)


class Shelf:
    """One panel of each kind, made when it is first asked for."""

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        self.opened, self.commands = opened, commands
        self._panels: dict[type[Panel], Panel] = {}

    def put(self, panel: Panel) -> None:
        self._panels[type(panel)] = panel

    def clear(self) -> None:
        """Delete the panels, also those that no page has shown."""
        for panel in self._panels.values():
            panel.area.deleteLater()

    def __getitem__(self, kind: type[Kind]) -> Kind:
        if kind not in self._panels:
            self._panels[kind] = kind(self.opened, self.commands)
        panel = self._panels[kind]
        assert isinstance(panel, kind)
        return panel


class _Slot(QWidget):
    """Takes its panel from the shelf, or from another page, whenever it is shown."""

    def __init__(self, shelf: Shelf, kind: type[Panel]) -> None:
        super().__init__()
        self._shelf, self.kind, self._layout = shelf, kind, column()
        self.setLayout(self._layout)

    def showEvent(self, event: QShowEvent) -> None:
        area = self._shelf[self.kind].area
        if area.parentWidget() is not self:
            self._layout.addWidget(area)
            area.show()


class _Upright(QScrollArea):
    """Scrolls up and down in a low window, and is never narrower than its content."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content = content
        scrolling(content, self).setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def minimumSizeHint(self) -> QSize:
        bar = self.verticalScrollBar().sizeHint().width()
        return QSize(self._content.minimumSizeHint().width() + bar, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)


class Desk(Panel):
    follows = News.SETTINGS
    blind_safe = True

    def __init__(self, shelf: Shelf, name: str, columns: Sequence[DeskColumn]) -> None:
        super().__init__(shelf.opened, shelf.commands)
        self._places: dict[type[Panel], tuple[_Slot, QTabWidget | None]] = {}
        self._holders: dict[QWidget, list[type[Panel]]] = {}
        """Each column, set of tabs and lone place, with the kinds of panel in it."""
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=8)
        for each in columns:
            splitter.addWidget(self._column(shelf, each))
        # Sizes above any window's are scaled down in proportion. The user's own shares are remembered.
        key = f"layout/{name} page"
        splitter.setSizes([20 * share for share in preferences.recall(key, [each.width for each in columns])])
        splitter.splitterMoved.connect(lambda: preferences.remember(key, splitter.sizes()))
        self.setLayout(column(splitter))
        self.refresh(News.SETTINGS)

    def reveal(self, kind: type[Panel]) -> None:
        """Bring a panel's tab to the front."""
        place, tabs = self._places[kind]
        if tabs:
            tabs.setCurrentWidget(place)

    def refresh(self, news: News) -> None:
        """Close the gaps that hidden panels leave."""
        for holder, kinds in self._holders.items():
            holder.setHidden(not any(kind.allowed(self.opened) for kind in kinds))
        for kind, (place, tabs) in self._places.items():
            if tabs and tabs.isTabVisible(tabs.indexOf(place)) != kind.allowed(self.opened):
                tabs.setTabVisible(tabs.indexOf(place), kind.allowed(self.opened))

    def _column(self, shelf: Shelf, plan: DeskColumn) -> QFrame:
        layout = column(spacing=6)
        for row, stretch in plan.rows.items():
            kinds = list(row) if isinstance(row, tuple) else [row]
            places, tabs = [_Slot(shelf, kind) for kind in kinds], tab_set() if isinstance(row, tuple) else None
            for place in places:
                self._places[place.kind] = place, tabs
                if tabs:
                    tabs.addTab(place, place.kind.title)
            self._holders[tabs or places[0]] = kinds
            layout.addWidget(tabs or places[0], stretch)
        layout.addStretch(0)
        frame = card(_Upright(framed(layout)))
        self._holders[frame] = kinds_in([plan])
        return frame


def kinds_in(columns: Sequence[DeskColumn]) -> list[type[Panel]]:
    return [kind for each in columns for row in each.rows for kind in (row if isinstance(row, tuple) else [row])]
