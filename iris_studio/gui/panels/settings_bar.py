"""The choices behind every figure: layer, ground truth, the source of the scores, and the protocol."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QPushButton, QSpinBox

from iris_studio.analysis.pairing import Pairing, conditions_text
from iris_studio.gui.dialogs.protocol import ProtocolDialog
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import (
    as_tip,
    button,
    chooser,
    described,
    drop_down,
    having,
    label,
    literal,
    offer,
    row,
)
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import GLOSSARY
from iris_studio.gui.widgets.line import Line
from iris_studio.recognition.matcher import MAX_SHIFTS, Matcher
from iris_studio.recognition.registry import feature_names
from iris_studio.recognition.rubber_sheet import COLUMNS

_MANY_AT_LIMIT = 0.05
_NETWORK = "An ONNX network…"
_WIDEST_BUTTON = 200


class SettingsBar(Panel):
    follows = News.SETTINGS
    blind_safe = True

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.layer = _layer_chooser(self, "Layer", self.viewer.set_layer, "The layer that is matched and edited")
        self.scoring = ScoringBar(opened, commands)
        self.setLayout(row(label("Layer", "muted"), self.layer, (self.scoring, 99), None, commands.button("blind")))

    def refresh(self, news: News) -> None:
        offer(self.layer, {name: name for name in self.project.layers} or {None: "none yet"}, self.viewer.layer)


class ScoringBar(Panel):
    follows = News.SETTINGS | News.ROTATION

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        viewer = self.viewer
        self.truth = _layer_chooser(self, "Ground truth", viewer.set_truth, "The layer that it is scored against")
        self.feature = chooser("Feature", {}, self._choose_feature)
        self.source = chooser("Scores from", {}, viewer.set_scores)
        self.shifts = described(having(QSpinBox(), prefix="±", maximum=MAX_SHIFTS, keyboardTracking=False), "Shifts")
        self.shifts.valueChanged.connect(lambda shifts: viewer.set_matcher(replace(viewer.matcher, shifts=shifts)))
        self.masks = QCheckBox("Masks: leave out lids, lashes and reflections")
        self.masks.clicked.connect(lambda masks: viewer.set_matcher(replace(viewer.matcher, masks=masks)))
        self.enhance = QCheckBox("Enhance: equalise each texture first")
        self.enhance.clicked.connect(lambda enhance: viewer.set_matcher(replace(viewer.matcher, enhance=enhance)))
        self._about, self._degrees = Line("Feature", theme.current.muted, rows=2), label("", "muted")
        form = self._form = QFormLayout(verticalSpacing=8)
        form.addRow("Scores", self.source)
        form.addRow("Feature", row((self.feature, 1), commands.button("paper")))
        form.addRow("", self._about)
        form.addRow("Shifts", row(self.shifts, (self._degrees, 1)))
        form.addRow("", self.masks)
        form.addRow("", self.enhance)
        self.matcher = drop_down("", GLOSSARY["Matcher"], form, "drop")
        self.matcher.setAccessibleName("Matcher")
        self.matcher.menu().aboutToHide.connect(viewer.typing_done)
        self.protocol = described(button("", lambda: ProtocolDialog(self, opened)), "Protocol")
        for each in (self.matcher, self.protocol):
            each.setMinimumWidth(56)
        self.warning = Line("Warning", theme.current.worse, scale=0.9)
        self.setLayout(row(label("against", "muted"), self.truth, self.matcher, self.protocol, (self.warning, 1)))

    def refresh(self, news: News) -> None:
        matcher, scores, pairing = self.viewer.matcher, self.viewer.scores, self.viewer.pairing
        sources = {name: f"Imported: {name}" for name in self.project.contents.scores}
        offer(self.source, {None: "Matched here, with the feature below"} | sources, scores)
        self._form.setRowVisible(self.source, bool(sources))
        _title(self.protocol, _short(pairing))
        self.protocol.setToolTip(as_tip(f"Protocol: {pairing}. Click for a subset, a gallery or a list of pairs."))
        offer(self.truth, {None: "nothing"} | {name: name for name in self.project.layers}, self.viewer.truth)
        _title(self.matcher, str(matcher) if scores is None else f"scores: {scores}")
        features = {name: Path(name).name for name in (*feature_names(), matcher.name)}
        offer(self.feature, features | {_NETWORK: _NETWORK}, matcher.name)
        self._about.say(matcher.feature.title)
        with QSignalBlocker(self.shifts):
            self.shifts.setValue(matcher.shifts)
        self.shifts.setEnabled(matcher.feature.default_shifts is not None)
        self._degrees.setText(f"columns: up to {matcher.shifts * 360 / COLUMNS:.0f}° of rotation")
        self.masks.setChecked(matcher.masks)
        self.masks.setEnabled(matcher.feature.default_masks is not None)
        self.enhance.setChecked(matcher.enhance)
        share = self.assessment.at_limit or 0
        advice = f"{share:.0%} of genuine pairs need more shifts: they match best at the end of the range."
        self.warning.say(advice if share >= _MANY_AT_LIMIT and scores is None else "")

    def _choose_feature(self, name: str) -> None:
        try:
            if name == _NETWORK:
                self.matcher.menu().close()
                name = QFileDialog.getOpenFileName(self, "A network that embeds a texture", "", "ONNX (*.onnx)")[0]
            if name:
                self.viewer.set_matcher(Matcher.of(name, enhance=self.viewer.matcher.enhance))
        finally:
            self.refresh(News.SETTINGS)


def _short(pairing: Pairing) -> str:
    if pairing.gallery:
        return f"gallery {conditions_text(pairing.gallery)}" + " (subset)" * bool(pairing.where)
    return pairing.pairs.source if pairing.pairs else conditions_text(pairing.where) or "all pairs"


def _title(target: QPushButton, text: str) -> None:
    target.setText(literal(target.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _WIDEST_BUTTON)))


def _layer_chooser(panel: Panel, name: str, chosen: Callable[[str], object], tip: str) -> QComboBox:
    """As wide as its longest name, within limits, and narrower in a small window."""
    box = chooser(name, {}, chosen, tip)
    box.activated.connect(panel.viewer.typing_done)
    box.setMinimumWidth(70)
    box.setMaximumWidth(190)
    box.view().setMinimumWidth(190)
    return box
