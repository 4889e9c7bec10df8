"""Every menu entry and shortcut, as one table."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolButton

from iris_studio.gui.widgets.builders import as_tip


class Command(NamedTuple):
    name: str
    title: str
    keys: str = ""
    """Separated by spaces."""
    tip: str = ""
    short: str = ""
    """The text of its button, where the title is too long."""
    group: str | None = None
    """Commands of one group exclude each other. An empty name makes a lone switch."""


MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command("new", "New project from a folder…", "Ctrl+N"),
        Command("open", "Open project…", "Ctrl+O"),
        Command("recent", "Open recent"),
        Command("demo", "Open the demo"),
        Command(
            "save",
            "Save",
            "Ctrl+S",
            "Every edit is on disk as soon as it is made; this brings the file itself up to date",
        ),
        Command("save as", "Save a copy…", "Ctrl+Shift+S"),
        None,
        Command("add images", "Add images…"),
        Command("relink", "Find moved images…"),
        Command("import", "Import a layer…", "Ctrl+I"),
        Command("export", "Export a layer…", "Ctrl+E"),
        Command("picture", "Save a view as a picture…", "Ctrl+Shift+E"),
        None,
        Command("close", "Close project", "Ctrl+W"),
        Command("quit", "Quit", "Ctrl+Q"),
    ],
    "&Edit": [
        Command("undo", "Undo", "Ctrl+Z"),
        Command("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y"),
        None,
        Command(
            "tool adjust",
            "Adjust",
            "V",
            "Drag a line to scale it, the inside to move it, a handle to stretch or turn",
            group="tool",
        ),
        Command("tool reshape", "Reshape", "R", "Pull a boundary in or out at one place", group="tool"),
        Command(
            "tool pupil", "Draw the pupil", "P", "Three points give a circle, five or more an ellipse", "Pupil", "tool"
        ),
        Command(
            "tool limbus",
            "Draw the limbus",
            "L",
            "Three points give a circle, five or more an ellipse",
            "Limbus",
            "tool",
        ),
        Command("tool upper_lid", "Draw the upper lid", "U", "Three or more points", "Upper lid", "tool"),
        Command("tool lower_lid", "Draw the lower lid", "D", "Three or more points", "Lower lid", "tool"),
        Command(
            "tool origin",
            "Shift the unwrapping origin",
            "O",
            "The boundaries stay; the rays start elsewhere",
            "Origin",
            "tool",
        ),
        Command(
            "tool find",
            "Segment from a click in the pupil",
            "C",
            "Uses the method last chosen under Layer",
            "Find",
            "tool",
        ),
        None,
        Command("select", "Select the next part", "Q"),
        Command("snap", "Snap the selected boundary to the edge", "S"),
        Command("snap clicks", "Snap drawn points to the edge", "", "Hold Shift to place one point freely", "Snap", ""),
        Command("values", "Type exact values…", "E", "", "Values…"),
        Command("revert", "Revert this image", "Ctrl+R"),
    ],
    "&Layer": [
        Command("segment", "Segment all images…", "Ctrl+G"),
        Command("segment one", "Segment this image with"),
        Command(
            "auto", "Segment this image again", "G", "With auto, or the method last chosen under Layer", "Re-segment"
        ),
        None,
        Command("take from", "Take this image's boundaries from"),
        Command("take", "Take the best other layer's boundaries", "T", "Keys 1 to 9 take those of one layer", "Take"),
        None,
        Command("new layer", "New empty layer…"),
        Command("remove layer", "Remove this layer…"),
    ],
    "&Review": [
        Command("worst", "Go to the worst image", "W", "The first in the queue that has no verdict yet", "Worst"),
        Command("next", "Next image", "N PgDown"),
        Command("previous", "Previous image", "B PgUp"),
        None,
        Command("accept", "Accept, and go on", "A", "", "Accept"),
        Command("flag", "Flag or unflag", "F", "", "Flag"),
        Command(
            "exclude", "Exclude or include", "X", "Leaves the image out of every figure, and counts it there", "Exclude"
        ),
        Command("note", "Write a note", "M"),
        Command("identity", "Correct the identity…", "I"),
        Command("identities", "Set all identities…"),
        None,
        Command("search", "Search", "Ctrl+F"),
        Command("rerank", "Rank the queue again", "F5", "Edits leave the order alone until you ask", "Re-rank"),
        Command(
            "blind",
            "Blind annotation",
            "Ctrl+B",
            "Hides scores and other layers, so that they cannot steer new ground truth",
            "Blind",
            "",
        ),
        Command("author", "Annotator's name…"),
    ],
    "&View": [
        Command("page workbench", "Workbench", "Ctrl+1", group="page"),
        Command(
            "page lesson",
            "Consistency demo",
            "Ctrl+2",
            "Consistency against correctness, in four steps",
            "Consistency",
            "page",
        ),
        Command("page study", "Study", "Ctrl+3", "The paper's experiments on this project", group="page"),
        None,
        Command("paper", "Paper protocol", "", "lg, ±7 columns, no masks, no enhancement", group=""),
        Command(
            "shade",
            "Shade errors",
            "H",
            "Orange: marked, but not iris. Blue: iris, but missed. Green: right",
            "Errors",
            "",
        ),
        Command("zoom in", "Zoom in", "Ctrl++ Ctrl+="),
        Command("zoom out", "Zoom out", "Ctrl+-"),
        Command("fit", "Fit the image", "0 Ctrl+0", "", "Fit"),
        None,
        Command("theme system", "Follow the system's theme", group="theme"),
        Command("theme light", "Light", group="theme"),
        Command("theme dark", "Dark", group="theme"),
    ],
    "&Help": [Command("shortcuts", "Shortcuts", "F1 ?"), Command("about", "About Iris Studio")],
}
GESTURES = {
    "Drag a line": "Scale the pupil or the limbus; move a lid",
    "Drag inside": "Move the pupil or the limbus",
    "Drag the cross": "Shift the centre",
    "Drag a square, a dot": "Stretch one side; turn, or bend a lid",
    "Shift-drag a line": "Reshape",
    "Wheel, right drag": "Zoom, pan",
    "Arrows": "Nudge by 1 px (Shift 5, Alt 0.2)",
    "+  −": "Grow or shrink by 1 px",
    "Delete": "Remove the selected lid or origin",
    "1 … 9": "Take that layer's boundaries",
    "Enter, Esc": "Keep or drop what you are drawing",
}
_SUBMENUS = ("recent", "segment one", "take from")


class Actions(dict[str, QAction]):
    """The window's actions by name. One without a handler is greyed."""

    def __init__(self, window: QMainWindow) -> None:
        self.menus: dict[str, QMenu] = {}
        self._handlers: dict[str, Callable[[], object]] = {}
        self._commands = {command.name: command for commands in MENUS.values() for command in commands if command}
        groups = {name: QActionGroup(window) for name in ("tool", "page", "theme")}
        for title, commands in MENUS.items():
            menu = window.menuBar().addMenu(title)
            menu.setToolTipsVisible(True)
            for command in commands:
                if command is None:
                    menu.addSeparator()
                elif command.name in _SUBMENUS:
                    self.menus[command.name] = menu.addMenu(command.title)
                else:
                    menu.addAction(self._add(window, command, groups))
        for number in range(1, 10):
            window.addAction(self._add(window, Command(f"take {number}", f"Take layer {number}", str(number)), groups))

    def handle(self, handlers: Mapping[str, Callable[[], object]]) -> None:
        """Replace all handlers."""
        self._handlers = dict(handlers)
        for name, action in self.items():
            action.setEnabled(name in handlers)

    def button(self, name: str, role: str = "", text: str = "") -> QToolButton:
        widget = QToolButton()
        widget.setProperty("role", role)
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.setAccessibleName(self._commands[name].title)
        if text:
            widget.setText(text)
            widget.clicked.connect(self[name].trigger)
        else:
            widget.setDefaultAction(self[name])
        return widget

    def _add(self, window: QMainWindow, command: Command, groups: dict[str, QActionGroup]) -> QAction:
        action = self[command.name] = QAction(command.title, window)
        keys = command.keys.split()
        action.setIconText(command.short or command.title)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setToolTip(
            as_tip(command.title + (f" ({keys[0]})" if keys else "") + (f"\n{command.tip}" if command.tip else ""))
        )
        action.setCheckable(command.group is not None)
        action.setAutoRepeat(command.name in ("next", "previous", "undo", "redo", "zoom in", "zoom out"))
        if command.group:
            groups[command.group].addAction(action)
        action.triggered.connect(lambda: self._handlers[command.name]())
        return action
