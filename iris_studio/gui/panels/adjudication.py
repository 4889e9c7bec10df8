"""Settling between several layers: all images that agree in one step, and the rest part by part."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from iris_studio.analysis.agreement import disagreement
from iris_studio.base.wording import counted
from iris_studio.geometry.editing import Part
from iris_studio.geometry.segmentation import usable
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets.builders import button, column, described, framed, grid_layout, having, label, literal, row
from iris_studio.gui.widgets.commands import Commands

_PARTS = {Part.PUPIL: "P", Part.LIMBUS: "L", Part.UPPER_LID: "U", Part.LOWER_LID: "D"}
_AGREEING_F = 0.97
"""About what two careful people reach."""


class AdjudicationPanel(Panel):
    title = "Adjudicate"
    follows = News.IMAGE | News.EDIT | News.SETTINGS
    blind_safe = True

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self._sources: list[str] = []
        self._measured: Sequence[object] = []
        """The layers and exclusions that `_lowest_f` is of."""
        self._lowest_f: np.ndarray | None = None
        self._offers: dict[str, list[QWidget]] = {}
        about = "Make one ground truth from several people's layers. Scores stay hidden if Blind is on."
        self._invitation = framed(
            column(
                label(about, "muted", wrap=True), commands.button("adjudicate", "primary", "Choose the layers…"), None
            )
        )
        self.limit = described(
            having(QDoubleSpinBox(), decimals=3, maximum=1.0, singleStep=0.005, value=_AGREEING_F),
            "Least F",
            "An image agrees if F between every two of the layers is at least this",
        )
        self.limit.valueChanged.connect(self._count)
        self.limit.editingFinished.connect(self.viewer.typing_done)
        self.take_agreed = button("", lambda: opened.layers.take_agreed(self._agreed()), role="primary")
        self._progress, self._here, self._choices = label("", "muted", wrap=True), label("", "heading"), column()
        keys = "A layer's number takes all of it. With Alt it takes the selected part."
        self._work = framed(
            column(
                row(label("Agree from F"), self.limit, None),
                self.take_agreed,
                self._progress,
                self._here,
                self._choices,
                commands.button("take consensus", "", "Take the consensus (Shift+T)"),
                label(keys, "muted", wrap=True),
                None,
                spacing=8,
            )
        )
        self.setLayout(column(self._invitation, self._work, margin=4))

    def refresh(self, news: News) -> None:
        sources, contents = self.opened.layers.sources, self.project.contents
        self._invitation.setVisible(len(sources) < 2)
        self._work.setVisible(len(sources) > 1)
        if len(sources) < 2:
            return
        if sources != self._sources or news & News.SETTINGS:
            self._sources = sources
            self._list_choices()
        inputs = [contents.exclusions, *(layer.entries for name in sources for layer in contents.lineage(name))]
        if list(map(id, inputs)) != list(map(id, self._measured)):
            self._measured, self._lowest_f = inputs, None
            self.background("adjudicate", "Comparing the layers", partial(disagreement, contents, sources), self._take)
        for name, widgets in self._offers.items():
            for widget in widgets:
                widget.setEnabled(bool(usable(contents.entry(name, self.viewer.image))) and not self.project.read_only)
        self._count()

    def _take(self, disagreements: np.ndarray) -> None:
        self._lowest_f = 1 - disagreements
        self._count()

    def _open(self) -> np.ndarray:
        contents = self.project.contents
        offered = np.any([contents.covered(name) for name in self._sources], axis=0)
        return offered & contents.included() & ~contents.covered(self.viewer.layer)

    def _agreed(self) -> list[int]:
        if self._lowest_f is None:
            return []
        return np.flatnonzero(self._open() & (self._lowest_f >= self.limit.value()) & (self._lowest_f > 0)).tolist()

    def _count(self) -> None:
        agreed, known = len(self._agreed()), self._lowest_f is not None
        self.take_agreed.setText(f"Take the {counted(agreed, 'image')} in agreement" if known else "Comparing…")
        self.take_agreed.setEnabled(agreed > 0 and not self.project.read_only)
        self._progress.setText(f"{counted(int(self._open().sum()), 'image')} still to settle.")
        f = np.nan if self._lowest_f is None else self._lowest_f[self.viewer.image]
        self._here.setText("This image" + ("" if np.isnan(f) else f": lowest F {f:.3f}"))

    def _list_choices(self) -> None:
        if (item := self._choices.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        grid, self._offers = grid_layout(3, 3), {}
        for line, name in enumerate(self._sources):
            number = list(self.project.layers).index(name) + 1
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 90)
            widgets = [button(literal(f"{number} {short}"), partial(self._choose, name, None), f"Take all of “{name}”")]
            for part, letter in _PARTS.items():
                tip = f"Take the {part.words} of “{name}”"
                widgets.append(described(button(letter, partial(self._choose, name, part), role="flat"), tip, tip))
                widgets[-1].setFixedWidth(28)
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, line, place)
            self._offers[name] = list(widgets)
        self._choices.addWidget(framed(grid))

    def _choose(self, layer: str, part: Part | None) -> None:
        self.viewer.leaving.emit()
        if part is None:
            self.edits.take(layer)
        else:
            self.opened.layers.take_part(layer, part)
