"""The status bar: a hint or a message, and the progress of whatever runs in the background."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import RIGHT, button, described, row
from iris_studio.gui.widgets.line import Line

_MESSAGE_SECONDS, _SECONDS_BEFORE_A_NEW_HINT = 8, 3


class Activity(NamedTuple):
    title: str
    fraction: float
    cancel: Callable[[], object]


class Status(QWidget):
    def __init__(self, activities: Callable[[], list[Activity]], hint: Callable[[], str]) -> None:
        super().__init__()
        self._activities, self._hint = activities, hint
        self._message, self._hint_then, self._said, self._was_busy = "", "", -math.inf, False
        self.text, self._title = Line("Status"), Line("Running", align=RIGHT)
        self._bar = described(QProgressBar(textVisible=False), "Progress")
        self._bar.setFixedSize(160, 6)
        self.cancel = button("Cancel", lambda: [activity.cancel() for activity in self._activities()[:1]], role="flat")
        self.setFixedHeight(self.fontMetrics().height() + 10)
        self.setLayout(row((self.text, 3), (self._title, 1), self._bar, self.cancel, spacing=8))
        timer = QTimer(self, interval=120)
        timer.timeout.connect(self.refresh)
        timer.start()
        self.refresh()

    def say(self, message: str) -> None:
        self._message, self._said, self._hint_then = message, time.monotonic(), self._hint()
        self.refresh()

    def refresh(self) -> None:
        activities, age = self._activities(), time.monotonic() - self._said
        fresh = age < (_MESSAGE_SECONDS if self._hint() == self._hint_then else _SECONDS_BEFORE_A_NEW_HINT)
        self.text.say(self._message if fresh else self._hint(), theme.current.text if fresh else theme.current.muted)
        # Work that is over within one tick never shows, so the bar does not flicker.
        busy, self._was_busy = self._was_busy and bool(activities), bool(activities)
        self._title.say(f"{activities[0].title}…" if busy else "", theme.current.muted)
        for widget in (self._title, self._bar, self.cancel):
            widget.setVisible(busy)
        if busy:
            self._bar.setRange(0, 1000 if activities[0].fraction else 0)
            self._bar.setValue(round(1000 * activities[0].fraction))
