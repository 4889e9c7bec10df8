"""Who changed what, when, and whether scores were in view."""

from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import QModelIndex

from iris_studio.base.wording import counted
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets.builders import column
from iris_studio.gui.widgets.table import Table
from iris_studio.project.contents import Record

_SHOWN = 1000


class HistoryPanel(Panel):
    follows = News.EDIT

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.table = Table("Edit history", "No edits yet. Drag a boundary, or give a verdict.")
        self._records: tuple[Record, ...] = ()
        self.table.clicked.connect(self._open)
        self.setLayout(column(self.table))

    def refresh(self, news: News) -> None:
        self._records = self.project.contents.history[: -_SHOWN - 1 : -1]
        self.table.fill(
            ["When", "Image", "Change", "Who", "Scores", "Layer"], [self._row(record) for record in self._records]
        )

    def _row(self, record: Record) -> list[str]:
        when = record.time
        with suppress(ValueError):
            when = f"{datetime.fromisoformat(when).astimezone():%d %b %H:%M}"
        images = self.bench.name(record.images[0]) if len(record.images) == 1 else counted(len(record.images), "image")
        return [
            when,
            images,
            record.text,
            record.author,
            "in view" if record.scores_visible else "hidden",
            record.layer,
        ]

    def _open(self, index: QModelIndex) -> None:
        self.bench.show(self._records[index.row()].images[0])
