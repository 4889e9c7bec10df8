"""Menu entries and shortcuts, made from a table of commands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolButton

from iris_studio.gui.widgets.builders import as_tip, literal

Handler = Callable[[], object]
Choices = Callable[[], Mapping[str, Handler]]


@dataclass(frozen=True)
class Command:
    name: str
    title: str
    run: Handler | None = None
    keys: str = ""
    """Separated by spaces."""
    tip: str = ""
    short: str = ""
    """The text of its button, where the title is too long."""
    when: Callable[[], object] = lambda: True
    """It is greyed unless this is true."""
    blind_safe: bool = False
    """True if it shows no score and no other layer. All others are greyed during blind annotation."""
    checked: Callable[[], bool] | None = None
    """Makes it a switch, and says whether that is on."""
    group: str = ""
    """The switches of one group exclude each other."""
    choices: Choices | None = None
    """Makes it a submenu, which is filled as it opens."""
    repeats: bool = False
    """Whether a held key runs it again."""
    listed: bool = True
    """False for a shortcut with no menu entry."""


Menus = Mapping[str, Sequence[Command | None]]
"""By the menu's title. None is a separator."""


class Commands(QObject):
    """The window's menus. Index it with a command's name for that command's action."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.menus: Menus = {}
        self._window = window
        self._actions: dict[str, tuple[Command, QAction]] = {}
        self._made: list[QMenu | QAction | QActionGroup] = []
        self._blind: Callable[[], bool] = bool

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][1]

    def install(self, menus: Menus, blind: Callable[[], bool] = bool) -> None:
        """Replace all menus. `blind` says whether blind annotation is on."""
        self._window.menuBar().clear()
        for _, action in self._actions.values():
            action.setEnabled(False)
        for old in self._made:
            old.deleteLater()
        self.menus, self._blind, self._actions, self._made = menus, blind, {}, []
        groups: dict[str, QActionGroup] = {}
        for title, commands in menus.items():
            menu = self._window.menuBar().addMenu(title)
            menu.setToolTipsVisible(True)
            self._made.append(menu)
            for command in commands:
                if command is None:
                    menu.addSeparator()
                    continue
                action = self._submenu(menu, command) if command.choices else self._action(menu, command)
                self._actions[command.name] = command, action
                if command.group:
                    if command.group not in groups:
                        groups[command.group] = QActionGroup(menu)
                    groups[command.group].addAction(action)
        self.refresh()

    def refresh(self) -> None:
        """Ask each command whether it can run, and whether it is on."""
        blind = self._blind()
        for command, action in self._actions.values():
            action.setEnabled((command.blind_safe or not blind) and bool(command.when()))
            if command.checked:
                action.setChecked(command.checked())

    def button(self, name: str, role: str = "", text: str = "") -> QToolButton:
        """A button that follows a command. `role` picks its style, and `text` replaces its title."""
        command, action = self._actions[name]
        widget = QToolButton()
        widget.setProperty("role", role)
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.setAccessibleName(command.title)
        if text:
            widget.setText(text)
            widget.clicked.connect(action.trigger)
            action.enabledChanged.connect(widget.setEnabled)
            widget.setEnabled(action.isEnabled())
        else:
            widget.setDefaultAction(action)
        return widget

    def _action(self, menu: QMenu, command: Command) -> QAction:
        action, keys = QAction(command.title, menu), command.keys.split()
        action.setIconText(command.short or command.title)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setToolTip(
            as_tip(command.title + (f" ({keys[0]})" if keys else "") + (f"\n{command.tip}" if command.tip else ""))
        )
        action.setCheckable(command.checked is not None)
        action.setAutoRepeat(command.repeats)
        action.triggered.connect(lambda: self._run(command))
        (menu if command.listed else self._window).addAction(action)
        return action

    def _submenu(self, menu: QMenu, command: Command) -> QAction:
        submenu = menu.addMenu(command.title)

        def fill() -> None:
            assert command.choices
            submenu.clear()
            for title, run in command.choices().items():
                submenu.addAction(literal(title), run)
            if submenu.isEmpty():
                submenu.addAction("Nothing yet").setEnabled(False)

        submenu.aboutToShow.connect(fill)
        return submenu.menuAction()

    def _run(self, command: Command) -> None:
        assert command.run
        try:
            command.run()
        finally:
            # Qt has flipped a switch already, whether or not the command followed.
            if command.checked:
                self.refresh()
