"""Prove it: the layer against the one that it came from."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from iris_studio.analysis.proof import Proof, prove
from iris_studio.evaluation.det import det_frame, det_ticks, deviate
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, chooser, column, framed, label, offer, row, scrolling
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.plots import Plot

_SIDE_BY_SIDE = 700
_INTERVAL = "After less before, in percentage points. The 95% interval comes from resampling subjects."


class ProofPanel(Panel):
    title = "Prove it"
    follows = News.SETTINGS | News.EDIT

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        colours = theme.current
        self.proof: Proof | None = None
        self._asked: object = None
        self._offered_for: str | None = None
        self.start = button("Prove it", self.prove, "Compares this layer with the other, on the images that both cover")
        self.against = chooser("Layer to compare with", {}, lambda _: self.refresh(News.SETTINGS))
        self.against.setMinimumWidth(80)
        self.against.activated.connect(self.viewer.typing_done)
        self.figures = {name: Line(name, scale=1.25, bold=True) for name in ("EER", "F")}
        self.changes = {name: Line(f"Change in {name}", tip=_INTERVAL) for name in self.figures}
        self.verdict, self._basis = label(wrap=True), label(role="muted", wrap=True)
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.plot = Plot("DET of both layers", "False accept rate, %", "False reject rate, %")
        self._curves = [
            self.plot.curve(colours.muted, 1.5, dashed=True, antialias=True),
            self.plot.curve(colours.accent, 2, antialias=True),
        ]
        self._eers = [self.plot.dots(colour, 7) for colour in (colours.muted, colours.accent)]
        numbers = (column(self.figures[name], self.changes[name], spacing=0) for name in self.figures)
        self._words = scrolling(framed(column(*numbers, self.verdict, self._basis, None, spacing=8)))
        self._body = column((self._words, 1), (self.plot, 1), spacing=12)
        self.setLayout(column(row(self.start, label("against", "muted"), self.against, None), (self._body, 1)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = self.width() > min(_SIDE_BY_SIDE, 1.5 * self.height())
        self._body.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)

    def refresh(self, news: News) -> None:
        layer = self.viewer.layer
        others = {name: name for name in self.project.layers if name != layer}
        chosen = self.against.currentData()
        if layer and (layer != self._offered_for or chosen not in others):
            results = (name for name in others if name != self.viewer.truth)
            chosen, self._offered_for = self.project.layer(layer).base or next(results, None), layer
        offer(self.against, others, chosen)
        self.start.setEnabled(bool(layer and others))
        if self._asked != self._question():
            self._asked = None
            self.viewer.tasks.drop("proof")
            self._say(
                f"Does “{layer}” do better than “{self.against.currentData()}”? Press Prove it."
                if layer and others
                else "Mend, edit or import a layer to have two that can be compared."
            )

    def prove(self) -> None:
        """Start at once, even while the panel is hidden."""
        self.refresh(News.SETTINGS)
        viewer, project, against = self.viewer, self.project, self.against.currentData()
        layer, truth, matcher, pairing = viewer.layer, viewer.truth, viewer.matcher, viewer.pairing
        if layer and against:
            self._asked, accuracy = self._question(), self.assessment.accuracy
            self._say("Comparing the layers…")
            self.background(
                "proof",
                "Comparing the layers",
                lambda progress: prove(
                    project,
                    layer,
                    against,
                    truth=truth,
                    matcher=matcher,
                    pairing=pairing,
                    accuracy=accuracy,
                    progress=progress,
                ),
                self._show,
                self._say,
            )

    def _question(self) -> object:
        """All that the answer depends on."""
        viewer, contents, against = self.viewer, self.project.contents, self.against.currentData()
        names = viewer.layer, against, viewer.truth
        layers = [layer for name in names if name in contents.layers for layer in contents.lineage(name)]
        parts = contents.images, contents.identities, contents.attributes, *(layer.entries for layer in layers)
        return names, viewer.matcher, viewer.pairing, contents.exclusions, _Same(parts)

    def _say(self, message: str) -> None:
        self.proof = None
        self._words.hide()
        self.plot.say(message)

    def _show(self, proof: Proof) -> None:
        self.proof, colours = proof, theme.current
        for name, found, gain in (("EER", proof.eer, -1), ("F", proof.f, 1)):
            for line in (self.figures[name], self.changes[name]):
                line.setVisible(found is not None)
            if found:
                before, after, change = found.texts()
                self.figures[name].say(f"{name}  {before} → {after}")
                colour = colours.better if found.change * gain > 0 else colours.worse
                self.changes[name].say(change, colour if found.shown else colours.muted)
        self.verdict.setText(proof.verdict)
        self._basis.setText(proof.basis)
        self._words.show()
        self.plot.say("" if proof.eer else "A DET needs genuine and imposter pairs.")
        if proof.eer:
            self._draw(proof, (proof.eer.before, proof.eer.after))

    def _draw(self, proof: Proof, eers: tuple[float, float]) -> None:
        for curve, dot, points, eer in zip(self._curves, self._eers, proof.curves, eers, strict=True):
            curve.setData(*deviate(points))
            dot.setData([deviate(eer)], [deviate(eer)])
        across, up = det_frame(proof.curves, *proof.pairs)
        self.plot.setRange(xRange=across, yRange=up, padding=0)
        for side, ends in (("bottom", across), ("left", up)):
            self.plot.getAxis(side).setTicks([list(det_ticks(*ends, 7).items())])
        names = {
            name: name + ": no errors" * (eer == 0)
            for name, eer in zip((proof.against, proof.layer), eers, strict=True)
        }
        self.plot.set_key(
            dict(zip(names.values(), (theme.current.muted, theme.current.accent), strict=True)), right=True
        )


class _Same:
    """Equal where it holds the very same objects. Contents never change in place, and are too large to compare."""

    def __init__(self, parts: tuple[object, ...]) -> None:
        self._parts = parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and list(map(id, self._parts)) == list(map(id, other._parts))
