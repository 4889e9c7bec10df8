"""The middle of the window: the canvas, with the image's name and accuracy above it and the layers' legend below."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QFormLayout, QMenu, QScrollArea, QSlider, QWidget, QWidgetAction

from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.editor.canvas import Canvas, Tool
from iris_studio.gui.editor.eye_view import Outline
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.actions import Actions
from iris_studio.gui.widgets.builders import RIGHT, Line, button, column, described, framed, having, row
from iris_studio.project.project import Project


def style_of(project: Project, layer: str | None) -> tuple[str, tuple[float, ...]]:
    """A layer of edits keeps its base's colour, so that the first edit does not change the look of the image."""
    names = [*project.layers, None]
    root = project.contents.root(layer)
    return theme.layer_style(names.index(root))[0], theme.layer_style(names.index(layer))[1]


class Stage(Panel):
    follows = News.FRAME | News.QUEUE

    def __init__(self, studio: Studio, actions: Actions) -> None:
        super().__init__(studio)
        self.canvas, self._actions = Canvas(studio), actions
        self._hidden: set[str] = set()
        self._still: list[Outline] = []
        self._image = self.bench.image
        self.title = Line("Image", scale=1.2, bold=True)
        self.accuracy = Line("Accuracy of this image", align=RIGHT)
        self.reasons = Line("Why this image needs a look", theme.current.muted)
        self._related = button("Compare…", self._compare, "See the other image beside this one", "flat")
        self.reasons.setFixedHeight(self._related.sizeHint().height())
        self._legend = QScrollArea(widgetResizable=True)
        self._legend.setProperty("role", "bare")
        self._legend.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._legend.setFixedHeight(self.fontMetrics().height() + 18)
        self._legend.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tools = framed(
            row(*(actions.button(f"tool {tool}", "segment") for tool in Tool), spacing=0, margin=2), "segments"
        )
        self._start = framed(
            row(
                (Line("No boundaries"), 1),
                actions.button("segment", "primary", "Segment all images…"),
                actions.button("import", "", "Import…"),
                margin=6,
            ),
            "notice",
        )
        self._start.findChildren(Line)[0].say("No boundaries yet. Draw them (P, L), or:")
        viewing = row(
            (self._legend, 1),
            actions.button("shade", "flat"),
            self._contrast_button(),
            actions.button("fit", "flat"),
            spacing=2,
        )
        self.setLayout(
            column(
                row((self.title, 2), (self.accuracy, 3)),
                row((self.reasons, 1), self._related, actions.button("auto", "flat"), spacing=2),
                row(tools, None, actions.button("snap clicks", "flat"), actions.button("values", "flat"), spacing=2),
                self._start,
                (self.canvas, 1),
                viewing,
                spacing=4,
            )
        )
        self.canvas.state_changed.connect(self._show_tool)
        self._show_tool()

    def refresh(self, news: News) -> None:
        bench, view = self.bench, self.bench.view
        if news & (News.IMAGE | News.SETTINGS | News.EDIT | News.QUEUE):
            self._describe_image()
            self._list_layers(rebuild=bool(news & News.SETTINGS))
        if self._image != bench.image:
            self._image = bench.image
            self.canvas.abandon()
        colour = self.canvas.colour = style_of(self.project, bench.layer)[0]
        moving = [Outline(view.shown, colour, width=2)] if isinstance(view.shown, Segmentation) else []
        if view.segmentation and view.shown is not view.entry:
            moving.insert(0, Outline(view.segmentation, colour, (2, 3), 1))
        self.canvas.message = view.problem or ""
        self.canvas.show_eye(view.pixels, self._still, moving)
        self._show_accuracy()

    def _describe_image(self) -> None:
        bench, view = self.bench, self.bench.view
        mark = self.project.mark(bench.image)
        self.title.say(bench.title(bench.image))
        item = None if bench.blind else self.findings.queue.get(bench.image)
        reasons = [reason.text for reason in item.reasons] if item else []
        if bench.image in self.findings.edited and reasons:
            reasons.insert(0, "Before your edit:")
        if view.problem and view.pixels is not None and bench.layer:
            reasons = [
                "Not drawn yet: press P and click three points on the pupil."
                if view.entry is None
                else f"Failed: {view.problem}."
            ]
        self.reasons.say(" ".join(["Excluded."] * mark.excluded + reasons))
        self._related.setVisible(bool(item and any(reason.related for reason in item.reasons)))
        self._show_tool()

    def _show_accuracy(self) -> None:
        now, before = self.bench.view.agreement, self.bench.before.view and self.bench.before.view.agreement
        if now is None or self.bench.layer is None:
            self.accuracy.say("")
            return
        parts = [
            f"{name} {f'{old:.3f} → ' if old != new else ''}{new:.3f}"
            for name, new, old in zip("PRF", now, before or now, strict=False)
        ]
        self.accuracy.say("    ".join(parts))

    def _list_layers(self, *, rebuild: bool) -> None:
        bench = self.bench
        layers = [name for name in self.project.layers if name == bench.layer or not bench.blind]
        own = self.project.contents.entry(bench.layer, bench.image)
        self._still = [
            Outline(entry, *style_of(self.project, name))
            for name in layers
            if name != bench.layer and name not in self._hidden
            if isinstance(entry := self.project.entry(name, bench.image), Segmentation)
            # A layer of edits repeats its base wherever it has no edit.
            if entry is not own and (bench.image in self.project.layers[name].entries)
        ]
        if rebuild:
            chips = QWidget()
            chips.setLayout(row(*map(self._chip, layers), None, spacing=0))
            self._legend.setWidget(chips)

    def _chip(self, layer: str) -> QWidget:
        number, active = list(self.project.layers).index(layer) + 1, layer == self.bench.layer
        tip = self.project.provenance(layer)
        if not active:
            tip += "\nClick to show or hide." + f" Key {number} takes its boundaries." * (number < 10)
        short = self.fontMetrics().elidedText(layer, Qt.TextElideMode.ElideMiddle, 130)
        chip = button(
            f"{number} {short}".replace("&", "&&"), lambda: self._toggle(layer), tip, "chip", checkable=not active
        )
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
        if layer != self.bench.layer:
            self._hidden ^= {layer}
            self.refresh(News.EDIT)

    def _compare(self) -> None:
        reasons = self.findings.queue[self.bench.image].reasons
        self.bench.pair_wanted.emit(self.bench.image, next(image for reason in reasons for image in reason.related))

    def _show_tool(self) -> None:
        self._actions[f"tool {self.canvas.tool}"].setChecked(True)
        # It goes before the first point is drawn, so that the image does not move under the pointer later.
        self._start.setVisible(not (self.project.layers or self.project.read_only) and self.canvas.tool == Tool.ADJUST)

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
        opener = button("Contrast", lambda: None, "Changes the display only, never the matching", "flat")
        menu = QMenu(opener)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(framed(column(form, margin=10)))
        menu.addAction(holder)
        opener.setMenu(menu)
        return opener
