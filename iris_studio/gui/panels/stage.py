"""The eye, with the image's name and accuracy above it, the tools beside it and the layers' legend below."""

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QFormLayout, QSizePolicy, QSlider, QToolButton, QWidget

from iris_studio.geometry.editing import RIMS
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.editor.canvas import Canvas
from iris_studio.gui.editor.eye_view import Overlay, style_of
from iris_studio.gui.editor.options import ToolOptions
from iris_studio.gui.editor.tools import TOOLS
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import (
    RIGHT,
    LateTip,
    button,
    column,
    described,
    drop_down,
    framed,
    having,
    literal,
    row,
    scrolling,
)
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import explained
from iris_studio.gui.widgets.line import Line

_WIDE_ENOUGH_FOR_WORDS = 760
_EXTRAS = {"lashes": "lashes", "snap clicks": "magnet", "values": "values", "auto": "again"}
"""Commands that sit under the tools, with their icons."""


class Stage(Panel):
    follows = News.FRAME | News.QUEUE
    blind_safe = True

    def __init__(self, opened: OpenProject, commands: Commands, canvas: Canvas) -> None:
        super().__init__(opened, commands)
        self.canvas = canvas
        self._hidden: set[str] = set()
        self._still: list[Overlay] = []
        self.heading = Line("Image", scale=1.2, bold=True)
        self.accuracy = Line("Accuracy of this image", align=RIGHT, tip=explained("Precision", "Recall", "F"))
        self.reasons = Line("Why this image needs a look", theme.current.muted, rows=2, align=Qt.AlignmentFlag.AlignTop)
        self._related = button("Compare…", self._compare, "See the other image beside this one", "flat")
        self._starters = [
            commands.button("segment", "primary", "Segment all images…"),
            commands.button("import", "", "Import…"),
        ]
        self._legend = scrolling(QWidget())
        self._legend.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._legend.setFixedHeight(self.fontMetrics().height() + 17)
        self._rail = [self._rail_button(f"tool {name}", name) for name, tool in TOOLS.items() if tool.on_rail]
        self._rail += [self._rail_button(name, icon) for name, icon in _EXTRAS.items()]
        tools, extras = (
            column(*part, spacing=1) for part in (self._rail[: -len(_EXTRAS)], self._rail[-len(_EXTRAS) :])
        )
        self.options = ToolOptions(canvas, commands)
        viewing = [
            commands.button("masks", "flat"),
            commands.button("shade", "flat"),
            self._contrast_button(),
            commands.button("fit", "flat"),
        ]
        self.setLayout(
            column(
                row((self.heading, 2), (self.accuracy, 3)),
                row((self.reasons, 1), self.options, self._related, *self._starters),
                (row(column(tools, extras, None, spacing=10), (canvas, 1)), 1),
                row((self._legend, 1), *viewing, spacing=2),
                spacing=2,
            )
        )
        canvas.tool_changed.connect(self._describe_image)

    def refresh(self, news: News) -> None:
        viewer, seen = self.viewer, self.viewer.inspection
        if news & (News.IMAGE | News.SETTINGS | News.EDIT | News.QUEUE | News.WHAT_IF):
            self._describe_image()
            self._list_layers(rebuild=bool(news & News.SETTINGS))
        colour = self.canvas.colour = style_of(self.project, viewer.layer)[0]
        moving = [Overlay(seen.shown, colour, width=2)] if isinstance(seen.shown, Segmentation) else []
        if seen.segmentation and seen.shown is not seen.entry:
            moving.insert(0, Overlay(seen.segmentation, colour, (2, 3), 1))
        self.canvas.message = seen.problem or ""
        self.canvas.show_eye(seen.pixels, self._still, moving)
        self._show_accuracy()

    def resizeEvent(self, event: QResizeEvent) -> None:
        styles = Qt.ToolButtonStyle
        wide = self.width() >= _WIDE_ENOUGH_FOR_WORDS
        for each in self._rail:
            each.setToolButtonStyle(styles.ToolButtonTextBesideIcon if wide else styles.ToolButtonIconOnly)

    def _rail_button(self, command: str, icon: str) -> QToolButton:
        action = self.commands[command]
        action.setIcon(theme.icon(f"tools/{icon}"))
        action.setIconVisibleInMenu(False)
        widget = self.commands.button(command, "tool")
        widget.setIconSize(QSize(20, 20))
        widget.setMinimumHeight(20)
        widget.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Maximum)
        return widget

    def _describe_image(self) -> None:
        viewer, item = self.viewer, self.assessment.queue.get(self.viewer.image)
        self.heading.say_best([viewer.title(viewer.image), viewer.name(viewer.image)])
        parts = ["Excluded."] * (viewer.image in self.project.contents.exclusions)
        if viewer.inspection.shown is not viewer.inspection.entry:
            parts.append(f"What if: {viewer.distortion}.")
        origin = self.project.contents.provenance_of(viewer.layer, viewer.image)
        if origin and viewer.inspection.agreement and viewer.truth in origin.copied_from:
            parts.append("Taken from the ground truth, so F proves nothing here.")
        state = self._state()
        # F stands above already.
        reasons = [each.text for each in item.reasons if each.kind != "accuracy"] if item and not state else []
        parts += [state] if state else ["Before your edit:"] * bool(reasons and viewer.image in self.assessment.edited)
        wordings = [
            " ".join([*parts, *reasons[:count], *[f"(and {len(reasons) - count} more)"] * (count < len(reasons))])
            for count in range(len(reasons), 0, -1)
        ]
        self.reasons.say_best(wordings or [" ".join(parts)])
        self._related.setVisible(bool(item and any(reason.related for reason in item.reasons)))
        for starter in self._starters:
            starter.setVisible(not (self.project.layers or self.project.read_only))

    def _state(self) -> str:
        """What keeps the image from having boundaries, or what waits to be finished."""
        seen, sketch = self.viewer.inspection, self.canvas.sketch
        if sketch and not self.canvas.drawing:
            drawn = " and the ".join(part.words for part in sketch.points)
            lacking = [rim for rim in RIMS if rim not in sketch.curves(None)] if set(RIMS) & set(sketch.points) else []
            part = next(iter(lacking or sketch.points))
            key = TOOLS[f"free {part}" if part in sketch.free else part].keys
            return f"Your drawing of the {drawn} is unfinished. Press {key} to go on, or Esc to drop it."
        if seen.pixels is None:
            return ""
        if seen.entry is None:
            return "Not drawn yet. Press P and click three points on the pupil, or G to segment it."
        return f"Failed: {seen.problem}." if seen.problem else ""

    def _show_accuracy(self) -> None:
        now, before = self.viewer.inspection.agreement, self.viewer.before.inspection
        if now is None or self.viewer.inspection.entry is None:
            self.accuracy.say("")
            return
        values = [
            f"{f'{old:.3f} → ' if old != new else ''}{new:.3f}"
            for new, old in zip(now, (before and before.agreement) or now, strict=True)
        ]
        self.accuracy.say_best(
            [
                "    ".join(f"{name} {values[place]}" for place, name in enumerate(names) if name)
                for names in (("Precision", "Recall", "F"), ("P", "R", "F"), ("", "", "F"))
            ]
        )

    def _list_layers(self, *, rebuild: bool) -> None:
        viewer = self.viewer
        own = self.project.contents.entry(viewer.layer, viewer.image)
        others = [
            (entry, style_of(self.project, name))
            for name in viewer.layers
            if name != viewer.layer and name not in self._hidden
            if (entry := self.project.entry(name, viewer.image))
            # A layer of edits repeats its base wherever it has no edit.
            if entry is not own and self.project.layers[name].holds(viewer.image)
        ]
        self._still = [Overlay(entry, *style) for entry, style in others if isinstance(entry, Segmentation)]
        self.canvas.other_masks = [
            (entry, style[0])
            for entry, style in others
            if entry.region or (isinstance(entry, Segmentation) and entry.noise)
        ]
        if rebuild:
            chips = {name: self._chip(name) for name in viewer.layers}
            self._legend.setWidget(framed(row(*chips.values(), None, spacing=0)))
            if current := chips.get(viewer.layer or ""):
                QTimer.singleShot(0, current, lambda: self._legend.ensureWidgetVisible(current))

    def _chip(self, layer: str) -> QWidget:
        number, active = list(self.project.layers).index(layer) + 1, layer == self.viewer.layer
        advice = "\nClick to show or hide." + f" Key {number} takes its boundaries." * (number < 10)
        short = self.fontMetrics().elidedText(layer, Qt.TextElideMode.ElideMiddle, 130)
        chip = button(literal(f"{number} {short}"), lambda: self._toggle(layer), role="chip", checkable=not active)
        # A layer's provenance takes a pass over all its entries.
        LateTip(chip, lambda: self.project.provenance(layer) + advice * (not active))
        chip.setChecked(layer not in self._hidden)
        colour, dash = style_of(self.project, layer)
        swatch = QPixmap(40, 24)
        swatch.fill(QColor(theme.STAGE))
        with QPainter(swatch) as painter:
            pen = QPen(QColor(colour), 4, c=Qt.PenCapStyle.FlatCap)
            if not active:
                pen.setDashPattern([length * 0.45 for length in dash])
            painter.setPen(pen)
            painter.drawLine(3, 12, 37, 12)
        chip.setIcon(QIcon(swatch))
        chip.setIconSize(swatch.size() / 2)
        return chip

    def _toggle(self, layer: str) -> None:
        if layer != self.viewer.layer:
            self._hidden ^= {layer}
            self.refresh(News.EDIT)

    def _compare(self) -> None:
        reasons = self.assessment.queue[self.viewer.image].reasons
        self.viewer.pair_wanted.emit(self.viewer.image, next(image for reason in reasons for image in reason.related))

    def _contrast_button(self) -> QWidget:
        form = QFormLayout()
        sliders = [
            described(having(QSlider(Qt.Orientation.Horizontal), minimum=-100, maximum=100), name)
            for name in ("Brightness", "Contrast")
        ]

        def changed() -> None:
            brightness, contrast = (slider.value() / 100 for slider in sliders)
            levels = (np.linspace(0, 1, 256) ** (3**-brightness) - 0.5) * 5**contrast + 0.5
            self.canvas.set_levels(
                np.rint(255 * levels.clip(0, 1)).astype(np.uint8) if brightness or contrast else None
            )

        def reset() -> None:
            for slider in sliders:
                slider.setValue(0)

        for slider in sliders:
            slider.setMinimumWidth(170)
            slider.valueChanged.connect(changed)
            form.addRow(slider.accessibleName(), slider)
        form.addRow("", button("Reset", reset))
        return drop_down("Contrast", "Changes the display only, never the matching", form, "flat")
