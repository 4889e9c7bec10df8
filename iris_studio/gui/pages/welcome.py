"""The first page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QPushButton, QWidget

from iris_studio.base.resources import resource
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, column, label, literal, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line

_CHOICES = {
    "demo": ("Open the demo", "Generated eyes, with no download. Drag a boundary and watch the EER."),
    "lecture": ("Consistency demo", "Why two eyes cut alike match better than one right and one wrong."),
    "new": ("New project from a folder", "Your own eye images. Identities are read from their names."),
    "open": ("Open a project", "An .h5 file. You can also drop a project or a folder here."),
}


class Welcome(QWidget):
    def __init__(self, commands: Commands, recent: list[Path], open_project: Callable[[Path], object]) -> None:
        super().__init__()
        mark = label()
        mark.setPixmap(QIcon(str(resource("icons/iris-studio.svg"))).pixmap(84, 84))
        words = column(
            None,
            label("Iris Studio", "title"),
            label("Edit iris boundaries, and watch a whole database's error rates follow.", "muted"),
            None,
            spacing=2,
        )
        self.choices = {name: _choice(*texts, commands[name].trigger) for name, texts in _CHOICES.items()}
        tiles = list(self.choices.values())
        page = column(
            row(mark, words, None, spacing=18),
            column(row(*tiles[:2], spacing=12), row(*tiles[2:], spacing=12), spacing=12),
            spacing=26,
        )
        if recent:
            links = [
                row(
                    button(literal(path.name), partial(open_project, path), str(path), "flat"),
                    (_place(path), 1),
                )
                for path in recent[:5]
            ]
            page.addLayout(column(label("Recent", "heading"), *links, spacing=2))
        self.setLayout(column(None, row(None, page, None), None, margin=20))


def _place(path: Path) -> Line:
    line = Line("Folder", theme.current.muted)
    line.say(str(path.parent))
    return line


def _choice(title: str, text: str, chosen: Callable[[], object]) -> QPushButton:
    tile = button("", chosen, role="tile")
    tile.setAccessibleName(title)
    tile.setCursor(Qt.CursorShape.PointingHandCursor)
    tile.setLayout(column(label(title, "lead"), label(text, "muted", wrap=True), None, spacing=4, margin=16))
    tile.setFixedSize(tile.fontMetrics().averageCharWidth() * 50, tile.fontMetrics().height() * 4 + 38)
    return tile
