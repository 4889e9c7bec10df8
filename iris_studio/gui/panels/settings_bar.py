"""The choices behind every figure: layer, ground truth and matcher."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QSpinBox

from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import chooser, described, drop_down, having, label, literal, offer, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import GLOSSARY
from iris_studio.gui.widgets.line import Line
from iris_studio.recognition.matcher import MAX_SHIFTS, Matcher
from iris_studio.recognition.registry import feature_names
from iris_studio.recognition.rubber_sheet import COLUMNS

_MANY_AT_LIMIT = 0.05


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
        self.feature = chooser("Feature", {name: name for name in feature_names()}, self._choose_feature)
        self.shifts = described(having(QSpinBox(), prefix="±", maximum=MAX_SHIFTS, keyboardTracking=False), "Shifts")
        self.shifts.valueChanged.connect(lambda shifts: viewer.set_matcher(replace(viewer.matcher, shifts=shifts)))
        self.masks = QCheckBox("Masks: leave out lids, lashes and reflections")
        self.masks.clicked.connect(lambda masks: viewer.set_matcher(replace(viewer.matcher, masks=masks)))
        self.enhance = QCheckBox("Enhance: equalise each texture first")
        self.enhance.clicked.connect(lambda enhance: viewer.set_matcher(replace(viewer.matcher, enhance=enhance)))
        self._about, self._degrees = Line("Feature", theme.current.muted, rows=2), label("", "muted")
        form = QFormLayout(verticalSpacing=8)
        form.addRow("Feature", row((self.feature, 1), commands.button("paper")))
        form.addRow("", self._about)
        form.addRow("Shifts", row(self.shifts, (self._degrees, 1)))
        form.addRow("", self.masks)
        form.addRow("", self.enhance)
        self.matcher = drop_down("", GLOSSARY["Matcher"], form, "drop")
        self.matcher.setAccessibleName("Matcher")
        self.matcher.menu().aboutToHide.connect(viewer.typing_done)
        self.warning = Line("Warning", theme.current.worse, scale=0.9)
        self.setLayout(row(label("against", "muted"), self.truth, self.matcher, (self.warning, 1)))

    def refresh(self, news: News) -> None:
        matcher = self.viewer.matcher
        offer(self.truth, {None: "nothing"} | {name: name for name in self.project.layers}, self.viewer.truth)
        self.matcher.setText(literal(str(matcher)))
        self.feature.setCurrentText(matcher.name)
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
        self.warning.say(advice if share >= _MANY_AT_LIMIT else "")

    def _choose_feature(self, name: str) -> None:
        try:
            self.viewer.set_matcher(Matcher.of(name, enhance=self.viewer.matcher.enhance))
        finally:
            self.refresh(News.SETTINGS)


def _layer_chooser(panel: Panel, name: str, chosen: Callable[[str], object], tip: str) -> QComboBox:
    """As wide as its longest name, within limits, and narrower in a small window."""
    box = chooser(name, {}, chosen, tip)
    box.activated.connect(panel.viewer.typing_done)
    box.setMinimumWidth(80)
    box.setMaximumWidth(190)
    box.view().setMinimumWidth(190)
    return box
