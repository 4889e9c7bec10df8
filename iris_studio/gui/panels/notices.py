"""What the user should know about the project's state, until they dismiss it."""

from PySide6.QtCore import QEvent, Signal

from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.widgets.builders import button, column, framed, label, row
from iris_studio.gui.widgets.commands import Commands

_AT_ONCE = 3


class Notices(Panel):
    blind_safe = True
    resized = Signal()

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.text = label("", wrap=True)
        self._relink = commands.button("relink", "", "Find moved images…")
        self._keep = commands.button("keep", "", "Keep their boundaries")
        self._more = button("", lambda: self._drop(_AT_ONCE), role="flat")
        buttons = row(
            None, self._relink, self._keep, self._more, button("Dismiss", lambda: self._drop(None), role="flat")
        )
        self.setLayout(column(framed(column((self.text, 1), buttons, margin=10), "notice")))
        self._shown: list[str] = []
        # A save or other background work may have left one.
        self.viewer.tasks.changed.connect(self._look_for_new)

    def _look_for_new(self) -> None:
        if self.project.notices != self._shown:
            self.show_notices()

    def show_notices(self) -> None:
        # A check that runs again says the same again.
        self.project.notices[:] = notices = self._shown = list(dict.fromkeys(self.project.notices))
        self.text.setText("\n\n".join(notices[:_AT_ONCE]))
        self._relink.setVisible(self.opened.batches.images_missing and self._relink.isEnabled())
        self._keep.setVisible(self._keep.isEnabled())
        self._more.setText(f"{len(notices) - _AT_ONCE:,} more")
        self._more.setVisible(len(notices) > _AT_ONCE)
        self.setVisible(bool(notices))

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self.resized.emit()
        return handled

    def _drop(self, count: int | None) -> None:
        del self.project.notices[:count]
        self.show_notices()
