"""Proposes better boundaries for the worst images, keeps those that are not rejected, and proves the gain."""

from PySide6.QtWidgets import QSpinBox

from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.geometry.segmentation import Entry
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.contact_sheet import ContactSheet, Tile
from iris_studio.gui.panels.proof import ProofPanel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, column, described, label, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.project.checks import LONGEST_NAME
from iris_studio.review.mending import USUAL_WORST, Mending, propose_mends
from iris_studio.review.proposals import Proposal

_MOST = 500
_ADVICE = (
    "Propose mends asks the segmenters and the other layers for better boundaries on the worst images.\n"
    "The image alone decides which are better. Nothing changes until you keep them, and then in a new layer."
)


class MendPanel(Panel):
    title = "Mend"
    follows = News.SETTINGS | News.EDIT

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self._mending: Mending | None = None
        self._layer: str | None = None
        """The one that the sheet is of."""
        self.worst = described(QSpinBox(minimum=1, maximum=_MOST, value=USUAL_WORST), "Images to try")
        self.propose = button("Propose mends", self._propose, role="primary")
        self.keep = button("", self._keep, "Puts them in a new layer, and compares it with this one (Enter)", "primary")
        self.reject = button("Reject", lambda: self.sheet.toggle(), "Reject this proposal, or take it back in (X)")
        self.state = Line("Mends", theme.current.muted)
        self.sheet, self.proof = ContactSheet(self.viewer.name), ProofPanel(opened, commands)
        self.sheet.rejections_changed.connect(self._update)
        self.sheet.confirmed.connect(self._keep)
        self.sheet.fill([], _ADVICE)
        self.setLayout(
            column(
                row(label("Mend the worst", "lead"), self.worst, self.propose, None, self.reject, self.keep, spacing=8),
                self.state,
                (self.sheet, 1),
                (self.proof, 1),
            )
        )

    def refresh(self, news: News) -> None:
        """The sheet stands for as long as the layer has the boundaries that it shows."""
        layer, contents = self.viewer.layer, self.project.contents
        shown = (tile.proposal for tile in self.sheet.tiles)
        if layer != self._layer or any(contents.entry(layer, each.image) != self._expected(each) for each in shown):
            self.viewer.tasks.drop("mend")
            self._show(None, [])
        self._update()

    def _expected(self, proposal: Proposal) -> Entry | None:
        return proposal.entry if self.sheet.settled and proposal.image not in self.sheet.rejected else proposal.before

    def _propose(self) -> None:
        viewer, project, layer, worst = self.viewer, self.project, self.viewer.layer or "", self.worst.value()
        matcher, pairing, scores, truth = viewer.matcher, viewer.pairing, viewer.scores, viewer.truth

        def work(progress: Progress) -> tuple[Mending, list[Tile]]:
            found = propose_mends(
                project,
                layer,
                worst=worst,
                matcher=matcher,
                pairing=pairing,
                scores=scores,
                truth=truth,
                progress=progress,
            )
            return found, [Tile.of(each, project.pixels(each.image)) for each in found.proposals]

        def done(result: tuple[Mending, list[Tile]]) -> None:
            if viewer.layer == layer:
                self._show(*result)
                self.refresh(News.EDIT)

        self.background("mend", "Proposing mends", work, done)

    def _show(self, mending: Mending | None, tiles: list[Tile]) -> None:
        self._mending, self._layer = mending, self.viewer.layer
        self.sheet.fill(tiles, "Nothing fits these images clearly better than what they have." if mending else _ADVICE)
        if tiles:
            self.sheet.setFocus()
        self._update()

    def _update(self) -> None:
        sheet, layer = self.sheet, self.viewer.layer
        pending, kept = bool(sheet.tiles) and not sheet.settled, counted(len(sheet.tiles) - len(sheet.rejected), "mend")
        self.propose.setEnabled(layer is not None)
        self.keep.setText(f"Keep {kept} and prove it")
        self.keep.setEnabled(len(sheet.tiles) > len(sheet.rejected) and not self.project.read_only)
        self.keep.setVisible(pending)
        self.reject.setVisible(pending)
        self.proof.setVisible(not pending and len(self.project.layers) > 1)
        advice = " Before is on the left. Arrow keys move, and X rejects." * pending
        found = str(self._mending or "")
        self.state.say_best([f"Kept {kept} in “{layer}”."] if sheet.settled else [found + advice, found])

    def _keep(self) -> None:
        if self._mending and self.keep.isVisible() and self.keep.isEnabled():
            name = self.project.free_name(f"{self._mending.layer[: LONGEST_NAME // 2]} mended")
            self.viewer.begin()
            self._layer, self.sheet.settled = name, True
            self.edits.do(self._mending.change(name, self.sheet.rejected))
            self.assessment.rerank()
            self.proof.prove()
