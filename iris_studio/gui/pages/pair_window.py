"""Two images side by side, with all that lies between them and their score."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent

from iris_studio.analysis.templates import Sample
from iris_studio.base.errors import StudioError
from iris_studio.gui.editor.eye_view import EyeView, Overlay, style_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.strips import Strip
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, card, column, row, signed
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.pictures import code_image, texture_image
from iris_studio.gui.widgets.plots import Plot
from iris_studio.recognition.matcher import MAX_SHIFTS
from iris_studio.recognition.pairs.search import pair_values
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS, Texture

_BEYOND_RANGE = 16


class PairWindow(Panel):
    """A window of its own, which follows the editor."""

    follows = News.FRAME | News.FIGURES
    editing = Signal()

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        colours = theme.current
        self.pair = (0, 0)
        self.eyes = [EyeView(f"Eye {side + 1}") for side in range(2)]
        self.names = [Line(f"Image {side + 1}", bold=True) for side in range(2)]
        self.textures = [Strip(f"Texture {side + 1}", ROWS - 14, smooth=True) for side in range(2)]
        self.code = Strip("Differing bits", 36, smooth=False)
        self.verdict = Line("Score", scale=1.2, bold=True)
        self._captions = [Line(name, colours.muted, scale=0.9) for name in ("Textures", "Differences")]
        self.plot = Plot("Score against shift", "Shift, in columns", "Distance")
        self._curve, self._best = self.plot.curve(colours.accent, 2, antialias=True), self.plot.dots(colours.accent, 9)
        self._limits = [self.plot.rule(colours.muted, upright=True) for _ in range(2)]
        self._threshold = self.plot.rule(colours.worse, upright=False)
        self.edit = [
            button("Edit", partial(self._edit, side), "Open this image in the editor", "flat") for side in range(2)
        ]
        eyes = [
            (column(row((self.names[side], 1), self.edit[side]), (self.eyes[side], 1), spacing=2), 1)
            for side in range(2)
        ]
        strips = column(self._captions[0], *self.textures, self._captions[1], self.code, None, spacing=3)
        self.setLayout(
            column(
                card(column(self.verdict, (row(*eyes, spacing=10), 1), row((strips, 3), (self.plot, 2), spacing=10))),
                margin=8,
            )
        )
        self.setWindowTitle("Pair")
        self.setAccessibleName("The pair")
        self.setProperty("picture", True)
        self.resize(940, 640)

    def show_pair(self, first: int, second: int) -> None:
        self.pair = first, second
        self.show()
        self.raise_()
        self.refresh(News.FRAME)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()

    def refresh(self, news: News) -> None:
        viewer = self.viewer
        samples = [viewer.live.sample(image) if viewer.ready else None for image in self.pair]
        for image, sample, eye, name in zip(self.pair, samples, self.eyes, self.names, strict=True):
            name.say(viewer.title(image))
            outlines = (
                [Overlay(sample.segmentation, style_of(self.project, viewer.layer)[0], width=2)] if sample else []
            )
            try:
                eye.show_eye(self.project.pixels(image), [], outlines)
            except StudioError as error:
                eye.message = str(error)
                eye.show_eye(None, [], [])
        self.verdict.say(self._verdict())
        if samples[0] and samples[1]:
            self._compare(samples[0], samples[1])
        else:
            self._captions[0].say("Textures")
            self.plot.say("No boundaries to unwrap")
            for strip in (*self.textures, self.code):
                strip.show_image(None)

    def _verdict(self) -> str:
        viewer, scale, gallery = self.viewer, self.viewer.scale, self.viewer.live.gallery
        outside = viewer.scores is not None
        score = viewer.live.scores(self.pair[0], self.pair[1:]).get(self.pair[1]) if viewer.ready or outside else None
        if score is None:
            if outside:
                return f"The scores “{viewer.scores}” have none for this pair." if gallery else "Updating…"
            return "One of these has no usable boundaries, so there is no score."
        source, value = viewer.matcher, scale.values[score]
        if outside and gallery:
            source = gallery.matcher
            (value,) = pair_values(source, gallery.templates, np.array([[*self.pair, score]]))
        first, second = (self.project.identities[image] for image in self.pair)
        kind = ("Genuine pair" if first == second else "Imposter pair") if first and second else "Pair of unknown kind"
        decision = ""
        if (threshold := viewer.threshold) is not None:
            limit = scale.value_text(scale.values[max(threshold, 0)], 4)
            decision = f", {'accepted' if score <= threshold else 'rejected'} (the threshold is {limit})"
        return f"{kind}: {scale.title.lower()} {scale.value_text(value, 4)}{decision}  ·  {source}"

    def _compare(self, first: Sample, second: Sample) -> None:
        """By our own matcher, also beside outside scores: it shows what the boundaries do to the pair."""
        viewer, matcher = self.viewer, self.viewer.matcher
        shift, values = matcher.best_shift(first.template, second.template), matcher.scale.values
        threshold = viewer.threshold if viewer.scores is None else None
        self._captions[1].say(f"Codes of {Path(matcher.name).name} · orange differs, blue is masked")
        self._captions[0].say(
            "Textures"
            + (f", aligned at shift {signed(shift)} ({signed(shift * 360 / COLUMNS, '.1f')}°)" if shift else "")
        )
        self.textures[0].show_image(_turned(first.texture, 0))
        self.textures[1].show_image(_turned(second.texture, -shift))
        self.code.show_image(
            code_image(matcher.feature.picture(first.template, masks=matcher.masks, other=second.template, shift=shift))
        )
        reach = min(matcher.shifts + _BEYOND_RANGE, MAX_SHIFTS)
        profile = matcher.profile(first.template, second.template, reach)
        self.plot.say("" if profile is not None else f"{Path(matcher.name).name} has no search over shifts.")
        if profile is not None:
            self._curve.setData(np.arange(len(profile)) - len(profile) // 2, values[profile])
            self._best.setData([shift], [values[profile[reach + shift]]])
            for rule, sign in zip(self._limits, (-1, 1), strict=True):
                rule.setValue(sign * matcher.shifts)
            self._threshold.setVisible(threshold is not None)
            self._threshold.setValue(values[max(threshold or 0, 0)])

    def _edit(self, side: int) -> None:
        self.viewer.chosen_capture = self.pair[1 - side]
        self.viewer.show(self.pair[side])
        self.close()
        self.editing.emit()


def _turned(texture: Texture, columns: int) -> QImage:
    usable = None if texture.usable is None else np.roll(texture.usable, columns, axis=1)
    return texture_image(np.roll(texture.picture, columns, axis=1), usable)
