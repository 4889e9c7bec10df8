"""One open project's pages, and what each menu entry does to it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSpinBox, QStackedWidget, QWidget

from iris_studio.gui.app.jobs import Jobs
from iris_studio.gui.dialogs.form import ask_text
from iris_studio.gui.dialogs.identities import ask_all_identities, ask_identity
from iris_studio.gui.dialogs.values import ValuesDialog
from iris_studio.gui.editor.canvas import Tool
from iris_studio.gui.pages.pair_view import PairView
from iris_studio.gui.pages.workbench import Workbench
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.settings_bar import SettingsBar
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import preferences
from iris_studio.gui.widgets.builders import Lazy, button, column, confirm, framed, label, row
from iris_studio.project.contents import ACCEPTED, FLAGGED
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.queue import best_other_layer
from iris_studio.segmenters.registry import method_names

if TYPE_CHECKING:
    from iris_studio.gui.app.window import MainWindow

Handlers = dict[str, Callable[[], object]]


class Workspace(Panel):
    follows = News.SETTINGS | News.EDIT

    def __init__(self, window: MainWindow, studio: Studio, handlers: Handlers) -> None:
        """`handlers` are the window's own, which stay in force."""
        super().__init__(studio)
        self._window, self._studio, self._actions, self._inherited = window, studio, window.commands, handlers
        self.jobs = Jobs(window, studio)
        self.settings, self.workbench = SettingsBar(studio, self._actions), Workbench(studio, self._actions)
        self.canvas, self.queue = self.workbench.canvas, self.workbench.queue
        self.pages = {"workbench": self.workbench, "lesson": Lazy(self._lesson), "study": Lazy(self._study)}
        self._stack = QStackedWidget()
        for page in self.pages.values():
            self._stack.addWidget(page)
        self.notice = label("", wrap=True)
        self._relink = self._actions.button("relink", "", "Find moved images…")
        self._banner = framed(
            row((self.notice, 1), self._relink, button("Dismiss", self._dismiss, role="flat"), margin=6), "notice"
        )
        self.setLayout(column(self.settings, self._banner, (self._stack, 1)))
        self.setFocusProxy(self._stack)
        self.settings.chosen.connect(self.setFocus)
        # After Enter in a number, the letter keys are commands again.
        for box in self.findChildren(QAbstractSpinBox):
            box.lineEdit().returnPressed.connect(self.setFocus, Qt.ConnectionType.QueuedConnection)
        self.canvas.state_changed.connect(window.status.refresh)
        self.bench.pair_wanted.connect(self._show_pair)
        self.canvas.shading = self._actions["shade"].isChecked()
        self._actions["snap clicks"].setChecked(True)
        self._page = next((name for name in self.pages if self._actions[f"page {name}"].isChecked()), "workbench")
        self.show_page(self._page)

    @property
    def hint(self) -> str:
        hints = {"lesson": "The arrow keys step through the demo.", "study": "Results are kept in the project."}
        return hints.get(self._page, self.canvas.advice)

    @cached_property
    def pair_view(self) -> PairView:
        view = PairView(self._studio)
        view.editing.connect(partial(self.show_page, "workbench"))
        view.setParent(self, Qt.WindowType.Dialog)
        return view

    def show_page(self, name: str) -> None:
        self._page = "workbench" if self.bench.blind else name
        self.canvas.abandon()
        page = self.pages[self._page]
        self._stack.setCurrentWidget(page)
        self._stack.setFocusProxy(page.content if isinstance(page, Lazy) else page)
        self._actions[f"page {self._page}"].setChecked(True)
        self.setFocus()
        self.refresh(News.SETTINGS)

    def retire(self) -> None:
        """Keep what is half typed, and let go of the project."""
        self.queue.keep_note()
        self.canvas.abandon()
        self.hide()
        for view in self.findChildren(PairView):
            view.close()

    def refresh(self, news: News) -> None:
        bench, project, history = self.bench, self.project, self.edits.history
        editing = self._page == "workbench" and not project.read_only
        handlers = self._inherited | self.jobs.handlers() | self._general()
        handlers |= (self._viewing() if self._page == "workbench" else {}) | (self._editing() if editing else {})
        for name, steps in (("undo", history.undoable), ("redo", history.redoable)):
            self._actions[name].setText(
                f"{name.capitalize()}{f': {steps[-1].text}' if steps else ''}".replace("&", "&&")
            )
            # Undo also takes back a point of a drawing.
            if not steps and name == "redo":
                handlers.pop(name, None)
        self._actions.handle(handlers)
        self._actions["blind"].setChecked(bench.blind)
        others = [] if bench.blind else [name for name in project.layers if name != bench.layer]
        for menu, names, run in (
            ("segment one", method_names(), self._run_method),
            ("take from", others, self.edits.take),
        ):
            self._actions.menus[menu].clear()
            self._actions.menus[menu].setEnabled(editing and bool(names))
            for name in names:
                self._actions.menus[menu].addAction(name.replace("&", "&&"), partial(run, name))
        self.notice.setText("\n".join(project.notices[:3]))
        self._relink.setVisible("relink" in self.notice.text() and "relink" in handlers)
        self._banner.setVisible(bool(project.notices))

    def _general(self) -> Handlers:
        handlers: Handlers = {
            "page workbench": partial(self.show_page, "workbench"),
            "blind": self._toggle_blind,
            "author": self._ask_author,
        }
        if not self.bench.blind:
            handlers |= {f"page {name}": partial(self.show_page, name) for name in self.pages}
            handlers["paper"] = lambda: self.bench.set_matcher(
                Matcher.paper() if self._actions["paper"].isChecked() else Matcher.of()
            )
        return handlers

    def _viewing(self) -> Handlers:
        canvas, queue = self.canvas, self.queue
        handlers: Handlers = {
            "next": partial(self._interrupt, partial(queue.step, 1)),
            "previous": partial(self._interrupt, partial(queue.step, -1)),
            "search": partial(queue.search.setFocus, Qt.FocusReason.ShortcutFocusReason),
            "zoom in": partial(canvas.zoom, 1.4),
            "zoom out": partial(canvas.zoom, 1 / 1.4),
            "fit": canvas.fit,
        }
        return (
            handlers
            if self.bench.blind
            else handlers | {"worst": queue.go_to_worst, "rerank": self.findings.rerank, "shade": self._shade}
        )

    def _editing(self) -> Handlers:
        bench, edits, canvas, project, window = self.bench, self.edits, self.canvas, self.project, self._window
        handlers: Handlers = {f"tool {tool}": partial(self._use, tool) for tool in Tool} | {
            "undo": self._undo,
            "select": canvas.select_next,
            "snap clicks": lambda: setattr(canvas, "snapping", self._actions["snap clicks"].isChecked()),
            "note": self.queue.note.setFocus,
        }
        # These would pull the boundaries from under a drag or a sketch, so they end it first.
        interrupting: Handlers = {
            "redo": edits.redo,
            "snap": canvas.snap,
            "values": partial(ValuesDialog, window, bench, edits),
            "revert": edits.revert,
            "auto": lambda: edits.run_method(canvas.method),
            "accept": self._accept,
            "flag": self._flag,
            "exclude": self._exclude,
            "identity": lambda: ask_identity(
                window, project, bench.image, lambda images, new: edits.identify(images, [new] * len(images))
            ),
            "identities": lambda: ask_all_identities(window, project, partial(edits.identify, range(len(project)))),
            "new layer": lambda: ask_text(
                window, "New empty layer", "Name", project.free_name("drawn"), "Create", edits.start_layer
            ),
        }
        if bench.layer:
            interrupting["remove layer"] = self._remove_layer
        if not bench.blind and len(project.layers) > 1:
            interrupting["take"] = lambda: edits.take(
                best_other_layer(project, bench.layer or "", bench.image, bench.matcher)
            )
            interrupting |= {
                f"take {number}": partial(edits.take, name)
                for number, name in zip(range(1, 10), project.layers, strict=False)
            }
        return handlers | {name: partial(self._interrupt, handler) for name, handler in interrupting.items()}

    def _interrupt(self, handler: Callable[[], object]) -> None:
        self.canvas.conclude()
        handler()

    def _undo(self) -> None:
        if not self.canvas.take_back_point():
            self.canvas.abandon()
            self.edits.undo()

    def _use(self, tool: Tool) -> None:
        self.canvas.use(tool)
        self.canvas.setFocus()

    def _shade(self) -> None:
        self.canvas.shading = self._actions["shade"].isChecked()
        self.canvas.update()
        if self.canvas.shading:
            meaning = "Orange: marked, but not iris. Blue: iris, but missed. Green: right."
            self.bench.said.emit(meaning if self.bench.truth else "Shading needs a layer under “against”.")

    def _run_method(self, method: str) -> None:
        self.canvas.method = method
        self.edits.run_method(method)

    def _accept(self) -> None:
        self.edits.mark(self.bench.image, replace(self.project.mark(self.bench.image), status=ACCEPTED), "Accept")
        self.queue.step(1)

    def _flag(self) -> None:
        mark = self.project.mark(self.bench.image)
        flagged = mark.status != FLAGGED
        self.edits.mark(self.bench.image, replace(mark, status=FLAGGED * flagged), "Flag" if flagged else "Unflag")

    def _exclude(self) -> None:
        mark = self.project.mark(self.bench.image)
        self.edits.mark(
            self.bench.image, replace(mark, excluded=not mark.excluded), "Include" if mark.excluded else "Exclude"
        )

    def _remove_layer(self) -> None:
        name = self.bench.layer or ""
        confirm(
            self._window,
            "Remove this layer?",
            f"“{name}” will be removed for good. This cannot be undone.",
            {"Remove": partial(self.edits.remove_layer, name)},
        )

    def _toggle_blind(self) -> None:
        self.canvas.abandon()
        self.bench.set_blind(not self.bench.blind)
        self.show_page(self._page)

    def _ask_author(self) -> None:
        def keep(name: str) -> None:
            preferences.remember("author", name)
            self.project.author = name or self.project.author

        ask_text(
            self._window,
            "Annotator's name",
            "Name",
            self.project.author,
            "Keep",
            keep,
            "The history records it with each edit.",
        )

    def _dismiss(self) -> None:
        self.project.notices.clear()
        self.refresh(News.SETTINGS)

    def _show_pair(self, first: int, second: int) -> None:
        self.pair_view.show_pair(first, second)

    def _lesson(self) -> QWidget:
        from iris_studio.gui.pages.lesson import Lesson

        return Lesson(self._studio)

    def _study(self) -> QWidget:
        from iris_studio.gui.pages.study_page import StudyPage

        return StudyPage(self._studio, self._actions)
