"""What the panels and pages have in common."""

from collections.abc import Callable
from typing import ClassVar, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from iris_studio.base.parallel import Progress
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets.commands import Commands

Result = TypeVar("Result")


class Panel(QWidget):
    """Follows some of the viewer's news. While hidden it does no work, and it catches up when shown."""

    follows = News(0)
    title: ClassVar[str] = ""
    """Of its tab."""
    blind_safe: ClassVar[bool] = False
    """True if it shows no score and no other layer during blind annotation. All others are hidden then."""

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__()
        self.opened, self.commands, self.project = opened, commands, opened.project
        self.viewer, self.edits, self.assessment = opened.viewer, opened.edits, opened.assessment
        self.area: QWidget = self
        """What goes into a layout: the panel, or a scroll area around it."""
        self._missed, self._withheld = ~News(0), False
        self.viewer.changed.connect(self._hear)
        if not self.allowed(opened):
            self.setVisible(True)

    @classmethod
    def allowed(cls, opened: OpenProject) -> bool:
        return cls.blind_safe or not opened.viewer.blind

    def refresh(self, news: News) -> None:
        self.update()

    def catch_up(self) -> None:
        """Refresh with the news that it has missed, even while hidden."""
        if missed := self._missed:
            self._missed = News(0)
            self.refresh(missed)

    def setVisible(self, visible: bool) -> None:
        """A panel that blind annotation does not allow stays hidden, and appears when that ends."""
        self._withheld = visible and not self.allowed(self.opened)
        super().setVisible(visible and not self._withheld)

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
        self.viewer.tasks.run(
            key,
            title,
            work,
            lambda result: isValid(self) and done(result),
            failed=failed and (lambda message: isValid(self) and failed(message)),
        )

    def _hear(self, news: News) -> None:
        if news & self.follows:
            self._missed |= news
        allowed = self.allowed(self.opened)
        if (self._withheld and allowed) or not (allowed or self.isHidden()):
            # Blind annotation has ended or begun. A window of its own stays closed.
            self.setVisible(not self.isWindow())
        if self._missed and self.isVisible():
            self.catch_up()
