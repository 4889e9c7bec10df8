"""The review queue: every image, the most harmful first."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QAbstractItemView, QLineEdit

from iris_studio.analysis.image_columns import COLUMNS
from iris_studio.base.wording import counted
from iris_studio.evaluation.outliers import LIMIT
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.image_list import ImageList, ListedImage
from iris_studio.gui.panels.queue_choices import HARM, NAME, PICKED, Filters, SortValues, orders, worst_first
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import Index, chooser, column, described, offer, row, signed
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import explained
from iris_studio.gui.widgets.line import Line
from iris_studio.project.layers import ACCEPTED
from iris_studio.review.queue import POOR_F

LONGEST_NOTE = 2000
_ORDER_TIP = "Harm is the number of false rejects that an image causes. Every other order begins with its worst."


class Queue(Panel):
    blind_safe = True
    follows = News.IMAGE | News.EDIT | News.SETTINGS | News.QUEUE | News.ACCURACY

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self._filters, self._columns = Filters(opened), SortValues(opened)
        self.passes = self._filters.passes
        self.list = ImageList("Review queue", opened, self.describe)
        self.content = self.list.content
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.clicked.connect(self.viewer.typing_done)
        self.list.selectionModel().currentChanged.connect(self._choose)
        self.list.selectionModel().selectionChanged.connect(self._count)
        self.search = described(
            QLineEdit(placeholderText="Search names, eyes, notes", clearButtonEnabled=True),
            "Search",
            "A part of a name, an eye or a note; or an attribute's value, such as session=2",
        )
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(self._open_first)
        self.filter = chooser("Show", self._filters.offered(), lambda _: self._arrange())
        self.order = chooser("Order", orders(opened), lambda _: self._sort(), _ORDER_TIP)
        for box in (self.filter, self.order):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.view().setMinimumWidth(self.fontMetrics().horizontalAdvance("n") * 30)
            box.setMaxVisibleItems(24)
            box.activated.connect(self.viewer.typing_done)
        self.note = described(QLineEdit(placeholderText="Note on this image (M)", maxLength=LONGEST_NOTE), "Note")
        self.note.editingFinished.connect(self.keep_note)
        self.note.returnPressed.connect(self.viewer.typing_done)
        self.progress = Line("Progress", theme.current.muted, scale=0.9)
        self._ranking: object = None
        self._picked: object = None
        self._sorted_for: object = None
        self._sorted: list[int] = []
        """By the chosen column, as it was when that was chosen. Edits leave it alone."""
        self._values: np.ndarray | None = None
        self._noted, self._row = self.viewer.image, -1
        self.viewer.leaving.connect(self.keep_note)
        self._for_one = [commands.button(name, "flat") for name in ("worst", "rerank")]
        self._for_many = [commands.button(name, "flat") for name in ("revert selected", "remove selected")]
        verdicts = [commands.button(name) for name in ("accept", "flag", "exclude", "take")]
        for each in verdicts:
            each.setSizePolicy(self.search.sizePolicy())
        self.setLayout(
            column(
                self.search,
                row((self.filter, 1), (self.order, 1)),
                row((self.progress, 1), *self._for_one, *self._for_many, spacing=0),
                (self.list, 1),
                row(*verdicts, spacing=2),
                self.note,
            )
        )
        self._arrange()

    @property
    def selected(self) -> list[int]:
        """The images of the selected rows, if they are several and in view."""
        selection = self.list.selectionModel().selection()
        parts = map(selection.at, range(selection.size()))
        rows = sorted({row for part in parts for row in range(part.top(), part.bottom() + 1)})
        return [self.content.images[row] for row in rows] if len(rows) > 1 and self.isVisible() else []

    def reasons(self, image: int) -> list[str]:
        """The one that only repeats the row's F comes last."""
        item = self.assessment.queue.get(image)
        reasons = sorted(item.reasons if item else (), key=lambda reason: reason.kind == "accuracy")
        return ["Before your edit: " * (image in self.assessment.edited) + reason.text for reason in reasons]

    def describe(self, image: int) -> ListedImage:
        reasons, note = self.reasons(image), self.viewer.verdict(image).note
        badges, colour = self._badges(image)
        words = explained("F", "z") if self.assessment.accuracy else ""
        tip = [self.project.images[image].name, badges[0], *reasons, note, words]
        return ListedImage(" ".join(filter(None, [note, *reasons[:1]])), badges, colour, "\n".join(filter(None, tip)))

    def step(self, direction: int) -> None:
        """From the current image's row or, if it is not listed, from the last one that was."""
        self.catch_up()  # These keys work on pages that do not show the queue.
        if self.content.images:
            self.viewer.show(self.content.images[min(max(self._row + direction, 0), len(self.content.images) - 1)])

    def go_to_worst(self) -> None:
        self.catch_up()
        if self.order.currentData() == NAME:
            self.order.setCurrentIndex(0)
            self._sort()
        if not (self.assessment.queue if self.order.currentData() == HARM else self._sorted):
            self.viewer.said.emit("The queue is not ranked yet.")
            return
        waiting = (image for image in self.content.images if self.passes(image, "open"))
        self.viewer.show(next(waiting, self.viewer.image))

    def keep_note(self) -> None:
        if self.note.isModified():
            self.note.setModified(False)
            self.edits.write_note(self._noted, self.note.text())

    def refresh(self, news: News) -> None:
        viewer, assessment = self.viewer, self.assessment
        ranked = self._ranking is not assessment.queue
        if ranked or self._picked is not assessment.picked or self._filters.outdated():
            picked = assessment.picked and self._picked is not assessment.picked
            self._ranking, self._picked, shown = assessment.queue, assessment.picked, self.filter.currentData()
            offer(self.filter, self._filters.offered(), PICKED if picked else shown)
            if picked:
                self.search.clear()
            if picked or self.filter.currentData() != shown:
                self._arrange()
        if news & News.SETTINGS:
            offered = orders(self.opened)
            offer(
                self.order, offered, self.order.currentData() if next(iter(offered)) == self.order.itemData(0) else None
            )
        if ranked or self._sorted_for != self._sort_inputs():
            self._sort()
            if assessment.queue and self.order.currentData() == HARM:
                self._begin()
        elif news & News.EDIT:
            self._measure(again=True)
        if news & News.IMAGE:
            first = self.content.images[:1]
            if first and first != [viewer.image] and self._sinks(first[0]):
                self._arrange()
            self._find_current()
        if not self.note.isModified():
            self._noted = viewer.image
            self.note.setText(viewer.verdict(viewer.image).note)
        self.note.setEnabled(not self.project.read_only and viewer.layer is not None)
        if news & ~(News.IMAGE | News.FRAME):
            self._count()
            self.list.viewport().update()

    def _begin(self) -> None:
        """A project opens on its worst image, unless work on another has begun."""
        if self.viewer.untouched and not self.edits.history.undoable and self.content.images:
            self.viewer.show(self.content.images[0])

    def _sort_inputs(self) -> object:
        viewer = self.viewer
        return self.order.currentData(), self.project.contents.root(viewer.layer), viewer.truth

    def _sort(self) -> None:
        self._sorted_for, self._sorted, self._values = self._sort_inputs(), [], None
        self._arrange()
        self._measure(again=False)

    def _measure(self, *, again: bool) -> None:
        """Work out the chosen column. `again` keeps the order."""
        name = self.order.currentData()
        if name not in COLUMNS:
            self.viewer.tasks.drop("sort")
        elif not (again and self.opened.layers.sources and name == "disagreement"):
            title = "" if again else f"Sorting by {COLUMNS[name].title}"
            self.background(
                "sort", title, self._columns.work(name), partial(self._measured, name), self.viewer.said.emit
            )

    def _measured(self, name: str, values: np.ndarray) -> None:
        self._values = values
        if not self._sorted:
            self._sorted = worst_first(name, values)
            self._arrange()
        self.list.viewport().update()

    def _badges(self, image: int) -> tuple[list[str], str]:
        colours, status, order = theme.current, self.viewer.verdict(image).status, self.order.currentData()
        if self.passes(image, "excluded"):
            return ["excluded"], colours.muted
        if self.passes(image, "sketched"):
            return ["unfinished"], colours.accent
        if status:
            return (["✓ accepted"], colours.better) if status == ACCEPTED else (["⚑ flagged"], colours.worse)
        edited = "✎ " * self.edits.is_edited(image)
        if self._values is not None and order != "f" and (value := COLUMNS[order].text(self._values[image])):
            return [edited + value], colours.muted
        if self.passes(image, "uncovered"):
            return ["not drawn"], colours.muted
        badges, colour = self._accuracy_badges(image)
        if order == HARM and (rejects := self.assessment.false_rejects.get(image)):
            harm = counted(rejects, "reject")
            badges, colour = [*(f"{harm}  {f}" for f in badges[-1:] if f), harm, f"{rejects:,} FR"], colours.worse
        return [edited + badge for badge in badges], colour

    def _accuracy_badges(self, image: int) -> tuple[list[str], str]:
        assessment, colours = self.assessment, theme.current
        if not (assessment.accuracy and assessment.outliers) or np.isnan(f := assessment.accuracy.column("f")[image]):
            return [""], colours.muted
        z = assessment.outliers.z[image]
        colour = colours.worse if z < -LIMIT or f < POOR_F else colours.muted
        badges = [f"F {f:.2f}  z {signed(z, '.1f')}", f"F {f:.2f}"]
        return badges, colour if assessment.accuracy_exact else colours.faint

    def _count(self) -> None:
        contents, selected, listed = self.project.contents, len(self.selected), len(self.content.images)
        for button in (*self._for_one, *self._for_many):
            button.setVisible(bool(selected) == (button in self._for_many))
        if selected:
            self.progress.say(f"{selected:,} selected")
        elif listed == len(self.project):
            judged = (image for image, verdict in contents.verdicts(self.viewer.layer).items() if verdict.status)
            reviewed = len(contents.exclusions.union(judged))
            self.progress.say_best([f"{reviewed:,} of {listed:,} done", f"{reviewed:,} done"])
        else:
            self.progress.say(f"{listed:,} match" if listed else "No match")

    def _sinks(self, image: int) -> bool:
        ranked = self.order.currentData() != NAME and self.filter.currentData() != "excluded"
        return ranked and image in self.project.contents.exclusions

    def _arrange(self) -> None:
        ranking = list(self.assessment.queue) if self.order.currentData() == HARM else self._sorted
        images = ranking if len(ranking) == len(self.project) else list(range(len(self.project)))
        if (choice := self.filter.currentData()) != "all":
            images = [image for image in images if self.passes(image, choice)]
        if self.search.text().strip():
            images = list(filter(self._filters.search(self.search.text()), images))
        if self.project.contents.exclusions:
            images = sorted(images, key=self._sinks)
        if images != self.content.images:
            self._row = -1
            self.list.fill(images)
        self._find_current()
        self._count()

    def _find_current(self) -> None:
        if self.viewer.image not in self.content.images:
            self.list.selectionModel().clear()
            return
        self._row = self.content.images.index(self.viewer.image)
        index = self.content.index(self._row)
        if self.list.currentIndex() != index:
            self.list.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.list.scrollTo(index)
        for following in self.content.images[self._row + 1 : self._row + 2]:
            self.viewer.live.look_ahead(following)

    def _choose(self, index: Index) -> None:
        if index.isValid() and (image := self.content.images[index.row()]) != self.viewer.image:
            self._row = index.row()
            self.viewer.show(image)

    def _open_first(self) -> None:
        if self.content.images:
            self.viewer.show(self.content.images[0])
        self.viewer.typing_done.emit()
