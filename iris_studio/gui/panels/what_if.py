"""Sliders that distort the boundaries without changing the layer."""

import math
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QSlider

from iris_studio.geometry.distortions import UNDISTORTED
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News, Scope
from iris_studio.gui.widgets.builders import button, chooser, described, grid_layout, having, label, offer
from iris_studio.gui.widgets.commands import Commands

_CONTROLS = {
    "limbus": ("Limbus area", "A factor of area, about the limbus's own centre"),
    "pupil": ("Pupil area", "A factor of area, about the pupil's own centre"),
    "shift_x": ("Centre x", "Moves both boundaries right, in limbic radii"),
    "shift_y": ("Centre y", "Moves both boundaries down, in limbic radii"),
}
_STEPS, _LARGEST_FACTOR, _LARGEST_SHIFT = 100, 3.0, 0.5
_SCOPES = {scope.value: scope.value for scope in Scope}


class WhatIf(Panel):
    follows = News.WHAT_IF | News.SETTINGS

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.sliders: dict[str, QSlider] = {}
        self.numbers: dict[str, QDoubleSpinBox] = {}
        self.scope = chooser(
            "What-if applies to", _SCOPES, lambda scope: self.viewer.set_what_if(self.viewer.distortion, Scope(scope))
        )
        self.apply = button("Apply", self.edits.apply_what_if, "Make this an edit, which can be undone", "primary")
        self.reset = button("Reset", lambda: self.viewer.set_what_if(UNDISTORTED))
        grid = grid_layout(6, 3)
        for index, (name, (title, tip)) in enumerate(_CONTROLS.items()):
            self._add(name, title, tip)
            for offset, widget in enumerate((label(title), self.sliders[name], self.numbers[name])):
                grid.addWidget(widget, index % 2, 1 + 3 * (index // 2) + offset)
        for place, widgets in ((0, (label("What if, on", "heading"), self.scope)), (7, (self.reset, self.apply))):
            for line, each in enumerate(widgets):
                grid.addWidget(each, line, place)
        for stretching in (2, 5):
            grid.setColumnStretch(stretching, 1)
        self.setLayout(grid)

    def refresh(self, news: News) -> None:
        distortion = self.viewer.distortion
        for name, slider in self.sliders.items():
            value = getattr(distortion, name)
            with QSignalBlocker(slider), QSignalBlocker(self.numbers[name]):
                self.numbers[name].setValue(value)
                if not slider.isSliderDown():
                    slider.setValue(
                        round(
                            _STEPS * (value / _LARGEST_SHIFT if "shift" in name else math.log(value, _LARGEST_FACTOR))
                        )
                    )
        offer(self.scope, _SCOPES, self.viewer.scope.value)
        self.apply.setEnabled(bool(distortion) and not self.project.read_only)
        self.reset.setEnabled(bool(distortion))
        self.setEnabled(self.viewer.layer is not None)

    def _add(self, name: str, title: str, tip: str) -> None:
        shift = "shift" in name
        slider = described(
            having(QSlider(Qt.Orientation.Horizontal), minimum=-_STEPS, maximum=_STEPS, singleStep=2), title, tip
        )
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        slider.setMinimumWidth(30)
        number = described(
            having(QDoubleSpinBox(), decimals=2, singleStep=0.01 if shift else 0.05, keyboardTracking=False), title, tip
        )
        number.setRange(*((-2, 2) if shift else (0.05, 16)))
        number.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        number.setAlignment(Qt.AlignmentFlag.AlignRight)
        number.setFixedWidth(self.fontMetrics().horizontalAdvance("−0.00") + 18)
        slider.valueChanged.connect(
            lambda step: self._set(
                name, round(step / _STEPS * _LARGEST_SHIFT if shift else _LARGEST_FACTOR ** (step / _STEPS), 2)
            )
        )
        number.valueChanged.connect(lambda value: self._set(name, value))
        number.lineEdit().returnPressed.connect(self.viewer.typing_done)
        self.sliders[name], self.numbers[name] = slider, number

    def _set(self, name: str, value: float) -> None:
        self.viewer.set_what_if(replace(self.viewer.distortion, **{name: value}))
