"""The first steps, the shortcut sheet and the credits."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from iris_studio import __version__
from iris_studio.gui.dialogs.form import Form
from iris_studio.gui.widgets.builders import column, framed, grid_layout, label, row, scrolling, tell
from iris_studio.gui.widgets.commands import Menus
from iris_studio.gui.widgets.glossary import GLOSSARY

_STEPS = {
    "1  Drag the ring": "On Review, drag the outer ring on the eye. The texture, the code and the error rates of the "
    "whole database follow as you drag. Ctrl+Z takes it back.",
    "2  Mend the worst": "The list on the left has the worst images first, each with a reason. G segments one again, "
    "T takes another layer's boundaries, and A accepts it and goes on.",
    "3  Draw your own": "On Annotate, press P and click three points on the pupil, then L for the limbus, then Enter. "
    "Blind hides all that could steer you.",
    "4  See the errors": "Evaluate has the error curve, the accuracy and the pairs that go wrong. Study runs the "
    "paper's experiments and writes a report.",
}
_GESTURES = {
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
_SHEET = (("On the image", "View"), ("Edit", "Layer"), ("Review", "File"))


def show_first_steps(parent: QWidget) -> None:
    grid = _sections({"First steps": _STEPS, "The words and figures": GLOSSARY}, wrap=True)
    grid.setColumnMinimumWidth(1, 560)
    _show(parent, "First steps", grid)


def show_shortcuts(parent: QWidget, menus: Menus) -> None:
    sections = {"On the image": _GESTURES} | {
        title.replace("&", ""): {
            each.keys.split()[0]: each.title.rstrip("…") for each in commands if each and each.keys and each.listed
        }
        for title, commands in menus.items()
    }
    columns = [
        column(_sections({title: sections[title] for title in titles if title in sections}), None) for titles in _SHEET
    ]
    _show(parent, "Shortcuts", row(*columns, spacing=28))


def show_about(parent: QWidget) -> None:
    tell(
        parent,
        "About Iris Studio",
        f"Iris Studio {__version__}, under the MIT licence.\n\n"
        "It follows “Experimental analysis regarding the influence of iris segmentation on the recognition rate” "
        "by Hofbauer, Alonso-Fernandez, Bigun and Uhl.\n\n"
        "It uses Qt and PySide6 under the LGPL v3. NOTICES.md lists the other libraries.",
    )


def _sections(sections: Mapping[str, Mapping[str, str]], *, wrap: bool = False) -> QGridLayout:
    grid = grid_layout(12, 6 if wrap else 3)
    for title, entries in sections.items():
        grid.addWidget(label(title, "heading"), grid.rowCount(), 0, 1, 2)
        for key, meaning in entries.items():
            grid.addWidget(label(key, "key"), line := grid.rowCount(), 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(label(meaning, wrap=wrap), line, 1)
        grid.setRowMinimumHeight(grid.rowCount(), 10)
    return grid


def _show(parent: QWidget, title: str, layout: QLayout) -> None:
    form, page = Form(parent, title, "Close", lambda: None), framed(layout)
    form.cancel.hide()
    form.body.addWidget(scrolling(page))
    form.resize((page.sizeHint() + QSize(60, 80)).boundedTo(parent.size() * 0.95))
    form.open()
