"""Who changed what, when, and whether scores were in view."""

from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import QModelIndex, Qt

from iris_studio.base.wording import counted
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets.builders import column
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.table import TextTable
from iris_studio.project.changes import Record

_SHOWN = 1000


def local_time(time: str) -> str:
    """A record's time, short and in the user's zone."""
    with suppress(ValueError):
        return f"{datetime.fromisoformat(time).astimezone():%d %b %H:%M}"
    return time


class HistoryPanel(Panel):
    blind_safe = True
    title = "History"
    follows = News.EDIT

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.table = TextTable("Edit history", "No edits yet. Drag a boundary, or give a verdict.")
        self.table.setToolTip("Click a line to open its image. Versions restores any earlier state of it.")
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._records: tuple[Record, ...] = ()
        self.table.clicked.connect(self._open)
        self.setLayout(column(self.table))

    def refresh(self, news: News) -> None:
        self._records = self.project.contents.history[: -_SHOWN - 1 : -1]
        self.table.fill(
            ["Image", "Change", "When", "Who", "Scores", "Layer"], [self._row(record) for record in self._records]
        )

    def _row(self, record: Record) -> list[str]:
        images = self.viewer.name(record.images[0]) if len(record.images) == 1 else counted(len(record.images), "image")
        return [
            images,
            record.text,
            local_time(record.time),
            record.author,
            "in view" if record.scores_visible else "hidden",
            record.layer,
        ]

    def _open(self, index: QModelIndex) -> None:
        for image in self._records[index.row()].images[:1]:
            self.viewer.show(image)
