"""How well each two layers agree, and the images on which they agree least. It shows no score."""

from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from iris_studio.analysis.agreement import LayerAgreement, PairAgreement
from iris_studio.analysis.image_columns import COLUMNS
from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import column, row
from iris_studio.gui.widgets.column_table import ArrayColumn, ColumnTable, sorted_items
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import explained
from iris_studio.gui.widgets.line import Line
from iris_studio.project.adjudication import adjudicated

_WIDE = 520


class _Compared(NamedTuple):
    pairs: list[PairAgreement]
    f: np.ndarray
    hausdorff_95: np.ndarray


def _percent(value: float) -> str:
    return "" if np.isnan(value) else f"{100 * value:.1f}"


class AgreementPanel(Panel):
    title = "Agreement"
    follows = News.SETTINGS | News.EDIT | News.IMAGE
    blind_safe = True

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.pairs, self.images = ColumnTable("Pairs of layers"), ColumnTable("The pair's images, least alike first")
        tip = "The figures are means. px is the 95% Hausdorff distance.\n" + explained("F", "IoU", "Hausdorff")
        self.summary = Line("The chosen pair", theme.current.muted, scale=0.9, rows=2, tip=tip)
        self._asked: LayerAgreement | None = None
        self._compared: _Compared | None = None
        self._pair = 0
        self._wide = True
        self.pairs.chosen.connect(self._show_pair)
        self.images.chosen.connect(self.viewer.show)
        self._tables = row((self.pairs, 5), (self.images, 4), spacing=14)
        self.setLayout(column((self._tables, 1), self.summary, spacing=2))

    def refresh(self, news: News) -> None:
        self.images.mark(self.viewer.image)
        contents, before = self.project.contents, self._asked
        bases = {layer.base for layer in contents.layers.values()}
        layers = adjudicated(contents, self.viewer.layer) or [name for name in self.viewer.layers if name not in bases]
        asked = LayerAgreement(contents, layers, earlier=before)
        cancelled = not (self._compared or self.viewer.tasks.running("agreement"))
        if before and before.contents is contents and before.pairs == asked.pairs and not cancelled:
            return
        self._asked = asked
        self.viewer.tasks.drop("agreement")
        if not asked.pairs:
            advice = "It takes two layers to compare."
            self._clear(
                "Other layers are hidden in blind mode, unless you adjudicate." if self.viewer.blind else advice
            )
            return
        if not before or before.pairs != asked.pairs:
            self._clear("Comparing…")
        self.summary.say("Updating…" if self._compared else "")

        def compare(progress: Progress) -> _Compared:
            return _Compared(asked.summary(progress), asked.f(), asked.hausdorff_95())

        self.background("agreement", "" if self._compared else "Comparing the layers", compare, self._show)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._wide != (wide := self.width() >= _WIDE):
            self._wide = wide
            self._tables.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)
            if self._compared:
                self._show(self._compared)

    @property
    def _distance_heading(self) -> str:
        return "Hausdorff px" if self._wide else "px"

    def _clear(self, message: str) -> None:
        self._compared, self._pair, self.pairs.when_empty = None, 0, message
        self.pairs.fill([], np.empty(0, int))
        self.images.fill([], np.empty(0, int))
        self.images.hide()
        self.summary.say("")

    def _show(self, compared: _Compared) -> None:
        self._compared, pairs = compared, compared.pairs
        names = [(" – " if self._wide else "\n").join(pair[:2]) for pair in pairs]
        f, iou, gaps = np.array([(pair.f, pair.iou, pair.hausdorff_95) for pair in pairs]).T
        self.pairs.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() * (1 if self._wide else 2) + 6)
        self.pairs.fill(
            [
                ArrayColumn("Layers", np.array(names, object)),
                ArrayColumn("F %", f, _percent),
                ArrayColumn("IoU %", iou, _percent),
                ArrayColumn(self._distance_heading, gaps, COLUMNS["hausdorff_95"].text, highest_first=True),
            ],
            np.arange(len(pairs)),
        )
        self.pairs.mark(self._pair, scroll=False)
        self._show_pair(self._pair)

    def _show_pair(self, place: int) -> None:
        if self._compared is None:
            return
        if place != self._pair:
            self.images.scrollToTop()
        self._pair, pair, f = place, self._compared.pairs[place], self._compared.f[:, place]
        self.images.fill(
            [
                ArrayColumn("Image", np.array([self.viewer.name(image) for image in range(len(f))], object)),
                ArrayColumn("F %", f, _percent),
                ArrayColumn(
                    self._distance_heading, self._compared.hausdorff_95[:, place], COLUMNS["hausdorff_95"].text, True
                ),
            ],
            sorted_items(f, np.flatnonzero(~np.isnan(f)), descending=False),
        )
        self.images.show()
        facts = [f"On {pair.images:,} of {counted(len(f), 'image')}"]
        facts += [f"{pair.failed:,} failed"] * bool(pair.failed)
        facts += [f"{pair.copied:,} copied"] * bool(pair.copied)
        facts += [f"median {pair.median_hausdorff_95:.1f} px"] * bool(pair.images)
        self.summary.say(" · ".join(facts))
