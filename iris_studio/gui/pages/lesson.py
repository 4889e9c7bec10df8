"""The consistency demo: four steps, in type large enough for a projector."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QSlider

from iris_studio.base.parallel import Progress
from iris_studio.evaluation.rates import percent
from iris_studio.geometry.distortions import COLLARETTE
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.editor.eye_view import EyeView, Overlay
from iris_studio.gui.pages.lesson_figure import save_lesson, show_pair, show_step
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.distributions import DistributionPlot
from iris_studio.gui.panels.strips import Strip
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import (
    RIGHT,
    button,
    chooser,
    column,
    described,
    framed,
    having,
    label,
    offer,
    row,
)
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.pictures import texture_image
from iris_studio.gui.widgets.saving import DRAWINGS, ask_file
from iris_studio.recognition.rubber_sheet import ROWS, unwrap
from iris_studio.review.captions import BOTH_CUT, ONE_CUT, distance_text, f_text
from iris_studio.review.consistency import TITLES, ConsistencyDemo, Step

_CUT_STEPS = 60
_FORWARD = (Qt.Key.Key_Right, Qt.Key.Key_PageDown, Qt.Key.Key_Space)
_BACK = (Qt.Key.Key_Left, Qt.Key.Key_PageUp)


class Lesson(Panel):
    follows = News.SETTINGS | News.EDIT | News.IMAGE

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        colours = theme.current
        self.demo: ConsistencyDemo | None = None
        self.step: Step | None = None
        self.number = 0
        self._first: Step | None = None
        self.steps = QButtonGroup(self)
        for number, title in enumerate(TITLES):
            self.steps.addButton(button(f"{number + 1}  {title}", lambda: None, role="step", checkable=True), number)
        self.steps.idClicked.connect(self.go)
        self.cut = having(
            QSlider(Qt.Orientation.Horizontal), minimum=6, maximum=_CUT_STEPS, value=round(COLLARETTE * _CUT_STEPS)
        )
        described(self.cut, "Cut", "How much of the ring is kept, from the pupil outwards")
        self.cut.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.cut.valueChanged.connect(lambda: self.go(self.number))
        self.cut.sliderReleased.connect(lambda: self.go(self.number))
        self._cut_text = Line("Cut", scale=1.25, align=RIGHT)
        self.eyes = [EyeView(f"Eye {side + 1}") for side in range(2)]
        self._textures = [Strip(f"Texture {side + 1}", ROWS, smooth=True) for side in range(2)]
        self._names = [Line(f"Image {side + 1}", colours.muted, scale=1.25) for side in range(2)]
        self._f = [Line(f"F of image {side + 1}", scale=1.6, bold=True, align=RIGHT) for side in range(2)]
        self.score, self.eer = (Line(name, scale=2.2, bold=True) for name in ("This pair's distance", "EER"))
        self._headings = [Line(name, colours.muted, scale=1.25) for name in ("This pair", "The whole set")]
        self.plot = DistributionPlot(counts=False, text_scale=1.3)
        self.plot.clicked.connect(lambda: self.demo and self.viewer.pair_wanted.emit(*self.demo.pair))
        self.caption = label("", "caption", wrap=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._small_print = Line("Settings", colours.muted)
        tip = "To see other pairs here, open one of their images on another page"
        self.pair = chooser("Pair", {}, lambda _: self._prepare(), tip)
        self.pair.setMinimumWidth(120)
        self.pair.activated.connect(self.viewer.typing_done)
        self.save = button("Save the four steps…", self._save, "One figure, as SVG or PDF", "flat")
        eyes = [
            (column(row((self._names[side], 1), (self._f[side], 1)), (self.eyes[side], 1), self._textures[side]), 3)
            for side in range(2)
        ]
        numbers = row(
            *(
                (column(heading, value, spacing=0), 1)
                for heading, value in zip(self._headings, (self.score, self.eer), strict=True)
            )
        )
        top = row(
            framed(row(*self.steps.buttons(), spacing=0, margin=3), "segments"),
            (self._cut_text, 1),
            (self.cut, 1),
            spacing=14,
        )
        foot = row((self._small_print, 1), self.pair, self.save, commands.button("full screen", "flat"))
        middle = row(*eyes, (column(numbers, (self.plot, 1)), 4), spacing=14)
        self.setLayout(column(top, (middle, 1), self.caption, foot, spacing=8, margin=4))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def showEvent(self, event: QShowEvent) -> None:
        self.caption.setMinimumHeight(3 * self.caption.fontMetrics().lineSpacing())
        super().showEvent(event)
        if self.demo is None and not self.viewer.tasks.running("lesson"):
            self._prepare()

    def hideEvent(self, event: QHideEvent) -> None:
        self.viewer.tasks.drop("lesson ahead")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*_FORWARD, *_BACK):
            self.go(min(max(self.number + (1 if event.key() in _FORWARD else -1), 0), len(TITLES) - 1))

    def refresh(self, news: News) -> None:
        viewer, chosen = self.viewer, self.pair.currentData()
        pairs = {
            f"{viewer.image} {other}": f"{viewer.name(viewer.image)} and {viewer.name(other)}"
            for other in viewer.inspection.scores
        }
        offer(self.pair, {None: "A typical pair"} | pairs, chosen)
        if news & (News.SETTINGS | News.EDIT) or chosen != self.pair.currentData():
            self._prepare()

    def _prepare(self) -> None:
        viewer, project = self.viewer, self.project
        # "Right" is the ground truth where there is one.
        layer, truth, matcher, pairing = viewer.truth or viewer.layer, viewer.truth, viewer.matcher, viewer.pairing
        self.demo = self.step = self._first = None
        viewer.tasks.drop("lesson ahead")
        if layer is None:
            self._say("The demo needs boundaries. Segment the images or import a layer first.")
            return

        chosen = [int(image) for image in (self.pair.currentData() or "").split()]
        pair = (chosen[0], chosen[1]) if chosen else None

        def work(progress: Progress) -> tuple[ConsistencyDemo, Step]:
            demo = ConsistencyDemo(
                project, layer, truth=truth, matcher=matcher, pair=pair, pairing=pairing, progress=progress
            )
            return demo, demo.step(0)

        def ready(result: tuple[ConsistencyDemo, Step]) -> None:
            self.demo, self._first = result
            self.go(self.number)

        self._say("Matching all pairs…")
        self.background("lesson", "Preparing the demo", work, ready, self._say)

    def go(self, number: int) -> None:
        """The pair follows at once. The whole set follows as a sketch, and then exactly."""
        self.number, demo, cut = number, self.demo, self.cut.value() / _CUT_STEPS
        self.steps.button(number).setChecked(True)
        self.cut.setEnabled(number in (BOTH_CUT, ONE_CUT))
        self._cut_text.say_best(
            [f"Cut at {cut:.0%} of the ring", f"Cut at {cut:.0%}"],
            theme.current.text if self.cut.isEnabled() else theme.current.faint,
        )
        if demo is not None:
            self._show_pair(demo, cut)
            self.eer.say(self.eer.text, theme.current.faint)
            self.save.setEnabled(False)
            self.viewer.tasks.drop("lesson ahead")
            self._work_out(demo, sketch=True)

    def _work_out(self, demo: ConsistencyDemo, *, sketch: bool) -> None:
        number, cut = self.number, self.cut.value() / _CUT_STEPS

        def done(step: Step) -> None:
            self._show_step(step)
            if not step.exact and not self.cut.isSliderDown():
                self._work_out(demo, sketch=False)
            elif step.exact and number + 1 < len(TITLES) and not self.cut.isSliderDown():
                # The teacher talks meanwhile, so the next step is exact when it comes.
                self.background(
                    "lesson ahead", "", lambda progress: demo.step(number + 1, cut, progress=progress), lambda _: None
                )

        self.background(
            "lesson",
            "Matching all pairs",
            lambda progress: demo.step(number, cut, sketch=sketch, progress=progress),
            done,
            self._say,
        )

    def _save(self) -> None:
        demo, cut = self.demo, self.cut.value() / _CUT_STEPS
        if demo and (path := ask_file(self, self.opened.folder / "Consistency", DRAWINGS)):

            def done(steps: list[Step]) -> None:
                save_lesson(
                    path, demo, steps, [self.project.pixels(image) for image in demo.pair], self._basis(demo, steps[0])
                )
                self.viewer.said.emit(f"Saved {path}")

            self.viewer.tasks.drop("lesson ahead")
            self.background(
                "lesson figure",
                "Matching all four steps",
                lambda progress: [demo.step(number, cut, progress=progress) for number in range(len(TITLES))],
                done,
            )

    def _say(self, message: str) -> None:
        self.plot.say(message)
        self.caption.setText("")
        self.save.setEnabled(False)
        self.steps.button(self.number).setChecked(True)
        for line in (self.score, self.eer, self._small_print, *self._f, *self._names, *self._headings):
            line.say("")
        for eye, texture in zip(self.eyes, self._textures, strict=True):
            eye.show_eye(None, [], [])
            texture.show_image(None)

    def _show_pair(self, demo: ConsistencyDemo, cut: float) -> None:
        assert self._first
        view = demo.view(self.number, cut)
        for side, image in enumerate(demo.pair):
            pixels, shape, right = self.project.pixels(image), view.segmentations[side], self._first.segmentations[side]
            still = [] if shape == right else [Overlay(Segmentation(right.pupil, right.limbus), "white", (3, 4), 1.5)]
            self.eyes[side].show_eye(
                pixels, still, [Overlay(Segmentation(shape.pupil, shape.limbus), theme.layer_style(1)[0], width=3.5)]
            )
            self._textures[side].show_image(texture_image(unwrap(pixels, shape, masks=False).picture, None))
            self._names[side].say(self.viewer.name(image))
            self._f[side].say(f"F {f_text(view.f[side])}")
        self.score.say(distance_text(view.distance))
        self.caption.setText(demo.caption(self.number, cut, view))
        if self.step:
            show_pair(self.plot, demo, view, self.step, self._first, exact=False)

    def _show_step(self, step: Step) -> None:
        assert self.demo and self._first
        self.step, first = step, self._first
        show_step(self.plot, self.demo, step, first)
        self._headings[0].say("This pair's distance")
        self._headings[1].say("EER of the whole set" if step.exact else "EER of a sample…")
        self.eer.say(percent(step.rates.eer), theme.current.text if step.exact else theme.current.faint)
        self.caption.setText(step.caption)
        self.save.setEnabled(step.exact)
        self._small_print.say(self._basis(self.demo, step))

    def _basis(self, demo: ConsistencyDemo, step: Step) -> str:
        pairs = f"{step.rates.genuine:,} genuine and {step.rates.imposter:,} imposter pairs"
        pairs += f" ({self.viewer.pairing})" if self.viewer.pairing else ""
        pairs += f", {step.coverage}" if step.exact else " in a sample"
        return f"Layer {self.viewer.truth or self.viewer.layer} · {demo.matcher} · {pairs} · {step.rule}"
