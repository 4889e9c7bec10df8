"""What causes the errors: each cause's share, and its images."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QButtonGroup

from iris_studio.base.wording import counted
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.image_list import ImageList, ListedImage
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import LEFT, RIGHT, Index, button, column, framed, label, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.review.diagnosis import CAUSES, Culprit, Diagnosis, Errors, diagnose
from iris_studio.review.diagnosis.results import share_text

_COLOURS = dict(zip(CAUSES, theme.SERIES, strict=True))
_WORKING = "Trying the cures…"


class Share(QAbstractButton):
    """One cause's bar."""

    def __init__(self, cause: str) -> None:
        super().__init__()
        self.cause, self._errors, self._total = cause, 0, 1
        self.setText(CAUSES[cause])
        self.setCheckable(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def set_share(self, errors: int, total: int) -> None:
        self._errors, self._total = errors, max(total, 1)
        self.setVisible(bool(errors))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(260, self.fontMetrics().height() + 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, width = theme.current, self.fontMetrics().horizontalAdvance
        inner = QRectF(self.rect()).adjusted(6, 0, -6, 0)
        start, end = max(map(width, CAUSES.values())) + 10, width("000%  00,000") + 4
        bar = inner.adjusted(start, 6, -end, -6)
        bar.setWidth(max(bar.width() * self._errors / self._total, 3))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.accent) if self.underMouse() or self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.selection) if self.isChecked() else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(_COLOURS[self.cause]))
            painter.drawRoundedRect(bar, 3, 3)
            painter.setPen(QColor(colours.text))
            painter.drawText(inner, LEFT, self.text())
            painter.drawText(inner.adjusted(0, 0, -width(" 00,000"), 0), RIGHT, share_text(self._errors, self._total))
            painter.setPen(QColor(colours.muted))
            painter.drawText(inner, RIGHT, f"{self._errors:,}")


class CausesPanel(Panel):
    title = "Causes"
    follows = News.SETTINGS | News.EDIT | News.FIGURES

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.diagnosis: Diagnosis | None = None
        self._of: object = None
        self._cause: str | None = None
        self._culprits: dict[int, Culprit] = {}
        self.kinds = [
            button(text, self._show, role="page", checkable=True) for text in ("False rejects", "False accepts")
        ]
        group = QButtonGroup(self)
        for each in self.kinds:
            group.addButton(each)
        self.kinds[0].setChecked(True)
        self.sentence = label(role="heading", wrap=True)
        self.shares = {cause: Share(cause) for cause in CAUSES}
        for cause, share in self.shares.items():
            share.clicked.connect(partial(self._pick, cause))
        self._bars = column(*self.shares.values(), spacing=0)
        self.caption, self.basis = Line("Images", theme.current.muted, scale=0.9), label(role="muted", wrap=True)
        self.review = button("Review these", self._review, "Open these images in the editor, as the queue", "flat")
        self.again = button("Diagnose", self._restart, role="primary")
        self.viewer.tasks.changed.connect(self._notice_stop)
        self.list = ImageList("Images that cause errors", opened, self._describe)
        self.list.activated.connect(self._open_pair)
        switch = framed(row(*self.kinds, spacing=0, margin=2), "segments")
        self.setLayout(
            column(
                row(label("What causes the errors", "lead"), None, switch),
                self.sentence,
                self.again,
                self._bars,
                row((self.caption, 1), self.review),
                (self.list, 1),
                self.basis,
                spacing=8,
            )
        )
        self._say("")

    @property
    def errors(self) -> Errors | None:
        if self.diagnosis is None:
            return None
        return self.diagnosis.false_rejects if self.kinds[0].isChecked() else self.diagnosis.false_accepts

    def refresh(self, news: News) -> None:
        viewer, contents = self.viewer, self.project.contents
        layer, scores, pairing, truth = viewer.layer, viewer.scores, viewer.pairing, viewer.truth
        matcher = None if scores else viewer.matcher
        wanted = layer, matcher, scores, pairing, truth, contents.sequence
        if wanted == self._of:
            return
        viewer.tasks.drop("diagnosis")
        self._of = None
        if layer is None:
            self._say("A diagnosis needs a layer. Segment the images, or import boundaries.")
        elif viewer.live.busy:
            self._say("Waiting for the scores…")
        else:
            self._of = wanted
            self._say(_WORKING)
            work = partial(diagnose, self.project, layer, matcher=matcher, scores=scores, pairing=pairing, truth=truth)
            self.background("diagnosis", "Diagnosing", lambda progress: work(progress=progress), self._take, self._say)

    def _restart(self) -> None:
        self._of = None
        self.refresh(News.SETTINGS)

    def _notice_stop(self) -> None:
        if self.sentence.text() == _WORKING and not self.viewer.tasks.running("diagnosis"):
            self._say("The diagnosis was stopped.")
            self.again.show()

    def _say(self, text: str) -> None:
        self._take(None)
        self.again.hide()
        self.sentence.setText(text)

    def _take(self, diagnosis: Diagnosis | None) -> None:
        self.diagnosis = diagnosis
        self._show()

    def _pick(self, cause: str) -> None:
        self._cause = None if cause == self._cause else cause
        self._show()

    def _show(self) -> None:
        errors = self.errors
        causes = errors.causes if errors else {}
        if errors:
            self.sentence.setText(errors.sentence)
            self._cause = self._cause if self._cause in causes else None
        for place, cause in enumerate(causes):
            self._bars.insertWidget(place, self.shares[cause])
        for cause, share in self.shares.items():
            share.set_share(causes.get(cause, 0), sum(causes.values()))
            share.setChecked(cause == self._cause)
        self._culprits = {
            each.image: each for each in (errors.images if errors else ()) if self._cause in (None, each.cause)
        }
        self.list.fill(list(self._culprits))
        count = counted(len(self._culprits), "image")
        self.caption.say_best([f"{count}. Double-click for the pair.", count] if self._culprits else [""])
        self.review.setVisible(bool(self._culprits))
        self.basis.setText(self.diagnosis.basis if self.diagnosis else "")

    def _describe(self, image: int) -> ListedImage:
        culprit, errors = self._culprits[image], self.errors
        assert errors
        count, cause = counted(culprit.errors, errors.noun), CAUSES[culprit.cause]
        badges = [f"{cause}  ·  {count}", f"{cause}  ·  {culprit.errors:,}", f"{culprit.errors:,}"]
        tip = "\n".join([self.project.images[image].name, badges[0], culprit.evidence])
        return ListedImage(culprit.evidence, badges, theme.current.text, tip)

    def _open_pair(self, index: Index) -> None:
        image = self.list.content.images[index.row()]
        self.viewer.pair_wanted.emit(image, self._culprits[image].partners[0])

    def _review(self) -> None:
        images, errors = list(self._culprits), self.errors
        assert errors
        self.assessment.pick(f"{CAUSES[self._cause] if self._cause else 'Diagnosed'}: {errors.noun}s", images)
        self.viewer.show(images[max(self.list.currentIndex().row(), 0)])
        self.commands["page review"].trigger()
