"""The choices behind every figure: layer, ground truth and matcher."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox

from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.actions import Actions
from iris_studio.gui.widgets.builders import Line, chooser, described, framed, having, label, offer, row
from iris_studio.recognition.matcher import MAX_SHIFTS, Matcher
from iris_studio.recognition.registry import feature_names

_MANY_AT_LIMIT = 0.05


class SettingsBar(Panel):
    follows = News.SETTINGS | News.ROTATION
    chosen = Signal()

    def __init__(self, studio: Studio, actions: Actions) -> None:
        super().__init__(studio)
        bench = self.bench
        self.layer = chooser("Layer", {}, bench.set_layer, "The layer that is matched and edited")
        self.truth = chooser("Ground truth", {}, bench.set_truth, "The layer that it is scored against")
        self.feature = chooser("Feature", {name: name for name in feature_names()}, self._choose_feature)
        for box in (self.layer, self.truth, self.feature):
            box.activated.connect(self.chosen)
        for box, length in ((self.layer, 12), (self.truth, 9)):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(length)
        self.shifts = having(QSpinBox(), prefix="±", maximum=MAX_SHIFTS, keyboardTracking=False)
        described(self.shifts, "Shifts", "The rotation search, in texture columns of 0.7° to each side")
        self.shifts.setFixedWidth(self.fontMetrics().horizontalAdvance("±256") + 32)
        self.shifts.valueChanged.connect(lambda shifts: bench.set_matcher(replace(bench.matcher, shifts=shifts)))
        self.masks = described(QCheckBox("Masks"), "Masks", "Leave lids, lashes and reflections out of the comparison")
        self.masks.clicked.connect(lambda masks: bench.set_matcher(replace(bench.matcher, masks=masks)))
        self.enhance = described(QCheckBox("Enhance"), "Enhance", "Equalise each texture before it is encoded")
        self.enhance.clicked.connect(lambda enhance: bench.set_matcher(replace(bench.matcher, enhance=enhance)))
        self.warning = Line("Warning", theme.current.worse, scale=0.9)
        self._paper = actions["paper"]
        parts = (
            label("against", "muted"),
            self.truth,
            label("  Feature", "muted"),
            self.feature,
            self.shifts,
            self.masks,
            self.enhance,
        )
        self._scoring = framed(row(*parts, actions.button("paper", "flat")))
        pages = framed(
            row(
                *(actions.button(f"page {page}", "segment") for page in ("workbench", "lesson", "study")),
                spacing=0,
                margin=2,
            ),
            "segments",
        )
        self.setLayout(
            row(label("Layer", "muted"), self.layer, self._scoring, (self.warning, 1), actions.button("blind"), pages)
        )

    def refresh(self, news: News) -> None:
        bench, matcher = self.bench, self.bench.matcher
        names = {name: name for name in self.project.layers}
        offer(self.layer, names or {None: "none yet"}, bench.layer)
        offer(self.truth, {None: "nothing"} | names, bench.truth)
        self.feature.setCurrentText(matcher.name)
        described(self.feature, "Feature", matcher.feature.title)
        with QSignalBlocker(self.shifts):
            self.shifts.setValue(matcher.shifts)
        self.shifts.setEnabled(matcher.feature.default_shifts is not None)
        self.masks.setChecked(matcher.masks)
        self.masks.setEnabled(matcher.feature.default_masks is not None)
        self.enhance.setChecked(matcher.enhance)
        self._paper.setChecked(matcher == Matcher.paper())
        share = 0 if bench.blind else self.findings.at_limit or 0
        advice = f"{share:.0%} of genuine pairs need more shifts: they match best at the end of the range."
        self.warning.say(advice if share >= _MANY_AT_LIMIT else "")
        self._scoring.setVisible(not bench.blind)

    def _choose_feature(self, name: str) -> None:
        try:
            self.bench.set_matcher(Matcher.of(name, enhance=self.bench.matcher.enhance))
        finally:
            self.refresh(News.SETTINGS)
