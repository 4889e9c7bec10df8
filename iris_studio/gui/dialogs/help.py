"""The shortcut sheet and the credits."""

from PySide6.QtWidgets import QWidget

from iris_studio import __version__
from iris_studio.gui.dialogs.form import Form
from iris_studio.gui.widgets.actions import GESTURES, MENUS
from iris_studio.gui.widgets.builders import column, grid_layout, label, row, tell


def show_shortcuts(parent: QWidget) -> Form:
    sections = {"On the image": GESTURES} | {
        title.replace("&", ""): {
            command.keys.split()[0]: command.title.rstrip("…") for command in commands if command and command.keys
        }
        for title, commands in MENUS.items()
    }
    columns = []
    for titles in (("On the image", "View"), ("Edit", "Layer"), ("Review", "File")):
        grid = grid_layout(12, 3)
        for title in titles:
            grid.addWidget(label(title, "heading"), grid.rowCount(), 0, 1, 2)
            for keys, meaning in sections[title].items():
                grid.addWidget(label(keys, "key"), line := grid.rowCount(), 0)
                grid.addWidget(label(meaning), line, 1)
            grid.setRowMinimumHeight(grid.rowCount(), 10)
        columns.append(column(grid, None))
    form = Form(parent, "Shortcuts", "Close", lambda: None)
    form.cancel.hide()
    form.body.addLayout(row(*columns, spacing=28))
    form.open()
    return form


def show_about(parent: QWidget) -> None:
    tell(
        parent,
        "About Iris Studio",
        f"Iris Studio {__version__}, under the MIT licence.\n\n"
        "It follows “Experimental analysis regarding the influence of iris segmentation on the recognition rate” "
        "by Hofbauer, Alonso-Fernandez, Bigun and Uhl.\n\n"
        "It uses Qt and PySide6 under the LGPL v3. NOTICES.md lists the other libraries.",
    )
