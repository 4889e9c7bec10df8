"""What the panels have in common."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from iris_studio.base.parallel import Progress
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio

Result = TypeVar("Result")


class Panel(QWidget):
    """Follows some of the bench's news. While hidden it does no work, and it catches up when shown."""

    follows = News(0)

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.bench, self.edits, self.findings = studio.bench, studio.edits, studio.findings
        self.project = studio.bench.project
        self._missed = ~News(0)
        self.bench.changed.connect(self._hear)

    def refresh(self, news: News) -> None:
        self.update()

    def showEvent(self, event: QShowEvent) -> None:
        self._hear(News(0))

    def background(
        self,
        key: str,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Run a task whose result matters only while this panel exists."""
        self.bench.tasks.run(
            key,
            title,
            work,
            lambda result: isValid(self) and done(result),
            failed=failed and (lambda message: isValid(self) and failed(message)),
        )

    def _hear(self, news: News) -> None:
        if news & self.follows:
            self._missed |= news
        if self._missed and self.isVisible():
            missed, self._missed = self._missed, News(0)
            self.refresh(missed)
